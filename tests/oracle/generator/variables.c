/* Names for a debugger, in programs that have lines. No random number is drawn for them, so a seed
 * means the same code with and without. */
#include "generator.h"

void write_debug_types(Text *il)
{
    for (const char *type = "bhwlsd"; *type; type++)
        text_add(il, "dbgtype :%c = %s \"%c\" %u\n", *type, is_floating(*type) ? "float" : "signed",
                 *type, bytes_of(*type));
}

void name_variables(Generator *g)
{
    text_add(&g->slots, "\tdbgparam %s, :l \"sum\"\n", g->sum.text);
    for (size_t i = 0; i < g->variable_count; i++) {
        const Variable *variable = &g->variables[i];
        text_add(&g->slots, "%s\tdbgvar %s%s, :%c \"v%zu\"\n", i % 3 == 2 ? "\tdbgscope\n" : "",
                 variable->is_slot ? "at " : "", variable->place.text, variable->type, i);
    }
}
