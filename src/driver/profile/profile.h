/* Profiles: counting how often blocks run, and reading the counts back.
 *
 * Counters belong to a function as it was parsed, so a profile serves any level, allocator and
 * target. docs/profiles.md gives the file's format. */
#ifndef PHIAL_DRIVER_PROFILE_PROFILE_H
#define PHIAL_DRIVER_PROFILE_PROFILE_H

#include <stdatomic.h>

#include <phial/phial.h>

#include "ir/module.h"

/* ---- The format ----------------------------------------------------------------------------- */

enum {
    PROFILE_VERSION = 1,
    PROFILE_VERSION_AT = 8,
    PROFILE_COUNT_AT = 12,
    PROFILE_SIZE_AT = 16,
    PROFILE_HEADER_SIZE = 24,
    PROFILE_ENTRY_SIZE = 24, /* without its name */
    PROFILE_TRAILER_SIZE = 8,
    MAX_COUNT_SIZE = 10
};

/* FNV-1a. */
#define HASH_START 0xcbf29ce484222325u
#define HASH_FACTOR 0x100000001b3u

static inline uint64_t hash_bytes(uint64_t hash, struct string bytes)
{
    for (uint32_t i = 0; i < bytes.length; i++)
        hash = (hash ^ (unsigned char)bytes.at[i]) * HASH_FACTOR;
    return hash;
}

static inline uint64_t hash_number(uint64_t hash, uint64_t n)
{
    hash = (hash ^ n) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 32;
}

/* What a function's counts are filed under. */
struct identity {
    struct string name;
    uint64_t unit;        /* sets local functions of one name apart; 0 if it is exported */
    uint64_t fingerprint; /* of its body */
    uint32_t num_counters;
};

/* ---- Counters ------------------------------------------------------------------------------- */

/* The `unit` of each of the module's definitions. */
const uint64_t *ph_identify_units(const struct module *module, struct arena *arena);

/* Takes a function that has just been parsed, and adds the blocks that it takes for their counts
 * to give those of all its edges. Each block then has one counter, in order. */
struct identity ph_place_counters(struct func *f, uint64_t unit);

/* After that: makes each block add to its counter. They are longs, from `first` in `symbol`. */
void ph_add_counters(struct func *f, symbol_index symbol, uint64_t first);

/* Or else: gives the blocks their frequencies and the branches their weights. A function that
 * never ran is left to be estimated. */
void ph_apply_counts(struct func *f, const uint64_t *counts, uint64_t hot_count);

/* ---- Recording ------------------------------------------------------------------------------ */

/* Code in memory exports one of these. */
#define COUNTER_TABLE_NAME "phial.profile"

struct counter_table {
    const char *directory; /* all of a record that comes before the counts */
    uint64_t directory_size;
    _Atomic uint64_t *counters;
    uint64_t count;
};

/* What any record of such a table fits in. */
static inline uint64_t record_room(uint64_t directory_size, uint64_t num_counters)
{
    return directory_size + num_counters * MAX_COUNT_SIZE + PROFILE_TRAILER_SIZE;
}

/* Appends a record of the counts so far, in one piece. Other threads may be adding to them. */
void ph_put_record(struct buffer *out, const struct counter_table *table);

/* Where the counts go: nowhere, or to a file by the calls of one library or the other. */
enum keeping { KEEP_IN_MEMORY, KEEP_BY_LIBC, KEEP_BY_KERNEL32 };

/* IL that defines the counters of these functions, first of all; and then either the code that
 * appends their record to a file at exit, or their table. */
struct source ph_write_runtime(const struct module *module, const struct identity *functions,
                               uint32_t count, enum keeping keeping, struct arena *arena);

/* ---- Reading -------------------------------------------------------------------------------- */

struct profile;

/* Adds up a file's records. Fails with PHIAL_ERR_INPUT, naming the cause, unless all are sound. */
const struct profile *ph_read_profile(const phial_source *file, struct arena *arena);

/* Blocks that ran at least this often account for nearly all that the program did. */
uint64_t ph_hot_count(const struct profile *profile);

/* A function's counts, as many as it has counters; or NULL. */
const uint64_t *ph_find_counts(const struct profile *profile, const struct identity *identity);

bool ph_profile_has_name(const struct profile *profile, struct string name);

#endif
