/* A whole random program: its types, its data, its functions and its entry. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "generator.h"
#include "vectors.h"

enum { LARGEST_AGGREGATE = 64, STATE_SIZE = 128 };

static unsigned aligned(unsigned offset, unsigned align)
{
    return (offset + align - 1) & -align;
}

/* Adds one struct body, or one arm of a union, to `type`. */
static void write_members(Generator *g, Text *il, Aggregate *type, const char *letters)
{
    unsigned offset = 0;
    text_append(il, "{");
    for (unsigned members = 1 + below(g, 4); members > 0; members--) {
        char letter = letter_of(g, letters);
        Aggregate member = {0, bytes_of(letter), bytes_of(letter), 1, {{0, letter}}};
        Term name = term(0, "%c", letter);
        if (g->aggregate_count > 0 && chance(g, 15)) {
            member = g->aggregates[below(g, g->aggregate_count)];
            name = term(0, ":t%u", member.number);
        }
        unsigned count = chance(g, 75) ? 1 : 2 + below(g, 3), start = aligned(offset, member.align);
        if (start + count * member.size > LARGEST_AGGREGATE ||
            type->leaf_count + count * member.leaf_count > MOST_LEAVES)
            continue;
        text_add(il, " %s %u,", name.text, count);
        for (offset = start; count > 0; count--, offset += member.size) {
            for (unsigned i = 0; i < member.leaf_count; i++) {
                type->leaves[type->leaf_count] = member.leaves[i];
                type->leaves[type->leaf_count++].offset += offset;
            }
        }
        type->align = member.align > type->align ? member.align : type->align;
    }
    type->size = offset > type->size ? offset : type->size;
    text_append(il, " }");
}

/* The names of types recur from program to program; a later definition hides the earlier. */
static void write_type(Generator *g, Text *il)
{
    static const char *const palettes[] = {"bhwlsd", "bhwlsd", "wl", "s", "d",
                                           "sd",     "b",      "ws", "ld"};
    Aggregate type = {.number = g->aggregate_count, .align = chance(g, 10) ? 8U << below(g, 2) : 1};
    const char *letters = ONE_OF(g, palettes);
    unsigned form = below(g, 100);
    Text body = {0};
    if (form < 8) {
        type.size = type.leaf_count = 1 + below(g, MOST_LEAVES);
        for (unsigned i = 0; i < type.size; i++)
            type.leaves[i] = (struct Leaf){i, 'b'};
        text_add(&body, "align %u { %u }", type.align, aligned(type.size, type.align));
    } else {
        if (type.align > 1)
            text_add(&body, "align %u ", type.align);
        unsigned arms = form < 25 ? 2 : 1;
        text_append(&body, arms > 1 ? "{" : "");
        for (unsigned i = 0; i < arms; i++)
            write_members(g, &body, &type, letters);
        text_append(&body, arms > 1 ? "}" : "");
    }
    type.size = aligned(type.size, type.align);
    if (type.leaf_count > 0) {
        text_add(il, "type :t%u = %s\n", type.number, text_string(&body));
        g->aggregates[g->aggregate_count++] = type;
    }
    text_free(&body);
}

/* A watched region fills a page. */
static void write_data(Generator *g, Text *il, const char *linkage, Region region)
{
    text_add(il, "%sdata %s = align %u {", linkage, region.base.text,
             region.is_watched ? PAGE_BYTES : region.align);
    for (unsigned offset = 0; offset < region.size;) {
        char type = any_type(g);
        if (offset + bytes_of(type) > region.size || chance(g, 15))
            type = letter_of(g, offset + 1 < region.size ? "bh" : "b");
        Term item = chance(g, 50) ? any_constant(g, type) : integer(type, random_bits(g));
        text_add(il, " %c %s,", type, item.text);
        offset += bytes_of(type);
    }
    if (region.is_watched)
        text_add(il, " z %u", PAGE_BYTES - region.size);
    text_append(il, " }\n");
    if (strstr(linkage, "thread"))
        region.base = term('l', "%sthread %s", chance(g, 30) ? "extern " : "", region.base.text);
    region.is_whole = true;
    add_region(g, region);
}

/* The data that the host watches, and that the tempting statements use. */
static void write_host_data(Generator *g, Text *il)
{
    for (unsigned page = 0; page < POLLED_PAGE; page++)
        write_data(
            g, il, page == EXPORTED_PAGE ? "export " : "",
            (Region){term('l', "%s", page_names[page]), WATCHED_BYTES, 16, .is_watched = true});
    for (unsigned page = POLLED_PAGE; page < WATCHED_PAGES; page++)
        text_add(il, "export data %s = align %u { z %u }\n", page_names[page], PAGE_BYTES,
                 PAGE_BYTES);
    text_add(il, "export data $watched = { l %s, l %s, l %s, l %s }\n", page_names[0],
             page_names[1], page_names[2], page_names[3]);
    text_add(il, "export data $zeros = { z 64 }\n%sdata $link = { z 8 }\n",
             chance(g, 50) ? "export " : "");
    for (unsigned i = 0; i < 2; i++)
        text_add(il, "%sdata %s = { z 8 }\n", chance(g, 50) ? "export " : "",
                 global(g, "spare", i).text);
}

static void write_globals(Generator *g, Text *il)
{
    if (g->is_traced)
        write_host_data(g, il);
    else
        write_data(g, il, "export ", (Region){global(g, "state", 0), STATE_SIZE, .align = 16});
    unsigned size = chance(g, 15) ? LARGE_SIZE : 8 + 8 * below(g, 8);
    /* The monitor's stack is no place for the library's own code, which finds thread-local data. */
    write_data(g, il, chance(g, 15) && !g->is_traced ? "thread " : "",
               (Region){global(g, "state", 1), size, .align = 8});
    write_data(g, il, chance(g, 30) ? "export readonly " : "",
               (Region){global(g, "table", 0), TABLE_SIZE, 8, .is_read_only = true});
    g->global_count = g->scope.region_count;
}

/* The entry calls the last function, and returns the total with all of the writable data in it, but
 * for what a host can see. */
static void write_entry(Generator *g, Text *il)
{
    Term total = global(g, "total", 0), note = global(g, "note", 0);
    text_add(il, "data %s = { z 8 }\ndata %s = { z 8 }\nexport data %s = { l %s }\n", total.text,
             global(g, "cell", 0).text, global(g, "hook", 0).text, note.text);
    text_add(il,
             "function %s(l %%value) {\n@start\n\t%%old =l loadl %s\n"
             "\t%%sum =l add %%old, %%value\n\t%%high =l shr %%sum, 29\n"
             "\t%%mixed =l xor %%sum, %%high\n\t%%new =l mul %%mixed, 2685821657736338717\n"
             "\tstorel %%new, %s\n\tret\n}\n",
             note.text, total.text, total.text);
    text_add(il, "function %s() {\n@start\n\tcall $abort()\n\thlt\n}\n", global(g, "fail", 0).text);
    Term entry = g->is_traced ? term('l', "$entry") : term('l', "$p%" PRIu64, g->seed);
    text_add(il,
             "export function l %s(l %%argument) {\n@start\n"
             "\t%%result =l call %s(l %%argument)\n\tcall %s(l %%result)\n",
             entry.text, g->functions[g->function_count - 1].symbol.text, note.text);
    for (unsigned i = 0; i < g->global_count; i++) {
        if (g->regions[i].is_read_only || g->regions[i].is_watched)
            continue;
        text_add(il,
                 "\t%%at =l copy 0\n@data%u\n\t%%address =l add %s, %%at\n"
                 "\t%%item =l loadl %%address\n\tcall %s(l %%item)\n\t%%at =l add %%at, 8\n"
                 "\t%%more =w cultl %%at, %u\n\tjnz %%more, @data%u, @done%u\n@done%u\n",
                 i, g->regions[i].base.text, note.text, g->regions[i].size, i, i, i);
    }
    text_add(il, "\t%%total =l loadl %s\n\tret %%total\n}\n", total.text);
}

void choose_biases(Generator *g, unsigned *bias)
{
    static const unsigned factors[] = {0, 1, 2, 2, 2, 2, 4, 10};
    bias[0] = 2;
    for (unsigned i = 1; i < MOST_CHOICES; i++)
        bias[i] = ONE_OF(g, factors);
}

Generator *new_generator(uint64_t seed)
{
    static const unsigned float_percents[] = {0, 0, 10, 20, 30, 70};
    Generator *g = zeroed(sizeof *g);
    g->seed = g->state = seed;
    g->state = random_bits(g);
    choose_biases(g, g->statement_bias);
    choose_biases(g, g->expression_bias);
    g->float_percent = ONE_OF(g, float_percents);
    g->constant_percent = 15 + below(g, 40);
    g->location_percent = chance(g, 15) ? 40 : 0;
    return g;
}

void free_generator(Generator *g)
{
    free(g->blocks);
    free(g->known);
    free(g->regions);
    free(g->variables);
    free(g);
}

/* Frees the generator. */
static void write_program(Generator *g, Text *il)
{
    if (g->location_percent) {
        text_append(il, "dbgfile \"random\"\n");
        write_debug_types(il);
    }

    for (unsigned count = below(g, MOST_AGGREGATES + 1); count > 0; count--)
        write_type(g, il);
    if (g->vector_percent)
        write_vector_aggregates(g, il);
    write_globals(g, il);
    if (g->is_traced)
        write_small_callees(g, il);

    /* Callers come after their callees, or all before. */
    Text functions[MOST_FUNCTIONS] = {{0}};
    unsigned count = 1 + below(g, chance(g, 20) ? MOST_FUNCTIONS : 4);
    if (g->vector_percent)
        count = 1 + (count > 3);
    for (unsigned i = 0; i < count; i++)
        write_function(g, &functions[i], i == count - 1);
    bool is_reversed = chance(g, 30);
    for (unsigned i = 0; i < count; i++) {
        Text *function = &functions[is_reversed ? count - 1 - i : i];
        text_append(il, text_string(function));
        text_free(function);
        if (g->functions[i].has_pointer)
            text_add(il, "%sdata %s = { l %s }\n", chance(g, 50) ? "export " : "",
                     global(g, "pointer", i).text, g->functions[i].symbol.text);
    }
    write_entry(g, il);
    free_generator(g);
}

void oracle_generate(Text *il, uint64_t seed)
{
    write_program(new_generator(seed), il);
}

void oracle_generate_vectors(Text *il, uint64_t seed)
{
    static const unsigned wide_percents[] = {0, 30, 50, 100};
    Generator *g = new_generator(seed);
    g->vector_percent = 40 + below(g, 40);
    g->wide_percent = ONE_OF(g, wide_percents);
    write_program(g, il);
}

void oracle_generate_traced(Text *il, uint64_t seed, unsigned promises)
{
    Generator *g = new_generator(seed);
    g->is_traced = true;
    g->promises = promises;
    g->may_trap = chance(g, 25);
    g->temptation_percent = 15 + below(g, 50);
    choose_biases(g, g->temptation_bias);
    write_program(g, il);
}

Generate *oracle_generator_named(const char *kind)
{
    static const struct {
        const char *kind;
        Generate *generate;
    } generators[] = {{"collected", oracle_generate_collected},
                      {"throwing", oracle_generate_throwing},
                      {"vectors", oracle_generate_vectors},
                      {"loops", oracle_generate_loop},
                      {"groups", oracle_generate_group}};
    for (size_t i = 0; i < LENGTH(generators); i++)
        if (strcmp(kind, generators[i].kind) == 0)
            return generators[i].generate;
    return NULL;
}

void oracle_generate_main(Text *il, uint64_t first, uint64_t count)
{
    text_append(il,
                "data $line = { b \"%lu %lx\\n\", b 0 }\nexport function w $main() {\n@start\n");
    for (uint64_t seed = first; seed - first < count; seed++)
        text_add(il,
                 "\t%%sum =l call $p%" PRIu64 "(l %" PRIu64 ")\n"
                 "\tcall $printf(l $line, ..., l %" PRIu64 ", l %%sum)\n\tcall $fflush(l 0)\n",
                 seed, ORACLE_ARGUMENT, seed);
    text_append(il, "\tret 0\n}\n");
}
