/* The back end: QBE IL in; assembly, an object file or callable code out.
 *
 * Make a context, and call phial_compile() or phial_load() on it as often as you like. The library
 * keeps no other state, so separate contexts are safe on separate threads. A call whose name ends
 * in _v is what the inline one after it comes to: see PHIAL_API_VERSION. */
#ifndef PHIAL_PHIAL_H
#define PHIAL_PHIAL_H

#include "regalloc.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PHIAL_MAX_SOURCE_SIZE ((size_t)1 << 30)
#define PHIAL_MAX_THREADS 256
#define PHIAL_AUTO_THREADS 0xffffffffu
#define PHIAL_MIN_REGS 4

/* A program that counts adds its counts to the file that this variable names, or else to this. */
#define PHIAL_PROFILE_VARIABLE "PHIAL_PROFILE"
#define PHIAL_PROFILE_PATH "phial.profile"
#define PHIAL_PROFILE_MAGIC "\x89phial\r\n" /* a profile starts with this */

/* One file of IL, or a profile. It is only read, and only during the call, and needs no
 * terminator. */
typedef struct phial_source {
    const char *name; /* for messages; may be NULL */
    const char *text;
    size_t size;
} phial_source;

/* Whether a function that calls keeps a frame record, for what follows frame pointers. */
typedef enum phial_frame_pointer {
    PHIAL_FRAME_POINTER_BY_LEVEL, /* it does, unless `aggressive` is set */
    PHIAL_KEEP_FRAME_POINTER,
    PHIAL_OMIT_FRAME_POINTER
} phial_frame_pointer;

/* A zeroed field means the default, and so does NULL in place of all the options. */
typedef struct phial_options { /* NOLINT(clang-analyzer-optin.performance.Padding): it only grows */
    const char *target;        /* one of phial_target_name()'s; the default is the host's */
    bool unoptimised;          /* do the least work */
    bool check;                /* verify the code after each pass, and check each allocation */
    bool stats;                /* record what phial_last_stats() returns */
    bool annotate; /* comment on the allocation in assembly, which is otherwise the same */
    phial_ra_allocator allocator;
    /* With `unoptimised` and no `max_regs`, the default allocator gives way to
     * PHIAL_RA_USE_LOCAL, unless this is set. */
    bool always_scan;
    /* Allocate only this many registers of each class, besides those that operands fix. It is at
     * least PHIAL_MIN_REGS. */
    unsigned max_regs;
    /* How many threads may work, the caller's included; the default is 1. PHIAL_AUTO_THREADS uses
     * as many processors as the input is large enough for. The output is the same for any number.
     * With more than one, the memory allocator is called from several threads at once, and the
     * writer from any of them, one call at a time. */
    unsigned threads;
    /* Describes each function to `dump_writer` after these steps: names from phial_step_name()
     * with commas between them, or "all". Only one thread then works. */
    const char *dump;
    phial_writer dump_writer;
    /* If it has a `write`, it is given an HTML page that draws each function's allocation. The page
     * is the same for any number of threads, and is useless if the compilation fails. */
    phial_writer explain;
    /* Counts how often each block runs. A program adds its counts to a file when it exits; code in
     * memory keeps them for phial_write_profile(). */
    bool profile_generate;
    /* Such counts, to optimise by; not with `profile_generate`. A damaged profile is an error. A
     * function that has changed since gets a warning, and is compiled as if there were none. */
    const phial_source *profile;
    /* Spends more time and text on speed, as -O2 does. Every promise is also made, and frame
     * pointers are omitted, unless the next two fields say otherwise. Not with `unoptimised`. */
    bool aggressive;
    /* Exactly what may be assumed, with commas between: "libc", "plain-memory", "in-bounds",
     * "no-collector", "no-interposition"; or "all" or "none". A program that breaks a promise may
     * do anything. By default nothing is promised. */
    const char *assume;
    phial_frame_pointer frame_pointer;
    /* Passes to leave out: names from phial_pass_name() with commas between them. */
    const char *disable;
    /* The folder that debuggers are told to find a relative `dbgfile` in; "" names none. The
     * library never looks at the current folder. By default none is named either, except that for
     * assembly with no inlined call the assembler names its own. */
    const char *debug_dir;
    /* The instructions that may be used: "baseline", "x86-64-v2", "x86-64-v3", "native" for all
     * that this machine has, or "no-vectors", which keeps integer code out of the vector registers.
     * The default is "native" for code in memory, and otherwise "baseline". */
    const char *cpu;
} phial_options;

/* The names of the built-in targets, of the pipeline's steps in order, and of those steps that can
 * be disabled; NULL past the last. A step that runs more than once is named each time. */
PHIAL_API const char *phial_target_name(size_t index);
PHIAL_API const char *phial_step_name(size_t index);
PHIAL_API const char *phial_pass_name(size_t index);

/* The target whose code this machine runs, or NULL if it is not built in. */
PHIAL_API const char *phial_host_target(void);

/* ---- Contexts ------------------------------------------------------------------------------- */

/* A context keeps its memory between calls, so a warm one allocates nothing. One thread at a time
 * may use it. After any failure phial_error() names the cause, and it can be used again. */
typedef struct phial_context phial_context;

/* Returns NULL when out of memory. `memory` is copied, and may be NULL. */
PHIAL_API phial_context *phial_new(const phial_memory *memory);
PHIAL_API void phial_free(phial_context *context);

/* The last call's failure, as whole lines that are ready to print; or "" if it succeeded. An error
 * in the IL reads "NAME:LINE:COLUMN: error: CAUSE", above that line and a caret. The text lasts
 * until the next call that can fail. */
PHIAL_API const char *phial_error(const phial_context *context);

/* The last compilation's warnings, in the same form and in the order of the source; or "" if it had
 * none or failed. They never change the output. The text lasts until the next compilation. */
PHIAL_API const char *phial_warnings(const phial_context *context);

/* ---- Compiling ------------------------------------------------------------------------------ */

typedef enum phial_format {
    PHIAL_ASSEMBLY, /* for GNU as */
    PHIAL_OBJECT    /* relocatable, in the target's format */
} phial_format;

PHIAL_API phial_status phial_compile_v(unsigned version, phial_context *context,
                                       const phial_source *sources, size_t num_sources,
                                       const phial_options *options, phial_format format,
                                       const phial_writer *writer);

/* Compiles the sources into one output, which goes to `writer`. Fails with PHIAL_ERR_INPUT,
 * PHIAL_ERR_MEMORY, PHIAL_ERR_OUTPUT or PHIAL_ERR_CHECK; whatever was written is then useless. */
static inline phial_status phial_compile(phial_context *context, const phial_source *sources,
                                         size_t num_sources, const phial_options *options,
                                         phial_format format, const phial_writer *writer)
{
    return phial_compile_v(PHIAL_API_VERSION, context, sources, num_sources, options, format,
                           writer);
}

/* ---- Running -------------------------------------------------------------------------------- */

/* Code and data in this process. It outlives its context, though not the context's memory
 * allocator, and any thread may use it. No page of it is ever both writable and executable. */
typedef struct phial_code phial_code;

/* `resolve` gives the address of a symbol that the IL uses and does not define, or NULL. It is
 * also asked about a name that one file uses and only another defines, without `export`, and its
 * answer then comes first. It is called on the caller's thread. If it gives NULL, memcpy, memmove
 * and memset are found without it, and so are the bounds that a linker defines, such as _end. */
typedef struct phial_resolver {
    void *(*resolve)(void *user, const char *name);
    void *user;
} phial_resolver;

/* Cast it to the function's own type before calling it. */
typedef void (*phial_function)(void);

PHIAL_API phial_status phial_load_v(unsigned version, phial_context *context,
                                    const phial_source *sources, size_t num_sources,
                                    const phial_options *options, const phial_resolver *resolver,
                                    phial_code **code);

/* Compiles the sources into memory, and runs the functions that they list in .init_array or
 * .ctors. `resolver` may be NULL. `*code` is the caller's, to give to phial_code_free(). Fails as
 * phial_compile() does, and if a symbol is not found or the target is not the host's; `*code` is
 * then NULL. */
static inline phial_status phial_load(phial_context *context, const phial_source *sources,
                                      size_t num_sources, const phial_options *options,
                                      const phial_resolver *resolver, phial_code **code)
{
    return phial_load_v(PHIAL_API_VERSION, context, sources, num_sources, options, resolver, code);
}

PHIAL_API phial_status phial_link_v(unsigned version, phial_context *context,
                                    const phial_source *sources, size_t num_sources,
                                    const phial_options *options, const phial_resolver *resolver,
                                    phial_code **code);

/* phial_load() in two steps, for a client that has work to do between them, or arguments to give.
 * The first runs nothing. The second runs the functions in .init_array, unless the code is started
 * already, and passes them its last three arguments, as glibc passes main()'s. phial_load() passes
 * no arguments and the process's environment. */
static inline phial_status phial_link(phial_context *context, const phial_source *sources,
                                      size_t num_sources, const phial_options *options,
                                      const phial_resolver *resolver, phial_code **code)
{
    return phial_link_v(PHIAL_API_VERSION, context, sources, num_sources, options, resolver, code);
}

PHIAL_API void phial_code_start(phial_code *code, int argc, char **argv, char **envp);

/* What the IL exports under `name`, which has no `$`; or NULL. Thread-local data is the calling
 * thread's. */
PHIAL_API phial_function phial_code_function(const phial_code *code, const char *name);
PHIAL_API void *phial_code_data(const phial_code *code, const char *name);

/* Writes a line for each function. Append them to /tmp/perf-PID.map, and perf names the functions.
 * Fails with PHIAL_ERR_OUTPUT or PHIAL_ERR_MEMORY. */
PHIAL_API phial_status phial_write_perf_map(phial_context *context, const phial_code *code,
                                            const phial_writer *writer);

/* Writes the counts so far of code that was loaded with `profile_generate`, as a profile, in one
 * write. The code may still be running. Profiles that are joined end to end add up. Fails with
 * PHIAL_ERR_INPUT if the code does not count, or as phial_write_perf_map() does. */
PHIAL_API phial_status phial_write_profile(phial_context *context, const phial_code *code,
                                           const phial_writer *writer);

/* The same for a client that compiles again: joins the counts so far of all the `codes`, and sets
 * `*profile`, which is for phial_options. Its bytes are the context's, and last until this is next
 * called. Fails with PHIAL_ERR_MEMORY, or PHIAL_ERR_INPUT if there is no code or one does not
 * count; `*profile` is then empty. */
PHIAL_API phial_status phial_get_profile(phial_context *context, phial_code *const *codes,
                                         size_t num_codes, phial_source *profile);

/* Runs the functions in .fini_array and .dtors, if the code is started and not yet stopped, and
 * leaves the code in place. */
PHIAL_API void phial_code_stop(phial_code *code);

/* Stops the code and frees it. None of it may still be running. NULL is allowed. */
PHIAL_API void phial_code_free(phial_code *code);

/* ---- Statistics ----------------------------------------------------------------------------- */

typedef struct phial_step_stats {
    const char *name;
    double seconds; /* summed over functions and threads */
} phial_step_stats;

/* How often a function was called in a profile's runs, where it is not inlined; and how many of the
 * allocator's edits those calls execute. */
typedef struct phial_executed {
    double calls, moves, stores, reloads, recomputations;
} phial_executed;

typedef struct phial_function_stats {
    const char *name;
    phial_ra_stats allocation;
    uint32_t frame_size;            /* in bytes, with the saved registers */
    uint32_t num_insts;             /* of machine code */
    const phial_executed *executed; /* NULL unless a profile has its counts */
    bool local;                     /* the allocator was PHIAL_RA_USE_LOCAL */
} phial_function_stats;

/* The structs in these arrays keep their size. Further statistics come as further arrays. */
typedef struct phial_stats {
    const phial_step_stats *steps;         /* each name once */
    const phial_function_stats *functions; /* those in the output, in its order */
    size_t num_steps, num_functions;
} phial_stats;

/* NULL unless the last compilation asked for them and succeeded. They last until the next. */
PHIAL_API const phial_stats *phial_last_stats(const phial_context *context);

#ifdef __cplusplus
}
#endif

#endif
