/* What finished x86-64 code needs with AVX.
 *
 * While the upper half of a %ymm register is in use, the older encodings are slow. So all of this
 * code takes VEX, and other code is entered with the halves cleared, unless it is handed one.
 *
 * Method: finishing puts a vzeroupper before each call and return of a function with wide vectors.
 *         Those that no wide instruction can reach are taken out again. */
#include "target/amd64/vex.h"

/* If the labels have not settled after so many sweeps, every vzeroupper stays. */
enum { MAX_SWEEPS = 8 };

static bool passes_wide_vector(const struct passing *passings, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (passings[i].home == HOME_REGISTER && type_size(passings[i].type) == WIDE_VECTOR_SIZE)
            return true;
    return false;
}

static bool has_wide_operand(const struct mach *m, const struct insn *call, bool is_def)
{
    const phial_ra_inst *inst = &m->func.insts[call->origin];
    for (uint32_t k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++) {
        const phial_ra_operand *operand = &m->func.operands[k];
        if ((operand->role == PHIAL_RA_DEF) == is_def &&
            m->func.sizes[operand->value].size == WIDE_VECTOR_SIZE)
            return true;
    }
    return false;
}

static bool releases_stack(const struct insn *insn)
{
    return insn->op == X_POP || (insn->op == X_LEA && insn->regs[FIELD_MAIN] == RSP) ||
           (insn->op == X_ADD_IMM && insn->mode == MODE_REGISTER && insn->regs[FIELD_BASE] == RSP);
}

void ph_amd64_clear_upper_halves(struct mach *m, struct insn *insn)
{
    const struct signature *own = &m->f->signatures.at[0];
    bool returns = insn->op == X_RET;
    if (!returns && has_wide_operand(m, insn, true))
        insn->size = WIDE_VECTOR_SIZE; /* which only says that it leaves a half in use */
    if (returns ? passes_wide_vector(results_of(m->f, own), own->num_results)
                : has_wide_operand(m, insn, false))
        return;
    struct insn *clear = append_insn(&m->code, make_insn(X_VZEROUPPER, 0));
    clear->origin = insn->origin;
    /* Windows' unwinder knows an epilogue by its very instructions. */
    for (; m->abi->framing == &ph_amd64_windows_framing && releases_stack(clear - 1); clear--)
        SWAP(struct insn, clear[0], clear[-1]);
}

/* Where an upper half may be in use. */
struct dirt {
    bool *at_label;
    bool at_indirect_jump;
    bool has_spread; /* in this sweep */
};

static void spread(struct dirt *dirt, bool *to)
{
    dirt->has_spread |= !*to;
    *to = true;
}

static void sweep(struct mach *m, struct dirt *dirt, bool removes)
{
    const struct signature *own = &m->f->signatures.at[0];
    bool is_dirty = passes_wide_vector(m->f->passings.at + own->first, own->num_params);
    dirt->has_spread = false;
    for (struct insn *insn = m->code.insns.at, *end = insn + m->code.insns.count; insn != end;
         insn++) {
        unsigned op = insn->op;
        bool is_indirect = op == X_JMP_TO || op == X_JMP_TRACKED;
        if (op == M_LABEL)
            is_dirty |= dirt->at_label[insn->symbol] || dirt->at_indirect_jump;
        else if (is_dirty && insn->mode == MODE_JUMP)
            spread(dirt, &dirt->at_label[insn->symbol]);
        else if (is_dirty && is_indirect)
            spread(dirt, &dirt->at_indirect_jump);
        else if (!is_dirty && removes && op == X_VZEROUPPER)
            insn->op = M_NOTHING;
        if (op == X_VZEROUPPER || op == X_JMP || op == X_RET || is_indirect)
            is_dirty = false;
        is_dirty |= insn->size == WIDE_VECTOR_SIZE;
    }
}

static void remove_needless_clearing(struct mach *m)
{
    struct dirt dirt = {NEW_ZEROED(m->arena, bool, m->code.num_labels), .has_spread = true};
    for (unsigned i = 0; i < MAX_SWEEPS && dirt.has_spread; i++)
        sweep(m, &dirt, false);
    if (!dirt.has_spread)
        sweep(m, &dirt, true);
}

/* What overwrites a source without VEX names that register twice with it. */
static uint8_t extra_operand(const struct insn *insn)
{
    const struct row *row = &ph_amd64_rows[insn->op];
    assert(row->form != F_MODIFY_IMM); /* only selection makes those */
    return vex_form(row->form) != row->form || row->flags & MERGES ? insn->regs[FIELD_MAIN] : 0;
}

void ph_amd64_polish(struct mach *m)
{
    if (!has_feature(m, HAS_VEX))
        return;
    if (m->vector_size == WIDE_VECTOR_SIZE)
        remove_needless_clearing(m);
    for (struct insn *insn = m->code.insns.at, *end = insn + m->code.insns.count; insn != end;
         insn++)
        if (may_have_vex(insn->op) && !has_vex(insn))
            insn->regs[FIELD_EXTRA] = extra_operand(insn);
}
