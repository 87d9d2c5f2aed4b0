"""What linkers and loaders make of weak, hidden and read-only symbols."""

import re

from frames import variants
from harness.process import Failure, expect_output, run
from objects import object_of

WEAK = """
weak declare $missing
weak declare $"also missing"
weak declare $present
weak function w $replaced() {\n@start\nret 1\n}
weak function w $kept() {\n@start\nret 2\n}
weak readonly data $setting = { w 3 }
export data $pointers = { l $missing, l $"also missing" }
export function w $sum() {
@start
    %sum =w call $replaced()
    %k =w call $kept()
    %sum =w add %sum, %k
    %s =w loadw $setting
    %sum =w add %sum, %s
    %there =w cnel $present, 0
    %sum =w add %sum, %there
    %there =w cnel $missing, 0
    jnz %there, @call, @done
@call
    %sum =w call $missing()
@done
    ret %sum
}
"""
STRONG = """#include <stdio.h>
extern void *pointers[];
int sum(void), present;
int replaced(void) { return 100; }
const int setting = 4000;
int main(void) { printf("%d %d", sum(), pointers[0] || pointers[1]); }
"""


def a_weak_symbol_gives_way_or_is_null(backend, folder):
    for variant in variants(backend, "-O0", "-O2"):
        path = object_of(variant, folder, WEAK)
        (folder / "driver.c").write_text(STRONG)
        command = backend.link([folder / "driver.c", path], folder)
        expect_output(command, "4103 0")


HIDDEN = """
hidden declare $unused
hidden data $count = { w 5 }
hidden noinline function w $inner() {\n@start\n%n =w loadw $count\nret %n\n}
export function w $outer() {\n@start\n%n =w call $inner()\nret %n\n}
"""
NEIGHBOUR = "extern int count; int inner(void); int beside(void) { return inner() + count; }"
RIVAL = """#include <stdio.h>
int outer(void), beside(void), count = 70;
int inner(void) { return 9; }
int main(void) { printf("%d %d", outer(), beside()); }
"""


def a_hidden_symbol_stays_in_its_library(backend, folder):
    library, neighbour, rival = (folder / name for name in ("libh.so", "neighbour.c", "rival.c"))
    neighbour.write_text(NEIGHBOUR)
    rival.write_text(RIVAL)
    path = object_of(backend, folder, HIDDEN)
    run([backend.target.tool("gcc"), "-shared", "-fPIC", "-o", library, path, neighbour])
    expect_output(backend.link([rival, library], folder), "5 10")


READ_ONLY = """
export readonly data $numbers = { w 7, z 4 }
export readonly data $zeros = { z 8 }
export readonly data $table = { l $numbers }
"""


def read_only_data_has_its_sections(backend, folder):
    listing = run([backend.target.tool("objdump"), "-t", object_of(backend, folder, READ_ONLY)])
    found = {name: section for section, name in re.findall(r"O (\S+)\s+\w+ (\w+)", listing)}
    if found != {"numbers": ".rodata", "zeros": ".rodata", "table": ".data.rel.ro"}:
        raise Failure(listing)


CHECKS = [
    a_weak_symbol_gives_way_or_is_null,
    a_hidden_symbol_stays_in_its_library,
    read_only_data_has_its_sections,
]
