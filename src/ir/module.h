/* Everything that one compilation reads: symbols, aggregate types, data and functions. */
#ifndef PHIAL_IR_MODULE_H
#define PHIAL_IR_MODULE_H

#include "base/source.h"
#include "ir/func.h"

struct symbol {
    struct string name;    /* without the sigil, quotes or escapes; no control character */
    uint32_t definition;   /* NONE if it is defined elsewhere */
    bool quoted;           /* the assembler needs its name in quotes */
    bool returns_twice;    /* it is setjmp or the like */
    uint8_t suffix_length; /* of what was added to its name, to set it apart from another file's */
};

static inline struct string name_as_written(const struct symbol *symbol)
{
    return (struct string){symbol->name.at, symbol->name.length - symbol->suffix_length};
}

enum scalar { SCALAR_B, SCALAR_H, SCALAR_W, SCALAR_L, SCALAR_S, SCALAR_D, NUM_SCALARS };

enum { MANY_SCALARS = 3 };

/* As much of a type as a calling convention needs. */
struct aggregate {
    struct string name;
    uint64_t size;
    uint32_t align;
    bool opaque;      /* it is, or holds, a type whose members are not known */
    bool has_union;   /* it is, or holds, a union that is not empty */
    bool has_padding; /* in any arm or member, even where another arm covers it */

    bool has_empty_array;    /* a member with a count of 0, at any depth */
    bool has_flexible_array; /* one that ends a structure with other contents, as C's `T rest[]` */

    /* Bit n of starts[s] is set if a scalar s starts at byte n, at any depth and in any arm. */
    uint32_t starts[NUM_SCALARS];
    /* How many scalars it holds, counted no further than MANY_SCALARS. If fewer, the
     * last of them. */
    uint8_t num_scalars, last_scalar;
    uint64_t last_start;
};

enum item_kind {
    ITEM_NUMBER,  /* `size` bytes of `value` */
    ITEM_ADDRESS, /* `size` bytes of `symbol` + `value` */
    ITEM_STRING,  /* `length` bytes at `bytes`, with their escapes already decoded */
    ITEM_ZEROS    /* `value` bytes */
};

struct item {
    uint8_t kind, size;
    union {
        uint32_t symbol, length;
    };
    union {
        uint64_t value;
        const char *bytes;
    };
};

static inline uint64_t item_size(const struct item *item)
{
    if (item->kind == ITEM_ZEROS)
        return item->value;
    return item->kind == ITEM_STRING ? item->length : item->size;
}

enum mention_kind { MENTION_CALL, MENTION_ADDRESS, MENTION_TYPE };

/* A global name in the text of a function, whether or not its block is reachable. */
struct mention {
    uint32_t index;  /* of the symbol or the aggregate */
    uint32_t length; /* of its token */
    uint8_t kind;
};

/* A function, or else data. A function's body stays text until it is needed: see il/parse.h. */
struct definition {
    uint32_t symbol;
    uint32_t place;
    bool is_function, exported, thread, common;
    struct string section, section_flags; /* decoded; NULL if not given */
    const struct function_text *text;
    const struct mention *mentions; /* in order, with repeats */
    uint32_t num_mentions;
    uint32_t text_size; /* in bytes */
    const struct item *items;
    uint32_t num_items;
    uint32_t align;
};

/* Library functions that the compiler knows or calls. Every module's first symbols are these. */
enum known_symbol { SYMBOL_MEMCPY, SYMBOL_MEMMOVE, SYMBOL_MEMSET, NUM_KNOWN_SYMBOLS };

/* A place in a module is an offset in all its sources together, with a byte between each two. */
struct module {
    struct arena *arena;
    VEC(struct source) sources;
    VEC(struct symbol) symbols;
    VEC(struct aggregate) aggregates;
    VEC(struct definition) definitions; /* in the order in which they were read */
    struct string debug_folder;         /* that relative debug files are in; NULL if not given */
    VEC(struct string) debug_files;     /* decoded; an OP_DBGLOC's file is an index here */
    unsigned promises;                  /* read them through ir/promise.h */
};

/* The source that holds `*place`, which becomes an offset in it. */
const struct source *ph_source_at(const struct module *module, uint32_t *place);

/* As ph_source_report(), in the source that holds `place`. */
void ph_module_report(struct buffer *out, const struct module *module, uint32_t place,
                      const char *severity, const char *message);

#endif
