"""Programs whose form is hard for an allocator, at any size. The interpreter says what they print.

Each takes a size, and yields the body of a function of the long %one, which is 1 but cannot be
folded. It leaves what it computed in %result. `$mix` is a call that cannot be inlined.
"""

ARGUMENTS = "ld" * 11  # more of each class than any target passes in registers


def program(shape, size):
    parameters = ", ".join(f"{kind} %p{i}" for i, kind in enumerate(ARGUMENTS))
    lines = [
        'data $format = { b "%lu\\n", b 0 }',
        "export data $callee = { l $mix }",
        "export data $unit = { l 1 }",
        f"function l $mix({parameters}) {{",
        "@start",
        *digest((f"%p{i}", kind) for i, kind in enumerate(ARGUMENTS)),
        "ret %result",
        "}",
        "export function w $main() {",
        "@start",
        "%one =l loadl $unit",
        "%mix =l loadl $callee",
        *shape(size),
        "call $printf(l $format, ..., l %result)",
        "ret 0",
        "}\n",
    ]
    return "\n".join(lines)


def values(name, count, kinds="l"):
    return [(f"%{name}{i}", kinds[i % len(kinds)]) for i in range(count)]


def define(these):
    """Gives each a different value."""
    for i, (value, kind) in enumerate(these):
        if kind in "wl":
            yield f"{value} ={kind} mul %one, {7 * i + 3}"
        else:
            yield f"{value}.n =l mul %one, {7 * i + 3}"
            yield f"{value} ={kind} sltof {value}.n"


def digest(these, start=0):
    """Makes %result depend on each value and on their order."""
    yield f"%result =l copy {start}"
    for value, kind in these:
        widen = {"l": "copy", "w": "extuw", "s": "stosi", "d": "dtosi"}[kind]
        yield f"%term =l {widen} {value}"
        yield "%result =l mul %result, 1000003"
        yield "%result =l add %result, %term"


def phis(these, sources):
    """`sources` maps each predecessor to the values that come from it."""
    for i, (value, kind) in enumerate(these):
        yield f"{value} ={kind} phi " + ", ".join(f"{b} {v[i][0]}" for b, v in sources.items())


def rotated(these, by):
    return these[by % len(these) :] + these[: by % len(these)]


def loop(these, after, turns, body=()):
    """Each turn, `these` take the values `after`."""
    first = [(f"{value}.first", kind) for value, kind in these]
    yield from define(first)
    yield f"%turns =l mul %one, {turns}"
    yield "@loop"
    yield from phis(these, {"@start": first, "@loop": after})
    yield from body
    yield "%turns =l sub %turns, 1"
    yield "jnz %turns, @loop, @done"
    yield "@done"


def swaps(size):
    """Pairs of every type change places on the back edge."""
    these = values("v", 2 * size, "llddwwss")
    yield from loop(these, [these[i ^ 1] for i in range(len(these))], 6)
    yield from digest(these)


def lost_copies(size):
    """Each phi is read after the loop, where its next value is live too."""
    these, after = values("v", size), values("next", size)
    steps = [f"%next{i} =l add %v{i}, %v{(i + 1) % size}" for i in range(size)]
    yield from loop(these, after, 5, steps)
    yield from digest(these + after)


def cycles(size):
    """One long cycle in each class, with branches that copy its members: no register is free."""
    ring, branches = values("ring", 2 * size, "ld"), values("branch", 2 * size, "ld")
    yield from loop(ring + branches, rotated(ring, 2) + rotated(ring, 4), 8)
    yield from digest(ring + branches)


def fixed_registers(size):
    """Divisions and shifts, whose operands x86 fixes, among values that all stay live."""
    these = values("v", size)
    yield from define(these)
    operations = ["udiv", "shl", "rem", "sar", "urem", "shr", "div"]
    for i in range(size):
        yield f"%odd{i} =l or %v{(i + 1) % size}, 1"
        yield f"%big{i} =l mul %v{i}, 1000003"
        yield f"%q{i} =l {operations[i % 7]} %big{i}, %odd{i}"
        yield f"%same{i} =l {operations[(i + 1) % 7]} %odd{i}, %odd{i}"
    yield from digest(these + values("q", size) + values("same", size))


def critical_edges(size):
    """A ladder: each rung branches to both of the next pair, and each edge permutes differently."""
    width = 6
    sources = {"@start": values("first", width, "ld")}
    yield from define(sources["@start"])
    yield "%bits =l mul %one, 6148914691236517205"
    yield "jnz %one, @left0, @right0"
    for rung in range(size):
        here = {}
        for turn, side in enumerate(("left", "right")):
            these = here[f"@{side}{rung}"] = values(f"{side}{rung}.", width, "ld")
            yield f"@{side}{rung}"
            moved = {b: rotated(v, 2 * (turn + i)) for i, (b, v) in enumerate(sources.items())}
            yield from phis(these, moved)
            yield f"%bits =l mul %bits, {these[0][0]}"
            yield "%bits =l add %bits, 1"
            yield "%bit =w csltl %bits, 0"
            last = rung == size - 1
            yield "jmp @done" if last else f"jnz %bit, @left{rung + 1}, @right{rung + 1}"
        sources = here
    yield "@done"
    yield from phis(values("last", width, "ld"), sources)
    yield from digest(values("last", width, "ld"), "%bits")


def irreducible(size):
    """A ring of blocks that is entered at two of them, and each of which may skip the next."""
    count, width = size + 2, 6
    first = values("first", width, "ld")
    yield from define(first)
    yield f"%steps =l mul %one, {3 * count}"
    yield "jnz %one, @ring1, @ring0"
    for i in range(count):
        behind = [(i - 1) % count, (i - 2) % count]
        sources = {
            f"@go{b}": rotated(values(f"r{b}.", width, "ld"), 2 + 2 * n)
            for n, b in enumerate(behind)
        }
        yield f"@ring{i}"
        yield from phis(
            values(f"r{i}.", width, "ld"), sources | ({"@start": first} if i < 2 else {})
        )
        yield "%steps =l sub %steps, 1"
        yield f"jnz %steps, @go{i}, @done"
        yield f"@go{i}"
        yield f"%skip =l add %steps, %r{i}.0"
        yield "%skip =l and %skip, 2"
        yield f"jnz %skip, @ring{(i + 2) % count}, @ring{(i + 1) % count}"
    yield "@done"
    last = values("last", width, "ld")
    yield from phis(last, {f"@ring{i}": values(f"r{i}.", width, "ld") for i in range(count)})
    yield from digest(last)


def calls_under_pressure(size):
    """Each call takes its arguments from live values in another order, some of them twice."""
    these = values("v", 2 * size, "ld")
    yield from define(these)
    for call in range(size):
        chosen = [these[2 * ((call + i * i) % size) + i % 2] for i in range(len(ARGUMENTS))]
        arguments = ", ".join(f"{kind} {value}" for value, kind in chosen)
        yield f"%r{call} =l call %mix({arguments})"
    yield from digest(these + values("r", size))


def constants_after_a_comparison(size):
    """Between a comparison and its branch, phis need constants, which may change the flags."""
    yield from define(values("v", size))
    yield "%sum =l copy 0"
    for i in range(size):
        yield f"@test{i}"
        yield f"%low =w cultl %v{i}, %v{5 * i % size}"
        yield f"jnz %low, @join{i}, @other{i}"
        yield f"@other{i}"
        yield "storel %sum, $unit"
        yield f"@join{i}"
        yield f"%a{i} =l phi @test{i} 0, @other{i} %v{i}"
        yield f"%b{i} =l phi @test{i} %v{i}, @other{i} -1"
        yield f"%sum =l xor %sum, %a{i}"
    yield from digest(values("b", size), "%sum")


def growing_stack(size):
    """The stack pointer moves while spilled values wait in the frame."""
    these = values("v", 2 * size, "ld")
    yield from define(these)
    for i in range(size):
        yield f"%bytes =l mul %one, {8 + i % 40}"
        yield f"%room{i} =l alloc16 %bytes"
        yield f"storel %v{2 * i}, %room{i}"
    for i in range(size):
        yield f"%back{i} =l loadl %room{i}"
    yield from digest(these + values("back", size))


def nested_loops(size):
    """Each level runs twice only on its first visit, so the run is short however deep they go."""
    yield "%sum =l copy %one"
    for level in range(size):
        yield f"%again{level} =l copy %one"
    for level in range(size):
        yield f"@head{level}"
        yield f"%sum =l add %sum, {level}"
    for level in reversed(range(size)):
        yield f"@latch{level}"
        yield "%sum =l mul %sum, 3"
        yield f"%now =l copy %again{level}"
        yield f"%again{level} =l copy 0"
        yield f"jnz %now, @head{level}, @after{level}"
        yield f"@after{level}"
    yield "%result =l copy %sum"


def ladder_of_exits(size):
    """Each step may leave for its own place in a chain that reads all the earlier values."""
    yield "%result =l copy %one"
    for i in range(size):
        yield f"%v{i} =l mul %one, {i + 2}"
        yield f"%fails =w ceql %v{i}, {size}"
        yield f"jnz %fails, @undo{i}, @step{i}"
        yield f"@step{i}"
    for i in reversed(range(size)):
        yield f"@undo{i}"
        yield "%result =l mul %result, 31"
        yield f"%result =l add %result, %v{i}"


SHAPES = [
    swaps,
    lost_copies,
    cycles,
    fixed_registers,
    critical_edges,
    irreducible,
    calls_under_pressure,
    constants_after_a_comparison,
    growing_stack,
    nested_loops,
    ladder_of_exits,
]
