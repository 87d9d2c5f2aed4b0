/* The process that the library runs in. */
#ifndef PHIAL_HOST_PROCESS_H
#define PHIAL_HOST_PROCESS_H

/* The name of the target whose code it can call, or NULL. */
const char *ph_host_target_name(void);

/* Its environment, as main() would be given it. */
char **ph_environment(void);

/* The calling thread's errno, and on Windows its last error. */
struct error_numbers {
    int library;
    unsigned long system;
};

struct error_numbers ph_get_errors(void);
void ph_set_errors(struct error_numbers errors);

#endif
