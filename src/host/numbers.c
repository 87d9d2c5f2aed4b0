#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include "host/numbers.h"

#include <locale.h>
#include <stdlib.h>

double ph_read_float(struct fault *fault, const char *text, char **end, bool single)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        ph_fail(fault, PHIAL_ERR_MEMORY, NONE, "out of memory");
    locale_t clients = uselocale(plain);
    double value = single ? strtof(text, end) : strtod(text, end);
    uselocale(clients);
    freelocale(plain);
    return value;
}
