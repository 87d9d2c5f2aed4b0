/* The parts of building a body that are too rare to be inline. */
#include "ir/front/body.h"

_Noreturn void ph_refuse_body(const struct body *body, const struct flaw *flaw)
{
    body->report(body->client, flaw);
    ph_fail(body->scratch->fault, PHIAL_ERR_INPUT, flaw->place, "the function is not valid");
}

void ph_lengthen(struct arena *arena, index_vec *table, uint32_t index, int byte)
{
    VEC_RESERVE(arena, *table, index + 1 - table->count);
    memset(table->at + table->count, byte, (table->capacity - table->count) * sizeof *table->at);
    table->count = table->capacity;
}

void ph_begin_body(struct body *body, struct func *f, struct body_size size)
{
    enum { SPARE_NUMBERS = 8 };
    uint32_t num_variables = size.variables + SPARE_NUMBERS,
             num_labels = size.blocks + SPARE_NUMBERS;
    struct arena *scratch = body->scratch;
    VEC_START(f->arena, f->blocks, size.blocks + 4);
    VEC_START(f->arena, f->signatures, size.calls + 1);
    VEC_START(f->arena, f->passings, 3 * size.calls + 8);
    VEC_START(f->arena, f->pool, 4 * size.calls + 16);
    VEC_START(scratch, body->jumps, 2 * f->blocks.capacity);
    body->latest =
        (index_vec){NEW_ZEROED(scratch, ref, num_variables), num_variables, num_variables};
    body->blocks = (index_vec){NEW_NONE(scratch, block_index, num_labels), num_labels, num_labels};
    f->blocks.at[f->blocks.count++] = (struct block){0};
    body->at = builder_at_end(f, 0);
}

void ph_limit_insts(const struct body *body, source_place place)
{
    if (body->at.f->insts.count - 1 > MAX_FUNCTION_INSTS)
        REFUSE(body, FLAW_TOO_MANY_INSTS, .place = place);
}

void ph_grow_insts(struct body *body, source_place place)
{
    struct func *f = body->at.f;
    ph_limit_insts(body, place);
    VEC_RESERVE(f->arena, f->insts, 1);
    /* Come back here at the limit. */
    f->insts.capacity = MIN(f->insts.capacity, MAX_FUNCTION_INSTS + 2);
}

void ph_build_line(struct body *body, file_index file, uint32_t line, uint32_t column,
                   source_place place)
{
    struct inst *inst = append_inst(body, OP_DBGLOC, place);
    inst->args[0] = file;
    inst->args[1] = line;
    inst->args[2] = column;
    body->has_lines = true;
}

ref ph_assign_again(struct body *body, variable_index variable, enum type type, source_place place)
{
    ref earlier = body->latest.at[variable];
    const struct inst *inst = inst_at(body->at.f, earlier);
    if (inst->op == OP_NOP)
        return earlier;
    if (!type_fits(inst->type, type) && !type_fits(type, inst->type))
        REFUSE(body, FLAW_TYPE_CHANGED, place, variable, .actual = inst->type, .wanted = type);
    VEC_PUSH(body->scratch, body->reassignments, (struct reassignment){variable, earlier, place});
    return reserve_inst(body, place);
}

uint32_t ph_begin_phi(const struct body *body, variable_index variable, source_place place)
{
    block_index block = body->at.point.block;
    ref last = block_at(body->at.f, block)->last;
    if (block == 0)
        REFUSE(body, FLAW_PHI_IN_ENTRY, .place = place);
    if (last && inst_at(body->at.f, last)->op != OP_PHI)
        REFUSE(body, FLAW_PHI_TOO_LATE, place, variable, .block = block);
    return body->phi_inputs.count;
}

void ph_end_phi(struct body *body, uint32_t begun, variable_index variable, enum type type,
                source_place place)
{
    struct inst *phi = assign_variable(body, variable, OP_PHI, type, place);
    phi->first = begun;
    phi->count = body->phi_inputs.count - begun;
}
