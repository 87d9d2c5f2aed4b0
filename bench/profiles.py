"""What a profile of the quick workload gains on the full one. Every run's output is checked."""

from functools import partial
from pathlib import Path

from generated import workload
from harness.inputs import Program
from harness.toolchain import HOST
from report import Column, Table, speedup
from session import Session, link


def build(session: Session, program: Program, name: str, option: str) -> Path:
    folder = session.subfolder(program.name, name)
    backend = session.phial_with(option, form="obj")
    link(HOST, backend.compile(session.units(program), folder), folder)
    return folder


def built_with_profile(session: Session, program: Program) -> Path:
    counting = build(session, program, "counting", "--profile-generate")
    profile = counting / "counts"
    profile.unlink(missing_ok=True)
    workload(program, counting, quick=True)(["env", f"PHIAL_PROFILE={profile}"])
    return build(session, program, "profiled", f"--profile-use={profile}")


def speed_up(session: Session) -> None:
    """CPU time of the full workloads, without and with a profile of the quick ones"""
    table = Table("Profiles", Column("without s", 3), Column("with s", 3), speedup("speed-up"))
    for program in session.programs():
        builds = session.built_by_phial(program), built_with_profile(session, program)
        trials = (partial(session.measure, workload(program, b, quick=False)) for b in builds)
        plain, profiled = (usage.cpu for usage in session.alternate(*trials))
        table.add(program.name, plain, profiled, plain / profiled)
    table.summarise()


def count(session: Session) -> None:
    """repeatable: the instructions of the quick workloads, without and with their profile"""
    counts = Column("millions without"), Column("millions with")
    table = Table("Instructions executed with a profile", *counts, speedup("times fewer"))
    for program in session.programs():
        builds = session.built_by_phial(program), built_with_profile(session, program)
        plain, profiled = (session.count(HOST, workload(program, b, quick=True)) for b in builds)
        table.add(program.name, plain / 1e6, profiled / 1e6, plain / profiled)
    table.summarise()
