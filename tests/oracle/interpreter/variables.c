/* What a debugger should show: the variables that `dbgvar` and `dbgparam` name, at each `dbgloc`.
 */
#include "machine.h"

enum { MOST_SHOWN_BYTES = 32 };

static void show_byte(Text *out, bool is_known, unsigned byte)
{
    if (is_known)
        text_add(out, "%02x", byte);
    else
        text_append(out, "??");
}

static void show_value(Text *out, Value value)
{
    for (unsigned i = 0; i < sizeof value.bits; i++)
        show_byte(out, value.tag == NUMBER && i < value.size, (uint8_t)(value.bits >> 8 * i));
}

static void show_memory(Text *out, const Machine *m, Value address)
{
    if (address.tag != ADDRESS)
        return;
    const Object *object = &m->objects[object_of(address)];
    uint64_t start = address.bits - address_of(object_of(address)).bits;
    for (uint64_t i = start; object->bytes && i < object->size && i - start < MOST_SHOWN_BYTES; i++)
        show_byte(out, object->tags[i] == NUMBER, object->bytes[i]);
}

void show_variables(Machine *m, const Function *function, const Value *temporaries, uint64_t line)
{
    Text *out = &m->outcome->output;
    text_add(out, "@%u", (unsigned)line);
    for (size_t i = 0; i < function->variable_count; i++) {
        const Named *variable = &function->variables[i];
        text_add(out, " %.*s=", (int)variable->length, variable->name);
        if (variable->is_indirect)
            show_memory(out, m, temporaries[variable->temporary]);
        else
            show_value(out, temporaries[variable->temporary]);
    }
    text_append(out, "\n");
}
