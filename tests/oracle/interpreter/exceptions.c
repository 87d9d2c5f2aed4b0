/* The run time of tests/exceptions. Here an exception is just the number that was thrown. */
#include "machine.h"

static void throw_value(Machine *m, Value value)
{
    if (!is_number(value, 'l'))
        refuse(m, "an undefined value is thrown");
    m->is_throwing = true;
    m->thrown = value;
}

bool call_thrower(Machine *m, const Name *name, const Value *arguments, size_t count, Value *result)
{
    if (count != 1)
        return false;
    *result = arguments[0];
    if (is_spelled(name, "$eh_step")) {
        if (!is_number(*result, 'l') || (result->bits >> 20 & 3) == 0)
            throw_value(m, *result);
        result->bits = 3 * result->bits + 1;
    } else if (is_spelled(name, "$eh_throw") || is_spelled(name, "$_Unwind_Resume")) {
        throw_value(m, *result);
    } else {
        return is_spelled(name, "$eh_catch");
    }
    return true;
}

Value selector_of(const Machine *m, const Instruction *unwind)
{
    static const char *const types[] = {"$eh_red", "$eh_green", "$eh_blue"};
    for (size_t i = 0; i < unwind->argument_count; i++) {
        const Name *type = m->arguments[unwind->first_argument + i].operand.name;
        if (!type || is_spelled(type, types[m->thrown.bits % LENGTH(types)]))
            return number(i + 1, 'w');
    }
    return number(0, 'w');
}
