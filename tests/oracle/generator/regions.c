/* Memory: loads, stores and copies within regions, which may alias one another. */
#include "generator.h"

enum { TRIES = 12 };

void add_region(Generator *g, Region region)
{
    APPEND(g->regions, g->scope.region_count, region);
}

static bool may_write(const Generator *g, const Region *region)
{
    return !region->is_read_only &&
           !(g->signature->is_pure && region < g->regions + g->global_count);
}

static const Region *any_region(Generator *g)
{
    unsigned count = (unsigned)g->scope.region_count;
    return &g->regions[chance(g, 30) ? count - 1 : below(g, count)];
}

/* Plain bytes, at least `size` of them; NULL if none turn up. Valid until a region is added. */
const Region *find_region(Generator *g, unsigned size, bool is_written, bool is_private_too)
{
    for (int i = 0; i < TRIES; i++) {
        const Region *region = any_region(g);
        if (!region->aggregate && region->size >= size && (!is_written || may_write(g, region)) &&
            (is_private_too || !region->is_private))
            return region;
    }
    return NULL;
}

static Term at_offset(Generator *g, Term base, uint64_t offset)
{
    return offset == 0 && chance(g, 80) ? base : with_constant(g, "add", base, offset);
}

/* The loop counter as a long, less its least value; `*bias` is what remains to be added. */
static Term widened_index(Generator *g, uint64_t *bias)
{
    Index index = g->scope.index;
    *bias = -index.low;
    if (index.term.type == 'l')
        return index.term;
    uint64_t low = (uint32_t)index.low, high = low + index.span;
    bool is_signed = chance(g, 60);
    bool wraps = is_signed ? (low >> 31 == 0 && high >> 31 != 0) : high >> 32 != 0;
    if (wraps || chance(g, 30)) {
        index.term = with_constant(g, "sub", index.term, low);
        low = 0;
    }
    *bias = -(is_signed ? (uint64_t)(int32_t)low : low);
    return unary(g, 'l', is_signed ? "extsw" : "extuw", index.term);
}

Term indexed_address(Generator *g, const Region *region, unsigned size, unsigned align)
{
    unsigned room = (region->size - size) / align, scale = align << (room >= 2 && chance(g, 25));
    uint64_t span = g->scope.index.span, bias = 0;
    Term index;
    if (g->scope.index.term.type && span * scale / align <= room && chance(g, 90)) {
        index = widened_index(g, &bias);
    } else {
        for (span = 0; (2 * span + 1) * scale / align <= room;)
            span = 2 * span + 1;
        index = with_constant(g, "and", any_value(g, letter_of(g, "wl")), span);
        if (index.type == 'w')
            index = unary(g, 'l', chance(g, 50) ? "extsw" : "extuw", index);
    }
    uint64_t offset = bias * scale + align * below(g, room - (unsigned)span * scale / align + 1);
    index = with_constant(g, "mul", index, scale);
    /* An address is never moved far from its object, not even on the way. */
    if (chance(g, 50) && offset + 4096 < 8192)
        return at_offset(g, binary(g, 'l', "add", region->base, index), offset);
    return binary(g, 'l', "add", at_offset(g, index, offset), region->base);
}

/* The address of `size` bytes of the region, at a multiple of `align`. */
Term address_in(Generator *g, const Region *region, unsigned size, unsigned align)
{
    unsigned room = (region->size - size) / align;
    if (!region->is_private && room >= 2 && chance(g, 45))
        return indexed_address(g, region, size, align);
    return at_offset(g, region->base, align * below(g, (room > 3 && chance(g, 50) ? 3 : room) + 1));
}

typedef struct Access {
    Term address;
    char type;
} Access;

/* A place for about that type, which a leaf of an aggregate may override; no type if none. */
static Access find_access(Generator *g, char type, bool is_written)
{
    const Region *region = any_region(g);
    if (region->aggregate && (!is_written || may_write(g, region))) {
        struct Leaf leaf = region->aggregate->leaves[below(g, region->aggregate->leaf_count)];
        if (leaf.type == type || (!is_floating(leaf.type) && !is_floating(type)))
            return (Access){at_offset(g, region->base, leaf.offset), leaf.type};
    }
    region = find_region(g, bytes_of(type), is_written, true);
    if (!region)
        return (Access){0};
    unsigned align = chance(g, 90) ? bytes_of(type) : 1;
    return (Access){address_in(g, region, bytes_of(type), align), type};
}

static char any_stored_type(Generator *g, char type)
{
    if (is_floating(type) || chance(g, 60))
        return type;
    return letter_of(g, "bhw");
}

Term load_as(Generator *g, char type, char stored, Term address)
{
    Term value;
    if (bytes_of(stored) < bytes_of(type) || (stored == 'w' && chance(g, 30)))
        value = define(g, type, "load%c%c %s", letter_of(g, "su"), stored, address.text);
    else if (chance(g, 90))
        value = define(g, type, "load%c %s", type, address.text);
    else
        value = unary(g, type, "load", address);
    value.is_exact = true;
    return value;
}

static void store_as(Generator *g, char stored, Term value, Term address)
{
    emit(g, "store%c %s, %s", stored, exact(g, value).text, address.text);
}

Term any_load(Generator *g, char type)
{
    /* Finding an address takes values, which may be loaded in turn. */
    if (g->load_depth == 2)
        return any_constant(g, type);
    g->load_depth++;
    Access access = find_access(g, any_stored_type(g, type), false);
    g->load_depth--;
    return access.type ? load_as(g, type, access.type, access.address) : any_constant(g, type);
}

void store_statement(Generator *g)
{
    Access access = find_access(g, any_stored_type(g, any_type(g)), true);
    if (!access.type)
        return;
    char type = temporary_type(access.type);
    store_as(g, access.type, chance(g, 50) ? any_operand(g, type) : any_expression(g, type),
             access.address);
    if (chance(g, 30)) { /* can the load, or the store before, be told from this one? */
        store_statement(g);
        keep(g, load_as(g, type, access.type, access.address));
    }
}

/* Read, modify, write. */
void update_statement(Generator *g)
{
    static const char *const names[] = {"add", "sub", "and", "or", "xor", "shl", "sar", "mul"};
    Access access = find_access(g, letter_of(g, "bhwwll"), true);
    if (!access.type)
        return;
    char type = temporary_type(access.type);
    Term old = load_as(g, type, access.type, access.address);
    if (chance(g, 20))
        store_statement(g);
    Term operand = any_operand(g, type);
    const char *name = ONE_OF(g, names);
    Term updated =
        chance(g, 85) ? binary(g, type, name, old, operand) : binary(g, type, name, operand, old);
    store_as(g, access.type, updated, access.address);
    if (chance(g, 25))
        keep(g, chance(g, 50) ? old : updated);
}

/* A number read byte by byte, in either order; now and then something gets in the way. */
Term assembled_bytes(Generator *g, char type)
{
    unsigned count = chance(g, 60) ? bytes_of(type) : 2 + below(g, bytes_of(type) - 1);
    const Region *region = find_region(g, count, false, true);
    if (!region)
        return any_value(g, type);
    Term start = address_in(g, region, count, 1), result = {0};
    bool is_big_endian = chance(g, 50), is_written = may_write(g, region);
    for (unsigned i = 0; i < count; i++) {
        Term byte = unary(g, type, chance(g, 97) ? "loadub" : "loadsb", at_offset(g, start, i));
        byte = with_constant(g, "shl", byte, 8 * (is_big_endian ? count - 1 - i : i));
        result = i == 0 ? byte : binary(g, type, chance(g, 90) ? "or" : "add", result, byte);
        if (is_written && chance(g, 4)) {
            Term address = at_offset(g, start, below(g, count));
            store_as(g, 'b', any_operand(g, 'w'), address);
        }
    }
    return result;
}

/* A number written byte by byte. */
void scatter_statement(Generator *g)
{
    unsigned count = 2U << below(g, 3);
    const Region *region = find_region(g, count, true, true);
    if (!region)
        return;
    Term start = address_in(g, region, count, 1);
    Term value = any_operand(g, count == 8 || chance(g, 20) ? 'l' : 'w');
    bool is_big_endian = chance(g, 50);
    for (unsigned i = 0; i < count; i++) {
        Term byte = with_constant(g, "shr", value, 8 * (is_big_endian ? count - 1 - i : i));
        store_as(g, 'b', byte, at_offset(g, start, chance(g, 98) ? i : 0));
        if (chance(g, 4))
            keep(g, any_load(g, 'w'));
    }
}

static unsigned any_size(Generator *g)
{
    if (chance(g, 50))
        return 1U << below(g, 6);
    return below(g, chance(g, 70) ? 25 : chance(g, 60) ? 100 : LARGE_SIZE);
}

static void copy_disjoint(Generator *g, Term to, Term from, unsigned size)
{
    if (chance(g, 60))
        emit(g, "blit %s, %s, %u", from.text, to.text, size);
    else
        define(g, 'l', "call $memcpy(l %s, l %s, l %u)", to.text, from.text, size);
}

static bool are_disjoint(const Region *a, const Region *b)
{
    return a != b && a->is_whole && b->is_whole;
}

/* Compares a copy with its source, perhaps after changing a byte. */
static void compare_copy(Generator *g, Term to, Term from, unsigned size)
{
    if (size > 0 && chance(g, 50))
        store_as(g, 'b', any_operand(g, 'w'), at_offset(g, to, below(g, size)));
    Term order = define(g, 'w', "call $%s(l %s, l %s, l %u)", chance(g, 70) ? "memcmp" : "strncmp",
                        to.text, from.text, size);
    Term differ = comparison(g, chance(g, 80) ? "ne" : "slt", order, integer('w', 0));
    keep(g, chance(g, 30) ? differ : choose(g, differ, any_value(g, 'l'), any_value(g, 'l')));
}

void copy_statement(Generator *g)
{
    const Region *target = any_region(g);
    if (target->aggregate) {
        Region to = *target;
        Term from = aggregate_value(g, to.aggregate);
        emit(g, "blit %s, %s, %u", from.text, to.base.text, to.size);
        return;
    }
    unsigned size = any_size(g), align = 1U << below(g, 4);
    const Region *source = find_region(g, size, false, true);
    target = find_region(g, size, true, true);
    if (!source || !target)
        return;
    Term from = address_in(g, source, size, align), to = address_in(g, target, size, align);
    if (!are_disjoint(source, target))
        emit(g, "call $memmove(l %s, l %s, l %u)", to.text, from.text, size);
    else if (g->is_traced || chance(g, 90))
        copy_disjoint(g, to, from, size);
    else /* a function that no optimiser knows, which writes through its argument */
        emit(g, "call $swab(l %s, l %s, l %u)", from.text, to.text, size & ~1U);
    if (!g->is_traced && chance(g, 20))
        compare_copy(g, to, from, size);
}

static Term fill(Generator *g, Term address, Term size)
{
    Term byte = chance(g, 40) ? integer('w', 0) : any_operand(g, 'w');
    return define(g, 'l', "call $memset(l %s, w %s, l %s)", address.text, byte.text, size.text);
}

void fill_statement(Generator *g)
{
    unsigned size = any_size(g);
    const Region *region = find_region(g, size, true, true);
    if (!region)
        return;
    Term address = address_in(g, region, size, 1U << below(g, 4));
    Term length =
        chance(g, 85) ? integer('l', size) : with_constant(g, "and", any_value(g, 'l'), size);
    Term same = fill(g, address, length);
    if (size > 0 && chance(g, 30))
        keep(g, load_as(g, 'w', 'b', same));
}

/* A pointer whose target is hard to know: one of two, perhaps after a trip through memory. */
void pointer_statement(Generator *g)
{
    unsigned size = 8U << below(g, 3);
    const Region *first = find_region(g, size, true, false);
    const Region *second = find_region(g, size, true, false);
    if (!first || !second)
        return;
    Term pointer = address_in(g, first, size, 8), other = address_in(g, second, size, 8);
    if (first == second) {
        keep(g, binary(g, 'l', "sub", pointer, other));
        keep(g, comparison(g, chance(g, 50) ? "ult" : "eq", pointer, other));
        if (chance(g, 30))
            pointer = binary(g, 'l', "add", other, binary(g, 'l', "sub", pointer, other));
    }
    if (chance(g, 70))
        pointer = choose(g, any_condition(g), pointer, other);
    if (chance(g, 50)) {
        bool is_global = !g->signature->is_pure && chance(g, 50);
        Term cell = is_global ? global(g, "cell", 0) : new_slot(g, 8, 8);
        store_as(g, 'l', pointer, cell);
        store_statement(g);
        pointer = load_as(g, 'l', 'l', cell);
    }
    if (chance(g, 30))
        keep(g, comparison(g, "eq", pointer, chance(g, 50) ? other : integer('l', 0)));
    if (!g->is_traced &&
        chance(g, 15)) { /* a function that only reads, and yet returns its argument */
        Term byte = load_as(g, 'w', 'b', pointer);
        pointer = define(g, 'l', "call $memchr(l %s, w %s, l 1)", pointer.text, byte.text);
    }
    if (size > 8 && chance(g, 30)) { /* a distance within one object moves it within another */
        Term end = at_offset(g, other, 8), at = choose(g, any_condition(g), other, end);
        pointer = binary(g, 'l', "add", pointer, binary(g, 'l', "sub", end, at));
        size -= 8;
    }
    add_region(g, (Region){.base = pointer, .size = size, .align = 1});
}

/* Stack that is claimed outside the first block, or in a variable amount. */
void allocation_statement(Generator *g)
{
    unsigned least = 8 + below(g, 40), align = 4U << below(g, 3);
    Term size = integer('l', least);
    if (chance(g, 60))
        size = with_constant(g, "add", with_constant(g, "and", any_value(g, 'l'), 31), least);
    Term base = define(g, 'l', "alloc%u %s", align, size.text);
    fill(g, base, size);
    keep(g, with_constant(g, "and", base, align - 1));
    add_region(g, (Region){.base = base, .size = least, .align = align, .is_whole = true});
}

/* A new local of at least `size` plain bytes. */
const Region *add_array(Generator *g, unsigned size)
{
    size = (size + 7) & ~7U;
    Region array = {new_slot(g, size, 8), size, 8, .is_whole = true};
    copy_disjoint(g, array.base, global(g, "table", 0), size < TABLE_SIZE ? size : TABLE_SIZE);
    if (size > TABLE_SIZE)
        fill(g, at_offset(g, array.base, TABLE_SIZE), integer('l', size - TABLE_SIZE));
    add_region(g, array);
    return &g->regions[g->scope.region_count - 1];
}

Region new_local(Generator *g, const Aggregate *aggregate)
{
    Region local = {.aggregate = aggregate, .is_whole = true, .is_private = chance(g, 50)};
    local.size = aggregate ? aggregate->size : 8 * (1 + below(g, local.is_private ? 4 : 10));
    if (!aggregate && chance(g, 5))
        local.size = LARGE_SIZE;
    local.align = aggregate ? aggregate->align : 8U << below(g, 2);
    /* Now and then, push the other slots out of the reach of short offsets. */
    unsigned spare = !aggregate && chance(g, 4) ? 8U << below(g, 14) : 0;
    local.base = new_slot(g, local.size + spare, local.align);
    const Region *source = find_region(g, local.size, false, true);
    if (source && chance(g, 30)) {
        copy_disjoint(g, local.base, address_in(g, source, local.size, 1), local.size);
    } else if (!aggregate && (local.size == LARGE_SIZE || chance(g, 50))) {
        fill(g, local.base, integer('l', local.size));
    } else {
        for (unsigned i = 0; i < (aggregate ? aggregate->leaf_count : local.size / 8); i++) {
            struct Leaf leaf = aggregate ? aggregate->leaves[i] : (struct Leaf){8 * i, 'l'};
            Term value = any_operand(g, temporary_type(leaf.type));
            store_as(g, leaf.type, value, at_offset(g, local.base, leaf.offset));
        }
    }
    return local;
}

/* The address of a value of that type: one in reach, or a new one. */
Term aggregate_value(Generator *g, const Aggregate *aggregate)
{
    for (int i = 0; i < TRIES; i++) {
        const Region *region = any_region(g);
        if (region->aggregate == aggregate)
            return region->base;
    }
    const Region *plain = find_region(g, aggregate->size, false, true);
    if (plain && plain->is_whole && plain->align >= aggregate->align && chance(g, 30))
        return address_in(g, plain, aggregate->size, aggregate->align);
    Region local = new_local(g, aggregate);
    add_region(g, local);
    return local.base;
}

void observe_region(Generator *g, const Region *region)
{
    const Aggregate *aggregate = region->aggregate;
    unsigned count = aggregate ? aggregate->leaf_count : region->size / 8;
    for (unsigned i = 0; i < count; i++) {
        struct Leaf leaf = aggregate ? aggregate->leaves[i] : (struct Leaf){8 * i, 'l'};
        if (below(g, count) < 4)
            observe(g, load_as(g, temporary_type(leaf.type), leaf.type,
                               at_offset(g, region->base, leaf.offset)));
    }
}
