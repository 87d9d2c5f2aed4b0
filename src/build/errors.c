/* The builder's words for mistakes. */
#include <stdio.h>

#include "build/builder.h"
#include "build/built.h"

const char *ph_value_type_name(unsigned type)
{
    static const char names[NUM_TYPES][8] = {
        [TYPE_W] = "I32",     [TYPE_L] = "I64",    [TYPE_S] = "F32",     [TYPE_D] = "F64",
        [TYPE_B16] = "I8X16", [TYPE_H8] = "I16X8", [TYPE_W4] = "I32X4",  [TYPE_L2] = "I64X2",
        [TYPE_S4] = "F32X4",  [TYPE_D2] = "F64X2", [TYPE_B32] = "I8X32", [TYPE_H16] = "I16X16",
        [TYPE_W8] = "I32X8",  [TYPE_L4] = "I64X4", [TYPE_S8] = "F32X8",  [TYPE_D4] = "F64X4"};
    return names[type];
}

_Noreturn void ph_refuse_closed(phial_builder *b)
{
    if (!b->open.stamp)
        MISUSE(b, "no function is open");
    MISUSE(b, "there is no current block: the last one has ended, and none has been entered");
}

_Noreturn void ph_refuse_handle(phial_builder *b, uint64_t id, const char *what, bool is_local)
{
    if (id == 0)
        MISUSE(b, "a %s is zeroed, and stands for none", what);
    if (is_local)
        MISUSE(b, "a %s belongs to another function", what);
    MISUSE(b, "a %s belongs to another builder, or is from before a reset", what);
}

_Noreturn void ph_refuse_type(phial_builder *b, const char *role, unsigned actual, unsigned wanted)
{
    MISUSE(b, "%s is an %s, but must be an %s", role, ph_value_type_name(actual),
           ph_value_type_name(wanted));
}

/* ---- Flaws ---------------------------------------------------------------------------------- */

/* A client counts its blocks in the order in which it made them, and the entry is block 0. */
static unsigned label_number(label_index label)
{
    return label - ENTRY_LABEL;
}

unsigned ph_block_number(const phial_builder *b, block_index block)
{
    label_index label = ENTRY_LABEL;
    while (label + 1 < b->open.labels.count && b->body.blocks.at[label] != block)
        label++;
    return label_number(label);
}

#define SAY(...) ph_fail(b->work.fault, PHIAL_ERR_INPUT, flaw->place, __VA_ARGS__)

void ph_word_built_flaw(const void *client, const struct flaw *flaw)
{
    const phial_builder *b = client;
    unsigned label = label_number(flaw->label), block = ph_block_number(b, flaw->block);
    const char *user = b->open.labels.at[flaw->label].first_user;
    switch (flaw->kind) {
    case FLAW_TOO_MANY_INSTS:
        SAY("the function is longer than the limit of %d operations", MAX_FUNCTION_INSTS);
    case FLAW_FRAME_TOO_LARGE:
        SAY("the frame is larger than the limit of 1 GiB");
    case FLAW_TOO_MANY_ARGUMENTS:
        SAY("the list is longer than the limit of %d entries", MAX_ARGUMENTS);
    case FLAW_SECOND_ELLIPSIS:
        SAY("a list can have only one PHIAL_ELLIPSIS");
    case FLAW_SECOND_ENV:
        SAY("a list can have only one PHIAL_ENV");
    case FLAW_UNNAMED_PARAMETER:
        SAY("no parameter can follow PHIAL_ELLIPSIS");
    case FLAW_NOT_VARIADIC:
        SAY("the function's parameters do not end with PHIAL_ELLIPSIS");
    case FLAW_NO_RESULT:
        SAY("the function's result is PHIAL_VOID, so it cannot return a value");
    case FLAW_LABEL_UNDEFINED:
        SAY("block %u was given to %s(), but never entered", label, user);
    case FLAW_NO_TERMINATOR:
        SAY("block %u has no terminator", block);
    case FLAW_PHI_STRAY_INPUT:
        SAY("phial_phi_input() was given block %u, which is not a predecessor of block %u", label,
            block);
    case FLAW_PHI_SECOND_INPUT:
        SAY("phial_phi_input() was given block %u twice for one phi", label);
    case FLAW_PHI_MISSING_INPUT:
        SAY("phial_phi_input() was never given a phi's input from block %u", block);
    default: /* a call refuses it sooner, or cannot make it */
        break;
    }
}

/* ---- Reports -------------------------------------------------------------------------------- */

phial_status phial_builder_status(const phial_builder *b)
{
    return b ? b->fault.status : PHIAL_ERR_MEMORY;
}

void ph_word_mistake(const phial_builder *b, char *to, size_t size)
{
    const struct fault *fault = &b->fault;
    if (fault->place == NONE) {
        snprintf(to, size, "%s(): %s", b->call, fault->message);
        return;
    }
    const struct origin *origin = &b->origins.at[fault->place];
    struct string name = b->module.symbols.at[origin->symbol].name;
    if (origin->line)
        snprintf(to, size, "%s() in $%.*s, at %.*s:%u: %s", b->call, NAME_ARGS(name),
                 NAME_ARGS(b->module.debug_files.at[origin->file]), (unsigned)origin->line,
                 fault->message);
    else
        snprintf(to, size, "%s() in $%.*s: %s", b->call, NAME_ARGS(name), fault->message);
}

const char *phial_builder_error(phial_builder *b)
{
    phial_status status = phial_builder_status(b);
    if (status != PHIAL_ERR_INPUT)
        return status == PHIAL_OK ? "" : "out of memory";
    ph_word_mistake(b, b->error, sizeof b->error);
    return b->error;
}

bool ph_report_built(struct buffer *out, const phial_builder *b, source_place place,
                     const char *severity, const char *message)
{
    if (place >= b->origins.count)
        return false;
    const struct origin *origin = &b->origins.at[place];
    if (origin->line)
        ph_put_format(out, "%.*s:%u", STRING_ARGS(b->module.debug_files.at[origin->file]),
                      (unsigned)origin->line);
    else
        put_text(out, "phial");
    if (origin->line && origin->column)
        ph_put_format(out, ":%u", (unsigned)origin->column);
    ph_put_format(out, ": %s: in $%.*s: %s\n", severity,
                  NAME_ARGS(b->module.symbols.at[origin->symbol].name), message);
    return true;
}
