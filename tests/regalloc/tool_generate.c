/* Prints random functions as text that phial-alloc reads. */
#include <stdio.h>
#include <stdlib.h>

#include "generate.h"
#include "harness.h"

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3) {
        fprintf(stderr, "usage: %s SEED [COUNT]\n", argv[0]);
        return 1;
    }
    uint64_t first = strtoull(argv[1], NULL, 10),
             count = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    struct generator *generator = generator_new();
    phial_ra *ra = phial_ra_new(NULL);
    bool written = ra != NULL;
    for (uint64_t seed = first; written && seed < first + count; seed++) {
        char name[32];
        snprintf(name, sizeof name, "seed%llu", (unsigned long long)seed);
        char *text = dump_to_text(ra, generate_function(generator, seed), NULL,
                                  &(phial_ra_names){.function = name});
        written = text && fputs(text, stdout) != EOF;
        free(text);
    }
    phial_ra_free(ra);
    generator_free(generator);
    return written && fflush(stdout) == 0 ? 0 : 1;
}
