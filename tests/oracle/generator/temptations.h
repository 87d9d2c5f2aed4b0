/* The statements of traced programs: calls of the host, and code that an optimiser would like to
 * change in ways that need a promise. */
#ifndef ORACLE_TEMPTATIONS_H
#define ORACLE_TEMPTATIONS_H

#include "generator.h"

/* The longs of $zeros, which are zero for all that a compiler knows. Each use has its own, so that
 * one test teaches nothing about another's. */
typedef enum Zero { FOR_BOUNDS, FOR_RARE_BRANCHES, FOR_GUARDS, FOR_TRAPS, FOR_POINTERS } Zero;

enum {
    LEAST_PASSES = 3,
    MOST_PASSES = 8,
    MOST_REPEATS = 12,
    HOST_CALL_COST = 8,
    FAR_OUTSIDE = 2500
};

typedef struct Place {
    Term address;
    char type;
} Place;

/* A loop of one block, or of a test and a body, whose counter goes up by 1. */
typedef struct Tight {
    Term counter, limit;
    unsigned header, exit;
    bool tests_first;
    Scope outer;
} Tight;

/* temptations.c */
Term hidden_zero(Generator *g, Zero zero);
Term host_call(Generator *g, const char *name, const char *arguments);
Term call_with(Generator *g, const char *name, Term argument);
Term needed(Generator *g, char type, const char *operation);
Term needed_load(Generator *g, char stored, Term address);
Term page_start(Generator *g, unsigned page);
Region watched_region(Generator *g);
Place watched_place(Generator *g);
void read_place(Generator *g, Place place);
void write_place(Generator *g, Place place);
Tight open_tight(Generator *g, Term first);
Tight open_passes(Generator *g, Term first, unsigned passes);
void close_tight(Generator *g, const Tight *loop);
Term element(Generator *g, Term base, Term index, unsigned stride);
unsigned open_branch(Generator *g, Term condition);
void close_branch(Generator *g, unsigned join);
void use_rarely(Generator *g, Term value);

/* tempt_calls.c */
void observation(Generator *g);
void namesake_call(Generator *g);
void clearing_loop(Generator *g);
void small_call(Generator *g);

/* tempt_memory.c */
void window(Generator *g);
void access_run(Generator *g);
void neighbouring_stores(Generator *g);
void narrowable_load(Generator *g);
void sinkable_load(Generator *g);
void invariant_loop(Generator *g);
void countdown_loop(Generator *g);
void carrying_loop(Generator *g);
void vectorisable_accesses(Generator *g);
void polling_loop(Generator *g);
void guarded_trap(Generator *g);
void trap(Generator *g);

/* sharing.c */
void device_statement(Generator *g);

/* tempt_pointers.c */
void stray_pointer(Generator *g);
void allocation(Generator *g);
void far_loop(Generator *g);
void inner_pointer(Generator *g);
void restored_pointer(Generator *g);
void biased_loop(Generator *g);
void walking_loop(Generator *g);

#endif
