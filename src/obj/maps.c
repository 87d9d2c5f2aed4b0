/* The section of stack maps.
 *
 * Each section of code gets a table of its own. Functions stay in their order within a section,
 * whatever a linker does, so each table is sorted by address without anyone sorting it. Where
 * that does not hold, as in memory, each function has its own. */
#include "obj/maps.h"

#include <phial/maps.h>

#include "obj/draft.h"
#include "obj/format.h"

struct return_site {
    symbol_index function;
    code_point point;
    uint32_t offset; /* of its map, from the table's first */
};

struct map_table {
    VEC(struct return_site) sites;
    struct name_set maps; /* equal ones are shared */
    index_vec offsets;    /* of each */
    uint32_t maps_size;
    uint64_t start; /* in the section */
    section_index code;
};

struct map_tables {
    struct map by_owner; /* a section, or a function */
    section_index section;
    VEC(struct map_table) tables;
};

static struct string copy_bytes(struct arena *arena, struct string bytes)
{
    return (struct string){NEW_COPY(arena, char, bytes.at, bytes.length), bytes.length};
}

void ph_piece_stack_maps(struct piece *piece, const struct stack_map *maps, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        code_point point = point_of_label(piece, maps[i].point);
        struct stack_map copy = {point, copy_bytes(piece->arena, maps[i].bytes)};
        VEC_PUSH(piece->arena, piece->stack_maps, copy);
    }
}

static struct map_table *table_for(struct object *object, uint32_t owner)
{
    if (!object->map_tables)
        object->map_tables = NEW_ZEROED(object->arena, struct map_tables, 1);
    struct map_tables *all = object->map_tables;
    uint32_t *index = map_slot(object->arena, &all->by_owner, owner);
    if (*index == NONE) {
        *index = all->tables.count;
        VEC_PUSH(object->arena, all->tables, (struct map_table){0});
    }
    return &all->tables.at[*index];
}

static uint32_t offset_of_map(struct arena *arena, struct map_table *table, struct string bytes)
{
    uint32_t index = find_name(&table->maps, bytes);
    if (index == NONE) {
        index = intern_name(arena, &table->maps, copy_bytes(arena, bytes));
        VEC_PUSH(arena, table->offsets, table->maps_size);
        table->maps_size += bytes.length;
    }
    return table->offsets.at[index];
}

void ph_gather_stack_maps(struct object *object, const struct piece *piece, section_index section)
{
    const struct object_format *format = format_of(object);
    bool is_apart = object->form->in_memory || (format->may_reorder && format->may_reorder(object));
    struct map_table *table = table_for(object, is_apart ? piece->definition->symbol : section);
    table->code = section;
    for (uint32_t i = 0; i < piece->stack_maps.count; i++) {
        struct stack_map map = piece->stack_maps.at[i];
        struct return_site site = {piece->definition->symbol, map.point,
                                   offset_of_map(object->arena, table, map.bytes)};
        VEC_PUSH(object->arena, table->sites, site);
        if (table->maps_size + (uint64_t)PHIAL_MAPS_SITE_SIZE * table->sites.count > INT32_MAX)
            ph_refuse(object, piece->definition, "makes the stack maps larger than 2 GiB");
    }
}

static void put_table(struct draft *draft, const struct map_table *table)
{
    struct buffer *out = &draft->bytes;
    uint32_t first_map = PHIAL_MAPS_HEADER_SIZE + PHIAL_MAPS_SITE_SIZE * table->sites.count;
    uint32_t padding = -table->maps_size % PHIAL_MAPS_ALIGN;
    put_le(out, PHIAL_MAPS_VERSION, 4);
    put_le(out, first_map + table->maps_size + padding, 4);
    put_le(out, table->sites.count, 4);
    for (uint32_t i = 0; i < table->sites.count; i++) {
        ph_draft_distance(draft, table->sites.at[i].function, table->sites.at[i].point);
        put_le(out, first_map + table->sites.at[i].offset, 4);
    }
    for (uint32_t i = 0; i < table->maps.names.count; i++)
        put_string(out, table->maps.names.at[i]);
    put_le(out, 0, padding);
}

/* Ends each section of code with a reference to the maps, so that a linker keeps them with it. */
static void tie_to_code(struct object *object, struct draft_place maps)
{
    const struct map_tables *all = object->map_tables;
    for (uint32_t i = 0; i < all->tables.count; i++) {
        struct draft tie = new_draft(object, section_at(object, all->tables.at[i].code)->name);
        ph_draft_place(&tie, maps);
        ph_draft_file_part(&tie, 0, 1);
    }
}

void ph_file_stack_maps(struct object *object)
{
    struct map_tables *all = object->map_tables;
    if (!all)
        return;
    struct draft draft = new_draft(object, string_of(format_of(object)->maps_section));
    if (find_name(&object->section_names, draft.name) != NONE)
        ph_fail(object->arena->fault, PHIAL_ERR_INPUT, NONE,
                "the section \"%s\" is for stack maps alone", format_of(object)->maps_section);
    all->section = ph_section_named(object, draft.name);
    for (uint32_t i = 0; i < all->tables.count; i++) {
        all->tables.at[i].start = buffer_size(&draft.bytes);
        put_table(&draft, &all->tables.at[i]);
    }
    if (format_of(object)->lacks_retain && !object->form->in_memory)
        tie_to_code(object, ph_draft_file_part(&draft, SECTION_LOAD, PHIAL_MAPS_ALIGN));
    else
        ph_draft_file(&draft, SECTION_LOAD | SECTION_RETAIN, PHIAL_MAPS_ALIGN);
}

bool ph_find_map_table(const struct object *object, symbol_index function, section_index *section,
                       uint64_t *offset)
{
    const struct map_tables *all = object->map_tables;
    uint32_t index = map_get(&all->by_owner, function);
    if (index == NONE)
        return false;
    *section = all->section;
    *offset = all->tables.at[index].start;
    return true;
}
