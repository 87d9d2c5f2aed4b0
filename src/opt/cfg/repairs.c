/* At worst, each value that was copied needs a phi input for each edge that is moved while it is
 * live. All are first taken to live for ever, which costs nothing to know. If that uses up half the
 * budget, one walk finds where each is last used, and it is not charged for after that. So a long
 * function of small, separate joins is never cut short. */
#include "opt/cfg/repairs.h"

enum { REPAIRS_PER_INST = 4 };

struct copied_join {
    block_index block;
    uint32_t num_variables;
};

/* A copy is of a join that has been passed. */
static uint32_t rank_of(const struct repairs *repairs, block_index block)
{
    return block < repairs->num_blocks ? repairs->rank[block] : repairs->passed;
}

static void find_last_uses(struct repairs *repairs, const struct duplicator *d)
{
    const struct func *f = d->f;
    uint32_t *last_use = repairs->last_use = NEW_ZEROED(d->scratch, uint32_t, repairs->num_blocks);
    repairs->dying = NEW_ZEROED(d->scratch, uint32_t, repairs->num_blocks + 1);
    for (block_index block = 0; block < f->blocks.count; block++) {
        FOR_INSTS (r, f, block) {
            struct inst *inst = inst_at(f, r);
            const struct edge *pred = block_at(f, block)->preds.at;
            FOR_OPERANDS (operand, f, inst) {
                block_index home = inst_at(f, *operand)->block;
                uint32_t rank = rank_of(repairs, inst->op == OP_PHI ? pred++->block : block);
                if (home < repairs->num_blocks)
                    last_use[home] = MAX(last_use[home], rank);
            }
        }
    }
}

static void file_deaths(struct repairs *repairs)
{
    while (repairs->joins.count) {
        struct copied_join join = VEC_POP(repairs->joins);
        uint32_t rank = repairs->last_use[join.block];
        *(rank < repairs->passed ? &repairs->num_dead : &repairs->dying[rank]) +=
            join.num_variables;
    }
}

bool ph_afford_repair(struct repairs *repairs, const struct duplicator *d)
{
    uint64_t budget = (uint64_t)REPAIRS_PER_INST * d->f->insts.count;
    if (!repairs->last_use && repairs->spent > budget / 2)
        find_last_uses(repairs, d);
    if (repairs->last_use)
        file_deaths(repairs);
    uint32_t live = d->variables.count - repairs->num_dead;
    if (repairs->spent + live > budget)
        return false;
    repairs->spent += live;
    return true;
}

void ph_pass_join(struct repairs *repairs, const struct duplicator *d, block_index join)
{
    uint32_t added = d->variables.count - repairs->num_listed, end = repairs->rank[join] + 1;
    if (added)
        VEC_PUSH(d->scratch, repairs->joins, (struct copied_join){join, added});
    repairs->num_listed = d->variables.count;
    for (uint32_t rank = repairs->passed; repairs->dying && rank < end; rank++)
        repairs->num_dead += repairs->dying[rank];
    repairs->passed = end;
}
