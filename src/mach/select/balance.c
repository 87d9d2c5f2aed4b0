/* Shortening the critical path through chains of one associative integer operation.
 *
 * Needs:   use counts and epochs.
 * Ensures: the same values, use counts and number of instructions.
 * Method:  each value of a block gets the cycle at which it would be ready with unlimited hardware.
 *          Where (a + b) + c would wait for a, and c is ready long before, it becomes a + (b + c).
 *          What a loop carries round, except its counters, counts as late. */
#include "mach/select/balance.h"
#include "ir/debug/variables.h"

enum { CARRIED_DELAY = 16, LEAST_LEAD = 4, MAX_REGROUPINGS = 4 };

struct balancer {
    struct selector *s;
    block_index block;
    uint32_t *ready; /* by instruction; only those of this block are set */
};

static uint32_t ready_at(const struct balancer *b, ref r)
{
    return b->s->insts[r].block == b->block ? b->ready[r] : 0;
}

static void time_inst(struct balancer *b, ref r)
{
    static const uint8_t extra_latency[NUM_OPS] = {
        [OP_LOAD] = 3, [OP_MUL] = 2, [OP_MULH] = 3, [OP_UMULH] = 3};
    struct inst *inst = inst_at(b->s->f, r);
    uint32_t start = 0;
    FOR_OPERANDS (operand, b->s->f, inst)
        start = MAX(start, ready_at(b, *operand));
    b->ready[r] = start + 1 + extra_latency[inst->op];
}

/* Regroups `r` with its later operand, and returns that operand; or returns 0. */
static ref regroup(struct balancer *b, ref r)
{
    struct selector *s = b->s;
    struct inst *outer = inst_at(s->f, r);
    unsigned side = ready_at(b, outer->args[1]) > ready_at(b, outer->args[0]);
    ref moved = outer->args[side], early = outer->args[!side];
    struct inst *inner = inst_at(s->f, moved);
    if (inner->op != outer->op || inner->type != outer->type || s->usage[moved].count != 1 ||
        s->usage[moved].epoch != s->usage[r].epoch)
        return 0;
    side = ready_at(b, inner->args[1]) > ready_at(b, inner->args[0]);
    ref late = inner->args[side], other = inner->args[!side];
    if (ready_at(b, early) + LEAST_LEAD > ready_at(b, late) || s->insts[other].op == OP_CONST)
        return 0;
    outer->args[0] = late;
    outer->args[1] = moved;
    inner->args[0] = other;
    inner->args[1] = early;
    outer->sub = inner->sub = 0; /* in this order they may wrap */
    ph_inst_unlink(s->f, moved);
    ph_inst_insert(s->f, r, moved);
    forget_value(s->f, moved);
    take_position(&s->usage[moved], &s->usage[r]);
    return moved;
}

/* An address keeps its shape, for the sake of folding. A part of a sum may point outside its
 * object, but it lives within one epoch, where no collector runs. */
static bool may_regroup(const struct selector *s, ref r)
{
    const struct inst *inst = &s->insts[r];
    return is_associative(inst) && s->usage[r].flags & USED_AS_DATA;
}

void ph_balance_chains(struct selector *s, const index_vec *blocks)
{
    struct balancer b = {.s = s, .ready = NEW(s->arena, uint32_t, s->f->insts.count)};
    for (uint32_t i = 0; i < blocks->count; i++) {
        b.block = blocks->at[i];
        bool is_header = is_loop_header(s->m->flow, b.block);
        FOR_INSTS (r, s->f, b.block) {
            if (s->insts[r].op == OP_PHI) {
                b.ready[r] = is_header && !(s->usage[r].flags & STEPS) ? CARRIED_DELAY : 0;
                continue;
            }
            ref changed[MAX_REGROUPINGS + 1] = {r};
            unsigned count = 1;
            if (may_regroup(s, r))
                while (count <= MAX_REGROUPINGS &&
                       (changed[count] = regroup(&b, changed[count - 1])))
                    count++;
            while (count--)
                time_inst(&b, changed[count]);
        }
    }
}
