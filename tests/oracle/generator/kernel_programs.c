/* A kernel's whole program: the choice of its shape, its data, and the entry that calls it. The
 * entry takes each call's arguments from a row of a table, so they say nothing to the compiler. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "kernels.h"

enum {
    MOST_TRIPS = 150,
    MOST_SWEPT_TRIPS = 72,
    MARGIN = 32,        /* around what is written, that is checked too */
    GUARD_BYTES = 16384 /* a multiple of the size of a page */
};

/* ---- The shape ------------------------------------------------------------------------------ */

static unsigned choose_pool(Kernel *k, char type)
{
    Generator *g = k->g;
    for (unsigned i = 0; i < k->pool_count; i++) {
        char held = k->pools[i].type;
        if ((held == type || (!is_floating(held) && !is_floating(type))) && chance(g, 70))
            return i;
    }
    unsigned place = below(g, 10);
    k->pools[k->pool_count] = (Pool){type, place < 4                        ? IN_DATA
                                           : (place < 8) != k->is_backwards ? ENDS_AT_GUARD
                                                                            : STARTS_AT_GUARD};
    return k->pool_count++;
}

static void choose_arrays(Kernel *k)
{
    static const char *const palettes[] = {"b",  "b",  "h",  "h",  "w",    "w",     "l",
                                           "s",  "d",  "bh", "bw", "hw",   "wl",    "ws",
                                           "sd", "wd", "ld", "bs", "bhwl", "bhwlsd"};
    static const int strides[] = {-1, -1, -1, 2, 2, 2, 3, 4, 0, -2};
    Generator *g = k->g;
    static const char *const narrow_palettes[] = {"b", "h", "bh", "bhw", "bbhhwl"};
    const char *palette = k->is_dense ? ONE_OF(g, narrow_palettes) : ONE_OF(g, palettes);
    bool is_signed = chance(g, 45), is_walked = chance(g, 30);
    unsigned strided_percent = chance(g, 75) ? 0 : 50;
    k->array_count = 1 + below(g, MOST_ARRAYS - 1);
    bool has_bounded = k->is_loop && k->step == 1 && chance(g, 8);
    k->array_count += has_bounded;
    for (Array *array = k->arrays; array != k->arrays + k->array_count; array++) {
        array->type = letter_of(g, palette);
        array->pool = choose_pool(k, array->type);
        array->stride = chance(g, strided_percent) ? ONE_OF(g, strides) : 1;
        if (k->copies > 16)
            array->stride = array->stride < 0 ? -1 : 1;
        array->is_signed = is_signed != chance(g, k->is_dense ? 25 : 12);
        array->is_walked = k->is_loop && array->stride && is_walked != chance(g, 10);
        array->is_reloaded = k->is_loop && chance(g, 5);
        if (k->pools[array->pool].place == IN_DATA && chance(g, 50))
            array->fixed_offset = POOL_BYTES / 2 + bytes_of(array->type) * below(g, 9);
    }
    k->arrays[k->array_count - 1].is_bounded = has_bounded;
}

static void choose_trips(Kernel *k)
{
    Generator *g = k->g;
    k->most_trips = MOST_TRIPS;
    for (const Array *array = k->arrays; array != k->arrays + k->array_count; array++) {
        unsigned pass = k->step * (unsigned)abs(array->stride) * bytes_of(array->type);
        if (pass * k->most_trips > MOST_TRAVEL)
            k->most_trips = MOST_TRAVEL / pass;
    }
    k->least_trips = chance(g, 15);
    if (!k->is_loop)
        k->least_trips = k->most_trips = 1;
    else if (chance(g, 15))
        k->least_trips = k->most_trips = 1 + below(g, k->most_trips);
}

static void choose_shape(Kernel *k)
{
    static const unsigned odd_percents[] = {0, 0, 0, 0, 3, 15};
    static const unsigned copies[] = {2, 2, 2, 3, 4,  4,  4,  4,          5,
                                      6, 8, 8, 8, 12, 16, 16, MOST_COPIES};
    Generator *g = k->g;
    choose_biases(g, k->statement_bias);
    choose_biases(g, k->expression_bias);
    k->is_dense = k->is_loop && chance(g, 40);
    k->odd_percent = k->is_dense ? 0 : ONE_OF(g, odd_percents);
    k->reuse_percent = chance(g, 60) ? 10 : 35;
    k->counter_type = letter_of(g, "wl");
    k->ordering = letter_of(g, "ssun");
    k->step = k->copies = 1;
    if (!k->is_loop) {
        k->copies = ONE_OF(g, copies);
    } else {
        k->is_backwards = chance(g, 25);
        k->origin = chance(g, 60) ? AT_ZERO : chance(g, 50) ? AT_SMALL : NEAR_WRAP;
        if (chance(g, 16))
            k->step = 2 + below(g, 3);
        if (chance(g, 75))
            k->copies = k->step;
    }
    k->sum_count = chance(g, k->is_loop ? 55 : 80) ? 0 : 1 + below(g, 1 + below(g, MOST_SUMS));
    k->has_sum_per_copy = k->is_loop && k->copies > 1 && chance(g, 50);
    if (k->has_sum_per_copy)
        k->sum_count = k->copies;
    choose_arrays(k);
    choose_trips(k);
}

/* ---- The calls ------------------------------------------------------------------------------ */

/* Bytes from `low` up to `high`. */
typedef struct Extent {
    int low, high;
} Extent;

static int clamp(int value, int least, int most)
{
    return value < least ? least : value > most ? most : value;
}

static void include(Extent *extent, int low, int high)
{
    extent->low = low < extent->low ? low : extent->low;
    extent->high = high > extent->high ? high : extent->high;
}

/* What a call may access, from the array's base. */
static Extent extent_of(const Kernel *k, const Array *array, unsigned first, unsigned trips)
{
    int size = (int)bytes_of(array->type);
    Extent extent = {0, (int)array->scattered * size};
    for (unsigned end = 0; end < 2 && trips > 0 && array->is_used; end++) {
        int at = (int)(first + end * (trips - 1) * k->step) * array->stride;
        include(&extent, (at + array->low) * size, (at + array->high + 1) * size);
    }
    return extent;
}

/* The arrays of one call. */
typedef struct Placing {
    int bases[MOST_ARRAYS];
    Extent extents[MOST_ARRAYS];
    bool is_placed[MOST_ARRAYS];
} Placing;

static bool collides(const Kernel *k, const Placing *p, unsigned i, int base)
{
    for (unsigned j = 0; j < k->array_count; j++)
        if (p->is_placed[j] && k->arrays[j].pool == k->arrays[i].pool &&
            base + p->extents[i].low < p->bases[j] + p->extents[j].high &&
            p->bases[j] + p->extents[j].low < base + p->extents[i].high)
            return true;
    return false;
}

/* Close to another array's start, or touching one of its ends. */
static int base_near(Kernel *k, const Placing *p, unsigned i, unsigned other)
{
    Generator *g = k->g;
    int size = (int)bytes_of(k->arrays[i].type), base = p->bases[other];
    int reach = chance(g, 50) ? 2 : chance(g, 60) ? 9 : 70;
    if (chance(g, 25))
        base += chance(g, 50) ? p->extents[other].high - p->extents[i].low
                              : p->extents[other].low - p->extents[i].high;
    base += !is_floating(k->arrays[i].type) && chance(g, 10);
    return base + size * ((int)below(g, 2 * (unsigned)reach + 1) - reach);
}

static int choose_base(Kernel *k, const Placing *p, unsigned i, bool overlaps)
{
    Generator *g = k->g;
    const Array *array = &k->arrays[i];
    int least = -p->extents[i].low, most = POOL_BYTES - p->extents[i].high;
    int size = (int)bytes_of(array->type);
    for (unsigned j = 0; overlaps && j < k->array_count; j++)
        if (p->is_placed[j] && k->arrays[j].pool == array->pool && chance(g, 70))
            return clamp(base_near(k, p, i, j), least, most);
    int base = k->pools[array->pool].place == STARTS_AT_GUARD ? least : most;
    for (int tries = overlaps ? -1 : 0; tries < 0 || (tries < 8 && collides(k, p, i, base));
         tries++)
        base = least + size * (int)below(g, (unsigned)((most - least) / size + 1));
    return base;
}

static void write_places(Kernel *k, Text *il, unsigned first, unsigned trips, unsigned bound)
{
    Generator *g = k->g;
    Placing p = {0};
    for (unsigned i = 0; i < k->array_count; i++) {
        const Array *array = &k->arrays[i];
        p.extents[i] = extent_of(k, array, first, array->is_bounded ? bound : trips);
        p.bases[i] = (int)array->fixed_offset;
        p.is_placed[i] = array->fixed_offset;
    }
    bool overlaps = chance(g, 40);
    for (unsigned n = 0, start = below(g, k->array_count); n < k->array_count; n++) {
        unsigned i = (start + n) % k->array_count;
        if (!p.is_placed[i])
            p.bases[i] = choose_base(k, &p, i, overlaps);
        p.is_placed[i] = true;
    }
    for (unsigned i = 0; i < k->array_count; i++) {
        int low = clamp(p.bases[i] + p.extents[i].low - MARGIN, 0, POOL_BYTES);
        int high = clamp(p.bases[i] + p.extents[i].high + MARGIN, 0, POOL_BYTES);
        if (!k->arrays[i].fixed_offset)
            text_add(il, " %d", p.bases[i]);
        if (k->arrays[i].is_written)
            text_add(il, " %d %d", low & ~7, high);
    }
}

/* The counter crosses an edge that its test does not mind, or else stops just short of one. */
static uint64_t first_near_wrap(Kernel *k, unsigned trips)
{
    Generator *g = k->g;
    uint64_t travel = (uint64_t)(trips ? trips : 1) * k->step;
    uint64_t sign = UINT64_C(1) << (8 * bytes_of(k->counter_type) - 1);
    uint64_t edge = chance(g, 50) ? sign : 0;
    if (k->ordering != 'n' && (k->ordering == 's') == (edge == sign))
        return edge - 1 - travel - below(g, 2);
    return edge - below(g, (unsigned)travel + 2);
}

static void write_row(Kernel *k, Text *il, unsigned trips)
{
    Generator *g = k->g;
    unsigned position = k->origin == AT_SMALL ? below(g, MOST_SMALL_FIRST + 1) : 0;
    unsigned bound = below(g, trips + 1);
    uint64_t first = k->origin == NEAR_WRAP ? first_near_wrap(k, trips) : position;
    bool is_negative = trips == 0 && k->ordering == 's' && k->origin != NEAR_WRAP && chance(g, 50);
    text_add(il, " l %d %" PRId64 " %u", is_negative ? -3 : (int)trips, (int64_t)first,
             position + bound);
    for (const char *type = "wlsd"; *type; type++)
        text_add(il, " %s", any_constant(g, *type).text);
    write_places(k, il, position, trips, bound);
    text_append(il, ",");
}

static unsigned any_trips(Kernel *k)
{
    Generator *g = k->g;
    unsigned trips = below(g, k->most_trips + 1);
    if (chance(g, 40)) {
        trips = 1 + below(g, 3);
        trips <<= below(g, 7);
        trips += below(g, 3) - 1;
    }
    return (unsigned)clamp((int)trips, (int)k->least_trips, (int)k->most_trips);
}

/* Returns their number. Some programs try every trip count. */
static unsigned write_rows(Kernel *k, Text *il)
{
    unsigned choices = k->most_trips - k->least_trips + 1;
    bool sweeps = choices > 1 && chance(k->g, 5);
    unsigned count = !sweeps ? 6 : choices < MOST_SWEPT_TRIPS ? choices : MOST_SWEPT_TRIPS;
    text_add(il, "export data %s = {", global(k->g, "rows", 0).text);
    for (unsigned i = 0; i < count; i++)
        write_row(k, il, sweeps ? k->least_trips + i : any_trips(k));
    text_append(il, " }\n");
    return count;
}

/* ---- The data and the entry ----------------------------------------------------------------- */

/* Of the first `kinds` kinds, of which the first few are extreme. */
static Term any_element(Generator *g, char type, unsigned kinds)
{
    if (is_floating(type))
        return any_constant(g, type);
    uint64_t top = UINT64_C(1) << (8 * bytes_of(type) - 1), bits = random_bits(g);
    const uint64_t choices[] = {top,  UINT64_MAX, top - 1,  0,           bits,      bits,
                                bits, bits,       bits % 9, -(bits % 4), bits % 300};
    return term(type, "%" PRIu64,
                choices[below(g, kinds < LENGTH(choices) ? kinds : LENGTH(choices))] &
                    (2 * top - 1));
}

static void write_pool(Kernel *k, Text *il, unsigned number)
{
    Generator *g = k->g;
    char type = k->pools[number].type;
    unsigned kinds = chance(g, 15) ? 2 + below(g, 4) : UINT_MAX;
    text_add(il, "data %s = { %c", global(g, "pattern", number).text, type);
    for (unsigned i = 0; i < PATTERN_BYTES; i += bytes_of(type))
        text_add(il, " %s", any_element(g, type, kinds).text);
    text_append(il, " }\n");
    if (k->pools[number].place == IN_DATA)
        text_add(il, "data %s = { z %u }\n", global(g, "pool", number).text, POOL_BYTES);
}

static char hashed_type(char type)
{
    return is_floating(type) ? type : 'l';
}

/* Adds a pool's bytes from one offset to another to a hash. One NaN is as good as another. */
static void write_hash(Kernel *k, Text *il, char type)
{
    text_add(il,
             "noinline function l %s(l %%hash, l %%pool, l %%from, l %%to) {\n@start\n"
             "\t%%at =l add %%pool, %%from\n\t%%end =l add %%pool, %%to\n@loop\n"
             "\t%%item =%c load %%at\n",
             global(k->g, "hash", (unsigned)type).text, type);
    if (type == 'l')
        text_append(il, "\t%hash =l xor %hash, %item\n");
    else
        text_add(il,
                 "\t%%is_nan =w cuo%c %%item, %%item\n\t%%item =%c select %%is_nan, 7, %%item\n"
                 "%s\t%%hash =l xor %%hash, %%bits\n",
                 type, type,
                 type == 'd' ? "\t%bits =l cast %item\n"
                             : "\t%word =w cast %item\n\t%bits =l extuw %word\n");
    text_add(il,
             "\t%%hash =l mul %%hash, 2685821657736338717\n\t%%high =l shr %%hash, 29\n"
             "\t%%hash =l xor %%hash, %%high\n\t%%at =l add %%at, %u\n"
             "\t%%more =w cultl %%at, %%end\n\tjnz %%more, @loop, @done\n@done\n\tret %%hash\n}\n",
             bytes_of(type));
}

/* The flags are Linux's: private and anonymous, and then also fixed. */
static void open_pool(Kernel *k, Text *il, unsigned i)
{
    if (k->pools[i].place == IN_DATA) {
        text_add(il, "\t%%pool%u =l copy %s\n", i, global(k->g, "pool", i).text);
        return;
    }
    text_add(il,
             "\t%%mapping%u =l call $mmap(l 0, l %u, w 0, w 34, w -1, l 0)\n"
             "\t%%middle =l add %%mapping%u, %u\n"
             "\t%%middle =l call $mmap(l %%middle, l %u, w 3, w 50, w -1, l 0)\n"
             "\t%%pool%u =l add %%middle, %u\n",
             i, 3 * GUARD_BYTES, i, GUARD_BYTES, GUARD_BYTES, i,
             k->pools[i].place == ENDS_AT_GUARD ? GUARD_BYTES - POOL_BYTES : 0);
}

static void fill_pool(Kernel *k, Text *il, unsigned i)
{
    text_add(il, "\tcall $memcpy(l %%pool%u, l %s, l %u)\n", i, global(k->g, "pattern", i).text,
             PATTERN_BYTES);
    for (unsigned size = PATTERN_BYTES; size < POOL_BYTES; size *= 2)
        text_add(il, "\t%%rest =l add %%pool%u, %u\n\tcall $memcpy(l %%rest, l %%pool%u, l %u)\n",
                 i, size, i, size);
}

/* Loads the row's next field into a temporary, and returns that. */
static Term next_field(Generator *g, Text *il, char type)
{
    Term field = new_temporary(g, type);
    text_add(il, "\t%s =%c load %%row\n\t%%row =l add %%row, 8\n", field.text, type);
    return field;
}

static void write_call(Kernel *k, Text *il)
{
    Generator *g = k->g;
    Text call = {0}, hashes = {0};
    for (unsigned i = 0; i < 3 + INVARIANTS; i++) {
        Term field = next_field(g, il, i < 3 ? k->counter_type : "wlsd"[i - 3]);
        text_add(&call, "%s%c %s", i ? ", " : "", field.type, field.text);
    }
    for (const Array *array = k->arrays; array != k->arrays + k->array_count; array++) {
        if (!array->fixed_offset) {
            Term base = next_field(g, il, 'l');
            text_add(il, "\t%s =l add %%pool%u, %s\n", base.text, array->pool, base.text);
            text_add(&call, ", l %s", base.text);
        }
        if (array->is_written) {
            Term from = next_field(g, il, 'l'), to = next_field(g, il, 'l');
            text_add(&hashes, "\t%%hash =l call %s(l %%hash, l %%pool%u, l %s, l %s)\n",
                     global(g, "hash", (unsigned)hashed_type(array->type)).text, array->pool,
                     from.text, to.text);
        }
    }
    text_add(il,
             "\t%%result =l call %s(%s)\n\t%%hash =l mul %%hash, 1000003\n"
             "\t%%hash =l add %%hash, %%result\n%s",
             global(g, "kernel", 0).text, text_string(&call), text_string(&hashes));
    text_free(&call);
    text_free(&hashes);
}

static void write_entry(Kernel *k, Text *il, unsigned row_count)
{
    Generator *g = k->g;
    text_add(il,
             "export function l $p%" PRIu64 "(l %%hash) {\n@start\n\t%%row =l copy %s\n"
             "\t%%left =w copy %u\n",
             g->seed, global(g, "rows", 0).text, row_count);
    for (unsigned i = 0; i < k->pool_count; i++)
        open_pool(k, il, i);
    text_append(il, "@call\n");
    for (unsigned i = 0; i < k->pool_count; i++)
        fill_pool(k, il, i);
    write_call(k, il);
    text_append(il, "\t%left =w sub %left, 1\n\tjnz %left, @call, @done\n@done\n");
    for (unsigned i = 0; i < k->pool_count; i++)
        if (k->pools[i].place != IN_DATA)
            text_add(il, "\tcall $munmap(l %%mapping%u, l %u)\n", i, 3 * GUARD_BYTES);
    text_append(il, "\tret %hash\n}\n");
}

static bool writes(const Kernel *k, char hashed)
{
    for (const Array *array = k->arrays; array != k->arrays + k->array_count; array++)
        if (array->is_written && hashed_type(array->type) == hashed)
            return true;
    return false;
}

static void write_program(Text *il, uint64_t seed, bool is_loop)
{
    Kernel *k = zeroed(sizeof *k);
    k->g = new_generator(seed);
    k->g->location_percent = 0;
    k->is_loop = is_loop;
    choose_shape(k);
    write_kernel(k, il);
    text_add(il, "export data %s = { l 1 }\n", global(k->g, "unit", 0).text);
    text_add(il, "export data %s = { z %u }\n", global(k->g, "bases", 0).text, 8 * MOST_ARRAYS);
    for (unsigned i = 0; i < k->pool_count; i++)
        write_pool(k, il, i);
    for (const char *type = "lsd"; *type; type++)
        if (writes(k, *type))
            write_hash(k, il, *type);
    write_entry(k, il, write_rows(k, il));
    free_generator(k->g);
    free(k);
}

void oracle_generate_loop(Text *il, uint64_t seed)
{
    write_program(il, seed, true);
}

void oracle_generate_group(Text *il, uint64_t seed)
{
    write_program(il, seed, false);
}
