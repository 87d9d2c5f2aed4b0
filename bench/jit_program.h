/* The programs whose compilation a JIT's latency is measured on, and the measuring.
 *
 * A program is `int64_t f(int64_t *data, int64_t count)`, as a list of steps in SSA form. A file
 * for one compiler includes this, defines the four functions under "The compiler", and is then a
 * command:
 *
 *     jit_NAME LEVEL mixed|straight OPERATIONS [REPEATS]
 *
 * It checks the code's result against an interpreter's, and prints the mean CPU microseconds from
 * the first call that builds the program to a callable address, with its code freed again. */
#ifndef BENCH_JIT_PROGRAM_H
#define BENCH_JIT_PROGRAM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "random.h"

/* Step i makes value i, an int64_t. `x` and `y` are earlier values, and `k` is a constant. */
enum step_kind {
    STEP_DATA,  /* step 0: the first parameter */
    STEP_COUNT, /* step 1: the second, from 1 to DATA_LENGTH */
    STEP_ADD,
    STEP_SUB,
    STEP_MUL,
    STEP_XOR,
    STEP_ADD_K,
    STEP_SHR_K,   /* unsigned */
    STEP_LOAD,    /* data[k] */
    STEP_ELEMENT, /* data[i], in a loop */
    STEP_STORE,   /* data[k] = x; no value */
    STEP_IF,      /* if (x < y) {, signed; no value */
    STEP_END_IF,  /* }; x if it was entered, and else y */
    STEP_LOOP,    /* i = 0; do {; x at first, and later the x of its end */
    STEP_END_LOOP /* } while (++i < count); no value. Neither these nor ifs nest in themselves. */
};

struct step {
    enum step_kind kind;
    uint32_t x, y;
    int32_t k;
};

struct program {
    struct step *steps;
    uint32_t num_steps, result;
};

enum { DATA_LENGTH = 64 };

typedef int64_t compiled_program(int64_t *data, int64_t count);

/* ---- The compiler --------------------------------------------------------------------------- */

static void open_compiler(int level, const struct program *program);
static compiled_program *compile(const struct program *program);
static void free_code(void);
static void close_compiler(void);

/* ---- Programs ------------------------------------------------------------------------------- */

enum { RECENT = 8 };

/* Each value feeds the next, so none is dead. */
struct writer {
    struct program program;
    uint32_t left; /* operations: the steps but for the parameters and the ends */
    uint32_t recent[RECENT];
    uint64_t random;
};

static uint32_t below(struct writer *w, uint32_t limit)
{
    return random_below(&w->random, limit);
}

static uint32_t add_step(struct writer *w, enum step_kind kind, uint32_t x, uint32_t y, uint32_t k)
{
    w->left -= kind != STEP_END_IF && kind != STEP_END_LOOP;
    w->program.steps[w->program.num_steps] = (struct step){kind, x, y, (int32_t)k};
    return w->program.num_steps++;
}

static void advance(struct writer *w, uint32_t value)
{
    w->recent[below(w, RECENT)] = w->program.result;
    w->program.result = value;
}

static void write_run(struct writer *w, uint32_t length, bool in_loop)
{
    for (uint32_t end = w->left > length ? w->left - length : 0; w->left > end;) {
        uint32_t last = w->program.result, other = w->recent[below(w, RECENT)];
        uint32_t choice = below(w, 16), k = below(w, DATA_LENGTH);
        if (choice < 4 && w->left - end >= 2)
            other = add_step(w, in_loop && choice < 2 ? STEP_ELEMENT : STEP_LOAD, 0, 0, k);
        if (choice == 15)
            add_step(w, STEP_STORE, last, 0, k);
        else if (choice > 11 || other == last)
            advance(w, add_step(w, k % 4 ? STEP_ADD_K : STEP_SHR_K, last, 0, 1 + k / 8));
        else
            advance(w, add_step(w, STEP_ADD + k % 4, last, other, 0));
    }
}

static void write_if(struct writer *w, uint32_t length, bool in_loop)
{
    struct writer before = *w;
    uint32_t other = w->recent[below(w, RECENT)];
    add_step(w, STEP_IF, w->program.result, other == w->program.result ? 1 : other, 0);
    write_run(w, length, in_loop);
    memcpy(w->recent, before.recent, sizeof w->recent);
    w->program.result = add_step(w, STEP_END_IF, w->program.result, before.program.result, 0);
}

/* A run, a branch and a run, of about `length` operations; perhaps as the body of a loop. */
static void write_region(struct writer *w, uint32_t length, bool is_loop)
{
    if (is_loop)
        advance(w, add_step(w, STEP_LOOP, w->program.result, 0, 0));
    write_run(w, length / 2, is_loop);
    write_if(w, length / 4, is_loop);
    write_run(w, length / 4, is_loop);
    if (is_loop)
        add_step(w, STEP_END_LOOP, w->program.result, 0, 0);
}

/* A mixed program has a branch in every 18 operations or so, and a loop around every fourth. */
static struct program write_program(uint32_t operations, bool is_mixed)
{
    struct writer w = {.left = operations + 2, .random = operations};
    w.program.steps = calloc(2 * (size_t)operations + 2, sizeof(struct step));
    if (!w.program.steps)
        exit(EXIT_FAILURE);
    add_step(&w, STEP_DATA, 0, 0, 0);
    w.program.result = add_step(&w, STEP_COUNT, 0, 0, 0);
    for (int i = 0; i < RECENT; i++)
        w.recent[i] = w.program.result;
    for (uint32_t i = 0; is_mixed && w.left >= 10; i++)
        write_region(&w, w.left < 18 ? 8 : 16, i % 4 == 0);
    write_run(&w, w.left, false);
    return w.program;
}

static uint64_t evaluate(const struct step *step, uint64_t x, uint64_t y)
{
    switch (step->kind) {
    case STEP_ADD:
        return x + y;
    case STEP_SUB:
        return x - y;
    case STEP_MUL:
        return x * y;
    case STEP_XOR:
        return x ^ y;
    case STEP_ADD_K:
        return x + (uint64_t)step->k;
    case STEP_SHR_K:
        return x >> step->k;
    default:
        return x;
    }
}

static int64_t interpret(const struct program *program, int64_t *data, int64_t count)
{
    uint64_t *values = calloc(program->num_steps + 2, sizeof *values);
    if (!values)
        exit(EXIT_FAILURE);
    values[1] = (uint64_t)count;
    for (uint32_t at = 2, loop = 0, i = 0; at < program->num_steps; at++) {
        const struct step *step = &program->steps[at];
        uint64_t x = values[step->x], y = values[step->y];
        values[at] = evaluate(step, x, y);
        if (step->kind == STEP_LOAD || step->kind == STEP_ELEMENT) {
            values[at] = (uint64_t)data[step->kind == STEP_LOAD ? (uint32_t)step->k : i];
        } else if (step->kind == STEP_STORE) {
            data[step->k] = (int64_t)x;
        } else if (step->kind == STEP_IF && (int64_t)x >= (int64_t)y) {
            while (program->steps[at].kind != STEP_END_IF)
                at++;
            values[at] = values[program->steps[at].y];
        } else if (step->kind == STEP_LOOP) {
            loop = at;
            i = 0;
        } else if (step->kind == STEP_END_LOOP && ++i < count) {
            values[at = loop] = x;
        }
    }
    int64_t result = (int64_t)values[program->result];
    free(values);
    return result;
}

/* ---- Measuring ------------------------------------------------------------------------------ */

static bool is_right(const struct program *program, compiled_program *code)
{
    int64_t data[DATA_LENGTH], expected[DATA_LENGTH];
    for (int64_t i = 0; i < DATA_LENGTH; i++)
        data[i] = expected[i] = (i * 7919 + 13) * (i % 3 ? 1 : -1);
    return code && code(data, 5) == interpret(program, expected, 5) &&
           memcmp(data, expected, sizeof data) == 0;
}

int main(int argc, char **argv)
{
    long operations = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
    long repeats = argc > 4 ? strtol(argv[4], NULL, 10) : 1 + 400000 / (operations + 10);
    if (operations < 1 || operations > 1000000 || repeats < 1) {
        fprintf(stderr, "usage: %s LEVEL mixed|straight OPERATIONS [REPEATS]\n", argv[0]);
        return EXIT_FAILURE;
    }
    struct program program = write_program((uint32_t)operations, strcmp(argv[2], "mixed") == 0);
    open_compiler((int)strtol(argv[1], NULL, 10), &program);
    bool right = is_right(&program, compile(&program));
    free_code();

    clock_t start = clock();
    for (long i = 0; right && i < repeats; i++) {
        right = compile(&program) != NULL;
        free_code();
    }
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    close_compiler();
    free(program.steps);
    if (right)
        printf("%.3f\n", 1e6 * seconds / (double)repeats);
    else
        fputs("the code is wrong\n", stderr);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
