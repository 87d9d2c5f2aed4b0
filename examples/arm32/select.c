/* Selecting instructions: each is some text for emit.c, and its operands for the allocator. */
#include "function.h"

#include <stdio.h>
#include <stdlib.h>

enum { NUM_ARGUMENT_REGS = 4, R12 = 12 };

/* An array of operands, and then its length. */
#define OPERANDS(...)                                                                              \
    (phial_ra_operand[]){__VA_ARGS__},                                                             \
        sizeof((phial_ra_operand[]){__VA_ARGS__}) / sizeof(phial_ra_operand)

static _Noreturn void die(const char *message)
{
    fprintf(stderr, "arm32: %s\n", message);
    exit(1);
}

static uint32_t limited(uint32_t index)
{
    if (index >= LIMIT)
        die("the function is too large");
    return index;
}

/* ---- Values --------------------------------------------------------------------------------- */

static value add_value(struct backend *b, enum type type, unsigned flags, uint64_t number)
{
    unsigned cls = type == LONG ? PAIR_CLASS : WORD_CLASS;
    value v = limited(phial_ra_add_value(b->builder, cls, flags));
    b->types[v] = type;
    b->numbers[v] = number;
    return v;
}

value variable(struct backend *b, enum type type)
{
    return add_value(b, type, type == REFERENCE ? PHIAL_RA_REFERENCE : 0, 0);
}

value constant(struct backend *b, enum type type, uint64_t number)
{
    return add_value(b, type, PHIAL_RA_RECOMPUTE, number);
}

/* ---- Instructions --------------------------------------------------------------------------- */

static struct instruction *add_flagged(struct backend *b, const char *text,
                                       const phial_ra_operand *operands, uint32_t count,
                                       unsigned flags, const uint64_t *clobbers)
{
    uint32_t i = limited(phial_ra_add_inst(b->builder, operands, count, flags, clobbers));
    b->insts[i] = (struct instruction){.text = text};
    return &b->insts[i];
}

static struct instruction *add(struct backend *b, const char *text,
                               const phial_ra_operand *operands, uint32_t count)
{
    return add_flagged(b, text, operands, count, 0, NULL);
}

void assign(struct backend *b, value to, value from)
{
    add_flagged(b, "", OPERANDS(phial_ra_def(to), phial_ra_use(from)), PHIAL_RA_COPY, NULL);
}

value decrement(struct backend *b, value word)
{
    value result = variable(b, WORD);
    add(b, "sub %r0, %r1, #1", OPERANDS(phial_ra_def(result), phial_ra_use(word)));
    return result;
}

/* Pairs are aligned, so the sum's low half is never an input's high half. */
value add_longs(struct backend *b, value x, value y)
{
    value sum = variable(b, LONG);
    add(b, "adds %l0, %l1, %l2; adc %h0, %h1, %h2",
        OPERANDS(phial_ra_def(sum), phial_ra_use(x), phial_ra_use(y)));
    return sum;
}

/* The inputs are read again after umull has written the product, so that def is early. */
value multiply_longs(struct backend *b, value x, value y)
{
    value product = variable(b, LONG);
    phial_ra_operand early = phial_ra_make_operand(product, PHIAL_RA_EARLY_DEF, PHIAL_RA_REG, 0);
    add(b, "umull %l0, %h0, %l1, %l2; mla %h0, %l1, %h2, %h0; mla %h0, %h1, %l2, %h0",
        OPERANDS(early, phial_ra_use(x), phial_ra_use(y)));
    return product;
}

value load(struct backend *b, value node, enum field field)
{
    value result = variable(b, field == NUMBER ? LONG : REFERENCE);
    const char *text = field == NUMBER ? "ldrd %l0, %h0, [%r1, %#]" : "ldr %r0, [%r1, %#]";
    add(b, text, OPERANDS(phial_ra_def(result), phial_ra_use(node)))->offset = field;
    return result;
}

void store(struct backend *b, value node, enum field field, value from)
{
    const char *text = field == NUMBER ? "strd %l0, %h0, [%r1, %#]" : "str %r0, [%r1, %#]";
    add(b, text, OPERANDS(phial_ra_use(from), phial_ra_use(node)))->offset = field;
}

value address_of(struct backend *b, value node, enum field field)
{
    value address = add_value(b, REFERENCE, PHIAL_RA_INTERIOR, 0);
    phial_ra_set_anchor(b->builder, address, node);
    add(b, "add %r0, %r1, %#", OPERANDS(phial_ra_def(address), phial_ra_use(node)))->offset = field;
    return address;
}

value load_through(struct backend *b, value address)
{
    value result = variable(b, REFERENCE);
    add(b, "ldr %r0, [%r1]", OPERANDS(phial_ra_def(result), phial_ra_use(address)));
    return result;
}

/* ---- Calls ---------------------------------------------------------------------------------- */

/* Fixes arguments to r0 to r3, as the AAPCS does: a pair starts at an even register. */
static void pass(const struct backend *b, const value *args, unsigned count, phial_ra_role role,
                 phial_ra_operand *operands)
{
    for (unsigned i = 0, next = 0; i < count; i++) {
        unsigned width = b->types[args[i]] == LONG ? 2 : 1, reg = (next + width - 1) / width;
        next = (reg + 1) * width;
        if (next > NUM_ARGUMENT_REGS)
            die("too many arguments");
        operands[i] = phial_ra_make_operand(args[i], role, PHIAL_RA_FIXED, reg);
    }
}

void receive(struct backend *b, const value *params, unsigned count)
{
    phial_ra_operand operands[NUM_ARGUMENT_REGS] = {0};
    pass(b, params, count, PHIAL_RA_DEF, operands);
    add(b, "", operands, count);
}

/* The collector does not know where callees have saved registers, so no root may be in one. */
void call(struct backend *b, value result, const char *name, const value *args, unsigned count)
{
    phial_ra_operand operands[NUM_ARGUMENT_REGS + 1];
    pass(b, args, count, PHIAL_RA_USE, operands);
    if (result != PHIAL_RA_NONE)
        operands[count++] = phial_ra_fixed(phial_ra_def(result), 0); /* r0, or r0_r1 */
    unsigned flags = PHIAL_RA_CALL | PHIAL_RA_SAFEPOINT | PHIAL_RA_ROOTS_IN_MEMORY;
    add_flagged(b, "bl %s", operands, count, flags, b->arm->call_clobbers)->callee = name;
}

/* start.s shows every register to the collector, so here roots may stay in them. Only r12 is lost,
 * which a linker may use in any `bl`. */
value new_node(struct backend *b)
{
    static const uint64_t clobbers[PHIAL_RA_MAX_CLASSES] = {[WORD_CLASS] = 1 << R12};
    value node = variable(b, REFERENCE);
    add_flagged(b, "bl new_node", OPERANDS(phial_ra_fixed(phial_ra_def(node), 0)),
                PHIAL_RA_SAFEPOINT, clobbers);
    return node;
}

/* ---- Blocks --------------------------------------------------------------------------------- */

label new_label(struct backend *b)
{
    return phial_ra_add_label(b->builder);
}

void place(struct backend *b, label here)
{
    phial_ra_add_block(b->builder, NULL, 0, 0);
    phial_ra_bind_label(b->builder, here);
}

void jump(struct backend *b, label target)
{
    add(b, "b %e0", NULL, 0);
    phial_ra_add_edge(b->builder, target, NULL, 0);
}

/* To the allocator this is one instruction, so no edit can come between and spoil the flags. */
void branch(struct backend *b, value word, label if_nonzero, label if_zero)
{
    add(b, "cmp %r0, #0; bne %e0; b %e1", OPERANDS(phial_ra_use(word)));
    phial_ra_add_edge(b->builder, if_nonzero, NULL, 0);
    phial_ra_add_edge(b->builder, if_zero, NULL, 0);
}

void leave(struct backend *b, value result)
{
    add(b, "%x", OPERANDS(phial_ra_fixed(phial_ra_use(result), 0)));
}

/* ---- Functions ------------------------------------------------------------------------------ */

struct backend *new_backend(phial_ra_allocator allocator)
{
    struct backend *b = calloc(1, sizeof *b);
    if (!b)
        die("out of memory");
    b->arm = phial_ra_find_machine("arm32");
    b->options.allocator = allocator;
    b->ra = phial_ra_new(NULL);
    b->builder = phial_ra_builder_new(&b->arm->machine, NULL);
    if (!b->ra || !b->builder)
        die("out of memory");
    return b;
}

void free_backend(struct backend *b)
{
    phial_ra_builder_free(b->builder);
    phial_ra_free(b->ra);
    free(b);
}

void begin_function(struct backend *b, const char *name)
{
    b->name = name;
    phial_ra_builder_reset(b->builder);
    phial_ra_add_block(b->builder, NULL, 0, 0);
}

void end_function(struct backend *b)
{
    phial_ra_func func;
    const phial_ra_result *result;
    if (phial_ra_build(b->builder, &func) != PHIAL_OK)
        die(phial_ra_builder_error(b->builder));
    if (phial_ra_run(b->ra, &func, &b->options, &result) != PHIAL_OK ||
        phial_ra_check(b->ra, &func, result) != PHIAL_OK)
        die(phial_ra_error(b->ra));
    emit_function(b, &func, result);
}
