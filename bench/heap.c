/* heap [LOADS]: prints five numbers.
 *
 *   - For that many small functions, loaded one by one and all kept (by default a million): how
 *     many loads succeed, the bytes that each takes beyond its code and data, and its seconds.
 *   - The seconds for a call among 10,000 functions: in one module, and loaded one by one. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <phial/jit.h>

#include "clock.h"

enum { TREE = 10000, MAX_FUNCTION_TEXT = 256, WALKS = 200, TRIALS = 9 };

typedef long unary(long);

static phial_code *load(phial_context *context, const char *il, const phial_resolver *resolver)
{
    phial_code *code;
    phial_load(context, &(phial_source){"heap", il, strlen(il)}, 1,
               &(phial_options){.disable = "inline"}, resolver, &code);
    return code;
}

/* The process's share of all that it maps, so that a page with two views counts once. */
static double resident_bytes(void)
{
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    double kilobytes = 0;
    for (char line[256]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, "Pss:", 4) == 0)
            kilobytes = strtod(line + 4, NULL);
    if (!file || kilobytes == 0)
        exit(EXIT_FAILURE);
    fclose(file);
    return 1024 * kilobytes;
}

/* It has ten operations, a word of data, and a call of the host, which takes a stub. */
static const char small[] = "data $n = { l 7 }\n"
                            "export function l $function(l %x) {\n@start\n"
                            "%a =l loadl $n\n%b =l mul %a, %x\n%c =l add %b, 3\n"
                            "%d =l call $host(l %c)\n%e =l xor %d, %x\n%f =l shl %e, 2\n"
                            "%g =l sub %f, %a\n%h =l and %g, 255\nstorel %x, $n\nret %h\n}\n";

static void *find_host(void *user, const char *name)
{
    (void)user;
    (void)name;
    unary *host = labs;
    void *address;
    memcpy((void *)&address, (const void *)&host, sizeof address);
    return address;
}

/* The code is left for the process's end. */
static void measure_loads(phial_context *context, long count)
{
    phial_resolver resolver = {find_host, NULL};
    phial_code *first = load(context, small, &resolver);
    phial_found found;
    if (!first ||
        !phial_heap_find(phial_code_heap(first), phial_code_data(first, "function"), &found))
        exit(EXIT_FAILURE);
    double before = resident_bytes(), start = now();
    long loaded = 0;
    for (phial_code *code; loaded < count && (code = load(context, small, &resolver)); loaded++)
        if (((unary *)phial_code_function(code, "function"))(1) != 37)
            exit(EXIT_FAILURE);
    double seconds = now() - start, each = (resident_bytes() - before) / (double)loaded;
    printf("%ld %.1f %.9f\n", loaded, each - (double)(found.size + sizeof(long)),
           seconds / (double)loaded);
}

/* ---- Calls ---------------------------------------------------------------------------------- */

/* The functions make a binary tree, and each adds 1 to its argument. */
static int write_function(char *to, int n)
{
    int size = sprintf(to, "export function l $f%d(l %%x) {\n@start\n", n);
    for (int child = 2 * n + 1; child <= 2 * n + 2 && child < TREE; child++)
        size += sprintf(to + size, "%%x =l call $f%d(l %%x)\n", child);
    return size + sprintf(to + size, "%%x =l add %%x, 1\nret %%x\n}\n");
}

static void *find_loaded(void *codes, const char *name)
{
    return phial_code_data(((phial_code **)codes)[strtol(name + 1, NULL, 10)], name);
}

static double time_call(const phial_code *code)
{
    if (!code)
        exit(EXIT_FAILURE);
    unary *root = (unary *)phial_code_function(code, "f0");
    double start = now();
    for (int i = 0; i < WALKS; i++)
        if (root(0) != TREE)
            exit(EXIT_FAILURE);
    return (now() - start) / WALKS / TREE;
}

static void measure_calls(phial_context *context)
{
    static char text[TREE * MAX_FUNCTION_TEXT];
    static phial_code *codes[TREE];
    char *next = text;
    for (int n = TREE; n-- > 0;) {
        char *function = next;
        next += write_function(function, n);
        codes[n] = load(context, function, &(phial_resolver){find_loaded, (void *)codes});
    }
    phial_code *module = load(context, text, NULL);
    double together = 1, apart = 1;
    for (int i = 0; i < TRIALS; i++) {
        double first = time_call(module), second = time_call(codes[0]);
        together = first < together ? first : together;
        apart = second < apart ? second : apart;
    }
    printf("%.12f %.12f\n", together, apart);
}

int main(int argc, char **argv)
{
    phial_context *loads = phial_new(NULL), *calls = phial_new(NULL);
    if (!loads || !calls)
        return EXIT_FAILURE;
    measure_loads(loads, argc > 1 ? strtol(argv[1], NULL, 10) : 1000000);
    measure_calls(calls);
    phial_free(loads);
    phial_free(calls);
    return EXIT_SUCCESS;
}
