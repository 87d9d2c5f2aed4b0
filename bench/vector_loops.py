"""Figures about the vectoriser, on the loops in the folder `loops`, beside clang and gcc."""

import math
import statistics
from collections.abc import Iterator, Mapping
from pathlib import Path

from harness.process import Command, Failure, Unavailable, run
from harness.target import Target
from harness.toolchain import HOST, TARGETS
from report import Column, Summary, Table, ratio
from session import HERE, Session, link, prefixed

FOLDER = HERE / "loops"
SETS = ("tuning", "held_out")
CPROC_TARGETS = {"x86_64": "x86_64-sysv", "aarch64": "aarch64"}
PEERS = ("clang", "gcc")
NANOSECONDS_PER_RUN = 10_000_000
COUNTED_CALLS = 20


def by_phial(session: Session, target: Target, *options: str) -> Path:
    if not session.choice.cproc:
        raise Unavailable("no path to cproc-qbe was given")
    folder = session.subfolder("loops", target.name, "phial", *options)
    for name in SETS:
        text = folder / f"{name}.i"
        text.write_text(run(["gcc", "-E", "-P", FOLDER / f"{name}.c"]))
        cproc: Command = [session.choice.cproc, "-t", CPROC_TARGETS[target.machine]]
        run([*cproc, "-o", text.with_suffix(".ssa"), text])
    backend = session.phial_with("-O2", *options, target=target, form="obj")
    backend.compile([folder / f"{name}.ssa" for name in SETS], folder)
    return linked(target, folder)


def by_peer(session: Session, target: Target, peer: str) -> Path:
    """Neither may fuse a product with a sum, which would change the results."""
    folder = session.subfolder("loops", target.name, peer)
    clang: Command = ["clang", "-O2", f"--target={target.machine}-linux-gnu"]
    command: Command = clang if peer == "clang" else [target.tool("gcc"), "-O3"]
    run([*command, "-ffp-contract=off", "-c", *(FOLDER / f"{name}.c" for name in SETS)], cwd=folder)
    return linked(target, folder)


def linked(target: Target, folder: Path) -> Path:
    run([target.tool("gcc"), "-O2", "-c", FOLDER / "main.c"], cwd=folder)
    link(target, sorted(folder.glob("*.o")), folder)
    return folder / "program"


def checked(session: Session, runners: Mapping[str, Command], set_name: str) -> Iterator[str]:
    """The wanted loops of a set, once all the programs agree on their results."""
    for line in run(runners["gcc"]).splitlines():
        its_set, name = line.split()
        if its_set != set_name or not session.wants(name):
            continue
        sums = {side: run([*runner, name, "1"]).split()[0] for side, runner in runners.items()}
        if len(set(sums.values())) > 1:
            raise Failure(f"the results of {name} differ: {sums}")
        yield name


def nanoseconds(program: Path, name: str, repeats: int) -> float:
    return float(run([program, name, str(repeats)]).split()[1])


def time_of_call(session: Session, programs: Mapping[str, Path], name: str) -> dict[str, float]:
    repeats = {
        side: math.ceil(NANOSECONDS_PER_RUN / nanoseconds(program, name, 200))
        for side, program in programs.items()
    }
    rounds = [
        {side: nanoseconds(program, name, repeats[side]) for side, program in programs.items()}
        for _ in range(session.runs)
    ]
    return {side: statistics.median(times[side] for times in rounds) for side in programs}


def run_time(session: Session) -> None:
    """loops that can be vectorised, against the better of clang -O2 and gcc -O3"""
    ours = {
        "scalar": by_phial(session, HOST, "--disable=vectorise"),
        "phial": by_phial(session, HOST),
        "v3": by_phial(session, HOST, "--cpu=x86-64-v3"),
    }
    programs = ours | {peer: by_peer(session, HOST, peer) for peer in PEERS}
    for set_name in SETS:
        table = Table(
            f"Loops of the set {set_name}, in CPU nanoseconds",
            *(Column(side, 0, Summary.NONE) for side in programs),
            *(ratio(f"{side} / better") for side in ours),
        )
        for name in checked(session, {side: [path] for side, path in programs.items()}, set_name):
            times = time_of_call(session, programs, name)
            better = min(times[peer] for peer in PEERS)
            table.add(name, *times.values(), *(times[side] / better for side in ours))
        table.summarise()


def count_of_call(session: Session, target: Target, program: Path, name: str) -> float:
    few, many = (
        session.count(target, prefixed([program, name, str(calls)]))
        for calls in (1, 1 + COUNTED_CALLS)
    )
    return (many - few) / COUNTED_CALLS


def count(session: Session) -> None:
    """repeatable: the instructions that those loops execute on AArch64"""
    target = TARGETS["arm64"]
    target.require()
    programs = {"phial": by_phial(session, target)}
    programs |= {peer: by_peer(session, target, peer) for peer in PEERS}
    runners: dict[str, Command] = {
        side: [f"qemu-{target.machine}", path] for side, path in programs.items()
    }
    for set_name in SETS:
        table = Table(
            f"Loops of the set {set_name} on AArch64, in instructions",
            *(Column(side, 0, Summary.NONE) for side in programs),
            ratio("phial / better"),
        )
        for name in checked(session, runners, set_name):
            counts = {s: count_of_call(session, target, path, name) for s, path in programs.items()}
            table.add(name, *counts.values(), counts["phial"] / min(counts[p] for p in PEERS))
        table.summarise()
