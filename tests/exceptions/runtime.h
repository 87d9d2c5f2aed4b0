/* The run time of a language whose exceptions are numbers, with a personality of its own. It needs
 * only the system's unwinder. A number's type is red, green or blue, by its remainder over 3. */
#ifndef TESTS_EXCEPTIONS_RUNTIME_H
#define TESTS_EXCEPTIONS_RUNTIME_H

#include <stdint.h>
#include <unwind.h>

extern const char eh_red, eh_green, eh_blue;

_Noreturn void eh_throw(uint64_t number);

/* Throws `x` if its bits 20 and 21 are 0, and else returns 3x + 1. */
uint64_t eh_step(uint64_t x);

/* Ends an exception that has been caught, and returns its number. */
uint64_t eh_catch(struct _Unwind_Exception *exception);

#ifdef __SEH__
int eh_personality(void *record, void *frame, void *context, void *dispatcher);
#else
_Unwind_Reason_Code eh_personality(int version, _Unwind_Action actions,
                                   _Unwind_Exception_Class class,
                                   struct _Unwind_Exception *exception,
                                   struct _Unwind_Context *context);
#endif

/* A resolver for all these, and for _Unwind_Resume and __gcc_personality_v0. */
void *eh_resolve(void *user, const char *name);

#endif
