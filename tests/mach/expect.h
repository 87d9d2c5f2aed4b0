/* Checks on the assembly of small functions, for any target. */
#ifndef PHIAL_TESTS_EXPECT_H
#define PHIAL_TESTS_EXPECT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define FUNCTION(signature, body) "export function " signature " {\n@start\n" body "}\n"

/* Compares the mnemonics, leaving out the allocator's moves. */
void expect_mnemonics(const char *target, const char *il, const char *expected);

/* The parts are separated by `|`, and must stand in that order in the assembly or the error. */
void expect_text(const char *target, const char *il, const char *parts);

#endif
