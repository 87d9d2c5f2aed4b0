/* What loading leaves for image.c. The arrays and names lie in the mapping's read-only part. */
#ifndef PHIAL_OBJ_MEMORY_LOADED_H
#define PHIAL_OBJ_MEMORY_LOADED_H

#include "host/thread_data.h"
#include "obj/memory/image.h"

/* A function, or exported data. */
struct image_symbol {
    struct string name;
    void *address; /* of its descriptor, if it is thread-local */
    uint64_t size;
    bool is_function, exported, is_thread_local;
};

typedef void routine(void);
typedef void initialiser(int argc, char **argv, char **envp);

struct routines {
    routine **at;
    uint32_t count;
};

struct image {
    phial_memory memory;
    void *mapping;
    size_t mapping_size;

    struct image_symbol *symbols;
    uint32_t num_symbols;
    /* A hash table of the exported symbols' numbers plus 1, with linear probing and a free slot. */
    uint32_t *slots;
    uint32_t slot_mask;

    struct routines initialisers, finalisers; /* both in the order of their arrays */
    bool is_started;
    struct thread_storage *threads; /* in the writable part; NULL if no data is thread-local */
};

#endif
