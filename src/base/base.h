/* Small definitions that every part of the library uses. */
#ifndef PHIAL_BASE_BASE_H
#define PHIAL_BASE_BASE_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <phial/common.h>

/* The index of nothing. */
#define NONE UINT32_MAX

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define SWAP(T, a, b)                                                                              \
    do {                                                                                           \
        T swapped_ = (a);                                                                          \
        (a) = (b);                                                                                 \
        (b) = swapped_;                                                                            \
    } while (0)

#if defined(__GNUC__) && !defined(__TINYC__)
#define HAVE_GNU_BUILTINS 1
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#if defined(__MINGW32__) && !defined(__clang__) /* there `printf` means one from before C99 */
#define PRINTF_LIKE(format_at, args_at) __attribute__((format(gnu_printf, format_at, args_at)))
#else
#define PRINTF_LIKE(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#endif
#else
#define HAVE_GNU_BUILTINS 0
#define LIKELY(condition) (condition)
#define UNLIKELY(condition) (condition)
#define ALWAYS_INLINE inline
#define NEVER_INLINE
#define PRINTF_LIKE(format_at, args_at)
#endif

/* Bytes that belong to someone else, not terminated. */
struct string {
    const char *at;
    uint32_t length;
};

#define STRING(literal) ((struct string){"" literal, sizeof(literal) - 1})
/* The same, in the initialiser of something static. */
#define STATIC_STRING(literal)                                                                     \
    {                                                                                              \
        "" literal, sizeof(literal) - 1                                                            \
    }
/* The arguments that "%.*s" takes. */
#define STRING_ARGS(s) (int)(s).length, (s).at

static inline bool string_equal(struct string a, struct string b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.at, b.at, a.length) == 0);
}

static inline struct string string_of(const char *text)
{
    return (struct string){text, (uint32_t)strlen(text)};
}

/* Takes the first word from a list that has commas or spaces between its words. */
static inline struct string next_word(const char **list)
{
    const char *start = *list + strspn(*list, ", ");
    struct string word = {start, (uint32_t)strcspn(start, ", ")};
    *list = start + word.length + strspn(start + word.length, ", ");
    return word;
}

/* `align` is a power of two. */
static inline uint64_t align_up(uint64_t n, uint64_t align)
{
    return (n + align - 1) & ~(align - 1);
}

#endif
