/* What a front end calls for a run time with a moving collector. ir/collector/collector.h says what
 * these make, and what becomes of it. */
#ifndef PHIAL_IR_FRONT_REFERENCES_H
#define PHIAL_IR_FRONT_REFERENCES_H

#include "ir/front/signature.h"

/* Goes with each assignment to a variable that is a reference. */
static inline void note_reference(struct body *body, variable_index variable)
{
    VEC_PUSH(body->scratch, body->references, variable);
}

static inline void make_reference_slot(struct func *f, ref slot)
{
    inst_at(f, slot)->args[1] |= SLOT_REFERENCE;
    f->has_references = true;
}

static inline void make_safepoint(struct inst *call)
{
    call->flags |= CALL_SAFEPOINT;
}

/* A guard is begun, told the values to report, and ended. It does not end the open block.
 * `handler` was read as a long, and `condition` as a word. */
static inline struct call_builder begin_guard(struct body *body, uint32_t id, ref handler,
                                              source_place place)
{
    struct call_builder guard = begin_call(body, handler);
    *add_passing(body, &guard.list, place) = pass_value(TYPE_W);
    add_argument(body, constant_operand(body, TYPE_W, id));
    return guard;
}

static inline void report_value(struct body *body, struct call_builder *guard, ref value,
                                enum type type, bool is_reference, source_place place)
{
    *add_passing(body, &guard->list, place) =
        (struct passing){.kind = is_reference ? PASS_REPORTED_ROOT : PASS_REPORTED, .type = type};
    add_argument(body, value);
}

static inline void end_guard(struct body *body, struct call_builder *guard, ref condition,
                             source_place place)
{
    struct func *f = body->at.f;
    report_value(body, guard, condition, TYPE_W, false, place);
    end_call(body, guard, NULL, 0, place);
    VEC_LAST(f->insts).flags = CALL_GUARD;
    f->has_guards = true;
}

#endif
