/* What `local` finds out before it starts: one pass over the operands, and one over the edges. */
#include "regalloc/local/local.h"

/* An operand that is not special may have any register, or that of the use it is tied to. */
static const uint8_t is_special_operand[PHIAL_RA_STACK + 1][PHIAL_RA_EARLY_DEF + 1] = {
    [PHIAL_RA_REG] = {[PHIAL_RA_LATE_USE] = 1},
    [PHIAL_RA_ANY] = {[PHIAL_RA_LATE_USE] = 1},
    [PHIAL_RA_FIXED] = {1, 1, 1, 1},
    [PHIAL_RA_SUBSET] = {1, 1, 1, 1},
    [PHIAL_RA_MEMORY] = {1, 1, 1, 1},
    [PHIAL_RA_STACK] = {1, 1, 1, 1},
};

static void find_last_uses(struct local *l)
{
    const phial_ra_func *func = l->func;
    const phial_ra_operand *operands = func->operands;
    struct local_value *values = l->values;
    operand_id *special = NEW(l->arena, operand_id, func->num_operands + 1);
    l->next_special = special;
    for (uint32_t b = 0, k = 0, arg = 0; b < func->num_blocks; b++) {
        position_id end = end_of_local_block(func, b);
        for (operand_id stop = end - b; k < stop; k++) {
            const phial_ra_operand *operand = &operands[k];
            struct local_value *value = &values[operand->value];
            value->last = k + b;
            value->hint = operand->arg;
            *special = k;
            special += is_special_operand[operand->constraint][operand->role];
        }
        edge_id next_edge = func->blocks[b].first_edge + func->blocks[b].num_edges;
        uint32_t end_of_args =
            next_edge < func->num_edges ? func->edges[next_edge].first_arg : func->num_args;
        for (; arg < end_of_args; arg++)
            if (func->args[arg] != NONE)
                values[func->args[arg]].last = end;
    }
    *special = NONE;
}

static void survey_values(struct local *l)
{
    const phial_ra_func *func = l->func;
    struct local_value *values = l->values = NEW(l->arena, struct local_value, func->num_values);
    value_id *constants = NEW(l->arena, value_id, func->num_values + 1), *end = constants;
    const phial_ra_value *given = func->values;
    struct local_value blanks[PHIAL_RA_MAX_CLASSES];
    for (uint8_t cls = 0; cls < func->machine->num_classes; cls++)
        blanks[cls] =
            (struct local_value){.unit = NO_UNIT,
                                 .cls = cls,
                                 .first_unit = (uint8_t)(cls * l->share),
                                 .unit_to_reg = (uint16_t)(cls * (PHIAL_RA_MAX_REGS - l->share))};
    for (value_id v = 0, count = func->num_values; v < count; v++) {
        values[v] = blanks[given[v].cls];
        *end = v;
        end += given[v].flags == PHIAL_RA_RECOMPUTE;
    }
    find_last_uses(l);
    for (; constants != end; constants++) {
        values[*constants].home = phial_ra_make_loc(PHIAL_RA_LOC_CONSTANT, *constants);
        values[*constants].last = 0;
    }
    for (uint32_t p = 0, count = func->num_params; p < count; p++)
        values[func->params[p]].home = HOME_TO_COME;
}

static void find_sole_preds(struct local *l)
{
    const phial_ra_func *func = l->func;
    block_id *preds = NEW_NONE(l->arena, block_id, func->num_blocks);
    block_id *reached = NEW(l->arena, block_id, func->num_blocks + 1), *end = reached;
    preds[ *end++ = 0] = SEVERAL_PREDS;
    for (; reached != end; reached++) {
        const phial_ra_block *block = &func->blocks[*reached];
        for (edge_id e = block->first_edge, last = e + block->num_edges; e < last; e++) {
            block_id target = func->edges[e].target;
            bool is_new = preds[target] == NONE;
            preds[target] = if_else(is_new, *reached, SEVERAL_PREDS);
            *end = target;
            end += is_new;
        }
    }
    l->sole_preds = preds;
}

/* Whether just the first instruction names stack locations, and only to define values that it does
 * not read and that nothing else assigns. */
static bool stack_is_incoming(const struct local *l)
{
    const phial_ra_func *func = l->func;
    uint32_t num_first = func->insts[0].num_operands;
    bool *is_on_stack = NEW_ZEROED(l->arena, bool, func->num_values);
    for (operand_id k = 0; k < num_first; k++)
        is_on_stack[func->operands[k].value] |= func->operands[k].constraint == PHIAL_RA_STACK;
    for (operand_id k = 0; k < func->num_operands; k++) {
        phial_ra_operand operand = func->operands[k];
        bool defines_param =
            k < num_first && is_def(operand) && operand.constraint == PHIAL_RA_STACK;
        bool disturbs_param = is_on_stack[operand.value] && (k < num_first || is_def(operand));
        if (defines_param ? l->values[operand.value].home != 0
                          : operand.constraint == PHIAL_RA_STACK || disturbs_param)
            return false;
    }
    return true;
}

void ph_local_survey(struct local *l)
{
    survey_values(l);
    find_sole_preds(l);
    for (operand_id k = 0, count = l->func->insts[0].num_operands; k < count; k++) {
        if (UNLIKELY(l->func->operands[k].constraint == PHIAL_RA_STACK)) {
            l->has_incoming = stack_is_incoming(l);
            return;
        }
    }
}
