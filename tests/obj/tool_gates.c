/* A call through a gate keeps every argument. hosting.py builds this for each target, with
 * src/host/gates.c alone. It exits with 0 if all is right. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS */
#include <stdarg.h>
#include <sys/mman.h>

#include "host/gates.h"

enum { PAGE = 65536 };

/* It is returned through a hidden pointer. */
struct sums {
    long integers, unused;
    double floats;
};

typedef struct sums wide(long, long, long, long, long, long, long, long, long, double, double,
                         double, double, double, double, double, double, double, ...);

/* No two orders of small arguments give the same sums. */
static struct sums weigh(long a, long b, long c, long d, long e, long f, long g, long h, long i,
                         double p, double q, double r, double s, double t, double u, double v,
                         double w, double x, ...)
{
    const long integers[] = {a, b, c, d, e, f, g, h, i};
    const double floats[] = {p, q, r, s, t, u, v, w, x};
    struct sums sums = {0};
    for (size_t k = 0; k < COUNT_OF(integers); k++) {
        sums.integers = 10 * sums.integers + integers[k];
        sums.floats = 10 * sums.floats + floats[k];
    }
    return sums;
}

static wide *volatile spoil = weigh;
static phial_function destination;
static int num_binds;

static phial_function bind(struct gate_cell *cell)
{
    (void)cell;
    num_binds++;
    spoil(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    return destination;
}

static bool keeps_arguments(phial_function gate)
{
    struct sums sums = ((wide *)gate)(1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 8, 7, 6, 5, 4, 3, 2, 1);
    return sums.integers == 123456789 && sums.floats == 987654321;
}

/* From hosting.py's IL, if it is linked: the first gives its `env` back, and the second calls the
 * gate with one. */
__attribute__((weak)) void give_env(void);
__attribute__((weak)) long pass_env(phial_function gate, long env);

int main(void)
{
    char *pages =
        mmap(NULL, 2 * (size_t)PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *code = pages + 64;
    struct gate_cell *cell = (struct gate_cell *)(pages + PAGE + 4000);
    *cell = (struct gate_cell){.target = ph_trampoline(), .bind = bind};
    ph_write_gate(code, code, cell);
    mprotect(pages, PAGE, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(code, code + GATE_SIZE);
    phial_function gate;
    memcpy((void *)&gate, (const void *)&code, sizeof gate);

    destination = (phial_function)weigh;
    bool is_right = keeps_arguments(gate);
    destination = give_env;
    is_right = is_right && pass_env && pass_env(gate, 77) == 77;
    cell->target = give_env;
    is_right = is_right && pass_env(gate, 78) == 78;
    cell->target = (phial_function)weigh;
    return !(is_right && keeps_arguments(gate) && num_binds == 2);
}
