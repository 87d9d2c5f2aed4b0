#include "obj/elf/conventions.h"

#include "obj/draft.h"

/* As GNU as has them. */
const struct section_rule ph_elf_section_rules[] = {
    {".text", MATCH_DOTTED, SECTION_BYTES, EXECUTABLE, NULL},
    {".data", MATCH_DOTTED, SECTION_BYTES, WRITABLE, NULL},
    {".bss", MATCH_DOTTED, SECTION_ZEROS, WRITABLE, NULL},
    {".rodata", MATCH_DOTTED, SECTION_BYTES, READ_ONLY, NULL},
    {".tdata", MATCH_DOTTED, SECTION_BYTES, SECTION_PER_THREAD, NULL},
    {".tbss", MATCH_DOTTED, SECTION_ZEROS, SECTION_PER_THREAD, NULL},
    {".init_array", MATCH_DOTTED, SECTION_INIT_ARRAY, WRITABLE, NULL},
    {".fini_array", MATCH_DOTTED, SECTION_FINI_ARRAY, WRITABLE, NULL},
    {".preinit_array", MATCH_DOTTED, SECTION_PREINIT_ARRAY, WRITABLE, NULL},
    {".init", MATCH_EXACT, SECTION_BYTES, EXECUTABLE, NULL},
    {".fini", MATCH_EXACT, SECTION_BYTES, EXECUTABLE, NULL},
    {".data1", MATCH_EXACT, SECTION_BYTES, WRITABLE, NULL},
    {".rodata1", MATCH_EXACT, SECTION_BYTES, READ_ONLY, NULL},
    {".noinit", MATCH_DOTTED, SECTION_ZEROS, WRITABLE, NULL},
    {".persistent", MATCH_DOTTED, SECTION_BYTES, WRITABLE, NULL},
    {".gnu.linkonce.b", MATCH_DOTTED, SECTION_ZEROS, WRITABLE, NULL},
    {STACK_NOTE, MATCH_EXACT, SECTION_BYTES, 0, NULL},
    {".note", MATCH_PREFIX, SECTION_NOTE, 0, NULL},
    {"", MATCH_PREFIX, SECTION_BYTES, 0, NULL},
};

const struct elf_flag ph_elf_flags[NUM_ELF_FLAGS] = {
    {SECTION_LOAD, 'a', 1 << 1},    /* SHF_ALLOC */
    {SECTION_WRITE, 'w', 1 << 0},   /* SHF_WRITE */
    {SECTION_EXECUTE, 'x', 1 << 2}, /* SHF_EXECINSTR */
    {SECTION_THREAD, 'T', 1 << 10}, /* SHF_TLS */
    {SECTION_RETAIN, 'R', 1 << 21}, /* SHF_GNU_RETAIN */
};

static unsigned flag_for(char letter)
{
    for (unsigned i = 0; i < NUM_ELF_FLAGS; i++)
        if (ph_elf_flags[i].letter == letter)
            return ph_elf_flags[i].flag;
    return 0;
}

/* M and S only permit a linker to merge, which needs an entry size that the IL cannot give. */
const char *ph_elf_read_flags(struct string text, unsigned *flags)
{
    bool all_known = true;
    for (uint32_t i = 0; i < text.length; i++) {
        unsigned flag = flag_for(text.at[i]);
        all_known &= flag || text.at[i] == 'M' || text.at[i] == 'S';
        *flags |= flag;
    }
    return all_known ? NULL : "has a section flag that is none of a, w, x, M, R, S, T";
}

/* A linker lets the processor enforce a feature only if every object claims it. A note that the IL
 * gives takes the place of this one. */
void ph_elf_claim_features(struct object *object)
{
    enum { NT_GNU_PROPERTY_TYPE_0 = 5, PROPERTY_SIZE = 16 };
    const struct elf_machine *machine = elf_machine_of(object->target);
    struct draft note = new_draft(object, STRING(PROPERTY_NOTE));
    if (!machine->features || ph_find_section(object, note.name) != NONE)
        return;
    put_le(&note.bytes, sizeof "GNU", 4);
    put_le(&note.bytes, PROPERTY_SIZE, 4);
    put_le(&note.bytes, NT_GNU_PROPERTY_TYPE_0, 4);
    put_terminated(&note.bytes, STRING("GNU"));
    put_le(&note.bytes, machine->features_property, 4);
    put_le(&note.bytes, sizeof machine->features, 4);
    put_le(&note.bytes, machine->features, 8); /* with its padding */
    ph_draft_file(&note, SECTION_LOAD, 8);
}
