/* A kernel's function: its statements, and the loop around them. Its parameters are the trip count,
 * the counter's first value, the bound, the invariants and the arrays. */
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

static void statement(Kernel *k);

static void store_or_hold(Kernel *k, struct HeldStore store)
{
    if (k->holds_stores && k->depth == 0 && k->held_count < MOST_HELD_STORES)
        k->held[k->held_count++] = store;
    else
        emit(k->g, "store%c %s, %s", store.type, store.value.text, store.address.text);
}

static void release_stores(Kernel *k)
{
    k->holds_stores = false;
    for (unsigned i = 0; i < k->held_count; i++)
        store_or_hold(k, k->held[i]);
    k->held_count = 0;
}

/* `member` is as in the Kernel. */
static void store_element(Kernel *k, Array *array, unsigned depth, unsigned member)
{
    Generator *g = k->g;
    char type = temporary_type(array->type);
    Term value = kernel_value(k, type, depth);
    k->member = member;
    Term address = element_address(k, array);
    k->member = 0;
    if (chance(g, 20))
        value = binary(g, type, "add", load_element(k, array, address, type), value);
    array->is_written = true;
    store_or_hold(k, (struct HeldStore){array->type, value, address});
}

/* One element, or each member of a record. */
static void element_statement(Kernel *k)
{
    Generator *g = k->g;
    Array *array = chance(g, 60) && !k->is_below_bound ? &k->arrays[0] : any_array(k, 0);
    unsigned members = (unsigned)abs(array->stride), depth = below(g, 4) + k->is_dense;
    if (members < 2 || chance(g, 20)) {
        store_element(k, array, depth, 0);
        return;
    }
    for (unsigned i = 0, start = below(g, members); i < members; i++)
        store_element(k, array, depth / 2, 1 + (start + i) % members);
}

static void add_to_sum(Kernel *k, const Sum *sum)
{
    Generator *g = k->g;
    char type = temporary_type(sum->variable.type);
    const char *operation = is_odd(k) ? "sub" : sum->operation;
    Term value =
        sum->is_steady ? steady_value(k, type) : kernel_value(k, type, below(g, 3 + k->is_dense));
    if (!operation && sum->is_steady && type == k->counter.type && chance(g, 50))
        value = k->counter; /* the last at which a condition holds */
    Term old = frozen(g, read_variable(g, sum->variable));
    if (operation && (strstr(operation, "min") || strstr(operation, "max")))
        value = extreme(k, operation, old, value);
    else if (operation && chance(g, 85))
        value = binary(g, type, operation, old, value);
    else if (operation)
        value = binary(g, type, operation, value, old);
    if (chance(g, sum->is_read ? 3 : sum->is_steady ? 80 : 15))
        value = kernel_choice(k, kernel_condition(k), value, old);
    assign(g, sum->variable, value);
}

static void sum_statement(Kernel *k)
{
    unsigned chosen = below(k->g, k->sum_count);
    if (k->sum_count == 0)
        element_statement(k);
    else
        add_to_sum(k, &k->sums[k->has_sum_per_copy ? k->copy % k->sum_count : chosen]);
}

static void arm(Kernel *k, unsigned block, unsigned join)
{
    unsigned recent_count = k->recent_count;
    enter(k->g, block);
    k->depth++;
    do
        statement(k);
    while (chance(k->g, 15));
    k->depth--;
    k->recent_count = recent_count;
    jump(k->g, join, NULL);
}

static void branch_around(Kernel *k, Term condition, bool has_else)
{
    Generator *g = k->g;
    unsigned yes = new_block(g), join = new_block(g), no = has_else ? new_block(g) : join;
    branch(g, condition, yes, no, NULL);
    arm(k, yes, join);
    if (has_else)
        arm(k, no, join);
    enter(g, join);
}

static void conditional_statement(Kernel *k)
{
    Term condition = kernel_condition(k);
    branch_around(k, condition, chance(k->g, 50));
}

/* Where the condition fails, a bounded array may already have ended at a guard page. */
static void bounded_statement(Kernel *k)
{
    k->is_below_bound = true;
    branch_around(k, comparison(k->g, "slt", k->position, k->bound), false);
    k->is_below_bound = false;
}

static void statement(Kernel *k)
{
    static const struct {
        void (*write)(Kernel *);
        unsigned weight;
    } table[] = {{element_statement, 10}, {sum_statement, 8}, {conditional_statement, 3}};
    size_t count = LENGTH(table) - (k->depth >= 2 || k->copies > 4 || k->is_dense);
    table[weighted(k->g, &table[0].weight, sizeof table[0], count, k->statement_bias)].write(k);
}

static void leave_early(Kernel *k)
{
    Term condition = kernel_condition(k);
    unsigned stay = new_block(k->g);
    branch(k->g, condition, k->exit, stay, NULL);
    enter(k->g, stay);
}

/* Each copy draws the same random numbers, and so does the same thing, but for an odd one. */
static void write_copies(Kernel *k)
{
    Generator *g = k->g;
    unsigned count = 1 + (k->copies <= 8 && chance(g, 35) ? 1 + below(g, 2) : 0);
    unsigned order = chance(g, 85) ? 0 : 1 + below(g, k->copies);
    unsigned odd_copy = is_odd(k) ? below(g, k->copies) : MOST_COPIES;
    k->holds_stores = k->copies > 1 && chance(g, 65);
    k->recent_count = 0;
    uint64_t state = g->state;
    for (unsigned i = 0; i < k->copies; i++) {
        k->copy = order ? (order + k->copies - i) % k->copies : i;
        k->neighbour = k->recent_count ? k->recent[0] : (Term){0};
        k->recent_count = 0;
        g->state = state + (k->copy == odd_copy);
        for (unsigned j = 0; j < count; j++)
            statement(k);
    }
    release_stores(k);
    for (const Sum *sum = k->sums; sum != k->sums + k->sum_count; sum++)
        if (sum->is_read)
            add_to_sum(k, sum);
    if (k->arrays[k->array_count - 1].is_bounded)
        bounded_statement(k);
    if (k->is_loop && is_odd(k))
        leave_early(k);
}

/* A record is copied or filled member by member, with at times a gap or a stray member. */
static void copy_members(Kernel *k, Array *to, Array *from)
{
    Generator *g = k->g;
    unsigned size = 12 + below(g, 56), constant_percent = chance(g, 60) ? 4 : 96;
    k->holds_stores = chance(g, 60);
    for (unsigned offset = 0; offset < size; offset += chance(g, 3)) {
        char stored = letter_of(g, size - offset < 8 ? "b" : "bhwwllsd");
        char type = temporary_type(stored);
        Term value = any_constant(g, type);
        if (!chance(g, constant_percent))
            value = load_as(g, type, stored, with_constant(g, "add", from->base, offset));
        store_or_hold(k,
                      (struct HeldStore){stored, value, with_constant(g, "add", to->base, offset)});
        offset += bytes_of(stored);
    }
    release_stores(k);
    to->is_written = true;
    reach(to, (int)((size - 1) / bytes_of(to->type)));
    reach(from, (int)((size - 1) / bytes_of(from->type)));
}

static void write_straight(Kernel *k)
{
    Array *to = &k->arrays[0], *from = &k->arrays[k->array_count - 1];
    bool copies = !is_floating(to->type) && !is_floating(from->type) && chance(k->g, 20);
    if (copies)
        copy_members(k, to, from);
    if (!copies || chance(k->g, 40))
        write_copies(k);
}

/* ---- The loop ------------------------------------------------------------------------------- */

/* What the loop's test looks at: the counter, a pointer, or the passes that are left. */
typedef struct Test {
    Variable subject;
    Term limit;
    char ordering;
    bool falls, is_inclusive;
    Term cap; /* if any, the address of a byte that can lower the limit, and that the loop may
                 change */
} Test;

static void test(Kernel *k, const Test *t, unsigned again)
{
    Generator *g = k->g;
    Term value = read_variable(g, t->subject), limit = t->limit;
    if (t->cap.type)
        limit = binary(g, limit.type, "min", limit, unary(g, limit.type, "loadub", t->cap));
    bool is_swapped = chance(g, 20), is_negated = chance(g, 20);
    Term relation = term(0, is_negated ? "eq" : "ne");
    if (t->ordering != 'n')
        relation =
            term(0, "%c%c%c", t->ordering, (t->falls != is_swapped) != is_negated ? 'g' : 'l',
                 t->is_inclusive != is_negated ? 'e' : 't');
    Term condition = is_swapped ? comparison(g, relation.text, limit, value)
                                : comparison(g, relation.text, value, limit);
    branch(g, condition, is_negated ? k->exit : again, is_negated ? again : k->exit, NULL);
}

static Term as_long(Generator *g, Term value)
{
    return value.type == 'l' ? value : unary(g, 'l', "extsw", value);
}

static int64_t bytes_per_position(const Array *array)
{
    return array->stride * (int64_t)bytes_of(array->type);
}

static Term pointer_at(Generator *g, const Array *array, Term position)
{
    Term distance = with_constant(g, "mul", as_long(g, position), bytes_per_position(array));
    return binary(g, 'l', "add", array->base, distance);
}

static Term position_of(Kernel *k, Term counter, Term first)
{
    return k->origin == NEAR_WRAP ? binary(k->g, counter.type, "sub", counter, first) : counter;
}

static void advance(Kernel *k, Variable counter, Variable left)
{
    Generator *g = k->g;
    int64_t step = k->is_backwards ? -(int64_t)k->step : k->step;
    for (const Array *array = k->arrays; array != k->arrays + k->array_count; array++)
        if (array->is_walked)
            assign(g, array->pointer,
                   with_constant(g, "add", read_variable(g, array->pointer),
                                 step * bytes_per_position(array)));
    const char *add = "add";
    if (chance(g, 30) && (k->ordering == 's' || (k->ordering == 'u' && !k->is_backwards)))
        add = k->ordering == 's' ? "nsw add" : "nuw add";
    assign(g, counter, with_constant(g, add, read_variable(g, counter), step));
    assign(g, left, with_constant(g, "sub", read_variable(g, left), 1));
}

static Test choose_test(Kernel *k, Variable counter, Variable left, Term limit, Term first)
{
    Generator *g = k->g;
    Array *array = &k->arrays[0];
    if (array->is_walked && chance(g, 60))
        return (Test){array->pointer, pointer_at(g, array, position_of(k, limit, first)),
                      k->ordering == 'n' ? 'n' : 'u',
                      .falls = k->is_backwards != (array->stride < 0)};
    if (chance(g, 15))
        return (Test){left, integer(left.type, 0), k->ordering, .falls = true};
    Test t = {counter, limit, k->ordering, k->is_backwards,
              .is_inclusive = k->ordering == 's' && chance(g, 25)};
    if (k->ordering == 's' && !k->is_backwards && k->origin != NEAR_WRAP &&
        !is_floating(array->type) && chance(g, 20)) {
        unsigned element = below(g, 24);
        t.cap = with_constant(g, "add", array->base, element * bytes_of(array->type));
        if (array->scattered <= element)
            array->scattered = element + 1;
    }
    /* With longer steps, the last may go past the limit. */
    bool may_pass = k->ordering == 's' || (k->ordering == 'u' && k->least_trips > 0);
    uint64_t slack = t.is_inclusive + (may_pass ? below(g, k->step) : 0);
    if (slack)
        t.limit = with_constant(g, k->is_backwards ? "add" : "sub", limit, slack);
    return t;
}

/* The positions are `first` and the next `trips` - 1 steps, in either order. */
static void write_loop(Kernel *k, Term trips, Term first)
{
    Generator *g = k->g;
    char type = k->counter_type;
    bool steps_first = k->is_backwards && (k->ordering == 'u' || chance(g, 40));
    Term start = first, limit = k->step > 1 ? with_constant(g, "mul", trips, k->step) : trips;
    if (k->origin != AT_ZERO)
        limit = binary(g, type, "add", first, limit);
    if (k->is_backwards) {
        start = steps_first ? limit : with_constant(g, "sub", limit, k->step);
        limit = steps_first ? first : with_constant(g, "sub", first, k->step);
    }
    Variable counter = new_variable(g, chance(g, 30), type, start);
    Variable left = new_variable(g, false, type, trips);
    for (Array *array = k->arrays; array != k->arrays + k->array_count; array++) {
        if (!array->is_walked)
            continue;
        Term pointer = pointer_at(g, array, position_of(k, start, first));
        array->pointer = new_variable(g, chance(g, 30), 'l', pointer);
    }
    Test t = choose_test(k, counter, left, limit, first);

    unsigned body = new_block(g), header = chance(g, 55) ? new_block(g) : 0;
    k->exit = new_block(g);
    if (header) {
        jump(g, header, NULL);
        enter(g, header);
    }
    if (header || k->least_trips == 0)
        test(k, &t, body);
    else
        jump(g, body, NULL);
    enter(g, body);
    if (steps_first)
        advance(k, counter, left);
    k->counter = frozen(g, read_variable(g, counter));
    k->position = position_of(k, k->counter, first);
    write_copies(k);
    if (!steps_first)
        advance(k, counter, left);
    if (header)
        jump(g, header, NULL);
    else
        test(k, &t, body);

    enter(g, k->exit);
    if (chance(g, 20))
        observe(g, read_variable(g, counter));
    for (const Array *array = k->arrays; array != k->arrays + k->array_count; array++)
        if (array->is_walked && chance(g, 20))
            observe(g, binary(g, 'l', "sub", read_variable(g, array->pointer), array->base));
}

/* Mostly one, but also two in a row, or one inside another. */
static void write_loops(Kernel *k, Term trips, Term first)
{
    Generator *g = k->g;
    for (Array *array = k->arrays; array != k->arrays + k->array_count; array++) {
        if (array->is_reloaded)
            assign(g, (Variable){base_cell(k, array), 'l', true}, array->base);
        if (chance(g, 6)) {
            Term unit = unary(g, k->counter_type, "load", global(g, "unit", 0));
            array->hidden_stride = with_constant(g, "add", unit, (uint64_t)array->stride - 1);
        }
    }
    if (chance(g, 10))
        write_loop(k, trips, first);
    if (chance(g, 88)) {
        write_loop(k, trips, first);
        return;
    }
    Term rounds = with_constant(g, "add", with_constant(g, "and", k->bound, 1), 1);
    Variable left = new_variable(g, false, rounds.type, rounds);
    unsigned outer = new_block(g), done = new_block(g);
    jump(g, outer, NULL);
    enter(g, outer);
    write_loop(k, trips, first);
    assign(g, left, with_constant(g, "sub", left.place, 1));
    branch(g, left.place, outer, done, NULL);
    enter(g, done);
}

/* ---- The function --------------------------------------------------------------------------- */

static void declare_sums(Kernel *k)
{
    static const char *const operations[] = {"add", "add", "min", "max",  "add",  NULL, "mul",
                                             "add", "xor", "and", "umin", "umax", "or", "sub"};
    enum { FOR_FLOATS_TOO = 7 };
    Generator *g = k->g;
    for (Sum *sum = k->sums; sum != k->sums + k->sum_count; sum++) {
        char type = chance(g, 50) ? any_array(k, 0)->type : letter_of(g, "wwl");
        sum->operation =
            operations[below(g, is_floating(type) ? FOR_FLOATS_TOO : LENGTH(operations))];
        if (chance(g, 15))
            sum->operation = NULL;
        sum->is_steady = chance(g, sum->operation ? 20 : 50);
        sum->is_read = k->is_loop && (sum->is_steady || !sum->operation) && chance(g, 60);
        if (k->has_sum_per_copy && sum != k->sums) {
            *sum = k->sums[0];
            type = sum->variable.type;
        }
        Term initial = any_constant(g, temporary_type(type));
        sum->variable = new_variable(g, bytes_of(type) < 4 || chance(g, 30), type, initial);
    }
}

static Term parameter(Generator *g, Text *il, char type)
{
    Term value = new_temporary(g, type);
    text_add(il, "%s%c %s", g->temporary_count > 1 ? ", " : "", type, value.text);
    return value;
}

void write_kernel(Kernel *k, Text *il)
{
    Generator *g = k->g;
    enter(g, new_block(g));
    text_add(il, "%sfunction l %s(", chance(g, 80) ? "noinline " : "", global(g, "kernel", 0).text);
    Term trips = parameter(g, il, k->counter_type), first = parameter(g, il, k->counter_type);
    k->bound = parameter(g, il, k->counter_type);
    for (unsigned i = 0; i < INVARIANTS; i++)
        k->invariants[i] = parameter(g, il, "wlsd"[i]);
    for (Array *array = k->arrays; array != k->arrays + k->array_count; array++)
        array->base = array->fixed_offset ? with_constant(g, "add", global(g, "pool", array->pool),
                                                          array->fixed_offset)
                                          : parameter(g, il, 'l');
    text_append(il, ") {\n");
    g->sum = new_variable(g, false, 'l', integer('l', 0)).place;
    declare_sums(k);
    if (k->least_trips == k->most_trips)
        trips = integer(k->counter_type, k->most_trips);
    if (k->origin == AT_ZERO)
        first = integer(k->counter_type, 0);
    k->position = first;
    if (k->is_loop)
        write_loops(k, trips, first);
    else
        write_straight(k);
    for (unsigned i = 0; i < k->sum_count; i++)
        observe(g, read_variable(g, k->sums[i].variable));
    emit(g, "ret %s", g->sum.text);
    write_blocks(g, il);
    text_append(il, "}\n");
}
