/* The bits of the host's floats. */
#ifndef PHIAL_IR_FLOATS_H
#define PHIAL_IR_FLOATS_H

#include "base/base.h"

static inline uint32_t bits_of_single(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline uint64_t bits_of_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

#endif
