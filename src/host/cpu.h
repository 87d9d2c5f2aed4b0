/* The processor that the library runs on. */
#ifndef PHIAL_HOST_CPU_H
#define PHIAL_HOST_CPU_H

#include <stdbool.h>

/* The highest level that both it and the system support, as `--cpu` names it. Asking takes
 * microseconds in a virtual machine, so keep the answer. */
const char *ph_host_cpu_name(void);

/* Whether that level has registers of 32 bytes. It is as slow. */
bool ph_host_has_wide_vectors(void);

#endif
