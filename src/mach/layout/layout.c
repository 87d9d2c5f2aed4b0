/* From an allocated function to its finished code.
 *
 * Needs:   the allocator's result.
 * Ensures: m->code holds every edit and instruction with its registers, a prologue before and an
 *          epilogue after all that needs the frame, and no jump to a jump or to the next node.
 * Method:  make a node of each block and each split edge, place the prologue, bypass the nodes that
 *          hold nothing, put an epilogue on each arc that leaves the frame, order the nodes, and
 *          write them out. */
#include "mach/layout/layout.h"

#include "ir/weights.h"

static uint32_t add_node(struct layout *layout, struct node node)
{
    VEC_PUSH(layout->m->arena, layout->nodes, node);
    return layout->nodes.count - 1;
}

static void end_in_jump(struct layout *layout, uint32_t n, uint32_t target)
{
    struct node *node = &layout->nodes.at[n];
    node->ending = END_JUMP;
    node->first_arc = layout->arcs.count;
    node->num_arcs = 1;
    VEC_PUSH(layout->m->arena, layout->arcs, (struct arc){target, node->frequency});
}

static uint8_t measure(const struct mach *m, const struct node *node)
{
    size_t size = (size_t)(node->end_of_edits - node->edits);
    for (uint32_t i = node->first_inst; i < node->end_inst && size <= MAX_COPIED_SIZE; i++)
        size += selected_insn(m, i)->op >= M_FIRST_ROW && !is_dropped(m, &m->func.insts[i]);
    return (uint8_t)MIN(size, MAX_COPIED_SIZE + 1);
}

/* Unless its branch was counted, an edge that is its target's only one has the target's, and the
 * others share what is left. */
static void add_arcs(struct layout *layout, const phial_ra_block *block)
{
    const struct mach *m = layout->m;
    const phial_ra_edge *edges = m->func.edges + block->first_edge;
    struct arc *arcs = layout->arcs.at + block->first_edge;
    uint32_t b = m->flow->order[block - m->func.blocks];
    if (is_weighed(inst_at(m->f, block_at(m->f, b)->last))) {
        for (uint32_t i = 0; i < 2; i++)
            arcs[i] = (struct arc){edges[i].target, runs_on_edge(m->f, b, i)};
        return;
    }
    float left = block->frequency;
    uint32_t num_unknown = 0;
    for (uint32_t i = 0; i < block->num_edges; i++) {
        uint32_t target = edges[i].target;
        bool is_known = count_preds(m->flow, m->flow->order[target]) == 1;
        arcs[i] = (struct arc){target, is_known ? m->func.blocks[target].frequency : -1};
        left -= is_known ? arcs[i].frequency : 0;
        num_unknown += !is_known;
    }
    for (uint32_t i = 0; num_unknown && i < block->num_edges; i++) {
        if (arcs[i].frequency < 0) {
            float share = MAX(left, 0) / (float)num_unknown;
            arcs[i].frequency = MIN(share, m->func.blocks[arcs[i].target].frequency);
        }
    }
}

static void add_blocks_and_splits(struct layout *layout)
{
    const struct mach *m = layout->m;
    const phial_ra_result *result = m->result;
    const phial_ra_edit *edits = result->edits;
    uint32_t num_edits = 0;
    VEC_RESERVE(m->arena, layout->nodes, m->func.num_blocks + result->num_splits + 4);
    VEC_RESERVE(m->arena, layout->arcs, m->func.num_edges + result->num_splits + 16);
    assert(layout->arcs.at);
    layout->arcs.count = m->func.num_edges;
    for (uint32_t b = 0; b < m->func.num_blocks; b++) {
        const phial_ra_block *block = &m->func.blocks[b];
        struct node node = {.first_inst = block->first_inst,
                            .end_inst = block->first_inst + block->num_insts,
                            .first_arc = block->first_edge,
                            .num_arcs = block->num_edges,
                            .block = b,
                            .frequency = block->frequency,
                            .ending = m->endings[b]};
        uint32_t first_edit = num_edits;
        while (num_edits < result->num_edits && edits[num_edits].inst < node.end_inst)
            num_edits++;
        if (num_edits != first_edit) {
            node.edits = edits + first_edit;
            node.end_of_edits = edits + num_edits;
        }
        if (node.ending == END_JUMP || node.ending == END_RETURN)
            node.size = measure(m, &node);
        add_node(layout, node);
        add_arcs(layout, block);
    }

    for (uint32_t i = 0, b = 0; i < result->num_splits; i++) {
        phial_ra_split split = result->splits[i];
        while (m->func.blocks[b].first_edge + m->func.blocks[b].num_edges <= split.edge)
            b++;
        struct arc arc = layout->arcs.at[split.edge];
        struct node node = {.edits = result->edge_edits + split.first_edit,
                            .end_of_edits = result->edge_edits + split.first_edit + split.num_edits,
                            .block = b,
                            .frequency = arc.frequency};
        node.size = measure(m, &node);
        uint32_t n = layout->arcs.at[split.edge].target = add_node(layout, node);
        end_in_jump(layout, n, arc.target);
    }
}

/* Adds two return nodes, the second with an epilogue, and returns the first. */
static uint32_t add_frame_and_returns(struct layout *layout)
{
    struct mach *m = layout->m;
    const uint32_t *order = m->flow->order;
    uint32_t prologue = m->frame.epilogue_length ? ph_place_prologue(layout) : 0;
    if (prologue != 0)
        ph_wrap_frame(m);
    bool has_frame = m->frame.epilogue_length != 0;
    layout->nodes.at[prologue].has_prologue = has_frame;

    uint32_t count = layout->nodes.count;
    struct node ret = {.block = m->func.num_blocks - 1, .ending = END_RETURN};
    ret.size = (uint8_t)(1 + m->frame.record.length);
    add_node(layout, ret);
    ret.framed = ret.has_epilogue = true;
    ret.size = (uint8_t)MIN(ret.size + m->frame.epilogue_length, MAX_COPIED_SIZE + 1);
    add_node(layout, ret);

    for (uint32_t n = 0; n < count; n++) {
        struct node *node = &layout->nodes.at[n];
        node->framed = has_frame && dominates(m->flow, order[prologue], order[node->block]);
        if (node->ending == END_RETURN) {
            layout->nodes.at[count + node->framed].frequency += node->frequency;
            end_in_jump(layout, n, count + node->framed);
        }
    }
    return count;
}

/* Returns, for each node, the first at or after it that holds something. */
static const uint32_t *find_destinations(const struct layout *layout)
{
    const uint32_t on_path = NONE - 1;
    uint32_t *destination = NEW(layout->m->arena, uint32_t, layout->nodes.count);
    const struct node *nodes = layout->nodes.at;
    for (uint32_t n = 0; n < layout->nodes.count; n++) {
        bool is_empty = nodes[n].ending == END_JUMP && !nodes[n].size && !nodes[n].has_prologue;
        destination[n] = is_empty && n != 0 ? NONE : n;
    }
    for (uint32_t n = 0; n < layout->nodes.count; n++) {
        uint32_t end = n;
        for (; destination[end] == NONE; end = arcs_of(layout, &nodes[end])->target)
            destination[end] = on_path;
        end = destination[end] == on_path ? end : destination[end]; /* an empty loop keeps a node */
        for (uint32_t i = n; destination[i] == on_path; i = arcs_of(layout, &nodes[i])->target)
            destination[i] = end;
    }
    return destination;
}

/* The node that runs the epilogue on the way to `target`. `exits` has those made so far. */
static uint32_t exit_to(struct layout *layout, struct map *exits, const struct node *from,
                        struct arc arc)
{
    uint32_t *exit = map_slot(layout->m->arena, exits, arc.target);
    if (*exit == NONE) {
        struct node node = {.block = from->block, .framed = true, .has_epilogue = true};
        node.size = MAX_COPIED_SIZE + 1;
        *exit = add_node(layout, node);
        end_in_jump(layout, *exit, arc.target);
        layout->nodes.at[arc.target].num_preds++;
    }
    struct node *node = &layout->nodes.at[*exit];
    arcs_of(layout, node)->frequency = node->frequency += arc.frequency;
    return *exit;
}

static void connect(struct layout *layout, uint32_t plain_return)
{
    const uint32_t *destination = find_destinations(layout);
    struct map exits = {0};
    for (uint32_t n = 0; n < plain_return; n++) {
        if (destination[n] != n)
            continue;
        struct node node = layout->nodes.at[n];
        for (uint32_t a = node.first_arc; a < node.first_arc + node.num_arcs; a++) {
            struct arc arc = layout->arcs.at[a];
            arc.target = destination[arc.target];
            if (node.framed && arc.target == plain_return)
                arc.target++;
            else if (node.framed && !layout->nodes.at[arc.target].framed)
                arc.target = exit_to(layout, &exits, &node, arc);
            layout->arcs.at[a] = arc;
            layout->nodes.at[arc.target].num_preds++;
        }
    }
}

static void fill_jump_tables(const struct layout *layout)
{
    struct mach *m = layout->m;
    for (uint32_t i = 0; i < m->switches.count; i++) {
        uint32_t b = m->switches.at[i];
        const struct inst *inst = inst_at(m->f, block_at(m->f, m->flow->order[b])->last);
        uint32_t count = inst->args[2], *labels = NEW(m->arena, uint32_t, count);
        const struct arc *arcs = arcs_of(layout, &layout->nodes.at[b]);
        for (uint32_t entry = 0; entry < count; entry++) {
            labels[entry] = arcs[m->f->pool.at[inst->args[1] + entry]].target;
            layout->nodes.at[labels[entry]].is_case = true;
        }
        VEC_PUSH(m->arena, m->code.tables, (struct jump_table){labels, count});
    }
}

void ph_lay_out(struct mach *m)
{
    struct layout layout = {.m = m};
    ph_plan_frame(m);
    add_blocks_and_splits(&layout);
    connect(&layout, add_frame_and_returns(&layout));
    ph_order_nodes(&layout);
    m->code = (struct code){.arena = m->arena, .num_labels = layout.nodes.count};
    fill_jump_tables(&layout);
    ph_write_nodes(&layout);
}
