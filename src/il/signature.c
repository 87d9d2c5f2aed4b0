/* Parameter and argument lists. */
#include "il/operand.h"

void ph_grow_frame(struct parser *p, uint64_t size, uint32_t place)
{
    if (size > MAX_FRAME_SIZE - p->frame_size)
        FAIL_AT(&p->lexer, place, "the frame of $%.*s is larger than the limit of 1 GiB",
                NAME_ARGS(p->f->module->symbols.at[p->f->symbol].name));
    p->frame_size += align_up(size, 8);
}

const char *ph_parse_passing(struct parser *p, const char *at, struct passing *passing)
{
    if (*at == ':') {
        const struct mention *mention = p->mention++;
        if (mention->index == NONE)
            ph_fail_unknown_type(&p->lexer, at);
        *passing = (struct passing){.kind = PASS_AGGREGATE, .type = TYPE_L};
        passing->aggregate = mention->index;
        ph_grow_frame(p, p->f->module->aggregates.at[mention->index].size, place_of(&p->lexer, at));
        return at + mention->length;
    }
    struct string word = {at, char_is(at[1], CHAR_NAME) ? name_length(at) : 1};
    if (!ph_scalar_passing(word, passing))
        ph_expected(&p->lexer, at, "a type");
    return end_of(word);
}

/* A list that is being read. */
struct list {
    struct signature signature;
    bool has_env;
    bool started;
};

static struct list open_list(const struct parser *p)
{
    return (struct list){.signature = {.first = p->f->passings.count, .num_named = NONE}};
}

/* Reads up to the value of the list's next entry, and returns its passing; or reads through the
 * closing parenthesis, and returns NULL. */
static ALWAYS_INLINE const struct passing *next_entry(struct parser *p, const char **cursor,
                                                      struct list *list)
{
    const struct lexer *lexer = &p->lexer;
    const char *at = *cursor;
    for (;; at += 3) {
        at = skip_blanks(at);
        if (list->started && *at != ')') {
            if (*at != ',')
                ph_expected(lexer, at, "',' or ')'");
            at = skip_blanks(at + 1);
        }
        list->started = true;
        if (*at == ')') {
            *cursor = at + 1;
            return NULL;
        }
        if (at[0] != '.' || at[1] != '.' || at[2] != '.')
            break;
        if (list->signature.num_named != NONE)
            FAIL_AT(lexer, place_of(lexer, at), "a list can have only one '...'");
        list->signature.num_named = list->signature.num_params;
    }

    if (list->signature.num_params++ == MAX_ARGUMENTS)
        FAIL_AT(lexer, place_of(lexer, at), "the list is longer than the limit of %d entries",
                MAX_ARGUMENTS);
    VEC_RESERVE(p->f->arena, p->f->passings, 1);
    struct passing *passing = &p->f->passings.at[p->f->passings.count++];
    if (at[0] == 'e' && at[1] == 'n' && at[2] == 'v' && !char_is(at[3], CHAR_NAME)) {
        if (list->has_env)
            FAIL_AT(lexer, place_of(lexer, at), "a list can have only one 'env'");
        list->has_env = true;
        *passing = (struct passing){.kind = PASS_ENV, .type = TYPE_L};
        *cursor = at + 3;
    } else {
        *cursor = ph_parse_passing(p, at, passing);
    }
    return passing;
}

/* Returns the index of the list's signature. */
static uint32_t close_list(struct func *f, struct list *list, const struct passing *result)
{
    if (result) {
        VEC_PUSH(f->arena, f->passings, *result);
        list->signature.num_results = 1;
    }
    VEC_PUSH(f->arena, f->signatures, list->signature);
    return f->signatures.count - 1;
}

const char *ph_parse_parameters(struct parser *p, const char *at)
{
    const struct lexer *lexer = &p->lexer;
    struct list list = open_list(p);
    at = expect(p, at, '(');
    for (const struct passing *passing; (passing = next_entry(p, &at, &list));) {
        at = skip_blanks(at);
        if (*at != '%')
            ph_expected(lexer, at, "a temporary");
        struct inst param = {.op = OP_PARAM, .type = passing->type, .place = place_of(lexer, at)};
        if (list.signature.num_named != NONE)
            FAIL_AT(lexer, param.place, "no parameter can follow '...'");
        param.args[0] = list.signature.num_params - 1;
        assign(p, parse_name(p, &p->temporaries, &at), param);
    }
    const struct passing *result = &p->text->result;
    if (result->kind == PASS_AGGREGATE)
        ph_grow_frame(p, p->f->module->aggregates.at[result->aggregate].size, lexer->place);
    close_list(p->f, &list, result->type == TYPE_VOID ? NULL : result);
    return at;
}

const char *ph_parse_call(struct parser *p, const char *at, uint32_t place, uint32_t temporary,
                          const struct passing *result)
{
    struct func *f = p->f;
    struct inst call = {.op = OP_CALL, .place = place};
    call.first = f->pool.count;
    struct operand callee = ph_parse_operand(p, skip_blanks(at), TYPE_L, 0);
    VEC_PUSH(f->arena, f->pool, callee.value);
    at = expect(p, callee.end, '(');

    /* Calls share the room for their arguments. */
    uint64_t frame_size = p->frame_size;
    struct list list = open_list(p);
    for (const struct passing *passing; (passing = next_entry(p, &at, &list));) {
        ref argument = parse_operand(p, &at, passing->type);
        VEC_PUSH(f->arena, f->pool, argument);
    }
    p->frame_size = frame_size;

    call.count = f->pool.count - call.first;
    call.signature = close_list(f, &list, result);
    ref r = append(p, call);
    if (result)
        assign(p, temporary,
               (struct inst){.op = OP_RESULT, .type = result->type, .args = {r}, .place = place});
    return at;
}
