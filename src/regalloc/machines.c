/* Ready machines. Each order starts with registers that calls destroy, since those cost nothing to
 * use, and among them with those that carry no argument or have the shorter encoding. */
#include <phial/machines.h>

#include "base/base.h"

/* The registers from `first` to `last`, both included. */
#define REG_RUN(first, last) ((UINT64_C(2) << (last)) - (UINT64_C(1) << (first)))
#define REG_ONE(reg) REG_RUN(reg, reg)
#define REG_TABLES(names, preferred)                                                               \
    .reg_names = (names), .num_regs = COUNT_OF(names), .order = (preferred),                       \
    .num_order = COUNT_OF(preferred)

/* F(n) for each n below 8, 16 or 32. */
#define EACH_OF_8(F) F(0), F(1), F(2), F(3), F(4), F(5), F(6), F(7)
#define EACH_OF_16(F) EACH_OF_8(F), F(8), F(9), F(10), F(11), F(12), F(13), F(14), F(15)
#define EACH_OF_32(F)                                                                              \
    EACH_OF_16(F), F(16), F(17), F(18), F(19), F(20), F(21), F(22), F(23), F(24), F(25), F(26),    \
        F(27), F(28), F(29), F(30), F(31)
#define REG_ITSELF(n) n
#define FIRST_REGS(names, count)                                                                   \
    .reg_names = (names), .num_regs = (count), .order = regs_ascending, .num_order = (count)

static const uint8_t regs_ascending[] = {EACH_OF_32(REG_ITSELF)};

/* Units. A vector has two, since a callee may keep only the lower: n, and 32 + n. */
#define UPPER_UNIT(n) REG_ONE(32 + (n))
#define VECTOR_UNITS(n) (REG_ONE((n) % 32) | UPPER_UNIT((n) % 32))
#define PAIR_UNITS(n) REG_RUN(2 * (n), 2 * (n) + 1)
#define QUAD_UNITS(n) REG_RUN(4 * (n), 4 * (n) + 3)
static const uint64_t one_unit_each[] = {EACH_OF_32(REG_ONE)};
static const uint64_t two_units_each[] = {EACH_OF_16(PAIR_UNITS)};
static const uint64_t four_units_each[] = {EACH_OF_8(QUAD_UNITS)};
static const uint64_t upper_units[] = {EACH_OF_32(UPPER_UNIT)};
static const uint64_t vector_units[] = {EACH_OF_32(VECTOR_UNITS)};

/* ---- x86-64 and 32-bit x86 ------------------------------------------------------------------ */

static const char *const amd64_names[] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
                                          "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
static const char *const xmm_names[] = {"xmm0",  "xmm1",  "xmm2",  "xmm3", "xmm4",  "xmm5",
                                        "xmm6",  "xmm7",  "xmm8",  "xmm9", "xmm10", "xmm11",
                                        "xmm12", "xmm13", "xmm14", "xmm15"};
static const uint8_t amd64_order[] = {0, 1, 2, 6, 7, 8, 9, 10, 11, 3, 14, 15, 12, 13};
static const phial_ra_class amd64_classes[] = {
    {.name = "int",
     REG_TABLES(amd64_names, amd64_order),
     .callee_saved = REG_ONE(3) | REG_ONE(5) | REG_RUN(12, 15),
     .spill_size = 8},
    {.name = "float", FIRST_REGS(xmm_names, 16), .spill_size = 16},
};
static const uint64_t amd64_clobbers[] = {REG_RUN(0, 2) | REG_RUN(6, 11), REG_RUN(0, 15)};

#define YMM_NAME(n) "ymm" #n
#define YMM_UPPER_NAME(n) "ymm" #n ".hi"
static const char *const ymm_names[] = {EACH_OF_16(YMM_NAME)};
static const char *const ymm_upper_names[] = {EACH_OF_16(YMM_UPPER_NAME)};
static const uint8_t win64_order[] = {0, 1, 2, 8, 9, 10, 11, 3, 6, 7, 14, 15, 12, 13};
static const phial_ra_class win64_classes[] = {
    {.name = "int",
     REG_TABLES(amd64_names, win64_order),
     .callee_saved = REG_ONE(3) | REG_RUN(5, 7) | REG_RUN(12, 15),
     .spill_size = 8},
    {.name = "float", FIRST_REGS(xmm_names, 16), .callee_saved = REG_RUN(6, 15), .spill_size = 16},
    {.name = "vector", FIRST_REGS(ymm_names, 16), .spill_size = 32},
    {.name = "upper", FIRST_REGS(ymm_upper_names, 16), .spill_size = 16},
};
static const phial_ra_overlap win64_overlaps[] = {
    {NULL, 0}, {one_unit_each, 1}, {vector_units, 1}, {upper_units, 1}};
static const uint64_t win64_clobbers[] = {REG_RUN(0, 2) | REG_RUN(8, 11), REG_RUN(0, 5), 0,
                                          REG_RUN(0, 15)};

static const char *const x86_names[] = {"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi"};
static const uint8_t x86_order[] = {0, 1, 2, 3, 6, 7};
static const char *const x86_byte_names[] = {"al", "cl", "dl", "bl", "ah", "ch", "dh", "bh"};
static const uint8_t x86_byte_order[] = {0, 1, 2, 4, 5, 6, 3, 7};
static const phial_ra_class x86_classes[] = {
    {.name = "int",
     REG_TABLES(x86_names, x86_order),
     .callee_saved = REG_ONE(3) | REG_RUN(5, 7),
     .spill_size = 4,
     .num_cells = 8},
    {.name = "float",
     .reg_names = xmm_names,
     .num_regs = 8,
     .order = regs_ascending,
     .num_order = 8,
     .spill_size = 16},
    {.name = "byte", REG_TABLES(x86_byte_names, x86_byte_order), .spill_size = 1},
};
/* A byte is the unit of its own number, and the rest of register n is unit 8 + n. */
#define X86_UNITS(n) (REG_ONE(8 + (n)) | ((n) < 4 ? REG_ONE(n) | REG_ONE(4 + (n)) : 0))
static const uint64_t x86_units[] = {EACH_OF_8(X86_UNITS)};
static const phial_ra_overlap x86_overlaps[] = {{x86_units, 0}, {NULL, 0}, {one_unit_each, 0}};
static const uint64_t x86_subsets[] = {REG_RUN(0, 3)};
static const uint64_t x86_clobbers[] = {REG_RUN(0, 2), REG_RUN(0, 7), 0};

/* ---- AArch64 -------------------------------------------------------------------------------- */

#define REG_NAMES_TO_30(p)                                                                         \
    p "0", p "1", p "2", p "3", p "4", p "5", p "6", p "7", p "8", p "9", p "10", p "11", p "12",  \
        p "13", p "14", p "15", p "16", p "17", p "18", p "19", p "20", p "21", p "22", p "23",    \
        p "24", p "25", p "26", p "27", p "28", p "29", p "30"

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): the macro joins a prefix to each number */
static const char *const aarch64_names[] = {REG_NAMES_TO_30("x"), "sp"};
static const char *const aarch64_float_names[] = {REG_NAMES_TO_30("d"), "d31"};
static const char *const ppc_names[] = {REG_NAMES_TO_30("r"), "r31"};
static const char *const ppc_float_names[] = {REG_NAMES_TO_30("f"), "f31"};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

static const uint8_t aarch64_order[] = {9, 10, 11, 12, 13, 14, 15, 8,  0,  1,  2,  3,  4,  5,
                                        6, 7,  16, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28};
static const uint8_t aarch64_float_order[] = {16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26,
                                              27, 28, 29, 30, 31, 0,  1,  2,  3,  4,  5,
                                              6,  7,  8,  9,  10, 11, 12, 13, 14, 15};

#define Q_NAME(n) "q" #n
#define Q_UPPER_NAME(n) "q" #n ".hi"
#define Q2_NAME(n) "q" #n "x2"
#define Q3_NAME(n) "q" #n "x3"
#define Q4_NAME(n) "q" #n "x4"
static const char *const q_names[] = {EACH_OF_32(Q_NAME)};
static const char *const q_upper_names[] = {EACH_OF_32(Q_UPPER_NAME)};
static const char *const q2_names[] = {EACH_OF_32(Q2_NAME)};
static const char *const q3_names[] = {EACH_OF_32(Q3_NAME)};
static const char *const q4_names[] = {EACH_OF_32(Q4_NAME)};

/* The lists that ld2 to ld4 and tbl take start anywhere, and go round from v31 to v0. */
#define Q2_UNITS(n) (VECTOR_UNITS(n) | VECTOR_UNITS((n) + 1))
#define Q3_UNITS(n) (Q2_UNITS(n) | VECTOR_UNITS((n) + 2))
#define Q4_UNITS(n) (Q3_UNITS(n) | VECTOR_UNITS((n) + 3))
static const uint64_t q2_units[] = {EACH_OF_32(Q2_UNITS)};
static const uint64_t q3_units[] = {EACH_OF_32(Q3_UNITS)};
static const uint64_t q4_units[] = {EACH_OF_32(Q4_UNITS)};
#define VECTOR_LIST(names, length)                                                                 \
    REG_TABLES(names, aarch64_float_order), .spill_size = 16 * (length), .spill_align = 16

/* A callee keeps only the low 64 bits of v8 to v15, so `float` is of doubles, not of vectors. */
static const phial_ra_class aarch64_classes[] = {
    {.name = "int",
     REG_TABLES(aarch64_names, aarch64_order),
     .callee_saved = REG_RUN(19, 29),
     .spill_size = 8},
    {.name = "float",
     REG_TABLES(aarch64_float_names, aarch64_float_order),
     .callee_saved = REG_RUN(8, 15),
     .spill_size = 8},
    {.name = "vector", VECTOR_LIST(q_names, 1)},
    {.name = "upper", REG_TABLES(q_upper_names, aarch64_float_order), .spill_size = 8},
    {.name = "vector2", VECTOR_LIST(q2_names, 2)},
    {.name = "vector3", VECTOR_LIST(q3_names, 3)},
    {.name = "vector4", VECTOR_LIST(q4_names, 4)},
};
static const phial_ra_overlap aarch64_overlaps[] = {
    {NULL, 0},     {one_unit_each, 1}, {vector_units, 1}, {upper_units, 1},
    {q2_units, 1}, {q3_units, 1},      {q4_units, 1}};
static const uint64_t aarch64_clobbers[COUNT_OF(aarch64_classes)] = {
    REG_RUN(0, 18) | REG_ONE(30), REG_RUN(0, 7) | REG_RUN(16, 31), 0, REG_RUN(0, 31)};

/* ---- ARM32 ---------------------------------------------------------------------------------- */

#define S_NAME(n) "s" #n
#define D2_NAME(n) "d" #n "x2"
#define D3_NAME(n) "d" #n "x3"
#define D4_NAME(n) "d" #n "x4"
static const char *const arm_names[] = {"r0", "r1", "r2",  "r3",  "r4",  "r5", "r6", "r7",
                                        "r8", "r9", "r10", "r11", "r12", "sp", "lr", "pc"};
static const char *const arm_pair_names[] = {"r0_r1", "r2_r3", "r4_r5",
                                             "r6_r7", "r8_r9", "r10_r11"};
static const char *const s_names[] = {EACH_OF_32(S_NAME)};
static const char *const d2_names[] = {EACH_OF_32(D2_NAME)};
static const char *const d3_names[] = {EACH_OF_32(D3_NAME)};
static const char *const d4_names[] = {EACH_OF_32(D4_NAME)};

/* A single is the unit of its own number. d16 to d31 hold none, and have one unit each. */
#define D_FIRST_UNIT(n) ((n) < 16 ? 2 * (n) : 16 + (n))
#define D_RUN_UNITS(n, length) REG_RUN(D_FIRST_UNIT(n), D_FIRST_UNIT((n) + (length)) - 1)
#define D1_UNITS(n) D_RUN_UNITS(n, 1)
#define D2_UNITS(n) D_RUN_UNITS(n, 2)
#define D3_UNITS(n) D_RUN_UNITS(n, 3)
#define D4_UNITS(n) D_RUN_UNITS(n, 4)
#define NEON_UNITS(n) D_RUN_UNITS(2 * (n), 2)
static const uint64_t d1_units[] = {EACH_OF_32(D1_UNITS)};
static const uint64_t d2_units[] = {EACH_OF_32(D2_UNITS)};
static const uint64_t d3_units[] = {EACH_OF_32(D3_UNITS)};
static const uint64_t d4_units[] = {EACH_OF_32(D4_UNITS)};
static const uint64_t neon_units[] = {EACH_OF_16(NEON_UNITS)};
#define DOUBLE_RUN(names, length)                                                                  \
    FIRST_REGS(names, 33 - (length)), .spill_size = 8 * (length), .spill_align = 8

/* Words start with r12, which is in no pair, and doubles with those that hold no single. */
static const uint8_t arm_order[] = {12, 3, 2, 1, 0, 10, 4, 5, 6, 7, 8, 9};
static const uint8_t neon_order[] = {8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7};
static const phial_ra_class arm_classes[] = {
    {.name = "int",
     REG_TABLES(arm_names, arm_order),
     .callee_saved = REG_RUN(4, 11),
     .spill_size = 4},
    {.name = "float",
     REG_TABLES(aarch64_float_names, aarch64_float_order),
     .callee_saved = REG_RUN(8, 15),
     .spill_size = 8},
    {.name = "vector",
     .reg_names = q_names,
     .num_regs = 16,
     .order = neon_order,
     .num_order = 16,
     .spill_size = 16,
     .spill_align = 8},
    {.name = "single", FIRST_REGS(s_names, 32), .spill_size = 4},
    {.name = "pair",
     .reg_names = arm_pair_names,
     .num_regs = 6,
     .order = regs_ascending,
     .num_order = 5,
     .spill_size = 8},
    {.name = "float2", DOUBLE_RUN(d2_names, 2)},
    {.name = "float3", DOUBLE_RUN(d3_names, 3)},
    {.name = "float4", DOUBLE_RUN(d4_names, 4)},
};
static const phial_ra_overlap arm_overlaps[] = {
    {one_unit_each, 0},  {d1_units, 1}, {neon_units, 1}, {one_unit_each, 1},
    {two_units_each, 0}, {d2_units, 1}, {d3_units, 1},   {d4_units, 1}};
static const uint64_t arm_clobbers[COUNT_OF(arm_classes)] = {
    REG_RUN(0, 3) | REG_ONE(12) | REG_ONE(14), REG_RUN(0, 7) | REG_RUN(16, 31)};

/* ---- RISC-V 64 ------------------------------------------------------------------------------ */

static const char *const riscv_names[] = {"zero", "ra", "sp",  "gp",  "tp", "t0", "t1", "t2",
                                          "s0",   "s1", "a0",  "a1",  "a2", "a3", "a4", "a5",
                                          "a6",   "a7", "s2",  "s3",  "s4", "s5", "s6", "s7",
                                          "s8",   "s9", "s10", "s11", "t3", "t4", "t5", "t6"};
static const char *const riscv_float_names[] = {
    "ft0", "ft1", "ft2", "ft3", "ft4",  "ft5",  "ft6", "ft7", "fs0",  "fs1", "fa0",
    "fa1", "fa2", "fa3", "fa4", "fa5",  "fa6",  "fa7", "fs2", "fs3",  "fs4", "fs5",
    "fs6", "fs7", "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11"};
static const uint8_t riscv_order[] = {15, 14, 13, 12, 11, 10, 16, 17, 5,  6,  7,  28, 29,
                                      30, 31, 9,  18, 19, 20, 21, 22, 23, 24, 25, 26, 27};
static const uint8_t riscv_float_order[] = {15, 14, 13, 12, 11, 10, 16, 17, 0,  1, 2,
                                            3,  4,  5,  6,  7,  28, 29, 30, 31, 8, 9,
                                            18, 19, 20, 21, 22, 23, 24, 25, 26, 27};
static const phial_ra_class riscv_classes[] = {
    {.name = "int",
     REG_TABLES(riscv_names, riscv_order),
     .callee_saved = REG_RUN(8, 9) | REG_RUN(18, 27),
     .spill_size = 8},
    {.name = "float",
     REG_TABLES(riscv_float_names, riscv_float_order),
     .callee_saved = REG_RUN(8, 9) | REG_RUN(18, 27),
     .spill_size = 8},
};
static const uint64_t riscv_clobbers[] = {REG_ONE(1) | REG_RUN(5, 7) | REG_RUN(10, 17) |
                                              REG_RUN(28, 31),
                                          REG_RUN(0, 7) | REG_RUN(10, 17) | REG_RUN(28, 31)};

/* ---- PowerPC 32 ----------------------------------------------------------------------------- */

/* Callee-saved registers go downwards, because prologues save a run that ends at the highest. */
static const uint8_t ppc_order[] = {11, 12, 10, 9,  8,  7,  6,  5,  4,  3,  0,  30, 29, 28,
                                    27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14};
static const uint8_t ppc_float_order[] = {0,  13, 12, 11, 10, 9,  8,  7,  6,  5,  4,
                                          3,  2,  1,  31, 30, 29, 28, 27, 26, 25, 24,
                                          23, 22, 21, 20, 19, 18, 17, 16, 15, 14};
static const phial_ra_class ppc_classes[] = {
    {.name = "int",
     REG_TABLES(ppc_names, ppc_order),
     .callee_saved = REG_RUN(14, 31),
     .spill_size = 4},
    {.name = "float",
     REG_TABLES(ppc_float_names, ppc_float_order),
     .callee_saved = REG_RUN(14, 31),
     .spill_size = 8},
};
static const uint64_t ppc_subsets[] = {REG_RUN(1, 31)};
static const uint64_t ppc_clobbers[] = {REG_ONE(0) | REG_RUN(3, 12), REG_RUN(0, 13)};

/* ---- SPARC 32 ------------------------------------------------------------------------------- */

static const char *const sparc_names[] = {
    "g0", "g1", "g2", "g3", "g4", "g5", "g6", "g7", "o0", "o1", "o2", "o3", "o4", "o5", "o6", "o7",
    "l0", "l1", "l2", "l3", "l4", "l5", "l6", "l7", "i0", "i1", "i2", "i3", "i4", "i5", "i6", "i7"};
static const char *const sparc_float_names[] = {"f0",  "f2",  "f4",  "f6",  "f8",  "f10",
                                                "f12", "f14", "f16", "f18", "f20", "f22",
                                                "f24", "f26", "f28", "f30"};
static const uint8_t sparc_order[] = {1,  13, 12, 11, 10, 9,  8,  16, 17, 18, 19,
                                      20, 21, 22, 23, 29, 28, 27, 26, 25, 24};
#define SPARC_SINGLE_NAME(n) "f" #n ".s"
static const char *const sparc_single_names[] = {EACH_OF_32(SPARC_SINGLE_NAME)};
static const char *const sparc_quad_names[] = {"f0.q",  "f4.q",  "f8.q",  "f12.q",
                                               "f16.q", "f20.q", "f24.q", "f28.q"};
static const char *const sparc_pair_names[] = {"g0_g1", "g2_g3", "g4_g5", "g6_g7", "o0_o1", "o2_o3",
                                               "o4_o5", "o6_o7", "l0_l1", "l2_l3", "l4_l5", "l6_l7",
                                               "i0_i1", "i2_i3", "i4_i5", "i6_i7"};
static const uint8_t sparc_pair_order[] = {4, 5, 6, 11, 10, 9, 8, 12, 13, 14};
/* The function runs in a window of its own, so the locals and ins survive calls and need no save.
 */
static const phial_ra_class sparc_classes[] = {
    {.name = "int", REG_TABLES(sparc_names, sparc_order), .spill_size = 4},
    {.name = "float", FIRST_REGS(sparc_float_names, 16), .spill_size = 8},
    {.name = "single", FIRST_REGS(sparc_single_names, 32), .spill_size = 4},
    {.name = "quad", FIRST_REGS(sparc_quad_names, 8), .spill_size = 16, .spill_align = 8},
    {.name = "pair", REG_TABLES(sparc_pair_names, sparc_pair_order), .spill_size = 8},
};
static const phial_ra_overlap sparc_overlaps[] = {{one_unit_each, 0},
                                                  {two_units_each, 1},
                                                  {one_unit_each, 1},
                                                  {four_units_each, 1},
                                                  {two_units_each, 0}};
static const uint64_t sparc_clobbers[COUNT_OF(sparc_classes)] = {
    REG_RUN(1, 5) | REG_RUN(8, 13) | REG_ONE(15), REG_RUN(0, 15)};

/* ---- The list ------------------------------------------------------------------------------- */

#define ALL_CLASSES(prefix)                                                                        \
    .classes = prefix##_classes, .num_classes = COUNT_OF(prefix##_classes),                        \
    .overlaps = prefix##_overlaps

/* A machine's classes are never added to, since its clients' clobber sets have a mask for each. */
static const phial_ra_ready ready_machines[] = {
    {amd64_clobbers, {.name = "x86-64", .classes = amd64_classes, .num_classes = 2}},
    {aarch64_clobbers, {.name = "aarch64", .classes = aarch64_classes, .num_classes = 2}},
    {riscv_clobbers, {.name = "riscv64", .classes = riscv_classes, .num_classes = 2}},
    {x86_clobbers,
     {.name = "x86-32",
      .classes = x86_classes,
      .num_classes = 2,
      .subsets = x86_subsets,
      .num_subsets = COUNT_OF(x86_subsets)}},
    {ppc_clobbers,
     {.name = "ppc32",
      .classes = ppc_classes,
      .num_classes = 2,
      .subsets = ppc_subsets,
      .num_subsets = COUNT_OF(ppc_subsets)}},
    {sparc_clobbers, {.name = "sparc32", .classes = sparc_classes, .num_classes = 2}},
    {arm_clobbers, {.name = "arm32", ALL_CLASSES(arm)}},
    {win64_clobbers, {.name = "x86-64-windows", ALL_CLASSES(win64)}},
    {aarch64_clobbers, {.name = "aarch64+vectors", ALL_CLASSES(aarch64)}},
    {x86_clobbers,
     {.name = "x86-32+bytes",
      ALL_CLASSES(x86),
      .subsets = x86_subsets,
      .num_subsets = COUNT_OF(x86_subsets)}},
    {sparc_clobbers, {.name = "sparc32+pairs", ALL_CLASSES(sparc)}},
};

const phial_ra_ready *phial_ra_nth_machine(unsigned n)
{
    return n < COUNT_OF(ready_machines) ? &ready_machines[n] : NULL;
}

const phial_ra_ready *phial_ra_find_machine(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(ready_machines); i++)
        if (strcmp(ready_machines[i].machine.name, name) == 0)
            return &ready_machines[i];
    return NULL;
}
