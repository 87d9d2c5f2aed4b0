/* Building a function from nothing, as a front end does: with labels, and with variables that may
 * be assigned any number of times. Blocks may be begun, left and resumed in any order.
 *
 *     ph_begin_body()                 the entry block is open
 *     its signature                   see signature.h
 *     begin_block(), build_*(body->at, ...), assign_variable(), end_with_jump(), ...
 *     ph_finish_body()                makes edges and strict SSA
 *
 * A read of a variable is its latest assignment in the order of the calls. If there is none yet, an
 * OP_NOP stands in, and the first assignment takes its place. Most reads are in the block of that
 * assignment, and are then settled; the others are noted, and checked when the function is
 * finished. A value that no variable holds is an operand like any other, and must dominate its
 * uses.
 *
 * What a front end calls for each instruction is inline, since that is the hottest code there is.
 */
#ifndef PHIAL_IR_FRONT_BODY_H
#define PHIAL_IR_FRONT_BODY_H

#include "ir/build.h"
#include "ir/front/flaw.h"
#include "ir/front/limits.h"
#include "ir/verify.h"

/* A read that its assignment may not dominate. */
struct noted_read {
    variable_index variable;
    ref value;
    union {
        block_index block;
        label_index from; /* for a phi's input, until that label's block is known */
    };
    source_place place;
    uint8_t type;
    bool by_phi;
    bool early; /* it came before any assignment */
};

struct reassignment {
    variable_index variable;
    ref earlier;
    source_place place;
};

struct label_use {
    label_index label;
    source_place place;
};

struct jump {
    block_index block;
    struct label_use target;
};

/* Stands for a phi's operand until the predecessors are known. */
struct phi_input {
    struct label_use from;
    ref value;
};

struct body {
    /* The end of the open block, which is NONE after a terminator. It does not fold, since the
     * value that a read gives may yet become a load. */
    struct builder at;
    struct arena *scratch;
    flaw_reporter *report;
    const void *client; /* for `report` */
    bool check_only;    /* only its flaws are wanted, so every constant is 0 */
    /* See variables.c. The entry must be built first, and each block in one go. */
    bool separates_values;
    bool has_lines;
    struct declarer *declarer; /* see declare.h; NULL until it is needed */
    uint32_t num_ended;        /* blocks */
    uint64_t frame_size;
    index_vec latest; /* by variable: its latest assignment, or 0 */
    index_vec blocks; /* by label, or NONE */
    VEC(struct noted_read) reads;
    VEC(struct reassignment) reassignments;
    VEC(struct jump) jumps;           /* those of a block stand together, as its successors */
    VEC(struct phi_input) phi_inputs; /* a phi's `first` is an index here, until the edges exist */
    struct indirect_jumps *indirect;  /* NULL if it has none, and no block's address is taken */
    index_vec references; /* their variables, once for each assignment: see references.h */
};

/* About how many of each a function has. Only speed depends on it. */
struct body_size {
    uint32_t blocks, variables, calls;
};

/* `f` has just been initialised, and `body` has only its `scratch`, `report`, `client`,
 * `check_only` and `separates_values`. What is put in `scratch` is not needed after
 * ph_finish_body(). */
void ph_begin_body(struct body *body, struct func *f, struct body_size size);

/* Leaves the function in strict SSA form, with no unreachable block. `end` is the place of a flaw
 * that has no other. */
void ph_finish_body(struct body *body, source_place end);

_Noreturn void ph_refuse_body(const struct body *body, const struct flaw *flaw);

/* The arguments initialise a flaw. */
#define REFUSE(body, ...) ph_refuse_body(body, &(struct flaw){.kind = __VA_ARGS__})

/* Counts bytes against the limit on the function's frame. */
static inline void grow_frame(struct body *body, uint64_t size, source_place place)
{
    if (size > MAX_FRAME_SIZE - body->frame_size)
        REFUSE(body, FLAW_FRAME_TOO_LARGE, .place = place);
    body->frame_size += align_up(size, 8);
}

/* ---- Numbers -------------------------------------------------------------------------------- */

/* Makes `table` longer than `index`, with `byte` in all that is new. */
void ph_lengthen(struct arena *arena, index_vec *table, uint32_t index, int byte);

/* Each number is declared before it is used. Declaring it again does nothing. */
static ALWAYS_INLINE void declare_variable(struct body *body, variable_index variable)
{
    if (UNLIKELY(variable >= body->latest.count))
        ph_lengthen(body->scratch, &body->latest, variable, 0);
}

static ALWAYS_INLINE void declare_label(struct body *body, label_index label)
{
    if (UNLIKELY(label >= body->blocks.count))
        ph_lengthen(body->scratch, &body->blocks, label, 0xff);
}

/* ---- Instructions --------------------------------------------------------------------------- */

/* Refuses a function that has too many instructions. */
void ph_limit_insts(const struct body *body, source_place place);
void ph_grow_insts(struct body *body, source_place place);

static ALWAYS_INLINE ref reserve_inst(struct body *body, source_place place)
{
    struct func *f = body->at.f;
    if (UNLIKELY(f->insts.count == f->insts.capacity))
        ph_grow_insts(body, place);
    return f->insts.count++;
}

/* Adds an instruction to the open block, for the caller to fill in at once. */
static ALWAYS_INLINE struct inst *append_inst(struct body *body, enum op op, source_place place)
{
    ref r = reserve_inst(body, place);
    return build_blank(placed(body->at, place), r, op);
}

/* Fills in such a one as `model`, whose operands are no LIST. */
static inline void fill_inst(struct inst *added, const struct inst *model)
{
    added->type = model->type;
    added->sub = model->sub;
    added->from = model->from;
    memcpy(added->args, model->args, sizeof model->args);
}

static inline ref constant_operand(struct body *body, enum type type, uint64_t bits)
{
    return body->check_only ? 0 : ph_const(body->at.f, type, bits);
}

/* The address of a symbol, which is among the definition's references, to be read at `type`. */
static inline ref address_operand(struct body *body, symbol_index symbol, unsigned access,
                                  enum type type, source_place place)
{
    struct func *f = body->at.f;
    if (is_float(type))
        REFUSE(body, FLAW_ADDRESS_AS_FLOAT, place, .symbol = symbol, .wanted = type);
    f->returns_twice |= f->module->symbols.at[symbol].returns_twice;
    return body->check_only ? 0 : ph_symbol(f, symbol, access, 0);
}

/* Gives a line to what follows it, up to the next one in the order in which blocks were begun. */
void ph_build_line(struct body *body, file_index file, uint32_t line, uint32_t column,
                   source_place place);

/* ---- Variables ------------------------------------------------------------------------------ */

/* The instruction that an assignment to a variable that is not new will be. */
ref ph_assign_again(struct body *body, variable_index variable, enum type type, source_place place);

/* As append_inst(), for one whose value goes to a variable. An OP_COPY assigns any other value. */
static ALWAYS_INLINE struct inst *assign_variable(struct body *body, variable_index variable,
                                                  enum op op, enum type type, source_place place)
{
    ref *latest = &body->latest.at[variable];
    ref r = LIKELY(*latest == 0) ? reserve_inst(body, place)
                                 : ph_assign_again(body, variable, type, place);
    *latest = r;
    struct inst *inst = build_blank(placed(body->at, place), r, op);
    inst->type = (uint8_t)type;
    return inst;
}

/* Assigns the address of `size` new bytes of stack: a slot, if this is the entry block. */
static inline void assign_room(struct body *body, variable_index variable, uint64_t size,
                               unsigned log_align, source_place size_place, source_place place)
{
    if (body->at.point.block != 0) {
        ref bytes = constant_operand(body, TYPE_L, size);
        struct inst *alloc = assign_variable(body, variable, OP_ALLOC, TYPE_L, place);
        alloc->args[0] = bytes;
        alloc->args[1] = log_align;
        body->at.f->has_sized_allocs = true;
        return;
    }
    grow_frame(body, size, size_place);
    struct inst *slot = assign_variable(body, variable, OP_SLOT, TYPE_L, place);
    slot->sub = (uint8_t)log_align;
    slot->args[0] = (uint32_t)size;
}

static ALWAYS_INLINE bool is_in_view(const struct body *body, const struct inst *assignment)
{
    return assignment->block == body->at.point.block || assignment->block == 0;
}

/* Whether the variable's `latest` is all that a read in the open block needs, as is usual. That is
 * never so of variable 0. */
static ALWAYS_INLINE bool is_settled(const struct body *body, variable_index variable,
                                     enum type type)
{
    const struct inst *assignment = inst_at(body->at.f, body->latest.at[variable]);
    return type_fits(assignment->type, type) && is_in_view(body, assignment);
}

/* An operand for the open block, to be used before the variable is assigned again; to keep the
 * value for longer, copy it. `from` is 0, or for a phi's input the label of its predecessor. */
static ALWAYS_INLINE ref read_variable(struct body *body, variable_index variable, enum type type,
                                       label_index from, source_place place)
{
    ref *latest = &body->latest.at[variable];
    if (*latest == 0) {
        *latest = reserve_inst(body, place);
        *inst_at(body->at.f, *latest) = (struct inst){.op = OP_NOP, .block = NONE};
    }
    const struct inst *assignment = inst_at(body->at.f, *latest);
    bool early = assignment->op == OP_NOP;
    if (!early && !type_fits(assignment->type, type))
        REFUSE(body, FLAW_WRONG_TYPE, place, variable, .actual = assignment->type, .wanted = type);
    if (from || !is_in_view(body, assignment))
        VEC_PUSH(body->scratch, body->reads,
                 (struct noted_read){variable,
                                     *latest,
                                     {from ? from : body->at.point.block},
                                     place,
                                     (uint8_t)type,
                                     from != 0,
                                     early});
    return *latest;
}

/* A phi is begun, given one input for each predecessor in any order, and ended with what beginning
 * it returned. */
uint32_t ph_begin_phi(const struct body *body, variable_index variable, source_place place);
void ph_end_phi(struct body *body, uint32_t begun, variable_index variable, enum type type,
                source_place place);

static inline void add_phi_input(struct body *body, struct label_use from, ref value)
{
    VEC_PUSH(body->scratch, body->phi_inputs, (struct phi_input){from, value});
}

/* ---- Blocks --------------------------------------------------------------------------------- */

static inline bool has_open_block(const struct body *body)
{
    return body->at.point.block != NONE;
}

/* Gives the open block its label. The entry block needs one only if a phi names it. */
static inline void label_block(struct body *body, struct label_use name)
{
    block_index *block = &body->blocks.at[name.label];
    if (*block != NONE)
        REFUSE(body, FLAW_LABEL_DEFINED_TWICE, name.place, .label = name.label);
    *block = body->at.point.block;
    block_at(body->at.f, *block)->label = name.place + 1;
}

/* Opens a new block. The one that was open, if any, waits to be resumed. */
static inline void begin_block(struct body *body, struct label_use name)
{
    struct func *f = body->at.f;
    body->at.point.block = f->blocks.count;
    VEC_PUSH(f->arena, f->blocks, (struct block){0});
    label_block(body, name);
}

/* The label's block has been begun, and not ended. */
static inline void resume_block(struct body *body, label_index label)
{
    assert(body->blocks.at[label] != NONE);
    body->at.point.block = body->blocks.at[label];
}

/* Adds the open block's next successor, before its terminator is made. */
static inline void add_successor(struct body *body, struct label_use target)
{
    VEC_PUSH(body->scratch, body->jumps, (struct jump){body->at.point.block, target});
}

/* As append_inst(), for a terminator. */
static inline struct inst *end_block(struct body *body, enum op op, source_place place)
{
    struct inst *terminator = append_inst(body, op, place);
    body->at.point.block = NONE;
    body->num_ended++;
    return terminator;
}

static inline void end_with_jump(struct body *body, struct label_use target, source_place place)
{
    add_successor(body, target);
    end_block(body, OP_JMP, place);
}

/* With one label twice it is a jump, and so one predecessor to phis. */
static inline void end_with_branch(struct body *body, ref condition, struct label_use taken,
                                   struct label_use other, source_place place)
{
    if (other.label == taken.label) {
        end_with_jump(body, taken, place);
        return;
    }
    add_successor(body, taken);
    add_successor(body, other);
    end_block(body, OP_JNZ, place)->args[0] = condition;
}

/* `value` is 0, or an operand that was read at result_type(). */
static inline void end_with_return(struct body *body, ref value, source_place place)
{
    struct func *f = body->at.f;
    struct inst *ret = end_block(body, OP_RET, place);
    ret->first = f->pool.count;
    ret->count = value != 0;
    if (value)
        VEC_PUSH(f->arena, f->pool, value);
}

#endif
