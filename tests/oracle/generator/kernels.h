/* Small programs of scalar code that tempts a vectoriser. Each has one *kernel*: a function that
 * goes through a few arrays in a loop, or does the same thing to neighbouring elements in straight
 * code. The entry calls it several times, with other trip counts and with the arrays in other
 * places: apart, overlapping, or against a guard page.
 *
 * Arrays lie in *pools*. A pool holds integers, singles or doubles, so that a computed NaN is never
 * read as anything else. */
#ifndef ORACLE_KERNELS_H
#define ORACLE_KERNELS_H

#include "generator.h"

enum {
    MOST_ARRAYS = 5,
    MOST_SUMS = 4,
    MOST_COPIES = 32,
    MOST_RECENT = 32,
    MOST_HELD_STORES = 4 * MOST_COPIES,
    INVARIANTS = 4,      /* one of each type of temporary */
    PATTERN_BYTES = 328, /* a pool repeats this much data */
    POOL_BYTES = 8 * PATTERN_BYTES,
    MOST_TRAVEL = 640, /* the bytes that a loop goes through; the rest of a pool is for offsets */
    MOST_SMALL_FIRST = 7
};

typedef struct Pool {
    char type; /* of its first array */
    enum { IN_DATA, ENDS_AT_GUARD, STARTS_AT_GUARD } place;
} Pool;

/* At the counter's position `i`, the elements from `i * stride + low` to `i * stride + high` may be
 * accessed, and the first `scattered` ones. */
typedef struct Array {
    char type;
    unsigned pool;
    int stride, low, high;
    unsigned scattered;
    unsigned fixed_offset; /* in its pool, if the kernel names that; 0 for a parameter */
    bool is_signed, is_walked, is_used, is_written;
    bool is_bounded;  /* accessed only at positions below the kernel's `bound` */
    bool is_reloaded; /* its base is read from memory in each pass */
    Term base;
    Term hidden_stride; /* if it has a type: the stride, as read from memory before the loop */
    Variable pointer;   /* if it is walked */
} Array;

/* A value that goes from pass to pass. */
typedef struct Sum {
    Variable variable;
    const char *operation; /* or NULL if it just keeps the last value */
    bool is_steady;        /* it is given only constants, invariants and the counter */
    bool is_read;          /* by other statements, as a counter or as the pass before's value */
} Sum;

/* Where the counter starts. NEAR_WRAP puts it next to an end of its signed or unsigned range, and
 * positions are then counted from there. */
typedef enum Origin { AT_ZERO, AT_SMALL, NEAR_WRAP } Origin;

typedef struct Kernel {
    Generator *g;
    Pool pools[MOST_ARRAYS];
    Array arrays[MOST_ARRAYS];
    Sum sums[MOST_SUMS];
    unsigned pool_count, array_count, sum_count;
    bool has_sum_per_copy; /* and they are all alike */
    bool is_dense; /* it has much arithmetic on integers, and little else to stop a vectoriser */
    unsigned reuse_percent; /* of leaves, that are a recent value */
    unsigned odd_percent;   /* how often it does what may stop a vectoriser */
    unsigned statement_bias[MOST_CHOICES], expression_bias[MOST_CHOICES];

    /* The loop. Straight code makes one pass at position 0. */
    bool is_loop, is_backwards;
    char counter_type;
    char ordering; /* of its test: 's' for signed, 'u' for unsigned, 'n' for inequality */
    Origin origin;
    unsigned step, copies; /* the body stands `copies` times, for neighbouring positions */
    unsigned least_trips, most_trips;
    unsigned exit; /* a block */
    Term invariants[INVARIANTS], bound;

    /* The body being written. */
    Term counter, position;
    unsigned copy, depth;
    unsigned member; /* of a record that is being stored whole, from 1; or 0 */
    bool is_below_bound;
    Term recent[MOST_RECENT];
    unsigned recent_count;
    Term neighbour;    /* a value of the copy before */
    bool holds_stores; /* until all copies have loaded */
    struct HeldStore {
        char type;
        Term value, address;
    } held[MOST_HELD_STORES];
    unsigned held_count;
} Kernel;

/* kernels.c */
void write_kernel(Kernel *k, Text *il);

/* kernel_values.c */
bool is_odd(Kernel *k);
Array *any_array(Kernel *k, char like);
/* Notes that the element at that offset is accessed. */
void reach(Array *array, int offset);
Term element_address(Kernel *k, Array *array);
Term load_element(Kernel *k, Array *array, Term address, char type);
Term base_cell(Kernel *k, const Array *array);
Term steady_value(Kernel *k, char type);
Term kernel_value(Kernel *k, char type, unsigned depth);
Term kernel_condition(Kernel *k);
Term kernel_choice(Kernel *k, Term condition, Term yes, Term no);
/* `operation` is min, max, umin or umax, which is written in one of several ways. */
Term extreme(Kernel *k, const char *operation, Term a, Term b);

#endif
