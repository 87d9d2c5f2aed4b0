/* Addresses of thread-local data. */
#ifndef PHIAL_IR_THREAD_LOCAL_H
#define PHIAL_IR_THREAD_LOCAL_H

#include "ir/func.h"

/* Takes a function as its front end built it, and leaves its thread-local symbols used only by
 * OP_THREAD. */
void ph_pin_thread_symbols(struct func *f, struct arena *scratch);

#endif
