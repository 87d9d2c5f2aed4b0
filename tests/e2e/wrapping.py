"""Loops whose word index wraps around, so that neighbouring passes are gigabytes apart in memory.

A vectoriser must check for that. The interpreter has no such arrays, so the results come from here.
"""

import itertools
from collections import Counter
from typing import NamedTuple

SIZES = {"b": 1, "h": 2}
SPAN = 3 << 32  # of the address space that is mapped; only a few pages are touched
# The lowest counter, from where the index wraps, and the trips.
RUNS = ((-50, 100), (0, 70), (-70, 70), (-1, 64), (-63, 64), (-64, 64), (2, 40), (-72, 70))


class Loop(NamedTuple):
    element: str
    extension: str
    step: int
    offset: int
    test: str

    @property
    def edge(self):
        return 1 << 31 if self.extension == "extsw" else 0

    def function(self, name):
        """The test is one that does not mind the edge."""
        ordering = f"{'u' if self.edge else 's'}{'lt' if self.step > 0 else 'gt'}"
        return f"""export noinline function w {name}(l %array, w %i, w %limit) {{
@start
    %sum =w copy 0
@test
    %more =w c{"ne" if self.test == "ne" else ordering}w %i, %limit
    jnz %more, @body, @done
@body
    %word =w add %i, {self.offset}
    %index =l {self.extension} %word
    %distance =l mul %index, {SIZES[self.element]}
    %at =l add %array, %distance
    %old =w loadu{self.element} %at
    %sum =w add %sum, %old
    %new =w add %old, %i
    store{self.element} %new, %at
    %i =w add %i, {self.step}
    jmp @test
@done
    ret %sum
}}
"""

    def run(self, memory, counters):
        total = 0
        for i in counters:
            place = self.element, (i + self.offset + self.edge) % 2**32 - self.edge
            total += memory[place]
            memory[place] = (memory[place] + i) % 256 ** SIZES[self.element]
        return total


def write(path):
    """Returns what the program prints."""
    choices = SIZES, ("extsw", "extuw"), (1, -1), (0, 1, -2), ("ne", "order")
    functions, calls, expected, memory = [], [], [], Counter()
    for number, loop in enumerate(itertools.starmap(Loop, itertools.product(*choices))):
        functions.append(loop.function(f"$loop{number}"))
        for low, trips in RUNS:
            counters = range(loop.edge + low, loop.edge + low + trips)[:: loop.step]
            calls.append(
                f"%sum =w call $loop{number}(l %{loop.element}, w {counters.start}, "
                f"w {counters.stop})\ncall $printf(l $format, ..., w %sum)\n"
            )
            expected.append(f"{loop.run(memory, counters)}\n")
    # Private, anonymous, and with no memory reserved.
    arrays = "".join(
        f"%{element} =l call $mmap(l 0, l {SPAN + 8192}, w 3, w 16418, w -1, l 0)\n"
        f"%{element} =l add %{element}, {(1 << 32) + 4096}\n"
        for element in SIZES
    )
    path.write_text(
        f'data $format = {{ b "%u\\n", b 0 }}\n{"".join(functions)}'
        f"export function w $main() {{\n@start\n{arrays}{''.join(calls)}ret 0\n}}\n"
    )
    return "".join(expected)
