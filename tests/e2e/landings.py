"""Linked programs whose calls have landing blocks: with C++, with threads, and at random."""

import shutil
from dataclasses import replace

from collectors import ROOT, run_time
from harness.process import Failure, Inapplicable, Unavailable, expect_output, run


def run_times(backend, folder):
    """Those of tests/collector and tests/exceptions."""
    collector, output = run_time(backend, folder), folder / "exceptions.o"
    source = ROOT / "tests" / "exceptions" / "runtime.c"
    return (collector, backend.target.compile_c(source, output, ["-fasynchronous-unwind-tables"]))


def check_random(oracle, seeds, backend, folder):
    throwing = replace(oracle, kind=("throwing",), linked=run_times(backend, folder))
    throwing.check(seeds, backend, folder)


CLEANING = """export section ".text.cleaning" function l $cleaning(l %action, l %n) {
@start
	personality $__gcc_personality_v0
	%kept =l mul %n, 10
	%n =l call %action(l %n)
	unwind @next, @landing
@next
	ret %n
@landing
	%kept =l add %kept, %n
	call $note(l %kept)
	%exception =l exception
	call $_Unwind_Resume(l %exception)
	hlt
}
"""
CATCHING = """export function l $catching(l %action, l %n) {
@start
	personality $__gxx_personality_v0
	call %action(l 0)
	call $cleaning(l %action, l %n)
	unwind @again, @landing, $_ZTIi, $_ZTISt9exception
@again
	%n =l add %n, 10
	call %action(l %n)
	unwind @done, @landing, $_ZTIi, 0
@done
	ret 0
@landing
	%exception =l exception
	%which =w selector
	jnz %which, @caught, @onward
@onward
	call $note(l -1)
	call $_Unwind_Resume(l %exception)
	hlt
@caught
	%object =l call $__cxa_begin_catch(l %exception)
	%result =l extuw %which
	%is_int =w ceqw %which, 1
	jnz %is_int, @int, @end
@int
	%result =l loadsw %object
@end
	call $__cxa_end_catch()
	ret %result
}
export function $ignoring(l %action) {
@start
	personality $__gxx_personality_v0
	call %action(l 1)
	unwind @done, @landing, 0
@landing
@done
	ret
}
"""
CXX = r"""
#include <cstdio>
#include <stdexcept>
extern "C" long catching(long (*)(long), long);
extern "C" void ignoring(long (*)(long));
extern "C" void note(long n) { std::printf("<%ld>", n); }
static long action(long n) {
    if (n == 1 || n == 14) throw int(70 + n);
    if (n == 2) throw std::runtime_error("derived");
    if (n == 3 || n == 15) throw 2.5;
    return n;
}
int main() {
    for (long n = 1; n <= 6; n++) {
        try { std::printf("%ld ", catching(action, n)); }
        catch (double d) { std::printf("%g ", d); }
    }
    try { catching([](long) -> long { throw 'x'; }, 0); }
    catch (char c) { std::putchar(c); }
    ignoring(action);
}
"""
CXX_OUTPUT = "<11>71 <22>2 <33><-1>2.5 84 2 0 x"


def cxx_throws_and_catches(backend, folder):
    """By type, by base class and by any; through a call with no landing block; by each linker."""
    if not backend.target.native or backend.form == "run":
        raise Inapplicable("it needs the host's g++")
    if not shutil.which("g++"):
        raise Unavailable("g++ is not installed")
    source, host = folder / "both.ssa", folder / "host.o"
    source.write_text(CLEANING + CATCHING)
    (folder / "host.cc").write_text(CXX)
    run(["g++", "-c", "-o", host, folder / "host.cc"])
    compiled, library = backend.compile([source], folder), folder / "library.so"
    backend.target.link(["-shared", "-Wl,-z,text,--fatal-warnings", *compiled], library)
    for inputs in ([*compiled, "-Wl,--gc-sections"], [*compiled, "-fuse-ld=lld"], [library]):
        program = backend.link([host, *inputs, "-lstdc++"], folder)
        expect_output(program, CXX_OUTPUT)


THREADS = r"""
#include <pthread.h>
#include <stdio.h>
long cleaning(long (*)(long), long);
void note(long n) { printf("<%ld>", n); }
static long action(long n) {
    if (n == 1) pthread_exit(0);
    if (n == 2) { pthread_cancel(pthread_self()); pthread_testcancel(); }
    return n;
}
static long nested(long n) { return cleaning(action, n - 3); }
static void *start(void *n) { return (void *)cleaning(nested, (long)n); }
int main(void) {
    for (long n = 3; n < 6; n++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, 0, start, (void *)n);
        pthread_join(thread, &result);
        printf("%d ", result == PTHREAD_CANCELED);
    }
}
"""


def a_thread_that_ends_runs_clean_ups(backend, folder):
    (folder / "cleaning.ssa").write_text(CLEANING)
    (folder / "threads.c").write_text(THREADS)
    linked = ["-fasynchronous-unwind-tables", folder / "threads.c"]
    program = backend.build([folder / "cleaning.ssa"], folder, linked)
    expect_output(program, "0 <11><44>0 <22><55>1 ")


def a_pad_is_marked_for_indirect_jumps(backend, folder):
    mark = {"amd64_sysv": "endbr64", "arm64": "bti\tj"}.get(backend.target.name)
    if not mark or backend.form != "asm" or "--profile-generate" in backend.options:
        raise Inapplicable("it runs nothing, and reads the assembly of a target with such marks")
    (folder / "cleaning.ssa").write_text(CLEANING)
    text = backend.compile([folder / "cleaning.ssa"], folder)[0].read_text()
    lengths = [line.split()[1] for line in text.splitlines() if line.startswith("\t.long .L")]
    pad = lengths[5].split("-")[0]  # the third field of the second site
    code = text.split(f"\n{pad}:\n")[1].splitlines()
    first = next(line for line in code if not line.startswith("\t.cfi"))
    if first.split() != mark.split():
        raise Failure(f"the pad starts with {first!r}")


CHECKS = [
    cxx_throws_and_catches,
    a_thread_that_ends_runs_clean_ups,
    a_pad_is_marked_for_indirect_jumps,
]
