/* Ready descriptions of common machines, for the register allocator.
 *
 *   name      ABI            class 0   class 1            notes
 *   x86-64    System V       rax..r15  xmm0..xmm15
 *   aarch64   AAPCS64        x0..sp    d0..d31
 *   riscv64   LP64D          zero..t6  ft0..ft11
 *   x86-32    System V       eax..edi  xmm0..xmm7         subset 0: eax to ebx, which have bytes
 *   ppc32     System V       r0..r31   f0..f31            subset 0: all but r0, to be a base
 *   sparc32   System V (V8)  g0..i7    f0, f2, ..., f30   register windows
 *
 * These have further classes, which overlap the first two:
 *
 *   name             ABI        classes, from 0
 *   arm32            AAPCS-VFP  int, float (d), vector (q), single, pair, float2, float3, float4
 *   x86-64-windows   Windows    int, float (xmm), vector (ymm), upper
 *   aarch64+vectors  AAPCS64    int, float (d), vector (q), upper, vector2, vector3, vector4
 *   x86-32+bytes     System V   int, float, byte (al..bh)
 *   sparc32+pairs    System V   int, float, single, quad, pair
 *
 * A register's number is its encoding; an aligned pair's is half of its first part's. The stack
 * pointer, the frame pointer and what the ABI reserves are not allocated.
 * docs/machines.md has the details. */
#ifndef PHIAL_MACHINES_H
#define PHIAL_MACHINES_H

#include "regalloc.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { PHIAL_RA_INT_CLASS, PHIAL_RA_FLOAT_CLASS };

typedef struct phial_ra_ready {
    const uint64_t *call_clobbers; /* what a call destroys: one mask for each class */
    phial_ra_machine machine;
} phial_ra_ready;

/* Each returns NULL if there is no such machine. Descriptions are constant and last for ever. */
PHIAL_API const phial_ra_ready *phial_ra_find_machine(const char *name);
PHIAL_API const phial_ra_ready *phial_ra_nth_machine(unsigned n);

#ifdef __cplusplus
}
#endif

#endif
