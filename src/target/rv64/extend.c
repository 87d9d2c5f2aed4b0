/* Extending words: RISC-V compares and passes whole registers, so a word needs its sign extended.
 *
 * Needs:   block frequencies.
 * Ensures: each word that is compared, tested, passed, returned or given to a phi is so extended in
 *          its register, and no extension is left that is known to change nothing. Selection must
 *          extend every word that it makes, except that `and`, `or` and `xor` work on all 64 bits.
 * Method:  one walk, in an order where definitions come first. The inputs of phis are extended on
 *          their edges, so no fixed point is needed. What lacks an extension is nearly always the
 *          low half of a long. */
#include "ir/fold/fold.h"
#include "target/rv64/rv64.h"

struct extender {
    struct func *f;
    const struct abi *abi;
    const struct flow *flow;
    struct arena *arena;
    /* What is added goes behind the walk, which never meets it or asks about it. */
    bool *extended; /* by instruction: its register equals its low word with the sign extended */
    struct map extensions; /* by instruction: the last that was added for it */
};

static inline bool is_known_extended(const struct extender *e, ref r)
{
    const struct inst *inst = inst_at(e->f, r);
    return e->extended[r] ||
           (inst->op == OP_CONST && fits_signed(const_value(inst, inst->type), 32));
}

static bool is_extended(const struct extender *e, ref r)
{
    return is_known_extended(e, r) ||
           (inst_at(e->f, r)->type == TYPE_L && ph_possible_bits(e->f, r, TYPE_L) <= INT32_MAX);
}

/* The bits that may be set in the word `r`. Phis that only pass values round add none. */
static uint64_t possible_bits(const struct func *f, ref r)
{
    enum { MAX_VALUES = 16 };
    ref values[MAX_VALUES] = {r};
    uint64_t bits = 0;
    for (unsigned i = 0, count = 1; i < count && bits <= INT32_MAX; i++) {
        struct inst *inst = inst_at(f, values[i]);
        if (inst->op != OP_PHI || inst->count > MAX_VALUES - count) {
            bits |= ph_possible_bits(f, values[i], TYPE_W);
            continue;
        }
        FOR_OPERANDS (input, f, inst) {
            unsigned known = 0;
            while (known < count && values[known] != *input)
                known++;
            values[known] = *input;
            count += known == count;
        }
    }
    return bits;
}

static bool changes_nothing(const struct extender *e, const struct inst *extension)
{
    ref r = extension->args[0];
    if (!is_extended(e, r))
        return false;
    unsigned width = 8 * access_size(extension->sub) - is_signed(extension->sub);
    return extension->sub == ACCESS_SW || possible_bits(e->f, r) >> MIN(width, 31) == 0;
}

/* An operation on words takes a constant as a word, whatever its type. */
static bool has_extended_operand(const struct extender *e, const struct inst *inst, unsigned i)
{
    return is_known_extended(e, inst->args[i]) ||
           (inst->type == TYPE_W && inst_at(e->f, inst->args[i])->op == OP_CONST);
}

static bool keeps_extension(const struct extender *e, const struct inst *logic)
{
    bool left = has_extended_operand(e, logic, 0), right = has_extended_operand(e, logic, 1);
    if (left == right || logic->op != OP_AND)
        return left && right;
    return ph_possible_bits(e->f, logic->args[right], TYPE_W) <= INT32_MAX;
}

/* Whether the register of an instruction that makes a value will hold an extended word. */
static bool leaves_extended(const struct extender *e, const struct inst *inst)
{
    const struct inst *count;
    switch (inst->op) {
    case OP_PARAM:
        /* Once the float registers have run out, a word may be a single, with any high half. */
        return inst->type == TYPE_W && inst->args[0] < e->abi->num_float_args;
    case OP_PHI:
    case OP_ADD:
        return inst->type == TYPE_W || inst->from == TYPE_W;
    case OP_COPY:
        return is_known_extended(e, inst->args[0]);
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return keeps_extension(e, inst);
    case OP_SHR:
    case OP_SAR:
        count = inst_at(e->f, inst->args[1]);
        return inst->type == TYPE_W ||
               (count->op == OP_CONST && count->bits % 64 >= 32u + (inst->op == OP_SHR));
    case OP_LOAD:
    case OP_EXT:
        return inst->type == TYPE_W || survives_extension(inst->sub, ACCESS_SW);
    default:
        return inst->type == TYPE_W || inst->op == OP_CMP;
    }
}

/* Where an extension of `r` goes for `user`: next to it, unless that would run more often. */
static ref place_extension(const struct extender *e, ref r, ref user)
{
    const struct func *f = e->f;
    block_index from = inst_at(f, r)->block, to = inst_at(f, user)->block;
    if (from == NONE || e->flow->loop_of[from] == e->flow->loop_of[to] ||
        block_at(f, from)->frequency >= block_at(f, to)->frequency)
        return user;
    do
        r = inst_at(f, r)->next;
    while (op_is(inst_at(f, r)->op, PINNED));
    return r;
}

static NEVER_INLINE ref add_extension(struct extender *e, ref r, ref user)
{
    struct func *f = e->f;
    if (inst_at(f, r)->op == OP_CONST)
        return ph_const(f, TYPE_W, inst_at(f, r)->bits);
    if (inst_at(f, r)->op == OP_UNDEF || is_extended(e, r))
        return r;
    ref *known = map_slot(e->arena, &e->extensions, r);
    if (*known == NONE || !dominates(e->flow, inst_at(f, *known)->block, inst_at(f, user)->block)) {
        struct inst extension = {.op = OP_EXT, .type = TYPE_L, .sub = ACCESS_SW, .args = {r}};
        extension.place = NONE;
        *known = ph_inst_new(f, extension);
        ph_inst_insert(f, place_extension(e, r, user), *known);
    }
    return *known;
}

/* The instructions may move. */
static inline ref extend(struct extender *e, ref r, ref user)
{
    return LIKELY(is_known_extended(e, r)) ? r : add_extension(e, r, user);
}

static void extend_operand(struct extender *e, ref user, unsigned i)
{
    ref operand = extend(e, inst_at(e->f, user)->args[i], user);
    inst_at(e->f, user)->args[i] = operand;
}

/* For a call's arguments or a return's results, which stand in the pool from `first`. */
static void extend_passed(struct extender *e, ref user, uint32_t first, uint32_t count,
                          const struct passing *passings)
{
    ref *operands = e->f->pool.at + first;
    for (uint32_t i = 0; i < count; i++)
        if (passings[i].type == TYPE_W && passings[i].kind != PASS_REPORTED)
            operands[i] = extend(e, operands[i], user);
}

static void extend_phi_inputs(struct extender *e, const struct block *block)
{
    const struct func *f = e->f;
    for (uint32_t i = 0; i < block->succs.count; i++) {
        FOR_PHIS (phi, f, block->succs.at[i].block) {
            ref *input = f->pool.at + inst_at(f, phi)->first + block->succs.at[i].index;
            if (inst_at(f, phi)->type == TYPE_W)
                *input = extend(e, *input, block->last);
        }
    }
}

/* The index is within the table, so its sign is 0, and either extension will do. */
static void narrow_index(struct extender *e, ref user)
{
    struct inst *inst = inst_at(e->f, user);
    const struct inst *index = inst_at(e->f, inst->args[0]);
    if (index->op == OP_EXT && index->type == TYPE_L && index->sub == ACCESS_UW) {
        inst->args[0] = index->args[0];
        extend_operand(e, user, 0);
    }
}

static void extend_operands(struct extender *e, ref r)
{
    const struct func *f = e->f;
    struct inst *inst = inst_at(f, r);
    const struct signature *signature = &f->signatures.at[0];
    switch (inst->op) {
    case OP_EXT:
        if (changes_nothing(e, inst)) {
            inst->op = OP_COPY;
            e->extended[r] = true;
        }
        break;
    case OP_CMP:
        if (inst->from == TYPE_W) {
            extend_operand(e, r, 0);
            extend_operand(e, r, 1);
        }
        break;
    case OP_JNZ:
        extend_operand(e, r, 0);
        break;
    case OP_SWITCH:
        narrow_index(e, r);
        break;
    case OP_CALL:
        extend_passed(e, r, inst->first + 1, inst->count - 1,
                      f->passings.at + f->signatures.at[inst->signature].first);
        break;
    case OP_RET:
        extend_passed(e, r, inst->first, inst->count, results_of(f, signature));
        break;
    default:
        break;
    }
}

void ph_rv64_extend_words(const struct mach *m)
{
    struct func *f = m->f;
    struct extender e = {.f = f, .abi = m->abi, .flow = m->flow, .arena = m->arena};
    e.extended = NEW_ZEROED(m->arena, bool, f->insts.count);
    for (uint32_t i = 0; i < e.flow->num_reached; i++) {
        block_index block = e.flow->order[i];
        FOR_INSTS (r, f, block) {
            e.extended[r] = leaves_extended(&e, inst_at(f, r));
            extend_operands(&e, r);
        }
        extend_phi_inputs(&e, block_at(f, block));
    }
}
