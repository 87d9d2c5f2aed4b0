/* Constants, of which a function never holds two alike. */
#include "ir/func.h"

/* Everything but the bits that tells one constant from another. */
static inline uint64_t kind_of_constant(const struct inst *c)
{
    return (uint64_t)c->symbol << 24 | (uint64_t)c->sub << 16 | (uint64_t)c->type << 8 | c->op;
}

/* Where the function keeps this constant, or NONE in the place where it should. A constant does
 * not fit in a key, so on a clash the search goes on under another. */
static inline ref *constant_slot(struct func *f, uint64_t kind, uint64_t bits)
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

static ALWAYS_INLINE ref intern_constant(struct func *f, struct inst constant)
{
    ref *slot = constant_slot(f, kind_of_constant(&constant), constant.bits);
    if (*slot == NONE)
        *slot = ph_inst_new(f, constant);
    return *slot;
}

ref ph_const(struct func *f, enum type type, uint64_t bits)
{
    if (type == TYPE_W)
        bits = (uint64_t)(int32_t)bits;
    else if (type == TYPE_S)
        bits = (uint32_t)bits;
    return intern_constant(f, (struct inst){.op = OP_CONST, .type = type, .bits = bits});
}

ref ph_symbol(struct func *f, uint32_t symbol, unsigned access, int64_t offset)
{
    struct inst address = {.op = OP_SYMBOL, .type = TYPE_L, .sub = (uint8_t)access};
    address.bits = (uint64_t)offset;
    address.symbol = symbol;
    return intern_constant(f, address);
}

ref ph_undef(struct func *f, enum type type)
{
    return intern_constant(f, (struct inst){.op = OP_UNDEF, .type = type});
}

void ph_index_constants(struct func *f, ref first)
{
    ph_map_reserve(f->arena, &f->constants, f->insts.count - first + 4);
    for (ref r = first; r < f->insts.count; r++)
        *constant_slot(f, kind_of_constant(inst_at(f, r)), inst_at(f, r)->bits) = r;
}
