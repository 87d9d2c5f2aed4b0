/* A piece whose code is text. All that is said about the code becomes a directive among its lines,
 * on the thread that compiles it. */
#include "obj/asm/assembly.h"

static void name_labels(struct piece *piece)
{
    char *end =
        ph_write_label_prefix(piece->label_prefix, piece->object, piece->definition->symbol);
    piece->label_prefix_length = (uint32_t)(end - piece->label_prefix);
}

static void bind_in(struct buffer *buffer, const struct piece *piece, label_id label)
{
    char *to = write_label(buffer_room(buffer, MAX_LABEL_LENGTH + 2), piece, label);
    *to++ = ':';
    *to++ = '\n';
    buffer->next = to;
}

static void bind_label(struct piece *piece, label_id label)
{
    bind_in(&piece->code, piece, label);
}

static void put_name(struct piece *piece, struct named_label named)
{
    struct buffer *code = &piece->code;
    put_text(code, "\t.set ");
    put_string(code, symbol_spelling(piece, named.symbol));
    put_text(code, ", ");
    put_label(code, piece, named.label);
    put_char(code, '\n');
}

static code_point label_here(struct piece *piece)
{
    label_id label = new_piece_label(piece);
    bind_label(piece, label);
    return label;
}

static void put_align(struct piece *piece, uint32_t align, uint32_t max_skip)
{
    struct buffer *code = &piece->code;
    put_text(code, "\t.balign ");
    put_unsigned(code, align);
    if (max_skip < align - 1) {
        put_text(code, ",,");
        put_unsigned(code, max_skip);
    }
    put_char(code, '\n');
}

static void put_unwind(struct piece *piece, enum unwind_event event, unsigned reg, int32_t offset)
{
    piece->has_unwind_events = true;
    syntax_of(piece->object)->unwind->put_event(&piece->code, event, reg, offset);
}

static void put_line(struct piece *piece, file_index file, uint32_t line, uint32_t column)
{
    struct buffer *code = &piece->code;
    put_text(code, "\t.loc ");
    put_unsigned(code, file + 1);
    put_char(code, ' ');
    put_unsigned(code, line);
    /* Left out, the column would stay that of the line before. */
    put_char(code, ' ');
    put_unsigned(code, column);
    put_char(code, '\n');
}

static void put_constant(struct piece *piece, const struct pool_entry *entry)
{
    struct buffer *pool = &piece->pool;
    for (uint32_t at = 0; at < entry->size; at += 8) {
        put_text(pool, entry->size == 4 ? "\t.long " : "\t.quad ");
        put_unsigned(pool, entry->literal.words[at / 8]);
        put_char(pool, '\n');
    }
}

static void put_table(struct piece *piece, const struct pool_entry *entry)
{
    struct buffer *pool = &piece->pool;
    for (uint32_t i = 0; i < entry->size / 4; i++) {
        put_text(pool, "\t.long ");
        put_label(pool, piece, entry->targets[i]);
        put_char(pool, '-');
        put_label(pool, piece, entry->label);
        put_char(pool, '\n');
    }
}

static void put_pool_entry(struct piece *piece, const struct pool_entry *entry)
{
    bind_in(&piece->pool, piece, entry->label);
    if (entry->targets)
        put_table(piece, entry);
    else
        put_constant(piece, entry);
}

const struct notation ph_text_notation = {
    .is_text = true,
    .begin = name_labels,
    .bind = bind_label,
    .name = put_name,
    .align = put_align,
    .unwind = put_unwind,
    .line = put_line,
    .current_point = label_here,
    .put_pool_entry = put_pool_entry,
};
