/* The words for a run time with a collector. The type `r` is read with the other types.
 *
 *     %variable =l reference alloc8 8
 *     %object =r safepoint call $allocate(l 16)
 *     guard %is_small, 7, $deoptimise(r %object, w %count) */
#include "il/collectors.h"

#include "il/operand.h"

static void modify_call(struct parser *p, ref r, const struct extension *row, source_place place)
{
    struct inst *inst = inst_at(p->body.at.f, r);
    if (inst->op != OP_CALL || inst->flags & CALL_GUARD)
        FAIL_AT(&p->lexer, place, "only a call can be a %s", row->word);
    make_safepoint(inst);
}

static void modify_slot(struct parser *p, ref r, const struct extension *row, source_place place)
{
    const struct inst *inst = inst_at(p->body.at.f, r);
    if (inst->op != OP_SLOT || inst->args[0] != 8 || inst->sub != 3)
        FAIL_AT(&p->lexer, place, "only an 'alloc8 8' in the first block can hold a %s", row->word);
    make_reference_slot(p->body.at.f, r);
}

static const char *parse_reported(struct parser *p, const char *at, struct call_builder *guard)
{
    source_place place = place_of(&p->lexer, at);
    bool is_reference = is_reference_type(at);
    unsigned type = is_reference ? TYPE_L : type_of_letter(*at);
    if (type == TYPE_VOID || char_is(at[1], CHAR_NAME))
        ph_expected(&p->lexer, at, "w, l, s, d or r");
    struct operand operand = ph_parse_operand(p, at + 1, type, 0);
    report_value(&p->body, guard, operand.value, type, is_reference, place);
    return skip_blanks(operand.end);
}

static const char *parse_guard(struct parser *p, const char *at, const struct extension *row,
                               struct line line)
{
    (void)row;
    ref condition = parse_operand(p, &at, TYPE_W);
    uint32_t id;
    at = ph_parse_count(p, expect(p, at, ','), "the number of a guard", UINT32_MAX, &id);
    struct operand handler = ph_parse_operand(p, expect(p, at, ','), TYPE_L, 0);
    struct call_builder guard = begin_guard(&p->body, id, handler.value, line.place);
    at = skip_blanks(expect(p, handler.end, '('));
    while (*at != ')') {
        at = parse_reported(p, at, &guard);
        if (*at != ',' && *at != ')')
            ph_expected(&p->lexer, at, "',' or ')'");
        at = skip_blanks(at + (*at == ','));
    }
    end_guard(&p->body, &guard, condition, line.place);
    return at + 1;
}

const struct extension ph_collector_words[] = {
    {"safepoint", .modify = modify_call},
    {"reference", .modify = modify_slot},
    {"guard", .parse = parse_guard, .results = 1 << TYPE_VOID},
    {0},
};
