/* Linked with --wrap=main, this runs a program one instruction at a time. At each, the unwinder
 * must give the registers that the caller had at the call. Other modules and printf run freely. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { TRAP_FLAG = 0x100, MAX_INSN_LENGTH = 15, MAX_DEPTH = 1 << 12, MAX_STEPS = 200000 };
enum { RETURN_TRAP = 16 }; /* an address that faults */
enum { NOT_VOLATILE = 0xf0f8, FIRST_SAVED_VECTOR = 6, NUM_REGS = 16 };

extern const IMAGE_DOS_HEADER __ImageBase;
int __real_main(int argc, char **argv);
int printf(const char *format, ...);

static CONTEXT callers[MAX_DEPTH]; /* as they will be just after the return */
static unsigned depth, steps;
static DWORD64 last_rip, last_rsp, free_return;

static DWORD64 *registers_of(CONTEXT *context)
{
    return &context->Rax;
}

static DWORD64 pop(CONTEXT *context)
{
    context->Rsp += sizeof(DWORD64);
    return ((const DWORD64 *)context->Rsp)[-1];
}

static bool leaves(const uint8_t *code, DWORD64 start, DWORD64 end)
{
    int32_t far_distance;
    memcpy(&far_distance, code + 1, sizeof far_distance);
    if (code[0] == 0xe9 || code[0] == 0xeb) {
        const uint8_t *to = code[0] == 0xe9 ? code + 5 + far_distance : code + 2 + (int8_t)code[1];
        return (DWORD64)to <= start || (DWORD64)to >= end;
    }
    bool is_wide = (code[0] & 0xf8) == 0x48;
    code += is_wide;
    return code[0] == 0xff && (code[1] & 0x38) == 0x20 && (is_wide || code[1] < 0x40);
}

/* Windows takes pops and a jump out of the function for an epilogue. Wine 8 does not. */
static bool finish_tail_call(CONTEXT *context, DWORD64 start, DWORD64 end)
{
    CONTEXT after = *context;
    const uint8_t *code = (const uint8_t *)context->Rip;
    for (bool is_high; is_high = code[0] == 0x41, (code[is_high] & 0xf8) == 0x58;) {
        registers_of(&after)[8 * is_high + (code[is_high] & 7)] = pop(&after);
        code += 1 + is_high;
    }
    if (!leaves(code, start, end))
        return false;
    after.Rip = pop(&after);
    *context = after;
    return true;
}

static void unwind(CONTEXT *context)
{
    DWORD64 image, frame;
    void *data;
    RUNTIME_FUNCTION *entry = RtlLookupFunctionEntry(context->Rip, &image, NULL);
    if (!entry)
        context->Rip = pop(context);
    else if (!finish_tail_call(context, image + entry->BeginAddress, image + entry->EndAddress))
        RtlVirtualUnwind(UNW_FLAG_NHANDLER, image, context->Rip, entry, context, &data, &frame,
                         NULL);
}

static bool are_alike(CONTEXT *a, CONTEXT *b)
{
    for (unsigned reg = 0; reg < NUM_REGS; reg++) {
        if (NOT_VOLATILE >> reg & 1 && registers_of(a)[reg] != registers_of(b)[reg])
            return false;
        M128A x = a->FltSave.XmmRegisters[reg], y = b->FltSave.XmmRegisters[reg];
        if (reg >= FIRST_SAVED_VECTOR && (x.Low != y.Low || x.High != y.High))
            return false;
    }
    return a->Rip == b->Rip;
}

static void require(bool holds, const char *problem, const CONTEXT *context)
{
    if (!holds) {
        printf("%s at %lx\n", problem, context->Rip);
        exit(EXIT_FAILURE);
    }
}

static bool is_stepped(DWORD64 rip)
{
    const char *image = (const char *)&__ImageBase;
    const IMAGE_NT_HEADERS *headers = (const IMAGE_NT_HEADERS *)(image + __ImageBase.e_lfanew);
    return rip - (DWORD64)image < headers->OptionalHeader.SizeOfImage && rip != (DWORD64)printf;
}

static void follow_calls(const CONTEXT *context)
{
    while (depth && callers[depth - 1].Rsp <= context->Rsp)
        depth--;
    CONTEXT caller = *context;
    caller.Rip = pop(&caller);
    bool has_called = caller.Rsp == last_rsp && caller.Rip - last_rip - 1 < MAX_INSN_LENGTH;
    if (has_called) {
        require(caller.Rsp % 16 == 0, "the stack is misaligned", context);
        require(depth < MAX_DEPTH, "the calls are too deep", context);
        callers[depth++] = caller;
    }
    last_rip = context->Rip;
    last_rsp = context->Rsp;
}

/* Returns whether to stop at the next instruction. */
static bool step(CONTEXT *context)
{
    follow_calls(context);
    if (!is_stepped(context->Rip)) {
        free_return = *(DWORD64 *)context->Rsp;
        *(DWORD64 *)context->Rsp = RETURN_TRAP;
        return false;
    }
    if (!depth)
        return !steps;
    CONTEXT unwound = *context;
    unwind(&unwound);
    require(are_alike(&unwound, &callers[depth - 1]), "the unwinder is wrong", context);
    return ++steps < MAX_STEPS;
}

static LONG on_exception(EXCEPTION_POINTERS *exception)
{
    CONTEXT *context = exception->ContextRecord;
    if (context->Rip == RETURN_TRAP)
        context->Rip = free_return;
    else if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_SINGLE_STEP)
        return EXCEPTION_CONTINUE_SEARCH;
    context->EFlags = step(context) ? context->EFlags | TRAP_FLAG : context->EFlags & ~TRAP_FLAG;
    return EXCEPTION_CONTINUE_EXECUTION;
}

static void report(void)
{
    printf("\n%u steps", steps);
}

/* Each saved vector gets bits of its own, in both halves. */
#define MARK(n) "pcmpeqb %%xmm" #n ", %%xmm" #n "; psrlq $" #n ", %%xmm" #n ";"

int __wrap_main(int argc, char **argv)
{
    AddVectoredExceptionHandler(1, on_exception);
    atexit(report);
    __asm__ volatile(MARK(6) MARK(7) MARK(8) MARK(9) MARK(10) MARK(11) MARK(12) MARK(13) MARK(14)
                         MARK(15) "pushfq; orq %0, (%%rsp); popfq; nop"
                     :
                     : "i"(TRAP_FLAG)
                     : "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14",
                       "xmm15", "memory");
    return __real_main(argc, argv);
}
