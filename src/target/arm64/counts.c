/* The counts by which vectors are shifted.
 *
 * Ensures: one that no immediate can hold is a vector, as sshl and ushl want it: in every byte,
 *          modulo the lanes' width, and negated for a shift to the right.
 * Method:  it is made before the loops in which the count does not change, and shared there. */
#include "ir/edit.h"
#include "target/arm64/arm64.h"

static bool needs_counts(const struct func *f, const struct inst *inst)
{
    if (inst->op != OP_VSHL && inst->op != OP_VSHR && inst->op != OP_VSAR)
        return false;
    const struct inst *count = inst_at(f, inst->args[1]);
    return count->op != OP_CONST || count->bits % type_width(inst->type) == 0;
}

/* The instruction before which to make the counts of `shift`. */
static ref choose_place(const struct mach *m, ref shift)
{
    const struct flow *flow = m->flow;
    block_index defined = inst_at(m->f, inst_at(m->f, shift)->args[1])->block;
    ref place = shift;
    for (uint32_t loop = flow->loop_of[inst_at(m->f, shift)->block]; loop && defined != NONE;
         loop = flow->loops[loop].parent) {
        block_index host = flow->idom[flow->loops[loop].header];
        unsigned ending = terminator_of(m->f, host)->op;
        if ((ending != OP_JMP && ending != OP_JNZ) || !dominates(flow, defined, host) ||
            !dominates(flow, host, inst_at(m->f, place)->block))
            break;
        place = block_at(m->f, host)->last;
    }
    return place;
}

static ref build_counts(struct builder at, struct inst shift)
{
    ref n = build_with_const(at, OP_AND, TYPE_W, shift.args[1], type_width(shift.type) - 1);
    if (shift.op != OP_VSHL)
        n = build_unary(at, OP_NEG, TYPE_W, 0, TYPE_VOID, n);
    return build_unary(at, OP_VSPLAT, TYPE_B16, 0, TYPE_VOID, n);
}

void ph_arm64_spread_counts(const struct mach *m)
{
    struct func *f = m->f;
    struct map made[NUM_ACCESSES][2]; /* by lane and direction: from a block and a count */
    if (LIKELY(!f->has_vectors))
        return;
    memset(made, 0, sizeof made);
    for (uint32_t i = 0; i < m->flow->num_reached; i++) {
        FOR_INSTS (r, f, m->flow->order[i]) {
            struct inst shift = *inst_at(f, r);
            if (!needs_counts(f, &shift))
                continue;
            ref place = choose_place(m, r);
            uint32_t *counts =
                map_slot(m->arena, &made[lane_access(shift.type)][shift.op == OP_VSHL],
                         pair_key(inst_at(f, place)->block, shift.args[1]));
            if (*counts == NONE)
                *counts = build_counts(builder_before(f, place), shift);
            inst_at(f, r)->args[1] = *counts;
        }
    }
}
