/* Printing and encoding finished code, and choosing how far each jump reaches.
 *
 * Method: everything but the jumps is encoded once, with marks where jumps, labels and events fall.
 *         Jumps start in their shortest form and only grow, in rounds over the spans. A chain of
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

/* A jump or an alignment, whose size depends on where things fall. */
struct span {
    struct insn *insn;
    uint32_t position, size;
};

/* A position counts only the bytes whose size is fixed. */
struct label_place {
    uint32_t position, num_spans_before;
};

struct emitter {
    struct code *code;
    const struct isa *isa;
    struct piece *piece;
    label_id *table_labels;

    /* If the code is encoded. */
    struct encoder encoder;
    VEC(struct span) spans;
    struct label_place *labels;
    uint32_t *added; /* by span, and after the last: the size of those before it */
};

static void give_label(const struct emitter *e, struct insn *insn)
{
    if (insn->mode == MODE_TABLE) {
        insn->symbol = e->table_labels[insn->symbol];
    } else {
        struct literal literal = {{pair_key((uint32_t)insn->offset, insn->symbol)}};
        if (insn->shift & LITERAL_IS_LISTED)
            literal = e->code->literals[insn->symbol];
        insn->symbol = ph_piece_constant(e->piece, literal_size(insn), literal);
        insn->offset = insn->shift = 0;
    }
    insn->mode = MODE_LABEL;
}

/* Gives a literal or a jump table its label. */
static inline void settle_label(const struct emitter *e, struct insn *insn)
{
    if (UNLIKELY(insn->mode == MODE_LITERAL || insn->mode == MODE_TABLE))
        give_label(e, insn);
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

/* Returns the room that the spelling of its symbol may take. */
static size_t prepare_name(const struct emitter *e, struct insn *insn)
{
    settle_label(e, insn);
    return may_name_symbol(insn->mode) ? 2 * (size_t)symbol_spelling(e->piece, insn->symbol).length
                                       : 0;
}

static void print_insns(const struct emitter *e, struct insn *insn, const struct insn *end)
{
    struct piece *piece = e->piece;
    char *(*print)(char *, const struct insn *, const struct piece *) = e->isa->print;
    for (; insn != end; insn++) {
        if (!has_row(insn)) {
            do_shared_op(insn, piece);
            continue;
        }
        size_t room = MAX_INSN_TEXT + (insn->mode >= MODE_SYMBOL ? prepare_name(e, insn) : 0);
        piece->code.next = print(buffer_room(&piece->code, room), insn, piece);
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

static void print_code(const struct emitter *e)
{
    const struct code *code = e->code;
    struct insn *next = code->insns.at;
    buffer_room(&e->piece->code, 24 * (size_t)code->insns.count + MAX_INSN_TEXT);
    for (uint32_t i = 0; i < code->comments.count; i++) {
        struct insn *end = code->insns.at + code->comments.at[i].position;
        print_insns(e, next, end);
        print_comment(&e->piece->code, &code->comments.at[i]);
        next = end;
    }
    print_insns(e, next, code->insns.at + code->insns.count);
}

/* For a jump or a shared op. */
static inline void add_mark(struct emitter *e, struct insn *insn)
{
    struct arena *arena = e->code->arena;
    uint32_t position = (uint32_t)buffer_size(&e->encoder.bytes);
    VEC_PUSH(arena, e->encoder.marks, (struct mark){.position = position, .insn = insn});
    if (insn->mode == MODE_JUMP)
        VEC_PUSH(arena, e->spans, (struct span){insn, position, e->isa->size_jump(insn, 0)});
    else if (insn->op == M_LABEL)
        e->labels[insn->symbol] = (struct label_place){position, e->spans.count};
    else if (insn->op == M_ALIGN)
        VEC_PUSH(arena, e->spans, (struct span){insn, position, 0});
}

static void encode_fixed(struct emitter *e)
{
    const struct code *code = e->code;
    struct encoder *encoder = &e->encoder;
    encoder->arena = encoder->bytes.arena = code->arena;
    buffer_room(&encoder->bytes, 5 * (size_t)code->insns.count + MAX_INSN_BYTES);
    VEC_START(code->arena, encoder->marks, code->insns.count / 2 + 16);
    VEC_START(code->arena, e->spans, code->num_labels);
    e->labels = NEW(code->arena, struct label_place, code->num_labels);
    for (struct insn *insn = code->insns.at, *end = insn + code->insns.count; insn != end; insn++) {
        if (!has_row(insn) || insn->mode == MODE_JUMP) {
            add_mark(e, insn);
            continue;
        }
        settle_label(e, insn);
        encoder->insn = insn;
        uint8_t *to = (uint8_t *)buffer_room(&encoder->bytes, MAX_INSN_BYTES);
        encoder->bytes.next = (char *)e->isa->encode(to, insn, encoder);
    }
}

/* Fills in `added`. */
static inline void place_spans(const struct emitter *e, bool pads_most)
{
    uint32_t added = 0;
    for (uint32_t i = 0; i < e->spans.count; i++) {
        struct span *span = &e->spans.at[i];
        const struct insn *insn = span->insn;
        if (UNLIKELY(insn->op == M_ALIGN)) {
            uint32_t padding = -(span->position + added) & ((uint32_t)insn->offset - 1);
            span->size = pads_most ? (uint32_t)insn->imm : padding <= insn->imm ? padding : 0;
        }
        e->added[i] = added;
        added += span->size;
    }
    e->added[e->spans.count] = added;
}

static void place_at_worst(const struct emitter *e)
{
    for (uint32_t i = 0; i < e->spans.count; i++) {
        struct insn jump = *e->spans.at[i].insn;
        if (jump.mode == MODE_JUMP)
            e->spans.at[i].size = e->isa->size_jump(&jump, INT32_MAX);
    }
    place_spans(e, true);
}

/* Sets each jump's reach, and its distance in `offset`. */
static void size_jumps(struct emitter *e)
{
    e->added = NEW(e->code->arena, uint32_t, e->spans.count + 1);
    bool grew = true;
    for (unsigned round = 0; grew; round++) {
        grew = round == MAX_SIZING_ROUNDS;
        if (grew)
            place_at_worst(e);
        else
            place_spans(e, false);
        for (uint32_t i = 0; i < e->spans.count; i++) {
            struct span *span = &e->spans.at[i];
            struct insn *jump = span->insn;
            if (UNLIKELY(jump->mode != MODE_JUMP))
                continue;
            struct label_place to = e->labels[jump->symbol];
            jump->offset = (int32_t)(to.position + e->added[to.num_spans_before] -
                                     (span->position + e->added[i]));
            unsigned size = e->isa->size_jump(jump, jump->offset);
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

void ph_emit_code(struct code *code, const struct isa *isa, struct piece *piece)
{
    struct emitter e = {.code = code, .isa = isa, .piece = piece};
    e.table_labels = NEW(code->arena, label_id, code->tables.count);
    for (uint32_t i = 0; i < code->tables.count; i++)
        e.table_labels[i] =
            ph_piece_jump_table(piece, code->tables.at[i].labels, code->tables.at[i].count);
    bool is_long =
        code->insns.count > isa->max_unsized_insns && count_rows(code) > isa->max_unsized_insns;
    if (!piece->is_text || is_long) {
        encode_fixed(&e);
        size_jumps(&e);
    }
    if (piece->is_text)
        print_code(&e);
    else
        copy_out(isa, &e.encoder, piece);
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
    if (UNLIKELY(m->options.names_entry))
        ph_piece_name(piece, (struct named_label){definition->entry, label_piece(piece)});
    if (UNLIKELY(m->exceptions))
        m->exceptions->start = label_piece(piece);
    if (format_of(object)->lacks_got && !object->form->in_memory)
        list_cells(&m->code, piece);
    ph_emit_code(&m->code, m->isa, piece);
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
