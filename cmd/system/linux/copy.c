/* memcpy() for the static command, which the linker sends here.
 *
 * Most copies are of a name or a few array elements. musl gives each to the processor's string
 * instructions, which take longer to start than such a copy should take in all. */
#include <stddef.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
void *__real_memcpy(void *to, const void *from, size_t size);
void *__wrap_memcpy(void *to, const void *from, size_t size);

enum { CHUNK = 16, LONG_COPY = 1024 };

static inline void copy_word(char *to, const char *from, size_t at)
{
    __builtin_memcpy(to + at, from + at, 4);
}

void *__wrap_memcpy(void *restrict to, const void *restrict from, size_t size)
{
    char *out = to;
    const char *in = from;
    if (size > LONG_COPY)
        return __real_memcpy(to, from, size);
    if (size >= CHUNK) {
        for (size_t at = 0; at < size - CHUNK; at += CHUNK)
            __builtin_memcpy(out + at, in + at, CHUNK);
        __builtin_memcpy(out + size - CHUNK, in + size - CHUNK, CHUNK);
    } else if (size >= 4) {
        size_t inward = size / 8 * 4; /* the four words overlap, and cover any such size */
        copy_word(out, in, 0);
        copy_word(out, in, inward);
        copy_word(out, in, size - 4 - inward);
        copy_word(out, in, size - 4);
    } else if (size) {
        out[0] = in[0];
        out[size / 2] = in[size / 2];
        out[size - 1] = in[size - 1];
    }
    return to;
}
/* NOLINTEND(bugprone-reserved-identifier) */
