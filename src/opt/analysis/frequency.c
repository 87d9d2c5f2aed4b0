/* Estimating how often each block runs.
 *
 * Ensures: as frequency.h says.
 * Method:  each edge of a branch starts with a weight of 1, which every sign that it is rarely
 *          taken lowers (after Ball and Larus, 1993). A branch that was counted or hinted has
 *          weights of its own. The weights are then propagated. */
#include "opt/analysis/frequency.h"

#include <float.h>

#include "graph/frequency.h"
#include "ir/exceptions.h"
#include "ir/weights.h"
#include "opt/analysis/branch.h"
#include "opt/passes.h"

/* The factors by which the signs lower a weight. */
#define ENDS_IN_TRAP 0.0005f
#define LEAVES_LOOP 0.08f
#define LEAVES_BY_ONE_OF_SEVERAL 0.24f /* shared among the exits */
#define SKIPS_LOOP 0.5f
#define RETURNS_FAILURE 0.25f
#define RETURNS_EARLY 0.6f
#define GIVES_CONSTANT 0.5f
#define MAKES_CALL 0.4f
#define SKIPS_LOADS 0.65f
#define IS_DETOUR 0.55f
#define JOINS_EARLIER_TEST 0.4f
#define SKIPS_MOST 0.45f
#define IS_NULL 0.55f
#define IS_NUMBER 0.75f
#define IS_NUMBER_IN_LOOP 0.42f
#define HAS_FLAG 0.6f
#define IS_BEYOND_ASCII 0.05f
#define IS_EQUAL 0.5f
#define IS_NEGATIVE 0.4f
#define IS_GREATER 0.5f
#define SUM_IS_GREATER 0.3f
#define IS_LARGE 0.25f
#define IS_NOT_A_NUMBER 0.002f
#define OVERFLOWS 0.002f
#define MISSES_TABLE 0.1f

#define LEAST_CHANCE 1e-12f

#define UNSEEN_REPEATS 4.0f /* of a loop that a profile never saw */

enum { LARGE_NUMBER = 100, MOST_RATIO = 10, MANY_BLOCKS = 30, MOST_PHIS_SEEN = 4 };

struct estimator {
    const struct func *f;
    const struct flow *flow;
    bool *doomed;    /* every path from the block leads to a trap or a cold call */
    bool *calls;     /* the block is the arm of a branch, and has a call */
    uint32_t *exits; /* by loop: the edges that leave it from its own blocks */
};

static bool is_landing_edge(const struct func *f, block_index from, uint32_t succ)
{
    return succ == SUCC_LANDED && ends_in_unwind(f, from);
}

static void survey_block(struct estimator *e, block_index b)
{
    const struct func *f = e->f;
    const struct block *block = block_at(f, b);
    bool doomed = terminator_of(f, b)->op != OP_RET;
    loop_index loop = e->flow->loop_of[b];
    for (uint32_t i = 0; i < block->succs.count; i++) {
        uint32_t succ = block->succs.at[i].block;
        doomed &= e->doomed[succ] || is_landing_edge(f, b, i);
        e->exits[loop] += loop && !e->doomed[succ] && !is_landing_edge(f, b, i) &&
                          !loop_contains(e->flow, loop, succ);
    }
    for (ref r = block->last; r && may_call(f); r = inst_at(f, r)->prev) {
        if (inst_at(f, r)->op == OP_CALL) {
            e->calls[b] = block->preds.count == 1;
            doomed |= (inst_at(f, r)->sub & CALL_COLD) != 0;
        }
    }
    e->doomed[b] = doomed;
}

/* The factor for an edge into a block that returns. */
static float weigh_return(const struct func *f, struct edge edge)
{
    const struct inst *last = terminator_of(f, edge.block);
    if (last->count != 1)
        return 1;
    ref value = f->pool.at[last->first];
    if (inst_at(f, value)->op == OP_PHI && inst_at(f, value)->block == edge.block)
        value = *phi_input(f, value, edge.index);
    const struct inst *result = inst_at(f, value);
    if (result->op != OP_CONST || is_float(result->type))
        return 1;
    bool fails = (int64_t)result->bits < 0 || (result->type == TYPE_L && result->bits == 0);
    return fails ? RETURNS_FAILURE : RETURNS_EARLY;
}

/* The factor for an edge that leads straight to a constant result, of the function or of a phi. */
static float weigh_result(const struct estimator *e, struct edge edge)
{
    const struct func *f = e->f;
    if (terminator_of(f, edge.block)->op == OP_JMP && block_at(f, edge.block)->preds.count == 1) {
        edge = target_of(f, (struct exit){edge.block, 0});
        if (!has_phis(f, edge.block))
            return 1;
    }
    if (terminator_of(f, edge.block)->op == OP_RET)
        return weigh_return(f, edge);
    unsigned seen = 0;
    FOR_PHIS (phi, f, edge.block) {
        if (seen++ == MOST_PHIS_SEEN)
            break;
        if (op_is(inst_at(f, *phi_input(f, phi, edge.index))->op, FLOATING))
            return is_loop_header(e->flow, edge.block) ? 1 : GIVES_CONSTANT;
    }
    return 1;
}

static bool is_one_bit(const struct func *f, ref r)
{
    const struct inst *inst = inst_at(f, r);
    return inst->op == OP_AND && inst_at(f, inst->args[1])->op == OP_CONST &&
           is_power_of_two(inst_at(f, inst->args[1])->bits);
}

/* Whether the bit `r` is the highest of a byte at a pointer. Text and short numbers have it clear.
 */
static bool is_top_of_byte(const struct func *f, ref r)
{
    const struct inst *masked = inst_at(f, inst_at(f, r)->args[0]);
    return inst_at(f, inst_at(f, r)->args[1])->bits == 0x80 && masked->op == OP_LOAD &&
           access_size(masked->sub) == 1;
}

static float weigh_test(const struct func *f, struct test test, bool is_in_loop)
{
    float greater = inst_at(f, test.left)->op == OP_ADD ? SUM_IS_GREATER : IS_GREATER;
    int64_t bound = test.type == TYPE_W ? (int32_t)test.bound : (int64_t)test.bound;
    switch (test.condition) {
    case COND_EQ:
        if (bound)
            return is_in_loop ? IS_NUMBER_IN_LOOP : IS_NUMBER;
        return test.right                                         ? IS_EQUAL
               : test.type == TYPE_L && !is_one_bit(f, test.left) ? IS_NULL
                                                                  : 1;
    case COND_NE:
        if (test.right || bound || !is_one_bit(f, test.left))
            return 1;
        return is_top_of_byte(f, test.left) ? IS_BEYOND_ASCII : HAS_FLAG;
    case COND_SLT:
    case COND_SLE:
        return !test.right && bound >= 0 && bound <= (test.condition == COND_SLT) ? IS_NEGATIVE : 1;
    case COND_SGT:
    case COND_SGE:
        return test.right ? greater : bound >= LARGE_NUMBER ? IS_LARGE : 1;
    case COND_UGT:
    case COND_UGE:
        return test.right ? greater : test.bound >= LARGE_NUMBER ? IS_LARGE : 1;
    default:
        return test.condition == COND_UNORDERED ? IS_NOT_A_NUMBER : 1;
    }
}

/* Whether `arm` is all of an `if` that has no `else`, and stores nothing. */
static bool is_detour(const struct func *f, block_index arm, block_index join)
{
    const struct block *block = block_at(f, arm);
    if (block->preds.count != 1 || block->succs.count != 1 || successor(f, arm, 0) != join)
        return false;
    FOR_INSTS (r, f, arm)
        if (inst_at(f, r)->op == OP_STORE)
            return false;
    return true;
}

/* The factor for an edge to `target`, by how that lies to where the branch's `other` edge goes. */
static float weigh_shape(const struct estimator *e, block_index target, block_index other)
{
    const struct block *own = block_at(e->f, target), *rival = block_at(e->f, other);
    if (rival->preds.count != 1)
        return is_detour(e->f, target, other) ? IS_DETOUR : 1;
    if (own->preds.count == 1)
        return e->flow->dom_size[other] / MOST_RATIO >= e->flow->dom_size[target] ? SKIPS_MOST : 1;
    return e->flow->dom_size[other] >= MANY_BLOCKS ? SKIPS_MOST : 1;
}

/* Whether the test before `block` goes to `target` too, as in an && or an ||. */
static bool joins_earlier_test(const struct func *f, block_index block, block_index target)
{
    if (block_at(f, block)->preds.count != 1)
        return false;
    struct exit entry = source_of(f, block, 0);
    return terminator_of(f, entry.block)->op == OP_JNZ &&
           successor(f, entry.block, !entry.succ) == target;
}

static bool is_loading_arm(const struct func *f, block_index block)
{
    const struct block *b = block_at(f, block);
    return (b->preds.count == 1) & (inst_at(f, b->first)->op == OP_LOAD);
}

/* It takes no branch, which would be mispredicted. */
static inline float factor_if(bool holds, float factor)
{
    const float factors[] = {1, factor};
    return factors[holds];
}

static bool starts_loop(const struct estimator *e, block_index from, block_index block)
{
    if (terminator_of(e->f, block)->op == OP_JMP && !is_loop_header(e->flow, block) &&
        block_at(e->f, block)->preds.count == 1)
        block = successor(e->f, block, 0);
    return is_loop_header(e->flow, block) && e->flow->rank[block] > e->flow->rank[from];
}

static bool is_taken_on_overflow(const struct func *f, struct exit exit)
{
    if (terminator_of(f, exit.block)->op != OP_JNZ)
        return false;
    struct test test = test_on(f, exit);
    return inst_at(f, test.left)->op == OP_OVERFLOW && test.condition == COND_NE && !test.right &&
           test.bound == 0;
}

/* For either edge of a branch that may leave a loop. The signs only tell several exits apart. */
static float weigh_exit(const struct estimator *e, struct exit exit, bool leaves)
{
    uint32_t num_exits = e->exits[e->flow->loop_of[exit.block]];
    if (num_exits <= 1)
        return leaves ? LEAVES_LOOP : 1;
    float weight = terminator_of(e->f, exit.block)->op == OP_JNZ
                       ? weigh_test(e->f, test_on(e->f, exit), false)
                       : 1;
    if (leaves)
        weight *=
            weigh_result(e, target_of(e->f, exit)) * LEAVES_BY_ONE_OF_SEVERAL / (float)num_exits;
    return weight;
}

static float weigh_edge(const struct estimator *e, struct exit exit)
{
    const struct func *f = e->f;
    struct edge target = target_of(f, exit);
    loop_index loop = e->flow->loop_of[exit.block];
    if (is_weighed(terminator_of(f, exit.block)))
        return MAX(chance_of(terminator_of(f, exit.block), exit.succ), LEAST_CHANCE);
    if (UNLIKELY(ends_in_unwind(f, exit.block)))
        return exit.succ == SUCC_LANDED ? CHANCE_OF_THROW : 1;
    if (e->doomed[target.block])
        return ENDS_IN_TRAP;
    if (UNLIKELY(f->has_extended_arithmetic) && is_taken_on_overflow(f, exit))
        return OVERFLOWS;
    if (loop && !loop_contains(e->flow, loop, target.block))
        return weigh_exit(e, exit, true);
    if (terminator_of(f, exit.block)->op != OP_JNZ)
        return 1;

    block_index other = successor(f, exit.block, !exit.succ);
    if (loop && !loop_contains(e->flow, loop, other))
        return weigh_exit(e, exit, false);
    if (terminator_of(f, other)->op == OP_SWITCH && block_at(f, other)->preds.count == 1)
        return MISSES_TABLE;
    float weight = weigh_test(f, test_on(f, exit), loop != 0) * weigh_result(e, target) *
                   weigh_shape(e, target.block, other);
    weight *= starts_loop(e, exit.block, other) ? SKIPS_LOOP : 1;
    weight *= factor_if(joins_earlier_test(f, exit.block, target.block), JOINS_EARLIER_TEST);
    weight *= factor_if(is_loading_arm(f, other), SKIPS_LOADS);
    return weight * factor_if(e->calls[target.block], MAKES_CALL);
}

/* A case with one way in says how often it is taken. The others share what is left. */
static void weigh_cases(const struct func *f, const struct block *block, float *weights)
{
    float left = block->frequency, shared = 0, least = UNSEEN_RUNS / (float)f->calls;
    for (uint32_t i = 0; i < block->succs.count; i++) {
        const struct block *target = block_at(f, block->succs.at[i].block);
        weights[i] = MAX(MIN(target->frequency, block->frequency), least);
        if (target->preds.count == 1)
            left -= weights[i];
        else
            shared += weights[i];
    }
    for (uint32_t i = 0; i < block->succs.count && left < shared; i++)
        if (block_at(f, block->succs.at[i].block)->preds.count != 1)
            weights[i] = MAX(weights[i] * (left / shared), least);
}

static void weigh_entries(const struct func *f, const struct inst *jump, uint32_t count,
                          float *weights)
{
    for (uint32_t succ = 0; succ < count; succ++)
        weights[succ] = LEAST_CHANCE;
    for (uint32_t entry = 0; entry < jump->args[2]; entry++)
        weights[f->pool.at[jump->args[1] + entry]] += weight_of_entry(f, jump, entry);
}

static void find_chances(const struct estimator *e, block_index b, float *chances)
{
    const struct block *block = block_at(e->f, b);
    uint32_t count = block->succs.count;
    const struct inst *jump = inst_at(e->f, block->last);
    bool is_hinted = jump->op == OP_SWITCH && jump->sub & SWITCH_WEIGHED;
    bool has_cases = is_hinted || (e->f->profiled && (has_table(jump) || jump->op == OP_UNWIND));
    float total = 0;
    if (is_hinted)
        weigh_entries(e->f, jump, count, chances);
    else if (has_cases)
        weigh_cases(e->f, block, chances);
    for (uint32_t succ = 0; succ < count; succ++) {
        if (!has_cases)
            chances[succ] = count == 1 ? 1 : weigh_edge(e, (struct exit){b, succ});
        total += chances[succ];
    }
    for (uint32_t succ = 0; succ < count; succ++)
        chances[succ] /= total;
}

/* Mends what the passes have left of a profile. A loop's header keeps its count, which the chance
 * of leaving would give only roughly, and all else follows from the headers. */
static void follow_counts(struct func *f, const struct flow *flow, const float *chances)
{
    for (uint32_t i = 1; i < flow->num_reached; i++) {
        block_index b = flow->order[i];
        float runs = 0;
        for (uint32_t p = flow->first_pred[b]; p < flow->first_pred[b + 1]; p++)
            if (flow->rank[flow->preds[p].block] < i)
                runs += block_at(f, flow->preds[p].block)->frequency * chances[flow->preds[p].edge];
        if (is_loop_header(flow, b))
            runs = is_unseen_block(f, b) ? runs * UNSEEN_REPEATS
                                         : MAX(runs, block_at(f, b)->frequency);
        block_at(f, b)->frequency = MIN(MAX(runs, FLT_MIN), GREATEST_FREQUENCY);
    }
}

void ph_estimate_frequencies(struct func *f, struct arena *scratch)
{
    block_at(f, 0)->frequency = 1;
    if (block_at(f, 0)->succs.count == 0)
        return;
    const struct flow *flow = ph_func_flow(f);
    struct arena_mark mark = arena_mark(scratch);
    struct estimator e = {f, flow, NEW_ZEROED(scratch, bool, flow->num_blocks),
                          NEW_ZEROED(scratch, bool, flow->num_blocks),
                          NEW_ZEROED(scratch, uint32_t, flow->num_loops)};
    for (uint32_t i = flow->num_reached; i-- > 0;)
        survey_block(&e, flow->order[i]);

    float *chances = NEW(scratch, float, flow->first_succ[flow->num_blocks]);
    for (uint32_t i = 0; i < flow->num_reached; i++)
        find_chances(&e, flow->order[i], chances + flow->first_succ[flow->order[i]]);
    if (f->profiled) {
        follow_counts(f, flow, chances);
    } else {
        const float *runs = ph_propagate_frequencies(scratch, flow, chances);
        for (uint32_t i = 1; i < flow->num_reached; i++)
            block_at(f, flow->order[i])->frequency = runs[flow->order[i]];
    }
    ph_arena_release(scratch, mark);
}

unsigned ph_weigh_blocks(struct func *f, const struct pass_context *context)
{
    ph_estimate_frequencies(f, context->scratch);
    return 0;
}
