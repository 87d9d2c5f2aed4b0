/* Conditions that a dominating branch has already decided.
 *
 * A branch compares two values. A later comparison of the same two is decided if the outcomes that
 * are still possible all agree with it, or all disagree. A comparison of the first with another
 * constant is decided by the ranges that the two constants leave. */
#include "opt/facts.h"

#include "opt/rules.h"

enum { MAX_PROBES = 8 };

/* How two integers can be related: equal, or in one of two signed and two unsigned orders. */
enum outcomes {
    EQUAL = 1,
    SIGNED_LESS = 2 | 4,
    UNSIGNED_LESS = 2 | 8,
    ANY_OUTCOME = 31,
};

struct test {
    ref a, b; /* b is 0 for the number 0 */
    uint8_t condition, from;
};

struct fact {
    struct test test;
    uint32_t block, older;
};

struct facts ph_facts_begin(struct func *f, const struct flow *flow, struct arena *arena)
{
    struct facts facts = {.f = f, .flow = flow, .arena = arena};
    facts.bucket_mask = (uint32_t)low_bits(highest_bit(flow->num_reached) + 1);
    facts.buckets = NEW_NONE(arena, uint32_t, facts.bucket_mask + 1);
    VEC_RESERVE(arena, facts.known, flow->num_reached);
    return facts;
}

static inline struct test test_of(const struct func *f, ref condition)
{
    const struct inst *inst = inst_at(f, condition);
    if (inst->op != OP_CMP)
        return (struct test){condition, 0, COND_NE, TYPE_W};
    const struct inst *b = inst_at(f, inst->args[1]);
    return (struct test){inst->args[0], b->op == OP_CONST && b->bits == 0 ? 0 : inst->args[1],
                         inst->sub, inst->from};
}

static inline uint32_t *bucket_of(const struct facts *facts, struct test test)
{
    return &facts->buckets[hash_word(test.a) & facts->bucket_mask];
}

void ph_facts_enter(struct facts *facts, uint32_t block)
{
    const struct block *b = block_at(facts->f, block);
    if (b->preds.count != 1)
        return;
    const struct inst *branch = inst_at(facts->f, block_at(facts->f, b->preds.at[0].block)->last);
    if (branch->op != OP_JNZ)
        return;
    struct test test = test_of(facts->f, branch->args[0]);
    test.condition ^= b->preds.at[0].index;
    uint32_t *bucket = bucket_of(facts, test);
    VEC_PUSH(facts->arena, facts->known, (struct fact){test, block, *bucket});
    *bucket = facts->known.count - 1;
}

static unsigned outcomes_of(unsigned condition)
{
    static const uint8_t of_even[] = {EQUAL, SIGNED_LESS, SIGNED_LESS | EQUAL, UNSIGNED_LESS,
                                      UNSIGNED_LESS | EQUAL};
    return of_even[condition / 2] ^ (condition & 1 ? ANY_OUTCOME : 0);
}

/* The values from `first` to `first + span`, going round past the largest. */
struct range {
    uint64_t first, span;
};

/* The values that pass a test against a constant. Returns false if that is none, or all. */
static bool range_of(const struct func *f, struct test test, struct range *range)
{
    if (test.b && inst_at(f, test.b)->op != OP_CONST)
        return false;
    uint64_t mask = type_mask(test.from), c = test.b ? inst_at(f, test.b)->bits : 0;
    unsigned even = test.condition & ~1u;
    uint64_t first = even == COND_EQ ? c : even >= COND_ULT ? 0 : sign_bit(test.from);
    uint64_t span = (c - first - (even == COND_SLT || even == COND_ULT)) & mask;
    *range = test.condition & 1 ? (struct range){first + span + 1, mask - span - 1}
                                : (struct range){first, span};
    return span != mask;
}

static bool implies_by_range(const struct func *f, struct test known, struct test asked)
{
    struct range inner, outer;
    if (!range_of(f, known, &inner) || !range_of(f, asked, &outer))
        return false;
    uint64_t start = (inner.first - outer.first) & type_mask(known.from);
    return start <= outer.span && inner.span <= outer.span - start;
}

/* Both test the same first value. */
static bool implies(const struct func *f, struct test known, struct test asked)
{
    if (is_float(known.from))
        return known.b == asked.b && known.condition == asked.condition;
    if (known.b == asked.b)
        return !(outcomes_of(known.condition) & ~outcomes_of(asked.condition));
    return implies_by_range(f, known, asked);
}

enum verdict ph_facts_decide(struct facts *facts, uint32_t block, ref condition)
{
    struct test asked = test_of(facts->f, condition), opposite = asked;
    opposite.condition ^= 1;
    uint32_t *link = bucket_of(facts, asked);
    for (unsigned probes = 0; *link != NONE && probes < MAX_PROBES;) {
        struct fact *fact = &facts->known.at[*link];
        if (!dominates(facts->flow, fact->block, block)) {
            *link = fact->older; /* the walk never comes back under its block */
            continue;
        }
        if (fact->test.a == asked.a && fact->test.from == asked.from) {
            if (implies(facts->f, fact->test, asked))
                return VERDICT_TRUE;
            if (implies(facts->f, fact->test, opposite))
                return VERDICT_FALSE;
        }
        link = &fact->older;
        probes++;
    }
    return VERDICT_UNKNOWN;
}
