/* The targets that are built in. */
#include "target/targets.h"

#include "host/process.h"

static const struct target amd64_sysv = {"amd64_sysv", &ph_amd64_isa, &ph_amd64_sysv,
                                         &ph_amd64_elf};
static const struct target amd64_win = {"amd64_win", &ph_amd64_isa, &ph_amd64_windows,
                                        &ph_amd64_coff};
static const struct target arm64 = {"arm64", &ph_arm64_isa, &ph_arm64_aapcs, &ph_arm64_elf};
static const struct target rv64 = {"rv64", &ph_rv64_isa, &ph_rv64_lp64d, &ph_rv64_elf};
static const struct target amd64_apple = {"amd64_apple", &ph_amd64_isa, &ph_amd64_apple,
                                          &ph_amd64_macho};
static const struct target arm64_apple = {"arm64_apple", &ph_arm64_isa, &ph_arm64_apple,
                                          &ph_arm64_macho};

const struct target *const ph_targets[] = {&amd64_sysv,  &arm64,     &rv64, &amd64_apple,
                                           &arm64_apple, &amd64_win, NULL};

const struct target *ph_find_target(const char *name)
{
    const struct target *const *target = ph_targets;
    while (*target && strcmp((*target)->name, name) != 0)
        target++;
    return *target;
}

const struct target *ph_host_target(void)
{
    const char *name = ph_host_target_name();
    return name ? ph_find_target(name) : NULL;
}
