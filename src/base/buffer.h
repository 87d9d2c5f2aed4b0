/* Output buffers, for text and for bytes.
 *
 * A buffer with a writer hands its contents over whenever it fills up; one without grows. */
#ifndef PHIAL_BASE_BUFFER_H
#define PHIAL_BASE_BUFFER_H

#include "base/arena.h"

struct buffer {
    struct arena *arena;
    const phial_writer *writer; /* or NULL */
    char *start, *next, *limit;
};

enum { MAX_DECIMAL_LENGTH = 20 };

/* What buffer_room() does when the buffer is full. */
void ph_buffer_make_room(struct buffer *buffer, size_t size);

/* Hands the contents to the writer, and empties the buffer. Fails with PHIAL_ERR_OUTPUT. */
void ph_buffer_flush(struct buffer *buffer);

/* For text that is not written often: it is several times slower than the functions below. */
PRINTF_LIKE(2, 3) void ph_put_format(struct buffer *buffer, const char *format, ...);

/* Write a number at `to`, where there is room for MAX_DECIMAL_LENGTH characters, and return its
 * end. The rest of the room may be overwritten. */
char *ph_write_unsigned(char *to, uint64_t n);
char *ph_write_signed(char *to, int64_t n);

static inline size_t buffer_size(const struct buffer *buffer)
{
    return (uintptr_t)buffer->next - (uintptr_t)buffer->start;
}

/* Returns where up to `size` bytes may be written. The caller then sets `next` to their end. */
static inline char *buffer_room(struct buffer *buffer, size_t size)
{
    if (UNLIKELY((uintptr_t)buffer->limit - (uintptr_t)buffer->next <= size))
        ph_buffer_make_room(buffer, size);
    return buffer->next;
}

static inline void put_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        buffer->next = (char *)memcpy(buffer_room(buffer, size), bytes, size) + size;
}

static inline void put_char(struct buffer *buffer, char c)
{
    *buffer_room(buffer, 1) = c;
    buffer->next++;
}

static inline void put_text(struct buffer *buffer, const char *text)
{
    put_bytes(buffer, text, strlen(text));
}

static inline void put_string(struct buffer *buffer, struct string string)
{
    put_bytes(buffer, string.at, string.length);
}

static inline void put_unsigned(struct buffer *buffer, uint64_t n)
{
    buffer->next = ph_write_unsigned(buffer_room(buffer, MAX_DECIMAL_LENGTH), n);
}

static inline void put_signed(struct buffer *buffer, int64_t n)
{
    buffer->next = ph_write_signed(buffer_room(buffer, MAX_DECIMAL_LENGTH), n);
}

#endif
