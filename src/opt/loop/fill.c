/* Loops that fill memory with one byte become calls of memset, and those that shift the elements of
 * an array along it, calls of memmove.
 *
 * Ensures: only plain memory is written so, and only in a module that is sure to have those two:
 *          see ph_implies_memset().
 * Method:  a counted loop without branches qualifies if its phis are counters, its only effects are
 *          stores, and each iteration stores right beside the last. It must store a repeated byte,
 *          or what it loads from a fixed distance ahead. The call goes before the loop, of which
 *          the last iteration is left without its stores, for what is used afterwards. */
#include "ir/build.h"
#include "ir/values.h"
#include "opt/analysis/alias.h"
#include "opt/analysis/call_graph.h"
#include "opt/analysis/trips.h"
#include "opt/passes.h"

enum { MOST_STORES = 8, MOST_STRIDE = 64 };

/* An address: `base` + `counter` * `scale` + `offset`, where `base` may be 0. */
struct walk {
    ref base;
    struct counter counter;
    uint64_t scale, offset;
};

struct fill {
    struct counted_loop counted;
    struct walk walk; /* of the lowest store */
    ref stores[MOST_STORES];
    uint32_t num_stores, num_loads;
    uint32_t size;    /* that one iteration stores */
    int64_t distance; /* from each store to the load of its value; 0 if it stores a repeated byte */
};

/* ---- Finding -------------------------------------------------------------------------------- */

static bool list_stores(const struct func *f, const struct flow *flow, loop_index loop,
                        struct fill *fill)
{
    FOR_LOOP_INSTS (r, f, flow, loop) {
        unsigned op = inst_at(f, r)->op;
        struct counter counter;
        if (op == OP_STORE && fill->num_stores < MOST_STORES)
            fill->stores[fill->num_stores++] = r;
        else if (op == OP_LOAD)
            fill->num_loads++;
        else if (op_is(op, EFFECT | MAY_TRAP) ||
                 (op == OP_PHI && !read_counter(f, flow, loop, r, &counter)))
            return false;
    }
    return fill->num_stores > 0;
}

static bool read_walk(const struct func *f, const struct flow *flow, loop_index loop, ref access,
                      struct walk *walk)
{
    ref address = inst_at(f, access)->args[0];
    const struct inst *inst = inst_at(f, address);
    *walk = (struct walk){.scale = 1};
    if (inst->op == OP_ADD) {
        bool base_is_second = is_outside(f, flow, loop, inst->args[1]);
        walk->base = inst->args[base_is_second];
        address = inst->args[!base_is_second];
        inst = inst_at(f, address);
    }
    if ((inst->op == OP_SHL || inst->op == OP_MUL) && inst_at(f, inst->args[1])->op == OP_CONST) {
        uint64_t n = inst_at(f, inst->args[1])->bits;
        walk->scale = inst->op == OP_MUL ? n : bit(n % 64);
        address = inst->args[0];
    }
    int64_t added;
    address = strip_offset(f, address, TYPE_L, &added);
    walk->offset = (uint64_t)(int32_t)inst_at(f, access)->args[2] + (uint64_t)added * walk->scale;
    return is_outside(f, flow, loop, walk->base) &&
           read_counter(f, flow, loop, address, &walk->counter);
}

static int64_t stride_of(const struct walk *walk)
{
    return (int64_t)((uint64_t)walk->counter.step * walk->scale);
}

/* Whether `access` is always at one distance from `walk`, which goes to `*distance`. */
static bool keeps_distance(const struct func *f, const struct flow *flow, loop_index loop,
                           const struct walk *walk, ref access, int64_t *distance)
{
    struct walk own;
    if (!read_walk(f, flow, loop, access, &own))
        return false;
    *distance = (int64_t)(own.offset - walk->offset);
    return own.base == walk->base && own.counter.phi == walk->counter.phi &&
           own.scale == walk->scale && *distance == (int32_t)*distance;
}

/* Whether the stores of an iteration write each byte of its stride once. Sets `walk` and `size`. */
static bool read_stores(const struct func *f, const struct flow *flow, loop_index loop,
                        struct fill *fill)
{
    int64_t places[MOST_STORES], lowest = 0;
    if (!read_walk(f, flow, loop, fill->stores[0], &fill->walk))
        return false;
    for (uint32_t i = 0; i < fill->num_stores; i++) {
        if (!keeps_distance(f, flow, loop, &fill->walk, fill->stores[i], &places[i]))
            return false;
        lowest = MIN(lowest, places[i]);
    }
    uint64_t written = 0;
    for (uint32_t i = 0; i < fill->num_stores; i++) {
        unsigned size = access_size(inst_at(f, fill->stores[i])->sub);
        if (places[i] - lowest + size > MOST_STRIDE)
            return false;
        written |= low_bits(size) << (places[i] - lowest);
        fill->size += size;
    }
    fill->walk.offset += (uint64_t)lowest;
    int64_t stride = stride_of(&fill->walk);
    return fill->size <= MOST_STRIDE && written == low_bits(fill->size) &&
           (stride == fill->size || stride == -(int64_t)fill->size);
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

/* Whether each store has a load at one distance, where no iteration has yet stored. Sets that. */
static bool shifts_elements(const struct func *f, const struct flow *flow, loop_index loop,
                            struct fill *fill)
{
    for (uint32_t i = 0; i < fill->num_stores; i++) {
        const struct inst *store = inst_at(f, fill->stores[i]), *load = inst_at(f, store->args[1]);
        struct walk walk;
        int64_t distance;
        if (load->op != OP_LOAD || access_size(load->sub) != access_size(store->sub) ||
            !read_walk(f, flow, loop, fill->stores[i], &walk) ||
            !keeps_distance(f, flow, loop, &walk, store->args[1], &distance) ||
            (i > 0 && distance != fill->distance))
            return false;
        fill->distance = distance;
    }
    return fill->distance / stride_of(&fill->walk) >= 1;
}

static bool find_fill(const struct func *f, const struct flow *flow, loop_index loop,
                      struct fill *fill)
{
    *fill = (struct fill){0};
    if (!is_innermost_loop(flow, loop) || !is_straight_loop(f, flow, loop) ||
        !list_stores(f, flow, loop, fill) || !read_stores(f, flow, loop, fill))
        return false;
    bool qualifies =
        fill->num_loads
            ? fill->num_loads == fill->num_stores && is_c_function(f->module, SYMBOL_MEMMOVE) &&
                  shifts_elements(f, flow, loop, fill)
            : fill->num_stores == 1 && repeats_one_byte(f, flow, loop, inst_at(f, fill->stores[0]));
    return qualifies && ph_find_counted_loop(f, flow, loop, &fill->counted);
}

/* Whether the accesses are plain, and what is loaded is only stored. */
static bool may_replace(struct func *f, const struct pass_context *context, struct aliases *aliases,
                        const uint32_t *uses, const struct fill *fill)
{
    for (uint32_t i = 0; i < fill->num_stores; i++) {
        ref value = inst_at(f, fill->stores[i])->args[1];
        if (!ph_is_plain_access(aliases, f, context, fill->stores[i]) ||
            (fill->distance &&
             (uses[value] > 1 || !ph_is_plain_access(aliases, f, context, value))))
            return false;
    }
    return true;
}

/* ---- Replacing ------------------------------------------------------------------------------ */

static void build_call(struct builder at, const struct passing *params, symbol_index callee, ref to,
                       ref from, ref size)
{
    struct func *f = at.f;
    ref operands[] = {ph_symbol(f, callee, 0, 0), to, from, size};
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
    if (callee == SYMBOL_MEMSET)
        f->passings.at[signature.first + 1].type = TYPE_W;
    build(at, call);
}

/* Where the walk is in the first iteration that is left. */
static ref build_address(struct builder at, const struct fill *fill)
{
    const struct walk *walk = &fill->walk;
    ref address = *phi_input(at.f, walk->counter.phi, fill->counted.entry);
    address = build_with_const(at, OP_MUL, TYPE_L, address, walk->scale);
    if (walk->base)
        address = build_binary(at, OP_ADD, TYPE_L, walk->base, address);
    return build_with_const(at, OP_ADD, TYPE_L, address, walk->offset);
}

static void skip_to_last(struct builder at, const struct counted_loop *counted, ref trips)
{
    struct func *f = at.f;
    ref skipped = build_with_const(at, OP_ADD, TYPE_L, trips, UINT64_MAX);
    FOR_PHIS (phi, f, counted->header) {
        enum type type = inst_at(f, phi)->type;
        int64_t step;
        strip_offset(f, *phi_input(f, phi, !counted->entry), type, &step);
        ref last = build_binary(at, OP_ADD, type, *phi_input(f, phi, counted->entry),
                                build_with_const(at, OP_MUL, type, skipped, (uint64_t)step));
        *phi_input(f, phi, counted->entry) = last;
    }
}

static void replace_fill(struct func *f, const struct fill *fill, const struct passing *params)
{
    const struct counted_loop *counted = &fill->counted;
    struct builder at = folding_before(f, block_at(f, counted->preheader)->last);
    ref trips = ph_build_trip_count(f, counted), first = build_address(at, fill);
    skip_to_last(at, counted, trips);
    ref to = stride_of(&fill->walk) > 0 ? first : build_address(at, fill);
    ref from = inst_at(f, fill->stores[0])->args[1];
    if (fill->distance)
        from = build_with_const(at, OP_ADD, TYPE_L, to, (uint64_t)fill->distance);
    else if (inst_at(f, from)->op == OP_CONST)
        from = ph_const(f, TYPE_W, inst_at(f, from)->bits & 0xff);
    build_call(at, params, fill->distance ? SYMBOL_MEMMOVE : SYMBOL_MEMSET, to, from,
               build_with_const(at, OP_MUL, TYPE_L, trips, fill->size));

    for (uint32_t i = 0; i < fill->num_stores; i++)
        ph_inst_remove(f, fill->stores[i]);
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
        if (!find_fill(f, &f->flow, loop, &fill))
            continue;
        uses = uses ? uses : ph_count_uses(f, context->scratch);
        if (may_replace(f, context, &aliases, uses, &fill))
            VEC_PUSH(context->scratch, fills, fill);
    }
    for (uint32_t i = 0; i < fills.count; i++)
        replace_fill(f, &fills.at[i], context->library_params);
    return fills.count ? CLEANUP_SWEEP | CLEANUP_TIDY : 0;
}
