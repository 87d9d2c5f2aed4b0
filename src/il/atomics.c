/* Volatile and atomic accesses, and the promises of one access. docs/atomics.md is their manual.
 *
 *     %v =w volatile loadub %p
 *     release storel %v, %p
 *     %old =w relaxed fetchaddw 1, %p
 *     %old =l casl %expected, %desired, %p
 */
#include "il/atomics.h"

#include "il/extensions.h"
#include "il/operand.h"
#include "ir/front/access.h"

/* The `detail` of an instruction's row. */
#define DETAIL(access, update) ((uint32_t)(update)*NUM_ACCESSES + (access))

static enum access access_of_row(const struct extension *row)
{
    return (enum access)(row->detail % NUM_ACCESSES);
}

static const char *parse_update(struct parser *p, const char *at, const struct extension *row,
                                struct line line)
{
    ref value = parse_operand(p, &at, line.type);
    at = expect(p, at, ',');
    ref address = parse_operand(p, &at, TYPE_L);
    init_update(assign_variable(&p->body, line.result, OP_UPDATE, line.type, line.place),
                (enum update)(row->detail / NUM_ACCESSES), access_of_row(row), address, value);
    return at;
}

static const char *parse_cas(struct parser *p, const char *at, const struct extension *row,
                             struct line line)
{
    ref expected = parse_operand(p, &at, line.type);
    at = expect(p, at, ',');
    ref desired = parse_operand(p, &at, line.type);
    at = expect(p, at, ',');
    ref address = parse_operand(p, &at, TYPE_L);
    init_cas(assign_variable(&p->body, line.result, OP_CAS, line.type, line.place),
             access_of_row(row), address, expected, desired);
    return at;
}

static const char *parse_fence(struct parser *p, const char *at, const struct extension *row,
                               struct line line)
{
    (void)row;
    append_inst(&p->body, OP_FENCE, line.place)->flags = SYNC_SEQ_CST;
    return at;
}

static void refuse_if(const struct parser *p, const char *problem, source_place place)
{
    if (problem)
        FAIL_AT(&p->lexer, place, "%s", problem);
}

static void apply_sync(struct parser *p, ref r, const struct extension *row, source_place place)
{
    bool is_order = row->detail != SYNC_VOLATILE;
    for (const struct modifier *other = p->modifiers.at; is_order && other->row != row; other++)
        if (other->row->modify == apply_sync && other->row->detail != SYNC_VOLATILE)
            FAIL_AT(&p->lexer, place, "an instruction can have only one order");
    refuse_if(p, ph_sync_access(inst_at(p->body.at.f, r), (enum sync)row->detail), place);
}

static void apply_promise(struct parser *p, ref r, const struct extension *row, source_place place)
{
    refuse_if(p, ph_promise_access(inst_at(p->body.at.f, r), row->detail), place);
}

/* clang-format off */
#define SIZES(stem, parse, update) \
    {stem "b", parse, NULL, DETAIL(ACCESS_UB, update), 1 << TYPE_W}, \
    {stem "h", parse, NULL, DETAIL(ACCESS_UH, update), 1 << TYPE_W}, \
    {stem "w", parse, NULL, DETAIL(ACCESS_UW, update), 1 << TYPE_W}, \
    {stem "l", parse, NULL, DETAIL(ACCESS_L, update), 1 << TYPE_L}

const struct extension ph_atomic_extensions[] = {
    {"volatile", .modify = apply_sync,    .detail = SYNC_VOLATILE},
    {"relaxed",  .modify = apply_sync,    .detail = SYNC_RELAXED},
    {"acquire",  .modify = apply_sync,    .detail = SYNC_ACQUIRE},
    {"release",  .modify = apply_sync,    .detail = SYNC_RELEASE},
    {"acqrel",   .modify = apply_sync,    .detail = SYNC_ACQ_REL},
    {"seqcst",   .modify = apply_sync,    .detail = SYNC_SEQ_CST},
    {"plain",    .modify = apply_promise, .detail = PROMISE_PLAIN_MEMORY},
    {"inbounds", .modify = apply_promise, .detail = PROMISE_IN_BOUNDS},
    SIZES("xchg",     parse_update, UPDATE_EXCHANGE),
    SIZES("fetchadd", parse_update, UPDATE_ADD),
    SIZES("fetchsub", parse_update, UPDATE_SUB),
    SIZES("fetchand", parse_update, UPDATE_AND),
    SIZES("fetchor",  parse_update, UPDATE_OR),
    SIZES("fetchxor", parse_update, UPDATE_XOR),
    SIZES("cas",      parse_cas,    0),
    {"fence", parse_fence, .results = 1 << TYPE_VOID},
    {0},
};
/* clang-format on */

void ph_print_access_modifiers(struct buffer *out, const struct inst *inst)
{
    if (!op_is(inst->op, SYNCS) && !is_ordinary_access(inst))
        return;
    for (const struct extension *row = ph_atomic_extensions; row->modify; row++)
        if (op_is(inst->op, SYNCS) ? row->modify == apply_sync && row->detail == inst->flags
                                   : row->modify == apply_promise && row->detail & inst->flags)
            ph_put_format(out, "%s ", row->word);
}

const char *ph_atomic_mnemonic(const struct inst *inst)
{
    uint32_t detail = DETAIL(inst->sub, inst->op == OP_UPDATE ? inst->args[2] : 0);
    for (const struct extension *row = ph_atomic_extensions; row->word; row++)
        if (row->parse == (inst->op == OP_CAS ? parse_cas : parse_update) && row->detail == detail)
            return row->word;
    return ph_ops[inst->op].text;
}
