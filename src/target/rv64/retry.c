/* RISC-V's loops of a reserved load and a conditional store, expanded after allocation.
 *
 * Each keeps to what the manual demands of a loop that must make progress: a few instructions of
 * the base set, and no other access. This one adds to a byte or a half:
 *
 *     again: lr.w  old, (word)
 *            add   t0, old, value       the value and the mask are shifted to the field
 *            xor   t0, t0, old          what would change,
 *            and   t0, t0, mask         but only in the field
 *            xor   t0, t0, old
 *            sc.w  t0, t0, (word)
 *            bnez  t0, again
 */
#include "target/rv64/atomic.h"
#include "target/rv64/finish.h"

/* Both of these return the register that holds what is to be stored. */
static unsigned expand_field_update(struct mach *m, const struct insn *loop)
{
    unsigned old = loop->regs[RD], changed = loop->regs[RS2];
    if (loop->imm != UPDATE_EXCHANGE) {
        put_regs(m, R_ADD, SCRATCH, old, changed);
        changed = SCRATCH;
    }
    put_regs(m, R_XOR, SCRATCH, changed, old);
    put_regs(m, R_AND, SCRATCH, SCRATCH, loop->regs[FIELD_EXTRA]);
    put_regs(m, R_XOR, SCRATCH, SCRATCH, old);
    return SCRATCH;
}

static unsigned expand_comparison(struct mach *m, const struct insn *loop, label_id unequal)
{
    unsigned old = loop->regs[RD], expected = loop->regs[RS2];
    if (loop->size >= 4) {
        put_branch(m, CC_NE, old, expected, unequal);
        return loop->regs[FIELD_EXTRA];
    }
    put_regs(m, R_AND, SCRATCH, old, FIELD_MASK_REG);
    put_branch(m, CC_NE, SCRATCH, expected, unequal);
    put_regs(m, R_XOR, SCRATCH, old, loop->regs[FIELD_EXTRA]);
    return SCRATCH;
}

void ph_rv64_expand_retry_loop(struct mach *m, const struct insn *loop)
{
    unsigned address = loop->regs[RS1], ordering = ordering_bits(loop->cond);
    label_id again = new_label(&m->code), done = new_label(&m->code);
    append_label(&m->code, again);
    put_with_imm(m, loop->size == 8 ? R_LR : R_LR_W, loop->regs[RD], address,
                 loop->cond == SYNC_SEQ_CST ? ordering : ordering & ORDERING_AQ);
    unsigned desired =
        loop->op == R_CAS_LOOP ? expand_comparison(m, loop, done) : expand_field_update(m, loop);
    struct insn store = make_on_regs(loop->size == 8 ? R_SC : R_SC_W, SCRATCH, address, desired);
    store.imm = ordering & ORDERING_RL;
    put_insn(m, store);
    put_branch(m, CC_NE, SCRATCH, ZERO, again);
    append_label(&m->code, done);
}
