/* A JIT compiler for formulas in x, written in reverse Polish notation.
 *
 *     $ jit x x '*' 9 + sqrt
 *
 * translates the formula to IL, compiles that into memory, and prints a table of its values.
 * Link it with -lm. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <phial/phial.h>

enum { MAX_WORDS = 100 };

static char il[128 * MAX_WORDS];
static size_t il_size;

static void emit(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    il_size += (size_t)vsnprintf(il + il_size, sizeof il - il_size, format, args);
    va_end(args);
}

/* The compiled code can call these functions, and no others. */
static void *resolve(void *user, const char *name)
{
    static const struct {
        const char *name;
        union {
            double (*function)(double);
            void *address;
        };
    } known[] = {{"sqrt", {sqrt}}, {"sin", {sin}}, {"cos", {cos}}, {"exp", {exp}}};
    (void)user;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcmp(name, known[i].name) == 0)
            return known[i].address;
    return NULL;
}

/* Each place on the formula's stack is one temporary: the IL need not be in SSA form. */
static bool translate(const char *const *words, int count)
{
    static const char operators[] = "+-*/", *const instructions[] = {"add", "sub", "mul", "div"};
    int top = 0;
    emit("export function d $formula(d %%x) {\n@start\n");
    for (int i = 0; i < count; i++) {
        const char *word = words[i], *sign = strlen(word) == 1 ? strchr(operators, *word) : NULL;
        char *end;
        double number = strtod(word, &end);
        if (sign && top >= 2) {
            top--;
            emit("%%s%d =d %s %%s%d, %%s%d\n", top, instructions[sign - operators], top, top,
                 top + 1);
        } else if (resolve(NULL, word) && top >= 1) {
            emit("%%s%d =d call $%s(d %%s%d)\n", top, word, top);
        } else if (strcmp(word, "x") == 0) {
            emit("%%s%d =d copy %%x\n", ++top);
        } else if (*word && !*end) {
            emit("%%s%d =d copy d_%a\n", ++top, number);
        } else {
            return false;
        }
    }
    emit("ret %%s1\n}\n");
    return top == 1;
}

int main(int argc, char **argv)
{
    static const char *const example[] = {"x", "x", "*", "9", "+", "sqrt"};
    const char *const *words = argc > 1 ? (const char *const *)argv + 1 : example;
    int count = argc > 1 ? argc - 1 : (int)(sizeof example / sizeof *example);
    if (count > MAX_WORDS || !translate(words, count)) {
        fputs("usage: jit WORD...\nA word is x, a number, + - * /, sqrt, sin, cos or exp.\n",
              stderr);
        return 1;
    }

    phial_context *context = phial_new(NULL);
    if (!context)
        return 1;
    phial_source source = {"formula", il, il_size};
    phial_resolver resolver = {resolve, NULL};
    phial_code *code;
    phial_status status = phial_load(context, &source, 1, NULL, &resolver, &code);
    fputs(phial_error(context), stderr);
    phial_free(context);
    if (status != PHIAL_OK)
        return 1;

    double (*formula)(double) = (double (*)(double))phial_code_function(code, "formula");
    for (int x = 0; x <= 4; x++)
        printf("f(%d) = %g\n", x, formula(x));
    phial_code_free(code);
    return 0;
}
