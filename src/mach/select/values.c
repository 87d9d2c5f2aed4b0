/* The allocator's values, for IR instructions and for constants. */
#include "mach/select/values.h"

#include "mach/select/extension.h"

static NEVER_INLINE void grow_values(struct selector *s)
{
    uint32_t count = s->values.count, capacity = s->values.capacity;
    VEC_RESERVE(s->arena, s->values, 1);
    s->origins =
        ph_vec_grow(s->arena, s->origins, count, &capacity, s->values.capacity, sizeof *s->origins);
}

static inline value_id add_value(struct selector *s, enum reg_class cls, ref source)
{
    value_id value = s->values.count;
    if (UNLIKELY(value == s->values.capacity))
        grow_values(s);
    s->values.count = value + 1;
    s->origins[value] = (struct value_origin){source, NONE};
    s->values.at[value] = (phial_ra_value){.cls = cls};
    return value;
}

value_id ph_new_value(struct selector *s, enum reg_class cls)
{
    return add_value(s, cls, s->root);
}

static bool same_recipe(const struct insn *a, const struct insn *b)
{
    return a->op == b->op && a->size == b->size && a->mode == b->mode && a->shift == b->shift &&
           a->offset == b->offset && a->symbol == b->symbol && a->imm == b->imm &&
           a->cond == b->cond;
}

value_id ph_constant(struct selector *s, enum reg_class cls, const struct insn *recipe)
{
    /* Two recipes with one key merely fail to share. */
    uint64_t key = pair_key(s->host << 16 ^ recipe->op << 8 ^ recipe->mode << 4 ^ recipe->size, 0) ^
                   (pair_key((uint32_t)recipe->offset, recipe->symbol) * 0x9e3779b97f4a7c15u) ^
                   (uint64_t)recipe->imm;
    uint32_t *known = map_slot(s->arena, &s->constant_map, key);
    if (*known != NONE && s->constants.at[*known].host == s->host &&
        same_recipe(&s->recipes.at[*known], recipe))
        return s->constants.at[*known].value;

    struct constant constant = {ph_new_value(s, cls), s->host, NONE};
    *known = s->origins[constant.value].recipe = s->recipes.count;
    s->values.at[constant.value].flags = PHIAL_RA_RECOMPUTE;
    if (s->host != NONE) {
        constant.next = s->first_hosted[s->host];
        s->first_hosted[s->host] = *known;
    }
    VEC_PUSH(s->arena, s->recipes, *recipe);
    VEC_PUSH(s->arena, s->constants, constant);
    return constant.value;
}

/* Whether the value of an instruction is that of its operand. */
static bool passes_through(struct selector *s, const struct inst *inst)
{
    if (inst->op == OP_COPY)
        return true;
    return inst->op == OP_EXT && inst->sub == s->isa->word_extension &&
           ph_is_extended(s, inst->args[0]);
}

static NEVER_INLINE value_id find_vector_constant(struct selector *s, ref r)
{
    struct vector_bytes bytes = {0};
    if (s->insts[r].op != OP_UNDEF && !ph_vector_constant(s->f, r, &bytes))
        return 0;
    return s->isa->vector_constant(s, &bytes, type_size(s->insts[r].type));
}

/* The value of a constant or of an address in the frame, or 0 for anything else. */
static value_id find_constant(struct selector *s, ref r)
{
    const struct inst *inst = &s->insts[r];
    struct address address = {0};
    if (UNLIKELY(is_vector(inst->type)))
        return find_vector_constant(s, r);
    if (inst->op == OP_UNDEF)
        return s->isa->constant(s, &(struct inst){.op = OP_CONST, .type = inst->type});
    if (inst->op == OP_CONST || inst->op == OP_SYMBOL) {
        value_id value = s->isa->constant(s, inst);
        s->origins[value].source = r;
        return value;
    }
    bool adds = inst->op == OP_ADD && inst->type == TYPE_L;
    ref base = adds ? inst->args[0] : r;
    int64_t offset = 0;
    if (s->insts[base].op != OP_SLOT && s->insts[base].op != OP_PARAM)
        return 0;
    if (adds && !(match_const(s, inst->args[1], TYPE_L, &offset) && fits_signed(offset, 24)))
        return 0;
    address.offset = (int32_t)offset;
    return ph_frame_address(s, base, &address) ? constant_address(s, address) : 0;
}

static NEVER_INLINE value_id find_unusual_value(struct selector *s, ref r)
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

    value_id value = find_constant(s, source);
    if (!value)
        value = s->usage[source].value = add_value(s, class_of(s->insts[source].type), source);
    return value;
}

value_id ph_find_value(struct selector *s, ref r)
{
    /* These may be constants, or stand for their operand. */
    static const bool is_unusual[NUM_OPS] = {
        [OP_CONST] = true,  [OP_SYMBOL] = true, [OP_UNDEF] = true, [OP_PARAM] = true,
        [OP_COPY] = true,   [OP_ADD] = true,    [OP_EXT] = true,   [OP_SLOT] = true,
        [OP_VSPLAT] = true, [OP_VJOIN] = true};
    const struct inst *inst = &s->insts[r];
    if (is_unusual[inst->op])
        return find_unusual_value(s, r);
    return s->usage[r].value = add_value(s, class_of(inst->type), r);
}

value_id ph_consumed_value(struct selector *s, ref r)
{
    if (s->usage[r].value)
        return s->usage[r].value;
    block_index host = s->host;
    s->host = NONE;
    value_id value = ph_find_value(s, r);
    s->host = host;
    return value;
}
