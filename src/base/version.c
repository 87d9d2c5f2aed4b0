/* The version that a program runs with, which need not be the one that it was compiled for. */
#include <phial/common.h>

const char *phial_version(void)
{
    return PHIAL_VERSION;
}
