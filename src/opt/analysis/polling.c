/* What may decide whether a loop ends.
 *
 * Any branch in the loop may, if only by choosing what is assigned to a variable that a later one
 * tests. So may what the branches are computed from, in registers or by way of memory. */
#include "opt/analysis/polling.h"

#include "opt/analysis/induction.h"

/* This many stores of a loop are compared with each reader. The rest are filed by their object, or
 * else their base, and count as feeding any load from that. */
enum { MOST_STORES = 48 };

struct filed_store {
    ref store;
    uint32_t next; /* under the same key, or NONE */
};

struct poll_finder {
    const struct func *f;
    const struct aliases *aliases;
    loop_index loop;
    bool *polled;
    ref *stack, stores[MOST_STORES];
    uint32_t depth, num_stores;
    struct arena *arena;
    VEC(struct filed_store) filed;
    struct map first_filed; /* by filing_key() */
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

static uint64_t filing_key(const struct func *f, struct location location)
{
    const struct inst *object = inst_at(f, location.object);
    if (object->op == OP_SYMBOL)
        return pair_key(1, object->symbol);
    return location.object ? location.object : location.base;
}

static void file_store(struct poll_finder *p, ref store)
{
    struct location to = location_of(p->aliases, store);
    if (to.object && to.may_stray) {
        mark(p, store);
        return;
    }
    uint32_t *first = map_slot(p->arena, &p->first_filed, filing_key(p->f, to));
    VEC_PUSH(p->arena, p->filed, (struct filed_store){store, *first});
    *first = p->filed.count - 1;
}

static void mark_filed(struct poll_finder *p, ref reader)
{
    bool is_load = inst_at(p->f, reader)->op == OP_LOAD;
    struct location from = is_load ? location_of(p->aliases, reader) : (struct location){0};
    if (!is_load || (from.object && from.may_stray)) {
        while (p->filed.count)
            mark(p, VEC_POP(p->filed).store);
        return;
    }
    uint32_t *first = map_slot(p->arena, &p->first_filed, filing_key(p->f, from));
    for (; *first != NONE; *first = p->filed.at[*first].next)
        mark(p, p->filed.at[*first].store);
}

static void mark_loop(struct poll_finder *p)
{
    const struct func *f = p->f;
    p->num_stores = p->filed.count = 0;
    p->first_filed = (struct map){0};
    FOR_LOOP_INSTS (r, f, &f->flow, p->loop) {
        unsigned op = inst_at(f, r)->op;
        if (op == OP_STORE && p->num_stores < MOST_STORES)
            p->stores[p->num_stores++] = r;
        else if (op == OP_STORE)
            file_store(p, r);
        else if (op_is(op, ENDS))
            mark(p, r);
    }
    while (p->depth) {
        ref r = p->stack[--p->depth];
        FOR_OPERANDS (operand, f, inst_at(f, r))
            mark(p, *operand);
        if (!op_is(inst_at(f, r)->op, READS))
            continue;
        for (uint32_t i = 0; i < p->num_stores; i++)
            if (feeds(p, p->stores[i], r))
                mark(p, p->stores[i]);
        if (p->filed.count)
            mark_filed(p, r);
    }
}

bool *ph_find_polled(struct func *f, const struct aliases *aliases, struct arena *arena)
{
    const struct flow *flow = ph_func_flow(f);
    struct poll_finder p = {.f = f, .aliases = aliases, .arena = arena};
    p.polled = NEW_ZEROED(arena, bool, f->insts.count);
    p.stack = NEW(arena, ref, f->insts.count);
    for (p.loop = 1; p.loop < flow->num_loops; p.loop++)
        if (is_innermost_loop(flow, p.loop))
            mark_loop(&p);
    return p.polled;
}
