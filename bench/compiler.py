"""Figures about the compiler itself: its speed, its memory, and its allocations."""

import json
import statistics
from pathlib import Path

import stress
from harness import inputs
from harness.inputs import Program
from harness.process import Command, Unavailable, attempt, expect_output, run
from harness.toolchain import HOST, Backend
from report import Column, Summary, Table, ratio, speedup
from session import HERE, Session, assemble, prefixed

ALLOCATORS = ("scan", "color", "stack", "best")
SHAPE_SIZES = (20_000, 200_000)
STRESS_SIZES = (3_000, 30_000)
LATENCY_RUNS = 21


def commands(session: Session, backend: Backend, program: Program) -> list[Command]:
    """One process for each unit."""
    folder = session.subfolder("output")
    units = session.units(program, backend.target.name)
    return [backend.command(unit, backend.output(unit, folder)) for unit in units]


def largest_unit(session: Session) -> Path:
    units = [unit for program in session.programs() for unit in session.units(program)]
    if not units:
        raise Unavailable("no program is chosen")
    return max(units, key=lambda unit: unit.stat().st_size)


def compile_speed(session: Session) -> None:
    """CPU time from IL to assembly, by default and at -O0, against QBE"""
    backends = session.qbe(), session.phial_with(), session.phial_with("-O0")
    times = (Column(f"{name} ms", 1) for name in ("QBE", "phial", "-O0"))
    programs = session.programs_for_qbe()
    table = Table("IL to assembly", *times, speedup("x QBE"), speedup("-O0 x QBE"))
    for program in programs:
        trials = (session.trial(commands(session, each, program)) for each in backends)
        qbe, default, least = (1e3 * usage.cpu for usage in session.alternate(*trials))
        table.add(program.name, qbe, default, least, qbe / default, qbe / least)
    table.summarise()


def object_speed(session: Session) -> None:
    """CPU time from IL to an object, on each target, against QBE and as"""
    folder = session.subfolder("output")
    for target in session.targets:
        qbe, phial = session.qbe(target), session.phial_with(target=target, form="obj")
        times = Column("QBE + as ms", 1), Column("phial ms", 1)
        programs = session.programs_for_qbe(target)
        table = Table(f"IL to object, {target.name}", *times, speedup("times as fast"))
        for program in programs:
            texts = (qbe.output(unit, folder) for unit in session.units(program, target.name))
            both = commands(session, qbe, program) + [assemble(target, t, folder) for t in texts]
            trials = session.trial(both), session.trial(commands(session, phial, program))
            theirs, ours = (1e3 * usage.cpu for usage in session.alternate(*trials))
            table.add(program.name, theirs, ours, theirs / ours)
        table.summarise()


def interfaces(session: Session) -> None:
    """CPU time from IL to an object through the C API, against the command"""
    client = session.helper("library", *session.library)
    ratios = ratio("new contexts"), ratio("one context")
    table = Table("The C API, of the command's time", Column("command ms", 1), *ratios)
    for program in session.programs():
        own = session.trial(commands(session, session.phial_with(form="obj"), program))
        others = (
            session.trial([[client, way, *session.units(program)]]) for way in ("new", "kept")
        )
        command, new, kept = (usage.cpu for usage in session.alternate(own, *others))
        table.add(program.name, 1e3 * command, new / command, kept / command)
    table.summarise()


def memory(session: Session) -> None:
    """peak memory on the largest unit"""
    unit, output = largest_unit(session), session.folder / "output.s"
    backends = {
        "QBE": session.qbe(),
        "phial": session.phial_with(),
        "phial -O0": session.phial_with("-O0"),
        "phial -j2": session.phial_with("-j2"),
    }
    table = Table(f"Peak memory on {unit.name}", Column("MB", 1))
    for name, backend in backends.items():
        table.add(name, session.measure(prefixed(backend.command(unit, output))).memory)


def threads(session: Session) -> None:
    """wall time on the largest unit, with one thread and with two"""
    unit, output = largest_unit(session), session.folder / "output.s"
    trials = (session.trial([session.phial_with(j).command(unit, output)]) for j in ("-j1", "-j2"))
    one, two = (1e3 * usage.wall for usage in session.alternate(*trials))
    table = Table("Threads", Column("-j1 ms", 1), Column("-j2 ms", 1), speedup("times as fast"))
    table.add(unit.name, one, two, one / two)


def scaling(session: Session) -> None:
    """time and memory on each shape, from 20,000 to 200,000 instructions"""
    backend, folder = session.phial_with(), session.subfolder("shapes")
    table = Table(
        "Ten times the instructions",
        *(Column(title, 1, Summary.NONE) for title in ("small ms", "large ms", "large MB")),
        *(Column(title, 1, Summary.LOW_IS_GOOD) for title in ("x time", "x memory")),
    )
    for shape in (shape for shape in inputs.shapes() if session.wants(shape.name)):
        sources = {size: folder / f"{size}.ssa" for size in SHAPE_SIZES}
        for size, source in sources.items():
            expected = shape.write(size, source)
            expect_output(session.phial_with(form="obj").build([source], folder), expected)
        trials = (session.trial([backend.command(s, folder / "out.s")]) for s in sources.values())
        small, large = session.alternate(*trials)
        growth = large.cpu / small.cpu, large.memory / small.memory
        table.add(shape.name, 1e3 * small.cpu, 1e3 * large.cpu, large.memory, *growth)
    table.summarise()


def latency(session: Session) -> None:
    """from the text of 50 instructions to callable code, against starting QBE on no input"""
    start_qbe = session.trial([[session.qbe().path, "/dev/null"]])
    load = session.helper("latency", *session.library)
    rounds = [
        (start_qbe().wall, *map(float, run([load, HERE / "latency.ssa"]).split()))
        for _ in range(LATENCY_RUNS)
    ]
    qbe, first, warm = (1e6 * statistics.median(each) for each in zip(*rounds, strict=True))
    table = Table("JIT latency", Column("wall us", 1), ratio("of QBE's start"))
    for name, time in (("starting QBE", qbe), ("warm context", warm), ("first load", first)):
        table.add(name, time, time / qbe)


def allocators(session: Session) -> None:
    """the cost of each allocator's results on the corpus, and the time it takes"""
    costs: dict[str, list[float]] = {}
    times: dict[str, list[float]] = {name: [] for name in ALLOCATORS}
    for name in ALLOCATORS * session.runs:
        backend = session.phial_with(f"--allocator={name}", "--stats=json")
        everything = (c for p in session.programs() for c in commands(session, backend, p))
        units = [json.loads(attempt(command).stderr) for command in everything]
        costs[name] = [function["cost"] for unit in units for function in unit["functions"]]
        steps = (step for unit in units for step in unit["passes"])
        times[name].append(sum(step["seconds"] for step in steps if step["name"] == "allocate"))
    table = Table(
        f"Allocators, on {len(costs['scan']):,} functions",
        *(Column("total cost", 0), ratio("of scan's"), Column("cheaper than scan on", 0)),
        *(Column("ms", 1), ratio("of scan's")),
    )
    for name in ALLOCATORS:
        cost, time = sum(costs[name]), statistics.median(times[name])
        wins = sum(ours < scan for ours, scan in zip(costs[name], costs["scan"], strict=True))
        shares = cost / sum(costs["scan"]), time / statistics.median(times["scan"])
        table.add(name, cost, shares[0], wins, 1e3 * time, shares[1])


def compile_count(session: Session) -> None:
    """repeatable: the instructions that compiling executes, by default and at -O0"""
    backends = session.phial_with(), session.phial_with("-O0")
    table = Table(
        "Instructions executed in compiling",
        *(Column("IL", 0), Column("millions", 1), Column("-O0 millions", 1)),
        *(Column(title, 0, Summary.LOW_IS_GOOD) for title in ("for each", "-O0 for each")),
    )
    for program in session.programs():
        size = sum(inputs.count_instructions(unit.read_text()) for unit in session.units(program))
        default, least = (
            sum(session.count(HOST, prefixed(c)) for c in commands(session, backend, program))
            for backend in backends
        )
        table.add(program.name, size, default / 1e6, least / 1e6, default / size, least / size)
    table.summarise()


def stress_count(session: Session) -> None:
    """repeatable: how the instructions that compiling executes grow on the families of stress.py"""
    source, output = session.folder / "stress.ssa", session.folder / "stress.o"
    for target in session.targets:
        counts = (Column(f"millions at {size:,}", 1, Summary.NONE) for size in STRESS_SIZES)
        growth = Column("growth", 1, Summary.LOW_IS_GOOD)
        table = Table(f"Ten times the lines, {target.name}", *counts, growth)
        action = prefixed(session.phial_with(target=target, form="obj").command(source, output))
        for name in filter(session.wants, stress.FAMILIES):
            millions = []
            for size in STRESS_SIZES:
                source.write_text(stress.text(name, size))
                millions.append(session.count(HOST, action) / 1e6)
            table.add(name, *millions, millions[1] / millions[0])
        table.summarise()
