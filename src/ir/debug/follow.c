/* Following assignments through a function, to make its views.
 *
 * Method: one walk in the flow's order, with a short list of the cells that are known. A block
 *         starts with what its earlier predecessors agree on. A loop's header also drops the cells
 *         that the loop assigns, so nothing is iterated. */
#include "base/sort.h"
#include "ir/debug/views.h"

struct follower {
    struct func *f;
    const struct flow *flow;
    struct arena *scratch;
    const struct cell_assignment *assignments;
    /* Lists of assignments: those at one point, and those of one cell by rank of block. */
    uint32_t *first_after, *first_in, *next_here;
    uint32_t *upcoming, *next_of_cell;
    struct known_cells *exits; /* by block */

    struct cell_value *known;
    uint32_t count, limit;
    bool has_changed;       /* since the last view was made */
    struct view from, made; /* that view, and what it was made from */
};

static uint32_t rank_of(const struct follower *w, uint32_t assignment)
{
    const struct cell_assignment *at = &w->assignments[assignment];
    block_index block = at->after ? inst_at(w->f, at->after)->block : at->block;
    assert(block != NONE);
    return w->flow->rank[block];
}

static void list_assignments(struct follower *w, uint32_t count, uint32_t num_cells)
{
    w->first_after = NEW_NONE(w->scratch, uint32_t, w->f->insts.count);
    w->first_in = NEW_NONE(w->scratch, uint32_t, w->f->blocks.count);
    w->next_here = NEW(w->scratch, uint32_t, count);
    w->upcoming = NEW_NONE(w->scratch, uint32_t, num_cells);
    w->next_of_cell = NEW(w->scratch, uint32_t, count);
    uint64_t *order = NEW(w->scratch, uint64_t, count);
    for (uint32_t i = count; i-- > 0;) {
        const struct cell_assignment *at = &w->assignments[i];
        uint32_t *first = at->after ? &w->first_after[at->after] : &w->first_in[at->block];
        w->next_here[i] = *first;
        *first = i;
        order[i] = pair_key(rank_of(w, i), i);
    }
    ph_sort_words(w->scratch, order, count);
    for (uint32_t k = count; k-- > 0;) {
        uint32_t i = (uint32_t)order[k], *first = &w->upcoming[w->assignments[i].cell];
        w->next_of_cell[i] = *first;
        *first = i;
    }
}

/* A full list keeps its first cells, which are parameters, and its last, which are the newest. */
static void assign(struct follower *w, const struct cell_assignment *assignment)
{
    struct cell_value *known = w->known;
    uint32_t at = w->count;
    while (at > 0 && known[at - 1].cell >= assignment->cell)
        at--;
    if (at == w->count || known[at].cell != assignment->cell)
        memmove(known + at + 1, known + at, (w->count++ - at) * sizeof *known);
    known[at] = (struct cell_value){assignment->cell, assignment->value};
    if (w->count > w->limit) {
        uint32_t evicted = w->limit / 4 + (at == w->limit / 4);
        memmove(known + evicted, known + evicted + 1, (--w->count - evicted) * sizeof *known);
    }
    w->has_changed = true;
}

static void assign_all(struct follower *w, uint32_t first)
{
    for (uint32_t i = first; i != NONE; i = w->next_here[i])
        assign(w, &w->assignments[i]);
}

static void keep_common(struct follower *w, struct known_cells other)
{
    uint32_t kept = 0;
    for (uint32_t i = 0, k = 0; i < w->count; i++) {
        while (k < other.count && other.at[k].cell < w->known[i].cell)
            k++;
        if (k < other.count && other.at[k].cell == w->known[i].cell &&
            other.at[k].value == w->known[i].value)
            w->known[kept++] = w->known[i];
    }
    w->count = kept;
}

/* What enters an irreducible loop from the side reaches its header too, and has not been seen. */
static void keep_invariant(struct follower *w, block_index header)
{
    const struct flow *flow = w->flow;
    const struct loop *loop = &flow->loops[flow->loop_of[header]];
    if (loop->irreducible)
        w->count = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < w->count; i++) {
        uint32_t *next = &w->upcoming[w->known[i].cell];
        while (*next != NONE && rank_of(w, *next) < loop->first)
            *next = w->next_of_cell[*next];
        if (*next == NONE || rank_of(w, *next) >= loop->end)
            w->known[kept++] = w->known[i];
    }
    w->count = kept;
}

static void enter_block(struct follower *w, block_index block)
{
    const struct flow *flow = w->flow;
    const struct pred *preds = flow->preds + flow->first_pred[block];
    w->has_changed = true;
    if (block == 0)
        return;
    struct known_cells first = w->exits[preds[0].block];
    w->count = first.count;
    memcpy(w->known, first.at, first.count * sizeof *w->known);
    for (uint32_t i = 1; i < count_preds(flow, block); i++)
        if (flow->rank[preds[i].block] < flow->rank[block])
            keep_common(w, w->exits[preds[i].block]);
    if (is_loop_header(flow, block))
        keep_invariant(w, block);
}

static void follow_block(struct follower *w, block_index block, view_maker *make, void *client)
{
    struct func *f = w->f;
    uint32_t after_phis = w->first_in[block];
    FOR_INSTS (r, f, block) {
        bool is_phi = inst_at(f, r)->op == OP_PHI;
        if (!is_phi) {
            assign_all(w, after_phis);
            after_phis = NONE;
        }
        if (!is_phi && dbgloc_of(f, r)) {
            if (w->has_changed || !same_view(view_of(f, r), w->from)) {
                w->from = view_of(f, r);
                w->made = make(client, w->from, (struct known_cells){w->known, w->count});
                w->has_changed = false;
            }
            ph_set_view(f, r, w->made);
        } else if (is_phi) {
            ph_set_view(f, r, begin_view(f, true));
        }
        assign_all(w, w->first_after[r]);
    }
}

void ph_follow_cells(struct func *f, const cell_assignments *assignments, uint32_t num_cells,
                     view_maker *make, void *client, struct arena *scratch)
{
    struct follower w = {.f = f,
                         .flow = ph_func_flow(f),
                         .scratch = scratch,
                         .assignments = assignments->at,
                         .exits = NEW(scratch, struct known_cells, f->blocks.count),
                         .limit = ph_view_limit(f)};
    w.known = NEW(scratch, struct cell_value, w.limit + 1);
    list_assignments(&w, assignments->count, num_cells);
    for (uint32_t rank = 0; rank < w.flow->num_reached; rank++) {
        block_index block = w.flow->order[rank];
        enter_block(&w, block);
        follow_block(&w, block, make, client);
        w.exits[block] =
            (struct known_cells){NEW_COPY(scratch, struct cell_value, w.known, w.count), w.count};
    }
}
