/* Thread-local data. The routine keeps the registers that dyld's does, and spoils the others. */
#include <stdlib.h>
#include <string.h>

#include "loader.h"

struct descriptor {
    void *routine;
    uintptr_t key, offset;
};

static _Thread_local uint8_t *copy;

__attribute__((used)) static void *address_in_copy(const struct descriptor *descriptor)
{
    enum { ALIGN = 4096 };
    if (!copy) {
        copy = aligned_alloc(ALIGN, (image.thread_data.size / ALIGN + 1) * ALIGN);
        if (!copy)
            fail("no memory for a thread's data");
        memcpy(copy, image.thread_data.start, image.thread_data.size);
    }
    return copy + descriptor->offset;
}

#ifdef __aarch64__
#define KEPT "1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,30"
#define VECTORS "0,1,2,3,4,5,6,7"
__asm__(".text\n"
        ".globl find_thread_data\n"
        "find_thread_data:\n"
        "sub sp, sp, 384\n"
        ".irp n," KEPT "\n str x\\n, [sp, 8 * \\n]\n .endr\n"
        ".irp n," VECTORS "\n str q\\n, [sp, 256 + 16 * \\n]\n .endr\n"
        "bl address_in_copy\n"
        ".irp n," KEPT "\n ldr x\\n, [sp, 8 * \\n]\n .endr\n"
        ".irp n," VECTORS "\n ldr q\\n, [sp, 256 + 16 * \\n]\n .endr\n"
        "add sp, sp, 384\n"
        ".irp n,8,9,10,11,12,13,14,15\n mov v\\n\\().d[1], x30\n .endr\n"
        ".irp n,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n movi d\\n, -1\n .endr\n"
        "mov x16, -1\n"
        "mov x17, -1\n"
        "cmp x16, x0\n"
        "ret\n");
#else
__asm__(".text\n"
        ".globl find_thread_data\n"
        "find_thread_data:\n"
        ".irp r,rcx,rdx,rsi,r8,r9,r10,r11\n push %\\r\n .endr\n"
        "movaps (%rsp), %xmm0\n" /* faults if the caller's stack is not aligned */
        "call address_in_copy\n"
        ".irp r,r11,r10,r9,r8,rsi,rdx,rcx\n pop %\\r\n .endr\n"
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n pcmpeqb %xmm\\n, %xmm\\n\n .endr\n"
        "or $-1, %rdi\n"
        "ret\n");
#endif
