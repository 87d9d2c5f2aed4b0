/* Calls that pass and return vectors: alone, among scalars, in aggregates and in lists of results.
 * Each has a callee of its own, which folds its parameters into one vector and answers from that.
 */
#include "../vector_types.h"
#include "vectors.h"

enum { MOST_ITEMS = 14, MOST_RESULTS = 3 };

void write_vector_aggregates(Generator *g, Text *il)
{
    for (unsigned number = 0; number < LENGTH(g->vector_aggregates); number++) {
        Aggregate *type = &g->vector_aggregates[number];
        char member = any_vector_type(g);
        bool is_uniform = chance(g, 60);
        text_add(il, "type :v%u = {", type->number = number);
        for (unsigned count = 1 + below(g, 1 + below(g, 5)); count > 0; count--) {
            unsigned size = bytes_of(member), offset = (type->size + size - 1) & -size;
            type->leaves[type->leaf_count++] = (struct Leaf){offset, member};
            type->size = offset + size;
            text_add(il, " %s,", type_name(member).text);
            if (!is_uniform)
                member = chance(g, 50) ? any_vector_type(g) : any_type(g);
        }
        type->size = (type->size + MOST_VECTOR_BYTES - 1) & -MOST_VECTOR_BYTES; /* at the most */
        text_append(il, " }\n");
    }
}

/* A value of any type, or the address of an aggregate. */
typedef struct Item {
    char type;
    const Aggregate *aggregate;
} Item;

static Item any_item(Generator *g, bool may_be_aggregate)
{
    if (may_be_aggregate && chance(g, 15))
        return (Item){'l', &ONE_OF(g, g->vector_aggregates)};
    return (Item){chance(g, 70) ? any_vector_type(g) : any_type(g), NULL};
}

static Term name_of(Item item)
{
    return item.aggregate ? term(0, ":v%u", item.aggregate->number) : type_name(item.type);
}

/* ---- The callee, whose temporaries are named for their types ----------------------------------
 */

static void fold(Text *out, char type, const char *name)
{
    if (is_floating(type)) {
        text_add(out, "\t%%x%c =%s splat %s\n", type, vector_name(vector_type(type, 16)), name);
        text_add(out, "\t%%part =w4 copy %%x%c\n", type);
    } else if (!is_vector_type(type)) {
        text_add(out, type == 'w' ? "\t%%part =w4 splat %s\n" : "\t%%part =w4 join %s, 1\n", name);
    } else if (bytes_of(type) == 32) {
        text_add(out, "\t%%part =w4 high %s\n\t%%all =w4 xor %%all, %%part\n\t%%part =w4 low %s\n",
                 name, name);
    } else {
        text_add(out, "\t%%part =w4 copy %s\n", name);
    }
    text_append(out, "\t%all =w4 shuffle %all, %all, 1, 2, 3, 0\n\t%all =w4 add %all, %part\n");
}

static void fold_item(Text *out, Item item, unsigned number)
{
    if (!item.aggregate)
        fold(out, item.type, term(0, "%%a%u", number).text);
    for (unsigned i = 0; item.aggregate && i < item.aggregate->leaf_count; i++) {
        struct Leaf leaf = item.aggregate->leaves[i];
        Term member = term(0, "%%a%u.%u", number, i);
        text_add(out, "\t%%at =l add %%a%u, %u\n\t%s =%s load %%at\n", number, leaf.offset,
                 member.text, type_name(leaf.type).text);
        fold(out, leaf.type, member.text);
    }
}

static void answer(Text *out, char type, unsigned number)
{
    text_add(out, "\t%%part =w4 shl %%all, 3\n\t%%all =w4 sub %%all, %%part\n\t%%r%u =%s ", number,
             type_name(type).text);
    if (is_vector_type(type))
        text_append(out, bytes_of(type) == 32 ? "join %all, %part\n" : "copy %all\n");
    else
        text_add(out, "extract%s %%all, 1\n", vector_name(vector_type(type, 16)));
}

static void write_answers(Text *out, const Item *results, unsigned count)
{
    const Aggregate *aggregate = results[0].aggregate;
    for (unsigned i = 0; i < (aggregate ? aggregate->leaf_count : count); i++) {
        answer(out, aggregate ? aggregate->leaves[i].type : results[i].type, i);
        if (aggregate)
            text_add(out, "\t%%at =l add %%room, %u\n\tstore%s %%r%u, %%at\n",
                     aggregate->leaves[i].offset, type_name(aggregate->leaves[i].type).text, i);
    }
    text_append(out, aggregate ? "\tret %room" : "\tret %r0");
    for (unsigned i = 1; i < count; i++)
        text_add(out, ", %%r%u", i);
    text_append(out, "\n}\n");
}

typedef struct Call {
    Term callee;
    Item parameters[MOST_ITEMS], results[MOST_RESULTS];
    unsigned parameter_count, result_count;
    Text result_types;
} Call;

static void write_callee(Generator *g, const Call *call)
{
    Text *out = &g->helpers;
    text_add(out, "%sfunction %s %s(", chance(g, 75) ? "noinline " : "",
             text_string(&call->result_types), call->callee.text);
    for (unsigned i = 0; i < call->parameter_count; i++)
        text_add(out, "%s%s %%a%u", i ? ", " : "", name_of(call->parameters[i]).text, i);
    text_append(out, ") {\n@start\n");
    if (call->results[0].aggregate)
        text_add(out, "\t%%room =l alloc16 %u\n", call->results[0].aggregate->size);
    text_append(out, "\t%all =w4 vector 1, 2, 3, 4\n");
    if (!g->signature->is_pure && chance(g, 30))
        text_add(out, "\t%%note =l loadl %s\n\tcall %%note(l 1)\n", global(g, "hook", 0).text);
    for (unsigned i = 0; i < call->parameter_count; i++)
        fold_item(out, call->parameters[i], i);
    write_answers(out, call->results, call->result_count);
}

/* ---- The caller ----------------------------------------------------------------------------- */

static Term exact_value(Generator *g, char type)
{
    return is_vector_type(type) ? any_vector(g, type, 0) : exact(g, any_operand(g, type));
}

static Term argument(Generator *g, Item item)
{
    if (!item.aggregate)
        return exact_value(g, item.type);
    Term slot = new_slot(g, item.aggregate->size, 16);
    for (unsigned i = 0; i < item.aggregate->leaf_count; i++) {
        struct Leaf leaf = item.aggregate->leaves[i];
        Variable member = {with_constant(g, "add", slot, leaf.offset), leaf.type, true};
        assign(g, member, exact_value(g, leaf.type));
    }
    return slot;
}

static void receive(Generator *g, Item item, Term value)
{
    for (unsigned i = 0; item.aggregate && i < item.aggregate->leaf_count; i++) {
        struct Leaf leaf = item.aggregate->leaves[i];
        Term address = with_constant(g, "add", value, leaf.offset);
        receive(g, (Item){leaf.type, NULL}, unary(g, leaf.type, "load", address));
    }
    if (is_vector_type(item.type))
        keep_vector(g, value);
    else if (!item.aggregate)
        keep(g, value);
}

void vector_call(Generator *g)
{
    Call call = {.callee = global(g, "lanes", g->vector_callee_count++)};
    call.parameter_count = below(g, chance(g, 20) ? MOST_ITEMS : 4);
    call.result_count = chance(g, 85) ? 1 : 2 + below(g, MOST_RESULTS - 1);
    bool has_list = call.result_count > 1;
    Text arguments = {0}, targets = {0};
    for (unsigned i = 0; i < call.parameter_count; i++) {
        Item item = call.parameters[i] = any_item(g, true);
        text_add(&arguments, "%s%s %s", i ? ", " : "", name_of(item).text, argument(g, item).text);
    }
    Term results[MOST_RESULTS] = {0};
    for (unsigned i = 0; i < call.result_count; i++) {
        Item item = call.results[i] = any_item(g, !has_list);
        results[i] = new_temporary(g, item.type);
        text_add(&targets, "%s%s", i ? ", " : "", results[i].text);
        text_add(&call.result_types, "%s%s", i ? ", " : has_list ? "(" : "", name_of(item).text);
    }
    text_append(&call.result_types, has_list ? ")" : "");
    write_callee(g, &call);
    emit(g, "%s =%s call %s(%s)", text_string(&targets), text_string(&call.result_types),
         call.callee.text, text_string(&arguments));
    for (unsigned i = 0; i < call.result_count; i++)
        receive(g, call.results[i], results[i]);
    g->signature->cost += call.parameter_count * g->scope.repeats;
    text_free(&arguments);
    text_free(&targets);
    text_free(&call.result_types);
}
