#include "il/control.h"

#include "il/collectors.h"
#include "ir/front/control.h"
#include "ir/front/indirect.h"

/* A list of targets may go on over a line end after any comma. */
static const char *skip_separator(const struct parser *p, const char *comma)
{
    return skip_lines(p, comma + 1);
}

/* ---- Branches and switches ------------------------------------------------------------------ */

/* Reads any weight that follows a label. Returns what comes after that and any blanks. */
static const char *parse_weight(const struct parser *p, struct parsed_label label,
                                struct weighted_target *target)
{
    const char *at = skip_blanks(label.end);
    struct string word = ph_word_at(&p->lexer, at);
    *target =
        (struct weighted_target){label.use, USUAL_WEIGHT, string_equal(word, STRING("weight"))};
    if (!target->is_given)
        return at;
    return skip_blanks(ph_parse_count(p, end_of(word), "a weight", UINT32_MAX, &target->weight));
}

const char *ph_parse_weighted_branch(struct parser *p, ref condition, struct parsed_label taken,
                                     source_place place)
{
    struct weighted_target targets[2];
    const char *at = expect(p, parse_weight(p, taken, &targets[0]), ',');
    at = parse_weight(p, ph_parse_label(p, at), &targets[1]);
    ph_end_with_weighted_branch(&p->body, condition, targets[0], targets[1], place);
    return at;
}

static const char *parse_switch(struct parser *p, const char *at, const struct extension *row,
                                struct line line)
{
    struct operand subject = ph_parse_operand(p, at, row->detail, 0);
    struct weighted_target target;
    at = parse_weight(p, ph_parse_label(p, skip_lines(p, expect(p, subject.end, ','))), &target);
    struct switch_builder cases = ph_begin_switch(&p->body, subject.value, row->detail, target);
    while (*at == ',') {
        at = skip_separator(p, at);
        source_place place = place_of(&p->lexer, at);
        uint64_t value;
        at = parse_weight(p, ph_parse_label(p, scan_integer(&p->lexer, at, &value)), &target);
        ph_add_case(&p->body, &cases, value, target, place);
    }
    ph_end_switch(&p->body, &cases, line.place);
    return at;
}

/* ---- Indirect jumps ------------------------------------------------------------------------- */

void ph_declare_addressed_labels(struct parser *p, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct addressed_label *addressed = &p->text->addressed[i];
        label_index label = ph_intern(&p->labels, addressed->name);
        declare_label(&p->body, label);
        ph_add_addressed_label(&p->body, (struct label_use){label, addressed->place});
    }
}

static const char *parse_indirect_jump(struct parser *p, const char *at,
                                       const struct extension *row, struct line line)
{
    (void)row;
    struct operand address = ph_parse_operand(p, at, TYPE_L, 0);
    VEC(struct label_use) targets = {0};
    for (at = skip_blanks(address.end); *at == ',';) {
        struct parsed_label target = ph_parse_label(p, skip_separator(p, at));
        VEC_PUSH(p->body.scratch, targets, target.use);
        at = skip_blanks(target.end);
    }
    ph_end_with_indirect_jump(&p->body, address.value, targets.at, targets.count, line.place);
    return at;
}

/* ---- Several results ------------------------------------------------------------------------ */

const char *ph_parse_returned(struct parser *p, const char *at, source_place place)
{
    const struct func *f = p->body.at.f;
    uint32_t wanted = f->signatures.at[0].num_results, count = 0;
    ref *values = NEW(p->body.scratch, ref, wanted);
    for (; count < wanted && (count == 0 || *at == ','); count++) {
        unsigned type = results_of(f, f->signatures.at)[count].type;
        struct operand value = ph_parse_operand(p, at + (count != 0), type, 0);
        values[count] = value.value;
        at = skip_blanks(value.end);
    }
    if (*at == ',')
        FAIL_AT(&p->lexer, place_of(&p->lexer, at), "the function returns only %u values",
                (unsigned)wanted);
    ph_end_with_results(&p->body, values, count, place);
    return at;
}

/* As in `(w, l)`, with a type for each of the temporaries. */
static const char *parse_result_types(struct parser *p, const char *at, uint8_t *types,
                                      index_vec variables)
{
    for (uint32_t i = 0; i < variables.count; i++) {
        at = skip_blanks(at);
        if (i > 0 && *at != ',')
            ph_expected(&p->lexer, at, "a type for each temporary");
        at = skip_blanks(expect(p, at, i == 0 ? '(' : ','));
        struct string word = ph_word_at(&p->lexer, at);
        struct passing passing;
        if (!ph_scalar_passing(word, &passing) || passing.kind != PASS_VALUE)
            ph_expected(&p->lexer, at, "w, l, s or d");
        types[i] = passing.type;
        if (is_reference_type(at))
            note_reference(&p->body, variables.at[i]);
        at = end_of(word);
    }
    return expect(p, at, ')');
}

const char *ph_parse_call_of_several(struct parser *p, const char *at, variable_index first,
                                     source_place place)
{
    index_vec variables = {0};
    VEC_PUSH(p->body.scratch, variables, first);
    for (; *at == ','; at = skip_blanks(at)) {
        at = skip_blanks(at + 1);
        if (*at != '%')
            ph_expected(&p->lexer, at, "a temporary");
        variable_index variable = parse_variable(p, &at);
        VEC_PUSH(p->body.scratch, variables, variable);
    }
    uint8_t *types = NEW(p->body.scratch, uint8_t, variables.count);
    at = skip_blanks(parse_result_types(p, expect(p, at, '='), types, variables));
    struct string word = ph_word_at(&p->lexer, at);
    if (string_equal(word, STRING("safepoint"))) {
        ph_hold_modifier(p, ph_find_extension(word), place_of(&p->lexer, at));
        word = ph_word_at(&p->lexer, at = skip_blanks(end_of(word)));
    }
    if (!string_equal(word, STRING("call")))
        FAIL_AT(&p->lexer, place_of(&p->lexer, at), "only a call can have several results");
    struct call_builder call;
    at = ph_parse_callee_and_arguments(p, end_of(word), &call);
    ph_end_call_with_results(&p->body, &call, (struct result_list){types, variables.count},
                             variables.at, place);
    return at;
}

/* ---- Tail calls ----------------------------------------------------------------------------- */

static const char *parse_tail_call(struct parser *p, const char *at, const struct extension *row,
                                   struct line line)
{
    (void)row;
    struct call_builder call;
    at = ph_parse_callee_and_arguments(p, at, &call);
    ph_end_with_tail_call(&p->body, &call, line.place);
    return at;
}

const struct extension ph_control_extensions[] = {
    {"switchw", parse_switch, .detail = TYPE_W, .results = 1 << TYPE_VOID},
    {"switchl", parse_switch, .detail = TYPE_L, .results = 1 << TYPE_VOID},
    {"ijmp", parse_indirect_jump, .results = 1 << TYPE_VOID},
    {"tail", parse_tail_call, .results = 1 << TYPE_VOID},
    {0},
};
