/* Writing instructions and blocks. Blocks are kept apart until their function is complete, so that
 * a jump can add inputs to the phis of any of them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../vector_types.h"
#include "generator.h"

unsigned bytes_of(char type)
{
    if (is_vector_type(type))
        return vector_bytes(type);
    return type == 'l' || type == 'd' ? 8 : type == 'b' ? 1 : type == 'h' ? 2 : 4;
}

bool is_floating(char type)
{
    return type == 's' || type == 'd';
}

char temporary_type(char stored)
{
    if (bytes_of(stored) < 4)
        return 'w';
    return stored;
}

Term term(char type, const char *format, ...)
{
    Term result = {.type = type};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

Term type_name(char type)
{
    Term name = {.text = {type}};
    return is_vector_type(type) ? term(0, "%s", vector_name(type)) : name;
}

/* A word constant keeps whatever upper bits it is given, which the compiler must ignore. */
Term integer(char type, uint64_t bits)
{
    return term(type, "%" PRId64, (int64_t)bits);
}

Term global(const Generator *g, const char *name, unsigned number)
{
    return term('l', "$p%" PRIu64 ".%s%u", g->seed, name, number);
}

Term new_temporary(Generator *g, char type)
{
    return term(type, "%%t%u", g->temporary_count++);
}

/* Of the last line, which starts at `line` with a tab, if it is a load or a store. */
static void modify_access(Text *body, size_t line, const char *modifier)
{
    const char *equals = strchr(body->bytes + line, '=');
    size_t at = equals ? (size_t)(equals - body->bytes) + strlen("=w ") : line + 1;
    if (strncmp(body->bytes + at, "load", 4) != 0 && strncmp(body->bytes + at, "store", 5) != 0)
        return;
    size_t rest = body->size - at;
    text_append(body, modifier);
    memmove(body->bytes + at + strlen(modifier), body->bytes + at, rest);
    memcpy(body->bytes + at, modifier, body->size - at - rest);
}

static void finish_line(Generator *g, const char *start, const char *format, va_list arguments)
{
    Text *body = &g->blocks[g->block].body;
    if (g->location_percent && chance(g, g->location_percent))
        text_add(body, "\tdbgloc %u\n", 1 + below(g, 1000));
    size_t line = body->size;
    text_append(body, start);
    text_add_list(body, format, arguments);
    if (g->access_modifier)
        modify_access(body, line, g->access_modifier);
    text_append(body, "\n");
}

void emit(Generator *g, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    finish_line(g, "\t", format, arguments);
    va_end(arguments);
}

Term define(Generator *g, char type, const char *format, ...)
{
    Term result = new_temporary(g, type);
    va_list arguments;
    va_start(arguments, format);
    finish_line(g, term(0, "\t%s =%s ", result.text, type_name(type).text).text, format, arguments);
    va_end(arguments);
    return result;
}

Term unary(Generator *g, char type, const char *name, Term operand)
{
    return define(g, type, "%s %s", name, operand.text);
}

Term binary(Generator *g, char type, const char *name, Term left, Term right)
{
    return define(g, type, "%s %s, %s", name, left.text, right.text);
}

Term with_constant(Generator *g, const char *name, Term left, uint64_t right)
{
    return define(g, left.type, "%s %s, %" PRId64, name, left.text, (int64_t)right);
}

Term comparison(Generator *g, const char *relation, Term left, Term right)
{
    return define(g, 'w', "c%s%c %s, %s", relation, left.type, left.text, right.text);
}

Term new_slot(Generator *g, unsigned size, unsigned align)
{
    Term slot = new_temporary(g, 'l');
    text_add(&g->slots, "\t%s =l alloc%u %u\n", slot.text,
             align < 4    ? 4
             : align > 16 ? 16
                          : align,
             size);
    return slot;
}

unsigned new_block(Generator *g)
{
    APPEND(g->blocks, g->block_count, (Block){0});
    return (unsigned)g->block_count - 1;
}

Term add_own_phi(Generator *g, unsigned block, char type)
{
    Block *to = &g->blocks[block];
    to->has_own_phi = true;
    return to->phis[to->phi_count++] = new_temporary(g, type);
}

void add_any_phis(Generator *g, unsigned block)
{
    Block *to = &g->blocks[block];
    for (unsigned count = below(g, chance(g, 8) ? MOST_PHIS : 3); count > 0; count--)
        to->phis[to->phi_count++] = new_temporary(g, any_type(g));
}

unsigned new_join(Generator *g)
{
    unsigned block = new_block(g);
    add_any_phis(g, block);
    return block;
}

void enter(Generator *g, unsigned block)
{
    g->block = block;
    const Block *entered = &g->blocks[block];
    for (unsigned i = entered->has_own_phi; i < entered->phi_count; i++)
        keep(g, entered->phis[i]);
}

void add_edge(Generator *g, unsigned target, const Term *own)
{
    Block *to = &g->blocks[target];
    for (unsigned i = 0; i < to->phi_count; i++) {
        Term input;
        if (i == 0 && to->has_own_phi && own)
            input = *own;
        else if (i == 0 && to->has_own_phi && chance(g, 85))
            input = integer('w', below(g, 4));
        else
            input = any_operand(g, to->phis[i].type);
        text_add(&to->inputs[i], "%s @b%u %s", to->predecessor_count ? "," : "", g->block,
                 frozen(g, input).text);
    }
    to->predecessor_count++;
}

void jump(Generator *g, unsigned to, const Term *own)
{
    add_edge(g, to, own);
    g->blocks[g->block].jumps_to = to;
}

Term any_weight(Generator *g)
{
    static const uint32_t weights[] = {0, 1, 2, 30, 1000, UINT32_MAX};
    return chance(g, 90) ? term(0, "%s", "") : term(0, " weight %" PRIu32, ONE_OF(g, weights));
}

void branch(Generator *g, Term condition, unsigned yes, unsigned no, const Term *own)
{
    add_edge(g, yes, own);
    if (no != yes)
        add_edge(g, no, own);
    Term weight = any_weight(g);
    emit(g, "jnz %s, @b%u%s, @b%u%s", condition.text, yes, weight.text, no, any_weight(g).text);
}

/* A diamond, or a triangle, whose phi is `yes` or `no`. */
Term choose(Generator *g, Term condition, Term yes, Term no)
{
    unsigned yes_arm = new_block(g), join = new_block(g);
    unsigned no_arm = chance(g, 50) ? new_block(g) : join;
    Term result = add_own_phi(g, join, yes.type);
    branch(g, condition, yes_arm, no_arm, &no);
    enter(g, yes_arm);
    jump(g, join, &yes);
    if (no_arm != join) {
        enter(g, no_arm);
        jump(g, join, &no);
    }
    enter(g, join);
    return result;
}

static void write_block(Generator *g, Text *out, unsigned number, unsigned next)
{
    Block *block = &g->blocks[number];
    text_add(out, "@b%u\n%s", number, number == 0 ? text_string(&g->slots) : "");
    for (unsigned i = 0; i < block->phi_count; i++) {
        const char *unreached = is_vector_type(block->phis[i].type) ? "splat 0" : "copy 0";
        text_add(out, "\t%s =%s %s%s\n", block->phis[i].text, type_name(block->phis[i].type).text,
                 block->predecessor_count ? "phi" : unreached, text_string(&block->inputs[i]));
        text_free(&block->inputs[i]);
    }
    text_append(out, text_string(&block->body));
    text_free(&block->body);
    if (block->jumps_to && (block->jumps_to != next || chance(g, 30)))
        text_add(out, "\tjmp @b%u\n", block->jumps_to);
}

void write_blocks(Generator *g, Text *out)
{
    unsigned count = (unsigned)g->block_count, *order = zeroed((count + 1) * sizeof *order);
    bool is_shuffled = chance(g, 25);
    for (unsigned i = 1; i < count; i++) {
        unsigned other = is_shuffled ? 1 + below(g, i) : i;
        order[i] = order[other];
        order[other] = i;
    }
    for (unsigned i = 0; i < count; i++)
        write_block(g, out, order[i], order[i + 1]);
    free(order);
    text_free(&g->slots);
}
