/* The trampoline keeps the ABI's argument registers, and those that carry more: the count of
 * vector arguments or `env`, a static chain, the address of a result. It has call frame
 * information, so a backtrace from `bind` reaches the gate's caller. */
#include "host/gates.h"

#if defined(_WIN32)
#define TRAMPOLINE(body)                                                                           \
    __asm__(".text\n"                                                                              \
            ".globl ph_enter_unbound\n"                                                            \
            ".balign 16\n"                                                                         \
            ".seh_proc ph_enter_unbound\n"                                                         \
            "ph_enter_unbound:\n" body ".seh_endproc\n")
#elif defined(__APPLE__)
#define TRAMPOLINE(body)                                                                           \
    __asm__(".text\n"                                                                              \
            ".private_extern _ph_enter_unbound\n"                                                  \
            ".globl _ph_enter_unbound\n"                                                           \
            ".balign 16\n"                                                                         \
            "_ph_enter_unbound:\n"                                                                 \
            ".cfi_startproc\n" body ".cfi_endproc\n")
#else
#define TRAMPOLINE(body)                                                                           \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl ph_enter_unbound\n"                                                            \
            ".hidden ph_enter_unbound\n"                                                           \
            ".type ph_enter_unbound, %function\n"                                                  \
            ".balign 16\n"                                                                         \
            "ph_enter_unbound:\n"                                                                  \
            ".cfi_startproc\n" body ".cfi_endproc\n"                                               \
            ".size ph_enter_unbound, . - ph_enter_unbound\n"                                       \
            ".popsection\n")
#endif

/* Applies the instruction `op` to each register of the list. `at` counts on by `step`. */
#define EACH(list, op, step) ".irp r," list "\n" op "\n.set .Lat, .Lat + " #step "\n.endr\n"

#if HAVE_GNU_BUILTINS && defined(__x86_64__)

#ifdef _WIN32
#define INTEGERS "rcx,rdx,r8,r9,rax,r10"
#define VECTORS "0,1,2,3,4,5"

/* The unwinder takes a jump through a register for the end of an epilogue only if it has REX.W. */
/* clang-format off */
TRAMPOLINE("endbr64\n"
           "push %rbp\n"
           ".seh_pushreg %rbp\n"
           "mov %rsp, %rbp\n"
           "sub $176, %rsp\n"
           ".seh_stackalloc 176\n"
           ".seh_endprologue\n"
           ".set .Lat, 32\n"
           EACH(INTEGERS, "mov %\\r, .Lat(%rsp)", 8)
           EACH(VECTORS, "movups %xmm\\r, .Lat(%rsp)", 16)
           "mov %r11, %rcx\n"
           "call *8(%rcx)\n"
           "mov %rax, %r11\n"
           ".set .Lat, 32\n"
           EACH(INTEGERS, "mov .Lat(%rsp), %\\r", 8)
           EACH(VECTORS, "movups .Lat(%rsp), %xmm\\r", 16)
           "add $176, %rsp\n"
           "pop %rbp\n"
           ".byte 0x49, 0xff, 0xe3\n"); /* rex.w jmp *%r11 */
/* clang-format on */
#else
#define INTEGERS "rdi,rsi,rdx,rcx,r8,r9,rax,r10"
#define VECTORS "0,1,2,3,4,5,6,7"

/* Upper halves that were all zeros are cleared, not loaded: the callee may be code without VEX,
 * which is slow while they are in use. */
/* clang-format off */
TRAMPOLINE("endbr64\n"
           "push %rbp\n"
           ".cfi_def_cfa_offset 16\n"
           ".cfi_offset %rbp, -16\n"
           "mov %rsp, %rbp\n"
           ".cfi_def_cfa_register %rbp\n"
           "sub $336, %rsp\n"
           ".set .Lat, 0\n"
           EACH(INTEGERS, "mov %\\r, .Lat(%rsp)", 8)
           EACH(VECTORS, "movups %xmm\\r, .Lat(%rsp)", 16)
           "movb 16(%r11), %al\n"
           "movb %al, 320(%rsp)\n"
           "testb %al, %al\n"
           "jz 1f\n"
           EACH(VECTORS, "vextractf128 $1, %ymm\\r, .Lat(%rsp)", 16)
           "vzeroupper\n"
           "1:\n"
           "mov %r11, %rdi\n"
           "call *8(%rdi)\n"
           "mov %rax, %r11\n"
           ".set .Lat, 0\n"
           EACH(INTEGERS, "mov .Lat(%rsp), %\\r", 8)
           EACH(VECTORS, "movups .Lat(%rsp), %xmm\\r", 16)
           "cmpb $0, 320(%rsp)\n"
           "je 2f\n"
           "vzeroupper\n"
           "vpxor %xmm8, %xmm8, %xmm8\n"
           EACH(VECTORS, "vpor .Lat(%rsp), %xmm8, %xmm8", 16)
           "vptest %xmm8, %xmm8\n"
           "jz 2f\n"
           ".set .Lat, 192\n"
           EACH(VECTORS, "vinsertf128 $1, .Lat(%rsp), %ymm\\r, %ymm\\r", 16)
           "2:\n"
           "leave\n"
           ".cfi_def_cfa %rsp, 8\n"
           ".cfi_restore %rbp\n"
           "jmp *%r11\n");
/* clang-format on */
#endif

void ph_write_gate(void *to, const void *address, const struct gate_cell *cell)
{
    enum { DISTANCE_AT = 7, DISTANCE_FROM = 11 };
    uint8_t code[GATE_SIZE] = {0xf3, 0x0f, 0x1e, 0xfa,          /* endbr64 */
                               0x4c, 0x8d, 0x1d, 0,    0, 0, 0, /* lea cell(%rip), %r11 */
                               0x41, 0xff, 0x23,                /* jmp *(%r11) */
                               0xcc, 0xcc};
    uint32_t distance = (uint32_t)((uintptr_t)cell - (uintptr_t)address - DISTANCE_FROM);
    memcpy(code + DISTANCE_AT, &distance, sizeof distance);
    memcpy(to, code, sizeof code);
}

#elif HAVE_GNU_BUILTINS && defined(__aarch64__) && !defined(_WIN32)

#define INTEGERS "0,1,2,3,4,5,6,7,8,9"
#define VECTORS "0,1,2,3,4,5,6,7"

/* clang-format off */
TRAMPOLINE("hint 34\n" /* bti c */
           "stp x29, x30, [sp, -224]!\n"
           ".cfi_def_cfa_offset 224\n"
           ".cfi_offset x29, -224\n"
           ".cfi_offset x30, -216\n"
           "mov x29, sp\n"
           ".set .Lat, 16\n"
           EACH(INTEGERS, "str x\\r, [sp, .Lat]", 8)
           EACH(VECTORS, "str q\\r, [sp, .Lat]", 16)
           "mov x0, x17\n"
           "ldr x16, [x0, 8]\n"
           "blr x16\n"
           "mov x16, x0\n"
           ".set .Lat, 16\n"
           EACH(INTEGERS, "ldr x\\r, [sp, .Lat]", 8)
           EACH(VECTORS, "ldr q\\r, [sp, .Lat]", 16)
           "ldp x29, x30, [sp], 224\n"
           ".cfi_def_cfa_offset 0\n"
           ".cfi_restore x29\n"
           ".cfi_restore x30\n"
           "isb\n" /* another thread may just have written the code */
           "br x16\n");
/* clang-format on */

void ph_write_gate(void *to, const void *address, const struct gate_cell *cell)
{
    uint32_t pages = (uint32_t)(((uintptr_t)cell >> 12) - ((uintptr_t)address >> 12));
    uint32_t low = (uintptr_t)cell & 0xfff;
    uint32_t code[GATE_SIZE / 4] = {0xd503245f,                                    /* bti c */
                                    0x90000011 | pages % 4 << 29 | pages / 4 << 5, /* adrp x17 */
                                    0x91000231 | low << 10, /* add x17, x17, low */
                                    0xc8dffe30,             /* ldar x16, [x17] */
                                    0xd61f0200};            /* br x16 */
    memcpy(to, code, sizeof code);
}

#elif HAVE_GNU_BUILTINS && defined(__riscv) && __riscv_xlen == 64

#define INTEGERS "a0,a1,a2,a3,a4,a5,a6,a7,t2,t5"
#define FLOATS "0,1,2,3,4,5,6,7"

/* clang-format off */
TRAMPOLINE("addi sp, sp, -160\n"
           ".cfi_def_cfa_offset 160\n"
           "sd ra, 152(sp)\n"
           "sd s0, 144(sp)\n"
           ".cfi_offset ra, -8\n"
           ".cfi_offset s0, -16\n"
           "addi s0, sp, 160\n"
           ".set .Lat, 0\n"
           EACH(INTEGERS, "sd \\r, .Lat(sp)", 8)
           EACH(FLOATS, "fsd fa\\r, .Lat(sp)", 8)
           "mv a0, t3\n"
           "ld t1, 8(a0)\n"
           "jalr t1\n"
           "mv t1, a0\n"
           ".set .Lat, 0\n"
           EACH(INTEGERS, "ld \\r, .Lat(sp)", 8)
           EACH(FLOATS, "fld fa\\r, .Lat(sp)", 8)
           "ld ra, 152(sp)\n"
           "ld s0, 144(sp)\n"
           ".cfi_restore ra\n"
           ".cfi_restore s0\n"
           "addi sp, sp, 160\n"
           ".cfi_def_cfa_offset 0\n"
           "jr t1\n");
/* clang-format on */

void ph_write_gate(void *to, const void *address, const struct gate_cell *cell)
{
    uint32_t distance = (uint32_t)((uintptr_t)cell - (uintptr_t)address);
    uint32_t code[GATE_SIZE / 4] = {0x00000e17 | ((distance + 0x800) & ~0xfffu), /* auipc t3 */
                                    0x000e0e13 | distance << 20, /* addi t3, t3, low */
                                    0x000e3303,                  /* ld t1, (t3) */
                                    0x0230000f,                  /* fence r, rw */
                                    0x00030067};                 /* jr t1 */
    memcpy(to, code, sizeof code);
}

#else
#define HAS_NO_TRAMPOLINE

void ph_write_gate(void *to, const void *address, const struct gate_cell *cell)
{
    (void)to;
    (void)address;
    (void)cell;
}
#endif

void ph_enter_unbound(void);

phial_function ph_trampoline(void)
{
#ifdef HAS_NO_TRAMPOLINE
    return NULL;
#else
    return ph_enter_unbound;
#endif
}
