/* Random programs for a moving collector: that of tests/collector/runtime.h.
 *
 * Each function has a few references, of which some are parameters, some are slots, and some are
 * not assigned on every path. The statements do the same things on both sides of safepoints, in
 * loops and in branches, so that a pass which took a reference for a constant would be caught. */
#include <inttypes.h>
#include <stdlib.h>

#include "generator.h"

enum { FUNCTIONS = 4, MOST_REFERENCES = 14, NUMBERS = 3, SLOTS = 2, MOST_NESTING = 3 };

typedef struct Writer {
    Generator *g;
    Text *il;
    unsigned function; /* it calls only those before it */
    unsigned references, temporaries, labels, nesting, loops;
    int statements_left;
    unsigned parameters[FUNCTIONS]; /* how many references each takes */
    unsigned bias[MOST_CHOICES];
} Writer;

#define LINE(w, ...) (text_add((w)->il, "\t" __VA_ARGS__), text_append((w)->il, "\n"))

/* Small enough to be inlined. The first has a safepoint of its own, with its arguments live. */
static const char helpers[] = "function r $p#pair(r %a, r %b) {\n@start\n"
                              "\t%new =r safepoint call $gc_new(l 7, r 0, r 0)\n"
                              "\t%left =l add %new, 8\n\tstorel %a, %left\n"
                              "\t%right =l add %new, 16\n\tstorel %b, %right\n\tret %new\n}\n"
                              "function w $p#is_object(r %a) {\n@start\n"
                              "\t%low =l and %a, 1\n\t%even =w ceql %low, 0\n"
                              "\tjnz %even, @even, @odd\n@odd\n\tret 0\n"
                              "@even\n\t%some =w cnel %a, 0\n\tret %some\n}\n"
                              "function r $p#maybe(w %c, r %a) {\n@start\n"
                              "\tjnz %c, @slow, @fast\n@slow\n\tsafepoint call $gc_collect()\n"
                              "@fast\n\tret %a\n}\n";

static unsigned any_reference(Writer *w)
{
    return below(w->g, w->references);
}

static unsigned any_number(Writer *w)
{
    return below(w->g, NUMBERS);
}

static void label(Writer *w, unsigned number)
{
    text_add(w->il, "@b%u\n", number);
}

static void mix(Writer *w, unsigned temporary)
{
    LINE(w, "%%sum =l mul %%sum, 1000003");
    LINE(w, "%%sum =l add %%sum, %%t%u", temporary);
}

/* A word that is 0 about once in `mask` + 1 times. */
static unsigned condition(Writer *w, unsigned mask)
{
    unsigned bits = w->temporaries++, test = w->temporaries++;
    LINE(w, "%%t%u =l shr %%sum, %u", bits, 8 + below(w->g, 40));
    LINE(w, "%%t%u =w and %%t%u, %u", test, bits, mask);
    return test;
}

/* Returns the first of three labels: where it goes if true, where if false, and a spare one. */
static unsigned branch_on(Writer *w, unsigned test)
{
    unsigned first = (w->labels += 3) - 3;
    LINE(w, "jnz %%t%u, @b%u, @b%u", test, first, first + 1);
    label(w, first);
    return first;
}

static unsigned branch_on_object(Writer *w, unsigned reference)
{
    unsigned test = w->temporaries++;
    LINE(w, "%%t%u =w %scall $p%" PRIu64 "is_object(r %%r%u)", test,
         chance(w->g, 30) ? "safepoint " : "", w->g->seed, reference);
    return branch_on(w, test);
}

static unsigned field_of(Writer *w, unsigned reference)
{
    unsigned address = w->temporaries++;
    LINE(w, "%%t%u =l add %%r%u, %u", address, reference, 8 + 8 * below(w->g, 2));
    return address;
}

/* ---- Statements ----------------------------------------------------------------------------- */

static void sequence(Writer *w, unsigned most);

static void allocate(Writer *w)
{
    unsigned to = any_reference(w), left = any_reference(w), right = any_reference(w);
    if (chance(w->g, 60))
        LINE(w, "%%r%u =r safepoint call $gc_new(l %%sum, r %%r%u, r %%r%u)", to, left, right);
    else
        LINE(w, "%%r%u =r safepoint call $p%" PRIu64 "pair(r %%r%u, r %%r%u)", to, w->g->seed, left,
             right);
}

static void collect(Writer *w)
{
    if (chance(w->g, 60)) {
        LINE(w, "safepoint call $gc_collect()");
        return;
    }
    unsigned test = condition(w, 1), to = any_reference(w);
    LINE(w, "%%r%u =r safepoint call $p%" PRIu64 "maybe(w %%t%u, r %%r%u)", to, w->g->seed, test,
         any_reference(w));
}

static void copy_reference(Writer *w)
{
    unsigned to = any_reference(w), from = any_reference(w), kind = below(w->g, 6);
    if (kind == 0)
        LINE(w, "%%r%u =r copy %u", to, chance(w->g, 50) ? 0 : 2 * from + 1);
    else if (kind == 1)
        LINE(w, "%%r%u =r or %%n%u, 1", to, any_number(w));
    else if (kind == 2)
        LINE(w, "%%r%u =r loadl %%slot%u", to, below(w->g, SLOTS));
    else if (kind == 3)
        LINE(w, "storel %%r%u, %%slot%u", from, below(w->g, SLOTS));
    else
        LINE(w, "%%r%u =r copy %%r%u", to, from);
}

static void compute(Writer *w)
{
    unsigned to = any_number(w), value = w->temporaries++;
    LINE(w, "%%n%u =l xor %%n%u, %%sum", to, any_number(w));
    LINE(w, "%%t%u =l and %%n%u, 4094", value, any_number(w));
    LINE(w, "%%real =d sltof %%t%u", value);
    mix(w, value);
}

static void digest(Writer *w, unsigned reference)
{
    unsigned first = branch_on_object(w, reference), number = w->temporaries++;
    LINE(w, "%%t%u =l loadl %%r%u", number, reference);
    LINE(w, "jmp @b%u", first + 2);
    label(w, first + 1);
    LINE(w, "%%t%u =l copy %%r%u", number, reference);
    label(w, first + 2);
    mix(w, number);
}

static void digest_any(Writer *w)
{
    digest(w, any_reference(w));
}

/* The same object on both sides of a safepoint, with no branch between. */
static void use_object(Writer *w)
{
    unsigned object = any_reference(w), first = branch_on_object(w, object);
    for (unsigned uses = 1 + below(w->g, 3); uses > 0; uses--) {
        unsigned address = field_of(w, object), other = any_reference(w), old = w->temporaries++;
        if (chance(w->g, 50) || other == object)
            LINE(w, "storel %%r%u, %%t%u", other, address);
        else
            LINE(w, "%%r%u =r loadl %%t%u", other, address);
        LINE(w, "%%t%u =l loadl %%r%u", old, object);
        if (chance(w->g, 50))
            LINE(w, "safepoint call $gc_collect()");
        mix(w, old);
        LINE(w, "%%t%u =l or %%sum, 1", old);
        LINE(w, "storel %%t%u, %%r%u", old, object);
    }
    label(w, first + 1);
}

static void follow_field(Writer *w)
{
    unsigned object = any_reference(w), first = branch_on_object(w, object);
    unsigned address = field_of(w, object);
    LINE(w, "%%r%u =r loadl %%t%u", object, address);
    label(w, first + 1);
}

/* An address that is kept as a number does not follow its object. */
static void keep_address(Writer *w)
{
    unsigned reference = any_reference(w), old = w->temporaries++, fault = w->temporaries++;
    LINE(w, "%%t%u =l copy %%r%u", old, reference);
    LINE(w, "safepoint call $gc_collect()");
    LINE(w, "%%t%u =l call $gc_is_stale(l %%t%u, l %%r%u)", fault, old, reference);
    mix(w, fault);
}

static void choose_by_phi(Writer *w)
{
    unsigned first = branch_on(w, condition(w, 1)), phi = w->temporaries++;
    if (chance(w->g, 40))
        collect(w);
    LINE(w, "jmp @b%u", first + 2);
    label(w, first + 1);
    label(w, first + 2);
    unsigned taken = any_reference(w), other = any_reference(w);
    LINE(w, "%%t%u =r phi @b%u %%r%u, @b%u %%r%u", phi, first, taken, first + 1, other);
    if (chance(w->g, 60))
        collect(w);
    LINE(w, "%%r%u =r copy %%t%u", any_reference(w), phi);
}

static void if_else(Writer *w)
{
    unsigned first = branch_on(w, condition(w, 1));
    sequence(w, 3);
    LINE(w, "jmp @b%u", first + 2);
    label(w, first + 1);
    sequence(w, below(w->g, 3));
    label(w, first + 2);
}

static void loop(Writer *w)
{
    unsigned counter = w->temporaries++, test = w->temporaries++, top = (w->labels += 3) - 3;
    LINE(w, "%%t%u =w copy %u", counter, 2 + below(w->g, 3));
    bool is_irreducible = chance(w->g, 15);
    if (is_irreducible) {
        unsigned side = condition(w, 1);
        LINE(w, "jnz %%t%u, @b%u, @b%u", side, top, top + 1);
    }
    w->loops++;
    label(w, top);
    sequence(w, 3);
    label(w, top + 1);
    sequence(w, is_irreducible);
    w->loops--;
    LINE(w, "%%t%u =w sub %%t%u, 1", counter, counter);
    LINE(w, "%%t%u =w csgtw %%t%u, 0", test, counter);
    LINE(w, "jnz %%t%u, @b%u, @b%u", test, top, top + 2);
    label(w, top + 2);
}

static void call_function(Writer *w, unsigned callee)
{
    text_add(w->il, "\t%%r%u =r safepoint call $p%" PRIu64 "f%u(l %%sum", any_reference(w),
             w->g->seed, callee);
    for (unsigned i = 0; i < w->parameters[callee]; i++)
        text_add(w->il, ", r %%r%u", any_reference(w));
    text_append(w->il, ")\n");
}

static void call_earlier(Writer *w)
{
    if (w->function > 0 && w->loops == 0)
        call_function(w, below(w->g, w->function));
}

static void grow_stack(Writer *w)
{
    unsigned room = w->temporaries++, kept = w->temporaries++;
    LINE(w, "%%t%u =l alloc16 %u", room, 16 + 16 * below(w->g, 300));
    LINE(w, "storel %%sum, %%t%u", room);
    collect(w);
    LINE(w, "%%t%u =l loadl %%t%u", kept, room);
    mix(w, kept);
}

static void guard(Writer *w)
{
    static const char *const others[] = {"l %sum", "w %sum", "d %real", "w -3",    "r 0",
                                         "r 5",    "l -1",   "s s_1.5", "d d_-0.1"};
    unsigned test = condition(w, w->loops ? 31 : 7);
    text_add(w->il, "\tguard %%t%u, %u, $gc_exit(", test, (unsigned)random_bits(w->g));
    for (unsigned i = 0, count = below(w->g, chance(w->g, 10) ? 60 : 8); i < count; i++) {
        text_append(w->il, i ? ", " : "");
        unsigned kind = below(w->g, 3);
        if (kind == 0)
            text_add(w->il, "r %%r%u", any_reference(w));
        else if (kind == 1)
            text_add(w->il, "l %%n%u", any_number(w));
        else
            text_append(w->il, ONE_OF(w->g, others));
    }
    text_append(w->il, ")\n");
}

static const struct {
    unsigned weight;
    void (*write)(Writer *w);
} kinds[] = {{12, allocate},  {5, collect},       {8, copy_reference}, {4, compute},
             {6, digest_any}, {6, use_object},    {3, follow_field},   {2, keep_address},
             {3, if_else},    {3, choose_by_phi}, {4, loop},           {5, call_earlier},
             {1, grow_stack}, {3, guard}};

static void sequence(Writer *w, unsigned most)
{
    w->nesting++;
    for (; most > 0 && w->nesting <= MOST_NESTING && w->statements_left-- > 0; most--)
        WEIGHTED(w->g, kinds, w->bias).write(w);
    w->nesting--;
}

/* ---- Functions ------------------------------------------------------------------------------ */

static void begin_body(Writer *w, unsigned parameters)
{
    text_append(w->il, ") {\n@start\n");
    for (unsigned i = 0; i < SLOTS; i++)
        LINE(w, "%%slot%u =l reference alloc8 8", i);
    for (unsigned i = 0; i < NUMBERS; i++)
        LINE(w, "%%n%u =l add %%sum, %u", i, i);
    LINE(w, "%%real =d copy d_2");
    unsigned first = branch_on(w, condition(w, 3));
    for (unsigned i = parameters; i < w->references; i++)
        LINE(w, "%%r%u =r safepoint call $gc_new(l %u, r %%r%u, r 0)", i, 2 * i, any_reference(w));
    label(w, first + 1);
}

/* It returns an object that holds its checksum. */
static void write_callee(Writer *w)
{
    w->references = 1 + below(w->g, chance(w->g, 50) ? 4 : MOST_REFERENCES);
    unsigned parameters = w->parameters[w->function] = below(w->g, w->references + 1);
    w->temporaries = w->labels = 0;
    w->statements_left = 1 + (int)below(w->g, 24);
    text_add(w->il, "function r $p%" PRIu64 "f%u(l %%sum", w->g->seed, w->function);
    for (unsigned i = 0; i < parameters; i++)
        text_add(w->il, ", r %%r%u", i);
    begin_body(w, parameters);
    sequence(w, 12);
    for (unsigned i = 0; i < w->references; i++)
        if (chance(w->g, 60))
            digest(w, i);
    unsigned left = any_reference(w), right = any_reference(w);
    LINE(w, "%%result =r safepoint call $gc_new(l %%sum, r %%r%u, r %%r%u)", left, right);
    text_append(w->il, "\tret %result\n}\n");
}

static void write_entry(Writer *w)
{
    w->references = 3;
    text_add(w->il, "export function l $p%" PRIu64 "(l %%sum", w->g->seed);
    begin_body(w, 0);
    for (unsigned i = 0; i < 2 * FUNCTIONS; i++) {
        call_function(w, i % FUNCTIONS);
        for (unsigned reference = 0; reference < w->references; reference++)
            digest(w, reference);
    }
    text_append(w->il, "\tret %sum\n}\n");
}

void oracle_generate_collected(Text *il, uint64_t seed)
{
    Writer w = {.g = zeroed(sizeof *w.g), .il = il};
    w.g->seed = w.g->state = seed;
    for (size_t i = 0; i < LENGTH(kinds); i++)
        w.bias[i] = i == 0 ? 1 : below(w.g, 4);
    for (const char *at = helpers; *at; at++) {
        if (*at == '#')
            text_add(il, "%" PRIu64, seed);
        else
            text_add(il, "%c", *at);
    }
    for (; w.function < FUNCTIONS; w.function++)
        write_callee(&w);
    write_entry(&w);
    free(w.g);
}
