/* The builder: a module made by calls, with no text. docs/builder.md is the manual.
 *
 *     phial_builder *b = phial_builder_new(NULL);
 *     phial_begin_function(b, "twice", PHIAL_EXPORT, PHIAL_I32, PHIAL_TYPES(PHIAL_I32));
 *     phial_return(b, phial_mul(b, phial_param(b, 0), phial_i32(b, 2)));
 *     phial_end_function(b);
 *     phial_status status = phial_builder_load(context, b, NULL, NULL, &code);
 *
 * No call that builds returns an error. The first mistake, or lack of memory, is remembered; later
 * calls then do nothing and return zeroed handles, and compiling reports it. Strings and arrays are
 * only read during the call that takes them. One thread at a time may use a builder. */
#ifndef PHIAL_BUILD_H
#define PHIAL_BUILD_H

#include "phial.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Handles -------------------------------------------------------------------------------- */

/* Two handles are the same if their `id`s are, and an `id` of 0 is none. These two last until their
 * builder is reset: */
typedef struct phial_type {
    uint64_t id;
} phial_type;

typedef struct phial_symbol {
    uint64_t id;
} phial_symbol;

/* And these three, constants too, until their function is ended: */
typedef struct phial_value {
    uint64_t id;
} phial_value;

typedef struct phial_block {
    uint64_t id;
} phial_block;

typedef struct phial_variable {
    uint64_t id;
} phial_variable;

/* In C, each of these stands for two arguments: an array that is not empty, and its length. */
#define PHIAL_LIST(T, ...) ((const T[]){__VA_ARGS__}), (sizeof((T[]){__VA_ARGS__}) / sizeof(T))
#define PHIAL_TYPES(...) PHIAL_LIST(phial_type, __VA_ARGS__)
#define PHIAL_VALUES(...) PHIAL_LIST(phial_value, __VA_ARGS__)
#define PHIAL_ARGS(...) PHIAL_LIST(phial_arg, __VA_ARGS__)

/* ---- Builders ------------------------------------------------------------------------------- */

typedef struct phial_builder phial_builder;

/* Holds one empty module. `memory` is copied, and may be NULL. Returns NULL when out of memory,
 * which every call takes as a builder that has failed so. */
PHIAL_API phial_builder *phial_builder_new(const phial_memory *memory);
PHIAL_API void phial_builder_free(phial_builder *b);

/* Forgets the module and any mistake, and keeps the memory, so a warm builder allocates nothing. */
PHIAL_API void phial_builder_reset(phial_builder *b);

/* PHIAL_OK, PHIAL_ERR_INPUT after a mistake, or PHIAL_ERR_MEMORY; and its description, or "", which
 * lasts until the builder is reset. A client needs these only to learn of it before compiling. */
PHIAL_API phial_status phial_builder_status(const phial_builder *b);
PHIAL_API const char *phial_builder_error(phial_builder *b);

/* ---- Compiling ------------------------------------------------------------------------------ */

/* Each of these leaves the builder as it was: its module may be compiled again, or added to. They
 * fail as their namesakes in phial.h do, or with the builder's status, or with PHIAL_ERR_INPUT if a
 * definition has not been ended. phial_error(context) then names the cause. A resolver or a writer
 * must not reset or free the builder, so a resolver that builds needs another. */

PHIAL_API phial_status phial_builder_compile_v(unsigned version, phial_context *context,
                                               const phial_builder *b, const phial_options *options,
                                               phial_format format, const phial_writer *writer);
PHIAL_API phial_status phial_builder_load_v(unsigned version, phial_context *context,
                                            const phial_builder *b, const phial_options *options,
                                            const phial_resolver *resolver, phial_code **code);
PHIAL_API phial_status phial_builder_link_v(unsigned version, phial_context *context,
                                            const phial_builder *b, const phial_options *options,
                                            const phial_resolver *resolver, phial_code **code);

static inline phial_status phial_builder_compile(phial_context *context, const phial_builder *b,
                                                 const phial_options *options, phial_format format,
                                                 const phial_writer *writer)
{
    return phial_builder_compile_v(PHIAL_API_VERSION, context, b, options, format, writer);
}

static inline phial_status phial_builder_load(phial_context *context, const phial_builder *b,
                                              const phial_options *options,
                                              const phial_resolver *resolver, phial_code **code)
{
    return phial_builder_load_v(PHIAL_API_VERSION, context, b, options, resolver, code);
}

static inline phial_status phial_builder_link(phial_context *context, const phial_builder *b,
                                              const phial_options *options,
                                              const phial_resolver *resolver, phial_code **code)
{
    return phial_builder_link_v(PHIAL_API_VERSION, context, b, options, resolver, code);
}

/* Writes the module as IL, which the `phial` command compiles to the same code. */
PHIAL_API phial_status phial_builder_print(phial_context *context, const phial_builder *b,
                                           const phial_writer *writer);

/* ---- Types ---------------------------------------------------------------------------------- */

#ifdef __cplusplus
#define PHIAL_BUILT_IN_TYPE(id) (phial_type{id})
#else
#define PHIAL_BUILT_IN_TYPE(id) ((phial_type){id})
#endif

/* A value is an I32, an I64, an F32 or an F64, and each operation says whether it is signed.
 * <phial/vectors.h> adds vectors. */
#define PHIAL_I32 PHIAL_BUILT_IN_TYPE(1)
#define PHIAL_I64 PHIAL_BUILT_IN_TYPE(2)
#define PHIAL_F32 PHIAL_BUILT_IN_TYPE(3)
#define PHIAL_F64 PHIAL_BUILT_IN_TYPE(4)
#define PHIAL_PTR PHIAL_I64

/* The other scalars say how an integer is stored, passed or converted. A U64's value is an I64, and
 * that of each of the rest is an I32. */
#define PHIAL_I8 PHIAL_BUILT_IN_TYPE(5)
#define PHIAL_U8 PHIAL_BUILT_IN_TYPE(6)
#define PHIAL_I16 PHIAL_BUILT_IN_TYPE(7)
#define PHIAL_U16 PHIAL_BUILT_IN_TYPE(8)
#define PHIAL_U32 PHIAL_BUILT_IN_TYPE(9)
#define PHIAL_U64 PHIAL_BUILT_IN_TYPE(10)

/* Only in signatures: no result; a pointer in a register that C's arguments never use; `...`. */
#define PHIAL_VOID PHIAL_BUILT_IN_TYPE(11)
#define PHIAL_ENV PHIAL_BUILT_IN_TYPE(12)
#define PHIAL_ELLIPSIS PHIAL_BUILT_IN_TYPE(13)

/* An I64 that follows its object when a collector moves it: see "Collectors" below. */
#define PHIAL_REF PHIAL_BUILT_IN_TYPE(14)

/* Aggregates are laid out and passed as C's are, and the value of one is its address. `align` is
 * the least alignment, or 0. An opaque type must be given one, and its members are not known. */
PHIAL_API phial_type phial_struct_type(phial_builder *b, const phial_type *members, size_t count,
                                       uint32_t align);
PHIAL_API phial_type phial_union_type(phial_builder *b, const phial_type *members, size_t count,
                                      uint32_t align);
PHIAL_API phial_type phial_array_type(phial_builder *b, phial_type element, uint64_t count);
PHIAL_API phial_type phial_opaque_type(phial_builder *b, uint64_t size, uint32_t align);

/* In bytes, and the same on every target. `member` counts from 0, in an array too. */
PHIAL_API uint64_t phial_size_of(phial_builder *b, phial_type type);
PHIAL_API uint32_t phial_align_of(phial_builder *b, phial_type type);
PHIAL_API uint64_t phial_offset_of(phial_builder *b, phial_type type, uint64_t member);

/* ---- Symbols -------------------------------------------------------------------------------- */

/* Flags of a symbol. */
enum {
    PHIAL_EXPORT = 1 << 0, /* other modules, and phial_code_function(), can find the definition */
    PHIAL_THREAD = 1 << 1, /* data of which each thread has its own; said at the first mention */
    PHIAL_COMMON = 1 << 2, /* zeroed data, which other objects may define too */
    PHIAL_EXTERN = 1 << 3  /* it may be in a shared library, so its address comes from a table */
};

/* The symbol of this name, which may be defined earlier, later or elsewhere. The name is not empty
 * and has no control character. `flags` may add any but PHIAL_EXPORT and PHIAL_COMMON. */
PHIAL_API phial_symbol phial_declare(phial_builder *b, const char *name, unsigned flags);

/* Puts a definition that has been begun in a section. `flags` are the assembler's, or NULL. */
PHIAL_API void phial_set_section(phial_builder *b, phial_symbol symbol, const char *name,
                                 const char *flags);

/* ---- Data ----------------------------------------------------------------------------------- */

/* Items follow one another with no padding. An `align` of 0 is 8. One datum is open at a time, and
 * a function may be open meanwhile. */
PHIAL_API phial_symbol phial_begin_data(phial_builder *b, const char *name, unsigned flags,
                                        uint32_t align);
PHIAL_API void phial_data_int(phial_builder *b, phial_type type, int64_t value);
PHIAL_API void phial_data_float(phial_builder *b, phial_type type, double value);
PHIAL_API void phial_data_bytes(phial_builder *b, const void *bytes, size_t size);
PHIAL_API void phial_data_zeros(phial_builder *b, uint64_t size);
/* `type` is PHIAL_PTR, or an integer of 32 bits if the address will fit. */
PHIAL_API void phial_data_address(phial_builder *b, phial_type type, phial_symbol symbol,
                                  int64_t offset);
PHIAL_API void phial_end_data(phial_builder *b);

/* Defines a copy of a string with its terminator, under a name of its own, at any time. */
PHIAL_API phial_symbol phial_string(phial_builder *b, const char *text);

/* ---- Functions ------------------------------------------------------------------------------ */

/* One function is open at a time. It starts in its entry block, to which nothing may jump. `params`
 * may hold one PHIAL_ENV, and end with PHIAL_ELLIPSIS. */
PHIAL_API phial_symbol phial_begin_function(phial_builder *b, const char *name, unsigned flags,
                                            phial_type result, const phial_type *params,
                                            size_t num_params);
PHIAL_API phial_value phial_param(phial_builder *b, size_t index);

/* Checks that each block ends in a terminator, and that each value dominates its uses. */
PHIAL_API void phial_end_function(phial_builder *b);

/* Places in the client's source, for debuggers and messages. A file holds until the next is set,
 * and all of a function's lines are in one. A line holds for the operations that are added from now
 * on, in any block of this function. Both count from 1, and `column` may be 0. */
PHIAL_API void phial_set_file(phial_builder *b, const char *path);
PHIAL_API void phial_set_line(phial_builder *b, uint32_t line, uint32_t column);

/* ---- Blocks --------------------------------------------------------------------------------- */

PHIAL_API phial_block phial_new_block(phial_builder *b);

/* Operations now go at the end of `block`, which has no terminator yet. Blocks may be entered, left
 * and entered again in any order, and none falls into another. */
PHIAL_API void phial_enter(phial_builder *b, phial_block block);

/* None after a terminator, until a block is entered. */
PHIAL_API phial_block phial_current_block(phial_builder *b);

/* Terminators. A condition is an integer of either width, and true unless it is 0. */
PHIAL_API void phial_jump(phial_builder *b, phial_block target);
PHIAL_API void phial_branch(phial_builder *b, phial_value condition, phial_block if_true,
                            phial_block if_false);
PHIAL_API void phial_return(phial_builder *b, phial_value value);
PHIAL_API void phial_return_void(phial_builder *b);
PHIAL_API void phial_trap(phial_builder *b);

/* ---- Variables and phis --------------------------------------------------------------------- */

/* A scalar that may be set any number of times, in any blocks; phial builds the SSA form. Until it
 * is set, its value is undefined. `name` is for warnings, and may be NULL. */
PHIAL_API phial_variable phial_new_variable(phial_builder *b, phial_type type, const char *name);
PHIAL_API phial_value phial_get(phial_builder *b, phial_variable variable);
PHIAL_API void phial_set(phial_builder *b, phial_variable variable, phial_value value);

/* For a client that has SSA form already. A phi goes at the start of the current block. By the end
 * of the function it needs one input from each predecessor, in any order. */
PHIAL_API phial_value phial_phi(phial_builder *b, phial_type type);
PHIAL_API void phial_phi_input(phial_builder *b, phial_value phi, phial_block from,
                               phial_value value);

/* ---- Constants ------------------------------------------------------------------------------ */

/* A constant needs an open function, and serves in all its blocks. */
PHIAL_API phial_value phial_i32(phial_builder *b, int32_t value);
PHIAL_API phial_value phial_i64(phial_builder *b, int64_t value);
PHIAL_API phial_value phial_f32(phial_builder *b, float value);
PHIAL_API phial_value phial_f64(phial_builder *b, double value);
/* `value`, wrapped to any integer type. */
PHIAL_API phial_value phial_int(phial_builder *b, phial_type type, int64_t value);
PHIAL_API phial_value phial_address_of(phial_builder *b, phial_symbol symbol);

/* Addresses in this process, for code that is loaded into it. */
PHIAL_API phial_value phial_host_pointer(phial_builder *b, const void *pointer);
PHIAL_API phial_value phial_host_function(phial_builder *b, phial_function function);

/* PHIAL_I32, PHIAL_I64, PHIAL_F32, PHIAL_F64, PHIAL_REF or a vector. */
PHIAL_API phial_type phial_type_of(phial_builder *b, phial_value value);

/* ---- Arithmetic ----------------------------------------------------------------------------- */

/* The operands and the result have one type. Integers wrap. These take integers or floats: */
PHIAL_API phial_value phial_add(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_sub(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_mul(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_div(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_neg(phial_builder *b, phial_value x);

/* These take integers. */
PHIAL_API phial_value phial_udiv(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_rem(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_urem(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_and(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_or(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_xor(phial_builder *b, phial_value x, phial_value y);

/* A count has either width, and is taken modulo that of `x`. Only phial_sar() copies the sign. */
PHIAL_API phial_value phial_shl(phial_builder *b, phial_value x, phial_value count);
PHIAL_API phial_value phial_shr(phial_builder *b, phial_value x, phial_value count);
PHIAL_API phial_value phial_sar(phial_builder *b, phial_value x, phial_value count);

typedef enum phial_condition {
    /* Of signed integers, or of floats, where a NaN makes all but PHIAL_NE false. */
    PHIAL_EQ,
    PHIAL_NE,
    PHIAL_LT,
    PHIAL_LE,
    PHIAL_GT,
    PHIAL_GE,
    /* Of unsigned integers. */
    PHIAL_ULT,
    PHIAL_ULE,
    PHIAL_UGT,
    PHIAL_UGE,
    /* Of floats: neither is a NaN, or one is. */
    PHIAL_ORDERED,
    PHIAL_UNORDERED
} phial_condition;

/* An I32 that is 1 or 0. */
PHIAL_API phial_value phial_compare(phial_builder *b, phial_condition condition, phial_value x,
                                    phial_value y);

/* C's (to)(from)x, between any two scalars. `x` has the value type of `from`; if that is an
 * integer, `x` may be a wider one. */
PHIAL_API phial_value phial_convert(phial_builder *b, phial_type to, phial_type from,
                                    phial_value x);

/* The same bits: an I32 as an F32, an I64 as an F64, or the other way. */
PHIAL_API phial_value phial_bitcast(phial_builder *b, phial_value x);

/* ---- Memory --------------------------------------------------------------------------------- */

/* A scalar at `address` + `offset`. A store of an integer takes the low bytes of a wider one. */
PHIAL_API phial_value phial_load_at(phial_builder *b, phial_type type, phial_value address,
                                    int64_t offset);
PHIAL_API void phial_store_at(phial_builder *b, phial_type type, phial_value address,
                              int64_t offset, phial_value value);

/* Copies bytes between two places that are the same or do not overlap. */
PHIAL_API void phial_blit(phial_builder *b, phial_value to, phial_value from, uint32_t size);

/* The address of a part of the frame, which serves in all blocks. `align` is at most 16, and 0
 * stands for that. */
PHIAL_API phial_value phial_slot(phial_builder *b, uint32_t size, uint32_t align);

/* Grows the stack each time that it runs, by an I64 of bytes aligned to 16, until the return. */
PHIAL_API phial_value phial_alloca(phial_builder *b, phial_value size);

/* ---- Calls ---------------------------------------------------------------------------------- */

/* Calls any address by the target's C convention. With a `result` of PHIAL_VOID it returns none. */
PHIAL_API phial_value phial_call(phial_builder *b, phial_type result, phial_value callee,
                                 const phial_value *args, size_t num_args);

typedef struct phial_arg {
    phial_type type;
    phial_value value; /* ignored for PHIAL_ELLIPSIS, which stands before the unnamed arguments */
} phial_arg;

/* The same, where an argument is narrow, an aggregate or PHIAL_ENV, or the callee is variadic. */
PHIAL_API phial_value phial_call_typed(phial_builder *b, phial_type result, phial_value callee,
                                       const phial_arg *args, size_t num_args);

/* `list` is the address of the target's va_list, for which 32 bytes aligned to 8 are enough. */
PHIAL_API void phial_va_start(phial_builder *b, phial_value list);
PHIAL_API phial_value phial_va_arg(phial_builder *b, phial_type type, phial_value list);

/* ---- Further arithmetic --------------------------------------------------------------------- */

/* docs/arithmetic.md has the exact rules. These are operations on signed or unsigned integers: */
typedef enum phial_overflow {
    PHIAL_SADD,
    PHIAL_UADD,
    PHIAL_SSUB,
    PHIAL_USUB,
    PHIAL_SMUL,
    PHIAL_UMUL
} phial_overflow;

/* An I32 that is 1 if the exact result does not fit the operands' type, and else 0. The wrapped
 * result goes to `*wrapped`, unless that is NULL. */
PHIAL_API phial_value phial_overflows(phial_builder *b, phial_overflow operation, phial_value x,
                                      phial_value y, phial_value *wrapped);

/* The result. The current block ends by going to `on_overflow` if it does not fit, and otherwise to
 * a new block, which is entered. */
PHIAL_API phial_value phial_checked(phial_builder *b, phial_overflow operation, phial_value x,
                                    phial_value y, phial_block on_overflow);

/* Flags: the exact result fits its type. If it does not, the value is undefined. */
enum { PHIAL_NO_SIGNED_WRAP = 1 << 0, PHIAL_NO_UNSIGNED_WRAP = 1 << 1 };

PHIAL_API phial_value phial_add_no_wrap(phial_builder *b, phial_value x, phial_value y,
                                        unsigned flags);
PHIAL_API phial_value phial_sub_no_wrap(phial_builder *b, phial_value x, phial_value y,
                                        unsigned flags);
PHIAL_API phial_value phial_mul_no_wrap(phial_builder *b, phial_value x, phial_value y,
                                        unsigned flags);
PHIAL_API phial_value phial_shl_no_wrap(phial_builder *b, phial_value x, phial_value y,
                                        unsigned flags);

/* These take integers. The high half of a product: */
PHIAL_API phial_value phial_mulh(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_umulh(phial_builder *b, phial_value x, phial_value y);

/* Counts of leading zeros, trailing zeros and ones; and the bytes reversed. Every bit of 0 is both
 * a leading and a trailing zero. */
PHIAL_API phial_value phial_clz(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_ctz(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_popcnt(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_bswap(phial_builder *b, phial_value x);

/* `y` is a count, as for shifts. */
PHIAL_API phial_value phial_rotl(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_rotr(phial_builder *b, phial_value x, phial_value y);

PHIAL_API phial_value phial_umin(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_umax(phial_builder *b, phial_value x, phial_value y);

/* These take signed integers or floats. A NaN gives a NaN, and -0 is less than +0. */
PHIAL_API phial_value phial_min(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_max(phial_builder *b, phial_value x, phial_value y);
PHIAL_API phial_value phial_abs(phial_builder *b, phial_value x);

/* These take floats. phial_nearest() rounds a tie to the even number. */
PHIAL_API phial_value phial_sqrt(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_floor(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_ceil(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_trunc(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_nearest(phial_builder *b, phial_value x);
PHIAL_API phial_value phial_copysign(phial_builder *b, phial_value x, phial_value y);

/* One of two values of any one type, by a condition such as phial_branch() takes. */
PHIAL_API phial_value phial_select(phial_builder *b, phial_value condition, phial_value if_true,
                                   phial_value if_false);

/* ---- Atomics and attributes ----------------------------------------------------------------- */

/* As phial_load_at() and phial_store_at(), but each is made exactly as written, in order. */
PHIAL_API phial_value phial_volatile_load(phial_builder *b, phial_type type, phial_value address,
                                          int64_t offset);
PHIAL_API void phial_volatile_store(phial_builder *b, phial_type type, phial_value address,
                                    int64_t offset, phial_value value);

/* C11's orders. A load cannot release, nor a store acquire, but either may be PHIAL_SEQ_CST. */
typedef enum phial_order {
    PHIAL_RELAXED,
    PHIAL_ACQUIRE,
    PHIAL_RELEASE,
    PHIAL_ACQ_REL,
    PHIAL_SEQ_CST
} phial_order;

typedef enum phial_update {
    PHIAL_EXCHANGE,
    PHIAL_FETCH_ADD,
    PHIAL_FETCH_SUB,
    PHIAL_FETCH_AND,
    PHIAL_FETCH_OR,
    PHIAL_FETCH_XOR
} phial_update;

/* `type` is an integer, and `address` is a multiple of its size. An update returns the old value.
 * So does a swap, which took place exactly if that is `expected`. docs/atomics.md has the rest. */
PHIAL_API phial_value phial_atomic_load(phial_builder *b, phial_type type, phial_value address,
                                        phial_order order);
PHIAL_API void phial_atomic_store(phial_builder *b, phial_type type, phial_value address,
                                  phial_value value, phial_order order);
PHIAL_API phial_value phial_atomic_update(phial_builder *b, phial_update update, phial_type type,
                                          phial_value address, phial_value value,
                                          phial_order order);
PHIAL_API phial_value phial_compare_and_swap(phial_builder *b, phial_type type, phial_value address,
                                             phial_value expected, phial_value desired,
                                             phial_order order);
/* With PHIAL_RELAXED it is C's atomic_signal_fence(), and makes no code. */
PHIAL_API void phial_fence(phial_builder *b, phial_order order);

/* More flags of a symbol, for its definition or for phial_declare() at any time. */
enum {
    /* Attributes: see docs/attributes.md. A definition with one of the first two is exported. */
    PHIAL_WEAK = 1 << 8,   /* another definition takes its place; if there is none, it is null */
    PHIAL_HIDDEN = 1 << 9, /* it is not seen outside its executable or shared library */
    PHIAL_READ_ONLY = 1 << 10,
    PHIAL_ALWAYS_INLINE = 1 << 11, /* at every level, or compiling fails */
    PHIAL_NEVER_INLINE = 1 << 12,
    PHIAL_NO_RETURN = 1 << 13,
    PHIAL_RETURNS_TWICE = 1 << 14,
    PHIAL_COLD = 1 << 15,

    /* Promises: see docs/promises.md. */
    PHIAL_LIBC = 1 << 16,
    PHIAL_PLAIN_MEMORY = 1 << 17,
    PHIAL_IN_BOUNDS = 1 << 18,
    PHIAL_NO_COLLECTOR = 1 << 19,
    PHIAL_NO_INTERPOSITION = 1 << 20
};

/* Promises PHIAL_PLAIN_MEMORY, PHIAL_IN_BOUNDS or both of the load, the store or the blit that is
 * the current block's last operation. */
PHIAL_API void phial_promise_access(phial_builder *b, unsigned promises);

/* ---- Further control flow ------------------------------------------------------------------- */

/* docs/control-flow.md has the rules. Weights say how often each way is taken, by their ratios. */
PHIAL_API void phial_branch_weighted(phial_builder *b, phial_value condition, phial_block if_true,
                                     uint32_t true_weight, phial_block if_false,
                                     uint32_t false_weight);

typedef struct phial_case {
    int64_t value; /* wrapped to the type that is switched on */
    phial_block block;
    uint32_t weight; /* only phial_switch_weighted() reads it */
} phial_case;

#define PHIAL_CASES(...) PHIAL_LIST(phial_case, __VA_ARGS__)
#define PHIAL_BLOCKS(...) PHIAL_LIST(phial_block, __VA_ARGS__)

/* Terminators, on an integer of either width. The cases are in any order, and no two are equal. */
PHIAL_API void phial_switch(phial_builder *b, phial_value value, phial_block otherwise,
                            const phial_case *cases, size_t num_cases);
PHIAL_API void phial_switch_weighted(phial_builder *b, phial_value value, phial_block otherwise,
                                     uint32_t weight, const phial_case *cases, size_t num_cases);

/* The address of a block of the open function, for phial_address_of() and phial_data_address().
 * Like any symbol, it outlasts the function's handles. */
PHIAL_API phial_symbol phial_block_symbol(phial_builder *b, phial_block block);

/* A terminator that goes to the address of one of `targets`. With none, that may be any block of
 * this function that has a symbol, and none of those may have a phi. */
PHIAL_API void phial_jump_indirect(phial_builder *b, phial_value address,
                                   const phial_block *targets, size_t num_targets);

/* Gives results, each the type of a value, to a function that was begun with PHIAL_VOID. It
 * comes before any call or terminator. */
PHIAL_API void phial_set_results(phial_builder *b, const phial_type *types, size_t num_results);
PHIAL_API void phial_return_values(phial_builder *b, const phial_value *values, size_t num_values);

/* Calls such a function, and writes `num_results` values to `results`; zeroed ones if it fails. */
PHIAL_API void phial_call_results(phial_builder *b, const phial_type *types, size_t num_results,
                                  phial_value callee, const phial_arg *args, size_t num_args,
                                  phial_value *results);

/* A terminator: gives up the frame, and calls a function that has this one's results. Compiling
 * fails with PHIAL_ERR_INPUT if the target would need more room for the arguments than it has. */
PHIAL_API void phial_tail_call(phial_builder *b, phial_value callee, const phial_arg *args,
                               size_t num_args);

/* ---- Collectors ----------------------------------------------------------------------------- */

/* docs/collectors.md is the manual, and <phial/maps.h> has the run time's side.
 *
 * PHIAL_REF may be the type of a parameter, an argument, a result, a load, a store, a variable or
 * a phi. A variable starts as null. A REF serves as an I64, which is its address at that moment,
 * and an I64 serves as a REF. All that is computed from one is a plain I64, and stale after the
 * next safepoint. This makes a REF of such a value, which is an object's address, null or a tagged
 * one. */
PHIAL_API phial_value phial_reference(phial_builder *b, phial_value value);

/* Says that a collector may run in the call that was just added, which then gets a stack map. */
PHIAL_API void phial_mark_safepoint(phial_builder *b);

static inline phial_value phial_safepoint_call(phial_builder *b, phial_type result,
                                               phial_value callee, const phial_value *args,
                                               size_t num_args)
{
    phial_value value = phial_call(b, result, callee, args, num_args);
    phial_mark_safepoint(b);
    return value;
}

/* If `condition` is 0, the function returns what `handler(uint32_t id)` does. The handler can read
 * `values`, for which no code runs otherwise. The current block goes on. */
PHIAL_API void phial_guard(phial_builder *b, phial_value condition, uint32_t id,
                           phial_value handler, const phial_value *values, size_t count);

/* ---- Exceptions ----------------------------------------------------------------------------- */

/* docs/exceptions.md is the manual. This gives the call that was just added a landing block, where
 * control goes if the call throws. It ends the current block, and enters a new one for the call's
 * return. The call catches `types`, which are the addresses of symbols, or 0 for any. With none it
 * only cleans up. */
PHIAL_API void phial_unwind_to(phial_builder *b, phial_block landing, const phial_value *types,
                               size_t num_types);

/* Of the exception that last landed in this function: the unwinder's object, an I64; and which of
 * its call's `types` caught it, an I32 from 1, or 0 if none did and it must be resumed. */
PHIAL_API phial_value phial_exception(phial_builder *b);
PHIAL_API phial_value phial_selector(phial_builder *b);

/* Ends the current block with a call of _Unwind_Resume. */
PHIAL_API void phial_resume(phial_builder *b, phial_value exception);

/* `routine` is the address of a symbol. Without this, the open function has __gxx_personality_v0 if
 * it catches, and else __gcc_personality_v0. */
PHIAL_API void phial_set_personality(phial_builder *b, phial_value routine);

/* ---- Variables for debuggers ---------------------------------------------------------------- */

/* docs/variables.md is the manual. A type of the client's source lasts until the builder is reset.
 */
typedef struct phial_debug_type {
    uint64_t id;
} phial_debug_type;

typedef enum phial_debug_kind {
    PHIAL_DEBUG_SIGNED,
    PHIAL_DEBUG_UNSIGNED,
    PHIAL_DEBUG_FLOAT,
    PHIAL_DEBUG_BOOL,
    PHIAL_DEBUG_CHAR,
    PHIAL_DEBUG_UCHAR
} phial_debug_kind;

typedef struct phial_debug_member {
    phial_debug_type type; /* ignored in an enumeration */
    const char *name;
    int64_t value; /* its offset in bytes, or an enumerator's value */
} phial_debug_member;

/* Sizes are in bytes. A pointer's `target` may be zeroed, for `void *`. */
PHIAL_API phial_debug_type phial_debug_scalar(phial_builder *b, phial_debug_kind kind,
                                              const char *name, uint32_t size);
PHIAL_API phial_debug_type phial_debug_pointer(phial_builder *b, phial_debug_type target);
PHIAL_API phial_debug_type phial_debug_array(phial_builder *b, phial_debug_type element,
                                             uint64_t count);
PHIAL_API phial_debug_type phial_debug_alias(phial_builder *b, const char *name,
                                             phial_debug_type type);
PHIAL_API phial_debug_type phial_debug_enum(phial_builder *b, const char *name, uint32_t size,
                                            const phial_debug_member *members, size_t count);

/* A structure or a union starts incomplete, when it can only be pointed to. Its name may be "". One
 * of the other two calls may complete it. */
PHIAL_API phial_debug_type phial_debug_incomplete(phial_builder *b, const char *name);
PHIAL_API void phial_debug_struct(phial_builder *b, phial_debug_type type, uint64_t size,
                                  const phial_debug_member *members, size_t count);
PHIAL_API void phial_debug_union(phial_builder *b, phial_debug_type type, uint64_t size,
                                 const phial_debug_member *members, size_t count);

/* Flags of a variable. */
enum {
    PHIAL_DEBUG_PARAM = 1 << 0, /* it is the function's next parameter */
    PHIAL_DEBUG_AT = 1 << 1     /* the value is its address, such as that of a slot */
};

/* Each names a variable of the source: data that has been begun, or in the open scope of the open
 * function, a value that is not a constant or a variable of the builder's. */
PHIAL_API void phial_debug_data(phial_builder *b, phial_symbol data, phial_debug_type type,
                                const char *name);
PHIAL_API void phial_debug_value(phial_builder *b, phial_value value, phial_debug_type type,
                                 const char *name, unsigned flags);
PHIAL_API void phial_debug_variable(phial_builder *b, phial_variable variable,
                                    phial_debug_type type, const char *name, unsigned flags);

/* A line belongs to the scope that is open when it is set, or when a block is entered. Beginning a
 * scope returns its number, by which it can be resumed. The function's own is 0. */
PHIAL_API uint32_t phial_debug_begin_scope(phial_builder *b);
PHIAL_API void phial_debug_end_scope(phial_builder *b);
PHIAL_API void phial_debug_resume_scope(phial_builder *b, uint32_t scope);

#ifdef __cplusplus
}
#endif

#endif
