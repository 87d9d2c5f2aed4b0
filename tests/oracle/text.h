/* Growing strings and arrays for the oracle, which shares no code with the compiler. */
#ifndef ORACLE_TEXT_H
#define ORACLE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

/* calloc and realloc. Like everything here, they abort when there is no memory. */
void *zeroed(size_t size);
void *resized(void *memory, size_t size);

/* Returns `items` with room for one more than `count`. The capacity is implied by the count. */
void *with_room(void *items, size_t count, size_t item_size);

/* Appends the value to an array that starts as NULL with a count of 0. */
#define APPEND(items, count, ...)                                                                  \
    ((items) = with_room(items, count, sizeof *(items)), (items)[(count)++] = (__VA_ARGS__))

/* Starts as {0}. */
typedef struct Text {
    char *bytes;
    size_t size, capacity;
} Text;

void text_append(Text *text, const char *string);
void text_add(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_add_list(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
/* Appends a file, or says on stderr why it cannot. */
bool text_read(Text *text, const char *path);
const char *text_string(const Text *text);
void text_free(Text *text);

#endif
