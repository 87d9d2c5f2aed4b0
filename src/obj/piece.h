/* One compiled function, complete in itself: its code as text or as bytes, its constants and jump
 * tables, and what unwinders and debuggers need.
 *
 * The code generator writes instructions straight into `code`, and makes the same calls below for
 * either form; each applies to the point that `code` has reached. The function's section, linkage,
 * name and size are the writer's business. */
#ifndef PHIAL_OBJ_PIECE_H
#define PHIAL_OBJ_PIECE_H

#include "obj/bytes.h"
#include "obj/object.h"

enum { MAX_LABEL_LENGTH = 32 + MAX_DECIMAL_LENGTH };

/* What a relocation is counted from. Labels remain only until the piece is ended. */
enum reloc_base { BASE_SYMBOL, BASE_LABEL, BASE_CODE, BASE_POOL };

struct reloc {
    uint32_t offset;
    uint32_t index; /* of the symbol or label */
    int64_t addend;
    uint8_t kind, base;
    bool in_pool; /* the field is in the pool, not in the code */
};

struct label {
    uint32_t offset;
    bool in_pool;
};

struct line_event {
    uint32_t offset, file, line, column;
};

/* Calls are numbered from 1, each after its parent. 0 stands for the function itself. */
struct inlined_call {
    uint32_t parent;
    uint32_t callee, callee_file;
    uint32_t file, line, column; /* of the call */
};

/* The code from here on is that of the inlined call `call`. A point in the code is a label if it is
 * text, and else an offset. */
struct scope_event {
    uint32_t point, call;
};

struct pool_entry {
    uint32_t label;
    uint32_t size;           /* in bytes */
    const uint32_t *targets; /* of a jump table; NULL for a constant */
    uint64_t bits[2];
};

struct piece {
    struct buffer code; /* whole lines if `is_text`, else bytes */
    bool is_text;
    const struct object *object;
    const struct definition *definition;

    /* The rest is read by the writers only. */
    struct arena *arena;
    uint32_t align, pool_align;
    char label_prefix[32];
    uint32_t label_prefix_length;
    VEC(struct label) labels;
    VEC(struct reloc) relocs;
    VEC(struct line_event) lines; /* unless it is text */
    VEC(struct inlined_call) calls;
    VEC(struct scope_event) scopes; /* none without lines; else from the start to the end */
    uint32_t file;                  /* of its first line */
    VEC(struct pool_entry) pool_entries;
    struct map constants;
    struct buffer pool;   /* read-only data, as text or bytes */
    struct buffer unwind; /* DWARF call frame instructions */
    uint32_t unwind_offset;
};

/* The piece and all that it holds live in `arena`. Labels below `num_labels` exist at once. */
struct piece *ph_piece_begin(struct arena *arena, const struct object *object,
                             const struct definition *definition, uint32_t num_labels);

/* Lays out the pool and settles the references to labels. */
void ph_piece_end(struct piece *piece);

/* ---- Labels --------------------------------------------------------------------------------- */

uint32_t ph_piece_new_label(struct piece *piece);
void ph_piece_bind(struct piece *piece, uint32_t label);

/* Pads with no-ops to a multiple of `align` bytes, unless that takes more than `max_skip`. */
void ph_piece_align(struct piece *piece, uint32_t align, uint32_t max_skip);

/* The label of a read-only constant of 4, 8 or 16 bytes, aligned to its size. Equal ones share. */
uint32_t ph_piece_constant(struct piece *piece, unsigned size, uint64_t low, uint64_t high);

/* The label of a read-only table of signed 32-bit distances, from the table's start to each of
 * `targets`. They are labels, and are copied. */
uint32_t ph_piece_jump_table(struct piece *piece, const uint32_t *targets, uint32_t count);

/* ---- References, in text -------------------------------------------------------------------- */

/* Writes how the labels of a function start, and returns the end. */
char *ph_write_label_prefix(char *to, const struct object *object, uint32_t function);

/* Writes at most MAX_LABEL_LENGTH characters at `to`, and returns their end. */
static inline char *write_label(char *to, const struct piece *piece, uint32_t label)
{
    memcpy(to, piece->label_prefix, sizeof piece->label_prefix);
    return ph_write_unsigned(to + piece->label_prefix_length, label);
}

static inline void put_label(struct buffer *out, const struct piece *piece, uint32_t label)
{
    out->next = write_label(buffer_room(out, MAX_LABEL_LENGTH), piece, label);
}

/* Safe in any operand, and of any length. Never print a symbol's own name. */
static inline struct string symbol_spelling(const struct piece *piece, uint32_t symbol)
{
    return piece->object->spellings[symbol];
}

/* ---- References, in bytes ------------------------------------------------------------------- */

/* `offset` is that of the field in `code`, and `addend` is as ELF counts it. In memory, a symbol
 * that the module does not define may be anywhere: only a RELOC_CALL or a RELOC_GOT reaches it. */
static inline void refer_to_symbol(struct piece *piece, uint32_t offset, unsigned kind,
                                   uint32_t symbol, int64_t addend)
{
    VEC_PUSH(piece->arena, piece->relocs,
             (struct reloc){offset, symbol, addend, (uint8_t)kind, BASE_SYMBOL, false});
}

/* The label may be bound later. A relative reference to one in the code leaves no relocation. */
static inline void refer_to_label(struct piece *piece, uint32_t offset, unsigned kind,
                                  uint32_t label, int64_t addend)
{
    VEC_PUSH(piece->arena, piece->relocs,
             (struct reloc){offset, label, addend, (uint8_t)kind, BASE_LABEL, false});
}

/* ---- Unwinding and source lines ------------------------------------------------------------- */

/* The frame address is the stack pointer's value before the call. Registers
 * have DWARF's numbers. */
enum unwind_event {
    UNWIND_FRAME,          /* the frame address is now `reg` + `offset` */
    UNWIND_FRAME_OFFSET,   /* the same register, plus `offset` */
    UNWIND_FRAME_REGISTER, /* `reg`, plus the same offset */
    UNWIND_SAVED,    /* the caller's `reg` is at the frame address + `offset`, a multiple of 8 */
    UNWIND_RESTORED, /* `reg` is as on entry */
    UNWIND_REMEMBER, /* pushes all these rules on a stack */
    UNWIND_RECALL    /* pops them */
};

/* States what the instruction just written has done. Arguments that the event lacks are ignored. */
void ph_piece_unwind(struct piece *piece, enum unwind_event event, unsigned reg, int64_t offset);

/* Returns the call's number. */
uint32_t ph_piece_inlined_call(struct piece *piece, struct inlined_call call);

/* The instructions that follow come from this place, in the inlined call numbered `call`. If a
 * function has any lines, its first comes before all its code. Not for code in memory. */
void ph_piece_line(struct piece *piece, uint32_t file, uint32_t line, uint32_t column,
                   uint32_t call);

#endif
