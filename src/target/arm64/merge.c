/* Merging a finished AArch64 instruction with one shortly before it.
 *
 * Two accesses side by side become a pair; a step of an access's base goes into the access; and a
 * comparison whose flags are still there is left out. This comes after allocation so that it sees
 * spills too, and so that the allocator is asked for nothing special. */
#include "target/arm64/finish.h"

/* How far back to look. */
enum { WINDOW = 8 };

/* Sets of registers: the integer ones in the low half. */
struct effects {
    uint64_t reads, writes;
};

static unsigned flags_of(const struct insn *insn)
{
    return has_row(insn) && !insn->is_pinned ? ph_arm64_rows[insn->op].flags : BARRIER;
}

static uint64_t int_mask(unsigned reg)
{
    return reg <= SP ? bit(reg) : 0;
}

static struct effects effects_of(const struct insn *insn)
{
    const struct row *row = &ph_arm64_rows[insn->op];
    struct effects effects = {0};
    for (const uint8_t *operand = row->operands; *operand & IS_REGISTER; operand++) {
        unsigned reg = insn->regs[field_of(*operand)];
        uint64_t mask = is_vector_bank(bank_of(*operand, insn)) ? bit(32 + reg) : int_mask(reg);
        *(*operand & IS_DEFINED ? &effects.writes : &effects.reads) |= mask;
    }
    if (row->flags & (LOADS | STORES)) {
        effects.reads |= int_mask(insn->regs[FIELD_BASE]) | int_mask(insn->regs[FIELD_INDEX]);
        if (insn->mode == MODE_PRE_INDEX || insn->mode == MODE_POST_INDEX)
            effects.writes |= int_mask(insn->regs[FIELD_BASE]);
    }
    return effects;
}

static bool has_plain_address(const struct insn *insn)
{
    return insn->mode == MODE_BASE && insn->regs[FIELD_INDEX] == NO_REG;
}

static bool is_pair(const struct insn *access)
{
    return access->regs[FIELD_EXTRA] != NO_REG;
}

static bool ends_before(const struct insn *a, const struct insn *b)
{
    return a->offset + (a->size << is_pair(a)) <= b->offset;
}

/* `access` has a plain address, and the base does not change between the two. */
static bool are_disjoint(const struct insn *access, const struct insn *other)
{
    return has_plain_address(other) && other->regs[FIELD_BASE] == access->regs[FIELD_BASE] &&
           (ends_before(access, other) || ends_before(other, access));
}

/* Whether `access` may trade places with all the instructions from `first` up to `end`. */
static bool may_cross(const struct insn *access, const struct insn *first, const struct insn *end)
{
    if (first == end)
        return true;
    struct effects own = effects_of(access);
    unsigned conflicting = flags_of(access) & STORES ? LOADS | STORES : STORES;
    for (const struct insn *other = first; other != end; other++) {
        struct effects effects = effects_of(other);
        if (own.writes & (effects.reads | effects.writes) || own.reads & effects.writes)
            return false;
        if (flags_of(other) & conflicting && !are_disjoint(access, other))
            return false;
    }
    return true;
}

static bool are_neighbours(const struct insn *earlier, const struct insn *later)
{
    if (earlier->op != later->op || !has_plain_address(earlier) ||
        earlier->regs[FIELD_BASE] != later->regs[FIELD_BASE])
        return false;
    bool are_adjacent = earlier->offset + later->size == later->offset ||
                        earlier->offset - later->size == later->offset;
    if (!are_adjacent || !is_pair_offset(MIN(earlier->offset, later->offset), later->size))
        return false;
    return flags_of(later) & STORES ||
           (earlier->regs[FIELD_MAIN] != later->regs[FIELD_MAIN] &&
            !(effects_of(earlier).writes & int_mask(later->regs[FIELD_BASE])));
}

static struct insn make_pair(const struct insn *a, const struct insn *b)
{
    struct insn pair = a->offset < b->offset ? *a : *b;
    pair.op = variants_of(pair.op)->pair;
    pair.regs[FIELD_EXTRA] = (a->offset < b->offset ? b : a)->regs[FIELD_MAIN];
    return pair;
}

/* The code starts with a barrier, so each search ends within it. */
static bool merge_pair(struct insn *end, const struct insn *access, ptrdiff_t window)
{
    for (struct insn *other = end - 1; end - other <= window; other--) {
        if (flags_of(other) & (BARRIER | BRANCHES))
            return false;
        if (!are_neighbours(other, access))
            continue;
        struct insn pair = make_pair(other, access);
        if (may_cross(access, other + 1, end)) {
            pair.origin = other->origin;
            *other = pair;
            return true;
        }
        if (!may_cross(other, other + 1, end))
            return false;
        memmove(other, other + 1, (size_t)(end - 1 - other) * sizeof *other);
        pair.origin = access->origin;
        end[-1] = pair;
        return true;
    }
    return false;
}

static bool merge_step(struct insn *end, const struct insn *add)
{
    unsigned reg = add->regs[FIELD_MAIN];
    int64_t step = add->op == A_ADD_IMM ? add->imm : -add->imm;
    if (add->size != 8 || add->regs[FIELD_BASE] != reg || !fits_signed(step, 9))
        return false;
    for (struct insn *other = end - 1; end - other <= WINDOW; other--) {
        if (flags_of(other) & (BARRIER | BRANCHES))
            return false;
        struct effects effects = effects_of(other);
        if (!((effects.reads | effects.writes) & bit(reg)))
            continue;
        /* The base may not also be what is loaded or stored. */
        struct insn data = *other;
        data.regs[FIELD_BASE] = NO_REG;
        if (!has_plain_address(other) || (other->offset != 0 && other->offset != step) ||
            (is_pair(other) && !is_pair_offset(step, other->size)) ||
            (effects_of(&data).reads | effects.writes) & bit(reg))
            return false;
        other->mode = other->offset ? MODE_PRE_INDEX : MODE_POST_INDEX;
        other->offset = (int32_t)step;
        return true;
    }
    return false;
}

static bool is_same_comparison(const struct insn *a, const struct insn *b)
{
    return a->op == b->op && a->size == b->size && a->imm == b->imm && a->shift == b->shift &&
           memcmp(a->regs, b->regs, sizeof a->regs) == 0;
}

static bool repeats_comparison(const struct insn *end, const struct insn *compare)
{
    const struct insn *other = end - 1;
    while (end - other < WINDOW && !(flags_of(other) & (BARRIER | COMPARES)))
        other--;
    bool is_guarded = ph_arm64_rows[compare->op].operands[2] == GUARD;
    if (is_guarded || !is_same_comparison(other, compare))
        return false;
    uint64_t reads = effects_of(compare).reads;
    while (++other != end)
        if (effects_of(other).writes & reads)
            return false;
    return true;
}

/* Neither a vector nor the chunk of a blit is accessed all at once, so two in a row may be paired.
 */
static ptrdiff_t pairing_window(const struct mach *m, const struct insn *access)
{
    if (!has_plain_address(access) || shows_all_memory(m))
        return 0;
    return may_merge_accesses(m, access->regs[FIELD_BASE]) ? WINDOW : access->size == 16;
}

void ph_arm64_merge(struct mach *m, const struct insn *insn)
{
    struct insn *end = m->code.insns.at + m->code.insns.count;
    unsigned flags = flags_of(insn);
    bool merged = flags & COMPARES ? repeats_comparison(end, insn)
                  : flags & PAIRS  ? merge_pair(end, insn, pairing_window(m, insn))
                                   : merge_step(end, insn);
    if (!merged)
        append_insn(&m->code, *insn);
}
