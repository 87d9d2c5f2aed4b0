/* How symbols are spelled for GNU as, in the formats that put no prefix before a name. */
#ifndef PHIAL_OBJ_ASM_SPELLING_H
#define PHIAL_OBJ_ASM_SPELLING_H

#include "obj/object.h"

struct spelling_rules {
    /* Whether the assembler or the format has a use of its own for a name that starts with a dot.
     * `stated` are the sections that the module names. */
    bool (*is_taken)(const struct object *object, const struct name_set *stated,
                     struct string name);
    bool sees_registers; /* in a name that starts with %, even where it is quoted */
    const char *alias;   /* the directive that defines one */
    /* What follows that for an undefined symbol, before and after its name; or NULL. */
    const char *mention, *end_of_mention;
};

/* Sets and returns the object's spellings, and writes the aliases that they need. */
struct string *ph_spell_symbols(struct object *object, const struct spelling_rules *rules);

/* Writes a symbol's name as a directive or a label needs it. */
void ph_put_defined_name(struct object *object, symbol_index symbol);

void ph_put_quoted_name(struct buffer *out, struct string name);

#endif
