/* Selecting the minimum and the maximum of floats on RISC-V. */
#include "target/rv64/select.h"

/* fmin and fmax order the zeros rightly, but prefer a number to a NaN. So if either operand is a
 * NaN, every bit of the result is set. */
void ph_rv64_select_extreme(struct selector *s, const struct inst *inst)
{
    enum type type = inst->type;
    enum row_name equal = float_row(type, R_FEQ_S, R_FEQ_D);
    enum row_name op = inst->op == OP_MIN ? float_row(type, R_FMIN_S, R_FMIN_D)
                                          : float_row(type, R_FMAX_S, R_FMAX_D);
    value_id a = value_of(s, inst->args[0]), b = value_of(s, inst->args[1]);
    value_id is_number = put(s, equal, 0, a, a);
    value_id are_numbers = put(s, R_AND, 0, is_number, put(s, equal, 0, b, b));
    value_id mask = put_imm(s, R_ADDI, 0, are_numbers, -1);
    value_id extreme = put(s, op, ph_new_value(s, CLASS_FLOAT), a, b);
    value_id bits = put(s, float_row(type, R_FMV_X_W, R_FMV_X_D), 0, extreme, 0);
    put(s, float_row(type, R_FMV_W_X, R_FMV_D_X), result_of(s), put(s, R_OR, 0, bits, mask), 0);
}
