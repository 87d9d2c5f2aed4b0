/* Selecting AArch64 constants, addresses, loads, stores and copies of memory. */
#include "ir/features.h"
#include "target/arm64/select.h"

/* Offsets from a symbol or into the frame must leave room for what the linker or the frame adds. */
enum { OFFSET_BITS = 24, FRAME_OFFSET_BITS = 30 };

/* Longer copies take a loop. A call would need a C library. */
enum { MAX_UNROLLED_BLIT = 256 };

/* ---- Constants ------------------------------------------------------------------------------ */

value_id ph_arm64_integer(struct selector *s, uint64_t bits)
{
    struct insn insns[4];
    if (bits > UINT32_MAX && ph_arm64_spell_constant(insns, 0, bits) == COUNT_OF(insns))
        return add_recipe(s, CLASS_INT, A_LDR_X, 8, literal_address(bits, 8), 0);
    return add_recipe(s, CLASS_INT, A_CONSTANT, 8, in_register(0), (int64_t)bits);
}

static value_id float_value(struct selector *s, uint64_t bits, unsigned size)
{
    uint32_t fraction = ph_arm64_encode_fraction(bits, size);
    if (bits == 0)
        return add_recipe(s, CLASS_FLOAT, A_FZERO, 8, in_register(0), 0);
    if (fraction != NONE)
        return add_recipe(s, CLASS_FLOAT, A_FMOV_IMM, size, in_register(0), fraction);
    return add_recipe(s, CLASS_FLOAT, size == 8 ? A_LDR_D : A_LDR_S, size,
                      literal_address(bits, size), 0);
}

/* Besides x0, the routine changes the two registers that a linker may. On a thread's first use it
 * calls C, having saved only v0 to v7 of the vectors, though clang counts on all. */
static value_id call_descriptor(struct selector *s, symbol_index symbol)
{
    struct address cell = {.mode = MODE_THREAD_GOT, .symbol = symbol};
    value_id page = temporary(s), descriptor = temporary(s), routine = temporary(s);
    set_address(put(s, A_ADRP, 8, page, 0, 0), &cell);
    set_address(put(s, A_LDR_X, 8, descriptor, page, 0), &cell);
    put(s, A_LDR_X, 8, routine, descriptor, 0)->mode = MODE_BASE;
    put(s, A_BLR, 8, 0, routine, 0);
    return end_descriptor_call(s, descriptor, 0, 0, CLOBBERS_OF_DESCRIPTOR);
}

static bool is_addend_of_symbol(const struct selector *s, int64_t offset)
{
    return offset >= 0 || !s->m->target->object->lacks_negative_addends;
}

static value_id symbol_value(struct selector *s, const struct inst *symbol, int64_t offset)
{
    int32_t near = 0;
    value_id value;
    if (UNLIKELY(symbol->sub & SYMBOL_THREAD) && s->m->abi->has_thread_descriptors) {
        value = call_descriptor(s, symbol->symbol);
    } else {
        near = fits_signed(offset, OFFSET_BITS) ? (int32_t)offset : 0;
        struct address address = {.mode = symbol_mode(s->m, symbol), .symbol = symbol->symbol};
        address.offset = address.mode == MODE_SYMBOL && is_addend_of_symbol(s, near) ? near : 0;
        value = add_recipe(s, CLASS_INT, A_ADDRESS_OF, 8, address, near - address.offset);
    }
    if (offset == near)
        return value;
    value_id sum = temporary(s);
    put(s, A_ADD, 8, sum, value, ph_arm64_integer(s, (uint64_t)offset));
    return sum;
}

value_id ph_arm64_constant(struct selector *s, const struct inst *inst)
{
    if (inst->op == OP_SYMBOL)
        return symbol_value(s, inst, (int64_t)inst->bits);
    uint64_t bits = inst->bits & low_bits(type_width(inst->type));
    return is_float(inst->type) ? float_value(s, bits, type_size(inst->type))
                                : ph_arm64_integer(s, bits);
}

/* ---- Addresses ------------------------------------------------------------------------------ */

/* An access to a symbol's page saves an instruction, but serves no other offset. It needs data that
 * the linker is certain to align. `size` is 0 if the address must take further offsets. */
static struct address symbol_address(struct selector *s, const struct inst *symbol, int64_t offset,
                                     unsigned size)
{
    const struct module *module = s->f->module;
    if (size && !hoists_constants(s) && symbol_mode(s->m, symbol) == MODE_SYMBOL) {
        const struct definition *data =
            &module->definitions.at[module->symbols.at[symbol->symbol].definition];
        if (!data->is_function && data->align >= size && offset % size == 0 &&
            is_addend_of_symbol(s, offset)) {
            struct address address = {
                .mode = MODE_SYMBOL, .symbol = symbol->symbol, .offset = (int32_t)offset};
            address.base = add_recipe(s, CLASS_INT, A_ADRP, 8, address, 0);
            return address;
        }
    }
    int32_t kept = is_offset(offset, MAX(size, 1)) ? (int32_t)offset : 0;
    return (struct address){
        .mode = MODE_BASE, .base = symbol_value(s, symbol, offset - kept), .offset = kept};
}

static struct address indexed_address(struct selector *s, struct sum sum)
{
    struct address address = {.mode = MODE_BASE, .shift = (uint8_t)sum.shift};
    struct modified index = ph_arm64_match_modified(s, sum.index, TYPE_L, WORD_EXTENSIONS);
    if (!sum.shift)
        ph_arm64_match_either(s, &sum.base, sum.index, TYPE_L, WORD_EXTENSIONS, &index);
    if (index.amount)
        index = (struct modified){sum.index, MOD_LSL, 0};
    if (index.modifier != MOD_LSL)
        address.mode = index.modifier == MOD_SXTW ? MODE_SIGNED_INDEX : MODE_UNSIGNED_INDEX;
    address.base = value_of(s, sum.base);
    address.index = value_of(s, index.source);
    return address;
}

/* The place `offset` bytes from `r`, for an access of `size` bytes; or with a size of 0, as a base
 * and an offset. An offset that is too large is dealt with after allocation. */
static struct address address_of(struct selector *s, ref r, int32_t offset, unsigned size)
{
    struct sum sum = {.base = r, .offset = offset};
    if (s->insts[r].op == OP_ADD) {
        ph_peel_offset(s, &sum, TYPE_L, OFFSET_BITS);
        if (s->usage[r].value && !is_offset(sum.offset, MAX(size, 1)))
            sum = (struct sum){.base = r, .offset = offset};
        if (size && sum.offset == 0 && ph_split_index(s, &sum, 1u << lowest_bit(size)))
            return indexed_address(s, sum);
    }

    struct address address = {.mode = MODE_BASE, .offset = (int32_t)sum.offset};
    const struct inst *base = &s->insts[sum.base];
    if (base->op == OP_SYMBOL &&
        fits_signed((int64_t)(base->bits + (uint64_t)sum.offset), OFFSET_BITS))
        return symbol_address(s, base, (int64_t)(base->bits + (uint64_t)sum.offset), size);
    if (fits_signed(sum.offset, FRAME_OFFSET_BITS) && ph_frame_address(s, sum.base, &address))
        return address;
    address.base = value_of(s, sum.base);
    if (size && !is_offset(sum.offset, size) && hoists_constants(s)) {
        address.index = ph_arm64_integer(s, (uint64_t)sum.offset);
        address.offset = 0;
    }
    return address;
}

/* ---- Loads and stores ----------------------------------------------------------------------- */

static const row_id loads[] = {
    [ACCESS_SB] = A_LDRSB_X, [ACCESS_UB] = A_LDRB,  [ACCESS_SH] = A_LDRSH_X, [ACCESS_UH] = A_LDRH,
    [ACCESS_SW] = A_LDRSW,   [ACCESS_UW] = A_LDR_W, [ACCESS_L] = A_LDR_X,    [ACCESS_S] = A_LDR_S,
    [ACCESS_D] = A_LDR_D,    [ACCESS_V16] = A_LDR_Q};

/* By the logarithm of the size. */
static const row_id int_stores[] = {A_STRB, A_STRH, A_STR_W, A_STR_X};

static struct insn *put_access(struct selector *s, enum row_name op, unsigned size, value_id value,
                               const struct address *address)
{
    struct insn *insn = put(s, op, size, value, address->base, address->index);
    set_address(insn, address);
    return insn;
}

void ph_arm64_load(struct selector *s, enum access access, enum type type, const struct inst *load)
{
    if (type == TYPE_W && is_word_access(access))
        access = ACCESS_UW;
    enum row_name op = loads[access];
    if (type == TYPE_W && is_signed(access))
        op = access == ACCESS_SB ? A_LDRSB_W : A_LDRSH_W;
    unsigned size = access_size(access);
    struct address from = address_of(s, load->args[0], (int32_t)load->args[2], size);
    put_access(s, op, size, result_of(s), &from);
}

void ph_arm64_store(struct selector *s, enum access access, ref r, const struct address *to)
{
    unsigned size = access_size(access);
    bool floats;
    value_id value = ph_stored_value(s, r, access, &floats);
    enum row_name op = !floats               ? int_stores[lowest_bit(size)]
                       : size == VECTOR_SIZE ? A_STR_Q
                       : size == 8           ? A_STR_D
                                             : A_STR_S;
    put_access(s, op, size, value, to);
}

void ph_arm64_select_store(struct selector *s, const struct inst *store)
{
    struct address to =
        address_of(s, store->args[0], (int32_t)store->args[2], access_size(store->sub));
    ph_arm64_store(s, store->sub, store->args[1], &to);
}

/* ---- Copying memory ------------------------------------------------------------------------- */

static void move_vectors(struct selector *s, enum row_name op, struct address at, unsigned size)
{
    for (unsigned i = 0; i < size / 16; i++, at.offset += 16)
        put_access(s, op, 16, 0, &at)->regs[FIELD_MAIN] = (uint8_t)(SCRATCH_VECTOR + i);
}

static void copy_chunk(struct selector *s, const struct address *to, const struct address *from,
                       unsigned size)
{
    if (size >= 16) {
        move_vectors(s, A_LDR_Q, *from, size);
        move_vectors(s, A_STR_Q, *to, size);
        return;
    }
    value_id value = temporary(s);
    put_access(s, size == 8 ? A_LDR_X : loads[widest_access(size)], size, value, from);
    put_access(s, int_stores[lowest_bit(size)], size, value, to);
}

/* An address whose offset leaves room for those of the chunks. A slot's is not known yet, so it is
 * taken as a value if there are many. */
static struct address with_room(struct selector *s, const struct address *address, uint32_t size)
{
    bool fits = address->mode == MODE_BASE
                    ? fits_signed(address->offset, 9) && fits_signed(address->offset + size - 1, 9)
                    : size <= COPY_STEP;
    if (fits ||
        (address->mode == MODE_BASE && size <= COPY_STEP && is_scaled_offset(address->offset, 16)))
        return *address;
    return (struct address){.mode = MODE_BASE, .base = ph_address_value(s, address)};
}

/* `from` is 0 if the loop has no such operand. */
static void put_loop(struct selector *s, enum row_name op, value_id to, value_id from, int64_t imm)
{
    put(s, op, 8, 0, 0, 0)->imm = imm;
    last_added(s)->clobbers = CLOBBERS_OF_LOOP;
    use_in_register(s, to, LOOP_TO);
    if (from)
        use_in_register(s, from, LOOP_FROM);
}

void ph_arm64_blit(struct selector *s, const struct address *place, ref r, uint32_t size)
{
    struct address from = address_of(s, r, 0, 0), to = with_room(s, place, size);
    from = with_room(s, &from, size);
    uint32_t odd = size <= MAX_UNROLLED_BLIT ? size : size % COPY_STEP;
    bool spares_vectors = s->f->module->features & SPARES_VECTOR_REGISTERS;
    ph_copy_in_chunks(s, to, from, odd, spares_vectors ? 8 : COPY_STEP, true, copy_chunk);
    if (odd == size)
        return;
    to.offset += (int32_t)odd;
    from.offset += (int32_t)odd;
    value_id destination = ph_address_value(s, &to), source = ph_address_value(s, &from);
    put_loop(s, A_COPY_LOOP, destination, source, size - odd);
    if (spares_vectors) {
        link_operand(&VEC_LAST(s->selected), FIELD_MAIN, last_added(s)->num_operands);
        add_operand(s, (phial_ra_operand){temporary(s), PHIAL_RA_EARLY_DEF, PHIAL_RA_REG, 0});
    }
}

void ph_arm64_select_memory(struct selector *s, const struct inst *inst)
{
    struct address to;
    switch (inst->op) {
    case OP_LOAD:
        ph_arm64_load(s, inst->sub, inst->type, inst);
        break;
    case OP_STORE:
        ph_arm64_select_store(s, inst);
        break;
    case OP_BLIT:
        to = address_of(s, inst->args[0], 0, 0);
        ph_arm64_blit(s, &to, inst->args[1], inst->args[2]);
        break;
    case OP_ALLOC:
        put(s, A_GROW_STACK, 8, result_of(s) ? result_of(s) : temporary(s), 0,
            value_of(s, inst->args[0]));
        break;
    default:
        assert(inst->op == OP_COUNT);
        put_loop(s, A_COUNT, ph_consumed_value(s, inst->args[0]), 0, 0);
        break;
    }
}
