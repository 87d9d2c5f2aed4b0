/* The symbols by which a linker tells a program where its sections start and end. */
#include "obj/memory/loader.h"

/* `beyond` bytes after `*spot`, once the image is laid out. */
struct boundary {
    symbol_index symbol;
    const struct spot *spot;
    uint64_t beyond;
};

static const struct spot *boundary_of_part(const struct loader *loader, struct string name)
{
    const struct {
        const char *name;
        const struct spot *spot;
    } known[] = {{"_etext", &loader->code_end},       {"etext", &loader->code_end},
                 {"__etext", &loader->code_end},      {"__data_start", &loader->data_start},
                 {"data_start", &loader->data_start}, {"_edata", &loader->data_end},
                 {"edata", &loader->data_end},        {"__bss_start", &loader->data_end},
                 {"_end", &loader->zeros_end},        {"end", &loader->zeros_end}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (string_equal(name, string_of(known[i].name)))
            return known[i].spot;
    return NULL;
}

static bool is_word_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

static section_index shared_section(const struct object *object, struct string name)
{
    section_index index = ph_find_section(object, name);
    return index != NONE && !is_thread_part(section_at(object, index)) ? index : NONE;
}

/* The section whose name follows `prefix` in `name`, if a linker gives it symbols; or NONE. */
static section_index section_after(const struct object *object, struct string name,
                                   struct string prefix)
{
    if (!starts_with(name, prefix))
        return NONE;
    struct string rest = {name.at + prefix.length, name.length - prefix.length};
    for (uint32_t i = 0; i < rest.length; i++)
        if (!is_word_character(rest.at[i]))
            return NONE;
    return shared_section(object, rest);
}

/* The same for Mach-O's way of naming one, as SEGMENT$SECTION. */
static section_index segment_section_after(const struct object *object, struct string name,
                                           struct string prefix)
{
    if (!starts_with(name, prefix))
        return NONE;
    uint32_t length = name.length - prefix.length;
    char *rest = NEW_COPY(object->arena, char, name.at + prefix.length, length);
    char *separator = memchr(rest, '$', length);
    if (!separator)
        return NONE;
    *separator = ',';
    return shared_section(object, (struct string){rest, length});
}

bool ph_claim_boundary(struct loader *loader, symbol_index symbol)
{
    struct object *object = loader->object;
    struct string name = symbol_name(object, symbol);
    section_index started = section_after(object, name, STRING("__start_"));
    section_index stopped = section_after(object, name, STRING("__stop_"));
    if (started == NONE)
        started = segment_section_after(object, name, STRING("section$start$"));
    if (stopped == NONE)
        stopped = segment_section_after(object, name, STRING("section$end$"));
    struct boundary boundary = {.symbol = symbol, .spot = boundary_of_part(loader, name)};
    if (started != NONE) {
        boundary.spot = &loader->spots[started];
    } else if (stopped != NONE) {
        boundary.spot = &loader->spots[stopped];
        boundary.beyond = section_at(object, stopped)->size;
    }
    if (boundary.spot)
        VEC_PUSH(object->arena, loader->boundaries, boundary);
    return boundary.spot != NULL;
}

void ph_define_boundaries(struct loader *loader)
{
    for (uint32_t i = 0; i < loader->boundaries.count; i++) {
        const struct boundary *boundary = &loader->boundaries.at[i];
        loader->addresses[boundary->symbol] =
            (uintptr_t)address_of(loader, *boundary->spot) + boundary->beyond;
    }
}
