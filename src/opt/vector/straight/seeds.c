/* Vectorising straight code: like operations on neighbouring scalars become one on a vector.
 *
 * Needs:   frequencies; a target with vectors, and a function whose memory is plain.
 * Ensures: the same bits are computed, and the same bytes are read and written. By the costs of
 *          price.c, the code is faster and no longer.
 * Method:  superword-level parallelism (Larsen and Amarasinghe, 2000), from the uses up. A seed is
 *          a group of stores that fill 16 bytes, a tree that sums many loads, or the phis of a loop
 *          that do the same work. Packs are grown from it, and are kept if they pay. A function is
 *          only walked once unless it has a seed, and then gets steps in proportion to its size. */
#include "ir/edit.h"
#include "ir/values.h"
#include "opt/passes.h"
#include "opt/vector/straight/packs.h"

enum {
    MOST_IN_RUN = 64,
    MOST_SEEDS = MOST_IN_RUN / 2,
    LEAST_TERMS = 8,
    MOST_TERMS = 32,
    MOST_TERM_DEPTH = 3, /* from a term to the load that says which lane it belongs in */
    LEAST_PHIS = 4,
    MOST_PHIS = 32,
    FUEL_PER_PACK = 64, /* that is kept */
    FUEL_PER_INST = 2,
    FUEL_PER_FUNCTION = 2400
};

/* ---- Preparing ------------------------------------------------------------------------------ */

static void list_users(struct packer *p)
{
    struct func *f = p->f;
    uint32_t *left = ph_count_uses(f, p->context->scratch), total = 0;
    for (ref r = 1; r < f->insts.count; r++) {
        p->scalars[r].first_user = total;
        total += left[r];
    }
    p->scalars[f->insts.count].first_user = total;
    p->users = NEW(p->context->scratch, ref, total);
    uint32_t position = 0, calls = 0;
    for (block_index block = 0; block < f->blocks.count; block++) {
        FOR_INSTS (r, f, block) {
            struct inst *inst = inst_at(f, r);
            p->scalars[r].position = position++;
            p->scalars[r].calls_before = calls;
            calls += inst->op == OP_CALL;
            if (inst->op == OP_STORE)
                ph_note_store(p, r);
            FOR_OPERANDS (operand, f, inst)
                p->users[p->scalars[*operand + 1].first_user - left[*operand]--] = r;
        }
    }
    p->fuel = FUEL_PER_FUNCTION + (int64_t)FUEL_PER_INST * position;
}

static void prepare(struct packer *p)
{
    enum { USUAL_SKETCH = 64 };
    if (p->scalars)
        return;
    struct arena *arena = p->context->scratch;
    p->scalars = NEW_ZEROED(arena, struct scalar_info, (uint64_t)p->f->insts.count + 1);
    list_users(p);
    p->aliases = (struct aliases){p->f, p->context->calls, NULL};
    ph_func_init(&p->sketch, p->f->module, arena, USUAL_SKETCH);
    ph_block_new(&p->sketch);
    VEC_PUSH(arena, p->packs, (struct pack){0});
    p->first_new = 1;
}

/* ---- Trying --------------------------------------------------------------------------------- */

static bool keep_if(struct packer *p, bool pays)
{
    if (pays) {
        p->fuel += (int64_t)FUEL_PER_PACK * (p->packs.count - p->first_new);
        p->first_new = p->packs.count;
    }
    ph_drop_packs(p, p->first_new);
    p->balance = 0;
    p->attempt++;
    return pays;
}

static float grow_seeds(struct packer *p, const struct bundle *seeds, uint32_t chosen, bool sorts)
{
    p->sorts_lanes = sorts;
    for (uint32_t failed; (failed = ph_pack_seeds(p, seeds, chosen)); chosen &= ~failed)
        keep_if(p, false);
    return ph_weigh_new_packs(p);
}

static bool shuffles_operations(const struct packer *p)
{
    for (pack_index n = p->first_new; n < p->packs.count; n++)
        if (pack_at(p, n)->kind == PACK_SHUFFLE &&
            pack_at(p, pack_at(p, n)->operands[0])->kind != PACK_LOAD)
            return true;
    return false;
}

/* Where lanes change places, as in a cipher, the order of the code may need fewer shuffles. */
static bool try_seeds(struct packer *p, const struct bundle *seeds, uint32_t chosen)
{
    prepare(p);
    int64_t fuel = p->fuel;
    float saved = grow_seeds(p, seeds, chosen, false);
    if (!shuffles_operations(p) || p->fuel < 0)
        return keep_if(p, saved > 0);
    keep_if(p, false);
    if (keep_if(p, grow_seeds(p, seeds, chosen, true) > saved))
        return true;
    p->fuel = saved > 0 ? fuel : p->fuel;
    return saved > 0 && keep_if(p, grow_seeds(p, seeds, chosen, false) > 0);
}

/* ---- Stores --------------------------------------------------------------------------------- */

struct entry {
    struct spot spot;
    ref value;
};

/* What may make seeds, once it is sorted: stores with no call between them, terms, or phis. */
struct run {
    unsigned count;
    struct entry entries[MOST_IN_RUN];
};

static bool comes_before(struct spot a, struct spot b)
{
    return a.base != b.base ? a.base < b.base : a.offset < b.offset;
}

/* Those to one address stay in their order. */
static void sort_run(struct run *run)
{
    struct entry *at = run->entries;
    for (unsigned i = 1; i < run->count; i++)
        for (unsigned j = i; j > 0 && comes_before(at[j].spot, at[j - 1].spot); j--)
            SWAP(struct entry, at[j], at[j - 1]);
}

/* Whether something could come of a seed, by its values' opcodes alone. Gathering them all would
 * cost as much as it saves. */
static bool is_promising(const struct func *f, const struct bundle *seed)
{
    const struct inst *first = inst_at(f, inst_at(f, seed->lanes[0])->args[1]);
    bool is_copy = first->op == OP_CONST || first->op == OP_LOAD;
    for (unsigned i = 1; i < seed->count; i++) {
        const struct inst *value = inst_at(f, inst_at(f, seed->lanes[i])->args[1]);
        if (value->op != first->op && !(op_is(value->op, ADDS) && op_is(first->op, ADDS)))
            return false;
    }
    return is_copy || is_even(seed);
}

/* Takes out the stores that fill 16 bytes from the first of `count`, if there are any. */
static bool take_seed(const struct func *f, struct entry *stores, unsigned count,
                      struct bundle *seed)
{
    struct entry *taken[MOST_LANES];
    unsigned access = inst_at(f, stores->value)->sub, filled = 0;
    *seed = (struct bundle){.type = ph_vector_type(access, VECTOR_SIZE)};
    for (unsigned i = 0; i < count && filled < VECTOR_SIZE; i++) {
        if (stores[i].spot.base != stores->spot.base ||
            stores[i].spot.offset > stores->spot.offset + filled)
            break;
        if (!stores[i].value || stores[i].spot.offset != stores->spot.offset + filled)
            continue;
        taken[seed->count] = &stores[i];
        seed->lanes[seed->count++] = stores[i].value;
        seed->starts |= bit(filled);
        filled += access_size(inst_at(f, stores[i].value)->sub);
    }
    if (filled != VECTOR_SIZE || !is_promising(f, seed))
        return false;
    for (unsigned i = 0; i < seed->count; i++)
        taken[i]->value = 0;
    return true;
}

/* Seeds are tried together first, since they may share what they are made from. */
static void try_together(struct packer *p, const struct bundle *seeds, unsigned count)
{
    if (count > 0 && !try_seeds(p, seeds, (uint32_t)low_bits(count)))
        for (unsigned i = 0; count > 1 && i < count; i++)
            try_seeds(p, &seeds[i], 1);
}

static void finish_run(struct packer *p, struct run *run)
{
    struct bundle seeds[MOST_SEEDS];
    unsigned num_seeds = 0;
    sort_run(run);
    for (unsigned i = 0; i + 1 < run->count; i++) {
        struct entry *first = &run->entries[i];
        if (first->value && first->spot.base == first[1].spot.base)
            num_seeds += take_seed(p->f, first, run->count - i, &seeds[num_seeds]);
    }
    try_together(p, seeds, num_seeds);
    run->count = 0;
}

/* ---- Reductions ----------------------------------------------------------------------------- */

static bool continues_tree(const struct packer *p, ref r, ref user)
{
    const struct inst *a = inst_at(p->f, r), *b = inst_at(p->f, user);
    return a->op == b->op && a->type == b->type && a->block == b->block && count_users(p, r) == 1 &&
           !p->scalars[r].owner;
}

/* A term with no load of its own comes last. */
static struct spot spot_of_term(const struct packer *p, ref r)
{
    for (unsigned i = 0; i <= MOST_TERM_DEPTH; i++) {
        const struct inst *inst = inst_at(p->f, r);
        if (inst->block == NONE || count_users(p, r) > 1)
            break;
        if (inst->op == OP_LOAD)
            return spot_of(p->f, r);
        if (!op_is(inst->op, PURE))
            break;
        r = inst->args[0];
    }
    return (struct spot){UINT64_MAX, 0};
}

static void try_reduction(struct packer *p, ref root)
{
    ref inner[MOST_TERMS] = {root};
    struct run terms;
    terms.count = 0;
    unsigned num_inner = 1, num_loaded = 0;
    for (unsigned i = 0; i < num_inner; i++) {
        FOR_OPERANDS (operand, p->f, inst_at(p->f, inner[i])) {
            if (num_inner + 1 < MOST_TERMS && continues_tree(p, *operand, root)) {
                inner[num_inner++] = *operand;
                continue;
            }
            struct spot spot = spot_of_term(p, *operand);
            terms.entries[terms.count++] = (struct entry){spot, *operand};
            num_loaded += spot.base != UINT64_MAX;
        }
    }
    if (num_loaded < LEAST_TERMS || p->fuel < 0)
        return;
    sort_run(&terms);
    index_vec owned = {0}, sorted = {0};
    for (unsigned i = 0; i < num_inner; i++)
        VEC_PUSH(p->context->scratch, owned, inner[i]);
    for (unsigned i = 0; i < terms.count; i++)
        VEC_PUSH(p->context->scratch, sorted, terms.entries[i].value);
    p->sorts_lanes = false;
    ph_pack_reduction(p, owned, sorted);
    keep_if(p, ph_weigh_new_packs(p) > 0);
}

static void try_reductions(struct packer *p, block_index block)
{
    prepare(p);
    FOR_INSTS (r, p->f, block) {
        const struct inst *inst = inst_at(p->f, r);
        if (op_is(inst->op, ASSOCIATES) && is_integer(inst->type) && !p->scalars[r].owner &&
            count_users(p, r) > 0 && !continues_tree(p, r, *users_of(p, r)))
            try_reduction(p, r);
    }
}

/* ---- Phis ----------------------------------------------------------------------------------- */

/* In a loop of one block, word phis are taken to do the same work if their next values are made by
 * one opcode, at the end of equally long chains. */
static void try_phis(struct packer *p, block_index block, uint32_t back_edge)
{
    struct func *f = p->f;
    prepare(p);
    uint32_t start = position_of(p, block_at(f, block)->first);
    uint32_t *depths = NEW_ZEROED(p->context->scratch, uint32_t,
                                  position_of(p, block_at(f, block)->last) - start + 1);
    FOR_INSTS (r, f, block) {
        uint32_t *depth = &depths[position_of(p, r) - start];
        FOR_OPERANDS (operand, f, inst_at(f, r))
            if (inst_at(f, r)->op != OP_PHI && inst_at(f, *operand)->block == block)
                *depth = MAX(*depth, 1 + depths[position_of(p, *operand) - start]);
    }
    struct run phis = {0};
    FOR_PHIS (r, f, block) {
        ref next = *phi_input(f, r, back_edge);
        if (inst_at(f, r)->type == TYPE_W && inst_at(f, next)->block == block &&
            phis.count < MOST_PHIS) {
            uint64_t work = pair_key(depths[position_of(p, next) - start], inst_at(f, next)->op);
            phis.entries[phis.count++] = (struct entry){{work, 0}, r};
        }
    }
    sort_run(&phis);
    for (unsigned i = 0; i + LEAST_PHIS <= phis.count; i++) {
        struct bundle seed = bundle_of_type(TYPE_W4);
        if (phis.entries[i].spot.base != phis.entries[i + seed.count - 1].spot.base)
            continue;
        for (unsigned lane = 0; lane < seed.count; lane++)
            seed.lanes[lane] = phis.entries[i + lane].value;
        try_seeds(p, &seed, 1);
        i += seed.count - 1;
    }
}

/* ---- The pass ------------------------------------------------------------------------------- */

static void search_block(struct packer *p, block_index block)
{
    struct func *f = p->f;
    struct run run;
    run.count = 0;
    unsigned num_loads = 0, num_chained = 0, num_phis = 0;
    FOR_INSTS (r, f, block) {
        const struct inst *inst = inst_at(f, r);
        if (inst->op == OP_STORE && !is_vector_access(inst->sub)) {
            run.entries[run.count++] = (struct entry){spot_of(f, r), r};
            if (run.count == MOST_IN_RUN)
                finish_run(p, &run);
        } else if (op_is(inst->op, ASSOCIATES)) {
            num_chained += inst_at(f, inst->args[0])->op == inst->op ||
                           inst_at(f, inst->args[1])->op == inst->op;
        } else if (op_is(inst->op, CALLS | ENDS)) {
            if (run.count > 1)
                finish_run(p, &run);
            run.count = 0;
        } else {
            num_loads += inst->op == OP_LOAD;
            num_phis += inst->op == OP_PHI && inst->type == TYPE_W;
        }
    }
    if (num_loads >= LEAST_TERMS && num_chained >= LEAST_TERMS / 2 - 1 && num_chained <= num_loads)
        try_reductions(p, block);
    const struct block *b = block_at(f, block);
    for (uint32_t k = 0; num_phis >= LEAST_PHIS && b->preds.count == 2 && k < 2; k++)
        if (b->preds.at[k].block == block)
            try_phis(p, block, k);
}

/* A collector would not find a pointer that is only in a vector. */
static bool may_vectorise(const struct func *f, const struct pass_context *context)
{
    return context->features & HAS_VECTORS && func_promises(f, PROMISE_PLAIN_MEMORY) &&
           (func_promises(f, PROMISE_NO_COLLECTOR) || !may_call(f)) && !f->returns_twice &&
           !f->has_references && !f->has_roots && !f->has_guards;
}

unsigned ph_vectorise_straight_code(struct func *f, const struct pass_context *context)
{
    if (!may_vectorise(f, context))
        return 0;
    struct packer p = {.f = f, .context = context};
    for (block_index block = 0; block < f->blocks.count; block++)
        search_block(&p, block);
    if (p.packs.count > 1)
        ph_emit_packs(&p);
    return 0;
}
