/* The format is the one that the personality routines of GCC and LLVM read:
 *
 *     header       encodings, and how far it is to the end of the types
 *     call sites   start, length, pad and 1 + the offset of the first action
 *     actions      a selector, and the distance to the next action or 0
 *     types        backwards, so that selector n stands n entries before their end
 *
 * The sites cover all of the function, since C++ terminates at a call that none covers. Action 0 is
 * the clean-up, with which every list ends, and action n + 1 is that of type n. All have one size,
 * so no offset depends on another's. A symbol is reached through a cell, and so the table needs no
 * dynamic relocation. */
#include "obj/exceptions.h"

#include "obj/cells.h"
#include "obj/format.h"

enum { NUMBER_SIZE = 4, ACTION_SIZE = 2 * NUMBER_SIZE, SITE_SIZE = 4 * NUMBER_SIZE };

/* So that every offset fits the 27 bits of a number. */
enum { MAX_ENTRIES = 1 << 21 };

void ph_piece_exceptions(struct piece *piece, const struct exception_table *table)
{
    if (table->sites.count + table->types.count > MAX_ENTRIES)
        ph_fail(piece->arena->fault, PHIAL_ERR_INPUT, piece->definition->place,
                "this function has more than the limit of %d landing calls and caught types",
                MAX_ENTRIES);
    struct exception_table *copy = piece->exceptions = NEW(piece->arena, struct exception_table, 1);
    *copy = (struct exception_table){.personality = table->personality,
                                     .start = point_of_label(piece, table->start),
                                     .end = point_of_label(piece, table->end)};
    for (uint32_t i = 0; i < table->types.count; i++)
        VEC_PUSH(piece->arena, copy->types, table->types.at[i]);
    for (uint32_t i = 0; i < table->sites.count; i++) {
        struct landing_site site = table->sites.at[i];
        VEC_PUSH(piece->arena, copy->sites,
                 (struct landing_site){point_of_label(piece, site.start),
                                       point_of_label(piece, site.end),
                                       point_of_label(piece, site.pad), site.first_type});
    }
}

/* A LEB128 number that is padded to NUMBER_SIZE bytes. */
static void put_number(struct buffer *out, int64_t value)
{
    for (unsigned i = 0; i < NUMBER_SIZE; i++)
        put_le(out, ((uint64_t)value >> 7 * i & 0x7f) | (i + 1 < NUMBER_SIZE ? 0x80 : 0), 1);
}

static void put_site(struct draft *draft, const struct piece *piece, struct landing_site site)
{
    symbol_index function = piece->definition->symbol;
    code_point origin = piece->exceptions->start;
    ph_draft_short_length(draft, function, origin, site.start);
    ph_draft_short_length(draft, function, site.start, site.end);
    ph_draft_short_length(draft, function, origin, site.pad);
    put_number(&draft->bytes,
               site.first_type == NONE ? 0 : 1 + ACTION_SIZE * (site.first_type + 1));
}

/* A pad at the function's start stands for none. */
static void put_sites(struct draft *draft, const struct piece *piece)
{
    const struct exception_table *table = piece->exceptions;
    struct landing_site gap = {.start = table->start, .pad = table->start, .first_type = NONE};
    for (uint32_t i = 0; i < table->sites.count; i++) {
        gap.end = table->sites.at[i].start;
        put_site(draft, piece, gap);
        put_site(draft, piece, table->sites.at[i]);
        gap.start = table->sites.at[i].end;
    }
    gap.end = table->end;
    put_site(draft, piece, gap);
}

static void put_actions_and_types(struct draft *draft, const struct exception_table *table)
{
    struct buffer *out = &draft->bytes;
    put_number(out, 0);
    put_number(out, 0);
    for (uint32_t i = 0; i < table->types.count; i++) {
        int64_t link = ACTION_SIZE * ((int64_t)i + 1) + NUMBER_SIZE; /* where it is */
        put_number(out, i + 1);
        put_number(out, table->types.at[i].is_last ? -link : NUMBER_SIZE);
    }
    for (uint32_t i = table->types.count; i-- > 0;) {
        if (table->types.at[i].symbol == NONE)
            put_le(out, 0, 4);
        else
            ph_draft_place(draft, ph_cell_of(draft->object, table->types.at[i].symbol));
    }
}

void ph_file_exception_table(struct object *object, const struct piece *piece)
{
    struct exception_table *table = piece->exceptions;
    struct draft draft = new_draft(object, string_of(format_of(object)->exception_section));
    struct buffer *out = &draft.bytes;
    uint32_t sites_size = SITE_SIZE * (2 * table->sites.count + 1), num_types = table->types.count;
    put_le(out, DW_EH_PE_omit, 1); /* pads count from the function's start */
    put_le(out, num_types ? CELL_ENCODING : DW_EH_PE_omit, 1);
    if (num_types)
        put_number(out, 1 + NUMBER_SIZE + sites_size + ACTION_SIZE + (ACTION_SIZE + 4) * num_types);
    put_le(out, DW_EH_PE_udata4, 1);
    put_number(out, sites_size);
    put_sites(&draft, piece);
    if (num_types)
        put_actions_and_types(&draft, table);
    if (format_of(object)->tables_follow_unwind_data) {
        table->unfiled = NEW_COPY(object->arena, struct draft, &draft, 1);
        return;
    }
    if (!format_of(object)->rewrites_frames || object->form->in_memory)
        table->personality_cell = ph_cell_of(object, table->personality);
    table->place = ph_draft_file_part(&draft, SECTION_LOAD, 4);
}
