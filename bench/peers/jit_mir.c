/* The latency of MIR's generator, with a warm context. jit_program.h has the rest.
 *
 * MIR cannot free one module, so no freeing is timed, and its memory grows with every repeat. */
#include "../jit_program.h"
#include "mir_module.h"

static MIR_reg_t *values; /* by step */

static void open_compiler(int level, const struct program *program)
{
    values = calloc(program->num_steps, sizeof *values);
    if (!values)
        exit(EXIT_FAILURE);
    open_context(level);
}

static void close_compiler(void)
{
    free(values);
    MIR_gen_finish(ctx);
    MIR_finish(ctx);
}

/* The loop and the branch that are open. MIR has no phis: a register is assigned twice. */
struct nest {
    MIR_label_t head, join;
    MIR_reg_t index, carried, joined;
};

static MIR_reg_t compute(MIR_insn_code_t code, MIR_op_t x, MIR_op_t y)
{
    MIR_reg_t to = new_register();
    EMIT(code, reg(to), x, y);
    return to;
}

static MIR_reg_t copy(MIR_op_t x)
{
    MIR_reg_t to = new_register();
    EMIT(MIR_MOV, reg(to), x);
    return to;
}

static MIR_op_t element(int32_t k, MIR_reg_t index)
{
    return MIR_new_mem_op(ctx, MIR_T_I64, 8 * k, values[0], index, 8);
}

static void begin_if(struct nest *nest, const struct step *step, MIR_op_t x, MIR_op_t y)
{
    while (step->kind != STEP_END_IF)
        step++;
    nest->joined = copy(reg(values[step->y]));
    nest->join = MIR_new_label(ctx);
    EMIT(MIR_BGE, MIR_new_label_op(ctx, nest->join), x, y);
}

static MIR_reg_t build_step(struct nest *nest, const struct step *step)
{
    MIR_op_t x = reg(values[step->x]), y = reg(values[step->y]);
    switch (step->kind) {
    case STEP_DATA:
    case STEP_COUNT:
        return values[step->kind == STEP_COUNT];
    case STEP_ADD:
        return compute(MIR_ADD, x, y);
    case STEP_SUB:
        return compute(MIR_SUB, x, y);
    case STEP_MUL:
        return compute(MIR_MUL, x, y);
    case STEP_XOR:
        return compute(MIR_XOR, x, y);
    case STEP_ADD_K:
        return compute(MIR_ADD, x, MIR_new_int_op(ctx, step->k));
    case STEP_SHR_K:
        return compute(MIR_URSH, x, MIR_new_int_op(ctx, step->k));
    case STEP_LOAD:
        return copy(element(step->k, 0));
    case STEP_ELEMENT:
        return copy(element(0, nest->index));
    case STEP_STORE:
        EMIT(MIR_MOV, element(step->k, 0), x);
        break;
    case STEP_IF:
        begin_if(nest, step, x, y);
        break;
    case STEP_END_IF:
        EMIT(MIR_MOV, reg(nest->joined), x);
        MIR_append_insn(ctx, function, nest->join);
        return nest->joined;
    case STEP_LOOP:
        nest->index = copy(MIR_new_int_op(ctx, 0));
        nest->carried = copy(x);
        nest->head = MIR_new_label(ctx);
        MIR_append_insn(ctx, function, nest->head);
        return copy(reg(nest->carried)); /* which may be used after the loop */
    case STEP_END_LOOP:
        EMIT(MIR_MOV, reg(nest->carried), x);
        EMIT(MIR_ADD, reg(nest->index), reg(nest->index), MIR_new_int_op(ctx, 1));
        EMIT(MIR_BLT, MIR_new_label_op(ctx, nest->head), reg(nest->index), reg(values[1]));
        break;
    }
    return 0;
}

static compiled_program *compile(const struct program *program)
{
    struct nest nest = {0};
    begin_module();
    begin_function(values);
    for (uint32_t i = 0; i < program->num_steps; i++)
        values[i] = build_step(&nest, &program->steps[i]);
    emit_return(reg(values[program->result]));
    return (compiled_program *)generate();
}

static void free_code(void)
{
}
