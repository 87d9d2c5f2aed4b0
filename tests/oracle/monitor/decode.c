/* The instructions with a ModRM byte that may name memory, after the Intel manual's opcode maps. */
#include "decode.h"

#include <string.h>

#include "../text.h"

typedef enum Width {
    BYTE = 1,
    HALF = 2,
    WORD = 4,
    LONG = 8,
    VECTOR = 16,
    OPERAND,    /* by the operand-size prefix and REX.W */
    BY_LOW_BIT, /* a byte if the opcode is even, and else OPERAND */
    BY_REX,     /* a word or a long */
    BY_PREFIX,  /* a single after F3, a double after F2, and else a vector */
    COMPARED,   /* a double after 66, and else a single */
    HALF_VECTOR,
    QUARTER_VECTOR,
    EIGHTH_VECTOR,
    WHOLE_VECTOR /* of 32 bytes if VEX says so */
} Width;

enum { READS = 1, WRITES = 2, UPDATES = READS | WRITES };
enum { ANY_DIGIT = 0xff };
typedef enum Immediate { NO_IMMEDIATE, IMMEDIATE_BYTE, IMMEDIATE_FULL } Immediate;

/* The first row that fits holds. */
static const struct Form {
    uint32_t opcode, free_bits; /* with the bytes that choose its map */
    uint8_t digits;             /* the set of values of ModRM.reg */
    uint8_t effect;
    Width width;
    Immediate immediate;
} forms[] = {
    {0x38, 0x01, ANY_DIGIT, READS, BY_LOW_BIT, NO_IMMEDIATE},     /* cmp */
    {0x00, 0x39, ANY_DIGIT, UPDATES, BY_LOW_BIT, NO_IMMEDIATE},   /* arithmetic */
    {0x02, 0x39, ANY_DIGIT, READS, BY_LOW_BIT, NO_IMMEDIATE},     /* arithmetic */
    {0x63, 0, ANY_DIGIT, READS, WORD, NO_IMMEDIATE},              /* movsxd */
    {0x69, 0, ANY_DIGIT, READS, OPERAND, IMMEDIATE_FULL},         /* imul */
    {0x6b, 0, ANY_DIGIT, READS, OPERAND, IMMEDIATE_BYTE},         /* imul */
    {0x80, 0x01, 0x80, READS, BY_LOW_BIT, IMMEDIATE_FULL},        /* cmp */
    {0x80, 0x01, ANY_DIGIT, UPDATES, BY_LOW_BIT, IMMEDIATE_FULL}, /* arithmetic */
    {0x83, 0, 0x80, READS, OPERAND, IMMEDIATE_BYTE},              /* cmp */
    {0x83, 0, ANY_DIGIT, UPDATES, OPERAND, IMMEDIATE_BYTE},       /* arithmetic */
    {0x84, 0x01, ANY_DIGIT, READS, BY_LOW_BIT, NO_IMMEDIATE},     /* test */
    {0x88, 0x01, ANY_DIGIT, WRITES, BY_LOW_BIT, NO_IMMEDIATE},    /* mov */
    {0x8a, 0x01, ANY_DIGIT, READS, BY_LOW_BIT, NO_IMMEDIATE},     /* mov */
    {0xc0, 0x01, ANY_DIGIT, UPDATES, BY_LOW_BIT, IMMEDIATE_BYTE}, /* shifts */
    {0xc6, 0x01, ANY_DIGIT, WRITES, BY_LOW_BIT, IMMEDIATE_FULL},  /* mov */
    {0xd0, 0x03, ANY_DIGIT, UPDATES, BY_LOW_BIT, NO_IMMEDIATE},   /* shifts */
    {0xf6, 0x01, 0x01, READS, BY_LOW_BIT, IMMEDIATE_FULL},        /* test */
    {0xf6, 0x01, 0x0c, UPDATES, BY_LOW_BIT, NO_IMMEDIATE},        /* not, neg */
    {0xf6, 0x01, 0xf0, READS, BY_LOW_BIT, NO_IMMEDIATE},          /* mul, div */
    {0xfe, 0x01, 0x03, UPDATES, BY_LOW_BIT, NO_IMMEDIATE},        /* inc, dec */
    {0xff, 0, 0x40, READS, LONG, NO_IMMEDIATE},                   /* push */
    {0x0f10, 0, ANY_DIGIT, READS, BY_PREFIX, NO_IMMEDIATE},       /* movups, movss, movsd */
    {0x0f11, 0, ANY_DIGIT, WRITES, BY_PREFIX, NO_IMMEDIATE},      /* the same */
    {0x0f2a, 0, ANY_DIGIT, READS, BY_REX, NO_IMMEDIATE},          /* from an integer */
    {0x0f2c, 0x01, ANY_DIGIT, READS, BY_PREFIX, NO_IMMEDIATE},    /* to an integer */
    {0x0f2e, 0x01, ANY_DIGIT, READS, COMPARED, NO_IMMEDIATE},     /* ucomis, comis */
    {0x0f40, 0x0f, ANY_DIGIT, READS, OPERAND, NO_IMMEDIATE},      /* cmov */
    {0x0f5b, 0, ANY_DIGIT, READS, WHOLE_VECTOR, NO_IMMEDIATE},    /* words and singles */
    {0x0f50, 0x0f, ANY_DIGIT, READS, BY_PREFIX, NO_IMMEDIATE},    /* float arithmetic */
    {0x0f6e, 0, ANY_DIGIT, READS, BY_REX, NO_IMMEDIATE},          /* movd, movq */
    {0x0f90, 0x0f, ANY_DIGIT, WRITES, BYTE, NO_IMMEDIATE},        /* set */
    {0x0faf, 0, ANY_DIGIT, READS, OPERAND, NO_IMMEDIATE},         /* imul */
    {0x0fb6, 0x08, ANY_DIGIT, READS, BYTE, NO_IMMEDIATE},         /* movzx, movsx */
    {0x0fb7, 0x08, ANY_DIGIT, READS, HALF, NO_IMMEDIATE},         /* movzx, movsx */
    {0x0fba, 0, 0x10, READS, OPERAND, IMMEDIATE_BYTE},            /* bt */
    {0x0fba, 0, 0xe0, UPDATES, OPERAND, IMMEDIATE_BYTE},          /* bts, btr, btc */
    {0x0fbc, 0x01, ANY_DIGIT, READS, OPERAND, NO_IMMEDIATE},      /* bsf, bsr */
    {0x0fc2, 0, ANY_DIGIT, READS, BY_PREFIX, IMMEDIATE_BYTE},     /* cmpss, cmpsd */
    {0x0fb8, 0, ANY_DIGIT, READS, OPERAND, NO_IMMEDIATE},         /* popcnt */
    {0x0f38f0, 0x07, ANY_DIGIT, READS, BY_REX, NO_IMMEDIATE},     /* BMI */
    {0x0f3af0, 0, ANY_DIGIT, READS, BY_REX, IMMEDIATE_BYTE},      /* rorx */
    {0x0f3a0a, 0, ANY_DIGIT, READS, WORD, IMMEDIATE_BYTE},        /* roundss */
    {0x0f3a0b, 0, ANY_DIGIT, READS, LONG, IMMEDIATE_BYTE},        /* roundsd */

    {0x0fc4, 0, ANY_DIGIT, READS, HALF, IMMEDIATE_BYTE},              /* pinsrw */
    {0x0f3a20, 0, ANY_DIGIT, READS, BYTE, IMMEDIATE_BYTE},            /* pinsrb */
    {0x0f3a22, 0, ANY_DIGIT, READS, BY_REX, IMMEDIATE_BYTE},          /* pinsrd, pinsrq */
    {0x0f3a38, 0, ANY_DIGIT, READS, VECTOR, IMMEDIATE_BYTE},          /* vinserti128 */
    {0x0f3878, 0, ANY_DIGIT, READS, BYTE, NO_IMMEDIATE},              /* vpbroadcastb */
    {0x0f3879, 0, ANY_DIGIT, READS, HALF, NO_IMMEDIATE},              /* vpbroadcastw */
    {0x0f3858, 0, ANY_DIGIT, READS, WORD, NO_IMMEDIATE},              /* vpbroadcastd */
    {0x0f3859, 0, ANY_DIGIT, READS, LONG, NO_IMMEDIATE},              /* vpbroadcastq */
    {0x0f3820, 0x10, ANY_DIGIT, READS, HALF_VECTOR, NO_IMMEDIATE},    /* pmovsx, pmovzx: bw */
    {0x0f3821, 0x10, ANY_DIGIT, READS, QUARTER_VECTOR, NO_IMMEDIATE}, /* bd */
    {0x0f3822, 0x10, ANY_DIGIT, READS, EIGHTH_VECTOR, NO_IMMEDIATE},  /* bq */
    {0x0f3823, 0x10, ANY_DIGIT, READS, HALF_VECTOR, NO_IMMEDIATE},    /* wd */
    {0x0f3824, 0x10, ANY_DIGIT, READS, QUARTER_VECTOR, NO_IMMEDIATE}, /* wq */
    {0x0f3825, 0x10, ANY_DIGIT, READS, HALF_VECTOR, NO_IMMEDIATE},    /* dq */
    {0x0fe6, 0, ANY_DIGIT, READS, HALF_VECTOR, NO_IMMEDIATE},         /* cvtdq2pd */
    {0x0f3a08, 0x01, ANY_DIGIT, READS, WHOLE_VECTOR, IMMEDIATE_BYTE}, /* roundps, roundpd */
    {0x0f3800, 0x7f, ANY_DIGIT, READS, WHOLE_VECTOR, NO_IMMEDIATE},   /* the rest work on lanes */
    {0x0f74, 0x03, ANY_DIGIT, READS, WHOLE_VECTOR, NO_IMMEDIATE},
    {0x0fd0, 0x0f, ANY_DIGIT, READS, WHOLE_VECTOR, NO_IMMEDIATE},
    {0x0fe0, 0x1f, ANY_DIGIT, READS, WHOLE_VECTOR, NO_IMMEDIATE},
};

enum {
    REX_W = 8,
    REX_X_AND_B = 3,
    SHORT_VEX = 0xc5,
    LONG_VEX = 0xc4,
    VEX_NO_X_OR_B = 0x60,
    MODRM_DIGIT = 0x38,
    MODRM_SIB = 4,
    NO_BASE = 5,
    SIB_ABSOLUTE = 0x25
};

static const struct Form *find_form(unsigned opcode, unsigned digit)
{
    for (const struct Form *form = forms; form < forms + LENGTH(forms); form++)
        if ((opcode & ~(unsigned)form->free_bits) == form->opcode && form->digits >> digit & 1)
            return form;
    return NULL;
}

/* What stands before the ModRM byte. */
typedef struct Opcode {
    unsigned number, prefix, vector_size;
    unsigned rex, length; /* offsets, as in a Decoded */
    bool is_wide;
} Opcode;

static Opcode read_vex(const uint8_t *code)
{
    static const unsigned prefixes[] = {0, 0x66, 0xf3, 0xf2}, maps[] = {0, 0x0f, 0x0f38, 0x0f3a};
    unsigned is_long = code[0] == LONG_VEX, last = code[1 + is_long], length = 3 + is_long;
    return (Opcode){.number = maps[is_long ? code[1] & 3 : 1] << 8 | code[length - 1],
                    .prefix = prefixes[last & 3],
                    .vector_size = last & 4 ? 2 * VECTOR : VECTOR,
                    .rex = length,
                    .length = length,
                    .is_wide = is_long && last >> 7};
}

static Opcode read_opcode(const uint8_t *code)
{
    if (code[0] == SHORT_VEX || code[0] == LONG_VEX)
        return read_vex(code);
    unsigned at = 0, prefix = 0;
    if (code[at] == 0x66 || code[at] == 0xf2 || code[at] == 0xf3)
        prefix = code[at++];
    unsigned rex_at = at, rex = code[at] >> 4 == 4 ? code[at++] : 0, number = code[at++];
    while (number == 0x0f || number == 0x0f38 || number == 0x0f3a)
        number = number << 8 | code[at++];
    return (Opcode){number, prefix, VECTOR, rex ? rex_at : at, at, rex & REX_W};
}

static unsigned bytes_accessed(Width width, Opcode opcode)
{
    enum { CVTPS2PD = 0x0f5a };
    unsigned prefix = opcode.prefix, vector = opcode.vector_size;
    unsigned operand = opcode.is_wide ? LONG : prefix == 0x66 ? HALF : WORD;
    if (opcode.number == CVTPS2PD && !prefix)
        width = HALF_VECTOR;
    switch (width) {
    case OPERAND:
        return operand;
    case BY_LOW_BIT:
        return opcode.number & 1 ? operand : BYTE;
    case BY_REX:
        return opcode.is_wide ? LONG : WORD;
    case BY_PREFIX:
        return prefix == 0xf3 ? WORD : prefix == 0xf2 ? LONG : vector;
    case COMPARED:
        return prefix == 0x66 ? LONG : WORD;
    case WHOLE_VECTOR:
        return vector;
    case HALF_VECTOR:
        return vector / 2;
    case QUARTER_VECTOR:
        return vector / 4;
    case EIGHTH_VECTOR:
        return vector / 8;
    default:
        return width;
    }
}

/* Of the ModRM byte, the SIB byte and the displacement. */
static unsigned address_length(const uint8_t *modrm)
{
    unsigned mode = modrm[0] >> 6, has_sib = (modrm[0] & 7) == MODRM_SIB;
    bool is_long = mode == 2 || (mode == 0 && (modrm[has_sib] & 7) == NO_BASE);
    return 1 + has_sib + (is_long ? 4 : mode == 1);
}

bool decode_access(const uint8_t *code, Decoded *decoded)
{
    Opcode opcode = read_opcode(code);
    unsigned at = opcode.length;
    const struct Form *form = find_form(opcode.number, (code[at] & MODRM_DIGIT) >> 3);
    if (!form)
        return false;
    unsigned width = bytes_accessed(form->width, opcode);
    unsigned immediate = at + address_length(code + at), full = width < WORD ? width : WORD;
    unsigned length = immediate + (form->immediate == IMMEDIATE_FULL ? full : form->immediate);
    *decoded = (Decoded){
        form->effect & READS, form->effect & WRITES, width, opcode.rex, at, immediate, length};
    return true;
}

static uint8_t *put(uint8_t *out, const void *bytes, size_t size)
{
    return (uint8_t *)memcpy(out, bytes, size) + size;
}

void write_redirected(uint8_t *out, const uint8_t *code, const Decoded *decoded, uint32_t address)
{
    static const uint8_t jump_through_next[] = {0xff, 0x25, 0, 0, 0, 0};
    const uint8_t operand[] = {(code[decoded->modrm] & MODRM_DIGIT) | MODRM_SIB, SIB_ABSOLUTE};
    const uint8_t *next = code + decoded->length;
    uint8_t *at = put(out, code, decoded->modrm);
    if (decoded->rex != decoded->modrm)
        out[decoded->rex] &= (uint8_t)~REX_X_AND_B;
    if (code[0] == LONG_VEX)
        out[1] |= VEX_NO_X_OR_B;
    at = put(at, operand, sizeof operand);
    at = put(at, &address, sizeof address);
    at = put(at, code + decoded->immediate, decoded->length - decoded->immediate);
    at = put(at, jump_through_next, sizeof jump_through_next);
    put(at, (const void *)&next, sizeof next);
}
