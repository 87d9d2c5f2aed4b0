/* A piece: one function's emitted code, complete in itself, with its constants and jump tables, and
 * what unwinders and debuggers need.
 *
 * The code generator writes instructions straight into `code`, as text or as bytes, and makes the
 * same calls below for either; each applies to the point that `code` has reached. Beside bytes,
 * what they say is kept as relocations and events that belong to no format. In text it is kept as
 * the format's directives. The function's section, linkage, name and size are the writer's
 * business. */
#ifndef PHIAL_OBJ_PIECE_H
#define PHIAL_OBJ_PIECE_H

#include "obj/bytes.h"
#include "obj/form.h"

enum { MAX_LABEL_LENGTH = 32 + MAX_DECIMAL_LENGTH };

/* The labels of each function are numbered from 0. */
typedef uint32_t label_id;

/* A place in a piece's code: a label if it is text, and else an offset. */
typedef uint32_t code_point;

/* Inlined calls are numbered from 1, each after its parent. 0 stands for the function itself. */
typedef uint32_t scope_index;

/* What a relocation is counted from. Labels remain only until the piece is ended. */
enum reloc_base { BASE_SYMBOL, BASE_LABEL, BASE_CODE, BASE_POOL };

struct reloc {
    uint32_t offset;
    uint32_t index; /* of the symbol or label */
    int64_t addend;
    reloc_kind kind;
    uint8_t base; /* enum reloc_base */
    bool in_pool; /* the field is in the pool, not in the code */
};

struct label {
    uint32_t offset;
    bool in_pool;
};

/* The frame address is the stack pointer's value before the call. Registers are as DWARF numbers
 * them on the instruction set, whatever the format. */
enum unwind_event {
    UNWIND_FRAME,          /* the frame address is now `reg` + `offset` */
    UNWIND_FRAME_OFFSET,   /* the same register, plus `offset` */
    UNWIND_FRAME_REGISTER, /* `reg`, plus the same offset */
    UNWIND_SAVED,    /* the caller's `reg` is at the frame address + `offset`, a multiple of 8 */
    UNWIND_RESTORED, /* `reg` is as on entry */

    /* Windows is told the steps of a prologue instead, and ignores the events above. Registers are
     * as instructions encode them, and offsets count up from the stack pointer. */
    UNWIND_PUSHED,       /* `reg` */
    UNWIND_LOWERED,      /* the stack pointer, by `offset` */
    UNWIND_POINTER_SET,  /* the frame register `reg`, to `offset` */
    UNWIND_VECTOR_SAVED, /* all of `reg`, at `offset` */
    UNWIND_PROLOGUE_ENDED
};

struct unwind_record {
    uint32_t code_offset; /* from which it holds */
    int32_t offset;
    uint8_t event, reg;
};

struct line_event {
    uint32_t offset;
    file_index file;
    uint32_t line, column;
};

/* Or a lexical block, which has only a parent, and NONE for its callee. */
struct inlined_call {
    scope_index parent;
    symbol_index callee;
    file_index callee_file;
    file_index file; /* of the call, as are these: */
    uint32_t line, column;
};

/* The code from here on is that of the inlined call `call`. */
struct scope_event {
    code_point point;
    scope_index call;
};

/* For the call that returns to `point`: see maps.h. */
struct stack_map {
    code_point point;
    struct string bytes;
};

enum { MAX_LITERAL_SIZE = 32 };

/* A constant in the pool, from its low end. What lies beyond its size is 0. */
struct literal {
    uint64_t words[MAX_LITERAL_SIZE / 8];
};

static inline uint64_t hash_of_literal(const struct literal *literal)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(literal->words); i++)
        hash = (hash ^ hash >> 32 ^ literal->words[i]) * 0x9e3779b97f4a7c15u;
    return hash;
}

struct pool_entry {
    label_id label;
    uint32_t size;           /* in bytes */
    const label_id *targets; /* of a jump table; NULL for a constant */
    struct literal literal;
};

/* A symbol that a function's code defines: see `is_block` in struct definition. */
struct named_label {
    symbol_index symbol;
    label_id label;
};

struct piece {
    struct buffer code; /* whole lines if `is_text`, else bytes */
    bool is_text;
    const struct object *object;
    const struct reloc_spelling *spellings; /* its target's */
    const struct definition *definition;

    /* The rest is read by the writers only. */
    struct arena *arena;
    const struct notation *notation;
    uint32_t align, pool_align, num_labels;
    struct buffer pool; /* read-only data, as text or bytes */
    VEC(struct pool_entry) pool_entries;
    struct map constants; /* their entries */
    VEC(struct inlined_call) calls;
    VEC(struct scope_event) scopes;   /* none without lines; else from the start to the end */
    file_index file;                  /* of its first line */
    struct variable_table *variables; /* see variables.h; or NULL */
    VEC(struct stack_map) stack_maps;
    struct exception_table *exceptions; /* see exceptions.h; or NULL */
    index_vec cells;                    /* see cells.h */

    /* With text. */
    char label_prefix[32];
    uint32_t label_prefix_length;
    bool has_unwind_events;

    /* With bytes. */
    VEC(struct label) labels;
    VEC(struct named_label) named_labels;
    VEC(struct reloc) relocs;
    VEC(struct unwind_record) unwind;
    VEC(struct line_event) lines;
};

/* How a piece holds its code: as text (asm/code.c) or as bytes (binary/code.c). The calls further
 * down say what each of these does. */
struct notation {
    bool is_text;
    void (*begin)(struct piece *piece);
    void (*bind)(struct piece *piece, label_id label);
    void (*name)(struct piece *piece, struct named_label named);
    void (*align)(struct piece *piece, uint32_t align, uint32_t max_skip);
    void (*unwind)(struct piece *piece, enum unwind_event event, unsigned reg, int32_t offset);
    void (*line)(struct piece *piece, file_index file, uint32_t line, uint32_t column);
    code_point (*current_point)(struct piece *piece);
    void (*put_pool_entry)(struct piece *piece, const struct pool_entry *entry);
    void (*end)(struct piece *piece); /* or NULL */
};

/* The piece and all that it holds live in `arena`. Labels below `num_labels` exist at once. */
struct piece *ph_piece_begin(struct arena *arena, const struct object *object,
                             const struct definition *definition, uint32_t num_labels);

/* Lays out the pool and settles the references to labels. */
void ph_piece_end(struct piece *piece);

/* ---- Labels --------------------------------------------------------------------------------- */

static inline label_id new_piece_label(struct piece *piece)
{
    return piece->num_labels++;
}

void ph_piece_bind(struct piece *piece, label_id label);

/* Defines a block's symbol as the place of a label in the code. */
void ph_piece_name(struct piece *piece, struct named_label named);

/* Pads with no-ops to a multiple of `align` bytes, unless that takes more than `max_skip`. */
void ph_piece_align(struct piece *piece, uint32_t align, uint32_t max_skip);

/* The label of a read-only constant of 4, 8, 16 or 32 bytes, aligned to its size. Equal ones
 * share. */
label_id ph_piece_constant(struct piece *piece, unsigned size, struct literal literal);

/* The label of a read-only table of signed 32-bit distances, from the table's start to each of
 * `targets`. They are labels, and are copied. */
label_id ph_piece_jump_table(struct piece *piece, const label_id *targets, uint32_t count);

/* A label in the code has been bound. */
static inline code_point point_of_label(const struct piece *piece, label_id label)
{
    return piece->is_text ? label : piece->labels.at[label].offset;
}

/* ---- References, in text -------------------------------------------------------------------- */

/* Writes at most MAX_LABEL_LENGTH characters at `to`, and returns their end. */
static inline char *write_label(char *to, const struct piece *piece, label_id label)
{
    memcpy(to, piece->label_prefix, sizeof piece->label_prefix);
    return ph_write_unsigned(to + piece->label_prefix_length, label);
}

static inline void put_label(struct buffer *out, const struct piece *piece, label_id label)
{
    out->next = write_label(buffer_room(out, MAX_LABEL_LENGTH), piece, label);
}

/* Safe in any operand, and of any length. Never print a symbol's own name. */
static inline struct string symbol_spelling(const struct piece *piece, symbol_index symbol)
{
    return piece->object->spellings[symbol];
}

/* ---- References, in bytes ------------------------------------------------------------------- */

/* `offset` is that of the field in `code`. In memory, a symbol that the module does not define may
 * be anywhere: only a RELOC_CALL or a RELOC_GOT reaches it. */
static inline void refer_to_symbol(struct piece *piece, uint32_t offset, reloc_kind kind,
                                   symbol_index symbol, int64_t addend)
{
    VEC_PUSH(piece->arena, piece->relocs,
             (struct reloc){offset, symbol, addend, kind, BASE_SYMBOL, false});
}

/* The label may be bound later. A relative reference to one in the code leaves no relocation. */
static inline void refer_to_label(struct piece *piece, uint32_t offset, reloc_kind kind,
                                  label_id label, int64_t addend)
{
    VEC_PUSH(piece->arena, piece->relocs,
             (struct reloc){offset, label, addend, kind, BASE_LABEL, false});
}

/* ---- Unwinding and source lines ------------------------------------------------------------- */

/* States what the instruction just written has done. Arguments that the event lacks are ignored. */
void ph_piece_unwind(struct piece *piece, enum unwind_event event, unsigned reg, int32_t offset);

/* Adds this point to those of `piece->variables`. */
void ph_piece_point(struct piece *piece);

/* Returns the call's number. */
scope_index ph_piece_inlined_call(struct piece *piece, struct inlined_call call);

/* The instructions that follow come from this place, in the inlined call numbered `call`. If a
 * function has any lines, its first comes before all its code. Only if the form takes events. */
void ph_piece_line(struct piece *piece, file_index file, uint32_t line, uint32_t column,
                   scope_index call);

#endif
