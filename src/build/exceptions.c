/* Calls with a landing block. */
#include "build/exceptions.h"

#include "ir/front/landing.h"

static ref address_of_routine(phial_builder *b, const char *name)
{
    return ph_symbol(&b->func, ph_declare_routine(b, name), 0, 0);
}

void phial_set_personality(phial_builder *b, phial_value routine)
{
    ENTER(b);
    require_function(b);
    b->open.personality = ref_of(b, routine);
    ph_require_symbol(&b->body, b->open.personality, "the personality", b->place);
}

/* A reference is made of a result only if there is one. */
static void move_references(struct func *f, block_index from, block_index to)
{
    ref r = ph_after_results(f, ph_landing_call(f, from));
    for (ref next; inst_at(f, r)->op == OP_REFERENCE; r = next) {
        next = inst_at(f, r)->next;
        ph_inst_unlink(f, r);
        ph_inst_append(f, to, r);
    }
}

void phial_unwind_to(phial_builder *b, phial_block landing, const phial_value *types,
                     size_t num_types)
{
    ENTER(b);
    require_block(b);
    require_array(b, types, num_types);
    block_index block = b->body.at.point.block;
    /* The personality is filled in when the function ends. */
    uint32_t begun = ph_begin_unwind(&b->body, ph_const(&b->func, TYPE_L, 0), b->place);
    for (size_t i = 0; i < num_types; i++)
        ph_add_catch(&b->body, begun, use_as(b, types[i], TYPE_L, "a type"), b->place);
    b->open.catches |= num_types != 0;

    struct label_use pad = ph_use_block(b, landing), next = {ph_new_label(b), b->place};
    ph_end_with_unwind(&b->body, begun, next, pad, b->place);
    ph_enter_label(b, next.label);
    move_references(&b->func, block, b->body.at.point.block);
}

static phial_value add_caught(phial_builder *b, enum caught which)
{
    require_block(b);
    b->func.has_landings = true;
    add_inst(b, OP_CAUGHT, type_of_caught(which), 0, 0)->sub = (uint8_t)which;
    return value_handle(b, last_added(b));
}

phial_value phial_exception(phial_builder *b)
{
    ENTER_FOR(b, phial_value);
    return add_caught(b, CAUGHT_EXCEPTION);
}

phial_value phial_selector(phial_builder *b)
{
    ENTER_FOR(b, phial_value);
    return add_caught(b, CAUGHT_SELECTOR);
}

void phial_resume(phial_builder *b, phial_value exception)
{
    ENTER(b);
    ref object = use_as(b, exception, TYPE_L, "the exception");
    struct call_builder call = begin_call(&b->body, address_of_routine(b, "_Unwind_Resume"));
    *add_passing(&b->body, &call.list, b->place) = pass_value(TYPE_L);
    add_argument(&b->body, object);
    end_call(&b->body, &call, NULL, 0, b->place);
    end_block(&b->body, OP_HLT, b->place);
}

static ref choose_personality(phial_builder *b)
{
    if (b->open.personality)
        return b->open.personality;
    return address_of_routine(b, b->open.catches ? "__gxx_personality_v0" : "__gcc_personality_v0");
}

void ph_finish_landings(phial_builder *b)
{
    struct func *f = &b->func;
    for (block_index block = 0; block < f->blocks.count; block++) {
        FOR_INSTS (r, f, block)
            for (uint32_t i = 0; i < count_operands(inst_at(f, r)); i++)
                if (ph_may_miss_result(f, r, i))
                    MISUSE(b, "block %u uses the result of a call that may have thrown",
                           ph_block_number(b, block));
        if (ends_in_unwind(f, block)) {
            b->open.personality = choose_personality(b);
            f->pool.at[terminator_of(f, block)->first] = b->open.personality;
        }
    }
}
