/* What a target's instruction selection works with.
 *
 * Selection runs backwards, so an instruction is met after all its users, and is selected only if
 * one of them asked for its value. To fold an operand is therefore just to ask for its operands
 * instead. The code for one IR instruction is added in the order in which it runs.
 *
 * Asking for a constant may add instructions that change the flags, so get all values before
 * adding an instruction that sets them. */
#ifndef PHIAL_MACH_SELECT_SELECT_H
#define PHIAL_MACH_SELECT_SELECT_H

#include "mach/select/extension.h"
#include "mach/select/insns.h"
#include "mach/select/match.h"
#include "mach/symbol.h"

#endif
