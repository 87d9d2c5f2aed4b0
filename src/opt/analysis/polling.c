/* What may decide whether a loop ends.
 *
 * Any branch in the loop may, if only by choosing what is assigned to a variable that a later one
 * tests. So may what the branches are computed from, in registers or by way of memory. */
#include "opt/analysis/polling.h"

#include "opt/analysis/induction.h"

/* With more stores than this in a loop, they are all marked. */
enum { MOST_STORES = 48 };

struct poll_finder {
    const struct func *f;
    const struct aliases *aliases;
    loop_index loop;
    bool *polled;
    ref *stack, stores[MOST_STORES];
    uint32_t depth, num_stores;
};

static void mark(struct poll_finder *p, ref r)
{
    if (!p->polled[r] && !is_outside(p->f, &p->f->flow, p->loop, r)) {
        p->polled[r] = true;
        p->stack[p->depth++] = r;
    }
}

/* Pointers that merely might be equal do not count, or every store would. */
static bool feeds(const struct poll_finder *p, ref store, ref reader)
{
    if (inst_at(p->f, reader)->op != OP_LOAD)
        return true;
    struct location to = location_of(p->aliases, store);
    struct location from = location_of(p->aliases, reader);
    return (to.base == from.base || (to.object && from.object)) &&
           ph_may_overlap(p->aliases, to, from);
}

static void mark_loop(struct poll_finder *p)
{
    const struct func *f = p->f;
    p->num_stores = 0;
    FOR_LOOP_INSTS (r, f, &f->flow, p->loop) {
        unsigned op = inst_at(f, r)->op;
        if (op == OP_STORE && p->num_stores < MOST_STORES)
            p->stores[p->num_stores++] = r;
        else if (op == OP_STORE || op_is(op, ENDS))
            mark(p, r);
    }
    while (p->depth) {
        ref r = p->stack[--p->depth];
        FOR_OPERANDS (operand, f, inst_at(f, r))
            mark(p, *operand);
        for (uint32_t i = 0; op_is(inst_at(f, r)->op, READS) && i < p->num_stores; i++)
            if (feeds(p, p->stores[i], r))
                mark(p, p->stores[i]);
    }
}

bool *ph_find_polled(struct func *f, const struct aliases *aliases, struct arena *arena)
{
    const struct flow *flow = ph_func_flow(f);
    struct poll_finder p = {.f = f, .aliases = aliases};
    p.polled = NEW_ZEROED(arena, bool, f->insts.count);
    p.stack = NEW(arena, ref, f->insts.count);
    for (p.loop = 1; p.loop < flow->num_loops; p.loop++)
        if (is_innermost_loop(flow, p.loop))
            mark_loop(&p);
    return p.polled;
}
