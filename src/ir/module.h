/* Everything that one compilation reads: symbols, aggregate types, data and functions. */
#ifndef PHIAL_IR_MODULE_H
#define PHIAL_IR_MODULE_H

#include "base/source.h"
#include "ir/func.h"

/* What a front end says of a symbol, whether or not the module defines it. */
enum attribute {
    ATTRIBUTE_WEAK = 1 << 0,
    ATTRIBUTE_HIDDEN = 1 << 1,
    ATTRIBUTE_READ_ONLY = 1 << 2,
    ATTRIBUTE_ALWAYS_INLINE = 1 << 3,
    ATTRIBUTE_NEVER_INLINE = 1 << 4,
    ATTRIBUTE_NO_RETURN = 1 << 5,
    ATTRIBUTE_RETURNS_TWICE = 1 << 6,
    ATTRIBUTE_COLD = 1 << 7
};

struct symbol {
    struct string name;          /* without the sigil, quotes or escapes; no control character */
    definition_index definition; /* NONE if it is defined elsewhere */
    bool quoted;                 /* the assembler needs its name in quotes */
    bool returns_twice;          /* it is setjmp or the like */
    bool is_block;               /* its name is made by ph_name_block() */
    uint8_t suffix_length; /* of what was added to its name, to set it apart from another file's */
    uint8_t attributes;
    uint8_t promises; /* read them through ir/promise.h */
};

static inline struct string name_as_written(const struct symbol *symbol)
{
    return (struct string){symbol->name.at, symbol->name.length - symbol->suffix_length};
}

enum scalar {
    SCALAR_B,
    SCALAR_H,
    SCALAR_W,
    SCALAR_L,
    SCALAR_S,
    SCALAR_D,
    SCALAR_V16, /* a member that is any vector of that many bytes */
    SCALAR_V32,
    NUM_SCALARS
};

enum { MANY_SCALARS = 3, VECTOR_SCALARS = 1 << SCALAR_V16 | 1 << SCALAR_V32 };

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
    uint8_t scalars; /* bit s is set if it holds a scalar s, however far from its start */
    /* How many scalars it holds, up to MANY_SCALARS; and if fewer, the last of them. */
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
        symbol_index symbol;
        uint32_t length;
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

/* A function's use of a symbol, whether or not its block is reachable. */
struct reference {
    symbol_index symbol;
    bool is_call; /* or else its address is taken */
};

/* A function, or else data. A function has no body until its front end is asked to build one. */
struct definition {
    symbol_index symbol;
    source_place place;
    bool is_function, exported, thread, common;
    struct string section, section_flags; /* decoded; NULL if not given */
    const void *recipe;                   /* what the front end builds the body from */
    const struct reference *references;   /* in order, with repeats */
    uint32_t num_references;
    uint32_t rough_size; /* of the body, in bytes of IL text */
    const struct item *items;
    uint32_t num_items;
    uint32_t align;

    /* A block whose address is taken is defined as data that holds its function's address, so it is
     * needed and shared as that would be. But it is the function's code that gives it a place. */
    bool is_block;
    uint32_t num_blocks; /* of a function: those that are so defined */
    const symbol_index *blocks;
    symbol_index entry; /* such a name for its start, or else 0: see opt/calls/binding.h */
};

/* Library functions that the compiler knows or calls. Every module's first symbols are these. */
enum known_symbol { SYMBOL_MEMCPY, SYMBOL_MEMMOVE, SYMBOL_MEMSET, NUM_KNOWN_SYMBOLS };

static inline bool is_known_symbol(symbol_index symbol)
{
    return symbol < NUM_KNOWN_SYMBOLS;
}

/* All that the compiler asks of whatever made a module, which it did through ir/front/define.h.
 * Threads may call these at once, and more than once for one definition. */
struct front_end {
    /* Makes `*f` an open function in `arena`, through ir/front/body.h. Leaves `scratch`, which is
     * another arena, as it was. Fails with PHIAL_ERR_INPUT, at a place in the module. */
    void (*build_body)(struct func *f, const struct module *module,
                       const struct definition *definition, struct arena *arena,
                       struct arena *scratch);

    /* Only fails as that would, for a function that is not needed. */
    void (*check_body)(const struct module *module, const struct definition *definition,
                       struct arena *scratch);

    /* For messages and dumps: the label that is defined at a place, and the variable that is
     * assigned there. Either may be empty. */
    struct string (*label_at)(const struct module *module, source_place place);
    struct string (*variable_at)(const struct module *module, source_place place);
};

struct module {
    struct arena *arena;
    const struct front_end *front_end;
    VEC(struct source) sources;
    VEC(struct symbol) symbols;
    VEC(struct aggregate) aggregates;
    VEC(struct definition) definitions; /* in the order in which they were read */
    struct string debug_folder;         /* that relative debug files are in; NULL if not given */
    VEC(struct string) debug_files;     /* decoded; by file_index */
    struct module_debug *debug; /* NULL if it has no types of the source: see debug/types.h */
    unsigned promises;          /* read them through ir/promise.h */
    unsigned attributes;        /* those that some symbol has */
    unsigned features;          /* of the processor: see ir/features.h */
    /* A profile knows a function by its instructions, so each reassigned variable keeps a slot. */
    bool is_profiled;
};

static inline bool has_attribute(const struct module *module, symbol_index symbol,
                                 unsigned attributes)
{
    return module->symbols.at[symbol].attributes & attributes;
}

static inline void build_body(struct func *f, const struct module *module,
                              definition_index definition, struct arena *arena,
                              struct arena *scratch)
{
    module->front_end->build_body(f, module, &module->definitions.at[definition], arena, scratch);
    f->promises = module->symbols.at[f->symbol].promises;
}

static inline void check_body(const struct module *module, definition_index definition,
                              struct arena *scratch)
{
    module->front_end->check_body(module, &module->definitions.at[definition], scratch);
}

/* The front end's name for a block; empty if a pass made it. */
struct string ph_block_label(const struct func *f, block_index block);

/* Its name for the variable that is assigned at `place`, which may be NONE; or empty. */
struct string ph_assigned_name(const struct module *module, source_place place);

/* The source that holds `*place`, which becomes an offset in it. */
const struct source *ph_source_at(const struct module *module, source_place *place);

/* As ph_source_report(), in the source that holds `place`. */
void ph_module_report(struct buffer *out, const struct module *module, source_place place,
                      const char *severity, const char *message);

#endif
