/* The variables of the client's own source, as a function goes through the passes.
 *
 * They add no instruction, no constant and no use, so they cannot change the code. A variable is
 * either in a slot for its whole life, or in *views*. A view belongs to a location (ir/dbgloc.h),
 * and says which value each variable has there, in the source:
 *
 *     dbgloc 3                      view of the add:  x = %a
 *     %x =w add %a, 1
 *     dbgloc 4                      view of the mul:  x = %x
 *     %y =w mul %x, %x
 *
 * An instruction keeps its location wherever it goes, and in SSA form a value has one meaning
 * wherever it is live. So a view stays true under most of what a pass can do, and a value that is
 * gone is merely unknown. The calls at the end of this file are for the exceptions. */
#ifndef PHIAL_IR_DEBUG_VARIABLES_H
#define PHIAL_IR_DEBUG_VARIABLES_H

#include "ir/dbgloc.h"
#include "ir/debug/types.h"

typedef uint32_t home_index;

struct debug_variable {
    struct string name;
    debug_type_index type;
    lexical_index scope;
    bool is_parameter;
};

/* What one function of the source declares. */
struct declarations {
    const struct debug_variable *variables;
    const lexical_index *parents; /* by lexical scope; each comes after its parent */
    uint32_t num_variables, num_scopes;
};

/* A function's variables, in the function itself or in one inlined call. Variable v has the home
 * `first_home + v`. */
struct activation {
    const struct declarations *declared; /* or NULL */
    home_index first_home;
};

enum { OWN_ACTIVATION = 1 };

enum home_kind {
    IN_VIEWS,    /* if anywhere */
    IN_FRAME,    /* at `offset` from `where`, a slot or a parameter on the stack */
    IN_TEMPORARY /* it is `where`, wherever that dominates; only until ph_begin_variables() */
};

struct debug_home {
    activation_index activation;
    ref where;
    uint32_t offset;
    uint8_t kind;
    bool is_indirect; /* what is there is the variable's address */
};

enum binding_kind { BOUND_TO_NOTHING, BOUND_TO_VALUE, BOUND_TO_CONSTANT };

/* `size` bytes of a variable, from `offset`, are the low bytes of a value plus `addend`. In a view,
 * those of one variable stand together, by offset. */
struct binding {
    home_index home;
    uint32_t value; /* an instruction, or an index in `constants` */
    uint16_t offset;
    uint8_t size, kind;
    int32_t addend;
};

struct debug_constant {
    uint64_t bits;
    symbol_index symbol; /* whose address is added, or NONE */
};

/* `copy` stands for `original` wherever it ran last. */
struct value_copy {
    ref copy, original;
};

struct func_debug {
    VEC(struct activation) activations; /* the first is none */
    VEC(struct debug_home) homes;
    VEC(struct binding) bindings;
    VEC(struct debug_constant) constants;

    /* Until ph_settle_views(). */
    index_vec forgotten;
    VEC(struct value_copy) copies;
};

static inline const struct debug_variable *variable_of(const struct func *f, home_index home)
{
    const struct activation *in = &f->debug->activations.at[f->debug->homes.at[home].activation];
    return &in->declared->variables[home - in->first_home];
}

/* Restates a binding to a value in terms of that value's operand, if it can. */
bool ph_bind_to_operand(const struct func *f, struct binding *binding);

/* Gives a function its tables, with a home for each variable. `declared` is NULL, or lasts as long
 * as the function. */
void ph_start_debug(struct func *f, const struct declarations *declared);

/* How many bytes a home holds. */
uint64_t ph_home_size(const struct func *f, home_index home);

/* The first step after the ABI's. With `stay_in_memory`, as at level 0, every variable gets a slot
 * that is never promoted. Otherwise those that are in temporaries go into views. It may be
 * repeated. */
void ph_begin_variables(struct func *f, bool stay_in_memory, struct arena *scratch);

/* Brings views and homes up to date with what was replaced, removed, forgotten or copied. It runs
 * after every pass, and before a sweep: `is_dying` is then by instruction, and else NULL. */
void ph_settle_views(struct func *f, const bool *is_dying, struct arena *scratch);

/* Gives `to`, which is a copy of `from`, tables of its own. `numbers` is NULL, or the new number of
 * each instruction, which is 0 for one that is left out. */
void ph_copy_debug(struct func *to, const struct func *from, const ref *numbers,
                   struct arena *arena);

/* ---- What passes must report ---------------------------------------------------------------- */

/* `r` is about to compute something else, or to be replaced by what only its users cannot tell
 * from it. Or it is a slot, and some stores to it have been dropped. */
static inline void forget_value(struct func *f, ref r)
{
    if (UNLIKELY(f->debug))
        VEC_PUSH(f->arena, f->debug->forgotten, r);
}

/* Control may now skip the block where the source does not, or run it less often. */
static inline void forget_block(struct func *f, block_index block)
{
    for (ref r = block_at(f, block)->first; UNLIKELY(f->debug) && r; r = inst_at(f, r)->next)
        forget_value(f, r);
}

/* As `struct value_copy`. A phi that joins copies is one too. */
static inline void note_value_copy(struct func *f, ref copy, ref original)
{
    if (UNLIKELY(f->debug))
        VEC_PUSH(f->arena, f->debug->copies, (struct value_copy){copy, original});
}

/* Instead, for a pass that knows what each value is called where `r` stands. */
void ph_rename_view(struct func *f, ref r, ref (*rename)(const void *client, ref value),
                    const void *client);

/* Each of these needs `f->debug`. */

/* `r` runs where `other` does, which may be where its own source does not: it keeps what is true
 * for both. If `other` is 0, nothing is. */
void ph_narrow_view(struct func *f, ref r, ref other);

/* From `first` to `last`, in one block, memory may not be as the source has it. */
void ph_doubt_memory(struct func *f, ref first, ref last);

/* After a call has been inlined: the locations from `first` on are those of the copy of `body`,
 * whose instructions `values` renames. */
void ph_inline_views(struct func *f, dbgloc_index first, const struct func *body, const ref *values,
                     struct arena *scratch);

#endif
