/* Values, constants and addresses during selection, and the instructions that use them. */
#include "mach/select/select.h"

static inline uint32_t add_value(struct selector *s, enum reg_class cls, ref source)
{
    VEC_PUSH(s->arena, s->values, (phial_ra_value){.cls = cls});
    VEC_PUSH(s->arena, s->origins, (struct value_origin){source, NONE});
    return s->values.count - 1;
}

uint32_t ph_new_value(struct selector *s, enum reg_class cls)
{
    return add_value(s, cls, s->root);
}

static bool same_recipe(const struct insn *a, const struct insn *b)
{
    return a->op == b->op && a->size == b->size && a->mode == b->mode && a->shift == b->shift &&
           a->offset == b->offset && a->symbol == b->symbol && a->imm == b->imm &&
           a->cond == b->cond;
}

uint32_t ph_constant(struct selector *s, enum reg_class cls, struct insn recipe)
{
    /* Two recipes with one key merely fail to share. */
    uint64_t key = pair_key(s->host << 16 ^ recipe.op << 8 ^ recipe.mode << 4 ^ recipe.size, 0) ^
                   (pair_key((uint32_t)recipe.offset, recipe.symbol) * 0x9e3779b97f4a7c15u) ^
                   (uint64_t)recipe.imm;
    uint32_t *known = map_slot(s->arena, &s->constant_map, key);
    if (*known != NONE && s->constants.at[*known].host == s->host &&
        same_recipe(&s->recipes.at[*known], &recipe))
        return s->constants.at[*known].value;

    struct constant constant = {ph_new_value(s, cls), s->host, NONE};
    *known = s->origins.at[constant.value].recipe = s->recipes.count;
    s->values.at[constant.value].flags = PHIAL_RA_RECOMPUTE;
    if (s->host != NONE) {
        constant.next = s->first_hosted[s->host];
        s->first_hosted[s->host] = *known;
    }
    VEC_PUSH(s->arena, s->recipes, recipe);
    VEC_PUSH(s->arena, s->constants, constant);
    return constant.value;
}

/* Whether the value of an instruction is that of its operand. */
static bool passes_through(struct selector *s, const struct inst *inst)
{
    if (inst->op == OP_COPY)
        return true;
    return inst->op == OP_EXT && inst->sub == s->backend->word_extension &&
           ph_is_extended(s, inst->args[0]);
}

/* The value of a constant or of an address in the frame, or 0 for anything else. */
static uint32_t find_constant(struct selector *s, ref r)
{
    const struct inst *inst = &s->insts[r];
    struct address address = {0};
    if (inst->op == OP_UNDEF)
        return s->backend->constant(s, &(struct inst){.op = OP_CONST, .type = inst->type});
    if (inst->op == OP_CONST || inst->op == OP_SYMBOL) {
        uint32_t value = s->backend->constant(s, inst);
        s->origins.at[value].source = r;
        return value;
    }
    bool adds = inst->op == OP_ADD && inst->type == TYPE_L;
    struct sum sum = {.base = adds ? inst->args[0] : r};
    if (s->insts[sum.base].op != OP_SLOT && s->insts[sum.base].op != OP_PARAM)
        return 0;
    if (adds &&
        !(match_const(s, inst->args[1], TYPE_L, &sum.offset) && fits_signed(sum.offset, 24)))
        return 0;
    address.offset = (int32_t)sum.offset;
    if (!ph_frame_address(s, sum.base, &address))
        return 0;
    struct insn recipe = s->backend->take_address;
    set_address(&recipe, &address);
    return ph_constant(s, CLASS_INT, recipe);
}

static NEVER_INLINE uint32_t find_unusual_value(struct selector *s, ref r)
{
    /* A chain of copies is cut short as it is followed, so that it is not followed again. */
    ref source = r;
    while (passes_through(s, &s->insts[source]))
        source = s->insts[source].args[0];
    while (r != source) {
        struct inst *link = inst_at(s->f, r);
        r = link->args[0];
        link->op = OP_COPY;
        link->args[0] = source;
    }
    if (s->usage[source].value)
        return s->usage[source].value;

    uint32_t value = find_constant(s, source);
    if (!value)
        value = s->usage[source].value = add_value(s, class_of(s->insts[source].type), source);
    return value;
}

uint32_t ph_find_value(struct selector *s, ref r)
{
    /* These may be constants, or stand for their operand. */
    static const bool is_unusual[NUM_OPS] = {
        [OP_CONST] = true, [OP_SYMBOL] = true, [OP_UNDEF] = true, [OP_PARAM] = true,
        [OP_COPY] = true,  [OP_ADD] = true,    [OP_EXT] = true,   [OP_SLOT] = true};
    const struct inst *inst = &s->insts[r];
    if (is_unusual[inst->op])
        return find_unusual_value(s, r);
    return s->usage[r].value = add_value(s, class_of(inst->type), r);
}

uint32_t ph_consumed_value(struct selector *s, ref r)
{
    if (s->usage[r].value)
        return s->usage[r].value;
    uint32_t host = s->host;
    s->host = NONE;
    uint32_t value = ph_find_value(s, r);
    s->host = host;
    return value;
}

/* ---- Adding instructions -------------------------------------------------------------------- */

static inline struct insn *begin_insn(struct selector *s, const struct insn *model)
{
    VEC_PUSH(s->arena, s->ra_insts, (phial_ra_inst){.first_operand = s->operands.count});
    VEC_PUSH(s->arena, s->selected, *model);
    VEC_LAST(s->selected).origin = s->root;
    return &VEC_LAST(s->selected);
}

struct insn *ph_begin_insn(struct selector *s, struct insn insn)
{
    return begin_insn(s, &insn);
}

struct insn *ph_add_insn(struct selector *s, unsigned op, unsigned size,
                         const struct constraints *constraints, const uint32_t *values,
                         const struct address *address)
{
    static const struct insn blank = {.regs = {NO_REG, NO_REG, NO_REG, NO_REG}};
    struct insn *insn = begin_insn(s, &blank);
    insn->op = (uint8_t)op;
    insn->size = (uint8_t)size;
    bool in_memory = address && address->mode != MODE_REGISTER;
    VEC_RESERVE(s->arena, s->operands, COUNT_OF(constraints->rules) + 2);
    phial_ra_operand *operands = s->operands.at + s->operands.count;
    unsigned count = 0, fields = 0;
    for (const struct operand_rule *rule = constraints->rules, *end = rule + constraints->count;
         rule != end; rule++) {
        if (in_memory && rule->field == FIELD_BASE)
            continue;
        uint32_t value =
            rule->source == FROM_NOWHERE ? ph_new_value(s, CLASS_INT) : values[rule->source];
        assert(value);
        fields |= FIELDS(count, rule->field);
        operands[count++] = (phial_ra_operand){value, rule->role, rule->constraint, rule->arg};
    }
    if (in_memory) {
        set_address(insn, address);
        if (address->base) {
            fields |= FIELDS(count, FIELD_BASE);
            operands[count++] = phial_ra_use(address->base);
        }
        if (address->index) {
            fields |= FIELDS(count, FIELD_INDEX);
            operands[count++] = phial_ra_use(address->index);
        }
    }
    assert(count <= MAX_FIELD_OPERANDS);
    insn->fields = (uint16_t)fields;
    s->operands.count += count;
    phial_ra_inst *inst = last_added(s);
    inst->num_operands = (uint16_t)count;
    inst->flags = constraints->flags & ~(in_memory ? PHIAL_RA_COMMUTES : 0);
    inst->clobbers = constraints->clobbers;
    return insn;
}

void ph_copy_in_pieces(struct selector *s, struct address to, struct address from, uint32_t size,
                       unsigned widest, bool overlap,
                       void (*copy)(struct selector *s, const struct address *to,
                                    const struct address *from, unsigned size))
{
    overlap &= is_promised(s->f->module, PROMISE_PLAIN_MEMORY) ||
               (is_frame_mode(to.mode) && is_frame_mode(from.mode));
    for (uint32_t left = size; left;) {
        unsigned piece = MIN(widest, 1u << highest_bit(left));
        if (overlap && piece < left && piece < widest && 2 * piece <= size) {
            piece *= 2;
            to.offset -= (int32_t)(piece - left);
            from.offset -= (int32_t)(piece - left);
            left = piece;
        }
        copy(s, &to, &from, piece);
        to.offset += (int32_t)piece;
        from.offset += (int32_t)piece;
        left -= piece;
    }
}

/* ---- Matching ------------------------------------------------------------------------------- */

const struct inst *ph_match_compare(const struct selector *s, ref r)
{
    const struct inst *compare = &s->insts[r];
    if (compare->op != OP_CMP)
        return NULL;
    /* From afar, it would keep two values alive in the place of one. */
    bool pays = compare->block == s->block || s->insts[compare->args[1]].op == OP_CONST ||
                (s->usage[r].count == 1 && is_in_same_loop(s, r));
    return pays ? compare : NULL;
}

enum { MAX_PEELED = 4 };

void ph_peel_offset(const struct selector *s, struct sum *sum, enum type type, unsigned bits)
{
    for (unsigned i = 0; i < MAX_PEELED; i++) {
        const struct inst *add = &s->insts[sum->base];
        int64_t n;
        /* The operand of a loop's step should die there. */
        if (add->op != OP_ADD || s->usage[sum->base].flags & USED_BY_PHI ||
            !match_const(s, add->args[1], type, &n) || !fits_signed(n, 32) ||
            !fits_signed(sum->offset + n, bits))
            return;
        if (!may_postpone(s, sum->base) && !is_frame_object(s, add->args[0]))
            return;
        sum->offset += n;
        sum->base = add->args[0];
    }
}

/* The count of a left shift by a constant that is in the mask `shifts`, or 0. */
static unsigned foldable_shift(const struct selector *s, ref r, unsigned shifts)
{
    const struct inst *inst = &s->insts[r];
    int64_t n;
    if ((inst->op != OP_SHL && inst->op != OP_MUL) || !may_postpone(s, r) ||
        !match_const(s, inst->args[1], inst->type, &n))
        return 0;
    if (inst->op == OP_MUL)
        n = is_power_of_two((uint64_t)n) ? lowest_bit((uint64_t)n) : 0;
    return n > 0 && n < 32 && shifts >> n & 1 ? (unsigned)n : 0;
}

bool ph_split_index(const struct selector *s, struct sum *sum, unsigned shifts)
{
    const struct inst *add = &s->insts[sum->base];
    const struct usage *usage = &s->usage[sum->base];
    if (add->op != OP_ADD || s->insts[add->args[1]].op == OP_CONST || !may_postpone(s, sum->base))
        return false;
    /* If the sum is made anyway, or far away, folding would only keep its operands alive. */
    if (sum->base != s->root &&
        (usage->value || !is_in_same_loop(s, sum->base) || usage->flags & USED_BY_PHI ||
         (usage->count > 1 && usage->flags & USED_AS_DATA)))
        return false;

    sum->base = add->args[0];
    sum->index = add->args[1];
    sum->shift = foldable_shift(s, sum->index, shifts);
    if (!sum->shift) {
        sum->shift = foldable_shift(s, sum->base, shifts);
        unsigned op = s->insts[sum->index].op;
        if (sum->shift || op == OP_SLOT || op == OP_SYMBOL)
            SWAP(ref, sum->base, sum->index);
    }
    if (sum->shift)
        sum->index = s->insts[sum->index].args[0];
    return true;
}

/* ---- Addresses ------------------------------------------------------------------------------ */

static void address_slot(struct selector *s, ref r, struct slot shape, struct address *address)
{
    uint32_t *slot = map_slot(s->arena, &s->slot_map, r);
    if (*slot == NONE) {
        *slot = s->m->slots.count;
        VEC_PUSH(s->arena, s->m->slots, shape);
    }
    address->mode = MODE_SLOT;
    address->symbol = *slot;
}

bool ph_frame_address(struct selector *s, ref r, struct address *address)
{
    const struct inst *inst = &s->insts[r];
    if (inst->op == OP_SLOT) {
        address_slot(s, r, (struct slot){inst->args[0], 1u << inst->sub, 0}, address);
        return true;
    }
    if (!is_frame_object(s, r))
        return false;
    const struct passing *passing = passing_of_param(s->f, inst);
    if (passing->home == HOME_SAVE_AREA) {
        address_slot(s, r, (struct slot){passing->where, STACK_ALIGN, 0}, address);
        s->m->save_area = (struct save_area){address->symbol, passing->access};
    } else {
        address->mode = MODE_INCOMING;
        address->offset += (int32_t)passing->where;
    }
    return true;
}

struct address ph_table_address(struct selector *s)
{
    VEC_PUSH(s->arena, s->m->switches, s->m->flow->rank[s->block]);
    return (struct address){.mode = MODE_TABLE, .symbol = s->m->switches.count - 1};
}
