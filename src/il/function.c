/* The lines of a function: labels, instructions and jumps. */
#include "il/operand.h"

/* Typical bytes of text for one of each, by which tables are first sized. */
enum { BYTES_PER_INST = 12, BYTES_PER_TEMPORARY = 32, BYTES_PER_BLOCK = 96 };

static ALWAYS_INLINE const char *end_line(const struct parser *p, const char *at)
{
    if (LIKELY(*at == '\n'))
        return at + 1;
    at = skip_blanks(at);
    if (!char_is(*at, CHAR_LINE_END))
        ph_expected(&p->lexer, at, "the end of the line");
    return at;
}

static const char *skip_lines(const struct parser *p, const char *at)
{
    while (char_is(*at, CHAR_BLANK | CHAR_LINE_END))
        at = *at == '#' ? ph_skip_comment(&p->lexer, at) : at + 1;
    return at;
}

/* An integer from 0 to `limit`. */
static const char *parse_count(const struct parser *p, const char *at, const char *what,
                               uint32_t limit, uint32_t *count)
{
    uint64_t n;
    at = skip_blanks(at);
    const char *end = scan_integer(&p->lexer, at, &n);
    if (n > limit)
        FAIL_AT(&p->lexer, place_of(&p->lexer, at), "%s must be from 0 to the limit of %u", what,
                (unsigned)limit);
    *count = (uint32_t)n;
    return end;
}

/* ---- Blocks --------------------------------------------------------------------------------- */

static NEVER_INLINE uint32_t parse_label(struct parser *p, const char **at)
{
    *at = skip_blanks(*at);
    if (**at != '@')
        ph_expected(&p->lexer, *at, "a label");
    return parse_name(p, &p->labels, at);
}

static void add_jump(struct parser *p, uint32_t label, uint32_t place)
{
    VEC_PUSH(p->lexer.scratch, p->jumps, (struct jump){p->block, label, place});
}

static uint32_t parse_target(struct parser *p, const char **at)
{
    uint32_t label = parse_label(p, at);
    add_jump(p, label, place_of(&p->lexer, *at) - p->labels.entries.at[label].length - 1);
    return label;
}

static ALWAYS_INLINE void close_block(struct parser *p, struct inst terminator)
{
    ref last = append(p, terminator);
    struct block *block = block_at(p->f, p->block);
    block->first = inst_at(p->f, 0)->next;
    block->last = last;
    p->block = NONE;
    p->last = 0;
}

static const char *open_block(struct parser *p, const char *at)
{
    struct func *f = p->f;
    uint32_t place = place_of(&p->lexer, at), number = parse_label(p, &at);
    struct name *label = &p->labels.entries.at[number];
    if (label->value)
        FAIL_AT(&p->lexer, place, "the label @%.*s is defined twice", LABEL_ARGS(p, number));
    if (p->block != NONE && f->blocks.count) {
        add_jump(p, number, place);
        close_block(p, (struct inst){.op = OP_JMP, .place = place});
    }
    p->block = f->blocks.count;
    label->value = p->block + 1;
    VEC_PUSH(f->arena, f->blocks, (struct block){.name = text_of(label)});
    return end_line(p, at);
}

static const char *parse_branch(struct parser *p, const char *at, struct inst jump)
{
    jump.args[0] = parse_operand(p, &at, TYPE_W);
    at = expect(p, at, ',');
    uint32_t taken = parse_target(p, &at);
    at = expect(p, at, ',');
    if (parse_target(p, &at) == taken) {
        /* To phis, that is one predecessor. */
        p->jumps.count--;
        jump = (struct inst){.op = OP_JMP, .place = jump.place};
    }
    close_block(p, jump);
    return at;
}

static const char *parse_return(struct parser *p, const char *at, struct inst ret)
{
    struct func *f = p->f;
    at = skip_blanks(at);
    if (!char_is(*at, CHAR_LINE_END) && *at != '}' && at != p->lexer.end) {
        if (p->text->result.type == TYPE_VOID)
            FAIL_AT(&p->lexer, place_of(&p->lexer, at),
                    "$%.*s has no return type, so it cannot return a value",
                    NAME_ARGS(f->module->symbols.at[f->symbol].name));
        struct operand value = ph_parse_operand(p, at, p->text->result.type, 0);
        at = value.end;
        ret.first = f->pool.count;
        ret.count = 1;
        VEC_PUSH(f->arena, f->pool, value.value);
    }
    close_block(p, ret);
    return at;
}

/* ---- Instructions --------------------------------------------------------------------------- */

static _Noreturn void fail_mnemonic(const struct parser *p, const char *at, unsigned type)
{
    const struct lexer *lexer = &p->lexer;
    struct string word = ph_word_at(lexer, at);
    if (word.length == 0 || !char_is(*at, CHAR_NAME_START))
        ph_expected(lexer, at, type ? "an instruction" : "an instruction, a label or '}'");
    const struct mnemonic *row = &ph_mnemonics[1];
    while (row->text[0] && !string_equal(word, (struct string){row->text, strlen(row->text)}))
        row++;
    uint32_t place = place_of(lexer, at);
    if (!row->text[0])
        FAIL_AT(lexer, place, "'%.*s' is not an instruction", NAME_ARGS(word));
    if (row->results >> type & 1)
        ph_expected(lexer, end_of(word), "a blank");
    if (type == TYPE_VOID)
        FAIL_AT(lexer, place, "the result of '%s' must be assigned to a temporary", row->text);
    if (row->results == 1 << TYPE_VOID)
        FAIL_AT(lexer, place, "'%s' has no result", row->text);
    FAIL_AT(lexer, place, "the result of '%s' cannot be a %s", row->text, ph_type_name(type));
}

/* The name of an instruction whose result may have `type`. */
static ALWAYS_INLINE const struct mnemonic *parse_mnemonic(const struct parser *p, const char **at,
                                                           unsigned type)
{
    const struct mnemonic_index *index = p->text->mnemonics;
    unsigned length;
    uint64_t word = short_word(*at, &length);
    const struct mnemonic *row = &ph_mnemonics[index->rows[mnemonic_slot(index, word)]];
    if (UNLIKELY(!(row->results >> type & 1))) {
        /* The word may end in a byte that short_word() does not stop at. */
        length = MIN(name_length(*at), 8);
        word = load_word(*at) & low_bits(8 * length);
        row = &ph_mnemonics[index->rows[mnemonic_slot(index, word)]];
        if (!(row->results >> type & 1))
            fail_mnemonic(p, *at, type);
    }
    *at += length;
    return row;
}

static NEVER_INLINE const char *parse_phi(struct parser *p, const char *at, uint32_t temporary,
                                          unsigned type, uint32_t place)
{
    if (p->block == 0)
        FAIL_AT(&p->lexer, place, "the first block has no predecessor, so it cannot have a phi");
    if (p->last && inst_at(p->f, p->last)->op != OP_PHI)
        FAIL_AT(&p->lexer, place,
                "the phi for %%%.*s must come before the other instructions of @%.*s",
                TEMPORARY_ARGS(p, temporary), NAME_ARGS(block_at(p->f, p->block)->name));
    struct inst phi = {.op = OP_PHI, .type = (uint8_t)type, .place = place};
    phi.first = p->phi_inputs.count;
    for (at = skip_blanks(at); !char_is(*at, CHAR_LINE_END); phi.count++) {
        if (phi.count)
            at = skip_blanks(expect(p, at, ','));
        struct phi_input input = {.place = place_of(&p->lexer, at)};
        input.label = parse_label(p, &at);
        struct operand operand = ph_parse_operand(p, skip_blanks(at), type, input.label);
        input.value = operand.value;
        VEC_PUSH(p->lexer.scratch, p->phi_inputs, input);
        at = skip_blanks(operand.end);
    }
    assign(p, temporary, phi);
    return at;
}

static NEVER_INLINE const char *parse_alloc(struct parser *p, const char *at, uint32_t temporary,
                                            unsigned order, uint32_t place)
{
    struct inst inst = {.op = OP_ALLOC, .type = TYPE_L, .place = place};
    at = skip_blanks(at);
    if (starts_integer(*at)) {
        uint64_t size;
        const char *end = scan_integer(&p->lexer, at, &size);
        if ((int64_t)size < 0)
            FAIL_AT(&p->lexer, place_of(&p->lexer, at), "the size to allocate cannot be negative");
        if (p->block == 0) {
            ph_grow_frame(p, size, place_of(&p->lexer, at));
            inst.op = OP_SLOT;
            inst.sub = (uint8_t)order;
            inst.args[0] = (uint32_t)size;
            assign(p, temporary, inst);
            return end;
        }
    }
    struct operand size = ph_parse_operand(p, at, TYPE_L, 0);
    inst.args[0] = size.value;
    assign(p, temporary, inst);
    return size.end;
}

/* What follows `=` when it is not a base type. */
static NEVER_INLINE const char *parse_typed_call(struct parser *p, const char *at,
                                                 uint32_t temporary, uint32_t place)
{
    struct passing result;
    const char *word = skip_blanks(ph_parse_passing(p, at, &result)), *end = word;
    if (parse_mnemonic(p, &end, result.type)->syntax != SYNTAX_CALL)
        FAIL_AT(&p->lexer, place_of(&p->lexer, at),
                "only a call can have a result that is not w, l, s or d");
    return ph_parse_call(p, end, place, temporary, &result);
}

static ALWAYS_INLINE const char *parse_assignment(struct parser *p, const char *at, uint32_t place)
{
    uint32_t temporary = parse_name(p, &p->temporaries, &at);
    at = skip_blanks(expect(p, at + (*at == ' '), '='));
    unsigned type = type_of_letter(*at);
    if (UNLIKELY(type == TYPE_VOID || char_is(at[1], CHAR_NAME)))
        return parse_typed_call(p, at, temporary, place);
    at = skip_blanks(at + 1);

    const struct mnemonic *row = parse_mnemonic(p, &at, type);
    struct inst inst = {row->op, (uint8_t)type, row->sub, row->from, .place = place};
    unsigned reads = row->reads[0] ? row->reads[0] : type;
    switch (row->syntax) {
    case SYNTAX_LOAD:
        inst.sub = access_of_type(type);
        reads = TYPE_L;
        break;
    case SYNTAX_NARROW_LOAD:
        if (inst.sub == ACCESS_SW && type == TYPE_W)
            inst.sub = ACCESS_UW;
        break;
    case SYNTAX_CAST:
        reads = inst.from = cast_partner(type);
        break;
    case SYNTAX_ALLOC:
        return parse_alloc(p, at, temporary, row->sub, place);
    case SYNTAX_PHI:
        return parse_phi(p, at, temporary, type, place);
    case SYNTAX_CALL:
        return ph_parse_call(p, at, place, temporary, &(struct passing){.type = (uint8_t)type});
    default:
        break;
    }
    inst.args[0] = parse_operand(p, &at, reads);
    if (row->syntax == SYNTAX_BINARY) {
        at = expect(p, at, ',');
        inst.args[1] = parse_operand(p, &at, row->reads[1] ? row->reads[1] : type);
    }
    assign(p, temporary, inst);
    return at;
}

static NEVER_INLINE const char *parse_rare_statement(struct parser *p, const char *at,
                                                     struct inst inst)
{
    struct operand operand;
    if (inst.op == OP_DBGLOC) {
        inst.args[0] = p->text->debug_file;
        if (inst.args[0] == NONE)
            FAIL_AT(&p->lexer, inst.place, "'dbgloc' needs a 'dbgfile' before its function");
        at = skip_blanks(parse_count(p, at, "a line number", INT32_MAX, &inst.args[1]));
        if (*at == ',')
            at = parse_count(p, at + 1, "a column", INT32_MAX, &inst.args[2]);
    } else if (inst.op == OP_VASTART) {
        if (p->f->signatures.at[0].num_named == NONE)
            FAIL_AT(&p->lexer, inst.place, "'vastart' needs a function that takes '...'");
        operand = ph_parse_operand(p, skip_blanks(at), TYPE_L, 0);
        inst.args[0] = operand.value;
        at = operand.end;
    } else {
        for (int i = 1; i >= 0; i--) { /* the IL gives the source first */
            operand = ph_parse_operand(p, skip_blanks(at), TYPE_L, 0);
            inst.args[i] = operand.value;
            at = expect(p, operand.end, ',');
        }
        at = parse_count(p, at, "the size of a blit", INT32_MAX, &inst.args[2]);
    }
    append(p, inst);
    return at;
}

/* A line that assigns nothing. */
static ALWAYS_INLINE const char *parse_statement(struct parser *p, const char *at, uint32_t place)
{
    const struct mnemonic *row = parse_mnemonic(p, &at, TYPE_VOID);
    struct inst inst = {.op = row->op, .sub = row->sub, .place = place};
    switch (row->syntax) {
    case SYNTAX_STORE:
        inst.args[1] = parse_operand(p, &at, row->reads[0]);
        at = expect(p, at, ',');
        inst.args[0] = parse_operand(p, &at, TYPE_L);
        append(p, inst);
        return at;
    case SYNTAX_CALL:
        return ph_parse_call(p, at, place, 0, NULL);
    case SYNTAX_JNZ:
        return parse_branch(p, at, inst);
    case SYNTAX_RET:
        return parse_return(p, at, inst);
    case SYNTAX_JMP:
        parse_target(p, &at);
        close_block(p, inst);
        return at;
    case SYNTAX_HLT:
        close_block(p, inst);
        return at;
    default:
        return parse_rare_statement(p, at, inst);
    }
}

/* Reads the lines of the open block, and returns what follows them. */
static const char *parse_block(struct parser *p, const char *at)
{
    for (;;) {
        at = skip_blanks(at);
        if (*at == '%') {
            at = end_line(p, parse_assignment(p, at, place_of(&p->lexer, at)));
        } else if (*at == '@' || *at == '}') {
            return at;
        } else if (char_is(*at, CHAR_LINE_END)) {
            at = skip_lines(p, at);
        } else {
            at = end_line(p, parse_statement(p, at, place_of(&p->lexer, at)));
            if (p->block == NONE)
                return skip_lines(p, at);
        }
    }
}

/* ---- Functions ------------------------------------------------------------------------------ */

static void parse_body(struct parser *p)
{
    const struct lexer *lexer = &p->lexer;
    const char *at = ph_parse_parameters(p, lexer->start);
    at = skip_lines(p, expect(p, skip_lines(p, at), '{'));
    if (*at != '@')
        ph_expected(lexer, at, "the label of the first block");
    while (*at == '@')
        at = parse_block(p, open_block(p, at));
    if (*at != '}')
        ph_expected(lexer, at, "a label or '}' after a jump");
    if (p->block != NONE)
        FAIL_AT(lexer, place_of(lexer, at), "the last block, @%.*s, ends without a jump or return",
                NAME_ARGS(block_at(p->f, p->block)->name));
    inst_at(p->f, 0)->next = 0;
}

static void parse(struct func *f, const struct module *module, const struct definition *definition,
                  struct arena *arena, struct arena *scratch)
{
    const struct function_text *text = definition->text;
    struct arena_mark mark = arena_mark(scratch);
    struct parser p = {.lexer = {text->text.at, end_of(text->text), text->place, scratch},
                       .f = f,
                       .text = text,
                       .mention = definition->mentions,
                       .check_only = arena == scratch};
    uint32_t size = MIN(text->text.length, 1 << 26); /* it may be mostly comments */
    ph_func_init(f, module, arena);
    f->symbol = definition->symbol;
    VEC_RESERVE(arena, f->insts, size / BYTES_PER_INST + 16);
    VEC_RESERVE(arena, f->blocks, size / BYTES_PER_BLOCK + 4);
    VEC_RESERVE(scratch, p.jumps, 2 * f->blocks.capacity);
    ph_names_init(&p.temporaries, scratch, size / BYTES_PER_TEMPORARY);
    ph_names_init(&p.labels, scratch, size / BYTES_PER_BLOCK);

    parse_body(&p);
    ph_resolve_labels(&p);
    ph_resolve_temporaries(&p);
    ph_arena_release(scratch, mark);
}

void ph_parse_function(struct func *f, const struct module *module,
                       const struct definition *definition, struct arena *arena,
                       struct arena *scratch)
{
    assert(arena != scratch);
    parse(f, module, definition, arena, scratch);
}

void ph_check_function(const struct module *module, const struct definition *definition,
                       struct arena *scratch)
{
    struct func f;
    parse(&f, module, definition, scratch, scratch);
}
