/* Failure.
 *
 * Every public call runs its work under ph_attempt(). Code inside it that meets bad input or runs
 * out of memory calls ph_fail(), which returns straight there. Nothing leaks, because all memory
 * belongs to arenas that the context owns; so no function in between checks or passes on errors. */
#ifndef PHIAL_BASE_FAULT_H
#define PHIAL_BASE_FAULT_H

#include <setjmp.h>

#include "base/base.h"

struct fault {
    jmp_buf *resume;
    phial_status status;
    uint32_t place; /* an offset in the source text, an instruction, or NONE */
    char message[512];
};

/* Runs `work`, and returns PHIAL_OK or the status that it failed with. Attempts may nest. */
phial_status ph_attempt(struct fault *fault, void (*work)(void *), void *argument);

/* Ends the innermost attempt. A message has no capital and no full stop. */
PRINTF_LIKE(4, 5)
_Noreturn void ph_fail(struct fault *fault, phial_status status, uint32_t place, const char *format,
                       ...);

/* The format of a refusal, given the client's PHIAL_API_VERSION. */
#define UNKNOWN_API_VERSION                                                                        \
    "the program was compiled for version %u of the API, which phial " PHIAL_VERSION " lacks"

#endif
