/* The kernels through phial's builder. kernel.h has the rest. */
#include <stdio.h>

#include <phial/build.h>

#include "kernel.h"

enum { USUAL_WEIGHT = 1000 };

static phial_builder *b;
static phial_symbol self;
static phial_variable variables[MAX_VARIABLES];
static phial_block labels[MAX_LABELS];

static phial_value get(operand x)
{
    return is_variable(x) ? phial_get(b, variables[variable_index(x)]) : phial_i64(b, x);
}

static void set(operand to, phial_value value)
{
    phial_set(b, variables[variable_index(to)], value);
}

static phial_type memory_type(const struct op *op)
{
    return op->size == 1 ? PHIAL_U8 : op->size == 4 ? PHIAL_I32 : PHIAL_I64;
}

static phial_value element(const struct op *op, phial_value base, phial_value index)
{
    return op->y == 0 ? base : phial_add(b, base, phial_mul(b, index, phial_i64(b, op->size)));
}

static void build_load(const struct op *op, phial_value address)
{
    phial_value value = phial_load_at(b, memory_type(op), address, op->offset);
    set(op->to, phial_convert(b, PHIAL_I64, memory_type(op), value));
}

static void build_if(const struct kernel *kernel, int32_t label, phial_value condition)
{
    phial_block next = phial_new_block(b);
    if (is_rare(kernel, label))
        phial_branch_weighted(b, condition, labels[label], 1, next, USUAL_WEIGHT);
    else
        phial_branch(b, condition, labels[label], next);
    phial_enter(b, next);
}

static void build_switch(const struct op *op, phial_value x)
{
    phial_case cases[MAX_LABELS];
    phial_block next = phial_new_block(b);
    for (int64_t i = 0; i < op->y; i++)
        cases[i] = (phial_case){.value = i, .block = labels[op->label + i]};
    phial_switch(b, x, next, cases, (size_t)op->y);
    phial_enter(b, next);
}

static void build_op(const struct kernel *kernel, const struct op *op)
{
    static phial_value (*const arithmetic[])(phial_builder *, phial_value, phial_value) = {
        [OP_ADD] = phial_add, [OP_SUB] = phial_sub, [OP_MUL] = phial_mul, [OP_AND] = phial_and,
        [OP_OR] = phial_or,   [OP_SHR] = phial_shr, [OP_SAR] = phial_sar,
    };
    static const phial_overflow checked[] = {[OP_CHECKED_ADD] = PHIAL_SADD,
                                             [OP_CHECKED_SUB] = PHIAL_SSUB,
                                             [OP_CHECKED_MUL] = PHIAL_SMUL};
    static const phial_condition conditions[] = {
        [OP_IF_EQ] = PHIAL_EQ, [OP_IF_NE] = PHIAL_NE, [OP_IF_LT] = PHIAL_LT, [OP_IF_GE] = PHIAL_GE};
    phial_value x = get(op->x), y = get(op->y);
    switch (op->kind) {
    case OP_MOVE:
        set(op->to, x);
        break;
    case OP_LESS:
        set(op->to, phial_convert(b, PHIAL_I64, PHIAL_U32, phial_compare(b, PHIAL_LT, x, y)));
        break;
    case OP_CHECKED_ADD:
    case OP_CHECKED_SUB:
    case OP_CHECKED_MUL:
        set(op->to, phial_checked(b, checked[op->kind], x, y, labels[op->label]));
        break;
    case OP_LOAD:
        build_load(op, element(op, x, y));
        break;
    case OP_STORE:
        x = element(op, x, y);
        phial_store_at(b, memory_type(op), x, op->offset, get(op->to));
        break;
    case OP_RECURSE:
    case OP_CALL_HOST: {
        phial_value callee = op->kind == OP_RECURSE
                                 ? phial_address_of(b, self)
                                 : phial_host_function(b, (phial_function)kernel->helper);
        set(op->to, phial_call(b, PHIAL_I64, callee, PHIAL_VALUES(x, y)));
        break;
    }
    case OP_JUMP:
        phial_jump(b, labels[op->label]);
        break;
    case OP_IF_EQ:
    case OP_IF_NE:
    case OP_IF_LT:
    case OP_IF_GE:
        build_if(kernel, op->label, phial_compare(b, conditions[op->kind], x, y));
        break;
    case OP_SWITCH:
        build_switch(op, x);
        break;
    case OP_RETURN:
        phial_return(b, x);
        break;
    default:
        set(op->to, arithmetic[op->kind](b, x, y));
    }
}

static void build(const struct kernel *kernel)
{
    self = phial_begin_function(b, "f", PHIAL_EXPORT, PHIAL_I64, PHIAL_TYPES(PHIAL_PTR, PHIAL_I64));
    for (size_t i = 0; i < MAX_VARIABLES; i++)
        variables[i] = phial_new_variable(b, PHIAL_I64, NULL);
    for (const struct op *op = kernel->ops; op < kernel->ops + kernel->num_ops; op++)
        if (is_label(op))
            labels[op->label] = phial_new_block(b);
    set(INPUT, phial_param(b, 0));
    set(COUNT, phial_param(b, 1));
    for (const struct op *op = kernel->ops; op < kernel->ops + kernel->num_ops; op++) {
        if (!is_label(op)) {
            build_op(kernel, op);
            continue;
        }
        if (goes_on(op - 1))
            phial_jump(b, labels[op->label]);
        phial_enter(b, labels[op->label]);
    }
    phial_end_function(b);
}

kernel_code *compile_kernel(const struct kernel *kernel, int level)
{
    phial_options options = {.unoptimised = level == 0, .aggressive = level == 2};
    phial_context *context = phial_new(NULL);
    phial_code *code;
    if (!context)
        return NULL;
    b = phial_builder_new(NULL);
    build(kernel);
    if (phial_builder_load(context, b, &options, NULL, &code) == PHIAL_OK)
        return (kernel_code *)phial_code_function(code, "f");
    fputs(phial_error(context), stderr);
    return NULL;
}
