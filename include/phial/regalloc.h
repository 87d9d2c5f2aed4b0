/* The register allocator.
 *
 * Describe a machine and a function as flat arrays, call phial_ra_run(), and get back a location
 * for each operand and the moves to insert. The allocator never learns what an instruction does:
 * only which values it reads and writes, and where they must be.
 *
 * A zeroed field always means the ordinary case, so descriptions can name only what they need.
 * A call whose name ends in _v is what the inline one after it comes to: see PHIAL_API_VERSION. */
#ifndef PHIAL_REGALLOC_H
#define PHIAL_REGALLOC_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PHIAL_RA_NONE UINT32_MAX /* no index; as an edge's argument, an undefined value */
#define PHIAL_RA_MAX_CLASSES 8
#define PHIAL_RA_MAX_REGS 64           /* in one class */
#define PHIAL_RA_MAX_SPILL_SIZE 256    /* bytes; also the greatest alignment */
#define PHIAL_RA_MAX_ITEMS 0x08000000u /* values, blocks, edges, instructions, operands, ... */

/* ---- Locations ------------------------------------------------------------------------------ */

/* A place that can hold a value: a kind and an index, packed so that == compares them. */
typedef uint32_t phial_ra_loc;

typedef enum phial_ra_loc_kind {
    PHIAL_RA_LOC_NONE,    /* the location 0: nowhere */
    PHIAL_RA_LOC_REG,     /* index: 64 * class + register */
    PHIAL_RA_LOC_SLOT,    /* index: byte offset in the spill area */
    PHIAL_RA_LOC_STACK,   /* index: one of the client's fixed stack locations */
    PHIAL_RA_LOC_CELL,    /* index: 64 * class + one of the machine's memory cells */
    PHIAL_RA_LOC_CONSTANT /* index: a value to recompute: an edit's source, or not a place at all */
} phial_ra_loc_kind;

static inline phial_ra_loc phial_ra_make_loc(phial_ra_loc_kind kind, uint32_t index)
{
    return (uint32_t)kind << 29 | index;
}

static inline phial_ra_loc phial_ra_reg_loc(unsigned cls, unsigned reg)
{
    return phial_ra_make_loc(PHIAL_RA_LOC_REG, cls * PHIAL_RA_MAX_REGS + reg);
}

static inline phial_ra_loc_kind phial_ra_kind_of(phial_ra_loc loc)
{
    return (phial_ra_loc_kind)(loc >> 29);
}

static inline uint32_t phial_ra_index_of(phial_ra_loc loc)
{
    return loc & 0x1fffffffu;
}

/* The number of a register or a cell within its class. */
static inline unsigned phial_ra_reg_of(phial_ra_loc loc)
{
    return loc % PHIAL_RA_MAX_REGS;
}

/* ---- Machines ------------------------------------------------------------------------------- */

/* Interchangeable registers, numbered from 0. In a mask, bit r stands for register r. A register
 * that `order` leaves out is used only where an operand fixes it, and is not relied on beyond that
 * instruction. */
typedef struct phial_ra_class {
    const char *name;             /* optional, for messages and dumps */
    const char *const *reg_names; /* optional, num_regs of them */
    const uint8_t *order;         /* the registers to allocate, the most preferred first */
    uint32_t num_regs;
    uint32_t num_order;    /* at least 1 */
    uint64_t callee_saved; /* the registers that a function must save if it writes them */
    uint32_t save_cost;    /* of saving and restoring one; 0 means 4, a store and a reload */
    uint32_t spill_size;   /* in bytes, at least 1 */
    uint32_t spill_align;  /* a power of two; 0 means spill_size rounded up to one */
    uint32_t num_cells;    /* fixed memory cells, cheaper than slots but lost at calls; up to 64 */
} phial_ra_class;

/* What a class's registers are made of. A file has up to 64 units, and two registers overlap if
 * they share one: s1 and d0, ah and eax, r1 and the pair r0_r1, or the pairs r0_r1 and r1_r2. To
 * write or clobber a register destroys all that overlap it, and whatever this header says of
 * sharing a place holds of overlapping one. */
typedef struct phial_ra_overlap {
    const uint64_t *units; /* a mask, not 0, for each register; NULL if they overlap nothing */
    uint32_t file;         /* below PHIAL_RA_MAX_CLASSES */
} phial_ra_overlap;

typedef struct phial_ra_machine {
    const char *name; /* optional */
    const phial_ra_class *classes;
    const uint64_t *subsets; /* the masks that PHIAL_RA_SUBSET operands name by index */
    uint32_t num_classes;
    uint32_t num_subsets;
    const phial_ra_overlap *overlaps; /* NULL, or one for each class */
} phial_ra_machine;

/* The `n`th register of class `cls`, by number, that lies wholly within the register `whole`; or 0
 * if there are not so many. This is how to find the halves of a pair. */
static inline phial_ra_loc phial_ra_part(const phial_ra_machine *machine, phial_ra_loc whole,
                                         unsigned cls, unsigned n)
{
    if (!machine->overlaps || phial_ra_kind_of(whole) != PHIAL_RA_LOC_REG)
        return 0;
    phial_ra_overlap outer = machine->overlaps[phial_ra_index_of(whole) / PHIAL_RA_MAX_REGS];
    phial_ra_overlap inner = machine->overlaps[cls];
    if (!outer.units || !inner.units || outer.file != inner.file)
        return 0;
    for (unsigned reg = 0; reg < machine->classes[cls].num_regs; reg++)
        if (!(inner.units[reg] & ~outer.units[phial_ra_reg_of(whole)]) && n-- == 0)
            return phial_ra_reg_loc(cls, reg);
    return 0;
}

/* ---- Functions ------------------------------------------------------------------------------ */

enum phial_ra_value_flags {
    /* The client can make the value in any register of its class, from nothing and at any point.
     * It is assigned at most once, and not by a block. If it is never assigned it is a constant,
     * which any operand or edge may read. */
    PHIAL_RA_RECOMPUTE = 1,
    /* Recomputing it always clobbers the flags, so where they are live it is reloaded instead.
     * Not for constants, which have nowhere to be reloaded from. */
    PHIAL_RA_CLOBBERS_FLAGS = 2,

    /* Each of these excludes all the others, and needs PHIAL_RA_EXTENDED. */

    /* A collector must find it at safepoints, and may change it there. A copy or an edge may turn
     * it into any other value, or back: the two then have separate places. Until it is assigned it
     * is null, and an edit that recomputes it makes null. The function's first instruction cannot
     * read one, nor can an edge go to the entry; a recomputable value cannot be a copy of one. */
    PHIAL_RA_REFERENCE = 4,
    /* A reference that points into, or near, the object of the PHIAL_RA_REFERENCE that is its
     * anchor. That base is kept alive for it, and must be right at each safepoint that it spans. */
    PHIAL_RA_INTERIOR = 8,
    /* It is always in the register whose number is its anchor, which `order` leaves out and which
     * nothing else is fixed to, tied to or clobbers. It is not a block's parameter. Its defs are
     * plain, and are tied only to itself; one cannot also be read late, or anywhere, by that
     * instruction. */
    PHIAL_RA_PINNED = 16
};

typedef struct phial_ra_value {
    uint8_t cls;
    uint8_t flags;
} phial_ra_value;

/* How much of its register a value takes, which is all that its slots hold and its edits copy. A
 * parameter and its arguments have one size, and so have the two sides of a copy. */
typedef struct phial_ra_size {
    uint16_t size;  /* in bytes, up to the class's spill_size; 0 means that */
    uint16_t align; /* a power of two up to 256; 0 means the size rounded up to one, or the class's
                       alignment if that is less or the size is 0 */
} phial_ra_size;

/* An instruction acts in four steps: it writes its early defs, reads its uses, clobbers registers
 * and writes its defs, and reads its late uses. */
typedef enum phial_ra_role {
    PHIAL_RA_USE,      /* its place may be clobbered, or taken by a def */
    PHIAL_RA_DEF,      /* avoids the clobbered registers, unless it is fixed to one */
    PHIAL_RA_LATE_USE, /* shares its place with no def or clobber */
    PHIAL_RA_EARLY_DEF /* shares its place with no other operand; nor with a clobber, unless it
 is a temporary: a value with no flags, that nothing reads */
} phial_ra_role;

typedef enum phial_ra_constraint {
    PHIAL_RA_REG,    /* any register of the value's class */
    PHIAL_RA_ANY,    /* a register or memory, so that a reload or a store can fold */
    PHIAL_RA_FIXED,  /* register `arg` */
    PHIAL_RA_SUBSET, /* a register in the machine's subset `arg` */
    PHIAL_RA_TIED,   /* for a def: the place of this instruction's operand `arg`, a PHIAL_RA_USE of
                        the same class that allows a register. An early def, or a use that also
                        allows memory, needs PHIAL_RA_EXTENDED; a register must still be possible */
    PHIAL_RA_MEMORY, /* a slot, or any other memory that holds the value */
    PHIAL_RA_STACK,  /* the client's fixed stack location `arg`: an argument or a result */

    /* These need PHIAL_RA_EXTENDED. */
    PHIAL_RA_SUBSET_OR_MEMORY, /* a register in the machine's subset `arg`, or memory */
    /* For a use that need only be found, as to deoptimise: wherever the value is, from before the
     * instruction until after it. Nothing is loaded for it, and it attracts no register. The
     * location may be a PHIAL_RA_LOC_CONSTANT. */
    PHIAL_RA_ANYWHERE
} phial_ra_constraint;

/* A stack location that the function's first instruction defines, and no other operand names, is
 * an incoming parameter: the value is reloaded from there and never stored. Any other is not
 * relied on beyond its instruction. */
typedef struct phial_ra_operand {
    uint32_t value;
    uint8_t role;       /* a phial_ra_role */
    uint8_t constraint; /* a phial_ra_constraint */
    uint16_t arg;
} phial_ra_operand;

enum phial_ra_inst_flags {
    /* Operand 0, a def, becomes equal to operand 1, a use of the same class; both are PHIAL_RA_REG
     * or PHIAL_RA_ANY. Edits do whatever that takes: the client emits nothing for the instruction
     * and ignores its operands' locations. It has no clobbers and does not end a block. */
    PHIAL_RA_COPY = 1,
    /* The flags are live just before this instruction: no edit placed there may clobber them. */
    PHIAL_RA_KEEP_FLAGS = 2,
    /* Operand 0 is tied to operand 1, and operands 1 and 2 are uses of one class that may trade
     * constraints. They have if operand 0's location is not operand 1's. */
    PHIAL_RA_COMMUTES = 4,
    /* The machine's memory cells do not survive this instruction. One that has clobbers needs no
     * flag: nothing is kept in a cell across it in any case. */
    PHIAL_RA_CALL = 8,

    /* These need PHIAL_RA_EXTENDED. */

    /* A collector may run as it clobbers registers, so it gets a stack map. It is neither a copy
     * nor the first instruction, and has no reference as an early def. */
    PHIAL_RA_SAFEPOINT = 16,
    /* For a safepoint whose collector cannot reach registers: its map has none. Its late uses of
     * references must ask for memory. */
    PHIAL_RA_ROOTS_IN_MEMORY = 32
};

/* An instruction can be satisfied if its operands could all be given places even if no two read
 * the same value; uses of one value may also share a fixed place. It defines a value only once. */
typedef struct phial_ra_inst {
    uint32_t first_operand;
    uint16_t num_operands;
    uint16_t flags;
    uint32_t clobbers; /* 0 for none, else 1 + the index of a clobber set */
} phial_ra_inst;

/* An edge passes one argument for each parameter of its target, after the terminator has acted:
 * a value of the parameter's class, or PHIAL_RA_NONE where any will do. */
typedef struct phial_ra_edge {
    uint32_t target;
    uint32_t first_arg;
} phial_ra_edge;

/* A block's parameters are its phis. Its last instruction, which it must have, is its terminator,
 * and may have operands and clobbers like any other. */
typedef struct phial_ra_block {
    uint32_t first_inst, num_insts;
    uint32_t first_param, num_params;
    uint32_t first_edge, num_edges;
    float frequency; /* runs per call of the function; read only with PHIAL_RA_FREQUENCIES */
} phial_ra_block;

enum phial_ra_func_flags {
    /* The blocks' frequencies are given. Otherwise they are 10 to the loop depth, up to 1,000. */
    PHIAL_RA_FREQUENCIES = 1,
    /* No two values share a slot, as a function that calls setjmp needs. */
    PHIAL_RA_PRIVATE_SLOTS = 2,
    /* It may use what is marked as needing this flag. The builder and the reader set it. */
    PHIAL_RA_EXTENDED = 4
};

/* Block 0 is the entry and has no parameters: a function's arguments are defs of its first
 * instruction. The other blocks come in any order, and need not be reachable. Every range starts
 * where the one before it ends, so the ranges tile their arrays.
 *
 * The function need not be in SSA form. A value may be assigned many times, and on paths where it
 * is not yet assigned it reads as anything. Reading one that is never assigned is an error. */
typedef struct phial_ra_func {
    const phial_ra_machine *machine;
    const phial_ra_value *values;
    const phial_ra_block *blocks;
    const phial_ra_inst *insts;
    const phial_ra_operand *operands;
    const phial_ra_edge *edges;
    const uint32_t *params;   /* values */
    const uint32_t *args;     /* values */
    const uint64_t *clobbers; /* each set is machine->num_classes masks */
    uint32_t num_values, num_blocks, num_insts, num_operands, num_edges, num_params, num_args;
    uint32_t num_clobber_sets;
    uint32_t flags;
    const phial_ra_size *sizes; /* NULL, or one for each value */

    /* Each of these is NULL, or needs PHIAL_RA_EXTENDED. */
    const uint32_t *anchors; /* for each value: read only for interior and pinned ones */
    /* For each operand: 0, or 1 + the position among its block's edges of the only one along which
     * this PHIAL_RA_DEF of a terminator assigns its value. The others find the value unchanged,
     * and the place destroyed. Defs for different edges may be fixed to the same register. */
    const uint32_t *def_edges;
    /* For each edge: 0, or 1 + the index of a clobber set that is destroyed only along it. The
     * terminator's defs survive it. */
    const uint32_t *edge_clobbers;

    /* NULL, or for each edge: how often it is taken, or 0 to have that derived from the blocks'
     * frequencies. A block's are scaled to add up to its own. Read only with PHIAL_RA_FREQUENCIES.
     */
    const float *edge_frequencies;
} phial_ra_func;

/* ---- Results -------------------------------------------------------------------------------- */

typedef enum phial_ra_edit_kind {
    PHIAL_RA_MOVE,      /* register to register */
    PHIAL_RA_STORE,     /* register to memory */
    PHIAL_RA_RELOAD,    /* memory to register */
    PHIAL_RA_RECOMPUTED /* make value phial_ra_index_of(from) in a register */
} phial_ra_edit_kind;

typedef enum phial_ra_reason {
    PHIAL_RA_FOR_OPERAND,  /* an operand needs the value there */
    PHIAL_RA_FOR_TIE,      /* a tied def would overwrite a value that is still needed */
    PHIAL_RA_FOR_CLOBBER,  /* a call, a clobber or a fixed operand takes the value's register */
    PHIAL_RA_FOR_PRESSURE, /* more values are live than there are registers */
    PHIAL_RA_FOR_PHI,      /* the value is a phi's input */
    PHIAL_RA_FOR_EDGE,     /* the two ends of an edge keep the value in different places */
    PHIAL_RA_FOR_COPY,     /* a copy instruction that was not removed */
    PHIAL_RA_FOR_CYCLE,    /* a temporary breaks a cycle in a parallel copy */
    PHIAL_RA_FOR_BORROW    /* no register was free, so one is saved, used and restored */
} phial_ra_reason;

/* Code to insert. It copies as many bytes as `value` has, or with no value a whole register of its
 * class, and never memory to memory. `from` and `to` do not overlap, so the parts of a pair may be
 * copied in any order. */
typedef struct phial_ra_edit {
    phial_ra_loc from, to;
    uint32_t value; /* the value that moves, or PHIAL_RA_NONE for a borrowed register's contents */
    uint32_t inst;  /* it goes before this instruction; PHIAL_RA_NONE in an edge's own block */
    uint8_t kind;   /* a phial_ra_edit_kind */
    uint8_t cls;
    uint8_t reason;  /* a phial_ra_reason */
    bool keep_flags; /* the flags are live: for instance, do not make zero with xor */
} phial_ra_edit;

/* An edge that needs a block of its own, holding these of the result's `edge_edits`. */
typedef struct phial_ra_split {
    uint32_t edge;
    uint32_t first_edit, num_edits;
} phial_ra_split;

/* A place that holds a reference during a safepoint, and will be read afterwards. */
typedef struct phial_ra_root {
    phial_ra_loc loc;
    /* 0, unless it is interior: then it must move as far as the root in this place does, or not at
     * all if this is a PHIAL_RA_LOC_CONSTANT. */
    phial_ra_loc base;
    uint32_t value; /* that it holds; it may hold copies of that too */
} phial_ra_root;

/* All the places that a collector must update at `inst`, each once: these of the result's `roots`.
 * The instruction's plain uses are among them only if they are read again from the same place. */
typedef struct phial_ra_stack_map {
    uint32_t inst;
    uint32_t first_root, num_roots;
} phial_ra_stack_map;

typedef enum phial_ra_allocator {
    PHIAL_RA_USE_SCAN,  /* one pass, no backtracking: the default */
    PHIAL_RA_USE_COLOR, /* iterated register coalescing */
    PHIAL_RA_USE_STACK, /* every value in its own slot: a baseline for hunting bugs */
    PHIAL_RA_USE_BEST,  /* scan and color; the cheaper result is kept */
    PHIAL_RA_USE_LOCAL  /* the quickest: no value is in a register where paths meet */
} phial_ra_allocator;

/* The cost is moves and recomputations, plus twice the stores, reloads and memory operands (once,
 * for cells), each weighted by its block's frequency; plus the cost of the saved registers. */
typedef struct phial_ra_stats {
    uint32_t moves, stores, reloads, recomputations, memory_operands;
    phial_ra_allocator allocator; /* the one whose result this is */
    bool graph_too_large;         /* color handed the function to scan */
    double cost;                  /* by loop depth, whatever frequencies the function gives */
    double weighted_cost;         /* by the function's frequencies, if it gives them */
} phial_ra_stats;

typedef struct phial_ra_result {
    /* One for each operand. They are 0 in unreachable blocks, which get no edits and must not be
     * emitted as if they did. If an instruction's only operand defines a recomputable value, and
     * is 0, every reader recomputes the value and the instruction must be left out. The same holds
     * of its first operand, if the others are uses of pinned values. */
    const phial_ra_loc *locs;
    const phial_ra_edit *edits;      /* by `inst`, then in the order in which they run */
    const phial_ra_split *splits;    /* by `edge` */
    const phial_ra_edit *edge_edits; /* the contents of the splits */
    uint32_t num_edits, num_splits, num_edge_edits;
    uint32_t frame_size, frame_align;     /* of the spill area, in bytes */
    uint64_t saved[PHIAL_RA_MAX_CLASSES]; /* callee-saved registers written or clobbered */
    phial_ra_stats stats;
    const phial_ra_stack_map *stack_maps; /* one for each reachable safepoint, by `inst` */
    const phial_ra_root *roots;           /* each map's are sorted by `loc` */
    uint32_t num_stack_maps, num_roots;
} phial_ra_result;

/* ---- Allocating ----------------------------------------------------------------------------- */

/* A context keeps its memory between calls, so a warm one allocates nothing. Use one per thread.
 * After any failure phial_ra_error() names the cause, and the context can be used again. */
typedef struct phial_ra phial_ra;

/* The blocks [first_block, end_block), of which the first is the header. */
typedef struct phial_ra_loop {
    uint32_t first_block, end_block;
    bool irreducible; /* an edge from outside goes to another of them */
} phial_ra_loop;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it only grows at its end */
typedef struct phial_ra_options {
    phial_ra_allocator allocator;
    uint32_t max_graph_edges;     /* above this, color hands over to scan; 0 means 1,000,000 */
    bool frequencies_are_guesses; /* best then compares `cost`, and not `weighted_cost` */
    bool skip_stats;              /* the result's counts and costs may be left at 0 */

    /* The caller vouches for the function, which is then not validated: if phial_ra_check() would
     * refuse it as input, anything may happen. */
    bool trusted;
    /* Such a caller may also give its own analysis, on the same terms. Every block is reachable.
     * Each loop's blocks stand together, and only an edge to the header of a loop around its source
     * goes backwards. `loops` may be in any order. They are read only if `dominators` is given. */
    const uint32_t *dominators; /* each block's immediate dominator; PHIAL_RA_NONE for the entry */
    const phial_ra_loop *loops;
    uint32_t num_loops;
} phial_ra_options;

/* Returns NULL when out of memory. `memory` is copied, and may be NULL. */
PHIAL_API phial_ra *phial_ra_new(const phial_memory *memory);
PHIAL_API void phial_ra_free(phial_ra *ra);

PHIAL_API phial_status phial_ra_run_v(unsigned version, phial_ra *ra, const phial_ra_func *func,
                                      const phial_ra_options *options,
                                      const phial_ra_result **result);

/* Gives a location to every operand of `func`, which is only read. `options` may be NULL.
 * `*result` belongs to `ra` and lasts until its next run. The same input gives the same result.
 * Fails with PHIAL_ERR_INPUT or PHIAL_ERR_MEMORY, and `*result` is then NULL. */
static inline phial_status phial_ra_run(phial_ra *ra, const phial_ra_func *func,
                                        const phial_ra_options *options,
                                        const phial_ra_result **result)
{
    return phial_ra_run_v(PHIAL_API_VERSION, ra, func, options, result);
}

/* The cause of the last failure, as a line of text that lasts until the next call on `ra`. */
PHIAL_API const char *phial_ra_error(const phial_ra *ra);

/* The instruction at fault in the last failure, or PHIAL_RA_NONE. */
PHIAL_API uint32_t phial_ra_error_inst(const phial_ra *ra);

PHIAL_API phial_status phial_ra_check_v(unsigned version, phial_ra *ra, const phial_ra_func *func,
                                        const phial_ra_result *result);

/* Proves that under `result`, whoever made it, every use reads the right value on every path and
 * every constraint holds. Fails with PHIAL_ERR_CHECK if not, or as phial_ra_run() does. The result
 * of the last run stays valid. */
static inline phial_status phial_ra_check(phial_ra *ra, const phial_ra_func *func,
                                          const phial_ra_result *result)
{
    return phial_ra_check_v(PHIAL_API_VERSION, ra, func, result);
}

/* `value` is in `loc`, and will be read from there, as each of the instructions [first_inst,
 * end_inst) starts, after the edits before it. A value may be in several places at once. */
typedef struct phial_ra_range {
    uint32_t value;
    phial_ra_loc loc;
    uint32_t first_inst, end_inst;
} phial_ra_range;

PHIAL_API phial_status phial_ra_ranges_v(unsigned version, phial_ra *ra, const phial_ra_func *func,
                                         const phial_ra_result *result,
                                         const phial_ra_range **ranges, uint32_t *num_ranges);

/* Where each value lives, for debuggers; sorted by value, then by first_inst.
 * `*ranges` belongs to `ra` and lasts until its next call. The result of the last run stays
 * valid. Fails as phial_ra_check() does. */
static inline phial_status phial_ra_ranges(phial_ra *ra, const phial_ra_func *func,
                                           const phial_ra_result *result,
                                           const phial_ra_range **ranges, uint32_t *num_ranges)
{
    return phial_ra_ranges_v(PHIAL_API_VERSION, ra, func, result, ranges, num_ranges);
}

PHIAL_API phial_status phial_ra_measure_v(unsigned version, phial_ra *ra, const phial_ra_func *func,
                                          const phial_ra_result *result, phial_ra_stats *stats);

/* Works out the counts and costs of a result that has passed phial_ra_check(), whoever made it.
 * The result of the last run stays valid. Fails as phial_ra_run() does. */
static inline phial_status phial_ra_measure(phial_ra *ra, const phial_ra_func *func,
                                            const phial_ra_result *result, phial_ra_stats *stats)
{
    return phial_ra_measure_v(PHIAL_API_VERSION, ra, func, result, stats);
}

/* ---- Lowering phis, for those who keep their own allocator ---------------------------------- */

/* `to = from`, between variables. If `from` is PHIAL_RA_NONE, `to` is a reference, and becomes
 * null. */
typedef struct phial_ra_copy {
    uint32_t to, from;
    uint32_t inst; /* it goes before this instruction; if PHIAL_RA_NONE, in a new block on `edge` */
    uint32_t edge;
} phial_ra_copy;

/* Replace each value by its variable, drop the blocks' parameters and the edges' arguments, insert
 * the copies, and the function does what it did. A constant, a pinned value and a base each have a
 * variable to themselves. A variable's values are all references, all interior to one base, or all
 * neither; one that has no value is never live at a safepoint. */
typedef struct phial_ra_lowering {
    const uint32_t *variables;   /* of each value */
    const uint8_t *classes;      /* of each variable */
    const phial_ra_copy *copies; /* by `inst`, then by `edge`, then in the order that they run */
    uint32_t num_variables, num_copies;
} phial_ra_lowering;

PHIAL_API phial_status phial_ra_lower_phis_v(unsigned version, phial_ra *ra,
                                             const phial_ra_func *func,
                                             phial_ra_lowering *lowering);

/* Takes `func`, which must be in strict SSA form, through conventional SSA and out of it, with few
 * copies and those on cold paths. An edge needs a new block only if its terminator is a safepoint,
 * defines one of its arguments, or has another edge to the same block. `*lowering` belongs to `ra`
 * and lasts until its next call. Fails as phial_ra_run() does. */
static inline phial_status phial_ra_lower_phis(phial_ra *ra, const phial_ra_func *func,
                                               phial_ra_lowering *lowering)
{
    return phial_ra_lower_phis_v(PHIAL_API_VERSION, ra, func, lowering);
}

typedef struct phial_ra_move {
    phial_ra_loc from, to;
} phial_ra_move;

/* Moves within one class that all read before any writes. No two have the same destination, and
 * distinct memory locations do not overlap. A source may be a PHIAL_RA_LOC_CONSTANT. */
typedef struct phial_ra_parallel_copy {
    const phial_ra_machine *machine;
    const phial_ra_move *moves;
    uint32_t num_moves;
    uint32_t cls;
    uint64_t free_regs;    /* those whose contents are not needed afterwards; may be none */
    phial_ra_loc temps[2]; /* memory that no move names, used only if registers run short */

    /* NULL, or the class of each move. They are then all in the file of `cls`, and two of that
     * file's registers overlap. With these, or where those of `cls` overlap one another:
     * destinations do not overlap; a register that must stay as it is and that no move names is
     * never borrowed, so name it as a move to itself; and temps[0] is a slot, from which the
     * temporaries take up to twice the bytes of all the moves, with their alignment. */
    const uint8_t *classes;
} phial_ra_parallel_copy;

PHIAL_API phial_status phial_ra_resolve_v(unsigned version, phial_ra *ra,
                                          const phial_ra_parallel_copy *copy,
                                          const phial_ra_edit **edits, uint32_t *num_edits);

/* Orders a parallel copy. An edit's `value` is the index of the move that it serves. `*edits`
 * belongs to `ra` and lasts until its next call. Fails with PHIAL_ERR_INPUT or PHIAL_ERR_MEMORY. */
static inline phial_status phial_ra_resolve(phial_ra *ra, const phial_ra_parallel_copy *copy,
                                            const phial_ra_edit **edits, uint32_t *num_edits)
{
    return phial_ra_resolve_v(PHIAL_API_VERSION, ra, copy, edits, num_edits);
}

/* ---- Building a function -------------------------------------------------------------------- */

/* Fills a phial_ra_func's arrays, one block after another. The function is not checked here. A call
 * that cannot be carried out is remembered, and phial_ra_build() reports it. */
typedef struct phial_ra_builder phial_ra_builder;

/* Returns NULL when out of memory. `machine` must outlive the builder. `memory` may be NULL. */
PHIAL_API phial_ra_builder *phial_ra_builder_new(const phial_ra_machine *machine,
                                                 const phial_memory *memory);
PHIAL_API void phial_ra_builder_free(phial_ra_builder *builder);

/* Starts another function, keeping the memory. */
PHIAL_API void phial_ra_builder_reset(phial_ra_builder *builder);

/* Each of these returns the index of what it adds. Indices count up from 0. */
PHIAL_API uint32_t phial_ra_add_value(phial_ra_builder *builder, unsigned cls, unsigned flags);
/* Gives a value a phial_ra_size. If it has not been added, building fails with PHIAL_ERR_INPUT. */
PHIAL_API void phial_ra_set_size(phial_ra_builder *builder, uint32_t value, unsigned size,
                                 unsigned align);
/* Starts a block. `frequency` is 0 in all of a function's blocks if they are not known. */
PHIAL_API uint32_t phial_ra_add_block(phial_ra_builder *builder, const uint32_t *params,
                                      uint32_t num_params, float frequency);
/* `clobbers` is NULL, or one mask for each class. */
PHIAL_API uint32_t phial_ra_add_inst(phial_ra_builder *builder, const phial_ra_operand *operands,
                                     uint32_t num_operands, unsigned flags,
                                     const uint64_t *clobbers);
/* Adds an edge from the current block to `target`: a label, or the index that a block has or will
 * have. */
PHIAL_API uint32_t phial_ra_add_edge(phial_ra_builder *builder, uint32_t target,
                                     const uint32_t *args, uint32_t num_args);

/* Says how often the last edge is taken, in a function whose blocks have frequencies. */
PHIAL_API void phial_ra_set_edge_frequency(phial_ra_builder *builder, float frequency);

/* A label stands for a block whose index is not known yet. Bind it, once, to the current block. */
PHIAL_API uint32_t phial_ra_add_label(phial_ra_builder *builder);
PHIAL_API void phial_ra_bind_label(phial_ra_builder *builder, uint32_t label);

/* Gives an interior value its base, or a pinned one its register. */
PHIAL_API void phial_ra_set_anchor(phial_ra_builder *builder, uint32_t value, uint32_t anchor);
/* Makes def number `operand` of the last instruction one for the last edge alone. */
PHIAL_API void phial_ra_set_edge_def(phial_ra_builder *builder, uint32_t operand);
/* Gives the last edge clobbers of its own: one mask for each class. */
PHIAL_API void phial_ra_set_edge_clobbers(phial_ra_builder *builder, const uint64_t *clobbers);

PHIAL_API phial_status phial_ra_build_v(unsigned version, phial_ra_builder *builder,
                                        phial_ra_func *func);

/* Fills `*func`, whose arrays belong to the builder and last until it is next changed. Fails with
 * PHIAL_ERR_MEMORY if any call since the last reset did; or with PHIAL_ERR_INPUT if one named
 * something that had not been added, or a label that an edge goes to was not bound once. */
static inline phial_status phial_ra_build(phial_ra_builder *builder, phial_ra_func *func)
{
    return phial_ra_build_v(PHIAL_API_VERSION, builder, func);
}

/* The cause of that failure, or "", as a line of text that lasts until the builder is reset. */
PHIAL_API const char *phial_ra_builder_error(const phial_ra_builder *builder);

static inline phial_ra_operand phial_ra_make_operand(uint32_t value, phial_ra_role role,
                                                     phial_ra_constraint constraint, unsigned arg)
{
    phial_ra_operand operand = {value, (uint8_t)role, (uint8_t)constraint, (uint16_t)arg};
    return operand;
}

static inline phial_ra_operand phial_ra_use(uint32_t value)
{
    return phial_ra_make_operand(value, PHIAL_RA_USE, PHIAL_RA_REG, 0);
}

static inline phial_ra_operand phial_ra_def(uint32_t value)
{
    return phial_ra_make_operand(value, PHIAL_RA_DEF, PHIAL_RA_REG, 0);
}

static inline phial_ra_operand phial_ra_fixed(phial_ra_operand operand, unsigned reg)
{
    return phial_ra_make_operand(operand.value, (phial_ra_role)operand.role, PHIAL_RA_FIXED, reg);
}

#ifdef __cplusplus
}
#endif

#endif
