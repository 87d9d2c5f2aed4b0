/* Checks each definition, finds its section, and hands it to the form's writer. */
#include "base/sort.h"
#include "obj/cells.h"
#include "obj/exceptions.h"
#include "obj/format.h"
#include "obj/maps.h"
#include "obj/piece.h"

struct object *ph_object_open(struct arena *arena, const struct module *module,
                              const struct object_target *target, const struct output_form *form,
                              const phial_writer *writer)
{
    struct object *object = NEW(arena, struct object, 1);
    *object = (struct object){.form = form,
                              .module = module,
                              .target = target,
                              .arena = arena,
                              .out = {.arena = arena, .writer = writer}};
    if (module->debug)
        object->is_added = NEW_ZEROED(arena, bool, module->symbols.count);
    ph_add_standard_sections(object);
    form->open(object);
    return object;
}

static bool is_zero(const struct item *item)
{
    if (item->kind != ITEM_STRING)
        return item->kind == ITEM_ZEROS || (item->kind == ITEM_NUMBER && item_number(item) == 0);
    for (uint32_t i = 0; i < item->length; i++)
        if (item->bytes[i])
            return false;
    return true;
}

static uint64_t measure_data(const struct object *object, const struct definition *definition,
                             bool must_be_zero)
{
    uint64_t size = 0;
    for (uint32_t i = 0; i < definition->num_items; i++) {
        const struct item *item = &definition->items[i];
        if (item_size(item) > MAX_SECTION_SIZE - size)
            ph_refuse(object, definition, "is larger than 2^46 bytes");
        size += item_size(item);
        if (must_be_zero && !is_zero(item))
            ph_refuse(object, definition,
                      definition->common ? "is common, so it can hold only zeros"
                                         : "is not zero, but its section can hold only zeros");
        if (item->kind == ITEM_ADDRESS &&
            !format_of(object)->has_reloc(object->target, absolute_reloc(item->size)))
            ph_refuse(object, definition, "holds an address in a field too small for this target");
    }
    return size;
}

/* Initialisers run in the order of their ranks, and finalisers in the reverse. */
static uint32_t rank_of(const struct object *object, const struct definition *definition)
{
    if (ph_section_rule(format_of(object), definition->section)->type == SECTION_PREINIT_ARRAY)
        return 0;
    return 1 + MIN(ph_priority_of(definition->section), LAST_PRIORITY + 1);
}

static void hold_routines(struct object *object, const struct definition *definition)
{
    definition_index index = object->module->symbols.at[definition->symbol].definition;
    VEC_PUSH(object->arena, object->held_routines, pair_key(rank_of(object, definition), index));
}

static void add_held_routines(struct object *object)
{
    ph_sort_words(object->arena, object->held_routines.at, object->held_routines.count);
    for (uint32_t i = 0; i < object->held_routines.count; i++) {
        const struct definition *definition =
            &object->module->definitions.at[(uint32_t)object->held_routines.at[i]];
        object->form->add_data(object, definition, ph_section_of(object, definition),
                               measure_data(object, definition, false));
    }
}

/* Whether a linker may choose another object's definition in its place. */
static bool is_merged(const struct object *object, const struct definition *definition)
{
    return !object->form->in_memory &&
           (definition->common ||
            has_attribute(object->module, definition->symbol, ATTRIBUTE_WEAK));
}

void ph_object_add_data(struct object *object, const struct definition *definition)
{
    const struct object_format *format = format_of(object);
    bool is_common = definition->common && object->form->merges_common;
    if (format->max_align && definition->align > format->max_align)
        ph_refuse(object, definition, "is aligned to more than this target's objects can state");
    if (format->lacks_thread_merging && is_merged(object, definition) &&
        ph_is_thread_local(format, definition))
        ph_refuse(object, definition,
                  "is thread-local and common or weak, which this target cannot merge");
    section_index section = is_common ? NONE : ph_section_of(object, definition);
    bool must_be_zero = definition->common || section_at(object, section)->type == SECTION_ZEROS;
    uint64_t size = measure_data(object, definition, must_be_zero);
    if (object->is_added)
        object->is_added[definition->symbol] = true;
    if (format->lacks_priorities && !is_common && holds_routines(section_at(object, section)))
        hold_routines(object, definition);
    else
        object->form->add_data(object, definition, section, size);
}

void ph_object_add_piece(struct object *object, const struct piece *piece)
{
    section_index section = ph_section_of(object, piece->definition);
    if (section_at(object, section)->type == SECTION_ZEROS)
        ph_refuse(object, piece->definition, "is a function, but its section can hold only zeros");
    if (object->is_added)
        object->is_added[piece->definition->symbol] = true;
    for (uint32_t i = 0; i < piece->cells.count; i++)
        ph_cell_of(object, piece->cells.at[i]);
    if (UNLIKELY(piece->exceptions))
        ph_file_exception_table(object, piece);
    object->form->add_piece(object, piece, section);
    if (UNLIKELY(piece->stack_maps.count))
        ph_gather_stack_maps(object, piece, section);
}

void ph_object_finish(struct object *object)
{
    if (object->held_routines.count)
        add_held_routines(object);
    ph_file_stack_maps(object);
    if (!object->form->finish)
        return;
    object->form->finish(object);
    ph_buffer_flush(&object->out);
}
