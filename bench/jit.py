"""Figures about the builder as a JIT, beside dstogov/ir, MIR and Cranelift.

Each compiler has two drivers, which check its code and print the CPU time that they measure:
see jit_program.h and kernels/kernel.h.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.process import Command, Failure, run
from report import Column, Summary, Table, ratio
from session import HERE, Session

PEERS = {"ir": "dstogov/ir", "mir": "MIR", "cranelift": "Cranelift"}
PROGRAMS = (("straight", 10), ("mixed", 10), ("mixed", 100), ("mixed", 10_000))
MICROSECONDS_PER_RUN = 200_000
CARGO_SECONDS = 3600
KERNELS = [HERE / "kernels" / f"{name}.c" for name in ("main", "interpreter", "query")]


@dataclass(frozen=True)
class Compiler:
    """What gcc needs to build its drivers."""

    latency: Sequence[Path]
    kernels: Sequence[Path]
    library: Command


def phial(session: Session) -> Compiler:
    return Compiler([HERE / "jit_phial.c"], [HERE / "kernels" / "phial.c"], session.library)


def peer(name: str, folder: Path) -> Compiler:
    drivers = HERE / "peers"
    kernels = [drivers / f"kernels_{name}.c"]
    library = folder / f"lib{name}.a"
    if name == "cranelift":
        cargo: Command = ["cargo", "build", "--release", "--locked", "--target-dir", folder]
        run(cargo, cwd=drivers / name, timeout=CARGO_SECONDS)
        kernels, library = [], folder / "release" / "libjit_cranelift.a"
    if not library.exists():
        raise Failure(f"{library} is missing: build {PEERS[name]} first")
    rest: Command = [drivers / "buffer.c", "-isystem", folder, library, "-lm", "-Wl,--gc-sections"]
    return Compiler([drivers / f"jit_{name}.c"], kernels, rest)


def peers(session: Session) -> dict[str, Compiler]:
    """Those that have a path. No ratio is given for the others."""
    for name, title in PEERS.items():
        if name not in session.peer_paths:
            print(f"\nmissing {title}: no path was given with --{name}")
    return {name: peer(name, folder) for name, folder in session.peer_paths.items()}


def medians(session: Session, commands: dict[str, Command]) -> dict[str, float]:
    """Of the number that each command prints, in runs that take turns."""
    rounds = [[float(run(command)) for command in commands.values()] for _ in range(session.runs)]
    return dict(zip(commands, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def with_repeats(command: Command) -> Command:
    """A latency driver's command, with enough repeats that every side runs about as long."""
    microseconds = float(run([*command, "3"]))
    return [*command, str(math.ceil(MICROSECONDS_PER_RUN / max(microseconds, 1)))]


def builder(session: Session) -> None:
    """from the builder's first call to callable code, against other JIT compilers"""
    others = peers(session)
    drivers = {
        name: session.built(f"jit_{name}", *compiler.latency, *compiler.library)
        for name, compiler in ({"phial": phial(session)} | others).items()
    }
    sides = {"phial": (drivers["phial"], "1"), "-O0": (drivers["phial"], "0")}
    sides |= {name: (drivers[name], "2") for name in others}
    pairs = [("phial", "ir"), ("-O0", "ir"), ("phial", "mir"), ("phial", "cranelift")]
    pairs = [pair for pair in pairs if pair[1] in others]
    table = Table(
        "Builder calls to callable code, in CPU microseconds",
        *(Column(name, 1, Summary.NONE) for name in sides),
        *(ratio(f"{ours} / {theirs}") for ours, theirs in pairs),
    )
    for shape, size in PROGRAMS:
        commands = {name: with_repeats([*side, shape, str(size)]) for name, side in sides.items()}
        times = medians(session, commands)
        shares = (times[ours] / times[theirs] for ours, theirs in pairs)
        table.add(f"{size:,} {shape}", *times.values(), *shares)
    table.summarise()


def kernels(session: Session) -> None:
    """the speed of code for an interpreter and a query engine, against other JIT compilers"""
    others = peers(session)
    native = Compiler([], [HERE / "kernels" / "native.c"], [])
    drivers = {
        name: session.built(f"kernels_{name}", *KERNELS, *compiler.kernels, *compiler.library)
        for name, compiler in ({"phial": phial(session), "gcc": native} | others).items()
    }
    sides = {"phial": (drivers["phial"], "1"), "-O2": (drivers["phial"], "2")}
    sides |= {name: (drivers[name], "3" if name == "mir" else "2") for name in [*others, "gcc"]}
    compared = ("phial", "-O2") if len(others) == len(PEERS) else ()
    table = Table(
        "Kernels, in CPU milliseconds",
        *(Column(name, 1, Summary.NONE) for name in sides),
        *(ratio(f"{name} / best peer") for name in compared),
    )
    for kernel in filter(session.wants, run([drivers["gcc"]]).split()):
        times = medians(session, {name: [*side, kernel] for name, side in sides.items()})
        shares = (times[name] / min(times[other] for other in others) for name in compared)
        table.add(kernel, *times.values(), *shares)
    table.summarise()
