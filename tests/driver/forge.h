/* Making sound profiles with any counts in them, going only by docs/profiles.md. */
#ifndef TESTS_DRIVER_FORGE_H
#define TESTS_DRIVER_FORGE_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <phial/phial.h>

enum { RECORD_HEADER = 24, RECORD_ENTRY = 24, RECORD_TRAILER = 8, LONGEST_COUNT = 10 };

struct record {
    unsigned char *bytes; /* the owner frees them */
    size_t size;
};

/* For a phial_writer. */
static inline bool add_to_record(void *user, const void *bytes, size_t size)
{
    struct record *record = user;
    unsigned char *grown = realloc(record->bytes, record->size + size);
    if (!grown)
        return false;
    memcpy(grown + record->size, bytes, size);
    *record = (struct record){grown, record->size + size};
    return true;
}

static inline phial_source as_profile(struct record record)
{
    return (phial_source){"counts", (const char *)record.bytes, record.size};
}

static inline uint32_t get_word(const unsigned char *at)
{
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static inline void set_long(unsigned char *at, uint64_t n)
{
    for (int i = 0; i < 8; i++)
        at[i] = (unsigned char)(n >> 8 * i);
}

/* Fills in the size and the checksum of a record that has room for both. */
static inline void seal_record(struct record record)
{
    uint64_t hash = 0xcbf29ce484222325u;
    set_long(record.bytes + 16, record.size);
    for (size_t i = 0; i < record.size - RECORD_TRAILER; i++)
        hash = (hash ^ record.bytes[i]) * 0x100000001b3u;
    set_long(record.bytes + record.size - RECORD_TRAILER, hash);
}

/* A record of the functions in `real`, with the counts that `draw` gives. */
static inline struct record forge_record(struct record real, uint64_t (*draw)(void *), void *user)
{
    size_t size = RECORD_HEADER, num_counters = 0;
    for (uint32_t i = get_word(real.bytes + 12); i > 0; i--) {
        num_counters += get_word(real.bytes + size + 16);
        size += RECORD_ENTRY + get_word(real.bytes + size + 20);
    }
    unsigned char *bytes = malloc(size + num_counters * LONGEST_COUNT + RECORD_TRAILER);
    if (!bytes)
        abort();
    memcpy(bytes, real.bytes, size);
    for (; num_counters > 0; num_counters--) {
        uint64_t count = draw(user);
        for (; count >= 0x80; count >>= 7)
            bytes[size++] = (unsigned char)(count | 0x80);
        bytes[size++] = (unsigned char)count;
    }
    struct record forged = {bytes, size + RECORD_TRAILER};
    seal_record(forged);
    return forged;
}

#endif
