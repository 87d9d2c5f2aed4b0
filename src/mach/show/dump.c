/* Showing a selected function, in the allocator's text format. */
#include "il/lexer.h"
#include "ir/module.h"
#include "mach/mach.h"

static const char *inst_name(const struct mach *m, const struct insn *insn)
{
    if (has_row(insn))
        return m->isa->row_name(insn->op);
    return insn->origin ? ph_ops[inst_at(m->f, insn->origin)->op].text : "entry";
}

/* A phi that promotion made goes by what it merges. */
static struct string value_name(const struct func *f, ref r, struct arena *arena)
{
    struct inst *inst = inst_at(f, r);
    if (inst->op == OP_CONST && !is_float(inst->type)) {
        struct buffer name = {.arena = arena};
        ph_put_format(&name, "const.%jd", (intmax_t)inst->bits);
        return (struct string){name.start, (uint32_t)buffer_size(&name)};
    }
    if (inst->op == OP_SYMBOL && !f->module->symbols.at[inst->symbol].quoted)
        return f->module->symbols.at[inst->symbol].name;
    if (r == 0 || op_is(inst->op, FLOATING))
        return STRING("");
    struct string name = ph_assigned_name(f->module, inst->place);
    for (uint32_t i = count_operands(inst); inst->op == OP_PHI && !name.length && i-- > 0;) {
        const struct inst *input = inst_at(f, operands_of(f, inst)[i]);
        if (!op_is(input->op, FLOATING))
            name = ph_assigned_name(f->module, input->place);
    }
    return name;
}

/* Passes copy what the IL names once. A name that is `taken`, or could pass for a number, is given
 * its index after a character that no name in the IL holds. */
static const char *distinct_name(struct names *taken, struct string name, uint32_t index)
{
    if (name.length == 0)
        return NULL;
    char *text = NEW(taken->arena, char, (uint64_t)name.length + MAX_DECIMAL_LENGTH + 2);
    char *end = (char *)memcpy(text, name.at, name.length) + name.length;
    if (ph_find_name(taken, name) || char_is(name.at[0], CHAR_DIGIT)) {
        *end++ = '~';
        end = ph_write_unsigned(end, index);
    }
    *end = '\0';
    ph_intern(taken, name);
    return text;
}

phial_ra_names ph_mach_names(const struct mach *m)
{
    const char **insts = NEW(m->arena, const char *, m->func.num_insts);
    for (uint32_t i = 0; i < m->func.num_insts; i++)
        insts[i] = inst_name(m, selected_insn(m, i));
    struct names taken;
    const char **values = NEW(m->arena, const char *, m->func.num_values);
    ph_names_init(&taken, m->arena, m->func.num_values);
    for (uint32_t v = 0; v < m->func.num_values; v++)
        values[v] = distinct_name(&taken, value_name(m->f, m->origins[v].source, m->arena), v);
    const char **blocks = NEW(m->arena, const char *, m->func.num_blocks);
    ph_names_init(&taken, m->arena, m->func.num_blocks);
    for (uint32_t b = 0; b < m->func.num_blocks; b++)
        blocks[b] = distinct_name(&taken, ph_block_label(m->f, m->flow->order[b]), b);
    struct buffer name = {.arena = m->arena};
    put_string(&name, m->f->module->symbols.at[m->f->symbol].name);
    put_char(&name, '\0');
    return (phial_ra_names){name.start, values, blocks, insts};
}

bool ph_collect_bytes(void *buffer, const void *bytes, size_t size)
{
    put_bytes(buffer, bytes, size);
    return true;
}

void ph_mach_dump(const struct mach *m, phial_ra *ra, struct buffer *out)
{
    phial_ra_names names = ph_mach_names(m);
    phial_ra_func func = m->func;
    func.machine = ph_restricted_machine(m);
    phial_status status =
        phial_ra_dump(ra, &func, m->result, &names, &(phial_writer){ph_collect_bytes, out});
    if (status != PHIAL_OK)
        ph_fail(m->arena->fault, status, NONE, "%s", phial_ra_error(ra));
}
