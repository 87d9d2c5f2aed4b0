/* What the command's heap asks of the system. For this folder only. */
#ifndef PHIAL_COMMAND_SYSTEM_MEMORY_H
#define PHIAL_COMMAND_SYSTEM_MEMORY_H

#include <stddef.h>

/* Returns NULL if it cannot. */
char *map_memory(size_t size);
void advise_huge_pages(char *start, size_t size);

void lock_heap(void);
void unlock_heap(void);

#endif
