/* One function between selection and output. */
#ifndef PHIAL_MACH_MACH_H
#define PHIAL_MACH_MACH_H

#include <phial/regalloc_text.h>

#include "ir/promise.h"
#include "mach/abi/abi.h"
#include "mach/frame/frame.h"
#include "mach/isa.h"

/* The slot of a parameter with HOME_SAVE_AREA, once it is used. */
struct save_area {
    uint32_t slot, num_vectors;
};

/* How control leaves a block. */
enum ending {
    END_JUMP,
    END_BRANCH,
    END_SWITCH,
    END_INDIRECT,
    END_UNWIND,
    END_RETURN,
    END_TAIL_CALL,
    END_TRAP
};

struct value_origin {
    ref source;      /* the IR instruction that it is, or that it was made for */
    uint32_t recipe; /* in `recipes`, if the value can be recomputed */
};

struct mach {
    struct arena *arena;
    struct func *f;
    const struct flow *flow;
    const struct target *target;
    const struct isa *isa;
    const struct abi *abi;
    struct mach_options options;

    /* From selection. The allocator's block b is the function's flow->order[b], with its edges in
     * the same order. */
    phial_ra_func func;
    const struct insn *first_selected;  /* the others are at lower addresses */
    const struct value_origin *origins; /* by value */
    const struct insn *recipes;
    const uint8_t *endings; /* by block */
    float *loop_calls;      /* by loop: how often it calls */
    VEC(struct slot) slots;
    VEC(struct literal) literals;
    uint32_t vector_size; /* of its widest value that is a vector, or 0 */
    struct save_area save_area;
    index_vec switches; /* the block of each jump table */
    struct frame frame;
    struct mapping *mapping; /* NULL unless it has safepoints or references: see maps/maps.h */

    /* From allocation. */
    const phial_ra_result *result;
    bool calls_keep_no_floats; /* so the allocator was told, since they keep too little of each */

    /* From layout. */
    struct code code;
    struct exception_table *exceptions; /* NULL unless a call has a landing block */
    bool flags_live; /* for finish(): the instruction must leave the flags alone if it can */
    bool takes_notes;
    VEC(struct note) notes;   /* see layout/notes.h */
    struct insn *noted_insns; /* the last few, as they were at the last note */

    /* Only for a function that has variables of the source. */
    const value_id *value_of; /* by IR instruction, or 0 */
    struct map slot_map;      /* from IR instructions to `slots` */
    const phial_ra_range *ranges;
    uint32_t num_ranges;
};

static inline const struct insn *selected_insn(const struct mach *m, uint32_t inst)
{
    return m->first_selected - inst;
}

/* Where the allocator put an instruction's operands. Even with none, one can be read. */
static inline const phial_ra_loc *locs_of(const struct mach *m, const phial_ra_inst *inst)
{
    static const phial_ra_loc absent = NONE;
    return inst->num_operands ? m->result->locs + inst->first_operand : &absent;
}

/* Whether an instruction defines a constant that all its readers make for themselves. */
static inline bool is_dropped(const struct mach *m, const phial_ra_inst *inst)
{
    return UNLIKELY(*locs_of(m, inst) == 0) && inst->num_operands == 1;
}

static inline void append_unwind(struct mach *m, enum unwind_event event, unsigned cls,
                                 unsigned reg, int64_t offset)
{
    struct insn *insn = append_op(&m->code, M_UNWIND, 0);
    insn->cond = (uint8_t)event;
    insn->offset = (int32_t)offset;
    insn->symbol = m->isa->dwarf_number(cls, reg);
}

static inline void append_saves(struct mach *m, enum unwind_event event, const struct save *saves,
                                uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        append_unwind(m, event, saves[i].cls, saves[i].reg, saves[i].offset);
}

/* States that the prologue's registers, or the early record's, are now saved or restored. */
static inline void describe_saves(struct mach *m, enum unwind_event event)
{
    append_saves(m, event, m->frame.saves, m->frame.num_saves);
}

static inline void describe_record(struct mach *m, enum unwind_event event)
{
    append_saves(m, event, m->frame.record.saves, m->frame.record.num_saves);
}

static inline struct insn *aim_jump(struct insn *jump, label_id label)
{
    jump->mode = MODE_JUMP;
    jump->symbol = label;
    return jump;
}

static inline void append_jump(struct mach *m, struct insn jump, label_id label)
{
    aim_jump(append_insn(&m->code, jump), label);
}

static inline void append_goto(struct mach *m, label_id label)
{
    aim_jump(append_op(&m->code, m->isa->jump, 0), label);
}

/* Has `expand` append what the last instruction stands for, in its place and with its origin. */
static inline void expand_last(struct mach *m,
                               void (*expand)(struct mach *m, const struct insn *insn))
{
    struct insn insn = VEC_POP(m->code.insns);
    uint32_t first = m->code.insns.count;
    expand(m, &insn);
    for (uint32_t i = first; i < m->code.insns.count; i++)
        m->code.insns.at[i].origin = insn.origin;
}

/* Where the allocator's slot or stack location is, from the frame's base register. */
static inline int32_t offset_in_frame(const struct mach *m, phial_ra_loc loc)
{
    const struct func *f = m->f;
    uint32_t index = phial_ra_index_of(loc);
    if (phial_ra_kind_of(loc) == PHIAL_RA_LOC_SLOT)
        return m->frame.locals + (int32_t)index;
    return m->frame.incoming + (int32_t)f->passings.at[f->signatures.at[0].first + index].where;
}

/* The row that saves or restores a register, as it would a spilled one. */
static inline row_id transfer_row(const struct mach *m, const struct save *save, bool loads)
{
    return m->isa->edits[loads ? PHIAL_RA_RELOAD : PHIAL_RA_STORE][save->cls].op;
}

/* Whether a debugger is told that every variable's memory is right at every line. If so, nothing
 * may be moved past a store, and no store to another line. */
static inline bool shows_all_memory(const struct mach *m)
{
    return m->f->debug && m->options.level == 0;
}

/* Whether a finished access through `base` may be merged with its neighbour, unless it is pinned.
 */
static inline bool may_merge_accesses(const struct mach *m, unsigned base)
{
    if (shows_all_memory(m))
        return false;
    return func_promises(m->f, PROMISE_PLAIN_MEMORY) || base == m->isa->stack_reg ||
           base == m->frame.base_reg;
}

/* Fails with PHIAL_ERR_INPUT at the function's definition, naming it before `problem`. */
_Noreturn void ph_refuse_function(const struct func *f, const char *problem);

/* The target's machine, without the registers that this function may not be given. */
const phial_ra_machine *ph_restricted_machine(const struct mach *m);

/* The registers of a class that an operand or an edit of the allocation names. */
uint64_t ph_named_registers(const struct mach *m, enum reg_class cls);

/* What to call the function and its instructions when they are shown. */
phial_ra_names ph_mach_names(const struct mach *m);

/* The `write` of a phial_writer whose `user` is a struct buffer. */
bool ph_collect_bytes(void *buffer, const void *bytes, size_t size);

#endif
