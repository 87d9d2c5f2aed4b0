/* A JIT for a small dynamic language: see docs/jit-tutorial.md.
 *
 *   dynamic [--trace] [--stress] examples/dynamic/tour.lisp
 *
 * --trace says what is compiled and collected, and --stress collects at every allocation. */
#include <string.h>

#include "jit.h"

static bool parse_and_run(struct program *program, FILE *file, struct jit *jit)
{
    if (setjmp(program->errors->escape))
        return false;
    parse(program, file);
    run(jit);
    return true;
}

int main(int argc, char **argv)
{
    static struct errors errors;
    static struct program program;
    static struct jit jit = {.program = &program};
    program.errors = &errors;
    const char *usage = "usage: dynamic [--trace] [--stress] FILE";
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--trace") == 0)
            jit.trace = true;
        else if (strcmp(argv[i], "--stress") == 0)
            jit.gc.stress = true;
        else if (argv[i][0] != '-' && !errors.path)
            errors.path = argv[i];
        else
            die(usage);
    }
    if (!errors.path)
        die(usage);

    FILE *file = fopen(errors.path, "r");
    if (!file) {
        perror(errors.path);
        return 1;
    }
    bool succeeded = parse_and_run(&program, file, &jit);
    finish(&jit);
    fclose(file);
    if (fflush(stdout) != 0 || ferror(stdout))
        die("the output cannot be written");
    return !succeeded;
}
