/* An object format, such as ELF: what it calls sections and private symbols, how its assembler's
 * directives go, and who writes its files. A format is a folder that fills in one of these. */
#ifndef PHIAL_OBJ_FORMAT_H
#define PHIAL_OBJ_FORMAT_H

#include "obj/section.h"

/* What may follow the start of a name: nothing, ".anything", or anything. */
enum name_match { MATCH_EXACT, MATCH_DOTTED, MATCH_PREFIX };

/* The usual flags of a rule. */
enum {
    READ_ONLY = SECTION_LOAD,
    WRITABLE = SECTION_LOAD | SECTION_WRITE,
    EXECUTABLE = SECTION_LOAD | SECTION_EXECUTE
};

/* What a section's name implies. */
struct section_rule {
    char name[32];
    uint8_t match; /* enum name_match */
    uint8_t type;  /* enum section_type */
    uint8_t flags; /* enum section_flags */
    /* If not NULL, the name is another format's, and this is the section that it stands for. */
    const char *stands_for;
};

enum dwarf_section {
    DWARF_FRAMES,
    DWARF_LINES,
    DWARF_INFO,
    DWARF_ABBREVIATIONS,
    DWARF_RANGES,
    DWARF_ADDRESS_INDEX,
    DWARF_LOCATIONS,
    NUM_DWARF_SECTIONS
};

struct object_format {
    const struct output_form *file_form; /* what `-c` writes */
    const struct asm_syntax *syntax;     /* see asm/syntax.h */

    /* An assembler keeps a label that starts so out of the symbol table. */
    const char *private_prefix;
    bool adds_underscore; /* before the name that C and the IL know a symbol by */

    /* The first that matches a name counts. Those of `enum standard_section` come first, and the
     * last matches every name. */
    const struct section_rule *section_rules;
    /* If not NULL, it chooses the section of a definition that states one. */
    section_index (*stated_section)(struct object *object, const struct definition *definition);
    /* With the name of a function's own section after it, that of its constants. NULL if they
     * go with all others. */
    const char *pool_prefix;
    const char *cold_section;      /* for cold functions; NULL if they go with all others */
    const char *relocated_section; /* for read-only data that holds addresses */
    const char *exception_section; /* see exceptions.h */
    /* With a symbol's name after it, the section of the cell through which exception tables reach
     * that symbol. NULL if all cells go in the relocated section. */
    const char *cell_prefix;
    bool tables_follow_unwind_data; /* exception tables do, in that section */
    bool lacks_got;                 /* see cells.h */
    const char *maps_section;       /* see maps.h */
    const char *dwarf_sections[NUM_DWARF_SECTIONS];

    uint32_t max_align;        /* of a section; 0 if it has no limit */
    bool lacks_thread_merging; /* its linkers mislay thread-local data that is common or weak */
    bool lacks_retain;         /* SECTION_RETAIN means nothing to its linkers */
    bool
        lacks_priorities; /* of initialisers and finalisers, so each object puts its own in order */

    /* Adds the flags that the IL's `section "NAME" "FLAGS"` states. Returns NULL, or what is wrong
     * with them, as ph_refuse() takes it. */
    const char *(*read_section_flags)(struct string text, unsigned *flags);

    /* Whether a linker may change the order of a section's functions. NULL if none ever does. */
    bool (*may_reorder)(const struct object *object);

    /* Its linkers make the call frames anew, and expect distances of 64 bits in them, and a
     * personality's cell in the global offset table. */
    bool rewrites_frames;

    /* Whether its files can express a relocation. Every form refuses what they cannot. */
    bool (*has_reloc)(const struct object_target *target, reloc_kind kind);
};

const struct section_rule *ph_section_rule(const struct object_format *format, struct string name);

static inline const struct object_format *format_of(const struct object *object)
{
    return object->target->format;
}

static inline struct string dwarf_section_name(const struct object *object,
                                               enum dwarf_section which)
{
    return string_of(format_of(object)->dwarf_sections[which]);
}

#endif
