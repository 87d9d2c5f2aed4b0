/* Two private pages tell of a fork. The system wipes the first in a child. And fork() makes the
 * second copy-on-write, so that the next write to it faults, which is counted. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RUSAGE_THREAD */
#include "host/forks.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "host/pages.h"

static long count_faults(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_minflt + usage.ru_majflt : -1;
}

/* 1 if a write to the canary faults, 0 if not, and -1 if the system does not say. */
static int write_canary(struct fork_watch *watch)
{
    long before = count_faults();
    *watch->canary = 1;
    long after = count_faults();
    return before < 0 || after < 0 ? -1 : after != before;
}

bool ph_fork_watch_open(struct fork_watch *watch)
{
    size_t page_size = ph_page_size();
    char *pages = ph_map_pages(2 * page_size);
    if (!pages)
        return false;
    watch->wiped = (long *)pages;
    watch->canary = (long *)(pages + page_size);
    /* To be merged into a huge page would make the canary writable again. */
    madvise(pages, 2 * page_size, MADV_NOHUGEPAGE);
    watch->is_wiped = madvise(pages, page_size, MADV_WIPEONFORK) == 0 && !ph_is_emulated();
    watch->are_faults_counted = write_canary(watch) == 1;
    *watch->wiped = watch->asker = getpid();
    return watch->is_open = true;
}

void ph_fork_watch_close(struct fork_watch *watch)
{
    if (watch->is_open)
        ph_unmap_pages((void *)watch->wiped, 2 * ph_page_size());
}

bool ph_is_new_child(struct fork_watch *watch)
{
    if (LIKELY(watch->is_wiped ? *watch->wiped != 0 : watch->asker == getpid()))
        return false;
    *watch->wiped = watch->asker = getpid();
    return true;
}

bool ph_may_have_forked(struct fork_watch *watch)
{
    return !watch->are_faults_counted || write_canary(watch) != 0;
}
