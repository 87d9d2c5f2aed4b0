#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "host/posix/shared_objects.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host/pages.h"

/* Only FreeBSD can do without a name. Another thread or user may have taken any. */
int ph_open_shared_object(void)
{
#ifdef SHM_ANON
    return shm_open(SHM_ANON, O_RDWR, 0600);
#else
    enum { MAX_ATTEMPTS = 100 };
    for (int i = 0; i < MAX_ATTEMPTS; i++) {
        char name[32];
        snprintf(name, sizeof name, "/phial-%ld-%d", (long)getpid(), i);
        int object = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
        if (object >= 0)
            shm_unlink(name);
        if (object >= 0 || errno != EEXIST)
            return object;
    }
    return -1;
#endif
}

bool ph_is_emulated(void)
{
    return false;
}
