#include "ir/exceptions.h"

#include "ir/build.h"

ref ph_landing_call(const struct func *f, block_index block)
{
    ref r = block_at(f, block)->last;
    while (r && !has_landing(inst_at(f, r)))
        r = inst_at(f, r)->prev;
    return r;
}

ref ph_after_results(const struct func *f, ref call)
{
    ref r = inst_at(f, call)->next;
    while (inst_at(f, r)->op == OP_RESULT)
        r = inst_at(f, r)->next;
    return r;
}

void ph_add_caught(struct func *f, ref call, const struct passing *passings, ref *caught)
{
    struct signature *signature = &f->signatures.at[inst_at(f, call)->signature];
    uint32_t old = signature->first;
    signature->first = f->passings.count;
    for (uint32_t i = 0; i < signature->num_params + signature->num_results; i++) {
        struct passing passing = f->passings.at[old + i];
        VEC_PUSH(f->arena, f->passings, passing);
    }
    struct builder at = builder_before(f, ph_after_results(f, call));
    for (unsigned i = 0; i < NUM_CAUGHT; i++) {
        VEC_PUSH(f->arena, f->passings, passings[i]);
        caught[i] = build(at, (struct inst){.op = OP_RESULT,
                                            .type = passings[i].type,
                                            .args = {call, signature->num_results++}});
    }
}

void ph_find_caught(const struct func *f, ref call, ref *caught)
{
    uint32_t first = f->signatures.at[inst_at(f, call)->signature].num_results - NUM_CAUGHT;
    memset(caught, 0, NUM_CAUGHT * sizeof *caught);
    for (ref r = inst_at(f, call)->next; inst_at(f, r)->op == OP_RESULT; r = inst_at(f, r)->next)
        if (inst_at(f, r)->args[1] >= first)
            caught[inst_at(f, r)->args[1] - first] = r;
}
