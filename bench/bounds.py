#!/usr/bin/env python3
"""What the code loses past each bound of the optimiser: the table in docs/bounds.md.

Each shape is a function of n units of work. It is compiled at a size within the bound and at one
far past it, and callgrind counts the instructions that it executes for each unit.
"""

import argparse
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

TURNS = 100  # of each loop
END = "ret %s\n"


def each(n: int, text: str) -> str:
    """`text` n times, with i counting from 0, j from 1, and o as the offset of long number i."""
    return "".join(text.format(i=i, j=i + 1, o=8 * i) for i in range(n))


def loop(body: str) -> str:
    test = "%k =l add %k, 1\n%c =w csltl %k, %t\njnz %c, @loop, @done\n"
    return f"%k =l copy 0\n@loop\n{body}{test}@done\n"


def load(base: str) -> str:
    return f"%a =l add {base}, {{o}}\n%v =l loadl %a\n"


def store(value: str, base: str) -> str:
    return f"%a =l add {base}, {{o}}\nstorel {value}, %a\n"


SUM = "%s =l add %s, %v\n"


def repeated_values(n: int) -> str:
    products = each(n, "%v{i} =l udiv {j}000, %x\n%s =l add %s, %v{i}\n")
    return products + products + END


def overwritten_stores(n: int) -> str:
    fill = each(n, store("0", "%m")) + each(n, store("%x", "%m"))
    return f"%m =l alloc8 {8 * n}\n{fill}call $labs(l %m)\n{END}"


def stored_constants(n: int) -> str:
    return each(n, store("{j}", "%q")) + each(n, load("%q") + SUM) + END


def reloaded_field(n: int) -> str:
    return each(n, "%v =l loadl %q\n%a =l add %q, 8\n" + store("%v", "%a")) + END


def repeated_tests(n: int) -> str:
    test = "%c =w ceql %x, {j}000\njnz %c, @out, @NAME{i}\n@NAME{i}\n" + store("%x", "%q")
    return (
        each(n, test.replace("NAME", "a"))
        + each(n, test.replace("NAME", "b"))
        + END
        + "@out\nret 0\n"
    )


def flags(n: int) -> str:
    unit = load("%p") + (
        "%f =w copy 0\njnz %v, @set{i}, @join{i}\n@set{i}\nstorel %s, %q\n%f =w copy 1\n"
        "@join{i}\n%u =l xor %s, %v\njnz %f, @use{i}, @next{i}\n"
        "@use{i}\nstorel %u, %p\n@next{i}\n%s =l add %u, %x\n"
    )
    return each(n, unit) + END


def invariant_divisions(n: int) -> str:
    return loop(each(n, "%v =l udiv {j}000, %x\n%v =l mul %v, %t\n%v =l xor %v, %k\n" + SUM)) + END


def invariant_loads(n: int) -> str:
    unit = "%a =l add $factors, {o}\n%v =l loadl %a\n%v =l udiv %v, %x\n%v =l mul %v, %t\n"
    return loop(each(8, unit + SUM) + each(n, store("%s", "$results"))) + END


def rare_values(n: int) -> str:
    values = each(n, "%v{i} =l mul %x, {j}001\n")
    uses = each(n, store("%v{i}", "%q"))
    tests = each(n, load("%p") + "jnz %v, @ARM{i}, @out\n@ARM{i}\n")
    arms = "".join(f"@{arm}\n{tests.replace('ARM', arm)}{uses}hlt\n" for arm in "ab")
    return f"{values}jnz %x, @out, @rare\n@rare\njnz %t, @a, @b\n{arms}@out\n{END}"


def word_phis(n: int) -> str:
    """Ten indices that need no extension, beside a chain of n phis that do."""
    start = each(n + 1, "%w{i} =w loadw %p\n") + f"%w{n} =w copy %x\n"
    start += each(10, "%i{i} =w copy {i}\n")
    index = "%e =l extuw %i{i}\n%a =l add %p, %e\n%i{i} =w loadub %a\n"
    turn = each(10, index) + each(n, "%w{i} =w copy %w{j}\n")
    return (
        start
        + "%w0 =w copy 0\n"
        + loop(turn)
        + "%s =l extuw %w0\n"
        + each(10, "%v =l extuw %i{i}\n" + SUM)
        + END
    )


def large_slot(n: int) -> str:
    fields = each(4, load("%m") + "%v =l add %v, %k\nstorel %v, %a\n")
    sums = each(4, load("%m") + SUM)
    return f"%m =l alloc8 {n}\n" + each(4, store("0", "%m")) + loop(fields) + sums + END


def long_sums(n: int) -> str:
    step = "%r =l add %r, %x\nstoreb 1, %r\n%v =l loadl %m\n" + SUM
    start = "%m =l alloc8 64\n%a =l and %x, 8\n%a =l add %m, %a\nstorel 1, %a\n%r =l copy %q\n"
    return start + each(n, step) + END


def many_phis(n: int) -> str:
    turn = each(n, "%v{i} =l add %v{i}, %k\n")
    head = "%k =l copy 0\n@loop\n%c =w csltl %k, %t\njnz %c, @body, @done\n@body\n"
    tail = "%k =l add %k, 1\njmp @loop\n@done\n"
    sums = each(n, "%s =l xor %s, %v{i}\n")
    return each(n, "%v{i} =l copy {i}\n") + head + turn + tail + sums + END


def many_counters(n: int) -> str:
    turn = each(n, "%a =l mul %k, {j}1\n%a =l add %p, %a\n%v =l loadub %a\n" + SUM)
    return loop(turn) + END


def late_exit(n: int) -> str:
    index = "%e =l extsw %i\n%a =l add %p, %e\n%v =l loadub %a\n" + SUM
    tests = each(n, load("%p") + "jnz %v, @on{i}, @done\n@on{i}\n")
    head = "%i =w copy 0\n@loop\njnz %x, @test, @done\n@test\n"
    head += "%c =w csltw %i, %t\njnz %c, @body, @done\n"
    return f"{head}@body\n{index}{tests}%i =w add %i, 1\njmp @loop\n@done\n{END}"


def scattered_stores(n: int) -> str:
    unit = "%a =l add $factors, {o}\n%v =l loadl %a\n" + SUM
    stores = "%a =l xor %k, {i}\n%a =l and %a, 1023\n%a =l add $results, %a\nstoreb %s, %a\n"
    return loop(each(8, unit) + each(n, stores)) + END


def wide_joins(n: int) -> str:
    """A flag and n other variables meet in a loop."""
    start = each(n, "%v{i} =l copy {i}\n")
    turn = "%f =w copy 0\njnz %k, @join, @set\n@set\n%f =w copy 1\n" + each(
        n, load("%p") + "%v{i} =l copy %v\n"
    )
    turn += "@join\njnz %f, @use, @next\n@use\nstorel %k, %q\n@next\n"
    return start + loop(turn) + each(n, "%s =l xor %s, %v{i}\n") + END


def byte_stores(n: int) -> str:
    """The even bytes first, and then the odd."""
    order = [*range(0, n, 2), *range(1, n, 2)]
    return "".join(f"%a =l add %q, {i}\nstoreb 1, %a\n" for i in order) + END


def many_pointers(n: int) -> str:
    turn = each(n, "%v =l loadl %r{i}\n%r{i} =l add %r{i}, 8\n" + SUM)
    return each(n, "%r{i} =l mul %x, {j}1\n%r{i} =l add %r{i}, %p\n") + loop(turn) + END


def per_unit(n: int) -> int:
    return n


def per_turn(_: int) -> int:
    return TURNS


def per_unit_and_turn(n: int) -> int:
    return n * TURNS


# A shape, what its count is divided by, and its sizes.
SHAPES: list[tuple[Callable[[int], str], Callable[[int], int], tuple[int, ...]]] = [
    (repeated_values, per_unit, (30, 1000)),
    (overwritten_stores, per_unit, (8, 1000)),
    (stored_constants, per_unit, (40, 1000)),
    (reloaded_field, per_unit, (40, 1000)),
    (repeated_tests, per_unit, (8, 1000)),
    (flags, per_unit, (20, 2000)),
    (invariant_divisions, per_unit_and_turn, (12, 200)),
    (invariant_loads, per_turn, (48, 49, 500)),
    (rare_values, per_unit, (12, 200)),
    (word_phis, per_turn, (2, 3, 4, 5, 6)),
    (large_slot, per_turn, (512, 4096)),
    (long_sums, per_unit, (8, 1000)),
    (many_phis, per_unit_and_turn, (31, 32, 300)),
    (many_counters, per_unit_and_turn, (4, 100)),
    (many_pointers, per_unit_and_turn, (7, 9, 100)),
    (scattered_stores, per_unit_and_turn, (48, 49, 500)),
    (wide_joins, per_turn, (22, 25, 200)),
    (byte_stores, per_unit, (16, 1000)),
    (late_exit, per_turn, (20, 24, 200)),
]


def program() -> str:
    text = "data $ones = { " + "l 72340172838076673, " * 20000 + "}\n"
    text += "export data $factors = { z 64 }\nexport data $results = { z 16000 }\n"
    calls = ""
    for shape, _, sizes in SHAPES:
        for n in sizes:
            name = f"${shape.__name__}_{n}"
            text += f"export noinline function l {name}(l %p, l %q, l %x, l %t) {{\n"
            text += f"@start\n%s =l copy 0\n{shape(n)}}}\n"
            calls += f"call {name}(l $ones, l $results, l 3, l {TURNS})\n"
    return f"{text}export function w $main() {{\n@start\n{calls}ret 0\n}}\n"


def count(phial: Path, folder: Path) -> Counter[str]:
    """The instructions that each function executes itself."""
    (folder / "shapes.ssa").write_text(program())
    callgrind = "valgrind -q --tool=callgrind --compress-strings=no --callgrind-out-file=counts"
    for command in (
        [str(phial), "-O2", "-o", "shapes.s", "shapes.ssa"],
        ["cc", "-o", "shapes", "shapes.s"],
        [*callgrind.split(), "./shapes"],
    ):
        subprocess.run(command, cwd=folder, check=True)
    counts: Counter[str] = Counter()
    own = re.sub(r"calls=.*\n.*\n", "", (folder / "counts").read_text())
    for part in own.split("\nfn=")[1:]:
        counts[part.split()[0]] += sum(map(int, re.findall(r"^[\d+*-]\S* (\d+)$", part, re.M)))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("phial", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        counts = count(parser.parse_args().phial.resolve(), Path(folder))
    for shape, units, sizes in SHAPES:
        name = shape.__name__
        figures = (f"{counts[f'{name}_{n}'] / units(n):8.2f} at {n:<5}" for n in sizes)
        print(f"{name:20}", *figures)


if __name__ == "__main__":
    main()
