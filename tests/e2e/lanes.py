"""Every vector operation on every type, at the boundaries of its lanes' values.

A pattern sets %r from the vectors %x and %y, whose lanes go through every pair of boundary values.
They come from %p and %q. Each is tried with operands that die, that live on, and that are constant.
The interpreter gives the right results.
"""

import itertools
import random
import struct
from dataclasses import dataclass

from harness.process import Failure, run

LANE_BYTES = {"b": 1, "h": 2, "w": 4, "l": 8, "s": 4, "d": 8}
INTEGER_OF_SIZE = {1: "b", 2: "h", 4: "w", 8: "l"}
PAIRS = 256  # of values, in each table

# fmt: off
REALS = (
    0.0, -0.0, 1.0, -0.5, 2.5, -1.5, 0.49999997, float("inf"), float("-inf"), float("nan"),
    8388609.0, 2.0**31, -(2.0**31) - 256, 2.0**32, 2.0**63, 1e-40,
)
MORE_REALS = (
    0.5, -2.5, 3.5, 2.0**31 - 128, -(2.0**31), 2.0**32 - 256, 2.0**52 + 1, 2.0**52 - 0.5,
    -(2.0**63), 2.0**64, 2.0**64 - 2.0**40, 3e38, -1.0, -0.99, 4194304.5, 1 + 2.0**-24,
)
# fmt: on


@dataclass(frozen=True)
class Vector:
    lane: str
    size: int

    def __str__(self):
        return f"{self.lane}{self.count}"

    @property
    def width(self):
        return 8 * LANE_BYTES[self.lane]

    @property
    def count(self):
        return self.size // LANE_BYTES[self.lane]

    @property
    def is_float(self):
        return self.lane in "sd"

    @property
    def scalar(self):
        return "w" if self.lane in "bh" else self.lane

    def of(self, lane):
        return Vector(lane, self.size)

    def integers(self, width):
        return self.of(INTEGER_OF_SIZE[width // 8])


TYPES = {str(t): t for t in (Vector(lane, size) for size in (16, 32) for lane in LANE_BYTES)}


def float_bits(lane, value):
    return int.from_bytes(struct.pack("<f" if lane == "s" else "<d", value), "little")


def tables(lane):
    """The bits of the lanes of %x and of %y. Neighbours differ, and so do a vector's halves."""
    if lane in "sd":
        values = [float_bits(lane, value) for value in REALS]
        others = [float_bits(lane, value) for value in MORE_REALS]
    else:
        top = 1 << 8 * LANE_BYTES[lane] - 1
        half = 1 << 4 * LANE_BYTES[lane] - 1
        mixed = 0xD3A5C96E1B7F4287 % (2 * top)
        values = [0, 1, -1, top, top - 1, top + 1, half, half - 1, -half, -half - 1, 2 * half]
        values += [2 * half - 1, top // 2, mixed, ~mixed, 31]
        # These round at a tie, or just past one, when they become floats.
        tie = top >> (24 if lane == "w" else 53)
        others = [top + tie + i for i in (0, 1, -1, 2 * tie)] + list(range(14, 18)) + [32, 33]
    pairs = list(itertools.product(values, values))
    random.Random(1).shuffle(pairs)
    extremes = [(value, value) for value in values[3:5] for _ in range(8)]
    last = (list(zip(others, reversed(others), strict=True)) * 2)[:16]
    return list(zip(*pairs, *extremes, *last, strict=True))


@dataclass(frozen=True)
class Pattern:
    body: str
    source: Vector  # of %x and %y
    result: Vector | str
    is_exhaustive: bool = True  # or else a few vectors tell all


def constant(name, vector, values):
    lanes = itertools.islice(itertools.cycle(values), vector.count)
    return f"{name} ={vector} vector {', '.join(map(str, lanes))}\n"


def operations(t):
    """Yields the word, the number of operands, their type and the result's."""
    words = {
        1: ["neg", "abs", "not", "copy"],
        2: ["add", "sub", "mul", "min", "max", "and", "or", "xor", "andnot"],
    }
    conditions = "eq ne slt sle sgt sge ult ule ugt uge"
    reductions = "add min max umin umax and or xor"
    if t.is_float:
        words[1] += ["sqrt", "floor", "ceil", "trunc", "nearest"]
        words[2] += ["div", "pmin", "pmax"]
        conditions, reductions = "eq ne lt le gt ge o uo", "add min max"
        yield from ((word, 1, t.integers(t.width), t) for word in ("itof", "uitof"))
        yield from ((word, 1, t, t.integers(t.width)) for word in ("ftoi", "ftoui"))
    else:
        words[1] += ["popcnt"]
        words[2] += ["umin", "umax", "absdiff", "uabsdiff"]
        words[2] += ["addsat", "uaddsat", "subsat", "usubsat", "uavg"] * (t.width <= 16)
        words[2] += ["mulh", "umulh"] * (t.width in (16, 32))
        words[2] += {"b": ["swizzle"], "h": ["mulq15"]}.get(t.lane, [])
        yield from ((f"{word}{t}", 1, t, "w") for word in ("any", "all"))
    yield from ((word, arity, t, t) for arity, some in words.items() for word in some)
    yield from ((f"c{c}{t}", 2, t, t.integers(t.width)) for c in conditions.split())
    yield from ((f"reduce{word}{t}", 1, t, t.scalar) for word in reductions.split())
    yield f"bitmask{t}", 1, t, "w"
    if t.size == 32:
        yield from ((word, 1, t, Vector(t.lane, 16)) for word in ("low", "high"))
    yield from changes_of_width(t)


def changes_of_width(t):
    if t.lane == "d":
        yield from ((word, 1, t.of("s"), t) for word in ("widenlow", "widenhigh"))
        yield "narrow", 2, t, t.of("s")
    if t.lane in "hwl":
        half = t.integers(t.width // 2)
        for u in "", "u":
            yield from ((u + word, 1, half, t) for word in ("widenlow", "widenhigh", "addpairs"))
            yield from ((u + word, 2, half, t) for word in ("mullow", "mulhigh"))
        yield from ((word, 2, t, half) for word in ("narrow", "narrowsat", "unarrowsat"))
    if t.lane == "w":
        yield "dot", 2, t.of("h"), t


def arithmetic(t, chance):
    for word, arity, source, result in operations(t):
        xs, ys = tables(source.lane)
        start = chance.randrange(PAIRS)
        some = constant("%k", source, xs[start:])
        both = some + constant("%j", source, ys[start:])
        lives_on = f"\nstore{source} %x, %spare"
        forms = [("", "%x", ""), ("", "%x", lives_on), (some, "%k", "")]
        if arity == 2:
            forms = [("", "%x, %y", ""), ("", "%y, %x", lives_on), ("", "%x, %x", "")]
            forms += [(some, "%x, %k", ""), (some, "%k, %x", ""), (both, "%k, %j", "")]
            for value in 0, -1, chance.choice(xs):
                order = chance.choice(["%x, %k", "%x, %k", "%k, %x"])
                forms.append((f"%k ={source} splat {value}\n", order, ""))
        for before, operands, after in forms:
            body = f"{before}%r ={result} {word} {operands}{after}"
            yield Pattern(body, source, result, "%x" in operands)


def shifts(t):
    counts = {0, 1, 3, 7, t.width // 2, t.width - 1, t.width, t.width + 1, 255, -2}
    for word, count in itertools.product(("shl", "shr", "sar"), ["%n", *sorted(counts)]):
        yield Pattern(f"%n =w loadw %q\n%r ={t} {word} %x, {count}", t, t, count == "%n")
    for factor in 2, 3, 1 << t.width - 1, (1 << t.width // 2) - 1:
        yield Pattern(f"%k ={t} splat {factor}\n%r ={t} mul %x, %k", t, t, False)


def masks(t, chance):
    whole = t.integers(t.width)
    for condition in ("eq", "ne", "lt", "ge", "uo") if t.is_float else ("eq", "ne", "slt", "uge"):
        mask = f"%m ={whole} c{condition}{t} %x, %y\n"
        for use in "blend %m, %x, %y", "blend %m, %y, %x", "and %m, %x", "andnot %x, %m", "not %m":
            yield Pattern(f"{mask}%r ={t} {use}", t, t)
        bytewise = t.of("b")
        yield Pattern(f"{mask}%r ={bytewise} blend %m, %x, %y", t, bytewise)
        for word in "any", "all", "bitmask":
            yield Pattern(f"{mask}%r =w {word}{whole} %m", t, "w")
    # A mask of narrower lanes, or of none, is no mask of these.
    yield Pattern(f"%m ={t.of('b')} cslt{t.of('b')} %x, %y\n%r ={t} blend %m, %x, %y", t, t)
    yield Pattern(f"%z ={t} not %y\n%r ={t} blend %x, %y, %z", t, t)
    bits = constant("%m", whole, [chance.choice([0, -1]) for _ in range(t.count)])
    yield Pattern(f"{bits}%r ={t} blend %m, %x, %y", t, t, False)
    yield Pattern(f"%c =w loadub %q\n%c =w and %c, 1\n%r ={t} select %c, %x, %y", t, t)
    for lane in range(0, t.count, max(1, t.count // 4)):
        for fill, word in (0, "any"), (1, "all"):
            yield Pattern(
                f"%s ={whole.scalar} extract{whole} %x, 0\n%k ={whole} splat {fill}\n"
                f"%k ={whole} insert %k, %s, {lane}\n%r =w {word}{whole} %k",
                t,
                "w",
            )


def moves(t, chance):
    values = tables(t.lane)[0]
    scalar = f"%s ={t.scalar} load %q\n"
    for lane in range(t.count):
        for word in ["extract", "sextract"][: 1 + (t.width <= 16)]:
            yield Pattern(f"%r ={t.scalar} {word}{t} %x, {lane}", t, t.scalar, False)
        for value in "%s", chance.choice(values):
            yield Pattern(f"{scalar}%r ={t} insert %x, {value}, {lane}", t, t, False)
    yield Pattern(f"{scalar}%r ={t} splat %s", t, t)
    for value in dict.fromkeys(values):
        yield Pattern(f"%r ={t} splat {value}", t, t, False)
    for share in 0, 0.2, 0.8, 1:
        lanes = ["%s" if chance.random() < share else chance.choice(values) for _ in range(t.count)]
        yield Pattern(scalar + constant("%r", t, lanes), t, t, False)
    yield Pattern(scalar + constant("%r", t, ["%s"] + [0] * t.count), t, t, False)
    taken = "".join(f"%e{i} ={t.scalar} extract{t} %x, {i}\n" for i in range(t.count))
    yield Pattern(taken + constant("%r", t, [f"%e{i}" for i in range(t.count)][::-1]), t, t, False)
    half = Vector(t.lane, 16) if t.size == 32 else "l"
    halves = f"%a ={half} load %p\n%b ={half} load %q\n"
    for operands in ["%a, %b", "%a, %a"] + ["%a, 0", "-1, %b"] * (t.size == 16):
        yield Pattern(f"{halves}%r ={t} join {operands}", t, t, False)


def shuffle_families(n):
    """The lists of `n` lanes that some processor has an instruction for."""
    lanes = range(n)
    for start in range(2 * n):
        yield [(start + i) % (2 * n) for i in lanes]
    for start in range(n):
        yield [start] * n
        yield [(start + i) % n for i in lanes]
        yield [i ^ start for i in lanes]
        yield [2 * n - 1 - start if i == start else i for i in lanes]
    for group in (1 << i for i in range(n.bit_length() - 1)):
        for odd in 0, 1:
            pieces = [divmod(i, group) for i in lanes]
            yield [p // 2 * group + r + p % 2 * n + odd * n // 2 for p, r in pieces]
            yield [(2 * p + odd) * group + r for p, r in pieces]
            yield [(p - p % 2 + odd) * group + r + p % 2 * n for p, r in pieces]
            yield [(p - p % 2 + odd) * group + r for p, r in pieces]
            yield [p * group + r + (p + odd) % 2 * n for p, r in pieces]


def shuffle_lists(t, chance):
    n = t.count
    if n == 2:
        return list(itertools.product(range(4), repeat=2))
    lists = list(shuffle_families(n))
    for _ in range(8):
        lists.append([chance.randrange(2 * n) for _ in range(n)])
        lists.append([chance.randrange(n) for _ in range(n)])
        lists.append([i + n * chance.randrange(2) for i in range(n)])
    if t.size == 32:  # the same in each half
        h = n // 2
        halves = [*shuffle_families(h), *([chance.randrange(n) for _ in range(h)] for _ in "1234")]
        lists += [[i % h + i // h * n + at for at in (0, h) for i in some] for some in halves]
    near_misses = [list(some) for some in chance.sample(lists, 16)]
    for some in near_misses:
        some[chance.randrange(n)] = chance.randrange(2 * n)
    return list(dict.fromkeys(map(tuple, lists + near_misses)))


def shuffles(t, chance):
    for lanes in shuffle_lists(t, chance):
        for operands in "%x, %y", chance.choice(["%x, %x", "%x, %zero", "%zero, %y"]):
            picks = ", ".join(map(str, lanes))
            yield Pattern(f"%zero ={t} splat 0\n%r ={t} shuffle {operands}, {picks}", t, t, False)


def patterns(t, seed):
    chance = random.Random(f"{t} {seed}")
    yield from arithmetic(t, chance)
    if not t.is_float:
        yield from shifts(t)
    yield from masks(t, chance)
    yield from moves(t, chance)
    yield from shuffles(t, chance)


# $try calls a pattern for each vector of two tables, and prints a hash of the results and of what
# it stores at %spare. Where the results are floats, one NaN is as good as another.
DRIVER = """
data $format = { b "%lx\\n", b 0 }
data $results = align 32 { z 5120 }
function $try(l %pattern, l %p, l %q, l %count, l %step, l %size, l %settle) {
@start
    %spare =l add $results, 8
    %out =l add %spare, 32
    call $memset(l %spare, w 0, l 32)
@call
    call %pattern(l %p, l %q, l %out, l %spare)
    %p =l add %p, %step
    %q =l add %q, %step
    %out =l add %out, %size
    %count =l sub %count, 1
    jnz %count, @call, @called
@called
    %first =l add %spare, 32
    call %settle(l %first, l %out)
    %hash =l copy 0
@hash
    %item =l loadl %spare
    %hash =l xor %hash, %item
    %hash =l rotl %hash, 29
    %hash =l mul %hash, 6364136223846793005
    %spare =l add %spare, 8
    %more =w cultl %spare, %out
    jnz %more, @hash, @done
@done
    call $printf(l $format, ..., l %hash)
    ret
}
function $settle(l %at, l %end) {
@start
    ret
}
""" + "".join(
    f"""function $settle{lane}(l %at, l %end) {{
@start
@loop
    %x ={lane} load %at
    %is_nan =w cuo{lane} %x, %x
    %x ={lane} select %is_nan, {lane}_7, %x
    store{lane} %x, %at
    %at =l add %at, {LANE_BYTES[lane]}
    %more =w cultl %at, %end
    jnz %more, @loop, @done
@done
    ret
}}
"""
    for lane in "sd"
)


def data(lane):
    """The tables, at odd addresses."""
    for name, values in zip("xy", tables(lane), strict=True):
        yield f"data ${name}{lane} = {{ b 0, {lane} {' '.join(map(str, values))}, z 8 }}\n"


def function(name, pattern):
    source, result = pattern.source, pattern.result
    ending = f"store{result} %r, %out"
    if result in ("w", "s"):
        ending = f"storel 0, %out\n{ending}"
    return (
        f"function {name}(l %p, l %q, l %out, l %spare) {{\n@start\n"
        f"%x ={source} load %p\n%y ={source} load %q\n{pattern.body.strip()}\n{ending}\nret\n}}\n"
    )


def row(name, pattern):
    """The arguments of $try."""
    source, result = pattern.source, pattern.result
    is_vector = isinstance(result, Vector)
    lane = result.lane if is_vector else result
    count = (PAIRS + 32) // source.count if pattern.is_exhaustive else 4
    return (
        f"l {name} $x{source.lane} + 1 $y{source.lane} + 1 {count} {source.size} "
        f"{result.size if is_vector else 8} $settle{lane if lane in 'sd' else ''},\n"
    )


def program(chosen):
    named = [(f"$p{i}", pattern) for i, pattern in enumerate(chosen)]
    loads = "".join(f"%a{i} =l loadl %row\n%row =l add %row, 8\n" for i in range(7))
    return "".join(
        [
            DRIVER,
            *(line for lane in LANE_BYTES for line in data(lane)),
            *itertools.starmap(function, named),
            f"data $rows = {{\n{''.join(itertools.starmap(row, named))}l 0 }}\n",
            f"export function w $main() {{\n@start\n%row =l copy $rows\n@loop\n{loads}",
            f"call $try({', '.join(f'l %a{i}' for i in range(7))})\n",
            "%next =l loadl %row\n%more =w cnel %next, 0\njnz %more, @loop, @done\n",
            "@done\nret 0\n}\n",
        ]
    )


class Suite:
    """One in `stride` of a type's patterns. They are interpreted once, for all back ends."""

    def __init__(self, oracle, name, seed, stride):
        self.oracle, self.name, self.seed, self.stride = oracle, name, seed, stride
        self.prepared = None

    def check(self, backend, folder):
        source = folder / "lanes.ssa"
        if self.prepared is None:
            every = list(patterns(TYPES[self.name], self.seed))
            chosen = random.Random(self.seed).sample(every, len(every) // self.stride)
            text = program(chosen)
            source.write_text(text)
            self.prepared = chosen, text, run([self.oracle.tool, "interpret", source]).splitlines()
        chosen, text, expected = self.prepared
        source.write_text(text)
        found = run(backend.build([source], folder)).splitlines()
        wrong = [p.body for p, a, b in zip(chosen, expected, found, strict=True) if a != b]
        if wrong:
            raise Failure(f"{len(wrong)} wrong results, as from:\n" + "\n\n".join(wrong[:5]))
