/* phial_ra_lower_phis(): out of SSA form, through conventional SSA.
 *
 * Method: every phi is first isolated, with a copy of each input at the end of its predecessor and
 * a copy of the result at the start of its block (Sreedhar et al., 1999). The phi and those input
 * copies never interfere, so they form one web. Webs are then joined across the copies, hottest
 * first (Boissinot et al., 2009). Since the copies are values like any other, one in a predecessor
 * that itself interferes with a member keeps that member out. The copies that are left between
 * different webs are put in order by the resolver.
 *
 *     @loop(%i):                   @loop(%p):   %i = %p
 *         %j = next %i                 %j = next %i
 *         -> @loop(%j), @exit          %q = %j;  -> @loop(%q), @exit
 *     @exit: ret %i                @exit: ret %i
 *
 * %p and %q are one web, which %j joins. %i is live beside %j and %q, so its copy stays.
 *
 * A web holds only values that a collector treats alike. A variable may be left with none of the
 * client's values to say what it is, so no copy is made before a safepoint that ends its block. */
#include "regalloc/analysis/webs.h"
#include "regalloc/extend/extend.h"
#include "regalloc/plan/resolve.h"

/* A parallel copy in the isolated function: its defs and uses alternate. */
struct copy_site {
    uint32_t first_operand, count;
    uint32_t inst, edge; /* where it goes in the client's function */
};

struct isolator {
    struct arena *arena;
    const phial_ra_func *client;
    const struct job *given; /* has its bare form */
    VEC(phial_ra_value) values;
    VEC(phial_ra_block) blocks;
    VEC(phial_ra_inst) insts;
    VEC(phial_ra_operand) operands;
    VEC(phial_ra_edge) edges;
    index_vec args;
    index_vec contents; /* for each value, the one that it is a copy of, or itself */
    VEC(struct affinity) affinities;
    VEC(struct copy_site) sites;
    VEC(struct pred) edge_blocks;         /* the edges that get a block of their own */
    bool *apart;                          /* the client's values that may not share a variable */
    value_id nulls[PHIAL_RA_MAX_CLASSES]; /* constants, for references that an edge leaves out */
    uint32_t *edges_from; /* for each block, the last block seen to have an edge to it */
};

enum { MAX_COPIES_IN_INST = UINT16_MAX / 2 };

/* The isolated phi that stands for the function's parameter `p`. */
static uint32_t isolated_phi(const struct isolator *iso, uint32_t p)
{
    return iso->given->func.num_values + p;
}

static uint32_t add_stand_in(struct isolator *iso, uint32_t like, uint32_t contents)
{
    VEC_PUSH(iso->arena, iso->values, (phial_ra_value){iso->given->func.values[like].cls, 0});
    VEC_PUSH(iso->arena, iso->contents, contents);
    return iso->values.count - 1;
}

static void start_inst(struct isolator *iso)
{
    VEC_PUSH(iso->arena, iso->insts, (phial_ra_inst){.first_operand = iso->operands.count});
    VEC_LAST(iso->blocks).num_insts++;
}

static void append_operand(struct isolator *iso, phial_ra_operand operand)
{
    VEC_PUSH(iso->arena, iso->operands, operand);
    VEC_LAST(iso->insts).num_operands++;
}

static void start_site(struct isolator *iso, inst_id inst, edge_id edge)
{
    VEC_PUSH(iso->arena, iso->sites, (struct copy_site){iso->operands.count, 0, inst, edge});
    start_inst(iso);
}

static void append_copy(struct isolator *iso, uint32_t to, uint32_t from, bool may_join,
                        float frequency)
{
    if (VEC_LAST(iso->sites).count == MAX_COPIES_IN_INST) {
        struct copy_site full = VEC_LAST(iso->sites);
        start_site(iso, full.inst, full.edge);
    }
    append_operand(iso, phial_ra_def(to));
    append_operand(iso, phial_ra_use(from));
    VEC_LAST(iso->sites).count++;
    if (may_join)
        VEC_PUSH(iso->arena, iso->affinities, (struct affinity){to, from, frequency});
}

static void start_block(struct isolator *iso, uint32_t first_param, uint32_t num_params)
{
    VEC_PUSH(iso->arena, iso->blocks,
             (phial_ra_block){.first_inst = iso->insts.count,
                              .first_param = first_param,
                              .num_params = num_params,
                              .first_edge = iso->edges.count});
}

static void append_edge(struct isolator *iso, uint32_t target)
{
    VEC_PUSH(iso->arena, iso->edges, (phial_ra_edge){target, iso->args.count});
    VEC_LAST(iso->blocks).num_edges++;
}

/* Adds `edge` to the current block, and the copies of its arguments to the current site. */
static void isolate_inputs(struct isolator *iso, edge_id edge, float frequency)
{
    const phial_ra_func *func = &iso->given->func;
    const phial_ra_block *target = &func->blocks[func->edges[edge].target];
    append_edge(iso, func->edges[edge].target);
    for (uint32_t p = 0; p < target->num_params; p++) {
        value_id param = func->params[target->first_param + p];
        value_id arg = func->args[func->edges[edge].first_arg + p], copy = NONE;
        bool may_join = arg != NONE && !iso->apart[arg] && are_alike(iso->client, arg, param);
        if (arg == NONE && is_reference(iso->client, param))
            arg = iso->nulls[func->values[param].cls];
        if (arg != NONE) {
            copy = add_stand_in(iso, param, iso->contents.at[arg]);
            append_copy(iso, copy, arg, may_join, frequency);
            VEC_PUSH(iso->arena, iso->affinities,
                     (struct affinity){copy, isolated_phi(iso, target->first_param + p),
                                       AFFINITY_BINDING});
        }
        VEC_PUSH(iso->arena, iso->args, copy);
    }
}

/* Whether the copies for `edge` cannot stand before the terminator of its block. */
static bool needs_edge_block(struct isolator *iso, const struct liveness *live, uint32_t b,
                             edge_id edge)
{
    const phial_ra_func *func = &iso->given->func;
    block_id target = func->edges[edge].target;
    bool needed = func->blocks[target].num_params &&
                  iso->client->insts[terminator_of(func, b)].flags & PHIAL_RA_SAFEPOINT;
    for (uint32_t p = 0; p < func->blocks[target].num_params; p++) {
        value_id arg = func->args[func->edges[edge].first_arg + p];
        needed |=
            iso->edges_from[target] == b || (arg != NONE && is_defined_by_terminator(live, arg, b));
    }
    iso->edges_from[target] = b;
    return needed;
}

static void append_inst(struct isolator *iso, inst_id i)
{
    const phial_ra_func *func = &iso->given->func;
    start_inst(iso);
    for (uint32_t k = 0; k < func->insts[i].num_operands; k++) {
        phial_ra_operand operand = func->operands[func->insts[i].first_operand + k];
        append_operand(iso,
                       is_def(operand) ? phial_ra_def(operand.value) : phial_ra_use(operand.value));
    }
}

static void isolate_block(struct isolator *iso, const struct liveness *live, block_id b)
{
    const phial_ra_func *func = &iso->given->func;
    const phial_ra_block *block = &func->blocks[b];
    start_block(iso, block->first_param, block->num_params);
    start_site(iso, block->first_inst, NONE);
    if (iso->given->flow.rank[b] == NONE)
        return;

    float frequency = iso->given->spans[b].frequency;
    for (uint32_t p = block->first_param; p < block->first_param + block->num_params; p++) {
        value_id param = func->params[p];
        if (live->values[param].first_use || iso->apart[param])
            append_copy(iso, param, isolated_phi(iso, p), !iso->apart[param], frequency);
    }
    inst_id last = terminator_of(func, b);
    for (uint32_t i = block->first_inst; i < last; i++)
        append_inst(iso, i);
    start_site(iso, last, NONE);
    for (edge_id edge = block->first_edge; edge < block->first_edge + block->num_edges; edge++) {
        if (needs_edge_block(iso, live, b, edge)) {
            append_edge(iso, func->num_blocks + iso->edge_blocks.count);
            VEC_PUSH(iso->arena, iso->edge_blocks, (struct pred){b, edge});
        } else {
            isolate_inputs(iso, edge, frequency);
        }
    }
    append_inst(iso, last);
}

static void keep_defs_apart(const phial_ra_func *func, const phial_ra_inst *inst, bool *apart)
{
    const phial_ra_operand *operands = func->operands + inst->first_operand;
    bool reads_late = false;
    for (uint32_t k = 0; k < inst->num_operands; k++)
        reads_late |=
            operands[k].role == PHIAL_RA_LATE_USE || operands[k].constraint == PHIAL_RA_ANYWHERE;
    for (uint32_t k = 0; k < inst->num_operands; k++)
        if (is_def(operands[k]) && (reads_late || operands[k].role == PHIAL_RA_EARLY_DEF ||
                                    edge_of_def(func, inst->first_operand + k)))
            apart[operands[k].value] = true;
}

/* A def that is written while its instruction still reads must not share a use's variable. A base,
 * and a def for one edge, must last where no operand shows it. */
static bool *find_values_apart(struct arena *arena, const phial_ra_func *func,
                               const struct liveness *live)
{
    bool *apart = NEW(arena, bool, func->num_values);
    for (value_id value = 0; value < func->num_values; value++)
        apart[value] = !live->values[value].def || live->values[value].flags & LIVE_INCOMING ||
                       is_pinned(func, value);
    for (value_id value = 0; value < func->num_values; value++)
        if (base_of(func, value) != NONE)
            apart[base_of(func, value)] = true;
    for (inst_id i = 0; i < func->num_insts; i++)
        if (func->insts[i].num_operands)
            keep_defs_apart(func, &func->insts[i], apart);
    return apart;
}

static void add_nulls(struct isolator *iso)
{
    const phial_ra_func *func = iso->client;
    memset(iso->nulls, 0xff, sizeof iso->nulls);
    for (uint32_t p = 0; p < func->num_params; p++) {
        value_id *null = &iso->nulls[func->values[func->params[p]].cls];
        if (*null == NONE && is_reference(func, func->params[p])) {
            *null = add_stand_in(iso, func->params[p], iso->values.count);
            VEC_LAST(iso->values).flags = PHIAL_RA_RECOMPUTE;
        }
    }
}

static phial_ra_func isolate_phis(struct isolator *iso, const struct liveness *live)
{
    const phial_ra_func *func = &iso->given->func;
    iso->apart = find_values_apart(iso->arena, iso->client, live);
    iso->edges_from = NEW_NONE(iso->arena, uint32_t, func->num_blocks);
    for (value_id value = 0; value < func->num_values; value++) {
        add_stand_in(iso, value, value);
        VEC_LAST(iso->values).flags = live->values[value].def ? 0 : PHIAL_RA_RECOMPUTE;
    }
    value_id *params = NEW(iso->arena, uint32_t, func->num_params);
    for (uint32_t p = 0; p < func->num_params; p++)
        params[p] = add_stand_in(iso, func->params[p], func->params[p]);
    add_nulls(iso);

    for (uint32_t b = 0; b < func->num_blocks; b++)
        isolate_block(iso, live, b);
    for (uint32_t i = 0; i < iso->edge_blocks.count; i++) {
        struct pred edge_block = iso->edge_blocks.at[i];
        start_block(iso, func->num_params, 0);
        start_site(iso, NONE, edge_block.edge);
        isolate_inputs(iso, edge_block.edge,
                       edge_frequency(iso->given, edge_block.block, edge_block.edge));
        start_inst(iso);
    }
    return (phial_ra_func){
        .machine = func->machine,
        .values = iso->values.at,
        .blocks = iso->blocks.at,
        .insts = iso->insts.at,
        .operands = iso->operands.at,
        .edges = iso->edges.at,
        .params = params,
        .args = iso->args.at,
        .num_values = iso->values.count,
        .num_blocks = iso->blocks.count,
        .num_insts = iso->insts.count,
        .num_operands = iso->operands.count,
        .num_edges = iso->edges.count,
        .num_params = func->num_params,
        .num_args = iso->args.count,
    };
}

struct sequencer {
    struct arena *arena;
    const uint32_t *variables;
    VEC(uint8_t) classes;
    uint32_t temps[PHIAL_RA_MAX_CLASSES]; /* a variable for breaking cycles, or NONE */
    VEC(phial_ra_copy) copies;
    VEC(struct move) moves;
    edit_vec edits;
};

static uint32_t variable_at(struct sequencer *q, phial_ra_loc loc, unsigned cls)
{
    if (phial_ra_kind_of(loc) == PHIAL_RA_LOC_SLOT)
        return phial_ra_index_of(loc);
    if (q->temps[cls] == NONE) {
        q->temps[cls] = q->classes.count;
        VEC_PUSH(q->arena, q->classes, (uint8_t)cls);
    }
    return q->temps[cls];
}

/* To the resolver, variables are slots on a machine with one free register: each copy comes out as
 * a reload and a store. */
static void sequence_site(struct sequencer *q, const phial_ra_operand *operands,
                          struct copy_site site, unsigned cls)
{
    q->moves.count = q->edits.count = 0;
    for (uint32_t i = 0; i < site.count; i++) {
        uint32_t to = q->variables[operands[site.first_operand + 2 * i].value];
        uint32_t from = q->variables[operands[site.first_operand + 2 * i + 1].value];
        if (q->classes.at[to] == cls)
            VEC_PUSH(q->arena, q->moves,
                     (struct move){phial_ra_make_loc(PHIAL_RA_LOC_SLOT, from),
                                   phial_ra_make_loc(PHIAL_RA_LOC_SLOT, to), NONE,
                                   PHIAL_RA_FOR_PHI});
    }
    if (q->moves.count == 0)
        return;
    const uint64_t one_register = 1;
    struct parallel_copy copy = {
        .bank = &(struct bank){.allocatable = one_register, .runs = &one_register},
        .moves = q->moves.at,
        .count = q->moves.count,
        .spare = one_register,
        .cycle_temp = phial_ra_make_loc(PHIAL_RA_LOC_STACK, 0),
    };
    resolve_copy(q->arena, &copy, &q->edits);
    for (uint32_t i = 0; i < q->edits.count; i += 2) {
        uint32_t from = variable_at(q, q->edits.at[i].from, cls);
        uint32_t to = variable_at(q, q->edits.at[i + 1].to, cls);
        VEC_PUSH(q->arena, q->copies, (phial_ra_copy){to, from, site.inst, site.edge});
    }
}

static phial_ra_lowering sequence_copies(const struct isolator *iso, const web_id *webs)
{
    uint32_t *variables = NEW_NONE(iso->arena, uint32_t, iso->values.count);
    struct sequencer q = {.arena = iso->arena, .variables = variables};
    memset(q.temps, 0xff, sizeof q.temps);
    VEC_START(q.arena, q.classes, iso->values.count + PHIAL_RA_MAX_CLASSES);
    for (value_id value = 0; value < iso->values.count; value++) {
        if (variables[webs[value]] == NONE) {
            variables[webs[value]] = q.classes.count;
            VEC_PUSH(q.arena, q.classes, iso->values.at[value].cls);
        }
        variables[value] = variables[webs[value]];
    }
    for (uint32_t i = 0; i < iso->sites.count; i++)
        for (unsigned cls = 0; cls < iso->given->func.machine->num_classes; cls++)
            sequence_site(&q, iso->operands.at, iso->sites.at[i], cls);
    for (uint32_t i = 0; i < q.copies.count; i++) {
        value_id null = iso->nulls[q.classes.at[q.copies.at[i].from]];
        if (null != NONE && q.copies.at[i].from == variables[null])
            q.copies.at[i].from = PHIAL_RA_NONE;
    }
    return (phial_ra_lowering){variables, q.classes.at, q.copies.at, q.classes.count,
                               q.copies.count};
}

struct lowering_request {
    phial_ra *ra;
    const phial_ra_func *func;
    phial_ra_lowering *lowering;
};

/* Leaves only what liveness can take. The client's copies become instructions like any other. */
static void make_bare(struct arena *arena, phial_ra_func *func)
{
    phial_ra_inst *insts = NEW_COPY(arena, phial_ra_inst, func->insts, func->num_insts);
    for (inst_id i = 0; i < func->num_insts; i++)
        insts[i].flags = 0;
    func->insts = insts;
    if (!(func->flags & PHIAL_RA_EXTENDED))
        return;
    phial_ra_operand *operands =
        NEW_COPY(arena, phial_ra_operand, func->operands, func->num_operands);
    for (operand_id k = 0; k < func->num_operands; k++)
        if (operands[k].constraint != PHIAL_RA_STACK)
            operands[k].constraint = PHIAL_RA_REG;
    func->operands = operands;
}

static void lower_request(void *argument)
{
    const struct lowering_request *request = argument;
    struct job given, isolated;
    struct liveness live;
    ph_job_start(&given, request->ra, request->func);
    make_bare(given.arena, &given.func);
    if (!ph_find_ssa_liveness(&given, &live))
        ph_job_refuse_non_ssa(&given);

    struct isolator iso = {.arena = given.arena, .client = request->func, .given = &given};
    phial_ra_func func = isolate_phis(&iso, &live);
    ph_job_start(&isolated, request->ra, &func);
    ph_find_liveness(&isolated, &live);
    const web_id *webs =
        ph_join_webs(&live, iso.contents.at, iso.affinities.at, iso.affinities.count);
    *request->lowering = sequence_copies(&iso, webs);
}

phial_status ph_ra_lower_phis(phial_ra *ra, const phial_ra_func *func, phial_ra_lowering *lowering)
{
    struct lowering_request request = {ra, func, lowering};
    *lowering = (phial_ra_lowering){0};
    ph_arena_reset(&ra->scratch);
    return ph_attempt(&ra->fault, lower_request, &request);
}
