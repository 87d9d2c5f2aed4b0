/* Needs:   a function as it was built, but for the ABI.
 * Ensures: there is no OP_CAUGHT. Each call that has a landing block has its last two results, and
 *          each OP_UNWIND has its `first_type`.
 * Method:  the exception and the selector are variables, which each edge to a landing block
 *          assigns; promotion then builds SSA form for them. A personality's selector counts in the
 *          function's one table of types, so the edge takes off what stands before its own list. */
#include "mach/abi/exceptions.h"

#include "ir/exceptions.h"
#include "ir/front/finish.h"
#include "ir/values.h"

struct receiver {
    struct func *f;
    struct arena *scratch;
    struct passing passings[NUM_CAUGHT];
    ref slots[NUM_CAUGHT]; /* 0 for one that is never read */
    struct map lists;      /* by the hash of a list of types: an OP_UNWIND that has it */
    uint32_t num_types;
};

static void load_caught(struct receiver *x, ref r)
{
    struct func *f = x->f;
    enum caught which = inst_at(f, r)->sub;
    if (!x->slots[which])
        x->slots[which] =
            ph_build_variable_slot(builder_before(f, first_after_params(f)), type_of_caught(which));
    become_copy(f, r, build_load(builder_before(f, r), type_of_caught(which), x->slots[which], 0));
}

static bool have_same_types(const struct func *f, const struct inst *a, const struct inst *b)
{
    return a->count == b->count &&
           memcmp(f->pool.at + a->first, f->pool.at + b->first, a->count * sizeof(ref)) == 0;
}

/* Two lists with one hash merely fail to share. */
static void place_types(struct receiver *x, ref r)
{
    struct inst *unwind = inst_at(x->f, r);
    uint64_t hash = 0;
    FOR_OPERANDS (operand, x->f, unwind)
        hash = hash * 0x9e3779b97f4a7c15u + *operand;
    ref *known = map_slot(x->scratch, &x->lists, hash);
    if (*known != NONE && have_same_types(x->f, unwind, inst_at(x->f, *known))) {
        unwind->first_type = inst_at(x->f, *known)->first_type;
        return;
    }
    *known = r;
    unwind->first_type = count_catches(unwind) ? x->num_types : 0;
    x->num_types += count_catches(unwind);
}

static void receive(struct receiver *x, block_index block)
{
    struct func *f = x->f;
    ref caught[NUM_CAUGHT];
    place_types(x, block_at(f, block)->last);
    ph_add_caught(f, ph_landing_call(f, block), x->passings, caught);
    block_index edge = ph_edge_split(f, block, SUCC_LANDED);
    struct builder at = builder_before(f, block_at(f, edge)->last);
    uint32_t first_type = terminator_of(f, block)->first_type;
    if (first_type && x->slots[CAUGHT_SELECTOR]) {
        ref selector = caught[CAUGHT_SELECTOR];
        ref is_caught = build_compare(at, COND_NE, TYPE_W, selector, ph_const(f, TYPE_W, 0));
        ref earlier = build_with_const(at, OP_MUL, TYPE_W, is_caught, first_type);
        caught[CAUGHT_SELECTOR] = build_binary(at, OP_SUB, TYPE_W, selector, earlier);
    }
    for (unsigned i = 0; i < NUM_CAUGHT; i++)
        if (x->slots[i])
            build_store(at, type_of_caught(i), x->slots[i], 0, caught[i]);
}

void ph_receive_exceptions(struct func *f, const struct abi *abi, struct arena *scratch)
{
    struct arena_mark mark = arena_mark(scratch);
    struct receiver x = {.f = f, .scratch = scratch};
    for (unsigned i = 0; i < NUM_CAUGHT; i++)
        x.passings[i] = (struct passing){.kind = PASS_VALUE,
                                         .type = type_of_caught(i),
                                         .home = HOME_REGISTER,
                                         .where = abi->exception_regs[i]};
    for (ref r = 1, count = f->insts.count; r < count; r++)
        if (inst_at(f, r)->op == OP_CAUGHT)
            load_caught(&x, r);
    for (block_index b = 0, count = f->blocks.count; b < count; b++)
        if (ends_in_unwind(f, b))
            receive(&x, b);
    ph_arena_release(scratch, mark);
}
