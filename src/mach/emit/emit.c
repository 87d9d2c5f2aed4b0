/* Printing and encoding finished code, and choosing how far each jump reaches.
 *
 * Method: everything but the jumps is encoded once, with marks where jumps, labels and events fall.
 *         Jumps start in their shortest form and only grow, in rounds over the marks. A chain of
 *         jumps that each push the next out of range could take a round apiece, so after a few,
 *         every jump is made long enough to span the function. */
#include "mach/emit/emit.h"

#include "mach/emit/lines.h"
#include "mach/maps/maps.h"
#include "obj/exceptions.h"
#include "obj/format.h"
#include "obj/maps.h"

/* Each jump that grows may push one more out of its reach. After this many rounds of that, jumps
 * are sized for the distances that they would have if all were at their longest. */
enum { MAX_SIZING_ROUNDS = 12 };

/* Gives a literal or a jump table its label. */
static void settle_label(struct insn *insn, const struct code *code, const label_id *table_labels,
                         struct piece *piece)
{
    if (insn->mode == MODE_TABLE) {
        insn->symbol = table_labels[insn->symbol];
    } else {
        struct literal literal = {{pair_key((uint32_t)insn->offset, insn->symbol)}};
        if (insn->shift & LITERAL_IS_LISTED)
            literal = code->literals[insn->symbol];
        insn->symbol = ph_piece_constant(piece, literal_size(insn), literal);
        insn->offset = insn->shift = 0;
    }
    insn->mode = MODE_LABEL;
}

static void do_shared_op(const struct insn *insn, struct piece *piece)
{
    switch (insn->op) {
    case M_LABEL:
        ph_piece_bind(piece, insn->symbol);
        break;
    case M_ALIGN:
        ph_piece_align(piece, (uint32_t)insn->offset, (uint32_t)insn->imm);
        break;
    case M_LINE:
        ph_piece_line(piece, insn->symbol, (uint32_t)insn->offset, (uint32_t)insn->imm,
                      insn->origin);
        break;
    case M_POINT:
        ph_piece_point(piece);
        break;
    case M_UNWIND:
        ph_piece_unwind(piece, insn->cond, insn->symbol, insn->offset);
        break;
    default:
        break;
    }
}

static void print_insns(const struct insn *insn, const struct insn *end, const struct isa *isa,
                        struct piece *piece)
{
    for (; insn != end; insn++) {
        if (!has_row(insn)) {
            do_shared_op(insn, piece);
            continue;
        }
        size_t room = MAX_INSN_TEXT;
        if (may_name_symbol(insn->mode))
            room += 2 * (size_t)symbol_spelling(piece, insn->symbol).length;
        piece->code.next = isa->print(buffer_room(&piece->code, room), insn, piece);
    }
}

static void print_comment(struct buffer *out, const struct comment *comment)
{
    enum { COMMENT_COLUMN = 32 }; /* after the tab that starts a line */
    if (comment->trails) {
        const char *line = --out->next;
        while (line != out->start && line[-1] != '\n')
            line--;
        for (ptrdiff_t width = out->next - line; width < COMMENT_COLUMN; width++)
            put_char(out, ' ');
    }
    put_text(out, comment->trails ? " /* " : "\t/* ");
    put_string(out, comment->text);
    put_text(out, " */\n");
}

static void print_code(const struct code *code, const struct isa *isa, struct piece *piece)
{
    const struct insn *next = code->insns.at;
    for (uint32_t i = 0; i < code->comments.count; i++) {
        const struct insn *end = code->insns.at + code->comments.at[i].position;
        print_insns(next, end, isa, piece);
        print_comment(&piece->code, &code->comments.at[i]);
        next = end;
    }
    print_insns(next, code->insns.at + code->insns.count, isa, piece);
}

static void encode_fixed(struct code *code, const struct isa *isa, struct encoder *encoder)
{
    struct insn *end = code->insns.at + code->insns.count;
    buffer_room(&encoder->bytes, 5 * (size_t)code->insns.count + MAX_INSN_BYTES);
    VEC_START(encoder->arena, encoder->marks, code->insns.count / 2 + 16);
    for (struct insn *insn = code->insns.at; insn != end; insn++) {
        if (!has_row(insn) || insn->mode == MODE_JUMP) {
            struct mark mark = {.position = (uint32_t)buffer_size(&encoder->bytes), .insn = insn};
            VEC_PUSH(encoder->arena, encoder->marks, mark);
            continue;
        }
        encoder->insn = insn;
        uint8_t *to = (uint8_t *)buffer_room(&encoder->bytes, MAX_INSN_BYTES);
        encoder->bytes.next = (char *)isa->encode(to, insn, encoder);
    }
}

/* A jump or an alignment, whose size depends on where things fall. */
struct span {
    struct insn *insn;
    uint32_t position, start, size;
};

/* Works out where each span and label starts. */
static inline void place_spans(struct span *spans, uint32_t count, uint32_t *labels, bool pads_most)
{
    uint32_t added = 0;
    for (struct span *span = spans; span != spans + count; span++) {
        const struct insn *insn = span->insn;
        uint32_t start = span->start = span->position + added;
        if (insn->op == M_LABEL) {
            labels[insn->symbol] = start;
        } else if (insn->op == M_ALIGN) {
            uint32_t padding = -start & ((uint32_t)insn->offset - 1);
            span->size = pads_most ? (uint32_t)insn->imm : padding <= insn->imm ? padding : 0;
        }
        added += span->size;
    }
}

static void place_at_worst(struct span *spans, uint32_t count, uint32_t *labels,
                           const struct isa *isa)
{
    for (struct span *span = spans; span != spans + count; span++) {
        struct insn jump = *span->insn;
        if (jump.mode == MODE_JUMP)
            span->size = isa->size_jump(&jump, INT32_MAX);
    }
    place_spans(spans, count, labels, true);
}

/* Sets each jump's reach, and its distance in `offset`. */
static void size_jumps(const struct code *code, const struct isa *isa,
                       const struct encoder *encoder)
{
    uint32_t *labels = NEW(code->arena, uint32_t, code->num_labels), count = 0;
    struct span *spans = NEW(code->arena, struct span, encoder->marks.count);
    for (uint32_t i = 0; i < encoder->marks.count; i++) {
        const struct mark *mark = &encoder->marks.at[i];
        if (mark->insn->mode == MODE_JUMP)
            spans[count++] =
                (struct span){mark->insn, mark->position, 0, isa->size_jump(mark->insn, 0)};
        else if (mark->insn->op == M_LABEL || mark->insn->op == M_ALIGN)
            spans[count++] = (struct span){mark->insn, mark->position, 0, 0};
    }

    bool grew = true;
    for (unsigned round = 0; grew; round++) {
        grew = round == MAX_SIZING_ROUNDS;
        if (grew)
            place_at_worst(spans, count, labels, isa);
        else
            place_spans(spans, count, labels, false);
        for (struct span *span = spans; span != spans + count; span++) {
            struct insn *jump = span->insn;
            if (jump->mode != MODE_JUMP)
                continue;
            jump->offset = (int32_t)(labels[jump->symbol] - span->start);
            unsigned size = isa->size_jump(jump, jump->offset);
            grew |= size != span->size;
            span->size = size;
        }
    }
}

/* What follows `bytes` can be read. Most runs are short, and a fixed size is quicker to copy. */
static inline void put_short_run(struct buffer *out, const char *bytes, size_t size)
{
    if (LIKELY(size <= MAX_INSN_BYTES))
        out->next = (char *)memcpy(buffer_room(out, MAX_INSN_BYTES), bytes, MAX_INSN_BYTES) + size;
    else
        put_bytes(out, bytes, size);
}

static void copy_out(const struct isa *isa, struct encoder *encoder, struct piece *piece)
{
    struct buffer *out = &piece->code;
    uint32_t done = 0;
    buffer_room(&encoder->bytes, MAX_INSN_BYTES);
    buffer_room(out,
                buffer_size(&encoder->bytes) + 4 * (size_t)encoder->marks.count + MAX_INSN_BYTES);
    for (uint32_t i = 0; i < encoder->marks.count; i++) {
        const struct mark *mark = &encoder->marks.at[i];
        const struct insn *insn = mark->insn;
        if (mark->is_reloc) {
            uint32_t offset = (uint32_t)buffer_size(out) + mark->position - done;
            if (insn->mode == MODE_LABEL)
                refer_to_label(piece, offset, mark->kind, insn->symbol, mark->addend);
            else
                refer_to_symbol(piece, offset, mark->kind, insn->symbol, mark->addend);
            continue;
        }
        put_short_run(out, encoder->bytes.start + done, mark->position - done);
        done = mark->position;
        if (!has_row(insn))
            do_shared_op(insn, piece);
        else
            out->next =
                (char *)isa->encode((uint8_t *)buffer_room(out, MAX_INSN_BYTES), insn, NULL);
    }
    put_bytes(out, encoder->bytes.start + done, buffer_size(&encoder->bytes) - done);
}

uint32_t ph_emit_code(struct code *code, const struct isa *isa, struct piece *piece)
{
    label_id *table_labels = NEW(code->arena, label_id, code->tables.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < code->tables.count; i++)
        table_labels[i] =
            ph_piece_jump_table(piece, code->tables.at[i].labels, code->tables.at[i].count);
    for (struct insn *insn = code->insns.at, *end = insn + code->insns.count; insn != end; insn++) {
        count += has_row(insn);
        if (UNLIKELY(insn->mode == MODE_LITERAL || insn->mode == MODE_TABLE))
            settle_label(insn, code, table_labels, piece);
    }

    struct encoder encoder = {.arena = code->arena, .bytes = {.arena = code->arena}};
    if (!piece->is_text || count > isa->max_unsized_insns) {
        encode_fixed(code, isa, &encoder);
        size_jumps(code, isa, &encoder);
    }
    if (piece->is_text) {
        buffer_room(&piece->code, 24 * (size_t)code->insns.count + MAX_INSN_TEXT);
        print_code(code, isa, piece);
    } else {
        copy_out(isa, &encoder, piece);
    }
    return count;
}

static label_id label_piece(struct piece *piece)
{
    label_id label = new_piece_label(piece);
    ph_piece_bind(piece, label);
    return label;
}

static void list_cells(const struct code *code, struct piece *piece)
{
    for (uint32_t i = 0; i < code->insns.count; i++)
        if (code->insns.at[i].mode == MODE_GOT)
            VEC_PUSH(piece->arena, piece->cells, code->insns.at[i].symbol);
}

struct piece *ph_emit(struct mach *m, const struct object *object,
                      const struct definition *definition, struct arena *arena)
{
    struct piece *piece = ph_piece_begin(arena, object, definition, m->code.num_labels);
    if (m->f->dbglocs.count && object->form->takes_events)
        ph_add_lines(m, piece);
    if (UNLIKELY(m->exceptions))
        m->exceptions->start = label_piece(piece);
    if (format_of(object)->lacks_got && !object->form->in_memory)
        list_cells(&m->code, piece);
    m->num_emitted = ph_emit_code(&m->code, m->isa, piece);
    if (UNLIKELY(m->exceptions)) {
        m->exceptions->end = label_piece(piece);
        ph_piece_exceptions(piece, m->exceptions);
    }
    for (uint32_t i = 0; i < definition->num_blocks; i++)
        ph_piece_name(piece, (struct named_label){definition->blocks[i], m->code.block_labels[i]});
    if (UNLIKELY(m->mapping))
        ph_piece_stack_maps(piece, m->mapping->maps.at, m->mapping->maps.count);
    ph_piece_end(piece);
    return piece;
}
