#include "host/unwinders.h"

void ph_add_frame_table(const struct unwinders *unwinders, const void *table, const void *address,
                        union registration *registration)
{
    for (uint32_t i = 0; i < unwinders->num_libgccs; i++) {
        void *bases[3];
        unwinders->libgccs[i].add(table, (void *)registration->nodes[i]);
        unwinders->libgccs[i].find(address, (void *)bases); /* the first search sorts */
    }
}

void ph_remove_frame_table(const struct unwinders *unwinders, const void *table)
{
    for (uint32_t i = 0; i < unwinders->num_libgccs; i++)
        unwinders->libgccs[i].remove(table);
}
