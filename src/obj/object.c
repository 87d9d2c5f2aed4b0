/* Checks each definition, finds its section, and hands it to the format's writer. */
#include "obj/writers.h"

struct object *ph_object_open(struct arena *arena, const struct module *module,
                              const struct object_target *target, enum object_format format,
                              const phial_writer *writer)
{
    struct object *object = NEW(arena, struct object, 1);
    *object = (struct object){.format = format,
                              .module = module,
                              .target = target,
                              .arena = arena,
                              .out = {.arena = arena, .writer = writer},
                              .current_section = NONE};
    ph_sections_open(object);
    if (format == OBJECT_ASSEMBLY)
        ph_assembly_open(object);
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
        if (item->kind == ITEM_ADDRESS && !object->target->relocs[address_kind(item)].elf_type)
            ph_refuse(object, definition, "holds an address in a field too small for this target");
    }
    return size;
}

void ph_object_add_data(struct object *object, const struct definition *definition)
{
    /* In memory there is nothing to merge common data with. */
    bool is_common = definition->common && object->format != OBJECT_MEMORY;
    uint32_t section = is_common ? NONE : ph_section_of(object, definition);
    bool must_be_zero = definition->common || section_at(object, section)->type == SECTION_ZEROS;
    uint64_t size = measure_data(object, definition, must_be_zero);
    if (object->format == OBJECT_ASSEMBLY)
        ph_assembly_data(object, definition, section, size);
    else
        ph_place_data(object, definition, section, size);
}

void ph_object_add_piece(struct object *object, const struct piece *piece)
{
    uint32_t section = ph_section_of(object, piece->definition);
    if (section_at(object, section)->type == SECTION_ZEROS)
        ph_refuse(object, piece->definition, "is a function, but its section can hold only zeros");
    if (object->format == OBJECT_ASSEMBLY)
        ph_assembly_piece(object, piece, section);
    else
        ph_place_piece(object, piece, section);
    if (object->format == OBJECT_ELF)
        ph_dwarf_piece(object, piece);
    if (piece->scopes.count)
        ph_debug_info_add(object, piece);
}

/* A linker lets the processor enforce a feature only if every object claims it. A note that the IL
 * gives takes the place of this one. */
static void claim_features(struct object *object)
{
    enum { NT_GNU_PROPERTY_TYPE_0 = 5, PROPERTY_SIZE = 16 };
    const struct object_target *target = object->target;
    struct draft note = new_draft(object, STRING(".note.gnu.property"));
    if (!target->features || find_name(&object->sections->names, note.name) != NONE)
        return;
    put_le(&note.bytes, sizeof "GNU", 4);
    put_le(&note.bytes, PROPERTY_SIZE, 4);
    put_le(&note.bytes, NT_GNU_PROPERTY_TYPE_0, 4);
    put_terminated(&note.bytes, STRING("GNU"));
    put_le(&note.bytes, target->features_property, 4);
    put_le(&note.bytes, sizeof target->features, 4);
    put_le(&note.bytes, target->features, 8); /* with its padding */
    ph_draft_file(&note, SECTION_LOAD, 8);
}

void ph_object_finish(struct object *object)
{
    ph_debug_info_finish(object);
    claim_features(object);
    if (object->format == OBJECT_ASSEMBLY) {
        ph_assembly_finish(object);
    } else {
        ph_file_frames(object);
        ph_elf_finish(object);
    }
    ph_buffer_flush(&object->out);
}
