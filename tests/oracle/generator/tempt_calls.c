/* Calls of the host, calls that look like the C library's, and slots that the host is lent. */
#include "temptations.h"

void observation(Generator *g)
{
    keep(g, call_with(g, "observe", chance(g, 50) ? g->sum : any_value(g, 'l')));
}

/* A function that is not C's, whatever its name: it writes memory, and returns. */
void namesake_call(Generator *g)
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

/* Would be a memset, if there were one. */
void clearing_loop(Generator *g)
{
    Region array = chance(g, 50) ? watched_region(g) : *add_array(g, MOST_PASSES * 8);
    char type = letter_of(g, "bwl");
    Tight loop = open_tight(g, integer('l', 0));
    emit(g, "store%c 0, %s", type, element(g, array.base, loop.counter, bytes_of(type)).text);
    close_tight(g, &loop);
}

/* Calls a function that is worth inlining, and has a slot or ends in a call. */
void small_call(Generator *g)
{
    if (chance(g, 50))
        lend_slot(g);
    keep(g, call_with(g, chance(g, 50) ? "lender" : "forwarder", g->sum));
}

void write_small_callees(Generator *g, Text *il)
{
    unsigned size = LENT_BYTES << below(g, 3);
    text_add(il,
             "function l $lender(l %%x) {\n@start\n\t%%slot =l alloc%u %u\n"
             "\t%%y =l call $lend(l %%slot)\n\t%%z =l add %%x, %%y\n\tret %%z\n}\n",
             4U << below(g, 3), size);
    text_append(
        il, "function l $forwarder(l %x) {\n@start\n\t%y =l call $observe(l %x)\n\tret %y\n}\n");
}

Term lend_slot(Generator *g)
{
    unsigned size = LENT_BYTES << below(g, 3);
    Term slot = new_slot(g, size, 4U << below(g, 3));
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
