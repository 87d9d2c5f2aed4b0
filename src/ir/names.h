/* Tables of names. A name of up to seven bytes is its own key, so finding it compares one word. */
#ifndef PHIAL_IR_NAMES_H
#define PHIAL_IR_NAMES_H

#include "base/bits.h"
#include "base/vec.h"

struct name {
    uint64_t key;
    const char *at;
    uint32_t length;
    uint32_t value; /* the user's; 0 in a new name */
};

/* Names are numbered from 1, in the order in which they were added. */
struct names {
    struct arena *arena;
    uint32_t *slots; /* numbers, or 0; never more than half are taken */
    uint32_t mask, shift;
    VEC(struct name) entries;
};

enum { MAX_SHORT_NAME = 7 };

void ph_names_init(struct names *names, struct arena *arena, uint32_t expected);
void ph_names_grow(struct names *names);

/* The number of `text`, which is added if it is new. It holds no zero byte, and is not copied. */
uint32_t ph_intern(struct names *names, struct string text);

/* The number of `text`, or 0. */
uint32_t ph_find_name(const struct names *names, struct string text);

/* The arguments that "%.*s" takes, with room left in a message for the cause. */
#define NAME_ARGS(s) (int)MIN((s).length, 120), (s).at

static inline const char *end_of(struct string string)
{
    return string.at + string.length;
}

/* The first byte is the lowest. */
static ALWAYS_INLINE uint64_t load_word(const char *at)
{
    uint64_t word = 0;
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    memcpy(&word, at, sizeof word);
#else
    for (int i = 7; i >= 0; i--)
        word = word << 8 | (unsigned char)at[i];
#endif
    return word;
}

static inline struct string text_of(const struct name *name)
{
    return (struct string){name->at, name->length};
}

static inline uint64_t scramble(uint64_t word)
{
    return word * 0x9e3779b97f4a7c15u;
}

/* The top bit sets it apart from every short name. */
static inline uint64_t long_name_key(struct string text)
{
    uint64_t key = scramble(text.length ^ load_word(text.at));
    for (uint32_t i = 8; UNLIKELY(i + 8 < text.length); i += 8)
        key = scramble(key ^ key >> 29 ^ load_word(text.at + i));
    key = scramble(key ^ key >> 29 ^ load_word(end_of(text) - 8));
    return (key ^ key >> 29) | bit(63);
}

static ALWAYS_INLINE bool same_long_name(const struct name *name, struct string text)
{
    if (name->length != text.length || load_word(name->at) != load_word(text.at))
        return false;
    for (uint32_t i = 8; UNLIKELY(i + 8 < text.length); i += 8)
        if (load_word(name->at + i) != load_word(text.at + i))
            return false;
    return load_word(name->at + text.length - 8) == load_word(end_of(text) - 8);
}

/* The slot that holds the name, or the empty one where it belongs. */
static ALWAYS_INLINE uint32_t *name_slot(const struct names *names, uint64_t key,
                                         struct string text)
{
    for (uint64_t i = scramble(key) >> names->shift;; i = (i + 1) & names->mask) {
        uint32_t *slot = &names->slots[i];
        if (*slot == 0)
            return slot;
        const struct name *name = &names->entries.at[*slot];
        if (name->key == key && (text.length <= MAX_SHORT_NAME || same_long_name(name, text)))
            return slot;
    }
}

static ALWAYS_INLINE uint32_t intern_keyed(struct names *names, uint64_t key, struct string text)
{
    uint32_t *slot = name_slot(names, key, text);
    if (*slot)
        return *slot;
    uint32_t number = *slot = names->entries.count++;
    names->entries.at[number] = (struct name){key, text.at, text.length, 0};
    if (UNLIKELY(number + 1 == names->entries.capacity))
        ph_names_grow(names);
    return number;
}

/* As ph_intern(), where a word can be read at the start of the name, however short that is. */
static ALWAYS_INLINE uint32_t intern_padded(struct names *names, struct string text)
{
    if (text.length > MAX_SHORT_NAME)
        return intern_keyed(names, long_name_key(text), text);
    return intern_keyed(names, load_word(text.at) & (bit(8 * text.length) - 1), text);
}

#endif
