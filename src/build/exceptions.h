/* What ending a function needs of exceptions.c. */
#ifndef PHIAL_BUILD_EXCEPTIONS_H
#define PHIAL_BUILD_EXCEPTIONS_H

#include "build/builder.h"

/* For a function that `has_landings`, once its body is finished: refuses a result that is used
 * where its call may have thrown, and gives each call the function's personality. */
void ph_finish_landings(phial_builder *b);

#endif
