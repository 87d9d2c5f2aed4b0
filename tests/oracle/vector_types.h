/* The oracle's types are the IL's own letters. The twelve vector types take the codes 1 to 12. */
#ifndef ORACLE_VECTOR_TYPES_H
#define ORACLE_VECTOR_TYPES_H

#include <stdbool.h>
#include <string.h>

#define LANE_LETTERS "bhwlsd"

enum { LANE_KINDS = 6, VECTOR_TYPES = 2 * LANE_KINDS, MOST_VECTOR_BYTES = 32 };

static inline bool is_vector_type(char type)
{
    return type >= 1 && type <= VECTOR_TYPES;
}

/* `bytes` is 16 or 32. */
static inline char vector_type(char lane, unsigned bytes)
{
    static const char letters[] = LANE_LETTERS;
    return (char)(1 + (strchr(letters, lane) - letters) + (bytes == 16 ? 0 : LANE_KINDS));
}

static inline char lane_of(char vector)
{
    return LANE_LETTERS[(vector - 1) % LANE_KINDS];
}

static inline unsigned vector_bytes(char vector)
{
    return vector > LANE_KINDS ? 32 : 16;
}

static inline const char *vector_name(char vector)
{
    static const char *const names[] = {"b16", "h8",  "w4", "l2", "s4", "d2",
                                        "b32", "h16", "w8", "l4", "s8", "d4"};
    return names[vector - 1];
}

#endif
