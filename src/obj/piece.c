/* What is the same for a piece of text and one of bytes: its pool and its scopes. */
#include "obj/piece.h"

#include "obj/variables.h"

struct piece *ph_piece_begin(struct arena *arena, const struct object *object,
                             const struct definition *definition, uint32_t num_labels)
{
    const struct notation *notation = object->form->notation;
    struct piece *piece = NEW(arena, struct piece, 1);
    *piece = (struct piece){.code = {.arena = arena},
                            .is_text = notation->is_text,
                            .object = object,
                            .definition = definition,
                            .arena = arena,
                            .spellings = object->target->spellings,
                            .notation = notation,
                            .align = object->target->isa->function_align,
                            .num_labels = num_labels,
                            .pool = {.arena = arena}};
    notation->begin(piece);
    return piece;
}

void ph_piece_bind(struct piece *piece, label_id label)
{
    piece->notation->bind(piece, label);
}

void ph_piece_name(struct piece *piece, struct named_label named)
{
    piece->notation->name(piece, named);
}

void ph_piece_align(struct piece *piece, uint32_t align, uint32_t max_skip)
{
    if (max_skip == 0)
        return;
    piece->align = MAX(piece->align, align);
    piece->notation->align(piece, align, max_skip);
}

/* ---- Events --------------------------------------------------------------------------------- */

void ph_piece_unwind(struct piece *piece, enum unwind_event event, unsigned reg, int32_t offset)
{
    piece->notation->unwind(piece, event, reg, offset);
}

void ph_piece_point(struct piece *piece)
{
    code_point point = piece->notation->current_point(piece);
    VEC_PUSH(piece->arena, piece->variables->points, point);
}

scope_index ph_piece_inlined_call(struct piece *piece, struct inlined_call call)
{
    VEC_PUSH(piece->arena, piece->calls, call);
    return piece->calls.count;
}

static void enter_scope(struct piece *piece, scope_index call)
{
    code_point point = piece->notation->current_point(piece);
    VEC_PUSH(piece->arena, piece->scopes, (struct scope_event){point, call});
}

void ph_piece_line(struct piece *piece, file_index file, uint32_t line, uint32_t column,
                   scope_index call)
{
    if (piece->scopes.count == 0)
        piece->file = file;
    if (piece->scopes.count == 0 || VEC_LAST(piece->scopes).call != call)
        enter_scope(piece, call);
    /* Assemblers drop line 0, which stands for no line. */
    if (line != 0)
        piece->notation->line(piece, file, line, column);
}

/* ---- The pool ------------------------------------------------------------------------------- */

static label_id add_pool_entry(struct piece *piece, struct pool_entry entry)
{
    entry.label = new_piece_label(piece);
    VEC_PUSH(piece->arena, piece->pool_entries, entry);
    return entry.label;
}

label_id ph_piece_constant(struct piece *piece, unsigned size, struct literal literal)
{
    literal.words[0] &= low_bits(8 * MIN(size, 8));
    struct pool_entry entry = {.size = size, .literal = literal};
    for (uint64_t key = hash_of_literal(&literal) + size;; key++) {
        uint32_t *index = map_slot(piece->arena, &piece->constants, key);
        if (*index == NONE) {
            *index = piece->pool_entries.count;
            return add_pool_entry(piece, entry);
        }
        const struct pool_entry *known = &piece->pool_entries.at[*index];
        if (known->size == size && memcmp(&known->literal, &literal, sizeof literal) == 0)
            return known->label;
    }
}

label_id ph_piece_jump_table(struct piece *piece, const label_id *targets, uint32_t count)
{
    return add_pool_entry(
        piece, (struct pool_entry){.size = 4 * count,
                                   .targets = NEW_COPY(piece->arena, label_id, targets, count)});
}

/* The most aligned entries go first, so that none needs padding. */
static void lay_out_pool(struct piece *piece)
{
    for (uint32_t align = MAX_LITERAL_SIZE; align >= 4; align /= 2) {
        for (uint32_t i = 0; i < piece->pool_entries.count; i++) {
            const struct pool_entry *entry = &piece->pool_entries.at[i];
            if ((entry->targets ? 4 : entry->size) != align)
                continue;
            piece->pool_align = MAX(piece->pool_align, align);
            piece->notation->put_pool_entry(piece, entry);
        }
    }
}

void ph_piece_end(struct piece *piece)
{
    if (piece->scopes.count)
        enter_scope(piece, 0);
    if (piece->pool_entries.count)
        lay_out_pool(piece);
    if (piece->notation->end)
        piece->notation->end(piece);
}
