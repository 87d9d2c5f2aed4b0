/* The generator of random programs. It writes structured code, statement by statement, and keeps
 * it well defined by construction: divisors and conversions are guarded, indices are masked, every
 * loop is counted, and a NaN that arithmetic made never reaches memory or an integer.
 *
 * Types are the IL's own letters, or the codes of vector_types.h. No expression draws two random
 * numbers in an unspecified order, so that a seed means the same program under every C compiler. */
#ifndef ORACLE_GENERATOR_H
#define ORACLE_GENERATOR_H

#include "../oracle.h"

enum {
    MOST_LEAVES = 24,
    MOST_PARAMETERS = 20,
    MOST_PHIS = 14,
    TABLE_SIZE = 64,  /* of the program's read-only data */
    LARGE_SIZE = 600, /* of memory that is too much to copy piece by piece */
    POINTEE_SIZE = 32 /* the bytes behind a pointer parameter */
};

/* A temporary, a constant or a symbol, as it is written. */
typedef struct Term {
    char type;
    bool is_variable; /* a temporary that may be assigned again */
    bool is_exact;    /* a float whose bits are the same on every target */
    char text[61];
} Term;

/* A value that is assigned once and dominates the current block. */
typedef struct Known {
    Term term;
    bool is_read;
} Known;

/* A source variable, held in a reassigned temporary or in a stack slot. */
typedef struct Variable {
    Term place;
    char type; /* in a slot, also 'b' or 'h' */
    bool is_slot;
} Variable;

typedef struct Aggregate {
    unsigned number, size, align, leaf_count;
    struct Leaf {
        unsigned offset;
        char type;
    } leaves[MOST_LEAVES];
} Aggregate;

/* Memory that is initialised and may be accessed from the current block. */
typedef struct Region {
    Term base;
    unsigned size, align;
    const Aggregate *aggregate; /* if any, only its leaves are defined */
    bool is_whole;              /* an object of its own, which no other whole region overlaps */
    bool is_read_only, is_watched;
    bool is_private; /* never indexed, never escapes: it can be split into scalars */
} Region;

/* A DEPTH parameter limits a function's recursion. */
typedef enum Role { NOTHING, SCALAR, SUBWORD, POINTER, AGGREGATE, ENVIRONMENT, DEPTH } Role;

/* The type of a parameter or a result. */
typedef struct Kind {
    Role role;
    char type; /* of the temporary */
    const Aggregate *aggregate;
    char text[16];
} Kind;

typedef struct Signature {
    Term symbol;
    Kind result, parameters[MOST_PARAMETERS];
    unsigned count, named_count; /* the others are variable arguments */
    bool is_variadic, is_pure, is_recursive;
    bool wipes_key;              /* as its last act, which its callers have the host check */
    bool is_called, has_pointer; /* the latter in data, to call it through */
    unsigned cost;               /* roughly, the statements that a call executes */
} Signature;

typedef struct Block {
    Text body;
    unsigned phi_count, predecessor_count;
    Term phis[MOST_PHIS];
    Text inputs[MOST_PHIS];
    bool has_own_phi;  /* the first phi serves the statement that made the block */
    unsigned jumps_to; /* the target of a plain jump, which may be left implicit; or 0 */
} Block;

/* A loop counter that stays within `low` and `low + span` in the loop's body. */
typedef struct Index {
    Term term;
    uint64_t low, span;
} Index;

/* What is in reach at a point; leaving a construct restores it. */
typedef struct Scope {
    size_t known_count, region_count;
    unsigned break_to, continue_to; /* blocks, or 0 */
    unsigned depth, repeats;        /* how deeply nested, and how often executed at most */
    Index index;
} Scope;

enum { MOST_AGGREGATES = 6, MOST_FUNCTIONS = 8, MOST_CHOICES = 24, MOST_VECTORS = 5 };

typedef struct Generator {
    uint64_t seed, state;
    /* Each program favours a few statements and expressions, and leaves others out. */
    unsigned statement_bias[MOST_CHOICES], expression_bias[MOST_CHOICES];
    unsigned float_percent, constant_percent, location_percent;
    Aggregate aggregates[MOST_AGGREGATES];
    Signature functions[MOST_FUNCTIONS];
    unsigned aggregate_count, function_count;
    size_t global_count; /* the first regions */

    /* Of a traced program. */
    bool is_traced, may_trap;
    unsigned promises, temptation_percent, temptation_bias[MOST_CHOICES];

    /* Of a program with vectors. */
    unsigned vector_percent, wide_percent, vector_callee_count;
    Aggregate vector_aggregates[2];

    /* The function being written. */
    Signature *signature;
    Term sum, depth;             /* its running checksum; its DEPTH parameter */
    const char *access_modifier; /* of each load and store that is written now, or NULL */
    Text slots;
    Text helpers; /* definitions that follow it */
    Block *blocks;
    size_t block_count;
    unsigned block, temporary_count, load_depth;
    int statements_left;
    Known *known;
    Region *regions;
    Variable *variables;
    size_t variable_count;
    Variable vectors[MOST_VECTORS];
    unsigned vector_count;
    Scope scope;
} Generator;

/* program.c */
Generator *new_generator(uint64_t seed);
void free_generator(Generator *g);
void choose_biases(Generator *g, unsigned *bias);

/* random.c */
uint64_t random_bits(Generator *g);
unsigned below(Generator *g, unsigned limit);
bool chance(Generator *g, unsigned percent);
#define ONE_OF(g, array) ((array)[below(g, LENGTH(array))])
char letter_of(Generator *g, const char *letters);
char any_type(Generator *g);
Term any_constant(Generator *g, char type);
/* An index drawn by weights[i] * bias[i]; `stride` is the distance in bytes between weights. */
size_t weighted(Generator *g, const unsigned *weights, size_t stride, size_t count,
                const unsigned *bias);
#define WEIGHTED(g, table, bias)                                                                   \
    ((table)[weighted(g, &(table)[0].weight, sizeof(table)[0], LENGTH(table), bias)])

/* emit.c: instructions */
unsigned bytes_of(char type);
bool is_floating(char type);
char temporary_type(char stored);
Term term(char type, const char *format, ...) PRINTF_LIKE(2, 3);
Term type_name(char type);
Term integer(char type, uint64_t bits);
Term global(const Generator *g, const char *name, unsigned number);
Term new_temporary(Generator *g, char type);
void emit(Generator *g, const char *format, ...) PRINTF_LIKE(2, 3);
Term define(Generator *g, char type, const char *format, ...) PRINTF_LIKE(3, 4);
Term unary(Generator *g, char type, const char *name, Term operand);
Term binary(Generator *g, char type, const char *name, Term left, Term right);
Term with_constant(Generator *g, const char *name, Term left, uint64_t right);
Term comparison(Generator *g, const char *relation, Term left, Term right);
Term new_slot(Generator *g, unsigned size, unsigned align);

/* emit.c: blocks. A jump gives each phi of its target some value in reach. A block's own phi gets
 * `*own`, or without one mostly a small constant, by which jumps can be threaded. */
unsigned new_block(Generator *g);
Term add_own_phi(Generator *g, unsigned block, char type);
void add_any_phis(Generator *g, unsigned block);
unsigned new_join(Generator *g);
void enter(Generator *g, unsigned block);
void add_edge(Generator *g, unsigned target, const Term *own); /* before a terminator of its own */
Term any_weight(Generator *g);                                 /* to follow a label; mostly empty */
void jump(Generator *g, unsigned to, const Term *own);
void branch(Generator *g, Term condition, unsigned yes, unsigned no, const Term *own);
Term choose(Generator *g, Term condition, Term yes, Term no);
void write_blocks(Generator *g, Text *out);

/* values.c */
void keep(Generator *g, Term value);
Term any_value(Generator *g, char type); /* a constant only if there is nothing else */
Term any_operand(Generator *g, char type);
Term frozen(Generator *g, Term value);
Term exact(Generator *g, Term value);
Variable unset_variable(Generator *g, bool is_slot, char type);
Variable new_variable(Generator *g, bool is_slot, char type, Term initial);
Term read_variable(Generator *g, Variable variable);
void assign(Generator *g, Variable variable, Term value);
void observe(Generator *g, Term value);
void observe_scope(Generator *g, const Scope *outer);

/* expressions.c */
Term any_expression(Generator *g, char type);
Term any_condition(Generator *g);

/* regions.c */
void add_region(Generator *g, Region region);
const Region *find_region(Generator *g, unsigned size, bool is_written, bool is_private_too);
Term address_in(Generator *g, const Region *region, unsigned size, unsigned align);
Term indexed_address(Generator *g, const Region *region, unsigned size, unsigned align);
Term load_as(Generator *g, char type, char stored, Term address);
Term any_load(Generator *g, char type);
Term assembled_bytes(Generator *g, char type);
const Region *add_array(Generator *g, unsigned size);
Region new_local(Generator *g, const Aggregate *aggregate);
Term aggregate_value(Generator *g, const Aggregate *aggregate);
void observe_region(Generator *g, const Region *region);
void store_statement(Generator *g);
void update_statement(Generator *g);
void scatter_statement(Generator *g);
void copy_statement(Generator *g);
void fill_statement(Generator *g);
void pointer_statement(Generator *g);
void allocation_statement(Generator *g);

/* sharing.c */
void sharing_statement(Generator *g);
/* Of the function that has just been written, from `start`. */
void declare_attributes(Generator *g, Text *out, size_t start);

/* statements.c */
void statements(Generator *g, unsigned count);
void nested_statements(Generator *g);

/* loops.c */
void counted_loop(Generator *g);
void kernel_loop(Generator *g);
void tangled_loop(Generator *g);

/* control.c */
typedef struct Case {
    uint64_t value;
    unsigned block;
} Case;
void write_switch(Generator *g, Term selector, const Case *cases, unsigned count,
                  unsigned otherwise);
void threaded_loop(Generator *g);
void several_results(Generator *g);

/* For traced programs only: see temptations.h. */
extern const char *const page_names[WATCHED_PAGES];
void tempting_statement(Generator *g);
void write_small_callees(Generator *g, Text *il);
Term lend_slot(Generator *g);
void wipe_key(Generator *g);

/* variables.c */
void write_debug_types(Text *il);
void name_variables(Generator *g);

/* functions.c */
void call_statement(Generator *g);
void return_statement(Generator *g);
void write_function(Generator *g, Text *out, bool is_last);

#endif
