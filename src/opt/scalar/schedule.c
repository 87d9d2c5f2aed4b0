/* Scheduling: where a block holds more values than there are registers, those with one use are
 * computed just before it.
 *
 *     %p =l mul %a, %b            %p =l mul %a, %b
 *     %q =l mul %a, %c            %s =l add %x, %p
 *     ...                    →    ...
 *     %s =l add %x, %p            %q =l mul %a, %c
 *     %t =l add %y, %q            %t =l add %y, %q
 *
 * Needs:   no unused value, which would count as a use.
 * Ensures: nothing leaves its block or passes a call. What has an effect or may trap stays put.
 * Method:  such values form trees, which are written out with the operand that needs the most
 *          registers first (Sethi and Ullman, 1970). That keeps the leaves alive for longer, so the
 *          new order is taken only if it has much less pressure than the old. */
#include "ir/edit.h"
#include "ir/values.h"
#include "opt/passes.h"

enum { LEAST_SIZE = 48 /* of a block that is examined */ };

/* Of the excess pressure, what a new order may leave. */
#define MOST_LEFT 0.75f

struct value {
    uint32_t uses_left; /* while pressure is measured: those in the block that lie ahead */
    uint32_t stretch;   /* between two calls, in which it stands */
    uint8_t need;       /* the registers that its tree takes */
    bool outlives;      /* the block that is being measured, which defines it */
    bool is_deferred;   /* it goes with its user */
};

struct scheduler {
    struct func *f;
    const struct pass_context *context;
    const uint32_t *uses;
    struct value *values; /* by instruction */
    block_index block;
    index_vec order, stack;
};

static bool is_in_float_class(const struct inst *inst)
{
    return is_float(inst->type) || is_vector(inst->type);
}

static bool takes_register(const struct inst *inst)
{
    return inst->type != TYPE_VOID && inst->op != OP_SLOT && !op_is(inst->op, FLOATING);
}

/* Counts the uses in the block, and the values that come into it for them. */
static void count_uses_in_block(const struct scheduler *s, int64_t pressure[2])
{
    for (uint32_t i = 0; i < s->order.count; i++) {
        FOR_OPERANDS (operand, s->f, inst_at(s->f, s->order.at[i])) {
            const struct inst *inst = inst_at(s->f, *operand);
            bool comes_in = inst->block != s->block || inst->op == OP_PHI;
            if (s->values[*operand].uses_left++ == 0 && comes_in && takes_register(inst))
                pressure[is_in_float_class(inst)]++;
        }
    }
}

/* Over the instructions of `order`, the sum of the live values that find no register. What comes
 * into the block is taken to die at its last use there. */
static uint64_t excess_pressure(const struct scheduler *s)
{
    const phial_ra_class *classes = s->context->classes;
    int64_t pressure[2] = {-(int64_t)classes[0].num_order, -(int64_t)classes[1].num_order};
    uint64_t excess = 0;
    count_uses_in_block(s, pressure);
    for (uint32_t i = 0; i < s->order.count; i++) {
        ref r = s->order.at[i];
        struct inst *inst = inst_at(s->f, r);
        FOR_OPERANDS (operand, s->f, inst) {
            struct value *value = &s->values[*operand];
            if (--value->uses_left == 0 && !value->outlives &&
                takes_register(inst_at(s->f, *operand)))
                pressure[is_in_float_class(inst_at(s->f, *operand))]--;
        }
        s->values[r].outlives = s->values[r].uses_left < s->uses[r];
        pressure[is_in_float_class(inst)] += takes_register(inst);
        excess += (uint64_t)(MAX(pressure[0], 0) + MAX(pressure[1], 0));
    }
    for (uint32_t i = 0; i < s->order.count; i++)
        s->values[s->order.at[i]].outlives = false;
    return excess;
}

/* A test for overflow stays beside its arithmetic, whose flags it reads. */
static bool can_defer(const struct scheduler *s, ref r, ref user)
{
    const struct inst *inst = inst_at(s->f, r);
    return s->uses[r] == 1 && inst->block == s->block && op_is(inst->op, PURE) &&
           inst->op != OP_OVERFLOW && !may_trap(s->f, inst) &&
           s->values[r].stretch == s->values[user].stretch;
}

static void find_trees(const struct scheduler *s)
{
    uint32_t stretch = 0;
    for (uint32_t i = 0; i < s->order.count; i++) {
        ref r = s->order.at[i];
        struct inst *inst = inst_at(s->f, r);
        struct value *value = &s->values[r];
        value->stretch = stretch;
        FOR_OPERANDS (operand, s->f, inst) {
            if (!can_defer(s, *operand, r))
                continue;
            uint8_t need = MAX(s->values[*operand].need, 1);
            s->values[*operand].is_deferred = true;
            value->need = need == value->need ? need + 1 : MAX(need, value->need);
        }
        stretch += inst->op == OP_CALL;
    }
}

/* The neediest lies deepest, and so comes out last. */
static void push_deferred_operands(struct scheduler *s, ref r)
{
    uint32_t first = s->stack.count;
    FOR_OPERANDS (operand, s->f, inst_at(s->f, r)) {
        if (!s->values[*operand].is_deferred)
            continue;
        VEC_PUSH(s->context->scratch, s->stack, *operand);
        if (s->values[*operand].need > s->values[s->stack.at[first]].need)
            SWAP(ref, s->stack.at[first], VEC_LAST(s->stack));
    }
}

/* Fills `order` from its end. */
static void order_by_trees(struct scheduler *s)
{
    uint32_t left = s->order.count;
    for (ref root = block_at(s->f, s->block)->last; left; root = inst_at(s->f, root)->prev) {
        if (!s->values[root].is_deferred)
            VEC_PUSH(s->context->scratch, s->stack, root);
        while (s->stack.count) {
            ref r = s->order.at[--left] = VEC_POP(s->stack);
            push_deferred_operands(s, r);
        }
    }
}

static void schedule_block(struct scheduler *s)
{
    s->order.count = 0;
    FOR_INSTS (r, s->f, s->block)
        if (inst_at(s->f, r)->op != OP_PHI)
            VEC_PUSH(s->context->scratch, s->order, r);
    uint64_t excess = excess_pressure(s);
    if (excess < s->order.count)
        return;
    find_trees(s);
    order_by_trees(s);
    if ((float)excess_pressure(s) > MOST_LEFT * (float)excess)
        return;
    for (uint32_t i = s->order.count; i-- > 0;)
        if (s->values[s->order.at[i]].is_deferred)
            move_before(s->f, s->order.at[i + 1], s->order.at[i]);
}

unsigned ph_schedule(struct func *f, const struct pass_context *context)
{
    struct scheduler s = {.f = f, .context = context};
    for (; f->insts.count > LEAST_SIZE && s.block < f->blocks.count; s.block++) {
        if (body_size(f, s.block, LEAST_SIZE) < LEAST_SIZE)
            continue;
        if (!s.uses) {
            s.uses = ph_count_uses(f, context->scratch);
            s.values = NEW_ZEROED(context->scratch, struct value, f->insts.count);
        }
        schedule_block(&s);
    }
    return 0;
}
