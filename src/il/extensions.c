#include "il/extensions.h"

#include "il/arithmetic.h"
#include "il/collectors.h"
#include "il/debug.h"
#include "il/exceptions.h"

/* Each family of extensions has a table in a file of its own, which ends with an empty row. */
static const struct extension *const families[] = {
    ph_atomic_extensions,
    ph_arithmetic_words,
    ph_collector_words,
    ph_control_extensions,
    ph_debug_extensions,
    ph_exception_words,
    NULL,
};

const struct extension *ph_find_extension(struct string word)
{
    for (const struct extension *const *family = families; *family; family++)
        for (const struct extension *row = *family; row->word; row++)
            if (row->word[0] == word.at[0] && string_equal(word, string_of(row->word)))
                return row;
    return NULL;
}

void ph_hold_modifier(struct parser *p, const struct extension *row, source_place place)
{
    struct modifiers *held = &p->modifiers;
    for (uint32_t i = 0; i < held->count; i++)
        if (held->at[i].row == row)
            FAIL_AT(&p->lexer, place, "'%s' is given twice", row->word);
    if (held->count == MAX_MODIFIERS)
        FAIL_AT(&p->lexer, place, "an instruction may have at most %d modifiers", MAX_MODIFIERS);
    if (!held->at)
        held->at = NEW(p->body.scratch, struct modifier, MAX_MODIFIERS);
    held->block = p->body.at.point.block;
    held->after = block_at(p->body.at.f, held->block)->last;
    held->at[held->count++] = (struct modifier){row, place};
}

void ph_apply_modifiers(struct parser *p)
{
    struct modifiers *held = &p->modifiers;
    const struct func *f = p->body.at.f;
    ref r = held->after ? inst_at(f, held->after)->next : block_at(f, held->block)->first;
    for (uint32_t i = 0; i < held->count; i++)
        held->at[i].row->modify(p, r, held->at[i].row, held->at[i].place);
    held->count = 0;
}
