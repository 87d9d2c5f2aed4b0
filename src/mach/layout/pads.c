#include "mach/layout/pads.h"

#include "ir/exceptions.h"
#include "obj/exceptions.h"

static bool is_landing_call(const struct mach *m, uint32_t inst)
{
    return m->func.insts[inst].flags & PHIAL_RA_CALL &&
           has_landing(inst_at(m->f, selected_insn(m, inst)->origin));
}

struct call_parts ph_split_at_call(const struct mach *m, const struct fragment *fragment)
{
    uint32_t call = fragment->end_inst - 1;
    while (!is_landing_call(m, call))
        call--;
    const phial_ra_edit *later = fragment->end_of_edits;
    while (later != fragment->edits && later[-1].inst > call)
        later--;
    return (struct call_parts){.before = {.first_inst = fragment->first_inst,
                                          .end_inst = call + 1,
                                          .edits = fragment->edits,
                                          .end_of_edits = later},
                               .call = {.first_inst = call, .end_inst = call + 2},
                               .after = {.first_inst = call + 1,
                                         .end_inst = fragment->end_inst,
                                         .edits = later,
                                         .end_of_edits = fragment->end_of_edits}};
}

/* A list that no call has any more leaves a gap, which nothing refers to. */
static void list_types(const struct mach *m, struct exception_table *table,
                       const struct inst *unwind)
{
    uint32_t count = count_catches(unwind);
    while (table->types.count < unwind->first_type + count)
        VEC_PUSH(m->arena, table->types, (struct caught_type){.symbol = NONE});
    for (uint32_t i = 0; i < count; i++)
        table->types.at[unwind->first_type + i] =
            (struct caught_type){caught_type(m->f, unwind, i), .is_last = i + 1 == count};
}

void ph_add_call_site(const struct layout *layout, const struct fragment *fragment, label_id start,
                      label_id end)
{
    struct mach *m = layout->m;
    const struct inst *unwind = terminator_of(m->f, m->flow->order[fragment->block]);
    if (!m->exceptions) {
        m->exceptions = NEW_ZEROED(m->arena, struct exception_table, 1);
        m->exceptions->personality = personality_of(m->f, unwind);
    }
    list_types(m, m->exceptions, unwind);
    struct landing_site site = {start, end, arcs_of(layout, fragment)[SUCC_LANDED].target,
                                count_catches(unwind) ? unwind->first_type : NONE};
    VEC_PUSH(m->arena, m->exceptions->sites, site);
}
