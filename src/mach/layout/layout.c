/* From an allocated function to its finished code.
 *
 * Needs:   the allocator's result.
 * Ensures: m->code holds every edit and instruction with its registers, a prologue before and an
 *          epilogue after all that needs the frame, and no jump to a jump or to the next fragment.
 * Method:  make a fragment of each block and each split edge, choose those that have the
 *          frame, bypass those that hold nothing, put a prologue or an epilogue on each arc that
 *          enters or leaves the frame, order the fragments, and write them out. */
#include "ir/exceptions.h"
#include "ir/weights.h"
#include "mach/layout/order.h"
#include "mach/layout/pads.h"
#include "mach/layout/wrap.h"
#include "mach/layout/write.h"
#include "mach/maps/maps.h"

/* Adds a fragment that holds nothing yet. It stays where it is until the next is added. */
static inline struct fragment *add_fragment(struct layout *layout, uint32_t block, float frequency)
{
    VEC_RESERVE(layout->m->arena, layout->fragments, 1);
    struct fragment *fragment = &layout->fragments.at[layout->fragments.count++];
    memset(fragment, 0, sizeof *fragment);
    fragment->block = block;
    fragment->frequency = frequency;
    return fragment;
}

static fragment_id last_fragment(const struct layout *layout)
{
    return layout->fragments.count - 1;
}

static void end_in_jump(struct layout *layout, fragment_id n, fragment_id target)
{
    struct fragment *fragment = &layout->fragments.at[n];
    fragment->ending = END_JUMP;
    fragment->first_arc = layout->arcs.count;
    fragment->num_arcs = 1;
    VEC_PUSH(layout->m->arena, layout->arcs, (struct arc){target, fragment->frequency});
}

/* Unless its branch was counted, an edge that is its target's only one has the target's, and the
 * others share what is left. */
static void add_arcs(struct layout *layout, const phial_ra_block *block, block_index b)
{
    const struct mach *m = layout->m;
    const phial_ra_edge *edges = m->func.edges + block->first_edge;
    struct arc *arcs = layout->arcs.at + block->first_edge;
    if (block->num_edges == 1) {
        float most = m->func.blocks[edges->target].frequency;
        *arcs = (struct arc){edges->target, MIN(block->frequency, most)};
        return;
    }
    if (is_weighed(terminator_of(m->f, b)) || ends_in_unwind(m->f, b)) {
        for (uint32_t i = 0; i < 2; i++)
            arcs[i] = (struct arc){edges[i].target, runs_on_edge(m->f, b, i)};
        return;
    }
    float left = block->frequency;
    uint32_t num_unknown = 0;
    for (uint32_t i = 0; i < block->num_edges; i++) {
        bool is_known = count_preds(m->flow, m->flow->order[edges[i].target]) == 1;
        arcs[i] = (struct arc){edges[i].target, m->func.blocks[edges[i].target].frequency};
        left -= (float)is_known * arcs[i].frequency;
        num_unknown += !is_known;
    }
    const float limits[] = {MAX(left, 0) / (float)MAX(num_unknown, 1), FLT_MAX};
    for (uint32_t i = 0; i < block->num_edges; i++) {
        float limit = limits[count_preds(m->flow, m->flow->order[edges[i].target]) == 1];
        arcs[i].frequency = MIN(limit, arcs[i].frequency);
    }
}

static void add_blocks_and_splits(struct layout *layout)
{
    const struct mach *m = layout->m;
    const phial_ra_result *result = m->result;
    const phial_ra_edit *edits = result->edits;
    uint32_t num_edits = 0;
    bool has_frequencies = m->func.flags & PHIAL_RA_FREQUENCIES;
    VEC_START(m->arena, layout->fragments, m->func.num_blocks + result->num_splits + 4);
    VEC_START(m->arena, layout->arcs, m->func.num_edges + result->num_splits + 16);
    layout->arcs.count = m->func.num_edges;
    for (uint32_t b = 0; b < m->func.num_blocks; b++) {
        const phial_ra_block *block = &m->func.blocks[b];
        struct fragment *fragment = add_fragment(layout, b, block->frequency);
        fragment->first_inst = block->first_inst;
        fragment->end_inst = block->first_inst + block->num_insts;
        fragment->first_arc = block->first_edge;
        fragment->num_arcs = block->num_edges;
        fragment->ending = m->endings[b];
        uint32_t first_edit = num_edits;
        while (num_edits < result->num_edits && edits[num_edits].inst < fragment->end_inst)
            num_edits++;
        if (edits) {
            fragment->edits = edits + first_edit;
            fragment->end_of_edits = edits + num_edits;
        }
        if (has_frequencies)
            add_arcs(layout, block, m->flow->order[b]);
    }
    for (uint32_t e = 0; !has_frequencies && e < m->func.num_edges; e++)
        layout->arcs.at[e] = (struct arc){m->func.edges[e].target, 0};

    for (uint32_t i = 0, b = 0; i < result->num_splits; i++) {
        phial_ra_split split = result->splits[i];
        while (m->func.blocks[b].first_edge + m->func.blocks[b].num_edges <= split.edge)
            b++;
        struct arc arc = layout->arcs.at[split.edge];
        struct fragment *fragment = add_fragment(layout, b, arc.frequency);
        fragment->edits = result->edge_edits + split.first_edit;
        fragment->end_of_edits = fragment->edits + split.num_edits;
        layout->arcs.at[split.edge].target = last_fragment(layout);
        end_in_jump(layout, last_fragment(layout), arc.target);
    }
}

/* Has each arc to a landing block go through a copy of what follows the call. */
static void add_pads(struct layout *layout)
{
    const struct mach *m = layout->m;
    for (uint32_t b = 0; b < m->func.num_blocks; b++) {
        if (m->endings[b] != END_UNWIND)
            continue;
        uint32_t arc = layout->fragments.at[b].first_arc + SUCC_LANDED;
        struct fragment pad = ph_split_at_call(m, &layout->fragments.at[b]).after;
        pad.block = b;
        pad.frequency = layout->arcs.at[arc].frequency;
        pad.is_pad = true;
        VEC_PUSH(m->arena, layout->fragments, pad);
        fragment_id n = last_fragment(layout);
        end_in_jump(layout, n, layout->arcs.at[arc].target);
        layout->arcs.at[arc].target = n;
    }
}

/* The fragments that return. They come after those of the blocks and the edges. */
struct returns {
    fragment_id plain, with_epilogue;
};

static struct returns add_frame_and_returns(struct layout *layout)
{
    struct mach *m = layout->m;
    ph_choose_framed(layout);
    layout->fragments.at[0].has_prologue = layout->fragments.at[0].framed;

    struct returns returns = {layout->fragments.count, layout->fragments.count + 1};
    for (unsigned framed = 0; framed < 2; framed++) {
        struct fragment *ret = add_fragment(layout, m->func.num_blocks - 1, 0);
        ret->ending = END_RETURN;
        ret->framed = ret->has_epilogue = framed;
    }

    for (fragment_id n = 0; n < returns.plain; n++) {
        struct fragment *fragment = &layout->fragments.at[n];
        if (fragment->ending == END_RETURN) {
            fragment_id target = fragment->framed ? returns.with_epilogue : returns.plain;
            layout->fragments.at[target].frequency += fragment->frequency;
            end_in_jump(layout, n, target);
        }
    }
    return returns;
}

/* Returns, for each fragment, the first at or after it that holds something. */
static const fragment_id *find_destinations(const struct layout *layout)
{
    const fragment_id on_path = NONE - 1;
    fragment_id *destination = NEW(layout->m->arena, fragment_id, layout->fragments.count);
    fragment_id *empty = NEW(layout->m->arena, fragment_id, layout->fragments.count);
    const struct fragment *fragments = layout->fragments.at;
    uint32_t num_empty = 0;
    for (fragment_id n = 0; n < layout->fragments.count; n++) {
        bool is_empty =
            fragments[n].ending == END_JUMP && n != 0 && !count_code(layout->m, &fragments[n], 1);
        destination[n] = if_else(is_empty, NONE, n);
        empty[num_empty] = n;
        num_empty += is_empty;
    }
    for (uint32_t e = 0; e < num_empty; e++) {
        fragment_id n = empty[e], end = n;
        for (; destination[end] == NONE; end = arcs_of(layout, &fragments[end])->target)
            destination[end] = on_path;
        /* An empty loop keeps a fragment. */
        end = destination[end] == on_path ? end : destination[end];
        for (fragment_id i = n; destination[i] == on_path;
             i = arcs_of(layout, &fragments[i])->target)
            destination[i] = end;
    }
    return destination;
}

/* The fragment that runs the prologue or the epilogue on an arc from `block`, whichever its target
 * calls for. `gates` has those made so far. */
static fragment_id gate_on(struct layout *layout, struct map *gates, uint32_t block, struct arc arc)
{
    fragment_id *gate = map_slot(layout->m->arena, gates, arc.target);
    if (*gate == NONE) {
        struct fragment target = layout->fragments.at[arc.target];
        struct fragment *fragment = add_fragment(layout, target.framed ? target.block : block, 0);
        fragment->framed = true;
        fragment->has_prologue = target.framed;
        fragment->has_epilogue = !target.framed;
        *gate = last_fragment(layout);
        end_in_jump(layout, *gate, arc.target);
        layout->fragments.at[arc.target].num_preds++;
    }
    struct fragment *fragment = &layout->fragments.at[*gate];
    arcs_of(layout, fragment)->frequency = fragment->frequency += arc.frequency;
    return *gate;
}

static void connect(struct layout *layout, struct returns returns)
{
    const fragment_id *destination = find_destinations(layout);
    struct map gates = {0};
    for (fragment_id n = 0; n < returns.plain; n++) {
        if (destination[n] != n)
            continue;
        struct fragment fragment = layout->fragments.at[n];
        for (uint32_t a = fragment.first_arc; a < fragment.first_arc + fragment.num_arcs; a++) {
            struct arc arc = layout->arcs.at[a];
            arc.target = destination[arc.target];
            if (fragment.framed && arc.target == returns.plain)
                arc.target = returns.with_epilogue;
            else if (!fragment.framed && arc.target == returns.with_epilogue)
                arc.target = returns.plain;
            else if (fragment.framed != layout->fragments.at[arc.target].framed)
                arc.target = gate_on(layout, &gates, fragment.block, arc);
            layout->arcs.at[a].target = arc.target;
            layout->fragments.at[arc.target].num_preds++;
        }
    }
}

static void fill_jump_tables(const struct layout *layout)
{
    struct mach *m = layout->m;
    for (uint32_t i = 0; i < m->switches.count; i++) {
        uint32_t b = m->switches.at[i];
        const struct inst *inst = inst_at(m->f, block_at(m->f, m->flow->order[b])->last);
        uint32_t count = inst->args[2];
        label_id *labels = NEW(m->arena, label_id, count);
        const struct arc *arcs = arcs_of(layout, &layout->fragments.at[b]);
        for (uint32_t entry = 0; entry < count; entry++) {
            labels[entry] = arcs[m->f->pool.at[inst->args[1] + entry]].target;
            layout->fragments.at[labels[entry]].is_case = true;
        }
        VEC_PUSH(m->arena, m->code.tables, (struct jump_table){labels, count});
    }
}

/* A block's address is that of wherever its edge of the indirect jump now leads. If that jump has
 * gone, any address will do. */
static void label_addressed_blocks(const struct layout *layout)
{
    struct mach *m = layout->m;
    const struct module *module = m->f->module;
    definition_index definition = module->symbols.at[m->f->symbol].definition;
    uint32_t count = definition == NONE ? 0 : module->definitions.at[definition].num_blocks;
    if (count == 0)
        return;
    m->code.block_labels = NEW_ZEROED(m->arena, label_id, count);
    for (uint32_t b = 0; b < m->func.num_blocks; b++) {
        if (m->endings[b] != END_INDIRECT)
            continue;
        const struct inst *jump = inst_at(m->f, block_at(m->f, m->flow->order[b])->last);
        const struct arc *arcs = arcs_of(layout, &layout->fragments.at[b]);
        assert(jump->args[2] == count);
        for (uint32_t i = 0; i < count; i++) {
            fragment_id target = arcs[m->f->pool.at[jump->args[1] + i]].target;
            m->code.block_labels[i] = target;
            layout->fragments.at[target].is_addressed = true;
        }
    }
}

static void mark_landings(const struct layout *layout)
{
    struct fragment *fragments = layout->fragments.at;
    for (uint32_t b = 0; b < layout->m->func.num_blocks; b++)
        if (fragments[b].ending == END_UNWIND)
            fragments[arcs_of(layout, &fragments[b])[SUCC_LANDED].target].is_landed_in = true;
}

void ph_lay_out(struct mach *m)
{
    struct layout layout = {.m = m};
    if (UNLIKELY(m->mapping))
        ph_reserve_register_slot(m);
    ph_arrange_frame(m);
    add_blocks_and_splits(&layout);
    if (UNLIKELY(m->f->has_landings))
        add_pads(&layout);
    connect(&layout, add_frame_and_returns(&layout));
    if (UNLIKELY(m->f->has_landings))
        mark_landings(&layout);
    ph_order_fragments(&layout);
    m->code = (struct code){
        .arena = m->arena, .literals = m->literals.at, .num_labels = layout.fragments.count};
    fill_jump_tables(&layout);
    label_addressed_blocks(&layout);
    ph_write_fragments(&layout);
    if (m->isa->polish)
        m->isa->polish(m);
}
