#include "il/operand.h"

const char *ph_type_name(unsigned type)
{
    static const char names[][8] = {"", "word", "long", "single", "double"};
    return names[type];
}

_Noreturn void ph_fail_type(const struct parser *p, uint32_t place, uint32_t temporary,
                            unsigned actual, unsigned wanted)
{
    FAIL_AT(&p->lexer, place, "%%%.*s is a %s, but this operand must be a %s",
            TEMPORARY_ARGS(p, temporary), ph_type_name(actual), ph_type_name(wanted));
}

const char *ph_expect_after_blanks(const struct parser *p, const char *at, char c)
{
    at = skip_blanks(at);
    if (*at != c)
        ph_expected(&p->lexer, at, (char[]){'\'', c, '\'', '\0'});
    return at + 1;
}

void ph_limit_insts(const struct parser *p, uint32_t place)
{
    const struct func *f = p->f;
    if (f->insts.count - 1 > MAX_FUNCTION_INSTS)
        FAIL_AT(&p->lexer, place, TOO_MANY_INSTS, NAME_ARGS(f->module->symbols.at[f->symbol].name),
                MAX_FUNCTION_INSTS);
}

void ph_grow_insts(struct parser *p, uint32_t place)
{
    struct func *f = p->f;
    ph_limit_insts(p, place);
    VEC_RESERVE(f->arena, f->insts, 1);
    /* Come back here at the limit. */
    f->insts.capacity = MIN(f->insts.capacity, MAX_FUNCTION_INSTS + 2);
}

ref ph_assign_again(struct parser *p, uint32_t temporary, unsigned type, uint32_t place)
{
    ref earlier = p->temporaries.entries.at[temporary].value;
    const struct inst *inst = inst_at(p->f, earlier);
    if (inst->op == OP_NOP)
        return earlier;
    if (inst->type != type && (is_float(inst->type) || is_float(type)))
        FAIL_AT(&p->lexer, place, "%%%.*s is assigned a %s here, but a %s earlier",
                TEMPORARY_ARGS(p, temporary), ph_type_name(type), ph_type_name(inst->type));
    VEC_PUSH(p->lexer.scratch, p->reassignments, (struct reassignment){temporary, earlier, place});
    return reserve_inst(p, place);
}

static NEVER_INLINE struct operand parse_temporary(struct parser *p, const char *at, unsigned type,
                                                   uint32_t label)
{
    uint32_t place = place_of(&p->lexer, at);
    uint32_t temporary = parse_name(p, &p->temporaries, &at);
    ref *latest = &p->temporaries.entries.at[temporary].value;
    if (*latest == 0) {
        *latest = reserve_inst(p, place);
        *inst_at(p->f, *latest) = (struct inst){.op = OP_NOP, .block = NONE};
    }
    const struct inst *inst = inst_at(p->f, *latest);
    bool early = inst->op == OP_NOP;
    if (!early && !type_fits(inst->type, type))
        ph_fail_type(p, place, temporary, inst->type, type);
    if (label || (inst->block != p->block && inst->block != 0))
        VEC_PUSH(p->lexer.scratch, p->reads,
                 (struct read){temporary, *latest, label ? label : p->block, place, (uint8_t)type,
                               label != 0, early});
    return (struct operand){at, *latest};
}

static NEVER_INLINE struct operand parse_address(struct parser *p, const char *at, unsigned type)
{
    unsigned access = 0;
    while (*at != '$') {
        struct string word = {at, name_length(at)};
        if (string_equal(word, STRING("extern")))
            access |= SYMBOL_EXTERN;
        else if (string_equal(word, STRING("thread")))
            access |= SYMBOL_THREAD;
        else
            ph_expected(&p->lexer, at, access ? "a global name" : "an operand");
        at = skip_blanks(end_of(word));
    }
    if (char_is(at[-1], CHAR_NAME)) /* then skimming has passed it over */
        ph_expected(&p->lexer, at, "a blank");
    const struct mention *mention = p->mention++;
    const struct symbol *symbol = &p->f->module->symbols.at[mention->index];
    if (is_float(type))
        FAIL_AT(&p->lexer, place_of(&p->lexer, at),
                "$%.*s is an address, but this operand must be a %s", NAME_ARGS(symbol->name),
                ph_type_name(type));
    p->f->returns_twice |= symbol->returns_twice;
    ref value = p->check_only ? 0 : ph_symbol(p->f, mention->index, access, 0);
    return (struct operand){at + mention->length, value};
}

struct operand ph_parse_operand(struct parser *p, const char *at, unsigned type, uint32_t label)
{
    at = skip_blanks(at + (*at == ' '));
    if (*at == '%')
        return parse_temporary(p, at, type, label);
    if (!starts_number(&p->lexer, at))
        return parse_address(p, at, type);
    uint64_t bits;
    at = scan_number(&p->lexer, at, &bits);
    return (struct operand){at, p->check_only ? 0 : ph_const(p->f, type, bits)};
}
