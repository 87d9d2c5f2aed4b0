/* Weights, switches, jumps to a block's address, several results and tail calls. */
#include <inttypes.h>

#include "generator.h"

enum { HANDLERS = 4, MOST_TURNS = 5, MOST_RESULTS = 24 };

/* ---- Switches ------------------------------------------------------------------------------- */

/* Says that the block goes to each of `targets`, of which some may be the same. */
static void add_edges(Generator *g, const unsigned *targets, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        unsigned first = 0;
        while (first < i && targets[first] != targets[i])
            first++;
        if (first == i)
            add_edge(g, targets[i], NULL);
    }
}

void write_switch(Generator *g, Term selector, const Case *cases, unsigned count,
                  unsigned otherwise)
{
    unsigned targets[MOST_CHOICES] = {otherwise};
    bool is_reversed = chance(g, 30);
    Text list = {0};
    text_add(&list, "@b%u%s", otherwise, any_weight(g).text);
    for (unsigned i = 0; i < count; i++) {
        Case next = cases[is_reversed ? count - 1 - i : i];
        targets[i + 1] = next.block;
        text_add(&list, ", %" PRId64 " @b%u%s", (int64_t)next.value, next.block,
                 any_weight(g).text);
    }
    add_edges(g, targets, count + 1);
    emit(g, "switch%c %s, %s", selector.type, selector.text, text_string(&list));
    text_free(&list);
}

/* ---- Indirect jumps ------------------------------------------------------------------------- */

typedef struct Threads {
    unsigned blocks[HANDLERS + 1]; /* the handlers, and then the end */
    Term table;                    /* of their addresses */
    Variable turns;
} Threads;

static Term block_address(const Generator *g, unsigned block)
{
    return term('l', "%s@b%u", g->signature->symbol.text, block);
}

static Term write_table(Generator *g, const unsigned *blocks)
{
    if (chance(g, 50)) {
        Term table = term('l', "%s.table%u", g->signature->symbol.text, blocks[0]);
        text_add(&g->helpers, "%sdata %s = {", chance(g, 30) ? "export " : "", table.text);
        for (unsigned i = 0; i <= HANDLERS; i++)
            text_add(&g->helpers, " l %s,", block_address(g, blocks[i]).text);
        text_append(&g->helpers, " }\n");
        return table;
    }
    Term table = new_slot(g, 8 * (HANDLERS + 1), 8);
    for (unsigned i = 0; i <= HANDLERS; i++)
        emit(g, "storel %s, %s", block_address(g, blocks[i]).text,
             with_constant(g, "add", table, UINT64_C(8) * i).text);
    return table;
}

/* Goes to any handler while turns are left, or at times only to one. */
static void dispatch(Generator *g, const Threads *t)
{
    Term left = frozen(g, with_constant(g, "sub", read_variable(g, t->turns), 1));
    assign(g, t->turns, left);
    Term end = block_address(g, t->blocks[HANDLERS]);
    if (chance(g, 25)) {
        unsigned targets[2] = {t->blocks[below(g, HANDLERS)], t->blocks[HANDLERS]};
        Term address = choose(g, left, block_address(g, targets[0]), end);
        add_edges(g, targets, 2);
        emit(g, "ijmp %s, @b%u, @b%u", address.text, targets[0], targets[1]);
        return;
    }
    Term offset = with_constant(g, "and", any_value(g, 'l'), UINT64_C(8) * (HANDLERS - 1));
    Term address =
        choose(g, left, unary(g, 'l', "loadl", binary(g, 'l', "add", t->table, offset)), end);
    add_edges(g, t->blocks, HANDLERS + 1);
    emit(g, "ijmp %s, @b%u, @b%u, @b%u, @b%u, @b%u", address.text, t->blocks[0], t->blocks[1],
         t->blocks[2], t->blocks[3], t->blocks[HANDLERS]);
}

/* A few turns of a threaded interpreter, whose handlers have phis. */
void threaded_loop(Generator *g)
{
    Threads t;
    for (unsigned i = 0; i <= HANDLERS; i++)
        t.blocks[i] = chance(g, 60) ? new_join(g) : new_block(g);
    t.table = write_table(g, t.blocks);
    t.turns = new_variable(g, chance(g, 30), 'w', integer('w', 2 + below(g, MOST_TURNS - 1)));
    Scope outer = g->scope;
    if (chance(g, 30))
        jump(g, t.blocks[0], NULL);
    else
        dispatch(g, &t);
    for (unsigned i = 0; i < HANDLERS; i++) {
        g->scope = outer;
        g->scope.depth++;
        g->scope.repeats *= MOST_TURNS;
        enter(g, t.blocks[i]);
        statements(g, below(g, 3));
        observe_scope(g, &outer);
        dispatch(g, &t);
    }
    g->scope = outer;
    enter(g, t.blocks[HANDLERS]);
    g->statements_left -= 3;
}

/* ---- Several results ------------------------------------------------------------------------ */

typedef struct Types {
    char at[MOST_RESULTS];
    unsigned count;
} Types;

static void write_types(Text *out, const Types *types)
{
    for (unsigned i = 0; i < types->count; i++)
        text_add(out, "%s%c", i ? ", " : "(", types->at[i]);
    text_append(out, ")");
}

/* The parameters in their order; or if they are `mixed`, any of the right type for each. */
static void write_values(Generator *g, const Types *types, bool is_typed, bool is_mixed)
{
    for (unsigned i = 0; i < types->count; i++) {
        unsigned from = is_mixed ? below(g, types->count) : i;
        text_append(&g->helpers, i ? ", " : "");
        if (is_typed)
            text_add(&g->helpers, "%c ", types->at[i]);
        text_add(&g->helpers, "%%p%u", types->at[from] == types->at[i] ? from : i);
    }
}

/* It returns its parameters, mixed, or hands them on to `next` while its count lasts. */
static void write_mixer(Generator *g, const Types *types, Term name, Term next)
{
    Text *out = &g->helpers;
    text_add(out, "%sfunction ", chance(g, 30) ? "export " : "");
    write_types(out, types);
    text_add(out, " %s(w %%count, ", name.text);
    write_values(g, types, true, false);
    text_append(out, ") {\n@start\n");
    if (next.type) {
        text_add(
            out,
            "\tjnz %%count, @more, @done\n@more\n\t%%rest =w sub %%count, 1\n\ttail %s(w %%rest, ",
            next.text);
        write_values(g, types, true, true);
        text_append(out, ")\n@done\n");
    }
    text_append(out, "\tret ");
    write_values(g, types, false, true);
    text_append(out, "\n}\n");
}

/* A traced program has no tail calls, since its frames are compared. */
static Term write_mixers(Generator *g, const Types *types)
{
    Term names[2];
    for (unsigned i = 0; i < 2; i++)
        names[i] = term('l', "%s.mix%u", g->signature->symbol.text, g->temporary_count++);
    bool has_tail = !g->is_traced && chance(g, 60);
    write_mixer(g, types, names[0], has_tail ? names[1] : (Term){0});
    if (has_tail)
        write_mixer(g, types, names[1], chance(g, 50) ? names[0] : (Term){0});
    return names[0];
}

void several_results(Generator *g)
{
    Types types = {.count =
                       2 + (chance(g, 50) ? 0 : below(g, chance(g, 60) ? 3 : MOST_RESULTS - 1))};
    Term results[MOST_RESULTS];
    Text line = {0}, arguments = {0};
    text_add(&arguments, "w %s", with_constant(g, "and", any_operand(g, 'w'), 3).text);
    for (unsigned i = 0; i < types.count; i++) {
        char type = types.at[i] = any_type(g);
        text_add(&arguments, ", %c %s", type, any_operand(g, type).text);
        results[i] = new_temporary(g, type);
        text_add(&line, "%s%s", i ? ", " : "", results[i].text);
    }
    text_append(&line, " =");
    write_types(&line, &types);
    Term callee = write_mixers(g, &types);
    emit(g, "%s call %s(%s)", text_string(&line), callee.text, text_string(&arguments));
    for (unsigned i = 0; i < types.count; i++)
        keep(g, results[i]);
    text_free(&line);
    text_free(&arguments);
}
