#include "regalloc/draft.h"

void ph_draft_start_block(struct arena *arena, struct func_draft *draft, float frequency)
{
    VEC_PUSH(arena, draft->blocks,
             (phial_ra_block){.first_inst = draft->insts.count,
                              .first_param = draft->params.count,
                              .first_edge = draft->edges.count,
                              .frequency = frequency});
}

void ph_draft_pad_sizes(struct arena *arena, struct func_draft *draft)
{
    while (draft->sizes.count < draft->values.count)
        VEC_PUSH(arena, draft->sizes, (phial_ra_size){0});
}

static void pad_with_zeros(struct arena *arena, index_vec *array, uint32_t length)
{
    while (array->count < length)
        VEC_PUSH(arena, *array, 0);
}

void ph_draft_set(struct arena *arena, index_vec *array, uint32_t index, uint32_t element)
{
    pad_with_zeros(arena, array, index + 1);
    array->at[index] = element;
}

static void pad_edge_frequencies(struct arena *arena, struct func_draft *draft)
{
    while (draft->edge_frequencies.count < draft->edges.count)
        VEC_PUSH(arena, draft->edge_frequencies, 0);
}

void ph_draft_set_edge_frequency(struct arena *arena, struct func_draft *draft, float frequency)
{
    pad_edge_frequencies(arena, draft);
    VEC_LAST(draft->edge_frequencies) = frequency;
}

void ph_draft_complete(struct arena *arena, struct func_draft *draft)
{
    if (draft->sizes.count)
        ph_draft_pad_sizes(arena, draft);
    if (draft->anchors.count)
        pad_with_zeros(arena, &draft->anchors, draft->values.count);
    if (draft->def_edges.count)
        pad_with_zeros(arena, &draft->def_edges, draft->operands.count);
    if (draft->edge_clobbers.count)
        pad_with_zeros(arena, &draft->edge_clobbers, draft->edges.count);
    if (draft->edge_frequencies.count)
        pad_edge_frequencies(arena, draft);
}

phial_ra_func ph_draft_finish(struct func_draft *draft, const phial_ra_machine *machine)
{
    phial_ra_block next = {.first_inst = draft->insts.count,
                           .first_param = draft->params.count,
                           .first_edge = draft->edges.count};
    for (uint32_t b = draft->blocks.count; b-- > 0;) {
        phial_ra_block *block = &draft->blocks.at[b];
        block->num_insts = next.first_inst - block->first_inst;
        block->num_params = next.first_param - block->first_param;
        block->num_edges = next.first_edge - block->first_edge;
        next = *block;
    }
    return (phial_ra_func){
        .machine = machine,
        .values = draft->values.at,
        .blocks = draft->blocks.at,
        .insts = draft->insts.at,
        .operands = draft->operands.at,
        .edges = draft->edges.at,
        .params = draft->params.at,
        .args = draft->args.at,
        .clobbers = draft->clobbers.at,
        .num_values = draft->values.count,
        .num_blocks = draft->blocks.count,
        .num_insts = draft->insts.count,
        .num_operands = draft->operands.count,
        .num_edges = draft->edges.count,
        .num_params = draft->params.count,
        .num_args = draft->args.count,
        .num_clobber_sets =
            draft->clobbers.count ? draft->clobbers.count / machine->num_classes : 0,
        .flags = draft->flags,
        .sizes = draft->sizes.count ? draft->sizes.at : NULL,
        .anchors = draft->anchors.count ? draft->anchors.at : NULL,
        .def_edges = draft->def_edges.count ? draft->def_edges.at : NULL,
        .edge_clobbers = draft->edge_clobbers.count ? draft->edge_clobbers.at : NULL,
        .edge_frequencies = draft->edge_frequencies.count ? draft->edge_frequencies.at : NULL,
    };
}
