/* Selecting x86-64 constants, addresses, loads, stores and copies of memory. */
#include "target/amd64/select.h"

/* Offsets from a symbol or into the frame must leave room for what the linker or the frame adds. */
enum { SYMBOL_OFFSET_BITS = 24, FRAME_OFFSET_BITS = 30 };

/* Above this, `rep movsb` is as fast. A call would need a C library. */
enum { MAX_UNROLLED_BLIT = 256 };

/* A local of up to this size was probably just written field by field. A load that spans two such
 * stores must wait until they reach the cache, so it is copied 8 bytes at a time. */
enum { MAX_FRESH_LOCAL = 64 };

/* ---- Constants ------------------------------------------------------------------------------ */

static value_id integer_value(struct selector *s, uint64_t bits)
{
    unsigned op = bits <= UINT32_MAX               ? X_CONST_U32
                  : fits_signed((int64_t)bits, 32) ? X_CONST_S32
                                                   : X_CONST_64;
    struct insn recipe;
    link_operand(init_insn(&recipe, op, 8), FIELD_BASE, 0);
    recipe.imm = (int64_t)bits;
    return ph_constant(s, CLASS_INT, &recipe);
}

static value_id add_values(struct selector *s, value_id value, struct address more)
{
    value_id sum = ph_new_value(s, CLASS_INT);
    put(s, X_ADD, 8, sum, value, more);
    return sum;
}

static value_id indexed_thread_value(struct selector *s, symbol_index symbol, int64_t offset)
{
    enum { TABLE_IN_TEB = 0x58 }; /* ThreadLocalStoragePointer */
    value_id table = temporary(s), index = temporary(s), block = temporary(s), value = temporary(s);
    int32_t near = offset > 0 && fits_signed(offset, SYMBOL_OFFSET_BITS) ? offset : 0;
    put(s, X_MOV, 4, index, 0, (struct address){.mode = MODE_THREAD_INDEX, .symbol = symbol});
    put(s, X_MOV, 8, table, 0, (struct address){.mode = MODE_THREAD_TABLE, .offset = TABLE_IN_TEB});
    put(s, X_MOV, 8, block, 0,
        (struct address){.mode = MODE_BASE, .base = table, .index = index, .shift = 3});
    put(s, X_LEA, 8, value, 0,
        (struct address){
            .mode = MODE_THREAD_BLOCK, .base = block, .symbol = symbol, .offset = near});
    if (offset != near)
        value = add_values(s, value, in_register(integer_value(s, (uint64_t)offset)));
    return value;
}

/* The routine keeps every other integer register. */
static value_id call_descriptor(struct selector *s, symbol_index symbol, int64_t offset)
{
    value_id descriptor = temporary(s);
    put(s, X_MOV, 8, descriptor, 0, (struct address){.mode = MODE_THREAD_GOT, .symbol = symbol});
    struct insn *call = ph_begin_op(s, X_CALL_TO, 8);
    call->mode = MODE_BASE;
    call->regs[FIELD_BASE] = RDI;
    value_id value = end_descriptor_call(s, descriptor, RDI, RAX, CLOBBERS_OF_DESCRIPTOR);
    return offset ? add_values(s, value, in_register(integer_value(s, (uint64_t)offset))) : value;
}

static value_id symbol_value(struct selector *s, const struct inst *symbol, int64_t offset)
{
    if (UNLIKELY(symbol->sub & SYMBOL_THREAD) && s->m->abi->has_thread_descriptors)
        return call_descriptor(s, symbol->symbol, offset);
    if (UNLIKELY(symbol->sub & SYMBOL_THREAD) && s->m->abi->has_thread_index)
        return indexed_thread_value(s, symbol->symbol, offset);
    enum mode mode = symbol_mode(s->m, symbol);
    bool is_initial_exec = mode == MODE_THREAD_GOT;
    int32_t near = !is_initial_exec && fits_signed(offset, SYMBOL_OFFSET_BITS) ? offset : 0;
    struct address address = {.mode = mode, .symbol = symbol->symbol, .offset = near};
    struct insn recipe;
    init_recipe(&recipe, X_LEA, 8, address);
    if (mode == MODE_GOT || is_initial_exec) {
        recipe.op = X_MOV;
        recipe.offset = 0;
        recipe.imm = near;
    }
    value_id value = ph_constant(s, CLASS_INT, &recipe);
    if (is_initial_exec)
        value = add_values(s, value, (struct address){.mode = MODE_THREAD_POINTER});
    if (offset != near)
        value = add_values(s, value, in_register(integer_value(s, (uint64_t)offset)));
    return value;
}

value_id ph_amd64_constant(struct selector *s, const struct inst *inst)
{
    if (inst->op == OP_SYMBOL)
        return symbol_value(s, inst, (int64_t)inst->bits);
    if (!is_float(inst->type))
        return integer_value(s, inst->type == TYPE_W ? (uint32_t)inst->bits : inst->bits);
    unsigned size = type_size(inst->type);
    struct insn recipe = inst->bits ? make_recipe(X_MOVF, size, literal_address(inst->bits, size))
                                    : make_recipe(X_ZEROF, 8, in_register(0));
    return ph_constant(s, CLASS_FLOAT, &recipe);
}

/* ---- Addresses ------------------------------------------------------------------------------ */

void ph_amd64_match_sum(const struct selector *s, struct sum *sum, enum type type)
{
    ph_peel_offset(s, sum, type, 32);
    if (!ph_split_index(s, sum, INDEX_SHIFTS))
        return;
    ph_peel_offset(s, sum, type, 32);
    struct sum index = {.base = sum->index};
    ph_peel_offset(s, &index, type, SYMBOL_OFFSET_BITS);
    int64_t offset = sum->offset + index.offset * (1 << sum->shift);
    if (fits_signed(offset, 32)) {
        sum->index = index.base;
        sum->offset = offset;
    }
}

struct address ph_amd64_sum_address(struct selector *s, const struct sum *sum)
{
    struct address address = {.mode = MODE_BASE, .offset = (int32_t)sum->offset};
    const struct inst *base = &s->insts[sum->base];
    if (sum->index) {
        address.index = value_of(s, sum->index);
        address.shift = (uint8_t)sum->shift;
    }
    if (s->usage[sum->base].value) {
        address.base = s->usage[sum->base].value;
    } else if (base->op == OP_SYMBOL &&
               fits_signed((int64_t)(base->bits + (uint64_t)sum->offset), SYMBOL_OFFSET_BITS)) {
        address.offset = (int32_t)(base->bits + (uint64_t)sum->offset);
        if (!sum->index && symbol_mode(s->m, base) == MODE_SYMBOL) {
            address.mode = MODE_SYMBOL;
            address.symbol = base->symbol;
        } else {
            address.base = symbol_value(s, base, 0);
        }
    } else if (!fits_signed(sum->offset, FRAME_OFFSET_BITS) ||
               !ph_frame_address(s, sum->base, &address)) {
        address.base = value_of(s, sum->base);
    }
    return address;
}

struct address ph_amd64_address(struct selector *s, ref r, int32_t offset)
{
    struct sum sum = {.base = r, .offset = offset};
    ref step = s->usage[r].flags & STEPS ? ph_find_step(s, r) : 0;
    int64_t added;
    /* In `while (*p++)`, the load is folded into a branch that comes after the step. */
    if (step && s->insts[step].type == TYPE_L &&
        match_imm(s, s->insts[step].args[1], TYPE_L, &added) && fits_signed(offset - added, 32))
        return (struct address){
            .mode = MODE_BASE, .base = value_of(s, step), .offset = (int32_t)(offset - added)};
    if (s->insts[r].op == OP_ADD)
        ph_amd64_match_sum(s, &sum, TYPE_L);
    else if (s->usage[r].value)
        return (struct address){.mode = MODE_BASE, .base = s->usage[r].value, .offset = offset};
    return ph_amd64_sum_address(s, &sum);
}

/* Whether a load of a word or a long may well read what the function has just stored. Zen 4
 * hands that to a plain `mov` at once, and takes seven cycles more for any other instruction. */
static bool needs_plain_move(const struct selector *s, const struct inst *load)
{
    /* An interpreter's stack pointer moves in many ways, so any offset may meet any other. */
    const struct inst *base = &s->insts[load->args[0]];
    uint32_t offsets = base->op == OP_PHI && base->count > 2 ? UINT32_MAX : offset_bit(load);
    return s->usage[load->args[0]].stored & offsets && is_integer_access(load->sub) &&
           access_size(load->sub) >= type_size(TYPE_W);
}

bool ph_amd64_folds(const struct selector *s, ref r, unsigned size)
{
    const struct inst *load = match_load(s, r);
    return load ? may_read_as(s, load, size) && !needs_plain_move(s, load)
                : s->insts[r].op == OP_CONST && is_float(s->insts[r].type) && s->insts[r].bits;
}

struct address ph_amd64_operand(struct selector *s, ref r, unsigned size)
{
    const struct inst *inst = &s->insts[r];
    if (!ph_amd64_folds(s, r, size))
        return in_register(value_of(s, r));
    return inst->op == OP_LOAD ? address_of_access(s, inst) : literal_address(inst->bits, size);
}

/* ---- Loads and stores ----------------------------------------------------------------------- */

static void load_into(struct selector *s, value_id result, enum access access, enum type type,
                      struct address from)
{
    static const row_id rows[] = {
        [ACCESS_SB] = X_MOVSB, [ACCESS_UB] = X_MOVZB, [ACCESS_SH] = X_MOVSW, [ACCESS_UH] = X_MOVZW,
        [ACCESS_SW] = X_MOVSL, [ACCESS_UW] = X_MOV,   [ACCESS_L] = X_MOV,    [ACCESS_S] = X_MOVF,
        [ACCESS_D] = X_MOVF,   [ACCESS_V16] = X_MOVV, [ACCESS_V32] = X_MOVV};
    if (type == TYPE_W && (access == ACCESS_SW || access == ACCESS_L))
        access = ACCESS_UW;
    put(s, rows[access], is_unsigned(access) ? 4 : type_size(type), result, 0, from);
}

void ph_amd64_load(struct selector *s, enum access access, enum type type, struct address from)
{
    load_into(s, result_of(s), access, type, from);
}

void ph_amd64_select_load(struct selector *s, const struct inst *load)
{
    struct address from = address_of_access(s, load);
    if (load->sub == ACCESS_SW && load->type == TYPE_L && needs_plain_move(s, load)) {
        value_id word = temporary(s);
        load_into(s, word, ACCESS_UW, TYPE_W, from);
        from = in_register(word);
    }
    ph_amd64_load(s, load->sub, load->type, from);
}

/* Returns false unless the value is a vector, or can be stored straight from one. */
static bool store_vector(struct selector *s, enum access access, ref value,
                         const struct address *to)
{
    unsigned size = access_size(access);
    if (is_vector_access(access)) {
        const struct inst *half = match_sole(s, value, OP_VHALF);
        if (half && half->args[2] == 0)
            value = half->args[0];
        put(s, X_MOVV_STORE, size, 0, value_of(s, value), *to);
        return true;
    }
    const struct inst *lane = match_sole(s, value, OP_VEXTRACT);
    if (!lane || lane->args[2] != 0 || size < 4 || size > lane_size(lane->from))
        return false;
    put(s, X_MOVF_STORE, size, 0, value_of(s, lane->args[0]), *to);
    return true;
}

void ph_amd64_store(struct selector *s, enum access access, ref value, const struct address *to)
{
    unsigned size = access_size(access);
    const struct inst *inst = &s->insts[value];
    if (inst->op == OP_CONST && fits_signed(cut_to_size((int64_t)inst->bits, size), 32)) {
        put_imm(s, X_MOV_IMM, size, 0, *to, cut_to_size((int64_t)inst->bits, size));
        return;
    }
    if (UNLIKELY(s->f->has_vectors) && store_vector(s, access, value, to))
        return;
    bool floats = is_float_access(access);
    if (inst->op == OP_EXT && access_size(inst->sub) >= size && !s->usage[value].value) {
        value = inst->args[0];
    } else if (match_sole(s, value, OP_CAST) && size == type_size(inst->type)) {
        value = inst->args[0];
        floats = !floats;
    }
    put(s, floats ? X_MOVF_STORE : X_MOV_STORE, size, 0, value_of(s, value), *to);
}

static bool loads_what_is_stored(const struct selector *s, ref r, const struct inst *store)
{
    const struct inst *load = match_load(s, r);
    return load && load->args[0] == store->args[0] && load->args[2] == store->args[2] &&
           may_read_as(s, load, access_size(store->sub));
}

void ph_amd64_update_memory(struct selector *s, enum row_name op, unsigned size,
                            struct address place, ref r)
{
    int64_t n;
    if (match_const(s, r, TYPE_L, &n) && fits_signed(cut_to_size(n, size), 32))
        put_imm(s, variants_of(op).with_imm, size, 0, place, cut_to_size(n, size));
    else
        put(s, variants_of(op).into_memory, size, 0, value_of(s, r), place);
}

/* A load, an operation and a store to the same place, as one instruction. */
static bool select_update(struct selector *s, const struct inst *store)
{
    static const row_id rows[NUM_OPS] = {
        [OP_ADD] = X_ADD, [OP_SUB] = X_SUB, [OP_AND] = X_AND, [OP_OR] = X_OR, [OP_XOR] = X_XOR};
    const struct inst *inst = &s->insts[store->args[1]];
    unsigned row = rows[inst->op], size = access_size(store->sub);
    if (!row || is_float(inst->type) || !match_sole(s, store->args[1], inst->op))
        return false;
    ref other = inst->args[1];
    if (!loads_what_is_stored(s, inst->args[0], store)) {
        if (inst->op == OP_SUB || !loads_what_is_stored(s, other, store))
            return false;
        other = inst->args[0];
    }
    ph_amd64_update_memory(s, row, size, address_of_access(s, store), other);
    return true;
}

void ph_amd64_select_store(struct selector *s, const struct inst *store)
{
    if (select_update(s, store))
        return;
    struct address to = address_of_access(s, store);
    ph_amd64_store(s, store->sub, store->args[1], &to);
}

/* ---- Copying memory ------------------------------------------------------------------------- */

static void copy_chunk(struct selector *s, const struct address *to, const struct address *from,
                       unsigned size)
{
    if (size == 16) {
        /* The allocator knows only 8 bytes of a register. */
        uint8_t scratch = s->m->abi->scratch_vector;
        put(s, X_MOVUPS, 0, 0, 0, *from)->regs[FIELD_MAIN] = scratch;
        put(s, X_MOVUPS_STORE, 0, 0, 0, *to)->regs[FIELD_MAIN] = scratch;
        return;
    }
    value_id value = ph_new_value(s, CLASS_INT);
    load_into(s, value, widest_access(size), TYPE_L, *from);
    put(s, X_MOV_STORE, size, 0, value, *to);
}

/* An address to which a blit's size can be added. */
static struct address with_room(struct selector *s, const struct address *address)
{
    if (address->offset <= INT32_MAX - MAX_UNROLLED_BLIT)
        return *address;
    return (struct address){.mode = MODE_BASE, .base = ph_address_value(s, address)};
}

void ph_amd64_blit(struct selector *s, const struct address *to, ref from, uint32_t size)
{
    if (size <= MAX_UNROLLED_BLIT) {
        struct address source = ph_amd64_address(s, from, 0);
        bool is_fresh = size <= MAX_FRESH_LOCAL && is_frame_mode(source.mode);
        unsigned widest = is_fresh || has_feature(s->m, SPARES_VECTOR_REGISTERS) ? 8 : 16;
        source = with_room(s, &source);
        ph_copy_in_chunks(s, with_room(s, to), source, size, widest, true, copy_chunk);
        return;
    }
    value_id values[FROM_NOWHERE] = {0};
    values[FROM_FIRST] = ph_address_value(s, to);
    values[FROM_SECOND] = ph_consumed_value(s, from);
    values[FROM_THIRD] = integer_value(s, size);
    ph_add_insn(s, X_REP_MOVSB, 0, &ph_amd64_forms[F_STRING_COPY].constraints, values,
                &(struct address){0});
}
