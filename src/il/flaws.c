/* The IL's words for what the builder finds wrong with a function. */
#include "il/parser.h"

const char *ph_type_name(unsigned type)
{
    static const char names[NUM_TYPES][12] = {
        [TYPE_W] = "word",       [TYPE_L] = "long",         [TYPE_S] = "single",
        [TYPE_D] = "double",     [TYPE_B16] = "vector b16", [TYPE_H8] = "vector h8",
        [TYPE_W4] = "vector w4", [TYPE_L2] = "vector l2",   [TYPE_S4] = "vector s4",
        [TYPE_D2] = "vector d2", [TYPE_B32] = "vector b32", [TYPE_H16] = "vector h16",
        [TYPE_W8] = "vector w8", [TYPE_L4] = "vector l4",   [TYPE_S8] = "vector s8",
        [TYPE_D4] = "vector d4"};
    return names[type];
}

void ph_check_result(const struct parser *p, struct string word, unsigned results, unsigned type)
{
    const struct lexer *lexer = &p->lexer;
    source_place place = place_of(lexer, word.at);
    if (results >> type & 1)
        return;
    if (type == TYPE_VOID)
        FAIL_AT(lexer, place, "the result of '%.*s' must be assigned to a temporary",
                NAME_ARGS(word));
    if (results == 1 << TYPE_VOID)
        FAIL_AT(lexer, place, "'%.*s' has no result", NAME_ARGS(word));
    FAIL_AT(lexer, place, "the result of '%.*s' cannot be a %s", NAME_ARGS(word),
            ph_type_name(type));
}

#define SAY(...) FAIL_AT(&p->lexer, flaw->place, __VA_ARGS__)

void ph_word_flaw(const void *client, const struct flaw *flaw)
{
    const struct parser *p = client;
    const struct func *f = p->body.at.f;
    const struct symbol *symbols = f->module->symbols.at;
    struct string function = symbols[f->symbol].name, symbol = symbols[flaw->symbol].name;
    struct string temporary = text_of(&p->temporaries.entries.at[flaw->variable]);
    struct string label = text_of(&p->labels.entries.at[flaw->label]);
    struct string block = ph_block_label(f, flaw->block), reader = ph_block_label(f, flaw->reader);
    const char *actual = ph_type_name(flaw->actual), *wanted = ph_type_name(flaw->wanted);
    switch (flaw->kind) {
    case FLAW_TOO_MANY_INSTS:
        SAY(TOO_MANY_INSTS, NAME_ARGS(function), MAX_FUNCTION_INSTS);
    case FLAW_FRAME_TOO_LARGE:
        SAY("the frame of $%.*s is larger than the limit of 1 GiB", NAME_ARGS(function));
    case FLAW_TOO_MANY_ARGUMENTS:
        SAY("the list is longer than the limit of %d entries", MAX_ARGUMENTS);
    case FLAW_SECOND_ELLIPSIS:
        SAY("a list can have only one '...'");
    case FLAW_SECOND_ENV:
        SAY("a list can have only one 'env'");
    case FLAW_UNNAMED_PARAMETER:
        SAY("no parameter can follow '...'");
    case FLAW_NOT_VARIADIC:
        SAY("'vastart' needs a function that takes '...'");
    case FLAW_NO_RESULT:
        SAY("$%.*s has no return type, so it cannot return a value", NAME_ARGS(function));
    case FLAW_ADDRESS_AS_FLOAT:
        SAY("$%.*s is an address, but this operand must be a %s", NAME_ARGS(symbol), wanted);
    case FLAW_LABEL_DEFINED_TWICE:
        SAY("the label @%.*s is defined twice", NAME_ARGS(label));
    case FLAW_LABEL_UNDEFINED:
        SAY("@%.*s is not a block of this function", NAME_ARGS(label));
    case FLAW_JUMP_TO_ENTRY:
        SAY("@%.*s is the first block, so no jump can go to it", NAME_ARGS(label));
    case FLAW_NO_TERMINATOR:
        SAY("the last block, @%.*s, ends without a jump or return", NAME_ARGS(block));
    case FLAW_PHI_IN_ENTRY:
        SAY("the first block has no predecessor, so it cannot have a phi");
    case FLAW_PHI_TOO_LATE:
        SAY("the phi for %%%.*s must come before the other instructions of @%.*s",
            NAME_ARGS(temporary), NAME_ARGS(block));
    case FLAW_PHI_STRAY_INPUT:
        SAY("the phi names @%.*s, which is not a predecessor of @%.*s", NAME_ARGS(label),
            NAME_ARGS(block));
    case FLAW_PHI_SECOND_INPUT:
        SAY("the phi names @%.*s twice", NAME_ARGS(label));
    case FLAW_PHI_MISSING_INPUT:
        SAY("the phi has no value for the predecessor @%.*s", NAME_ARGS(block));
    case FLAW_PHI_REASSIGNED:
        SAY("%%%.*s is defined by a phi that also reads it, and is assigned again",
            NAME_ARGS(temporary));
    case FLAW_PHI_AVOIDED:
        SAY("%%%.*s is defined by a phi in @%.*s, which some path to @%.*s avoids",
            NAME_ARGS(temporary), NAME_ARGS(block), NAME_ARGS(reader));
    case FLAW_MIXED_REFERENCE:
        SAY("%%%.*s is a reference, so every assignment to it must have the type r",
            NAME_ARGS(temporary));
    case FLAW_NEVER_ASSIGNED:
        SAY("%%%.*s is read but never assigned", NAME_ARGS(temporary));
    case FLAW_WRONG_TYPE:
        SAY("%%%.*s is a %s, but this operand must be a %s", NAME_ARGS(temporary), actual, wanted);
    case FLAW_TYPE_CHANGED:
        SAY("%%%.*s is assigned a %s here, but a %s earlier", NAME_ARGS(temporary), wanted, actual);
    }
}
