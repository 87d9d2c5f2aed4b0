#include "mach/layout/notes.h"

/* No target's finish() changes an instruction that is further back than this. */
enum { MAX_LOOKBACK = 16 };

void ph_take_note(struct mach *m, enum note_kind kind, uint32_t index, const phial_ra_edit *edit)
{
    const struct insn *insns = m->code.insns.at;
    uint32_t count = m->code.insns.count, last = m->notes.count ? VEC_LAST(m->notes).position : 0;
    uint32_t first = last - MIN(last, MAX_LOOKBACK);
    if (!m->noted_insns)
        m->noted_insns = NEW(m->arena, struct insn, MAX_LOOKBACK);
    while (first < MIN(last, count) &&
           memcmp(&insns[first], &m->noted_insns[first % MAX_LOOKBACK], sizeof *insns) == 0)
        first++;
    for (uint32_t i = first; i < count; i++)
        m->noted_insns[i % MAX_LOOKBACK] = insns[i];
    VEC_PUSH(m->arena, m->notes, (struct note){kind, index, edit, count, MIN(first, count)});
}
