#include "il/print.h"

#include <math.h>
#include <stdio.h>

#include "il/atomics.h"
#include "il/mnemonics.h"
#include "ir/arithmetic.h"
#include "ir/dbgloc.h"

static const char access_names[NUM_ACCESSES][3] = {
    [ACCESS_SB] = "sb", [ACCESS_UB] = "ub", [ACCESS_SH] = "sh",
    [ACCESS_UH] = "uh", [ACCESS_SW] = "sw", [ACCESS_UW] = "uw",
    [ACCESS_L] = "l",   [ACCESS_S] = "s",   [ACCESS_D] = "d"};

/* With a point, whatever the client's locale puts there. */
static void print_decimal(struct buffer *out, char letter, int digits, double value)
{
    char text[64];
    snprintf(text, sizeof text, "%c_%.*g", letter, digits, value);
    size_t whole = strspn(text, "sd_-+0123456789einf");
    put_bytes(out, text, whole);
    if (text[whole])
        ph_put_format(out, ".%s", text + whole + strcspn(text + whole, "0123456789"));
}

/* A NaN is printed as its bits, which the IL also takes. */
static void print_constant(struct buffer *out, const struct inst *constant)
{
    uint32_t word = (uint32_t)constant->bits;
    float single;
    double value;
    memcpy(&single, &word, sizeof single);
    memcpy(&value, &constant->bits, sizeof value);
    if (constant->type == TYPE_S && !isnan(single))
        print_decimal(out, 's', 9, single);
    else if (constant->type == TYPE_D && !isnan(value))
        print_decimal(out, 'd', 17, value);
    else
        put_signed(out, (int64_t)constant->bits);
}

static void print_offset(struct buffer *out, int64_t offset)
{
    if (offset)
        ph_put_format(out, "%+lld", (long long)offset);
}

static void print_value(struct buffer *out, const struct func *f, ref r)
{
    const struct inst *inst = inst_at(f, r < f->insts.count ? r : 0);
    if (inst->op == OP_CONST) {
        print_constant(out, inst);
    } else if (inst->op == OP_SYMBOL) {
        put_text(out, inst->sub & SYMBOL_EXTERN ? "extern " : "");
        put_text(out, inst->sub & SYMBOL_THREAD ? "thread " : "");
        ph_print_symbol(out, &f->module->symbols.at[inst->symbol]);
        print_offset(out, (int64_t)inst->bits);
    } else if (inst->op == OP_UNDEF) {
        put_text(out, "undef");
    } else {
        put_text(out, "%.");
        put_unsigned(out, r);
    }
}

static void print_label(struct buffer *out, const char *before, block_index block)
{
    ph_put_format(out, "%s@b%u", before, (unsigned)block);
}

/* ---- Signatures ----------------------------------------------------------------------------- */

static void print_passing(struct buffer *out, const struct func *f, const struct passing *passing)
{
    if (passing->kind == PASS_AGGREGATE && passing->aggregate == NONE)
        put_text(out, ":..."); /* the unnamed arguments on the stack */
    else if (passing->kind == PASS_AGGREGATE)
        ph_put_format(out, ":%.*s", STRING_ARGS(f->module->aggregates.at[passing->aggregate].name));
    else if (passing->kind == PASS_VALUE || passing->kind == PASS_REPORTED)
        put_char(out, type_table[passing->type].letter);
    else if (passing->kind == PASS_REPORTED_ROOT)
        put_char(out, 'r');
    else
        put_text(out, passing->kind == PASS_ENV ? "env" : access_names[passing->access]);
    put_char(out, ' ');
}

/* Prints a call's arguments, or if `call` is NULL the function's parameters. */
static void print_list(struct buffer *out, const struct func *f, const struct inst *call,
                       enum print_form form)
{
    const struct signature *signature = &f->signatures.at[call ? call->signature : 0];
    put_char(out, '(');
    for (uint32_t i = 0; i < signature->num_params; i++) {
        put_text(out, i ? ", " : "");
        put_text(out, i == signature->num_named ? "..., " : "");
        print_passing(out, f, &f->passings.at[signature->first + i]);
        if (call)
            print_value(out, f, f->pool.at[call->first + 1 + i]);
        else if (form == PRINT_SOURCE)
            print_value(out, f, 1 + i);
        else
            ph_put_format(out, "%%p%u", (unsigned)i);
    }
    if (signature->num_named == signature->num_params)
        put_text(out, signature->num_params ? ", ..." : "...");
    put_char(out, ')');
}

/* The one result of a call that has no more, which is printed on its line; or 0. */
static ref sole_result(const struct func *f, const struct inst *call)
{
    bool single = call->op == OP_CALL && f->signatures.at[call->signature].num_results == 1;
    return single && inst_at(f, call->next)->op == OP_RESULT ? call->next : 0;
}

static void print_call(struct buffer *out, const struct func *f, ref r)
{
    const struct inst *call = inst_at(f, r);
    if (sole_result(f, call)) {
        ph_put_format(out, "%%.%u =", (unsigned)call->next);
        print_passing(out, f, results_of(f, &f->signatures.at[call->signature]));
    } else if (inst_at(f, call->next)->op == OP_RESULT) {
        ph_put_format(out, "%%.%u = ", (unsigned)r);
    }
    put_text(out, is_safepoint(call) ? "safepoint call " : "call ");
    print_value(out, f, f->pool.at[call->first]);
    print_list(out, f, call, PRINT_DUMP);
    put_text(out, call->sub & CALL_TAIL ? " # tail" : "");
    put_text(out, call->flags & CALL_GUARD ? " # guard" : "");
    put_text(out, call->sub & CALL_NO_RETURN ? " # no return" : "");
}

/* As it was built: see ir/collector/collector.h. */
static void print_guard(struct buffer *out, const struct func *f, const struct inst *guard)
{
    const ref *operands = f->pool.at + guard->first;
    const struct passing *passings = f->passings.at + f->signatures.at[guard->signature].first;
    put_text(out, "guard ");
    print_value(out, f, operands[guard->count - 1]);
    ph_put_format(out, ", %u, ", (unsigned)inst_at(f, operands[1])->bits);
    print_value(out, f, operands[0]);
    put_char(out, '(');
    for (uint32_t i = 2; i + 1 < guard->count; i++) {
        put_text(out, i > 2 ? ", " : "");
        print_passing(out, f, &passings[i - 1]);
        print_value(out, f, operands[i]);
    }
    put_char(out, ')');
}

/* ---- Instructions --------------------------------------------------------------------------- */

static void print_mnemonic(struct buffer *out, const struct inst *inst)
{
    ph_print_access_modifiers(out, inst);
    unsigned op = inst->op == OP_SYNC_LOAD    ? OP_LOAD
                  : inst->op == OP_SYNC_STORE ? OP_STORE
                                              : inst->op;
    if (op_is(op, SYNCS)) {
        put_text(out, ph_atomic_mnemonic(inst));
        return;
    }
    if (op == OP_LOAD && inst->sub == access_of_type(inst->type)) {
        ph_put_format(out, "load%c", type_table[inst->type].letter);
        return;
    }
    /* The IL has no name for the opposite of an ordered comparison. */
    bool negated = inst->op == OP_CMP && ordering_of(inst->sub) == ORDER_FLOAT &&
                   is_negative_condition(inst->sub) && inst->sub != COND_UNORDERED;
    unsigned sub = negated ? negate_condition(inst->sub) : inst->sub;
    unsigned from = op_is(inst->op, READS | WRITES) ? TYPE_VOID : inst->from;
    if (can_wrap(inst->op)) {
        put_text(out, sub & NO_SIGNED_WRAP ? "nsw " : "");
        put_text(out, sub & NO_UNSIGNED_WRAP ? "nuw " : "");
        sub = 0;
    }
    const struct mnemonic *row = &ph_mnemonics[1];
    while (row->text[0] &&
           (row->op != op || row->sub != sub || row->from != from || row->syntax == SYNTAX_LOAD))
        row++;
    put_text(out, negated ? "not " : "");
    put_text(out, row->text[0] ? row->text : ph_ops[inst->op].text);
}

static void print_operands(struct buffer *out, const struct func *f, struct inst *inst)
{
    const struct block *block = block_at(f, inst->block);
    bool address_is_last = inst->op == OP_STORE || inst->op == OP_BLIT || op_is(inst->op, SYNCS);
    uint32_t count = count_written_operands(inst);
    for (uint32_t i = 0; i < count; i++) {
        put_text(out, i ? ", " : " ");
        if (inst->op == OP_PHI && i < block->preds.count) {
            print_label(out, "", block->preds.at[i].block);
            put_char(out, ' ');
        }
        print_value(out, f, operands_of(f, inst)[address_is_last ? (i + 1) % count : i]);
    }
    if (inst->op == OP_LOAD || inst->op == OP_STORE)
        print_offset(out, (int32_t)inst->args[2]);
    else if (inst->op == OP_BLIT || inst->op == OP_RESULT)
        ph_put_format(out, ", %u", (unsigned)inst->args[inst->op == OP_BLIT ? 2 : 1]);
    else if (inst->op == OP_SWITCH)
        for (uint32_t i = 0; i < inst->args[2]; i++)
            print_label(out, ", ", block->succs.at[f->pool.at[inst->args[1] + i]].block);
    else if (op_is(inst->op, ENDS))
        for (uint32_t i = 0; i < block->succs.count; i++)
            print_label(out, i || count ? ", " : " ", block->succs.at[i].block);
}

static void print_inst(struct buffer *out, const struct func *f, ref r)
{
    struct inst *inst = inst_at(f, r);
    if (inst->op == OP_RESULT && sole_result(f, inst_at(f, inst->prev)))
        return;
    put_char(out, '\t');
    if (inst->type != TYPE_VOID && inst->op != OP_CALL)
        ph_put_format(out, "%%.%u =%c ", (unsigned)r,
                      inst->op == OP_REFERENCE ? 'r' : type_table[inst->type].letter);
    if (inst->op == OP_CALL && inst->flags == CALL_GUARD) {
        print_guard(out, f, inst);
    } else if (inst->op == OP_CALL) {
        print_call(out, f, r);
    } else if (inst->op == OP_PARAM) {
        ph_put_format(out, "copy %%p%u", (unsigned)inst->args[0]);
    } else if (inst->op == OP_SLOT) {
        put_text(out, inst->args[1] & SLOT_REFERENCE ? "reference " : "");
        ph_put_format(out, "alloc%u %u", 1u << inst->sub, (unsigned)inst->args[0]);
    } else {
        if (inst->op == OP_ALLOC)
            put_text(out, "alloc16");
        else
            print_mnemonic(out, inst);
        print_operands(out, f, inst);
    }
    put_char(out, '\n');
}

/* Prints a `dbgloc` if `r` is not at the `current` location. A function as it was built has them in
 * order, and even one that no instruction is at counts: the first is the prologue's. */
static void print_dbgloc(struct buffer *out, const struct func *f, ref r, dbgloc_index *current,
                         enum print_form form)
{
    dbgloc_index location = dbgloc_of(f, r);
    if (!location || location == *current ||
        (form == PRINT_DUMP && op_is(inst_at(f, r)->op, PINNED)))
        return;
    for (dbgloc_index i = form == PRINT_SOURCE ? *current + 1 : location; i <= location; i++)
        ph_put_format(out, "\tdbgloc %u, %u\n", (unsigned)f->dbglocs.at[i].line,
                      (unsigned)f->dbglocs.at[i].column);
    *current = location;
}

void ph_print_function_as(struct buffer *out, const struct func *f, enum print_form form)
{
    const struct symbol *symbol = &f->module->symbols.at[f->symbol];
    const struct signature *signature = &f->signatures.at[0];
    if (symbol->definition != NONE)
        ph_print_linkage(out, &f->module->definitions.at[symbol->definition]);
    put_text(out, "function ");
    for (uint32_t i = 0; i < signature->num_results; i++)
        print_passing(out, f, &results_of(f, signature)[i]);
    ph_print_symbol(out, symbol);
    print_list(out, f, NULL, form);
    put_text(out, " {\n");
    for (uint32_t b = 0, location = 0; b < f->blocks.count; b++) {
        const struct block *block = block_at(f, b);
        if (!block->first)
            continue;
        print_label(out, "", b);
        if (ph_block_label(f, b).length)
            ph_put_format(out, " # %.*s", STRING_ARGS(ph_block_label(f, b)));
        put_char(out, '\n');
        FOR_INSTS (r, f, b) {
            print_dbgloc(out, f, r, &location, form);
            if (form == PRINT_DUMP || inst_at(f, r)->op != OP_PARAM)
                print_inst(out, f, r);
        }
    }
    put_text(out, "}\n");
}
