#include "host/process.h"

#include <stddef.h>

const char *ph_host_target_name(void)
{
#if defined(_WIN32) && (defined(__x86_64__) || defined(_M_X64))
    return "amd64_win";
#elif defined(_WIN32)
    return NULL;
#elif defined(__APPLE__) && defined(__x86_64__)
    return "amd64_apple";
#elif defined(__APPLE__) && defined(__aarch64__)
    return "arm64_apple";
#elif defined(__x86_64__)
    return "amd64_sysv";
#elif defined(__aarch64__)
    return "arm64";
#elif defined(__riscv) && __riscv_xlen == 64
    return "rv64";
#else
    return NULL;
#endif
}
