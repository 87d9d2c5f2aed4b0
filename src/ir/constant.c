/* Constants, of which a function never holds two alike. */
#include "ir/func.h"

/* Everything but the bits that tells one constant from another. */
static inline uint64_t constant_kind(unsigned op, unsigned type, unsigned sub, uint32_t symbol)
{
    return (uint64_t)symbol << 24 | sub << 16 | type << 8 | op;
}

static inline uint64_t kind_of_constant(const struct inst *c)
{
    return constant_kind(c->op, c->type, c->sub, c->symbol);
}

/* Where the function keeps this constant, or NONE in the place where it should. A constant does
 * not fit in a key, so on a clash the search goes on under another. */
static ALWAYS_INLINE ref *constant_slot(struct func *f, uint64_t kind, uint64_t bits)
{
    uint64_t step = (2 * kind + 1) * 0xd6e8feb86659fd93u;
    for (uint64_t key = bits + step;; key += step) {
        ref *slot = map_slot(f->arena, &f->constants, key);
        if (*slot == NONE)
            return slot;
        const struct inst *known = inst_at(f, *slot);
        if (known->bits == bits && kind_of_constant(known) == kind)
            return slot;
    }
}

static ref intern_constant(struct func *f, uint64_t kind, uint64_t bits)
{
    ref *slot = constant_slot(f, kind, bits);
    if (*slot == NONE) {
        VEC_RESERVE(f->arena, f->insts, 1);
        struct inst *constant = inst_at(f, *slot = f->insts.count++);
        *constant = (struct inst){.op = (uint8_t)kind,
                                  .type = (uint8_t)(kind >> 8),
                                  .sub = (uint8_t)(kind >> 16),
                                  .block = NONE};
        constant->bits = bits;
        constant->symbol = (uint32_t)(kind >> 24);
    }
    return *slot;
}

ref ph_const(struct func *f, enum type type, uint64_t bits)
{
    if (type == TYPE_W)
        bits = (uint64_t)(int32_t)bits;
    else if (type == TYPE_S)
        bits = (uint32_t)bits;
    return intern_constant(f, constant_kind(OP_CONST, type, 0, 0), bits);
}

ref ph_symbol(struct func *f, uint32_t symbol, unsigned access, int64_t offset)
{
    return intern_constant(f, constant_kind(OP_SYMBOL, TYPE_L, access, symbol), (uint64_t)offset);
}

ref ph_undef(struct func *f, enum type type)
{
    return intern_constant(f, constant_kind(OP_UNDEF, type, 0, 0), 0);
}

void ph_index_constants(struct func *f, ref first)
{
    ph_map_reserve(f->arena, &f->constants, f->insts.count - first + 4);
    for (ref r = first; r < f->insts.count; r++)
        *constant_slot(f, kind_of_constant(inst_at(f, r)), inst_at(f, r)->bits) = r;
}
