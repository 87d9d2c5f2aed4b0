#include "buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

char *map_code_buffer(void)
{
    void *start = mmap(NULL, CODE_BUFFER_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        perror("mmap");
        exit(EXIT_FAILURE);
    }
    return start;
}
