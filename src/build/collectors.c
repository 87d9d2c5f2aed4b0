/* References, safepoints and guards. */
#include "build/builder.h"
#include "ir/front/landing.h"
#include "ir/front/references.h"

phial_value ph_as_reference(phial_builder *b, ref address)
{
    b->func.has_references = true;
    return add_value(b, OP_REFERENCE, TYPE_L, address, 0);
}

phial_value phial_reference(phial_builder *b, phial_value value)
{
    ENTER_FOR(b, phial_value);
    return ph_as_reference(b, use_as(b, value, TYPE_L, "the value"));
}

void phial_mark_safepoint(phial_builder *b)
{
    ENTER(b);
    require_block(b);
    ref call = ph_last_call(&b->body);
    if (!call)
        MISUSE(b, "the last operation in the current block is not a call");
    make_safepoint(inst_at(&b->func, call));
}

void phial_guard(phial_builder *b, phial_value condition, uint32_t id, phial_value handler,
                 const phial_value *values, size_t count)
{
    ENTER(b);
    require_array(b, values, count);
    ref word = ph_use_condition(b, condition);
    struct call_builder guard =
        begin_guard(&b->body, id, use_as(b, handler, TYPE_L, "the handler"), b->place);
    for (size_t i = 0; i < count; i++) {
        ref value = use_value(b, values[i]);
        if (is_vector(type_of_ref(b, value)))
            MISUSE(b, "values[%zu] is a vector, which a guard cannot report", i);
        report_value(&b->body, &guard, value, type_of_ref(b, value), is_reference(b, value),
                     b->place);
    }
    end_guard(&b->body, &guard, word, b->place);
}
