#include "ir/front/control.h"

#include "base/sort.h"
#include "ir/names.h"
#include "ir/weights.h"

/* ---- Branches and switches ------------------------------------------------------------------ */

void ph_end_with_weighted_branch(struct body *body, ref condition, struct weighted_target taken,
                                 struct weighted_target other, source_place place)
{
    const struct func *f = body->at.f;
    block_index block = body->at.point.block;
    end_with_branch(body, condition, taken.use, other.use, place);
    struct inst *branch = inst_at(f, block_at(f, block)->last);
    if (branch->op == OP_JNZ && (taken.is_given || other.is_given)) {
        set_weight(branch, 0, hinted_weight(taken.weight));
        set_weight(branch, 1, hinted_weight(other.weight));
    }
}

static void add_entry(struct body *body, struct switch_builder *cases, uint64_t value,
                      struct weighted_target target)
{
    uint32_t *succ = map_slot(body->scratch, &cases->succ_by_label, target.use.label);
    if (*succ == NONE) {
        *succ = cases->succ_by_label.count - 1;
        add_successor(body, target.use);
    }
    cases->is_weighed |= target.is_given;
    VEC_PUSH(body->scratch, cases->cases, (struct switch_case){*succ, target.weight, value});
}

struct switch_builder ph_begin_switch(struct body *body, ref subject, enum type type,
                                      struct weighted_target fallback)
{
    struct switch_builder cases = {.subject = subject, .type = type};
    add_entry(body, &cases, 0, fallback);
    return cases;
}

void ph_add_case(struct body *body, struct switch_builder *cases, uint64_t value,
                 struct weighted_target target, source_place place)
{
    struct fault *fault = body->scratch->fault;
    if (cases->cases.count > MAX_CASES)
        ph_fail(fault, PHIAL_ERR_INPUT, place, "the switch has more than the limit of %d cases",
                MAX_CASES);
    value &= type_mask(cases->type);
    uint32_t *index = map_slot(body->scratch, &cases->case_by_value, value);
    if (*index != NONE)
        ph_fail(fault, PHIAL_ERR_INPUT, place, "the switch already has a case for %lld",
                cases->type == TYPE_W ? (long long)(int32_t)value : (long long)value);
    *index = cases->cases.count;
    add_entry(body, cases, value, target);
}

/* Returns where it starts in the pool. */
static uint32_t write_table(const struct body *body, const struct switch_builder *cases)
{
    struct func *f = body->at.f;
    uint32_t count = cases->cases.count, first = ph_pool_new(f, count * WORDS_PER_CASE);
    uint64_t *values = NEW(body->scratch, uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        values[i] = cases->cases.at[i].value;
    ph_sort_words(body->scratch, values + 1, count - 1);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = i == 0 ? 0 : map_get(&cases->case_by_value, values[i]);
        memcpy(&f->pool.at[first + i * WORDS_PER_CASE], &cases->cases.at[index],
               sizeof(struct switch_case));
    }
    return first;
}

void ph_end_switch(struct body *body, const struct switch_builder *cases, source_place place)
{
    if (cases->succ_by_label.count == 1) {
        end_block(body, OP_JMP, place);
        return;
    }
    struct inst *jump = end_block(body, OP_CASES, place);
    jump->sub = cases->is_weighed ? SWITCH_WEIGHED : 0;
    jump->from = (uint8_t)cases->type;
    jump->args[0] = cases->subject;
    jump->args[1] = write_table(body, cases);
    jump->args[2] = cases->cases.count * WORDS_PER_CASE;
    body->at.f->has_cases = true;
}

/* ---- Several results ------------------------------------------------------------------------ */

void ph_add_results(struct body *body, struct result_list results, source_place place)
{
    struct func *f = body->at.f;
    if (results.count > MAX_ARGUMENTS)
        REFUSE(body, FLAW_TOO_MANY_ARGUMENTS, .place = place);
    for (uint32_t i = 0; i < results.count; i++) {
        VEC_PUSH(f->arena, f->passings, pass_value(results.types[i]));
        f->has_vectors |= is_vector(results.types[i]);
    }
    VEC_LAST(f->signatures).num_results = results.count;
}

/* Ends a call that has no results yet. */
static ref end_bare_call(struct body *body, struct call_builder *call, source_place place)
{
    end_call(body, call, NULL, 0, place);
    return block_at(body->at.f, body->at.point.block)->last;
}

void ph_end_call_with_results(struct body *body, struct call_builder *call,
                              struct result_list results, const variable_index *variables,
                              source_place place)
{
    ref r = end_bare_call(body, call, place);
    ph_add_results(body, results, place);
    for (uint32_t i = 0; i < results.count; i++) {
        struct inst *result =
            assign_variable(body, variables[i], OP_RESULT, results.types[i], place);
        result->args[0] = r;
        result->args[1] = i;
    }
}

void ph_require_results(const struct body *body, uint32_t count, source_place place)
{
    const struct func *f = body->at.f;
    uint32_t wanted = f->signatures.at[0].num_results;
    if (count == wanted)
        return;
    if (wanted == 0)
        REFUSE(body, FLAW_NO_RESULT, .place = place);
    ph_fail(body->scratch->fault, PHIAL_ERR_INPUT, place, "$%.*s returns %u %s, not %u",
            NAME_ARGS(name_as_written(&f->module->symbols.at[f->symbol])), (unsigned)wanted,
            wanted == 1 ? "value" : "values", (unsigned)count);
}

/* The caller fills in its operands. */
static struct inst *end_with_room(struct body *body, uint32_t count, source_place place)
{
    struct inst *ret = end_block(body, OP_RET, place);
    ret->first = ph_pool_new(body->at.f, count);
    ret->count = count;
    return ret;
}

void ph_end_with_results(struct body *body, const ref *values, uint32_t count, source_place place)
{
    ph_require_results(body, count, place);
    uint32_t first = end_with_room(body, count, place)->first;
    for (uint32_t i = 0; i < count; i++)
        body->at.f->pool.at[first + i] = values[i];
}

/* ---- Tail calls ----------------------------------------------------------------------------- */

void ph_end_with_tail_call(struct body *body, struct call_builder *call, source_place place)
{
    struct func *f = body->at.f;
    ref r = end_bare_call(body, call, place);
    inst_at(f, r)->sub |= CALL_MUST_TAIL;
    f->has_tail_calls = true;

    uint32_t count = VEC_LAST(f->signatures).num_results = f->signatures.at[0].num_results;
    ref first_result = f->insts.count;
    for (uint32_t i = 0; i < count; i++) {
        struct passing passing = results_of(f, f->signatures.at)[i];
        VEC_PUSH(f->arena, f->passings, passing);
        struct inst *result = append_inst(body, OP_RESULT, place);
        result->type = passing.type;
        result->args[0] = r;
        result->args[1] = i;
    }
    struct inst *ret = end_with_room(body, count, place);
    ret->sub = RETURN_OF_TAIL_CALL;
    for (uint32_t i = 0; i < count; i++)
        f->pool.at[ret->first + i] = first_result + i;
}
