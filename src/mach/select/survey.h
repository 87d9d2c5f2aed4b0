/* What selection needs to know before it starts. */
#ifndef PHIAL_MACH_SELECT_SURVEY_H
#define PHIAL_MACH_SELECT_SURVEY_H

#include "mach/select/selector.h"

/* Fills `usage`, and notes what the calls need of the frame. Returns the number of instructions. */
uint32_t ph_survey(struct selector *s);

#endif
