/* Beginning and ending functions.
 *
 * Operations go straight into a function of the IR. Ending it checks what no single call could, and
 * saves it compactly, in the form that parsing its printed text would give. */
#include "base/sort.h"
#include "build/control.h"
#include "build/exceptions.h"
#include "ir/dbgloc.h"
#include "ir/front/indirect.h"

/* What a function starts with room for; and the bytes of IL that an instruction counts as. */
enum { USUAL_INSTS = 240, USUAL_BLOCKS = 24, USUAL_CALLS = 2, BYTES_PER_INST = 20 };

static void add_reference_parameters(phial_builder *b, const phial_type *params, uint32_t count)
{
    b->open.params = NEW(&b->work, ref, count);
    for (uint32_t i = 0; i < count; i++)
        b->open.params[i] = (ref)typed_value(b, params[i], value_handle(b, 1 + i)).id;
}

static void add_parameters(phial_builder *b, phial_type result, const phial_type *params,
                           size_t num_params)
{
    struct body *body = &b->body;
    struct list_builder list = begin_list(body);
    bool takes_references = false;
    for (size_t i = 0; i < num_params; i++) {
        if (is_same_type(params[i], PHIAL_ELLIPSIS)) {
            add_ellipsis(body, &list, b->place);
            continue;
        }
        struct passing passing = ph_passing_of(b, &list, params[i]);
        takes_references |= is_same_type(params[i], PHIAL_REF);
        *add_passing(body, &list, b->place) = passing;
        add_inst(b, OP_PARAM, passing.type, last_parameter(body, &list, b->place), 0);
    }
    b->open.last_fixed = last_added(b);
    if (takes_references)
        add_reference_parameters(b, params, list.signature.num_params);
    if (is_same_type(result, PHIAL_VOID)) {
        end_list(body, &list, NULL);
        return;
    }
    struct passing passing = ph_passing_of(b, NULL, plain_type(result));
    end_list(body, &list, &passing);
}

static void begin_body(phial_builder *b, definition_index definition)
{
    ph_arena_reset(&b->work);
    b->open = (struct open_function){
        .stamp = ph_new_stamp(b), .definition = definition, .label = ENTRY_LABEL};
    b->place = b->module.definitions.at[definition].place;
    VEC_START(&b->work, b->open.labels, USUAL_BLOCKS);
    while (b->open.labels.count <= ENTRY_LABEL)
        b->open.labels.at[b->open.labels.count++] = (struct label_record){0};
    VEC_START(&b->work, b->open.far_uses, USUAL_INSTS);
    VEC_START(&b->work, b->open.inputs, USUAL_INSTS);

    ph_func_init(&b->func, &b->module, &b->work, USUAL_INSTS);
    b->func.symbol = b->module.definitions.at[definition].symbol;
    b->body = (struct body){.scratch = &b->work, .report = ph_word_built_flaw, .client = b};
    ph_begin_body(&b->body, &b->func,
                  (struct body_size){.blocks = USUAL_BLOCKS, .calls = USUAL_CALLS});
    label_block(&b->body, (struct label_use){ENTRY_LABEL, b->place});
}

phial_symbol phial_begin_function(phial_builder *b, const char *name, unsigned flags,
                                  phial_type result, const phial_type *params, size_t num_params)
{
    ENTER_FOR(b, phial_symbol);
    if (b->open.stamp)
        MISUSE(b, "that function is still open");
    require_array(b, params, num_params);
    definition_index definition = ph_begin_definition(b, name, flags, true);
    begin_body(b, definition);
    if (has_linkage_of_data(&b->module.definitions.at[definition]))
        MISUSE(b, "only data can be thread-local or common");
    add_parameters(b, result, params, num_params);
    return symbol_handle(b, b->func.symbol);
}

/* The parameters are the first instructions. */
phial_value phial_param(phial_builder *b, size_t index)
{
    ENTER_FOR(b, phial_value);
    require_function(b);
    if (index >= b->func.signatures.at[0].num_params)
        MISUSE(b, "the function has no parameter %zu", index);
    return value_handle(b, b->open.params ? b->open.params[index] : 1 + (ref)index);
}

/* ---- Ending --------------------------------------------------------------------------------- */

/* Puts each phi's inputs together, as body.h wants them. Each phi has counted its own. */
static void gather_inputs(phial_builder *b)
{
    struct body *body = &b->body;
    const struct pending_input *inputs = b->open.inputs.at;
    uint32_t count = b->open.inputs.count, end = 0;
    VEC_RESERVE(&b->work, body->phi_inputs, count);
    body->phi_inputs.count = count;
    for (block_index block = 1; block < b->func.blocks.count; block++)
        FOR_PHIS (r, &b->func, block)
            inst_at(&b->func, r)->first = end += inst_at(&b->func, r)->count;
    for (uint32_t i = count; i-- > 0;)
        body->phi_inputs.at[--inst_at(&b->func, inputs[i].phi)->first] =
            (struct phi_input){inputs[i].from, inputs[i].value};
}

/* It is made where the module is, so that the compiler need not work it out again. */
static const struct flow *lasting_flow(phial_builder *b)
{
    if (!b->open.lasting_order) {
        forget_flow(&b->func);
        b->func.arena = &b->arena;
        b->open.lasting_order = ph_func_flow(&b->func)->order;
        b->func.arena = &b->work;
    }
    return &b->func.flow;
}

static ALWAYS_INLINE void check_use(phial_builder *b, struct far_use use)
{
    struct func *f = &b->func;
    const struct inst *value = inst_at(f, use.value);
    const struct block *block = block_at(f, use.block);
    bool is_reached = block->first, is_removed = value->block == NONE;
    if (!is_reached || op_is(value->op, FLOATING) || value->block == 0 || value->block == use.block)
        return;
    if (block->preds.count == 1 && block->preds.at[0].block == value->block)
        return;
    if (!is_removed && dominates(lasting_flow(b), value->block, use.block))
        return;
    b->call = use.call;
    b->place = use.place;
    if (is_removed)
        MISUSE(b, "block %u uses a value from a block that nothing reaches",
               ph_block_number(b, use.block));
    MISUSE(b, "block %u uses a value from block %u, which does not dominate it",
           ph_block_number(b, use.block), ph_block_number(b, value->block));
}

static void check_dominance(phial_builder *b)
{
    for (uint32_t i = 0; i < b->open.far_uses.count; i++)
        check_use(b, b->open.far_uses.at[i]);
    for (uint32_t i = 0; i < b->open.inputs.count; i++) {
        const struct pending_input *input = &b->open.inputs.at[i];
        check_use(b, (struct far_use){input->value, b->body.blocks.at[input->from.label],
                                      input->from.place, "phial_phi_input"});
    }
}

static uint64_t edge_key(struct edge edge)
{
    return pair_key(edge.block, edge.index);
}

static bool has_ordered_preds(const struct block *block)
{
    for (uint32_t i = 1; i < block->preds.count; i++)
        if (edge_key(block->preds.at[i - 1]) > edge_key(block->preds.at[i]))
            return false;
    return true;
}

/* So that the code does not depend on the order in which blocks were ended. */
static void order_preds(struct func *f, block_index b)
{
    struct block *block = block_at(f, b);
    uint32_t count = block->preds.count;
    uint64_t *keys = NEW(f->arena, uint64_t, count);
    uint32_t *old_index = NEW(f->arena, uint32_t, count);
    ref *old_operands = NEW(f->arena, ref, count);
    for (uint32_t i = 0; i < count; i++)
        keys[i] = edge_key(block->preds.at[i]);
    ph_sort_words(f->arena, keys, count);
    for (uint32_t i = 0; i < count; i++) {
        struct edge pred = block->preds.at[i] = (struct edge){keys[i] >> 32, (uint32_t)keys[i]};
        struct edge *succ = &block_at(f, pred.block)->succs.at[pred.index];
        old_index[i] = succ->index;
        succ->index = i;
    }
    FOR_PHIS (r, f, b) {
        ref *operands = operands_of(f, inst_at(f, r));
        memcpy(old_operands, operands, count * sizeof *operands);
        for (uint32_t i = 0; i < count; i++)
            operands[i] = old_operands[old_index[i]];
    }
}

/* As in text, what has no line of its own gets that of the instruction before it. */
static void continue_lines(struct func *f)
{
    dbgloc_index current = 0;
    for (block_index block = 0; block < f->blocks.count; block++) {
        FOR_INSTS (r, f, block) {
            current = MAX(current, dbgloc_of(f, r));
            if (current)
                ph_set_dbgloc(f, r, current);
        }
    }
}

static bool has_symbols(const struct func *saved)
{
    FOR_SAVED_CONSTANTS (constant, saved)
        if (constant->op == OP_SYMBOL)
            return true;
    return false;
}

static bool has_calls(const struct func *saved)
{
    FOR_SAVED_INSTS (r, saved)
        if (op_is(inst_at(saved, r)->op, CALLS))
            return true;
    return false;
}

/* Gives the definition its body, and the symbols that this really uses. */
static void offer(phial_builder *b, struct func *saved)
{
    VEC(struct reference) references = {0};
    if (UNLIKELY(b->open.block_symbols.count))
        ph_offer_blocks(b, saved);
    saved->has_thread_symbols = saved->returns_twice = false;
    if (has_symbols(saved)) {
        FOR_SAVED_INSTS (r, saved) {
            struct inst *inst = inst_at(saved, r);
            FOR_OPERANDS (operand, saved, inst) {
                const struct inst *used = inst_at(saved, *operand);
                if (used->op != OP_SYMBOL)
                    continue;
                bool is_call = op_is(inst->op, CALLS) && operand == operands_of(saved, inst);
                VEC_PUSH(&b->work, references, (struct reference){used->symbol, is_call});
                saved->has_thread_symbols |= (used->sub & SYMBOL_THREAD) != 0;
                saved->returns_twice |= b->module.symbols.at[used->symbol].returns_twice;
            }
        }
    }
    ph_offer_function(&b->module, &b->module.definitions.at[b->open.definition], saved,
                      saved->insts.count * BYTES_PER_INST, references.at, references.count);
}

void phial_end_function(phial_builder *b)
{
    ENTER(b);
    require_function(b);
    struct func *f = &b->func;
    if (b->open.inputs.count)
        gather_inputs(b);
    ph_finish_body(&b->body, b->place);
    check_dominance(b);
    if (UNLIKELY(f->has_landings))
        ph_finish_landings(b);
    if (UNLIKELY(b->body.indirect)) {
        ph_funnel_indirect_jumps(&b->body);
        continue_lines(f);
    }
    for (block_index block = 1; block < f->blocks.count; block++)
        if (!has_ordered_preds(block_at(f, block)))
            order_preds(f, block);
    struct func *saved = ph_func_save(f, &b->arena);
    bool lost_blocks = saved->blocks.count != f->blocks.count;
    if (f->flow.order == b->open.lasting_order && !lost_blocks)
        saved->flow = f->flow;
    if (lost_blocks && !has_calls(saved))
        saved->signatures.count = 1;
    offer(b, saved);
    b->open.stamp = 0;
    b->place = NONE;
}
