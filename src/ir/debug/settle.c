/* Bringing views up to date after a pass.
 *
 * Ensures: each binding names a constant, or an instruction that is in a block and is no copy; or
 *          it is bound to nothing. Where code was duplicated, it names the copy that ran last.
 * Method:  a value and its copies are one cell for ph_follow_cells(). Unlike the repair of SSA
 *          form, this makes no phi: where two copies meet without one, the value is unknown. */
#include "ir/debug/views.h"

/* How many dying instructions are looked through. */
enum { MAX_SALVAGE_STEPS = 4 };

struct settler {
    struct func *f;
    struct arena *scratch;
    const bool *is_dying;
    ref *meaning;      /* by instruction: what stands for it; 0 if nothing does; NONE until asked */
    uint32_t *cell_of; /* by instruction, or NONE */
    struct map constants; /* by instruction */
};

/* ---- Copies --------------------------------------------------------------------------------- */

static ref find_cell(struct known_cells known, uint32_t cell)
{
    uint32_t low = 0, high = known.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (known.at[middle].cell < cell)
            low = middle + 1;
        else
            high = middle;
    }
    return low < known.count && known.at[low].cell == cell ? known.at[low].value : 0;
}

static struct binding choose_copy(const struct settler *s, struct binding binding,
                                  struct known_cells known)
{
    if (binding.kind == BOUND_TO_VALUE && s->cell_of[binding.value] != NONE)
        binding.value = find_cell(known, s->cell_of[binding.value]);
    return binding;
}

static struct view choose_copies(void *client, struct view old, struct known_cells known)
{
    const struct settler *s = client;
    bool differs = false;
    for (uint32_t i = 0; i < old.count; i++) {
        struct binding binding = binding_at(s->f, old, i);
        differs |= choose_copy(s, binding, known).value != binding.value;
    }
    if (!differs)
        return old;
    struct view view = begin_view(s->f, old.doubts_memory);
    for (uint32_t i = 0; i < old.count; i++)
        ph_add_binding(s->f, &view, choose_copy(s, binding_at(s->f, old, i), known));
    return view;
}

/* Only the values that some view names get cells. Returns how many there are. */
static uint32_t number_cells(struct settler *s)
{
    const struct func_debug *debug = s->f->debug;
    bool *is_named = NEW_ZEROED(s->scratch, bool, s->f->insts.count);
    for (uint32_t i = 0; i < debug->bindings.count; i++)
        if (debug->bindings.at[i].kind == BOUND_TO_VALUE)
            is_named[debug->bindings.at[i].value] = true;
    uint32_t count = 0;
    s->cell_of = NEW_NONE(s->scratch, uint32_t, s->f->insts.count);
    for (uint32_t i = 0; i < debug->copies.count; i++) {
        struct value_copy pair = debug->copies.at[i];
        if (is_named[pair.original] && s->cell_of[pair.original] == NONE)
            s->cell_of[pair.original] = count++;
        s->cell_of[pair.copy] = s->cell_of[pair.original];
    }
    return count;
}

/* If one copy has been forgotten or replaced, another could be taken for the latest. One that has
 * been removed was unreachable. */
static void follow_copies(struct settler *s)
{
    struct func *f = s->f;
    uint32_t num_cells = number_cells(s);
    bool *is_lost = NEW_ZEROED(s->scratch, bool, num_cells);
    for (ref r = 1; r < f->insts.count; r++) {
        bool is_replaced = inst_at(f, r)->block == NONE && inst_at(f, r)->op != OP_NOP;
        if (s->cell_of[r] != NONE)
            is_lost[s->cell_of[r]] |= is_replaced || s->meaning[r] == 0;
    }
    cell_assignments assignments = {0};
    for (ref r = 1; r < f->insts.count; r++)
        if (s->cell_of[r] != NONE && !is_lost[s->cell_of[r]] && inst_at(f, r)->block != NONE)
            VEC_PUSH(s->scratch, assignments, (struct cell_assignment){s->cell_of[r], r, r, NONE});
    if (num_cells)
        ph_follow_cells(f, &assignments, num_cells, choose_copies, s, s->scratch);
}

/* ---- Replacements --------------------------------------------------------------------------- */

static ref meaning_of(struct settler *s, ref r)
{
    const struct inst *insts = s->f->insts.at;
    ref root = r;
    while (s->meaning[root] == NONE && insts[root].op == OP_COPY)
        root = insts[root].args[0];
    if (s->meaning[root] == NONE)
        s->meaning[root] = insts[root].op == OP_NOP || insts[root].op == OP_UNDEF ? 0 : root;
    for (; r != root; r = insts[r].args[0])
        s->meaning[r] = s->meaning[root];
    return s->meaning[root];
}

static void bind_constant(struct settler *s, struct binding *binding)
{
    struct func *f = s->f;
    const struct inst *inst = inst_at(f, binding->value);
    uint32_t *index = map_slot(s->scratch, &s->constants, binding->value);
    if (*index == NONE) {
        *index = f->debug->constants.count;
        VEC_PUSH(f->arena, f->debug->constants,
                 (struct debug_constant){inst->bits, inst->op == OP_SYMBOL ? inst->symbol : NONE});
    }
    bool is_per_thread = inst->op == OP_SYMBOL && inst->sub & SYMBOL_THREAD;
    binding->kind = is_per_thread ? BOUND_TO_NOTHING : BOUND_TO_CONSTANT;
    binding->value = *index;
}

static void settle_binding(struct settler *s, struct binding *binding)
{
    binding->value = meaning_of(s, binding->value);
    for (unsigned i = 0; i < MAX_SALVAGE_STEPS && s->is_dying && s->is_dying[binding->value] &&
                         ph_bind_to_operand(s->f, binding);
         i++)
        binding->value = meaning_of(s, binding->value);
    if (!binding->value)
        binding->kind = BOUND_TO_NOTHING;
    else if (op_is(inst_at(s->f, binding->value)->op, FLOATING))
        bind_constant(s, binding);
}

void ph_settle_views(struct func *f, const bool *is_dying, struct arena *scratch)
{
    struct func_debug *debug = f->debug;
    struct arena_mark mark = arena_mark(scratch);
    struct settler s = {.f = f, .scratch = scratch, .is_dying = is_dying};
    s.meaning = NEW_NONE(scratch, ref, f->insts.count);
    for (uint32_t i = 0; i < debug->forgotten.count; i++)
        s.meaning[debug->forgotten.at[i]] = 0;
    if (debug->copies.count)
        follow_copies(&s);
    debug->forgotten.count = debug->copies.count = 0;

    for (uint32_t i = 0; i < debug->bindings.count; i++)
        if (debug->bindings.at[i].kind == BOUND_TO_VALUE)
            settle_binding(&s, &debug->bindings.at[i]);
    for (home_index h = 0; h < debug->homes.count; h++) {
        struct debug_home *home = &debug->homes.at[h];
        if (home->kind == IN_FRAME && meaning_of(&s, home->where) != home->where) {
            home->kind = IN_VIEWS;
            home->where = 0;
        }
    }
    ph_arena_release(scratch, mark);
}
