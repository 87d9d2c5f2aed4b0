/* The parts of a node, at any width. */
#include "opt/vector/loop/emitter.h"

static ref narrow(struct emitter *e, node_index n, unsigned size, unsigned part)
{
    struct node node = node_at(e->g, n);
    struct bounds bounds = node.right == EXACT ? node.bounds : type_bounds(TYPE_L);
    if (size == 1 && node.size >= 4 && !fits_size(bounds, 1) && ph_is_dear_to_cut(e)) {
        ref words[4];
        for (unsigned i = 0; i < 4; i++)
            words[i] = ph_emit_part(e, n, 4, 4 * part + i % count_parts(e, 4));
        return ph_emit_bytes_of_words(e, words);
    }
    ref low = ph_emit_part(e, n, 2 * size, 2 * part);
    ref high = is_partial(e, size) ? low : ph_emit_part(e, n, 2 * size, 2 * part + 1);
    return ph_emit_narrowing(e, 2 * size, bounds, low, high);
}

static ref widen(struct emitter *e, node_index n, unsigned size, unsigned part)
{
    struct node node = node_at(e->g, n);
    return ph_emit_inst(
        e, (struct inst){.op = OP_VWIDEN,
                         .type = lanes_of(e, size),
                         .sub = node.right == EXACT ? sign_of(node.bounds) : SIGN_UNSIGNED,
                         .from = lanes_of(e, size / 2),
                         .args = {ph_emit_part(e, n, size / 2, part / 2), 0, part % 2}});
}

static ref emit_linear(struct emitter *e, struct node node, unsigned size, unsigned part)
{
    ref first = ph_emit_stepper(e, node.args[0], node.step, size);
    uint64_t lanes = (uint64_t)part * lanes_in_part(e, size);
    uint64_t iteration = e->copy * e->shape.lanes + (e->plan->is_backwards ? 0 - lanes : lanes);
    int64_t offset = (int64_t)((uint64_t)node.number + iteration * (uint64_t)node.step);
    return offset
               ? emit_binary(e, OP_VADD, lanes_of(e, size), first, ph_emit_number(e, size, offset))
               : first;
}

static ref emit_previous(struct emitter *e, struct node node, unsigned part)
{
    node_index next = e->plan->carried.at[node.number].next;
    ref before =
        part ? ph_emit_part(e, next, node.size, part - 1) : e->accumulators[node.number].latest;
    uint8_t lanes[MOST_LANES] = {(uint8_t)(lanes_in_part(e, node.size) - 1)};
    for (unsigned i = 1, count = e->shape.size / node.size; i < count; i++)
        lanes[i] = (uint8_t)(count + i - 1);
    return ph_emit_shuffle(e, node.size, before, ph_emit_part(e, next, node.size, part), lanes);
}

static ref emit_anew(struct emitter *e, node_index n, unsigned size, unsigned part)
{
    struct node node = node_at(e->g, n);
    if (is_invariant(e->g, n))
        return ph_emit_splat(
            e, size,
            ph_scalar_of(e->scalars, n, is_float(node.type) ? node.type : integer_type(size)));
    if (node.kind == NODE_LINEAR && size <= type_size(node.type))
        return emit_linear(e, node, size, part);
    if (node.kind == NODE_WOVEN && (size == node.size || !node.size))
        return ph_emit_woven(e, n, size, part);
    ref loaded = node.kind == NODE_LOADED ? ph_emit_loaded(e, n, size, part) : 0;
    if (loaded)
        return loaded;
    if (size != node.size)
        return size < node.size ? narrow(e, n, size, part) : widen(e, n, size, part);
    return node.kind == NODE_PREVIOUS ? emit_previous(e, node, part)
                                      : ph_emit_operation(e, n, part);
}

ref ph_emit_part(struct emitter *e, node_index n, unsigned size, unsigned part)
{
    uint64_t key = pair_key(n, e->copy << 16 | size << 8 | part);
    ref v = map_get(&e->parts, key);
    if (v == NONE) {
        v = emit_anew(e, n, size, part);
        *map_slot(e->g->arena, &e->parts, key) = v;
    }
    return v;
}
