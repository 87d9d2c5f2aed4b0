/* The targets that are built in. */
#ifndef PHIAL_TARGET_TARGETS_H
#define PHIAL_TARGET_TARGETS_H

#include "mach/target.h"

extern const struct isa ph_amd64_isa, ph_arm64_isa, ph_rv64_isa;
extern const struct abi ph_amd64_sysv, ph_amd64_windows, ph_arm64_aapcs, ph_rv64_lp64d;
extern const struct object_target ph_amd64_elf, ph_amd64_coff, ph_arm64_elf, ph_rv64_elf;
extern const struct abi ph_amd64_apple, ph_arm64_apple;
extern const struct object_target ph_amd64_macho, ph_arm64_macho;

/* Ends with NULL. */
extern const struct target *const ph_targets[];

/* NULL if there is none of that name. */
const struct target *ph_find_target(const char *name);

/* The target whose code this machine runs, or NULL. */
const struct target *ph_host_target(void);

#endif
