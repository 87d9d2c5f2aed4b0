/* Every row of the x86-64 table, with boundary operands, encodes as GNU as does from its text. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "mach/agreement.h"
#include "target/amd64/select.h"
#include "target/targets.h"

/* Those with a short form, a special meaning in ModRM, or a need for REX; and the last. */
static const uint8_t regs[] = {RAX, RBX, RSP, RBP, RDI, R8, R12, R13, R15};
static const int32_t offsets[] = {0, 127, 128, -128, -129, INT32_MAX, INT32_MIN};
static const int64_t immediates[] = {0,    1,    -1,        127,       128,
                                     -128, -129, INT16_MAX, INT32_MAX, INT32_MIN};

static bool takes_register(const struct row *row)
{
    return row->form != F_ADDRESS && row->form != F_STORE && row->form != F_TOUCH &&
           row->form != F_SWAP && row->form != F_SWAP_IF && row->form != F_STORE_IMM &&
           row->form != F_FILL_SCRATCH && row->form != F_PUT_SCRATCH;
}

static bool takes_memory(const struct row *row)
{
    bool shifts_lanes = row->form == F_MODIFY_IMM && row->rm == W_VEC;
    return row->reg != W_ADDED && row->form != F_EXTRACT && row->form != F_LOAD_REG &&
           row->form != F_EXTRACT_IMM && row->form != F_PICK_IMM && row->form != F_BLEND &&
           !shifts_lanes;
}

static bool takes_size(unsigned op, unsigned size, bool with_vex)
{
    const struct row *row = &ph_amd64_rows[op];
    if (row->reg == W_VEC || row->rm == W_VEC)
        return size == WIDE_VECTOR_SIZE ? with_vex
                                        : size == VECTOR_SIZE && !(row->flags & ONLY_YMM);
    if (size > 8)
        return false;
    if (row->sizing == BY_FIXED)
        return size == 8;
    bool narrows = row->form == F_STORE || row->form == F_READ_IMM || row->form == F_MODIFY_IMM ||
                   row->form == F_READ || row->form == F_STORE_IMM || op == X_INC || op == X_DEC ||
                   op == X_CMP || row->form == F_SWAP || row->form == F_SWAP_IF;
    return size >= 4 || (row->sizing == BY_INT && narrows && row->immediate != I_IMM8);
}

/* Adds the instruction with each immediate, or condition, that its row takes. */
static void add_variants(struct agreement *a, struct insn insn, bool all)
{
    const struct row *row = &ph_amd64_rows[insn.op];
    unsigned count = row->flags & CONDITIONAL ? CC_G + 1 : 1;
    if (row->immediate != I_NO_IMM && row->immediate != I_PREDICATE)
        count = COUNT_OF(immediates);
    for (unsigned i = all ? 0 : a->code.insns.count % count; i < count; i += all ? 1 : count) {
        int64_t n = immediates[i % COUNT_OF(immediates)];
        insn.cond = (uint8_t)i;
        if (row->immediate == I_COUNT || row->immediate == I_IMM8)
            insn.imm = MAX(n & (8 * insn.size - 1), 1);
        else if (row->immediate == I_IMM64)
            insn.imm = (int64_t)((uint64_t)n << 32 | 1);
        else
            insn.imm = insn.op == X_CONST_U32 ? (uint32_t)n : cut_to_size(n, insn.size);
        append_insn(&a->code, insn);
    }
}

static void add_addresses(struct agreement *a, struct insn insn, bool all)
{
    insn.mode = MODE_BASE;
    for (unsigned i = 0; i < COUNT_OF(regs) * COUNT_OF(offsets); i += all ? 1 : 4) {
        insn.regs[FIELD_MAIN] = regs[i / 2 % COUNT_OF(regs)];
        insn.regs[FIELD_BASE] = regs[i % COUNT_OF(regs)];
        insn.offset = offsets[i / COUNT_OF(regs)];
        add_variants(a, insn, false);
        for (unsigned k = 0; k < COUNT_OF(regs); k += all ? 1 : 5) {
            struct insn indexed = insn;
            indexed.regs[FIELD_INDEX] = regs[k] == RSP ? RCX : regs[k];
            indexed.shift = (i + k) % 4;
            add_variants(a, indexed, false);
            indexed.regs[FIELD_BASE] = NO_REG;
            if (all)
                add_variants(a, indexed, false);
        }
    }
    insn.regs[FIELD_BASE] = NO_REG;
    insn.mode = MODE_SYMBOL;
    insn.symbol = a->symbol;
    for (insn.offset = -8; insn.offset <= 8; insn.offset += 8)
        add_variants(a, insn, insn.offset == 0);
}

/* Gives VEX to every instruction, with each register in turn in its field if that is used. */
static void add_vex(struct agreement *a)
{
    for (uint32_t i = 0; i < a->code.insns.count; i++) {
        struct insn *insn = &a->code.insns.at[i];
        const struct row *row = &ph_amd64_rows[insn->op];
        bool is_used =
            row->flags & MERGES || ph_amd64_forms[vex_form(row->form)].syntax >= RM_EXTRA;
        insn->regs[FIELD_EXTRA] = is_used ? i % NUM_REGS : 0;
        if (row->form == F_BLEND)
            insn->regs[FIELD_INDEX] = i / 3 % NUM_REGS;
    }
}

static void add_row(struct agreement *a, unsigned op, unsigned size)
{
    const struct row *row = &ph_amd64_rows[op];
    struct insn insn = make_insn(op, size);
    if (row->form == F_DIRECT) {
        insn.mode = MODE_SYMBOL;
        insn.symbol = a->symbol;
    }
    if (row->form == F_VIA_R11)
        insn.regs[FIELD_BASE] = R11;
    if (row->reg == W_ABSENT || row->form == F_VIA_R11) {
        append_insn(&a->code, insn);
        return;
    }
    for (unsigned i = 0; takes_register(row) && i < COUNT_OF(regs); i++)
        for (unsigned k = 0; k < (row->reg < W_DIGIT ? COUNT_OF(regs) : 1); k++)
            add_variants(a, make_on_regs(op, size, regs[k], regs[i]), k == 0);
    if (takes_memory(row))
        add_addresses(a, insn, op == X_LEA);
}

static void expect_agreement(struct agreement *a)
{
    enum verdict verdict = end_agreement(a, ph_find_target("amd64_sysv"), "x86_64-linux-gnu-", "");
    if (verdict == LACKS_TOOLS)
        skip();
    assert_int_equal(verdict, AGREES);
}

static void check_rows(bool with_vex)
{
    struct agreement *a = begin_agreement();
    for (unsigned op = M_FIRST_ROW; op < NUM_ROWS; op++) {
        const struct row *row = &ph_amd64_rows[op];
        if (!row->length || row->form == F_JUMP ||
            (with_vex ? !may_have_vex(op) : row->flags & ONLY_VEX))
            continue;
        for (unsigned size = 1; size <= WIDE_VECTOR_SIZE; size *= 2)
            if (takes_size(op, size, with_vex))
                add_row(a, op, size);
    }
    if (with_vex)
        add_vex(a);
    expect_agreement(a);
}

static void every_row(void **state)
{
    (void)state;
    check_rows(false);
}

static void every_row_with_vex(void **state)
{
    (void)state;
    check_rows(true);
}

static void add_named(struct agreement *a, struct insn insn, unsigned mode, uint32_t symbol,
                      int32_t offset)
{
    insn.mode = (uint8_t)mode;
    insn.symbol = symbol;
    insn.offset = offset;
    append_insn(&a->code, insn);
}

static void symbols_of_every_kind(void **state)
{
    (void)state;
    struct agreement *a = begin_agreement();
    for (unsigned i = 0; i < COUNT_OF(regs); i++) {
        struct insn move = make_on_regs(X_MOV, 8, regs[i], NO_REG);
        add_named(a, move, MODE_GOT, a->symbol, 0);
        add_named(a, move, MODE_THREAD_GOT, a->thread_symbol, 0);
        add_named(a, move, MODE_THREAD_POINTER, 0, 0);
        add_named(a, make_on_regs(X_ADD, 8, regs[i], NO_REG), MODE_THREAD_POINTER, 0, 0);
        add_named(a, make_on_regs(X_LEA, 8, regs[i], regs[i]), MODE_THREAD_OFFSET, a->thread_symbol,
                  4 * (int32_t)i - 8);
    }
    expect_agreement(a);
}

static void add_filler(struct agreement *a, unsigned size)
{
    while (size--)
        append_insn(&a->code, make_insn(X_RET, 0));
}

static void jumps_at_the_edge_of_their_reach(void **state)
{
    (void)state;
    struct agreement *a = begin_agreement();
    for (unsigned cond = 0; cond <= CC_G + 1; cond++) {
        struct insn jump = make_insn(cond > CC_G ? X_JMP : X_JCC, 0);
        jump.cond = cond % (CC_G + 1);
        for (unsigned gap = 125; gap <= 129; gap++) {
            uint32_t ahead = new_label(&a->code);
            add_named(a, jump, MODE_JUMP, ahead, 0);
            add_filler(a, gap);
            append_label(&a->code, ahead);
            add_filler(a, gap);
            add_named(a, jump, MODE_JUMP, ahead, 0);
        }
    }
    expect_agreement(a);
}

/* Each jump spans the next, and just fits until that one grows. The last one is too far. */
static void a_jump_that_grows_pushes_others_out(void **state)
{
    (void)state;
    enum { NUM_JUMPS = 6 };
    struct agreement *a = begin_agreement();
    a->code.num_labels = NUM_JUMPS;
    for (uint32_t i = 0; i < NUM_JUMPS; i++) {
        add_named(a, make_insn(X_JMP, 0), MODE_JUMP, i, 0);
        if (i)
            append_label(&a->code, i - 1);
        add_filler(a, i + 1 < NUM_JUMPS ? 125 : 128);
    }
    append_label(&a->code, NUM_JUMPS - 1);
    add_filler(a, 1);
    expect_agreement(a);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row),
        cmocka_unit_test(every_row_with_vex),
        cmocka_unit_test(symbols_of_every_kind),
        cmocka_unit_test(jumps_at_the_edge_of_their_reach),
        cmocka_unit_test(a_jump_that_grows_pushes_others_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
