/* Inlining a function that a linker may override, behind a check that none has.
 *
 *     if ($f == the start of this module's $f)     the first is read from the global offset table
 *         the body of $f
 *     else
 *         call $f                                  a cold path
 *
 * ELF's linkers bind a function's cell in that table by the rules by which they bind a call of it,
 * with one exception: a program that is not position-independent may give a library's function the
 * address of a stub. Then the check fails for nothing, and the call is made. */
#ifndef PHIAL_OPT_CALLS_BINDING_H
#define PHIAL_OPT_CALLS_BINDING_H

#include "ir/module.h"

/* Gives an `entry` to each short function that the module calls and that may be overridden. The
 * module has its promises, and is for ELF. */
void ph_name_entries(struct module *module);

/* Whether ph_check_binding() can take a direct call. */
bool ph_can_check_binding(const struct func *f, ref call);

/* Moves the call to the cold path of such a check. Returns its copy on the other path, which
 * reaches the module's own definition. Takes time in proportion to what follows it in its block. */
ref ph_check_binding(struct func *f, ref call);

#endif
