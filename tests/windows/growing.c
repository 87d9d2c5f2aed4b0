/* Calls each of `functions` on a stack that grows as Windows' does: below what is in use there is
 * one guard page, and to touch anything further down ends the process. */
#include <stdint.h>
#include <stdio.h>
#include <windows.h>

enum { PAGE = 4096, ROOM = 1 << 22, OFFSET_STEP = 16 };

typedef int64_t Function(int64_t);
extern Function *functions[];

int64_t innermost(int64_t x)
{
    return x;
}

static int64_t call_with_stack_at(char *top, Function *function)
{
    int64_t result = 1;
    __asm__ volatile("mov %%rsp, %%rbx; mov %2, %%rsp; mov %0, %%rcx; call *%1; mov %%rbx, %%rsp"
                     : "+a"(result)
                     : "S"(function), "D"(top)
                     : "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2",
                       "xmm3", "xmm4", "xmm5", "memory");
    return result;
}

int main(void)
{
    /* The calls start in this page, which is well below main's own. */
    char *page =
        (char *)((uintptr_t)__builtin_frame_address(0) / PAGE * PAGE) - (ptrdiff_t)8 * PAGE;
    for (Function **function = functions; *function; function++) {
        for (int offset = OFFSET_STEP; offset < PAGE; offset += OFFSET_STEP) {
            if (!VirtualAlloc(page, (size_t)8 * PAGE, MEM_COMMIT, PAGE_READWRITE) ||
                !VirtualFree(page - ROOM, ROOM, MEM_DECOMMIT) ||
                !VirtualAlloc(page - PAGE, PAGE, MEM_COMMIT, PAGE_READWRITE | PAGE_GUARD))
                return 1;
            call_with_stack_at(page + offset, *function);
        }
    }
    VirtualAlloc(page - ROOM, ROOM, MEM_COMMIT, PAGE_READWRITE);
    puts("done");
    return 0;
}
