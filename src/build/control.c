/* Weights, switches, jumps to a block's address, several results and tail calls. */
#include "build/control.h"

#include <stdio.h>

#include "il/print.h"
#include "ir/edit.h"
#include "ir/front/control.h"
#include "ir/front/indirect.h"

/* ---- Branches and switches ------------------------------------------------------------------ */

static struct weighted_target use_target(phial_builder *b, phial_block block, uint32_t weight,
                                         bool is_weighted)
{
    return (struct weighted_target){ph_use_block(b, block), is_weighted ? weight : USUAL_WEIGHT,
                                    is_weighted};
}

void phial_branch_weighted(phial_builder *b, phial_value condition, phial_block if_true,
                           uint32_t true_weight, phial_block if_false, uint32_t false_weight)
{
    ENTER(b);
    ref word = ph_use_condition(b, condition);
    struct weighted_target taken = use_target(b, if_true, true_weight, true);
    ph_end_with_weighted_branch(&b->body, word, taken, use_target(b, if_false, false_weight, true),
                                b->place);
}

static void add_switch(phial_builder *b, phial_value value, phial_case fallback,
                       const phial_case *cases, size_t num_cases, bool is_weighted)
{
    require_array(b, cases, num_cases);
    ref subject = use_value(b, value);
    enum type type = type_of_ref(b, subject);
    if (!is_integer(type))
        MISUSE(b, "the value is an %s, but must be an integer", ph_value_type_name(type));
    struct switch_builder table = ph_begin_switch(
        &b->body, subject, type, use_target(b, fallback.block, fallback.weight, is_weighted));
    for (size_t i = 0; i < num_cases; i++)
        ph_add_case(&b->body, &table, (uint64_t)cases[i].value,
                    use_target(b, cases[i].block, cases[i].weight, is_weighted), b->place);
    ph_end_switch(&b->body, &table, b->place);
}

void phial_switch(phial_builder *b, phial_value value, phial_block otherwise,
                  const phial_case *cases, size_t num_cases)
{
    ENTER(b);
    add_switch(b, value, (phial_case){.block = otherwise}, cases, num_cases, false);
}

void phial_switch_weighted(phial_builder *b, phial_value value, phial_block otherwise,
                           uint32_t weight, const phial_case *cases, size_t num_cases)
{
    ENTER(b);
    add_switch(b, value, (phial_case){0, otherwise, weight}, cases, num_cases, true);
}

/* ---- Indirect jumps ------------------------------------------------------------------------- */

/* Symbols and their names are numbered alike, so it is given one that no client can spell. */
static symbol_index add_block_symbol(phial_builder *b)
{
    enum { ROOM = 16 };
    char *key = NEW(&b->arena, char, ROOM);
    snprintf(key, ROOM, "\n%u", (unsigned)b->module.symbols.count);
    ph_intern(&b->names, string_of(key));
    VEC_PUSH(&b->arena, b->flags, 0);
    return ph_add_block_symbol(&b->module, b->func.symbol, STRING(UNREACHED_LABEL));
}

phial_symbol phial_block_symbol(phial_builder *b, phial_block block)
{
    ENTER_FOR(b, phial_symbol);
    struct label_use use = ph_use_block(b, block);
    symbol_index *symbol = map_slot(&b->work, &b->open.symbol_by_label, use.label);
    if (*symbol == NONE) {
        *symbol = add_block_symbol(b);
        ph_define_block(&b->module, *symbol, b->func.symbol, b->place);
        ph_add_addressed_label(&b->body, use);
        VEC_PUSH(&b->work, b->open.block_symbols, *symbol);
    }
    return symbol_handle(b, *symbol);
}

void phial_jump_indirect(phial_builder *b, phial_value address, const phial_block *targets,
                         size_t num_targets)
{
    ENTER(b);
    require_array(b, targets, num_targets);
    ref to = use_as(b, address, TYPE_L, "the address");
    VEC(struct label_use) uses = {0};
    for (size_t i = 0; i < num_targets; i++)
        VEC_PUSH(&b->work, uses, ph_use_block(b, targets[i]));
    ph_end_with_indirect_jump(&b->body, to, uses.at, uses.count, b->place);
}

/* Each is named for the label that the printed function has there. */
static void name_blocks(phial_builder *b, const struct func *saved, const struct inst *jump)
{
    for (uint32_t i = 0; i < jump->args[2]; i++) {
        char label[16];
        snprintf(label, sizeof label, "b%u",
                 (unsigned)successor(saved, jump->block, saved->pool.at[jump->args[1] + i]));
        ph_name_block(&b->module, b->open.block_symbols.at[i], saved->symbol, string_of(label));
    }
}

void ph_offer_blocks(phial_builder *b, const struct func *saved)
{
    struct definition *definition = &b->module.definitions.at[b->open.definition];
    const index_vec *symbols = &b->open.block_symbols;
    definition->blocks = NEW_COPY(&b->arena, symbol_index, symbols->at, symbols->count);
    definition->num_blocks = symbols->count;
    for (block_index block = 0; block < saved->blocks.count; block++)
        if (terminator_of(saved, block)->op == OP_IJMP)
            name_blocks(b, saved, terminator_of(saved, block));
}

/* ---- Several results ------------------------------------------------------------------------ */

static struct result_list use_result_types(phial_builder *b, const phial_type *types, size_t count)
{
    require_array(b, types, count);
    if (count > MAX_ARGUMENTS)
        REFUSE(&b->body, FLAW_TOO_MANY_ARGUMENTS, .place = b->place);
    uint8_t *list = NEW(&b->work, uint8_t, count);
    for (size_t i = 0; i < count; i++)
        list[i] = (uint8_t)ph_value_type(b, plain_type(types[i]));
    return (struct result_list){list, (uint32_t)count};
}

void phial_set_results(phial_builder *b, const phial_type *types, size_t num_results)
{
    ENTER(b);
    require_function(b);
    if (b->func.signatures.at[0].num_results)
        MISUSE(b, "the function has a result already");
    if (may_call(&b->func) || b->body.num_ended)
        MISUSE(b, "it must come before any call or terminator");
    ph_add_results(&b->body, use_result_types(b, types, num_results), b->place);
}

void phial_return_values(phial_builder *b, const phial_value *values, size_t num_values)
{
    ENTER(b);
    require_block(b);
    require_array(b, values, num_values);
    uint32_t count = (uint32_t)MIN(num_values, UINT32_MAX);
    ph_require_results(&b->body, count, b->place);
    ref *results = NEW(&b->work, ref, count);
    for (uint32_t i = 0; i < count; i++) {
        enum type type = results_of(&b->func, b->func.signatures.at)[i].type;
        results[i] = use_value(b, values[i]);
        if (type_of_ref(b, results[i]) != type)
            MISUSE(b, "values[%u] is an %s, but must be an %s", (unsigned)i,
                   ph_value_type_name(type_of_ref(b, results[i])), ph_value_type_name(type));
    }
    ph_end_with_results(&b->body, results, count, b->place);
}

static void add_call(phial_builder *b, const phial_type *types, size_t num_results,
                     struct call_builder *call, phial_value *results)
{
    struct result_list list = use_result_types(b, types, num_results);
    variable_index *temporaries = NEW(&b->work, variable_index, list.count);
    for (uint32_t i = 0; i < list.count; i++)
        temporaries[i] = new_temporary(b);
    ph_end_call_with_results(&b->body, call, list, temporaries, b->place);
    for (uint32_t i = 0; i < list.count; i++)
        results[i] = typed_value(b, types[i], temporary_value(b, temporaries[i]));
}

void phial_call_results(phial_builder *b, const phial_type *types, size_t num_results,
                        phial_value callee, const phial_arg *args, size_t num_args,
                        phial_value *results)
{
    for (size_t i = 0; results && i < num_results; i++)
        results[i] = (phial_value){0};
    ENTER(b);
    require_array(b, results, num_results);
    struct call_builder call = ph_begin_typed_call(b, callee, args, num_args);
    add_call(b, types, num_results, &call, results);
}

/* ---- Tail calls ----------------------------------------------------------------------------- */

void phial_tail_call(phial_builder *b, phial_value callee, const phial_arg *args, size_t num_args)
{
    ENTER(b);
    struct call_builder call = ph_begin_typed_call(b, callee, args, num_args);
    ph_end_with_tail_call(&b->body, &call, b->place);
}
