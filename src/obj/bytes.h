/* Little-endian numbers, whatever the host's order. Compilers make each of these one move. */
#ifndef PHIAL_OBJ_BYTES_H
#define PHIAL_OBJ_BYTES_H

#include "base/buffer.h"

static inline uint32_t load_le32(const void *from)
{
    const uint8_t *at = from;
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static inline void store_le16(void *to, uint16_t n)
{
    uint8_t bytes[] = {(uint8_t)n, (uint8_t)(n >> 8)};
    memcpy(to, bytes, sizeof bytes);
}

static inline void store_le32(void *to, uint32_t n)
{
    uint8_t bytes[] = {(uint8_t)n, (uint8_t)(n >> 8), (uint8_t)(n >> 16), (uint8_t)(n >> 24)};
    memcpy(to, bytes, sizeof bytes);
}

/* gcc may instead take `n` apart and put it together again, in 30 instructions. */
static inline void store_le64(void *to, uint64_t n)
{
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    memcpy(to, &n, sizeof n);
#else
    store_le32(to, (uint32_t)n);
    store_le32((char *)to + 4, (uint32_t)(n >> 32));
#endif
}

/* Appends the lowest `size` bytes of `n`, up to 8. */
static inline void put_le(struct buffer *buffer, uint64_t n, unsigned size)
{
    store_le64(buffer_room(buffer, 8), n);
    buffer->next += size;
}

/* DWARF's numbers of variable length. */
static inline void put_uleb(struct buffer *buffer, uint64_t n)
{
    for (; n >= 0x80; n >>= 7)
        put_char(buffer, (char)(n | 0x80));
    put_char(buffer, (char)n);
}

static inline void put_sleb(struct buffer *buffer, int64_t n)
{
    for (; n < -0x40 || n >= 0x40; n >>= 7)
        put_char(buffer, (char)(n | 0x80));
    put_char(buffer, (char)(n & 0x7f));
}

#endif
