/* Converting the usual float literals, many times faster than a C library may. */
#ifndef PHIAL_IL_DECIMAL_H
#define PHIAL_IL_DECIMAL_H

#include "base/base.h"

/* Gives the nearest single or double to `text`, if that is a plain decimal number whose digits fit
 * in a long, and whose last is worth from 1e-26 to 1. Otherwise returns false. */
bool ph_convert_decimal(struct string text, bool single, double *value);

#endif
