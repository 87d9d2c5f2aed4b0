"""Families of programs that each push some pass towards quadratic time.

A family yields about `n` lines, parted by "; ", of a function in which %x is a long, %p a pointer
and %r the result. What starts with ^ goes before the function.
"""

from collections.abc import Callable, Iterator

Lines = Iterator[str]
FAMILIES: dict[str, Callable[[int], Lines]] = {}


def family(write: Callable[[int], Lines]) -> Callable[[int], Lines]:
    FAMILIES[write.__name__] = write
    return write


def text(name: str, n: int) -> str:
    lines = list(FAMILIES[name](n))
    before = [line[1:] for line in lines if line.startswith("^")]
    body = [line for line in lines if not line.startswith("^")]
    header = ["export function l $f(l %x, l %p) {", "@start", "%r =l copy 0"]
    return "\n".join([*before, *header, *body, "ret %r", "}\n"]).replace("; ", "\n")


def test(i: int, yes: str, no: str) -> str:
    """A branch that nothing can predict or relate to another."""
    return f"%c{i} =w call $next(); jnz %c{i}, {yes}, {no}"


@family
def else_ifs(n: int) -> Lines:
    for i in range(n // 3):
        yield f"@t{i}; %c{i} =w ceql %x, {i * 7 % n}; jnz %c{i}, @join, @t{i + 1}"
    inputs = ", ".join(f"@t{i} {i * i}" for i in range(n // 3 + 1))
    yield f"@t{n // 3}; @join; %v =l phi {inputs}; %r =l copy %v"


@family
def range_tests(n: int) -> Lines:
    for i in range(n // 3):
        yield f"%c{i} =w csgtl %x, {i}; jnz %c{i}, @t{i}, @out; @t{i}; storel {i}, %p"
    yield "@out"


@family
def flags(n: int) -> Lines:
    yield "%f0 =w copy %x; @j0"
    for i in range(1, n // 4):
        yield f"jnz %f{i - 1}, @r{i}, @j{i}; @r{i}; %v{i} =w call $next()"
        yield f"@j{i}; %f{i} =w phi @j{i - 1} 0, @r{i} %v{i}"
    yield f"%r =l extuw %f{n // 4 - 1}"


@family
def known_branches(n: int) -> Lines:
    yield "%k =l copy 1"
    for i in range(n // 4):
        yield f"jnz %k, @a{i}, @b{i}; @b{i}; %k =l loadl %p; @a{i}; %k =l add %k, 1"
    yield "%r =l copy %k"


@family
def nested_ifs(n: int) -> Lines:
    for i in range(n // 4):
        yield f"%v{i} =l call $next(); jnz %v{i}, @in{i}, @out{i}; @in{i}"
    for i in reversed(range(n // 4)):
        yield f"@out{i}; %r =l xor %r, %v{i}"


@family
def live_through(n: int) -> Lines:
    for i in range(n // 6):
        yield f"%v{i} =l call $next(); jnz %v{i}, @a{i}, @j{i}; @a{i}; storel %x, %p; @j{i}"
    for i in range(n // 6):
        yield f"%r =l add %r, %v{i}"


@family
def late_reads(n: int) -> Lines:
    yield from (f"%s{i} =l alloc8 8; storel %x, %s{i}" for i in range(n // 8))
    for i in range(n // 8):
        yield f"{test(i, f'@a{i}', f'@j{i}')}; @a{i}; storel {i}, %s{i}; @j{i}"
    yield from (f"%v{i} =l loadl %s{i}; %r =l add %r, %v{i}" for i in range(n // 8))


@family
def loop_variables(n: int) -> Lines:
    yield from (f"%v{i} =l copy %x" for i in range(n // 6))
    yield "@loop"
    for i in range(n // 6):
        yield f"{test(i, f'@a{i}', f'@j{i}')}; @a{i}; %v{i} =l add %v{i}, 1; @j{i}"
    yield f"{test(n, '@loop', '@done')}; @done"
    yield from (f"%r =l add %r, %v{i}" for i in range(n // 6))


@family
def exits(n: int) -> Lines:
    yield "@loop"
    for i in range(n // 6):
        yield f"%r =l add %r, %x; {test(2 * i, '@done', f'@a{i}')}; @a{i}"
        yield f"{test(2 * i + 1, '@loop', f'@b{i}')}; @b{i}"
    yield "@done"


@family
def returns(n: int) -> Lines:
    for i in range(n // 4):
        yield f"{test(i, f'@a{i}', f'@b{i}')}; @a{i}; ret {i}; @b{i}"


@family
def short_loops(n: int) -> Lines:
    for i in range(n // 10):
        yield f"%i =w copy 0; @h{i}; %c =w csltw %i, {i % 20}; jnz %c, @b{i}, @e{i}; @b{i}"
        yield "%w =l extsw %i; %a =l add %p, %w; %v =l loadub %a; %r =l add %r, %v"
        yield f"%i =w add %i, 1; jmp @h{i}; @e{i}"


@family
def invariants(n: int) -> Lines:
    for i in range(n // 5):
        yield f"@h{i}; %v{i} =l mul %x, {i + 3}; %r =l xor %r, %v{i}"
    for i in reversed(range(n // 5)):
        yield f"{test(i, f'@h{i}', f'@e{i}')}; @e{i}"


@family
def ladder(n: int) -> Lines:
    for i in range(n // 4):
        yield f"@s{i}; %r =l add %r, {i}; {test(i, f'@s{i + 1}', f'@s{max(0, i - 1)}')}"
    yield f"@s{n // 4}"


@family
def backwards(n: int) -> Lines:
    yield f"jmp @b{n // 3}; @b0; jmp @done"
    for i in range(1, n // 3 + 1):
        yield f"@b{i}; %r =l add %r, %x; jnz %r, @b{i - 1}, @b{max(0, i - 2)}"
    yield "@done"


@family
def stores(n: int) -> Lines:
    yield "@loop"
    yield from (f"%a{i} =l add %p, {i}; storeb %x, %a{i}" for i in range(n // 4))
    yield from (f"%v{i} =l loadl %a{i}; %r =l add %r, %v{i}" for i in range(n // 4))
    yield f"{test(0, '@loop', '@done')}; @done"


@family
def globals_in_arms(n: int) -> Lines:
    for i in range(n // 6):
        yield f"^data $g{i} = {{ l {i} }}"
        yield f"%v{i} =l loadl $g{i // 2}; jnz %v{i}, @a{i}, @j{i}; @a{i}; storel %x, $g{i}; @j{i}"


@family
def fields(n: int) -> Lines:
    count = n // 5
    yield f"%s =l alloc8 {8 * count}; %t =l alloc8 {8 * count}"
    yield from (f"%a{i} =l add %s, {8 * i}; storel %x, %a{i}" for i in range(count))
    yield f"blit %s, %t, {8 * count}"
    for i in range(count):
        yield f"%b{i} =l add %t, {8 * i}; %v{i} =l loadl %b{i}; %r =l add %r, %v{i}"


@family
def copied_slots(n: int) -> Lines:
    yield from (f"%s{i} =l alloc8 24" for i in range(n // 2))
    yield "blit %p, %s0, 24"
    yield from (f"blit %s{i - 1}, %s{i}, 24" for i in range(1, n // 2))
    yield f"%r =l loadsw %s{n // 2 - 1}"


@family
def escaped_slots(n: int) -> Lines:
    yield from (f"%s{i} =l alloc8 8" for i in range(n // 5))
    yield from (f"storel %x, %s{i}; call $use(l %s{i})" for i in range(n // 5))
    yield from (f"%v{i} =l loadl %s{i}; %r =l add %r, %v{i}" for i in range(n // 5))


@family
def pointer_chain(n: int) -> Lines:
    yield "%a =l alloc8 64"
    yield from (
        "%a =l add %a, %x; %v =l loadub %a; %r =l or %r, %v; %r =l shl %r, 8" for _ in range(n // 4)
    )


@family
def call_chain(n: int) -> Lines:
    for i in range(n // 5):
        body = f"%b =l call $g{i + 1}(l %a); %c =l mul %b, %a; ret %c"
        yield f"^function l $g{i}(l %a) {{; @start; {body}; }}"
    yield "%r =l call $g0(l %x)"


@family
def call_ring(n: int) -> Lines:
    for i in range(n // 5):
        calls = f"call $g{(i + 1) % (n // 5)}(); call $g{i // 2}()"
        yield f"^function $g{i}() {{; @start; {calls}; ret; }}"
    yield "call $g0()"


@family
def callees(n: int) -> Lines:
    for i in range(n // 8):
        body = f"jnz %a, @yes, @no; @yes; %b =l mul %a, {i}; ret %b; @no; ret {i}"
        yield f"^function l $g{i}(l %a) {{; @start; {body}; }}"
        yield f"%r =l call $g{i}(l %r); %r =l add %r, %x"


@family
def aggregates(n: int) -> Lines:
    for i in range(n // 2):
        yield f"^type :t{i} = {{ l, d {i % 3} }}"
        yield f"%p =:t{i} call $use(:t{i} %p)"


@family
def arguments(n: int) -> Lines:
    yield from (f"%v{i} =l mul %x, {i}" for i in range(n // 4))
    yield f"call $use({', '.join(f'l %v{i}' for i in range(n // 4))})"


@family
def sections(n: int) -> Lines:
    for i in range(n // 4):
        yield f'^dbgfile "{i}"; export section ".data.{i}" data $g{i} = {{ l $g{i // 2} }}'
        yield f'^export section ".text.{i}" "ax" function $h{i}() {{; @start; dbgloc 1; ret; }}'
