#include "mach/select/exceptions.h"

#include "ir/exceptions.h"
#include "mach/select/values.h"

/* The ordinary result that is used and comes in the register of `caught`, or 0. */
static ref find_rival(const struct selector *s, ref call, ref caught)
{
    const struct passing *passings =
        results_of(s->f, &s->f->signatures.at[s->insts[call].signature]);
    uint32_t reg = passings[s->insts[caught].args[1]].where;
    for (ref r = s->insts[call].next; r != caught; r = s->insts[r].next) {
        struct passing passing = passings[s->insts[r].args[1]];
        if (s->usage[r].count && is_integer(passing.type) && passing.where == reg)
            return r;
    }
    return 0;
}

void ph_share_result_registers(struct selector *s)
{
    const struct flow *flow = s->m->flow;
    for (uint32_t b = 0; b < flow->num_reached; b++) {
        if (!ends_in_unwind(s->f, flow->order[b]))
            continue;
        ref call = ph_landing_call(s->f, flow->order[b]), caught[NUM_CAUGHT];
        ph_find_caught(s->f, call, caught);
        for (unsigned i = 0; i < NUM_CAUGHT; i++) {
            ref rival = caught[i] ? find_rival(s, call, caught[i]) : 0;
            if (rival)
                s->usage[caught[i]].value = value_of(s, rival);
        }
    }
}

void ph_drop_shared_results(struct selector *s, ref call)
{
    ref caught[NUM_CAUGHT];
    ph_find_caught(s->f, call, caught);
    for (unsigned i = 0; i < NUM_CAUGHT; i++)
        if (caught[i] && find_rival(s, call, caught[i]))
            s->usage[caught[i]].value = 0;
}
