/* Noticing that the process has forked, on either side.
 *
 * pthread_atfork() would not do: its handlers take no argument, so they need a global, and they
 * cannot be removed. Two private pages tell instead. The system wipes the first in a child. And
 * fork() makes the second copy-on-write, so that the next write to it faults, which is counted. */
#ifndef PHIAL_HOST_FORKS_H
#define PHIAL_HOST_FORKS_H

#include "base/base.h"

/* For one thread at a time. A zeroed one is closed. */
struct fork_watch {
    volatile long *process; /* the number of the process that asked last */
    volatile long *canary;
    bool is_wiped, are_faults_counted; /* whether this system does as described */
};

/* Returns false when out of memory. */
bool ph_fork_watch_open(struct fork_watch *watch);
void ph_fork_watch_close(struct fork_watch *watch);

/* Whether this process is a child of the one that asked last. It takes no system call. */
bool ph_is_new_child(struct fork_watch *watch);

/* False only if there has been no fork() since the last call. It takes two system calls. */
bool ph_may_have_forked(struct fork_watch *watch);

#endif
