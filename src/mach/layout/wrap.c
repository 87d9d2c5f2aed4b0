/* Shrink-wrapping: keeping the prologue off the paths that need no frame.
 *
 * The framed region holds each fragment that uses the frame or a callee-saved register, and all
 * that lies on a path between two of them. Each way into it gets a prologue, and each way out an
 * epilogue:
 *
 *     switch (v->tag) {
 *     case NUMBER: return v->number;                no frame
 *     case STRING: return parse(v->string) + 1;     a prologue
 *     case OBJECT: return convert(v) + 1;           another
 *     }
 *
 * Where those copies would be too many, the region starts at a block that dominates it.
 *
 * A frame record is made on entry in any case, and is all that a call needs. */
#include "mach/layout/wrap.h"

/* The share of the function's runs that must be spared the frame, to pay for one more copy of the
 * prologue or the epilogue. */
#define PRICE_OF_COPY 0.04f

/* With more of those, a region that has one way in is tried too. */
enum { FEW_COPIES = 3 };

/* Flags, for a fragment. */
enum {
    AFTER = 1 << 0,  /* it needs the frame, or a path leads to it from one that does */
    INSIDE = 1 << 1, /* it must be framed */
    BARE = 1 << 2,   /* a path leads to it from the entry that passes none of those */
    COPIED = 1 << 3  /* a prologue or an epilogue leads to it */
};

struct region {
    uint8_t *marks; /* by fragment; NULL if the region is the whole function */
    float gain;     /* see appraise() */
};

struct wrapper {
    const struct layout *layout;
    const struct mach *m;
    const struct fragment *fragments;
    uint32_t count;
    bool *needs; /* by fragment: the frame */
    fragment_id *stack;
    uint32_t depth;
    struct region best;
};

static inline bool location_needs_frame(const struct mach *m, phial_ra_loc loc)
{
    uint32_t index = phial_ra_index_of(loc);
    if (LIKELY(phial_ra_kind_of(loc) == PHIAL_RA_LOC_REG))
        return m->result->saved[index / PHIAL_RA_MAX_REGS] >> phial_ra_reg_of(loc) & 1;
    if (phial_ra_kind_of(loc) == PHIAL_RA_LOC_CONSTANT)
        return is_frame_mode(m->recipes[m->origins[index].recipe].mode);
    return phial_ra_kind_of(loc) != PHIAL_RA_LOC_NONE;
}

static bool needs_frame(const struct mach *m, const struct fragment *fragment)
{
    for (const phial_ra_edit *edit = fragment->edits; edit != fragment->end_of_edits; edit++)
        if (location_needs_frame(m, edit->from) || location_needs_frame(m, edit->to))
            return true;
    unsigned flags = 0;
    /* The entry's instruction only says where the parameters are. */
    for (uint32_t i = MAX(fragment->first_inst, 1); i < fragment->end_inst; i++) {
        const phial_ra_inst *inst = &m->func.insts[i];
        flags |= inst->flags;
        if (inst->flags & PHIAL_RA_SAFEPOINT || is_frame_mode(selected_insn(m, i)->mode))
            return true;
        for (uint32_t k = 0; k < inst->num_operands; k++)
            if (location_needs_frame(m, m->result->locs[inst->first_operand + k]))
                return true;
    }
    return flags & PHIAL_RA_CALL && !m->frame.has_record;
}

/* Whether a block might follow a pointer to a slot. */
static bool may_reach_slot(const struct mach *m, fragment_id n)
{
    if (m->slots.count == 0 || n >= m->func.num_blocks)
        return false;
    FOR_INSTS (r, m->f, m->flow->order[n])
        if (op_is(inst_at(m->f, r)->op, READS | WRITES))
            return true;
    return false;
}

static inline void visit(struct wrapper *w, uint8_t *marks, fragment_id n, unsigned mark)
{
    if (!(marks[n] & mark))
        w->stack[w->depth++] = n;
    marks[n] |= mark;
}

/* Spreads `mark` along the arcs from what has been visited, up to what is INSIDE. */
static void spread(struct wrapper *w, uint8_t *marks, unsigned mark)
{
    while (w->depth) {
        const struct fragment *from = &w->fragments[w->stack[--w->depth]];
        const struct arc *arcs = arcs_of(w->layout, from);
        for (uint32_t i = 0; i < from->num_arcs; i++)
            if (!(marks[arcs[i].target] & INSIDE))
                visit(w, marks, arcs[i].target, mark);
    }
}

/* Marks what needs the frame, and what lies between. */
static void mark_inside(struct wrapper *w, uint8_t *marks)
{
    const struct flow *flow = w->m->flow;
    for (fragment_id n = 0; n < w->count; n++)
        if (w->needs[n])
            visit(w, marks, n, AFTER);
    spread(w, marks, AFTER);
    for (fragment_id n = 0; n < w->count; n++) {
        if (!w->needs[n] && !(marks[n] & AFTER && may_reach_slot(w->m, n)))
            continue;
        if (marks[w->fragments[n].block] & AFTER)
            visit(w, marks, w->fragments[n].block, INSIDE);
        marks[n] |= INSIDE;
    }
    while (w->depth) {
        block_index block = flow->order[w->stack[--w->depth]];
        for (uint32_t p = flow->first_pred[block]; p < flow->first_pred[block + 1]; p++)
            if (marks[flow->rank[flow->preds[p].block]] & AFTER)
                visit(w, marks, flow->rank[flow->preds[p].block], INSIDE);
    }
}

/* One prologue does for all the successors of such a block. */
static bool leads_only_inside(const struct wrapper *w, const uint8_t *marks, fragment_id n)
{
    const struct arc *arcs = arcs_of(w->layout, &w->fragments[n]);
    for (uint32_t i = 0; i < w->fragments[n].num_arcs; i++) {
        fragment_id target = arcs[i].target;
        if (target >= w->m->func.num_blocks && !(marks[target] & INSIDE))
            target = arcs_of(w->layout, &w->fragments[target])->target;
        if (!(marks[target] & INSIDE))
            return false;
    }
    return w->fragments[n].num_arcs != 0;
}

/* The share of runs that a region spares the frame, less the price of its copies. */
static float appraise(const struct wrapper *w, uint8_t *marks, uint32_t *num_copies)
{
    float entries = 0;
    for (fragment_id n = 0; n < w->count; n++) {
        const struct arc *arcs = arcs_of(w->layout, &w->fragments[n]);
        for (uint32_t i = 0; i < w->fragments[n].num_arcs; i++) {
            fragment_id target = arcs[i].target;
            const struct fragment *to = &w->fragments[target];
            if (!((marks[n] ^ marks[target]) & BARE))
                continue;
            if (marks[n] & BARE)
                entries += arcs[i].frequency;
            else if (to->ending == END_RETURN && !count_code(w->m, to, 1))
                continue;
            *num_copies += !(marks[target] & COPIED);
            marks[target] |= COPIED;
        }
    }
    return 1 - entries / w->fragments[0].frequency -
           PRICE_OF_COPY * (float)(MAX(*num_copies, 1) - 1);
}

/* Keeps the least region if it is the best so far. Returns how many copies it takes. */
static uint32_t try_region(struct wrapper *w)
{
    uint8_t *marks = NEW_ZEROED(w->m->arena, uint8_t, w->count);
    mark_inside(w, marks);
    for (fragment_id n = w->m->func.num_blocks; n-- > 0;)
        if (!(marks[n] & AFTER) && leads_only_inside(w, marks, n))
            marks[n] |= INSIDE;
    if (marks[0] & INSIDE)
        return 0;
    visit(w, marks, 0, BARE);
    spread(w, marks, BARE);

    uint32_t num_copies = 0;
    float gain = appraise(w, marks, &num_copies);
    if (gain > w->best.gain)
        w->best = (struct region){marks, gain};
    return num_copies;
}

/* The fragment of the nearest block that dominates all that needs the frame. */
static fragment_id find_top(const struct wrapper *w)
{
    const struct flow *flow = w->m->flow;
    block_index top = NONE;
    for (fragment_id n = 0; n < w->count && top != 0; n++) {
        block_index block = flow->order[w->fragments[n].block];
        if (w->needs[n])
            top = top == NONE ? block : ph_common_dominator(flow, top, block);
    }
    return flow->rank[top];
}

/* Returns false as soon as it sees that nearly every run needs the frame. */
static bool find_needs(struct wrapper *w)
{
    const struct flow *flow = w->m->flow;
    float always = (1 - PRICE_OF_COPY) * w->fragments[0].frequency;
    w->needs = NEW(w->m->arena, bool, w->count);
    for (fragment_id n = 0; n < w->count; n++) {
        const struct fragment *fragment = &w->fragments[n];
        w->needs[n] = needs_frame(w->m, fragment);
        if (w->needs[n] && fragment->frequency >= always &&
            !flow->loop_of[flow->order[fragment->block]])
            return false;
    }
    return true;
}

/* The marks of the best region, or NULL for the whole function. */
static const uint8_t *find_region(const struct layout *layout)
{
    const struct mach *m = layout->m;
    struct wrapper w = {layout, m, layout->fragments.at, .count = layout->fragments.count};
    if (m->options.level == 0 || w.count == 1 || m->frame.at_entry || m->frame.has_pointer ||
        m->f->returns_twice || m->save_area.num_vectors || !find_needs(&w))
        return NULL;
    w.stack = NEW(m->arena, fragment_id, w.count);
    if (try_region(&w) > FEW_COPIES) {
        w.needs[find_top(&w)] = true;
        try_region(&w);
    }
    return w.best.marks;
}

void ph_choose_framed(struct layout *layout)
{
    struct mach *m = layout->m;
    const uint8_t *marks = m->frame.epilogue_length ? find_region(layout) : NULL;
    if (marks)
        ph_wrap_frame(m);
    for (fragment_id n = 0; m->frame.epilogue_length && n < layout->fragments.count; n++)
        layout->fragments.at[n].framed = !marks || !(marks[n] & BARE);
}
