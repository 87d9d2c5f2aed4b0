#include "obj/cells.h"

#include "obj/format.h"

static struct string cell_section(struct object *object, symbol_index symbol)
{
    struct string shared = section_at(object, ph_relocated_section(object))->name;
    const char *prefix = format_of(object)->cell_prefix;
    if (object->form->in_memory || !prefix)
        return shared;
    return join_names(object->arena, string_of(prefix), symbol_name(object, symbol));
}

struct draft_place ph_cell_of(struct object *object, symbol_index symbol)
{
    if (!object->cells)
        object->cells =
            NEW_ZEROED(object->arena, struct draft_place, object->module->symbols.count);
    struct draft_place *cell = &object->cells[symbol];
    if (!cell->number) {
        struct draft draft = new_draft(object, cell_section(object, symbol));
        ph_draft_symbol(&draft, symbol);
        *cell = ph_draft_file_part(&draft, 0, ADDRESS_SIZE);
    }
    return *cell;
}
