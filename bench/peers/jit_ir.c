/* The latency of dstogov/ir. jit_program.h has the rest.
 *
 * It keeps no context between functions, so ir_init() and ir_free() are part of the time. */
#include <ir.h>
#include <ir_builder.h>

#include "../jit_program.h"
#include "buffer.h"

static ir_ctx context, *const ctx = &context; /* the builder's macros use `ctx` */
static ir_code_buffer buffer;
static int opt_level;
static ir_ref *values; /* by step */

static void open_compiler(int level, const struct program *program)
{
    char *start = map_code_buffer();
    values = calloc(program->num_steps, sizeof *values);
    if (!values)
        exit(EXIT_FAILURE);
    buffer = (ir_code_buffer){.start = start, .end = start + CODE_BUFFER_SIZE, .pos = start};
    opt_level = level;
}

static void close_compiler(void)
{
    free(values);
}

/* The loop and the branch that are open. */
struct nest {
    ir_ref loop, index, carried, test;
};

static ir_ref begin_loop(struct nest *nest, ir_ref first)
{
    nest->loop = ir_LOOP_BEGIN(ir_END());
    nest->index = ir_PHI_2(IR_I64, ir_CONST_I64(0), IR_UNUSED);
    nest->carried = ir_PHI_2(IR_I64, first, IR_UNUSED);
    return nest->carried;
}

static void end_loop(const struct nest *nest, ir_ref carried)
{
    ir_ref next = ir_ADD_I64(nest->index, ir_CONST_I64(1));
    ir_ref test = ir_IF(ir_LT(next, values[1]));
    ir_IF_TRUE(test);
    ir_MERGE_SET_OP(nest->loop, 2, ir_LOOP_END());
    ir_PHI_SET_OP(nest->index, 2, next);
    ir_PHI_SET_OP(nest->carried, 2, carried);
    ir_IF_FALSE(test);
}

static ir_ref build_step(struct nest *nest, const struct step *step)
{
    ir_ref x = values[step->x], y = values[step->y];
    switch (step->kind) {
    case STEP_DATA:
        return ir_PARAM(IR_ADDR, "data", 1);
    case STEP_COUNT:
        return ir_PARAM(IR_I64, "count", 2);
    case STEP_ADD:
        return ir_ADD_I64(x, y);
    case STEP_SUB:
        return ir_SUB_I64(x, y);
    case STEP_MUL:
        return ir_MUL_I64(x, y);
    case STEP_XOR:
        return ir_XOR_I64(x, y);
    case STEP_ADD_K:
        return ir_ADD_I64(x, ir_CONST_I64(step->k));
    case STEP_SHR_K:
        return ir_SHR_I64(x, ir_CONST_I64(step->k));
    case STEP_LOAD:
        return ir_LOAD_I64(ir_ADD_OFFSET(values[0], 8 * (uintptr_t)step->k));
    case STEP_ELEMENT:
        return ir_LOAD_I64(ir_ADD_A(values[0], ir_SHL_I64(nest->index, ir_CONST_I64(3))));
    case STEP_STORE:
        ir_STORE(ir_ADD_OFFSET(values[0], 8 * (uintptr_t)step->k), x);
        break;
    case STEP_IF:
        nest->test = ir_IF(ir_LT(x, y));
        ir_IF_TRUE(nest->test);
        break;
    case STEP_END_IF:
        ir_MERGE_WITH_EMPTY_FALSE(nest->test);
        return ir_PHI_2(IR_I64, x, y);
    case STEP_LOOP:
        return begin_loop(nest, x);
    case STEP_END_LOOP:
        end_loop(nest, x);
        break;
    }
    return IR_UNUSED;
}

static compiled_program *compile(const struct program *program)
{
    struct nest nest = {0};
    size_t size;
    uint32_t optimise = IR_OPT_FOLDING | IR_OPT_CFG | IR_OPT_CODEGEN;
    ir_init(ctx, IR_FUNCTION | (opt_level ? optimise : 0), 256, 1024); /* as its examples do */
    ctx->ret_type = IR_I64;
    ctx->code_buffer = &buffer;
    ir_START();
    for (uint32_t i = 0; i < program->num_steps; i++)
        values[i] = build_step(&nest, &program->steps[i]);
    ir_RETURN(values[program->result]);
    void *entry = ir_jit_compile(ctx, opt_level, &size);
    ir_free(ctx);
    return (compiled_program *)entry;
}

static void free_code(void)
{
    buffer.pos = buffer.start;
}
