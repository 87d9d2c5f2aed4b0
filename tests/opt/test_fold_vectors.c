/* Random vectors, dense in what folding and promotion look for, against the interpreter.
 *
 *   PHIAL_TEST_RUNS=100000 PHIAL_TEST_SEED=1 opt.fold_vectors */
#include <stdbool.h>

#include "opt/trial.h"
#include "oracle/text.h"
#include "regalloc/harness.h"

/* The temporaries %v0 to %v3 have 128 bits, and %v4 to %v7 have 256. %m is a slot of 64 bytes. */
enum { PER_SIZE = 4, SLOT_SIZE = 64, STEPS = 14, DEFAULT_RUNS = 200 };

struct shape {
    const char *name;
    char scalar;
    unsigned lanes;
    bool is_wide;
};

/* In each size, the first four have integers. */
static const struct shape shapes[2][6] = {
    {{"b16", 'w', 16, false},
     {"h8", 'w', 8, false},
     {"w4", 'w', 4, false},
     {"l2", 'l', 2, false},
     {"s4", 's', 4, false},
     {"d2", 'd', 2, false}},
    {{"b32", 'w', 32, true},
     {"h16", 'w', 16, true},
     {"w8", 'w', 8, true},
     {"l4", 'l', 4, true},
     {"s8", 's', 8, true},
     {"d4", 'd', 4, true}},
};

struct writer {
    Text il;
    uint64_t random;
    unsigned last[2]; /* the temporary of each size that was assigned last */
};

static unsigned below(struct writer *w, unsigned limit)
{
    w->random = w->random * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(w->random >> 33) % limit;
}

#define PICK(w, array) (array)[below(w, LENGTH(array))]

/* Mostly the latest, so that rules meet each other's results. */
static unsigned pick_vector(struct writer *w, bool is_wide)
{
    return is_wide * PER_SIZE + (below(w, 2) ? w->last[is_wide] : below(w, PER_SIZE));
}

/* Starts a line that assigns a vector. Its operands have been picked. */
static void assign(struct writer *w, struct shape shape)
{
    w->last[shape.is_wide] = below(w, PER_SIZE);
    text_add(&w->il, " %%v%u =%s ", shape.is_wide * PER_SIZE + w->last[shape.is_wide], shape.name);
}

static void write_scalar(struct writer *w, struct shape shape, bool is_constant)
{
    static const int numbers[] = {0, 0, -1, -1, 1, 3, 17, 128, -32768, 70001};
    if (is_constant || below(w, 3) == 0)
        text_add(&w->il, "%d", shape.scalar == 's' || shape.scalar == 'd' ? 7 : PICK(w, numbers));
    else
        text_add(&w->il, "%%%c", shape.scalar);
}

/* Makes the result depend on the scalar of a lane, which has just been assigned to %tw, %tl, %ts or
 * %td. */
static void observe(struct writer *w, char scalar)
{
    bool is_long = scalar == 'l' || scalar == 'd';
    text_add(&w->il, " %%u%c =%c %s %%t%c\n", scalar, is_long ? 'l' : 'w',
             scalar == 's' || scalar == 'd' ? "cast" : "copy", scalar);
    text_add(&w->il, " %%e =l %s %%u%c\n %%l =l mul %%l, 31\n %%l =l add %%l, %%e\n",
             is_long ? "copy" : "extsw", scalar);
}

static void make(struct writer *w, struct shape shape)
{
    bool is_splat = below(w, 2), is_constant = below(w, 2);
    assign(w, shape);
    text_add(&w->il, is_splat ? "splat " : "vector ");
    for (unsigned i = 0; i < (is_splat ? 1 : shape.lanes); i++) {
        text_add(&w->il, "%s", i ? ", " : "");
        write_scalar(w, shape, is_constant);
    }
    text_add(&w->il, "\n");
}

static void compute(struct writer *w, struct shape shape)
{
    static const char *const unary[] = {"not", "not", "neg", "abs", "popcnt", "copy"};
    static const char *const binary[] = {"add", "sub",    "mul", "and", "and",  "or",
                                         "xor", "andnot", "min", "max", "umin", "umax"};
    static const char *const conditions[] = {"eq", "ne", "slt", "sge", "ule", "ugt"};
    static const char *const shifts[] = {"shl", "shr", "sar"};
    shape = shapes[shape.is_wide][below(w, 4)];
    unsigned a = pick_vector(w, shape.is_wide), b = pick_vector(w, shape.is_wide);
    unsigned c = pick_vector(w, shape.is_wide), kind = below(w, 8), count = below(w, 70);
    assign(w, shape);
    if (kind < 2)
        text_add(&w->il, "%s %%v%u\n", PICK(w, unary), a);
    else if (kind == 2)
        text_add(&w->il, "c%s%s %%v%u, %%v%u\n", PICK(w, conditions), shape.name, a, b);
    else if (kind == 3)
        text_add(&w->il, "%s %%v%u, %u\n", PICK(w, shifts), a, count % 2 ? count : 8 * count);
    else if (kind == 4)
        text_add(&w->il, "blend %%v%u, %%v%u, %%v%u\n", a, b, c);
    else
        text_add(&w->il, "%s %%v%u, %%v%u\n",
                 shape.lanes > 8u << shape.is_wide && count < 20 ? "swizzle" : PICK(w, binary), a,
                 b);
}

static void shuffle(struct writer *w, struct shape shape)
{
    unsigned a = pick_vector(w, shape.is_wide), b = pick_vector(w, shape.is_wide);
    unsigned flipped = below(w, 2 * shape.lanes), kind = below(w, 3);
    assign(w, shape);
    text_add(&w->il, "shuffle %%v%u, %%v%u", a, b);
    for (unsigned i = 0; i < shape.lanes; i++)
        text_add(&w->il, ", %u", kind ? below(w, kind * shape.lanes) : i ^ flipped);
    text_add(&w->il, "\n");
}

static void move_lane(struct writer *w, struct shape shape)
{
    unsigned a = pick_vector(w, shape.is_wide), lane = below(w, shape.lanes);
    if (below(w, 2)) {
        assign(w, shape);
        text_add(&w->il, "insert %%v%u, ", a);
        write_scalar(w, shape, false);
        text_add(&w->il, ", %u\n", lane);
        return;
    }
    bool is_signed = shape.lanes > 4u << shape.is_wide && below(w, 2);
    text_add(&w->il, " %%t%c =%c %sextract%s %%v%u, %u\n", shape.scalar, shape.scalar,
             is_signed ? "s" : "", shape.name, a, lane);
    observe(w, shape.scalar);
}

static void move_half(struct writer *w, struct shape shape)
{
    unsigned a = pick_vector(w, !shape.is_wide), b = pick_vector(w, !shape.is_wide);
    assign(w, shape);
    if (shape.is_wide)
        text_add(&w->il, "join %%v%u, %%v%u\n", a, b);
    else
        text_add(&w->il, "%s %%v%u\n", below(w, 2) ? "low" : "high", a);
}

/* Now and then an access is not aligned, which keeps the slot in memory. */
static void write_address(struct writer *w, unsigned size)
{
    unsigned step = below(w, 24) ? size : 1;
    text_add(&w->il, " %%p =l add %%m, %u\n", below(w, (SLOT_SIZE - size) / step + 1) * step);
}

static void use_slot(struct writer *w, struct shape shape)
{
    static const struct {
        const char *load;
        char store, scalar;
        unsigned size;
    } accesses[] = {{"sb", 'b', 'w', 1}, {"ub", 'b', 'l', 1}, {"sh", 'h', 'l', 2},
                    {"uh", 'h', 'w', 2}, {"sw", 'w', 'l', 4}, {"w", 'w', 'w', 4},
                    {"l", 'l', 'l', 8},  {"s", 's', 's', 4},  {"d", 'd', 'd', 8}};
    unsigned kind = below(w, 5), i = below(w, LENGTH(accesses)), a = pick_vector(w, shape.is_wide);
    write_address(w, kind < 2 ? accesses[i].size : 16u << shape.is_wide);
    if (kind == 0) {
        text_add(&w->il, " store%c %%%c, %%p\n", accesses[i].store, accesses[i].scalar);
    } else if (kind == 1) {
        text_add(&w->il, " %%t%c =%c load%s %%p\n", accesses[i].scalar, accesses[i].scalar,
                 accesses[i].load);
        observe(w, accesses[i].scalar);
    } else if (kind == 2) {
        text_add(&w->il, " store%s %%v%u, %%p\n", shape.name, a);
    } else if (kind == 3) {
        assign(w, shape);
        text_add(&w->il, "load %%p\n");
    } else {
        text_add(&w->il, " blit %s, 16\n", below(w, 2) ? "%p, $g" : "$g, %p");
    }
}

static void write_steps(struct writer *w, unsigned count)
{
    static void (*const writers[])(struct writer *, struct shape) = {
        make,    make,      compute,   compute,   compute,  shuffle,
        shuffle, move_lane, move_lane, move_half, use_slot, use_slot};
    while (count-- > 0) {
        const struct shape *of_size = shapes[below(w, 3) == 0];
        struct shape shape = of_size[below(w, LENGTH(shapes[0]))];
        PICK(w, writers)(w, shape);
    }
}

/* A loop that tests at its top, with a branch in it. */
static void write_loop(struct writer *w)
{
    text_add(&w->il, " %%n =w %s\n@head\n", below(w, 2) ? "and %w, 3" : "copy 2");
    write_steps(w, below(w, 3));
    text_add(&w->il, " jnz %%n, @body, @done\n@body\n %%n =w sub %%n, 1\n");
    write_steps(w, below(w, 4));
    text_add(&w->il, " jnz %%n, @then, @head\n@then\n");
    write_steps(w, below(w, 3));
    text_add(&w->il, " jmp @head\n@done\n");
}

static void write_program(struct writer *w)
{
    text_add(&w->il, "data $g = { l 12345678901, l -2 }\n%s", FUNCTION);
    text_add(&w->il, " %%m =l alloc16 %d\n %%l =l copy %%x\n %%s =s swtof %%w\n %%d =d sltof %%x\n",
             SLOT_SIZE);
    for (unsigned i = 0; i < 2 * PER_SIZE; i++)
        text_add(&w->il, " %%l =l mul %%l, 6364136223846793005\n %%v%u =%s\n", i,
                 i < PER_SIZE ? "l2 vector %l, %x" : "l4 vector %x, %l, 5, %l");
    text_add(&w->il, " storel4 %%v4, %%m\n %%p =l add %%m, 32\n storel2 %%v0, %%p\n"
                     " %%p =l add %%m, 48\n storel2 %%v1, %%p\n");
    write_steps(w, STEPS);
    if (below(w, 2))
        write_loop(w);
    write_steps(w, STEPS);
    for (unsigned i = 0; i < 2 * PER_SIZE; i++) {
        for (unsigned lane = 0; lane < (i < PER_SIZE ? 2 : 4); lane++) {
            text_add(&w->il, " %%tl =l extractl%u %%v%u, %u\n", i < PER_SIZE ? 2 : 4, i, lane);
            observe(w, 'l');
        }
    }
    text_add(&w->il, " ret %%l\n}\n");
}

static void the_optimiser_keeps_every_result(void **state)
{
    (void)state;
    struct seeds seeds = test_seeds(DEFAULT_RUNS);
    for (uint64_t seed = seeds.first; seed < seeds.end; seed++) {
        struct writer w = {.random = seed};
        write_program(&w);
        phial_options options = {
            .unoptimised = seed % 4 == 0, .aggressive = seed % 4 > 1, .check = true};
        check_result_at(options, w.il.bytes, w.random);
        text_free(&w.il);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_optimiser_keeps_every_result)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
