/* Stack maps, and registers that would not survive.
 *
 * Needs:   a result in which no place holds a reference and anything else at once.
 * Ensures: each reachable safepoint has a map of every place that a reference will be read from.
 * Method:  the allocator is bound by neither the collector nor the edges' clobbers, so what is live
 *          stays where it is best off. A register that is live through an edge's clobbers, or has a
 *          reference where the collector cannot reach it, is then sheltered in a slot:
 *
 *   + store slot(8) <- rbx          Only %a, which the handler reads, pays. Values that are in
 *     invoke -> @next, @handler     other callee-saved registers stay there for @next.
 *   @handler:
 *   + reload rbx <- slot(8)
 *     use %a[rbx] */
#include "base/sort.h"
#include "regalloc/extend/shelter_stores.h"
#include "regalloc/plan/plan.h"

/* Survivors, with each place once for each site. */
struct census {
    VEC(uint64_t) keys; /* a site above a location; sorted */
    struct map values;  /* by key */
};

struct shelterer {
    struct extended_result *extended;
    const phial_ra_func *func;
    struct edit_list edits;
    survivor_vec needs; /* of stores, by the instructions that they must precede */
    struct map slots;   /* by shelter_key() */
    uint32_t align;     /* the most that any value asks for */
    inst_id inst;       /* that the latest shelter is for */
    block_id block;     /* of the latest site */
};

static struct census take_census(const struct extended_result *extended)
{
    struct arena *arena = extended->job->arena;
    survivor_vec survivors = ph_trace_survivors(extended->job, extended);
    struct census census = {0};
    for (uint32_t i = 0; i < survivors.count; i++) {
        uint64_t key = pair_key(survivors.at[i].site, survivors.at[i].loc);
        value_id *value = map_slot(arena, &census.values, key);
        if (*value == NONE)
            VEC_PUSH(arena, census.keys, key);
        *value = MIN(*value, survivors.at[i].value);
    }
    ph_sort_words(arena, census.keys.at, census.keys.count);
    return census;
}

static struct survivor nth_survivor(const struct census *census, uint32_t n)
{
    uint64_t key = census->keys.at[n];
    return (struct survivor){(gap_id)(key >> 32), (phial_ra_loc)key, map_get(&census->values, key)};
}

/* ---- Shelter -------------------------------------------------------------------------------- */

/* As a rule a register has one shelter, for all its values. */
static uint64_t shelter_key(const struct shelterer *s, inst_id inst, phial_ra_loc reg)
{
    return pair_key(s->func->flags & PHIAL_RA_PRIVATE_SLOTS ? inst : 0, reg);
}

static phial_ra_loc shelter_of(struct shelterer *s, phial_ra_loc reg, value_id value)
{
    const struct job *job = s->extended->job;
    phial_ra_result *result = s->extended->result;
    phial_ra_loc *slot = map_slot(job->arena, &s->slots, shelter_key(s, s->inst, reg));
    if (*slot == NONE) {
        const phial_ra_class *cls = &s->func->machine->classes[s->func->values[value].cls];
        uint32_t align = MAX(spill_alignment(cls), s->align);
        uint64_t offset = align_up(result->frame_size, align);
        result->frame_align = MAX(result->frame_align, align);
        set_frame_size(&job->ra->fault, result, offset + cls->spill_size);
        *slot = phial_ra_make_loc(PHIAL_RA_LOC_SLOT, (uint32_t)offset);
    }
    return *slot;
}

static void add_shelter_edit(struct shelterer *s, struct survivor survivor, gap_id gap,
                             enum edit_stage stage)
{
    struct move move = {survivor.loc, shelter_of(s, survivor.loc, survivor.value), survivor.value,
                        PHIAL_RA_FOR_CLOBBER};
    if (stage == EDIT_UNSHELTER)
        SWAP(phial_ra_loc, move.from, move.to);
    phial_ra_edit model = {.cls = s->func->values[survivor.value].cls};
    ph_list_edit(&s->edits, gap, stage, make_edit(model, move));
}

/* A shelter that serves one instruction alone is filled there. */
static void need_shelter(struct shelterer *s, struct survivor survivor, inst_id inst)
{
    s->inst = survivor.site = inst;
    if (s->func->flags & PHIAL_RA_PRIVATE_SLOTS)
        add_shelter_edit(s, survivor, inst, EDIT_SHELTER);
    else
        VEC_PUSH(s->extended->job->arena, s->needs, survivor);
}

/* Sites come in order. */
static void shelter_on_edge(struct shelterer *s, struct survivor survivor)
{
    while (gap_on_edge(s->func, s->extended->job->flow.first_succ[s->block + 1]) <= survivor.site)
        s->block++;
    need_shelter(s, survivor, terminator_of(s->func, s->block));
    add_shelter_edit(s, survivor, survivor.site, EDIT_UNSHELTER);
}

/* Likewise. */
static void shelter_at_safepoint(struct shelterer *s, struct survivor survivor)
{
    while (terminator_of(s->func, s->block) < survivor.site)
        s->block++;
    need_shelter(s, survivor, survivor.site);
    const phial_ra_block *block = &s->func->blocks[s->block];
    if (survivor.site < terminator_of(s->func, s->block))
        add_shelter_edit(s, survivor, survivor.site + 1, EDIT_UNSHELTER);
    else
        for (edge_id e = block->first_edge; e < block->first_edge + block->num_edges; e++)
            add_shelter_edit(s, survivor, gap_on_edge(s->func, e), EDIT_UNSHELTER);
}

/* Whoever looks for a reference during `inst` must now look in its shelter. */
static void redirect(const struct shelterer *s, inst_id inst, value_id value, phial_ra_loc *loc)
{
    if (s->func->insts[inst].flags & PHIAL_RA_ROOTS_IN_MEMORY && is_reference(s->func, value) &&
        is_reg(*loc))
        *loc = map_get(&s->slots, shelter_key(s, inst, *loc));
}

static void redirect_to_shelters(const struct shelterer *s)
{
    const phial_ra_func *func = s->func;
    for (inst_id i = 0; i < func->num_insts; i++) {
        operand_id first = func->insts[i].first_operand;
        for (operand_id k = first; k < first + func->insts[i].num_operands; k++)
            if (func->operands[k].constraint == PHIAL_RA_ANYWHERE)
                redirect(s, i, func->operands[k].value, &s->extended->locs[k]);
    }
    const struct map *bases = &s->extended->bases;
    for (uint32_t i = 0; i < bases->capacity; i++) {
        struct map_entry *base = &bases->entries[i];
        if (base->taken)
            redirect(s, (inst_id)(base->key >> 32), (value_id)base->key, &base->value);
    }
}

/* Shelters the survivors of edges, or else those of safepoints. Returns whether there were any. */
static bool shelter_survivors(struct extended_result *extended, const struct census *census,
                              bool on_edges)
{
    const phial_ra_func *func = &extended->job->func;
    struct shelterer s = {.extended = extended, .func = func, .edits.job = extended->job};
    for (value_id value = 0; func->sizes && value < func->num_values; value++)
        s.align = MAX(s.align, func->sizes[value].align);
    for (uint32_t n = 0; n < census->keys.count; n++) {
        struct survivor survivor = nth_survivor(census, n);
        if (on_edges != (survivor.site >= func->num_insts) || !is_reg(survivor.loc))
            continue;
        if (on_edges)
            shelter_on_edge(&s, survivor);
        else if (func->insts[survivor.site].flags & PHIAL_RA_ROOTS_IN_MEMORY)
            shelter_at_safepoint(&s, survivor);
    }
    if (s.needs.count == 0 && s.edits.edits.count == 0)
        return false;
    survivor_vec stores = ph_place_shelter_stores(extended, s.needs);
    for (uint32_t n = 0; n < stores.count; n++)
        add_shelter_edit(&s, stores.at[n], stores.at[n].site, EDIT_SHELTER);
    if (!on_edges)
        redirect_to_shelters(&s);
    ph_list_edits_of(&s.edits, extended->result);
    ph_install_edits(&s.edits, extended->result);
    return true;
}

/* ---- Stack maps ----------------------------------------------------------------------------- */

static void write_stack_maps(const struct extended_result *extended, const struct census *census)
{
    const struct job *job = extended->job;
    const phial_ra_func *func = &job->func;
    phial_ra_root *roots = NEW(&job->ra->output, phial_ra_root, census->keys.count);
    VEC(phial_ra_stack_map) maps = {0};
    uint32_t n = 0;
    for (block_id b = 0; b < func->num_blocks; b++) {
        for (inst_id i = func->blocks[b].first_inst; i <= terminator_of(func, b); i++) {
            if (!(func->insts[i].flags & PHIAL_RA_SAFEPOINT) || job->flow.rank[b] == NONE)
                continue;
            uint32_t first = n;
            for (; n < census->keys.count && census->keys.at[n] >> 32 == i; n++) {
                struct survivor survivor = nth_survivor(census, n);
                value_id base = base_of(func, survivor.value);
                roots[n] = (phial_ra_root){
                    survivor.loc, base == NONE ? 0 : map_get(&extended->bases, pair_key(i, base)),
                    survivor.value};
            }
            VEC_PUSH(&job->ra->output, maps, (phial_ra_stack_map){i, first, n - first});
        }
    }
    extended->result->stack_maps = maps.at;
    extended->result->num_stack_maps = maps.count;
    extended->result->roots = roots;
    extended->result->num_roots = n;
}

void ph_find_roots(struct extended_result *extended)
{
    const phial_ra_func *func = &extended->job->func;
    if (!func->edge_clobbers && !ph_has_safepoint(func))
        return;
    struct census census = take_census(extended);
    if (shelter_survivors(extended, &census, true))
        census = take_census(extended);
    if (shelter_survivors(extended, &census, false))
        census = take_census(extended);
    write_stack_maps(extended, &census);
}
