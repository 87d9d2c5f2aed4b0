/* Every row of the AArch64 table, with boundary operands, encodes as GNU as does from its text. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "mach/agreement.h"
#include "target/arm64/arm64.h"
#include "target/targets.h"

static void expect_agreement(struct agreement *a)
{
    enum verdict verdict =
        end_agreement(a, ph_find_target("arm64"), "aarch64-linux-gnu-", "--fatal-warnings");
    if (verdict == LACKS_TOOLS)
        skip();
    assert_int_equal(verdict, AGREES);
}

static void add(struct agreement *a, struct insn insn, int64_t imm, unsigned shift)
{
    insn.imm = imm;
    insn.shift = (uint8_t)shift;
    append_insn(&a->code, insn);
}

static void add_in_mode(struct agreement *a, struct insn insn, unsigned mode, uint32_t symbol,
                        int32_t offset)
{
    insn.mode = (uint8_t)mode;
    insn.symbol = symbol;
    insn.offset = offset;
    append_insn(&a->code, insn);
}

static void add_addresses(struct agreement *a, struct insn insn)
{
    const int32_t offsets[] = {0, 1, -1, 255, -256, insn.size, -insn.size, 4095 * insn.size};
    for (unsigned i = 0; i < COUNT_OF(offsets); i++) {
        add_in_mode(a, insn, MODE_BASE, 0, offsets[i]);
        for (unsigned mode = MODE_PRE_INDEX; mode <= MODE_POST_INDEX; mode++)
            if (fits_signed(offsets[i], 9))
                add_in_mode(a, insn, mode, 0, offsets[i]);
    }
    add_in_mode(a, insn, MODE_SYMBOL, a->symbol, -2 * insn.size);
    insn.regs[FIELD_INDEX] = LR;
    for (unsigned i = 0; i < 2; i++) {
        insn.shift = (uint8_t)(i * lowest_bit(insn.size));
        add_in_mode(a, insn, MODE_BASE, 0, 0);
        add_in_mode(a, insn, MODE_SIGNED_INDEX, 0, 0);
        add_in_mode(a, insn, MODE_UNSIGNED_INDEX, 0, 0);
    }
}

static void add_pair_addresses(struct agreement *a, struct insn insn)
{
    static const int32_t steps[] = {0, 1, -1, 63, -64};
    for (unsigned i = 0; i < COUNT_OF(steps); i++) {
        add_in_mode(a, insn, MODE_BASE, 0, steps[i] * insn.size);
        add_in_mode(a, insn, MODE_PRE_INDEX, 0, steps[i] * insn.size);
        add_in_mode(a, insn, MODE_POST_INDEX, 0, steps[i] * insn.size);
    }
}

static void add_modifiers(struct agreement *a, struct insn insn, unsigned first, unsigned last,
                          unsigned max_shift)
{
    for (unsigned modifier = first; modifier <= last; modifier++) {
        if (modifier == MOD_UXTX && insn.size == 4)
            continue;
        add(a, insn, modifier, 0);
        add(a, insn, modifier, 1);
        add(a, insn, modifier, max_shift);
    }
}

static void add_fields(struct agreement *a, struct insn insn)
{
    unsigned bits = 8u * insn.size;
    add(a, insn, 1, 0);
    add(a, insn, 8, 0);
    add(a, insn, 1, bits - 1);
    add(a, insn, bits - 1, 1);
    add(a, insn, bits - 2, 1);
}

/* Adds `insn` with the boundary values of its one operand that is not a register. */
static void add_variants(struct agreement *a, struct insn insn, enum operand operand)
{
    static const int64_t addends[] = {0, 1, 0xfff, 0x1000, 0xfff000};
    unsigned bits = 8u * insn.size;
    switch (operand) {
    case SHIFTED:
        add_modifiers(a, insn, MOD_LSL, insn.op >= A_AND ? MOD_ROR : MOD_ASR, bits - 1);
        break;
    case EXTENDED:
        add_modifiers(a, insn, MOD_UXTB, MOD_SXTW, 4);
        break;
    case ADDEND:
        for (unsigned i = 0; i < COUNT_OF(addends); i++)
            add(a, insn, addends[i], 0);
        break;
    case PATTERN:
        add(a, insn, 1, 0);
        add(a, insn, -2, 0);
        break;
    case HALFWORD:
        for (unsigned shift = 0; shift < bits; shift += 16)
            add(a, insn, shift % 32 ? UINT16_MAX : 1, shift);
        break;
    case FRACTION:
        for (unsigned fraction = 0; fraction <= UINT8_MAX; fraction++)
            add(a, insn, fraction, 0);
        break;
    case LEFT:
    case RIGHT:
    case ROTATION:
        for (unsigned shift = 0; shift < bits; shift++)
            add(a, insn, 0, shift);
        break;
    case TAKEN:
    case PLACED:
        add_fields(a, insn);
        break;
    case CONDITION:
    case OPPOSITE:
        for (insn.cond = 0; insn.cond <= CC_LE; insn.cond++)
            add(a, insn, 0, 0);
        break;
    case SMALL:
    case GUARD:
        for (unsigned i = 0; i < 16; i++)
            add(a, insn, 31 * i / 15, 16 * MIN(i, CC_LE) + 15 - i);
        break;
    case PAGE:
        add_in_mode(a, insn, MODE_SYMBOL, a->symbol, 4096);
        break;
    case ADDRESS:
        add_addresses(a, insn);
        break;
    case PAIR_ADDRESS:
        add_pair_addresses(a, insn);
        break;
    case TARGET_26:
        add_in_mode(a, insn, MODE_SYMBOL, a->symbol, 0);
        break;
    default:
        add(a, insn, 0, 0);
        break;
    }
}

/* As the bits of a load or a store have it. */
static unsigned access_size_of(unsigned op)
{
    const struct row *row = &ph_arm64_rows[op];
    for (unsigned single = M_FIRST_ROW; single < NUM_ROWS; single++)
        if (variants_of(single)->pair == op)
            return access_size_of(single);
    return row->operands[0] == QD || row->operands[0] == QT ? 16 : 1u << (row->bits >> 30);
}

/* What 31 means in a register operand: ZR, SP or the vector register. */
static unsigned register_31(const struct insn *insn, unsigned operand, enum operand last)
{
    if (is_vector_bank(bank_of(operand, insn)))
        return 31;
    if (operand == RD && (insn->op == A_ADDS_IMM || insn->op == A_SUBS_IMM))
        return LR; /* with ZR, they are cmn and cmp */
    bool takes_stack = (last == ADDEND || last == EXTENDED) && field_of(operand) != FIELD_INDEX;
    if (takes_stack || (last == PATTERN && operand == RD))
        return insn->size == 8 ? SP : LR;
    return ph_arm64_rows[insn->op].flags & BARRIER ? LR : ZR;
}

static void add_row(struct agreement *a, unsigned op, unsigned size)
{
    const uint8_t *operands = ph_arm64_rows[op].operands;
    unsigned count = 0;
    while (operands[count] & IS_REGISTER)
        count++;
    enum operand last = operands[count];
    struct insn low = make_insn(op, size);
    if (last >= ADDRESS && last <= BARE_ADDRESS)
        low.regs[FIELD_BASE] = 5;
    for (unsigned i = 0; i < count; i++)
        low.regs[field_of(operands[i])] = (uint8_t)i;
    add_variants(a, low, last);
    for (unsigned i = 0; i < count; i++) {
        struct insn high = low;
        if (last >= ADDRESS && last <= BARE_ADDRESS)
            high.regs[FIELD_BASE] = SP;
        high.regs[field_of(operands[i])] = LR;
        add_variants(a, high, last);
        high.regs[field_of(operands[i])] = (uint8_t)register_31(&low, operands[i], last);
        add_variants(a, high, last);
    }
}

/* ---- Vectors -------------------------------------------------------------------------------- */

static void add_lane_variants(struct agreement *a, struct insn insn, enum operand operand)
{
    unsigned bits = 8u * insn.size, lanes = VECTOR_SIZE / insn.size;
    bool writes_lane = ph_arm64_rows[insn.op].operands[0] == ID;
    switch (operand) {
    case LANES_LEFT:
    case LANES_RIGHT:
        for (unsigned shift = 0; shift < bits; shift++)
            add(a, insn, 0, shift + (operand == LANES_RIGHT));
        break;
    case FIRST_BYTE:
        for (unsigned byte = 0; byte < VECTOR_SIZE; byte++)
            add(a, insn, 0, byte);
        break;
    case LANE_BYTE:
    case LANE_FRACTION:
        for (unsigned byte = 0; byte <= UINT8_MAX; byte++)
            add(a, insn, byte, operand == LANE_BYTE && bits < 64 ? 8 * byte % bits : 0);
        break;
    case LANE_WRITTEN:
    case LANE_READ:
    case LANE_MOVED:
        for (unsigned lane = 0; lane < lanes; lane++)
            add(a, insn, writes_lane ? lane : 0, lanes - 1 - lane);
        break;
    default:
        add(a, insn, 0, 0);
    }
}

static void add_vector_row(struct agreement *a, unsigned op, unsigned size)
{
    const struct row *row = &ph_arm64_rows[op];
    for (unsigned high = 0; high <= 3; high++) {
        struct insn insn = make_insn(op, size);
        unsigned count = 0;
        for (; row->operands[count] & IS_REGISTER; count++) {
            unsigned last = is_vector_bank(bank_of(row->operands[count], &insn)) ? 31 : LR;
            insn.regs[field_of(row->operands[count])] = (uint8_t)(count == high ? last : count);
        }
        insn.cond = row->flags & HALVES && high % 2;
        add_lane_variants(a, insn, row->operands[count]);
    }
}

static void every_vector_row(void **state)
{
    (void)state;
    struct agreement *a = begin_agreement();
    for (unsigned op = M_FIRST_ROW; op < NUM_ROWS; op++)
        for (unsigned size = 1; size <= 8; size *= 2)
            if (has_lanes_of(op, size))
                add_vector_row(a, op, size);
    expect_agreement(a);
}

/* ---- Scalars -------------------------------------------------------------------------------- */

static void every_row(void **state)
{
    (void)state;
    struct agreement *a = begin_agreement();
    for (unsigned op = M_FIRST_ROW; op < NUM_ROWS; op++) {
        const struct row *row = &ph_arm64_rows[op];
        if (row->flags & (EXPANDS | BRANCHES | ANY_LANES))
            continue;
        add_row(a, op, row->flags & (LOADS | STORES) ? access_size_of(op) : 8);
        if (row->wide_bits)
            add_row(a, op, 4);
    }
    expect_agreement(a);
}

static void every_pattern(void **state)
{
    (void)state;
    struct agreement *a = begin_agreement();
    for (unsigned period = 2; period <= 64; period *= 2) {
        for (unsigned ones = 1; ones < period; ones++) {
            uint64_t n = low_bits(ones) * (UINT64_MAX / low_bits(period));
            for (unsigned i = 0; i < period; i++, n = n << 1 | n >> 63)
                for (unsigned size = period == 64 ? 8 : 4; size <= 8; size += 4)
                    add(a, make_on_regs(A_EOR_IMM, size, 0, 1, NO_REG), (int64_t)n, 0);
        }
    }
    expect_agreement(a);

    /* And nothing else is one: with a period of 16 or less, there are 2 + 12 + 56 + 240. */
    unsigned count = 0;
    for (uint64_t n = 0; n <= UINT16_MAX; n++)
        count += ph_arm64_encode_pattern(n * 0x10001, 4) != NONE;
    assert_int_equal(count, 310);
}

static void fractions_stand_for_their_floats(void **state)
{
    (void)state;
    for (uint32_t i = 0; i <= UINT8_MAX; i++) {
        double d = (i >> 7 ? -1 : 1) * (int)((16 + i % 16) << ((i >> 4 & 7) ^ 4)) / 128.0;
        float s = (float)d;
        uint64_t wide;
        uint32_t narrow;
        memcpy(&wide, &d, sizeof d);
        memcpy(&narrow, &s, sizeof s);
        assert_int_equal(ph_arm64_encode_fraction(wide, 8), i);
        assert_int_equal(ph_arm64_encode_fraction(narrow, 4), i);
        assert_int_equal(ph_arm64_encode_fraction(wide + 1, 8), NONE);
        assert_int_equal(ph_arm64_encode_fraction(wide ^ bit(55), 8), NONE);
        assert_int_equal(ph_arm64_encode_fraction(narrow ^ bit(29), 4), NONE);
    }
}

static void symbols_of_every_kind(void **state)
{
    (void)state;
    struct agreement *a = begin_agreement();
    struct insn page = make_on_regs(A_ADRP, 8, 1, NO_REG, NO_REG);
    struct insn load = make_on_regs(A_LDR_X, 8, 2, 1, NO_REG);
    struct insn sum = make_on_regs(A_ADD_IMM, 8, 2, 1, NO_REG);
    add_in_mode(a, sum, MODE_SYMBOL, a->symbol, -3);
    add_in_mode(a, page, MODE_GOT, a->symbol, 0);
    add_in_mode(a, load, MODE_GOT, a->symbol, 0);
    add_in_mode(a, page, MODE_THREAD_GOT, a->thread_symbol, 0);
    add_in_mode(a, load, MODE_THREAD_GOT, a->thread_symbol, 0);
    add_in_mode(a, sum, MODE_THREAD_HIGH, a->thread_symbol, 0);
    add_in_mode(a, sum, MODE_THREAD_LOW, a->thread_symbol, 0);
    expect_agreement(a);
}

static void add_filler(struct agreement *a, unsigned count)
{
    while (count--)
        append_insn(&a->code, make_insn(A_RET, 0));
}

/* Puts the jumps twice on either side of a gap, so that some reach across and some do not. */
static void add_jumps_around(struct agreement *a, const struct insn *jumps, unsigned count,
                             unsigned reach)
{
    uint32_t first = new_label(&a->code), last = new_label(&a->code);
    append_label(&a->code, first);
    for (unsigned i = 0; i < 2 * count; i++)
        add_in_mode(a, jumps[i % count], MODE_JUMP, last, 0);
    add_filler(a, reach - 2 * count - count / 2);
    append_label(&a->code, last);
    for (unsigned i = 0; i < 2 * count; i++)
        add_in_mode(a, jumps[i % count], MODE_JUMP, first, 0);
}

static void jumps_at_the_edge_of_their_reach(void **state)
{
    (void)state;
    struct agreement *a = begin_agreement();
    struct insn jumps[CC_LE + 6];
    for (unsigned i = 0; i < 4; i++) {
        jumps[i] = make_on_regs(A_TBZ + i % 2, i < 2 ? 4 : 8, LR, NO_REG, NO_REG);
        jumps[i].shift = (uint8_t[]){0, 31, 32, 63}[i];
    }
    add_jumps_around(a, jumps, 4, 1 << 13);
    for (unsigned i = 0; i < 4; i++) {
        jumps[i].op += A_CBZ - A_TBZ;
        jumps[i].shift = 0;
    }
    jumps[4] = make_insn(A_B, 0);
    for (unsigned cond = 0; cond <= CC_LE; cond++) {
        jumps[5 + cond] = make_insn(A_B_COND, 0);
        jumps[5 + cond].cond = (uint8_t)cond;
    }
    add_jumps_around(a, jumps, COUNT_OF(jumps), 1 << 18);
    expect_agreement(a);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row),
        cmocka_unit_test(every_vector_row),
        cmocka_unit_test(every_pattern),
        cmocka_unit_test(fractions_stand_for_their_floats),
        cmocka_unit_test(symbols_of_every_kind),
        cmocka_unit_test(jumps_at_the_edge_of_their_reach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
