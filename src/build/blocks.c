/* Blocks, their terminators and phis, and the lines of what is in them. */
#include "build/builder.h"

static label_index label_of(phial_builder *b, phial_block block)
{
    require_function(b);
    if (UNLIKELY(!id_is_among(block.id, b->open.stamp, ENTRY_LABEL, b->open.labels.count)))
        ph_refuse_handle(b, block.id, "block", true);
    return (label_index)block.id;
}

static struct label_use use_label(phial_builder *b, phial_block block)
{
    label_index label = label_of(b, block);
    if (!b->open.labels.at[label].first_user)
        b->open.labels.at[label].first_user = b->call;
    return (struct label_use){label, b->place};
}

struct label_use ph_use_block(phial_builder *b, phial_block block)
{
    struct label_use use = use_label(b, block);
    if (use.label == ENTRY_LABEL)
        MISUSE(b, "nothing may jump to the entry block");
    return use;
}

label_index ph_new_label(phial_builder *b)
{
    label_index label = b->open.labels.count;
    VEC_PUSH(&b->work, b->open.labels, (struct label_record){0});
    declare_label(&b->body, label);
    return label;
}

phial_block phial_new_block(phial_builder *b)
{
    ENTER_FOR(b, phial_block);
    require_function(b);
    return (phial_block){make_id(b->open.stamp, ph_new_label(b))};
}

static void state_line(phial_builder *b)
{
    const struct origin *origin = &b->origins.at[b->place];
    if (origin->line && has_open_block(&b->body))
        ph_build_line(&b->body, origin->file, origin->line, origin->column, b->place);
}

void phial_set_line(phial_builder *b, uint32_t line, uint32_t column)
{
    ENTER(b);
    require_function(b);
    if (b->file == NONE)
        MISUSE(b, "phial_set_file() must come first");
    if (line == 0 || line > INT32_MAX || column > INT32_MAX)
        MISUSE(b, "a line is from 1, and a column from 0, to the limit of %d", INT32_MAX);
    b->place = ph_add_origin(b, (struct origin){b->func.symbol, b->file, line, column, NULL});
    state_line(b);
}

void ph_enter_label(phial_builder *b, label_index label)
{
    block_index begun = b->body.blocks.at[label];
    if (begun == NONE)
        begin_block(&b->body, (struct label_use){label, b->place});
    else if (op_is(inst_at(&b->func, block_at(&b->func, begun)->last)->op, ENDS))
        MISUSE(b, "block %u has a terminator already", ph_block_number(b, begun));
    else
        resume_block(&b->body, label);
    b->open.label = label;
    state_line(b);
}

void phial_enter(phial_builder *b, phial_block block)
{
    ENTER(b);
    ph_enter_label(b, label_of(b, block));
}

phial_block phial_current_block(phial_builder *b)
{
    bool is_open = phial_builder_status(b) == PHIAL_OK && has_open_block(&b->body);
    return (phial_block){is_open ? make_id(b->open.stamp, b->open.label) : 0};
}

/* ---- Terminators ---------------------------------------------------------------------------- */

void phial_jump(phial_builder *b, phial_block target)
{
    ENTER(b);
    require_block(b);
    end_with_jump(&b->body, ph_use_block(b, target), b->place);
}

void phial_branch(phial_builder *b, phial_value condition, phial_block if_true,
                  phial_block if_false)
{
    ENTER(b);
    ref word = ph_use_condition(b, condition);
    struct label_use taken = ph_use_block(b, if_true);
    end_with_branch(&b->body, word, taken, ph_use_block(b, if_false), b->place);
}

void phial_return(phial_builder *b, phial_value value)
{
    ENTER(b);
    require_block(b);
    ref result = use_as(b, value, result_type(&b->body, b->place), "the result");
    end_with_return(&b->body, result, b->place);
}

void phial_return_void(phial_builder *b)
{
    ENTER(b);
    require_block(b);
    if (b->func.signatures.at[0].num_results)
        MISUSE(b, "the function has a result");
    end_with_return(&b->body, 0, b->place);
}

void phial_trap(phial_builder *b)
{
    ENTER(b);
    require_block(b);
    end_block(&b->body, OP_HLT, b->place);
}

/* ---- Phis ----------------------------------------------------------------------------------- */

phial_value phial_phi(phial_builder *b, phial_type type)
{
    ENTER_FOR(b, phial_value);
    require_block(b);
    if (b->open.label == ENTRY_LABEL)
        MISUSE(b, "the entry block has no predecessor, so it cannot have a phi");
    ref *last = &b->open.labels.at[b->open.label].last_phi;
    *last =
        ph_add_after(b, b->body.at.point.block, *last, OP_PHI, ph_value_type(b, plain_type(type)));
    b->func.has_vectors |= is_vector(type_of_ref(b, *last));
    if (!is_same_type(type, PHIAL_REF))
        return value_handle(b, *last);
    ref reference = ph_add_after(b, b->body.at.point.block, *last, OP_REFERENCE, TYPE_L);
    inst_at(&b->func, reference)->args[0] = *last;
    b->func.has_references = true;
    return value_handle(b, reference);
}

void phial_phi_input(phial_builder *b, phial_value phi, phial_block from, phial_value value)
{
    ENTER(b);
    struct pending_input input = {.from = use_label(b, from)};
    input.phi = ref_of(b, phi);
    if (is_reference(b, input.phi))
        input.phi = inst_at(&b->func, input.phi)->args[0];
    input.value = ref_of(b, value);
    struct inst *inst = inst_at(&b->func, input.phi);
    if (inst->op != OP_PHI)
        MISUSE(b, "the first value is not a phi");
    if (type_of_ref(b, input.value) != inst->type)
        ph_refuse_type(b, "the input", type_of_ref(b, input.value), inst->type);
    inst->count++;
    VEC_PUSH(&b->work, b->open.inputs, input);
}
