#include "opt/trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "oracle/oracle.h"

enum { SMALL_ARGUMENTS = 140, RANDOM_ARGUMENTS = 24, NEAR = 2 };

static Text dump;
static const char *function;

/* Returns whether the program is defined for the argument. It is loaded anew, with fresh data. */
static bool check_result(phial_context *context, const phial_options *options, const char *il,
                         uint64_t argument)
{
    Outcome expected = {0};
    bool defined = oracle_interpret(il, "$f", argument, &expected);
    text_free(&expected.output);
    if (!defined)
        return false;
    phial_source source = {"trial.ssa", il, strlen(il)};
    phial_code *code;
    if (phial_load(context, &source, 1, options, &(phial_resolver){oracle_resolve, NULL}, &code))
        fail_msg("%s", phial_error(context));
    uint64_t result = ((uint64_t(*)(uint64_t))phial_code_function(code, "f"))(argument);
    phial_code_free(code);
    if (result != expected.result)
        fail_msg("$f(%" PRId64 ") is %" PRId64 ", not %" PRId64 ", for\n%s", (int64_t)argument,
                 (int64_t)result, (int64_t)expected.result, il);
    return true;
}

void check_results_with(phial_options options, const char *il)
{
    phial_context *context = phial_new(NULL);
    unsigned defined = 0;
    for (int i = -SMALL_ARGUMENTS / 8; i < SMALL_ARGUMENTS; i++)
        defined += check_result(context, &options, il, (uint64_t)i);
    static const unsigned edges[] = {8, 16, 31, 32, 63};
    for (size_t i = 0; i < LENGTH(edges); i++)
        for (int near = -NEAR; near <= NEAR; near++)
            defined +=
                check_result(context, &options, il, (UINT64_C(1) << edges[i]) + (uint64_t)near);
    for (uint64_t i = 0, random = 1; i < RANDOM_ARGUMENTS; i++)
        defined += check_result(context, &options, il, random = random * ORACLE_ARGUMENT + 12345);
    assert_true(defined > 0);
    phial_free(context);
}

void check_result_at(phial_options options, const char *il, uint64_t argument)
{
    phial_context *context = phial_new(NULL);
    if (!check_result(context, &options, il, argument))
        fail_msg("$f(%" PRId64 ") is not defined, for\n%s", (int64_t)argument, il);
    phial_free(context);
}

void check_results(const char *il)
{
    check_results_with((phial_options){.aggressive = true}, il);
}

static bool keep(void *user, const void *bytes, size_t size)
{
    if (user)
        text_add(user, "%.*s", (int)size, (const char *)bytes);
    return true;
}

void optimise_with(phial_options options, const char *il)
{
    text_free(&dump);
    phial_context *context = phial_new(NULL);
    phial_source source = {"trial.ssa", il, strlen(il)};
    options.check = true;
    options.dump = options.unoptimised ? "promote" : "tail-calls";
    options.dump_writer = (phial_writer){keep, &dump};
    if (phial_compile(context, &source, 1, &options, PHIAL_ASSEMBLY, &(phial_writer){keep, NULL}))
        fail_msg("%s", phial_error(context));
    phial_free(context);

    function = "";
    for (char *at = dump.bytes; (at = strstr(at, "export function l $f(")); at += strlen(at) + 1) {
        function = at;
        *strstr(at, "\n}") = '\0';
    }
    assert_true(*function);
}

void try_for(const char *target, const char *il)
{
    check_results(il);
    optimise_with((phial_options){.target = target, .aggressive = true, .disable = "vectorise"},
                  il);
}

void try_il(const char *il)
{
    try_for("amd64_sysv", il);
}

const char *optimised(void)
{
    return function;
}

static unsigned count_between(const char *start, const char *end, const char *text)
{
    unsigned count = 0;
    for (const char *at = start; (at = strstr(at, text)) && (!end || at < end); at++)
        count++;
    return count;
}

unsigned occurrences(const char *text)
{
    return count_between(strchr(function, '\n'), NULL, text);
}

unsigned occurrences_anywhere(const char *text)
{
    return count_between(dump.bytes, NULL, text);
}

unsigned occurrences_in(const char *label, const char *text)
{
    char comment[64];
    snprintf(comment, sizeof comment, " # %s\n", label);
    const char *start = strstr(function, comment);
    if (!start)
        fail_msg("there is no block %s in\n%s", label, function);
    return start ? count_between(strchr(start, '\n'), strstr(start, "\n@"), text) : 0;
}
