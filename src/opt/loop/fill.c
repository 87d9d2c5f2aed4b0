/* Loops that fill memory with one byte become calls of memset.
 *
 * Ensures: only plain memory is filled so, and only in a module that has a memset: see library.h.
 * Method:  a counted loop without branches qualifies if its only effect is a store of a repeated
 *          byte, each iteration stores right beside the last, and nothing after the loop uses its
 *          values. */
#include "ir/build.h"
#include "ir/values.h"
#include "opt/analysis/alias.h"
#include "opt/analysis/call_graph.h"
#include "opt/analysis/trips.h"
#include "opt/passes.h"

/* The address of a store: `base` + (`counter` << `shift`), where `base` may be 0. */
struct walk {
    ref base;
    struct counter counter;
    unsigned shift;
};

/* The loop's one effect if that is a store, or else 0. */
static ref only_store(const struct func *f, const struct flow *flow, loop_index loop)
{
    ref store = 0;
    FOR_LOOP_INSTS (r, f, flow, loop) {
        unsigned op = inst_at(f, r)->op;
        if (op == OP_STORE && !store)
            store = r;
        else if (op_is(op, EFFECT | MAY_TRAP))
            return 0;
    }
    return store;
}

static bool repeats_one_byte(const struct func *f, const struct flow *flow, loop_index loop,
                             const struct inst *store)
{
    const struct inst *value = inst_at(f, store->args[1]);
    if (store->sub == ACCESS_UB)
        return is_outside(f, flow, loop, store->args[1]);
    uint64_t differing = value->bits ^ (value->bits & 0xff) * (UINT64_MAX / 0xff);
    return value->op == OP_CONST && !(differing & low_bits(8 * access_size(store->sub)));
}

static bool read_walk(const struct func *f, const struct flow *flow, loop_index loop, ref address,
                      struct walk *walk)
{
    const struct inst *inst = inst_at(f, address);
    *walk = (struct walk){0};
    if (inst->op == OP_ADD) {
        bool base_is_second = is_outside(f, flow, loop, inst->args[1]);
        walk->base = inst->args[base_is_second];
        address = inst->args[!base_is_second];
        inst = inst_at(f, address);
    }
    if (inst->op == OP_SHL && inst_at(f, inst->args[1])->op == OP_CONST) {
        walk->shift = inst_at(f, inst->args[1])->bits % 64;
        address = inst->args[0];
    }
    return is_outside(f, flow, loop, walk->base) &&
           read_counter(f, flow, loop, address, &walk->counter);
}

static bool is_used_outside(const struct func *f, const struct flow *flow, loop_index loop,
                            const uint32_t *uses)
{
    uint64_t all = 0, inside = 0;
    FOR_LOOP_INSTS (r, f, flow, loop) {
        all += uses[r];
        FOR_OPERANDS (operand, f, inst_at(f, r))
            inside += !is_outside(f, flow, loop, *operand);
    }
    return all != inside;
}

static void build_memset(struct func *f, ref before, const struct passing *params, ref to, ref byte,
                         ref size)
{
    ref operands[] = {ph_symbol(f, SYMBOL_MEMSET, 0, 0), to, byte, size};
    struct inst call = {.op = OP_CALL};
    call.count = COUNT_OF(operands);
    call.first = ph_pool_new(f, call.count);
    call.signature = f->signatures.count;
    memcpy(f->pool.at + call.first, operands, sizeof operands);

    struct signature signature = {
        .first = f->passings.count, .num_params = NUM_LIBRARY_PARAMS, .num_named = NONE};
    VEC_PUSH(f->arena, f->signatures, signature);
    for (unsigned i = 0; i < NUM_LIBRARY_PARAMS; i++)
        VEC_PUSH(f->arena, f->passings, params[i]);
    f->passings.at[signature.first + 1].type = TYPE_W;
    build(folding_before(f, before), call);
}

struct fill {
    struct counted_loop counted;
    struct walk walk;
    ref store;
};

static bool find_fill(const struct func *f, const struct flow *flow, loop_index loop,
                      struct fill *fill)
{
    if (!is_innermost_loop(flow, loop) || !is_straight_loop(f, flow, loop))
        return false;
    fill->store = only_store(f, flow, loop);
    const struct inst *store = inst_at(f, fill->store);
    if (!fill->store || !repeats_one_byte(f, flow, loop, store) ||
        !read_walk(f, flow, loop, store->args[0], &fill->walk))
        return false;
    uint64_t stride = (uint64_t)fill->walk.counter.step << fill->walk.shift,
             size = access_size(store->sub);
    return (stride == size || stride == 0 - size) &&
           ph_find_counted_loop(f, flow, loop, &fill->counted);
}

static void replace_fill(struct func *f, const struct fill *fill, const struct passing *params)
{
    const struct counted_loop *counted = &fill->counted;
    const struct inst store = *inst_at(f, fill->store);
    unsigned size = access_size(store.sub);
    ref before = block_at(f, counted->preheader)->last;
    struct builder at = folding_before(f, before);
    ref total = build_with_const(at, OP_MUL, TYPE_L, ph_build_trip_count(f, counted), size);

    ref to = *phi_input(f, fill->walk.counter.phi, counted->entry);
    to = build_with_const(at, OP_SHL, TYPE_L, to, fill->walk.shift);
    if (fill->walk.base)
        to = build_binary(at, OP_ADD, TYPE_L, fill->walk.base, to);
    to = build_with_const(at, OP_ADD, TYPE_L, to, (uint64_t)(int32_t)store.args[2]);
    if (fill->walk.counter.step < 0)
        to =
            build_with_const(at, OP_ADD, TYPE_L, build_binary(at, OP_SUB, TYPE_L, to, total), size);

    ref byte = store.args[1];
    if (inst_at(f, byte)->op == OP_CONST)
        byte = ph_const(f, TYPE_W, inst_at(f, byte)->bits & 0xff);
    build_memset(f, before, params, to, byte, total);
    ph_inst_remove(f, fill->store);
    forget_block(f, counted->header);
    forget_block(f, counted->back_edge.block);
    float frequency = block_at(f, counted->preheader)->frequency;
    block_at(f, counted->header)->frequency = block_at(f, counted->back_edge.block)->frequency =
        frequency;
    ph_keep_only(f, (struct exit){counted->back_edge.block, !counted->back_edge.succ});
}

unsigned ph_replace_fills(struct func *f, const struct pass_context *context)
{
    if (!context->calls->has_memset || !has_loops(f))
        return 0;
    VEC(struct fill) fills = {0};
    const uint32_t *uses = NULL;
    struct aliases aliases = {0};
    for (loop_index loop = 1; loop < f->flow.num_loops; loop++) {
        struct fill fill;
        if (!find_fill(f, &f->flow, loop, &fill) ||
            !ph_is_plain_access(&aliases, f, context, fill.store))
            continue;
        uses = uses ? uses : ph_count_uses(f, context->scratch);
        if (!is_used_outside(f, &f->flow, loop, uses))
            VEC_PUSH(context->scratch, fills, fill);
    }
    for (uint32_t i = 0; i < fills.count; i++)
        replace_fill(f, &fills.at[i], context->library_params);
    return fills.count ? CLEANUP_SWEEP | CLEANUP_TIDY : 0;
}
