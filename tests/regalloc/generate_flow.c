#include "generate_flow.h"

#include "base/bits.h"
#include "generate.h"

enum { MOST_EXTRA_EDGES = 4, MOST_ARMS = 6, DEEPEST = 12 };

/* A loop around the statements being made. */
struct nest {
    uint32_t header, exit;
    const struct nest *outer;
};

static uint32_t below(struct sketch *s, uint32_t bound)
{
    return random_below(s->state, bound);
}

static bool one_in(struct sketch *s, uint32_t n)
{
    return below(s, n) == 0;
}

static bool happens(struct sketch *s, unsigned percent)
{
    return below(s, 100) < percent;
}

static uint32_t add_block(struct sketch *s, float frequency)
{
    VEC_PUSH(s->arena, s->blocks, (struct sketch_block){.frequency = frequency});
    return s->blocks.count - 1;
}

static void add_edge(struct sketch *s, uint32_t from, uint32_t to)
{
    index_vec *targets = &s->blocks.at[from].targets;
    VEC_PUSH(s->arena, *targets, to);
    uint32_t other = below(s, targets->count);
    SWAP(uint32_t, targets->at[other], VEC_LAST(*targets));
}

void sketch_tangle(struct sketch *s)
{
    uint32_t *parent = NEW_ZEROED(s->arena, uint32_t, s->size);
    for (uint32_t b = 0; b < s->size; b++) {
        float digit = (float)below(s, 8);
        add_block(s, digit * (float)bit(below(s, 30)) / 1000);
        if (b == 0)
            continue;
        parent[b] = b - 1 - (happens(s, s->branches) ? below(s, MIN(b, 4)) : 0);
        if (!happens(s, s->unreachable) || one_in(s, 2))
            add_edge(s, parent[b], b);
    }
    for (uint32_t b = 0; b < s->size; b++) {
        uint32_t later = s->size - 1 - b;
        for (uint32_t n = 0; later && n < MOST_EXTRA_EDGES; n++)
            if (s->blocks.at[b].targets.count ? happens(s, s->branches / 3) : one_in(s, 2))
                add_edge(s, b, b + 1 + below(s, MIN(later, 4)));
        if (b > 0 && happens(s, s->back_edges)) {
            uint32_t header = b;
            while (parent[header] != 0 && !one_in(s, 3))
                header = parent[header];
            add_edge(s, b, header);
        }
        for (uint32_t n = 0; n < MOST_EXTRA_EDGES && happens(s, s->wild_edges); n++)
            add_edge(s, b, below(s, s->size));
    }
}

/* Like the next three, goes on from block `at` and returns the block that it ends in. */
static uint32_t add_statements(struct sketch *s, uint32_t at, const struct nest *loop,
                               unsigned depth);

static uint32_t add_choice(struct sketch *s, uint32_t at, const struct nest *loop, unsigned depth)
{
    static const float shares[] = {0, 0.001F, 0.1F, 0.5F, 0.5F, 0.9F, 0.999F};
    float left = s->blocks.at[at].frequency;
    uint32_t join = add_block(s, left);
    for (uint32_t arms = one_in(s, 6) ? 3 + below(s, MOST_ARMS - 2) : 2; arms > 0; arms--) {
        float taken = arms == 1 ? left : left * shares[below(s, COUNT_OF(shares))];
        left -= taken;
        uint32_t arm = one_in(s, 4) ? join : add_block(s, taken);
        add_edge(s, at, arm);
        if (arm != join)
            add_edge(s, add_statements(s, arm, loop, depth + 1), join);
    }
    return join;
}

static uint32_t add_loop(struct sketch *s, uint32_t at, const struct nest *outer, unsigned depth)
{
    static const float turns[] = {1, 1.1F, 3, 10, 10, 1000};
    float entering = s->blocks.at[at].frequency;
    struct nest loop = {.outer = outer};
    loop.header = add_block(s, entering * turns[below(s, COUNT_OF(turns))]);
    loop.exit = add_block(s, entering);
    add_edge(s, at, loop.header);

    bool tests_first = one_in(s, 2);
    uint32_t body = loop.header;
    if (tests_first) {
        body = add_block(s, s->blocks.at[loop.header].frequency - entering);
        add_edge(s, loop.header, body);
    }
    uint32_t last = add_statements(s, body, &loop, depth + 1);
    add_edge(s, last, loop.header);
    add_edge(s, tests_first ? loop.header : last, loop.exit);
    return loop.exit;
}

static uint32_t add_break(struct sketch *s, uint32_t at, const struct nest *loop)
{
    while (loop->outer && one_in(s, 3))
        loop = loop->outer;
    uint32_t next = add_block(s, s->blocks.at[at].frequency * (one_in(s, 4) ? 0.2F : 0.99F));
    add_edge(s, at, next);
    add_edge(s, at, one_in(s, 3) ? loop->header : loop->exit);
    return next;
}

static uint32_t add_statements(struct sketch *s, uint32_t at, const struct nest *loop,
                               unsigned depth)
{
    while (s->blocks.count < s->size && depth < DEEPEST && (depth == 0 || one_in(s, 2))) {
        if (happens(s, 10u + s->back_edges))
            at = add_loop(s, at, loop, depth);
        else if (loop && one_in(s, 3))
            at = add_break(s, at, loop);
        else
            at = add_choice(s, at, loop, depth);
    }
    return at;
}

void sketch_program(struct sketch *s)
{
    add_statements(s, add_block(s, 1), NULL, 0);
    for (unsigned gotos = below(s, s->wild_edges / 4u + 1); gotos > 0; gotos--) {
        uint32_t from = below(s, s->blocks.count);
        add_edge(s, from, below(s, s->blocks.count));
    }
}
