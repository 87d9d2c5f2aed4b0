/* Reading numbers as the "C" locale writes them, whatever locale the client has set. */
#ifndef PHIAL_HOST_NUMBERS_H
#define PHIAL_HOST_NUMBERS_H

#include "base/fault.h"

/* As strtod(), or if `single` as strtof(). Fails with PHIAL_ERR_MEMORY. */
double ph_read_float(struct fault *fault, const char *text, char **end, bool single);

#endif
