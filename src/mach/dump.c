/* Showing a selected function, in the allocator's text format. */
#include "mach/mach.h"

static const char *inst_name(const struct mach *m, const struct insn *insn)
{
    if (insn->op >= M_FIRST_ROW)
        return m->backend->row_name(insn->op);
    if (insn->op == M_LINE)
        return "dbgloc";
    return insn->origin ? ph_ops[inst_at(m->f, insn->origin)->op].text : "entry";
}

phial_ra_names ph_mach_names(const struct mach *m)
{
    const char **insts = NEW(m->arena, const char *, m->func.num_insts);
    for (uint32_t i = 0; i < m->func.num_insts; i++)
        insts[i] = inst_name(m, &m->selected[m->insn_of[i]]);
    struct buffer name = {.arena = m->arena};
    put_string(&name, m->f->module->symbols.at[m->f->symbol].name);
    put_char(&name, '\0');
    return (phial_ra_names){.function = name.start, .insts = insts};
}

static bool collect(void *buffer, const void *bytes, size_t size)
{
    put_bytes(buffer, bytes, size);
    return true;
}

void ph_mach_dump(const struct mach *m, phial_ra *ra, struct buffer *out)
{
    phial_ra_names names = ph_mach_names(m);
    phial_status status =
        phial_ra_dump(ra, &m->func, m->result, &names, &(phial_writer){collect, out});
    if (status != PHIAL_OK)
        ph_fail(m->arena->fault, status, NONE, "%s", phial_ra_error(ra));
}
