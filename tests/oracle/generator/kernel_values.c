/* What a kernel computes: its elements, their arithmetic, the idioms that have vector instructions,
 * and near misses of those. */
#include <string.h>

#include "kernels.h"

enum { MOST_OFFSET = 20, SCATTER_MASK = 31 };

bool is_odd(Kernel *k)
{
    return chance(k->g, k->odd_percent);
}

/* ---- Elements ------------------------------------------------------------------------------- */

/* Mostly one whose elements are floats if `like` is one. The first array is never bounded. */
Array *any_array(Kernel *k, char like)
{
    for (int tries = 0; tries < 4; tries++) {
        Array *array = &k->arrays[below(k->g, k->array_count)];
        if (array->is_bounded ? k->is_below_bound
                              : !like || is_floating(like) == is_floating(array->type))
            return array;
    }
    return &k->arrays[0];
}

static Term scaled(Generator *g, Term index, int factor)
{
    if (factor == 1)
        return index;
    for (unsigned shift = 1; shift < 4; shift++)
        if (factor == 1 << shift && chance(g, 30))
            return with_constant(g, "shl", index, shift);
    return with_constant(g, "mul", index, (uint64_t)factor);
}

static Term moved(Generator *g, Term value, int distance)
{
    return distance ? with_constant(g, "add", value, (uint64_t)distance) : value;
}

Term base_cell(Kernel *k, const Array *array)
{
    return with_constant(k->g, "add", global(k->g, "bases", 0), 8 * (uint64_t)(array - k->arrays));
}

static Term indexed(Kernel *k, const Array *array, Term index, bool may_be_negative)
{
    Generator *g = k->g;
    if (index.type == 'w')
        index = unary(g, 'l', may_be_negative || k->ordering == 's' ? "extsw" : "extuw", index);
    Term base = array->is_reloaded ? unary(g, 'l', "loadl", base_cell(k, array)) : array->base;
    return binary(g, 'l', "add", base, scaled(g, index, (int)bytes_of(array->type)));
}

/* An index that wraps around within the array, or that is read from another. */
static Term scattered_address(Kernel *k, Array *array)
{
    Generator *g = k->g;
    Term index =
        chance(g, 60) ? moved(g, k->position, 200 + (int)below(g, 56)) : kernel_value(k, 'w', 0);
    unsigned mask = bytes_of(array->type) <= 2 && chance(g, 50) ? UINT8_MAX : SCATTER_MASK;
    if (mask >= array->scattered)
        array->scattered = mask + 1;
    index = mask == UINT8_MAX ? unary(g, index.type, "extub", index)
                              : with_constant(g, "and", index, mask);
    return indexed(k, array, index, false);
}

static int any_offset(Kernel *k, const Array *array)
{
    Generator *g = k->g;
    static const int distances[] = {1, 1, 1, 2, 3, 4, 4, 7, 8, 9, 15, 16, 17, MOST_OFFSET};
    unsigned copy = k->copy;
    if (chance(g, 8)) /* the lanes in another order */
        copy = chance(g, 50) ? k->copies - 1 - copy : (copy ^ 1) % k->copies;
    int offset = (int)copy * array->stride;
    if (k->member)
        return offset + (int)k->member - 1;
    if (array->stride > 1)
        offset += (int)below(g, (unsigned)array->stride);
    if (chance(g, k->is_dense ? 3 : 12))
        offset += letter_of(g, "+-") == '+' ? ONE_OF(g, distances) : -ONE_OF(g, distances);
    return offset;
}

void reach(Array *array, int offset)
{
    if (!array->is_used || offset < array->low)
        array->low = offset;
    if (!array->is_used || offset > array->high)
        array->high = offset;
    array->is_used = true;
}

Term element_address(Kernel *k, Array *array)
{
    Generator *g = k->g;
    if (is_odd(k) && chance(g, 50))
        return scattered_address(k, array);
    int offset = any_offset(k, array), size = (int)bytes_of(array->type);
    reach(array, offset);
    if (array->is_walked)
        return moved(g, frozen(g, read_variable(g, array->pointer)), offset * size);
    if (!k->is_loop || array->stride == 0)
        return moved(g, array->base, offset * size);
    Term index = array->hidden_stride.type
                     ? binary(g, k->position.type, "mul", k->position, array->hidden_stride)
                     : scaled(g, k->position, array->stride);
    if (chance(g, 50))
        return moved(g, indexed(k, array, index, array->stride < 0), offset * size);
    return indexed(k, array, moved(g, index, offset), array->stride < 0 || offset < 0);
}

/* ---- Conversions ---------------------------------------------------------------------------- */

Term kernel_choice(Kernel *k, Term condition, Term yes, Term no)
{
    Generator *g = k->g;
    if (chance(g, k->copies > 1 ? 15 : 50))
        return choose(g, condition, yes, no);
    return define(g, yes.type, "select %s, %s, %s", condition.text, yes.text, no.text);
}

/* Within bounds first, which also takes out a NaN. */
static Term to_integer(Kernel *k, Term value, char type)
{
    Generator *g = k->g;
    bool is_signed = chance(g, 70);
    Term least = term(value.type, "%c_%s", value.type, is_signed ? "-2e9" : "0");
    Term most = term(value.type, "%c_%s", value.type,
                     is_signed     ? "2e9"
                     : type == 'w' ? "4e9"
                                   : "1.8e19");
    value = kernel_choice(k, comparison(g, "gt", value, least), value, least);
    value = kernel_choice(k, comparison(g, "lt", value, most), value, most);
    return define(g, type, "%cto%ci %s", value.type, is_signed ? 's' : 'u', value.text);
}

static Term converted(Kernel *k, Term value, char type)
{
    Generator *g = k->g;
    if (value.type == type)
        return value;
    if (is_floating(value.type) && is_floating(type))
        return unary(g, type, type == 'd' ? "exts" : "truncd", value);
    if (is_floating(value.type))
        return to_integer(k, value, type);
    if (is_floating(type))
        return define(g, type, "%c%ctof %s", letter_of(g, "ssu"), value.type, value.text);
    if (type == 'l')
        return unary(g, 'l', chance(g, 50) ? "extsw" : "extuw", value);
    value.type = 'w';
    return chance(g, 50) ? value : unary(g, 'w', "copy", value);
}

Term load_element(Kernel *k, Array *array, Term address, char type)
{
    Generator *g = k->g;
    char stored = array->type, loaded = temporary_type(stored);
    if (is_floating(stored) || stored == 'l')
        return converted(k, define(g, loaded, "load%c %s", stored, address.text), type);
    if (type == 'l' && chance(g, 50))
        loaded = 'l';
    char sign = array->is_signed != chance(g, 4) ? 's' : 'u';
    return converted(k, define(g, loaded, "load%c%c %s", sign, stored, address.text), type);
}

static Term remembered(Kernel *k, Term value)
{
    if (k->recent_count < MOST_RECENT)
        k->recent[k->recent_count++] = value;
    return value;
}

static Term element(Kernel *k, char type)
{
    Array *array = any_array(k, type);
    return remembered(k, load_element(k, array, element_address(k, array), type));
}

/* ---- Leaves --------------------------------------------------------------------------------- */

/* Small, or next to an end of a narrow type. */
static uint64_t modest_number(Generator *g)
{
    static const int64_t edges[] = {0,    0,     128,    -128,  256,      256,
                                    -256, 32768, -32768, 65536, INT32_MIN};
    if (chance(g, 50))
        return (uint64_t)below(g, chance(g, 50) ? 10 : 300) - 2;
    uint64_t edge = (uint64_t)ONE_OF(g, edges);
    return edge + below(g, 3) - 1;
}

/* The copies of a body draw the same numbers, but may have constants of their own. */
static Term constant(Kernel *k, char type)
{
    Generator *g = k->g;
    uint64_t seed = random_bits(g), state = g->state;
    g->state = seed + (seed % 3 ? 0 : k->copy);
    Term value;
    if (!is_floating(type) && chance(g, 75))
        value = integer(type, modest_number(g));
    else
        value = any_constant(g, type);
    g->state = state;
    return value;
}

static Term invariant(Kernel *k, char type)
{
    static const char types[] = "wlsd";
    static const char *const extensions[] = {"extub", "extsb", "extuh", "extsh"};
    Term value = k->invariants[strchr(types, type) - types];
    return is_floating(type) || chance(k->g, 50)
               ? value
               : unary(k->g, type, ONE_OF(k->g, extensions), value);
}

Term steady_value(Kernel *k, char type)
{
    return chance(k->g, 60) ? constant(k, type) : invariant(k, type);
}

static Term leaf(Kernel *k, char type)
{
    Generator *g = k->g;
    unsigned kind = below(g, 100);
    if (chance(g, k->reuse_percent) && k->recent_count > 0)
        return converted(k, k->recent[k->recent_count - 1 - below(g, 4) % k->recent_count], type);
    if (kind < 5 && k->neighbour.type == type)
        return k->neighbour;
    if (kind < 12)
        return invariant(k, type);
    if (kind < 17 && k->is_loop)
        return converted(k, k->counter, type);
    const Sum *sum = &k->sums[below(g, k->sum_count)];
    if (k->sum_count > 0 && (sum->is_read ? kind < 50 : is_odd(k)))
        return converted(k, frozen(g, read_variable(g, sum->variable)), type);
    return element(k, type);
}

static Term operand(Kernel *k, char type, unsigned depth)
{
    return chance(k->g, 25) ? constant(k, type) : kernel_value(k, type, depth);
}

static Term any_comparison(Generator *g, Term left, Term right)
{
    static const char *const of_floats[] = {"lt", "le", "gt", "ge", "eq", "ne", "o", "uo"};
    static const char *const of_integers[] = {"slt", "sle", "sgt", "sge", "ult",
                                              "ule", "ugt", "uge", "eq",  "ne"};
    return comparison(g, is_floating(left.type) ? ONE_OF(g, of_floats) : ONE_OF(g, of_integers),
                      left, right);
}

Term kernel_condition(Kernel *k)
{
    Generator *g = k->g;
    if (chance(g, 10)) {
        Term first = kernel_condition(k), second = kernel_condition(k);
        bool is_or = chance(g, 50);
        if (chance(g, 50))
            return binary(g, 'w', is_or ? "or" : "and", first, second);
        return is_or ? kernel_choice(k, first, integer('w', 1), second)
                     : kernel_choice(k, first, second, integer('w', 0));
    }
    char type = temporary_type(any_array(k, 0)->type);
    Term left = kernel_value(k, type, chance(g, 20));
    if (type == 'w' && chance(g, 15))
        return with_constant(g, "and", left, 1 + below(g, 300));
    if (!is_floating(type) && chance(g, 12)) /* as in a test of a range */
        left = with_constant(g, "sub", left, modest_number(g));
    return any_comparison(g, left, chance(g, 30) ? constant(k, type) : operand(k, type, 0));
}

/* ---- Expressions ---------------------------------------------------------------------------- */

Term extreme(Kernel *k, const char *operation, Term a, Term b)
{
    Generator *g = k->g;
    if (chance(g, 30))
        return binary(g, a.type, operation, a, b);
    bool is_less = chance(g, 50), wants_less = strstr(operation, "min");
    const char *sign = is_floating(a.type) ? "" : *operation == 'u' ? "u" : "s";
    Term relation = term(0, "%s%c%c", sign, is_less ? 'l' : 'g', letter_of(g, "tte"));
    Term condition = comparison(g, relation.text, a, b);
    return is_less == wants_less ? kernel_choice(k, condition, a, b)
                                 : kernel_choice(k, condition, b, a);
}

/* Mostly just the number. */
static uint64_t nearly(Kernel *k, uint64_t number)
{
    return chance(k->g, 88) ? number : number + below(k->g, 3) - 1;
}

/* The bits of an array's elements, which the idioms aim at. */
static unsigned any_width(Kernel *k)
{
    unsigned bytes = bytes_of(any_array(k, 'w')->type);
    return bytes < 8 ? 8 * bytes : 32;
}

static Term plain_operation(Kernel *k, char type, unsigned depth)
{
    static const char *const names[] = {"add", "sub", "mul", "add", "and", "or", "xor"};
    Generator *g = k->g;
    const char *name = names[below(g, is_floating(type) ? 4 : LENGTH(names))];
    if (is_floating(type) && chance(g, 15))
        name = "div";
    /* Neighbours may alternate, or have their operands the other way around. */
    if (chance(g, 6) && k->copy % 2)
        name = "sub";
    Term left = kernel_value(k, type, depth), right = operand(k, type, depth);
    bool is_swapped = chance(g, 15);
    if (chance(g, 10) && k->copy % 2)
        is_swapped = !is_swapped;
    return is_swapped ? binary(g, type, name, right, left) : binary(g, type, name, left, right);
}

static Term unary_operation(Kernel *k, char type, unsigned depth)
{
    static const char *const of_floats[] = {"neg",  "abs",   "sqrt",   "floor",
                                            "ceil", "trunc", "nearest"};
    static const char *const of_integers[] = {"neg",   "abs",   "extub",  "extsb", "extuh",
                                              "extsh", "extub", "popcnt", "bswap", "clz"};
    Term value = kernel_value(k, type, depth);
    return unary(k->g, type,
                 is_floating(type) ? ONE_OF(k->g, of_floats) : ONE_OF(k->g, of_integers), value);
}

static Term selection(Kernel *k, char type, unsigned depth)
{
    Term condition = kernel_condition(k), yes = operand(k, type, depth);
    return kernel_choice(k, condition, yes, operand(k, type, depth));
}

/* Something that a choice between `a` and `b` might give. */
static Term relative(Kernel *k, Term a, Term b, uint64_t number)
{
    Generator *g = k->g;
    switch (below(g, is_floating(a.type) ? 7 : 12)) {
    case 0:
    case 1:
        return a;
    case 2:
        return b;
    case 3:
        return binary(g, a.type, "sub", a, b);
    case 4:
        return binary(g, a.type, "sub", b, a);
    case 5:
        return unary(g, a.type, "neg", a);
    case 6:
        return integer(a.type, 0);
    case 7:
    case 8:
        return integer(a.type, number + below(g, 3) - 1);
    case 9:
        return binary(g, a.type, "add", a, steady_value(k, a.type));
    default: {
        Term limit = integer(a.type, modest_number(g));
        return extreme(k, chance(g, 50) ? "min" : "max", a, limit);
    }
    }
}

/* Its arms are made of what it compares, so it is often a known operation, or just fails to be. */
static Term related_choice(Kernel *k, char type, unsigned depth)
{
    uint64_t number = modest_number(k->g);
    Term a = kernel_value(k, type, depth);
    Term b = !is_floating(type) && chance(k->g, 55) ? integer(type, number) : leaf(k, type);
    Term condition = any_comparison(k->g, a, b), yes = relative(k, a, b, number);
    return kernel_choice(k, condition, yes, relative(k, a, b, number));
}

static Term least_or_most(Kernel *k, char type, unsigned depth)
{
    static const char *const names[] = {"min", "max", "umin", "umax"};
    Term a = kernel_value(k, type, depth), b = operand(k, type, depth);
    return extreme(k, names[below(k->g, is_floating(type) ? 2 : 4)], a, b);
}

static Term conversion(Kernel *k, char type, unsigned depth)
{
    char from = temporary_type(any_array(k, 0)->type);
    if (chance(k->g, 30))
        from = letter_of(k->g, is_floating(type) ? "sdw" : "wl");
    return converted(k, kernel_value(k, from, depth), type);
}

static Term shift(Kernel *k, char type, unsigned depth)
{
    static const char *const names[] = {"shl", "shr", "sar", "shr", "sar", "rotl", "rotr"};
    Generator *g = k->g;
    Term value = kernel_value(k, type, depth);
    Term count = integer('w', below(g, chance(g, 70) ? 18 : 70));
    if (chance(g, 25))
        count = chance(g, 70) ? invariant(k, 'w') : leaf(k, 'w');
    return binary(g, type, ONE_OF(g, names), value, count);
}

static Term rotation(Kernel *k, char type, unsigned depth)
{
    Generator *g = k->g;
    unsigned width = chance(g, 70) ? 8 * bytes_of(type) : any_width(k);
    unsigned count = chance(g, 40) ? 8 : 1 + below(g, width - 1);
    Term value = kernel_value(k, type, depth), high = with_constant(g, "shl", value, count);
    return binary(g, type, "or", high, with_constant(g, "shr", value, nearly(k, width - count)));
}

static Term division(Kernel *k, char type, unsigned depth)
{
    static const char *const names[] = {"div", "udiv", "rem", "urem"};
    static const unsigned divisors[] = {2, 3, 4, 7, 10, 16, 255, 256, 1000, 65535};
    Term value = kernel_value(k, type, depth);
    const char *name = ONE_OF(k->g, names);
    unsigned divisor = ONE_OF(k->g, divisors);
    return with_constant(k->g, name, value, chance(k->g, 50) ? divisor : 2 + below(k->g, divisor));
}

static Term truth(Kernel *k, char type, unsigned depth)
{
    Term bit = converted(k, kernel_condition(k), type);
    if (chance(k->g, 50))
        return bit;
    if (chance(k->g, 40))
        return binary(k->g, type, "mul", bit, kernel_value(k, type, depth));
    bit = unary(k->g, type, "neg", bit);
    return binary(k->g, type, "and", bit, kernel_value(k, type, depth));
}

/* An idiom's operands are mostly elements as they are. */
static Term of_two(Kernel *k, const char *name, char type, unsigned depth)
{
    Term a = chance(k->g, 85) ? element(k, type) : kernel_value(k, type, depth);
    return binary(k->g, type, name, a, chance(k->g, 80) ? element(k, type) : operand(k, type, 0));
}

static Term clamped(Kernel *k, Term value)
{
    Generator *g = k->g;
    unsigned width = any_width(k), sides = chance(g, 65) ? 3 : 1 + below(g, 2), first = below(g, 2);
    bool is_signed = any_array(k, 'w')->is_signed;
    uint64_t most = (UINT64_C(1) << (width - is_signed)) - 1;
    for (unsigned i = 0; i < 2; i++) {
        bool is_upper = i == first;
        Term limit = integer(value.type, nearly(k, is_upper ? most : is_signed ? ~most : 0));
        if (sides >> is_upper & 1)
            value = extreme(k, !is_upper ? "max" : chance(g, 85) ? "min" : "umin", value, limit);
    }
    return value;
}

static Term saturation(Kernel *k, char type, unsigned depth)
{
    if (chance(k->g, 25))
        return clamped(k, kernel_value(k, type, depth));
    return clamped(k, of_two(k, chance(k->g, 50) ? "add" : "sub", type, depth));
}

static Term shifted_down(Kernel *k, Term value, unsigned count)
{
    const char *name = chance(k->g, 50) ? "shr" : "sar";
    return with_constant(k->g, name, value, nearly(k, count));
}

static Term average(Kernel *k, char type, unsigned depth)
{
    Term sum = of_two(k, "add", type, depth);
    sum = moved(k->g, sum, (int)nearly(k, 1));
    return chance(k->g, 80) ? shifted_down(k, sum, 1) : with_constant(k->g, "div", sum, 2);
}

static Term absolute_difference(Kernel *k, char type, unsigned depth)
{
    Generator *g = k->g;
    if (chance(g, 35)) {
        Term a = element(k, type), b = element(k, type);
        Term condition = comparison(g, chance(g, 50) ? "sgt" : "ugt", a, b);
        Term up = binary(g, type, "sub", a, b);
        Term down = chance(g, 70) ? binary(g, type, "sub", b, a) : integer(type, 0);
        return kernel_choice(k, condition, up, down);
    }
    Term difference = of_two(k, "sub", type, depth);
    if (chance(g, 40))
        return unary(g, type, "abs", difference);
    if (chance(g, 25)) {
        Term sign = with_constant(g, "sar", difference,
                                  chance(g, 70) ? 8 * bytes_of(type) - 1 : any_width(k));
        return binary(g, type, "sub", binary(g, type, "xor", difference, sign), sign);
    }
    Term is_negative = comparison(g, "slt", difference, integer(type, nearly(k, 0)));
    return kernel_choice(k, is_negative, unary(g, type, "neg", difference), difference);
}

static Term product(Kernel *k, char type, unsigned depth)
{
    Generator *g = k->g;
    Term value = of_two(k, chance(g, 92) ? "mul" : chance(g, 50) ? "mulh" : "umulh", type, depth);
    switch (below(g, 6)) {
    case 0:
        return shifted_down(k, value, any_width(k));
    case 1:
        value = shifted_down(k, moved(g, value, (int)nearly(k, 0x4000)), 15);
        return chance(g, 60) ? clamped(k, value) : value;
    case 2:
        return binary(g, type, "add", value, of_two(k, "mul", type, depth));
    case 3:
        return shifted_down(k, value, 8 + below(g, 8 * bytes_of(type) - 8));
    default:
        return value;
    }
}

Term kernel_value(Kernel *k, char type, unsigned depth)
{
    enum { FOR_FLOATS_TOO = 6 };
    static const struct {
        Term (*write)(Kernel *, char, unsigned);
        unsigned weight;
    } table[] = {
        {plain_operation, 20}, {unary_operation, 4}, {selection, 4},  {least_or_most, 3},
        {conversion, 5},       {related_choice, 7},  {shift, 6},      {rotation, 1},
        {division, 2},         {truth, 2},           {saturation, 5}, {absolute_difference, 4},
        {average, 3},          {product, 5},
    };
    if (depth == 0)
        return leaf(k, type);
    size_t choice =
        weighted(k->g, &table[0].weight, sizeof table[0],
                 is_floating(type) ? FOR_FLOATS_TOO : LENGTH(table), k->expression_bias);
    return remembered(
        k, table[choice].write(k, type,
                               depth - 1 - below(k->g, k->is_dense && depth > 1 ? 2 : depth)));
}
