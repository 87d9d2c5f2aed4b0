/* Volatile and atomic accesses, attributes, and promises for less than the whole program. */
#include <string.h>

#include "temptations.h"

static const char *const load_orders[] = {"relaxed ", "acquire ", "seqcst "};
static const char *const store_orders[] = {"relaxed ", "release ", "seqcst "};
static const char *const orders[] = {"", "relaxed ", "acquire ", "release ", "acqrel ", "seqcst "};

static void write_modified(Generator *g, const char *modifier, void (*write)(Generator *))
{
    const char *outer = g->access_modifier;
    g->access_modifier = outer ? outer : modifier;
    write(g);
    g->access_modifier = outer;
}

static void swap(Generator *g, char stored, Term address)
{
    char type = temporary_type(stored);
    Term expected = chance(g, 60) ? load_as(g, type, stored, address) : any_operand(g, type);
    Term desired = any_operand(g, type);
    keep(g, define(g, type, "%scas%c %s, %s, %s", ONE_OF(g, orders), stored, expected.text,
                   desired.text, address.text));
}

static void atomic_access(Generator *g)
{
    static const char *const updates[] = {"xchg",     "fetchadd", "fetchsub",
                                          "fetchand", "fetchor",  "fetchxor"};
    char stored = letter_of(g, "bhwl"), type = temporary_type(stored);
    unsigned size = bytes_of(stored);
    const Region *region = find_region(g, size, true, true);
    if (!region || region->align < size || !region->is_whole)
        return;
    Term address = address_in(g, region, size, size), value = any_operand(g, type);
    switch (below(g, 6)) {
    case 0:
        g->access_modifier = ONE_OF(g, load_orders);
        value = load_as(g, stored == 'l' ? 'l' : letter_of(g, "wl"), stored, address);
        g->access_modifier = NULL;
        keep(g, value);
        break;
    case 1:
        emit(g, "%sstore%c %s, %s", ONE_OF(g, store_orders), stored, value.text, address.text);
        break;
    case 2:
        swap(g, stored, address);
        break;
    default: {
        const char *order = ONE_OF(g, orders);
        value = define(g, type, "%s%s%c %s, %s", order, ONE_OF(g, updates), stored, value.text,
                       address.text);
        if (chance(g, 70))
            keep(g, value);
    }
    }
}

/* The monitor could not tell which instructions an update should take. A traced program may not
 * keep a promise, either. */
void sharing_statement(Generator *g)
{
    static const char *const modifiers[] = {"volatile ", "plain ", "inbounds ", "plain inbounds "};
    static void (*const writers[])(Generator *) = {store_statement, update_statement,
                                                   scatter_statement};
    if (g->is_traced)
        return;
    if (chance(g, 10)) {
        emit(g, "%sfence", ONE_OF(g, orders));
    } else if (chance(g, 60)) {
        atomic_access(g);
    } else {
        const char *modifier = ONE_OF(g, modifiers);
        write_modified(g, modifier, ONE_OF(g, writers));
    }
}

/* All that tempts an optimiser in plain memory, but with volatile accesses to the device's page. */
void device_statement(Generator *g)
{
    static void (*const writers[])(Generator *) = {
        access_run,     neighbouring_stores, narrowable_load, sinkable_load,
        invariant_loop, countdown_loop,      carrying_loop,   vectorisable_accesses};
    write_modified(g, "volatile ", ONE_OF(g, writers));
}

/* Only a constant size in the entry block makes a slot. */
static bool grows_stack(const char *function)
{
    const char *second_block = strstr(strstr(function, "\n@") + 1, "\n@");
    for (const char *at = function; (at = strstr(at + 1, " alloc"));)
        if ((second_block && at > second_block) || strchr(at + 1, ' ')[1] == '%')
            return true;
    return false;
}

static bool can_always_inline(const Generator *g, const char *function)
{
    enum { MOST_BLOCKS = 24 };
    return !g->signature->is_recursive && !g->signature->is_variadic &&
           g->block_count <= MOST_BLOCKS && !grows_stack(function) && !strstr(function, "ijmp");
}

void declare_attributes(Generator *g, Text *out, size_t start)
{
    static const char *const attributes[] = {"noinline",
                                             "cold",
                                             "hidden",
                                             "weak",
                                             "assume \"all\"",
                                             "assume \"plain-memory\"",
                                             "assume \"in-bounds,no-collector\""};
    if (g->is_traced || chance(g, 60))
        return;
    const char *attribute = chance(g, 50) && can_always_inline(g, out->bytes + start)
                                ? "inline"
                                : ONE_OF(g, attributes);
    text_add(out, "%s declare %s\n", attribute, g->signature->symbol.text);
}
