/* The functions of the C library that random programs call. */
#define _XOPEN_SOURCE 700 /* NOLINT(bugprone-reserved-identifier): for swab() */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../oracle.h"

void *oracle_resolve(void *user, const char *name)
{
    typedef void Function(void);
    static const struct {
        const char *name;
        union {
            Function *function;
            void *address;
        };
    } imports[] = {
        {"abort", {abort}},
        {"abs", {(Function *)abs}},
        {"llabs", {(Function *)llabs}},
        {"fabsf", {(Function *)fabsf}},
        {"fabs", {(Function *)fabs}},
        {"sqrtf", {(Function *)sqrtf}},
        {"sqrt", {(Function *)sqrt}},
        {"memchr", {(Function *)memchr}},
        {"memcmp", {(Function *)memcmp}},
        {"strcmp", {(Function *)strcmp}},
        {"strncmp", {(Function *)strncmp}},
        {"mmap", {(Function *)mmap}},
        {"munmap", {(Function *)munmap}},
        {"swab", {(Function *)swab}},
    };
    (void)user;
    for (size_t i = 0; i < LENGTH(imports); i++)
        if (strcmp(name, imports[i].name) == 0)
            return imports[i].address;
    return NULL;
}
