"""Checks of Windows' frames: unwind tables, stack probes, exceptions and longjmp."""

import re
from dataclasses import replace
from pathlib import Path

import landings
from frames import APART, SHAPES, ZEROS, Shape, table_of, variants
from harness.process import Failure, Inapplicable, attempt, expect_output, run
from macho import expect_equal, written
from objects import both_objects, object_of

TESTS = Path(__file__).resolve().parents[1]
# The unwind codes change their form at 128 bytes, 512 KiB and 1 MiB.
ALL_SHAPES = [*SHAPES, *(Shape(slot=n) for n in (64, 72, 80, 88, 96, 500000, 600000, 1100000))]


def crowded(name, count, middle, end="ret %x"):
    """It keeps `count` values of each class across `middle`."""
    values = range(count)
    return "\n".join(
        [
            f"export function l ${name}(l %x) {{\n@start",
            *(f"%i{i} =l volatile loadl $zeros\n%f{i} =d volatile loadd $zeros" for i in values),
            middle,
            *(f"volatile storel %i{i}, $zeros\nvolatile stored %f{i}, $zeros" for i in values),
            f"{end}\n}}\n",
        ]
    )


def frames_of_every_kind():
    """Their IL, and the table $functions. Each takes 1, and may call $innermost."""
    call = "%x =l call $innermost(l %x)"
    middles = ["", call, f"%p =l alloc16 %x\n{call}", "%p =l alloc8 1100000\n%x =l and %p, %x"]
    ends = ["ret %x", "tail $innermost(l %x)", "%to =l volatile loadl $onward\ntail %to(l %x)"]
    kinds = [(n, middle, end) for n in (0, 1, 6, 20) for middle in middles for end in ends]
    kinds = [kind for kind in kinds if "alloc" not in kind[1] or "tail" not in kind[2]]
    functions = [shape.function(f"f{i}", "innermost") for i, shape in enumerate(ALL_SHAPES)]
    functions += [crowded(f"f{i}", *kind) for i, kind in enumerate(kinds, len(functions))]
    names = [f"f{i}" for i in range(len(functions))]
    return f"{ZEROS}data $onward = {{ l $innermost }}\n{''.join(functions)}{table_of(names)}"


def apart(backend):
    return replace(backend, options=(*backend.options, APART))


# ---- Unwind tables ------------------------------------------------------------------------------

CALL_EACH = """
extern long long (*functions[])(long long);
long long innermost(long long x) { return x; }
int main(void) { for (int i = 0; functions[i]; i++) functions[i](1); }
"""


def stepping(backend, folder):
    """What to link with, to have a program stepped."""
    path = folder / "stepping.o"
    if not path.exists():
        backend.target.compile_c(TESTS / "windows" / "stepping.c", path, ["-O1"])
    return [path, "-Wl,--wrap=main"]


def expect_unwinding(command, expected):
    output, _, report = run(command).rpartition("\n")
    expect_equal("the output", output, expected)
    if int(report.split()[0]) < 10:
        raise Failure(f"only {report}")


def every_frame_unwinds_at_each_instruction(backend, folder):
    linked = [written(folder, "driver.c", CALL_EACH), *stepping(backend, folder)]
    source = written(folder, "frames.ssa", frames_of_every_kind())
    for variant in variants(apart(backend), "", "-O2"):
        expect_unwinding(variant.build([source], folder, linked), "")


def stepping_notices_a_wrong_table(backend, folder):
    if backend.form != "asm":
        raise Inapplicable("it damages assembly")
    il = ZEROS + crowded("f", 6, "%x =l call $innermost(l %x)") + table_of(["f"])
    [path] = backend.compile([written(folder, "frame.ssa", il)], folder)
    text = path.read_text()
    linked = [path, written(folder, "driver.c", CALL_EACH), *stepping(backend, folder)]
    for right, wrong in ("pushreg %rsi", "pushreg %rdi"), ("savexmm %xmm7", "savexmm %xmm15"):
        path.write_text(text.replace(right, wrong))
        said = attempt(backend.link(linked, folder)).stdout
        if "the unwinder is wrong" not in said:
            raise Failure(f"with {wrong}: {said}")


def check_stepped(source, expected, backend, folder):
    expect_unwinding(backend.build([source], folder, stepping(backend, folder)), expected)


def check_random_unwinding(oracle, seeds, backend, folder):
    """One seed at a time, since only the start of a run is stepped."""
    for seed in seeds:
        source = written(folder, f"seed-{seed}.ssa", oracle.ask("print", [seed]))
        check_stepped(source, oracle.ask("expect", [seed]), backend, folder)


def llvm_reads_the_assembler_s_tables(backend, folder):
    def tables(path):
        result = attempt(["llvm-readobj", "--unwind", path])
        expect_equal("llvm-readobj's complaints", (result.returncode, result.stderr), (0, ""))
        return re.findall(r"UnwindInfo \{.*?\n    \}", result.stdout, re.DOTALL)

    paths = both_objects(apart(backend), folder, frames_of_every_kind() + landings.CATCHING)
    # LLVM takes the long form for a vector's offset sooner than it must.
    chance = r"\(0x\w+\)" + r"|_FAR|UnwindCodeCount.*" * backend.target.uses_llvm
    assembled, direct = ([re.sub(chance, "", each) for each in tables(path)] for path in paths)
    expect_equal("the number of tables", len(direct), max(len(assembled), len(ALL_SHAPES)))
    for ours, theirs in zip(direct, assembled, strict=True):
        expect_equal("a table", ours, theirs)


# ---- The stack ----------------------------------------------------------------------------------

LEAPING = """
    .globl functions
leap: testq %rax, -8192(%rsp); ret
functions: .quad leap, 0
"""


def no_guard_page_is_skipped(backend, folder):
    """Each frame calls one that adds to what it has left untouched."""
    shapes = [*SHAPES, *(Shape(slot=n) for n in range(4000, 4100, 16)), Shape(slot=40000)]
    names = [f"f{i}" for i in range(len(shapes))]
    il = ZEROS + Shape(slot=4020).function("inner", "innermost") + table_of(names)
    il += "".join(shape.function(name, "inner") for name, shape in zip(names, shapes, strict=True))
    driver = backend.target.compile_c(TESTS / "windows" / "growing.c", folder / "growing.o")
    path = object_of(apart(backend), folder, il)
    expect_output(backend.link([driver, path], folder), "done\n")
    leaping = backend.target.link([driver, written(folder, "leap.s", LEAPING)], folder / "leap")
    if "done" in attempt(leaping).stdout:
        raise Failure("the test cannot tell that a page is skipped")


# ---- Leaving many frames at once ----------------------------------------------------------------

LEAVING = r"""
#include <csetjmp>
#include <cstdint>
#include <cstdio>
extern "C" int64_t (*functions[])(int64_t);
static std::jmp_buf back;
static bool jumps;
static volatile int64_t zero;
extern "C" int64_t innermost(int64_t) {
    if (jumps) std::longjmp(back, 1);
    throw 1;
}
__attribute__((noinline)) static void attempt(int i) {
    if (!jumps) functions[i](1);
    else if (!setjmp(back)) functions[i](1);
}
__attribute__((noinline)) static int is_caught(int i) {
    try { attempt(i); } catch (int n) { return n; }
    return 0;
}
#define EACH(F) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10)
#define KEEP(n) int64_t i##n = zero + n; double d##n = zero + n;
#define CHECK(n) if (i##n != n || d##n != n) std::printf("function %d lost value %d\n", i, n);
int main() {
    int caught = 0;
    for (int i = 0; functions[i]; i++) {
        EACH(KEEP)
        jumps = false, caught += is_caught(i);
        jumps = true, caught += is_caught(i);
        EACH(CHECK)
    }
    std::printf("%d", caught);
}
"""


def with_cxx(backend, folder, text):
    """What to link with. Whoever links, g++ compiles."""
    source, path = written(folder, "host.cc", text), folder / "host.o"
    run([backend.target.tool("g++"), "-O1", "-c", "-o", path, source])
    return [path, "-lstdc++"]


def exceptions_and_longjmp_pass_through(backend, folder):
    il = frames_of_every_kind()
    calling = sum("$innermost(" in text or "%to(" in text for text in il.split("function"))
    source = written(folder, "frames.ssa", il)
    linked = with_cxx(backend, folder, LEAVING)
    expect_output(apart(backend).build([source], folder, linked), str(calling))


def setjmp_is_known_by_each_name(backend, folder):
    """No one C library has them all, so the test supplies each."""
    program = TESTS / "e2e" / "programs" / "setjmp.ssa"
    for name in "_setjmpex", "__intrinsic_setjmp", "__intrinsic_setjmpex":
        source = written(folder, "jumps.ssa", program.read_text().replace("$_setjmp", f"${name}"))
        stub = written(folder, "stub.s", f".globl {name}\n{name}: jmp _setjmp\n")
        command = backend.build([source], folder, [stub])
        expect_output(command, program.with_suffix(".out").read_text())


def cxx_throws_and_catches(backend, folder):
    source = written(folder, "both.ssa", landings.CLEANING + landings.CATCHING)
    linked = with_cxx(
        backend, folder, landings.CXX.replace("long", "long long").replace("%l", "%ll")
    )
    for options in [], ["-Wl,--gc-sections"]:
        expect_output(backend.build([source], folder, linked + options), landings.CXX_OUTPUT)


CHECKS = [
    every_frame_unwinds_at_each_instruction,
    stepping_notices_a_wrong_table,
    llvm_reads_the_assembler_s_tables,
    no_guard_page_is_skipped,
    exceptions_and_longjmp_pass_through,
    setjmp_is_known_by_each_name,
    cxx_throws_and_catches,
]
