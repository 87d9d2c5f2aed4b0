/* Declaring the variables of the source, while a body is built: see ir/debug/variables.h. */
#ifndef PHIAL_IR_FRONT_DECLARE_H
#define PHIAL_IR_FRONT_DECLARE_H

#include "ir/debug/variables.h"
#include "ir/front/body.h"

/* As many as C asks for. */
enum { MAX_LEXICAL_DEPTH = 127 };

struct declaration {
    struct string name; /* lasts until the body is finished */
    debug_type_index type;
    variable_index holder; /* may be filled in at any time before then */
    bool is_parameter;
    bool is_indirect; /* the holder has the address */
    source_place place;
    lexical_index scope; /* set by ph_declare() */
};

/* The lines from instruction `first` on are in `scope`. */
struct scope_change {
    ref first;
    lexical_index scope;
};

struct declarer {
    VEC(struct declaration) declarations;
    index_vec parents, depths; /* by lexical scope */
    VEC(struct scope_change) changes;
    lexical_index scope; /* the open one */
};

/* Each of these fails with PHIAL_ERR_INPUT at its place. A declaration, and each line, belongs to
 * the scope that is open when it is given. */
void ph_declare(struct body *body, struct declaration declaration);
lexical_index ph_open_scope(struct body *body, source_place place);
void ph_resume_scope(struct body *body, lexical_index scope, source_place place);
void ph_close_scope(struct body *body, source_place place);

/* For ph_finish_body(), if there is a `body->declarer`. The first is for an OP_DBGLOC. */
lexical_index ph_scope_of_line(const struct body *body, ref line);
void ph_finish_declarations(struct body *body);

#endif
