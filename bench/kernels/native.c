/* The kernels as the C compiler made them. kernel.h has the rest. */
#include "kernel.h"

kernel_code *compile_kernel(const struct kernel *kernel, int level)
{
    (void)level;
    return kernel->in_c;
}
