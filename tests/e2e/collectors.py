"""Linked programs under the collector of tests/collector, which moves all objects at each call."""

from dataclasses import replace
from pathlib import Path

from harness.process import Inapplicable, expect_output

ROOT = Path(__file__).resolve().parents[2]
RUN_TIME = ROOT / "tests" / "collector" / "runtime.c"


def run_time(backend, folder, *options):
    """The collector, as an object. It has no frame pointer but what PHIAL_CALLER() asks for."""
    if backend.form == "run":
        raise Inapplicable("it needs a linker")
    flags = ["-O2", "-fomit-frame-pointer", f"-I{ROOT / 'include'}", *options]
    return backend.target.compile_c(RUN_TIME, folder / "runtime.o", flags)


def check_random(oracle, seeds, backend, folder):
    collected = replace(oracle, kind=("collected",), linked=(run_time(backend, folder),))
    collected.check(seeds, backend, folder)


def wrapping(name, callee, section=""):
    """A function that adds its object's number to what `callee` returns, after collections."""
    return f"""export {section} function l ${name}(r %argument) {{
@start
	%own =r safepoint call $gc_new(l 11, r %argument, r 0)
	%inner =l safepoint call {callee}
	%field =l add %own, 8
	%same =r loadl %field
	%number =l loadl %same
	%other =l loadl %argument
	%sum =l add %inner, %number
	%sum =l add %sum, %other
	ret %sum
}}
"""


# $third is called back from C. Its result is odd, as the run time takes it for a reference.
FIRST = (
    wrapping("first", "$second(r %own)", 'section ".text.late"')
    + wrapping("third", "$fourth(r %own)")
    + wrapping("unused", "$fourth(r %own)", 'section ".text.unused"')
    + """data $format = { b "%ld", b 0 }
export function w $main() {
@start
	%object =r safepoint call $gc_new(l 1001, r 0, r 0)
	%sum =l safepoint call $first(r %object)
	%number =l loadl %object
	call $printf(l $format, ..., l %sum)
	call $printf(l $format, ..., l %number)
	ret 0
}
"""
)
SECOND = (
    wrapping("second", "$gc_call(l extern $third, r %own)")
    + """export function l $fourth(r %object) {
@start
	guard 0, 2, $gc_exit(r %object)
	ret 0
}
"""
)


def expected_sum():
    fourth = 2 * (2 * 1000003 + 11 + 4) + 1
    return f"{fourth + 2 * 22 + 2 * 1001}1001"


def maps_survive_linking(backend, folder):
    """Several objects and sections, a frame of C in between, and a linker that drops sections."""
    backend.target.need_linux("linkers")
    sources = [folder / "first.ssa", folder / "second.ssa"]
    for source, text in zip(sources, (FIRST, SECOND), strict=True):
        source.write_text(text)
    inputs = [*backend.compile(sources, folder), run_time(backend, folder, "-fPIC")]
    ways = [["-Wl,--gc-sections", "-Wl,-z,start-stop-gc"], ["-static"]]
    if backend.target.native:
        ways.append(["-fuse-ld=lld", "-Wl,--gc-sections"])
    for options in ways:
        expect_output(backend.link([*inputs, *options], folder), expected_sum())
    library = folder / "library.so"
    backend.target.link(["-shared", *inputs], library)
    expect_output(backend.link([library], folder), expected_sum())


LEAF_HANDLER = r"""
#include <phial/maps.h>
#include <stdio.h>
static phial_frame seen;
/* It calls nothing, so its frame is the least that a compiler makes. */
long handler(void) { seen = PHIAL_CALLER(); return (long)phial_frame_record(seen)[1]; }
long guarded(void);
__attribute__((noinline)) static int returns_here(void) {
    long address = guarded(), here = (long)returns_here;
    return address > here && address < here + 64;
}
int main(void) {
    int found = returns_here();
    printf("%d %d", found, phial_find_linked_map(NULL, seen.return_address) != NULL);
}
"""
GUARDED = "export function l $guarded() {\n@start\n\tguard 0, 1, $handler()\n\tret 0\n}\n"


def a_leaf_finds_its_caller(backend, folder):
    (folder / "guarded.ssa").write_text(GUARDED)
    (folder / "handler.c").write_text(LEAF_HANDLER)
    linked = ["-O2", "-fomit-frame-pointer", f"-I{ROOT / 'include'}", folder / "handler.c"]
    expect_output(backend.build([folder / "guarded.ssa"], folder, linked), "1 1")


CHECKS = [maps_survive_linking, a_leaf_finds_its_caller]
