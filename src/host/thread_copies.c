#include "host/thread_copies.h"

#include "host/pages.h"

static size_t mapping_size(const struct thread_storage *storage)
{
    return sizeof(struct thread_copy) + storage->align + storage->size;
}

struct thread_copy *ph_add_thread_copy(const struct thread_storage *storage, thread_chain *chain)
{
    struct thread_copy *copy = ph_map_pages(mapping_size(storage));
    if (!copy)
        return NULL;
    copy->data = (char *)(copy + 1) + (-(uintptr_t)(copy + 1) & (storage->align - 1));
    memcpy(copy->data, storage->initial, storage->initial_size);
    copy->next = *chain;
    while (!atomic_compare_exchange_weak(chain, &copy->next, copy))
        continue;
    return copy;
}

void ph_reset_thread_copy(const struct thread_storage *storage, struct thread_copy *copy)
{
    memcpy(copy->data, storage->initial, storage->initial_size);
    memset(copy->data + storage->initial_size, 0, storage->size - storage->initial_size);
}

void ph_free_thread_copies(struct thread_storage *storage)
{
    for (size_t i = 0; i < THREAD_CHAINS; i++) {
        for (struct thread_copy *copy = storage->chains[i], *next; copy; copy = next) {
            next = copy->next;
            ph_unmap_pages(copy, mapping_size(storage));
        }
    }
}
