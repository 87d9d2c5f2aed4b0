/* printf for the tests' IL, whose formats were written for Linux: there, %ld takes 64 bits. */
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

int __mingw_vprintf(const char *format, va_list arguments);

int printf(const char *format, ...)
{
    char widened[2 * strlen(format) + 1], *to = widened;
    bool is_converting = false;
    for (const char *at = format; (*to++ = *at); at++) {
        if (is_converting && at[0] == 'l' && at[-1] != 'l' && strchr("diouxX", at[1]))
            *to++ = 'l';
        is_converting = is_converting ? strchr("-+ #.*0123456789hl", *at) != NULL : *at == '%';
    }
    va_list arguments;
    va_start(arguments, format);
    int count = __mingw_vprintf(widened, arguments);
    va_end(arguments);
    return count;
}
