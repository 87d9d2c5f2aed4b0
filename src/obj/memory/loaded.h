/* What loading leaves. An image's record is one block of its region's data:
 *
 *     struct image | symbols | hash table | extras, routines | call frame instructions | names */
#ifndef PHIAL_OBJ_MEMORY_LOADED_H
#define PHIAL_OBJ_MEMORY_LOADED_H

#include "host/debugger.h"
#include "host/thread_data.h"
#include "obj/memory/heap.h"
#include "obj/memory/image.h"

/* A function, or exported data. A function is the owner of its slot. */
struct image_symbol {
    void *address;    /* of its descriptor, if it is thread-local */
    const char *name; /* with a terminator */
    uint32_t name_length;
    uint32_t number; /* in its image */
    uint32_t size;   /* of a function, as is: */
    slot_index slot;
    int32_t maps; /* the distance from a function to its table of stack maps, or 0 */
    bool is_thread_local;
};

typedef void routine(void);
typedef void initialiser(int argc, char **argv, char **envp);

struct routines {
    routine **at;
    uint32_t count;
};

/* What few images have. */
struct image_extras {
    struct routines initialisers, finalisers; /* both in the order of their arrays */
    bool is_started;
    struct thread_storage *threads; /* in the writable data; NULL if none is thread-local */
    struct debug_file debug_file;   /* its bytes, if it has any, are from the heap's allocator */
};

struct image {
    struct region *region;
    struct image_extras *extras; /* or NULL */

    /* What it has from a pool, besides its functions' slots. */
    void *data; /* or NULL */
    uint32_t data_size, record_size;
    slot_index fixed; /* or NONE */
    uint8_t data_align;

    /* After the symbols is a hash table of the exported ones' numbers plus 1, with linear probing
     * and a free entry. */
    uint8_t hash_bits;
    uint32_t num_functions, num_symbols;
    struct image_symbol symbols[]; /* the functions first */
};

static inline uint32_t *hash_entry(const struct image *image, uint64_t hash)
{
    return (uint32_t *)(image->symbols + image->num_symbols) + (hash & low_bits(image->hash_bits));
}

static inline struct image *image_of(const struct image_symbol *symbol)
{
    return (struct image *)((char *)(symbol - symbol->number) - offsetof(struct image, symbols));
}

/* The function with an instruction at `address`, or NULL. As phial_heap_find(), it takes no lock.
 */
const struct image_symbol *ph_find_function(struct heap *heap, const void *address);

/* With the heap's lock: gives its slots and blocks, the record included, back to its region. */
void ph_image_vacate(struct image *image);

#endif
