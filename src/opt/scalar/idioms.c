/* Idioms of shifts and ors: rotations, byte swaps, and wide loads assembled from narrow ones.
 *
 * Ensures: only operations that the target has are made. A wide load reads just the bytes of plain
 *          memory that the narrow ones did, with no write between them. Memory is little-endian.
 * Method:  from the last instruction to the first, so that the largest expression is tried first,
 *          work out where each byte of an or comes from, through a bounded number of steps. */
#include "ir/fold/fold.h"
#include "ir/values.h"
#include "opt/analysis/alias.h"
#include "opt/analysis/branch.h"
#include "opt/passes.h"

enum {
    MOST_STEPS = 48,
    MOST_LOADS = 8,
    MOST_DISTANCE = 96,
    ZERO_BYTE = INT8_MIN,
    MOST_OFFSET = 16
};

/* Byte i of a value is ZERO_BYTE, or byte at[i] of the source. */
struct bytes {
    int8_t at[8];
};

/* The source is a value, or else the memory at `source` + `offset`. */
struct tracer {
    const struct func *f;
    ref source;
    bool in_memory;
    int64_t offset;
    unsigned steps, num_loads;
    ref loads[MOST_LOADS];
};

static bool is_number(const struct func *f, ref r)
{
    return inst_at(f, r)->op == OP_CONST;
}

/* The count of a shift by a number, or NONE. */
static uint32_t shift_count(const struct func *f, const struct inst *shift)
{
    if (!is_number(f, shift->args[1]))
        return NONE;
    return (uint32_t)inst_at(f, shift->args[1])->bits & (type_width(shift->type) - 1);
}

/* ---- Rotations ------------------------------------------------------------------------------ */

/* A count without the mask that the shift applies anyway. */
static ref bare_count(const struct func *f, ref count, unsigned width)
{
    const struct inst *inst = inst_at(f, count);
    bool masked = inst->op == OP_AND && is_number(f, inst->args[1]) &&
                  (~inst_at(f, inst->args[1])->bits & (width - 1)) == 0;
    return masked ? inst->args[0] : count;
}

/* Whether `a` is minus `b`, modulo the width. */
static bool is_negation(const struct func *f, ref a, ref b, unsigned width)
{
    int64_t offset;
    const struct inst *inst = inst_at(f, strip_offset(f, a, TYPE_W, &offset));
    if (inst->op == OP_SUB && is_number(f, inst->args[0]))
        return bare_count(f, inst->args[1], width) == b &&
               (inst_at(f, inst->args[0])->bits + (uint64_t)offset) % width == 0;
    return inst->op == OP_NEG && bare_count(f, inst->args[0], width) == b && offset % width == 0;
}

/* The word that `r` extends with zeros, or else `r`. */
static ref bare_word(const struct func *f, ref r)
{
    const struct inst *inst = inst_at(f, r);
    return inst->op == OP_EXT && inst->sub == ACCESS_UW ? inst->args[0] : r;
}

/* Whether the two shifts of `r` move the low `width` bits of a value all the way round. */
static bool counts_add_up(const struct func *f, ref r, const struct inst *left,
                          const struct inst *right, unsigned width)
{
    if (is_number(f, left->args[1]) && is_number(f, right->args[1]))
        return shift_count(f, left) + shift_count(f, right) == width;
    ref up = bare_count(f, left->args[1], width), down = bare_count(f, right->args[1], width);
    /* With a count of 0 the two halves overlap, which only an or forgives. */
    return inst_at(f, r)->op == OP_OR &&
           (is_negation(f, up, down, width) || is_negation(f, down, up, width));
}

/* Whether the low word of a shift is that of the same shift of a word. */
static bool shifts_as_word(const struct func *f, const struct inst *shift)
{
    return shift->type == TYPE_W ||
           (ph_possible_bits(f, shift->args[1], TYPE_W) < 32 &&
            (shift->op == OP_SHL || ph_possible_bits(f, shift->args[0], TYPE_L) <= UINT32_MAX));
}

/* Portable C often rotates a word in an unsigned long, and masks the halves. */
static ref match_rotation(struct func *f, ref r)
{
    const struct inst inst = *inst_at(f, r);
    const struct inst *left = inst_at(f, bare_word(f, inst.args[0]));
    const struct inst *right = inst_at(f, bare_word(f, inst.args[1]));
    if (left->op == OP_SHR)
        SWAP(const struct inst *, left, right);
    if (left->op != OP_SHL || right->op != OP_SHR ||
        bare_word(f, left->args[0]) != bare_word(f, right->args[0]))
        return 0;
    bool is_long = inst.type == TYPE_L && inst_at(f, inst.args[0])->op != OP_EXT &&
                   inst_at(f, inst.args[1])->op != OP_EXT;
    unsigned width = is_long ? 64 : 32;
    bool shifts_one_value = is_long ? left->args[0] == right->args[0]
                                    : shifts_as_word(f, left) && shifts_as_word(f, right) &&
                                          ph_possible_bits(f, r, inst.type) <= UINT32_MAX;
    if (!shifts_one_value || !counts_add_up(f, r, left, right, width))
        return 0;
    struct builder at = folding_before(f, r);
    ref rotated = build_binary(at, OP_ROTR, is_long ? TYPE_L : TYPE_W, left->args[0],
                               bare_count(f, right->args[1], width));
    return is_long ? rotated : build_extend(at, inst.type, ACCESS_UW, rotated);
}

/* ---- Bytes ---------------------------------------------------------------------------------- */

static bool trace(struct tracer *t, ref r, unsigned size, struct bytes *bytes);

/* The low `size` bytes are the source's from `first`, and the others are zero. */
static struct bytes run_of_bytes(int64_t first, unsigned size)
{
    struct bytes bytes;
    for (unsigned i = 0; i < 8; i++)
        bytes.at[i] = (int8_t)(i < size ? first + i : ZERO_BYTE);
    return bytes;
}

static bool trace_load(struct tracer *t, ref r, unsigned size, struct bytes *bytes)
{
    const struct inst *load = inst_at(t->f, r);
    int64_t offset = (int32_t)load->args[2];
    if (!t->source) {
        t->source = load->args[0];
        t->offset = offset;
    }
    offset -= t->offset;
    bool extends_sign = is_signed(load->sub) && access_size(load->sub) < size;
    if (load->args[0] != t->source || offset < -MOST_OFFSET || offset > MOST_OFFSET ||
        extends_sign || t->num_loads == MOST_LOADS)
        return false;
    t->loads[t->num_loads++] = r;
    *bytes = run_of_bytes(offset, MIN(size, access_size(load->sub)));
    return true;
}

static bool trace_union(struct tracer *t, const struct inst *inst, unsigned size,
                        struct bytes *bytes)
{
    struct bytes other;
    if (!trace(t, inst->args[0], size, bytes) || !trace(t, inst->args[1], size, &other))
        return false;
    for (unsigned i = 0; i < size; i++) {
        if (bytes->at[i] == ZERO_BYTE)
            bytes->at[i] = other.at[i];
        else if (other.at[i] != ZERO_BYTE)
            return false;
    }
    return true;
}

/* For a shift, rotation or byte swap. */
static bool trace_shuffle(struct tracer *t, const struct inst *inst, unsigned size,
                          struct bytes *bytes)
{
    unsigned width = type_size(inst->type);
    unsigned count = inst->op == OP_BSWAP ? 0 : shift_count(t->f, inst) / 8;
    struct bytes old;
    if (!trace(t, inst->args[0], inst->op == OP_SHL ? size - MIN(count, size) : width, &old))
        return false;
    *bytes = run_of_bytes(0, 0);
    for (unsigned i = 0; i < size; i++) {
        unsigned from = inst->op == OP_SHL     ? i - count
                        : inst->op == OP_BSWAP ? width - 1 - i
                        : inst->op == OP_ROTR  ? (i + count) % width
                                               : i + count;
        if (from < width)
            bytes->at[i] = old.at[from];
    }
    return true;
}

static bool masks_whole_bytes(uint64_t mask)
{
    return (mask & 0x0101010101010101u) * 0xff == mask;
}

static bool trace_mask(struct tracer *t, const struct inst *inst, unsigned size,
                       struct bytes *bytes)
{
    uint64_t mask = inst_at(t->f, inst->args[1])->bits & low_bits(8 * size);
    if (!trace(t, inst->args[0], highest_bit(mask | 1) / 8 + 1, bytes))
        return false;
    for (unsigned i = 0; i < size; i++)
        if (!(mask >> 8 * i & 1))
            bytes->at[i] = ZERO_BYTE;
    return true;
}

/* Finds where the low `size` bytes of `r` come from, and calls the others zero. */
static bool trace(struct tracer *t, ref r, unsigned size, struct bytes *bytes)
{
    const struct func *f = t->f;
    const struct inst *inst = inst_at(f, r);
    if (++t->steps > MOST_STEPS)
        return false;
    switch (r == t->source && !t->in_memory ? OP_NOP : inst->op) {
    case OP_OR:
    case OP_XOR:
    case OP_ADD:
        return trace_union(t, inst, size, bytes);
    case OP_SHL:
    case OP_SHR:
    case OP_ROTR:
        return shift_count(f, inst) % 8 == 0 && trace_shuffle(t, inst, size, bytes);
    case OP_BSWAP:
        return trace_shuffle(t, inst, size, bytes);
    case OP_AND:
        return is_number(f, inst->args[1]) && masks_whole_bytes(inst_at(f, inst->args[1])->bits) &&
               trace_mask(t, inst, size, bytes);
    case OP_EXT:
        /* A sign that is 0 extends as zeros do. */
        if (is_signed(inst->sub) && access_size(inst->sub) < size &&
            ph_possible_bits(f, inst->args[0], TYPE_W) >> (8 * access_size(inst->sub) - 1) & 1)
            return false;
        return trace(t, inst->args[0], MIN(size, access_size(inst->sub)), bytes);
    case OP_LOAD:
        return t->in_memory && trace_load(t, r, size, bytes);
    case OP_NOP:
        *bytes = run_of_bytes(0, size);
        return true;
    default:
        return false;
    }
}

/* The earliest of the loads, if they are all shortly before `r` with no write between them. */
static ref earliest_load(const struct tracer *t, ref r)
{
    unsigned found = 0;
    for (unsigned i = 0; i < MOST_DISTANCE && r; i++, r = inst_at(t->f, r)->prev) {
        if (found && op_is(inst_at(t->f, r)->op, WRITES))
            return 0;
        for (unsigned j = 0; j < t->num_loads; j++)
            found += t->loads[j] == r;
        if (found == t->num_loads)
            return r;
    }
    return 0;
}

/* The low `size` bytes are a run of the source's, upwards or downwards; the others are zero. */
struct run {
    unsigned size; /* 0 if they are not */
    int first;     /* the lowest in the source */
    bool reversed;
};

static struct run find_run(const struct bytes *bytes)
{
    struct run run = {.size = 8};
    while (run.size && bytes->at[run.size - 1] == ZERO_BYTE)
        run.size--;
    if (run.size < 2 || !is_power_of_two(run.size))
        return (struct run){0};
    run.reversed = bytes->at[0] > bytes->at[1];
    run.first = (int)bytes->at[run.reversed ? run.size - 1 : 0];
    for (unsigned i = 0; i < run.size; i++)
        if (bytes->at[run.reversed ? run.size - 1 - i : i] != run.first + (int)i)
            return (struct run){0};
    return run;
}

/* The low `size` bytes of `value`, reversed and extended with zeros. */
static ref build_reversal(struct func *f, ref before, enum type type, ref value, unsigned size)
{
    struct builder at = folding_before(f, before);
    value = build_unary(at, OP_BSWAP, integer_type(size), 0, 0, value);
    if (size == 2)
        value = build_with_const(at, OP_SHR, TYPE_W, value, 16);
    if (size < 8 && type == TYPE_L)
        value = build_extend(at, TYPE_L, ACCESS_UW, value);
    return value;
}

static ref match_load(struct func *f, ref r, const struct pass_context *context,
                      struct aliases *aliases)
{
    enum type type = inst_at(f, r)->type;
    struct tracer t = {.f = f, .in_memory = true};
    struct bytes bytes;
    if (!trace(&t, r, type_size(type), &bytes) || t.num_loads < 2)
        return 0;
    struct run run = find_run(&bytes);
    int64_t offset = t.offset + run.first;
    if (!run.size || (run.reversed && !(context->features & HAS_BSWAP)) ||
        offset != (int32_t)offset)
        return 0;
    ref earliest = earliest_load(&t, r);
    if (!earliest)
        return 0;
    for (unsigned i = 0; i < t.num_loads; i++)
        if (!ph_is_plain_access(aliases, f, context, t.loads[i]))
            return 0;
    struct inst load = *inst_at(f, earliest);
    load.type = (uint8_t)type;
    load.sub = widest_access(run.size);
    load.args[2] = (uint32_t)offset;
    ref value = build(placed(builder_before(f, earliest), load.place), load);
    return run.reversed ? build_reversal(f, r, type, value, run.size) : value;
}

static ref match_swap(struct func *f, ref r)
{
    /* Any of the values that the first operands lead down to may be the one that is swapped. */
    enum type type = inst_at(f, r)->type;
    ref source = inst_at(f, r)->args[0];
    for (unsigned i = 0; i < MOST_LOADS + 2; i++) {
        unsigned op = inst_at(f, source)->op;
        if (op != OP_OR && op != OP_SHL && op != OP_SHR && op != OP_AND && op != OP_ROTR &&
            op != OP_EXT)
            break;
        bool is_term = op != OP_OR;
        source = inst_at(f, source)->args[0];
        struct tracer t = {.f = f, .source = source};
        struct bytes bytes;
        if (!is_term || !trace(&t, r, type_size(type), &bytes))
            continue;
        struct run run = find_run(&bytes);
        if (run.size && run.reversed && run.first == 0)
            return build_reversal(f, r, type, source, run.size);
    }
    return 0;
}

static inline bool moves_bits(const struct func *f, ref r)
{
    const struct inst *inst = inst_at(f, r);
    if (inst->op == OP_AND || inst->op == OP_EXT)
        inst = inst_at(f, inst->args[0]);
    return inst->op == OP_SHL || inst->op == OP_SHR;
}

static ref match(struct func *f, ref r, const struct pass_context *context, struct aliases *aliases)
{
    unsigned features = context->features;
    ref value = features & HAS_ROTATE ? match_rotation(f, r) : 0;
    if (!value && (features & HAS_UNALIGNED_ACCESS))
        value = match_load(f, r, context, aliases);
    if (!value && (features & HAS_BSWAP) && inst_at(f, r)->op == OP_OR)
        value = match_swap(f, r);
    return value;
}

static inline bool may_match(const struct func *f, const struct inst *inst)
{
    if (inst->op != OP_OR && inst->op != OP_XOR && inst->op != OP_ADD)
        return false;
    if (inst->op == OP_OR)
        return true;
    /* Most sums of shifts are addresses. */
    if (inst->op == OP_ADD && inst->type == TYPE_L && !moves_bits(f, inst->args[0]))
        return false;
    return moves_bits(f, inst->args[0]) || moves_bits(f, inst->args[1]);
}

unsigned ph_match_idioms(struct func *f, const struct pass_context *context)
{
    struct aliases aliases = {0};
    bool changed = false;
    for (block_index block = f->blocks.count; block-- > 0;) {
        for (ref r = block_at(f, block)->last; r; r = inst_at(f, r)->prev) {
            ref value = may_match(f, inst_at(f, r)) ? match(f, r, context, &aliases) : 0;
            if (value) {
                become_copy(f, r, value);
                changed = true;
            }
        }
    }
    return changed ? CLEANUP_SWEEP : 0;
}
