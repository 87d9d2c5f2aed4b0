/* Random programs that throw, under the run time of tests/exceptions/runtime.h.
 *
 * A function's variables change all the time, and each landing block reads some, so a value that is
 * lost or overwritten on the way from a call changes the checksum. A landing block serves one call,
 * or all of its function's. Some programs keep a reference too, which moves as they throw,
 * and some a vector. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "generator.h"

enum { FUNCTIONS = 4, MOST_NUMBERS = 20, REALS = 3, MOST_NESTING = 3, STACK_ARGUMENTS = 10 };

typedef struct Writer {
    Generator *g;
    Text *il;
    char prefix[24];
    bool collects;
    const char *vector; /* the type of %lanes, or NULL */
    unsigned function;  /* it calls only those before it */
    bool catches;       /* or else it only cleans up */
    unsigned numbers, temporaries, labels, nesting;
    int statements_left;
    unsigned bias[MOST_CHOICES];
} Writer;

#define LINE(w, ...) (text_add((w)->il, "\t" __VA_ARGS__), text_append((w)->il, "\n"))

/* Most are small enough to be inlined. A # stands for the program's prefix. */
static const char helpers[] =
    "type :#pair = { l, l }\n"
    "function l $#leaf(l %x) {\n@start\n\t%y =l xor %x, 77\n\tret %y\n}\n"
    "inline function l $#twice(l %x) {\n@start\n\t%y =l call $eh_step(l %x)\n"
    "\t%z =l call $eh_step(l %y)\n\t%z =l add %z, %x\n\tret %z\n}\n"
    "function l $#seldom(l %x) {\n@start\n\t%c =w and %x, 48\n\tjnz %c, @back, @throw\n"
    "@throw\n\tcall $eh_throw(l %x)\n\thlt\n@back\n\tret %x\n}\n"
    "function l $#always(l %x) {\n@start\n\tcall $eh_throw(l %x)\n\thlt\n}\n"
    "function l $#onward(l %x) {\n@start\n\ttail $eh_step(l %x)\n}\n"
    "function l $#moving(l %x) {\n@start\n\tsafepoint call $gc_collect()\n"
    "\t%y =l call $eh_step(l %x)\n\tret %y\n}\n"
    "function w $#word(l %x) {\n@start\n\t%y =l call $eh_step(l %x)\n\tret %y\n}\n"
    "function d $#real(l %x) {\n@start\n\t%y =l call $eh_step(l %x)\n\t%y =l and %y, 1023\n"
    "\t%z =d sltof %y\n\tret %z\n}\n"
    "function (l, l) $#both(l %x) {\n@start\n\t%y =l call $eh_step(l %x)\n\tret %y, %x\n}\n"
    "noinline function :#pair $#pair(l %x) {\n@start\n\t%p =l alloc8 16\n\t%q =l add %p, 8\n"
    "\t%y =l call $eh_step(l %x)\n\tstorel %x, %p\n\tstorel %y, %q\n\tret %p\n}\n"
    "noinline function l $#wide(l %x, l %a, l %b, l %c, l %d, l %e, l %f, l %g, l %h, l %i, l %j) "
    "{\n@start\n\t%y =l call $eh_step(l %x)\n\t%y =l add %y, %h\n\t%y =l xor %y, %j\n\tret %y\n}\n";

static unsigned any_number(Writer *w)
{
    return below(w->g, w->numbers);
}

static void label(Writer *w, unsigned number)
{
    text_add(w->il, "@b%u\n", number);
}

static unsigned new_labels(Writer *w)
{
    return (w->labels += 3) - 3;
}

static void mix(Writer *w, char kind, unsigned number)
{
    LINE(w, "%%sum =l mul %%sum, 1000003");
    LINE(w, "%%sum =l add %%sum, %%%c%u", kind, number);
}

static void digest(Writer *w, unsigned percent)
{
    for (unsigned i = 0; i < w->numbers; i++)
        if (chance(w->g, percent))
            mix(w, 'n', i);
    unsigned value = w->temporaries++;
    LINE(w, "%%t%u =l dtosi %%d%u", value, below(w->g, REALS));
    mix(w, 't', value);
    LINE(w, "%%t%u =l loadl %s", value, w->collects && chance(w->g, 70) ? "%object" : "%slot");
    mix(w, 't', value);
    if (w->vector) {
        LINE(w, "%%t%u =l reduceadd%s %%lanes", value, w->vector);
        mix(w, 't', value);
    }
}

/* ---- Calls ---------------------------------------------------------------------------------- */

static void call_for_number(Writer *w, unsigned to)
{
    static const char *const names[] = {"leaf", "twice", "seldom", "seldom", "onward", "moving"};
    const char *mark = w->collects ? "safepoint " : "";
    unsigned kind = below(w->g, 16);
    text_add(w->il, "\t%%n%u =l %scall ", to, mark);
    if (kind < 4 && w->function > 0 && w->nesting < 2)
        text_add(w->il, "$%sf%u(l %%sum", w->prefix, below(w->g, w->function));
    else if (kind < 8)
        text_append(w->il, "$eh_step(l %sum");
    else if (kind < 14)
        text_add(w->il, "$%s%s(l %%sum", w->prefix,
                 names[below(w->g, LENGTH(names) - !w->collects)]);
    else
        text_add(w->il, "$%s%s(l %%sum", w->prefix, kind == 14 ? "wide" : "always");
    for (unsigned i = 0; kind == 14 && i < STACK_ARGUMENTS; i++)
        text_add(w->il, ", l %%n%u", any_number(w));
    text_append(w->il, ")\n");
}

/* Returns whether %pair is then an address. */
static bool any_call(Writer *w)
{
    unsigned to = any_number(w), kind = below(w->g, 12);
    mix(w, 'n', any_number(w));
    if (kind == 0)
        LINE(w, "%%word =w call $%sword(l %%sum)", w->prefix);
    else if (kind == 1)
        LINE(w, "%%d%u =d call $%sreal(l %%sum)", below(w->g, REALS), w->prefix);
    else if (kind == 2)
        LINE(w, "%%n%u, %%other =(l, l) call $%sboth(l %%sum)", to, w->prefix);
    else if (kind == 3)
        LINE(w, "%%pair =:%spair call $%spair(l %%sum)", w->prefix, w->prefix);
    else if (kind == 4)
        LINE(w, "call $eh_step(l %%sum)");
    else
        call_for_number(w, to);
    return kind == 3;
}

static void unwind(Writer *w, unsigned next, unsigned landing)
{
    static const char *const types[] = {"$eh_red", "$eh_green", "$eh_blue", "0"};
    text_add(w->il, "\tunwind @b%u, @b%u", next, landing);
    for (unsigned count = w->catches ? below(w->g, 4) : 0; count > 0; count--)
        text_add(w->il, ", %s", ONE_OF(w->g, types));
    text_append(w->il, "\n");
}

/* What is not caught is passed on, with the checksum so far left where the entry finds it. */
static void handle(Writer *w)
{
    unsigned first = new_labels(w), value = w->temporaries++;
    digest(w, 50);
    LINE(w, "%%word =w add %%word, %%other");
    LINE(w, "%%selector =w selector");
    LINE(w, "%%exception =l exception");
    LINE(w, "%%sum =l xor %%sum, %%other");
    LINE(w, "jnz %%selector, @b%u, @b%u", first, first + 1);
    label(w, first + 1);
    LINE(w, "%%t%u =l loadl $%strail", value, w->prefix);
    mix(w, 't', value);
    LINE(w, "storel %%sum, $%strail", w->prefix);
    LINE(w, "call $_Unwind_Resume(l %%exception)");
    LINE(w, "hlt");
    label(w, first);
    LINE(w, "%%t%u =l call $eh_catch(l %%exception)", value);
    mix(w, 't', value);
    LINE(w, "%%word =w add %%word, %%selector");
    LINE(w, "%%t%u =l extsw %%word", value);
    mix(w, 't', value);
}

/* ---- Statements ----------------------------------------------------------------------------- */

static void sequence(Writer *w, unsigned most);

static void call_with_own_landing(Writer *w)
{
    unsigned first = new_labels(w);
    bool has_pair = any_call(w);
    unwind(w, first + has_pair, first + 2);
    label(w, first + 2);
    handle(w);
    sequence(w, below(w->g, 3));
    if (has_pair) {
        LINE(w, "jmp @b%u", first);
        label(w, first + 1);
        LINE(w, "%%pair =l add %%pair, 8");
        LINE(w, "%%other =l loadl %%pair");
    }
    label(w, first);
}

/* A result that nothing else assigns is read on both edges, and by a phi. */
static void call_in_loop(Writer *w)
{
    unsigned first = new_labels(w), second = new_labels(w), result = (w->temporaries += 3) - 3;
    LINE(w, "%%t%u =l copy 0", result + 1);
    label(w, first);
    LINE(w, "%%t%u =l add %%t%u, 1", result + 1, result + 1);
    LINE(w, "%%argument =l mul %%t%u, 2097152", result + 1); /* the second turn throws */
    LINE(w, "%%t%u =l call $eh_step(l %%argument)", result);
    unwind(w, first, first + 1);
    label(w, first + 1);
    LINE(w, "%%t%u =l phi @b%u %%t%u", result + 2, first, result);
    label(w, second);
    mix(w, 't', result + (chance(w->g, 50) ? 2 : 0));
    handle(w);
}

/* Label 0 is the function's shared landing block. */
static void call_with_shared_landing(Writer *w)
{
    unsigned next = new_labels(w);
    any_call(w);
    unwind(w, next, 0);
    label(w, next);
}

static void plain_call(Writer *w)
{
    any_call(w);
}

static void compute(Writer *w)
{
    unsigned to = any_number(w), value = w->temporaries++;
    LINE(w, "%%n%u =l xor %%n%u, %%sum", to, any_number(w));
    LINE(w, "%%t%u =l and %%n%u, 4094", value, any_number(w));
    LINE(w, "%%d%u =d sltof %%t%u", below(w->g, REALS), value);
    LINE(w, "storel %%n%u, %%slot", any_number(w));
    if (w->vector)
        LINE(w, "%%lanes =%s insert %%lanes, %%sum, %u", w->vector, value % 2);
    mix(w, 't', value);
}

static void if_else(Writer *w)
{
    unsigned first = new_labels(w), test = w->temporaries++;
    LINE(w, "%%t%u =w and %%sum, %u", test, 16u << below(w->g, 20));
    LINE(w, "jnz %%t%u, @b%u, @b%u", test, first, first + 1);
    label(w, first);
    sequence(w, 3);
    LINE(w, "jmp @b%u", first + 2);
    label(w, first + 1);
    sequence(w, below(w->g, 3));
    label(w, first + 2);
}

static void loop(Writer *w)
{
    unsigned counter = w->temporaries++, top = new_labels(w);
    LINE(w, "%%t%u =w copy %u", counter, 2 + below(w->g, 4));
    label(w, top);
    sequence(w, 1 + below(w->g, 3));
    LINE(w, "%%t%u =w sub %%t%u, 1", counter, counter);
    LINE(w, "jnz %%t%u, @b%u, @b%u", counter, top, top + 1);
    label(w, top + 1);
}

static void grow_stack(Writer *w)
{
    LINE(w, "%%slot =l alloc16 %u", 16 + 16 * below(w->g, 300));
    LINE(w, "storel %%sum, %%slot");
}

static const struct {
    unsigned weight;
    void (*write)(Writer *w);
} kinds[] = {
    {8, compute}, {8, call_with_own_landing}, {4, if_else},    {5, call_with_shared_landing},
    {4, loop},    {1, call_in_loop},          {1, plain_call}, {1, grow_stack}};

static void sequence(Writer *w, unsigned most)
{
    w->nesting++;
    for (; most > 0 && w->nesting <= MOST_NESTING && w->statements_left-- > 0; most--)
        WEIGHTED(w->g, kinds, w->bias).write(w);
    w->nesting--;
}

/* ---- Functions ------------------------------------------------------------------------------ */

/* The early return tempts shrink-wrapping. */
static void begin_body(Writer *w)
{
    text_append(w->il, "(l %sum) {\n@start\n");
    LINE(w, "personality $%s", w->catches ? "eh_personality" : "__gcc_personality_v0");
    LINE(w, "%%slot =l alloc8 8");
    LINE(w, "%%word =w and %%sum, 3840");
    LINE(w, "jnz %%word, @body, @early\n@early\n\tret %%sum\n@body");
    LINE(w, "%%other =l copy 5");
    LINE(w, "storel 9, %%slot");
    for (unsigned i = 0; i < w->numbers; i++)
        LINE(w, "%%n%u =l add %%sum, %u", i, i);
    for (unsigned i = 0; i < REALS; i++)
        LINE(w, "%%d%u =d copy d_%u", i, i);
    if (w->vector)
        LINE(w, "%%lanes =%s splat %%sum", w->vector);
    if (w->collects)
        LINE(w, "%%object =r safepoint call $gc_new(l %%sum, r 0, r 0)");
}

static void write_callee(Writer *w)
{
    w->numbers = 1 + below(w->g, chance(w->g, 50) ? 3 : MOST_NUMBERS);
    w->catches = chance(w->g, 75);
    w->temporaries = 0;
    w->labels = 1;
    w->statements_left = 1 + (int)below(w->g, 20);
    text_add(w->il, "function l $%sf%u", w->prefix, w->function);
    begin_body(w);
    sequence(w, 10);
    digest(w, 60);
    LINE(w, "ret %%sum");
    label(w, 0);
    handle(w);
    text_append(w->il, "\tret %sum\n}\n");
}

static void write_entry(Writer *w)
{
    text_add(w->il, "export function l $p%" PRIu64 "(l %%sum) {\n@start\n", w->g->seed);
    LINE(w, "personality $eh_personality");
    for (unsigned i = 0; i < 4 * FUNCTIONS; i++) {
        LINE(w, "%%t0 =l safepoint call $%sf%u(l %%sum)", w->prefix, i % FUNCTIONS);
        LINE(w, "unwind @b%u, @b%u, 0", 2 * i, 2 * i + 1);
        label(w, 2 * i + 1);
        LINE(w, "%%t0 =l exception");
        LINE(w, "%%t0 =l call $eh_catch(l %%t0)");
        label(w, 2 * i);
        mix(w, 't', 0);
    }
    LINE(w, "%%t0 =l loadl $%strail", w->prefix);
    mix(w, 't', 0);
    text_append(w->il, "\tret %sum\n}\n");
}

void oracle_generate_throwing(Text *il, uint64_t seed)
{
    Writer w = {.g = zeroed(sizeof *w.g), .il = il, .collects = seed % 3 == 0};
    w.vector = seed % 2 ? NULL : seed % 4 ? "l2" : "l4";
    w.g->seed = w.g->state = seed;
    snprintf(w.prefix, sizeof w.prefix, "p%" PRIu64 "_", seed);
    for (size_t i = 0; i < LENGTH(kinds); i++)
        w.bias[i] = i < 2 ? 1 : below(w.g, 4);
    for (const char *at = helpers; *at; at++) {
        if (*at == '#')
            text_append(il, w.prefix);
        else
            text_add(il, "%c", *at);
    }
    text_add(il, "data $%strail = { l 0 }\n", w.prefix);
    for (; w.function < FUNCTIONS; w.function++)
        write_callee(&w);
    write_entry(&w);
    free(w.g);
}
