/* The kernels through dstogov/ir's builder, whose pass mem2ssa makes values of the variables.
 * kernel.h has the rest. */
#include <ir.h>
#include <ir_builder.h>

#include "../kernels/kernel.h"
#include "buffer.h"

enum { MAX_EDGES = 32 };

struct label {
    ir_ref ends[MAX_EDGES]; /* of the edges from above */
    ir_ref loop;            /* once it is placed, if there are edges from below */
    int num_ends;           /* after that, of the loop's inputs so far */
};

static ir_ctx context, *const ctx = &context; /* the builder's macros use `ctx` */
static ir_ref variables[MAX_VARIABLES];
static struct label labels[MAX_LABELS];

static ir_ref get(operand x)
{
    return is_variable(x) ? ir_VLOAD_I64(variables[variable_index(x)]) : ir_CONST_I64(x);
}

static void set(operand to, ir_ref value)
{
    ir_VSTORE(variables[variable_index(to)], value);
}

static void jump(int32_t to)
{
    struct label *label = &labels[to];
    if (label->loop)
        ir_set_op(ctx, label->loop, ++label->num_ends, ir_LOOP_END());
    else
        label->ends[label->num_ends++] = ir_END();
}

static bool leads_to(const struct op *op, int32_t label)
{
    bool has_target = (op->kind >= OP_CHECKED_ADD && op->kind <= OP_CHECKED_MUL) ||
                      (op->kind >= OP_JUMP && op->kind <= OP_IF_GE);
    if (op->kind == OP_SWITCH)
        return label >= op->label && label < op->label + op->y;
    return has_target && op->label == label;
}

static void place(const struct kernel *kernel, const struct op *op)
{
    struct label *label = &labels[op->label];
    int from_below = 0;
    if (goes_on(op - 1))
        jump(op->label);
    ir_MERGE_N(label->num_ends, label->ends);
    for (const struct op *later = op; later < kernel->ops + kernel->num_ops; later++)
        from_below += leads_to(later, op->label);
    if (from_below > 0) {
        ir_ref entry = ir_END();
        ctx->control = label->loop = ir_emit_N(ctx, IR_LOOP_BEGIN, 1 + from_below);
        ir_set_op(ctx, label->loop, label->num_ends = 1, entry);
    }
}

static void build_if(const struct kernel *kernel, int32_t label, ir_ref condition)
{
    ir_ref test = ir_IF(condition);
    if (is_rare(kernel, label))
        ir_IF_TRUE_cold(test);
    else
        ir_IF_TRUE(test);
    jump(label);
    ir_IF_FALSE(test);
}

static void build_switch(const struct op *op, ir_ref x)
{
    ir_ref test = ir_SWITCH(x);
    for (int32_t i = 0; i < op->y; i++) {
        ir_CASE_VAL(test, ir_CONST_I64(i));
        jump(op->label + i);
    }
    ir_CASE_DEFAULT(test);
}

static ir_ref address(const struct op *op, ir_ref base, ir_ref index)
{
    if (op->y != 0)
        base = ir_ADD_I64(base, ir_MUL_I64(index, ir_CONST_I64(op->size)));
    return ir_ADD_I64(base, ir_CONST_I64(op->offset));
}

static ir_ref load(const struct op *op, ir_ref at)
{
    if (op->size == 1)
        return ir_ZEXT_I64(ir_LOAD_U8(at));
    return op->size == 4 ? ir_SEXT_I64(ir_LOAD_I32(at)) : ir_LOAD_I64(at);
}

static ir_ref callee(const struct kernel *kernel, const struct op *op)
{
    /* The function will be the first thing in the buffer. */
    uintptr_t self = (uintptr_t)ctx->code_buffer->start;
    return ir_const_func_addr(ctx, op->kind == OP_RECURSE ? self : (uintptr_t)kernel->helper,
                              ir_proto_2(ctx, 0, IR_I64, IR_I64, IR_I64));
}

static void build_op(const struct kernel *kernel, const struct op *op)
{
    static const ir_op ops[] = {
        [OP_ADD] = IR_ADD,
        [OP_SUB] = IR_SUB,
        [OP_MUL] = IR_MUL,
        [OP_AND] = IR_AND,
        [OP_OR] = IR_OR,
        [OP_SHR] = IR_SHR,
        [OP_SAR] = IR_SAR,
        [OP_CHECKED_ADD] = IR_ADD_OV,
        [OP_CHECKED_SUB] = IR_SUB_OV,
        [OP_CHECKED_MUL] = IR_MUL_OV,
        [OP_IF_EQ] = IR_EQ,
        [OP_IF_NE] = IR_NE,
        [OP_IF_LT] = IR_LT,
        [OP_IF_GE] = IR_GE,
    };
    ir_ref x = get(op->x), y = get(op->y);
    switch (op->kind) {
    case OP_MOVE:
        set(op->to, x);
        break;
    case OP_LESS:
        set(op->to, ir_ZEXT_I64(ir_LT(x, y)));
        break;
    case OP_CHECKED_ADD:
    case OP_CHECKED_SUB:
    case OP_CHECKED_MUL:
        x = ir_BINARY_OP_I64(ops[op->kind], x, y);
        build_if(kernel, op->label, ir_OVERFLOW(x));
        set(op->to, x);
        break;
    case OP_LOAD:
        set(op->to, load(op, address(op, x, y)));
        break;
    case OP_STORE:
        x = address(op, x, y);
        ir_STORE(x, get(op->to));
        break;
    case OP_RECURSE:
    case OP_CALL_HOST:
        set(op->to, ir_CALL_2(IR_I64, callee(kernel, op), x, y));
        break;
    case OP_JUMP:
        jump(op->label);
        break;
    case OP_IF_EQ:
    case OP_IF_NE:
    case OP_IF_LT:
    case OP_IF_GE:
        build_if(kernel, op->label, ir_CMP_OP(ops[op->kind], x, y));
        break;
    case OP_SWITCH:
        build_switch(op, x);
        break;
    case OP_RETURN:
        ir_RETURN(x);
        break;
    default:
        set(op->to, ir_BINARY_OP_I64(ops[op->kind], x, y));
    }
}

kernel_code *compile_kernel(const struct kernel *kernel, int level)
{
    char *start = map_code_buffer();
    ir_code_buffer buffer = {.start = start, .end = start + CODE_BUFFER_SIZE, .pos = start};
    size_t size;
    ir_init(ctx, IR_FUNCTION | (level ? IR_OPT_FOLDING | IR_OPT_MEM2SSA : 0), 256, 1024);
    ctx->ret_type = IR_I64;
    ctx->code_buffer = &buffer;
#ifdef IR_TARGET_X64
    ctx->mflags = ir_cpuinfo();
#endif
    ir_START();
    ir_ref input = ir_PARAM(IR_I64, "input", 1), count = ir_PARAM(IR_I64, "count", 2);
    for (size_t i = 0; i < MAX_VARIABLES; i++)
        variables[i] = ir_VAR(IR_I64, "variable");
    set(INPUT, input);
    set(COUNT, count);
    for (const struct op *op = kernel->ops; op < kernel->ops + kernel->num_ops; op++)
        (is_label(op) ? place : build_op)(kernel, op);
    void *entry = ir_jit_compile(ctx, level, &size);
    ir_free(ctx);
    return (kernel_code *)entry;
}
