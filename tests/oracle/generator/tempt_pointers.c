/* Pointers that stray from their objects, and pointers that a collector must find. */
#include "temptations.h"

/* The same distance again, after a disguise that makes it look like an index. */
static Term disguised(Generator *g, Term distance, bool is_near)
{
    switch (below(g, is_near ? 5 : 3)) {
    case 0:
        return distance;
    case 1:
        return with_constant(g, "shl", with_constant(g, "sar", distance, 3), 3);
    case 2:
        return with_constant(g, "mul", with_constant(g, "sar", distance, 2), 4);
    case 3:
        return unary(g, 'l', "extsw", distance);
    default:
        emit(g, "storew %s, $link", distance.text);
        if (chance(g, 50))
            observation(g);
        return unary(g, 'l', "loadsw", term('l', "$link"));
    }
}

static Term slot_or_data(Generator *g, bool is_slot, unsigned number)
{
    return is_slot ? add_array(g, MOST_PASSES * 8)->base : global(g, "spare", number);
}

/* Stores to one object by way of another, between two plain accesses. */
void stray_pointer(Generator *g)
{
    bool from_slot = chance(g, 40), to_slot = chance(g, 80) ? from_slot : !from_slot;
    Term from = slot_or_data(g, from_slot, 0), to = slot_or_data(g, to_slot, 1);
    if (!to_slot && chance(g, 40))
        to = term('l', "%s", page_names[below(g, POLLED_PAGE)]);
    Term distance = binary(g, 'l', "sub", to, from);
    if (chance(g, 50)) { /* where it came from is forgotten */
        emit(g, "storel %s, $link", distance.text);
        observation(g);
        distance = unary(g, 'l', "loadl", term('l', "$link"));
    }
    distance = disguised(g, distance, from_slot == to_slot);
    write_place(g, (Place){to, 'l'});
    if (chance(g, 70)) {
        write_place(g, (Place){binary(g, 'l', "add", from, distance), 'w'});
        read_place(g, (Place){to, 'l'});
        return;
    }
    Term offset = new_variable(g, false, 'l', distance).place;
    Tight loop = open_tight(g, integer('l', 0));
    write_place(g, (Place){binary(g, 'l', "add", from, offset), 'b'});
    read_place(g, (Place){to, 'l'});
    emit(g, "%s =l add %s, 1", offset.text, offset.text);
    close_tight(g, &loop);
}

void allocation(Generator *g)
{
    add_region(g, (Region){host_call(g, "new", ""), OBJECT_BYTES, 16, .is_whole = true});
}

/* Walks objects by an index that is far from zero, while the collector runs. */
void far_loop(Generator *g)
{
    static const unsigned strides[] = {1, 8, 12, 24};
    Term objects[] = {host_call(g, "new", ""), {0}};
    objects[1] = chance(g, 50) ? host_call(g, "new", "") : objects[0];
    unsigned stride = ONE_OF(g, strides);
    uint64_t far = (uint64_t)below(g, 8000) - 4000;
    Term first = chance(g, 70) ? with_constant(g, "add", hidden_zero(g, FOR_BOUNDS), far)
                               : integer('l', far);
    Tight loop = open_tight(g, first);
    call_with(g, "observe", loop.counter);
    for (size_t i = 0; i < LENGTH(objects); i++) {
        Term offset =
            with_constant(g, "sub", with_constant(g, "mul", loop.counter, stride), far * stride);
        Place place = {binary(g, 'l', "add", objects[i], offset), letter_of(g, "bwl")};
        if (chance(g, 30))
            write_place(g, place);
        else
            read_place(g, place);
    }
    close_tight(g, &loop);
}

/* Holds only an object's end, or its middle, while the collector runs. */
void inner_pointer(Generator *g)
{
    uint64_t inside = chance(g, 50) ? OBJECT_BYTES : below(g, OBJECT_BYTES);
    uint64_t far = 4 * OBJECT_BYTES + below(g, 8000);
    Term pointer = with_constant(g, "add", host_call(g, "new", ""), inside);
    Term index = with_constant(g, "add", hidden_zero(g, FOR_BOUNDS), far);
    for (unsigned count = 1 + below(g, 3); count > 0; count--) {
        observation(g);
        Term offset = with_constant(g, "sub", index, far + inside - 8 * count);
        read_place(g, (Place){binary(g, 'l', "add", pointer, offset), 'l'});
    }
}

/* A pointer that is the sum of two that point nowhere must be made before the collector runs. */
void restored_pointer(Generator *g)
{
    Term object = host_call(g, "new", "");
    Term far = with_constant(g, "add", hidden_zero(g, FOR_BOUNDS), FAR_OUTSIDE);
    Term outside = binary(g, 'l', "sub", object, far);
    Term back = with_constant(g, "add", hidden_zero(g, FOR_POINTERS), FAR_OUTSIDE);
    Place place = {binary(g, 'l', "add", outside, back), 'l'};
    if (chance(g, 50)) /* so that only the last sum could move */
        emit(g, "storel %s, $link", outside.text);
    call_with(g, "observe", g->sum);
    unsigned join =
        chance(g, 50)
            ? open_branch(g, comparison(g, "eq", hidden_zero(g, FOR_POINTERS), integer('l', 0)))
            : 0;
    read_place(g, place);
    if (join)
        close_branch(g, join);
}

/* A pointer that points nowhere is the same on each pass, but must not outlive the object's own. */
void biased_loop(Generator *g)
{
    Term object = host_call(g, "new", "");
    Term far = with_constant(g, "add", hidden_zero(g, FOR_POINTERS), FAR_OUTSIDE);
    Tight loop = open_tight(g, with_constant(g, "add", hidden_zero(g, FOR_BOUNDS), FAR_OUTSIDE));
    call_with(g, "observe", loop.counter);
    read_place(
        g, (Place){binary(g, 'l', "add", binary(g, 'l', "sub", object, far), loop.counter), 'b'});
    close_tight(g, &loop);
}

/* Pointers that step together through objects, and could share a counter. */
void walking_loop(Generator *g)
{
    Term pointers[2];
    for (size_t i = 0; i < LENGTH(pointers); i++)
        pointers[i] = new_variable(g, false, 'l', host_call(g, "new", "")).place;
    Tight loop = open_tight(g, integer('l', below(g, 2) * PAGE_BYTES));
    call_with(g, "observe", g->sum);
    for (size_t i = 0; i < LENGTH(pointers); i++) {
        read_place(g, (Place){pointers[i], 'l'});
        emit(g, "%s =l add %s, 8", pointers[i].text, pointers[i].text);
    }
    close_tight(g, &loop);
}
