/* The targets that are built in. */
#include "target/targets.h"

#include "host/process.h"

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
    const char *name = ph_host_target_name();
    return name ? ph_find_target(name) : NULL;
}
