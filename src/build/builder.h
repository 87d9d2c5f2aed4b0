/* What the files behind <phial/build.h> share. The public builder is a front end, as src/il is: it
 * checks handles and words mistakes, and all that it makes, it makes through ir/front.
 *
 * A call enters, turns handles into the IR's indices, and adds to `b->body`:
 *
 *     phial_value phial_sqrt(phial_builder *b, phial_value x)
 *     {
 *         ENTER_FOR(b, phial_value);
 *         ref operand = use_value(b, x);
 *         enum type type = type_of_ref(b, operand);
 *         if (!is_float(type))
 *             MISUSE(b, "the operand is an %s, but must be a float", ph_value_type_name(type));
 *         return add_value(b, OP_SQRT, type, operand, 0);
 *     }
 *
 * A mistake, a flaw that ir/front finds and a lack of memory all jump back to the ENTER, which
 * returns. So one public call never makes another, except as its whole body. */
#ifndef PHIAL_BUILD_BUILDER_H
#define PHIAL_BUILD_BUILDER_H

#include <phial/build.h>

#include "ir/front/define.h"
#include "ir/front/signature.h"
#include "ir/names.h"

/* What a place in a built module stands for. Places number these. */
struct origin {
    symbol_index symbol; /* of the definition */
    file_index file;
    uint32_t line, column; /* `line` is 0 if the client has not given one */
    const char *variable;  /* the name of one that is made here, or NULL */
};

enum shape { SHAPE_STRUCT, SHAPE_UNION, SHAPE_ARRAY, SHAPE_OPAQUE };

/* What the client said of an aggregate, of which the module keeps only a summary. */
struct composition {
    enum shape shape;
    uint32_t align;
    uint64_t count;            /* of members, or of an array's elements */
    const phial_type *members; /* an array has one */
    const uint64_t *offsets;   /* except in an array */
};

/* A use of a value from another block, which must turn out to dominate it. */
struct far_use {
    ref value;
    block_index block;
    source_place place;
    const char *call;
};

struct pending_input {
    ref phi, value;
    struct label_use from;
};

struct label_record {
    ref last_phi;
    const char *first_user; /* the call that first named it as a target */
};

struct variable_record {
    ref slot;
    const struct scalar_type *type;
    bool is_reference;
};

enum { ENTRY_LABEL = 1 };

/* The rest of the open function. Its vectors are in the builder's `work`. */
struct open_function {
    uint32_t stamp; /* 0 if none is open */
    definition_index definition;
    label_index label;             /* of the current block */
    ref last_fixed;                /* the last parameter or slot, or 0 */
    ref *params;                   /* the value of each, if any is a reference; or else NULL */
    const uint32_t *lasting_order; /* that of a flow in the builder's `arena`, or NULL */
    bool catches;                  /* one of its calls does */
    ref personality;               /* or 0 */
    variable_index num_temporaries;
    VEC(struct label_record) labels;
    VEC(struct variable_record) variables;
    VEC(struct far_use) far_uses;
    VEC(struct pending_input) inputs;
    index_vec block_symbols; /* of the blocks whose addresses are taken */
    struct map symbol_by_label;
};

struct phial_builder {
    struct front_end front_end; /* first, so that the module leads back here */
    const char *call;           /* the public one that is running, or that failed */
    source_place place;         /* of all that is being added to the function */

    /* The high half of a handle says whose it is, and the low half is an index. */
    uint32_t stamp, last_stamp;

    struct open_function open;
    struct body body;
    struct func func;

    struct arena arena; /* all that lasts as long as the module */
    struct arena work;  /* reset for each function */
    struct module module;
    struct names names, files;            /* numbered one above their symbols and debug files */
    index_vec flags;                      /* by symbol */
    VEC(struct composition) compositions; /* by aggregate */
    VEC(struct origin) origins;
    file_index file;
    uint32_t num_strings;

    definition_index datum; /* the open one, or NONE */
    uint32_t datum_align;
    struct data_builder data;

    jmp_buf resume;
    struct fault fault; /* its status stays until the builder is reset */
    char error[1024];
};

/* ---- Entering ------------------------------------------------------------------------------- */

/* No local is read after the jump. */
#if HAVE_GNU_BUILTINS && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wclobbered"
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): `nothing` may be empty, and `T` is a type */

/* Returns `nothing` if the builder has failed, or when it does. `name` is the public call's. */
#define ENTER_AS(b, name, nothing)                                                                 \
    do {                                                                                           \
        if (UNLIKELY(!(b) || (b)->fault.status != PHIAL_OK))                                       \
            return nothing;                                                                        \
        (b)->call = (name);                                                                        \
        if (setjmp((b)->resume))                                                                   \
            return nothing;                                                                        \
    } while (0)

/* In a public call that returns nothing, and in one that returns a `T`. */
#define ENTER(b) ENTER_AS(b, __func__, )
#define ENTER_FOR(b, T) ENTER_AS(b, __func__, (T){0})

/* NOLINTEND(bugprone-macro-parentheses) */

/* The message follows the call's name, and has no capital and no full stop. */
#define MISUSE(b, ...) ph_fail(&(b)->fault, PHIAL_ERR_INPUT, (b)->place, __VA_ARGS__)

/* Its client is the builder. */
flaw_reporter ph_word_built_flaw;

/* `what` is "value", "block" and so on. */
_Noreturn void ph_refuse_handle(phial_builder *b, uint64_t id, const char *what, bool is_local);
_Noreturn void ph_refuse_closed(phial_builder *b);
_Noreturn void ph_refuse_type(phial_builder *b, const char *role, unsigned actual, unsigned wanted);

/* For messages: the client's number for a block. */
unsigned ph_block_number(const phial_builder *b, block_index block);

/* Describes the mistake that the builder holds. */
void ph_word_mistake(const phial_builder *b, char *to, size_t size);

/* "I32", "I64", "F32", "I8X16" and so on. */
const char *ph_value_type_name(unsigned type);

static inline void require_function(phial_builder *b)
{
    if (UNLIKELY(!b->open.stamp))
        ph_refuse_closed(b);
}

static inline void require_block(phial_builder *b)
{
    if (UNLIKELY(!has_open_block(&b->body)))
        ph_refuse_closed(b);
}

static inline void require_array(phial_builder *b, const void *array, size_t count)
{
    if (UNLIKELY(count && !array))
        MISUSE(b, "an array of %zu is NULL", count);
}

/* A terminated copy that lasts as long as the module. `what` names it, if it is NULL. */
struct string ph_keep_text(phial_builder *b, const char *text, const char *what);

source_place ph_add_origin(phial_builder *b, struct origin origin);

/* ---- Handles -------------------------------------------------------------------------------- */

uint32_t ph_new_stamp(phial_builder *b);

static inline uint64_t make_id(uint32_t stamp, uint32_t index)
{
    return pair_key(stamp, index);
}

/* Whether `id` has the stamp, and an index from `first` up to `end`. */
static inline bool id_is_among(uint64_t id, uint32_t stamp, uint32_t first, uint32_t end)
{
    return id - make_id(stamp, first) < end - first;
}

static inline symbol_index symbol_of(phial_builder *b, phial_symbol symbol)
{
    if (UNLIKELY(!id_is_among(symbol.id, b->stamp, 0, b->module.symbols.count)))
        ph_refuse_handle(b, symbol.id, "symbol", false);
    return (symbol_index)symbol.id;
}

static inline phial_symbol symbol_handle(const phial_builder *b, symbol_index symbol)
{
    return (phial_symbol){make_id(b->stamp, symbol)};
}

/* The symbol of this name, which is declared if it is new. */
symbol_index ph_declare_routine(phial_builder *b, const char *name);

/* Adds a definition that has only its kind, its symbol, its place and its linkage. */
definition_index ph_begin_definition(phial_builder *b, const char *name, unsigned flags,
                                     bool is_function);

/* ---- Types ---------------------------------------------------------------------------------- */

struct scalar_type {
    char name[8];
    uint8_t type;   /* of its values */
    uint8_t access; /* that extends it, or else moves all of it */
    uint8_t scalar;
    bool is_unsigned;
};

/* An array stands in a structure or a union as so many of its element. */
struct member {
    phial_type type;
    uint64_t count;
};

/* `type` has been checked. */
struct member ph_as_member(const phial_builder *b, phial_type type);

/* A vector is described as a scalar is. This gives NULL for a type that is neither. */
const struct scalar_type *ph_built_in_scalar(phial_type type);
/* Any but a scalar is a mistake; or for the second, any but a scalar or a vector. */
const struct scalar_type *ph_scalar_type(phial_builder *b, phial_type type);
const struct scalar_type *ph_stored_type(phial_builder *b, phial_type type);
/* That of the values of either. A narrow one is a mistake. */
enum type ph_value_type(phial_builder *b, phial_type type);
/* NONE for a type that is built in. */
aggregate_index ph_aggregate_of(phial_builder *b, phial_type type);

static inline bool is_same_type(phial_type x, phial_type y)
{
    return x.id == y.id;
}

static inline bool is_below_word(const struct scalar_type *scalar)
{
    return access_size(scalar->access) < type_size(scalar->type);
}

static inline enum access load_access(const struct scalar_type *scalar)
{
    return is_below_word(scalar) ? scalar->access : access_of_type(scalar->type);
}

void ph_check_alignment(phial_builder *b, uint32_t align, uint32_t limit);

/* ---- Values --------------------------------------------------------------------------------- */

static inline phial_value value_handle(const phial_builder *b, ref r)
{
    return (phial_value){make_id(b->open.stamp, r)};
}

static inline enum type type_of_ref(const phial_builder *b, ref r)
{
    return inst_at(&b->func, r)->type;
}

/* Only checks the handle. An operand needs use_value(), or one of its kin. */
static inline ref ref_of(phial_builder *b, phial_value value)
{
    if (UNLIKELY(!id_is_among(value.id, b->open.stamp, 1, b->func.insts.count) ||
                 type_of_ref(b, (ref)value.id) == TYPE_VOID))
        ph_refuse_handle(b, value.id, "value", true);
    return (ref)value.id;
}

/* Whether a value may fail to dominate the current block. */
static inline bool is_far(const phial_builder *b, ref r)
{
    block_index home = inst_at(&b->func, r)->block;
    return home != b->body.at.point.block && home != 0 && home != NONE;
}

void ph_note_far_use(phial_builder *b, ref value, block_index block);

/* An operand of any type, for an instruction at the end of the current block. */
static inline ref use_value(phial_builder *b, phial_value value)
{
    require_block(b);
    ref r = ref_of(b, value);
    if (is_far(b, r))
        ph_note_far_use(b, r, b->body.at.point.block);
    return r;
}

/* One of just this type. `role` is such as "the address". */
static inline ref use_as(phial_builder *b, phial_value value, enum type type, const char *role)
{
    ref r = use_value(b, value);
    if (UNLIKELY(type_of_ref(b, r) != type))
        ph_refuse_type(b, role, type_of_ref(b, r), type);
    return r;
}

/* The same, but the low half of an I64 will do for an I32. */
ref ph_use_low(phial_builder *b, phial_value value, enum type type, const char *role);

/* `r`, which fits `type`. A number gets that type, as it would in text. */
ref ph_read_as(phial_builder *b, ref r, enum type type);

/* A word that is not 0 if the integer is not. */
ref ph_use_condition(phial_builder *b, phial_value value);

/* The sum of an address and an offset. */
ref ph_use_address(phial_builder *b, phial_value address, int64_t offset);

/* Adds an instruction to the current block, for the caller to fill in at once. Its operands have
 * been got already. */
static inline struct inst *add_inst(phial_builder *b, enum op op, enum type type, ref x, ref y)
{
    struct inst *inst = append_inst(&b->body, op, b->place);
    inst->type = (uint8_t)type;
    inst->args[0] = x;
    inst->args[1] = y;
    return inst;
}

static inline ref last_added(const phial_builder *b)
{
    return b->func.insts.count - 1;
}

static inline phial_value add_value(phial_builder *b, enum op op, enum type type, ref x, ref y)
{
    add_inst(b, op, type, x, y);
    return value_handle(b, last_added(b));
}

/* The whole of a public call, named `call`, whose `op` takes and makes one type, as ops.def allows.
 * They enter by themselves. */
phial_value ph_unary_call(phial_builder *b, phial_value x, enum op op, const char *call);
phial_value ph_binary_call(phial_builder *b, phial_value x, phial_value y, enum op op,
                           const char *call);

/* For a function of ir/front that assigns its result to a variable: a new one, and its value. */
static inline variable_index new_temporary(phial_builder *b)
{
    declare_variable(&b->body, ++b->open.num_temporaries);
    return b->open.num_temporaries;
}

static inline phial_value temporary_value(const phial_builder *b, variable_index temporary)
{
    return value_handle(b, b->body.latest.at[temporary]);
}

/* Adds a blank instruction to `block`, after another or, if that is 0, first. */
ref ph_add_after(phial_builder *b, block_index block, ref after, enum op op, enum type type);

/* ---- References ----------------------------------------------------------------------------- */

/* PHIAL_REF is not a scalar, so a call that does not know of it refuses it. One that does goes by
 * plain_type(), and gives what it makes to typed_value(). */
static inline phial_type plain_type(phial_type type)
{
    return is_same_type(type, PHIAL_REF) ? PHIAL_I64 : type;
}

phial_value ph_as_reference(phial_builder *b, ref address);

static inline phial_value typed_value(phial_builder *b, phial_type type, phial_value plain)
{
    return UNLIKELY(is_same_type(type, PHIAL_REF)) ? ph_as_reference(b, (ref)plain.id) : plain;
}

static inline bool is_reference(const phial_builder *b, ref r)
{
    return inst_at(&b->func, r)->op == OP_REFERENCE;
}

/* ---- Blocks and calls ----------------------------------------------------------------------- */

/* The work of phial_new_block() and phial_enter(). */
label_index ph_new_label(phial_builder *b);
void ph_enter_label(phial_builder *b, label_index label);

/* A block, as the target of a terminator. */
struct label_use ph_use_block(phial_builder *b, phial_block block);

const struct variable_record *ph_variable_of(phial_builder *b, phial_variable variable);

/* How a parameter or an argument in `list` is passed; or, if that is NULL, a result. */
struct passing ph_passing_of(phial_builder *b, struct list_builder *list, phial_type type);

/* Begins a call, and gives it its arguments. */
struct call_builder ph_begin_typed_call(phial_builder *b, phial_value callee, const phial_arg *args,
                                        size_t num_args);
phial_value ph_end_typed_call(phial_builder *b, struct call_builder *call, phial_type result);

#endif
