/* Kernels on which the speed of a JIT's code is measured.
 *
 * A kernel is `int64_t f(void *input, int64_t count)`, written twice: in C, and as operations on
 * mutable 64-bit variables. A driver gives the operations to one compiler, by compile_kernel().
 * With main.c, interpreter.c and query.c it makes a command:
 *
 *     kernels_NAME                    lists the kernels
 *     kernels_NAME LEVEL KERNEL       checks the code against C, and prints its CPU milliseconds
 *
 * bench/peers/cranelift declares these types again, in Rust. */
#ifndef BENCH_KERNEL_H
#define BENCH_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_VARIABLES = 32, MAX_LABELS = 32 };

/* An operand is a constant, or else one of the variables, which are numbered up from the least
 * int32_t. The first two hold the parameters. */
typedef int64_t operand;

enum { INPUT = INT32_MIN, COUNT, FIRST_LOCAL };

static inline bool is_variable(operand x)
{
    return x >= INPUT && x < INPUT + MAX_VARIABLES;
}

static inline size_t variable_index(operand x)
{
    return (size_t)(x - INPUT);
}

enum op_kind {
    OP_MOVE, /* to = x */
    OP_ADD,  /* to = x + y */
    OP_SUB,
    OP_MUL,
    OP_AND,
    OP_OR,
    OP_SHR, /* unsigned */
    OP_SAR,
    OP_LESS,        /* to = x < y, signed */
    OP_CHECKED_ADD, /* to = x + y; if that overflows, `to` is unspecified, and go to the label */
    OP_CHECKED_SUB,
    OP_CHECKED_MUL,
    OP_LOAD,      /* to = the uint8_t, int32_t or int64_t at x + y * size + offset; y may be 0 */
    OP_STORE,     /* those bytes = to; the size is 8 */
    OP_RECURSE,   /* to = f(x, y) */
    OP_CALL_HOST, /* to = helper(x, y) */
    OP_LABEL,     /* never first; the operation before may fall into it */
    OP_RARE_LABEL,
    OP_JUMP,
    OP_IF_EQ, /* if (x == y) go to the label; signed */
    OP_IF_NE,
    OP_IF_LT,
    OP_IF_GE,
    OP_SWITCH, /* if (0 <= x && x < y) go to label + x; y is a constant */
    OP_RETURN  /* x */
};

struct op {
    enum op_kind kind;
    int32_t label;
    operand to, x, y;
    int32_t size, offset;
};

// clang-format off
#define MOVE(to_, x_) {OP_MOVE, .to = (to_), .x = (x_)}
#define SET(to_, x_, kind, y_) {OP_##kind, .to = (to_), .x = (x_), .y = (y_)}
#define CHECKED(to_, x_, kind, y_, slow) {OP_CHECKED_##kind, (slow), .to = (to_), (x_), (y_)}
#define LOAD(to_, size_, base, index, offset_) \
    {OP_LOAD, .to = (to_), (base), (index), .size = (size_), .offset = (offset_)}
#define STORE(from, size_, base, index, offset_) \
    {OP_STORE, .to = (from), (base), (index), .size = (size_), .offset = (offset_)}
#define LOAD_MEMBER(to_, base, type, member) LOAD(to_, 8, base, 0, offsetof(type, member))
#define STORE_MEMBER(from, base, type, member) STORE(from, 8, base, 0, offsetof(type, member))
#define RECURSE(to_, x_, y_) SET(to_, x_, RECURSE, y_)
#define CALL_HOST(to_, x_, y_) SET(to_, x_, CALL_HOST, y_)
#define LABEL(label_) {OP_LABEL, .label = (label_)}
#define RARE_LABEL(label_) {OP_RARE_LABEL, .label = (label_)}
#define JUMP(label_) {OP_JUMP, .label = (label_)}
#define IF(x_, kind, y_, label_) {OP_IF_##kind, .x = (x_), .y = (y_), .label = (label_)}
#define SWITCH(x_, count, first) {OP_SWITCH, .x = (x_), .y = (count), .label = (first)}
#define RETURN(x_) {OP_RETURN, .x = (x_)}
// clang-format on

typedef int64_t kernel_code(void *input, int64_t count);
typedef int64_t kernel_helper(int64_t x, int64_t y);

struct kernel {
    const char *name;
    const struct op *ops;
    size_t num_ops;
    kernel_helper *helper;
    kernel_code *in_c;
    void (*prepare)(void); /* fills the input, the same way each time */
    void *input;           /* all the memory that the kernel writes, too */
    size_t input_size;
    int64_t count, calls; /* the second argument, and how many calls are timed */
};

#define KERNEL_OPS(array) .ops = (array), .num_ops = sizeof(array) / sizeof *(array)
#define KERNEL_INPUT(object) .input = &(object), .input_size = sizeof(object)

extern const struct kernel dispatch_kernel, tagged_kernel, recursion_kernel;
extern const struct kernel filter_kernel, join_kernel, group_kernel, strings_kernel;

/* The driver. Returns NULL on failure; the code lasts as long as the process. */
kernel_code *compile_kernel(const struct kernel *kernel, int level);

static inline bool is_label(const struct op *op)
{
    return op->kind == OP_LABEL || op->kind == OP_RARE_LABEL;
}

static inline bool goes_on(const struct op *op)
{
    return op->kind != OP_JUMP && op->kind != OP_RETURN;
}

static inline bool is_rare(const struct kernel *kernel, int32_t label)
{
    for (size_t i = 0; i < kernel->num_ops; i++)
        if (kernel->ops[i].kind == OP_RARE_LABEL && kernel->ops[i].label == label)
            return true;
    return false;
}

#endif
