#include "ir/dbgloc.h"

dbgloc_index ph_add_dbgloc(struct func *f, struct dbgloc location)
{
    if (f->dbglocs.count == 0)
        VEC_PUSH(f->arena, f->dbglocs, (struct dbgloc){.callee = NONE});
    VEC_PUSH(f->arena, f->dbglocs, location);
    return f->dbglocs.count - 1;
}

static void cover_insts(struct func *f)
{
    uint32_t added = f->insts.count - f->located.count;
    VEC_RESERVE(f->arena, f->located, added);
    memset(f->located.at + f->located.count, 0, added * sizeof *f->located.at);
    f->located.count += added;
}

void ph_set_dbgloc(struct func *f, ref r, dbgloc_index location)
{
    if (r >= f->located.count)
        cover_insts(f);
    f->located.at[r] = location;
}

struct dbgloc_copier ph_copier_for_call(struct func *f, ref call, const struct func *body,
                                        struct arena *scratch)
{
    struct dbgloc_copier copier = {.to = f, .from = body, .scratch = scratch};
    if (body->dbglocs.count) {
        dbgloc_index own = dbgloc_of(f, call);
        struct dbgloc site = own ? f->dbglocs.at[own] : (struct dbgloc){0};
        site.callee = body->symbol;
        site.activation = site.row = 0;
        copier.call = ph_add_dbgloc(f, site);
    }
    return copier;
}

struct dbgloc_copier ph_copier_for_loop(struct func *f, block_index block, struct arena *scratch)
{
    struct dbgloc_copier copier = {.to = f, .from = f, .scratch = scratch};
    if (f->located.count == 0)
        return copier;
    ref r = block_at(f, block)->last;
    while (r && !dbgloc_of(f, r))
        r = inst_at(f, r)->prev;
    for (dbgloc_index call = dbgloc_of(f, r); (call = f->dbglocs.at[call].call);)
        *map_slot(scratch, &copier.copies, call) = call;
    return copier;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_INLINED_DEPTH */
static dbgloc_index copy_of(struct dbgloc_copier *copier, dbgloc_index original)
{
    dbgloc_index copy = original ? map_get(&copier->copies, original) : copier->call;
    if (copy != NONE)
        return copy;
    struct dbgloc location = copier->from->dbglocs.at[original];
    dbgloc_index call = copy_of(copier, location.call);
    if (copier->from == copier->to && call == location.call && location.callee == NONE)
        return original;
    location.call = call;
    location.row = location.row ? copy_of(copier, location.row) : 0;
    location.depth = call ? copier->to->dbglocs.at[call].depth + 1 : 0;
    copy = location.depth > MAX_INLINED_DEPTH ? call : ph_add_dbgloc(copier->to, location);
    *map_slot(copier->scratch, &copier->copies, original) = copy;
    return copy;
}

void ph_copy_dbgloc(struct dbgloc_copier *copier, ref copy, ref original)
{
    ph_set_dbgloc(copier->to, copy, copy_of(copier, dbgloc_of(copier->from, original)));
}
