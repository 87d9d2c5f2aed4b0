/* Where variables start out: in slots at level 0, and otherwise in slots or views. */
#include "base/bits.h"
#include "ir/build.h"
#include "ir/debug/views.h"
#include "ir/values.h"

static bool is_in_frame(const struct func *f, const struct inst *inst)
{
    if (inst->op != OP_PARAM)
        return inst->op == OP_SLOT;
    return f->passings.at[f->signatures.at[0].first + inst->args[0]].kind == PASS_AGGREGATE;
}

/* An address that is known to be in the frame need not be held anywhere. */
static void find_in_frame(const struct func *f, struct debug_home *home)
{
    ref base = resolve(f, home->where);
    const struct inst *inst = inst_at(f, base);
    uint64_t offset = 0;
    if (inst->op == OP_ADD && inst_at(f, inst->args[1])->op == OP_CONST) {
        offset = inst_at(f, inst->args[1])->bits;
        base = resolve(f, inst->args[0]);
    }
    if (is_in_frame(f, inst_at(f, base)) && offset <= INT32_MAX / 2)
        *home = (struct debug_home){home->activation, base, (uint32_t)offset, IN_FRAME, false};
}

/* ---- In memory ------------------------------------------------------------------------------ */

static bool must_come_first(unsigned op)
{
    return op == OP_PHI || op == OP_PARAM || op == OP_RESULT;
}

/* A store has the location of what it stores, so it is done by the time the next line starts. */
static void store_temporaries(struct func *f, block_index block, const ref *slots, ref num_insts)
{
    ref before = 0;
    FOR_INSTS (r, f, block) {
        if (r == before)
            before = 0;
        if (r >= num_insts || !slots[r])
            continue;
        if (!before)
            for (before = inst_at(f, r)->next; must_come_first(inst_at(f, before)->op);)
                before = inst_at(f, before)->next;
        build_store(builder_before(f, before), inst_at(f, r)->type, slots[r], 0, r);
        ph_set_dbgloc(f, inst_at(f, before)->prev, dbgloc_of(f, r));
    }
}

static void keep_in_memory(struct func *f, struct arena *scratch)
{
    ref num_insts = f->insts.count, start = first_after_params(f);
    ref *slots = NEW_ZEROED(scratch, ref, num_insts);
    for (home_index h = 0; h < f->debug->homes.count; h++) {
        struct debug_home *home = &f->debug->homes.at[h];
        if (home->kind == IN_TEMPORARY) {
            unsigned size = type_size(inst_at(f, home->where)->type);
            if (!slots[home->where])
                slots[home->where] = build_slot(builder_before(f, start), size,
                                                lowest_bit(MIN(size, MAX_SLOT_ALIGN)));
            home->where = slots[home->where];
            home->kind = IN_FRAME;
        }
        if (inst_at(f, home->where)->op == OP_SLOT)
            inst_at(f, home->where)->args[1] |= SLOT_EXPOSED;
    }
    /* The parameters' stores must follow their slots. */
    for (ref r = block_at(f, 0)->first; inst_at(f, r)->op == OP_PARAM; r = inst_at(f, r)->next) {
        if (!slots[r])
            continue;
        build_store(builder_before(f, start), inst_at(f, r)->type, slots[r], 0, r);
        ph_set_dbgloc(f, inst_at(f, start)->prev, 0);
        slots[r] = 0;
    }
    for (block_index block = 0; block < f->blocks.count; block++)
        store_temporaries(f, block, slots, num_insts);
}

/* ---- In views ------------------------------------------------------------------------------- */

/* A cell is a home. */
static struct view bind_temporaries(void *client, struct view old, struct known_cells known)
{
    struct func *f = client;
    struct view view = begin_view(f, old.doubts_memory);
    for (uint32_t i = 0; i < known.count; i++)
        ph_add_binding(f, &view,
                       (struct binding){.home = known.at[i].cell,
                                        .value = known.at[i].value,
                                        .size = (uint8_t)ph_home_size(f, known.at[i].cell),
                                        .kind = BOUND_TO_VALUE});
    return view;
}

static void put_in_views(struct func *f, struct arena *scratch)
{
    cell_assignments assignments = {0};
    for (home_index h = 0; h < f->debug->homes.count; h++) {
        struct debug_home *home = &f->debug->homes.at[h];
        if (home->kind != IN_TEMPORARY)
            continue;
        VEC_PUSH(scratch, assignments, (struct cell_assignment){h, home->where, home->where, NONE});
        home->kind = IN_VIEWS;
        home->where = 0;
    }
    if (assignments.count)
        ph_follow_cells(f, &assignments, f->debug->homes.count, bind_temporaries, f, scratch);
}

void ph_begin_variables(struct func *f, bool stay_in_memory, struct arena *scratch)
{
    struct arena_mark mark = arena_mark(scratch);
    for (home_index h = 0; h < f->debug->homes.count; h++) {
        struct debug_home *home = &f->debug->homes.at[h];
        if (inst_at(f, home->where)->block == NONE)
            *home = (struct debug_home){.activation = home->activation};
        else if (home->kind == IN_TEMPORARY && home->is_indirect)
            find_in_frame(f, home);
    }
    if (stay_in_memory)
        keep_in_memory(f, scratch);
    else
        put_in_views(f, scratch);
    ph_arena_release(scratch, mark);
}
