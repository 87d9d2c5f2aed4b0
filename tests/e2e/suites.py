"""The suites of run.py. Each takes the command line and yields its checks."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import NamedTuple

import allocations
import atomics
import attributes
import binding
import coff
import collectors
import debugging
import frames
import landings
import lanes
import large
import macho
import objects
import patterns
import refusals
import seh
import signatures
import smith
import variables
import wrapping
from harness import inputs
from harness.process import Failure, Inapplicable, Unavailable, attempt, expect_output, run
from harness.toolchain import Backend
from oracle import Oracle

SMALL_PROGRAM_SECONDS = 60


class Check(NamedTuple):
    name: str
    run: Callable[[Backend, Path], None]  # given an empty folder; raises Failure or Unavailable


def check_source(source, expected, backend, folder):
    expect_output(backend.build([source], folder), expected, timeout=SMALL_PROGRAM_SECONDS)


def check_written(write, backend, folder):
    """Check the program that `write` puts in a file, against the output that it returns."""
    source = folder / "program.ssa"
    check_source(source, write(source), backend, folder)


def pairs_in(folder):
    for source in sorted(folder.glob("*.ssa")):
        expected = source.with_suffix(".out").read_text()
        yield Check(source.stem, partial(check_source, source, expected))


def programs(_args):
    """tests/e2e/programs, which cover all of the IL"""
    return pairs_in(Path(__file__).parent / "programs")


def large_programs(_args):
    """programs with very large phis, blocks and parallel copies"""
    for write in large.PROGRAMS:
        yield Check(write.__name__, partial(check_written, write))


def cases(_args):
    """../shared/cases"""
    return pairs_in(inputs.shared("cases"))


def expect_refusal(source, line, column, causes, backend, folder):
    """`column` is a pattern. The message must hold one of `causes`, if there are any."""
    output = folder / "output"
    output.write_text("earlier output")
    files = set(folder.iterdir())
    result = attempt(backend.command(source, output))
    first, _, rest = result.stderr.partition("\n")
    shown = source.read_text(encoding="utf-8").splitlines()[line - 1]
    demands = {
        "exit status 1": result.returncode == 1,
        f"an error at {line}:{column}": re.match(
            rf"{re.escape(str(source))}:{line}:{column}: error: ", first
        ),
        "the source line": " ".join(shown.split()) in " ".join(rest.split()),
        f"one of {causes}": not causes or any(cause in first for cause in causes),
        "the earlier output alone": set(folder.iterdir()) == files
        and output.read_text() == "earlier output",
    }
    missing = [demand for demand, met in demands.items() if not met]
    if missing:
        raise Failure(f"expected {'; '.join(missing)}\n{result.stderr}")


def refused_programs(_args):
    """invalid IL, which must be refused at the right place and for the right cause"""

    def check(text, cause, backend, folder):
        source = folder / "invalid.ssa"
        source.write_bytes(text.replace("«", "").encode())
        expect_refusal(source, *refusals.place_in(text), [cause], backend, folder)

    for name, (text, cause) in refusals.CASES.items():
        yield Check(name, partial(check, text, cause))


def invalid(_args):
    """../shared/cases/invalid, which must be refused at the right line"""
    for source in sorted(inputs.shared("cases/invalid").glob("*.ssa")):
        line, cause = re.match(r"# error at line (\d+): (.*)", source.read_text()).groups()
        names = re.findall(r"[%@:$][\w.]*\w", cause)
        yield Check(source.stem, partial(expect_refusal, source, int(line), r"\d+", names))


def write_shape(oracle, shape, size, path):
    path.write_text(allocations.program(shape, size))
    return run([oracle.tool, "interpret", path])


def hard_allocations(args):
    """swaps, cycles, fixed registers and awkward edges: with registers to spare, and without"""
    oracle = Oracle.find(args.oracle, args.phial)
    for shape in allocations.SHAPES:
        for size in 3, 35:
            write = partial(write_shape, oracle, shape, size)
            yield Check(f"{shape.__name__} of {size}", partial(check_written, write))


def growth(args):
    """the same at the size --count (600), where the output must have grown as the input has"""
    oracle = Oracle.find(args.oracle, args.phial)
    size = args.count or 600

    def expansion(shape, size, backend, folder):
        source = folder / "sized.ssa"
        source.write_text(allocations.program(shape, size))
        (output,) = backend.compile([source], folder)
        return output.stat().st_size / source.stat().st_size

    def check(shape, backend, folder):
        check_written(partial(write_shape, oracle, shape, size), backend, folder)
        small, large = (expansion(shape, n, backend, folder) for n in (size // 6 + 1, size))
        if large > 2 * small:
            raise Failure(f"each byte of IL gives {large:.2f} of output, up from {small:.2f}")

    for shape in allocations.SHAPES:
        yield Check(shape.__name__, partial(check, shape))


def corpus(args):
    """../shared/corpus, on the quick workloads unless --full"""

    def check(program, backend, folder):
        units = program.unpack(backend.target.corpus_kind, folder)
        program.check(backend.build(units, folder), quick=not args.full)

    for program in inputs.corpus():
        yield Check(program.name, partial(check, program))


def shapes(args):
    """../shared/shapes.py, with --count instructions (2,000)"""
    for shape in inputs.shapes():
        yield Check(shape.name, partial(check_written, partial(shape.write, args.count or 2000)))


def check_qbe_test(source, backend, folder):
    """QBE's tests carry a C driver and the expected output in comments, each optional."""
    text = source.read_text()
    if re.match(rf"# skip.* {backend.target.name}\b", text):
        raise Inapplicable("the test excludes this target")

    def section(name):
        match = re.search(rf"^# >>> {name}.*\n((?s:.*?))^# <<<", text, re.MULTILINE)
        return re.sub(r"^# |#$", "", match[1], flags=re.MULTILINE) if match else ""

    driver = folder / "driver.c"
    driver.write_text(section("driver"))
    command = [*backend.build([source], folder, [driver] * bool(section("driver"))), "a", "b", "c"]
    if not section("output"):
        run(command, timeout=SMALL_PROGRAM_SECONDS)
    elif attempt(command, timeout=SMALL_PROGRAM_SECONDS).stdout != section("output"):
        raise Failure("wrong output")  # such tests leave their exit status to chance


def qbe(args):
    """the tests in QBE's source folder, given by --peer"""
    if not args.peer:
        raise Unavailable("--peer does not name QBE's source folder")
    for source in sorted(args.peer.resolve().glob("test/[!_]*.ssa")):
        yield Check(source.stem, partial(check_qbe_test, source))


def object_files(_args):
    """what linkers and debuggers make of the output"""
    for check in objects.CHECKS + attributes.CHECKS + debugging.CHECKS:
        yield Check(check.__name__, check)


def stack_frames(_args):
    """stack guards, frame walkers, landing pads and overridden functions"""
    for check in frames.CHECKS + binding.CHECKS:
        yield Check(check.__name__, check)


def atomic_accesses(_args):
    """atomic accesses against C's, and from threads of both languages"""
    for check in atomics.CHECKS:
        yield Check(check.__name__, check)


def source_variables(args):
    """variables in gdb: by hand, and in --count (1) random programs from --seed, at each level"""
    oracle = Oracle.find(args.oracle, args.phial)
    for check in variables.CHECKS:
        yield Check(check.__name__, check)
    for seeds in batches(args, 1, 20):
        yield Check(f"same code from {seeds[0]}", partial(variables.check_same_code, oracle, seeds))
    stops = 1000 if args.count else 100
    for [seed] in batches(args, 1, 1):
        for level in variables.LEVELS:
            check = partial(variables.check_values, oracle, seed, level, stops)
            yield Check(f"values {level} seed {seed}", check)


def selection_patterns(args):
    """what instruction selection folds, against the interpreter"""
    oracle = Oracle.find(args.oracle, args.phial)
    for group in patterns.GROUPS:
        yield Check(group, partial(patterns.check, group, oracle))


def vector_patterns(args):
    """each vector operation on boundary values, against the interpreter; one in --count (1)"""
    oracle = Oracle.find(args.oracle, args.phial)
    for name in lanes.TYPES:
        yield Check(name, lanes.Suite(oracle, name, args.seed, args.count or 1).check)


def batches(args, default_count, size):
    """The seeds that the command line asks for, in ranges of at most `size`."""
    end = args.seed + (args.count or default_count)
    return [range(first, min(first + size, end)) for first in range(args.seed, end, size)]


def random_programs(args):
    """--count (100) random programs from --seed, against the interpreter"""
    oracle = Oracle.find(args.oracle, args.phial)
    for seeds in batches(args, 100, 100):
        yield Check(f"seeds {seeds[0]} to {seeds[-1]}", partial(oracle.check, seeds))


def vector_programs(args):
    """--count (100) small random programs of each kind: vectors, loops and groups to vectorise"""
    oracle = Oracle.find(args.oracle, args.phial)

    def with_mmap(check, backend, folder):
        if backend.target.system == "windows":
            raise Inapplicable("it needs mmap")
        check(backend, folder)

    yield Check("wrapping", partial(with_mmap, partial(check_written, wrapping.write)))
    for kind in "vectors", "loops", "groups":
        for seeds in batches(args, 100, 500):
            check = partial(replace(oracle, kind=(kind,)).check, seeds)
            name = f"{kind} {seeds[0]} to {seeds[-1]}"
            yield Check(name, check if kind == "vectors" else partial(with_mmap, check))


def collected_programs(args):
    """linked stack maps, and --count (20) random programs from --seed under a moving collector"""
    oracle = Oracle.find(args.oracle, args.phial)
    for check in collectors.CHECKS:
        yield Check(check.__name__, check)
    for seeds in batches(args, 20, 100):
        check_seeds = partial(collectors.check_random, oracle, seeds)
        yield Check(f"seeds {seeds[0]} to {seeds[-1]}", check_seeds)


def throwing_programs(args):
    """landing blocks with C++ and threads, and --count (20) random programs that throw"""
    oracle = Oracle.find(args.oracle, args.phial)
    yield from (Check(check.__name__, check) for check in landings.CHECKS)
    for seeds in batches(args, 20, 100):
        yield Check(f"throwing from {seeds[0]}", partial(landings.check_random, oracle, seeds))


def overridden_functions(args):
    """--count (10) random programs from --seed, in a shared library that is overridden"""
    oracle = Oracle.find(args.oracle, args.phial)
    for seeds in batches(args, 10, 100):
        yield Check(f"seeds {seeds[0]} to {seeds[-1]}", partial(oracle.check_overridden, seeds))


def calling_conventions(args):
    """--count (200) random signatures from --seed, called both ways against gcc"""
    for seeds in batches(args, 200, 500):
        yield Check(f"signatures {seeds[0]} to {seeds[-1]}", partial(signatures.check, seeds))


def only_on(system, checks):
    def run_there(check, backend, folder):
        if backend.target.system != system:
            raise Inapplicable("it is for another system")
        check(backend, folder)

    return (Check(name, partial(run_there, check)) for name, check in checks.items())


def apple_objects(args):
    """Apple's convention and Mach-O; --count (1) random programs unwind at each instruction"""
    oracle = Oracle.find(args.oracle, args.phial)
    checks = {check.__name__: check for check in macho.CHECKS}
    checks["variables"] = partial(macho.check_variables, oracle, args.seed)
    for seeds in batches(args, 1, 10):
        checks[f"unwinding from {seeds[0]}"] = partial(macho.check_random_unwinding, oracle, seeds)
    return only_on("apple", checks)


def windows_objects(args):
    """COFF and Windows' frames; --count (1) random programs unwind at each instruction"""
    oracle = Oracle.find(args.oracle, args.phial)
    checks = {check.__name__: check for check in coff.CHECKS + seh.CHECKS}
    checks["variables"] = partial(coff.check_variables, oracle, args.seed)
    for name in "demanded_tail_calls", "indirect_jumps", "several_results", "switch_cases":
        source = Path(__file__).parent / "programs" / f"{name}.ssa"
        expected = source.with_suffix(".out").read_text()
        checks[f"unwinding {name}"] = partial(seh.check_stepped, source, expected)
    for seeds in batches(args, 1, 10):
        checks[f"unwinding from {seeds[0]}"] = partial(seh.check_random_unwinding, oracle, seeds)
    return only_on("windows", checks)


def csmith(args):
    """--count (20) csmith programs from --seed, through the cproc-qbe given by --peer"""
    if not args.peer:
        raise Unavailable("--peer does not name cproc-qbe")
    check = partial(smith.check, args.peer.resolve(), Oracle.find(args.oracle, args.phial))
    for seeds in batches(args, 20, 1):
        yield Check(f"csmith {seeds[0]}", partial(check, seeds[0]))


def on_linux(suite):
    """For one that needs ELF's tools, gdb or the dynamic linker."""

    def run_there(check, backend, folder):
        backend.target.need_linux("tools")
        check.run(backend, folder)

    @wraps(suite)
    def checks(args):
        return (Check(check.name, partial(run_there, check)) for check in suite(args))

    return checks


SUITES = {
    "programs": programs,
    "large": large_programs,
    "refusals": refused_programs,
    "allocations": hard_allocations,
    "growth": growth,
    "cases": cases,
    "invalid": invalid,
    "corpus": corpus,
    "shapes": shapes,
    "objects": on_linux(object_files),
    "frames": on_linux(stack_frames),
    "atomics": atomic_accesses,
    "variables": on_linux(source_variables),
    "patterns": selection_patterns,
    "lanes": vector_patterns,
    "random": random_programs,
    "vectors": vector_programs,
    "collectors": collected_programs,
    "landings": throwing_programs,
    "overridden": on_linux(overridden_functions),
    "abi": calling_conventions,
    "macho": apple_objects,
    "coff": windows_objects,
    "csmith": csmith,
    "qbe": qbe,
}
