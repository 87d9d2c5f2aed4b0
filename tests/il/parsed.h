/* IL text as a module, for tests of the reader and the IR. */
#ifndef PHIAL_TESTS_PARSED_H
#define PHIAL_TESTS_PARSED_H

#include "ir/module.h"

struct parsed {
    struct fault fault;
    struct arena arena, scratch;
    const struct source *sources;
    uint32_t num_sources;
    struct module module;
    struct func **funcs; /* by definition: verified and saved, or NULL for data */
    const char *error;   /* the whole report, or NULL */
};

/* The texts are files named a, b, c and so on. They end with NULL. */
struct parsed *parse_files(const char *const *texts);
struct parsed *parse_il(const char *text);
void free_parsed(struct parsed *parsed);

/* The text lasts as long as `parsed`. */
const char *print_func(struct parsed *parsed, const struct func *f);

#endif
