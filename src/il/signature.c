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
        if (list->started && *at != ')' && *(at = skip_blanks(at)) != ')') {
            if (*at != ',')
                ph_expected(lexer, at, "',' or ')'");
            at += 1 + (at[1] == ' ');
        }
        at = skip_blanks(at);
        list->started = true;
        if (*at == ')') {
            *cursor = at + 1;
            return NULL;
        }
        if (!STARTS_WITH(at, "..."))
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
    if (LIKELY(type_of_letter(*at) != TYPE_VOID && at[1] == ' ')) {
        *passing = (struct passing){.kind = PASS_VALUE, .type = type_of_letter(*at)};
        *cursor = at + 1;
    } else if (STARTS_WITH(at, "env") && !char_is(at[3], CHAR_NAME)) {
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
static inline uint32_t close_list(struct func *f, struct list *list, const struct passing *result)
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
        uint32_t place = place_of(lexer, at);
        if (list.signature.num_named != NONE)
            FAIL_AT(lexer, place, "no parameter can follow '...'");
        uint32_t temporary = parse_name(p, &p->temporaries, &at);
        assign(p, temporary, OP_PARAM, passing->type, place)->args[0] =
            list.signature.num_params - 1;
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
    uint32_t first = f->pool.count;
    struct operand callee = ph_parse_operand(p, at, TYPE_L, 0);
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

    struct inst *call = append(p, OP_CALL, place);
    call->first = first;
    call->count = f->pool.count - first;
    call->signature = close_list(f, &list, result);
    ref r = p->last;
    if (result)
        assign(p, temporary, OP_RESULT, result->type, place)->args[0] = r;
    return at;
}
