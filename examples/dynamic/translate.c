/* Trees to calls of phial's builder. Every value of the language is a PHIAL_REF. */
#include <stddef.h>

#include "jit.h"

struct translator {
    struct jit *jit;
    phial_builder *b;
    int line;
    phial_value variables[MAX_VARIABLES];
};

static void set_line(struct translator *t, int line)
{
    t->line = line;
    phial_set_line(t->b, (uint32_t)line, 0);
}

/* Goes on only if `bad` is 0. A path that ends in a trap is taken to be rare. */
static void fail_if(struct translator *t, phial_value bad, const char *message)
{
    phial_builder *b = t->b;
    phial_block failed = phial_new_block(b), passed = phial_new_block(b);
    phial_branch(b, bad, failed, passed);
    phial_enter(b, failed);
    phial_call(b, PHIAL_VOID, phial_host_function(b, (phial_function)fail),
               PHIAL_VALUES(phial_host_pointer(b, t->jit->program->errors), phial_i32(b, t->line),
                            phial_host_pointer(b, message)));
    phial_trap(b);
    phial_enter(b, passed);
}

/* Enters a block that runs only if `condition` is not 0, and returns the block after it. */
static phial_block begin_when(phial_builder *b, phial_value condition)
{
    phial_block then = phial_new_block(b), after = phial_new_block(b);
    phial_branch(b, condition, then, after);
    phial_enter(b, then);
    return after;
}

static void end_when(phial_builder *b, phial_block after)
{
    phial_jump(b, after);
    phial_enter(b, after);
}

/* ---- Integers ------------------------------------------------------------------------------- */

static void check_integers(struct translator *t, phial_value x, phial_value y)
{
    phial_builder *b = t->b;
    fail_if(t, phial_and(b, phial_or(b, x, y), phial_i64(b, PAIR_TAG)), "not an integer");
}

static phial_value arithmetic(struct translator *t, phial_overflow operation, phial_value x,
                              phial_value y)
{
    check_integers(t, x, y);
    if (operation == PHIAL_SMUL) /* the product must be doubled once, not twice */
        x = phial_sar(t->b, x, phial_i32(t->b, 1));
    phial_value result;
    fail_if(t, phial_overflows(t->b, operation, x, y, &result), "integer overflow");
    return phial_reference(t->b, result);
}

static phial_value truth(phial_builder *b, phial_condition condition, phial_value x, phial_value y)
{
    return phial_select(b, phial_compare(b, condition, x, y), phial_i64(b, TRUE),
                        phial_i64(b, NIL));
}

/* ---- Pairs ---------------------------------------------------------------------------------- */

static phial_value cons(struct translator *t, phial_value car, phial_value cdr)
{
    phial_builder *b = t->b;
    phial_value gc = phial_host_pointer(b, &t->jit->gc);
    phial_value next = phial_load_at(b, PHIAL_PTR, gc, offsetof(struct collector, next));
    phial_value limit = phial_load_at(b, PHIAL_PTR, gc, offsetof(struct collector, limit));
    phial_block has_room = begin_when(b, phial_compare(b, PHIAL_EQ, next, limit));
    phial_safepoint_call(b, PHIAL_VOID, phial_host_function(b, (phial_function)collect),
                         PHIAL_VALUES(gc));
    end_when(b, has_room);

    phial_value pair = phial_load_at(b, PHIAL_PTR, gc, offsetof(struct collector, next));
    phial_store_at(b, PHIAL_PTR, gc, offsetof(struct collector, next),
                   phial_add(b, pair, phial_i64(b, sizeof(struct pair))));
    phial_store_at(b, PHIAL_REF, pair, offsetof(struct pair, car), car);
    phial_store_at(b, PHIAL_REF, pair, offsetof(struct pair, cdr), cdr);
    return phial_reference(b, phial_add(b, pair, phial_i64(b, PAIR_TAG)));
}

static phial_value field(struct translator *t, phial_value pair, int64_t offset)
{
    phial_builder *b = t->b;
    phial_value tag = phial_and(b, pair, phial_i64(b, PAIR_TAG));
    fail_if(t, phial_compare(b, PHIAL_EQ, tag, phial_i64(b, 0)), "not a pair");
    fail_if(t, phial_compare(b, PHIAL_EQ, pair, phial_i64(b, NIL)), "not a pair");
    return phial_load_at(b, PHIAL_REF, pair, offset - PAIR_TAG);
}

/* ---- Expressions ---------------------------------------------------------------------------- */

/* Each of these returns the value of an expression. In tail position it makes the function return
 * that value instead, and so ends the block. */
static phial_value expression(struct translator *t, const struct expr *e, bool is_tail);

static phial_value conditional(struct translator *t, const struct expr *e, bool is_tail)
{
    phial_builder *b = t->b;
    phial_value test = expression(t, e->operands[0], false);
    phial_block arms[] = {phial_new_block(b), phial_new_block(b)};
    phial_branch(b, phial_compare(b, PHIAL_NE, test, phial_i64(b, NIL)), arms[0], arms[1]);
    if (is_tail) {
        phial_enter(b, arms[0]);
        expression(t, e->operands[1], true);
        phial_enter(b, arms[1]);
        return expression(t, e->operands[2], true);
    }
    phial_variable result = phial_new_variable(b, PHIAL_REF, NULL);
    phial_block join = phial_new_block(b);
    for (int i = 0; i < 2; i++) {
        phial_enter(b, arms[i]);
        phial_set(b, result, expression(t, e->operands[1 + i], false));
        phial_jump(b, join);
    }
    phial_enter(b, join);
    return phial_get(b, result);
}

static phial_value call(struct translator *t, const struct expr *e, const phial_value *operands,
                        bool is_tail)
{
    phial_builder *b = t->b;
    const char *name = phial_entry_name(t->jit->functions[e->index].entry);
    phial_value callee = phial_address_of(b, phial_declare(b, name, 0));
    size_t count = (size_t)e->num_operands;
    if (!is_tail)
        return phial_safepoint_call(b, PHIAL_REF, callee, operands, count);
    phial_arg args[MAX_OPERANDS] = {0};
    for (size_t i = 0; i < count; i++)
        args[i] = (phial_arg){PHIAL_REF, operands[i]};
    phial_tail_call(b, callee, args, count);
    return (phial_value){0};
}

static phial_value primitive(struct translator *t, const struct expr *e, phial_value x,
                             phial_value y)
{
    phial_builder *b = t->b;
    switch (e->kind) {
    case CONSTANT:
        return phial_i64(b, e->constant);
    case VARIABLE:
        return t->variables[e->index];
    case ADD:
        return arithmetic(t, PHIAL_SADD, x, y);
    case SUB:
        return arithmetic(t, PHIAL_SSUB, x, y);
    case MUL:
        return arithmetic(t, PHIAL_SMUL, x, y);
    case LESS:
        check_integers(t, x, y);
        return truth(b, PHIAL_LT, x, y);
    case SAME:
        return truth(b, PHIAL_EQ, x, y);
    case CONS:
        return cons(t, x, y);
    case CAR:
        return field(t, x, offsetof(struct pair, car));
    case CDR:
        return field(t, x, offsetof(struct pair, cdr));
    default:
        return phial_call(b, PHIAL_REF, phial_host_function(b, (phial_function)print),
                          PHIAL_VALUES(x));
    }
}

static phial_value expression(struct translator *t, const struct expr *e, bool is_tail)
{
    if (e->kind == IF)
        return conditional(t, e, is_tail);
    if (e->kind == LET || e->kind == DO) {
        phial_value first = expression(t, e->operands[0], false);
        if (e->kind == LET)
            t->variables[e->index] = first;
        return expression(t, e->operands[1], is_tail);
    }

    phial_value operands[MAX_OPERANDS] = {{0}};
    for (int i = 0; i < e->num_operands; i++)
        operands[i] = expression(t, e->operands[i], false);
    set_line(t, e->line);
    if (e->kind == CALL)
        return call(t, e, operands, is_tail);
    phial_value result = primitive(t, e, operands[0], operands[1]);
    if (is_tail)
        phial_return(t->b, result);
    return result;
}

/* ---- Functions ------------------------------------------------------------------------------ */

void start_module(struct jit *jit, bool counting)
{
    phial_builder *b = jit->builder;
    phial_builder_reset(b);
    phial_set_file(b, jit->program->errors->path);
    phial_begin_data(b, "counting", PHIAL_READ_ONLY, 0);
    phial_data_int(b, PHIAL_I32, counting);
    phial_end_data(b);
}

static void count_if_cold(struct translator *t, struct compiled *f)
{
    phial_builder *b = t->b;
    phial_value counting = phial_address_of(b, phial_declare(b, "counting", 0));
    phial_block counted = begin_when(b, phial_load_at(b, PHIAL_I32, counting, 0));
    phial_call(b, PHIAL_VOID, phial_host_function(b, (phial_function)t->jit->count_call),
               PHIAL_VALUES(phial_host_pointer(b, f)));
    end_when(b, counted);
}

void translate(struct compiled *f, unsigned flags)
{
    phial_builder *b = f->jit->builder;
    struct translator t = {.jit = f->jit, .b = b};
    size_t num_params = (size_t)f->source->num_params;
    phial_type params[MAX_OPERANDS];
    for (size_t i = 0; i < MAX_OPERANDS; i++)
        params[i] = PHIAL_REF;
    phial_begin_function(b, phial_entry_name(f->entry), flags, PHIAL_REF, params, num_params);
    for (size_t i = 0; i < num_params; i++)
        t.variables[i] = phial_param(b, i);

    set_line(&t, f->source->line);
    phial_value stack_limit = phial_i64(b, (int64_t)f->jit->stack_limit);
    fail_if(&t, phial_compare(b, PHIAL_ULT, phial_slot(b, 1, 1), stack_limit), "stack overflow");
    count_if_cold(&t, f);
    expression(&t, f->source->body, true);
    phial_end_function(b);
}
