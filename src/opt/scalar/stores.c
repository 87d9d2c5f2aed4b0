/* Store merging: narrow stores of neighbouring bytes become one wide store.
 *
 * Needs:   a target with unaligned access.
 * Ensures: the same bytes of plain memory are written, and nothing that touches memory came between
 *          the stores. Memory is little-endian.
 * Method:  gather each run of stores of one size through one base, and look in it for neighbours
 *          that write numbers, or the parts of one value in either order. */
#include "ir/build.h"
#include "ir/debug/variables.h"
#include "opt/analysis/alias.h"
#include "opt/passes.h"

enum { MOST_IN_RUN = 16 };

/* A store of the bits of `source` from `shift` up; or, if `source` is 0, of `number`. */
struct part {
    ref store, source;
    unsigned shift;
    int64_t offset;
    uint64_t number;
};

struct run {
    struct func *f;
    const struct pass_context *context;
    struct aliases aliases; /* worked out when first needed */
    ref base, last;
    unsigned size, count;           /* of each store, and of the stores */
    struct part parts[MOST_IN_RUN]; /* by offset; no two overlap */
    bool changed;
};

static struct part read_part(const struct func *f, ref store)
{
    const struct inst *inst = inst_at(f, store), *value = inst_at(f, inst->args[1]);
    struct part part = {.store = store, .source = inst->args[1], .offset = (int32_t)inst->args[2]};
    unsigned num_bits = 8 * access_size(inst->sub);
    if (value->op == OP_CONST) {
        part.source = 0;
        part.number = value->bits & low_bits(num_bits);
    } else if ((value->op == OP_SHR || value->op == OP_SAR) &&
               inst_at(f, value->args[1])->op == OP_CONST &&
               inst_at(f, value->args[1])->bits <= type_width(value->type) - num_bits) {
        part.source = value->args[0];
        part.shift = (unsigned)inst_at(f, value->args[1])->bits;
    }
    return part;
}

/* Whether `count` neighbouring parts have one source, and shifts that go up by `step`. */
static bool in_step(const struct part *parts, unsigned count, int step)
{
    for (unsigned i = 1; i < count; i++)
        if (parts[i].source != parts[0].source ||
            (parts[i].source && parts[i].shift != parts[i - 1].shift + (unsigned)step))
            return false;
    return true;
}

/* The value that `count` neighbouring parts store together, or 0. */
static ref join_parts(const struct run *run, const struct part *parts, unsigned count)
{
    struct func *f = run->f;
    unsigned num_bits = 8 * run->size, total = num_bits * count;
    bool reversed = !in_step(parts, count, (int)num_bits);
    if (reversed && (run->size > 1 || total == 16 || !(run->context->features & HAS_BSWAP) ||
                     !in_step(parts, count, -8)))
        return 0;
    if (!parts->source) {
        uint64_t number = 0;
        for (unsigned i = 0; i < count; i++)
            number |= parts[i].number << num_bits * i;
        /* A long that is no immediate takes as many instructions as its halves. */
        bool is_short = total < 64 || (int64_t)number == (int32_t)number;
        return is_short ? ph_const(f, integer_type(total / 8), number) : 0;
    }
    unsigned shift = parts[reversed ? count - 1 : 0].shift;
    struct builder at = folding_before(f, run->last);
    ref value =
        build_with_const(at, OP_SHR, shift + total > 32 ? TYPE_L : TYPE_W, parts->source, shift);
    if (reversed)
        value = build_unary(at, OP_BSWAP, integer_type(total / 8), 0, 0, value);
    return value;
}

/* Merges as many parts as it can from `first`, and returns how many it dealt with. */
static unsigned merge_from(struct run *run, unsigned first)
{
    struct func *f = run->f;
    const struct part *parts = run->parts + first;
    for (unsigned count = 8 / run->size; count > 1; count /= 2) {
        if (first + count > run->count ||
            parts[count - 1].offset - parts->offset != (count - 1) * run->size)
            continue;
        ref value = join_parts(run, parts, count);
        if (!value)
            continue;
        unsigned size = count * run->size;
        struct inst store = *inst_at(f, parts->store);
        store.sub = widest_access(size);
        store.args[1] = value;
        build(placed(builder_before(f, run->last), store.place), store);
        for (unsigned i = 0; i < count; i++) {
            if (UNLIKELY(f->debug))
                ph_doubt_memory(f, parts[i].store, inst_at(f, run->last)->prev);
            ph_inst_remove(f, parts[i].store);
        }
        run->changed = true;
        return count;
    }
    return 1;
}

static bool is_plain_run(struct run *run)
{
    for (unsigned i = 0; i < run->count; i++)
        if (!ph_is_plain_access(&run->aliases, run->f, run->context, run->parts[i].store))
            return false;
    return true;
}

/* The merged stores go before `end`. */
static void finish_run(struct run *run, ref end)
{
    run->last = end;
    if (run->count > 1 && is_plain_run(run))
        for (unsigned first = 0; first + 1 < run->count;)
            first += merge_from(run, first);
    run->count = 0;
}

/* Returns whether the store could join the run. */
static bool add_to_run(struct run *run, ref store)
{
    const struct inst *inst = inst_at(run->f, store);
    if (run->count == 0) {
        run->base = inst->args[0];
        run->size = access_size(inst->sub);
    }
    if (run->count == MOST_IN_RUN || inst->args[0] != run->base ||
        access_size(inst->sub) != run->size)
        return false;
    struct part part = read_part(run->f, store), *parts = run->parts;
    unsigned at = run->count;
    while (at > 0 && parts[at - 1].offset >= part.offset + run->size)
        at--;
    if (at > 0 && parts[at - 1].offset + run->size > part.offset)
        return false;
    memmove(parts + at + 1, parts + at, (run->count++ - at) * sizeof *parts);
    parts[at] = part;
    return true;
}

unsigned ph_merge_stores(struct func *f, const struct pass_context *context)
{
    if (!(context->features & HAS_UNALIGNED_ACCESS))
        return 0;
    struct run run;
    run.f = f;
    run.context = context;
    run.aliases = (struct aliases){0};
    run.count = 0;
    run.changed = false;
    for (block_index block = 0; block < f->blocks.count; block++) {
        FOR_INSTS (r, f, block) {
            const struct inst *inst = inst_at(f, r);
            if (inst->op == OP_STORE && is_narrow(inst->sub)) {
                if (!add_to_run(&run, r)) {
                    finish_run(&run, r);
                    add_to_run(&run, r);
                }
            } else if (run.count &&
                       (op_is(inst->op, READS | WRITES | ENDS) || !may_move(f, inst))) {
                finish_run(&run, r);
            }
        }
    }
    return run.changed ? CLEANUP_SWEEP : 0;
}
