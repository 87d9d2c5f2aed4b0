"""The suites of run.py. Each takes the command line and yields its checks."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import debugging
import frames
import large
import objects
import patterns
import signatures
import smith
from harness import inputs
from harness.process import Failure, Unavailable, attempt, expect_output, run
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


def check_refusal(source, backend, folder):
    """The first line of `source` reads "# error at line N: cause"."""
    lines = source.read_text().splitlines()
    line, cause = re.fullmatch(r"# error at line (\d+): (.*)", lines[0]).groups()
    output = folder / "output"
    output.write_text("earlier output")
    result = attempt(backend.command(source, output))
    first, _, rest = result.stderr.partition("\n")
    names = re.findall(r"[%@:$][\w.]*\w", cause)
    demands = {
        "exit status 1": result.returncode == 1,
        f"an error at line {line}": re.match(
            rf"{re.escape(str(source))}:{line}:\d+: error: ", first
        ),
        "the source line": " ".join(lines[int(line) - 1].split()) in " ".join(rest.split()),
        f"one of the names {names}": not names or any(name in first for name in names),
        "the earlier output alone": list(folder.iterdir()) == [output]
        and output.read_text() == "earlier output",
    }
    missing = [demand for demand, met in demands.items() if not met]
    if missing:
        raise Failure(f"expected {'; '.join(missing)}\n{result.stderr}")


def invalid(_args):
    """../shared/cases/invalid, which must be refused at the right line"""
    for source in sorted(inputs.shared("cases/invalid").glob("*.ssa")):
        yield Check(source.stem, partial(check_refusal, source))


def corpus(args):
    """../shared/corpus, on the quick workloads unless --full"""

    def check(program, backend, folder):
        units = program.unpack(backend.target.name, folder)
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
        raise Unavailable("the test excludes this target")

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
    for check in objects.CHECKS + debugging.CHECKS:
        yield Check(check.__name__, check)


def stack_frames(_args):
    """stack guards, frame walkers, landing pads and overridden functions"""
    for check in frames.CHECKS:
        yield Check(check.__name__, check)


def selection_patterns(args):
    """what instruction selection folds, against the interpreter"""
    oracle = Oracle.find(args.oracle, args.phial)
    for group in patterns.GROUPS:
        yield Check(group, partial(patterns.check, group, oracle))


def batches(args, default_count, size):
    """The seeds that the command line asks for, in ranges of at most `size`."""
    end = args.seed + (args.count or default_count)
    return [range(first, min(first + size, end)) for first in range(args.seed, end, size)]


def random_programs(args):
    """--count (100) random programs from --seed, against the interpreter"""
    oracle = Oracle.find(args.oracle, args.phial)
    for seeds in batches(args, 100, 100):
        yield Check(f"seeds {seeds[0]} to {seeds[-1]}", partial(oracle.check, seeds))


def overridden_functions(args):
    """--count (10) random programs from --seed, in a shared library that is overridden"""
    oracle = Oracle.find(args.oracle, args.phial)
    for seeds in batches(args, 10, 100):
        yield Check(f"seeds {seeds[0]} to {seeds[-1]}", partial(oracle.check_overridden, seeds))


def calling_conventions(args):
    """--count (200) random signatures from --seed, called both ways against gcc"""
    for seeds in batches(args, 200, 500):
        yield Check(f"signatures {seeds[0]} to {seeds[-1]}", partial(signatures.check, seeds))


def csmith(args):
    """--count (20) csmith programs from --seed, through the cproc-qbe given by --peer"""
    if not args.peer:
        raise Unavailable("--peer does not name cproc-qbe")
    check = partial(smith.check, args.peer.resolve(), Oracle.find(args.oracle, args.phial))
    for seeds in batches(args, 20, 1):
        yield Check(f"csmith {seeds[0]}", partial(check, seeds[0]))


SUITES = {
    "programs": programs,
    "large": large_programs,
    "cases": cases,
    "invalid": invalid,
    "corpus": corpus,
    "shapes": shapes,
    "objects": object_files,
    "frames": stack_frames,
    "patterns": selection_patterns,
    "random": random_programs,
    "overridden": overridden_functions,
    "abi": calling_conventions,
    "csmith": csmith,
    "qbe": qbe,
}
