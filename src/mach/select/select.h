/* What a target's instruction selection works with.
 *
 * Selection runs backwards, so an instruction is met after all its users, and is selected only if
 * one of them asked for its value. To fold an operand is therefore just to ask for its operands
 * instead. The code for one IR instruction is added in the order in which it runs.
 *
 * Values are the allocator's; 0 is none. Asking for a constant may add instructions that change the
 * flags, so get all values before adding an instruction that sets them. */
#ifndef PHIAL_MACH_SELECT_SELECT_H
#define PHIAL_MACH_SELECT_SELECT_H

#include "base/bits.h"
#include "ir/func.h"
#include "ir/promise.h"
#include "mach/mach.h"

/* An operand that may be in memory. Its fields are those of struct insn, with values for registers.
 * With MODE_REGISTER, it is the value `base`. */
struct address {
    uint32_t base, index;
    int32_t offset;
    uint32_t symbol;
    uint8_t mode, shift;
};

/* Where an operand's value comes from: an index in what ph_add_insn() is given, or a new integer
 * that nothing reads. */
enum value_source { FROM_RESULT, FROM_FIRST, FROM_SECOND, FROM_THIRD, FROM_NOWHERE };

struct operand_rule {
    uint8_t source, field;
    uint8_t role, constraint, arg; /* as in phial_ra_operand */
};

/* What a kind of instruction asks of the allocator. With an address, it has at most 5 operands. */
struct constraints {
    uint8_t count, flags, clobbers;
    struct operand_rule rules[4];
};

enum usage_flags {
    USED_AS_DATA = 1 << 0, /* by something other than the address of a load or a store */
    USED_BY_PHI = 1 << 1,
    SINKING = 1 << 2,     /* on its way down its block */
    STEPS = 1 << 3,       /* a phi to which a constant is added */
    PAIRED = 1 << 4,      /* one instruction makes it and another */
    NOT_EXTENDED = 1 << 5 /* a phi, as ph_is_extended() would say */
};

struct usage {
    uint32_t value; /* 0 until it is asked for */
    uint32_t count; /* of its uses */
    uint16_t flags;

    /* Each of these is the same for two instructions that have between them: */
    uint16_t traps;   /* within an epoch, no load or division that must keep its order */
    uint32_t epoch;   /* no write, and no end of a block */
    uint32_t stretch; /* on any path, no call in which a collector may run */
};

/* For an instruction that is moved to just before another. */
static inline void take_position(struct usage *moved, const struct usage *other)
{
    moved->traps = other->traps;
    moved->epoch = other->epoch;
    moved->stretch = other->stretch;
}

struct constant {
    uint32_t value;
    uint32_t host; /* the IR block that defines it, or NONE */
    uint32_t next; /* of the same host */
};

struct selector {
    struct mach *m;
    struct func *f;
    const struct backend *backend;
    struct arena *arena;
    const struct inst *insts; /* selection adds none */
    struct usage *usage;      /* by IR instruction */
    ref root;                 /* the one being selected */
    uint32_t block;           /* its block */

    /* The rest belongs to src/mach. */
    VEC(struct insn) selected;
    VEC(phial_ra_inst) ra_insts; /* one for each of those */
    VEC(phial_ra_operand) operands;
    VEC(phial_ra_value) values;
    VEC(struct value_origin) origins;
    VEC(struct insn) recipes;
    VEC(struct constant) constants; /* one for each of those */
    struct map constant_map, slot_map;
    uint32_t host;          /* where constants used in this block are defined, or NONE */
    uint32_t *first_hosted; /* by IR block */
    index_vec word_phis;
    bool phis_classified;
};

/* ---- Values --------------------------------------------------------------------------------- */

uint32_t ph_new_value(struct selector *s, enum reg_class cls);

/* What value_of() does the first time, and for constants. */
uint32_t ph_find_value(struct selector *s, ref r);

/* Asks for an operand in a register. Within a loop, a constant may be made before the loop. */
static inline uint32_t value_of(struct selector *s, ref r)
{
    return s->usage[r].value ? s->usage[r].value : ph_find_value(s, r);
}

/* The same, for an operand that is overwritten or fixed, so that a constant is best made afresh. */
uint32_t ph_consumed_value(struct selector *s, ref r);

/* The value that the instruction being selected must define. */
static inline uint32_t result_of(const struct selector *s)
{
    return s->usage[s->root].value;
}

/* A value that `recipe` can make at any point, without changing the flags if they are live. It
 * reads no register, and `fields` names the one that it writes. */
uint32_t ph_constant(struct selector *s, enum reg_class cls, struct insn recipe);

/* Whether the long in the value of `r` equals its low word, extended by the backend's
 * `word_extension`. Such extensions are dropped without the target being asked. */
bool ph_is_extended(struct selector *s, ref r);

static inline enum reg_class class_of(unsigned type)
{
    return is_float(type) ? CLASS_FLOAT : CLASS_INT;
}

/* ---- Adding instructions -------------------------------------------------------------------- */

/* If `address` is given and is not a register, its base and index take the place of the operands
 * in FIELD_BASE. The instruction stays where it is until the next is added. */
struct insn *ph_add_insn(struct selector *s, unsigned op, unsigned size,
                         const struct constraints *constraints, const uint32_t *values,
                         const struct address *address);

/* The allocator's view of the instruction that was added last. */
static inline phial_ra_inst *last_added(const struct selector *s)
{
    return &VEC_LAST(s->ra_insts);
}

/* Copies `size` bytes by calls of `copy` on pieces of `widest` bytes or a lower power of two. With
 * `overlap`, the last may cover bytes again where that is allowed. */
void ph_copy_in_pieces(struct selector *s, struct address to, struct address from, uint32_t size,
                       unsigned widest, bool overlap,
                       void (*copy)(struct selector *s, const struct address *to,
                                    const struct address *from, unsigned size));

/* ---- What is promised ----------------------------------------------------------------------- */

static inline const struct passing *passing_of_param(const struct func *f, const struct inst *param)
{
    return &f->passings.at[f->signatures.at[0].first + param->args[0]];
}

/* Whether `r` is a slot or an aggregate on the stack. */
static inline bool is_frame_object(const struct selector *s, ref r)
{
    const struct inst *inst = &s->insts[r];
    return inst->op == OP_SLOT ||
           (inst->op == OP_PARAM && passing_of_param(s->f, inst)->kind == PASS_AGGREGATE);
}

/* Whether accesses at `address` may change their width, their number and their order with loads. */
static inline bool is_plain_memory(const struct selector *s, ref address)
{
    if (is_promised(s->f->module, PROMISE_PLAIN_MEMORY))
        return true;
    const struct inst *add = &s->insts[address];
    bool has_offset = add->op == OP_ADD && s->insts[add->args[1]].op == OP_CONST;
    return is_frame_object(s, has_offset ? add->args[0] : address);
}

/* Whether a load may be replaced by one of its lowest `size` bytes. */
static inline bool may_read_as(const struct selector *s, const struct inst *load, unsigned size)
{
    return access_size(load->sub) == size ||
           (access_size(load->sub) > size && is_plain_memory(s, load->args[0]));
}

/* Whether the operands of `r` may be held until here in its place. A long may be the only pointer
 * into an object, while what it was made from points outside. */
static inline bool may_postpone(const struct selector *s, ref r)
{
    return s->usage[r].stretch == s->usage[s->root].stretch || s->insts[r].type != TYPE_L;
}

/* ---- Matching ------------------------------------------------------------------------------- */

/* Whether `r` is a constant, and if so its value as read at `type`. */
static inline bool match_const(const struct selector *s, ref r, unsigned type, int64_t *value)
{
    if (s->insts[r].op != OP_CONST)
        return false;
    *value = const_value(&s->insts[r], type);
    return true;
}

static inline bool is_const(const struct selector *s, ref r, unsigned type, int64_t value)
{
    return s->insts[r].op == OP_CONST && const_value(&s->insts[r], type) == value;
}

/* Whether folding `r` here would not make its work run more often. */
static inline bool is_in_same_loop(const struct selector *s, ref r)
{
    const uint32_t *loop_of = s->m->flow->loop_of;
    return s->insts[r].block == s->block || loop_of[s->insts[r].block] == loop_of[s->block];
}

/* `r`, if it is an `op` that would vanish by being folded into its only user; or NULL. */
static inline const struct inst *match_sole(const struct selector *s, ref r, enum op op)
{
    bool matches = s->insts[r].op == op && s->usage[r].count == 1 && !s->usage[r].value &&
                   is_in_same_loop(s, r) && may_postpone(s, r);
    return matches ? &s->insts[r] : NULL;
}

/* The same for a load, which must also read the same from here, and keep its order. What lies
 * between it and the root must be folded here and nowhere else. */
static inline const struct inst *match_load(const struct selector *s, ref r)
{
    const struct usage *usage = &s->usage[r], *here = &s->usage[s->root];
    bool matches = s->insts[r].op == OP_LOAD && usage->count == 1 && !usage->value &&
                   usage->epoch == here->epoch &&
                   (usage->traps == here->traps || is_plain_memory(s, s->insts[r].args[0]));
    return matches ? &s->insts[r] : NULL;
}

/* `r`, if it is a comparison that is better made again here than kept as 0 or 1; or NULL. */
const struct inst *ph_match_compare(const struct selector *s, ref r);

/* base + (index << shift) + offset, where the index may be 0. */
struct sum {
    ref base, index;
    unsigned shift;
    int64_t offset;
};

/* Moves the constants that are added to `sum->base` into its offset, while that fits `bits` signed
 * bits. `type` is that at which the sum is read. */
void ph_peel_offset(const struct selector *s, struct sum *sum, enum type type, unsigned bits);

/* Splits `sum->base` into a base and an index, if it is an addition that is worth folding. A left
 * shift of the index is folded too if its count is in the mask `shifts`. Returns whether it did. */
bool ph_split_index(const struct selector *s, struct sum *sum, unsigned shifts);

/* ---- Addresses ------------------------------------------------------------------------------ */

/* Whether `r` is a frame object. If so, sets the mode and symbol of `*address`
 * and adds to its offset. */
bool ph_frame_address(struct selector *s, ref r, struct address *address);

/* The jump table of the switch that is being selected. Ask for it once. */
struct address ph_table_address(struct selector *s);

/* `size` is 4, 8 or 16 bytes, of which any above 8 are zeros. */
static inline struct address literal_address(uint64_t bits, unsigned size)
{
    return (struct address){.mode = MODE_LITERAL,
                            .symbol = (uint32_t)bits,
                            .offset = (int32_t)(bits >> 32),
                            .shift = (uint8_t)lowest_bit(size)};
}

static inline struct address in_register(uint32_t value)
{
    return (struct address){.mode = MODE_REGISTER, .base = value};
}

/* Sets all of an instruction's address but its registers. */
static inline void set_address(struct insn *insn, const struct address *address)
{
    insn->mode = address->mode;
    insn->shift = address->shift;
    insn->offset = address->offset;
    insn->symbol = address->symbol;
}

/* Whether a symbol is certain to be defined in the same executable or shared library. Any other
 * must be reached through the global offset table, unless it is called. */
static inline bool is_local_symbol(const struct selector *s, const struct inst *symbol)
{
    const struct module *module = s->f->module;
    uint32_t definition = module->symbols.at[symbol->symbol].definition;
    return definition != NONE && !module->definitions.at[definition].exported &&
           !module->definitions.at[definition].common;
}

/* ---- Within src/mach ------------------------------------------------------------------------ */

/* Fills `usage`, and notes what the calls need of the frame. Returns the number of instructions. */
uint32_t ph_survey(struct selector *s);

/* Regroups the chains of associative operations in these blocks. */
void ph_balance_chains(struct selector *s, const index_vec *blocks);

static inline bool is_associative(const struct inst *inst)
{
    return op_is(inst->op, ASSOCIATES) && !is_float(inst->type);
}

void ph_select_entry(struct selector *s);
void ph_select_call(struct selector *s, ref call, bool is_tail);
void ph_select_return(struct selector *s, const struct inst *ret);

/* The call that can take the place of a return, or 0. */
ref ph_find_tail_call(const struct selector *s, const struct inst *ret);

/* Adds an instruction with no operands yet. */
struct insn *ph_begin_insn(struct selector *s, struct insn insn);

static inline void add_operand(struct selector *s, phial_ra_operand operand)
{
    VEC_PUSH(s->arena, s->operands, operand);
    last_added(s)->num_operands++;
}

#endif
