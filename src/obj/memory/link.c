/* What a linker would do: finding symbols, and making each field refer to its own. */
#include "obj/memory/late.h"
#include "obj/memory/loader.h"

static const char *terminated_name(const struct object *object, symbol_index symbol)
{
    return join_names(object->arena, symbol_name(object, symbol), STRING("\0")).at;
}

/* The entry to which a weak function gives way, or 0. */
static uint64_t find_override(const struct loader *loader, symbol_index symbol)
{
    if (!has_attribute(loader->object->module, symbol, ATTRIBUTE_WEAK) ||
        !site_of(loader, symbol)->definition->is_function)
        return 0;
    return (uintptr_t)ph_late_lookup(loader->heap, terminated_name(loader->object, symbol));
}

/* Returns 0 for a boundary, which has no address yet, and for a weak symbol that is missing. */
static uint64_t resolve(struct loader *loader, symbol_index symbol)
{
    struct object *object = loader->object;
    struct string name = symbol_name(object, symbol);
    void *address = NULL;
    if (loader->resolver->resolve)
        address =
            loader->resolver->resolve(loader->resolver->user, terminated_name(object, symbol));
    if (address)
        return (uintptr_t)address;
    switch (symbol) {
    case SYMBOL_MEMCPY:
        return (uintptr_t)memcpy;
    case SYMBOL_MEMMOVE:
        return (uintptr_t)memmove;
    case SYMBOL_MEMSET:
        return (uintptr_t)memset;
    default:
        if (ph_claim_boundary(loader, symbol) ||
            has_attribute(object->module, symbol, ATTRIBUTE_WEAK))
            return 0;
        ph_fail(fault_of(loader), PHIAL_ERR_INPUT, NONE, "$%.*s is used, but is defined nowhere",
                SHORT_NAME(name));
    }
}

/* Windows finds a personality routine by its offset in the region, so that too needs a stub. */
static bool always_needs_stub(const struct object *object, const struct fixup *fixup)
{
    return reloc_info_of(object, fixup->kind)->properties & RELOC_GOT ||
           fixup->kind == RELOC_IN_IMAGE;
}

static void survey_fixups(struct loader *loader, const struct section *section, bool *is_resolved)
{
    for (uint32_t i = 0; i < section->fixups.count; i++) {
        const struct fixup *fixup = &section->fixups.at[i];
        if (fixup->to_section)
            continue;
        unsigned properties = reloc_info_of(loader->object, fixup->kind)->properties;
        assert(!(properties & RELOC_THREAD));
        bool is_defined = site_of(loader, fixup->index)->definition;
        if (!is_resolved[fixup->index]) {
            is_resolved[fixup->index] = true;
            loader->addresses[fixup->index] =
                is_defined ? find_override(loader, fixup->index) : resolve(loader, fixup->index);
        }
        bool is_outside = !is_defined || loader->addresses[fixup->index];
        if (always_needs_stub(loader->object, fixup) || (is_outside && properties & RELOC_CALL))
            VEC_PUSH(loader->object->arena, loader->indirect, fixup);
    }
}

void ph_resolve_symbols(struct loader *loader)
{
    struct object *object = loader->object;
    bool *is_resolved = NEW_ZEROED(object->arena, bool, object->module->symbols.count);
    for (section_index i = 0; i < object->sections.count; i++)
        survey_fixups(loader, section_at(object, i), is_resolved);
}

static bool patch(const struct loader *loader, uint8_t *field, uint64_t place,
                  const struct fixup *fixup, uint64_t address)
{
    return patch_field(reloc_info_of(loader->object, fixup->kind), field, place,
                       address + (uint64_t)fixup->addend);
}

/* Whether the fixup is a call that reaches its callee from anywhere in the pool. */
static bool is_near_call(const struct loader *loader, const struct fixup *fixup,
                         const struct region *pool)
{
    uint8_t field[8] = {0};
    uint64_t start = (uintptr_t)pool->pages.start, callee = loader->addresses[fixup->index];
    return !always_needs_stub(loader->object, fixup) &&
           patch(loader, field, start, fixup, callee) &&
           patch(loader, field, start + pool->pages.code_size, fixup, callee);
}

uint64_t ph_choose_stubs(struct loader *loader, const struct region *pool)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < loader->indirect.count; i++)
        loader->stub_of[loader->indirect.at[i]->index] = NONE;
    for (uint32_t i = 0; i < loader->indirect.count; i++) {
        const struct fixup *fixup = loader->indirect.at[i];
        if (loader->stub_of[fixup->index] == NONE && !(pool && is_near_call(loader, fixup, pool)))
            loader->stub_of[fixup->index] = count++;
    }
    return loader->stubs.offset + (uint64_t)count * STUB_SIZE;
}

static uint8_t *stub_at(const struct loader *loader, symbol_index symbol)
{
    return address_of(loader, loader->stubs) + (uint64_t)loader->stub_of[symbol] * STUB_SIZE;
}

static void write_stubs(const struct loader *loader)
{
    for (uint32_t i = 0; i < loader->indirect.count; i++) {
        symbol_index symbol = loader->indirect.at[i]->index;
        if (loader->stub_of[symbol] == NONE)
            continue;
        uint8_t *stub = writable(loader, stub_at(loader, symbol));
        loader->object->target->isa->write_stub(stub);
        store_le64(stub + STUB_CODE_SIZE, loader->addresses[symbol]);
    }
}

/* `field` is where the bytes at `place` are written. */
static bool apply_fixup(const struct loader *loader, uint8_t *field, uint64_t place,
                        const struct fixup *fixup)
{
    unsigned properties = reloc_info_of(loader->object, fixup->kind)->properties;
    if (fixup->to_section)
        return patch(loader, field, place, fixup, (uintptr_t)section_start(loader, fixup->index));
    if (UNLIKELY(fixup->kind == RELOC_IN_IMAGE))
        return ph_patch_distance(NULL, field, (uintptr_t)loader->image->region->pages.start,
                                 (uintptr_t)stub_at(loader, fixup->index));
    if (properties & RELOC_GOT)
        return patch(loader, field, place, fixup,
                     (uintptr_t)stub_at(loader, fixup->index) + STUB_CODE_SIZE);
    if (patch(loader, field, place, fixup, loader->addresses[fixup->index]))
        return true;
    bool can_use_stub = properties & RELOC_CALL && loader->stub_of[fixup->index] != NONE;
    return can_use_stub &&
           patch(loader, field, place, fixup, (uintptr_t)stub_at(loader, fixup->index));
}

static void fill_section(const struct loader *loader, section_index index)
{
    const struct object *object = loader->object;
    const struct section *section = section_at(object, index);
    uint8_t *start = section_start(loader, index), *to = writable(loader, start);
    for (const struct extent *extent = section->first; extent; extent = extent->next)
        memcpy(to + extent->offset, extent->bytes, extent->size);
    for (uint32_t i = 0; i < section->fixups.count; i++) {
        const struct fixup *fixup = &section->fixups.at[i];
        if (apply_fixup(loader, to + fixup->offset, (uintptr_t)start + fixup->offset, fixup))
            continue;
        struct string name = fixup->to_section ? section_at(object, fixup->index)->name
                                               : symbol_name(object, fixup->index);
        ph_fail(fault_of(loader), PHIAL_ERR_INPUT, NONE,
                "in memory, %s%.*s lies beyond the reach of a reference in \"%.*s\"",
                fixup->to_section ? "" : "$", SHORT_NAME(name), SHORT_NAME(section->name));
    }
}

void ph_fill_image(const struct loader *loader)
{
    write_stubs(loader);
    for (section_index i = 0; i < loader->object->sections.count; i++)
        if (section_at(loader->object, i)->first)
            fill_section(loader, i);
}
