/* The kernels through MIR's API. It has no way to mark a rare path. kernel.h has the rest. */
#include "../kernels/kernel.h"
#include "mir_module.h"

static MIR_item_t prototype;
static MIR_reg_t variables[MAX_VARIABLES];
static MIR_label_t labels[MAX_LABELS];

static MIR_op_t value(operand x)
{
    return is_variable(x) ? reg(variables[variable_index(x)]) : MIR_new_int_op(ctx, x);
}

static MIR_op_t target(int32_t label)
{
    return MIR_new_label_op(ctx, labels[label]);
}

static MIR_op_t memory(const struct op *op)
{
    MIR_type_t type = op->size == 1 ? MIR_T_U8 : op->size == 4 ? MIR_T_I32 : MIR_T_I64;
    MIR_reg_t index = op->y == 0 ? 0 : variables[variable_index(op->y)];
    return MIR_new_mem_op(ctx, type, op->offset, variables[variable_index(op->x)], index,
                          (MIR_scale_t)op->size);
}

static void build_call(const struct op *op, MIR_op_t callee)
{
    MIR_append_insn(ctx, function,
                    MIR_new_call_insn(ctx, 5, MIR_new_ref_op(ctx, prototype), callee, value(op->to),
                                      value(op->x), value(op->y)));
}

static void build_switch(const struct op *op)
{
    MIR_op_t operands[1 + MAX_LABELS] = {value(op->x)};
    MIR_label_t next = MIR_new_label(ctx);
    for (int32_t i = 0; i < op->y; i++)
        operands[1 + i] = target(op->label + i);
    EMIT(MIR_UBGE, MIR_new_label_op(ctx, next), value(op->x), value(op->y));
    MIR_append_insn(ctx, function, MIR_new_insn_arr(ctx, MIR_SWITCH, 1 + (size_t)op->y, operands));
    MIR_append_insn(ctx, function, next);
}

static void build_op(const struct kernel *kernel, const struct op *op)
{
    static const MIR_insn_code_t codes[] = {
        [OP_ADD] = MIR_ADD,
        [OP_SUB] = MIR_SUB,
        [OP_MUL] = MIR_MUL,
        [OP_AND] = MIR_AND,
        [OP_OR] = MIR_OR,
        [OP_SHR] = MIR_URSH,
        [OP_SAR] = MIR_RSH,
        [OP_LESS] = MIR_LT,
        [OP_CHECKED_ADD] = MIR_ADDO,
        [OP_CHECKED_SUB] = MIR_SUBO,
        [OP_CHECKED_MUL] = MIR_MULO,
        [OP_IF_EQ] = MIR_BEQ,
        [OP_IF_NE] = MIR_BNE,
        [OP_IF_LT] = MIR_BLT,
        [OP_IF_GE] = MIR_BGE,
    };
    MIR_op_t to = value(op->to), x = value(op->x), y = value(op->y);
    switch (op->kind) {
    case OP_MOVE:
        EMIT(MIR_MOV, to, x);
        break;
    case OP_CHECKED_ADD:
    case OP_CHECKED_SUB:
    case OP_CHECKED_MUL:
        EMIT(codes[op->kind], to, x, y);
        EMIT(MIR_BO, target(op->label));
        break;
    case OP_LOAD:
        EMIT(MIR_MOV, to, memory(op));
        break;
    case OP_STORE:
        EMIT(MIR_MOV, memory(op), to);
        break;
    case OP_RECURSE:
        build_call(op, MIR_new_ref_op(ctx, function));
        break;
    case OP_CALL_HOST:
        build_call(op, MIR_new_uint_op(ctx, (uintptr_t)kernel->helper));
        break;
    case OP_LABEL:
    case OP_RARE_LABEL:
        MIR_append_insn(ctx, function, labels[op->label]);
        break;
    case OP_JUMP:
        EMIT(MIR_JMP, target(op->label));
        break;
    case OP_IF_EQ:
    case OP_IF_NE:
    case OP_IF_LT:
    case OP_IF_GE:
        EMIT(codes[op->kind], target(op->label), x, y);
        break;
    case OP_SWITCH:
        build_switch(op);
        break;
    case OP_RETURN:
        emit_return(x);
        break;
    default:
        EMIT(codes[op->kind], to, x, y);
    }
}

kernel_code *compile_kernel(const struct kernel *kernel, int level)
{
    MIR_type_t result = MIR_T_I64;
    open_context(level);
    begin_module();
    prototype = MIR_new_proto(ctx, "prototype", 1, &result, 2, MIR_T_I64, "x", MIR_T_I64, "y");
    begin_function(variables);
    for (size_t i = variable_index(FIRST_LOCAL); i < MAX_VARIABLES; i++)
        variables[i] = new_register();
    for (size_t i = 0; i < MAX_LABELS; i++)
        labels[i] = MIR_new_label(ctx);
    for (size_t i = 0; i < kernel->num_ops; i++)
        build_op(kernel, &kernel->ops[i]);
    return (kernel_code *)generate();
}
