#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

enum { FIRST_BUFFER_SIZE = 256, WRITER_BUFFER_SIZE = 32 * 1024 };

void ph_buffer_flush(struct buffer *buffer)
{
    size_t size = buffer_size(buffer);
    buffer->next = buffer->start;
    if (size && !buffer->writer->write(buffer->writer->user, buffer->start, size))
        ph_fail(buffer->arena->fault, PHIAL_ERR_OUTPUT, NONE, "the output could not be written");
}

void ph_buffer_make_room(struct buffer *buffer, size_t size)
{
    if (buffer->writer)
        ph_buffer_flush(buffer);
    size_t used = buffer_size(buffer);
    uint64_t capacity = (uintptr_t)buffer->limit - (uintptr_t)buffer->start;
    if (capacity - used > size)
        return;
    capacity = MAX(2 * capacity, (uint64_t)used + size + 1);
    capacity = MAX(capacity, buffer->writer ? WRITER_BUFFER_SIZE : FIRST_BUFFER_SIZE);
    char *start = arena_alloc(buffer->arena, capacity);
    if (used)
        memcpy(start, buffer->start, used);
    buffer->start = start;
    buffer->next = start + used;
    buffer->limit = start + capacity;
}

void ph_put_format(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = 128;;) {
        char *to = buffer_room(buffer, room);
        va_list args;
        va_start(args, format);
        int length = vsnprintf(to, room, format, args);
        va_end(args);
        if (length < 0)
            ph_fail(buffer->arena->fault, PHIAL_ERR_OUTPUT, NONE, "a line of output is too long");
        if ((size_t)length < room) {
            buffer->next += length;
            return;
        }
        room = (size_t)length + 1;
    }
}

/* The four digits of a number below 10,000, a byte for each, with the first lowest. */
static inline uint32_t four_digits(uint32_t n)
{
    uint32_t pairs = n / 100 | n % 100 << 16, tens = pairs * 103 >> 10 & 0x000f000f;
    return tens | (pairs - 10 * tens) << 8;
}

static inline void write_digits(char *to, uint32_t digits)
{
    digits += 0x30303030;
    to[0] = (char)digits;
    to[1] = (char)(digits >> 8);
    to[2] = (char)(digits >> 16);
    to[3] = (char)(digits >> 24);
}

char *ph_write_unsigned(char *to, uint64_t n)
{
    uint32_t groups[MAX_DECIMAL_LENGTH / 4], count = 0;
    for (; n >= 10000; n /= 10000)
        groups[count++] = (uint32_t)(n % 10000);
    /* What is written next waits for the length, which so must not wait for the digits. */
    unsigned zeros = (n < 10) + (n < 100) + (n < 1000);
    write_digits(to, four_digits((uint32_t)n) >> 8 * zeros);
    for (to += 4 - zeros; count; to += 4)
        write_digits(to, four_digits(groups[--count]));
    return to;
}

char *ph_write_signed(char *to, int64_t n)
{
    *to = '-';
    return ph_write_unsigned(to + (n < 0), n < 0 ? -(uint64_t)n : (uint64_t)n);
}
