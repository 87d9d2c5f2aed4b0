/* The types of values, and what loads, stores and extensions move.
 *
 * Both are tables, and no code relies on the order of their rows. A profile's fingerprints do hold
 * the rows' numbers, so a new row goes last. */
#ifndef PHIAL_IR_TYPE_H
#define PHIAL_IR_TYPE_H

#include "base/bits.h"

/* clang-format off */
enum type {
    TYPE_VOID, TYPE_W, TYPE_L, TYPE_S, TYPE_D,
    TYPE_B16, TYPE_H8,  TYPE_W4, TYPE_L2, TYPE_S4, TYPE_D2, /* vectors: see vector.h */
    TYPE_B32, TYPE_H16, TYPE_W8, TYPE_L4, TYPE_S8, TYPE_D4,
    NUM_TYPES
};
/* clang-format on */

/* A store is never signed. A load of a word to a word is ACCESS_UW. */
enum access {
    ACCESS_SB,
    ACCESS_UB,
    ACCESS_SH,
    ACCESS_UH,
    ACCESS_SW,
    ACCESS_UW,
    ACCESS_L,
    ACCESS_S,
    ACCESS_D,
    ACCESS_V16, /* any vector of that many bytes */
    ACCESS_V32,
    NUM_ACCESSES
};

/* A vector is neither an integer nor a float, whatever its lanes are. */
enum kind { KIND_NONE, KIND_INTEGER, KIND_FLOAT, KIND_VECTOR };

enum sign {
    SIGN_NONE, /* nothing is extended */
    SIGN_SIGNED,
    SIGN_UNSIGNED
};

struct type_info {
    char letter;
    uint8_t kind, bits, lanes; /* `bits` are those of one lane; a scalar has one */
    uint8_t size;              /* in bytes, of all the lanes */
    uint8_t fraction;          /* the bits of a float's */
    uint8_t access;            /* that moves all of it */
    uint8_t twin;              /* the type of the same shape and the other kind, if there is one */
    uint8_t lane;              /* the access that moves one lane */
};

struct access_info {
    uint8_t kind, size, sign;
    uint8_t type;                   /* the narrowest that it can load or store */
    uint8_t as_signed, as_unsigned; /* the same bytes, extended otherwise */
};

/* clang-format off */
#define TYPE_ROW(letter, kind, bits, lanes, ...) \
    {letter, KIND_##kind, bits, lanes, (bits) * (lanes) / 8, __VA_ARGS__}

static const struct type_info type_table[NUM_TYPES] = {
    /*                     letter kind     bits lanes fraction access      twin       lane */
    [TYPE_VOID] = TYPE_ROW('-',   NONE,    0,   0,    0,       0,          TYPE_VOID, 0),
    [TYPE_W]    = TYPE_ROW('w',   INTEGER, 32,  1,    0,       ACCESS_UW,  TYPE_S,    ACCESS_UW),
    [TYPE_L]    = TYPE_ROW('l',   INTEGER, 64,  1,    0,       ACCESS_L,   TYPE_D,    ACCESS_L),
    [TYPE_S]    = TYPE_ROW('s',   FLOAT,   32,  1,    23,      ACCESS_S,   TYPE_W,    ACCESS_S),
    [TYPE_D]    = TYPE_ROW('d',   FLOAT,   64,  1,    52,      ACCESS_D,   TYPE_L,    ACCESS_D),
    [TYPE_B16]  = TYPE_ROW('b',   VECTOR,  8,   16,   0,       ACCESS_V16, TYPE_VOID, ACCESS_UB),
    [TYPE_H8]   = TYPE_ROW('h',   VECTOR,  16,  8,    0,       ACCESS_V16, TYPE_VOID, ACCESS_UH),
    [TYPE_W4]   = TYPE_ROW('w',   VECTOR,  32,  4,    0,       ACCESS_V16, TYPE_S4,   ACCESS_UW),
    [TYPE_L2]   = TYPE_ROW('l',   VECTOR,  64,  2,    0,       ACCESS_V16, TYPE_D2,   ACCESS_L),
    [TYPE_S4]   = TYPE_ROW('s',   VECTOR,  32,  4,    23,      ACCESS_V16, TYPE_W4,   ACCESS_S),
    [TYPE_D2]   = TYPE_ROW('d',   VECTOR,  64,  2,    52,      ACCESS_V16, TYPE_L2,   ACCESS_D),
    [TYPE_B32]  = TYPE_ROW('b',   VECTOR,  8,   32,   0,       ACCESS_V32, TYPE_VOID, ACCESS_UB),
    [TYPE_H16]  = TYPE_ROW('h',   VECTOR,  16,  16,   0,       ACCESS_V32, TYPE_VOID, ACCESS_UH),
    [TYPE_W8]   = TYPE_ROW('w',   VECTOR,  32,  8,    0,       ACCESS_V32, TYPE_S8,   ACCESS_UW),
    [TYPE_L4]   = TYPE_ROW('l',   VECTOR,  64,  4,    0,       ACCESS_V32, TYPE_D4,   ACCESS_L),
    [TYPE_S8]   = TYPE_ROW('s',   VECTOR,  32,  8,    23,      ACCESS_V32, TYPE_W8,   ACCESS_S),
    [TYPE_D4]   = TYPE_ROW('d',   VECTOR,  64,  4,    52,      ACCESS_V32, TYPE_L4,   ACCESS_D),
};

static const struct access_info access_table[NUM_ACCESSES] = {
    /*              kind          size sign           type      as signed   as unsigned */
    [ACCESS_SB]  = {KIND_INTEGER, 1,   SIGN_SIGNED,   TYPE_W,   ACCESS_SB,  ACCESS_UB},
    [ACCESS_UB]  = {KIND_INTEGER, 1,   SIGN_UNSIGNED, TYPE_W,   ACCESS_SB,  ACCESS_UB},
    [ACCESS_SH]  = {KIND_INTEGER, 2,   SIGN_SIGNED,   TYPE_W,   ACCESS_SH,  ACCESS_UH},
    [ACCESS_UH]  = {KIND_INTEGER, 2,   SIGN_UNSIGNED, TYPE_W,   ACCESS_SH,  ACCESS_UH},
    [ACCESS_SW]  = {KIND_INTEGER, 4,   SIGN_SIGNED,   TYPE_W,   ACCESS_SW,  ACCESS_UW},
    [ACCESS_UW]  = {KIND_INTEGER, 4,   SIGN_UNSIGNED, TYPE_W,   ACCESS_SW,  ACCESS_UW},
    [ACCESS_L]   = {KIND_INTEGER, 8,   SIGN_NONE,     TYPE_L,   ACCESS_L,   ACCESS_L},
    [ACCESS_S]   = {KIND_FLOAT,   4,   SIGN_NONE,     TYPE_S,   ACCESS_S,   ACCESS_S},
    [ACCESS_D]   = {KIND_FLOAT,   8,   SIGN_NONE,     TYPE_D,   ACCESS_D,   ACCESS_D},
    [ACCESS_V16] = {KIND_VECTOR,  16,  SIGN_NONE,     TYPE_B16, ACCESS_V16, ACCESS_V16},
    [ACCESS_V32] = {KIND_VECTOR,  32,  SIGN_NONE,     TYPE_B32, ACCESS_V32, ACCESS_V32},
};
#undef TYPE_ROW
/* clang-format on */

/* ---- Types ---------------------------------------------------------------------------------- */

static inline bool is_float(unsigned type)
{
    return type_table[type].kind == KIND_FLOAT;
}

static inline bool is_integer(unsigned type)
{
    return type_table[type].kind == KIND_INTEGER;
}

static inline bool is_vector(unsigned type)
{
    return type_table[type].kind == KIND_VECTOR;
}

static inline unsigned type_size(unsigned type)
{
    return type_table[type].size;
}

/* These three are of one lane. */
static inline unsigned type_width(unsigned type)
{
    return type_table[type].bits;
}

static inline uint64_t type_mask(unsigned type)
{
    return UINT64_MAX >> (64 - type_width(type)) % 64;
}

static inline uint64_t sign_bit(unsigned type)
{
    return type_mask(type) / 2 + 1;
}

static inline bool is_narrower(unsigned type, unsigned than)
{
    return type_size(type) < type_size(than);
}

static inline enum type wider_type(unsigned a, unsigned b)
{
    return is_narrower(a, b) ? b : a;
}

static inline enum type narrower_type(unsigned a, unsigned b)
{
    return is_narrower(b, a) ? b : a;
}

/* What a cast reads to make `type`, or makes of it. */
static inline enum type twin_type(unsigned type)
{
    return type_table[type].twin;
}

/* The narrowest that holds `size` bytes, which is at most 8. */
static inline enum type integer_type(unsigned size)
{
    return size > 4 ? TYPE_L : TYPE_W;
}

/* ---- Accesses ------------------------------------------------------------------------------- */

static inline unsigned access_size(unsigned access)
{
    return access_table[access].size;
}

static inline bool is_float_access(unsigned access)
{
    return access_table[access].kind == KIND_FLOAT;
}

static inline bool is_integer_access(unsigned access)
{
    return access_table[access].kind == KIND_INTEGER;
}

static inline bool is_vector_access(unsigned access)
{
    return access_table[access].kind == KIND_VECTOR;
}

static inline bool is_signed(unsigned access)
{
    return access_table[access].sign == SIGN_SIGNED;
}

static inline bool is_unsigned(unsigned access)
{
    return access_table[access].sign == SIGN_UNSIGNED;
}

/* Whether it is of an integer that is narrower than a long. */
static inline bool is_narrow(unsigned access)
{
    return access_table[access].sign != SIGN_NONE;
}

static inline bool is_word_access(unsigned access)
{
    return access_table[access].as_unsigned == ACCESS_UW;
}

static inline enum access as_signed(unsigned access)
{
    return access_table[access].as_signed;
}

static inline enum access as_unsigned(unsigned access)
{
    return access_table[access].as_unsigned;
}

static inline enum access access_of_type(unsigned type)
{
    return type_table[type].access;
}

static inline enum type type_of_access(unsigned access)
{
    return access_table[access].type;
}

/* The widest integer access of at most `size` bytes, which is not 0. It is not signed. */
static inline enum access widest_access(uint64_t size)
{
    return size >= 8 ? ACCESS_L : size >= 4 ? ACCESS_UW : size >= 2 ? ACCESS_UH : ACCESS_UB;
}

/* Whether what `inner` has extended is not changed by extending it again as `outer`. */
static inline bool survives_extension(unsigned inner, unsigned outer)
{
    return inner == outer ||
           (access_size(inner) < access_size(outer) && (!is_signed(inner) || is_signed(outer)));
}

/* The low bytes of `bits`, extended as an integer access does. */
static inline uint64_t extend_bits(uint64_t bits, unsigned access)
{
    unsigned width = 8 * access_size(access);
    uint64_t sign = is_signed(access) ? bit(width - 1) : 0;
    return ((bits & low_bits(width)) ^ sign) - sign;
}

#endif
