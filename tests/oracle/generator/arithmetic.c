#include "arithmetic.h"

static Term on_floats(Generator *g, char type)
{
    static const char *const names[] = {"abs", "sqrt", "floor", "ceil", "trunc", "nearest"};
    Term left = any_operand(g, type);
    if (chance(g, 60))
        return unary(g, type, ONE_OF(g, names), left);
    Term right = any_operand(g, type);
    if (chance(g, 35))
        return binary(g, type, "copysign", left, exact(g, right));
    return binary(g, type, chance(g, 50) ? "min" : "max", left, right);
}

Term extended_arithmetic(Generator *g, char type)
{
    static const char *const of_one[] = {"clz", "ctz", "popcnt", "bswap", "abs"};
    static const char *const of_two[] = {"mulh", "umulh", "rotl", "rotr",
                                         "min",  "max",   "umin", "umax"};
    if (chance(g, 20)) {
        Term condition = any_condition(g), yes = any_operand(g, type), no = any_operand(g, type);
        return define(g, type, "select %s, %s, %s", condition.text, yes.text, no.text);
    }
    if (is_floating(type))
        return on_floats(g, type);
    Term left = any_operand(g, type);
    if (chance(g, 25))
        left = binary(g, type, chance(g, 50) ? "and" : "shr", left, any_constant(g, type));
    if (chance(g, 40))
        return unary(g, type, ONE_OF(g, of_one), left);
    Term right = any_operand(g, type);
    return binary(g, type, ONE_OF(g, of_two), left, right);
}

/* What the optimiser does more with, if `value` did not wrap on its way from `left`. */
static Term use_promise(Generator *g, char sign, Term value, Term left)
{
    static const char *const relations[] = {"lt", "le", "gt", "ge"};
    if (chance(g, 25))
        sign = letter_of(g, "su");
    if (chance(g, 50)) {
        Term relation = term(0, "%c%s", sign, ONE_OF(g, relations));
        Term truth = comparison(g, relation.text, value, left);
        return binary(g, value.type, "xor", value, unary(g, value.type, "extub", truth));
    }
    Term wide = define(g, 'l', "ext%cw %s", sign, value.text);
    return binary(g, value.type, "add", value, with_constant(g, "shr", wide, 31));
}

/* x * n + k, of numbers that are too small to wrap unless `x` is large. Then it is not used. */
static Term small_index(Generator *g, char sign, Term x)
{
    Term offset = unary(g, 'w', sign == 's' ? "extsh" : "extuh", any_operand(g, 'w'));
    Term factor = with_constant(g, "and", any_operand(g, 'w'), 255);
    if (chance(g, 40))
        factor = integer('w', below(g, 10));
    Term index = binary(g, 'w', term(0, "n%cw mul", sign).text, x, factor);
    const char *name = sign == 's' && chance(g, 30) ? "sub" : "add";
    index = binary(g, 'w', term(0, "n%cw %s", sign, name).text, index, offset);
    index = use_promise(g, sign, index, offset);
    Term moved = with_constant(g, "add", x, sign == 's' ? 1 << 20 : 0);
    Term is_small = comparison(g, "ult", moved, integer('w', 1 << 21));
    return define(g, 'w', "select %s, %s, 0", is_small.text, index.text);
}

/* The result is made before the test or after it, and is chosen by a branch or by a selection. A
 * promise is broken only where the result is not chosen. */
Term checked_arithmetic(Generator *g, char type)
{
    static const char *const names[] = {"add", "add", "sub", "mul"};
    const char *name = ONE_OF(g, names);
    char sign = letter_of(g, "ssu");
    Term left = frozen(g, any_operand(g, type)), right = frozen(g, any_operand(g, type));
    if (g->scope.index.term.type == type && chance(g, 50))
        left = g->scope.index.term;
    else if (chance(g, 40))
        left = with_constant(g, sign == 's' ? "sar" : "shr", left, below(g, 8 * bytes_of(type)));
    if (type == 'w' && chance(g, 15))
        return small_index(g, sign, left);
    Term other = frozen(g, any_operand(g, type));
    bool promises = chance(g, 35), comes_first = chance(g, 60);
    Term operation = promises ? term(0, "n%cw %s", sign, name) : term(0, "%s", name);
    Term value = comes_first ? binary(g, type, operation.text, left, right) : left;
    Term test =
        binary(g, letter_of(g, "wwl"), term(0, "%c%so%c", sign, name, type).text, left, right);
    if (chance(g, 20))
        keep(g, test);
    bool negates = chance(g, 25);
    if (negates)
        test = comparison(g, "eq", test, integer(test.type, 0));
    if (comes_first && chance(g, 35))
        return define(g, type, "select %s, %s, %s", test.text, (negates ? value : other).text,
                      (negates ? other : value).text);

    unsigned fits = new_block(g), join = new_block(g);
    Term result = add_own_phi(g, join, type);
    branch(g, test, negates ? fits : join, negates ? join : fits, &other);
    enter(g, fits);
    if (!comes_first)
        value = binary(g, type, operation.text, left, right);
    if (promises)
        value = use_promise(g, sign, value, left);
    jump(g, join, &value);
    enter(g, join);
    return result;
}

const char *name_of_step(Generator *g, char type, Index index, uint64_t step)
{
    bool is_down = step >> 63;
    uint64_t mask = UINT64_MAX >> (64 - 8 * bytes_of(type)), sign = mask / 2 + 1;
    uint64_t least = index.low + (is_down ? step : 0);
    uint64_t span = index.span + (is_down ? -step : step);
    if (((least ^ sign) & mask) <= mask - span && chance(g, 25))
        return "nsw add";
    return !is_down && (least & mask) <= mask - span && chance(g, 15) ? "nuw add" : "add";
}
