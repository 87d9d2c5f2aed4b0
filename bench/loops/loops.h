/* Loops of the kinds in numeric code, query engines and codecs, which main.c measures.
 *
 * Each may touch MAX_STRIDE * n elements of its three arrays. Nothing tells the compiler that those
 * lie apart. cproc must read this, so it includes no system header. */
#ifndef BENCH_LOOPS_LOOPS_H
#define BENCH_LOOPS_LOOPS_H

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;

enum { MAX_STRIDE = 4 };

/* NOLINTNEXTLINE(bugprone-macro-parentheses): they are types */
#define LOOP(set, name, Out, In) long name(Out *out, const In *a, const In *b, int n);
#include "loops.def"
#undef LOOP

#endif
