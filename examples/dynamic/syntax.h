/* The language, as trees. docs/jit-tutorial.md describes it, and walks through this folder. */
#ifndef SYNTAX_H
#define SYNTAX_H

#include <stdio.h>

#include "runtime.h"

enum {
    MAX_NAME = 32,    /* with its terminator */
    MAX_OPERANDS = 6, /* a tail call can pass this many on every target */
    MAX_NESTING = 200,
    MAX_VARIABLES = MAX_OPERANDS + MAX_NESTING,
    MAX_FUNCTIONS = 256,
    MAX_EXPRS = 16384
};

enum kind {
    CONSTANT,
    VARIABLE,
    CALL,
    IF,
    LET,
    DO,
    ADD,
    SUB,
    MUL,
    LESS,
    SAME,
    CONS,
    CAR,
    CDR,
    PRINT
};

struct expr {
    enum kind kind;
    int line;
    value constant;
    int index; /* of the variable that is read or bound, or of the function that is called */
    int num_operands;
    const struct expr *operands[MAX_OPERANDS];
};

struct function {
    char name[MAX_NAME];
    int line; /* of its definition, or until then of its first call */
    int num_params;
    const struct expr *body;
    const struct expr *exprs_end; /* all its expressions lie from `body` up to this */
};

struct program {
    struct errors *errors;
    int num_functions, num_exprs;
    struct function functions[MAX_FUNCTIONS]; /* the first is `main` */
    struct expr exprs[MAX_EXPRS];
};

/* Reads and checks a whole program into an empty one, or calls fail(). */
void parse(struct program *program, FILE *file);

#endif
