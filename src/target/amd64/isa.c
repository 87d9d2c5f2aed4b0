/* x86-64, as the shared code generator sees it. */
#include "target/amd64/amd64.h"
#include "target/targets.h"

static const uint64_t clobbers[][NUM_CLASSES] = {
    [CLOBBERS_OF_STRING_COPY - FIRST_CLOBBERS_OF_ISA] = {1 << RCX | 1 << RSI | 1 << RDI, 0},
    [CLOBBERS_OF_DESCRIPTOR - FIRST_CLOBBERS_OF_ISA] = {1 << RDI, 0xffff},
};

static uint8_t dwarf_number(unsigned cls, unsigned reg)
{
    static const uint8_t first_eight[] = {0, 2, 1, 3, 7, 6, 4, 5};
    return (uint8_t)(cls == CLASS_FLOAT ? 17 + reg : reg < R8 ? first_eight[reg] : reg);
}

static const char *row_name(unsigned op)
{
    static const char names[NUM_ROWS][16] = {
#define ROW(name, ...) [X_##name] = #name,
#include "target/amd64/insns.def"
#include "target/amd64/vex_insns.def"
#undef ROW
    };
    return names[op];
}

enum {
    V2_FEATURES = HAS_SSE4 | HAS_POPULATION_COUNT | HAS_ROUNDING,
    V3_FEATURES = V2_FEATURES | HAS_VEX | HAS_WIDE_VECTORS
};

static const struct cpu cpus[] = {{"x86-64-v2", V2_FEATURES}, {"x86-64-v3", V3_FEATURES}, {0}};

const struct isa ph_amd64_isa = {
    .features = HAS_ROTATE | HAS_BSWAP | HAS_SELECT | HAS_FLOAT_SELECT | HAS_UNALIGNED_ACCESS |
                HAS_SQRT | HAS_INDEXED_ACCESS | HAS_SCALED_INDEX | HAS_SUM_OVERFLOW |
                HAS_PRODUCT_OVERFLOW | HAS_ZERO_COUNTS | HAS_COPYSIGN | HAS_VECTORS,
    .cpus = cpus,
    .vector_cost = ph_amd64_vector_cost,

    .clobbers = clobbers,
    .num_clobber_sets = COUNT_OF(clobbers),
    .stack_reg = RSP,
    .frame_reg = RBP,
    .dwarf_number = dwarf_number,

    .select = ph_amd64_select,
    .constant = ph_amd64_constant,
    .vector_constant = ph_amd64_vector_constant,
    .take_address = X_LEA,
    .word_extension = ACCESS_UW,
    .is_extended = ph_is_zero_extended,
    .store = ph_amd64_store,
    .blit = ph_amd64_blit,
    .call = ph_amd64_call,

    .edits = {[PHIAL_RA_MOVE] = {{X_MOV, FIELD_MAIN, FIELD_BASE},
                                 {X_MOVAPS, FIELD_MAIN, FIELD_BASE}},
              [PHIAL_RA_STORE] = {{X_MOV_STORE, FIELD_BASE, FIELD_MAIN},
                                  {X_MOVF_STORE, FIELD_BASE, FIELD_MAIN}},
              [PHIAL_RA_RELOAD] = {{X_MOV, FIELD_MAIN, FIELD_BASE},
                                   {X_MOVF, FIELD_MAIN, FIELD_BASE}}},
    .vector_edits = {[PHIAL_RA_MOVE] = {X_MOVAPS, FIELD_MAIN, FIELD_BASE},
                     [PHIAL_RA_STORE] = {X_MOVV_STORE, FIELD_BASE, FIELD_MAIN},
                     [PHIAL_RA_RELOAD] = {X_MOVV, FIELD_MAIN, FIELD_BASE}},
    .jump = X_JMP,
    .indirect_jump = X_JMP_TRACKED,
    .ret = X_RET,
    .save_vector = X_MOVUPS_STORE,
    /* A case needs none, since the jump to it is not tracked. */
    .landing_pads = {[LANDING_ENTRY] = X_ENDBR64,
                     [LANDING_BLOCK] = X_ENDBR64,
                     [LANDING_SECOND_RETURN] = X_ENDBR64,
                     [LANDING_EXCEPTION] = X_ENDBR64},
    .finish = ph_amd64_finish,
    .branch = ph_amd64_branch,
    .polish = ph_amd64_polish,
    .stack = &ph_amd64_stack_steps,
    .loop_align = 16,
    .short_loop_align = 32,
    .loop_slack = 6,

    .print = ph_amd64_print,
    .encode = ph_amd64_encode,
    .row_name = row_name,
    .size_jump = ph_amd64_size_jump,
    .max_unsized_insns = UINT32_MAX, /* the assembler picks the shortest that reaches */
};
