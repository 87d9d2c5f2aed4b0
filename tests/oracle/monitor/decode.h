/* Just enough of x86-64 to tell how an instruction accesses memory, and to run it elsewhere. */
#ifndef ORACLE_DECODE_H
#define ORACLE_DECODE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Decoded {
    bool reads, writes;
    unsigned width;
    unsigned rex, modrm, immediate, length; /* offsets; `rex` is `modrm` if there is none */
} Decoded;

/* Returns false for an instruction that it does not know. */
bool decode_access(const uint8_t *code, Decoded *decoded);

/* Writes at most 32 bytes of code that does what `code` does, but at `address`, which is below
 * 2 GB; and then jumps to the instruction after `code`. */
void write_redirected(uint8_t *out, const uint8_t *code, const Decoded *decoded, uint32_t address);

#endif
