/* The functions that run when an image starts and stops, in the order that GNU ld gives them.
 *
 * A linker joins each file's share of each section: first those with a priority in their name, and
 * otherwise in the order of the files. The older .ctors and .dtors go into the same arrays. They
 * ran backwards, so each share is turned around, and their priorities count down. */
#include "base/sort.h"
#include "obj/memory/loader.h"

enum { NOT_A_NUMBER = LAST_PRIORITY + 1, NO_SUFFIX };

struct routine_section {
    char name[24]; /* which a dot and a priority may follow */
    enum section_type array;
    bool is_backwards;
};

static const struct routine_section routine_sections[] = {
    {".preinit_array", SECTION_PREINIT_ARRAY, false},
    {".init_array", SECTION_INIT_ARRAY, false},
    {".fini_array", SECTION_FINI_ARRAY, false},
    {".ctors", SECTION_INIT_ARRAY, true},
    {".dtors", SECTION_FINI_ARRAY, true},
    {"__DATA,__mod_init_func", SECTION_INIT_ARRAY, false},
    {"__DATA,__mod_term_func", SECTION_FINI_ARRAY, false},
    {".CRT$XCU", SECTION_INIT_ARRAY, false},
};

/* What one file has put in one section, as a range of the section's fixups. */
struct share {
    const struct source *file;
    const struct routine_section *kind;
    section_index section;
    uint32_t first, end;
};

/* NULL if the section holds no routines. */
static const struct routine_section *kind_of(const struct section *section)
{
    for (size_t i = 0; i < COUNT_OF(routine_sections); i++) {
        struct string stem = string_of(routine_sections[i].name);
        if (starts_with(section->name, stem) &&
            (section->name.length == stem.length || section->name.at[stem.length] == '.'))
            return &routine_sections[i];
    }
    return NULL;
}

uint64_t ph_count_routines(const struct object *object)
{
    uint64_t count = 0;
    for (section_index i = NUM_STANDARD_SECTIONS; i < object->sections.count; i++)
        if (!section_at(object, i)->has_code && kind_of(section_at(object, i)))
            count += section_at(object, i)->fixups.count;
    return count;
}

static uint32_t priority_of(struct string name, const struct routine_section *kind)
{
    uint32_t start = (uint32_t)strlen(kind->name) + 1, number = 0;
    if (start > name.length)
        return NO_SUFFIX;
    for (uint32_t i = start; i < name.length; i++) {
        if (name.at[i] < '0' || name.at[i] > '9')
            return NOT_A_NUMBER;
        number = MIN(10 * number + (uint32_t)(name.at[i] - '0'), LAST_PRIORITY);
    }
    return kind->is_backwards ? LAST_PRIORITY - number : number;
}

/* Equal priorities go by name, which puts the older sections first. */
static uint32_t rank_of(const struct object *object, const struct share *share)
{
    uint32_t priority = priority_of(section_at(object, share->section)->name, share->kind);
    bool is_early = share->kind->is_backwards && priority != NO_SUFFIX;
    return 2 * priority + !is_early;
}

struct collection {
    struct loader *loader;
    VEC(struct share) shares; /* in the order in which the files start them */
    uint32_t *last_share;     /* by section, or NONE */
};

static void add_to_share(struct collection *c, const struct site *site,
                         const struct routine_section *kind)
{
    struct object *object = c->loader->object;
    source_place place = site->definition->place;
    const struct source *file = place == NONE ? NULL : ph_source_at(object->module, &place);
    uint32_t *last = &c->last_share[site->section];
    if (*last == NONE || c->shares.at[*last].file != file) {
        uint32_t first = *last == NONE ? 0 : c->shares.at[*last].end;
        *last = c->shares.count;
        VEC_PUSH(object->arena, c->shares, (struct share){file, kind, site->section, first, first});
    }
    const struct section *section = section_at(object, site->section);
    struct share *share = &c->shares.at[*last];
    while (share->end < section->fixups.count &&
           section->fixups.at[share->end].offset < site->offset + site->size)
        share->end++;
}

/* Each address in such a section has a fixup; other contents are not called. */
static void list_share(const struct loader *loader, const struct share *share,
                       struct routines *list)
{
    const struct fixup *fixups = section_at(loader->object, share->section)->fixups.at;
    for (uint32_t i = 0; i < share->end - share->first; i++) {
        const struct fixup *fixup =
            &fixups[share->kind->is_backwards ? share->end - 1 - i : share->first + i];
        if (fixup->kind == RELOC_ABS64)
            memcpy(&list->at[list->count++], section_start(loader, share->section) + fixup->offset,
                   sizeof(routine *));
    }
}

static void list_array(const struct collection *c, enum section_type array, struct routines *list)
{
    struct object *object = c->loader->object;
    VEC(uint64_t) order = {0};
    for (uint32_t i = 0; i < c->shares.count; i++)
        if (c->shares.at[i].kind->array == array)
            VEC_PUSH(object->arena, order, pair_key(rank_of(object, &c->shares.at[i]), i));
    if (order.count > 1)
        ph_sort_words(object->arena, order.at, order.count);
    for (uint32_t i = 0; i < order.count; i++)
        list_share(c->loader, &c->shares.at[(uint32_t)order.at[i]], list);
}

void ph_collect_routines(struct loader *loader)
{
    struct object *object = loader->object;
    if (loader->num_routines == 0)
        return;
    struct collection c = {.loader = loader,
                           .last_share = NEW_NONE(object->arena, uint32_t, object->sections.count)};
    for (uint32_t i = 0; i < object->placed.count; i++) {
        const struct site *site = site_of(loader, object->placed.at[i]);
        const struct section *section = section_at(object, site->section);
        const struct routine_section *kind = section->has_code ? NULL : kind_of(section);
        if (kind)
            add_to_share(&c, site, kind);
    }

    struct image_extras *extras = loader->image->extras;
    extras->initialisers.at = record_at(loader, loader->routines);
    list_array(&c, SECTION_PREINIT_ARRAY, &extras->initialisers);
    list_array(&c, SECTION_INIT_ARRAY, &extras->initialisers);
    extras->finalisers.at = extras->initialisers.at + extras->initialisers.count;
    list_array(&c, SECTION_FINI_ARRAY, &extras->finalisers);
}
