/* Calls that the optimiser makes after the calling convention has been applied. */
#ifndef PHIAL_MACH_ABI_LIBRARY_H
#define PHIAL_MACH_ABI_LIBRARY_H

#include "mach/abi/abi.h"
#include "mach/target.h"

/* How the target passes the first `count` longs, all of which it must have registers for. */
static inline void place_library_params(const struct target *target, struct passing *params,
                                        unsigned count)
{
    struct abi_state state = {0};
    for (unsigned i = 0; i < count; i++) {
        struct placement placement = {0};
        target->abi->place_param(&state, NULL, TYPE_L, true, &placement);
        assert(placement.parts[0].home == HOME_REGISTER);
        params[i] = (struct passing){.kind = PASS_VALUE,
                                     .type = TYPE_L,
                                     .home = HOME_REGISTER,
                                     .where = placement.parts[0].where};
    }
}

#endif
