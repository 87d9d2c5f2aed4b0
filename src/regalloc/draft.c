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
    };
}
