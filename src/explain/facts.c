/* The registers that are live into and out of each block.
 *
 * Method: the ranges say what is live as each instruction starts. A block's entry map is that of
 *         its first instruction, taken back over the edits before it. Its exit map joins its
 *         successors' entry maps, each taken back over the edge. */
#include "explain/facts.h"

#include "base/map.h"
#include "base/sort.h"
#include "regalloc/analysis/job.h"
#include "regalloc/names.h"

enum { MAX_REGISTERS = PHIAL_RA_MAX_CLASSES * PHIAL_RA_MAX_REGS };

/* A register map that is being worked out. */
struct draft {
    uint64_t held[PHIAL_RA_MAX_CLASSES];
    uint32_t values[MAX_REGISTERS]; /* by register index, where it is held */
};

const char *ph_reason_phrase(phial_ra_reason reason)
{
    static const char *const phrases[NUM_REASONS] = {
        [PHIAL_RA_FOR_OPERAND] = "an operand needs it there",
        [PHIAL_RA_FOR_TIE] = "a tied result would overwrite it",
        [PHIAL_RA_FOR_CLOBBER] = "a call or clobber takes its register",
        [PHIAL_RA_FOR_PRESSURE] = "it makes way for other values",
        [PHIAL_RA_FOR_PHI] = "a phi takes it from there",
        [PHIAL_RA_FOR_EDGE] = "the next block expects it there",
        [PHIAL_RA_FOR_COPY] = "a copy was not coalesced",
        [PHIAL_RA_FOR_CYCLE] = "it breaks a cycle of moves",
        [PHIAL_RA_FOR_BORROW] = "a register is borrowed",
    };
    return phrases[reason];
}

void ph_put_location(struct buffer *out, const phial_ra_machine *machine, phial_ra_loc loc)
{
    put_text(out, ph_ra_loc_name(machine, loc).text);
}

static void hold(struct draft *draft, phial_ra_loc loc, value_id value)
{
    if (!is_reg(loc) || value == NONE)
        return;
    draft->held[phial_ra_index_of(loc) / PHIAL_RA_MAX_REGS] |= reg_mask(loc);
    draft->values[phial_ra_index_of(loc)] = value;
}

/* Returns the value that `loc` held, or NONE. */
static uint32_t release(struct draft *draft, phial_ra_loc loc)
{
    uint32_t index = phial_ra_index_of(loc);
    if (!is_reg(loc) || !(draft->held[index / PHIAL_RA_MAX_REGS] & reg_mask(loc)))
        return NONE;
    draft->held[index / PHIAL_RA_MAX_REGS] &= ~reg_mask(loc);
    return draft->values[index];
}

static void undo_edits(struct draft *draft, const phial_ra_edit *edits, uint32_t first,
                       uint32_t end)
{
    uint32_t lent = NONE; /* the contents of a borrowed register, while they are in memory */
    while (end-- > first) {
        const phial_ra_edit *edit = &edits[end];
        uint32_t needed = release(draft, edit->to);
        if (edit->value != NONE)
            hold(draft, edit->from, edit->value);
        else if (edit->kind == PHIAL_RA_RELOAD)
            lent = needed;
        else
            hold(draft, edit->from, edit->kind == PHIAL_RA_STORE ? lent : needed);
    }
}

static struct register_map finish_map(struct arena *arena, struct draft *draft)
{
    uint32_t count = 0;
    for (unsigned cls = 0; cls < PHIAL_RA_MAX_CLASSES; cls++)
        count += draft->held[cls] ? count_bits(draft->held[cls]) : 0;
    struct held_value *held = NEW(arena, struct held_value, count), *next = held;
    for (unsigned cls = 0; cls < PHIAL_RA_MAX_CLASSES; cls++) {
        FOR_BITS (reg, draft->held[cls])
            *next++ = (struct held_value){draft->values[cls * PHIAL_RA_MAX_REGS + reg],
                                          phial_ra_reg_loc(cls, reg)};
        draft->held[cls] = 0;
    }
    return (struct register_map){held, count};
}

static const struct register_map *find_entries(struct arena *arena, const phial_ra_func *func,
                                               const phial_ra_result *result,
                                               const struct facts *facts)
{
    uint64_t *starts = NEW(arena, uint64_t, facts->num_ranges);
    uint32_t num_starts = 0;
    for (uint32_t i = 0; i < facts->num_ranges; i++)
        if (is_reg(facts->ranges[i].loc))
            starts[num_starts++] = pair_key(facts->ranges[i].first_inst, i);
    ph_sort_words(arena, starts, num_starts);

    /* For each register, the range that lasts longest of those that have started. */
    phial_ra_range longest[MAX_REGISTERS];
    uint32_t num_regs = func->machine->num_classes * PHIAL_RA_MAX_REGS;
    memset(longest, 0, num_regs * sizeof *longest);
    struct register_map *maps = NEW(arena, struct register_map, func->num_blocks);
    struct draft draft = {0};
    for (uint32_t b = 0, next = 0, edit = 0; b < func->num_blocks; b++) {
        inst_id inst = func->blocks[b].first_inst;
        for (; next < num_starts && starts[next] >> 32 <= inst; next++) {
            phial_ra_range range = facts->ranges[(uint32_t)starts[next]];
            if (range.end_inst > longest[phial_ra_index_of(range.loc)].end_inst)
                longest[phial_ra_index_of(range.loc)] = range;
        }
        for (uint32_t reg = 0; reg < num_regs; reg++)
            if (longest[reg].end_inst > inst)
                hold(&draft, longest[reg].loc, longest[reg].value);
        while (edit < result->num_edits && result->edits[edit].inst < inst)
            edit++;
        uint32_t first_edit = edit;
        while (edit < result->num_edits && result->edits[edit].inst == inst)
            edit++;
        undo_edits(&draft, result->edits, first_edit, edit);
        maps[b] = finish_map(arena, &draft);
    }
    return maps;
}

/* Adds to `draft` what the target of `edge` needs, calling each parameter by its argument.
 * `param_index` gives the last place of each value among the function's parameters, or NONE. */
static void enter_edge(struct draft *draft, const phial_ra_func *func, phial_ra_edge edge,
                       struct register_map entry, const uint32_t *param_index)
{
    const phial_ra_block *target = &func->blocks[edge.target];
    for (uint32_t i = 0; i < entry.count; i++) {
        uint32_t value = entry.at[i].value, param = param_index[value] - target->first_param;
        hold(draft, entry.at[i].reg,
             param < target->num_params ? func->args[edge.first_arg + param] : value);
    }
}

static const struct register_map *find_exits(struct arena *arena, const phial_ra_func *func,
                                             const phial_ra_result *result, const struct flow *flow,
                                             const struct register_map *entries)
{
    uint32_t *param_index = NEW_NONE(arena, uint32_t, func->num_values);
    for (uint32_t p = 0; p < func->num_params; p++)
        param_index[func->params[p]] = p;

    struct register_map *maps = NEW(arena, struct register_map, func->num_blocks);
    struct draft joined = {0}, along = {0};
    for (uint32_t b = 0, split = 0; b < func->num_blocks; b++) {
        const phial_ra_block *block = &func->blocks[b];
        edge_id end_edge = block->first_edge + (flow->rank[b] == NONE ? 0 : block->num_edges);
        for (edge_id e = block->first_edge; e < end_edge; e++) {
            enter_edge(&along, func, func->edges[e], entries[func->edges[e].target], param_index);
            if (split < result->num_splits && result->splits[split].edge == e) {
                phial_ra_split own = result->splits[split++];
                undo_edits(&along, result->edge_edits, own.first_edit,
                           own.first_edit + own.num_edits);
            }
            for (unsigned cls = 0; cls < func->machine->num_classes; cls++)
                FOR_BITS (reg, along.held[cls])
                    hold(&joined, phial_ra_reg_loc(cls, reg),
                         release(&along, phial_ra_reg_loc(cls, reg)));
        }
        maps[b] = finish_map(arena, &joined);
    }
    return maps;
}

struct inquiry {
    phial_ra *ra;
    const phial_ra_func *func;
    struct job job;
};

static void find_flow(void *argument)
{
    struct inquiry *inquiry = argument;
    ph_job_start(&inquiry->job, inquiry->ra, inquiry->func);
}

struct facts ph_find_facts(phial_ra *ra, const phial_ra_func *func, const phial_ra_result *result,
                           struct arena *arena)
{
    struct facts facts;
    struct inquiry inquiry = {.ra = ra, .func = func};
    phial_status status = phial_ra_ranges(ra, func, result, &facts.ranges, &facts.num_ranges);
    if (status != PHIAL_OK || (status = ph_attempt(&ra->fault, find_flow, &inquiry)) != PHIAL_OK)
        ph_fail(arena->fault, status, NONE, "%s", phial_ra_error(ra));
    facts.ranges = NEW_COPY(arena, phial_ra_range, facts.ranges, facts.num_ranges);
    facts.entry = find_entries(arena, func, result, &facts);
    facts.exit = find_exits(arena, func, result, &inquiry.job.flow, facts.entry);
    return facts;
}
