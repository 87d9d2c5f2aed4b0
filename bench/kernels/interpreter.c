/* Kernels of an interpreter, and of the code that a dynamic language's JIT makes. */
#include <string.h>

#include "../random.h"
#include "kernel.h"

enum variable { X = FIRST_LOCAL, Y, T, I, SUM, PC, SP, ARGUMENT, PRODUCT, TERM, VALUES, WEIGHTS };

/* ---- dispatch: a stack machine, with a switch in a loop ------------------------------------- */

/* An instruction is an opcode and an argument, a byte each. The opcodes are labels too. */
enum opcode { PUSH, GET, PUT, PLUS, MINUS, TIMES, MASK, SHIFT, BELOW, GO, GO_IF_ZERO, STOP };
enum { NUM_OPCODES = STOP + 1, FETCH = NUM_OPCODES };

static struct machine {
    int64_t locals[4], stack[16];
    uint8_t code[128];
} machine;

/* Counts the steps of Collatz's sequences, from each start up to local 0. */
static void prepare_machine(void)
{
    enum { START, N, STEPS };
    enum { OUTER = 2 * 2, INNER = 2 * 6, EVEN = 2 * 25, NEXT = 2 * 30, END = 2 * 35 };
    // clang-format off
    static const uint8_t code[] = {
        PUSH, 0, PUT, STEPS,
        /* OUTER */ GET, START, GO_IF_ZERO, END, GET, START, PUT, N,
        /* INNER */ PUSH, 1, GET, N, BELOW, 0, GO_IF_ZERO, NEXT,
        GET, STEPS, PUSH, 1, PLUS, 0, PUT, STEPS,
        GET, N, PUSH, 1, MASK, 0, GO_IF_ZERO, EVEN,
        GET, N, PUSH, 3, TIMES, 0, PUSH, 1, PLUS, 0, PUT, N, GO, INNER,
        /* EVEN */ GET, N, PUSH, 1, SHIFT, 0, PUT, N, GO, INNER,
        /* NEXT */ GET, START, PUSH, 1, MINUS, 0, PUT, START, GO, OUTER,
        /* END */ GET, STEPS, STOP, 0,
    };
    // clang-format on
    machine = (struct machine){0};
    memcpy(machine.code, code, sizeof code);
}

static int64_t run_machine(void *input, int64_t count)
{
    struct machine *m = input;
    const uint8_t *pc = m->code;
    int64_t *sp = m->stack;
    m->locals[0] = count;
    for (;;) {
        uint8_t opcode = pc[0], argument = pc[1];
        pc += 2;
        // clang-format off
        switch (opcode) {
        case PUSH: *++sp = argument; break;
        case GET: *++sp = m->locals[argument]; break;
        case PUT: m->locals[argument] = *sp--; break;
        case PLUS: sp--; sp[0] += sp[1]; break;
        case MINUS: sp--; sp[0] -= sp[1]; break;
        case TIMES: sp--; sp[0] *= sp[1]; break;
        case MASK: sp--; sp[0] &= sp[1]; break;
        case SHIFT: sp--; sp[0] >>= sp[1]; break;
        case BELOW: sp--; sp[0] = sp[0] < sp[1]; break;
        case GO: pc = m->code + argument; break;
        case GO_IF_ZERO: if (*sp-- == 0) pc = m->code + argument; break;
        case STOP: return *sp;
        default: return -1;
        }
        // clang-format on
    }
}

#define ARITHMETIC(opcode, kind)                                                                   \
    LABEL(opcode), SET(SP, SP, SUB, 8), LOAD(X, 8, SP, 0, 0), LOAD(Y, 8, SP, 0, 8),                \
        SET(X, X, kind, Y), STORE(X, 8, SP, 0, 0), JUMP(FETCH)

static const struct op dispatch_ops[] = {
    SET(PC, INPUT, ADD, offsetof(struct machine, code)),
    SET(SP, INPUT, ADD, offsetof(struct machine, stack)),
    STORE(COUNT, 8, INPUT, 0, 0),
    LABEL(FETCH),
    LOAD(T, 1, PC, 0, 0),
    LOAD(ARGUMENT, 1, PC, 0, 1),
    SET(PC, PC, ADD, 2),
    SWITCH(T, NUM_OPCODES, PUSH),
    RETURN(-1),

    LABEL(PUSH),
    SET(SP, SP, ADD, 8),
    STORE(ARGUMENT, 8, SP, 0, 0),
    JUMP(FETCH),

    LABEL(GET),
    LOAD(X, 8, INPUT, ARGUMENT, 0),
    SET(SP, SP, ADD, 8),
    STORE(X, 8, SP, 0, 0),
    JUMP(FETCH),

    LABEL(PUT),
    LOAD(X, 8, SP, 0, 0),
    SET(SP, SP, SUB, 8),
    STORE(X, 8, INPUT, ARGUMENT, 0),
    JUMP(FETCH),

    ARITHMETIC(PLUS, ADD),
    ARITHMETIC(MINUS, SUB),
    ARITHMETIC(TIMES, MUL),
    ARITHMETIC(MASK, AND),
    ARITHMETIC(SHIFT, SAR),
    ARITHMETIC(BELOW, LESS),

    LABEL(GO_IF_ZERO),
    LOAD(X, 8, SP, 0, 0),
    SET(SP, SP, SUB, 8),
    IF(X, NE, 0, FETCH),
    LABEL(GO),
    SET(PC, INPUT, ADD, offsetof(struct machine, code)),
    SET(PC, PC, ADD, ARGUMENT),
    JUMP(FETCH),

    LABEL(STOP),
    LOAD(X, 8, SP, 0, 0),
    RETURN(X),
};

const struct kernel dispatch_kernel = {
    "dispatch",
    KERNEL_OPS(dispatch_ops),
    .in_c = run_machine,
    .prepare = prepare_machine,
    KERNEL_INPUT(machine),
    .count = 3000,
    .calls = 16,
};

/* ---- tagged: sum += value * weight - value, with checks of tags and overflow ---------------- */

/* A small integer is twice its value, and an odd word is anything else. */
enum { NUM_VALUES = 2000 };

static struct vectors {
    int64_t *values, *weights;
    int64_t storage[2][NUM_VALUES];
} vectors;

/* Stands for the run time's arithmetic on any values. */
static int64_t generic_arithmetic(int64_t x, int64_t y)
{
    return (x ^ (y >> 3)) & 0xffffe;
}

static void prepare_vectors(void)
{
    uint64_t random = 1;
    vectors.values = vectors.storage[0];
    vectors.weights = vectors.storage[1];
    for (int i = 0; i < NUM_VALUES; i++) {
        vectors.values[i] = 2 * (int64_t)random_below(&random, 20000) - 20000;
        vectors.weights[i] = 2 * (int64_t)random_below(&random, 1000);
    }
    /* Each slow path is taken. */
    vectors.values[300] = vectors.weights[700] = 4097;
    vectors.values[1000] = vectors.values[1200] = vectors.values[1201] = INT64_MAX - 1;
    vectors.weights[1000] = -2;
    vectors.weights[1200] = vectors.weights[1201] = 0;
}

static int64_t sum_vectors(void *input, int64_t count)
{
    const struct vectors *v = input;
    int64_t sum = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t x = v->values[i], y = v->weights[i], product, term, next;
        if ((x | y) & 1 || __builtin_mul_overflow(x >> 1, y, &product))
            product = generic_arithmetic(x, y);
        if ((product | x) & 1 || __builtin_sub_overflow(product, x, &term))
            term = generic_arithmetic(product, x);
        if ((sum | term) & 1 || __builtin_add_overflow(sum, term, &next))
            next = generic_arithmetic(sum, term);
        sum = next;
    }
    return sum;
}

enum { ELEMENT, MULTIPLIED, SUBTRACTED, ADDED, SLOW_MUL, SLOW_SUB, SLOW_ADD, SUMMED };

#define UNLESS_SMALL(x, y, slow) SET(T, x, OR, y), SET(T, T, AND, 1), IF(T, NE, 0, slow)
#define SLOW_PATH(slow, to, x, y, back) RARE_LABEL(slow), CALL_HOST(to, x, y), JUMP(back)

static const struct op tagged_ops[] = {
    LOAD_MEMBER(VALUES, INPUT, struct vectors, values),
    LOAD_MEMBER(WEIGHTS, INPUT, struct vectors, weights),
    MOVE(SUM, 0),
    MOVE(I, 0),
    LABEL(ELEMENT),
    IF(I, GE, COUNT, SUMMED),
    LOAD(X, 8, VALUES, I, 0),
    LOAD(Y, 8, WEIGHTS, I, 0),
    UNLESS_SMALL(X, Y, SLOW_MUL),
    SET(T, X, SAR, 1),
    CHECKED(PRODUCT, T, MUL, Y, SLOW_MUL),
    JUMP(MULTIPLIED),
    SLOW_PATH(SLOW_MUL, PRODUCT, X, Y, MULTIPLIED),
    LABEL(MULTIPLIED),
    UNLESS_SMALL(PRODUCT, X, SLOW_SUB),
    CHECKED(TERM, PRODUCT, SUB, X, SLOW_SUB),
    JUMP(SUBTRACTED),
    SLOW_PATH(SLOW_SUB, TERM, PRODUCT, X, SUBTRACTED),
    LABEL(SUBTRACTED),
    UNLESS_SMALL(SUM, TERM, SLOW_ADD),
    CHECKED(Y, SUM, ADD, TERM, SLOW_ADD),
    JUMP(ADDED),
    SLOW_PATH(SLOW_ADD, Y, SUM, TERM, ADDED),
    LABEL(ADDED),
    MOVE(SUM, Y),
    SET(I, I, ADD, 1),
    JUMP(ELEMENT),
    LABEL(SUMMED),
    RETURN(SUM),
};

const struct kernel tagged_kernel = {
    "tagged",
    KERNEL_OPS(tagged_ops),
    .helper = generic_arithmetic,
    .in_c = sum_vectors,
    .prepare = prepare_vectors,
    KERNEL_INPUT(vectors),
    .count = NUM_VALUES,
    .calls = 25000,
};

/* ---- recursion: Fibonacci's numbers, tagged, in a thread that can be interrupted ------------ */

static struct thread {
    int64_t is_interrupted;
} thread;

static void prepare_thread(void)
{
    thread.is_interrupted = 0;
}

static int64_t fibonacci(void *input, int64_t n) // NOLINT(misc-no-recursion)
{
    int64_t sum;
    if (((const struct thread *)input)->is_interrupted || n & 1)
        return generic_arithmetic(n, n);
    if (n < 4)
        return n;
    int64_t x = fibonacci(input, n - 2), y = fibonacci(input, n - 4);
    return (x | y) & 1 || __builtin_add_overflow(x, y, &sum) ? generic_arithmetic(x, y) : sum;
}

enum { LEAF, SLOW_ENTRY, SLOW_SUM };

static const struct op recursion_ops[] = {
    LOAD_MEMBER(T, INPUT, struct thread, is_interrupted),
    IF(T, NE, 0, SLOW_ENTRY),
    SET(T, COUNT, AND, 1),
    IF(T, NE, 0, SLOW_ENTRY),
    IF(COUNT, LT, 4, LEAF),
    SET(T, COUNT, SUB, 2),
    RECURSE(X, INPUT, T),
    SET(T, COUNT, SUB, 4),
    RECURSE(Y, INPUT, T),
    UNLESS_SMALL(X, Y, SLOW_SUM),
    CHECKED(SUM, X, ADD, Y, SLOW_SUM),
    RETURN(SUM),
    LABEL(LEAF),
    RETURN(COUNT),
    RARE_LABEL(SLOW_ENTRY),
    CALL_HOST(SUM, COUNT, COUNT),
    RETURN(SUM),
    RARE_LABEL(SLOW_SUM),
    CALL_HOST(SUM, X, Y),
    RETURN(SUM),
};

const struct kernel recursion_kernel = {
    "recursion",
    KERNEL_OPS(recursion_ops),
    .helper = generic_arithmetic,
    .in_c = fibonacci,
    .prepare = prepare_thread,
    KERNEL_INPUT(thread),
    .count = 60,
    .calls = 16,
};
