/* The choice among the tempting statements, and the pieces that they are made of. */
#include "temptations.h"

const char *const page_names[] = {"$exported", "$leaked", "$polled", "$device"};

Term hidden_zero(Generator *g, Zero zero)
{
    return unary(g, 'l', "loadl", with_constant(g, "add", term('l', "$zeros"), 8 * zero));
}

Term host_call(Generator *g, const char *name, const char *arguments)
{
    g->signature->cost += HOST_CALL_COST * g->scope.repeats;
    return define(g, 'l', "call $%s(%s)", name, arguments);
}

Term call_with(Generator *g, const char *name, Term argument)
{
    return host_call(g, name, term(0, "l %s", argument.text).text);
}

/* The caller must observe the result. */
Term needed(Generator *g, char type, const char *operation)
{
    Term result = term(type, "%s%u", NEEDED_PREFIX, g->temporary_count++);
    emit(g, "%s =%c %s", result.text, type, operation);
    return result;
}

Term needed_load(Generator *g, char stored, Term address)
{
    Term load = term(0, "load%c%c %s", letter_of(g, "su"), stored, address.text);
    if (stored == 'l')
        load = term(0, "loadl %s", address.text);
    return needed(g, stored == 'l' ? 'l' : letter_of(g, "wl"), load.text);
}

/* The start of a watched page: by its name, or by a pointer that says nothing. Volatile accesses
 * go to the device instead. */
Term page_start(Generator *g, unsigned page)
{
    if (g->access_modifier)
        page = DEVICE_PAGE;
    if (chance(g, 50))
        return term('l', "%s", page_names[page]);
    return unary(g, 'l', "loadl", with_constant(g, "add", term('l', "$watched"), 8 * page));
}

Region watched_region(Generator *g)
{
    return (Region){page_start(g, below(g, POLLED_PAGE)), WATCHED_BYTES, .align = 16};
}

Place watched_place(Generator *g)
{
    Region region = watched_region(g);
    char type = letter_of(g, "bhwwl");
    return (Place){address_in(g, &region, bytes_of(type), bytes_of(type)), type};
}

void read_place(Generator *g, Place place)
{
    observe(g, needed_load(g, place.type, place.address));
}

void write_place(Generator *g, Place place)
{
    Term value = any_operand(g, temporary_type(place.type));
    emit(g, "store%c %s, %s", place.type, value.text, place.address.text);
}

static void test_bound(Generator *g, const Tight *loop, unsigned again)
{
    branch(g, comparison(g, chance(g, 50) ? "slt" : "ne", loop->counter, loop->limit), again,
           loop->exit, NULL);
}

Tight open_tight(Generator *g, Term first)
{
    return open_passes(g, first, LEAST_PASSES + below(g, MOST_PASSES - LEAST_PASSES + 1));
}

Tight open_passes(Generator *g, Term first, unsigned passes)
{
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

void close_tight(Generator *g, const Tight *loop)
{
    emit(g, "%s =l add %s, 1", loop->counter.text, loop->counter.text);
    if (loop->tests_first)
        jump(g, loop->header, NULL);
    else
        test_bound(g, loop, loop->header);
    g->scope = loop->outer;
    enter(g, loop->exit);
}

Term element(Generator *g, Term base, Term index, unsigned stride)
{
    return binary(g, 'l', "add", base, with_constant(g, "mul", index, stride));
}

/* Starts a branch that is taken if `condition` is not zero; returns the block after it. */
unsigned open_branch(Generator *g, Term condition)
{
    unsigned arm = new_block(g), join = new_block(g);
    branch(g, condition, arm, join, NULL);
    enter(g, arm);
    return join;
}

void close_branch(Generator *g, unsigned join)
{
    jump(g, join, NULL);
    enter(g, join);
}

/* Uses the value only on a branch that looks rare, and is never taken. */
void use_rarely(Generator *g, Term value)
{
    Term key = integer('l', 1 + below(g, INT32_MAX));
    unsigned join = open_branch(g, comparison(g, "eq", hidden_zero(g, FOR_RARE_BRANCHES), key));
    observe(g, value);
    if (chance(g, 50))
        call_with(g, "observe", g->sum);
    close_branch(g, join);
}

void tempting_statement(Generator *g)
{
    static const struct {
        void (*write)(Generator *);
        unsigned weight;
        unsigned breaks; /* these promises */
        bool is_costly;
    } table[] = {
        {observation, 6, 0, false},
        {namesake_call, 6, LIBC, false},
        {clearing_loop, 2, 0, true},
        {small_call, 3, 0, false},
        {window, 3, 0, false},
        {access_run, 4, 0, false},
        {neighbouring_stores, 2, 0, false},
        {narrowable_load, 3, 0, false},
        {sinkable_load, 3, 0, false},
        {invariant_loop, 4, 0, true},
        {countdown_loop, 2, 0, true},
        {carrying_loop, 2, 0, true},
        {polling_loop, 2, 0, true},
        {device_statement, 8, 0, true},
        {guarded_trap, 1, 0, true},
        {trap, 6, PLAIN_MEMORY, true},
        {stray_pointer, 4, IN_BOUNDS, true},
        {allocation, 3, 0, true},
        {far_loop, 3, 0, true},
        {inner_pointer, 1, 0, true},
        {restored_pointer, 2, 0, true},
        {biased_loop, 2, 0, true},
        {walking_loop, 1, 0, true},
        {vectorisable_accesses, 3, 0, true},
    };
    size_t choice =
        weighted(g, &table[0].weight, sizeof table[0], LENGTH(table), g->temptation_bias);
    if (!(table[choice].breaks & g->promises) &&
        !(table[choice].is_costly && g->scope.repeats > MOST_REPEATS))
        table[choice].write(g);
}
