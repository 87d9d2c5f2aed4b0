#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "host/posix/shared_objects.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/pages.h"

int ph_open_shared_object(void)
{
    enum { CLOSE_ON_EXEC = 1 };
    return (int)syscall(SYS_memfd_create, "phial", CLOSE_ON_EXEC);
}

/* qemu accepts any advice, and takes none. valgrind preloads libraries of its own. */
bool ph_is_emulated(void)
{
    enum { NO_SUCH_ADVICE = -1 };
    const char *preloaded = getenv("LD_PRELOAD");
    return madvise(NULL, 0, NO_SUCH_ADVICE) == 0 || (preloaded && strstr(preloaded, "/vgpreload_"));
}
