/* Making views: see variables.h. */
#ifndef PHIAL_IR_DEBUG_VIEWS_H
#define PHIAL_IR_DEBUG_VIEWS_H

#include "ir/debug/variables.h"

/* The most bindings that a view has. It shrinks as the function grows, so that all views together
 * stay linear in its size. */
uint32_t ph_view_limit(const struct func *f);

/* Empty if `r` has no location. */
static inline struct view view_of(const struct func *f, ref r)
{
    dbgloc_index location = dbgloc_of(f, r);
    return location ? f->dbglocs.at[location].view : (struct view){0};
}

static inline struct binding binding_at(const struct func *f, struct view view, uint32_t i)
{
    return f->debug->bindings.at[view.first + i];
}

/* A view is begun, and given all its bindings before the next is. */
static inline struct view begin_view(const struct func *f, bool doubts_memory)
{
    return (struct view){f->debug->bindings.count, 0, doubts_memory};
}

void ph_add_binding(struct func *f, struct view *view, struct binding binding);
void ph_add_bindings(struct func *f, struct view *view, struct view from);

/* Gives `r` a location that differs from its own only in its view. */
void ph_set_view(struct func *f, ref r, struct view view);

/* ---- Following assignments ------------------------------------------------------------------ */

/* A cell is whatever the caller numbers. It gets `value` just after the instruction `after`; or if
 * that is 0, after the phis of `block`. */
struct cell_assignment {
    uint32_t cell;
    ref value, after;
    block_index block;
};

typedef VEC(struct cell_assignment) cell_assignments;

struct cell_value {
    uint32_t cell;
    ref value;
};

/* By cell. */
struct known_cells {
    const struct cell_value *at;
    uint32_t count;
};

/* Returns what `view` becomes where these cells are known. */
typedef struct view view_maker(void *client, struct view view, struct known_cells known);

/* Gives each instruction the view that `make` returns. A cell is known where one value reaches on
 * every path; no phi is made for it. Assignments at one point happen in the order given. */
void ph_follow_cells(struct func *f, const cell_assignments *assignments, uint32_t num_cells,
                     view_maker *make, void *client, struct arena *scratch);

#endif
