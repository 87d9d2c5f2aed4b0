/* Checks on the assembly of small functions, for any target. */
#ifndef PHIAL_TESTS_EXPECT_H
#define PHIAL_TESTS_EXPECT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <phial/phial.h>

#include "oracle/text.h"

#define FUNCTION(signature, body) "export function " signature " {\n@start\n" body "}\n"

/* Or the error. The caller frees it. */
Text assembly_of(phial_options options, const phial_source *sources, size_t count);

/* Compares the mnemonics, leaving out landing pads and the allocator's moves. */
void expect_mnemonics_with(phial_options options, const char *il, const char *expected);

/* The parts are separated by `|`, and must stand in that order in the assembly or the error. */
void expect_text_with(phial_options options, const char *il, const char *parts);

/* The same, at -O2. */
static inline void expect_mnemonics(const char *target, const char *il, const char *expected)
{
    expect_mnemonics_with((phial_options){.target = target, .aggressive = true}, il, expected);
}

static inline void expect_text(const char *target, const char *il, const char *parts)
{
    expect_text_with((phial_options){.target = target, .aggressive = true}, il, parts);
}

#endif
