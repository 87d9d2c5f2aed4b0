/* Checks a target's encoder against GNU as, on the text that its printer writes. */
#ifndef PHIAL_TESTS_AGREEMENT_H
#define PHIAL_TESTS_AGREEMENT_H

#include "il/parsed.h"
#include "mach/isa.h"

/* Add instructions to `code`, which is the body of a function. */
struct agreement {
    struct parsed *parsed;
    struct code code;
    uint32_t symbol, thread_symbol; /* undefined ones, for instructions to name */
    bool links; /* compare the code once it is linked, if the assembler leaves more to the linker */
};

enum verdict { AGREES, DIFFERS, LACKS_TOOLS };

struct agreement *begin_agreement(void);

/* Writes the code as text and as an object, assembles the text, and compares the two disassemblies
 * with their bytes and relocations. Prints the first differences, and frees `agreement`. The tools
 * are `tool_prefix` and then "as" or "objdump". */
enum verdict end_agreement(struct agreement *agreement, const struct target *target,
                           const char *tool_prefix, const char *as_options);

#endif
