/* phial_ra_resolve(): the resolver, for a parallel copy that a client brings. */
#include "base/map.h"
#include "regalloc/plan/resolve.h"

struct copy_request {
    phial_ra *ra;
    const phial_ra_parallel_copy *copy;
    edit_vec edits;
};

static bool is_place_of_class(const phial_ra_parallel_copy *copy, phial_ra_loc loc)
{
    if (!is_reg(loc))
        return is_memory(loc);
    return phial_ra_index_of(loc) / PHIAL_RA_MAX_REGS == copy->cls &&
           phial_ra_reg_of(loc) < copy->machine->classes[copy->cls].num_regs;
}

static void validate_copy(phial_ra *ra, const phial_ra_parallel_copy *copy)
{
    ph_ra_validate_machine(ra, copy->machine);
    if (copy->cls >= copy->machine->num_classes)
        ph_fail(&ra->fault, PHIAL_ERR_INPUT, NONE, "class %u does not exist", copy->cls);
    if (copy->num_moves > PHIAL_RA_MAX_ITEMS || (copy->num_moves && !copy->moves))
        ph_fail(&ra->fault, PHIAL_ERR_INPUT, NONE, "the moves are missing, or are too many");
    if (!is_memory(copy->temps[0]) || !is_memory(copy->temps[1]) ||
        copy->temps[0] == copy->temps[1])
        ph_fail(&ra->fault, PHIAL_ERR_INPUT, NONE, "the temporaries are not two places in memory");

    struct map writers = {0};
    for (uint32_t i = 0; i < copy->num_moves; i++) {
        phial_ra_move move = copy->moves[i];
        const char *cause = NULL;
        if (!is_place_of_class(copy, move.to) ||
            (!is_place_of_class(copy, move.from) &&
             phial_ra_kind_of(move.from) != PHIAL_RA_LOC_CONSTANT))
            cause = "names a place that is neither memory nor a register of the class";
        else if (move.from == copy->temps[0] || move.from == copy->temps[1] ||
                 move.to == copy->temps[0] || move.to == copy->temps[1])
            cause = "names a temporary";
        else if (map_get(&writers, move.to) != NONE)
            cause = "has the same destination as an earlier one";
        if (cause)
            ph_fail(&ra->fault, PHIAL_ERR_INPUT, NONE, "move %u %s", i, cause);
        *map_slot(&ra->scratch, &writers, move.to) = i;
    }
}

static void resolve_request(void *argument)
{
    struct copy_request *request = argument;
    const phial_ra_parallel_copy *given = request->copy;
    struct arena *arena = &request->ra->scratch;
    validate_copy(request->ra, given);

    struct bank banks[PHIAL_RA_MAX_CLASSES];
    ph_prepare_banks(request->ra, given->machine, banks);
    struct move *moves = NEW(arena, struct move, given->num_moves);
    for (uint32_t i = 0; i < given->num_moves; i++)
        moves[i] = (struct move){given->moves[i].from, given->moves[i].to, i, PHIAL_RA_FOR_PHI};
    struct parallel_copy copy = {
        .bank = &banks[given->cls],
        .moves = moves,
        .count = given->num_moves,
        .spare = given->free_regs,
        .cycle_temp = given->temps[0],
        .borrow_temp = given->temps[1],
        .model = {.inst = NONE, .cls = (uint8_t)given->cls},
    };
    ph_resolve_copy(arena, &copy, &request->edits);
}

phial_status ph_ra_resolve(phial_ra *ra, const phial_ra_parallel_copy *copy,
                           const phial_ra_edit **edits, uint32_t *num_edits)
{
    struct copy_request request = {ra, copy, {0}};
    ph_arena_reset(&ra->scratch);
    phial_status status = ph_attempt(&ra->fault, resolve_request, &request);
    *edits = status == PHIAL_OK ? request.edits.at : NULL;
    *num_edits = status == PHIAL_OK ? request.edits.count : 0;
    return status;
}
