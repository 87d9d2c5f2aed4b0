/* Conditions that a dominating branch has already decided. */
#include "opt/analysis/facts.h"

enum { MAX_PROBES = 8 };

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

static inline uint32_t *bucket_of(const struct facts *facts, struct test test)
{
    return &facts->buckets[hash_word(test.left) & facts->bucket_mask];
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
    uint32_t *bucket = bucket_of(facts, test);
    VEC_PUSH(facts->arena, facts->known, (struct fact){test, block, *bucket});
    *bucket = facts->known.count - 1;
}

enum verdict ph_facts_decide(struct facts *facts, block_index block, ref condition)
{
    struct test asked = test_of(facts->f, condition);
    uint32_t *link = bucket_of(facts, asked);
    for (unsigned probes = 0; *link != NONE && probes < MAX_PROBES;) {
        struct fact *fact = &facts->known.at[*link];
        if (!dominates(facts->flow, fact->block, block)) {
            *link = fact->older; /* the walk never comes back under its block */
            continue;
        }
        enum verdict verdict =
            fact->test.left == asked.left ? ph_judge_by_fact(fact->test, asked) : VERDICT_UNKNOWN;
        if (verdict != VERDICT_UNKNOWN)
            return verdict;
        link = &fact->older;
        probes++;
    }
    return VERDICT_UNKNOWN;
}
