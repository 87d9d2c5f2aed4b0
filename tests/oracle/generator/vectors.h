/* The vectors of a program whose `vector_percent` is not 0. */
#ifndef ORACLE_GENERATOR_VECTORS_H
#define ORACLE_GENERATOR_VECTORS_H

#include "generator.h"

/* vectors.c. Each vector that these take or give is exact. */
char any_vector_type(Generator *g);
Term any_vector(Generator *g, char type, unsigned depth);
void keep_vector(Generator *g, Term value);
void observe_vector(Generator *g, Term value);
void vector_statement(Generator *g);
void declare_vectors(Generator *g); /* at the start of a function */
void observe_vectors(Generator *g); /* at its end */

/* vector_calls.c */
void write_vector_aggregates(Generator *g, Text *il);
void vector_call(Generator *g);

#endif
