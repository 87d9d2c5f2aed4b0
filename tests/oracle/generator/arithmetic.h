/* Expressions with the arithmetic that phial adds to QBE's. */
#ifndef ORACLE_GENERATOR_ARITHMETIC_H
#define ORACLE_GENERATOR_ARITHMETIC_H

#include "generator.h"

Term extended_arithmetic(Generator *g, char type);

/* Arithmetic on integers whose overflow is tested for, or is promised not to happen. */
Term checked_arithmetic(Generator *g, char type);

/* The instruction that steps a counter which runs through `index`. At times it has a promise, if
 * that is true. */
const char *name_of_step(Generator *g, char type, Index index, uint64_t step);

#endif
