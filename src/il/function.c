/* The lines of a function: labels, instructions and jumps. */
#include "il/arithmetic.h"
#include "il/collectors.h"
#include "il/control.h"
#include "il/debug.h"
#include "il/print.h"
#include "il/vectors.h"
#include "ir/front/finish.h"
#include "ir/front/indirect.h"
#include "ir/values.h"

/* Typical bytes of text for one of each, by which tables are first sized. */
enum { BYTES_PER_INST = 12, BYTES_PER_TEMPORARY = 32, BYTES_PER_BLOCK = 96 };

static ALWAYS_INLINE const char *end_line(struct parser *p, const char *at)
{
    if (UNLIKELY(p->modifiers.count))
        ph_apply_modifiers(p);
    if (LIKELY(*at == '\n'))
        return at + 1;
    at = skip_blanks(at);
    if (!char_is(*at, CHAR_LINE_END))
        ph_expected(&p->lexer, at, "the end of the line");
    return at;
}

/* ---- Blocks --------------------------------------------------------------------------------- */

/* A block that has no jump falls into the next. */
static const char *open_block(struct parser *p, const char *at)
{
    struct parsed_label name = ph_parse_label(p, at);
    if (has_open_block(&p->body))
        end_with_jump(&p->body, name.use, name.use.place);
    begin_block(&p->body, name.use);
    return name.end;
}

static const char *parse_jump(struct parser *p, const char *at, source_place place)
{
    struct parsed_label target = ph_parse_label(p, at);
    end_with_jump(&p->body, target.use, place);
    return target.end;
}

static const char *parse_branch(struct parser *p, const char *at, source_place place)
{
    ref condition = parse_operand(p, &at, TYPE_W);
    struct parsed_label taken = ph_parse_label(p, expect(p, at, ','));
    if (UNLIKELY(*taken.end != ','))
        return ph_parse_weighted_branch(p, condition, taken, place);
    struct parsed_label other = ph_parse_label(p, taken.end + 1);
    if (UNLIKELY(*other.end != '\n'))
        return ph_parse_weighted_branch(p, condition, taken, place);
    end_with_branch(&p->body, condition, taken.use, other.use, place);
    return other.end;
}

static const char *parse_return(struct parser *p, const char *at, source_place place)
{
    at = skip_blanks(at);
    struct operand result = {at, 0};
    if (!char_is(*at, CHAR_LINE_END) && *at != '}' && at != p->lexer.end) {
        if (UNLIKELY(p->body.at.f->signatures.at[0].num_results > 1))
            return ph_parse_returned(p, at, place);
        result = ph_parse_operand(p, at, result_type(&p->body, place_of(&p->lexer, at)), 0);
    }
    end_with_return(&p->body, result.value, place);
    return result.end;
}

/* ---- Instructions --------------------------------------------------------------------------- */

struct parsed_mnemonic {
    const char *end; /* or the start of an extension's word */
    const struct mnemonic *row;
};

/* Any modifiers, and then the name of an instruction whose result may have `type`. */
static NEVER_INLINE struct parsed_mnemonic find_mnemonic(struct parser *p, const char *at,
                                                         unsigned type)
{
    static const struct mnemonic extended = {.syntax = SYNTAX_EXTENSION};
    static const struct mnemonic vector = {.syntax = SYNTAX_VECTOR};
    const struct lexer *lexer = &p->lexer;
    for (;;) {
        at = skip_blanks(at);
        if (!char_is(*at, CHAR_NAME_START))
            ph_expected(lexer, at,
                        type || p->modifiers.count ? "an instruction"
                                                   : "an instruction, a label or '}'");
        struct string word = ph_word_at(lexer, at);
        if (is_vector(type) && ph_is_vector_word(word))
            return (struct parsed_mnemonic){at, &vector};
        const struct mnemonic *row = ph_find_mnemonic(word);
        if (row->text[0]) {
            if (!is_vector(type) || (row->op != OP_PHI && row->op != OP_CALL))
                ph_check_result(p, word, row->results, type);
            return (struct parsed_mnemonic){end_of(word), row};
        }
        const struct extension *extension = ph_find_extension(word);
        if (!extension && ph_is_vector_word(word))
            return (struct parsed_mnemonic){at, &vector};
        if (!extension)
            ph_refuse_word(p, word);
        if (extension->parse) {
            ph_check_result(p, word, extension->results, type);
            return (struct parsed_mnemonic){at, &extended};
        }
        ph_hold_modifier(p, extension, place_of(lexer, at));
        at = end_of(word);
    }
}

static NEVER_INLINE const char *parse_extension(struct parser *p, const char *at, struct line line)
{
    struct string word = ph_word_at(&p->lexer, at);
    const struct extension *row = ph_find_extension(word);
    return row->parse(p, end_of(word), row, line);
}

/* The same, and fast where a mnemonic comes at once. */
static ALWAYS_INLINE const struct mnemonic *parse_mnemonic(struct parser *p, const char **at,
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
    struct parsed_mnemonic found = find_mnemonic(p, *at, type);
    *at = found.end;
    return found.row;
}

static NEVER_INLINE const char *parse_phi(struct parser *p, const char *at,
                                          variable_index temporary, unsigned type,
                                          source_place place)
{
    uint32_t begun = ph_begin_phi(&p->body, temporary, place);
    at = skip_blanks(at);
    for (bool is_first = true; !char_is(*at, CHAR_LINE_END); is_first = false) {
        struct parsed_label from = ph_parse_label(p, is_first ? at : expect(p, at, ','));
        struct operand operand = ph_parse_operand(p, from.end, type, from.use.label);
        add_phi_input(&p->body, from.use, operand.value);
        at = skip_blanks(operand.end);
    }
    ph_end_phi(&p->body, begun, temporary, type, place);
    return at;
}

static NEVER_INLINE const char *parse_alloc(struct parser *p, const char *at,
                                            variable_index temporary, unsigned log_align,
                                            source_place place)
{
    at = skip_blanks(at);
    if (starts_integer(*at)) {
        uint64_t size;
        const char *end = scan_integer(&p->lexer, at, &size);
        if ((int64_t)size < 0)
            FAIL_AT(&p->lexer, place_of(&p->lexer, at), "the size to allocate cannot be negative");
        assign_room(&p->body, temporary, size, log_align, place_of(&p->lexer, at), place);
        return end;
    }
    struct operand size = ph_parse_operand(p, at, TYPE_L, 0);
    assign_variable(&p->body, temporary, OP_ALLOC, TYPE_L, place)->args[0] = size.value;
    return size.end;
}

/* What follows `=` when it is not a base type. */
static NEVER_INLINE const char *parse_typed_line(struct parser *p, const char *at,
                                                 variable_index temporary, source_place place)
{
    struct passing result;
    const char *end = skip_blanks(ph_parse_passing(p, at, &result));
    unsigned syntax = parse_mnemonic(p, &end, result.type)->syntax;
    if (is_vector(result.type)) {
        p->body.at.f->has_vectors = true;
        if (syntax == SYNTAX_PHI)
            return parse_phi(p, end, temporary, result.type, place);
        if (syntax == SYNTAX_VECTOR)
            return ph_parse_vector_line(p, end, (struct line){place, temporary, result.type});
    }
    if (syntax != SYNTAX_CALL)
        FAIL_AT(&p->lexer, place_of(&p->lexer, at),
                "only a call can have a result that is not w, l, s or d");
    return ph_parse_call(p, end, place, temporary, &result);
}

static ALWAYS_INLINE const char *parse_assignment(struct parser *p, const char *at,
                                                  source_place place)
{
    variable_index temporary = parse_variable(p, &at);
    if (LIKELY(STARTS_WITH(at, " =")))
        at += 2;
    else if (*(at = skip_blanks(at)) == ',')
        return ph_parse_call_of_several(p, at, temporary, place);
    else
        at = expect(p, at, '=');
    unsigned type = type_of_letter(*at);
    if (LIKELY(type != TYPE_VOID && at[1] == ' ')) {
        at += 2;
    } else {
        at = skip_blanks(at);
        type = type_of_letter(*at);
        if (is_reference_type(at)) {
            type = TYPE_L;
            note_reference(&p->body, temporary);
        } else if (type == TYPE_VOID || char_is(at[1], CHAR_NAME)) {
            return parse_typed_line(p, at, temporary, place);
        }
        at = skip_blanks(at + 1);
    }

    const struct mnemonic *row = parse_mnemonic(p, &at, type);
    unsigned sub = row->sub, from = row->from, reads = row->reads[0];
    if (row->syntax != SYNTAX_UNARY && row->syntax != SYNTAX_BINARY) {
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
        else if (row->syntax == SYNTAX_EXTENSION)
            return parse_extension(p, at, (struct line){place, temporary, type});
        else if (row->syntax == SYNTAX_ARITHMETIC)
            return ph_parse_arithmetic(p, at, row, (struct line){place, temporary, type});
        else if (row->syntax == SYNTAX_VECTOR)
            return ph_parse_vector_line(p, at, (struct line){place, temporary, type});
        else
            reads = from = twin_type(type);
    }
    ref left = parse_operand(p, &at, reads ? reads : type), right = 0;
    if (row->syntax == SYNTAX_BINARY) {
        at = expect(p, at, ',');
        right = parse_operand(p, &at, row->reads[1] ? row->reads[1] : type);
    }
    struct inst *inst = assign_variable(&p->body, temporary, row->op, type, place);
    inst->sub = (uint8_t)sub;
    inst->from = (uint8_t)from;
    inst->args[0] = left;
    inst->args[1] = right;
    return at;
}

static NEVER_INLINE const char *parse_dbgloc(struct parser *p, const char *at, source_place place)
{
    if (p->text->debug_file == NONE)
        FAIL_AT(&p->lexer, place, "'dbgloc' needs a 'dbgfile' before its function");
    uint32_t line, column = 0;
    at = skip_blanks(ph_parse_count(p, at, "a line number", INT32_MAX, &line));
    if (*at == ',')
        at = ph_parse_count(p, at + 1, "a column", INT32_MAX, &column);
    ph_build_line(&p->body, p->text->debug_file, line, column, place);
    return at;
}

static NEVER_INLINE const char *parse_vastart(struct parser *p, const char *at, source_place place)
{
    require_ellipsis(&p->body, place);
    struct operand list = ph_parse_operand(p, at, TYPE_L, 0);
    append_inst(&p->body, OP_VASTART, place)->args[0] = list.value;
    return list.end;
}

static NEVER_INLINE const char *parse_blit(struct parser *p, const char *at, source_place place)
{
    ref from = parse_operand(p, &at, TYPE_L);
    at = expect(p, at, ',');
    ref to = parse_operand(p, &at, TYPE_L);
    uint32_t size;
    at = ph_parse_count(p, expect(p, at, ','), "the size of a blit", INT32_MAX, &size);
    struct inst *blit = append_inst(&p->body, OP_BLIT, place);
    blit->args[0] = to;
    blit->args[1] = from;
    blit->args[2] = size;
    return at;
}

/* A line that assigns nothing. */
static ALWAYS_INLINE const char *parse_statement(struct parser *p, const char *at,
                                                 source_place place)
{
    const struct mnemonic *row = parse_mnemonic(p, &at, TYPE_VOID);
    switch (row->syntax) {
    case SYNTAX_STORE: {
        ref value = parse_operand(p, &at, row->reads[0]);
        at = expect(p, at, ',');
        ref address = parse_operand(p, &at, TYPE_L);
        struct inst *store = append_inst(&p->body, OP_STORE, place);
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
        end_block(&p->body, OP_HLT, place);
        return at;
    case SYNTAX_DBGLOC:
        return parse_dbgloc(p, at, place);
    case SYNTAX_VASTART:
        return parse_vastart(p, at, place);
    case SYNTAX_EXTENSION:
        return parse_extension(p, at, (struct line){.place = place});
    case SYNTAX_VECTOR:
        return ph_parse_vector_line(p, at, (struct line){.place = place});
    default:
        return parse_blit(p, at, place);
    }
}

/* Reads the lines of the open block, and returns what follows them. */
static const char *parse_block(struct parser *p, const char *at)
{
    for (;;) {
        bool is_usual = STARTS_WITH(at, "\t%");
        at = is_usual ? at + 1 : skip_blanks(at);
        if (is_usual || *at == '%') {
            at = end_line(p, parse_assignment(p, at, place_of(&p->lexer, at)));
        } else if (*at == '@' || *at == '}') {
            return at;
        } else if (char_is(*at, CHAR_LINE_END)) {
            at = skip_lines(p, at);
        } else {
            at = end_line(p, parse_statement(p, at, place_of(&p->lexer, at)));
            if (!has_open_block(&p->body))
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
    struct parsed_label entry = ph_parse_label(p, at);
    label_block(&p->body, entry.use);
    for (at = entry.end; *(at = parse_block(p, end_line(p, at))) == '@';)
        at = open_block(p, at);
    if (*at != '}')
        ph_expected(lexer, at, "a label or '}' after a jump");
    if (UNLIKELY(p->body.declarer))
        ph_find_holders(p);
    ph_finish_body(&p->body, place_of(lexer, at));
}

/* The name that follows `sigil` at `place`; empty if something else stands there. */
static struct string name_after(const struct module *module, char sigil, source_place place)
{
    struct string text = ph_source_at(module, &place)->text;
    if (place >= text.length || text.at[place] != sigil)
        return STRING("");
    return ph_word_at(&(struct lexer){.start = text.at, .end = end_of(text)}, text.at + place + 1);
}

static struct string label_at(const struct module *module, source_place place)
{
    return name_after(module, '@', place);
}

static struct string temporary_at(const struct module *module, source_place place)
{
    return name_after(module, '%', place);
}

/* Whether `r` is the sum that was printed in place of an access's offset. */
static bool is_printed_address(const struct func *f, ref r)
{
    const struct inst *sum = inst_at(f, r);
    if (sum->op != OP_ADD || sum->type != TYPE_L || inst_at(f, sum->args[1])->op != OP_CONST)
        return false;
    struct string name = temporary_at(f->module, sum->place), prefix = STRING(ADDRESS_PREFIX);
    name.length = MIN(name.length, prefix.length);
    return string_equal(name, prefix) && is_access_offset(inst_at(f, sum->args[1])->bits);
}

static void absorb_offsets(struct func *f, struct arena *scratch)
{
    const uint32_t *uses = ph_count_uses(f, scratch);
    for (struct inst *inst = f->insts.at, *end = inst + f->insts.count; inst != end; inst++) {
        ref address = inst->args[0];
        if ((inst->op != OP_LOAD && inst->op != OP_STORE) || address != inst->prev ||
            uses[address] != 1 || !is_printed_address(f, address))
            continue;
        inst->args[0] = inst_at(f, address)->args[0];
        inst->args[2] = (uint32_t)inst_at(f, inst_at(f, address)->args[1])->bits;
        ph_inst_remove(f, address);
    }
}

/* Makes a printed function just what <phial/build.h> had, down to its numbers: which values a
 * crowded table forgets depends on them. */
static NEVER_INLINE void restore_built(struct func *f, struct arena *scratch)
{
    absorb_offsets(f, scratch);
    ph_func_open(f, ph_func_save(f, scratch), f->arena);
}

/* With one arena for both, it only checks. */
static void parse_function(struct func *f, const struct module *module,
                           const struct definition *definition, struct arena *arena,
                           struct arena *scratch)
{
    const struct function_text *text = definition->recipe;
    struct arena_mark mark = arena_mark(scratch);
    struct parser p = {.lexer = {text->text.at, end_of(text->text), text->place, scratch},
                       .body = {.scratch = scratch,
                                .report = ph_word_flaw,
                                .client = &p,
                                .check_only = arena == scratch,
                                .separates_values = !text->is_built && !module->is_profiled},
                       .text = text,
                       .mnemonics = text->mnemonics,
                       .next_reference = definition->references,
                       .next_type = text->named_types};
    uint32_t bytes = MIN(text->text.length, 1 << 26); /* it may be mostly comments */
    struct body_size size = {.blocks = bytes / BYTES_PER_BLOCK,
                             .variables = bytes / BYTES_PER_TEMPORARY,
                             .calls = definition->num_references};
    ph_func_init(f, module, arena, bytes / BYTES_PER_INST + 16);
    f->symbol = definition->symbol;
    ph_begin_body(&p.body, f, size);
    ph_names_init(&p.temporaries, scratch, size.variables);
    ph_names_init(&p.labels, scratch, size.blocks);
    if (UNLIKELY(definition->num_blocks))
        ph_declare_addressed_labels(&p, definition->num_blocks);
    parse_body(&p);
    if (UNLIKELY(f->has_landings) && !p.body.check_only)
        ph_demote_undominated(&p.body);
    if (UNLIKELY(p.body.indirect) && !p.body.check_only)
        ph_funnel_indirect_jumps(&p.body);
    /* As <phial/build.h> numbers it, so that no choice which goes by numbers can differ. */
    if (UNLIKELY(text->is_built) && !p.body.check_only)
        restore_built(f, scratch);
    ph_arena_release(scratch, mark);
}

static void check_function(const struct module *module, const struct definition *definition,
                           struct arena *scratch)
{
    struct func f;
    parse_function(&f, module, definition, scratch, scratch);
}

const struct front_end ph_il_front_end = {parse_function, check_function, label_at, temporary_at};
