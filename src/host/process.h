/* The process that the library runs in. */
#ifndef PHIAL_HOST_PROCESS_H
#define PHIAL_HOST_PROCESS_H

/* The name of the target whose code it can call, or NULL. */
const char *ph_host_target_name(void);

/* Its environment, as main() would be given it. */
char **ph_environment(void);

#endif
