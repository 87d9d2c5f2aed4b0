"""Checks of what frames owe to others: guards, frame walkers, debuggers and the dynamic linker."""

import re
import shutil
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from harness.process import Failure, Inapplicable, Unavailable, attempt, expect_output, run
from objects import object_of


class Shape(NamedTuple):
    """A kind of frame, by the bytes of each of its parts."""

    slot: int = 0
    dynamic: int = 0
    outgoing: int = 0
    align: int = 0  # of an aggregate argument of that size
    exits_early: bool = False

    @property
    def most_bytes(self):
        return self.slot + self.dynamic + self.outgoing + 3 * self.align + 256

    def function(self, name, callee, linkage="export"):
        """It passes on its nonzero %x, and keeps two values across the call."""
        words = ", l %x" * (self.outgoing // 8)
        whole = f", :{name} $zeros" * bool(self.align)
        return f"""type :{name} = align {self.align or 1} {{ l }}
            {linkage} function l ${name}(l %x) {{
            @start
                %slot =l {f"alloc8 {self.slot}" if self.slot else "copy 0"}
                {"jnz %x, @work, @early" if self.exits_early else "jmp @work"}
            @early
                ret 0
            @work
                %size =l mul %x, {self.dynamic}
                %room =l {"alloc16 %size" if self.dynamic else "copy 0"}
                %f =d sltof %x
                %result =l call ${callee}(l %x, l %slot, l %room{words}{whole})
                %one =l dtosi %f
                %result =l mul %result, %one
                %result =l add %result, %x
                ret %result
            }}
        """


# The sizes lie on both sides of those at which some target starts to probe.
SHAPES = [
    *(Shape(slot=n) for n in (0, 1000, 2000, 2040, 4060, 4090, 4100, 9000)),
    *(Shape(slot=n, exits_early=True) for n in (0, 600, 2000, 9000)),
    *(Shape(slot=n, dynamic=m) for n, m in product((0, 4000, 9000), (16, 4090, 9000))),
    *(Shape(slot=n, outgoing=m) for n, m in product((0, 1000), (1000, 5000))),
    *(Shape(align=n) for n in (64, 2048, 8192)),
    Shape(slot=3000, align=1024),
    Shape(dynamic=100, outgoing=3000, align=4096),
    Shape(outgoing=1000, exits_early=True),
]
ZEROS = "data $zeros = align 8192 { z 8192 }\n"
APART = "--disable=inline"


def table_of(names):
    return f"export data $functions = {{ {''.join(f'l ${name}, ' for name in names)} l 0 }}\n"


def build(backend, folder, il, c, *options):
    driver = folder / "driver.c"
    driver.write_text(c)
    path = object_of(replace(backend, options=(*backend.options, APART)), folder, il)
    return backend.link([driver, path, *options], folder)


def variants(backend, *choices):
    return [replace(backend, options=(*backend.options, *choice.split())) for choice in choices]


# ---- The stack ----------------------------------------------------------------------------------

GUARDED = r"""
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>
enum { GUARD = 4096, ROOM = 1 << 16 };
extern long (*functions[])(long);
static long (*function)(long), argument = 1;
static sigjmp_buf back;
static char *fault;
long innermost(long x) { return x; }
static void body(void) { function(argument); siglongjmp(back, 1); }
static void on_fault(int number, siginfo_t *info, void *context) {
    fault = info->si_addr;
    siglongjmp(back, 1);
}
/* Nothing is mapped on either side of the stack. Returns whether it was large enough. */
static int fits(char *bottom, long size, int which) {
    static ucontext_t context;
    fault = NULL;
    if (!sigsetjmp(back, 0)) {
        getcontext(&context);
        context.uc_stack = (stack_t){.ss_sp = bottom, .ss_size = size};
        makecontext(&context, body, 0);
        setcontext(&context);
    }
    if (fault && (fault < bottom - GUARD || fault >= bottom))
        printf("function %d, %ld bytes: touched offset %ld\n", which, size, fault - bottom);
    return !fault;
}
int main(void) {
    static char spare[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
    int flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = flags}, NULL);
    char *bottom = mmap(NULL, 3 * ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + ROOM;
    mprotect(bottom, ROOM, PROT_READ | PROT_WRITE);
    for (int i = 0; functions[i]; i++) {
        function = functions[i];
        argument = 1;
        long size = 64;
        while (size < ROOM && !fits(bottom, size, i))
            size += 48;
        if (size > most_bytes[i] || !fits(bottom, ROOM, i))
            printf("function %d needs %ld bytes\n", i, size);
        argument = 1L << 48;
        if (is_dynamic[i] && fits(bottom, ROOM, i))
            printf("function %d was given more than the address space\n", i);
    }
    puts("done");
}
"""


def guards_are_never_skipped(backend, folder):
    """Each frame calls one that adds to what it has left untouched, on stacks of many sizes."""
    inner = Shape(slot=2000)
    names = [f"f{i}" for i in range(len(SHAPES))]
    il = ZEROS + inner.function("inner", "innermost") + table_of(names)
    il += "".join(shape.function(name, "inner") for name, shape in zip(names, SHAPES, strict=True))
    most = ", ".join(str(shape.most_bytes + inner.most_bytes + 512) for shape in SHAPES)
    dynamic = ", ".join(str(shape.dynamic) for shape in SHAPES)
    c = f"static const long most_bytes[] = {{{most}}}, is_dynamic[] = {{{dynamic}}};{GUARDED}"
    for variant in variants(backend, "", "--omit-frame-pointer"):
        expect_output(build(variant, folder, il, c, "-Wl,-z,now"), "done\n")


TRACED_START = 0x10000000
CALL_EACH = """
extern long (*functions[])(long);
long innermost(long x) { return x; }
int main(void) { for (int i = 0; functions[i]; i++) functions[i](1); }
"""


def the_stack_pointer_stays_in_its_frame(backend, folder):
    """A signal may come at any instruction, so an emulator shows the registers at each."""
    qemu = f"qemu-{backend.target.machine}"
    if not shutil.which(qemu):
        raise Unavailable(f"{qemu} is not installed")
    shapes = [shape for shape in SHAPES if not shape.outgoing and not shape.align]
    names = [f"f{i}" for i in range(len(shapes))]
    il = table_of(names)
    for name, shape in zip(names, shapes, strict=True):
        il += shape.function(name, "innermost", 'section ".traced" "ax"')
    placed = f"-Wl,--section-start=.traced={TRACED_START:#x}"
    program = build(backend, folder, il, CALL_EACH, "-static", placed)[-1]
    log = folder / "log"
    stepping = "-one-insn-per-tb" if "-one-insn" in attempt([qemu, "-h"]).stdout else "-singlestep"
    traced = f"{TRACED_START:#x}+0x100000"
    run([qemu, stepping, "-d", "cpu,nochain", "-dfilter", traced, "-D", log, program])

    values = [int(n, 16) for n in re.findall(r"(?:SP=|/sp +)(\w{16})", log.read_text())]
    depths = "".join(f"{values[0] - value} " for value in values)
    calls = [[int(n) for n in call.split()] for call in re.split(r"\b(?:0 )+", depths) if call]
    if len(calls) != len(shapes):
        raise Failure(f"the log shows {len(calls)} frames")
    for shape, call in zip(shapes, calls, strict=True):
        if min(call) < 0 or max(call) > shape.most_bytes:
            raise Failure(f"{shape}: the stack pointer goes from {min(call)} to {max(call)} down")


# ---- Frame records ------------------------------------------------------------------------------

WALKER = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>
#if defined __x86_64__
#define FRAME(context) (context).gregs[REG_RBP]
#elif defined __aarch64__
#define FRAME(context) (context).regs[29]
#else
#define FRAME(context) (context).__gregs[8]
#endif
long f0(long);
static void on_fault(int number, siginfo_t *info, void *context) {
    Dl_info caller;
    void **record = (void **)FRAME(((ucontext_t *)context)->uc_mcontext) + RECORD;
    for (; dladdr(record[1], &caller) && strcmp(caller.dli_sname, "main"); ) {
        printf("%s ", caller.dli_sname);
        record = (void **)record[0] + RECORD;
    }
    fflush(stdout);
    _exit(0);
}
int main(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, 0);
    return f0(1) + 1;
}
"""


def crashing_leaf(num_values, slot=8):
    """It faults with so many values live."""
    values = range(num_values)
    return "\n".join(
        [
            "export function l $crash(l %x, l %p, l %q) {\n@start",
            f"%slot =l alloc8 {slot}\n%at =l add %slot, %x\nstoreb 0, %at",
            *(f"%a{i} =l add $zeros, {8 * i}\n%v{i} =l loadl %a{i}" for i in values),
            "storel %slot, %x",
            *(f"storel %v{i}, %x\n%x =l add %x, %v{i}" for i in values),
            "ret %x\n}\n",
        ]
    )


# It faults on a path that calls nothing.
CRASHING_CALLER = """export function l $crash(l %x) {
@start
    %y =l loadl %x
    jnz %y, @more, @done
@more
    %y =l call $f0(l %y)
    %y =l add %y, %x
@done
    ret %y
}
"""


def chain_of(shapes, crash):
    """The IL in which each shape calls the next, and the callers of `crash` from the innermost."""
    names = [f"f{i}" for i in range(len(shapes))]
    calls = zip(shapes, names, [*names[1:], "crash"], strict=True)
    il = "".join(shape.function(name, callee) for shape, name, callee in calls)
    return f"export {ZEROS}{il}{crash}", names[::-1]


def expect_chain(backend, folder, il, names, record=0):
    """`record` is where a frame pointer's record starts, in words."""
    command = build(backend, folder, il, WALKER, "-rdynamic", f"-DRECORD={record}")
    expect_output(command, "".join(f"{name} " for name in names))


def a_signal_handler_walks_every_frame(backend, folder):
    """A leaf leaves the frame register alone, unless it is on x86-64 and moves %rsp."""
    record = -2 if backend.target.name == "rv64" else 0
    is_amd64 = backend.target.name == "amd64_sysv"
    il, names = chain_of(SHAPES, crashing_leaf(12 if is_amd64 else 40))
    expect_chain(backend, folder, il, names if is_amd64 else names[1:], record)
    expect_chain(*variants(backend, "--assume=libc"), folder, il, names[1:], record)
    il, names = chain_of(SHAPES, CRASHING_CALLER)
    for variant in variants(backend, "", "-O0", "-O2 --keep-frame-pointer"):
        expect_chain(variant, folder, il, names, record)


def a_crash_reporter_sees_what_it_does_with_qbe(backend, folder):
    """There a frame pointer points at its record, and only on x86-64 has a leaf none."""
    il, names = chain_of(SHAPES, crashing_leaf(40, slot=5000))
    skipped = backend.target.name == "amd64_sysv"
    expect_chain(backend, folder, f'dbgfile "x"\n{il}', names[skipped:])
    il, names = chain_of(SHAPES, CRASHING_CALLER)
    expect_chain(backend, folder, f'dbgfile "x"\n{il}', names)


# Leaves that might be tempted: with conversions, with variadics, and with a tail call.
BUSY_LEAVES = """
export function l $convert(l %x, d %y) {
@start
    %a =d ultof %x
    %b =l dtoui %y
    %c =s cast %b
    %d =l cast %a
    %e =l stoui %c
    %r =l add %d, %e
    ret %r
}
export function l $variadic(l %x, ...) {
@start
    %list =l alloc8 32
    vastart %list
    %r =l vaarg %list
    ret %r
}
export function l $swap(l %a, l %b, l %c, l %d, l %e, l %f, l %g, l %h, l %i, l %j) {
@start
    %r =l call $other(l %b, l %a, l %d, l %c, l %f, l %e, l %h, l %g, l %j, l %i)
    ret %r
}
"""
# On AArch64, `!` moves the stack pointer first. A probe's limit, in %r11, is not an access.
BELOW_THE_STACK = r".*(?:-\d+\((?:%rsp|sp)\b(?!\), %r11)|\[sp, #-\d+\](?!!)).*"


def nothing_lies_below_the_stack_pointer(backend, folder):
    """Unless `libc` is promised, an interrupt may use the same stack."""
    source = folder / "leaves.ssa"
    leaves = [crashing_leaf(n, slot) for n, slot in ((1, 8), (12, 8), (12, 128), (40, 5000))]
    choices = ("", "-O0", "--regs=4", "-O2 --assume=none")
    for start, leaf, choice in product(("", 'dbgfile "x"\n'), leaves, choices):
        source.write_text(start + chain_of(SHAPES, leaf)[0] + BUSY_LEAVES)
        text = run([backend.path, "-t", backend.target.name, *choice.split(), source])
        if found := re.findall(BELOW_THE_STACK, text):
            raise Failure(f"with {choice!r}: {found}")


START = "export function $_start() {\n@start\ncall $f0(l 1)\nhlt\n}\n"


def gdb_unwinds_without_unwind_data(backend, folder):
    if not backend.target.native:
        raise Inapplicable("it runs on the host")
    if not shutil.which("gdb"):
        raise Unavailable("gdb is not installed")
    script, program = folder / "script", folder / "program"
    script.write_text("SECTIONS { . = 0x400000; .text : { *(.text) } /DISCARD/ : { *(.eh*) } }")
    for crash in (crashing_leaf(12), crashing_leaf(40, slot=5000), CRASHING_CALLER):
        il, names = chain_of(SHAPES, crash)
        path = object_of(replace(backend, options=(*backend.options, APART)), folder, il + START)
        run(["ld", "-T", script, "-e", "_start", "-o", program, path])
        result = attempt(["gdb", "-nx", "-batch", "-ex=run", "-ex=backtrace", program])
        if "ptrace" in result.stderr:
            raise Unavailable("gdb may not trace programs here")
        frames = re.findall(r"^#\d+ .*?(\w+) \(\)", result.stdout, re.MULTILINE)
        if frames[: len(names) + 2] != ["crash", *names, "_start"]:
            raise Failure(f"wrong backtrace:\n{result.stdout}{result.stderr}")


# ---- Landing pads -------------------------------------------------------------------------------

# With an argument, it ends in a call of code that has no pad.
GUARDED_RUNTIME = """
    .globl _start, setjmp, longjmp
_start:  bti c; bl work; ldr x1, [sp]; cmp x1, 1; b.eq 1f; adr x1, 1f; blr x1
1:  mov x8, 93; svc 0
setjmp:  mov x1, sp; stp x29, x30, [x0]; str x1, [x0, 16]; mov x0, 0; ret
longjmp: ldp x29, x30, [x0]; ldr x1, [x0, 16]; mov sp, x1; mov x0, 1; br x30
"""


def indirect_program(far_section):
    cases = range(8)
    tests = "".join(f"%c =w ceqw %x, {i}\njnz %c, @c{i}, @t{i}\n@t{i}\n" for i in cases)
    bodies = "".join(f"@c{i}\n%r =w call $last(w {i * i})\nret %r\n" for i in cases)
    return f"""
        export data $pointers = {{ l $choose, l 0 }}
        data $buffer = {{ z 32 }}
        {far_section} function w $last(w %x) {{\n@start\n%f =l loadl $cell
            %r =w call %f(w %x)\nret %r\n}}
        function w $by_code(w %x) {{\n@start\n%r =w add %x, 1\nret %r\n}}
        export data $cell = {{ l 0 }}
        function w $choose(w %x) {{\n@start\n{tests}ret 0\n{bodies}}}
        export function w $work() {{
        @start
            %again =w call $setjmp(l $buffer)
            jnz %again, @second, @first
        @first
            storel $by_code, $cell
            call $longjmp(l $buffer)
            hlt
        @second
            %f =l loadl $pointers
            %r =w call %f(w 6)
            ret %r
        }}
    """


def indirect_jumps_land_on_pads(backend, folder):
    """Through pointers, a jump table, a tail call, longjmp and a linker's veneer."""
    if backend.target.name != "arm64" or backend.target.native:
        raise Inapplicable("only qemu-aarch64 is sure to enforce them")
    runtime, program = folder / "runtime.s", folder / "program"
    runtime.write_text(GUARDED_RUNTIME)
    link = [backend.target.tool("gcc"), "-nostdlib", "-static", "-Wl,-z,force-bti", "-o", program]
    for variant, far in product(variants(backend, "", "-O2"), ("", 'section ".far" "ax"')):
        variant_apart = replace(variant, options=(*variant.options, APART))
        path = object_of(variant_apart, folder, indirect_program(far))
        run([*link, "-Wl,--section-start=.far=0x40000000", runtime, path])
        command = ["qemu-aarch64", "-cpu", "max", program]
        result = attempt(command, cwd=folder)
        if result.returncode != 6 * 6 + 1:
            raise Failure(f"{variant} {far}: status {result.returncode}\n{result.stderr}")
    if attempt([*command, "stray"], cwd=folder).returncode >= 0:
        raise Unavailable("this emulator does not enforce them")


# ---- Calls --------------------------------------------------------------------------------------

LIBRARY = """
export function w $hook(w %n) {
@start
    jnz %n, @again, @done
@again
    %r =w call extern $hook(w 0)
    ret %r
@done
    ret 1
}
export function w $"last call"() {\n@start\n%r =w call extern $"a.hook"()\nret %r\n}
export function w $"a.hook"() {\n@start\nret 1\n}
export function w $sometimes(w %x) {
@start
    jnz %x, @call, @done
@call
    %r =w call $hook(w 0)
    ret %r
@done
    ret 0
}
export function l $address() {\n@start\nret $hook\n}
"""
OVERRIDER = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
int sometimes(int), (*address(void))(int), other(void) __asm__("a.hook");
int hook(int n) { return 2; }
int other(void) { return 3; }
int main(void) {
    int (*own)(int) = dlsym(RTLD_NEXT, "hook"), (*last)(void) = dlsym(RTLD_NEXT, "last call");
    printf("%d %d %d %d", own(1), last(), sometimes(1), address() == hook);
}
"""


def a_library_calls_what_overrides_it(backend, folder):
    library, driver = folder / "libhooks.so", folder / "driver.c"
    driver.write_text(OVERRIDER)
    for variant in variants(backend, "", "-O0", "-O2 --assume=none"):
        path = object_of(variant, folder, LIBRARY)
        run([backend.target.tool("gcc"), "-shared", "-o", library, path])
        expect_output(backend.link([driver, library], folder), "2 3 2 1")


FORWARDER = """
export function $forward(d %named, l %count, ...) {
@start
    %list =l alloc8 32
    jnz %count, @some, @none
@some
    call $disturb(d %named)
    vastart %list
    call $consume(l %count, l %list)
@none
    ret
}
"""
WIDE_ARGUMENTS = r"""
#include <stdarg.h>
#include <stdio.h>
typedef int Vector __attribute__((vector_size(16)));
void forward(double, long, ...);
void disturb(double x) { printf("%g", x); }
#ifdef __x86_64__
#define LIST(pointer) pointer
void consume(long count, va_list list) {
#else
#define LIST(pointer) *pointer
void consume(long count, va_list *list) {
#endif
    while (count--) {
        Vector v = va_arg(LIST(list), Vector);
        printf(" %d%d%d%d", v[0], v[1], v[2], v[3]);
    }
}
#define V(n) (Vector){n, 1, 2, n}
int main(void) { forward(0.5, 9, V(1), V(2), V(3), V(4), V(5), V(6), V(7), V(8), V(9)); }
"""


def a_list_holds_whole_vectors(backend, folder):
    expected = "0.5" + "".join(f" {n}12{n}" for n in range(1, 10))
    for variant in variants(backend, "", "-O0 --allocator=stack", "-O2"):
        expect_output(build(variant, folder, FORWARDER, WIDE_ARGUMENTS), expected)


CHECKS = [
    guards_are_never_skipped,
    the_stack_pointer_stays_in_its_frame,
    a_signal_handler_walks_every_frame,
    a_crash_reporter_sees_what_it_does_with_qbe,
    nothing_lies_below_the_stack_pointer,
    gdb_unwinds_without_unwind_data,
    indirect_jumps_land_on_pads,
    a_library_calls_what_overrides_it,
    a_list_holds_whole_vectors,
]
