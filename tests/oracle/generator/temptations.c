/* The statements of traced programs: calls of the host, and code that an optimiser would like to
 * change in ways that need a promise. */

#include "generator.h"

/* The longs of $zeros, which are zero for all that a compiler knows. Each use has its own, so that
 * one test teaches nothing about another's. */
typedef enum Zero { FOR_BOUNDS, FOR_RARE_BRANCHES, FOR_GUARDS, FOR_TRAPS } Zero;

enum { LEAST_PASSES = 3, MOST_PASSES = 8, MOST_REPEATS = 12, HOST_CALL_COST = 8 };

const char *const page_names[] = {"$exported", "$leaked", "$polled"};

static Term hidden_zero(Generator *g, Zero zero)
{
    return unary(g, 'l', "loadl", with_constant(g, "add", term('l', "$zeros"), 8 * zero));
}

static Term call_host(Generator *g, const char *name, const char *arguments)
{
    g->signature->cost += HOST_CALL_COST * g->scope.repeats;
    return define(g, 'l', "call $%s(%s)", name, arguments);
}

static Term call_with(Generator *g, const char *name, Term argument)
{
    return call_host(g, name, term(0, "l %s", argument.text).text);
}

/* The caller must observe the result. */
static Term needed(Generator *g, char type, const char *operation)
{
    Term result = term(type, "%s%u", NEEDED_PREFIX, g->temporary_count++);
    emit(g, "%s =%c %s", result.text, type, operation);
    return result;
}

static Term needed_load(Generator *g, char stored, Term address)
{
    Term load = term(0, "load%c%c %s", letter_of(g, "su"), stored, address.text);
    if (stored == 'l')
        load = term(0, "loadl %s", address.text);
    return needed(g, stored == 'l' ? 'l' : letter_of(g, "wl"), load.text);
}

/* The start of a watched page: by its name, or by a pointer that says nothing. */
static Term page_start(Generator *g, unsigned page)
{
    if (chance(g, 50))
        return term('l', "%s", page_names[page]);
    return unary(g, 'l', "loadl", with_constant(g, "add", term('l', "$watched"), 8 * page));
}

static Region watched_region(Generator *g)
{
    return (Region){page_start(g, below(g, POLLED_PAGE)), WATCHED_BYTES, .align = 16};
}

typedef struct Place {
    Term address;
    char type;
} Place;

static Place watched_place(Generator *g)
{
    Region region = watched_region(g);
    char type = letter_of(g, "bhwwl");
    return (Place){address_in(g, &region, bytes_of(type), bytes_of(type)), type};
}

static void read_place(Generator *g, Place place)
{
    observe(g, needed_load(g, place.type, place.address));
}

static void write_place(Generator *g, Place place)
{
    Term value = any_operand(g, temporary_type(place.type));
    emit(g, "store%c %s, %s", place.type, value.text, place.address.text);
}

/* A loop of one block, or of a test and a body, whose counter goes up by 1. */
typedef struct Tight {
    Term counter, limit;
    unsigned header, exit;
    bool tests_first;
    Scope outer;
} Tight;

static void test_bound(Generator *g, const Tight *loop, unsigned again)
{
    branch(g, comparison(g, chance(g, 50) ? "slt" : "ne", loop->counter, loop->limit), again,
           loop->exit, NULL);
}

static Tight open_tight(Generator *g, Term first)
{
    unsigned passes = LEAST_PASSES + below(g, MOST_PASSES - LEAST_PASSES + 1);
    Tight loop = {.limit = with_constant(g, "add", first, passes), .tests_first = chance(g, 50)};
    if (chance(g, 70))
        loop.limit = binary(g, 'l', "add", loop.limit, hidden_zero(g, FOR_BOUNDS));
    loop.counter = new_variable(g, false, 'l', first).place;
    loop.header = new_block(g);
    loop.exit = new_block(g);
    loop.outer = g->scope;
    jump(g, loop.header, NULL);
    enter(g, loop.header);
    if (loop.tests_first) {
        unsigned body = new_block(g);
        test_bound(g, &loop, body);
        enter(g, body);
    }
    g->scope.repeats *= passes;
    g->signature->cost += g->scope.repeats;
    return loop;
}

static void close_tight(Generator *g, const Tight *loop)
{
    emit(g, "%s =l add %s, 1", loop->counter.text, loop->counter.text);
    if (loop->tests_first)
        jump(g, loop->header, NULL);
    else
        test_bound(g, loop, loop->header);
    g->scope = loop->outer;
    enter(g, loop->exit);
}

static Term element(Generator *g, Term base, Term index, unsigned stride)
{
    return binary(g, 'l', "add", base, with_constant(g, "mul", index, stride));
}

/* Starts a branch that is taken if `condition` is not zero; returns the block after it. */
static unsigned open_branch(Generator *g, Term condition)
{
    unsigned arm = new_block(g), join = new_block(g);
    branch(g, condition, arm, join, NULL);
    enter(g, arm);
    return join;
}

static void close_branch(Generator *g, unsigned join)
{
    jump(g, join, NULL);
    enter(g, join);
}

/* Uses the value only on a branch that looks rare, and is never taken. */
static void use_rarely(Generator *g, Term value)
{
    Term key = integer('l', 1 + below(g, INT32_MAX));
    unsigned join = open_branch(g, comparison(g, "eq", hidden_zero(g, FOR_RARE_BRANCHES), key));
    observe(g, value);
    if (chance(g, 50))
        call_with(g, "observe", g->sum);
    close_branch(g, join);
}

/* ---- Calls ---------------------------------------------------------------------------------- */

static void observation(Generator *g)
{
    keep(g, call_with(g, "observe", chance(g, 50) ? g->sum : any_value(g, 'l')));
}

/* A function that is not C's, whatever its name: it writes memory, and returns. */
static void namesake_call(Generator *g)
{
    const Import *import = &host_imports[below(g, (unsigned)host_import_count)];
    if (import->service != NAMESAKE || import->result == 's' || import->result == 'd')
        return;
    Place place = watched_place(g);
    Term argument = import->argument ? any_operand(g, import->argument) : integer('w', 0);
    read_place(g, place);
    Term result =
        define(g, import->result, "call $%s(%c %s)", import->name, argument.type, argument.text);
    if (chance(g, 70))
        observe(g, result);
    read_place(g, place);
}

/* Fills a slot, which needs no promise but that there is a memset to call. */
static void clearing_loop(Generator *g)
{
    Region array = *add_array(g, MOST_PASSES * 8);
    char type = letter_of(g, "bwl");
    Tight loop = open_tight(g, integer('l', 0));
    emit(g, "store%c 0, %s", type, element(g, array.base, loop.counter, bytes_of(type)).text);
    close_tight(g, &loop);
}

/* ---- Accesses ------------------------------------------------------------------------------- */

static void window(Generator *g)
{
    add_region(g, watched_region(g));
}

/* Accesses that could be merged, dropped or swapped. */
static void access_run(Generator *g)
{
    Place places[] = {watched_place(g), {.type = 0}};
    places[1] = watched_place(g);
    for (unsigned count = 2 + below(g, 4); count > 0; count--) {
        Place place = ONE_OF(g, places);
        if (chance(g, 50))
            read_place(g, place);
        else if (chance(g, 80))
            write_place(g, place);
        else /* what is there already */
            emit(g, "store%c %s, %s", place.type, load_as(g, 'l', place.type, place.address).text,
                 place.address.text);
    }
}

static void neighbouring_stores(Generator *g)
{
    Region region = watched_region(g);
    char type = letter_of(g, "bbhw");
    unsigned size = bytes_of(type), count = 2U << below(g, 2);
    Term start = address_in(g, &region, size * count, size);
    bool is_zero = chance(g, 30);
    for (unsigned i = 0; i < count; i++) {
        Term address = with_constant(g, "add", start, size * i);
        emit(g, "store%c %u, %s", type, is_zero ? 0 : below(g, 256), address.text);
    }
}

/* A load of which only a part is used. */
static void narrowable_load(Generator *g)
{
    static const char *const extensions[] = {"extub", "extsb", "extuh", "extsh", "extuw"};
    Place place = watched_place(g);
    Term value = needed_load(g, place.type, place.address);
    if (chance(g, 50)) {
        observe(g, unary(g, 'l', ONE_OF(g, extensions), value));
        return;
    }
    Term part = with_constant(g, "and", value, UINT64_C(1) << below(g, 8 * bytes_of(place.type)));
    observe(g, chance(g, 50) ? part : comparison(g, "ne", part, integer(part.type, 0)));
}

static void sinkable_load(Generator *g)
{
    Place place = watched_place(g);
    Term value = needed_load(g, place.type, place.address);
    if (chance(g, 30))
        store_statement(g);
    use_rarely(g, value);
}

static void invariant_loop(Generator *g)
{
    Place place = watched_place(g), other = watched_place(g);
    Tight loop = open_tight(g, integer('l', 0));
    unsigned join = chance(g, 25) ? open_branch(g, with_constant(g, "and", g->sum, 4)) : 0;
    read_place(g, place);
    if (join)
        close_branch(g, join);
    if (chance(g, 40))
        write_place(g, chance(g, 50) ? place : other);
    close_tight(g, &loop);
}

/* Each pass loads what the one before has stored. */
static void carrying_loop(Generator *g)
{
    char type = letter_of(g, "bwl");
    unsigned stride = chance(g, 70) ? bytes_of(type) : 0;
    Term base = page_start(g, below(g, POLLED_PAGE));
    Tight loop = open_tight(g, integer('l', 0));
    Term address = element(g, base, loop.counter, stride), value = needed_load(g, type, address);
    observe(g, value);
    Term next = with_constant(g, "add", value, 1 + below(g, 9));
    emit(g, "store%c %s, %s", type, next.text, with_constant(g, "add", address, stride).text);
    close_tight(g, &loop);
}

/* Waits a while for a flag that never comes. Under any promises, each pass must look at it. */
static void polling_loop(Generator *g)
{
    Term flag =
        with_constant(g, "add", page_start(g, POLLED_PAGE), 8 * below(g, WATCHED_BYTES / 8));
    Tight loop = open_tight(g, hidden_zero(g, FOR_BOUNDS));
    unsigned stay = new_block(g);
    Term value = needed_load(g, letter_of(g, "bwl"), flag);
    observe(g, value);
    branch(g, value, loop.exit, stay, NULL);
    enter(g, stay);
    close_tight(g, &loop);
}

/* ---- Traps ---------------------------------------------------------------------------------- */

static Term trapping_operation(Generator *g, Term zero, Term dividend)
{
    static const char *const divisions[] = {"div", "udiv", "rem", "urem"};
    if (chance(g, 50))
        return needed_load(g, letter_of(g, "bwl"), zero);
    Term division = term(0, "%s %s, %s", ONE_OF(g, divisions), dividend.text, zero.text);
    return needed(g, letter_of(g, "wl"), division.text);
}

static Term odd_number(Generator *g)
{
    return with_constant(g, "or", with_constant(g, "shr", g->sum, 9), 1);
}

/* What would trap is invariant, but is never reached. */
static void guarded_trap(Generator *g)
{
    Term zero = hidden_zero(g, FOR_GUARDS), dividend = odd_number(g);
    Tight loop = open_tight(g, integer('l', 0));
    unsigned join = open_branch(g, zero);
    observe(g, trapping_operation(g, zero, dividend));
    close_branch(g, join);
    close_tight(g, &loop);
}

/* Ends the program, between two stores. */
static void trap(Generator *g)
{
    if (!g->may_trap)
        return;
    Place before = watched_place(g), after = watched_place(g);
    Term zero = hidden_zero(g, FOR_TRAPS), dividend = odd_number(g);
    bool is_in_loop = chance(g, 50);
    Tight loop = is_in_loop ? open_tight(g, integer('l', 0)) : (Tight){0};
    write_place(g, before);
    Term value = trapping_operation(g, zero, dividend);
    if (chance(g, 60))
        write_place(g, chance(g, 50) ? before : after);
    if (chance(g, 50))
        observe(g, value);
    else
        use_rarely(g, value);
    if (is_in_loop)
        close_tight(g, &loop);
    g->may_trap = chance(g, 50);
}

/* ---- Pointers ------------------------------------------------------------------------------- */

/* The same distance again, after a disguise that makes it look like an index. */
static Term disguised(Generator *g, Term distance, bool is_near)
{
    switch (below(g, is_near ? 5 : 3)) {
    case 0:
        return distance;
    case 1:
        return with_constant(g, "shl", with_constant(g, "sar", distance, 3), 3);
    case 2:
        return with_constant(g, "mul", with_constant(g, "sar", distance, 2), 4);
    case 3:
        return unary(g, 'l', "extsw", distance);
    default:
        emit(g, "storew %s, $link", distance.text);
        if (chance(g, 50))
            observation(g);
        return unary(g, 'l', "loadsw", term('l', "$link"));
    }
}

static Term slot_or_data(Generator *g, bool is_slot, unsigned number)
{
    return is_slot ? add_array(g, MOST_PASSES * 8)->base : global(g, "spare", number);
}

/* Stores to one object by way of another, between two plain accesses. */
static void stray_pointer(Generator *g)
{
    bool from_slot = chance(g, 40), to_slot = chance(g, 80) ? from_slot : !from_slot;
    Term from = slot_or_data(g, from_slot, 0), to = slot_or_data(g, to_slot, 1);
    if (!to_slot && chance(g, 40))
        to = term('l', "%s", page_names[below(g, POLLED_PAGE)]);
    Term distance = binary(g, 'l', "sub", to, from);
    if (chance(g, 50)) { /* where it came from is forgotten */
        emit(g, "storel %s, $link", distance.text);
        observation(g);
        distance = unary(g, 'l', "loadl", term('l', "$link"));
    }
    distance = disguised(g, distance, from_slot == to_slot);
    write_place(g, (Place){to, 'l'});
    if (chance(g, 70)) {
        write_place(g, (Place){binary(g, 'l', "add", from, distance), 'w'});
        read_place(g, (Place){to, 'l'});
        return;
    }
    Term offset = new_variable(g, false, 'l', distance).place;
    Tight loop = open_tight(g, integer('l', 0));
    write_place(g, (Place){binary(g, 'l', "add", from, offset), 'b'});
    read_place(g, (Place){to, 'l'});
    emit(g, "%s =l add %s, 1", offset.text, offset.text);
    close_tight(g, &loop);
}

static void allocation(Generator *g)
{
    add_region(g, (Region){call_host(g, "new", ""), OBJECT_BYTES, 16, .is_whole = true});
}

/* Walks objects by an index that is far from zero, while the collector runs. */
static void far_loop(Generator *g)
{
    static const unsigned strides[] = {1, 8, 12, 24};
    Term objects[] = {call_host(g, "new", ""), {0}};
    objects[1] = chance(g, 50) ? call_host(g, "new", "") : objects[0];
    unsigned stride = ONE_OF(g, strides);
    uint64_t far = (uint64_t)below(g, 8000) - 4000;
    Term first = chance(g, 70) ? with_constant(g, "add", hidden_zero(g, FOR_BOUNDS), far)
                               : integer('l', far);
    Tight loop = open_tight(g, first);
    call_with(g, "observe", loop.counter);
    for (size_t i = 0; i < LENGTH(objects); i++) {
        Term offset =
            with_constant(g, "sub", with_constant(g, "mul", loop.counter, stride), far * stride);
        Place place = {binary(g, 'l', "add", objects[i], offset), letter_of(g, "bwl")};
        if (chance(g, 30))
            write_place(g, place);
        else
            read_place(g, place);
    }
    close_tight(g, &loop);
}

/* Holds only an object's end, or its middle, while the collector runs. */
static void inner_pointer(Generator *g)
{
    uint64_t inside = chance(g, 50) ? OBJECT_BYTES : below(g, OBJECT_BYTES);
    uint64_t far = 4 * OBJECT_BYTES + below(g, 8000);
    Term pointer = with_constant(g, "add", call_host(g, "new", ""), inside);
    Term index = with_constant(g, "add", hidden_zero(g, FOR_BOUNDS), far);
    for (unsigned count = 1 + below(g, 3); count > 0; count--) {
        observation(g);
        Term offset = with_constant(g, "sub", index, far + inside - 8 * count);
        read_place(g, (Place){binary(g, 'l', "add", pointer, offset), 'l'});
    }
}

void tempting_statement(Generator *g)
{
    static const struct {
        void (*write)(Generator *);
        unsigned weight;
        unsigned breaks; /* these promises */
        bool is_costly;
    } table[] = {
        {observation, 6, 0, false},     {namesake_call, 6, LIBC, false},
        {clearing_loop, 1, 0, true},    {window, 3, 0, false},
        {access_run, 4, 0, false},      {neighbouring_stores, 2, 0, false},
        {narrowable_load, 3, 0, false}, {sinkable_load, 3, 0, false},
        {invariant_loop, 4, 0, true},   {carrying_loop, 2, 0, true},
        {polling_loop, 2, 0, true},     {guarded_trap, 1, 0, true},
        {trap, 6, PLAIN_MEMORY, true},  {stray_pointer, 4, IN_BOUNDS, true},
        {allocation, 3, 0, true},       {far_loop, 3, 0, true},
        {inner_pointer, 1, 0, true},
    };
    size_t choice =
        weighted(g, &table[0].weight, sizeof table[0], LENGTH(table), g->temptation_bias);
    if (!(table[choice].breaks & g->promises) &&
        !(table[choice].is_costly && g->scope.repeats > MOST_REPEATS))
        table[choice].write(g);
}

/* ---- Slots that are lent -------------------------------------------------------------------- */

Term lend_slot(Generator *g)
{
    Term slot = new_slot(g, LENT_BYTES, 8);
    observe(g, call_with(g, "lend", slot));
    return slot;
}

void wipe_key(Generator *g)
{
    Term key = lend_slot(g);
    if (chance(g, 40)) {
        emit(g, "call $memset(l %s, w 0, l %u)", key.text, LENT_BYTES);
    } else if (chance(g, 60)) {
        for (unsigned offset = 0; offset < LENT_BYTES; offset += 8)
            emit(g, "storel 0, %s", with_constant(g, "add", key, offset).text);
    } else {
        Tight loop = open_tight(g, integer('l', 0));
        emit(g, "storew 0, %s", element(g, key, loop.counter, LENT_BYTES / MOST_PASSES).text);
        close_tight(g, &loop);
    }
}
