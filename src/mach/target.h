/* Code generation, as the driver sees it. src/target/targets.h lists the targets. */
#ifndef PHIAL_MACH_TARGET_H
#define PHIAL_MACH_TARGET_H

#include <phial/phial.h>

#include "ir/module.h"
#include "ir/remarks.h"
#include "obj/piece.h"

struct abi;
struct isa;

struct target {
    const char *name; /* as `-t` takes it */
    const struct isa *isa;
    const struct abi *abi;
    const struct object_target *object;
};

/* Makes the function and its calls follow the target's calling convention, and rounds the size of
 * each slot up to its alignment. It runs before every other pass, and leaves `scratch` as it found
 * it. Fails with PHIAL_ERR_INPUT, at a place in the function's source or NONE, on what the
 * convention cannot express. */
void ph_apply_abi(struct func *f, const struct target *target, struct arena *scratch);

/* By definition: whether it can be reached other than by a direct call from this module. */
const bool *ph_find_indirect_targets(const struct module *module, const struct target *target,
                                     struct arena *arena);

struct mach_options {
    unsigned level;
    phial_ra_allocator allocator;
    unsigned max_regs; /* to allocate in each class; 0 means all */
    bool measure;      /* find the allocation's statistics */
    bool check;        /* run the allocation checker */
    bool annotate;     /* prepare for ph_annotate() */
    bool is_indirect_target;
    bool names_entry; /* some code refers to its definition's `entry` */
};

struct mach_stats {
    phial_ra_stats allocation;
    uint32_t frame_size; /* in bytes, with the saved registers */
    uint32_t num_insts;  /* emitted */
    bool counted;
    phial_executed executed;
};

/* One function on its way to machine code. It lives in the arena that ph_select() is given. */
struct mach;

/* The steps, in order. `f` is open, its blocks have frequencies, and it must outlive the result.
 * `ra` must not run again until the function has been emitted. Failures go to the arena's fault. */
struct mach *ph_select(struct func *f, const struct target *target,
                       const struct mach_options *options, struct arena *arena);
void ph_allocate(struct mach *m, phial_ra *ra);
void ph_lay_out(struct mach *m);
/* Optional. Gives the code comments on its allocation, and changes no instruction. */
void ph_annotate(struct mach *m, phial_ra *ra, const struct remarks *remarks);
/* Returns a piece that is ready to be added to `object`, and lives in `arena`. */
struct piece *ph_emit(struct mach *m, const struct object *object,
                      const struct definition *definition, struct arena *arena);

/* Writes the allocator's input, with its result once there is one, as phial-alloc reads them. */
void ph_mach_dump(const struct mach *m, phial_ra *ra, struct buffer *out);

/* After ph_lay_out(): writes the function's part of a page that phial_ra_explain_begin() starts. */
void ph_mach_explain(const struct mach *m, phial_ra *ra, struct buffer *out);

/* After ph_emit(). `calls` says how often a profile shows this code to be entered. */
struct mach_stats ph_mach_stats(const struct mach *m, double calls);

#endif
