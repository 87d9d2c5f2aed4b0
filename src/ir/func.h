/* The back end's functions.
 *
 * A function is always in strict SSA form. Its instructions have one size and stand in one array;
 * a value is named by the index of the instruction that makes it, and a block strings its own
 * together in a list: phis first, a terminator last. A variable that a front end assigns more than
 * once, or not on every path, is read into a slot, so promotion builds SSA for both alike.
 *
 * An instruction alone says how wide it reads its operands. A long may stand where a word is read,
 * and its low half counts. The high half of a word is unspecified, and nothing reads it. */
#ifndef PHIAL_IR_FUNC_H
#define PHIAL_IR_FUNC_H

#include "base/map.h"
#include "base/vec.h"
#include "graph/flow.h"
#include "ir/condition.h"
#include "ir/index.h"
#include "ir/op.h"
#include "ir/type.h"

/* Flags: how an OP_SYMBOL reaches its symbol. */
enum symbol_access { SYMBOL_EXTERN = 1, SYMBOL_THREAD = 2 };

/* Flags, in the `sub` of an OP_CALL. */
enum call_flags {
    CALL_TAIL = 1,      /* the function returns its results at once, and it cannot see the frame */
    CALL_NO_RETURN = 2, /* control does not come back */
    CALL_NO_WRITES = 4, /* it changes no memory that the caller can see */
    CALL_KNOWN = 8,     /* its callee was optimised before this function */
    CALL_SETS_ERRNO = 16, /* it is made only on an error, returns, and changes nothing but errno */
    CALL_COLD = 32,       /* only a guess: it is seldom made */
    CALL_LANDS = 64,      /* it has a landing block: see exceptions.h */
    CALL_MUST_TAIL = 128  /* the front end demands a tail call: see RETURN_OF_TAIL_CALL */
};

/* Flags, in the `sub` of an OP_RET. */
enum return_flags {
    /* It returns the results of the CALL_MUST_TAIL in its block, unless that has been inlined. */
    RETURN_OF_TAIL_CALL = 1
};

/* Flags, in the `sub` of an OP_SWITCH. */
enum switch_flags {
    SWITCH_WEIGHED = 1 /* its table is followed by a weight for each entry: see weights.h */
};

/* Flags, in the `flags` of an OP_CALL. */
enum map_flags {
    CALL_SAFEPOINT = 1, /* a collector may run in it, so it gets a stack map */
    CALL_GUARD = 2      /* a guard; with the other flag, its exit, whose values the map lists */
};

/* Flags, in args[1] of an OP_SLOT. One that has any stays in memory. */
enum slot_flags {
    SLOT_DEMOTED = 1,  /* it holds a variable whose phis would be too many */
    SLOT_EXPOSED = 2,  /* its address counts as having got out, whatever uses it has left */
    SLOT_REFERENCE = 4 /* only as built: see collector/collector.h */
};

/* Flags, in the `flags` of an OP_LOAD, an OP_STORE or an OP_BLIT. */
enum access_flags {
    /* It was in a call or in an iteration of a loop, whose bounds are gone. Unless its memory is
     * plain, no load is satisfied by it, nor across it if it is a store, and it is satisfied by
     * none. */
    ACCESS_APART = 1,
    ACCESS_PROMISES = 2 | 4 /* those that it makes for itself: see promise.h */
};

enum { MAX_SLOT_ALIGN = 16 };

struct inst {
    uint8_t op, type;
    uint8_t sub; /* these are as ops.def says */
    union {
        uint8_t from, flags;
    };
    block_index block; /* NONE if it is in none */
    ref prev, next;
    union {
        struct {
            ref args[3];
            source_place place; /* or NONE */
        };
        struct {
            uint32_t first, count; /* a LIST's operands, in the pool */
            union {
                signature_index signature; /* OP_CALL */
                uint32_t first_type;       /* OP_UNWIND: of its own, among all that are caught */
            };
        };
        struct {
            uint64_t bits;
            symbol_index symbol;
        };
    };
};

/* One end of an edge. succs[i] of b is {c, j} exactly when preds[j] of c is {b, i}. Two blocks may
 * be joined by several edges. The entry block has no predecessor. */
struct edge {
    block_index block;
    uint32_t index;
};

struct block {
    ref first, last; /* both 0 in a block that was removed */
    VEC(struct edge) succs, preds;
    float frequency; /* runs per call: counted if the function is `profiled`, else estimated */
    uint32_t label;  /* 1 + the place of its name, or 0: see ph_block_label() */
};

/* ---- Signatures ----------------------------------------------------------------------------- */

enum passing_kind {
    PASS_VALUE,         /* a scalar of `type` */
    PASS_NARROW,        /* a word of which only `access` counts */
    PASS_ENV,           /* the environment pointer */
    PASS_REPORTED,      /* a guard's scalar, which has no home: it stays where it is */
    PASS_REPORTED_ROOT, /* the same for a reference; only as built */
    PASS_AGGREGATE      /* the operand, parameter or result is the address of one */
};

enum passing_home {
    HOME_UNDECIDED,
    HOME_REGISTER,
    HOME_STACK,
    /* A variadic function's `where` bytes of frame. On entry, they end with the whole of the last
     * `access` vector registers that carry arguments. */
    HOME_SAVE_AREA
};

/* How one parameter or result travels. A front end leaves every home undecided. Applying the ABI
 * decides them all and breaks aggregates into scalars; those that remain are copied whole to the
 * stack, and a callee's OP_PARAM is the address of its copy. */
struct passing {
    uint8_t kind, type, access;
    uint8_t home;
    uint32_t where; /* the target's number of a register, or an offset in the argument area */
    aggregate_index aggregate;
};

/* Its parameters and then its results stand in the function's `passings`, from `first`. */
struct signature {
    uint32_t first, num_params, num_results;
    uint32_t num_named;  /* parameters before the `...`, or NONE if there is no `...` */
    uint32_t stack_size; /* of the argument area, once the ABI is applied */
};

/* ---- Functions ------------------------------------------------------------------------------ */

/* A hash table, at most half full, in which 0 is an empty slot. */
struct constant_table {
    ref *slots;
    uint32_t count, capacity;
};

/* Typically, by which that table is first sized. */
enum { INSTS_PER_CONSTANT = 16 };

struct func {
    const struct module *module;
    struct arena *arena; /* where it grows; NULL in a saved function, which is only read */
    symbol_index symbol;
    uint8_t promises;             /* that all its code makes: read them through promise.h */
    bool returns_twice;           /* it calls setjmp or the like */
    bool has_thread_symbols;      /* it has a thread-local symbol */
    bool has_cases;               /* it has an OP_CASES */
    bool has_sized_allocs;        /* it was built with an OP_ALLOC of a constant size */
    bool has_tail_calls;          /* it was built with a CALL_MUST_TAIL */
    bool has_references;          /* it was built with one, or */
    bool has_guards;              /* with a guard: see collector/collector.h */
    bool has_roots;               /* it has been given an OP_ROOT */
    bool has_landings;            /* it was built with an OP_UNWIND or an OP_CAUGHT */
    bool reads_undefined;         /* promotion found a read of what nothing had written */
    bool counted;                 /* a profile has its counts */
    bool profiled;                /* and it ran, so they give its frequencies: see ir/weights.h */
    bool has_extended_arithmetic; /* a front end gave it some that QBE lacks */
    bool has_vectors;             /* it, or what it inlines, has had a value of a vector type */
    bool lacks_divisions;         /* of integers, when it was last simplified; and */
    bool lacks_narrow_stores;     /* likewise. Only speed depends on these. */
    float hot_frequency;          /* if it is profiled; and */
    uint64_t calls;               /* how often it ran */
    VEC(struct inst) insts;
    VEC(struct block) blocks;
    VEC(uint32_t) pool;               /* operand lists and jump tables */
    VEC(struct signature) signatures; /* its own first, then those of its calls */
    VEC(struct passing) passings;
    VEC(struct dbgloc) dbglocs; /* see dbgloc.h */
    index_vec located;          /* by instruction, as far as it goes */
    struct func_debug *debug;   /* NULL if it has no variables of the source: see debug/ */
    struct constant_table constants;
    struct flow flow; /* read it through ph_func_flow() */
};

/* Starts a function that has no block and no signature yet, with `room` for instructions. */
void ph_func_init(struct func *f, const struct module *module, struct arena *arena, uint32_t room);

/* Takes a growable copy of a function, or a compact one that is only read. A saved function has
 * no removed instruction or block and no unreachable block, so both are numbered anew: blocks keep
 * their order, instructions follow it, and constants come last. It needs an arena of its own. */
void ph_func_open(struct func *to, const struct func *saved, struct arena *arena);
struct func *ph_func_save(struct func *f, struct arena *arena);

/* If walking a large function in the flow's order would leap about in memory, numbers it anew in
 * that order. Its arena, which must hold nothing else, is then emptied on the way. */
void ph_func_gather(struct func *f, struct arena *scratch);

/* Order, loops and dominators. They are worked out when first asked for after an edge or a block
 * has changed; what an earlier call returned stays readable in a copy of the struct. */
const struct flow *ph_func_flow(struct func *f);

/* For code that changes edges by itself. */
static inline void forget_flow(struct func *f)
{
    f->flow.num_blocks = 0;
}

/* Constants. `bits` is cut to the type, and a word is kept sign-extended. */
ref ph_const(struct func *f, enum type type, uint64_t bits);
ref ph_symbol(struct func *f, symbol_index symbol, unsigned access, int64_t offset);
ref ph_undef(struct func *f, enum type type);
/* Makes room for `count` of them in all. */
void ph_reserve_constants(struct func *f, uint32_t count);
/* Lets those find the constants from `first` to the function's last instruction. */
void ph_index_constants(struct func *f, ref first);

/* Adds `inst`, in no block yet. Like every call that adds one, this may move the instructions. */
ref ph_inst_new(struct func *f, struct inst inst);
/* Makes room for `count` zeroed entries in the pool, and returns the first. The pool may move. */
uint32_t ph_pool_new(struct func *f, uint32_t count);
void ph_inst_append(struct func *f, block_index block, ref r);
/* If `r` has no location, it takes that of `before`. */
void ph_inst_insert(struct func *f, ref before, ref r);
/* Takes an instruction out of its block, to go elsewhere. Its `next` and `prev` stay readable. */
void ph_inst_unlink(struct func *f, ref r);
/* The same, and makes it an OP_NOP. */
void ph_inst_remove(struct func *f, ref r);
/* Adds a phi at the start of a block, with a 0 for each predecessor to be filled in. */
ref ph_phi_new(struct func *f, block_index block, enum type type);

block_index ph_block_new(struct func *f);
/* Moves `r` and what follows it, and the block's successors, to a new block, which it returns.
 * Slots stay behind, and `r` is not one. */
block_index ph_block_split(struct func *f, ref r);
/* Removes the blocks that the entry does not reach. Returns whether there were any. */
bool ph_remove_unreachable(struct func *f);

/* Each of these takes amortised constant time for each phi of the blocks that it touches. A new
 * edge is its target's last, and its phis get an operand 0 to fill in. When an edge goes, the last
 * predecessor and the last successor take its places. */
void ph_edge_add(struct func *f, block_index from, block_index to);
void ph_edge_remove(struct func *f, block_index from, uint32_t succ);
void ph_edge_redirect(struct func *f, block_index from, uint32_t succ, block_index to);
/* Puts a new block with only a jump on the edge, and returns it. Phis keep their operands. */
block_index ph_edge_split(struct func *f, block_index from, uint32_t succ);

static inline struct inst *inst_at(const struct func *f, ref r)
{
    return &f->insts.at[r];
}

static inline struct block *block_at(const struct func *f, block_index block)
{
    return &f->blocks.at[block];
}

static inline void remove_successors(struct func *f, block_index block)
{
    while (block_at(f, block)->succs.count)
        ph_edge_remove(f, block, block_at(f, block)->succs.count - 1);
}

static inline const struct passing *results_of(const struct func *f,
                                               const struct signature *signature)
{
    return f->passings.at + signature->first + signature->num_params;
}

/* Each call has a signature of its own, which stays if the call goes. Only inlining drops them,
 * when it leaves no call. */
static inline bool may_call(const struct func *f)
{
    return f->signatures.count > 1;
}

static inline uint32_t count_operands(const struct inst *inst)
{
    return ph_ops[inst->op].operands == LIST ? inst->count : ph_ops[inst->op].operands;
}

static inline ref *operands_of(const struct func *f, struct inst *inst)
{
    return ph_ops[inst->op].operands == LIST ? f->pool.at + inst->first : inst->args;
}

/* Whether it is a terminator that has table_length() words of the pool, from args[1]. */
static inline bool has_table(const struct inst *inst)
{
    return inst->op == OP_SWITCH || inst->op == OP_CASES || inst->op == OP_IJMP;
}

static inline uint32_t table_length(const struct inst *inst)
{
    return inst->op == OP_SWITCH && inst->sub & SWITCH_WEIGHED ? 2 * inst->args[2] : inst->args[2];
}

/* Whether a load or a store may hold `offset`: it is safely within 32 bits. */
static inline bool is_access_offset(uint64_t offset)
{
    return offset + (1u << 30) < 1u << 31;
}

static inline bool is_safepoint(const struct inst *inst)
{
    return inst->op == OP_CALL && inst->flags & CALL_SAFEPOINT;
}

static inline bool has_landing(const struct inst *inst)
{
    return inst->op == OP_CALL && inst->sub & CALL_LANDS;
}

static inline bool is_relocation(const struct inst *inst)
{
    return inst->op == OP_ROOT || inst->op == OP_RELOCATED;
}

static inline bool is_integer_division(const struct inst *inst)
{
    return op_is(inst->op, DIVIDES) && !is_float(inst->type);
}

/* Whether a pure instruction can trap: an integer division can, unless its divisor shows not. */
static inline bool may_trap(const struct func *f, const struct inst *inst)
{
    if (!is_integer_division(inst))
        return false;
    const struct inst *divisor = inst_at(f, inst->args[1]);
    return divisor->op != OP_CONST || ((divisor->bits + 1) & type_mask(inst->type)) <= 1;
}

/* Whether an instruction makes a long of a word, which its low half still is. */
static inline bool extends_word(const struct inst *inst)
{
    return inst->op == OP_EXT && is_word_access(inst->sub);
}

/* An OP_CONST as an instruction that reads it at `type` sees it; a word is sign-extended. */
static inline int64_t const_value(const struct inst *constant, unsigned type)
{
    return type == TYPE_W ? (int32_t)constant->bits : (int64_t)constant->bits;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the first arguments are names being declared */

/* The body may remove the current instruction, or insert before it. */
#define FOR_INSTS(r, f, block) for (ref r = block_at(f, block)->first; r; r = inst_at(f, r)->next)

#define FOR_PHIS(r, f, block)                                                                      \
    for (ref r = block_at(f, block)->first; inst_at(f, r)->op == OP_PHI; r = inst_at(f, r)->next)

/* The instructions in a saved function's blocks; and pointers to its constants, which come last. */
#define FOR_SAVED_INSTS(r, f)                                                                      \
    for (ref r = 1, r##_last = VEC_LAST((f)->blocks).last; r <= r##_last; r++)
#define FOR_SAVED_CONSTANTS(constant, f)                                                           \
    for (const struct inst *constant = &VEC_LAST((f)->insts); op_is(constant->op, FLOATING);       \
         constant--)
/* `operand` points at each in turn. The body must not add instructions or grow the pool. */
#define FOR_OPERANDS(operand, f, inst)                                                             \
    for (ref *operand = operands_of(f, inst), *operand##_end = operand + count_operands(inst);     \
         operand != operand##_end; operand++)

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
