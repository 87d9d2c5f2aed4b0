#include "il/arithmetic.h"

#include "il/operand.h"
#include "ir/front/arithmetic.h"

const char *ph_parse_arithmetic(struct parser *p, const char *at, const struct mnemonic *row,
                                struct line line)
{
    struct inst inst = {.op = row->op, .type = line.type, .sub = row->sub, .from = row->from};
    for (uint32_t i = 0; i < count_written_operands(&inst); i++) {
        at = i ? expect(p, at, ',') : at;
        inst.args[i] = parse_operand(p, &at, ph_operand_type(p->body.at.f, &inst, i));
    }
    prepare_arithmetic(&p->body, &inst, line.place);
    fill_inst(assign_variable(&p->body, line.result, inst.op, inst.type, line.place), &inst);
    return at;
}

static const char *parse_long_name(struct parser *p, const char *at, const struct extension *row,
                                   struct line line)
{
    return ph_parse_arithmetic(p, at, &(struct mnemonic){.op = (uint8_t)row->detail}, line);
}

/* The arithmetic that comes first in the line of an overflow test is not the line's own. */
static void forbid_wrapping(struct parser *p, ref r, const struct extension *row,
                            source_place place)
{
    struct func *f = p->body.at.f;
    if (inst_at(f, r)->next || !promise_no_wrap(f, r, row->detail))
        FAIL_AT(&p->lexer, place, "'%s' applies only to add, sub, mul and shl of integers",
                row->word);
}

const struct extension ph_arithmetic_words[] = {
    {"copysign", .parse = parse_long_name, .detail = OP_COPYSIGN,
     .results = 1 << TYPE_S | 1 << TYPE_D},
    {"nsw", .modify = forbid_wrapping, .detail = NO_SIGNED_WRAP},
    {"nuw", .modify = forbid_wrapping, .detail = NO_UNSIGNED_WRAP},
    {0},
};
