/* The host's vector instructions, with which text is scanned where there are any. */
#ifndef PHIAL_HOST_SIMD_H
#define PHIAL_HOST_SIMD_H

#include "base/base.h"

#if defined(__SSE2__) && HAVE_GNU_BUILTINS
#define HAVE_SSE2 1
#include <emmintrin.h>
#else
#define HAVE_SSE2 0
#endif

#endif
