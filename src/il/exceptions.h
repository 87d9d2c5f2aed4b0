/* The syntax of calls with a landing block: see docs/exceptions.md. */
#ifndef PHIAL_IL_EXCEPTIONS_H
#define PHIAL_IL_EXCEPTIONS_H

#include "il/extensions.h"

extern const struct extension ph_exception_words[];

#endif
