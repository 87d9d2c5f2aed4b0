"""Checks that a function which is inlined behind a check can be overridden, in every way."""

from dataclasses import replace
from itertools import product

from harness.process import Inapplicable, expect_output, run
from objects import object_of


def unit(linkage):
    """$sum calls $step four times, and each time that tells $seen, which looks who is calling."""
    return f"""type :pair = {{ l, d }}
        {linkage} function :pair $step(l %x) {{
        @start
            call $seen()
            %y =l add %x, 1
            %pair =l alloc8 16
            storel %y, %pair
            %at =l add %pair, 8
            stored d_0.5, %at
            ret %pair
        }}
        export function l $address() {{\n@start\nret $step\n}}
        export function l $sum(l %n) {{
        @start
            %x =l copy 0
            %half =d copy d_0
        @loop
            %pair =:pair call $step(l %x)
            %x =l loadl %pair
            %at =l add %pair, 8
            %more =d loadd %at
            %half =d add %half, %more
            %n =l sub %n, 1
            jnz %n, @loop, @done
        @done
            %whole =l dtosi %half
            %x =l add %x, %whole
            ret %x
        }}
    """


DECLARATIONS = "typedef struct { long x; double half; } Pair; Pair step(long);\n"
OVERRIDE = DECLARATIONS + "Pair step(long x) { return (Pair){x + 100, 1}; }\n"
MAIN = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
long sum(long);
void *address(void);
static Dl_info caller = {.dli_sname = "nobody"};
void seen(void) { dladdr(__builtin_return_address(0), &caller); }
int main(void) {
    printf("%ld ", sum(4));
    printf("%s", caller.dli_sname);
#ifdef COMPARES
    printf(" %d", address() == step);
#endif
}
"""
INLINED, OVERRIDDEN = "6 sum", "404 nobody"


class Parts:
    """The unit as an object, and the sources that go with it."""

    def __init__(self, backend, folder, linkage):
        if not backend.target.native or backend.form == "run":
            raise Inapplicable("it needs the host's linkers")
        self.backend, self.folder = replace(backend, options=()), folder
        self.unit = object_of(self.backend, folder, unit(linkage))
        self.main, self.override = folder / "main.c", folder / "override.c"
        self.main.write_text(DECLARATIONS + MAIN)
        self.override.write_text(OVERRIDE)

    def program(self, *inputs):
        return self.backend.link(["-rdynamic", self.main, *inputs], self.folder)

    def library(self, name, *inputs):
        run(["gcc", "-shared", "-fPIC", "-o", self.folder / name, *inputs])
        return self.folder / name


PIE, FIXED = ("-fPIE", "-pie"), ("-fno-pic", "-no-pie")


def a_program_runs_its_own_function_in_line(backend, folder):
    for linkage, kind in product(("export", "weak"), (PIE, FIXED)):
        parts = Parts(backend, folder, linkage)
        expect_output(parts.program(parts.unit, "-DCOMPARES", *kind), f"{INLINED} 1")


def a_weak_function_gives_way_though_it_is_inlined(backend, folder):
    parts = Parts(backend, folder, "weak")
    for kind in (PIE, FIXED):
        command = parts.program(parts.unit, parts.override, "-DCOMPARES", *kind)
        expect_output(command, f"{OVERRIDDEN} 1")


def a_library_is_overridden_though_it_inlines(backend, folder):
    parts = Parts(backend, folder, "export")
    library, preloaded = parts.library("a.so", parts.unit), parts.library("b.so", parts.override)
    for kind in (PIE, FIXED):
        command = parts.program(library, *kind)
        expect_output(command, INLINED)
        expect_output(["env", f"LD_PRELOAD={preloaded}", *command], OVERRIDDEN)
        command = parts.program(parts.override, library, "-DCOMPARES", *kind)
        expect_output(command, f"{OVERRIDDEN} 1")
    # The address is then that of the program's stub, so the check fails and the call is made.
    expect_output(parts.program(library, "-DCOMPARES", *FIXED), "6 step 1")
    bound = parts.library("c.so", parts.unit, "-Wl,-Bsymbolic")
    expect_output(parts.program(parts.override, bound), INLINED)


CHECKS = [
    a_program_runs_its_own_function_in_line,
    a_weak_function_gives_way_though_it_is_inlined,
    a_library_is_overridden_though_it_inlines,
]
