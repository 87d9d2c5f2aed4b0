/* Selecting x86-64 arithmetic, conversions, calls and switches.
 *
 * Whatever defines a word here does so with a 32-bit instruction, which clears the high half. */
#include "target/amd64/select.h"

#include "target/amd64/atomic.h"

static struct address consumed(struct selector *s, ref r)
{
    return in_register(ph_consumed_value(s, r));
}

/* ---- Arithmetic ----------------------------------------------------------------------------- */

/* An operation that overwrites its left operand, and takes its right from anywhere. */
static void select_binary(struct selector *s, const struct inst *inst, enum row_name op)
{
    unsigned size = type_size(inst->type);
    ref left = inst->args[0], right = inst->args[1];
    if (op_is(inst->op, COMMUTES) && ph_amd64_folds(s, left, size) && !match_load(s, right))
        SWAP(ref, left, right);
    value_id reg = ph_consumed_value(s, left);
    put(s, op, size, result_of(s), reg, ph_amd64_operand(s, right, size));
}

/* Whether one lea or shift multiplies by `n`. */
static bool is_quick_factor(int64_t n)
{
    return n == 3 || n == 5 || n == 9 || (n > 1 && is_power_of_two((uint64_t)n));
}

static void multiply_quickly(struct selector *s, unsigned size, value_id result, value_id x,
                             int64_t n)
{
    if (n % 2 == 0) {
        put_imm(s, X_SHL_IMM, size, result, in_register(x), lowest_bit((uint64_t)n));
        return;
    }
    struct address sum = {.mode = MODE_BASE, .base = x, .index = x};
    sum.shift = (uint8_t)highest_bit((uint64_t)n);
    put(s, X_LEA, size, result, 0, sum);
}

/* In base + 24 * i, one lea multiplies by 3, and the other by 8 as it adds. */
static bool select_two_leas(struct selector *s, const struct sum *sum, unsigned size)
{
    const struct inst *mul = match_sole(s, sum->index, OP_MUL);
    int64_t n;
    if (sum->shift || !mul || !match_const(s, mul->args[1], mul->type, &n) || n <= 0)
        return false;
    unsigned shift = lowest_bit((uint64_t)n);
    if (!(INDEX_SHIFTS & bit(shift)) || !is_quick_factor(n >> shift))
        return false;
    struct address address = {.mode = MODE_BASE, .offset = (int32_t)sum->offset, .shift = shift};
    address.base = value_of(s, sum->base);
    address.index = temporary(s);
    multiply_quickly(s, size, address.index, value_of(s, mul->args[0]), n >> shift);
    put(s, X_LEA, size, result_of(s), 0, address);
    return true;
}

/* An addition that does the work of two instructions, as a lea. */
static bool select_lea(struct selector *s, const struct inst *inst)
{
    struct sum sum = {.base = s->root};
    int64_t n;
    if (match_imm(s, inst->args[1], inst->type, &n)) {
        if (!match_sole(s, inst->args[0], OP_ADD))
            return false;
        sum = (struct sum){.base = inst->args[0], .offset = n};
    }
    ph_amd64_match_sum(s, &sum, inst->type);
    if (!sum.index)
        return false;
    unsigned size = type_size(inst->type);
    if (select_two_leas(s, &sum, size))
        return true;
    if (!sum.shift && !sum.offset && s->insts[sum.base].op != OP_SLOT)
        return false;
    if (!sum.shift && (ph_amd64_folds(s, sum.base, size) || ph_amd64_folds(s, sum.index, size)))
        return false;
    put(s, X_LEA, size, result_of(s), 0, ph_amd64_sum_address(s, &sum));
    return true;
}

static void select_add(struct selector *s, const struct inst *inst)
{
    ref x;
    int64_t n;
    if (ph_amd64_select_carry(s, inst) || (inst->op == OP_ADD && select_lea(s, inst)))
        return;
    if (split_constant(s, inst, &x, &n) && fits_signed(n, 32) && n != INT32_MIN)
        put_imm(s, X_ADD_IMM, type_size(inst->type), result_of(s), consumed(s, x),
                inst->op == OP_ADD ? n : -n);
    else if (inst->op == OP_SUB && is_const(s, inst->args[0], inst->type, 0))
        put(s, X_NEG, type_size(inst->type), result_of(s), 0, consumed(s, inst->args[1]));
    else
        select_binary(s, inst, inst->op == OP_ADD ? X_ADD : X_SUB);
}

static void extend(struct selector *s, enum access access, enum type type, ref x)
{
    ph_amd64_load(s, access, type, ph_amd64_operand(s, x, access_size(access)));
}

/* Returns false if the constant needs a register. */
static bool select_mask(struct selector *s, const struct inst *inst, enum row_name op, ref x,
                        int64_t n)
{
    unsigned size = type_size(inst->type);
    uint64_t changed = op == X_AND ? ~(uint64_t)n : (uint64_t)n;
    if (op == X_AND && (n == UINT8_MAX || n == UINT16_MAX || n == UINT32_MAX))
        extend(s, n == UINT8_MAX ? ACCESS_UB : n == UINT16_MAX ? ACCESS_UH : ACCESS_UW, TYPE_W, x);
    else if (op == X_AND && (uint64_t)n <= UINT32_MAX)
        put_imm(s, X_AND_IMM, 4, result_of(s), consumed(s, x), (int32_t)n);
    else if (op == X_XOR && n == -1)
        put(s, X_NOT, size, result_of(s), 0, consumed(s, x));
    else if (fits_signed(n, 32))
        put_imm(s, variants_of(op).with_imm, size, result_of(s), consumed(s, x), n);
    else if (is_power_of_two(changed))
        put_imm(s,
                op == X_AND  ? X_BTR_IMM
                : op == X_OR ? X_BTS_IMM
                             : X_BTC_IMM,
                size, result_of(s), consumed(s, x), lowest_bit(changed));
    else
        return false;
    return true;
}

static void select_logic(struct selector *s, const struct inst *inst, enum row_name op)
{
    ref x;
    int64_t n;
    if (op == X_AND && has_feature(s->m, HAS_VEX) && ph_amd64_select_bits(s, inst))
        return;
    if (!split_constant(s, inst, &x, &n) || !select_mask(s, inst, op, x, n))
        select_binary(s, inst, op);
}

/* The two bytes of a half are swapped by swapping those of a word, and shifting that down. */
static bool select_half_swap(struct selector *s, const struct inst *shr)
{
    const struct inst *swap = match_sole(s, shr->args[0], OP_BSWAP);
    if (!swap || swap->type != TYPE_W || !is_const(s, shr->args[1], TYPE_W, 16))
        return false;
    value_id half = temporary(s);
    put(s, X_MOVZW, 4, half, 0, ph_amd64_operand(s, swap->args[0], 2));
    put_imm(s, X_ROL_IMM, 2, result_of(s), in_register(half), 8);
    return true;
}

static void select_shift(struct selector *s, const struct inst *inst, enum row_name op)
{
    unsigned size = type_size(inst->type);
    int64_t n, bits = 8 * size - 1;
    if ((op == X_SHR && select_half_swap(s, inst)) ||
        (has_feature(s->m, HAS_VEX) && ph_amd64_select_bits(s, inst)))
        return;
    struct address x = consumed(s, inst->args[0]);
    if (match_const(s, inst->args[1], TYPE_W, &n)) {
        put_imm(s, n & bits ? variants_of(op).with_imm : X_MOV, size, result_of(s), x, n & bits);
        return;
    }
    ref count = ph_strip_count(s, inst->args[1], bits);
    const struct inst *negation = &s->insts[count];
    bool subtracts =
        negation->op == OP_SUB && match_const(s, negation->args[0], TYPE_W, &n) && (n & bits) == 0;
    if (op == X_ROR && (subtracts || negation->op == OP_NEG)) {
        op = X_ROL;
        count = ph_strip_count(s, negation->args[subtracts], bits);
    }
    put(s, op, size, result_of(s), ph_consumed_value(s, count), x);
}

static void select_multiply(struct selector *s, const struct inst *inst)
{
    unsigned size = type_size(inst->type);
    ref x;
    int64_t n;
    if (!split_constant(s, inst, &x, &n) || !fits_signed(n, 32)) {
        select_binary(s, inst, X_IMUL);
        return;
    }
    if (is_quick_factor(n)) {
        multiply_quickly(s, size, result_of(s), value_of(s, x), n);
        return;
    }
    /* Two steps of a cycle each still beat a multiplication, unless that can fold a load. */
    for (int64_t factor = 3; factor <= 9 && !match_load(s, x); factor = 2 * factor - 1) {
        if (n % factor == 0 && is_quick_factor(n / factor)) {
            value_id partial = temporary(s);
            multiply_quickly(s, size, partial, value_of(s, x), factor);
            multiply_quickly(s, size, result_of(s), partial, n / factor);
            return;
        }
    }
    put_imm(s, X_IMUL_IMM, size, result_of(s), ph_amd64_operand(s, x, size), n);
}

static bool are_partners(const struct inst *a, const struct inst *b)
{
    static const uint8_t partners[NUM_OPS] = {
        [OP_DIV] = OP_REM, [OP_REM] = OP_DIV, [OP_UDIV] = OP_UREM, [OP_UREM] = OP_UDIV};
    return partners[a->op] == b->op && a->type == b->type && a->args[0] == b->args[0] &&
           a->args[1] == b->args[1];
}

/* One division gives a quotient and a remainder. The later of two partners, which is selected
 * first, leaves its value for the earlier to define. */
static void select_division(struct selector *s, const struct inst *inst, enum row_name op)
{
    enum { MAX_DISTANCE = 8 };
    struct usage *usage = s->usage;
    bool defines_both = usage[s->root].flags & PAIRED;
    ref r = inst->prev;
    for (unsigned i = 0; !defines_both && r && i < MAX_DISTANCE; i++, r = s->insts[r].prev) {
        if (are_partners(inst, &s->insts[r]) && !(usage[r].flags & PAIRED)) {
            usage[r].flags |= PAIRED;
            usage[s->root].flags |= PAIRED;
            value_of(s, r);
            return;
        }
    }
    select_binary(s, inst, op);
    if (!defines_both)
        return;
    for (r = inst->next; !(usage[r].flags & PAIRED && are_partners(inst, &s->insts[r]));)
        r = s->insts[r].next;
    usage[r].flags &= ~PAIRED;
    usage[s->root].flags &= ~PAIRED;
    s->operands.at[last_added(s)->first_operand + 1].value = usage[r].value;
}

static void select_negation(struct selector *s, const struct inst *inst)
{
    unsigned size = type_size(inst->type);
    value_id x = ph_consumed_value(s, inst->args[0]);
    if (is_float(inst->type))
        put(s, X_XORPS, size, result_of(s), x, literal_address(bit(8 * size - 1), 16));
    else
        put(s, X_NEG, size, result_of(s), 0, in_register(x));
}

/* ---- Conversions ---------------------------------------------------------------------------- */

static void select_extension(struct selector *s, const struct inst *inst)
{
    /* A narrower load can do the extension itself, if the two agree. */
    const struct inst *load = match_load(s, inst->args[0]);
    if (load && access_size(load->sub) < access_size(inst->sub) &&
        survives_extension(load->sub, inst->sub))
        ph_amd64_load(s, load->sub, inst->type, address_of_access(s, load));
    else
        extend(s, inst->sub, inst->type, inst->args[0]);
}

/* Masking the bits of a float, as for its absolute value, needs no integer register. */
static bool select_float_mask(struct selector *s, const struct inst *cast)
{
    const struct inst *masked = match_sole(s, cast->args[0], OP_AND);
    int64_t mask;
    if (!masked || !match_const(s, masked->args[1], masked->type, &mask))
        return false;
    const struct inst *bits = &s->insts[masked->args[0]];
    if (bits->op != OP_CAST || bits->from != cast->type)
        return false;
    put(s, X_ANDPS, type_size(cast->type), result_of(s), ph_consumed_value(s, bits->args[0]),
        literal_address((uint64_t)mask, 16));
    return true;
}

static void select_cast(struct selector *s, const struct inst *inst)
{
    const struct inst *load = match_load(s, inst->args[0]);
    unsigned size = type_size(inst->type);
    if (load && may_read_as(s, load, size)) {
        ph_amd64_load(s, access_of_type(inst->type), inst->type, address_of_access(s, load));
        return;
    }
    if (select_float_mask(s, inst))
        return;
    value_id x = value_of(s, inst->args[0]);
    if (is_float(inst->type))
        put(s, size == 8 ? X_MOVQ_IN : X_MOVD_IN, size, result_of(s), 0, in_register(x));
    else
        put(s, size == 8 ? X_MOVQ_OUT : X_MOVD_OUT, size, result_of(s), x, in_register(0));
}

static enum row_name row_to_int(const struct inst *inst)
{
    return inst->from == TYPE_S ? X_CVTTSS2SI : X_CVTTSD2SI;
}

static enum row_name row_to_float(const struct inst *inst)
{
    return inst->type == TYPE_S ? X_CVTSI2SS : X_CVTSI2SD;
}

/* From 2^63 up, a signed conversion gives just the sign bit; x - 2^63 then gives the rest. */
static void select_float_to_unsigned(struct selector *s, const struct inst *inst)
{
    unsigned size = type_size(inst->from);
    value_id x = value_of(s, inst->args[0]);
    value_id small = inst->type == TYPE_W ? result_of(s) : temporary(s);
    put(s, row_to_int(inst), 8, small, 0, in_register(x));
    if (inst->type == TYPE_W)
        return;
    value_id reduced = ph_new_value(s, CLASS_FLOAT), rest = temporary(s);
    value_id is_large = temporary(s), needed = temporary(s);
    uint64_t two_to_63 = size == 4 ? 0x5f000000 : 0x43e0000000000000;
    put(s, X_SUBF, size, reduced, x, literal_address(two_to_63, size));
    put(s, row_to_int(inst), 8, rest, 0, in_register(reduced));
    put_imm(s, X_SAR_IMM, 8, is_large, in_register(small), 63);
    put(s, X_AND, 8, needed, rest, in_register(is_large));
    put(s, X_OR, 8, result_of(s), needed, in_register(small));
}

static void select_unsigned_to_float(struct selector *s, const struct inst *inst)
{
    value_id x = value_of(s, inst->args[0]);
    if (inst->from == TYPE_L) {
        put(s, X_CVTU2F, type_size(inst->type), result_of(s), 0, in_register(x));
        return;
    }
    value_id extended = temporary(s);
    put(s, X_MOV, 4, extended, 0, in_register(x));
    put(s, row_to_float(inst), 8, result_of(s), 0, in_register(extended));
}

static void convert(struct selector *s, const struct inst *inst, enum row_name op, unsigned size)
{
    put(s, op, size, result_of(s), 0, ph_amd64_operand(s, inst->args[0], type_size(inst->from)));
}

/* ---- Calls and switches --------------------------------------------------------------------- */

void ph_amd64_call(struct selector *s, const struct inst *call, bool is_tail)
{
    const struct abi *abi = s->m->abi;
    symbol_index symbol = direct_callee(s->f, call);
    uint32_t mark = abi->variadic_mark ? abi->variadic_mark(s->f, call) : NONE;
    ref callee = callee_of(s->f, call);
    struct insn *insn;
    if (symbol != NONE && !is_tail && mark == NONE && skips_stub(s->m, symbol)) {
        insn = put(s, X_CALL_TO, 8, 0, 0, (struct address){.mode = MODE_GOT, .symbol = symbol});
    } else if (symbol != NONE && !is_called_through_cell(s->m, symbol)) {
        struct address target = {.mode = MODE_SYMBOL, .symbol = symbol};
        insn = put(s, is_tail ? X_JMP_SYMBOL : X_CALL, 8, 0, 0, target);
    } else if (is_tail || mark != NONE || passes_env(s->f, call)) {
        insn = put(s, is_tail ? X_JMP_R11 : X_CALL_R11, 8, 0, 0, consumed(s, callee));
    } else {
        /* An index could leave too few registers for the arguments. */
        const struct inst *load = match_load(s, callee);
        bool folds = load && s->insts[load->args[0]].op != OP_ADD;
        insn = put(s, X_CALL_TO, 8, 0, 0,
                   folds ? ph_amd64_operand(s, callee, 8) : consumed(s, callee));
    }
    insn->imm = mark == NONE ? 0 : mark + 1;
}

static void select_switch(struct selector *s, const struct inst *inst)
{
    struct address entry = {.mode = MODE_BASE, .shift = 2};
    entry.base = table_value(s);
    entry.index = value_of(s, inst->args[0]);
    value_id distance = temporary(s), target = temporary(s);
    put(s, X_MOVSL, 8, distance, 0, entry);
    put(s, X_ADD, 8, target, distance, in_register(entry.base));
    put(s, X_JMP_TO, 8, 0, 0, in_register(target));
}

static void select_memory_or_jump(struct selector *s, const struct inst *inst)
{
    struct address to;
    switch (inst->op) {
    case OP_LOAD:
        ph_amd64_select_load(s, inst);
        break;
    case OP_STORE:
        ph_amd64_select_store(s, inst);
        break;
    case OP_BLIT:
        to = ph_amd64_address(s, inst->args[0], 0);
        ph_amd64_blit(s, &to, inst->args[1], inst->args[2]);
        break;
    case OP_ALLOC:
        put(s, X_GROW_STACK, 8, result_of(s) ? result_of(s) : temporary(s), 0,
            consumed(s, inst->args[0]));
        break;
    case OP_SYNC_LOAD:
    case OP_SYNC_STORE:
    case OP_UPDATE:
    case OP_CAS:
    case OP_FENCE:
        ph_amd64_select_sync(s, inst);
        break;
    case OP_COUNT:
        put(s, X_LOCK_INC, 8, 0, 0, ph_amd64_address(s, inst->args[0], 0));
        break;
    case OP_JNZ:
        ph_amd64_select_branch(s, inst);
        break;
    case OP_SWITCH:
        select_switch(s, inst);
        break;
    case OP_HLT:
        put(s, X_UD2, 0, 0, 0, in_register(0));
        break;
    default:
        ph_amd64_select_vector(s, inst);
        break;
    }
}

void ph_amd64_select(struct selector *s, const struct inst *inst)
{
    static const row_id float_rows[NUM_OPS] = {
        [OP_ADD] = X_ADDF, [OP_SUB] = X_SUBF, [OP_MUL] = X_MULF, [OP_DIV] = X_DIVF};
    static const row_id rows[NUM_OPS] = {
        [OP_DIV] = X_DIV,    [OP_UDIV] = X_UDIV, [OP_REM] = X_REM,  [OP_UREM] = X_UREM,
        [OP_AND] = X_AND,    [OP_OR] = X_OR,     [OP_XOR] = X_XOR,  [OP_SHL] = X_SHL,
        [OP_SHR] = X_SHR,    [OP_SAR] = X_SAR,   [OP_ROTR] = X_ROR, [OP_MULH] = X_MULH,
        [OP_UMULH] = X_UMULH};
    if (is_float(inst->type) && float_rows[inst->op]) {
        select_binary(s, inst, float_rows[inst->op]);
        return;
    }
    switch (inst->op) {
    case OP_ADD:
    case OP_SUB:
        select_add(s, inst);
        break;
    case OP_MUL:
        select_multiply(s, inst);
        break;
    case OP_DIV:
    case OP_UDIV:
    case OP_REM:
    case OP_UREM:
        select_division(s, inst, rows[inst->op]);
        break;
    case OP_MULH:
    case OP_UMULH:
        select_binary(s, inst, rows[inst->op]);
        break;
    case OP_NEG:
        select_negation(s, inst);
        break;
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        select_logic(s, inst, rows[inst->op]);
        break;
    case OP_SHL:
    case OP_SHR:
    case OP_SAR:
    case OP_ROTR:
        select_shift(s, inst, rows[inst->op]);
        break;
    case OP_OVERFLOW:
    case OP_CLZ:
    case OP_CTZ:
    case OP_ABS:
    case OP_MIN:
    case OP_MAX:
    case OP_COPYSIGN:
    case OP_POPCNT:
    case OP_FLOOR:
    case OP_CEIL:
    case OP_TRUNC:
    case OP_NEAREST:
        ph_amd64_select_arithmetic(s, inst);
        break;
    case OP_SQRT:
        put(s, X_SQRTF, type_size(inst->type), result_of(s), 0,
            ph_amd64_operand(s, inst->args[0], type_size(inst->type)));
        break;
    case OP_BSWAP:
        put(s, X_BSWAP, type_size(inst->type), result_of(s), 0, consumed(s, inst->args[0]));
        break;
    case OP_SELECT:
        ph_amd64_select_choice(s, inst);
        break;
    case OP_CMP:
        ph_amd64_select_compare(s, inst);
        break;
    case OP_EXT:
        select_extension(s, inst);
        break;
    case OP_FCONV:
        convert(s, inst, inst->type == TYPE_D ? X_CVTSS2SD : X_CVTSD2SS, 8);
        break;
    case OP_FTOSI:
        convert(s, inst, row_to_int(inst), type_size(inst->type));
        break;
    case OP_SITOF:
        convert(s, inst, row_to_float(inst), type_size(inst->from));
        break;
    case OP_FTOUI:
        select_float_to_unsigned(s, inst);
        break;
    case OP_UITOF:
        select_unsigned_to_float(s, inst);
        break;
    case OP_CAST:
        select_cast(s, inst);
        break;
    default:
        select_memory_or_jump(s, inst);
        break;
    }
}
