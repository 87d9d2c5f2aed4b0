/* phial_ra_resolve(): the resolver, for a parallel copy that a client brings. */
#include "base/map.h"
#include "regalloc/overlap/resolve.h"

struct copy_request {
    phial_ra *ra;
    const phial_ra_parallel_copy *copy;
    edit_vec edits;
    uint32_t next_temp; /* the offset of the first byte that no temporary has */
};

static unsigned class_of_move(const phial_ra_parallel_copy *copy, uint32_t i)
{
    return copy->classes ? copy->classes[i] : copy->cls;
}

static bool is_place_of_class(const phial_ra_parallel_copy *copy, phial_ra_loc loc, unsigned cls)
{
    if (!is_reg(loc))
        return is_memory(loc);
    return phial_ra_index_of(loc) / PHIAL_RA_MAX_REGS == cls &&
           phial_ra_reg_of(loc) < copy->machine->classes[cls].num_regs;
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
        unsigned cls = class_of_move(copy, i);
        if (cls >= copy->machine->num_classes)
            cause = "is of a class that does not exist";
        else if (!is_place_of_class(copy, move.to, cls) ||
                 (!is_place_of_class(copy, move.from, cls) &&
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

static phial_ra_loc next_temp_of_request(void *owner, unsigned cls, uint32_t n)
{
    struct copy_request *request = owner;
    const phial_ra_class *class = &request->copy->machine->classes[cls];
    uint64_t offset = align_up(request->next_temp, spill_alignment(class));
    if (offset + class->spill_size > phial_ra_index_of(UINT32_MAX))
        ph_fail(&request->ra->fault, PHIAL_ERR_INPUT, NONE,
                "temporary %u of class %u is past the last slot", n, cls);
    request->next_temp = (uint32_t)offset + class->spill_size;
    return phial_ra_make_loc(PHIAL_RA_LOC_SLOT, (uint32_t)offset);
}

/* Returns a value for each move, which gives its class. */
static const phial_ra_value *validate_aliased_copy(phial_ra *ra, const phial_ra_parallel_copy *copy,
                                                   const struct bank *banks)
{
    const struct aliasing *aliasing = banks[copy->cls].aliasing;
    if (!aliasing)
        ph_fail(&ra->fault, PHIAL_ERR_INPUT, NONE,
                "the moves have classes, but no registers overlap in the file of class %u",
                copy->cls);
    if (phial_ra_kind_of(copy->temps[0]) != PHIAL_RA_LOC_SLOT)
        ph_fail(&ra->fault, PHIAL_ERR_INPUT, NONE, "the first temporary is not a slot");
    phial_ra_value *values = NEW_ZEROED(&ra->scratch, phial_ra_value, copy->num_moves);
    uint64_t written = 0;
    for (uint32_t i = 0; i < copy->num_moves; i++) {
        values[i].cls = (uint8_t)class_of_move(copy, i);
        if (!(aliasing->classes >> values[i].cls & 1))
            ph_fail(&ra->fault, PHIAL_ERR_INPUT, NONE, "move %u is in another file", i);
        if (written & units_of_loc(banks, copy->moves[i].to))
            ph_fail(&ra->fault, PHIAL_ERR_INPUT, NONE,
                    "move %u has a destination that overlaps an earlier one's", i);
        written |= units_of_loc(banks, copy->moves[i].to);
    }
    return values;
}

static void resolve_aliased_request(struct copy_request *request, const struct bank *banks,
                                    const struct move *moves)
{
    const phial_ra_parallel_copy *given = request->copy;
    struct aliased_copy copy = {.banks = banks,
                                .values = validate_aliased_copy(request->ra, given, banks),
                                .moves = moves,
                                .count = given->num_moves,
                                .temporary = next_temp_of_request,
                                .owner = request,
                                .model = {.inst = NONE}};
    uint64_t existing = low_bits(given->machine->classes[given->cls].num_regs);
    copy.spare = units_of_regs(banks[given->cls].aliasing->units, given->free_regs & existing);
    request->next_temp = phial_ra_index_of(given->temps[0]);
    ph_resolve_aliased(&request->ra->scratch, &copy, &request->edits);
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
    unsigned classes = given->classes ? (1u << given->machine->num_classes) - 1 : 1u << given->cls;
    if (given->machine->overlaps)
        ph_find_aliasing(arena, given->machine, classes, banks);
    if (given->classes || banks[given->cls].aliasing) {
        resolve_aliased_request(request, banks, moves);
        return;
    }
    struct parallel_copy copy = {
        .bank = &banks[given->cls],
        .moves = moves,
        .count = given->num_moves,
        .spare = given->free_regs,
        .cycle_temp = given->temps[0],
        .borrow_temp = given->temps[1],
        .model = {.inst = NONE, .cls = (uint8_t)given->cls},
    };
    resolve_copy(arena, &copy, &request->edits);
}

phial_status ph_ra_resolve(phial_ra *ra, const phial_ra_parallel_copy *copy,
                           const phial_ra_edit **edits, uint32_t *num_edits)
{
    struct copy_request request = {.ra = ra, .copy = copy};
    ph_arena_reset(&ra->scratch);
    phial_status status = ph_attempt(&ra->fault, resolve_request, &request);
    *edits = status == PHIAL_OK ? request.edits.at : NULL;
    *num_edits = status == PHIAL_OK ? request.edits.count : 0;
    return status;
}
