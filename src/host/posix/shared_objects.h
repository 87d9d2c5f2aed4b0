/* Memory that has a descriptor, so that it can be mapped twice. */
#ifndef PHIAL_HOST_POSIX_SHARED_OBJECTS_H
#define PHIAL_HOST_POSIX_SHARED_OBJECTS_H

/* Returns the descriptor of an empty one that has no name, or -1. It is closed by exec(). */
int ph_open_shared_object(void);

#endif
