/* A back end for ARM32, with 64-bit integers in register pairs and a moving collector.
 *
 * Call begin_function(), add instructions, and call end_function(), which allocates registers and
 * prints assembly. There is no SSA form to build: a value is a variable, and may be assigned again.
 * Anything that goes wrong ends the process. */
#ifndef BACKEND_H
#define BACKEND_H

#include <phial/regalloc.h>

typedef uint32_t value;
typedef uint32_t label;

/* A REFERENCE is null or points to a node of the collected heap: see runtime.c. */
enum type { WORD, LONG, REFERENCE };

/* A node's fields, by their offsets. */
enum field { NUMBER = 0, LEFT = 8, RIGHT = 12 };

struct backend;

struct backend *new_backend(phial_ra_allocator allocator);
void free_backend(struct backend *b);

/* The parameters are variables, made after begin_function(), that receive() assigns. They must fit
 * in r0 to r3. */
void begin_function(struct backend *b, const char *name);
void receive(struct backend *b, const value *params, unsigned count);
void end_function(struct backend *b);

/* A REFERENCE is null until it is assigned. */
value variable(struct backend *b, enum type type);
value constant(struct backend *b, enum type type, uint64_t number);
void assign(struct backend *b, value to, value from);

value decrement(struct backend *b, value word);
value add_longs(struct backend *b, value x, value y);
value multiply_longs(struct backend *b, value x, value y);

/* These two may collect. A call's `result` may be PHIAL_RA_NONE. */
value new_node(struct backend *b);
void call(struct backend *b, value result, const char *name, const value *args, unsigned count);

value load(struct backend *b, value node, enum field field);
void store(struct backend *b, value node, enum field field, value from);

/* The address of LEFT or RIGHT. It moves with `node`, which must not be assigned while it is used.
 */
value address_of(struct backend *b, value node, enum field field);
value load_through(struct backend *b, value address);

/* Each block but the first starts with place(), and ends with one of the last three. Every block
 * must be reachable. */
label new_label(struct backend *b);
void place(struct backend *b, label here);
void jump(struct backend *b, label target);
void branch(struct backend *b, value word, label if_nonzero, label if_zero);
void leave(struct backend *b, value result);

#endif
