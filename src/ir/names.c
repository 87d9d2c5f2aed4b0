#include "ir/names.h"

/* Makes 1 << order slots, and room for half as many entries. */
static inline void make_room(struct names *names, unsigned order)
{
    names->mask = (uint32_t)(bit(order) - 1);
    names->shift = 64 - order;
    names->slots = NEW_ZEROED(names->arena, uint32_t, bit(order));
    names->entries.capacity = (uint32_t)bit(order - 1);
    names->entries.at = NEW(names->arena, struct name, names->entries.capacity);
    names->entries.at[0] = (struct name){0};
}

void ph_names_init(struct names *names, struct arena *arena, uint32_t expected)
{
    names->arena = arena;
    names->entries.count = 1;
    make_room(names, highest_bit(expected | 4) + 2);
}

void ph_names_grow(struct names *names)
{
    const struct name *old = names->entries.at;
    make_room(names, 64 - names->shift + 1);
    for (uint32_t i = 1; i < names->entries.count; i++) {
        names->entries.at[i] = old[i];
        *name_slot(names, old[i].key, text_of(&old[i])) = i;
    }
}

static uint64_t key_of(struct string text)
{
    if (text.length > MAX_SHORT_NAME)
        return long_name_key(text);
    uint64_t key = 0;
    for (uint32_t i = text.length; i-- > 0;)
        key = key << 8 | (unsigned char)text.at[i];
    return key;
}

uint32_t ph_intern(struct names *names, struct string text)
{
    return intern_keyed(names, key_of(text), text);
}

uint32_t ph_find_name(const struct names *names, struct string text)
{
    return *name_slot(names, key_of(text), text);
}
