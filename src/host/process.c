#include "host/process.h"

#include <stddef.h>

const char *ph_host_target_name(void)
{
#if defined(__x86_64__)
    return "amd64_sysv";
#elif defined(__aarch64__)
    return "arm64";
#elif defined(__riscv) && __riscv_xlen == 64
    return "rv64";
#else
    return NULL;
#endif
}

char **ph_environment(void)
{
    extern char **environ;
    return environ;
}
