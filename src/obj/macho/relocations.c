/* Fixups as Mach-O's relocations. As an assembler does, they go from a section's end to its start.
 *
 * A distance in data is a pair: one relocation subtracts the atom that the field is in, and the
 * next adds the target. Only the debug sections refer to a section, and hold the whole address. */
#include "obj/macho/file.h"

/* The type of an address, on every processor. */
enum { RELOC_UNSIGNED = 0 };

/* In a relocation of its own, an addend takes the place of the symbol's number. */
enum { NUMBER_BITS = 24 };

struct relocator {
    struct macho *macho;
    section_index section;
    struct buffer *out;
    uint32_t atom; /* none from this one on holds the fixups that are left */
};

static void put_reloc(struct relocator *r, const struct fixup *fixup, struct macho_reloc reloc,
                      uint32_t number, bool is_symbol)
{
    uint32_t info = number | (uint32_t)reloc.is_pc_relative << 24 | lowest_bit(reloc.size) << 25 |
                    (uint32_t)is_symbol << 27 | (uint32_t)reloc.type << 28;
    put_le(r->out, fixup->offset | (uint64_t)info << 32, 8);
}

static void store_addend(const struct fixup *fixup, unsigned size, int64_t addend)
{
    if (size == 8)
        store_le64(fixup->field, (uint64_t)addend);
    else
        store_le32(fixup->field, (uint32_t)addend);
}

static void relocate_in_debug_section(struct relocator *r, struct fixup fixup)
{
    const struct macho *macho = r->macho;
    if (fixup.kind == RELOC_IN_SECTION) {
        store_addend(&fixup, 4, fixup.addend);
        return;
    }
    if (!fixup.to_section) {
        const struct site *site = &macho->object->sites[fixup.index];
        fixup.index = site->section;
        fixup.addend += (int64_t)site->offset;
    }
    store_le64(fixup.field, address_in_file(macho, fixup.index, (uint64_t)fixup.addend));
    put_reloc(r, &fixup, macho->machine->relocs[RELOC_ABS64], macho->sections[fixup.index].number,
              false);
}

/* A block's definition holds its function's address. */
static void count_from_function(const struct macho *macho, struct fixup *fixup)
{
    const struct site *sites = macho->object->sites, *block = &sites[fixup->index];
    symbol_index function = block->definition->items[0].symbol;
    fixup->index = index_of_code(macho, function);
    fixup->addend += (int64_t)(block->offset - sites[function].offset);
}

static void put_addend(struct relocator *r, const struct fixup *fixup)
{
    const struct macho *macho = r->macho;
    if (fixup->addend < -(1 << (NUMBER_BITS - 1)) || fixup->addend >= 1 << (NUMBER_BITS - 1))
        refuse_file(macho, "name a place more than 8 MiB into a function or its constants");
    put_reloc(r, fixup, (struct macho_reloc){.type = macho->machine->addend_type, .size = 4},
              (uint32_t)((uint64_t)fixup->addend & low_bits(NUMBER_BITS)), false);
}

/* The field is in a pool or a draft. */
static void subtract_atom(struct relocator *r, const struct fixup *fixup, struct macho_reloc reloc)
{
    const struct macho *macho = r->macho;
    const struct atom *atom = &macho->atoms.at[r->atom - 1];
    for (; atom->section != r->section || atom->offset > fixup->offset; atom--)
        r->atom--;
    put_reloc(r, fixup, reloc, macho->symbols[index_of_atom(macho, r->atom - 1)], true);
    store_addend(fixup, reloc.size, fixup->addend - (int64_t)(fixup->offset - atom->offset));
}

static void relocate(struct relocator *r, struct fixup fixup)
{
    const struct macho *macho = r->macho;
    struct macho_reloc reloc = macho->machine->relocs[fixup.kind];
    assert(!fixup.to_section);
    if (UNLIKELY(macho->symbols[fixup.index] == NONE))
        count_from_function(macho, &fixup);
    switch (reloc.addend) {
    case IN_PREFIX:
        if (fixup.addend)
            put_addend(r, &fixup);
        break;
    case IN_DIFFERENCE:
        subtract_atom(r, &fixup, reloc);
        reloc.type = RELOC_UNSIGNED;
        break;
    default:
        assert(reloc.addend != NO_SUCH_RELOC);
        store_addend(&fixup, reloc.size, fixup.addend + (reloc.addend == IN_FIELD ? 0 : 4));
        break;
    }
    put_reloc(r, &fixup, reloc, macho->symbols[fixup.index], true);
}

static bool refers_to_a_section(const struct object *object, const struct section *section,
                                const struct fixup *fixup)
{
    return !(section->flags & SECTION_LOAD) &&
           (fixup->to_section || object->sites[fixup->index].section != NONE);
}

void ph_macho_add_relocations(struct macho *macho)
{
    const struct object *object = macho->object;
    for (uint32_t i = 0; i < macho->order.count; i++) {
        section_index index = macho->order.at[i];
        const struct section *section = section_at(object, index);
        struct relocator r = {macho, index, &macho->sections[index].relocs, macho->atoms.count};
        *r.out = (struct buffer){.arena = object->arena};
        if (section->fixups.count && VEC_LAST(section->fixups).offset > INT32_MAX)
            refuse_file(macho, "hold an address more than 2 GiB into a section");
        for (uint32_t k = section->fixups.count; k-- > 0;) {
            const struct fixup *fixup = &section->fixups.at[k];
            if (refers_to_a_section(object, section, fixup))
                relocate_in_debug_section(&r, *fixup);
            else
                relocate(&r, *fixup);
        }
    }
}
