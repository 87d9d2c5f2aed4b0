/* The allocator's text format: machines, functions and results, so that a bug report is one file.
 * docs/text-format.md describes it, and the phial-alloc command reads it. */
#ifndef PHIAL_REGALLOC_TEXT_H
#define PHIAL_REGALLOC_TEXT_H

#include "regalloc.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PHIAL_RA_MAX_TEXT_SIZE ((size_t)1 << 30) /* bytes that one reader takes */

/* What to call a function and its parts. Any pointer may be NULL, and any name may hold any bytes.
 * Values and blocks without a name go by their numbers, as they all do if two names are equal. */
typedef struct phial_ra_names {
    const char *function;
    const char *const *values; /* one for each value */
    const char *const *blocks; /* one for each block */
    const char *const *insts;  /* a mnemonic for each instruction */
} phial_ra_names;

/* ---- Writing -------------------------------------------------------------------------------- */

typedef enum phial_ra_dump_part {
    PHIAL_RA_DUMP_FILE,
    PHIAL_RA_DUMP_FUNCTION,
    PHIAL_RA_DUMP_RANGES
} phial_ra_dump_part;

/* What the three calls below come to: see PHIAL_API_VERSION. */
PHIAL_API phial_status phial_ra_dump_v(unsigned version, phial_ra *ra, const phial_ra_func *func,
                                       const phial_ra_result *result, const phial_ra_names *names,
                                       const phial_writer *writer, phial_ra_dump_part part);

/* Writes a whole file: the version line, the machine and `func`, with `result` beside it. `result`
 * and `names` may be NULL. Reading the file gives the same arrays back, and files may be joined.
 *
 * A function or a result that is wrong is written too, as long as its indices are in range and in
 * order. Otherwise the call fails with PHIAL_ERR_INPUT; it can also fail with PHIAL_ERR_MEMORY or
 * PHIAL_ERR_OUTPUT. phial_ra_error() names the cause. The result of the last run stays valid. */
static inline phial_status phial_ra_dump(phial_ra *ra, const phial_ra_func *func,
                                         const phial_ra_result *result, const phial_ra_names *names,
                                         const phial_writer *writer)
{
    return phial_ra_dump_v(PHIAL_API_VERSION, ra, func, result, names, writer, PHIAL_RA_DUMP_FILE);
}

/* The same without the version line and the machine, to add a function to a file that has them. */
static inline phial_status phial_ra_dump_more(phial_ra *ra, const phial_ra_func *func,
                                              const phial_ra_result *result,
                                              const phial_ra_names *names,
                                              const phial_writer *writer)
{
    return phial_ra_dump_v(PHIAL_API_VERSION, ra, func, result, names, writer,
                           PHIAL_RA_DUMP_FUNCTION);
}

/* Writes what phial_ra_ranges() finds, as comments: "# %x rax 2-4, slot(8) 5". Fails as that call
 * does, or with PHIAL_ERR_OUTPUT. */
static inline phial_status phial_ra_dump_ranges(phial_ra *ra, const phial_ra_func *func,
                                                const phial_ra_result *result,
                                                const phial_ra_names *names,
                                                const phial_writer *writer)
{
    return phial_ra_dump_v(PHIAL_API_VERSION, ra, func, result, names, writer,
                           PHIAL_RA_DUMP_RANGES);
}

/* ---- Reading -------------------------------------------------------------------------------- */

/* Reads a text's functions one at a time, in memory that grows with the largest of them. */
typedef struct phial_ra_reader phial_ra_reader;

typedef struct phial_ra_parsed {
    const phial_ra_result *result; /* NULL if the text gives none; its `stats` are zero */
    phial_ra_names names;
    phial_ra_func func; /* its machine lasts as long as the reader */
} phial_ra_parsed;

/* Returns NULL when out of memory. `file_name`, for messages, and `text` are not copied, and must
 * outlive the reader. `memory` may be NULL. */
PHIAL_API phial_ra_reader *phial_ra_reader_new(const char *file_name, const char *text, size_t size,
                                               const phial_memory *memory);
PHIAL_API void phial_ra_reader_free(phial_ra_reader *reader);

/* Reads the next function, checking its syntax and its names only. `*parsed` is NULL after the
 * last one; it belongs to `reader` and lasts until the next read. Fails with PHIAL_ERR_INPUT or
 * PHIAL_ERR_MEMORY; `*parsed` is then NULL, and another read tries the same function again. */
PHIAL_API phial_status phial_ra_read(phial_ra_reader *reader, const phial_ra_parsed **parsed);

/* The cause of the last failure: "FILE:LINE:COL: error: ...", the line, and a caret. The text ends
 * in a newline, and lasts until the next call on `reader`. */
PHIAL_API const char *phial_ra_reader_error(phial_ra_reader *reader);

/* The last failure of `ra`, on the function that was read last, in the same form: it points at the
 * instruction's line, and calls values and blocks by their names. */
PHIAL_API const char *phial_ra_reader_locate(phial_ra_reader *reader, const phial_ra *ra);

#ifdef __cplusplus
}
#endif

#endif
