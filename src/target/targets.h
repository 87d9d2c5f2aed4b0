/* The targets that are built in. */
#ifndef PHIAL_TARGET_TARGETS_H
#define PHIAL_TARGET_TARGETS_H

#include "mach/target.h"

extern const struct target ph_amd64, ph_arm64, ph_rv64;

/* Ends with NULL. */
extern const struct target *const ph_targets[];

/* NULL if there is none of that name. */
const struct target *ph_find_target(const char *name);

/* The target whose code this machine runs, or NULL. */
const struct target *ph_host_target(void);

#endif
