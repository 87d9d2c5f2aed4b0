/* Accesses and traps that may be moved, merged or dropped only if memory is plain. */
#include "temptations.h"

void window(Generator *g)
{
    add_region(g, watched_region(g));
}

/* Accesses that could be merged, dropped or swapped. */
void access_run(Generator *g)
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

void neighbouring_stores(Generator *g)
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

static Term changed_element(Generator *g, char type, Term address, Term operand)
{
    Term load = term(0, "load%s%c %s", bytes_of(type) < 4 ? "u" : "", type, address.text);
    return binary(g, operand.type, "add", needed(g, operand.type, load.text), operand);
}

/* Each element of one array from that of another: in a loop, or in straight code. */
void vectorisable_accesses(Generator *g)
{
    enum { BYTES = WATCHED_BYTES / 2, MOST_LANES = 16 };
    char type = letter_of(g, "bhwwl");
    unsigned size = bytes_of(type);
    Term from = watched_region(g).base;
    Term to = with_constant(g, "add", watched_region(g).base, BYTES);
    Term operand = frozen(g, any_value(g, temporary_type(type)));
    if (chance(g, 50)) {
        Tight loop = open_passes(g, integer('l', 0), BYTES / size);
        Term value = changed_element(g, type, element(g, from, loop.counter, size), operand);
        emit(g, "store%c %s, %s", type, value.text, element(g, to, loop.counter, size).text);
        close_tight(g, &loop);
        return;
    }
    Term values[MOST_LANES];
    unsigned count = (size < 4 ? 16 : 32) / size;
    for (unsigned i = 0; i < count; i++)
        values[i] = changed_element(g, type, with_constant(g, "add", from, size * i), operand);
    for (unsigned i = 0; i < count; i++)
        emit(g, "store%c %s, %s", type, values[i].text, with_constant(g, "add", to, size * i).text);
}

/* A load of which only a part is used. */
void narrowable_load(Generator *g)
{
    static const char *const extensions[] = {"extub", "extsb", "extuh", "extsh", "extuw"};
    Place place = watched_place(g);
    Term value = needed_load(g, place.type, place.address);
    uint64_t mask = (uint64_t)(1 | below(g, 512)) << below(g, 8 * bytes_of(place.type));
    switch (below(g, 5)) {
    case 0:
        observe(g, unary(g, 'l', ONE_OF(g, extensions), value));
        break;
    case 1:
        observe(g, with_constant(g, "and", value, mask));
        break;
    case 2:
        observe(g,
                comparison(g, "ne", with_constant(g, "and", value, mask), integer(value.type, 0)));
        break;
    case 3:
        observe(g, comparison(g, "lt", unary(g, 's', "cast", value), term('s', "s_1")));
        break;
    default:
        emit(g, "storeb %s, %s", with_constant(g, "add", value, 1 + below(g, 9)).text,
             place.address.text);
    }
}

void sinkable_load(Generator *g)
{
    Place place = watched_place(g);
    Term value = needed_load(g, place.type, place.address);
    if (chance(g, 30))
        store_statement(g);
    use_rarely(g, value);
}

void invariant_loop(Generator *g)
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

/* The test at the top loads what the body has stored, so rotation would bring the two together. */
void countdown_loop(Generator *g)
{
    Place place = watched_place(g);
    unsigned header = new_block(g), body = new_block(g), exit = new_block(g);
    Term count = with_constant(g, "add", hidden_zero(g, FOR_BOUNDS), MOST_PASSES);
    emit(g, "store%c %s, %s", place.type, count.text, place.address.text);
    jump(g, header, NULL);
    enter(g, header);
    Term left = needed_load(g, place.type, place.address);
    branch(g, left, body, exit, NULL);
    enter(g, body);
    emit(g, "store%c %s, %s", place.type, with_constant(g, "sub", left, 1).text,
         place.address.text);
    jump(g, header, NULL);
    enter(g, exit);
}

/* Each pass loads what the one before has stored. */
void carrying_loop(Generator *g)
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
void polling_loop(Generator *g)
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
void guarded_trap(Generator *g)
{
    Term zero = hidden_zero(g, FOR_GUARDS), dividend = odd_number(g);
    Tight loop = open_tight(g, integer('l', 0));
    unsigned join = open_branch(g, zero);
    observe(g, trapping_operation(g, zero, dividend));
    close_branch(g, join);
    close_tight(g, &loop);
}

/* Ends the program, between two stores. */
void trap(Generator *g)
{
    if (!g->may_trap)
        return;
    Place before = watched_place(g), after = watched_place(g);
    if (chance(g, 30)) { /* the two could be one */
        before = (Place){page_start(g, EXPORTED_PAGE), 'b'};
        after = (Place){with_constant(g, "add", before.address, 1), 'b'};
    }
    Term zero = hidden_zero(g, FOR_TRAPS), dividend = odd_number(g);
    bool is_in_loop = chance(g, 50);
    Tight loop = is_in_loop ? open_tight(g, integer('l', 0)) : (Tight){0};
    emit(g, "store%c 1, %s", before.type, before.address.text);
    Term value = trapping_operation(g, zero, dividend);
    if (chance(g, 25))
        after = before;
    if (chance(g, 70))
        emit(g, "store%c 2, %s", after.type, after.address.text);
    if (chance(g, 50))
        observe(g, value);
    else
        use_rarely(g, value);
    if (is_in_loop)
        close_tight(g, &loop);
    g->may_trap = chance(g, 50);
}
