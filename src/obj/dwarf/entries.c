#include "obj/dwarf/entries.h"

/* A tag, and then pairs of an attribute and its form. */
/* clang-format off */
#define NAME DW_AT_name, DW_FORM_string
#define TYPE DW_AT_type, DW_FORM_ref4
#define SIZE DW_AT_byte_size, DW_FORM_udata
#define UNIT_ROW DW_TAG_compile_unit, DW_AT_stmt_list, DW_FORM_sec_offset,                         \
    DW_AT_low_pc, DW_FORM_addr, DW_AT_ranges, DW_FORM_sec_offset, NAME,                            \
    DW_AT_producer, DW_FORM_string, DW_AT_language, DW_FORM_data1
#define FUNCTION_ROW DW_TAG_subprogram, NAME, DW_AT_external, DW_FORM_flag,                        \
    DW_AT_decl_file, DW_FORM_udata, TYPE
#define BOUNDS DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data8

static const char abbreviations[NUM_ENTRIES][16] = {
    [UNIT] = {UNIT_ROW},
    [UNIT_IN_FOLDER] = {UNIT_ROW, DW_AT_comp_dir, DW_FORM_string},
    [UNKNOWN_TYPE] = {DW_TAG_unspecified_type},
    [ABSTRACT_FUNCTION] = {FUNCTION_ROW, DW_AT_inline, DW_FORM_data1},
    [FUNCTION] = {FUNCTION_ROW, BOUNDS},
    [CALL] = {DW_TAG_inlined_subroutine, DW_AT_abstract_origin, DW_FORM_ref4,
              DW_AT_ranges, DW_FORM_sec_offset, DW_AT_call_file, DW_FORM_udata,
              DW_AT_call_line, DW_FORM_udata, DW_AT_call_column, DW_FORM_udata},

    [FUNCTION_WITH_FRAME] = {FUNCTION_ROW, BOUNDS, DW_AT_frame_base, DW_FORM_exprloc},
    [LEXICAL_BLOCK] = {DW_TAG_lexical_block, DW_AT_ranges, DW_FORM_sec_offset},
    [PARAMETER] = {DW_TAG_formal_parameter, NAME, TYPE, DW_AT_location, DW_FORM_sec_offset},
    [LOST_PARAMETER] = {DW_TAG_formal_parameter, NAME, TYPE},
    [VARIABLE] = {DW_TAG_variable, NAME, TYPE, DW_AT_location, DW_FORM_sec_offset},
    [LOST_VARIABLE] = {DW_TAG_variable, NAME, TYPE},
    [DATA] = {DW_TAG_variable, NAME, TYPE, DW_AT_external, DW_FORM_flag,
              DW_AT_location, DW_FORM_exprloc},

    [BASE_TYPE] = {DW_TAG_base_type, NAME, SIZE, DW_AT_encoding, DW_FORM_data1},
    [POINTER_TYPE] = {DW_TAG_pointer_type, SIZE, TYPE},
    [VOID_POINTER_TYPE] = {DW_TAG_pointer_type, SIZE},
    [ARRAY_TYPE] = {DW_TAG_array_type, TYPE},
    [ARRAY_BOUNDS] = {DW_TAG_subrange_type, DW_AT_count, DW_FORM_udata},
    [ALIAS_TYPE] = {DW_TAG_typedef, NAME, TYPE},
    [STRUCT_TYPE] = {DW_TAG_structure_type, NAME, SIZE},
    [UNION_TYPE] = {DW_TAG_union_type, NAME, SIZE},
    [ENUM_TYPE] = {DW_TAG_enumeration_type, NAME, SIZE},
    [INCOMPLETE_TYPE] = {DW_TAG_structure_type, NAME, DW_AT_declaration, DW_FORM_flag_present},
    [MEMBER] = {DW_TAG_member, NAME, TYPE, DW_AT_data_member_location, DW_FORM_udata},
    [ENUMERATOR] = {DW_TAG_enumerator, NAME, DW_AT_const_value, DW_FORM_sdata},
};
/* clang-format on */

static void put_abbreviation(struct buffer *out, enum entry entry, bool has_children)
{
    const char *tag = abbreviations[entry], *attributes = tag + 1;
    put_code(out, entry, has_children);
    put_char(out, *tag);
    put_le(out, has_children, 1);
    put_text(out, attributes);
    put_le(out, 0, 2);
}

void ph_put_abbreviations(struct buffer *out, enum entry end)
{
    for (enum entry entry = 0; entry < end; entry++) {
        put_abbreviation(out, entry, false);
        put_abbreviation(out, entry, true);
    }
    put_char(out, 0);
}
