/* Reading the bytes of a load in another way, for the rules of integers and of floats. */
#include "ir/dbgloc.h"
#include "ir/fold/rules.h"

ref ph_load_again(struct func *f, ref load, enum type type, enum access access, uint32_t skipped)
{
    if (!is_plain_access(f, inst_at(f, load)))
        return KEEP;
    struct inst twin = *inst_at(f, load);
    twin.type = type;
    twin.sub = access;
    twin.args[2] += skipped;
    ref r = twin.next;
    for (unsigned i = 0; i < 2 && inst_at(f, r)->op == OP_LOAD; i++, r = inst_at(f, r)->next) {
        const struct inst *next = inst_at(f, r);
        if (next->sub == access && next->type == type && next->args[0] == twin.args[0] &&
            next->args[2] == twin.args[2])
            return r;
    }
    r = ph_inst_new(f, twin);
    share_dbgloc(f, r, load);
    ph_inst_insert(f, twin.next, r);
    return r;
}
