/* Volatile and atomic accesses on AArch64, in the instructions of ARMv8.0.
 *
 * An acquiring load never passes an earlier releasing store, so sequential consistency needs no
 * more than those. This is the mapping of Arm's ABI for atomics, which gcc and clang follow. */
#include "target/arm64/atomic.h"

#include "mach/select/atomic.h"
#include "target/arm64/finish.h"
#include "target/arm64/select.h"

enum family { ACQUIRING, RELEASING, RESERVING, RESERVING_ACQUIRING, TRYING, TRYING_RELEASING };

static enum row_name row_for(enum family family, unsigned size)
{
    /* For a byte, a half, and anything wider. */
    static const row_id rows[][3] = {[ACQUIRING] = {A_LDARB, A_LDARH, A_LDAR},
                                     [RELEASING] = {A_STLRB, A_STLRH, A_STLR},
                                     [RESERVING] = {A_LDXRB, A_LDXRH, A_LDXR},
                                     [RESERVING_ACQUIRING] = {A_LDAXRB, A_LDAXRH, A_LDAXR},
                                     [TRYING] = {A_STXRB, A_STXRH, A_STXR},
                                     [TRYING_RELEASING] = {A_STLXRB, A_STLXRH, A_STLXR}};
    return (enum row_name)rows[family][MIN(lowest_bit(size), 2)];
}

/* ---- Selecting ------------------------------------------------------------------------------ */

static void select_acquiring_load(struct selector *s, const struct inst *load)
{
    unsigned size = access_size(load->sub);
    bool extends = is_signed(load->sub) && size < type_size(load->type);
    value_id loaded = extends ? temporary(s) : result_of(s);
    put(s, row_for(ACQUIRING, size), size, loaded, value_of(s, load->args[0]), 0);
    if (extends)
        put(s, A_SBFX, type_size(load->type), result_of(s), loaded, 0)->imm = 8 * (int64_t)size;
}

static void select_load(struct selector *s, const struct inst *load)
{
    need_result(s);
    if (acquires(load->flags)) {
        select_acquiring_load(s, load);
        return;
    }
    ph_arm64_load(s, load->sub, load->type, load);
    pin_access(s);
}

static void select_store(struct selector *s, const struct inst *store)
{
    if (!releases(store->flags)) {
        ph_arm64_select_store(s, store);
        pin_access(s);
        return;
    }
    unsigned size = access_size(store->sub);
    value_id value = value_or_zero(s, store->args[1], type_of_access(store->sub));
    put(s, row_for(RELEASING, size), size, value, value_of(s, store->args[0]), 0);
}

/* FIELD_EXTRA holds what a compare-and-swap would store, and what an update has worked out. */
static void select_loop(struct selector *s, const struct inst *inst)
{
    value_id address = value_of(s, inst->args[0]), operand = value_of(s, inst->args[1]);
    value_id desired = inst->op == OP_CAS ? value_of(s, inst->args[2]) : 0;
    begin_retry_loop(s, desired ? A_CAS_LOOP : A_UPDATE_LOOP, inst, need_result(s), address,
                     operand);
    if (desired)
        add_in_field(s, FIELD_EXTRA, desired, PHIAL_RA_USE);
    else if (inst->args[2] != UPDATE_EXCHANGE)
        add_in_field(s, FIELD_EXTRA, temporary(s), PHIAL_RA_EARLY_DEF);
}

void ph_arm64_select_sync(struct selector *s, const struct inst *inst)
{
    if (inst->op == OP_SYNC_LOAD)
        select_load(s, inst);
    else if (inst->op == OP_SYNC_STORE)
        select_store(s, inst);
    else if (inst->op != OP_FENCE)
        select_loop(s, inst);
    else if (inst->flags == SYNC_RELAXED)
        put_empty_fence(s);
    else
        put(s, inst->flags == SYNC_ACQUIRE ? A_DMB_LOADS : A_DMB, 0, 0, 0, 0);
}

/* ---- Finishing ------------------------------------------------------------------------------ */

/* What was loaded has zeros above it, and what is expected may not. */
static void compare_old_value(struct mach *m, const struct insn *loop, label_id unequal)
{
    struct insn compare = make_on_regs(loop->size < 4 ? A_CMP_EXT : A_CMP, MAX(loop->size, 4),
                                       NO_REG, loop->regs[FIELD_MAIN], loop->regs[FIELD_INDEX]);
    compare.imm = loop->size == 1 ? MOD_UXTB : loop->size == 2 ? MOD_UXTH : MOD_LSL;
    append_insn(&m->code, compare);
    put_branch(m, CC_NE, unequal);
}

void ph_arm64_expand_retry_loop(struct mach *m, const struct insn *loop)
{
    static const row_id rows[NUM_UPDATES] = {[UPDATE_ADD] = A_ADD,
                                             [UPDATE_SUB] = A_SUB,
                                             [UPDATE_AND] = A_AND,
                                             [UPDATE_OR] = A_ORR,
                                             [UPDATE_XOR] = A_EOR};
    unsigned old = loop->regs[FIELD_MAIN], address = loop->regs[FIELD_BASE];
    unsigned operand = loop->regs[FIELD_INDEX], desired = loop->regs[FIELD_EXTRA];
    enum row_name load =
        row_for(acquires(loop->cond) ? RESERVING_ACQUIRING : RESERVING, loop->size);
    enum row_name store = row_for(releases(loop->cond) ? TRYING_RELEASING : TRYING, loop->size);
    label_id again = new_label(&m->code), done = NONE;
    append_label(&m->code, again);
    put_regs(m, load, old, address, NO_REG)->size = loop->size;
    if (loop->op == A_CAS_LOOP)
        compare_old_value(m, loop, done = new_label(&m->code));
    else if (loop->imm == UPDATE_EXCHANGE)
        desired = operand;
    else
        put_regs(m, rows[loop->imm], desired, old, operand)->size = MAX(loop->size, 4);
    put_regs(m, store, desired, address, SCRATCH)->size = loop->size;
    append_jump(m, make_on_regs(A_CBNZ, 4, SCRATCH, NO_REG, NO_REG), again);
    if (done != NONE)
        append_label(&m->code, done);
}
