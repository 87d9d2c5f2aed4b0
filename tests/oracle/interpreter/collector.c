/* Guards, and the run time of tests/collector. Here no object ever moves or dies, so a program must
 * give the same results as it does under a collector that moves them all. */
#include <string.h>

#include "machine.h"

enum { CELL_SIZE = 24 };

/* The cells lie end to end in the object of the symbol $gc_new. */
static Value new_cell(Machine *m, size_t heap, const Value *arguments)
{
    if (!is_number(arguments[0], 'l'))
        refuse(m, "an object is given an undefined number");
    if (m->objects[heap].size < CELL_SIZE * (m->cell_count + 1))
        resize_object(m, heap, 2 * (m->objects[heap].size + CELL_SIZE));
    m->objects[heap].align = 8;
    Value cell = displaced(address_of(heap), CELL_SIZE * m->cell_count++);
    store(m, cell, number(arguments[0].bits | 1, 'l'), 'l');
    store(m, displaced(cell, 8), arguments[1], 'l');
    store(m, displaced(cell, 16), arguments[2], 'l');
    return cell;
}

bool call_collector(Machine *m, const Name *name, const Value *arguments, size_t count,
                    Value *result)
{
    if (is_spelled(name, "$gc_new") && count == 3)
        *result = new_cell(m, name->index, arguments);
    else if (is_spelled(name, "$gc_is_stale") && count == 2)
        *result = number(arguments[0].bits != arguments[1].bits, 'l');
    else if (is_spelled(name, "$gc_collect"))
        *result = (Value){0};
    else
        return false;
    return true;
}

bool guard_fails(Machine *m, Value condition)
{
    if (!is_number(condition, 'w'))
        refuse(m, "a guard on an undefined value");
    return narrowed(condition, 'w').bits == 0;
}

Value leave_by_guard(Machine *m, const Instruction *guard, const Value *values)
{
    static const char types[] = "wlsdr";
    if (!guard->operands[2].name || !is_spelled(guard->operands[2].name, "$gc_exit"))
        refuse(m, "a guard's handler is not $gc_exit");
    uint64_t hash = guard->operands[1].bits;
    for (size_t i = 0; i < guard->argument_count; i++) {
        Passing passing = m->arguments[guard->first_argument + i].passing;
        Value value = narrowed(values[i], passing.type);
        if (passing.is_reference && value.tag == ADDRESS)
            value = load(m, value, 'l');
        if (!is_number(value, passing.type))
            refuse(m, "a guard reports an undefined value");
        const char *type = strchr(types, passing.is_reference ? 'r' : passing.type);
        hash = hash * 1000003 + value.bits + (uint64_t)(type - types);
    }
    return number(2 * hash + 1, 'l');
}
