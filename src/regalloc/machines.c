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

static const uint8_t regs_ascending[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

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
    {.name = "float", REG_TABLES(xmm_names, regs_ascending), .spill_size = 16},
};
static const uint64_t amd64_clobbers[] = {REG_RUN(0, 2) | REG_RUN(6, 11), REG_RUN(0, 15)};

static const char *const x86_names[] = {"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi"};
static const uint8_t x86_order[] = {0, 1, 2, 3, 6, 7};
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
};
static const uint64_t x86_subsets[] = {REG_RUN(0, 3)};
static const uint64_t x86_clobbers[] = {REG_RUN(0, 2), REG_RUN(0, 7)};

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
/* A callee keeps only the low 64 bits of v8 to v15, so the class is of doubles, not of vectors. */
static const phial_ra_class aarch64_classes[] = {
    {.name = "int",
     REG_TABLES(aarch64_names, aarch64_order),
     .callee_saved = REG_RUN(19, 29),
     .spill_size = 8},
    {.name = "float",
     REG_TABLES(aarch64_float_names, aarch64_float_order),
     .callee_saved = REG_RUN(8, 15),
     .spill_size = 8},
};
static const uint64_t aarch64_clobbers[] = {REG_RUN(0, 18) | REG_ONE(30),
                                            REG_RUN(0, 7) | REG_RUN(16, 31)};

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
/* The function runs in a window of its own, so the locals and ins survive calls and need no save.
 */
static const phial_ra_class sparc_classes[] = {
    {.name = "int", REG_TABLES(sparc_names, sparc_order), .spill_size = 4},
    {.name = "float", REG_TABLES(sparc_float_names, regs_ascending), .spill_size = 8},
};
static const uint64_t sparc_clobbers[] = {REG_RUN(1, 5) | REG_RUN(8, 13) | REG_ONE(15),
                                          REG_RUN(0, 15)};

/* ---- The list ------------------------------------------------------------------------------- */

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
