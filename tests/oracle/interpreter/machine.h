/* The interpreter's view of a program, and its state while it runs one. Types are the IL's own
 * letters or the codes of vector_types.h, and 0 stands for none. */
#ifndef ORACLE_MACHINE_H
#define ORACLE_MACHINE_H

#include <setjmp.h>

#include "../oracle.h"
#include "../vector_types.h"

/* What is known about a value or a byte of memory. Only a NUMBER is the same on every target. A
 * DISTANCE leads from one object to another. The bits of a VECTOR index the machine's vectors. */
typedef enum Tag {
    UNDEFINED,
    NUMBER,
    ADDRESS,
    DISTANCE,
    SOME_SINGLE_NAN,
    SOME_DOUBLE_NAN,
    VECTOR
} Tag;

typedef struct Value {
    uint64_t bits;
    Tag tag;
    unsigned size; /* how many of the low bytes the tag covers; the others are undefined */
} Value;

/* Tagged byte by byte, as memory is. It never changes. */
typedef struct Vector {
    uint8_t bytes[MOST_VECTOR_BYTES], tags[MOST_VECTOR_BYTES];
} Vector;

/* A data definition, a function or a piece of stack. */
typedef struct Object {
    uint8_t *bytes, *tags; /* NULL once it has died */
    uint64_t size, align;
} Object;

/* A name with its sigil. Temporaries and labels are numbered anew in each function. */
typedef struct Name {
    const char *text;
    size_t length;
    size_t scope; /* where `index` holds; 0 while there is none */
    size_t index; /* of a temporary, block, layout or object, or into the table of mnemonics */
    struct Function *function;
    struct Name *next;
} Name;

typedef struct Layout {
    uint64_t size, align;
    bool *is_member; /* for each byte; padding is lost in a call */
} Layout;

/* The type of a parameter, an argument or a result. */
typedef struct Passing {
    char type; /* also 'b' and 'h' for the sub-word types, ':' for an aggregate, 'e' for env */
    size_t layout;
    bool is_reference; /* its type is then 'l' */
} Passing;

typedef struct Operand {
    enum { ABSENT, CONSTANT, TEMPORARY, SYMBOL } kind;
    uint64_t bits;    /* of a constant; the index of a temporary */
    const Name *name; /* of a symbol */
} Operand;

typedef struct Argument {
    Operand operand;
    Passing passing; /* in a call or a list of parameters */
    size_t block;    /* in a phi, a switch or an indirect jump */
} Argument;

/* clang-format off */
typedef enum Opcode {
    ADD, SUB, MUL, DIV, NEG, UDIV, REM, UREM, AND, OR, XOR, SAR, SHR, SHL,
    COMPARE, EXTEND, RESIZE_FLOAT, TO_INTEGER, TO_FLOAT, CAST, COPY, ARITHMETIC,
    LANES, LANE_COMPARE,
    LOAD, STORE, UPDATE, FENCE, BLIT,
    ALLOC, VASTART, VAARG, CALL, PHI, DBGLOC, GUARD, PERSONALITY, EXCEPTION, SELECTOR,
    JMP, JNZ, SWITCH, IJMP, UNWIND, TAIL, RET, HLT
} Opcode;
/* clang-format on */

/* The outcomes of a comparison. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

typedef struct Mnemonic {
    const char *text;
    Opcode opcode;
    char operand_type; /* 0 when it follows from the result's */
    bool is_signed;
    unsigned detail; /* the outcomes that satisfy a comparison; an alignment */
} Mnemonic;

typedef struct Instruction {
    Mnemonic what;
    unsigned line;
    bool holds_reference; /* an allocation, which starts as null */
    bool is_needed;       /* see NEEDED_PREFIX */
    bool is_atomic;       /* it has an order */
    unsigned no_wrap;     /* see arithmetic.h */
    Passing result;
    size_t temporary;
    Operand operands[3];
    size_t targets[2];
    size_t first_argument, argument_count;
    size_t first_result, result_count; /* among the arguments, if a call has a list of results */
} Instruction;

/* A variable of the source. */
typedef struct Named {
    const char *name;
    size_t length, temporary;
    bool is_indirect;
} Named;

typedef struct Function {
    const Name *name;
    Passing result;
    bool is_variadic;
    size_t first_parameter, parameter_count, temporary_count;
    size_t first_result, result_count; /* among the arguments, if it has a list of results */
    size_t *block_starts;              /* indices of instructions; block 0 is the entry */
    const Name **labels;               /* of the blocks */
    size_t block_count;
    size_t *references; /* the temporaries that start as null */
    size_t reference_count;
    Named *variables;
    size_t variable_count;
} Function;

enum { NAME_BUCKETS = 2048, MOST_PATH_STEPS = 8192, MOST_RESULTS = 64 };

/* A block on the way from a function's entry to the current block, with every cycle cut out. */
typedef struct Step {
    size_t block;
    size_t repeated_at; /* the next event when it last came up again; at first SIZE_MAX */
} Step;

typedef struct Machine {
    Name *names[NAME_BUCKETS];
    Layout *layouts;
    Instruction *instructions;
    Argument *arguments;
    Object *objects;
    Name **object_names; /* of the objects that have one, which come first */
    size_t layout_count, instruction_count, argument_count, object_count, named_count;

    Value *stack; /* temporaries and arguments of the active calls */
    size_t stack_size, depth;
    Vector *vectors; /* that the active calls have made */
    size_t vector_count, vector_room;
    uint64_t steps;
    uint64_t cell_count;          /* that $gc_new has made */
    Value returned[MOST_RESULTS]; /* by the last function that had a list of results */

    bool is_throwing;
    Value thrown; /* the number that stands for the exception */

    /* The host of a traced program. */
    Trace *trace; /* or NULL */
    size_t watched[WATCHED_PAGES];
    uint8_t *pages[WATCHED_PAGES];
    Step *path; /* of each active call, end to end */
    size_t path_length, frame, allocation_count;
    Value lent;
    uint64_t remains, returned_at; /* the hash of a lent slot as its function returned; that step */

    bool shows_variables;
    unsigned line;
    Outcome *outcome;
    jmp_buf stop; /* for a refusal or a trap */
} Machine;

/* interpret.c */
_Noreturn void refuse(Machine *m, const char *format, ...) PRINTF_LIKE(2, 3);

/* parse.c */
Name *intern(Machine *m, const char *text, size_t length);
bool is_spelled(const Name *name, const char *text);
void parse_program(Machine *m, const char *il);

/* mnemonics.c */
Mnemonic mnemonic_of(Machine *m, Name *name);

/* evaluate.c */
unsigned size_of(char type);
bool is_float(char type);
Value number(uint64_t bits, char type);
bool is_number(Value value, char type);
Value narrowed(Value value, char type);
Value extended(Value value, char from, bool is_signed, char to);
bool is_usable_float(Value value, char type);
double float_of(Value value, char type);
Value from_float(double real, char type);
/* For the opcodes up to COPY. An undefined operand gives an undefined result, unless
 * it may trap. */
Value evaluate(Machine *m, const Instruction *instruction, Value left, Value right);

/* control.c: the block that a switch or an indirect jump goes to. */
size_t switch_target(Machine *m, const Instruction *jump, Value subject);
size_t indirect_target(Machine *m, const Function *function, const Instruction *jump,
                       Value address);
/* Refuses a call that does not expect just the function's list of results, if either has one. */
void check_result_list(Machine *m, const Instruction *call, const Function *function);

/* memory.c */
Value new_object(Machine *m, uint64_t size, uint64_t align);
void resize_object(Machine *m, size_t index, uint64_t size);
void kill_objects(Machine *m, size_t first);
Value address_of(size_t object);
size_t object_of(Value address);
Value displaced(Value address, uint64_t distance);
Value distance_between(Value to, Value from);
Value across(Value address, Value distance);
uint8_t *defined_bytes(Machine *m, Value address, uint64_t size);
/* A scalar from or to tagged bytes. */
Value from_bytes(const uint8_t *bytes, const uint8_t *tags, char type);
void to_bytes(uint8_t *bytes, uint8_t *tags, Value value, char type);
Value new_vector(Machine *m, const Vector *vector, unsigned size);
Value load(Machine *m, Value address, char type);
void store(Machine *m, Value address, Value value, char type);
void copy_memory(Machine *m, Value to, Value from, uint64_t size);
bool overlap(Value a, Value b, uint64_t size);

/* host.c */
void start_host(Machine *m);
void record_access(Machine *m, EventKind kind, Value address, char type, bool is_needed);
void record_copy(Machine *m, Value to, Value from, uint64_t size);
void record_block(Machine *m, size_t first_step, size_t block);
void record_return(Machine *m, size_t first_local);
void record_end(Machine *m, EventKind kind, uint64_t result);
/* Calls a function that the program does not define. */
Value call_host(Machine *m, const Name *name, const Value *arguments, size_t count);

/* collector.c */
/* Returns false if the function is not the run time's. */
bool call_collector(Machine *m, const Name *name, const Value *arguments, size_t count,
                    Value *result);
bool guard_fails(Machine *m, Value condition);
/* `values` are those that the guard lists. */
Value leave_by_guard(Machine *m, const Instruction *guard, const Value *values);

/* exceptions.c */
/* Returns false if the function is not the run time's. */
bool call_thrower(Machine *m, const Name *name, const Value *arguments, size_t count,
                  Value *result);
/* The selector that an `unwind` gives the exception that is being thrown. */
Value selector_of(const Machine *m, const Instruction *unwind);

/* variables.c */
void show_variables(Machine *m, const Function *function, const Value *temporaries, uint64_t line);

/* library.c */
Value call_library(Machine *m, const Name *name, const Value *arguments, size_t count);

#endif
