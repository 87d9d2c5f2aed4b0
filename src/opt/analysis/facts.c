/* Conditions that a dominating branch has already decided.
 *
 * Facts are filed by the two values that they compare, and those that only exclude a number also by
 * that number. So a test meets just the facts that can bear on it, however many others there are.
 */
#include "opt/analysis/facts.h"

/* Of one subject. A later bound on a value is tighter than an earlier one on the same side. */
enum { MOST_CONSULTED = 8 };

struct fact {
    struct test test;
    block_index block;
    uint32_t older; /* in its bucket */
};

struct facts ph_facts_begin(struct func *f, const struct flow *flow, struct arena *arena)
{
    struct facts facts = {.f = f, .flow = flow, .arena = arena};
    facts.bucket_mask = (uint32_t)low_bits(highest_bit(flow->num_reached) + 1);
    facts.buckets = NEW_NONE(arena, uint32_t, facts.bucket_mask + 1);
    VEC_RESERVE(arena, facts.known, flow->num_reached);
    return facts;
}

/* The number that a fact is filed under. */
static inline uint64_t excluded_by(struct test fact)
{
    return fact.condition == COND_NE ? fact.bound : 0;
}

static inline uint32_t *bucket_of(const struct facts *facts, struct test test, uint64_t excluded)
{
    uint64_t key = pair_key(test.right, test.left) ^ excluded * UINT32_MAX;
    return &facts->buckets[hash_word(key) & facts->bucket_mask];
}

void ph_facts_enter(struct facts *facts, block_index block)
{
    const struct block *b = block_at(facts->f, block);
    if (b->preds.count != 1)
        return;
    struct exit entry = source_of(facts->f, block, 0);
    if (terminator_of(facts->f, entry.block)->op != OP_JNZ)
        return;
    struct test test = test_on(facts->f, entry);
    uint32_t *bucket = bucket_of(facts, test, excluded_by(test));
    VEC_PUSH(facts->arena, facts->known, (struct fact){test, block, *bucket});
    *bucket = facts->known.count - 1;
}

static inline enum verdict consult(struct facts *facts, block_index block, struct test asked,
                                   uint64_t excluded)
{
    uint32_t *link = bucket_of(facts, asked, excluded);
    for (unsigned consulted = 0; *link != NONE && consulted < MOST_CONSULTED;) {
        struct fact *fact = &facts->known.at[*link];
        if (!dominates(facts->flow, fact->block, block)) {
            *link = fact->older; /* the walk never comes back under its block */
            continue;
        }
        link = &fact->older;
        if (fact->test.left != asked.left || fact->test.right != asked.right ||
            excluded_by(fact->test) != excluded)
            continue;
        enum verdict verdict = ph_judge_by_fact(fact->test, asked);
        if (verdict != VERDICT_UNKNOWN)
            return verdict;
        consulted++;
    }
    return VERDICT_UNKNOWN;
}

enum verdict ph_facts_decide(struct facts *facts, block_index block, ref condition)
{
    struct test asked = test_of(facts->f, condition);
    enum verdict verdict = consult(facts, block, asked, 0);
    if (verdict == VERDICT_UNKNOWN && asked.bound && is_equality(asked.condition))
        return consult(facts, block, asked, asked.bound);
    return verdict;
}

bool ph_facts_exclude_sign(struct facts *facts, block_index block, ref value, enum type type)
{
    struct test asked = {.left = value, .condition = COND_SGE, .type = type};
    return consult(facts, block, asked, 0) == VERDICT_TRUE;
}
