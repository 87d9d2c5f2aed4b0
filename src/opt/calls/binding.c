#include "opt/calls/binding.h"

#include "ir/build.h"
#include "ir/edit.h"
#include "ir/front/indirect.h"
#include "ir/promise.h"
#include "ir/weights.h"
#include "opt/calls/shortcut.h"

enum { MAX_ROUGH_SIZE = 16 * 1024 }; /* of a function that may turn out short enough to inline */

/* The flags of a section may put it in a group that the linker discards, label and all. */
static bool wants_entry(const struct module *module, symbol_index symbol)
{
    definition_index d = module->symbols.at[symbol].definition;
    if (d == NONE || binds_locally(module, symbol))
        return false;
    const struct definition *callee = &module->definitions.at[d];
    return callee->is_function && !callee->entry && callee->rough_size <= MAX_ROUGH_SIZE &&
           !callee->section_flags.at;
}

void ph_name_entries(struct module *module)
{
    if (is_promised(module, PROMISE_NO_INTERPOSITION) && !(module->attributes & ATTRIBUTE_WEAK))
        return;
    for (definition_index d = 0, count = module->definitions.count; d < count; d++) {
        const struct reference *references = module->definitions.at[d].references;
        for (uint32_t i = module->definitions.at[d].num_references; i-- > 0;) {
            symbol_index callee = references[i].symbol;
            if (!wants_entry(module, callee) || !references[i].is_call)
                continue;
            symbol_index entry = ph_add_block_symbol(module, callee, STRING("entry"));
            struct definition *named =
                &module->definitions.at[module->symbols.at[callee].definition];
            named->entry = entry;
            ph_define_block(module, entry, callee, named->place);
        }
    }
}

static symbol_index entry_called(const struct func *f, ref call)
{
    symbol_index callee = inst_at(f, f->pool.at[inst_at(f, call)->first])->symbol;
    return f->module->definitions.at[f->module->symbols.at[callee].definition].entry;
}

/* A safepoint, a call that lands and a demanded tail call must stay with what follows them in their
 * block. */
bool ph_can_check_binding(const struct func *f, ref call)
{
    const struct inst *inst = inst_at(f, call);
    return entry_called(f, call) && !inst->flags && !f->has_roots &&
           !(inst->sub & (CALL_LANDS | CALL_MUST_TAIL));
}

ref ph_check_binding(struct func *f, ref call)
{
    ref bound = f->pool.at[inst_at(f, call)->first],
        own = ph_symbol(f, entry_called(f, call), 0, 0);
    ref differs = build_compare(builder_before(f, call), COND_NE, TYPE_L, bound, own);
    block_index head = inst_at(f, call)->block;
    block_index join = successor(f, ph_set_call_aside(f, call, differs), 0);
    block_index fast = ph_edge_split(f, head, 1);
    block_at(f, fast)->frequency = block_at(f, head)->frequency;
    if (f->profiled)
        set_weight(terminator_of(f, head), 1, 1);

    ref copy = ph_clone(f, call);
    inst_at(f, call)->sub |= CALL_COLD;
    ph_inst_insert(f, block_at(f, fast)->last, copy);
    FOR_PHIS (phi, f, join) {
        ref result = ph_clone(f, *phi_input(f, phi, 1));
        inst_at(f, result)->args[0] = copy;
        ph_inst_insert(f, inst_at(f, copy)->next, result);
        *phi_input(f, phi, 0) = result;
    }
    return copy;
}
