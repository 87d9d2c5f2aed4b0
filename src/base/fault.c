#include "base/fault.h"

#include <stdarg.h>
#include <stdio.h>

phial_status ph_attempt(struct fault *fault, void (*work)(void *), void *argument)
{
    jmp_buf resume;
    jmp_buf *outer = fault->resume;
    fault->resume = &resume;
    fault->status = PHIAL_OK;
    fault->place = NONE;
    fault->message[0] = '\0';
    if (setjmp(resume) == 0) {
        work(argument);
        fault->status = PHIAL_OK; /* an inner attempt may have failed */
    }
    fault->resume = outer;
    return fault->status;
}

_Noreturn void ph_fail(struct fault *fault, phial_status status, uint32_t place, const char *format,
                       ...)
{
    /* The arguments may quote the message of an inner attempt. */
    char message[sizeof fault->message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    memcpy(fault->message, message, strlen(message) + 1);
    fault->status = status;
    fault->place = place;
    longjmp(*fault->resume, 1);
}
