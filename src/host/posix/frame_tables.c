#include <stdlib.h>

#include "host/unwinders.h"

/* libgcc takes its list from malloc() and points to it from the node. If the node lay in the code
 * heap's pages, where a leak checker does not look, that list would seem lost. */
void *ph_add_frame_table(const struct unwinders *unwinders, const void *table, const void *address)
{
    struct libgcc_node *nodes = malloc(MAX_LIBGCCS * sizeof *nodes);
    for (uint32_t i = 0; nodes && i < unwinders->num_libgccs; i++) {
        void *bases[3];
        unwinders->libgccs[i].add(table, &nodes[i]);
        unwinders->libgccs[i].find(address, (void *)bases); /* the first search sorts */
    }
    return nodes;
}

void ph_remove_frame_table(const struct unwinders *unwinders, const void *table, void *registration)
{
    for (uint32_t i = 0; i < unwinders->num_libgccs; i++)
        unwinders->libgccs[i].remove(table);
    free(registration);
}
