/* Compiling a program while it runs. */
#ifndef JIT_H
#define JIT_H

#include <phial/build.h>

#include "syntax.h"

/* What has become of one function. */
struct compiled {
    struct jit *jit;
    const struct function *source;
    phial_entry *entry;     /* whose name is its symbol in every module */
    phial_code *cold, *hot; /* NULL until its first call, and until it has had many */
    unsigned calls;         /* of the cold code */
};

struct jit {
    const struct program *program;
    bool trace; /* say what is compiled */
    phial_context *context;
    phial_builder *builder;
    uintptr_t stack_limit;
    struct collector gc;
    void (*count_call)(struct compiled *f); /* what cold code calls first */
    struct compiled functions[MAX_FUNCTIONS];
};

/* Starts a new module in the builder, whose functions count their calls or do not. */
void start_module(struct jit *jit, bool counting);

/* Adds a function to it, with these flags of phial's. */
void translate(struct compiled *f, unsigned flags);

/* Calls `main`. An error leaves through fail(). */
void run(struct jit *jit);

/* Frees all that a run made, however it ended. */
void finish(struct jit *jit);

#endif
