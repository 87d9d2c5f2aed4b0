/* Statements on vectors, among a program's others. A function's vector variables are assigned all
 * over its control flow, and vectors go to and from the same memory as its scalars. What a variable
 * or memory holds is always exact, so it may be read as lanes of any type. */
#include "vectors.h"

#include "../vector_types.h"

static unsigned lanes_in(char type)
{
    return bytes_of(type) / bytes_of(lane_of(type));
}

static char with_lanes(char type, char lane)
{
    return vector_type(lane, bytes_of(type));
}

static char as_integers(char type)
{
    char lane = lane_of(type);
    return is_floating(lane) ? with_lanes(type, lane == 's' ? 'w' : 'l') : type;
}

static char any_lane(Generator *g)
{
    return letter_of(g, chance(g, g->float_percent) ? "sd" : "bhwwl");
}

char any_vector_type(Generator *g)
{
    char lane = any_lane(g);
    return vector_type(lane, chance(g, g->wide_percent) ? 32 : 16);
}

static Term exact_vector(Generator *g, Term value)
{
    if (!is_floating(lane_of(value.type)) || value.is_exact)
        return value;
    Term is_nan = define(g, as_integers(value.type), "cuo%s %s, %s", vector_name(value.type),
                         value.text, value.text);
    Term seven = define(g, value.type, "splat %c_7", lane_of(value.type));
    value = define(g, value.type, "blend %s, %s, %s", is_nan.text, seven.text, value.text);
    value.is_exact = true;
    return value;
}

static Term exact_scalar(Generator *g, char type)
{
    return exact(g, any_operand(g, temporary_type(lane_of(type))));
}

/* `start` is the line so far, which is freed. */
static Term define_list(Generator *g, char type, Text *start)
{
    Term value = define(g, type, "%s", text_string(start));
    text_free(start);
    return value;
}

static Term listed_lanes(Generator *g, char type)
{
    Text line = {0};
    unsigned variable_percent = chance(g, 60) ? 0 : 300 / lanes_in(type);
    for (unsigned i = 0; i < lanes_in(type); i++) {
        Term lane =
            chance(g, variable_percent) ? exact_scalar(g, type) : any_constant(g, lane_of(type));
        text_add(&line, "%s %s", i ? "," : "vector", lane.text);
    }
    return define_list(g, type, &line);
}

static Term vector_address(Generator *g, const Region *region, char type)
{
    return address_in(g, region, bytes_of(type), 1U << below(g, 5));
}

static Term read_vector(Generator *g, Variable variable, char type)
{
    return variable.is_slot ? unary(g, type, "load", variable.place) : variable.place;
}

static Term vector_leaf(Generator *g, char type)
{
    Variable variable = g->vectors[below(g, g->vector_count)];
    if (bytes_of(variable.type) == bytes_of(type) && chance(g, 65))
        return read_vector(g, variable, type);
    const Region *region = find_region(g, bytes_of(type), false, true);
    if (region && chance(g, 60))
        return unary(g, type, "load", vector_address(g, region, type));
    return chance(g, 50) ? unary(g, type, "splat", exact_scalar(g, type)) : listed_lanes(g, type);
}

static Term vector_expression(Generator *g, char type, unsigned depth);

Term any_vector(Generator *g, char type, unsigned depth)
{
    char made = chance(g, 80) ? type : with_lanes(type, any_lane(g));
    Term value = exact_vector(g, vector_expression(g, made, depth));
    value.type = type;
    value.is_exact = true;
    return value;
}

/* For an operation that takes a computed NaN as any other. */
static Term operand(Generator *g, char type, unsigned depth)
{
    return chance(g, 80) ? vector_expression(g, type, depth) : any_vector(g, type, depth);
}

static Term mask(Generator *g, char type, unsigned depth)
{
    static const char *const of_floats[] = {"lt", "le", "gt", "ge", "eq", "ne", "o", "uo"};
    static const char *const of_integers[] = {"slt", "sle", "sgt", "sge", "ult",
                                              "ule", "ugt", "uge", "eq",  "ne"};
    Term a = operand(g, type, depth), b = operand(g, type, depth);
    return define(g, as_integers(type), "c%s%s %s, %s",
                  is_floating(lane_of(type)) ? ONE_OF(g, of_floats) : ONE_OF(g, of_integers),
                  vector_name(type), a.text, b.text);
}

static Term blend(Generator *g, char type, unsigned depth)
{
    char compared = chance(g, 80) ? type : with_lanes(type, any_lane(g));
    Term bits = chance(g, 80) ? mask(g, compared, depth) : any_vector(g, type, depth);
    Term yes = any_vector(g, type, depth), no = any_vector(g, type, depth);
    return define(g, type, "blend %s, %s, %s", bits.text, yes.text, no.text);
}

static Term shuffle(Generator *g, char type, unsigned depth)
{
    Term a = any_vector(g, type, depth), b = chance(g, 30) ? a : any_vector(g, type, depth);
    unsigned count = lanes_in(type), family = below(g, 8), start = below(g, 2 * count);
    Text line = {0};
    text_add(&line, "shuffle %s, %s", a.text, b.text);
    for (unsigned i = 0; i < count; i++) {
        unsigned any = below(g, 2 * count);
        const unsigned lanes[] = {any,
                                  any % count,
                                  start,
                                  start + i,
                                  i ^ start,
                                  i + (any & count),
                                  2 * i + start % 2,
                                  i / 2 + i % 2 * count + (start & count / 2)};
        text_add(&line, ", %u", lanes[family] % (2 * count));
    }
    return define_list(g, type, &line);
}

static Term insertion(Generator *g, char type, unsigned depth)
{
    Term vector = any_vector(g, type, depth), lane = exact_scalar(g, type);
    return define(g, type, "insert %s, %s, %u", vector.text, lane.text, below(g, lanes_in(type)));
}

static Term halves(Generator *g, char type, unsigned depth)
{
    char other = vector_type(lane_of(type), 48 - bytes_of(type));
    if (bytes_of(type) == 32) {
        Term low = any_vector(g, other, depth);
        return binary(g, type, "join", low, any_vector(g, other, depth));
    }
    if (chance(g, g->wide_percent)) {
        Term whole = any_vector(g, other, depth);
        return unary(g, type, chance(g, 50) ? "low" : "high", whole);
    }
    Term low = any_operand(g, 'l');
    return binary(g, type, "join", low, any_operand(g, 'l'));
}

static Term selection(Generator *g, char type, unsigned depth)
{
    Term yes = frozen(g, any_vector(g, type, depth)), no = frozen(g, any_vector(g, type, depth));
    Term condition = any_condition(g);
    if (chance(g, 50))
        return choose(g, condition, yes, no);
    return define(g, type, "select %s, %s, %s", condition.text, yes.text, no.text);
}

static Term bitwise(Generator *g, char type, unsigned depth)
{
    static const char *const names[] = {"and", "or", "xor", "andnot"};
    Term a = any_vector(g, type, depth);
    if (chance(g, 15))
        return unary(g, type, "not", a);
    Term b = any_vector(g, type, depth);
    return binary(g, type, ONE_OF(g, names), a, b);
}

/* The operands of `to[i]` are `from[i]`; or the same, without `from`. A count of 0 is a shift. */
static const struct Operation {
    const char *name;
    unsigned operand_count;
    const char *to, *from;
} operations[] = {
    /* clang-format off */
    {"add", 2, "bhwlsd", NULL}, {"add", 2, "bhwlsd", NULL}, {"sub", 2, "bhwlsd", NULL},
    {"mul", 2, "bhwlsd", NULL}, {"min", 2, "bhwlsd", NULL}, {"max", 2, "bhwlsd", NULL},
    {"neg", 1, "bhwlsd", NULL}, {"abs", 1, "bhwlsd", NULL}, {"shl", 0, "bhwl", NULL},
    {"shr", 0, "bhwl", NULL}, {"sar", 0, "bhwl", NULL}, {"umin", 2, "bhwl", NULL},
    {"umax", 2, "bhwl", NULL}, {"popcnt", 1, "bhwl", NULL}, {"absdiff", 2, "bhwl", NULL},
    {"uabsdiff", 2, "bhwl", NULL}, {"addsat", 2, "bh", NULL}, {"uaddsat", 2, "bh", NULL},
    {"subsat", 2, "bh", NULL}, {"usubsat", 2, "bh", NULL}, {"uavg", 2, "bh", NULL},
    {"mulh", 2, "hw", NULL}, {"umulh", 2, "hw", NULL}, {"mulq15", 2, "h", NULL},
    {"swizzle", 2, "b", NULL}, {"div", 2, "sd", NULL}, {"sqrt", 1, "sd", NULL},
    {"floor", 1, "sd", NULL}, {"ceil", 1, "sd", NULL}, {"trunc", 1, "sd", NULL},
    {"nearest", 1, "sd", NULL}, {"pmin", 2, "sd", NULL}, {"pmax", 2, "sd", NULL},
    {"itof", 1, "sd", "wl"}, {"uitof", 1, "sd", "wl"}, {"ftoi", 1, "wl", "sd"},
    {"ftoui", 1, "wl", "sd"}, {"widenlow", 1, "hwld", "bhws"}, {"widenhigh", 1, "hwld", "bhws"},
    {"uwidenlow", 1, "hwl", "bhw"}, {"uwidenhigh", 1, "hwl", "bhw"}, {"mullow", 2, "hwl", "bhw"},
    {"mulhigh", 2, "hwl", "bhw"}, {"umullow", 2, "hwl", "bhw"}, {"umulhigh", 2, "hwl", "bhw"},
    {"addpairs", 1, "hwl", "bhw"}, {"uaddpairs", 1, "hwl", "bhw"}, {"dot", 2, "w", "h"},
    {"narrow", 2, "bhws", "hwld"}, {"narrowsat", 2, "bhw", "hwl"}, {"unarrowsat", 2, "bhw", "hwl"},
    /* clang-format on */
};

static Term arithmetic(Generator *g, char type, unsigned depth)
{
    const struct Operation *operation;
    const char *lane;
    do {
        operation = &ONE_OF(g, operations);
        lane = strchr(operation->to, lane_of(type));
    } while (!lane);
    char from = operation->from ? with_lanes(type, operation->from[lane - operation->to]) : type;
    Term a = operand(g, from, depth);
    if (operation->operand_count == 1)
        return unary(g, type, operation->name, a);
    if (operation->operand_count == 0)
        return binary(g, type, operation->name, a, any_operand(g, 'w'));
    return binary(g, type, operation->name, a, chance(g, 6) ? a : operand(g, from, depth));
}

static Term vector_expression(Generator *g, char type, unsigned depth)
{
    static Term (*const movers[])(Generator *, char, unsigned) = {
        shuffle, shuffle, blend, blend, bitwise, bitwise, insertion, halves, selection};
    if (depth > 0 && chance(g, 60))
        return arithmetic(g, type, below(g, depth));
    Term value;
    if (depth == 0) {
        value = vector_leaf(g, type);
    } else if (chance(g, 10)) {
        value = mask(g, type, below(g, depth));
    } else {
        size_t choice = below(g, LENGTH(movers));
        value = movers[choice](g, type, below(g, depth));
    }
    value.type = type;
    value.is_exact = true;
    return value;
}

/* ---- Statements ----------------------------------------------------------------------------- */

void observe_vector(Generator *g, Term value)
{
    char longs = with_lanes(value.type, 'l');
    for (unsigned i = 0; i < lanes_in(longs); i++)
        observe(g, define(g, 'l', "extract%s %s, %u", vector_name(longs), value.text, i));
}

void keep_vector(Generator *g, Term value)
{
    Variable variable = g->vectors[below(g, g->vector_count)];
    if (bytes_of(variable.type) != bytes_of(value.type) || chance(g, 25)) {
        observe_vector(g, value);
        return;
    }
    if (chance(g, 60)) { /* so that what it held still counts */
        char type = with_lanes(value.type, letter_of(g, "bhwl"));
        value = binary(g, type, "add", value, read_vector(g, variable, type));
    }
    assign(g, variable, value);
}

static Term some_vector(Generator *g)
{
    char type = any_vector_type(g);
    return any_vector(g, type, 1 + below(g, 3));
}

static void definition(Generator *g)
{
    keep_vector(g, some_vector(g));
}

static void vector_store(Generator *g)
{
    Term value = some_vector(g);
    const Region *region = find_region(g, bytes_of(value.type), true, true);
    if (region)
        emit(g, "store%s %s, %s", vector_name(value.type), value.text,
             vector_address(g, region, value.type).text);
}

static void scalar_from_lanes(Generator *g)
{
    static const char *const names[] = {"reduceadd",  "reducemin", "reducemax", "reduceumin",
                                        "reduceumax", "reduceand", "reduceor",  "reducexor"};
    static const char *const tests[] = {"bitmask", "any", "all"};
    Term value = some_vector(g);
    char type = value.type, lane = lane_of(type), scalar = temporary_type(lane);
    unsigned kind = below(g, 3);
    if (kind == 0) {
        const char *name = bytes_of(lane) < 4 && chance(g, 50) ? "sextract" : "extract";
        keep(g, define(g, scalar, "%s%s %s, %u", name, vector_name(type), value.text,
                       below(g, lanes_in(type))));
    } else if (kind == 1) {
        const char *name = names[below(g, is_floating(lane) ? 3 : LENGTH(names))];
        keep(g, define(g, scalar, "%s%s %s", name, vector_name(type), value.text));
    } else {
        if (chance(g, 60))
            value = mask(g, type, 0);
        keep(g, define(g, 'w', "%s%s %s", ONE_OF(g, tests), vector_name(as_integers(type)),
                       value.text));
    }
}

/* A lane or a half of a slot, which should not keep the slot in memory; or bytes that are neither.
 */
static void access_to_part(Generator *g)
{
    Variable variable = g->vectors[below(g, g->vector_count)];
    if (!variable.is_slot)
        return;
    char part = chance(g, 25) ? vector_type(any_lane(g), 16) : any_lane(g);
    unsigned size = bytes_of(part), align = chance(g, 90) ? size : 1;
    unsigned offset = align * below(g, (bytes_of(variable.type) - size) / align + 1);
    Term address = with_constant(g, "add", variable.place, offset);
    if (chance(g, 50)) {
        Term value = is_vector_type(part) ? any_vector(g, part, 1)
                                          : exact(g, any_operand(g, temporary_type(part)));
        assign(g, (Variable){address, part, true}, value);
    } else if (is_vector_type(part)) {
        keep_vector(g, unary(g, part, "load", address));
    } else {
        keep(g, load_as(g, temporary_type(part), part, address));
    }
}

/* Many vectors at once, all live across a call and whatever else comes next. */
static void pressure(Generator *g)
{
    enum { MOST = 36 };
    if (g->scope.depth > 2)
        return;
    Term values[MOST] = {0};
    char type = with_lanes(any_vector_type(g), 'w');
    unsigned count = 4 + below(g, chance(g, 30) ? MOST - 4 : 14);
    Term step = frozen(g, any_vector(g, type, 0));
    for (unsigned i = 0; i < count; i++)
        values[i] = binary(g, type, "add", i ? values[i - 1] : any_vector(g, type, 1), step);
    if (chance(g, 70))
        vector_call(g);
    if (chance(g, 50))
        nested_statements(g);
    Term total = step;
    while (count-- > 0)
        total = binary(g, type, count % 2 ? "xor" : "sub", values[count], total);
    keep_vector(g, total);
}

void vector_statement(Generator *g)
{
    static void (*const writers[])(Generator *) = {
        definition,     definition,   definition,        definition,
        vector_store,   vector_store, scalar_from_lanes, scalar_from_lanes,
        access_to_part, vector_call,  pressure};
    ONE_OF(g, writers)(g);
}

void declare_vectors(Generator *g)
{
    g->vector_count = 1 + below(g, MOST_VECTORS);
    for (unsigned i = 0; i < g->vector_count; i++) {
        char type = any_vector_type(g);
        Term address = with_constant(g, "add", g->regions[0].base, below(g, 64));
        Term initial = unary(g, type, "load", address);
        g->vectors[i] = new_variable(g, chance(g, 40), type, initial);
    }
}

void observe_vectors(Generator *g)
{
    for (const Variable *variable = g->vectors; variable != g->vectors + g->vector_count;
         variable++)
        observe_vector(g, read_vector(g, *variable, variable->type));
}
