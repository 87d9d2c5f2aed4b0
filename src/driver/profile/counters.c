/* A function's counters: where they go, and what their counts say. */
#include "driver/profile/profile.h"

#include "ir/build.h"
#include "ir/weights.h"

/* A file has no lasting name, so it goes by the first symbol that it exports. */
const uint64_t *ph_identify_units(const struct module *module, struct arena *arena)
{
    const struct definition *definitions = module->definitions.at;
    uint64_t *units = NEW(arena, uint64_t, module->definitions.count);
    uint32_t first = 0, end = 0, limit = 0;
    for (uint32_t s = 0; s < module->sources.count; s++, first = end) {
        struct string exported = {0};
        limit += module->sources.at[s].text.length + 1;
        for (; end < module->definitions.count && definitions[end].place < limit; end++)
            if (definitions[end].exported && !exported.at)
                exported = module->symbols.at[definitions[end].symbol].name;
        uint64_t unit = hash_bytes(HASH_START, exported);
        for (definition_index d = first; d < end; d++)
            units[d] = definitions[d].exported ? 0 : unit;
    }
    return units;
}

/* Of an opcode's name, padded with zeros. */
enum { HASHED_LETTERS = 9 };

/* Names and line numbers are left out, since an edit elsewhere in the file may change them. */
static uint64_t take_fingerprint(const struct func *f)
{
    uint64_t hash = HASH_START;
    for (block_index b = 0; b < f->blocks.count; b++) {
        FOR_INSTS (r, f, b) {
            struct inst *inst = inst_at(f, r);
            hash = hash_bytes(hash, (struct string){ph_ops[inst->op].text, HASHED_LETTERS});
            hash = hash_number(hash, pair_key(inst->type, inst->sub));
            FOR_OPERANDS (operand, f, inst)
                if (inst_at(f, *operand)->op == OP_CONST)
                    hash = hash_number(hash, inst_at(f, *operand)->bits);
        }
        for (uint32_t i = 0; i < block_at(f, b)->succs.count; i++)
            hash = hash_number(hash, block_at(f, b)->succs.at[i].block);
    }
    return hash;
}

/* Whether an edge is the only way into its target, whose count is then the edge's. */
static bool is_counted_edge(const struct func *f, const struct block *from, uint32_t succ)
{
    return block_at(f, from->succs.at[succ].block)->preds.count == 1;
}

static void count_every_edge(struct func *f, block_index b)
{
    for (uint32_t succ = 0; succ < block_at(f, b)->succs.count; succ++)
        if (!is_counted_edge(f, block_at(f, b), succ))
            ph_edge_split(f, b, succ);
}

struct identity ph_place_counters(struct func *f, uint64_t unit)
{
    struct identity identity = {.name = name_as_written(&f->module->symbols.at[f->symbol]),
                                .unit = unit};
    identity.fingerprint = take_fingerprint(f);
    for (uint32_t b = 0, count = f->blocks.count; b < count; b++) {
        const struct block *block = block_at(f, b);
        if (block->succs.count == 2 && !is_counted_edge(f, block, 0) &&
            !is_counted_edge(f, block, 1))
            ph_edge_split(f, b, 0);
        if (inst_at(f, block_at(f, b)->last)->op == OP_CASES)
            count_every_edge(f, b);
    }
    identity.num_counters = f->blocks.count;
    return identity;
}

void ph_add_counters(struct func *f, symbol_index symbol, uint64_t first)
{
    for (block_index b = 0; b < f->blocks.count; b++) {
        ref start = block_at(f, b)->first;
        if (!start)
            continue;
        while (inst_at(f, start)->op == OP_PHI || inst_at(f, start)->op == OP_PARAM ||
               inst_at(f, start)->op == OP_SLOT)
            start = inst_at(f, start)->next;
        ref counter = ph_symbol(f, symbol, 0, (int64_t)(sizeof(uint64_t) * (first + b)));
        build(builder_before(f, start), (struct inst){.op = OP_COUNT, .args = {counter}});
    }
}

/* Counts need not agree: a block may be left by longjmp or exit, or a thread may still be in it. */
static void weigh_branch(struct func *f, block_index b, const uint64_t *counts)
{
    const struct block *block = block_at(f, b);
    uint64_t taken[2] = {0};
    for (uint32_t i = 0; i < 2; i++) {
        uint64_t other = counts[block->succs.at[!i].block];
        taken[i] = counts[block->succs.at[i].block];
        if (!is_counted_edge(f, block, i))
            taken[i] = MIN(taken[i], counts[b] - MIN(other, counts[b]));
    }
    for (uint32_t i = 0; i < 2 && (taken[0] || taken[1]); i++)
        set_weight(inst_at(f, block->last), i, taken[i] ? (float)taken[i] : UNSEEN_RUNS);
}

void ph_apply_counts(struct func *f, const uint64_t *counts, uint64_t hot_count)
{
    if (counts[0] == 0)
        return;
    f->profiled = true;
    f->calls = counts[0];
    f->hot_frequency = (float)hot_count / (float)f->calls;
    for (block_index b = 0; b < f->blocks.count; b++) {
        block_at(f, b)->frequency = (float)counts[b] / (float)f->calls;
        if (inst_at(f, block_at(f, b)->last)->op == OP_JNZ)
            weigh_branch(f, b, counts);
    }
}
