/* There is no fork(), so a watch stays closed. */
#include "host/forks.h"

bool ph_fork_watch_open(struct fork_watch *watch)
{
    (void)watch;
    return true;
}

void ph_fork_watch_close(struct fork_watch *watch)
{
    (void)watch;
}

bool ph_is_new_child(struct fork_watch *watch)
{
    (void)watch;
    return false;
}

bool ph_may_have_forked(struct fork_watch *watch)
{
    (void)watch;
    return false;
}
