/* The form of a result's stack maps. Whether they are true and complete is for values.c to prove.
 */
#include "regalloc/check/check.h"

static const char *check_root(const struct checker *checker, const phial_ra_inst *inst,
                              phial_ra_root root)
{
    const phial_ra_func *func = checker->func;
    if (root.value >= func->num_values || !is_reference(func, root.value))
        return "its value is not a reference";
    if (phial_ra_kind_of(root.loc) == PHIAL_RA_LOC_CONSTANT)
        return "that is neither a register nor memory";
    if (phial_ra_kind_of(root.loc) == PHIAL_RA_LOC_REG && inst->flags & PHIAL_RA_ROOTS_IN_MEMORY)
        return "the safepoint wants its roots in memory";
    value_id base = base_of(func, root.value);
    if (base == NONE && root.base)
        return "it has a base, but is not interior";
    if (base != NONE && ph_check_whereabouts(checker, root.base, base))
        return "it is interior, and its base has no place";
    return ph_check_whereabouts(checker, root.loc, root.value);
}

static void check_stack_map(const struct checker *checker, const phial_ra_stack_map *map)
{
    const phial_ra_result *result = checker->result;
    if ((uint64_t)map->first_root + map->num_roots > result->num_roots)
        CHECK_FAIL(checker, map->inst, "instruction %u has more roots than the result holds",
                   map->inst);
    for (uint32_t i = 0; i < map->num_roots; i++) {
        const phial_ra_root *root = &result->roots[map->first_root + i];
        const char *why = check_root(checker, &checker->func->insts[map->inst], *root);
        if (!why && i > 0 && root->loc <= root[-1].loc)
            why = "it is listed twice, or out of order";
        if (why)
            CHECK_FAIL(checker, map->inst, "instruction %u has the root %s, but %s", map->inst,
                       CHECK_NAME(checker, root->loc), why);
    }
}

void ph_check_stack_maps(struct checker *checker)
{
    const phial_ra_func *func = checker->func;
    const phial_ra_result *result = checker->result;
    if ((result->num_stack_maps && !result->stack_maps) || (result->num_roots && !result->roots))
        CHECK_FAIL(checker, NONE, "one of the result's arrays is missing");
    if (func->flags & PHIAL_RA_EXTENDED)
        checker->map_of = NEW_ZEROED(checker->arena, const phial_ra_stack_map *, func->num_insts);

    uint32_t next = 0;
    for (block_id b = 0; checker->map_of && b < func->num_blocks; b++) {
        inst_id first = func->blocks[b].first_inst;
        for (inst_id i = first; i < first + func->blocks[b].num_insts; i++) {
            if (!(func->insts[i].flags & PHIAL_RA_SAFEPOINT) || checker->graph.rank[b] == NONE)
                continue;
            if (next == result->num_stack_maps || result->stack_maps[next].inst != i)
                CHECK_FAIL(checker, i,
                           "instruction %u is a safepoint, but the next stack map is not its own",
                           i);
            check_stack_map(checker, checker->map_of[i] = &result->stack_maps[next++]);
        }
    }
    if (next < result->num_stack_maps)
        CHECK_FAIL(checker, NONE, "stack map %u is not that of a reachable safepoint", next);
}
