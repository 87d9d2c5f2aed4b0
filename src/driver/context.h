/* What the driver's files share: the context, its workers, and one compilation. */
#ifndef PHIAL_DRIVER_CONTEXT_H
#define PHIAL_DRIVER_CONTEXT_H

#include <phial/phial.h>

#include "mach/target.h"
#include "obj/object.h"
#include "opt/analysis/call_graph.h"
#include "opt/pass.h"

/* All that one thread changes. Its arenas fail through its own fault. */
struct worker {
    struct fault fault;
    struct arena function; /* reset for each function */
    struct arena scratch;  /* released after each step */
    struct arena saved;    /* functions between the stages */
    struct arena pieces;   /* reset whenever all that it holds has been written */
    phial_ra *ra;
    VEC(struct warning) warnings; /* in `saved` */
    double *seconds;              /* by step, if statistics are wanted */
};

struct phial_context {
    phial_memory memory;
    struct fault fault;
    struct arena module; /* all that lasts for one compilation */
    struct arena scratch;
    struct arena output;  /* the object's, which borrows the fault of the thread that writes */
    struct arena profile; /* phial_get_profile()'s, which outlasts compilations */
    struct worker *workers[PHIAL_MAX_THREADS];
    uint32_t num_workers;
    const char *error, *warnings;
    const phial_stats *stats;
    const char *host_cpu; /* NULL until the processor has been asked */

    struct heap *heap;    /* on which it has a hold; NULL until it first loads */
    phial_context *spare; /* keeps the arenas and workers that a resolver compiles with, or NULL */
};

/* One function on its way through the steps. */
struct task {
    const struct compilation *compilation;
    struct worker *worker;
    definition_index definition;
    const struct chosen_step *current;
    struct func func;
    struct pass_context for_passes;
    struct remarks remarks;
    unsigned state; /* see is_due() */
    struct mach *mach;
    struct piece *piece;
};

/* What a step leaves, which says how it is dumped and verified. */
enum product { PRODUCT_NONE, PRODUCT_IR, PRODUCT_MACHINE };

struct step {
    const char *name;
    bool (*run)(struct task *task); /* returns whether it did anything */
    enum product product;
    bool (*is_wanted)(const phial_options *options); /* NULL if it always is */
};

/* One step serves for all the rows of ph_passes. */
struct chosen_step {
    const struct step *step;
    const struct pass *pass; /* or NULL */
    unsigned when;           /* as in a pass */
};

static inline const char *name_of_step(const struct chosen_step *chosen)
{
    return chosen->pass ? chosen->pass->name : chosen->step->name;
}

/* Work that is done once, outside the steps. */
enum phase { PHASE_READ, PHASE_CALLS, PHASE_WRITE, NUM_PHASES };

struct compilation {
    phial_context *context;
    phial_options options;
    unsigned promises; /* that the options make */
    unsigned features; /* of the processor that they name */
    const struct target *target;
    struct passing library_params[NUM_LIBRARY_PARAMS];
    const struct output_form *form; /* NULL for an object file, until the target is known */
    const phial_writer *writer;
    const struct phial_builder *builder; /* which may be NULL, even */
    bool is_built;                       /* if the input is its module, and not text */
    phial_resolver resolver;             /* for code in memory; `resolve` may be NULL */
    phial_resolver given_resolver;       /* the client's, which that one calls */
    const char *opening;                 /* the name of the file that is being opened, or NULL */

    bool has_early_stage; /* which is steps[0, first_late) */
    struct chosen_step *steps;
    uint32_t num_steps, first_late;

    struct module module;
    struct call_graph *calls;       /* NULL at level 0 */
    const bool *live;               /* by definition */
    const bool *is_indirect_target; /* by definition */
    struct object *object;
    struct piece **pieces;   /* by definition, until each is written */
    struct buffer *drawings; /* the same for the page, if one is wanted */
    uint32_t num_threads;
    struct profiling *profiling; /* NULL unless a profile is generated or used */

    double seconds[NUM_PHASES];
    struct mach_stats *function_stats; /* by definition, if statistics are wanted */
};

/* Forgets the last compilation, and keeps its memory. */
void ph_reset_context(phial_context *context);

/* Calls the client's resolver, which may use the context without harm to the work in hand. */
void *ph_call_resolver(phial_context *context, const phial_resolver *resolver, const char *name);

/* For code in memory. The first comes once the options are known, and settles the form and the
 * resolver; the second comes when the object is finished. */
void ph_begin_loading(struct compilation *c);
struct image *ph_finish_loading(struct compilation *c);

/* Makes sure that the context has `count` workers. */
void ph_reserve_workers(phial_context *context, uint32_t count);

/* Sets the options, the target, its features and the promises. `given` may be NULL, or that of an
 * older client. */
void ph_take_options(struct compilation *c, unsigned version, const phial_options *given);

/* Fails if the options name a step that there is not. */
void ph_check_step_names(const struct compilation *c);

/* Lists the steps that the options and `has_early_stage` call for. */
void ph_choose_steps(struct compilation *c);

/* Runs steps[first, end) on a function. Returns its piece if they make one. */
struct piece *ph_run_steps(const struct compilation *c, struct worker *worker,
                           definition_index definition, uint32_t first, uint32_t end);

/* As ph_module_report(), whatever the input is. */
void ph_report_at(struct buffer *out, const struct compilation *c, source_place place,
                  const char *severity, const char *message);

/* Reads the sources, or the builder's module, with a last file that the compiler wrote, or NULL. */
void ph_read_sources(struct compilation *c, const struct source *sources, uint32_t num_sources,
                     const struct source *runtime);

/* Opens a function in `arena`, as the steps first see it, and so as its counters are placed. */
void ph_read_function(struct func *f, const struct module *module, definition_index definition,
                      struct arena *arena, struct arena *scratch);

/* Reads the sources and puts everything that is needed in the object, which is not yet finished. */
void ph_compile_module(struct compilation *c, const struct source *sources, uint32_t num_sources);

/* Once the module has been read: appends the runtime that counters need, or reads the profile. */
void ph_begin_profiling(struct compilation *c);
bool ph_count_step(struct task *task);
bool ph_profile_step(struct task *task);

PRINTF_LIKE(3, 4) void ph_warn(struct worker *worker, source_place place, const char *format, ...);
void ph_warn_of_unassigned(const struct task *task);
/* What phial_warnings() returns. */
const char *ph_collect_warnings(const struct compilation *c);

/* The page: it begins once there are workers, and takes each function's drawing in order. */
void ph_begin_page(struct compilation *c, const struct source *sources, uint32_t num_sources);
bool ph_explain_step(struct task *task);
void ph_add_to_page(const struct compilation *c, struct worker *worker,
                    definition_index definition);

/* A time in seconds if statistics are wanted, and otherwise 0. */
double ph_clock(const struct compilation *c);
void ph_begin_stats(struct compilation *c);
const phial_stats *ph_collect_stats(const struct compilation *c);

#endif
