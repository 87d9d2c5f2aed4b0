/* The words for exceptions.
 *
 *         personality $__gxx_personality_v0
 *         %x =w call $f()
 *         unwind @next, @landing, $_ZTIi, 0
 *     @landing
 *         %object =l exception
 *         %which =w selector */
#include "il/exceptions.h"

#include "il/operand.h"
#include "ir/front/landing.h"

static const char *parse_personality(struct parser *p, const char *at, const struct extension *row,
                                     struct line line)
{
    if (p->has_personality)
        FAIL_AT(&p->lexer, line.place, "a function can have only one %s", row->word);
    p->has_personality = true;
    p->personality = parse_operand(p, &at, TYPE_L);
    ph_require_symbol(&p->body, p->personality, "a personality", line.place);
    return at;
}

static const char *parse_unwind(struct parser *p, const char *at, const struct extension *row,
                                struct line line)
{
    if (!p->has_personality)
        FAIL_AT(&p->lexer, line.place,
                "'%s' needs a line such as 'personality $__gcc_personality_v0' before it",
                row->word);
    uint32_t begun = ph_begin_unwind(&p->body, p->personality, line.place);
    struct parsed_label next = ph_parse_label(p, at);
    struct parsed_label landing = ph_parse_label(p, expect(p, next.end, ','));
    for (at = skip_blanks(landing.end); *at == ','; at = skip_blanks(at)) {
        at = skip_blanks(at + 1);
        source_place place = place_of(&p->lexer, at);
        ph_add_catch(&p->body, begun, parse_operand(p, &at, TYPE_L), place);
    }
    ph_end_with_unwind(&p->body, begun, next.use, landing.use, line.place);
    return at;
}

static const char *parse_caught(struct parser *p, const char *at, const struct extension *row,
                                struct line line)
{
    assign_variable(&p->body, line.result, OP_CAUGHT, line.type, line.place)->sub =
        (uint8_t)row->detail;
    p->body.at.f->has_landings = true;
    return at;
}

const struct extension ph_exception_words[] = {
    {"personality", parse_personality, .results = 1 << TYPE_VOID},
    {"unwind", parse_unwind, .results = 1 << TYPE_VOID},
    {"exception", parse_caught, .detail = CAUGHT_EXCEPTION, .results = 1 << TYPE_L},
    {"selector", parse_caught, .detail = CAUGHT_SELECTOR, .results = 1 << TYPE_W},
    {0},
};
