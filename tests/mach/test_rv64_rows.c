/* Every row of the RISC-V table, with boundary operands, encodes as GNU as does from its text. The
 * assembler compresses by its own rules, so this checks the choice of each compressed row too. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "mach/agreement.h"
#include "target/rv64/rv64.h"
#include "target/targets.h"

static void expect_agreement(struct agreement *a)
{
    /* The assembler would pad the end by itself. */
    append_insn(&a->code, (struct insn){.op = M_ALIGN, .offset = 16, .imm = 15});
    a->links = true;
    enum verdict verdict = end_agreement(a, ph_find_target("rv64"), "riscv64-linux-gnu-",
                                         "--fatal-warnings -march=rv64gc");
    if (verdict == LACKS_TOOLS)
        skip();
    assert_int_equal(verdict, AGREES);
}

static void add(struct agreement *a, struct insn insn)
{
    ph_rv64_compress(append_insn(&a->code, insn));
}

static void add_named(struct agreement *a, struct insn insn, uint32_t symbol, int32_t offset)
{
    insn.mode = MODE_SYMBOL;
    insn.symbol = symbol;
    insn.offset = offset;
    append_insn(&a->code, insn);
}

/* Both sides of each limit of a compressed form, and each bit alone. */
static const int32_t imms[] = {0,    1,   2,   4,   8,   16,  31,   32,   63,   64,
                               124,  128, 248, 252, 256, 496, 504,  512,  1020, 1024,
                               2047, -1,  -16, -32, -33, -48, -512, -528, -2048};

static void add_imms(struct agreement *a, struct insn insn)
{
    bool shifts_word = insn.op >= R_SLLIW && insn.op <= R_SRAIW;
    bool shifts = shifts_word || (insn.op >= R_SLLI && insn.op <= R_SRAI);
    for (unsigned i = 0; i < COUNT_OF(imms); i++) {
        insn.imm = imms[i];
        if (!shifts || (insn.imm >= 0 && insn.imm < (shifts_word ? 32 : 64)))
            add(a, insn);
    }
}

static void add_addresses(struct agreement *a, struct insn insn)
{
    const struct row *row = &ph_rv64_rows[insn.op];
    insn.mode = MODE_BASE;
    for (unsigned i = 0; i < COUNT_OF(imms); i++) {
        insn.offset = imms[i];
        add(a, insn);
    }
    if (row->form == RD_MEM && !row->floats)
        insn.regs[RS1] = insn.regs[RD];
    add_named(a, insn, a->symbol, -8);
}

static void add_orderings(struct agreement *a, struct insn insn)
{
    for (insn.imm = 0; insn.imm <= (ORDERING_AQ | ORDERING_RL); insn.imm++)
        add(a, insn);
}

static void add_row(struct agreement *a, enum row_name op, unsigned rd, unsigned rs1, unsigned rs2)
{
    static const int32_t uppers[] = {0, 1, 31, 32, -32, -33, 0x7ffff, -0x80000};
    switch (ph_rv64_rows[op].form) {
    case RD_RS_RS:
        add(a, make_on_regs(op, rd, rs1, rs2));
        break;
    case RD_RS_AT:
    case RD_ONLY_AT:
        add_orderings(a,
                      make_on_regs(op, rd, rs1, ph_rv64_rows[op].form == RD_RS_AT ? rs2 : NO_REG));
        break;
    case RD_RS:
    case RD_TWICE:
    case RD_RS_RTZ:
        add(a, make_on_regs(op, rd, rs1, NO_REG));
        break;
    case RD_RS_IMM:
        add_imms(a, make_on_regs(op, rd, rs1, NO_REG));
        break;
    case RD_IMM:
        add_imms(a, make_on_regs(op, rd, NO_REG, NO_REG));
        break;
    case RD_UPPER:
        for (unsigned i = 0; i < COUNT_OF(uppers); i++)
            add(a, make_with_imm(op, rd, NO_REG, uppers[i]));
        break;
    case RD_MEM:
        add_addresses(a, make_on_regs(op, rd, rs1, NO_REG));
        break;
    case RS_MEM:
        add_addresses(a, make_on_regs(op, NO_REG, rs1, rs2));
        break;
    case RD_NAME:
        add_named(a, make_on_regs(op, rd, rd, NO_REG),
                  op == R_LA_THREAD ? a->thread_symbol : a->symbol, op == R_LLA ? 2048 : 0);
        break;
    case RS:
        add(a, make_on_regs(op, NO_REG, rs1, NO_REG));
        break;
    case NAME:
        add_named(a, make_insn(op, 0), a->symbol, 0);
        break;
    case BARE:
    case BARE_WORD:
        add(a, make_insn(op, 0));
        break;
    default:
        break;
    }
}

static bool is_jump(const struct row *row)
{
    return row->form == RS_RS_LABEL || row->form == LABEL || row->form == FAR_LABEL;
}

static void every_row_agrees(void **state)
{
    (void)state;
    static const uint8_t regs[][3] = {{8, 8, 15},  {15, 8, 15},  {15, 15, 8},  {8, 15, 9},
                                      {7, 7, 8},   {16, 16, 15}, {8, 8, 16},   {31, 1, 31},
                                      {SP, SP, 5}, {10, SP, 31}, {16, SP, 10}, {1, 31, 1}};
    struct agreement *a = begin_agreement();
    for (unsigned op = M_FIRST_ROW; op < NUM_ROWS; op++)
        for (unsigned i = 0; i < COUNT_OF(regs) && ph_rv64_rows[op].full == op; i++)
            add_row(a, op, regs[i][0], regs[i][1], regs[i][2]);

    /* Where register 0 is used, and whether it compresses. */
    add(a, make_on_regs(R_SUB, 8, ZERO, 8));
    add(a, make_on_regs(R_MV, ZERO, 8, NO_REG));
    add(a, make_on_regs(R_JR, NO_REG, ZERO, NO_REG));
    add(a, make_on_regs(R_JALR, NO_REG, ZERO, NO_REG));
    add(a, make_on_regs(R_SLTU, 8, ZERO, 8));
    add(a, make_on_regs(R_FMV_D_X, 0, ZERO, NO_REG));
    add(a, make_on_regs(R_AMOADD, ZERO, 8, 9));
    add_addresses(a, make_on_regs(R_SD, NO_REG, SP, ZERO));
    add_addresses(a, make_on_regs(R_SW, NO_REG, 8, ZERO));
    add_addresses(a, make_on_regs(R_FLD, 0, SP, NO_REG));
    struct insn probe = make_on_regs(R_LD, ZERO, SP, NO_REG);
    probe.mode = MODE_BASE;
    add(a, probe);

    bool seen[NUM_ROWS] = {0};
    for (uint32_t i = 0; i < a->code.insns.count; i++)
        seen[a->code.insns.at[i].op] = true;
    for (unsigned op = M_FIRST_ROW; op < NUM_ROWS; op++) {
        const struct row *row = &ph_rv64_rows[ph_rv64_rows[op].full];
        assert_true(seen[op] || row->form == EXPANDS || is_jump(row));
    }
    expect_agreement(a);
}

static void add_filler(struct agreement *a, uint32_t size)
{
    if (size % 4)
        add(a, make_insn(R_RET, 0));
    for (uint32_t i = 0; i < size / 4; i++)
        add(a, make_on_regs(R_MUL, A0, A0, A0));
}

/* Adds jumps of every kind, each over `size` bytes of its own, forwards and backwards. */
static void add_jumps(struct agreement *a, uint32_t size, unsigned num_ccs)
{
    for (unsigned kind = 0; kind < 3 + num_ccs; kind++) {
        unsigned cc = kind < 3 ? kind % 2 : kind - 3;
        struct insn jump = kind == 2
                               ? make_insn(R_J, 0)
                               : make_on_regs(branch_row(cc), NO_REG, 15, kind < 2 ? ZERO : 31);
        jump.cond = (uint8_t)cc;
        jump.mode = MODE_JUMP;
        uint32_t before = new_label(&a->code), after = new_label(&a->code);
        jump.symbol = after;
        append_insn(&a->code, jump);
        append_label(&a->code, before);
        add_filler(a, size);
        append_label(&a->code, after);
        jump.symbol = before;
        append_insn(&a->code, jump);
    }
}

static void jumps_agree_at_each_reach(void **state)
{
    (void)state;
    static const uint32_t sizes[] = {2,   4,   8,    16,   32,   64,   128,  250,  256,
                                     258, 512, 1024, 2042, 2048, 2050, 4086, 4096, 4098};
    struct agreement *a = begin_agreement();
    for (unsigned i = 0; i < COUNT_OF(sizes); i++)
        add_jumps(a, sizes[i], CC_GEU + 1);
    expect_agreement(a);
}

/* Many jumps share one long filler, so that their distances straddle the reach of `j`. */
static void far_jumps_agree(void **state)
{
    (void)state;
    enum { NUM_JUMPS = 48 };
    struct agreement *a = begin_agreement();
    uint32_t labels[2] = {new_label(&a->code), new_label(&a->code)};
    append_label(&a->code, labels[1]);
    for (unsigned end = 0; end < 2; end++) {
        for (unsigned i = 0; i < NUM_JUMPS; i++) {
            unsigned cc = i % 8 % 6;
            struct insn jump = i % 8 == 7
                                   ? make_insn(R_J, 0)
                                   : make_on_regs(branch_row(cc), NO_REG, 8, i % 8 < 6 ? 9 : ZERO);
            jump.cond = (uint8_t)cc;
            jump.mode = MODE_JUMP;
            jump.symbol = labels[end];
            append_insn(&a->code, jump);
        }
        if (end == 0)
            add_filler(a, (1 << 20) - 14 * NUM_JUMPS);
    }
    append_label(&a->code, labels[0]);
    expect_agreement(a);
}

static int64_t run(const struct insn *insns, unsigned count)
{
    uint64_t n = 0;
    for (const struct insn *insn = insns; insn != insns + count; insn++) {
        uint64_t imm = (uint64_t)insn->imm;
        assert_true(fits_signed(insn->imm, insn->op == R_LUI ? 20 : 12));
        if (insn->op == R_LI || insn->op == R_LUI)
            n = insn->op == R_LI ? imm : imm << 12;
        else if (insn->op == R_ADDIW)
            n = (uint64_t)(int64_t)(int32_t)(n + imm);
        else
            n = insn->op == R_SLLI ? n << imm : n >> imm;
    }
    return (int64_t)n;
}

static void constants_have_their_values(void **state)
{
    (void)state;
    static const int64_t words[] = {1,          -1,         2047,      2048,      -2049,
                                    0x7ffff7ff, 0x7ffff800, INT32_MAX, INT32_MIN, 0x12345678};
    struct insn insns[MAX_CONSTANT_INSNS];
    for (unsigned i = 0; i < COUNT_OF(words); i++) {
        for (unsigned shift = 0; shift < 64; shift++) {
            int64_t left = (int64_t)((uint64_t)words[i] << shift);
            int64_t right = (int64_t)((uint64_t)words[i] >> shift);
            unsigned count = ph_rv64_spell_constant(insns, A0, left);
            assert_true(count && run(insns, count) == left);
            count = ph_rv64_spell_constant(insns, A0, right);
            assert_true(!count || run(insns, count) == right);
        }
    }
    assert_int_equal(ph_rv64_spell_constant(insns, A0, UINT32_MAX), 2);
    assert_int_equal(ph_rv64_spell_constant(insns, A0, 0x123456789abcdef), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_agrees),
        cmocka_unit_test(jumps_agree_at_each_reach),
        cmocka_unit_test(far_jumps_agree),
        cmocka_unit_test(constants_have_their_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
