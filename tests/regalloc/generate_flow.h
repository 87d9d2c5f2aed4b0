/* Random control flow, for generate.c. */
#ifndef TESTS_REGALLOC_GENERATE_FLOW_H
#define TESTS_REGALLOC_GENERATE_FLOW_H

#include "base/vec.h"

struct sketch_block {
    index_vec targets;
    float frequency;
};

struct sketch {
    struct arena *arena;
    uint64_t *state; /* of the random stream */
    uint32_t size;   /* about this many blocks are wanted */
    /* In percent. */
    uint8_t branches, back_edges, wild_edges, unreachable;
    VEC(struct sketch_block) blocks;
};

/* A tree that is mostly a chain, and further edges: forward, back to an ancestor, or anywhere. Its
 * frequencies are arbitrary. */
void sketch_tangle(struct sketch *sketch);

/* Nested loops, conditions and switches, with breaks out of several loops and a few gotos. Its
 * frequencies are those of a run: mostly consistent, and skewed. */
void sketch_program(struct sketch *sketch);

#endif
