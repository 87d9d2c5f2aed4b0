/* Vectorising straight code.
 *
 *   PHIAL_TEST_RUNS=100000 PHIAL_TEST_SEED=0 opt.straight */
#include <stdio.h>
#include <string.h>

#include "opt/trial.h"
#include "oracle/text.h"
#include "regalloc/harness.h"

/* The code under trial follows START, in a function $f of its own. It reads at %a and %b, and
 * writes at %c; the argument chooses where those are, so they may overlap in any way. */
#define START                                                                                      \
    "export data $memory = align 16 { d d_1.5 d_-2.25 d_3e9 d_0.1 d_7 d_-0.3 d_11 d_1e-3 d_5 d_6 " \
    "d_-7.5 d_8 d_9 d_0.7 d_13 d_14 d_15 d_-16 d_17 d_18 d_19 d_20 d_21 d_22 }\n"                  \
    "export data $base = { l $memory }\n"                                                          \
    "noinline function l $digest() {\n@start\n@loop\n %i =l phi @start 0, @loop %j\n"              \
    " %h =l phi @start 0, @loop %n\n %p =l add $memory, %i\n %v =l loadl %p\n"                     \
    " %m =l mul %h, 1000003\n %n =l add %m, %v\n %j =l add %i, 8\n %more =w csltl %j, 192\n"       \
    " jnz %more, @loop, @end\n@end\n ret %n\n}\n" FUNCTION                                         \
    " %base =l loadl $base\n %i =l and %x, 3\n %i =l shl %i, 3\n %a =l add %base, %i\n"            \
    " %i =l and %x, 12\n %i =l shl %i, 1\n %b =l add %base, %i\n"                                  \
    " %i =l and %x, 112\n %i =l shr %i, 1\n %c =l add %base, %i\n"                                 \
    " %k =d swtof %w\n %r =l copy 0\n"
#define END " %h =l call $digest()\n %r =l add %r, %h\n ret %r\n}"

static char text[32768];

static void begin(void)
{
    strcpy(text, START);
}

/* Adds `code` for each of `count` lanes, with # as the lane's number and ~ as its offset. */
static void each(unsigned count, unsigned size, const char *code)
{
    char *end = text + strlen(text);
    for (unsigned lane = 0; lane < count; lane++)
        for (const char *c = code; *c; c++)
            end += *c == '#'   ? sprintf(end, "%u", lane)
                   : *c == '~' ? sprintf(end, "%u", lane * size)
                               : sprintf(end, "%c", *c);
}

static void add(const char *code)
{
    each(1, 0, code);
}

static void finish(void)
{
    add(END);
    try_il(text);
}

#define LOAD(name, type, op, base) " %p =l add %" base ", ~\n %" name "# =" type " " op " %p\n"
#define STORE(name, op, base) " %p =l add %" base ", ~\n " op " %" name "#, %p\n"
#define CHAIN " %m# =d mul %l#, %l#\n %n# =d sub %m#, %l#\n %u# =d mul %n#, %m#\n"
#define SCALE LOAD("u", "d", "loadd", "a") " %m# =d mul %u#, %k\n %v# =d add %m#, %u#\n"

static void pairs_of_doubles_become_vectors(void **state)
{
    (void)state;
    begin();
    each(2, 8, SCALE);
    each(2, 8, STORE("v", "stored", "c"));
    finish();
    assert_occurs(1, "=d2 load");
    assert_occurs(1, "=d2 splat");
    assert_occurs(1, "=d2 mul");
    assert_occurs(0, "=d mul");
    assert_occurs(0, "stored ");
}

static void only_plain_memory_is_vectorised(void **state)
{
    (void)state;
    begin();
    each(2, 8, SCALE);
    each(2, 8, STORE("v", "stored", "c"));
    add(END);
    const phial_options refusing[] = {
        {.target = "amd64_sysv"},
        {.target = "amd64_sysv", .aggressive = true, .disable = "slp"},
        {.target = "amd64_sysv", .aggressive = true, .cpu = "no-vectors"},
        {.target = "rv64", .aggressive = true}};
    for (size_t i = 0; i < LENGTH(refusing); i++) {
        optimise_with(refusing[i], text);
        assert_occurs(2, "stored ");
    }
    optimise_with((phial_options){.target = "arm64", .aggressive = true}, text);
    assert_occurs(1, "=d2 mul");
}

static void an_update_in_place_passes_its_own_stores(void **state)
{
    (void)state;
    begin();
    each(2, 8, SCALE STORE("v", "stored", "a"));
    finish();
    assert_occurs(1, "=d2 load");
    assert_occurs(0, "stored ");
}

static void nothing_passes_what_may_overlap_it(void **state)
{
    (void)state;
    begin();
    each(2, 8, SCALE STORE("v", "stored", "c"));
    finish();
    assert_occurs(0, "=d2");

    /* The first store and the last load would pass each other half way. */
    begin();
    add(" %s =d add %k, %k\n stored %s, %a\n %a8 =l add %a, 8\n %u0 =d loadd %b\n"
        " stored %s, %a8\n %b8 =l add %b, 8\n %u1 =d loadd %b8\n");
    each(2, 8, " %m# =d mul %u#, %u#\n %v# =d add %m#, %u#\n" STORE("v", "stored", "c"));
    finish();
    assert_occurs(0, "=d2 load");
}

static void nothing_passes_a_call(void **state)
{
    (void)state;
    begin();
    each(2, 8, SCALE " %r =l call $digest()\n");
    each(2, 8, STORE("v", "stored", "c"));
    finish();
    assert_occurs(0, "=d2 load");
}

static void what_was_stored_in_parts_is_not_loaded_whole(void **state)
{
    (void)state;
    begin();
    add(" %q =l add %a, 12\n storew %w, %q\n");
    each(2, 8, SCALE);
    each(2, 8, STORE("v", "stored", "c"));
    finish();
    assert_occurs(0, "=d2 load");
}

static void fields_of_any_sizes_are_copied_and_set(void **state)
{
    (void)state;
#define FIELDS(base)                                                                               \
    " %p4 =l add %" base ", 4\n %p6 =l add %" base ", 6\n %p8 =l add %" base ", 8\n"
    begin();
    add(FIELDS("a") " %t =w loadw %a\n %u =w loaduh %p4\n %v =w loadsh %p6\n %y =d loadd %p8\n");
    add(FIELDS("c") " storew %t, %c\n stored %y, %p8\n storeh %u, %p4\n storeh %v, %p6\n");
    finish();
    assert_occurs(1, "store");
    begin();
    add(FIELDS("c") " stores s_2.5, %c\n storew -7, %p4\n stored d_3, %p8\n");
    finish();
    assert_occurs(1, "store");
}

static void narrow_lanes_take_the_low_bits(void **state)
{
    (void)state;
    begin();
    each(16, 1,
         LOAD("u", "w", "loadsb", "a") LOAD("v", "w", "loadub", "b") " %s# =w sub %u#, %v#\n");
    each(16, 1, STORE("s", "storeb", "c"));
    add(" %r =l extsw %s3\n");
    finish();
    assert_occurs(1, "=b16 sub");
    assert_occurs(1, "=w sub");

    begin();
    each(8, 2, LOAD("u", "w", "loaduh", "a") " %t# =w add %u#, %w\n %s# =w shr %t#, 1\n");
    each(8, 2, STORE("s", "storeh", "c"));
    finish();
    assert_occurs(0, "=h8 shr");
}

static void a_lane_is_extracted_or_kept_for_its_other_users(void **state)
{
    (void)state;
#define CUBE SCALE " %y# =d mul %v#, %v#\n %z# =d div %y#, %k\n"
    begin();
    each(2, 8, CUBE);
    each(2, 8, STORE("z", "stored", "c"));
    add(" %r =l cgtd %y1, %k\n");
    finish();
    assert_occurs(1, "extractd2");
    assert_occurs(0, "=d mul");

    begin();
    each(2, 8, LOAD("u", "d", "loadd", "a") " %m# =d mul %u#, %k\n %t# =l cgtd %m0, %k\n");
    each(2, 8, " %v# =d add %m#, %u#\n %y# =d mul %v#, %v#\n %z# =d div %y#, %k\n");
    each(2, 8, STORE("z", "stored", "c"));
    add(" %r =l copy %t0\n");
    finish();
    assert_occurs(0, "extract");
    assert_occurs(1, "=d mul");
    assert_occurs(1, "=d2 div");
}

static void scattered_values_are_stored_as_they_are(void **state)
{
    (void)state;
    begin();
    each(4, 12, LOAD("u", "w", "loadw", "a") " %v# =w add %u#, %w\n");
    each(4, 4, STORE("v", "storew", "c"));
    finish();
    assert_occurs(4, "storew ");
}

static void sums_of_integers_are_reduced(void **state)
{
    (void)state;
    begin();
    each(17, 4, LOAD("u", "w", "loadw", "a") " %w =w add %w, %u#\n");
    add(" %r =l extuw %w\n");
    finish();
    assert_occurs(4, "=w4 load");
    assert_occurs(1, "reduceaddw4");

    begin();
    each(16, 8, LOAD("u", "d", "loadd", "a") " %k =d add %k, %u#\n");
    add(" %r =l cast %k\n");
    finish();
    assert_occurs(0, "=d2");
}

static void selections_take_in_their_comparisons(void **state)
{
    (void)state;
    static const struct {
        const char *code, *made;
    } cases[] = {
        {" %t =w cltd %u#, %k\n %v# =d select %t, %u#, %k\n", "pmin"},
        {" %t =w cgtd %u#, %k\n %v# =d select %t, %u#, %k\n", "pmax"},
        {" %t =w cgtd %u#, %k\n %v# =d select %t, %k, %u#\n", "pmin"},
        {" %t =w cled %u#, %k\n %v# =d select %t, %u#, %k\n", "blend"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        begin();
        each(2, 8, LOAD("l", "d", "loadd", "a") CHAIN);
        each(2, 8, cases[i].code);
        each(2, 8, STORE("v", "stored", "c"));
        add(END);
        check_results(text);
        optimise_with((phial_options){.target = "arm64", .aggressive = true}, text);
        assert_occurs(1, cases[i].made);
    }
}

static void narrow_loads_are_extended_in_a_vector(void **state)
{
    (void)state;
    begin();
    each(8, 2, LOAD("u", "w", "loadsh", "a") " %v# =w xor %u#, %w\n");
    each(8, 4, STORE("v", "storew", "c"));
    finish();
    assert_occurs(2, "=w4 widenlow");
    assert_occurs(0, "loadsh");
}

static void add_quarter_round(unsigned a, unsigned b, unsigned c, unsigned d)
{
    static const unsigned counts[] = {16, 12, 8, 7};
    for (unsigned step = 0; step < 4; step++) {
        unsigned x = step % 2 ? c : a, y = step % 2 ? d : b, z = step % 2 ? b : d;
        sprintf(text + strlen(text),
                " %%s%u =w add %%s%u, %%s%u\n %%t =w xor %%s%u, %%s%u\n %%u =w shl %%t, %u\n"
                " %%t =w shr %%t, %u\n %%s%u =w or %%t, %%u\n",
                x, x, y, z, x, counts[step], 32 - counts[step], z);
    }
}

/* With SSE2 or NEON, each round would wait longer for the last than the scalars take. */
static void a_cipher_is_vectorised_where_rotations_are_quick(void **state)
{
    (void)state;
    begin();
    each(16, 4, LOAD("s", "w", "loadw", "a"));
    add(" %n =w and %w, 7\n@round\n");
    for (unsigned skew = 0; skew < 2; skew++)
        for (unsigned i = 0; i < 4; i++)
            add_quarter_round(i, 4 + (i + skew) % 4, 8 + (i + 2 * skew) % 4,
                              12 + (i + 3 * skew) % 4);
    add(" %n =w sub %n, 1\n %more =w csgtw %n, 0\n jnz %more, @round, @done\n@done\n");
    each(16, 4, STORE("s", "storew", "c"));
    finish();
    assert_occurs(0, "=w4 phi");
    optimise_with((phial_options){.target = "arm64", .aggressive = true}, text);
    assert_occurs(0, "=w4 phi");
    optimise_with((phial_options){.target = "amd64_sysv", .cpu = "x86-64-v3", .aggressive = true},
                  text);
    assert_occurs(4, "=w4 phi");
    assert_occurs_in("round", 8, "=w4 add");
    assert_occurs(0, "rotr");
}

/* ---- Random graphs -------------------------------------------------------------------------- */

enum { MOST_ROWS = 14, MOST_LANES = 16, MOST_LINE = 200, NUM_CARRIED = 2, DEFAULT_RUNS = 100 };

static const struct lanes {
    unsigned size;
    const char *type, *load, *store, *test, *ops[6];
} all_lanes[] = {
    {1, "w", "loadsb", "storeb", "csltw", {"add", "sub", "xor", "and", "or", "add"}},
    {2, "w", "loaduh", "storeh", "cultw", {"add", "sub", "xor", "mul", "or", "add"}},
    {4, "w", "loadw", "storew", "csgew", {"add", "sub", "xor", "mul", "or", "add"}},
    {4, "w", "loadsb", "storew", "cugtw", {"add", "sub", "xor", "and", "xor", "add"}},
    {8, "l", "loadl", "storel", "cnel", {"add", "sub", "xor", "and", "xor", "add"}},
    {8, "d", "loadd", "stored", "cged", {"add", "sub", "mul", "add", "sub", "add"}},
};

/* A row is one statement for each lane. It reads earlier rows, whose lanes it may turn. */
struct row {
    enum { LOADS, COMPUTES, SELECTS, STORES } kind;
    unsigned op, base, offset, sources[2], turns[2];
};

static uint64_t random_state;

static unsigned below(unsigned bound)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(random_state >> 33) % bound;
}

static unsigned random_source(const struct row *rows, unsigned count)
{
    unsigned source = below(2) ? count - 1 : below(count);
    while (rows[source].kind == STORES)
        source--;
    return source;
}

/* One lane in a while differs from the others, or is also wanted by scalar code. */
static void add_lane(const struct lanes *l, const struct row *rows, unsigned n, unsigned lane)
{
    const struct row *row = &rows[n];
    unsigned count = 16 / l->size;
    unsigned step = row->kind == LOADS && strcmp(l->load, "loadsb") == 0 ? 1 : l->size;
    char x[32], y[32], *end = text + strlen(text);
    sprintf(x, "%%v%u.%u", row->sources[0], (lane + row->turns[0]) % count);
    sprintf(y, "%%v%u.%u", row->sources[1], (lane + row->turns[1]) % count);
    if (row->kind == LOADS || row->kind == STORES)
        end +=
            sprintf(end, " %%p =l add %%%c, %u\n", "abc"[row->base], row -> offset + lane * step);
    if (row->kind == STORES) {
        sprintf(end, " %s %s, %%p\n", l->store, x);
        return;
    }
    if (row->kind == SELECTS)
        end += sprintf(end, " %%t =w %s %s, %s\n", l->test, x, y);
    end += sprintf(end, " %%v%u.%u =%s ", n, lane, l->type);
    end += row->kind == LOADS ? sprintf(end, "%s %%p\n", l->load)
           : row->kind == SELECTS
               ? sprintf(end, "select %%t, %s, %s\n", y, x)
               : sprintf(end, "%s %s, %s\n", l->ops[below(20 * count) ? row->op : below(6)], x, y);
    if (below(12 * count) == 0)
        sprintf(end, " %%e =l %s %%v%u.%u, %s\n %%r =l add %%r, %%e\n", l->test, n, lane,
                row->kind == LOADS ? "%zero" : x);
}

/* Mostly row by row, but a lane may run ahead wherever its operands are there. */
static void add_rows(const struct lanes *l, const struct row *rows, unsigned first, unsigned end)
{
    unsigned count = 16 / l->size, next[MOST_LANES] = {0}, disorder = below(3);
    for (unsigned lane = 0; lane < count; lane++)
        next[lane] = first;
    for (unsigned left = count * (end - first); left > 0;) {
        unsigned lane = below(count);
        for (unsigned other = 0; other < count && below(4) >= disorder; other++)
            lane = next[other] < next[lane] ? other : lane;
        const struct row *row = &rows[next[lane]];
        if (next[lane] == end || next[(lane + row->turns[0]) % count] <= row->sources[0] ||
            next[(lane + row->turns[1]) % count] <= row->sources[1])
            continue;
        add_lane(l, rows, next[lane]++, lane);
        left--;
    }
}

/* The first rows are loaded before the others, which may make a loop that carries them round. */
static void make_random_graph(void)
{
    const struct lanes *l = &all_lanes[below(LENGTH(all_lanes))];
    struct row rows[MOST_ROWS + 1] = {{.kind = LOADS}, {.kind = LOADS, .base = 1, .offset = 16}};
    unsigned count = NUM_CARRIED + 2 + below(MOST_ROWS - NUM_CARRIED - 1);
    for (unsigned n = NUM_CARRIED; n < count; n++) {
        unsigned kind = n + 1 == count ? 0 : below(12);
        struct row *row = &rows[n];
        row->kind = kind < 2 ? STORES : kind < 4 ? LOADS : kind < 5 ? SELECTS : COMPUTES;
        row->op = below(6);
        row->base = row->kind == STORES && below(4) ? 2 : below(3);
        row->offset = 16 * below(6);
        row->offset += below(8) ? 0 : 8;
        for (unsigned k = 0; k < 2; k++) {
            row->sources[k] = random_source(rows, n);
            row->turns[k] = below(5) ? 0 : below(4);
        }
    }
    begin();
    sprintf(text + strlen(text), " %%zero =%s copy 0\n %%n =w and %%w, 3\n", l->type);
    for (unsigned n = 0; n < NUM_CARRIED; n++)
        for (unsigned lane = 0; lane < 16 / l->size; lane++)
            add_lane(l, rows, n, lane);
    add("@round\n");
    add_rows(l, rows, NUM_CARRIED, count - 1);
    if (below(2)) {
        for (unsigned n = 0; n < NUM_CARRIED; n++) {
            char code[MOST_LINE];
            sprintf(code, " %%v%u.# =%s copy %%v%u.#\n", n, l->type,
                    random_source(rows, count - 1));
            each(16 / l->size, 0, code);
        }
        add(" %n =w sub %n, 1\n %more =w csgtw %n, 0\n jnz %more, @round, @done\n@done\n");
    }
    add_rows(l, rows, count - 1, count);
    add(END);
}

static bool has_vectors(void)
{
    static const char *const types[] = {"=b16", "=h8", "=w4", "=l2", "=d2"};
    for (size_t i = 0; i < LENGTH(types); i++)
        if (occurrences(types[i]))
            return true;
    return false;
}

static void random_graphs_give_the_same_results(void **state)
{
    (void)state;
    struct seeds seeds = test_seeds(DEFAULT_RUNS);
    uint64_t vectorised = 0;
    for (uint64_t seed = seeds.first; seed != seeds.end; seed++) {
        random_state = seed;
        make_random_graph();
        phial_options options = {.aggressive = true, .check = true};
        for (unsigned i = 0; i < 4; i++) {
            options.cpu = i % 2 ? "baseline" : NULL;
            check_result_at(options, text, below(128));
        }
        optimise_with((phial_options){.target = "arm64", .aggressive = true}, text);
        vectorised += has_vectors();
    }
    assert_in_range(vectorised, (seeds.end - seeds.first) / 4, UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_of_doubles_become_vectors),
        cmocka_unit_test(only_plain_memory_is_vectorised),
        cmocka_unit_test(an_update_in_place_passes_its_own_stores),
        cmocka_unit_test(nothing_passes_what_may_overlap_it),
        cmocka_unit_test(nothing_passes_a_call),
        cmocka_unit_test(what_was_stored_in_parts_is_not_loaded_whole),
        cmocka_unit_test(fields_of_any_sizes_are_copied_and_set),
        cmocka_unit_test(narrow_lanes_take_the_low_bits),
        cmocka_unit_test(a_lane_is_extracted_or_kept_for_its_other_users),
        cmocka_unit_test(scattered_values_are_stored_as_they_are),
        cmocka_unit_test(sums_of_integers_are_reduced),
        cmocka_unit_test(selections_take_in_their_comparisons),
        cmocka_unit_test(narrow_loads_are_extended_in_a_vector),
        cmocka_unit_test(a_cipher_is_vectorised_where_rotations_are_quick),
        cmocka_unit_test(random_graphs_give_the_same_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
