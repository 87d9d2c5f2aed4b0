/* The memory of the `phial` command. */
#ifndef PHIAL_COMMAND_SYSTEM_HEAP_H
#define PHIAL_COMMAND_SYSTEM_HEAP_H

#include <phial/phial.h>

/* Memory that lasts until the process ends. Any thread may ask for it. */
extern const phial_memory command_memory;
void *allocate_or_die(size_t size);

/* The same, for the input files, whose size tells how much more will be needed. They are read
 * before any thread starts. */
extern const phial_memory input_memory;

#endif
