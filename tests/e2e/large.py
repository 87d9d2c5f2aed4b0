"""Programs that pass the sizes at which simple back ends give up, and are too long to keep.

Each function writes its program to a path and returns the program's output. Inputs derive from
argc, which is 1, so that nothing folds away.
"""

from functools import reduce

MASK = 2**64 - 1


def write_main(path, body):
    """`body` computes %result from %one."""
    lines = [
        'data $format = { b "%lu\\n", b 0 }',
        "export function w $main(w %argc) {",
        "@start",
        "%one =l extsw %argc",
        *body,
        "call $printf(l $format, ..., l %result)",
        "ret 0",
        "}\n",
    ]
    path.write_text("\n".join(lines))


def wide_phi(path, arms=300):
    """A phi with one operand for each arm of a long if-else chain; a loop visits them all."""
    body = ["@loop", "%i =l phi @start %one, @join %next", "%sum =l phi @start 0, @join %result"]
    for arm in range(1, arms):
        body += [f"@test{arm}", f"%is{arm} =w ceql %i, {arm}"]
        body += [f"jnz %is{arm}, @join, @test{arm + 1}"]
    operands = ", ".join(f"@test{arm} {arm * arm}" for arm in range(1, arms + 1))
    body += [f"@test{arms}", "@join", f"%value =l phi {operands}", "%scaled =l mul %sum, 3"]
    body += ["%result =l add %scaled, %value", "%next =l add %i, 1", f"%more =w cultl %i, {arms}"]
    write_main(path, [*body, "jnz %more, @loop, @done", "@done"])
    return f"{reduce(lambda total, arm: total * 3 + arm * arm, range(arms + 1)) & MASK}\n"


def many_copies(path, count=200, turns=7):
    """A back edge on which every value moves to its neighbour's place."""
    body = [f"%first{i} =l mul %one, {i + 3}" for i in range(count)]
    body += [f"%turns =l mul %one, {turns}", "@loop", "%k =l phi @start %turns, @loop %left"]
    body += [f"%v{i} =l phi @start %first{i}, @loop %v{(i + 1) % count}" for i in range(count)]
    body += ["%left =l sub %k, 1", "jnz %k, @loop, @done", "@done", "%result =l copy 0"]
    for i in range(count):
        body += ["%result =l mul %result, 31", f"%result =l add %result, %v{i}"]
    write_main(path, body)
    values = [(i + turns) % count + 3 for i in range(count)]
    return f"{reduce(lambda total, value: total * 31 + value, values) & MASK}\n"


def far_branches(path, steps=2**19 + 1):
    """A loop around one block of over 2^20 instructions, too long for any short branch."""
    body = ["%result =l copy %one", "%other =l copy 5", "%k =l copy %one", "@loop"]
    body += ["%other =l add %other, %result\n%result =l xor %result, %other"] * steps
    write_main(
        path, [*body, "%k =l sub %k, 1", "%more =w csgel %k, 0", "jnz %more, @loop, @end", "@end"]
    )
    result, other = 1, 5
    for _ in range(2 * steps):
        other = (other + result) & MASK
        result ^= other
    return f"{result}\n"


def wide_switch(path, count=1500):
    """A switch whose cases are by turns dense and sparse; a loop visits them and their gaps."""
    values = [i - 700 if i % 200 < 100 else i * 37 + 5000 for i in range(count)]
    gives = {value: i * i for i, value in enumerate(values)}
    cases = ",\n".join(f"{value} @case{i}" for i, value in enumerate(values))
    body = ["%result =l copy 0", "%x =l mul %one, -800", "@loop", f"switchl %x, @join, {cases}"]
    for i in range(count):
        body += [f"@case{i}", "jmp @join"]
    operands = ", ".join(f"@case{i} {i * i}" for i in range(count))
    body += ["@join", f"%value =l phi @loop 1, {operands}", "%result =l mul %result, 3"]
    end = max(values) + 9
    body += ["%result =l add %result, %value", "%x =l add %x, 1", f"%more =w csltl %x, {end}"]
    write_main(path, [*body, "jnz %more, @loop, @done", "@done"])
    visited = (gives.get(x, 1) for x in range(-800, end))
    return f"{reduce(lambda total, value: (total * 3 + value) & MASK, visited, 0)}\n"


PROGRAMS = [wide_phi, many_copies, far_branches, wide_switch]
