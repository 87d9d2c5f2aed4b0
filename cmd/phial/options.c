/* The command line. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "scan.h"

static const char usage[] = "usage: phial [OPTION...] [FILE...]\n"
                            "       phial [OPTION...] --run FILE... [-- ARG...]\n";

static const char help[] =
    "Compiles QBE IL. With no FILE, or with -, it reads standard input.\n"
    "\n"
    "  -o FILE            write to FILE, not to standard output\n"
    "  -t TARGET          compile for TARGET; -t ? prints the one chosen\n"
    "  --cpu=NAME         baseline (the default for files), x86-64-v2, x86-64-v3,\n"
    "                     native (the default with --run), or no-vectors for kernels\n"
    "  -c                 write an object file, not assembly\n"
    "  --run              compile into memory and run $main, with libc and libm\n"
    "  --perf-map         with --run, name the functions in /tmp/perf-PID.map\n"
    "  -O0                do the least work\n"
    "  -O1                optimise, assuming only what the input says (the default)\n"
    "  -O2                optimise harder, and treat the program as hosted C:\n"
    "                     implies --assume=all --omit-frame-pointer\n"
    "  --assume=LIST      make exactly these promises: libc, plain-memory, in-bounds,\n"
    "                     no-collector, no-interposition; or all, or none\n"
    "  --omit-frame-pointer, --keep-frame-pointer\n"
    "                     whether a function that calls keeps a frame record\n"
    "  --disable=PASS,... leave these passes out\n"
    "  --debug-dir=DIR    tell debuggers that sources are in DIR, not the current one\n"
    "  -j N               use N threads; the output is the same for every N\n"
    "  --allocator=NAME   scan (the default), color, stack, best or local\n"
    "  --regs=N           allocate only N registers of each class (at least 4)\n"
    "  --check            verify the code after each pass, and each allocation\n"
    "  --stats[=json]     print times and allocation counts to standard error\n"
    "  --annotate         comment the assembly with live registers and reasons,\n"
    "                     and with why each loop is vectorised or not\n"
    "  --explain=FILE     draw each function's allocation, as one HTML page\n"
    "  --profile-generate count each block; the program adds the counts at exit to\n"
    "                     the file $" PHIAL_PROFILE_VARIABLE ", or else to " PHIAL_PROFILE_PATH "\n"
    "  --profile-use=FILE inline, allocate and lay out by those counts\n"
    "  --dump=STEP,...    print each function to standard error after these steps,\n"
    "                     or after all, and write no output\n"
    "  -d LETTERS         the same by qbe's letters: P parsing, A calls, M N slots,\n"
    "                     C F G K optimisation, I selection, L S R allocation\n"
    "  -h, --help         print this\n"
    "  --version          print the version\n";

enum {
    ALLOCATOR = FIRST_LONG_ONLY,
    ANNOTATE,
    ASSUME,
    CHECK,
    CPU,
    DEBUG_DIR,
    DISABLE,
    DUMP,
    EXPLAIN,
    KEEP_FRAME_POINTER,
    OMIT_FRAME_POINTER,
    PERF_MAP,
    PROFILE_GENERATE,
    PROFILE_USE,
    REGS,
    RUN,
    STATS,
    VERSION
};

static const struct option_spec option_specs[] = {
    {NULL, NO_VALUE, 'c'},
    {NULL, NEEDS_VALUE, 'd'},
    {NULL, NEEDS_VALUE, 'j'},
    {NULL, MAY_HAVE_VALUE, 'O'},
    {NULL, NEEDS_VALUE, 'o'},
    {NULL, NEEDS_VALUE, 't'},
    {"allocator", NEEDS_VALUE, ALLOCATOR},
    {"annotate", NO_VALUE, ANNOTATE},
    {"assume", NEEDS_VALUE, ASSUME},
    {"check", NO_VALUE, CHECK},
    {"cpu", NEEDS_VALUE, CPU},
    {"debug-dir", NEEDS_VALUE, DEBUG_DIR},
    {"disable", NEEDS_VALUE, DISABLE},
    {"dump", NEEDS_VALUE, DUMP},
    {"explain", NEEDS_VALUE, EXPLAIN},
    {"help", NO_VALUE, 'h'},
    {"keep-frame-pointer", NO_VALUE, KEEP_FRAME_POINTER},
    {"omit-frame-pointer", NO_VALUE, OMIT_FRAME_POINTER},
    {"perf-map", NO_VALUE, PERF_MAP},
    {"profile-generate", NO_VALUE, PROFILE_GENERATE},
    {"profile-use", NEEDS_VALUE, PROFILE_USE},
    {"regs", NEEDS_VALUE, REGS},
    {"run", NO_VALUE, RUN},
    {"stats", MAY_HAVE_VALUE, STATS},
    {"version", NO_VALUE, VERSION},
    {0},
};

static _Noreturn void finish_printing(void)
{
    if (fflush(stdout) != 0)
        die("cannot write to standard output: %s", strerror(errno));
    exit(0);
}

/* Prints each name once, in lines that fit a terminal. */
static void print_names(const char *title, const char *(*name_at)(size_t))
{
    int column = printf("%s", title);
    for (size_t i = 0; name_at(i); i++) {
        size_t first = 0;
        while (strcmp(name_at(first), name_at(i)) != 0)
            first++;
        if (first != i)
            continue;
        if (column + strlen(name_at(i)) >= 80)
            column = printf("\n ") - 1;
        column += printf(" %s", name_at(i));
    }
    putchar('\n');
}

static _Noreturn void print_help(void)
{
    printf("%s%s\n", usage, help);
    print_names("Targets:", phial_target_name);
    print_names("Steps:", phial_step_name);
    print_names("Passes:", phial_pass_name);
    finish_printing();
}

static unsigned parse_number(const char *option, const char *text, unsigned least, unsigned most)
{
    char *end;
    unsigned long n = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || n < least || n > most)
        die("%s takes a number from %u to %u, not '%s'", option, least, most, text);
    return (unsigned)n;
}

static const char *parse_target(const char *name, const char *chosen)
{
    if (strcmp(name, "?") == 0) {
        chosen = chosen ? chosen : phial_host_target();
        if (!chosen)
            die("this machine is not one of the targets; choose one with -t");
        puts(chosen);
        finish_printing();
    }
    for (size_t i = 0; phial_target_name(i); i++)
        if (strcmp(name, phial_target_name(i)) == 0)
            return name;
    die("the target '%s' is not supported; --help lists those that are", name);
}

/* Adds to a list with commas, which is NULL at first. */
static void add_to_list(const char **list, const char *words)
{
    const char *earlier = *list ? *list : "";
    size_t size = strlen(earlier) + strlen(words) + 2;
    char *longer = allocate_or_die(size);
    snprintf(longer, size, "%s%s%s", earlier, *earlier && *words ? "," : "", words);
    *list = longer;
}

static void set_level(struct command *command, unsigned level)
{
    command->options.unoptimised = level == 0;
    command->options.aggressive = level == 2;
    command->level_omits_frame_pointer = level == 2;
}

static void set_frame_pointer(struct command *command, phial_frame_pointer choice)
{
    command->options.frame_pointer = choice;
    command->level_omits_frame_pointer = false;
}

/* As in qbe, a letter that stands for nothing is no mistake. */
static void add_dump_letters(phial_options *options, const char *letters)
{
    static const struct {
        char letters[5], step[9];
    } meanings[] = {{"P", "parse"},       {"A", "abi"},    {"MN", "promote"},
                    {"CFGK", "simplify"}, {"I", "select"}, {"LSR", "allocate"}};
    add_to_list(&options->dump, "");
    for (; *letters; letters++)
        for (size_t i = 0; i < sizeof meanings / sizeof *meanings; i++)
            if (strchr(meanings[i].letters, toupper((unsigned char)*letters)))
                add_to_list(&options->dump, meanings[i].step);
}

static void apply_option(struct command *command, int option, char *value)
{
    phial_options *options = &command->options;
    switch (option) {
    case OPERAND:
        command->files[command->num_files++] = value;
        break;
    case 'c':
        command->format = PHIAL_OBJECT;
        break;
    case 'd':
        add_dump_letters(options, value);
        break;
    case 'h':
        print_help();
    case 'j':
        options->threads = parse_number("-j", value, 1, PHIAL_MAX_THREADS);
        break;
    case 'O':
        set_level(command, value ? parse_number("-O", value, 0, 2) : 1);
        break;
    case 'o':
        command->output = strcmp(value, "-") == 0 ? NULL : value;
        break;
    case 't':
        options->target = parse_target(value, options->target);
        break;
    case ALLOCATOR:
        options->allocator = parse_allocator(value);
        options->always_scan = true;
        break;
    case ANNOTATE:
        options->annotate = true;
        break;
    case ASSUME:
        options->assume = value;
        break;
    case CHECK:
        options->check = true;
        break;
    case CPU:
        options->cpu = value;
        break;
    case DEBUG_DIR:
        options->debug_dir = value;
        break;
    case DISABLE:
        add_to_list(&options->disable, value);
        break;
    case DUMP:
        add_to_list(&options->dump, value);
        break;
    case EXPLAIN:
        command->page = page_path(value);
        break;
    case KEEP_FRAME_POINTER:
        set_frame_pointer(command, PHIAL_KEEP_FRAME_POINTER);
        break;
    case OMIT_FRAME_POINTER:
        set_frame_pointer(command, PHIAL_OMIT_FRAME_POINTER);
        break;
    case PERF_MAP:
        command->perf_map = true;
        break;
    case PROFILE_GENERATE:
        options->profile_generate = true;
        break;
    case PROFILE_USE:
        command->profile = value;
        break;
    case REGS:
        options->max_regs = parse_number("--regs", value, PHIAL_MIN_REGS, PHIAL_RA_MAX_REGS);
        break;
    case RUN:
        command->run = true;
        break;
    case STATS:
        if (value && strcmp(value, "json") != 0)
            die("--stats takes json or nothing, not '%s'", value);
        options->stats = true;
        command->stats_format = value ? STATS_JSON : STATS_TEXT;
        break;
    case VERSION:
        puts("phial " PHIAL_VERSION);
        finish_printing();
    default: /* the mistake has been named */
        fprintf(stderr, "%sTry 'phial --help' for the options.\n", usage);
        exit(1);
    }
}

struct command parse_options(int argc, char **argv)
{
    struct command command = {.options.threads = PHIAL_AUTO_THREADS,
                              .files = allocate_or_die((size_t)(argc + 1) * sizeof *argv)};
    struct scanner scanner = {.specs = option_specs, .next = argv + (argc > 0)};
    for (int option; (option = scan_option(&scanner)) != END_OF_OPTIONS;)
        apply_option(&command, option, scanner.value);
    if (command.level_omits_frame_pointer)
        command.options.frame_pointer = PHIAL_OMIT_FRAME_POINTER;
    while (!command.run && *scanner.next)
        command.files[command.num_files++] = *scanner.next++;
    static char standard_input[] = "-";
    if (command.num_files == 0)
        command.files[command.num_files++] = standard_input;

    if (command.run) {
        if (command.output || command.format == PHIAL_OBJECT)
            die("--run writes no output, so it cannot go with -o or -c");
        command.num_arguments = (int)(argv + argc - scanner.next);
    } else if (command.perf_map) {
        die("--perf-map needs --run");
    } else if (command.format == PHIAL_OBJECT && !command.output && stdout_is_terminal()) {
        die("an object is not written to a terminal; name a file with -o");
    }
    return command;
}
