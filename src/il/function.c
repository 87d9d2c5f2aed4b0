/* The lines of a function: labels, instructions and jumps. */
#include "il/operand.h"
#include "ir/dbgloc.h"

/* Typical bytes of text for one of each, by which tables are first sized. */
enum { BYTES_PER_INST = 12, BYTES_PER_TEMPORARY = 32, BYTES_PER_BLOCK = 96 };

/* Gives an empty vector its first room. */
#define START_VEC(arena, v, n)                                                                     \
    ((v).capacity = (n), (v).at = arena_alloc(arena, sizeof *(v).at * (v).capacity))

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

struct label_use {
    const char *end;
    uint32_t label, place;
};

static NEVER_INLINE struct label_use parse_label(struct parser *p, const char *at)
{
    at = skip_blanks(at + (*at == ' '));
    if (*at != '@')
        ph_expected(&p->lexer, at, "a label");
    uint32_t place = place_of(&p->lexer, at), label = parse_name(p, &p->labels, &at);
    return (struct label_use){at, label, place};
}

static inline void add_jump(struct parser *p, struct label_use target)
{
    VEC_PUSH(p->lexer.scratch, p->jumps, (struct jump){p->block, target.label, target.place});
}

static inline struct inst *close_block(struct parser *p, unsigned op, uint32_t place)
{
    struct inst *terminator = append(p, op, place);
    struct block *block = block_at(p->f, p->block);
    block->first = inst_at(p->f, 0)->next;
    block->last = p->last;
    p->block = NONE;
    p->last = 0;
    return terminator;
}

static const char *open_block(struct parser *p, const char *at)
{
    struct func *f = p->f;
    struct label_use use = parse_label(p, at);
    struct name *label = &p->labels.entries.at[use.label];
    if (label->value)
        FAIL_AT(&p->lexer, use.place, "the label @%.*s is defined twice", LABEL_ARGS(p, use.label));
    if (p->block != NONE && f->blocks.count) {
        add_jump(p, use);
        close_block(p, OP_JMP, use.place);
    }
    p->block = f->blocks.count;
    label->value = p->block + 1;
    VEC_PUSH(f->arena, f->blocks, (struct block){.label = use.place + 1});
    return end_line(p, use.end);
}

static const char *parse_jump(struct parser *p, const char *at, uint32_t place)
{
    struct label_use target = parse_label(p, at);
    add_jump(p, target);
    close_block(p, OP_JMP, place);
    return target.end;
}

static const char *parse_branch(struct parser *p, const char *at, uint32_t place)
{
    ref condition = parse_operand(p, &at, TYPE_W);
    struct label_use taken = parse_label(p, expect(p, at, ','));
    struct label_use other = parse_label(p, expect(p, taken.end, ','));
    add_jump(p, taken);
    if (other.label == taken.label) {
        close_block(p, OP_JMP, place); /* to phis, that is one predecessor */
    } else {
        add_jump(p, other);
        close_block(p, OP_JNZ, place)->args[0] = condition;
    }
    return other.end;
}

static const char *parse_return(struct parser *p, const char *at, uint32_t place)
{
    struct func *f = p->f;
    uint32_t first = f->pool.count;
    at = skip_blanks(at);
    if (!char_is(*at, CHAR_LINE_END) && *at != '}' && at != p->lexer.end) {
        if (p->text->result.type == TYPE_VOID)
            FAIL_AT(&p->lexer, place_of(&p->lexer, at),
                    "$%.*s has no return type, so it cannot return a value",
                    NAME_ARGS(f->module->symbols.at[f->symbol].name));
        struct operand value = ph_parse_operand(p, at, p->text->result.type, 0);
        at = value.end;
        VEC_PUSH(f->arena, f->pool, value.value);
    }
    struct inst *ret = close_block(p, OP_RET, place);
    ret->first = first;
    ret->count = f->pool.count - first;
    return at;
}

/* ---- Instructions --------------------------------------------------------------------------- */

/* The name at `at`, of an instruction whose result may have `type`. */
static NEVER_INLINE const struct mnemonic *find_mnemonic(const struct parser *p, const char *at,
                                                         unsigned type)
{
    const struct lexer *lexer = &p->lexer;
    if (!char_is(*at, CHAR_NAME_START))
        ph_expected(lexer, at, type ? "an instruction" : "an instruction, a label or '}'");
    struct string word = ph_word_at(lexer, at);
    const struct mnemonic *row = ph_find_mnemonic(word);
    if (row->results >> type & 1)
        return row;
    uint32_t place = place_of(lexer, at);
    if (!row->text[0])
        FAIL_AT(lexer, place, "'%.*s' is not an instruction", NAME_ARGS(word));
    if (type == TYPE_VOID)
        FAIL_AT(lexer, place, "the result of '%s' must be assigned to a temporary", row->text);
    if (row->results == 1 << TYPE_VOID)
        FAIL_AT(lexer, place, "'%s' has no result", row->text);
    FAIL_AT(lexer, place, "the result of '%s' cannot be a %s", row->text, ph_type_name(type));
}

/* The same after any blanks, and fast where there are none. */
static ALWAYS_INLINE const struct mnemonic *parse_mnemonic(const struct parser *p, const char **at,
                                                           unsigned type)
{
    uint64_t word;
    size_t length;
    if (short_word(*at, &word, &length)) {
        const struct mnemonic *row = &ph_mnemonics[p->mnemonics->rows[mnemonic_slot(word)]];
        if (LIKELY(load_word(row->text) == word && row->results >> type & 1)) {
            *at += length;
            return row;
        }
    }
    *at = skip_blanks(*at);
    const struct mnemonic *row = find_mnemonic(p, *at, type);
    *at += strlen(row->text);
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
                TEMPORARY_ARGS(p, temporary), BLOCK_ARGS(p, p->block));
    uint32_t first = p->phi_inputs.count;
    for (at = skip_blanks(at); !char_is(*at, CHAR_LINE_END);) {
        struct label_use from =
            parse_label(p, p->phi_inputs.count == first ? at : expect(p, at, ','));
        struct operand operand = ph_parse_operand(p, from.end, type, from.label);
        VEC_PUSH(p->lexer.scratch, p->phi_inputs,
                 (struct phi_input){from.label, from.place, operand.value});
        at = skip_blanks(operand.end);
    }
    struct inst *phi = assign(p, temporary, OP_PHI, type, place);
    phi->first = first;
    phi->count = p->phi_inputs.count - first;
    return at;
}

static NEVER_INLINE const char *parse_alloc(struct parser *p, const char *at, uint32_t temporary,
                                            unsigned order, uint32_t place)
{
    at = skip_blanks(at);
    if (starts_integer(*at)) {
        uint64_t size;
        const char *end = scan_integer(&p->lexer, at, &size);
        if ((int64_t)size < 0)
            FAIL_AT(&p->lexer, place_of(&p->lexer, at), "the size to allocate cannot be negative");
        if (p->block == 0) {
            ph_grow_frame(p, size, place_of(&p->lexer, at));
            struct inst *slot = assign(p, temporary, OP_SLOT, TYPE_L, place);
            slot->sub = (uint8_t)order;
            slot->args[0] = (uint32_t)size;
            return end;
        }
    }
    struct operand size = ph_parse_operand(p, at, TYPE_L, 0);
    assign(p, temporary, OP_ALLOC, TYPE_L, place)->args[0] = size.value;
    return size.end;
}

/* What follows `=` when it is not a base type. */
static NEVER_INLINE const char *parse_typed_call(struct parser *p, const char *at,
                                                 uint32_t temporary, uint32_t place)
{
    struct passing result;
    const char *end = skip_blanks(ph_parse_passing(p, at, &result));
    if (parse_mnemonic(p, &end, result.type)->syntax != SYNTAX_CALL)
        FAIL_AT(&p->lexer, place_of(&p->lexer, at),
                "only a call can have a result that is not w, l, s or d");
    return ph_parse_call(p, end, place, temporary, &result);
}

static ALWAYS_INLINE const char *parse_assignment(struct parser *p, const char *at, uint32_t place)
{
    uint32_t temporary = parse_name(p, &p->temporaries, &at);
    at = LIKELY(STARTS_WITH(at, " =")) ? at + 2 : expect(p, at, '=');
    unsigned type = type_of_letter(*at);
    if (LIKELY(type != TYPE_VOID && at[1] == ' ')) {
        at += 2;
    } else {
        at = skip_blanks(at);
        type = type_of_letter(*at);
        if (type == TYPE_VOID || char_is(at[1], CHAR_NAME))
            return parse_typed_call(p, at, temporary, place);
        at = skip_blanks(at + 1);
    }

    const struct mnemonic *row = parse_mnemonic(p, &at, type);
    unsigned sub = row->sub, from = row->from, reads = row->reads[0];
    if (row->syntax > SYNTAX_BINARY) {
        if (row->syntax == SYNTAX_LOAD)
            sub = access_of_type(type);
        else if (row->syntax == SYNTAX_LOAD_WORD)
            sub = type == TYPE_W ? ACCESS_UW : sub;
        else if (row->syntax == SYNTAX_ALLOC)
            return parse_alloc(p, at, temporary, sub, place);
        else if (row->syntax == SYNTAX_CALL)
            return ph_parse_call(p, at, place, temporary, &(struct passing){.type = (uint8_t)type});
        else if (row->syntax == SYNTAX_PHI)
            return parse_phi(p, at, temporary, type, place);
        else
            reads = from = twin_type(type);
    }
    ref left = parse_operand(p, &at, reads ? reads : type), right = 0;
    if (row->syntax == SYNTAX_BINARY) {
        at = expect(p, at, ',');
        right = parse_operand(p, &at, row->reads[1] ? row->reads[1] : type);
    }
    struct inst *inst = assign(p, temporary, row->op, type, place);
    inst->sub = (uint8_t)sub;
    inst->from = (uint8_t)from;
    inst->args[0] = left;
    inst->args[1] = right;
    return at;
}

static NEVER_INLINE const char *parse_rare_statement(struct parser *p, const char *at, unsigned op,
                                                     uint32_t place)
{
    ref args[3] = {0};
    if (op == OP_DBGLOC) {
        args[0] = p->text->debug_file;
        if (args[0] == NONE)
            FAIL_AT(&p->lexer, place, "'dbgloc' needs a 'dbgfile' before its function");
        at = skip_blanks(parse_count(p, at, "a line number", INT32_MAX, &args[1]));
        if (*at == ',')
            at = parse_count(p, at + 1, "a column", INT32_MAX, &args[2]);
    } else if (op == OP_VASTART) {
        if (p->f->signatures.at[0].num_named == NONE)
            FAIL_AT(&p->lexer, place, "'vastart' needs a function that takes '...'");
        struct operand list = ph_parse_operand(p, at, TYPE_L, 0);
        args[0] = list.value;
        at = list.end;
    } else {
        for (int i = 1; i >= 0; i--) { /* the IL gives a blit's source first */
            args[i] = parse_operand(p, &at, TYPE_L);
            at = expect(p, at, ',');
        }
        at = parse_count(p, at, "the size of a blit", INT32_MAX, &args[2]);
    }
    memcpy(append(p, op, place)->args, args, sizeof args);
    return at;
}

/* A line that assigns nothing. */
static ALWAYS_INLINE const char *parse_statement(struct parser *p, const char *at, uint32_t place)
{
    const struct mnemonic *row = parse_mnemonic(p, &at, TYPE_VOID);
    switch (row->syntax) {
    case SYNTAX_STORE: {
        ref value = parse_operand(p, &at, row->reads[0]);
        at = expect(p, at, ',');
        ref address = parse_operand(p, &at, TYPE_L);
        struct inst *store = append(p, OP_STORE, place);
        store->sub = row->sub;
        store->args[0] = address;
        store->args[1] = value;
        return at;
    }
    case SYNTAX_CALL:
        return ph_parse_call(p, at, place, 0, NULL);
    case SYNTAX_JNZ:
        return parse_branch(p, at, place);
    case SYNTAX_RET:
        return parse_return(p, at, place);
    case SYNTAX_JMP:
        return parse_jump(p, at, place);
    case SYNTAX_HLT:
        close_block(p, OP_HLT, place);
        return at;
    default:
        return parse_rare_statement(p, at, row->op, place);
    }
}

/* Reads the lines of the open block, and returns what follows them. */
static const char *parse_block(struct parser *p, const char *at)
{
    for (;;) {
        at = STARTS_WITH(at, "\t%") ? at + 1 : skip_blanks(at);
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
                BLOCK_ARGS(p, p->block));
    ph_limit_insts(p, place_of(lexer, at));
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
                       .mnemonics = text->mnemonics,
                       .mention = definition->mentions,
                       .check_only = arena == scratch};
    uint32_t size = MIN(text->text.length, 1 << 26); /* it may be mostly comments */
    ph_func_init(f, module, arena, size / BYTES_PER_INST + 16);
    f->symbol = definition->symbol;
    START_VEC(arena, f->blocks, size / BYTES_PER_BLOCK + 4);
    START_VEC(arena, f->signatures, definition->num_mentions + 1);
    START_VEC(arena, f->passings, 3 * definition->num_mentions + 8);
    START_VEC(arena, f->pool, 4 * definition->num_mentions + 16);
    START_VEC(scratch, p.jumps, 2 * f->blocks.capacity);
    ph_names_init(&p.temporaries, scratch, size / BYTES_PER_TEMPORARY);
    ph_names_init(&p.labels, scratch, size / BYTES_PER_BLOCK);

    parse_body(&p);
    ph_resolve_labels(&p);
    ph_resolve_temporaries(&p);
    if (text->debug_file != NONE && !p.check_only)
        ph_attach_dbglocs(f);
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
