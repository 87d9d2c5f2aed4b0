/* What selection needs to know before it starts.
 *
 * Ensures: each instruction has its use count, kinds of use, and position. Where a constant is
 *          added to a phi, that happens as late in its block as it can.
 * Method:  one walk. Such a step is how a loop advances, as in `*p++`; while the old value is still
 *          needed, the new one cannot take its register, and the back edge needs a move. */
#include "mach/select/survey.h"

#include "ir/debug/variables.h"
#include "ir/pointers.h"
#include "mach/select/balance.h"

/* Outside loops, a block needs this many links of chains to be worth balancing. */
enum { MANY_LINKS = 8 };

struct survey {
    struct selector *s;
    struct usage here; /* the position of the next instruction */
    bool orders_traps, has_collector;
    uint32_t num_insts, num_stretches;
    uint32_t *last_stretch;   /* by block */
    uint32_t num_links;       /* in this block: operations on the result of one like them */
    index_vec chained;        /* the blocks to balance */
    index_vec sinking;        /* in this block; some may have landed */
    uint32_t num_before_call; /* of those */
};

static void land(struct survey *survey, ref step, ref before)
{
    struct selector *s = survey->s;
    s->usage[step].flags &= ~SINKING;
    take_position(&s->usage[step], &survey->here);
    ph_inst_unlink(s->f, step);
    ph_inst_insert(s->f, before, step);
    if (UNLIKELY(s->f->debug))
        ph_doubt_memory(s->f, step, step);
}

static inline void count_use(struct survey *survey, struct usage *usage, ref user, ref r,
                             unsigned flags)
{
    usage[r].count++;
    usage[r].flags |= flags;
    if (UNLIKELY(usage[r].flags & SINKING))
        land(survey, r, user);
}

static void survey_call(struct selector *s, const struct inst *call)
{
    const struct func *f = s->f;
    const struct signature *signature = &f->signatures.at[call->signature];
    struct frame *frame = &s->m->frame;
    s->m->loop_calls[s->m->flow->loop_of[call->block]] += block_at(f, call->block)->frequency;
    frame->outgoing_size = MAX(frame->outgoing_size, signature->stack_size);
    for (uint32_t i = 0; signature->stack_size && i < signature->num_params; i++) {
        const struct passing *passing = &f->passings.at[signature->first + i];
        if (passing->kind == PASS_AGGREGATE) {
            uint32_t align = f->module->aggregates.at[passing->aggregate].align;
            frame->outgoing_align = MAX(frame->outgoing_align, align);
        } else if (passing->home == HOME_STACK) {
            frame->outgoing_align = MAX(frame->outgoing_align, size_of_passed_vector(*passing));
        }
    }
}

static void survey_arithmetic(struct survey *survey, ref r, const struct inst *inst)
{
    struct selector *s = survey->s;
    unsigned left = s->insts[inst->args[0]].op, right = s->insts[inst->args[1]].op;
    if (right != OP_CONST) {
        survey->num_links += (left == inst->op || right == inst->op) && is_associative(inst);
    } else if (left == OP_PHI && op_is(inst->op, ADDS) && !shows_all_memory(s->m)) {
        s->usage[inst->args[0]].flags |= STEPS;
        s->usage[r].flags |= SINKING;
        VEC_PUSH(s->arena, survey->sinking, r);
    }
}

/* A collector must find the pointer that a step makes, and not only the one before it. */
static void land_pointers(struct survey *survey, ref call)
{
    const struct selector *s = survey->s;
    while (survey->num_before_call < survey->sinking.count) {
        ref step = survey->sinking.at[survey->num_before_call++];
        if (s->usage[step].flags & SINKING && s->insts[step].type == TYPE_L)
            land(survey, step, call);
    }
}

/* For a phi, a call or a return. */
static void survey_list(struct survey *survey, ref r, const struct inst *inst)
{
    struct selector *s = survey->s;
    unsigned flags = inst->op == OP_PHI ? USED_AS_DATA | USED_BY_PHI : USED_AS_DATA;
    if (inst->op == OP_CALL)
        survey_call(s, inst);
    else if (inst->op == OP_PHI && inst->type == TYPE_W)
        VEC_PUSH(s->arena, s->word_phis, r);
    const ref *operand = s->f->pool.at + inst->first;
    for (const ref *end = operand + inst->count; operand != end; operand++)
        count_use(survey, s->usage, r, *operand, flags);
}

/* A block goes on with the stretch in which all its predecessors end. */
static uint32_t first_stretch(struct survey *survey, block_index block)
{
    const struct flow *flow = survey->s->m->flow;
    const struct block *joined = block_at(survey->s->f, block);
    uint32_t stretch = survey->last_stretch[flow->idom[block]];
    for (uint32_t i = 0; i < joined->preds.count; i++)
        if (survey->last_stretch[joined->preds.at[i].block] != stretch)
            return ++survey->num_stretches;
    return stretch;
}

static void pass_trap(struct survey *survey)
{
    survey->here.epoch += ++survey->here.traps == 0;
}

/* Gives a position to an instruction that writes or may trap. That of a load is after its own
 * trap, and any other's is before, so that a division can fold a load. */
static void survey_effect(struct survey *survey, ref r, const struct inst *inst)
{
    struct selector *s = survey->s;
    bool collects = inst->op == OP_CALL && survey->has_collector;
    if (collects)
        land_pointers(survey, r);
    if (inst->op == OP_LOAD && !is_plain_memory(s, inst))
        pass_trap(survey);
    if (inst->op == OP_STORE)
        s->usage[inst->args[0]].stored |= offset_bit(inst);
    /* One instruction cannot fault on the lines of both. */
    if (op_is(inst->op, DIVIDES) && keeps_backtraces(s->f->module))
        survey->here.epoch++;
    take_position(&s->usage[r], &survey->here);
    if (op_is(inst->op, WRITES))
        survey->here.epoch++;
    else if (inst->op != OP_LOAD && survey->orders_traps && !is_float(inst->type))
        pass_trap(survey);
    if (collects)
        survey->here.stretch = ++survey->num_stretches;
}

static void survey_block(struct survey *survey, block_index block)
{
    struct selector *s = survey->s;
    const struct func *f = s->f;
    const struct inst *insts = s->insts;
    struct usage *usage = s->usage;
    survey->here.epoch++;
    if (survey->has_collector && block != 0)
        survey->here.stretch = first_stretch(survey, block);
    for (ref r = block_at(f, block)->first; r; r = insts[r].next, survey->num_insts++) {
        const struct inst *inst = &insts[r];
        unsigned op = inst->op, count = ph_ops[op].operands;
        if (count == LIST) {
            survey_list(survey, r, inst);
        } else if (count) {
            count_use(survey, usage, r, inst->args[0],
                      op == OP_LOAD || op == OP_STORE ? 0 : USED_AS_DATA);
            if (count > 1) {
                count_use(survey, usage, r, inst->args[1], USED_AS_DATA);
                if (count > 2)
                    count_use(survey, usage, r, inst->args[2], USED_AS_DATA);
                else if (op_is(op, ASSOCIATES | ADDS))
                    survey_arithmetic(survey, r, inst);
            } else if (UNLIKELY(op == OP_ALLOC)) {
                s->m->frame.has_pointer = true;
            } else if (UNLIKELY(op == OP_IJMP)) {
                s->jumps_indirectly = true;
            }
        }
        if (op_is(op, WRITES | MAY_TRAP))
            survey_effect(survey, r, inst);
        else
            take_position(&usage[r], &survey->here);
    }
    if (survey->has_collector)
        survey->last_stretch[block] = survey->here.stretch;
    for (uint32_t i = 0; i < survey->sinking.count; i++)
        if (s->usage[survey->sinking.at[i]].flags & SINKING)
            land(survey, survey->sinking.at[i], block_at(f, block)->last);
    if (survey->num_links >= (s->m->flow->loop_of[block] ? 1 : MANY_LINKS))
        VEC_PUSH(s->arena, survey->chained, block);
    survey->sinking.count = survey->num_before_call = survey->num_links = 0;
}

uint32_t ph_survey(struct selector *s)
{
    const struct flow *flow = s->m->flow;
    struct frame *frame = &s->m->frame;
    struct survey survey = {.s = s,
                            .orders_traps = !func_promises(s->f, PROMISE_PLAIN_MEMORY),
                            .has_collector = may_collect(s->f)};
    if (survey.has_collector)
        survey.last_stretch = NEW_NONE(s->arena, uint32_t, s->f->blocks.count);
    s->usage = NEW_ZEROED(s->arena, struct usage, s->f->insts.count);
    s->m->loop_calls = NEW_ZEROED(s->arena, float, flow->num_loops);
    frame->outgoing_align = s->m->abi->stack_align;
    for (uint32_t i = 0; i < flow->num_reached; i++)
        survey_block(&survey, flow->order[i]);
    if (survey.chained.count && s->m->options.level > 0)
        ph_balance_chains(s, &survey.chained);
    for (uint32_t loop = flow->num_loops - 1; loop > 0; loop--)
        s->m->loop_calls[flow->loops[loop].parent] += s->m->loop_calls[loop];
    frame->outgoing_size = (uint32_t)align_up(frame->outgoing_size, frame->outgoing_align);
    frame->has_pointer |= frame->outgoing_align > s->m->abi->stack_align;
    frame->is_variadic = s->f->signatures.at[0].num_named != NONE;
    return survey.num_insts;
}
