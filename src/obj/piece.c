/* Labels, constants, jump tables and source lines of one function, as directives or as bytes. */
#include "obj/section.h"

static uint32_t code_offset(const struct piece *piece)
{
    return (uint32_t)buffer_size(&piece->code);
}

char *ph_write_label_prefix(char *to, const struct object *object, uint32_t function)
{
    memcpy(to, object->label_prefix, MAX_LABEL_PREFIX);
    to = ph_write_unsigned(to + strlen(object->label_prefix), function);
    *to++ = '_';
    return to;
}

struct piece *ph_piece_begin(struct arena *arena, const struct object *object,
                             const struct definition *definition, uint32_t num_labels)
{
    struct piece *piece = NEW(arena, struct piece, 1);
    *piece = (struct piece){.code = {.arena = arena},
                            .is_text = object->format == OBJECT_ASSEMBLY,
                            .object = object,
                            .definition = definition,
                            .arena = arena,
                            .align = object->target->function_align,
                            .pool = {.arena = arena},
                            .unwind = {.arena = arena}};
    if (piece->is_text) {
        char *end = ph_write_label_prefix(piece->label_prefix, object, definition->symbol);
        piece->label_prefix_length = (uint32_t)(end - piece->label_prefix);
    } else {
        VEC_RESERVE(arena, piece->labels, num_labels);
    }
    piece->labels.count = num_labels;
    return piece;
}

/* Text needs no more than their number. */
uint32_t ph_piece_new_label(struct piece *piece)
{
    if (!piece->is_text)
        VEC_RESERVE(piece->arena, piece->labels, 1);
    return piece->labels.count++;
}

static void bind_in(struct piece *piece, struct buffer *buffer, uint32_t label)
{
    if (piece->is_text) {
        char *to = write_label(buffer_room(buffer, MAX_LABEL_LENGTH + 2), piece, label);
        *to++ = ':';
        *to++ = '\n';
        buffer->next = to;
    } else {
        piece->labels.at[label] =
            (struct label){(uint32_t)buffer_size(buffer), buffer == &piece->pool};
    }
}

void ph_piece_bind(struct piece *piece, uint32_t label)
{
    bind_in(piece, &piece->code, label);
}

void ph_piece_align(struct piece *piece, uint32_t align, uint32_t max_skip)
{
    struct buffer *code = &piece->code;
    if (max_skip == 0)
        return;
    piece->align = MAX(piece->align, align);
    if (piece->is_text) {
        put_text(code, "\t.balign ");
        put_unsigned(code, align);
        if (max_skip < align - 1) {
            put_text(code, ",,");
            put_unsigned(code, max_skip);
        }
        put_char(code, '\n');
        return;
    }
    uint32_t skip = -code_offset(piece) & (align - 1);
    if (skip && skip <= max_skip) {
        piece->object->target->write_nops((uint8_t *)buffer_room(code, skip), skip);
        code->next += skip;
    }
}

uint32_t ph_piece_inlined_call(struct piece *piece, struct inlined_call call)
{
    VEC_PUSH(piece->arena, piece->calls, call);
    return piece->calls.count;
}

static void enter_scope(struct piece *piece, uint32_t call)
{
    uint32_t point = code_offset(piece);
    if (piece->is_text)
        ph_piece_bind(piece, point = ph_piece_new_label(piece));
    VEC_PUSH(piece->arena, piece->scopes, (struct scope_event){point, call});
}

void ph_piece_line(struct piece *piece, uint32_t file, uint32_t line, uint32_t column,
                   uint32_t call)
{
    struct buffer *code = &piece->code;
    if (piece->scopes.count == 0)
        piece->file = file;
    if (piece->scopes.count == 0 || VEC_LAST(piece->scopes).call != call)
        enter_scope(piece, call);
    /* Assemblers drop line 0, which stands for no line. */
    if (line == 0)
        return;
    if (!piece->is_text) {
        VEC_PUSH(piece->arena, piece->lines,
                 (struct line_event){code_offset(piece), file, line, column});
        return;
    }
    put_text(code, "\t.loc ");
    put_unsigned(code, file + 1);
    put_char(code, ' ');
    put_unsigned(code, line);
    /* Left out, the column would stay that of the line before. */
    put_char(code, ' ');
    put_unsigned(code, column);
    put_char(code, '\n');
}

/* ---- The pool ------------------------------------------------------------------------------- */

static uint32_t add_pool_entry(struct piece *piece, struct pool_entry entry)
{
    entry.label = ph_piece_new_label(piece);
    VEC_PUSH(piece->arena, piece->pool_entries, entry);
    return entry.label;
}

uint32_t ph_piece_constant(struct piece *piece, unsigned size, uint64_t low, uint64_t high)
{
    struct pool_entry entry = {.size = size,
                               .bits = {low & low_bits(8 * size), size == 16 ? high : 0}};
    for (uint64_t key = (entry.bits[0] + 3 * entry.bits[1]) * 0x9e3779b97f4a7c15u + size;; key++) {
        uint32_t *index = map_slot(piece->arena, &piece->constants, key);
        if (*index == NONE) {
            *index = piece->pool_entries.count;
            return add_pool_entry(piece, entry);
        }
        const struct pool_entry *known = &piece->pool_entries.at[*index];
        if (known->size == size && memcmp(known->bits, entry.bits, sizeof entry.bits) == 0)
            return known->label;
    }
}

uint32_t ph_piece_jump_table(struct piece *piece, const uint32_t *targets, uint32_t count)
{
    return add_pool_entry(
        piece, (struct pool_entry){.size = 4 * count,
                                   .targets = NEW_COPY(piece->arena, uint32_t, targets, count)});
}

static void put_constant(struct piece *piece, const struct pool_entry *entry)
{
    struct buffer *pool = &piece->pool;
    for (uint32_t at = 0; at < entry->size; at += 8) {
        if (piece->is_text) {
            put_text(pool, entry->size == 4 ? "\t.long " : "\t.quad ");
            put_unsigned(pool, entry->bits[at / 8]);
            put_char(pool, '\n');
        } else {
            put_le(pool, entry->bits[at / 8], MIN(entry->size, 8));
        }
    }
}

static void put_table(struct piece *piece, const struct pool_entry *entry)
{
    struct buffer *pool = &piece->pool;
    for (uint32_t at = 0; at < entry->size; at += 4) {
        uint32_t target = entry->targets[at / 4];
        if (piece->is_text) {
            put_text(pool, "\t.long ");
            put_label(pool, piece, target);
            put_char(pool, '-');
            put_label(pool, piece, entry->label);
            put_char(pool, '\n');
        } else {
            VEC_PUSH(piece->arena, piece->relocs,
                     (struct reloc){(uint32_t)buffer_size(pool), target, at, RELOC_REL32,
                                    BASE_LABEL, true});
            put_le(pool, 0, 4);
        }
    }
}

/* The most aligned entries go first, so that none needs padding. */
static void lay_out_pool(struct piece *piece)
{
    for (uint32_t align = 16; align >= 4; align /= 2) {
        for (uint32_t i = 0; i < piece->pool_entries.count; i++) {
            const struct pool_entry *entry = &piece->pool_entries.at[i];
            if ((entry->targets ? 4 : entry->size) != align)
                continue;
            piece->pool_align = MAX(piece->pool_align, align);
            bind_in(piece, &piece->pool, entry->label);
            if (entry->targets)
                put_table(piece, entry);
            else
                put_constant(piece, entry);
        }
    }
}

/* Returns whether the relocation is still needed. */
static bool settle_label(struct piece *piece, struct reloc *reloc)
{
    const struct object_target *target = piece->object->target;
    struct label label = piece->labels.at[reloc->index];
    reloc->base = label.in_pool ? BASE_POOL : BASE_CODE;
    reloc->addend += label.offset;
    if (label.in_pool || reloc->in_pool ||
        !(target->relocs[reloc->kind].properties & RELOC_RELATIVE))
        return true;
    if (!ph_patch(target, (uint8_t *)piece->code.start + reloc->offset, reloc->kind, reloc->offset,
                  (uint64_t)reloc->addend))
        ph_fail(piece->arena->fault, PHIAL_ERR_INPUT, piece->definition->place,
                "this function is too large for the target's branches");
    return false;
}

void ph_piece_end(struct piece *piece)
{
    if (piece->scopes.count)
        enter_scope(piece, 0);
    if (piece->pool_entries.count)
        lay_out_pool(piece);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < piece->relocs.count; i++) {
        struct reloc *reloc = &piece->relocs.at[i];
        if (reloc->base != BASE_LABEL || settle_label(piece, reloc))
            piece->relocs.at[kept++] = *reloc;
    }
    piece->relocs.count = kept;
}
