/* From a loop's blocks to its graph.
 *
 * Every arm of every branch is computed, and a phi becomes selections that are nested as the
 * branches were. A location in memory is treated like a variable that is stored once, so stores on
 * both arms become one. That is allowed only if no path leaves it out: a vector loop cannot skip a
 * lane, and must touch nothing that the scalar one does not. */
#include "opt/vector/loop/plan.h"

enum { BRANCH_COST = 3, DIVISION_COST = 6, MOST_STRIDES = 3, MOST_DEPTH = 6 };

/* What is taken to be so, and is checked at run time. */
struct guesses {
    bool narrows;              /* a phi that is extended fits that extension */
    ref strides[MOST_STRIDES]; /* these are 1 */
    unsigned num_strides;
    ref found; /* another, whose being 1 might help */
};

/* Memory at the end of a block. The sets are of places, and hold on every path there. */
struct state {
    uint64_t touched, stored;
    uint64_t perhaps_stored;
    node_index *values; /* by place, for those that are `stored` */
};

struct translator {
    struct plan *plan;
    struct graph *g;
    struct func *f;
    const struct loop *shape;
    struct state states[MOST_LOOP_BLOCKS]; /* by rank within the loop, as are */
    node_index conditions[MOST_LOOP_BLOCKS];
    uint32_t position;
    bool has_stored;
    index_vec doubtful; /* the invariant loads that come after a store */
    struct guesses *guesses;
};

static uint32_t rank_of(const struct translator *t, block_index block)
{
    return t->plan->flow->rank[block] - t->shape->first;
}

static void set_node(struct translator *t, ref r, node_index n)
{
    *map_slot(t->g->arena, &t->plan->nodes, r) = n;
}

/* ---- Joins ---------------------------------------------------------------------------------- */

struct join {
    block_index block;
    const node_index *inputs; /* by predecessor */
    node_index from[MOST_LOOP_BLOCKS];
};

/* The bits of `n` as a float or as an integer, whichever `like` is. */
static node_index cast_like(struct graph *g, node_index n, enum type like)
{
    enum type from = is_float(like) ? twin_type(like) : node_at(g, n).type;
    if (is_float(like) == is_float(node_at(g, n).type))
        return n;
    return ph_make_node(
        g, (struct node){.op = OP_CAST, .type = twin_type(from), .from = from, .args = {n}});
}

static node_index value_on_edge(const struct translator *t, const struct join *join,
                                struct exit exit)
{
    struct edge edge = target_of(t->f, exit);
    if (edge.block == join->block)
        return join->inputs[edge.index];
    uint32_t rank = rank_of(t, edge.block);
    return rank < rank_of(t, join->block) ? join->from[rank] : 0;
}

/* What arrives at `block`. A way that does not lead there counts as the other way. */
static node_index join_inputs(struct translator *t, block_index block, const node_index *inputs)
{
    const struct flow *flow = t->plan->flow;
    struct join join = {block, inputs, {0}};
    uint32_t top = rank_of(t, flow->idom[block]);
    for (uint32_t rank = rank_of(t, block); rank-- > top;) {
        block_index from = flow->order[t->shape->first + rank];
        node_index yes = value_on_edge(t, &join, (struct exit){from, 0});
        node_index no = t->conditions[rank] ? value_on_edge(t, &join, (struct exit){from, 1}) : 0;
        if (yes && no) {
            no = cast_like(t->g, no, node_at(t->g, yes).type);
            enum type type = wider_type(node_at(t->g, yes).type, node_at(t->g, no).type);
            yes = make_blend(t->g, type, t->conditions[rank], yes, no);
        }
        join.from[rank] = yes ? yes : no;
    }
    return join.from[top];
}

static struct state join_states(struct translator *t, block_index block)
{
    struct state state = {.values = NEW(t->g->arena, node_index, MOST_LOCATIONS)};
    uint32_t count = block == t->plan->header ? 0 : block_at(t->f, block)->preds.count;
    const struct state *before[2 * MOST_LOOP_BLOCKS];
    for (uint32_t i = 0; i < count; i++) {
        before[i] = &t->states[rank_of(t, source_of(t->f, block, i).block)];
        state.touched = before[i]->touched & (i ? state.touched : UINT64_MAX);
        state.stored = before[i]->stored & (i ? state.stored : UINT64_MAX);
        state.perhaps_stored |= before[i]->perhaps_stored;
    }
    FOR_BITS (place, state.stored) {
        node_index inputs[2 * MOST_LOOP_BLOCKS];
        bool differ = false;
        for (uint32_t i = 0; i < count; i++) {
            inputs[i] = before[i]->values[place];
            differ |= inputs[i] != inputs[0];
        }
        state.values[place] = differ ? join_inputs(t, block, inputs) : before[0]->values[place];
        struct touch *stores = &t->plan->places.at[place].stores;
        if (differ)
            stores->turn = stores->last = ++t->position;
    }
    return state;
}

static node_index translate_phi(struct translator *t, ref phi)
{
    const struct inst *inst = inst_at(t->f, phi);
    node_index inputs[2 * MOST_LOOP_BLOCKS];
    for (uint32_t i = 0; i < inst->count; i++)
        inputs[i] = ph_operand_node(t->plan, *phi_input(t->f, phi, i), inst->type);
    return join_inputs(t, inst->block, inputs);
}

/* ---- Memory --------------------------------------------------------------------------------- */

/* Whether an invariant was loaded after a store, which the checks have yet to rule out. */
static bool is_doubtful(const struct translator *t, node_index n)
{
    bool *doubts = NEW_ZEROED(t->g->arena, bool, t->g->nodes.count);
    for (uint32_t i = 0; i < t->doubtful.count; i++)
        doubts[t->doubtful.at[i]] = true;
    for (node_index user = 1; user <= n; user++)
        for (unsigned i = 0; i < 3; i++)
            doubts[user] |= doubts[t->g->nodes.at[user].args[i]];
    return doubts[n];
}

/* The value from before the loop by which a counter is multiplied within `n`, or 0. */
static ref find_stride(const struct graph *g, node_index n, unsigned depth)
{
    struct node node = node_at(g, n), factor = node_at(g, node.args[1]);
    if (node.kind != NODE_LANEWISE || depth == 0)
        return 0;
    if (node.op == OP_MUL && node_at(g, node.args[0]).kind == NODE_LINEAR &&
        factor.kind == NODE_OUTER)
        return (ref)factor.number;
    ref stride = find_stride(g, node.args[0], depth - 1);
    return stride ? stride : find_stride(g, node.args[1], depth - 1);
}

/* Returns its index, or NONE. */
static uint32_t find_place(struct translator *t, ref access)
{
    struct plan *plan = t->plan;
    const struct inst *inst = inst_at(t->f, access);
    struct place own = {.size = (uint8_t)access_size(inst->sub), .access = access};
    node_index address = make_with_number(
        t->g, OP_ADD, TYPE_L, ph_operand_node(plan, inst->args[0], TYPE_L), (int32_t)inst->args[2]);
    if (!ph_read_linear(t->g, address, TYPE_L, &own.address) || !own.address.base ||
        !is_access_offset((uint64_t)own.address.offset) || own.address.step < -MOST_STEP ||
        own.address.step > MOST_STEP) {
        t->guesses->found = find_stride(t->g, address, MOST_DEPTH);
        refuse(plan, "an address does not move by a constant");
        return NONE;
    }
    for (uint32_t i = 0; i < plan->places.count; i++) {
        const struct place *other = &plan->places.at[i];
        if (other->address.base == own.address.base && other->size == own.size &&
            other->address.offset == own.address.offset && other->address.step == own.address.step)
            return i;
    }
    if (plan->places.count == MOST_LOCATIONS) {
        refuse(plan, "it is too large");
        return NONE;
    }
    VEC_PUSH(t->g->arena, plan->places, own);
    return plan->places.count - 1;
}

static void note_touch(struct translator *t, struct touch *touch)
{
    touch->last = ++t->position;
    touch->first = touch->first ? touch->first : touch->last;
}

/* It is made once, before the checks, and so must not be at an address that they would correct. */
static node_index load_invariant(struct translator *t, const struct place *place, struct node node)
{
    if (t->doubtful.count && is_doubtful(t, place->address.base))
        return refuse(t->plan, "a store may change an address");
    node.kind = NODE_SCALAR;
    node.op = OP_LOAD;
    node.args[0] = place->address.base;
    node.number = place->address.offset;
    node_index n = ph_intern_node(t->g, node);
    if (t->has_stored)
        VEC_PUSH(t->g->arena, t->doubtful, n);
    return n;
}

static node_index translate_load(struct translator *t, struct state *state, ref load)
{
    uint32_t index = find_place(t, load);
    if (index == NONE)
        return 0;
    struct place *place = &t->plan->places.at[index];
    const struct inst *inst = inst_at(t->f, load);
    enum access access = inst->type == TYPE_W && inst->sub == ACCESS_UW ? ACCESS_SW : inst->sub;
    if (state->stored & bit(index)) {
        note_touch(t, &place->stores);
        node_index n = cast_like(t->g, state->values[index], type_of_access(access));
        return is_narrow(access) ? make_extension(t->g, access, n) : n;
    }
    if (state->perhaps_stored & bit(index))
        return refuse(t->plan, "a store is conditional");
    note_touch(t, &place->loads);
    state->touched |= bit(index);
    struct node node = {.kind = NODE_LOADED,
                        .type = access == ACCESS_UW ? TYPE_L : type_of_access(access),
                        .sub = access,
                        .number = index,
                        .bounds = access_bounds(access)};
    return place->address.step ? ph_intern_node(t->g, node) : load_invariant(t, place, node);
}

static void translate_store(struct translator *t, struct state *state, ref store)
{
    uint32_t index = find_place(t, store);
    if (index == NONE)
        return;
    struct place *place = &t->plan->places.at[index];
    const struct inst *inst = inst_at(t->f, store);
    if (!place->address.step)
        refuse(t->plan, "each iteration stores to the same address");
    note_touch(t, &place->stores);
    place->stores.turn = place->stores.last;
    t->has_stored = true;
    state->values[index] = ph_operand_node(t->plan, inst->args[1], type_of_access(inst->sub));
    state->touched |= bit(index);
    state->stored |= bit(index);
    state->perhaps_stored |= bit(index);
}

static void finish_places(struct translator *t, const struct state *state)
{
    if (state->perhaps_stored & ~state->stored)
        refuse(t->plan, "a store is conditional");
    if (state->touched != low_bits(t->plan->places.count))
        refuse(t->plan, "a load is conditional");
    FOR_BITS (place, state->stored)
        t->plan->places.at[place].stored = state->values[place];
}

/* ---- The header's phis ---------------------------------------------------------------------- */

/* What each iteration adds to a phi, if that is invariant; or else 0. */
static node_index find_step(struct translator *t, ref phi)
{
    struct plan *plan = t->plan;
    enum type type = inst_at(t->f, phi)->type;
    node_index step = ph_number_node(t->g, type, 0);
    ref r = *phi_input(t->f, phi, !plan->entry);
    while (r != phi) {
        const struct inst *inst = inst_at(t->f, r);
        if (is_outside(t->f, plan->flow, plan->loop, r) || !op_is(inst->op, ADDS) ||
            !is_integer(type))
            return 0;
        bool is_first =
            inst->op == OP_ADD && is_outside(t->f, plan->flow, plan->loop, inst->args[0]);
        if (!is_outside(t->f, plan->flow, plan->loop, inst->args[!is_first]))
            return 0;
        step = make_binary(t->g, inst->op, type, step,
                           ph_operand_node(plan, inst->args[!is_first], type));
        r = inst->args[is_first];
    }
    return is_integer(type) ? step : 0;
}

/* A variable of 8 or 16 bits is a phi that is extended wherever it is read. */
static enum access find_extension(const struct translator *t, ref phi)
{
    FOR_LOOP_INSTS (r, t->f, t->plan->flow, t->plan->loop) {
        const struct inst *inst = inst_at(t->f, r);
        if (inst->op == OP_EXT && inst->args[0] == phi && !extends_word(inst))
            return inst->sub;
    }
    return ACCESS_L;
}

/* Whether `phi` only passes on what is computed without it. A longer cycle is found later. */
static bool is_recurrence(const struct translator *t, ref phi)
{
    struct func *f = t->f;
    struct map tainted = {0};
    *map_slot(t->g->arena, &tainted, phi) = 0;
    FOR_LOOP_INSTS (r, f, t->plan->flow, t->plan->loop) {
        struct inst *inst = inst_at(f, r);
        if (inst->op != OP_PHI || inst->block != t->plan->header)
            FOR_OPERANDS (operand, f, inst)
                if (map_get(&tainted, *operand) != NONE)
                    *map_slot(t->g->arena, &tainted, r) = 0;
    }
    return map_get(&tainted, *phi_input(f, phi, !t->plan->entry)) == NONE;
}

static void start_carried(struct translator *t, ref phi)
{
    struct plan *plan = t->plan;
    struct graph *g = t->g;
    enum type type = inst_at(t->f, phi)->type;
    struct carried carried = {.phi = phi, .role = ROLE_INDUCTION, .step = find_step(t, phi)};
    carried.start = ph_operand_node(plan, *phi_input(t->f, phi, plan->entry), type);
    if (carried.step) {
        node_index iteration = ph_linear_node(g, type, (struct linear){.step = 1});
        carried.value = make_binary(g, OP_ADD, type, carried.start,
                                    make_binary(g, OP_MUL, type, iteration, carried.step));
    } else {
        bool recurs = is_recurrence(t, phi);
        struct node node = {.kind = recurs ? NODE_PREVIOUS : NODE_CARRIED,
                            .type = type,
                            .number = plan->carried.count,
                            .bounds = type_bounds(type),
                            .carried = 1u << plan->carried.count};
        enum access access =
            t->guesses->narrows && type == TYPE_W ? find_extension(t, phi) : ACCESS_L;
        if (access != ACCESS_L) {
            node.bounds = access_bounds(access);
            require(plan, COND_EQ, type, make_extension(g, access, carried.start), carried.start);
        }
        carried.extension = access;
        carried.role = recurs ? ROLE_RECURRENCE : ROLE_REDUCTION;
        carried.value = ph_intern_node(g, node);
    }
    set_node(t, phi, carried.value);
    VEC_PUSH(g->arena, plan->carried, carried);
}

/* Returns whether each phi has the bounds that it was taken to have. */
static bool finish_carried(struct translator *t)
{
    struct plan *plan = t->plan;
    for (uint32_t i = 0; i < plan->carried.count; i++) {
        struct carried *carried = &plan->carried.at[i];
        carried->next = ph_operand_node(plan, *phi_input(t->f, carried->phi, !plan->entry),
                                        inst_at(t->f, carried->phi)->type);
        if (carried->role != ROLE_INDUCTION &&
            !is_within(bounds_at(t->g, carried->next), bounds_at(t->g, carried->value)))
            return false;
    }
    return true;
}

/* ---- Blocks --------------------------------------------------------------------------------- */

/* Addresses and counters are mostly free, and a test is one with its branch. */
static float scalar_cost(const struct translator *t, const struct inst *inst, node_index n)
{
    if (inst->op == OP_JNZ)
        return inst->block == t->plan->back_edge.block ? 1 : BRANCH_COST;
    if (inst->op == OP_PHI || inst->op == OP_JMP || node_at(t->g, n).kind == NODE_LINEAR)
        return 0;
    return inst->op == OP_DIV || inst->op == OP_SQRT ? DIVISION_COST : 1;
}

static void translate_block(struct translator *t, block_index block)
{
    struct plan *plan = t->plan;
    struct state state = join_states(t, block);
    float share = dominates(plan->flow, block, plan->back_edge.block) ? 1 : 0.5f;
    FOR_INSTS (r, t->f, block) {
        const struct inst *inst = inst_at(t->f, r);
        node_index n = 0;
        if (inst->op == OP_STORE)
            translate_store(t, &state, r);
        else if (inst->op == OP_JNZ)
            t->conditions[rank_of(t, block)] =
                ph_mask_of(t->g, ph_operand_node(plan, inst->args[0], TYPE_W));
        else if (inst->op == OP_LOAD)
            n = translate_load(t, &state, r);
        else if (inst->op == OP_PHI)
            n = block == plan->header ? map_get(&plan->nodes, r) : translate_phi(t, r);
        else if (inst->op != OP_JMP)
            n = ph_operation_node(plan, r);
        if (plan->refusal)
            return;
        set_node(t, r, n);
        plan->scalar_cost += share * scalar_cost(t, inst, n);
        plan->scalar_size++;
    }
    t->states[rank_of(t, block)] = state;
}

/* Returns false if it should be tried again without `narrows`. */
static bool translate(struct plan *plan, struct func *sketch, struct guesses *guesses)
{
    struct translator t = {.plan = plan,
                           .g = &plan->graph,
                           .f = plan->f,
                           .shape = &plan->flow->loops[plan->loop],
                           .guesses = guesses};
    ph_graph_init(t.g, ph_match_idiom, sketch, plan->context->scratch);
    for (unsigned i = 0; i < guesses->num_strides; i++) {
        enum type type = inst_at(t.f, guesses->strides[i])->type;
        node_index one = ph_number_node(t.g, type, 1);
        require(plan, COND_EQ, type, ph_operand_node(plan, guesses->strides[i], type), one);
        set_node(&t, guesses->strides[i], one);
    }
    FOR_PHIS (phi, t.f, plan->header)
        start_carried(&t, phi);
    for (uint32_t rank = t.shape->first; rank < t.shape->end && !plan->refusal; rank++)
        translate_block(&t, plan->flow->order[rank]);
    if (plan->refusal)
        return true;
    uint32_t latch = rank_of(&t, plan->back_edge.block);
    finish_places(&t, &t.states[latch]);
    plan->repeats =
        make_with_number(t.g, OP_XOR, TYPE_W, t.conditions[latch], plan->back_edge.succ ? -1 : 0);
    return finish_carried(&t);
}

/* In a nest of loops a variable stride mostly walks down a column. In a loop by itself, it is
 * mostly a parameter that is 1. */
bool ph_translate_loop(struct plan *plan, struct func *sketch)
{
    struct guesses guesses = {.narrows = true};
    for (const struct plan fresh = *plan;; *plan = fresh) {
        guesses.found = 0;
        if (!translate(plan, sketch, &guesses) && !plan->refusal && guesses.narrows)
            guesses.narrows = false;
        else if (guesses.found && guesses.num_strides < MOST_STRIDES &&
                 plan->flow->loops[plan->loop].depth == 1)
            guesses.strides[guesses.num_strides++] = guesses.found;
        else
            return !plan->refusal;
    }
}
