/* Expressions: every operation of the IL, and the patterns that the optimiser and instruction
 * selection look for, along with near misses that they must leave alone. */
#include <stdlib.h>

#include "arithmetic.h"
#include "generator.h"

static unsigned width_of(char type)
{
    return 8 * bytes_of(type);
}

static uint64_t rarely_off(Generator *g, uint64_t amount)
{
    return chance(g, 8) ? amount + 1 : amount;
}

static Term combine(Generator *g, Term left, Term right)
{
    static const char *const names[] = {"or", "or", "xor", "add"};
    const char *name = ONE_OF(g, names);
    return chance(g, 50) ? binary(g, left.type, name, left, right)
                         : binary(g, left.type, name, right, left);
}

static Term simple_test(Generator *g)
{
    static const char *const of_integers[] = {"eq",  "ne",  "slt", "sle", "sgt",
                                              "sge", "ult", "ule", "ugt", "uge"};
    static const char *const of_floats[] = {"eq", "ne", "lt", "le", "gt", "ge", "o", "uo"};
    char type = any_type(g);
    Term left = any_value(g, type), right = any_operand(g, type);
    if (!is_floating(type) && chance(g, 40)) { /* small enough to be equal at times */
        left = with_constant(g, chance(g, 80) ? "and" : "rem", left, 3);
        right = integer(type, (uint64_t)below(g, 5) - 1);
    } else if (chance(g, 15)) {
        right = integer(type, 0);
    }
    const char *relation = is_floating(type) ? ONE_OF(g, of_floats) : ONE_OF(g, of_integers);
    return chance(g, 85) ? comparison(g, relation, left, right)
                         : comparison(g, relation, right, left);
}

/* low <= x && x <= high, and other pairs of tests on one value. */
static Term range_test(Generator *g)
{
    static const char *const relations[] = {"sge", "sle", "ugt", "ult", "eq", "ne", "sgt", "slt"};
    Term value = any_value(g, letter_of(g, "wl"));
    if (chance(g, 70))
        value = with_constant(g, "rem", value, 9);
    Term tests[2];
    for (int i = 0; i < 2; i++) {
        Term bound = integer(value.type, (uint64_t)below(g, 14) - 6);
        tests[i] = comparison(g, ONE_OF(g, relations), value, bound);
    }
    if (chance(g, 50))
        return binary(g, 'w', chance(g, 50) ? "and" : "or", tests[0], tests[1]);
    return choose(g, tests[0], tests[1], integer('w', chance(g, 30)));
}

/* && or ||, as C front ends write them: a phi of a constant and the right side. */
static Term short_circuit(Generator *g)
{
    Term left = any_condition(g), known = integer('w', chance(g, 50));
    unsigned right_side = new_block(g), join = new_block(g);
    Term result = add_own_phi(g, join, 'w');
    bool is_or = known.text[0] == '1';
    branch(g, left, is_or ? join : right_side, is_or ? right_side : join, &known);
    enter(g, right_side);
    Term right = any_condition(g);
    jump(g, join, &right);
    enter(g, join);
    return result;
}

Term any_condition(Generator *g)
{
    unsigned kind = below(g, 100);
    if (kind < 55)
        return simple_test(g);
    if (kind < 67)
        return short_circuit(g);
    if (kind < 74)
        return range_test(g);
    if (kind < 80) {
        Term inner = any_condition(g);
        return comparison(g, chance(g, 50) ? "eq" : "ne", term('w', "%s", inner.text),
                          integer('w', 0));
    }
    if (kind < 82)
        return any_constant(g, 'w');
    if (kind < 88)
        return any_value(g, 'w');
    /* A test of one bit. Of a long, a branch sees only the low half. */
    Term value = any_value(g, letter_of(g, "wl"));
    value = with_constant(g, "and", value, UINT64_C(1) << below(g, width_of(value.type)));
    return chance(g, 50) ? value : comparison(g, "ne", value, integer(value.type, 0));
}

static Term arithmetic(Generator *g, char type)
{
    static const char *const names[] = {"add", "sub", "mul", "add", "sub",
                                        "xor", "and", "or",  "xor"};
    Term left = chance(g, 12) ? any_operand(g, type) : any_value(g, type);
    if (chance(g, 6))
        return unary(g, type, chance(g, 70) ? "neg" : "copy", left);
    Term right = chance(g, 4) ? left : any_operand(g, type);
    if (is_floating(type))
        return binary(g, type, chance(g, 20) ? "div" : names[below(g, 3)], left, right);
    return binary(g, type, ONE_OF(g, names), left, right);
}

/* Several operations on few operands, which invite algebra and fused instructions. */
static Term chain(Generator *g, char type)
{
    static const char *const names[] = {"add", "sub", "mul", "and", "or",
                                        "xor", "shl", "shr", "sar"};
    Term first = any_value(g, type), other = any_value(g, type), value = first;
    Term constant = any_constant(g, type);
    for (unsigned count = 2 + below(g, 3); count > 0; count--) {
        unsigned choice = below(g, is_floating(type) ? 3 : LENGTH(names)), kind = below(g, 10);
        bool is_shift = choice >= 6;
        if (kind >= 6)
            constant = is_shift ? integer(type, below(g, width_of(type))) : any_constant(g, type);
        Term operand = kind == 0 ? first : kind <= 2 ? other : constant;
        if (chance(g, 8))
            value = is_floating(type) || chance(g, 50) ? unary(g, type, "neg", value)
                                                       : with_constant(g, "xor", value, UINT64_MAX);
        value = !is_shift && chance(g, 25) ? binary(g, type, names[choice], operand, value)
                                           : binary(g, type, names[choice], value, operand);
    }
    return value;
}

static Term shift(Generator *g, char type)
{
    static const char *const names[] = {"shl", "shr", "sar"};
    Term value = any_operand(g, type);
    Term count = chance(g, 50) ? integer('w', below(g, width_of(type) + 8)) : any_value(g, 'w');
    if (chance(g, 20))
        count = with_constant(g, "and", count, (16U << below(g, 3)) - 1);
    return binary(g, type, ONE_OF(g, names), value, count);
}

static bool is_safe_divisor(Term divisor)
{
    uint64_t successor = strtoull(divisor.text, NULL, 10) + 1;
    return divisor.text[0] != '%' && (divisor.type == 'w' ? (uint32_t)successor : successor) > 1;
}

static Term division(Generator *g, char type)
{
    static const char *const names[] = {"div", "rem", "udiv", "urem"};
    unsigned choice = below(g, LENGTH(names));
    Term dividend = any_operand(g, type), divisor = any_operand(g, type);
    if (chance(g, 40))
        divisor = chance(g, 50) ? any_constant(g, type) : integer(type, 2 + below(g, 30));
    else if (chance(g, 50))
        divisor = with_constant(g, "sar", divisor, width_of(type) - 8);
    if (is_safe_divisor(divisor))
        return binary(g, type, names[choice], dividend, divisor);
    /* Neither 0 nor -1. */
    Term is_safe = comparison(g, "ugt", with_constant(g, "add", divisor, 1), integer(type, 1));
    if (chance(g, 30)) { /* a division that must not be moved out of its guard */
        unsigned guarded = new_block(g), join = new_block(g);
        Term result = add_own_phi(g, join, type);
        branch(g, is_safe, guarded, join, &dividend);
        enter(g, guarded);
        Term quotient = binary(g, type, names[choice], dividend, divisor);
        jump(g, join, &quotient);
        enter(g, join);
        return result;
    }
    divisor = choose(g, is_safe, divisor, integer(type, 3));
    if (chance(g, 20))
        keep(g, binary(g, type, names[choice ^ 1], dividend, divisor));
    return binary(g, type, names[choice], dividend, divisor);
}

static Term extension(Generator *g, char type)
{
    static const char *const names[] = {"extsb", "extub", "extsh", "extuh", "extsw", "extuw"};
    Term value = chance(g, 50) ? any_operand(g, 'w') : any_expression(g, 'w');
    if (chance(g, 25))
        value = unary(g, 'w', names[below(g, 4)], value);
    return unary(g, type, names[below(g, type == 'l' ? 6 : 4)], value);
}

static Term float_to_integer(Generator *g, char type)
{
    char from = letter_of(g, "sd");
    bool is_signed = chance(g, 50);
    unsigned exponent = width_of(type) - is_signed;
    Term value = any_operand(g, from);
    Term low = is_signed ? term(from, "%c_-0x1p%u", from, exponent) : term(from, "%c_-0.5", from);
    Term above_low = comparison(g, "ge", value, low);
    Term under_high = comparison(g, "lt", value, term(from, "%c_0x1p%u", from, exponent));
    Term fallback = term(from, "%c_0x1.8p%u", from, exponent - 1);
    value = choose(g, binary(g, 'w', "and", above_low, under_high), value, fallback);
    return define(g, type, "%cto%ci %s", from, is_signed ? 's' : 'u', value.text);
}

static Term conversion(Generator *g, char type)
{
    bool is_wide = bytes_of(type) == 8;
    if (!is_floating(type) && chance(g, 70))
        return float_to_integer(g, type);
    if (!is_floating(type))
        return unary(g, type, "cast", exact(g, any_operand(g, is_wide ? 'd' : 's')));
    if (chance(g, 30))
        return unary(g, type, is_wide ? "exts" : "truncd", any_operand(g, is_wide ? 's' : 'd'));
    Term result;
    if (chance(g, 15)) {
        result = unary(g, type, "cast", any_operand(g, is_wide ? 'l' : 'w'));
    } else {
        Term value = any_operand(g, letter_of(g, "wl"));
        result = define(g, type, "%c%ctof %s", letter_of(g, "su"), value.type, value.text);
    }
    result.is_exact = true;
    return result;
}

static Term truth_value(Generator *g, char type)
{
    if (chance(g, 30)) {
        Term left = any_value(g, 'l'), right = any_operand(g, 'l');
        return binary(g, type, chance(g, 50) ? "csltl" : "cugel", left, right);
    }
    Term condition = any_condition(g);
    return type == 'l' ? unary(g, 'l', "extuw", condition) : unary(g, 'w', "copy", condition);
}

/* Conditional moves, minima and absolute values. */
static Term selection(Generator *g, char type)
{
    static const char *const relations[] = {"lt", "gt", "le", "ge"};
    Term yes = any_operand(g, type), no = any_operand(g, type);
    if (chance(g, 50))
        return choose(g, any_condition(g), yes, no);
    const char *prefix = is_floating(type) ? "" : chance(g, 60) ? "s" : "u";
    Term relation = term(0, "%s%s", prefix, ONE_OF(g, relations));
    if (chance(g, 70))
        return choose(g, comparison(g, relation.text, yes, no), yes, no);
    Term negated = unary(g, type, "neg", yes);
    return choose(g, comparison(g, relation.text, yes, integer(type, 0)), negated, yes);
}

static Term rotation(Generator *g, char type)
{
    unsigned width = chance(g, 75) ? width_of(type) : width_of(type) / 2, amount = below(g, width);
    Term value = any_value(g, type), count = integer('w', amount);
    if (chance(g, 15))
        value = binary(g, type, "mul", value, any_constant(g, type));
    if (width < width_of(type) && chance(g, 85))
        value = with_constant(g, "and", value, (UINT64_C(1) << width) - 1);
    Term rest = integer('w', rarely_off(g, width - amount));
    if (chance(g, 40)) {
        count = any_value(g, 'w');
        if (chance(g, 50))
            count = with_constant(g, "and", count, width - 1);
        rest = binary(g, 'w', "sub", integer('w', chance(g, 70) ? rarely_off(g, width) : 0), count);
        if (chance(g, 40))
            rest = with_constant(g, "and", rest, chance(g, 90) ? width - 1 : 31);
    }
    bool is_left = chance(g, 50);
    Term high = binary(g, type, "shl", value, is_left ? count : rest);
    Term low = binary(g, type, chance(g, 92) ? "shr" : "sar", value, is_left ? rest : count);
    value = combine(g, high, low);
    if (width < width_of(type) && chance(g, 70))
        value = with_constant(g, "and", value, (UINT64_C(1) << width) - 1);
    return value;
}

static Term byte_swap(Generator *g, char type)
{
    unsigned count = chance(g, 75) ? bytes_of(type) : bytes_of(type) / 2;
    Term value = any_value(g, type), result = {0};
    for (unsigned from = 0; from < count; from++) {
        unsigned to = count - 1 - from;
        Term byte = to > from ? with_constant(g, "shl", value, 8 * (to - from))
                              : with_constant(g, "shr", value, 8 * (from - to));
        if ((from > 0 && to > 0) || chance(g, 60))
            byte = with_constant(g, "and", byte, (chance(g, 97) ? UINT64_C(255) : 127) << 8 * to);
        result = from == 0 ? byte : combine(g, result, byte);
    }
    return result;
}

/* Arithmetic on singles as C does it beside a double: widened, and rounded back. */
static Term by_way_of_doubles(Generator *g, char type)
{
    static const char *const names[] = {"add", "sub", "mul", "div"};
    Term value = unary(g, 'd', "exts", any_value(g, 's'));
    do {
        Term other =
            chance(g, 50) ? any_constant(g, 'd') : unary(g, 'd', "exts", any_value(g, 's'));
        if (chance(g, 25))
            keep(g, comparison(g, chance(g, 50) ? "lt" : "eq", value, other));
        if (chance(g, 20))
            value = define(g, 'd', "call $%s(d %s)", chance(g, 50) ? "sqrt" : "fabs", value.text);
        else
            value = binary(g, 'd', ONE_OF(g, names), value, other);
    } while (chance(g, 25));
    return type == 's' ? unary(g, 's', "truncd", value) : value;
}

/* A sum or a difference of two limbs, whose carry goes into the next. */
static Term carry(Generator *g, char type)
{
    const char *name = chance(g, 60) ? "add" : "sub";
    Term left = any_value(g, type), right = any_operand(g, type);
    Term low = binary(g, type, name, left, right);
    keep(g, low);
    Term flag = chance(g, 60) ? comparison(g, "ult", low, left)
                              : comparison(g, chance(g, 50) ? "ult" : "uge", left, right);
    if (type == 'l')
        flag = unary(g, 'l', chance(g, 50) ? "extsw" : "extuw", flag);
    Term high = any_operand(g, type);
    if (chance(g, 50))
        high = binary(g, type, name, high, any_operand(g, type));
    return binary(g, type, name, high, flag);
}

/* base + index * scale + offset, which address modes and shifted operands can hold. */
static Term scaled_sum(Generator *g, char type)
{
    Term index = type == 'l' && chance(g, 50) ? extension(g, 'l') : any_value(g, type);
    index = chance(g, 50) ? with_constant(g, "shl", index, below(g, 5))
                          : with_constant(g, "mul", index, (uint64_t)below(g, 28) - 3);
    Term base = any_value(g, type);
    Term sum = binary(g, type, chance(g, 80) ? "add" : "sub", base, index);
    return chance(g, 50) ? sum : binary(g, type, "add", sum, any_constant(g, type));
}

Term any_expression(Generator *g, char type)
{
    static const struct {
        Term (*write)(Generator *, char);
        unsigned weight;
    } of_floats[] = {{arithmetic, 12},        {chain, 4},      {any_load, 4},
                     {selection, 2},          {conversion, 5}, {by_way_of_doubles, 3},
                     {extended_arithmetic, 3}},
      of_integers[] = {{arithmetic, 20},       {chain, 10},     {any_load, 10},
                       {selection, 4},         {conversion, 2}, {shift, 5},
                       {division, 5},          {extension, 7},  {truth_value, 3},
                       {rotation, 2},          {byte_swap, 1},  {scaled_sum, 3},
                       {assembled_bytes, 1},   {carry, 2},      {extended_arithmetic, 4},
                       {checked_arithmetic, 3}};
    if (is_floating(type))
        return WEIGHTED(g, of_floats, g->expression_bias).write(g, type);
    return WEIGHTED(g, of_integers, g->expression_bias).write(g, type);
}
