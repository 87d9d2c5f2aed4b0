"""Figures about the generated code: its speed and its size. Every run's output is checked."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness.inputs import Program
from harness.process import Command, run
from harness.target import Target
from harness.toolchain import HOST
from report import Column, Table, ratio
from session import Session


def workload(program: Program, built: Path, quick: bool) -> Callable[[Command], None]:
    return lambda prefix: program.check([*prefix, built / "program"], quick)


def run_time(session: Session) -> None:
    """CPU time of the full workloads, by default and at -O2, against gcc -O2 and any QBE"""
    builders: dict[str, Callable[[Program], Path]] = {
        "phial": session.built_by_phial,
        "-O2": partial(session.built_by_phial, level="-O2"),
        "gcc": session.built_by_gcc,
    }
    for_qbe = []
    if session.qbe_path:
        builders["QBE"] = session.built_by_qbe
        for_qbe = [program.name for program in session.programs_for_qbe()]
    pairs = [(ours, peer) for peer in list(builders)[2:] for ours in list(builders)[:2]]
    times = (Column(f"{name} s", 3) for name in builders)
    table = Table("Run time", *times, *(ratio(f"{ours} of {peer}'s") for ours, peer in pairs))
    for program in session.programs():
        names = [name for name in builders if name != "QBE" or program.name in for_qbe]
        builds = [builders[name](program) for name in names]
        trials = (partial(session.measure, workload(program, b, quick=False)) for b in builds)
        usages = zip(names, session.alternate(*trials), strict=True)
        cpu = {name: usage.cpu for name, usage in usages}
        ratios = (cpu[ours] / cpu[peer] if peer in cpu else None for ours, peer in pairs)
        table.add(program.name, *map(cpu.get, builders), *ratios)
    table.summarise()


def text_size(built: Path) -> int:
    lines = run(["size", "-A", *built.glob("*.o")]).splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(".text"))


def code_size(session: Session) -> None:
    """bytes of text, against QBE's and gcc -O2's"""
    builders = session.built_by_phial, session.built_by_qbe, session.built_by_gcc
    rows = {p.name: [text_size(build(p)) for build in builders] for p in session.programs_for_qbe()}
    sizes = (Column(f"{name} bytes", 0) for name in ("phial", "QBE", "gcc"))
    table = Table("Code size", *sizes, ratio("of QBE's"))
    rows["total"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    for name, (phial, qbe, gcc) in rows.items():
        table.add(name, phial, qbe, gcc, phial / qbe)


def compare_counts(
    session: Session, target: Target, peer: str, build_peer: Callable[[Program], Path]
) -> None:
    counts = Column("phial millions"), Column(f"{peer} millions")
    title = f"Instructions executed on the quick workloads, {target.name}"
    table = Table(title, *counts, ratio(f"of {peer}'s"))
    for program in session.programs(target):
        builds = session.built_by_phial(program, target), build_peer(program)
        ours, theirs = (session.count(target, workload(program, b, quick=True)) for b in builds)
        table.add(program.name, ours / 1e6, theirs / 1e6, ours / theirs)
    table.summarise()


def cross_count(session: Session) -> None:
    """repeatable: the instructions that the other targets' code executes, against QBE's"""
    for target in session.targets:
        if not target.native:
            session.qbe(target).target.require()
            compare_counts(session, target, "QBE", partial(session.built_by_qbe, target=target))


def run_count(session: Session) -> None:
    """repeatable: the instructions that the host's code executes, against gcc -O2's"""
    compare_counts(session, HOST, "gcc", session.built_by_gcc)
