#include "il/print.h"

#include <math.h>
#include <stdio.h>

#include "il/atomics.h"
#include "il/mnemonics.h"
#include "il/print_debug.h"
#include "il/vectors.h"
#include "ir/arithmetic.h"
#include "ir/cases.h"
#include "ir/dbgloc.h"
#include "ir/exceptions.h"
#include "ir/promise.h"
#include "ir/weights.h"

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
        ph_print_type(out, passing->type);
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

/* Whether a signature has several results, as the IL says them and before the ABI is applied. */
static bool has_result_list(const struct func *f, const struct signature *signature)
{
    return signature->num_results > 1 && results_of(f, signature)->home == HOME_UNDECIDED;
}

static void print_results(struct buffer *out, const struct func *f,
                          const struct signature *signature)
{
    const struct passing *results = results_of(f, signature);
    bool is_list = has_result_list(f, signature);
    for (uint32_t i = 0; i < signature->num_results; i++) {
        if (is_list) {
            put_text(out, i ? ", " : "(");
            ph_print_type(out, results[i].type);
        } else {
            print_passing(out, f, &results[i]);
        }
    }
    put_text(out, is_list ? ") " : "");
}

/* Whether an instruction is said by the line of the call before it. */
static bool is_part_of_call(const struct func *f, const struct inst *inst, enum print_form form)
{
    if (inst->op == OP_RET)
        return form == PRINT_SOURCE && inst->sub & RETURN_OF_TAIL_CALL;
    if (inst->op != OP_RESULT)
        return false;
    const struct inst *call = inst_at(f, inst->args[0]);
    return sole_result(f, inst_at(f, inst->prev)) ||
           (call->op == OP_CALL && has_result_list(f, &f->signatures.at[call->signature]));
}

static void print_call(struct buffer *out, const struct func *f, ref r, enum print_form form)
{
    const struct inst *call = inst_at(f, r);
    const struct signature *signature = &f->signatures.at[call->signature];
    if (form == PRINT_SOURCE && call->sub & CALL_MUST_TAIL) {
        put_text(out, "tail ");
        print_value(out, f, f->pool.at[call->first]);
        print_list(out, f, call, form);
        return;
    }
    if (sole_result(f, call) || has_result_list(f, signature)) {
        for (ref v = call->next; inst_at(f, v)->op == OP_RESULT; v = inst_at(f, v)->next)
            ph_put_format(out, "%s%%.%u", v == call->next ? "" : ", ", (unsigned)v);
        put_text(out, " =");
        print_results(out, f, signature);
    } else if (inst_at(f, call->next)->op == OP_RESULT) {
        ph_put_format(out, "%%.%u = ", (unsigned)r);
    }
    put_text(out, is_safepoint(call) ? "safepoint call " : "call ");
    print_value(out, f, f->pool.at[call->first]);
    print_list(out, f, call, PRINT_DUMP);
    put_text(out, call->sub & (CALL_TAIL | CALL_MUST_TAIL) ? " # tail" : "");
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
    if (op_is(op, LANES)) {
        ph_print_vector_mnemonic(out, inst);
        return;
    }
    if (is_ordinary_access(inst) && op != OP_BLIT && is_vector_access(inst->sub)) {
        put_text(out, ph_ops[op].text);
        if (op == OP_STORE)
            ph_print_type(out, type_of_access(inst->sub));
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
        if (inst->op == OP_VSHUFFLE && i == 2 && ph_print_shuffled_lanes(out, f, inst))
            break;
        put_text(out, i ? ", " : " ");
        if (inst->op == OP_PHI && i < block->preds.count) {
            print_label(out, "", block->preds.at[i].block);
            put_char(out, ' ');
        }
        print_value(out, f, operands_of(f, inst)[address_is_last ? (i + 1) % count : i]);
    }
    if (inst->op == OP_LOAD || inst->op == OP_STORE)
        print_offset(out, (int32_t)inst->args[2]);
    else if (inst->op == OP_RESULT)
        ph_put_format(out, ", %u", (unsigned)inst->args[1]);
    else if (inst->op == OP_BLIT || inst->op == OP_VEXTRACT || inst->op == OP_VINSERT)
        ph_put_format(out, ", %u", (unsigned)inst->args[2]);
    else if (inst->op == OP_SWITCH)
        for (uint32_t i = 0; i < inst->args[2]; i++)
            print_label(out, ", ", block->succs.at[f->pool.at[inst->args[1] + i]].block);
    else if (op_is(inst->op, ENDS))
        for (uint32_t i = 0; i < block->succs.count; i++)
            print_label(out, i || count ? ", " : " ", block->succs.at[i].block);
}

static void print_cases(struct buffer *out, const struct func *f, const struct inst *cases)
{
    ph_put_format(out, "switch%c ", type_table[cases->from].letter);
    print_value(out, f, cases->args[0]);
    for (uint32_t i = 0; i < count_cases(cases); i++) {
        struct switch_case entry = case_at(f, cases, i);
        put_text(out, i ? ", " : ",");
        if (i)
            put_signed(out, cases->from == TYPE_W ? (int32_t)entry.value : (int64_t)entry.value);
        print_label(out, " ", block_at(f, cases->block)->succs.at[entry.succ].block);
        if (cases->sub & SWITCH_WEIGHED)
            ph_put_format(out, " weight %u", (unsigned)entry.weight);
    }
}

static void print_hinted_branch(struct buffer *out, const struct func *f, const struct inst *branch,
                                enum print_form form)
{
    put_text(out, "jnz ");
    print_value(out, f, branch->args[0]);
    /* A lowered switch's tests have shares of 1, which a dump shows in millionths. */
    bool has_shares = form == PRINT_DUMP && weight_of(branch, 0) + weight_of(branch, 1) < 1.5f;
    double scale = has_shares ? 1e6 : 1;
    for (uint32_t succ = 0; succ < 2; succ++) {
        print_label(out, ", ", block_at(f, branch->block)->succs.at[succ].block);
        uint64_t weight = whole_runs(scale * weight_of(branch, succ));
        ph_put_format(out, " weight %u", (unsigned)MIN(weight, UINT32_MAX));
    }
}

static void print_unwind(struct buffer *out, const struct func *f, const struct inst *unwind)
{
    print_label(out, "unwind ", successor(f, unwind->block, SUCC_RETURNED));
    print_label(out, ", ", successor(f, unwind->block, SUCC_LANDED));
    for (uint32_t i = 1; i < unwind->count; i++) {
        put_text(out, ", ");
        print_value(out, f, f->pool.at[unwind->first + i]);
    }
}

static void print_personality(struct buffer *out, const struct func *f)
{
    for (block_index b = 0; b < f->blocks.count; b++) {
        if (ends_in_unwind(f, b)) {
            put_text(out, "\tpersonality ");
            print_value(out, f, f->pool.at[terminator_of(f, b)->first]);
            put_char(out, '\n');
            return;
        }
    }
}

/* The IL has no offsets, so a line before the access makes its address: see absorb_offsets(). */
static void print_address(struct buffer *out, const struct func *f, ref access)
{
    ph_put_format(out, "\t%%" ADDRESS_PREFIX "%u =l add ", (unsigned)access);
    print_value(out, f, inst_at(f, access)->args[0]);
    ph_put_format(out, ", %d\n", (int)(int32_t)inst_at(f, access)->args[2]);
}

static void print_access(struct buffer *out, const struct func *f, ref access)
{
    const struct inst *inst = inst_at(f, access);
    print_mnemonic(out, inst);
    if (inst->op == OP_STORE) {
        put_char(out, ' ');
        print_value(out, f, inst->args[1]);
        put_char(out, ',');
    }
    ph_put_format(out, " %%" ADDRESS_PREFIX "%u", (unsigned)access);
}

static void print_assigned(struct buffer *out, const struct inst *inst, ref r)
{
    ph_put_format(out, "%%.%u =", (unsigned)r);
    if (inst->op == OP_REFERENCE)
        put_char(out, 'r');
    else
        ph_print_type(out, inst->type);
    put_char(out, ' ');
}

static void print_inst(struct buffer *out, const struct func *f, ref r, enum print_form form)
{
    struct inst *inst = inst_at(f, r);
    if (is_part_of_call(f, inst, form) || (form == PRINT_SOURCE && ph_is_part_of_shuffle(f, r)))
        return;
    bool needs_address =
        form == PRINT_SOURCE && (inst->op == OP_LOAD || inst->op == OP_STORE) && inst->args[2];
    if (needs_address)
        print_address(out, f, r);
    put_char(out, '\t');
    if (inst->type != TYPE_VOID && inst->op != OP_CALL)
        print_assigned(out, inst, r);
    if (needs_address) {
        print_access(out, f, r);
    } else if (inst->op == OP_CALL && inst->flags == CALL_GUARD) {
        print_guard(out, f, inst);
    } else if (inst->op == OP_CALL) {
        print_call(out, f, r, form);
    } else if (inst->op == OP_UNWIND) {
        print_unwind(out, f, inst);
    } else if (inst->op == OP_CAUGHT) {
        put_text(out, inst->sub == CAUGHT_EXCEPTION ? "exception" : "selector");
    } else if (inst->op == OP_CASES) {
        print_cases(out, f, inst);
    } else if (is_weighed(inst) && !f->profiled) {
        print_hinted_branch(out, f, inst, form);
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
    dbgloc_index location = row_of(f, dbgloc_of(f, r));
    if (!location || location == *current ||
        (form == PRINT_DUMP && op_is(inst_at(f, r)->op, PINNED)))
        return;
    lexical_index scope = f->dbglocs.at[*current].scope;
    for (dbgloc_index i = form == PRINT_SOURCE ? *current + 1 : location; i <= location; i++) {
        if (f->debug && form == PRINT_SOURCE)
            ph_print_scope(out, f->dbglocs.at[i].scope, &scope);
        ph_put_format(out, "\tdbgloc %u, %u\n", (unsigned)f->dbglocs.at[i].line,
                      (unsigned)f->dbglocs.at[i].column);
    }
    *current = location;
}

void ph_print_function_as(struct buffer *out, const struct func *f, enum print_form form)
{
    const struct symbol *symbol = &f->module->symbols.at[f->symbol];
    const struct signature *signature = &f->signatures.at[0];
    if (symbol->definition != NONE)
        ph_print_linkage(out, &f->module->definitions.at[symbol->definition]);
    put_text(out, "function ");
    print_results(out, f, signature);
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
        if (b == 0 && f->has_landings)
            print_personality(out, f);
        if (b == 0 && f->debug && form == PRINT_SOURCE)
            ph_print_debug_variables(out, f);
        FOR_INSTS (r, f, b) {
            print_dbgloc(out, f, r, &location, form);
            if (form == PRINT_DUMP || inst_at(f, r)->op != OP_PARAM)
                print_inst(out, f, r, form);
        }
    }
    if (form == PRINT_SOURCE && f->module->definitions.at[symbol->definition].num_blocks)
        put_text(out, "@" UNREACHED_LABEL "\n\thlt\n");
    put_text(out, "}\n");
}
