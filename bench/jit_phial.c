/* The latency of phial's builder, with a warm builder and context. jit_program.h has the rest. */
#include <phial/build.h>

#include "jit_program.h"

static phial_context *context;
static phial_builder *b;
static phial_options options;
static phial_code *code;
static phial_value *values; /* by step */

static void open_compiler(int level, const struct program *program)
{
    options = (phial_options){.unoptimised = level == 0, .aggressive = level == 2};
    context = phial_new(NULL);
    b = phial_builder_new(NULL);
    values = calloc(program->num_steps, sizeof *values);
    if (!context || !values)
        exit(EXIT_FAILURE);
}

static void close_compiler(void)
{
    free(values);
    phial_builder_free(b);
    phial_free(context);
}

/* The loop and the branch that are open. */
struct nest {
    phial_block head, test, join;
    phial_value index, carried;
};

static phial_value begin_loop(struct nest *nest, phial_value first)
{
    phial_block before = phial_current_block(b);
    nest->head = phial_new_block(b);
    phial_jump(b, nest->head);
    phial_enter(b, nest->head);
    nest->index = phial_phi(b, PHIAL_I64);
    nest->carried = phial_phi(b, PHIAL_I64);
    phial_phi_input(b, nest->index, before, phial_i64(b, 0));
    phial_phi_input(b, nest->carried, before, first);
    return nest->carried;
}

static void end_loop(const struct nest *nest, phial_value carried)
{
    phial_block last = phial_current_block(b), after = phial_new_block(b);
    phial_value next = phial_add(b, nest->index, phial_i64(b, 1));
    phial_phi_input(b, nest->index, last, next);
    phial_phi_input(b, nest->carried, last, carried);
    phial_branch(b, phial_compare(b, PHIAL_LT, next, values[1]), nest->head, after);
    phial_enter(b, after);
}

static void begin_if(struct nest *nest, phial_value condition)
{
    phial_block then = phial_new_block(b);
    nest->test = phial_current_block(b);
    nest->join = phial_new_block(b);
    phial_branch(b, condition, then, nest->join);
    phial_enter(b, then);
}

static phial_value end_if(const struct nest *nest, phial_value entered, phial_value passed)
{
    phial_block then = phial_current_block(b);
    phial_jump(b, nest->join);
    phial_enter(b, nest->join);
    phial_value phi = phial_phi(b, PHIAL_I64);
    phial_phi_input(b, phi, then, entered);
    phial_phi_input(b, phi, nest->test, passed);
    return phi;
}

static phial_value build_step(struct nest *nest, const struct step *step)
{
    phial_value x = values[step->x], y = values[step->y];
    switch (step->kind) {
    case STEP_DATA:
    case STEP_COUNT:
        return phial_param(b, step->kind == STEP_COUNT);
    case STEP_ADD:
        return phial_add(b, x, y);
    case STEP_SUB:
        return phial_sub(b, x, y);
    case STEP_MUL:
        return phial_mul(b, x, y);
    case STEP_XOR:
        return phial_xor(b, x, y);
    case STEP_ADD_K:
        return phial_add(b, x, phial_i64(b, step->k));
    case STEP_SHR_K:
        return phial_shr(b, x, phial_i32(b, step->k));
    case STEP_LOAD:
        return phial_load_at(b, PHIAL_I64, values[0], 8 * (int64_t)step->k);
    case STEP_ELEMENT:
        x = phial_add(b, values[0], phial_shl(b, nest->index, phial_i32(b, 3)));
        return phial_load_at(b, PHIAL_I64, x, 0);
    case STEP_STORE:
        phial_store_at(b, PHIAL_I64, values[0], 8 * (int64_t)step->k, x);
        break;
    case STEP_IF:
        begin_if(nest, phial_compare(b, PHIAL_LT, x, y));
        break;
    case STEP_END_IF:
        return end_if(nest, x, y);
    case STEP_LOOP:
        return begin_loop(nest, x);
    case STEP_END_LOOP:
        end_loop(nest, x);
        break;
    }
    return (phial_value){0};
}

static compiled_program *compile(const struct program *program)
{
    struct nest nest = {0};
    phial_builder_reset(b);
    phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_I64, PHIAL_TYPES(PHIAL_PTR, PHIAL_I64));
    for (uint32_t i = 0; i < program->num_steps; i++)
        values[i] = build_step(&nest, &program->steps[i]);
    phial_return(b, values[program->result]);
    phial_end_function(b);
    if (phial_builder_load(context, b, &options, NULL, &code) == PHIAL_OK)
        return (compiled_program *)phial_code_function(code, "f");
    fputs(phial_error(context), stderr);
    return NULL;
}

static void free_code(void)
{
    phial_code_free(code);
}
