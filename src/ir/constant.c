/* Constants, of which a function never holds two alike. */
#include "base/bits.h"
#include "ir/func.h"

/* Everything but the bits that tells one constant from another. */
static inline uint64_t constant_kind(unsigned op, unsigned type, unsigned sub, symbol_index symbol)
{
    return (uint64_t)symbol << 24 | sub << 16 | type << 8 | op;
}

static inline uint64_t kind_of_constant(const struct inst *c)
{
    return constant_kind(c->op, c->type, c->sub, c->symbol);
}

/* Where the function keeps this constant, or the empty place where it should. */
static ALWAYS_INLINE ref *constant_slot(const struct func *f, uint64_t kind, uint64_t bits)
{
    const struct constant_table *table = &f->constants;
    for (uint32_t i = hash_word(bits + kind * 0xd6e8feb86659fd93u);; i++) {
        ref *slot = &table->slots[i & (table->capacity - 1)];
        const struct inst *known = inst_at(f, *slot);
        if (!*slot || (known->bits == bits && kind_of_constant(known) == kind))
            return slot;
    }
}

static inline void enter_constant(struct func *f, ref r)
{
    *constant_slot(f, kind_of_constant(inst_at(f, r)), inst_at(f, r)->bits) = r;
}

void ph_reserve_constants(struct func *f, uint32_t count)
{
    struct constant_table old = f->constants;
    f->constants.capacity = (uint32_t)bit(highest_bit(count | 4) + 2);
    f->constants.slots = NEW_ZEROED(f->arena, ref, f->constants.capacity);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.slots[i])
            enter_constant(f, old.slots[i]);
}

static NEVER_INLINE ref add_constant(struct func *f, uint64_t kind, uint64_t bits, ref *slot)
{
    VEC_RESERVE(f->arena, f->insts, 1);
    ref r = *slot = f->insts.count++;
    struct inst *constant = inst_at(f, r);
    *constant = (struct inst){.op = (uint8_t)kind,
                              .type = (uint8_t)(kind >> 8),
                              .sub = (uint8_t)(kind >> 16),
                              .block = NONE};
    constant->bits = bits;
    constant->symbol = (uint32_t)(kind >> 24);
    if (UNLIKELY(++f->constants.count > f->constants.capacity / 2))
        ph_reserve_constants(f, f->constants.count);
    return r;
}

static ALWAYS_INLINE ref intern_constant(struct func *f, uint64_t kind, uint64_t bits)
{
    ref *slot = constant_slot(f, kind, bits);
    return *slot ? *slot : add_constant(f, kind, bits, slot);
}

ref ph_const(struct func *f, enum type type, uint64_t bits)
{
    if (type == TYPE_W)
        bits = (uint64_t)(int32_t)bits;
    else if (type == TYPE_S)
        bits = (uint32_t)bits;
    return intern_constant(f, constant_kind(OP_CONST, type, 0, 0), bits);
}

ref ph_symbol(struct func *f, symbol_index symbol, unsigned access, int64_t offset)
{
    f->has_thread_symbols |= (access & SYMBOL_THREAD) != 0;
    return intern_constant(f, constant_kind(OP_SYMBOL, TYPE_L, access, symbol), (uint64_t)offset);
}

ref ph_undef(struct func *f, enum type type)
{
    return intern_constant(f, constant_kind(OP_UNDEF, type, 0, 0), 0);
}

void ph_index_constants(struct func *f, ref first)
{
    f->constants.count = f->insts.count - first;
    ph_reserve_constants(f, f->constants.count + f->insts.count / INSTS_PER_CONSTANT);
    for (ref r = first; r < f->insts.count; r++)
        enter_constant(f, r);
}
