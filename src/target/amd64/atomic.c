/* Volatile and atomic accesses on x86-64.
 *
 * Every load acquires and every store releases. As in gcc and clang, it is the store that pays for
 * sequential consistency, by being an exchange. A locked instruction has every order. */
#include "target/amd64/atomic.h"

#include "mach/select/atomic.h"
#include "target/amd64/select.h"

static const row_id update_rows[NUM_UPDATES] = {[UPDATE_ADD] = X_ADD,
                                                [UPDATE_SUB] = X_SUB,
                                                [UPDATE_AND] = X_AND,
                                                [UPDATE_OR] = X_OR,
                                                [UPDATE_XOR] = X_XOR};

/* ---- Selecting ------------------------------------------------------------------------------ */

/* A narrow exchange keeps the rest of its register, so the result is extended afterwards. */
static value_id old_value(struct selector *s, const struct inst *inst)
{
    return result_of(s) && access_size(inst->sub) >= 4 ? result_of(s) : temporary(s);
}

static void extend_old_value(struct selector *s, const struct inst *inst, value_id old)
{
    if (result_of(s) && old != result_of(s))
        ph_amd64_load(s, inst->sub, inst->type, in_register(old));
}

static void select_exchange(struct selector *s, const struct inst *inst, enum row_name op,
                            value_id value)
{
    value_id old = old_value(s, inst);
    put(s, op, access_size(inst->sub), old, value, ph_amd64_address(s, inst->args[0], 0));
    pin_access(s);
    extend_old_value(s, inst, old);
}

/* Only a sum can give its old value without a loop. */
static void select_update_loop(struct selector *s, const struct inst *inst)
{
    value_id address = value_of(s, inst->args[0]), operand = value_of(s, inst->args[1]);
    begin_retry_loop(s, X_UPDATE_LOOP, inst, temporary(s), address, operand);
    add_operand(s, phial_ra_make_operand(result_of(s), PHIAL_RA_EARLY_DEF, PHIAL_RA_FIXED, RAX));
    pin_access(s);
}

static value_id negated(struct selector *s, const struct inst *inst)
{
    value_id value = temporary(s);
    put(s, X_NEG, type_size(inst->type), value, 0,
        in_register(ph_consumed_value(s, inst->args[1])));
    return value;
}

static void select_update(struct selector *s, const struct inst *inst)
{
    enum update update = inst->args[2];
    if (update == UPDATE_EXCHANGE) {
        select_exchange(s, inst, X_XCHG, ph_consumed_value(s, inst->args[1]));
    } else if (!result_of(s)) {
        ph_amd64_update_memory(s, update_rows[update], access_size(inst->sub),
                               ph_amd64_address(s, inst->args[0], 0), inst->args[1]);
        pin_access(s);
    } else if (update == UPDATE_ADD || update == UPDATE_SUB) {
        select_exchange(s, inst, X_XADD,
                        update == UPDATE_ADD ? ph_consumed_value(s, inst->args[1])
                                             : negated(s, inst));
    } else {
        select_update_loop(s, inst);
    }
}

static void select_cas(struct selector *s, const struct inst *inst)
{
    struct address place = ph_amd64_address(s, inst->args[0], 0);
    value_id values[FROM_NOWHERE] = {[FROM_RESULT] = old_value(s, inst)};
    values[FROM_FIRST] = value_of(s, inst->args[2]);
    values[FROM_THIRD] = ph_consumed_value(s, inst->args[1]);
    ph_add_insn(s, X_CMPXCHG, access_size(inst->sub), &ph_amd64_forms[F_SWAP_IF].constraints,
                values, &place);
    pin_access(s);
    extend_old_value(s, inst, values[FROM_RESULT]);
}

static void select_store(struct selector *s, const struct inst *inst)
{
    if (inst->flags == SYNC_SEQ_CST) {
        select_exchange(s, inst, X_XCHG, ph_consumed_value(s, inst->args[1]));
        return;
    }
    struct address to = address_of_access(s, inst);
    ph_amd64_store(s, inst->sub, inst->args[1], &to);
    pin_access(s);
}

void ph_amd64_select_sync(struct selector *s, const struct inst *inst)
{
    switch (inst->op) {
    case OP_SYNC_LOAD:
        need_result(s);
        ph_amd64_load(s, inst->sub, inst->type, address_of_access(s, inst));
        break;
    case OP_SYNC_STORE:
        select_store(s, inst);
        break;
    case OP_UPDATE:
        select_update(s, inst);
        break;
    case OP_CAS:
        select_cas(s, inst);
        break;
    default:
        assert(inst->op == OP_FENCE);
        if (inst->flags == SYNC_SEQ_CST)
            put(s, X_MFENCE, 0, 0, 0, in_register(0));
        else
            put_empty_fence(s);
        break;
    }
}

/* ---- Finishing ------------------------------------------------------------------------------ */

static void put_at(struct mach *m, enum row_name op, unsigned size, unsigned reg, unsigned base)
{
    append_insn(&m->code, make_on_regs(op, size, reg, base))->mode = MODE_BASE;
}

/* A failed exchange leaves what it found in the accumulator, ready for the next round. */
static void expand_update_loop(struct mach *m, const struct insn *loop)
{
    static const row_id loads[] = {[1] = X_MOVZB, [2] = X_MOVZW, [4] = X_MOV, [8] = X_MOV};
    unsigned desired = loop->regs[FIELD_MAIN], address = loop->regs[FIELD_BASE];
    unsigned size = MAX(loop->size, 4);
    label_id again = new_label(&m->code);
    put_at(m, loads[loop->size], size, RAX, address);
    append_label(&m->code, again);
    append_insn(&m->code, make_on_regs(X_MOV, size, desired, RAX));
    append_insn(&m->code,
                make_on_regs(update_rows[loop->imm], size, desired, loop->regs[FIELD_INDEX]));
    append_insn(&m->code, make_insn(X_LOCK, 0));
    put_at(m, X_CMPXCHG, loop->size, desired, address);
    struct insn retry = make_insn(X_JCC, 0);
    retry.cond = CC_NE;
    append_jump(m, retry, again);
}

static void expand(struct mach *m, const struct insn *insn)
{
    /* An exchange locks by itself. */
    static const bool needs_no_lock[NUM_ROWS] = {
        [X_MOV_STORE] = true, [X_MOV_IMM] = true, [X_MOVF_STORE] = true, [X_XCHG] = true};
    if (insn->op == X_UPDATE_LOOP) {
        expand_update_loop(m, insn);
        return;
    }
    if (!needs_no_lock[insn->op])
        append_insn(&m->code, make_insn(X_LOCK, 0));
    append_insn(&m->code, *insn);
}

void ph_amd64_finish_pinned(struct mach *m)
{
    expand_last(m, expand);
}
