/* Finishing a body: from what a front end said to the form that the passes work on. */
#include "ir/front/finish.h"

#include "ir/front/declare.h"

static block_index find_unended(const struct func *f)
{
    block_index block = 0;
    while (op_is(inst_at(f, block_at(f, block)->last)->op, ENDS))
        block++;
    return block;
}

/* Removes each OP_DBGLOC, and gives its location to what follows it in the order of the blocks. */
static void attach_dbglocs(const struct body *body)
{
    struct func *f = body->at.f;
    dbgloc_index current = 0;
    for (block_index block = 0; block < f->blocks.count; block++) {
        FOR_INSTS (r, f, block) {
            const struct inst *inst = inst_at(f, r);
            if (inst->op != OP_DBGLOC) {
                if (current)
                    ph_set_dbgloc(f, r, current);
                continue;
            }
            /* As in an assembler, line 0 changes nothing. */
            if (inst->args[1])
                current = ph_add_dbgloc(
                    f, (struct dbgloc){.file = inst->args[0],
                                       .line = inst->args[1],
                                       .column = inst->args[2],
                                       .callee = NONE,
                                       .scope = body->declarer ? ph_scope_of_line(body, r) : 0});
            ph_inst_remove(f, r);
        }
    }
}

void ph_finish_body(struct body *body, source_place end)
{
    struct func *f = body->at.f;
    if (body->num_ended != f->blocks.count)
        REFUSE(body, FLAW_NO_TERMINATOR, end, .block = find_unended(f));
    ph_limit_insts(body, end);
    if (UNLIKELY(body->indirect))
        ph_close_indirect_jumps(body);
    ph_resolve_labels(body);
    ph_resolve_variables(body);
    if (body->has_lines && !body->check_only)
        attach_dbglocs(body);
    if (UNLIKELY(body->declarer))
        ph_finish_declarations(body);
}
