/* The `phial-alloc` command: allocates and checks functions in the allocator's text format. */
#include <phial/machines.h>
#include <phial/regalloc_explain.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../common.h"
#include "../system/input.h"
#include "../system/output.h"
#include "../system/process.h"

static const char usage[] =
    "usage: phial-alloc [OPTION...] [FILE...]\n"
    "\n"
    "Allocates registers for each function in the files, checks the result, and\n"
    "prints it with its cost. With no FILE, or with -, it reads standard input.\n"
    "\n"
    "  --allocator=NAME   scan (the default), color, stack, best or local\n"
    "  --check            check the results in the files, instead of allocating\n"
    "  --explain=FILE     also draw the allocations, as one HTML page\n"
    "  --function=NAME    only the functions of that name\n"
    "  --ranges           also print where each value lives\n"
    "  --summary          print only the totals\n"
    "  --machine=NAME     print a ready machine's description, and stop\n"
    "  -h, --help         print this text\n"
    "  --version          print the version\n"
    "\n"
    "Exit status: 0 if every result is right; 1 for a wrong one or any other error.\n";

const char command_name[] = "phial-alloc";

struct totals {
    unsigned long long functions, insts, moves, stores, reloads, recomputations, memory_operands;
    double cost;
};

struct session {
    phial_ra_options options;
    bool check_given, ranges, summary;
    const char *only;
    const char *page_path;

    phial_ra *ra;
    phial_writer page;
    const phial_ra_machine *printed; /* the machine that the output last described */
    struct totals totals;
    bool failed;
};

static _Noreturn void finish(bool failed)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write to standard output: %s", strerror(errno));
    if (!failed)
        finish_outputs();
    exit(failed);
}

static bool write_stdout(void *user, const void *bytes, size_t size)
{
    (void)user;
    if (fwrite(bytes, 1, size, stdout) != size)
        finish(true);
    return true;
}

static const phial_writer output = {write_stdout, NULL};

/* ---- Functions ------------------------------------------------------------------------------ */

static void add_to_totals(struct totals *totals, const phial_ra_func *func,
                          const phial_ra_stats *stats)
{
    totals->functions++;
    totals->insts += func->num_insts;
    totals->moves += stats->moves;
    totals->stores += stats->stores;
    totals->reloads += stats->reloads;
    totals->recomputations += stats->recomputations;
    totals->memory_operands += stats->memory_operands;
    totals->cost += stats->cost;
}

static void print_cost(const struct totals *totals)
{
    printf("cost %.0f (moves %llu, stores %llu, reloads %llu, recomputations %llu, "
           "memory operands %llu)\n",
           totals->cost, totals->moves, totals->stores, totals->reloads, totals->recomputations,
           totals->memory_operands);
}

static phial_status print_function(struct session *session, const phial_ra_parsed *parsed,
                                   const phial_ra_result *result, const phial_ra_stats *stats)
{
    const phial_ra_func *func = &parsed->func;
    phial_status status = (func->machine == session->printed ? phial_ra_dump_more : phial_ra_dump)(
        session->ra, func, result, &parsed->names, &output);
    session->printed = func->machine;
    if (status == PHIAL_OK && session->ranges)
        status = phial_ra_dump_ranges(session->ra, func, result, &parsed->names, &output);
    if (status != PHIAL_OK)
        return status;

    struct totals own = {0};
    add_to_totals(&own, func, stats);
    printf("# %s: ", session->check_given ? "checked" : allocator_names[stats->allocator]);
    print_cost(&own);
    if (func->flags & PHIAL_RA_FREQUENCIES)
        printf("# by the given frequencies: cost %.9g\n", stats->weighted_cost);
    if (stats->graph_too_large)
        puts("# the interference graph is too large for color");
    return PHIAL_OK;
}

static phial_status handle_function(struct session *session, const phial_ra_parsed *parsed)
{
    const phial_ra_func *func = &parsed->func;
    const phial_ra_result *result = parsed->result;
    phial_status status = PHIAL_OK;
    if (!session->check_given)
        status = phial_ra_run(session->ra, func, &session->options, &result);
    if (status != PHIAL_OK || (status = phial_ra_check(session->ra, func, result)) != PHIAL_OK)
        return status;

    phial_ra_result measured = *result;
    if (session->check_given)
        status = phial_ra_measure(session->ra, func, result, &measured.stats);
    if (status == PHIAL_OK && session->page_path)
        status =
            phial_ra_explain(session->ra, func, &measured, &parsed->names, NULL, &session->page);
    if (status != PHIAL_OK)
        return status;
    add_to_totals(&session->totals, func, &measured.stats);
    return session->summary ? PHIAL_OK : print_function(session, parsed, result, &measured.stats);
}

/* ---- Files ---------------------------------------------------------------------------------- */

static void *allocate(void *user, size_t size)
{
    (void)user;
    return malloc(size);
}

static void release(void *user, void *pointer, size_t size)
{
    (void)user;
    (void)size;
    free(pointer);
}

static void handle_file(struct session *session, const char *path)
{
    static const phial_memory memory = {allocate, release, NULL};
    const char *outputs[] = {"-", session->page_path, NULL};
    phial_source file = read_input(path, INPUT_TEXT, outputs, &memory);
    phial_ra_reader *reader =
        phial_ra_reader_new(strcmp(path, "-") == 0 ? "<stdin>" : path, file.text, file.size, NULL);
    if (!reader)
        die("out of memory");

    session->printed = NULL;
    const phial_ra_parsed *parsed;
    phial_status status;
    while ((status = phial_ra_read(reader, &parsed)) == PHIAL_OK && parsed) {
        const char *name = parsed->names.function;
        if (session->only && (!name || strcmp(name, session->only) != 0))
            continue;
        if (handle_function(session, parsed) != PHIAL_OK) {
            fputs(phial_ra_reader_locate(reader, session->ra), stderr);
            session->failed = true;
        }
    }
    if (status != PHIAL_OK) {
        fputs(phial_ra_reader_error(reader), stderr);
        session->failed = true;
    }
    phial_ra_reader_free(reader);
    free((char *)file.text);
}

static void begin_page(struct session *session, char **paths, int count)
{
    session->page = open_output(session->page_path);
    if (phial_ra_explain_begin(session->ra, count == 1 ? paths[0] : NULL, &session->page) !=
        PHIAL_OK)
        die("%s", phial_ra_error(session->ra));
}

/* ---- Options -------------------------------------------------------------------------------- */

static _Noreturn void print_machine(phial_ra *ra, const char *name)
{
    const phial_ra_ready *ready = phial_ra_find_machine(name);
    if (!ready) {
        fprintf(stderr, "phial-alloc: error: there is no machine '%s'; there are", name);
        for (unsigned n = 0; phial_ra_nth_machine(n); n++)
            fprintf(stderr, " %s", phial_ra_nth_machine(n)->machine.name);
        fputc('\n', stderr);
        exit(1);
    }
    /* A copy is written in full, where the ready machine itself would only be named. */
    phial_ra_machine machine = ready->machine;
    phial_ra_block block = {.num_insts = 1};
    phial_ra_inst call = {.flags = PHIAL_RA_CALL, .clobbers = 1};
    phial_ra_func func = {.machine = &machine,
                          .blocks = &block,
                          .insts = &call,
                          .clobbers = ready->call_clobbers,
                          .num_blocks = 1,
                          .num_insts = 1,
                          .num_clobber_sets = 1};
    phial_ra_names names = {.function = "one_call", .insts = (const char *const[]){"call"}};
    if (phial_ra_dump(ra, &func, NULL, &names, &output) != PHIAL_OK)
        die("%s", phial_ra_error(ra));
    finish(false);
}

/* If `**args` is the option, as "NAME=VALUE" or as "NAME VALUE", takes it and returns the value. */
static const char *take_value(char ***args, const char *name)
{
    size_t length = strlen(name);
    const char *arg = **args;
    if (strncmp(arg, name, length) != 0 || (arg[length] != '=' && arg[length] != '\0'))
        return NULL;
    if (arg[length] == '=')
        return arg + length + 1;
    if (!*++*args)
        die("%s needs a value", name);
    return **args;
}

static void take_option(struct session *session, char ***args)
{
    const char *arg = **args, *value;
    if (strcmp(arg, "-h") == 0 || strcmp(arg, "--help") == 0) {
        fputs(usage, stdout);
        finish(false);
    } else if (strcmp(arg, "--version") == 0) {
        puts("phial-alloc " PHIAL_VERSION);
        finish(false);
    } else if (strcmp(arg, "--check") == 0) {
        session->check_given = true;
    } else if (strcmp(arg, "--ranges") == 0) {
        session->ranges = true;
    } else if (strcmp(arg, "--summary") == 0) {
        session->summary = true;
    } else if ((value = take_value(args, "--allocator")) != NULL) {
        session->options.allocator = parse_allocator(value);
    } else if ((value = take_value(args, "--explain")) != NULL) {
        session->page_path = page_path(value);
    } else if ((value = take_value(args, "--function")) != NULL) {
        session->only = value;
    } else if ((value = take_value(args, "--machine")) != NULL) {
        print_machine(session->ra, value);
    } else {
        die("unknown option '%s'; --help lists the options", arg);
    }
}

int main(int argc, char **argv)
{
    static struct session session; /* static, so that leak checkers see it after an early exit */
    start_process(&argc, &argv);
    session.ra = phial_ra_new(NULL);
    if (!session.ra)
        die("out of memory");

    int num_files = 0;
    bool options_ended = false;
    for (char **arg = argv + (argc > 0); *arg; arg++) {
        if (options_ended || (*arg)[0] != '-' || (*arg)[1] == '\0')
            argv[num_files++] = *arg;
        else if (strcmp(*arg, "--") == 0)
            options_ended = true;
        else
            take_option(&session, &arg);
    }

    static char standard_input[] = "-";
    if (num_files == 0)
        argv[num_files++] = standard_input;
    if (session.page_path)
        begin_page(&session, argv, num_files);
    for (int i = 0; i < num_files; i++)
        handle_file(&session, argv[i]);
    if (session.only && session.totals.functions == 0 && !session.failed)
        die("there is no function '%s'", session.only);
    bool has_totals = session.totals.functions > 0 || !session.failed;
    if (session.summary ? has_totals : session.totals.functions > 1) {
        printf("%sfunctions %llu, instructions %llu, ", session.summary ? "" : "\n# ",
               session.totals.functions, session.totals.insts);
        print_cost(&session.totals);
    }
    phial_ra_free(session.ra);
    finish(session.failed);
}
