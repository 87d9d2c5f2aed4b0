/* The interpreter's memory. An address holds an object's index in its upper half, and an offset,
 * biased so that it may stray to either side, in its lower half. Each byte has a tag. */
#include <stdlib.h>
#include <string.h>

#include "machine.h"

#define OFFSET_BIAS (UINT64_C(1) << 31)
#define OBJECT_SPACING (INT64_C(1) << 16) /* as a distance has it */
#define LARGEST_OBJECT (UINT64_C(1) << 24)

Value address_of(size_t object)
{
    return (Value){(uint64_t)object << 32 | OFFSET_BIAS, ADDRESS, 8};
}

size_t object_of(Value address)
{
    return address.bits >> 32;
}

Value displaced(Value address, uint64_t distance)
{
    Value moved = address;
    moved.bits += distance;
    return object_of(moved) == object_of(address) ? moved : (Value){0};
}

Value distance_between(Value to, Value from)
{
    int64_t objects = (int64_t)object_of(to) - (int64_t)object_of(from);
    int64_t bytes = (int64_t)(uint32_t)to.bits - (int64_t)(uint32_t)from.bits;
    if (llabs(bytes) >= OBJECT_SPACING / 2)
        return (Value){0};
    return (Value){(uint64_t)(objects * OBJECT_SPACING + bytes), DISTANCE, 8};
}

Value across(Value address, Value distance)
{
    int64_t bytes = (int16_t)distance.bits;
    int64_t objects = (int64_t)(distance.bits - (uint64_t)bytes) / OBJECT_SPACING;
    address.bits += (uint64_t)objects << 32;
    return displaced(address, (uint64_t)bytes);
}

void resize_object(Machine *m, size_t index, uint64_t size)
{
    if (size > LARGEST_OBJECT)
        refuse(m, "an object is too large");
    Object *object = &m->objects[index];
    uint8_t *bytes = zeroed(2 * size);
    uint64_t kept = size < object->size ? size : object->size;
    if (kept > 0) {
        memcpy(bytes, object->bytes, kept);
        memcpy(bytes + size, object->tags, kept);
    }
    free(object->bytes);
    *object = (Object){bytes, bytes + size, size, object->align};
}

Value new_object(Machine *m, uint64_t size, uint64_t align)
{
    APPEND(m->objects, m->object_count, (Object){.align = align});
    resize_object(m, m->object_count - 1, size);
    return address_of(m->object_count - 1);
}

void kill_objects(Machine *m, size_t first)
{
    for (size_t i = first; i < m->object_count; i++) {
        free(m->objects[i].bytes);
        m->objects[i].bytes = m->objects[i].tags = NULL;
    }
}

/* The `size` bytes at `address`, as an object of their own. */
static Object span(Machine *m, Value address, uint64_t size)
{
    if (address.tag != ADDRESS || object_of(address) >= m->object_count)
        refuse(m, "an access through something other than an address");
    const Object *object = &m->objects[object_of(address)];
    uint64_t offset = address.bits - address_of(object_of(address)).bits;
    if (!object->bytes || offset > object->size || size > object->size - offset)
        refuse(m, "an access outside a live object");
    return (Object){object->bytes + offset, object->tags + offset, size, 1};
}

uint8_t *defined_bytes(Machine *m, Value address, uint64_t size)
{
    Object object = span(m, address, size);
    for (uint64_t i = 0; i < size; i++)
        if (object.tags[i] != NUMBER)
            refuse(m, "the host would see an undefined byte");
    return object.bytes;
}

Value from_bytes(const uint8_t *bytes, const uint8_t *tags, char type)
{
    Value value = {.tag = tags[0]};
    for (unsigned size = size_of(type); value.size < size && tags[value.size] == value.tag;
         value.size++)
        value.bits |= (uint64_t)bytes[value.size] << 8 * value.size;
    return narrowed(value, type);
}

void to_bytes(uint8_t *bytes, uint8_t *tags, Value value, char type)
{
    value = narrowed(value, type);
    for (unsigned i = 0, size = size_of(type); i < size; i++) {
        bytes[i] = (uint8_t)(value.bits >> 8 * i);
        tags[i] = i < value.size ? value.tag : UNDEFINED;
    }
}

Value new_vector(Machine *m, const Vector *vector, unsigned size)
{
    if (m->vector_count == m->vector_room) {
        m->vector_room = 2 * m->vector_room + 64;
        m->vectors = resized(m->vectors, m->vector_room * sizeof *vector);
    }
    m->vectors[m->vector_count] = *vector;
    return (Value){m->vector_count++, VECTOR, size};
}

Value load(Machine *m, Value address, char type)
{
    Object from = span(m, address, size_of(type));
    if (!is_vector_type(type))
        return from_bytes(from.bytes, from.tags, type);
    Vector vector = {0};
    memcpy(vector.bytes, from.bytes, from.size);
    memcpy(vector.tags, from.tags, from.size);
    return new_vector(m, &vector, size_of(type));
}

void store(Machine *m, Value address, Value value, char type)
{
    Object to = span(m, address, size_of(type));
    if (!is_vector_type(type)) {
        to_bytes(to.bytes, to.tags, value, type);
    } else if (narrowed(value, type).tag == VECTOR) {
        memcpy(to.bytes, m->vectors[value.bits].bytes, to.size);
        memcpy(to.tags, m->vectors[value.bits].tags, to.size);
    } else {
        memset(to.tags, UNDEFINED, to.size);
    }
}

void copy_memory(Machine *m, Value to, Value from, uint64_t size)
{
    Object source = span(m, from, size), destination = span(m, to, size);
    memmove(destination.bytes, source.bytes, size);
    memmove(destination.tags, source.tags, size);
}

bool overlap(Value a, Value b, uint64_t size)
{
    return a.bits - b.bits < size || b.bits - a.bits < size;
}
