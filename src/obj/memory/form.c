/* Code in memory as a form of output. For a debugger, ELF's file form is shown each piece too, so
 * the debugger learns all that an object file would tell it. */
#include "obj/memory/form.h"

#include "obj/coff/unwind.h"
#include "obj/dwarf/frames.h"
#include "obj/exceptions.h"
#include "obj/format.h"
#include "obj/memory/frames.h"

static void open_state(struct object *object)
{
    struct memory_state *state = NEW(object->arena, struct memory_state, 1);
    *state = (struct memory_state){.frames = {.arena = object->arena}, .file_state = object->state};
    object->state = state;
}

static void open_plain(struct object *object)
{
    ph_open_contents(object);
    open_state(object);
}

struct own_form {
    const struct object_target *target;
    void *state;
};

/* Has the object pass for one of ELF, until leave_file(). Returns what it was. */
static struct own_form enter_file(struct object *object, void *file_state)
{
    struct own_form own = {object->target, object->state};
    if (own.target->in_elf)
        object->target = own.target->in_elf;
    object->state = file_state;
    return own;
}

static void leave_file(struct object *object, struct own_form own)
{
    object->target = own.target;
    object->state = own.state;
}

static void open_debugged(struct object *object)
{
    struct own_form own = enter_file(object, NULL);
    format_of(object)->file_form->open(object);
    object->target = own.target;
    open_state(object);
}

/* Windows' table has yet to be placed, since it must follow the function's unwind data. */
static struct draft_place place_exceptions(struct object *object, const struct piece *piece)
{
    if (!piece->exceptions->unfiled)
        return piece->exceptions->place;
    struct draft scratch = new_draft(object, piece->exceptions->unfiled->name);
    section_index section = ph_section_named(object, scratch.name);
    return (struct draft_place){section, .offset = ph_place_unwind_data(&scratch, section, piece)};
}

static void note_personality(struct object *object, const struct piece *piece)
{
    struct memory_state *state = object->state;
    symbol_index personality = piece->exceptions->personality;
    VEC_LAST(state->functions).personality = personality;
    VEC_LAST(state->functions).exceptions = place_exceptions(object, piece);
    for (uint32_t i = 0; i < state->personalities.count; i++)
        if (state->personalities.at[i] == personality)
            return;
    if (state->personalities.count == MAX_PERSONALITIES)
        ph_fail(object->arena->fault, PHIAL_ERR_INPUT, piece->definition->place,
                "in memory, a module can have at most %d personalities", MAX_PERSONALITIES);
    VEC_PUSH(object->arena, state->personalities, personality);
}

static void note_function(struct object *object, const struct piece *piece)
{
    struct memory_state *state = object->state;
    uint32_t start = (uint32_t)buffer_size(&state->frames);
    if (!format_of(object)->tables_follow_unwind_data)
        ph_put_frame_instructions(&state->frames, piece);
    else if (needs_unwind_data(piece) && !piece->exceptions)
        ph_put_unwind_data(&state->frames, piece);
    VEC_PUSH(object->arena, state->functions,
             (struct added_function){piece->definition->symbol, start,
                                     (uint32_t)buffer_size(&state->frames) - start,
                                     .personality = NONE});
    if (UNLIKELY(piece->exceptions))
        note_personality(object, piece);
}

/* A function that is in no section of the program's choice has one of its own, so that it can take
 * any free slot. */
static void add_plain_piece(struct object *object, const struct piece *piece, section_index section)
{
    if (section == TEXT_SECTION && section_at(object, section)->is_used)
        section = ph_section_like(object, section, section_at(object, section)->name);
    ph_place_piece(object, piece, section);
    note_function(object, piece);
}

static void add_debugged_piece(struct object *object, const struct piece *piece,
                               section_index section)
{
    struct memory_state *state = object->state;
    struct own_form own = enter_file(object, state->file_state);
    format_of(object)->file_form->add_piece(object, piece, section);
    leave_file(object, own);
    note_function(object, piece);
}

const struct buffer *ph_write_debug_file(struct object *object)
{
    struct memory_state *state = object->state;
    struct own_form own = enter_file(object, state->file_state);
    format_of(object)->file_form->finish(object);
    leave_file(object, own);
    return &object->out;
}

const struct output_form ph_memory_form = {
    .notation = &ph_byte_notation,
    .in_memory = true,
    .open = open_plain,
    .add_data = ph_place_data,
    .add_piece = add_plain_piece,
    .add_draft = ph_place_draft,
};

const struct output_form ph_debugged_memory_form = {
    .notation = &ph_byte_notation,
    .in_memory = true,
    .takes_events = true,
    .open = open_debugged,
    .add_data = ph_place_data,
    .add_piece = add_debugged_piece,
    .add_draft = ph_place_draft,
};
