/* The functions that run when an image starts and stops. */
#include "base/sort.h"
#include "obj/memory/loader.h"

/* Linkers put ".init_array.N" in order of N, before any without a number. */
static uint32_t priority_of(struct string name)
{
    enum { LAST = 65536 };
    uint32_t start = name.length, priority = 0;
    while (name.at[start - 1] >= '0' && name.at[start - 1] <= '9')
        start--;
    if (start == name.length || name.at[start - 1] != '.')
        return LAST;
    for (; start < name.length && priority < LAST; start++)
        priority = 10 * priority + (uint32_t)(name.at[start] - '0');
    return MIN(priority, LAST);
}

/* Each address in such an array has a fixup; other contents are not called. */
static void collect_routines(struct loader *loader, enum section_type type, struct routines *list)
{
    struct object *object = loader->object;
    VEC(uint64_t) order = {0};
    for (uint32_t i = 0; i < object->sections.count; i++)
        if (section_at(object, i)->type == type)
            VEC_PUSH(object->arena, order, pair_key(priority_of(section_at(object, i)->name), i));
    if (order.count > 1)
        ph_sort_words(object->arena, order.at, order.count);
    for (uint32_t i = 0; i < order.count; i++) {
        section_index index = (section_index)order.at[i];
        const struct section *section = section_at(object, index);
        for (uint32_t j = 0; j < section->fixups.count; j++)
            if (section->fixups.at[j].kind == RELOC_ABS64)
                memcpy(&list->at[list->count++],
                       mapped_at(loader, loader->offsets[index] + section->fixups.at[j].offset),
                       sizeof(routine *));
    }
}

void ph_collect_routines(struct loader *loader)
{
    struct image *image = loader->image;
    image->initialisers.at = mapped_at(loader, loader->routines);
    collect_routines(loader, SECTION_PREINIT_ARRAY, &image->initialisers);
    collect_routines(loader, SECTION_INIT_ARRAY, &image->initialisers);
    image->finalisers.at = image->initialisers.at + image->initialisers.count;
    collect_routines(loader, SECTION_FINI_ARRAY, &image->finalisers);
}
