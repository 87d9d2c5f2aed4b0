/* Selecting RISC-V constants, addresses, loads, stores and copies of memory. */
#include "ir/pointers.h"
#include "target/rv64/select.h"

/* Offsets from a symbol or into the frame must leave room for what the linker or the frame adds. */
enum { OFFSET_BITS = 24 };

/* Longer copies take a loop. A call would need a C library. */
enum { MAX_UNROLLED_BLIT = 128 };

/* ---- Constants ------------------------------------------------------------------------------ */

value_id ph_rv64_integer(struct selector *s, int64_t n)
{
    struct insn insns[MAX_CONSTANT_INSNS];
    if (!fits_signed(n, 32) && !ph_rv64_spell_constant(insns, SCRATCH, n))
        return add_recipe(s, CLASS_INT, R_LD, 8, literal_address((uint64_t)n, 8), 0);
    return add_recipe(s, CLASS_INT, is_imm(n) ? R_LI : R_CONSTANT, 8, in_register(0), n);
}

static value_id float_value(struct selector *s, uint64_t bits, enum type type)
{
    if (bits)
        return add_recipe(s, CLASS_FLOAT, type == TYPE_D ? R_FLD : R_FLW, 8,
                          literal_address(bits, type_size(type)), 0);
    struct insn zero = make_on_regs(float_row(type, R_FMV_W_X, R_FMV_D_X), NO_REG, ZERO, NO_REG);
    link_operand(&zero, RD, 0);
    return ph_constant(s, CLASS_FLOAT, &zero);
}

static value_id symbol_value(struct selector *s, const struct inst *symbol, int64_t offset)
{
    struct address address = {.mode = symbol_mode(s->m, symbol), .symbol = symbol->symbol};
    if (!fits_signed(offset, OFFSET_BITS))
        return put(s, R_ADD, 0, add_recipe(s, CLASS_INT, R_ADDRESS_OF, 8, address, 0),
                   ph_rv64_integer(s, offset));
    address.offset = (int32_t)offset;
    return add_recipe(s, CLASS_INT, R_ADDRESS_OF, 8, address, 0);
}

value_id ph_rv64_constant(struct selector *s, const struct inst *inst)
{
    if (inst->op == OP_SYMBOL)
        return symbol_value(s, inst, (int64_t)inst->bits);
    if (is_float(inst->type))
        return float_value(s, inst->bits & low_bits(type_width(inst->type)), inst->type);
    return ph_rv64_integer(s, const_value(inst, inst->type));
}

/* ---- Addresses ------------------------------------------------------------------------------ */

/* A symbol's own address serves all the offsets near it. A lone access can do without it, and save
 * an instruction, unless that would be made before a loop. */
static struct address symbol_address(struct selector *s, const struct inst *symbol, int64_t offset,
                                     bool is_lone)
{
    if (is_lone && !hoists_constants(s) && symbol_mode(s->m, symbol) == MODE_SYMBOL)
        return (struct address){
            .mode = MODE_SYMBOL, .symbol = symbol->symbol, .offset = (int32_t)offset};
    int32_t kept = (int32_t)low_part(offset);
    return (struct address){
        .mode = MODE_BASE, .base = symbol_value(s, symbol, offset - kept), .offset = kept};
}

/* The place `offset` bytes from `r`. Unless it `is_lone`, it can take further offsets. One that is
 * too large is dealt with after allocation. */
static struct address address_of(struct selector *s, ref r, int32_t offset, bool is_lone)
{
    struct sum sum = {.base = r, .offset = offset};
    if (s->insts[r].op == OP_ADD)
        ph_peel_offset(s, &sum, TYPE_L, OFFSET_BITS);
    struct address address = {.mode = MODE_BASE, .offset = (int32_t)sum.offset};
    const struct inst *base = &s->insts[sum.base];
    int64_t from_symbol = (int64_t)(base->bits + (uint64_t)sum.offset);
    if (base->op == OP_SYMBOL && fits_signed(from_symbol, OFFSET_BITS))
        return symbol_address(s, base, from_symbol, is_lone);
    if (fits_signed(sum.offset, OFFSET_BITS) && ph_frame_address(s, sum.base, &address))
        return address;
    if (!is_imm(sum.offset) && is_imm(offset))
        return (struct address){.mode = MODE_BASE, .base = value_of(s, r), .offset = offset};

    address.base = value_of(s, sum.base);
    /* The new base may lie beyond the object. */
    if (!is_imm(sum.offset) && hoists_constants(s) && !first_of_two_imms(sum.offset) &&
        !may_collect(s->f)) {
        address.offset = (int32_t)low_part(sum.offset);
        address.base =
            put(s, R_ADD, 0, address.base, ph_rv64_integer(s, sum.offset - address.offset));
    }
    return address;
}

/* ---- Loads and stores ----------------------------------------------------------------------- */

static const row_id loads[] = {[ACCESS_SB] = R_LB,  [ACCESS_UB] = R_LBU, [ACCESS_SH] = R_LH,
                               [ACCESS_UH] = R_LHU, [ACCESS_SW] = R_LW,  [ACCESS_UW] = R_LWU,
                               [ACCESS_L] = R_LD,   [ACCESS_S] = R_FLW,  [ACCESS_D] = R_FLD};

static void put_load(struct selector *s, enum row_name op, value_id value,
                     const struct address *from)
{
    set_address(ph_rv64_put(s, op, value, from->base, 0), from);
}

static void put_store(struct selector *s, enum row_name op, value_id value,
                      const struct address *to)
{
    set_address(ph_rv64_put(s, op, 0, to->base, value), to);
}

void ph_rv64_load(struct selector *s, enum access access, enum type type, const struct inst *load)
{
    struct address from = address_of(s, load->args[0], (int32_t)load->args[2], true);
    put_load(s, type == TYPE_W && is_word_access(access) ? R_LW : loads[access], result_of(s),
             &from);
}

static void store(struct selector *s, enum access access, ref r, const struct address *to)
{
    bool floats;
    unsigned size = access_size(access);
    value_id value = ph_stored_value(s, r, access, &floats);
    put_store(s, !floats ? store_row(size) : size == 8 ? R_FSD : R_FSW, value, to);
}

void ph_rv64_select_store(struct selector *s, const struct inst *inst)
{
    struct address to = address_of(s, inst->args[0], (int32_t)inst->args[2], true);
    store(s, inst->sub, inst->args[1], &to);
}

/* A word has its sign extended on the stack too. */
void ph_rv64_store_argument(struct selector *s, enum access access, ref r, const struct address *to)
{
    store(s, access == ACCESS_UW ? ACCESS_L : access, r, to);
}

/* ---- Copying memory ------------------------------------------------------------------------- */

/* A chunk of 16 bytes is two loads and then two stores, so that no store waits for its load. */
static void copy_chunk(struct selector *s, const struct address *to, const struct address *from,
                       unsigned size)
{
    struct address source = *from, destination = *to;
    unsigned count = size == 16 ? 2 : 1, each = size / count;
    value_id values[2];
    for (unsigned i = 0; i < count; i++, source.offset += 8)
        put_load(s, load_row(each), values[i] = temporary(s), &source);
    for (unsigned i = 0; i < count; i++, destination.offset += 8)
        put_store(s, store_row(each), values[i], &destination);
}

/* The start of `size` bytes, with an offset that leaves room for theirs. */
static struct address range_at(struct selector *s, ref r, uint32_t size)
{
    struct address address = address_of(s, r, 0, false);
    if (address.mode != MODE_BASE ||
        (is_imm(address.offset) && is_imm((int64_t)address.offset + size)))
        return address;
    return (struct address){.mode = MODE_BASE, .base = ph_address_value(s, &address)};
}

static void select_blit(struct selector *s, const struct inst *blit)
{
    uint32_t size = blit->args[2];
    struct address to = range_at(s, blit->args[0], size), from = range_at(s, blit->args[1], size);
    if (size <= MAX_UNROLLED_BLIT) {
        ph_copy_in_chunks(s, to, from, size, 16, false, copy_chunk);
        return;
    }
    value_id destination = ph_address_value(s, &to), source = ph_address_value(s, &from);
    ph_rv64_put(s, R_COPY_LOOP, 0, 0, 0)->imm = size;
    last_added(s)->clobbers = CLOBBERS_OF_LOOP;
    use_in_register(s, destination, LOOP_TO);
    use_in_register(s, source, LOOP_FROM);
}

void ph_rv64_select_memory(struct selector *s, const struct inst *inst)
{
    value_id value;
    switch (inst->op) {
    case OP_LOAD:
        ph_rv64_load(s, inst->sub, inst->type, inst);
        break;
    case OP_STORE:
        ph_rv64_select_store(s, inst);
        break;
    case OP_BLIT:
        select_blit(s, inst);
        break;
    case OP_ALLOC:
        put(s, R_GROW_STACK, result_of(s), value_of(s, inst->args[0]), 0);
        break;
    default:
        assert(inst->op == OP_COUNT);
        value = value_of(s, inst->args[0]);
        put(s, R_AMOADD, ZERO_VALUE, value, ph_rv64_integer(s, 1));
        break;
    }
}
