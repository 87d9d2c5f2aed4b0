/* A child knows itself by its number. A parent cannot tell, and must suppose that it has forked. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "host/forks.h"

#include <unistd.h>

bool ph_fork_watch_open(struct fork_watch *watch)
{
    watch->asker = getpid();
    return watch->is_open = true;
}

void ph_fork_watch_close(struct fork_watch *watch)
{
    (void)watch;
}

bool ph_is_new_child(struct fork_watch *watch)
{
    long asker = watch->asker;
    watch->asker = getpid();
    return watch->asker != asker;
}

bool ph_may_have_forked(struct fork_watch *watch)
{
    (void)watch;
    return true;
}
