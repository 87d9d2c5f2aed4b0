/* The targets that are built in. */
#include "target/targets.h"

const struct target *const ph_targets[] = {&ph_amd64, &ph_arm64, &ph_rv64, NULL};

const struct target *ph_find_target(const char *name)
{
    const struct target *const *target = ph_targets;
    while (*target && strcmp((*target)->name, name) != 0)
        target++;
    return *target;
}

const struct target *ph_host_target(void)
{
#if defined(__x86_64__)
    return ph_find_target("amd64_sysv");
#elif defined(__aarch64__)
    return ph_find_target("arm64");
#elif defined(__riscv) && __riscv_xlen == 64
    return ph_find_target("rv64");
#else
    return NULL;
#endif
}
