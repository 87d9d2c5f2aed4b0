/* What the passes know about the module's other definitions. call_graph.c keeps it. */
#ifndef PHIAL_OPT_ANALYSIS_SUMMARY_H
#define PHIAL_OPT_ANALYSIS_SUMMARY_H

#include "opt/analysis/call_graph.h"

/* A set of parameters is a mask of this many bits. */
enum { MAX_ARGUMENTS_TRACKED = 32 };

struct summary {
    bool is_shared; /* other modules, or data, may hold its address */

    /* A function, from the start. */
    uint32_t position;    /* in the graph's order */
    uint32_t num_calls;   /* in the text of live functions */
    bool is_pointed_to;   /* a function or data takes its address */
    bool is_recursive;    /* it calls itself */
    bool is_entered;      /* a signal handler or a thread may run it, or name it if it is data */
    bool closes_cycle;    /* it is mentioned by itself, or by a function earlier in the order */
    bool defers_inlining; /* it is always inlined, and its caller then inlines what it must */
    bool may_be_overridden;
    float heat; /* a guess at how often it runs; 1 if only other modules call it */

    /* A function, once it is published. */
    const struct func *body;
    bool reads_data; /* it may read read-only data; set when the graph is pruned */
    bool can_inline;
    bool is_leaf;     /* it makes no call, but for cold ones */
    bool makes_calls; /* of any kind */
    bool has_loop;
    bool only_reads, only_writes; /* outside its frame; both if it does neither */
    uint8_t call_flags;           /* that hold for every call of it */
    uint32_t size;                /* roughly, in machine instructions */
    uint32_t frame_size;          /* of its slots and its parameters on the stack */
    uint32_t deciding_params;     /* see ph_deciding_params(); 0 if it is too large to inline */

    /* The calls in a profile that have been inlined. Any thread adds to it. */
    _Atomic uint64_t inlined_calls;

    /* A function, once the graph is pruned. Bit n of a set is for parameter n. */
    uint32_t constant_params, varying_params;
    const struct inst **arguments; /* by parameter: its constant, in some caller's body */

    /* Data. The rest is set when the graph is pruned. */
    uint64_t num_bytes;
    bool is_read_only;
    bool is_private;     /* its address stays in view, as a private slot's does: see alias.h */
    uint64_t *item_ends; /* the offset after each item, if it is read-only */
};

/* A square root, to within 7%: half of the exponent. */
static inline float rough_root(float x)
{
    enum { BITS_OF_ONE = 127 << 23 };
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits = bits / 2 + BITS_OF_ONE / 2;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static inline bool has_one_call(const struct summary *summary)
{
    return summary->num_calls == 1 && !summary->is_shared && !summary->is_pointed_to;
}

static inline struct summary *summary_named_by(const struct call_graph *graph,
                                               const struct inst *inst)
{
    definition_index definition =
        inst->op == OP_SYMBOL ? graph->module->symbols.at[inst->symbol].definition : NONE;
    return definition == NONE ? NULL : &graph->summaries[definition];
}

static inline const struct summary *own_summary(const struct call_graph *graph,
                                                const struct func *f)
{
    return &graph->summaries[f->module->symbols.at[f->symbol].definition];
}

/* The summary of the definition of the OP_SYMBOL `r`, or NULL. What was published in it may be read
 * only as ph_published_callee() allows. */
static inline const struct summary *summary_of(const struct call_graph *graph, const struct func *f,
                                               ref r)
{
    return graph && inst_at(f, r)->sub == 0 ? summary_named_by(graph, inst_at(f, r)) : NULL;
}

/* Fills in what `summary` says of a published function. */
void ph_summarise(struct summary *summary, const struct func *body, struct arena *scratch);

/* The parameters of a saved function for which a constant would let something fold. */
uint32_t ph_deciding_params(const struct func *f);

/* Why a saved function can never be inlined, or NULL. */
const char *ph_inlining_obstacle(const struct func *f);

/* Whether the call passes just what `body` takes, and expects no more than it returns. No
 * call fits a variadic function. */
bool ph_call_fits(const struct func *f, ref call, const struct func *body);

/* The module's definition of what an early pass finds to be called directly, if it has been
 * published, or else NULL. Also gives the call the flags that are known to hold. */
const struct summary *ph_published_callee(const struct call_graph *graph, struct func *f, ref call);

/* The same, if it cannot be overridden. */
static inline const struct summary *known_callee(const struct call_graph *graph, struct func *f,
                                                 ref call)
{
    const struct summary *callee = ph_published_callee(graph, f, call);
    return callee && !callee->may_be_overridden ? callee : NULL;
}

/* Sets `is_read_only` and `is_private` for the live data. */
void ph_study_data(struct call_graph *graph, struct arena *arena);

/* Sets `constant_params` and `arguments` for the live functions. */
void ph_find_constant_arguments(struct call_graph *graph, struct arena *arena);

/* What a load reads from read-only data at a constant address, or else 0. */
ref ph_load_constant(const struct call_graph *graph, struct func *f, ref load);

#endif
