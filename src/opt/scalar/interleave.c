/* Interleaving: on a processor that runs instructions in order, independent ones in a loop fill the
 * cycles for which a load, a product or a float would keep its user waiting.
 *
 * Needs:   plain memory.
 * Ensures: nothing leaves its block. Stores keep their order, a load passes one only if they cannot
 *          overlap, and nothing passes any other effect.
 * Method:  list scheduling of short runs. Of the instructions that can start soonest, the one with
 *          the longest chain behind it goes next. A run is short so that it needs few registers. */
#include "opt/analysis/alias.h"
#include "opt/analysis/induction.h"
#include "opt/passes.h"

enum { MOST_IN_RUN = 32, LEAST_IN_RUN = 4 };

/* In half cycles, since two instructions start in each cycle. */
enum { SIMPLE_TIME = 2, LOAD_TIME = 6, PRODUCT_TIME = 6, FLOAT_TIME = 8, DIVISION_TIME = 24 };

/* A set is a mask of positions in the run. */
struct choice {
    ref inst;
    uint32_t operands, earlier; /* the sets that it reads, and that it must follow */
    uint32_t time, height;      /* to its own result, and to the end of its longest chain */
    uint32_t start;             /* the soonest */
};

struct run {
    struct func *f;
    struct aliases aliases;
    struct choice choices[MOST_IN_RUN];
    unsigned count;
    bool has_store;
};

static uint32_t time_of(const struct inst *inst)
{
    if (op_is(inst->op, DIVIDES))
        return DIVISION_TIME;
    if (inst->op == OP_LOAD)
        return LOAD_TIME;
    if (is_float(inst->type) || is_vector(inst->type))
        return FLOAT_TIME;
    return inst->op == OP_MUL ? PRODUCT_TIME : SIMPLE_TIME;
}

static bool must_follow(const struct run *run, ref later, ref earlier)
{
    unsigned a = inst_at(run->f, later)->op, b = inst_at(run->f, earlier)->op;
    if (op_is(a, PURE) || op_is(b, PURE) || (a == OP_LOAD && b == OP_LOAD))
        return false;
    return a == b || ph_may_overlap(&run->aliases, location_of(&run->aliases, later),
                                    location_of(&run->aliases, earlier));
}

static void add_choice(struct run *run, ref r)
{
    struct inst *inst = inst_at(run->f, r);
    struct choice choice = {.inst = r, .time = time_of(inst), .height = time_of(inst)};
    for (unsigned i = 0; i < run->count; i++) {
        FOR_OPERANDS (operand, run->f, inst)
            choice.operands |= (uint32_t)(*operand == run->choices[i].inst) << i;
        choice.earlier |= (uint32_t)must_follow(run, r, run->choices[i].inst) << i;
    }
    choice.earlier |= choice.operands;
    run->choices[run->count++] = choice;
    run->has_store |= inst->op == OP_STORE;
}

static void find_heights(struct run *run)
{
    for (unsigned n = run->count; n-- > 0;) {
        const struct choice *choice = &run->choices[n];
        FOR_BITS (i, choice->earlier) {
            struct choice *other = &run->choices[i];
            uint32_t wait = choice->operands >> i & 1 ? other->time : 0;
            other->height = MAX(other->height, choice->height + wait);
        }
    }
}

static unsigned choose_next(const struct run *run, uint32_t left, uint32_t now)
{
    unsigned best = lowest_bit(left);
    FOR_BITS (i, left) {
        const struct choice *choice = &run->choices[i], *other = &run->choices[best];
        uint32_t start = MAX(choice->start, now), others = MAX(other->start, now);
        if (!(choice->earlier & left) &&
            (start < others || (start == others && choice->height > other->height)))
            best = i;
    }
    return best;
}

/* Puts the run in its new order before `end`, and empties it. */
static void finish_run(struct run *run, ref end)
{
    uint32_t left = run->count < LEAST_IN_RUN ? 0 : (uint32_t)low_bits(run->count);
    if (UNLIKELY(run->f->debug) && left && run->has_store)
        ph_doubt_memory(run->f, run->choices[0].inst, inst_at(run->f, end)->prev);
    find_heights(run);
    for (uint32_t now = 0; left; now++) {
        unsigned next = choose_next(run, left, now);
        left &= ~(1u << next);
        now = MAX(now, run->choices[next].start);
        FOR_BITS (i, left)
            if (run->choices[i].operands >> next & 1)
                run->choices[i].start = MAX(run->choices[i].start, now + run->choices[next].time);
        move_before(run->f, end, run->choices[next].inst);
    }
    run->count = 0;
    run->has_store = false;
}

/* A test stays beside the branch that it is for, and one for overflow ends the run before it. */
static bool can_join_run(const struct func *f, ref r)
{
    const struct inst *inst = inst_at(f, r);
    if (inst->op == OP_CMP)
        return inst_at(f, inst->next)->op != OP_JNZ;
    return inst->op == OP_LOAD || inst->op == OP_STORE ||
           (op_is(inst->op, PURE) && inst->op != OP_OVERFLOW);
}

unsigned ph_interleave(struct func *f, const struct pass_context *context)
{
    if (!(context->features & MAY_RUN_IN_ORDER) || !func_promises(f, PROMISE_PLAIN_MEMORY) ||
        !has_loops(f))
        return 0;
    struct run run = {.f = f, .aliases = ph_find_aliases(f, context)};
    for (loop_index loop = 1; loop < f->flow.num_loops; loop++) {
        if (!is_innermost_loop(&f->flow, loop))
            continue;
        FOR_LOOP_INSTS (r, f, &f->flow, loop) {
            bool joins = can_join_run(f, r);
            if (!joins || run.count == MOST_IN_RUN)
                finish_run(&run, r);
            if (joins)
                add_choice(&run, r);
        }
    }
    return 0;
}
