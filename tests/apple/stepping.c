/* Unwinding from every instruction that runs.
 *
 * A trap comes before each. On entry to a function, its caller's state is noted; at every
 * instruction, the unwinder must give that state back. x86-64 has a flag for such traps. On AArch64
 * every instruction is replaced by one, but for that which is about to run. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unwind.h>

#include "loader.h"

enum { MAX_KEPT = 19, MAX_DEPTH = 1 << 16 };

/* A caller's, as a call leaves it. */
struct state {
    uintptr_t address, stack, kept[MAX_KEPT];
};

#ifdef __aarch64__
static const int kept_regs[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28,
                                29, 72, 73, 74, 75, 76, 77, 78, 79};

static uint32_t *original, *uncovered;

static uintptr_t pc_of(const mcontext_t *context)
{
    return context->pc;
}

static uintptr_t sp_of(const mcontext_t *context)
{
    return context->sp;
}

static struct state state_on_entry(const mcontext_t *context)
{
    const struct fpsimd_context *vectors = (const void *)context->__reserved;
    struct state state = {.address = context->regs[30], .stack = context->sp};
    for (unsigned i = 0; i < MAX_KEPT; i++)
        state.kept[i] = kept_regs[i] < 64 ? context->regs[kept_regs[i]]
                                          : (uintptr_t)vectors->vregs[kept_regs[i] - 64];
    return state;
}

static void set_instruction(uint32_t *at, uint32_t bits)
{
    *at = bits;
    __builtin___clear_cache((char *)at, (char *)(at + 1));
}

#define TRAP 0xd4200040u

static void prepare_step(mcontext_t *context)
{
    if (uncovered)
        set_instruction(uncovered, TRAP);
    uncovered = (uint32_t *)context->pc;
    set_instruction(uncovered, original[uncovered - (uint32_t *)image.text.start]);
}

/* A trap between an exclusive load and its store would make that fail for ever. */
static void start_traps(void)
{
    enum { EXCLUSIVE_MASK = 0x3fc00000, EXCLUSIVE_LOAD = 0x08400000, EXCLUSIVE_STORE = 0x08000000 };
    uint32_t *code = (uint32_t *)image.text.start;
    size_t extent = (size_t)(image.text.start - image.base) + image.text.size;
    original = malloc(image.text.size);
    if (!original || mprotect(image.base, extent, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        fail("cannot change the code");
    memcpy(original, code, image.text.size);
    bool is_exclusive = false;
    for (size_t i = 0; i < image.text.size / sizeof *code; i++) {
        if (!is_exclusive)
            set_instruction(&code[i], TRAP);
        if ((original[i] & EXCLUSIVE_MASK) == EXCLUSIVE_LOAD)
            is_exclusive = true;
        else if ((original[i] & EXCLUSIVE_MASK) == EXCLUSIVE_STORE)
            is_exclusive = false;
    }
}
#else
static const int kept_regs[] = {3, 6, 12, 13, 14, 15};

static uintptr_t pc_of(const mcontext_t *context)
{
    return (uintptr_t)context->gregs[REG_RIP];
}

static uintptr_t sp_of(const mcontext_t *context)
{
    return (uintptr_t)context->gregs[REG_RSP];
}

static struct state state_on_entry(const mcontext_t *context)
{
    static const int indices[] = {REG_RBX, REG_RBP, REG_R12, REG_R13, REG_R14, REG_R15};
    struct state state = {.address = *(uintptr_t *)sp_of(context), .stack = sp_of(context) + 8};
    for (size_t i = 0; i < sizeof indices / sizeof *indices; i++)
        state.kept[i] = (uintptr_t)context->gregs[indices[i]];
    return state;
}

static void prepare_step(mcontext_t *context)
{
    enum { TRAP_FLAG = 0x100 };
    context->gregs[REG_EFL] |= TRAP_FLAG;
}

static void start_traps(void)
{
    (void)raise(SIGTRAP);
}
#endif

static struct state callers[MAX_DEPTH];
static size_t depth, num_steps;

struct search {
    uintptr_t pc;
    bool is_next;
    struct state found;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *user)
{
    struct search *search = user;
    if (!search->is_next) {
        search->is_next = _Unwind_GetIP(frame) == search->pc;
        return _URC_NO_REASON;
    }
    search->found = (struct state){.address = _Unwind_GetIP(frame), .stack = _Unwind_GetCFA(frame)};
    for (size_t i = 0; i < sizeof kept_regs / sizeof *kept_regs; i++)
        search->found.kept[i] = _Unwind_GetGR(frame, kept_regs[i]);
    return _URC_END_OF_STACK;
}

/* Whether the last call that was noted has returned, or been unwound. */
static bool has_ended(uintptr_t pc, uintptr_t sp)
{
    const struct state *last = &callers[depth - 1];
    return last->stack < sp || (last->stack == sp && last->address == pc);
}

/* A tail call takes the place of the call that led to it. */
static void follow_calls(const mcontext_t *context)
{
    while (depth && has_ended(pc_of(context), sp_of(context)))
        depth--;
    if (!starts_function((const void *)pc_of(context)))
        return;
    struct state state = state_on_entry(context);
    while (depth && callers[depth - 1].stack == state.stack)
        depth--;
    if (depth == MAX_DEPTH)
        fail("the calls go too deep");
    callers[depth++] = state;
}

static void check_step(const mcontext_t *context)
{
    follow_calls(context);
    struct search search = {.pc = pc_of(context)};
    _Unwind_Backtrace(visit_frame, &search);
    if (!depth || memcmp(&search.found, &callers[depth - 1], sizeof search.found) != 0)
        fail("unwinding from offset %#zx gives the wrong state",
             (size_t)(search.pc - (uintptr_t)image.base));
    num_steps++;
}

static void on_trap(int number, siginfo_t *info, void *user)
{
    (void)number, (void)info;
    mcontext_t *context = &((ucontext_t *)user)->uc_mcontext;
    if (holds(image.text, (const void *)pc_of(context)))
        check_step(context);
    prepare_step(context);
}

static void report(void)
{
    (void)fprintf(stderr, "%zu steps\n", num_steps);
}

void start_stepping(void)
{
    static char stack[1 << 18];
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    if (sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) != 0 ||
        sigaction(SIGTRAP, &action, NULL) != 0 || atexit(report) != 0)
        fail("cannot catch traps");
    start_traps();
}
