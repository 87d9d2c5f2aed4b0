/* Noticing that the process has forked, on either side.
 *
 * pthread_atfork() would not do: its handlers take no argument, so they need a global, and they
 * cannot be removed. */
#ifndef PHIAL_HOST_FORKS_H
#define PHIAL_HOST_FORKS_H

#include "base/base.h"

/* For one thread at a time. A zeroed one is closed. */
struct fork_watch {
    bool is_open;
    long asker; /* the number of the process that asked last */

    /* On Linux. */
    volatile long *wiped, *canary;
    bool is_wiped, are_faults_counted; /* whether the system does as it should */
};

/* Returns false when out of memory. */
bool ph_fork_watch_open(struct fork_watch *watch);
void ph_fork_watch_close(struct fork_watch *watch);

/* Whether this process is a child of the one that asked last. On Linux it takes no system call. */
bool ph_is_new_child(struct fork_watch *watch);

/* False only if there has been no fork() since the last call. On Linux it takes two system calls.
 */
bool ph_may_have_forked(struct fork_watch *watch);

#endif
