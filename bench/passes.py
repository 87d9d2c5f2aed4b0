#!/usr/bin/env python3
"""What each pass of the optimiser costs and earns: the table in docs/optimiser.md.

All figures are counts, and so repeatable. A set of programs takes a few minutes.
"""

import argparse
import hashlib
import re
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import fmean, geometric_mean

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))

from compiler import commands
from generated import text_size, workload
from harness.inputs import ROOT, Program
from harness.process import Failure, Unavailable, run
from harness.toolchain import HOST, Backend
from report import Column, Summary, Table
from session import Choice, Session

Figures = tuple[int, int]  # the instructions that a program executes, and the size of its text

RUNNERS = ("run_steps", "run_pass")  # what calls the passes, in src/driver/steps.c


def pass_names() -> dict[str, str]:
    """The name of the pass that each function runs."""
    table = (ROOT / "src/opt/passes.c").read_text()
    return {function: name for name, function in re.findall(r'"([\w-]+)",\s+(ph_\w+)', table)}


def read_profile(path: Path, names: dict[str, str]) -> Counter[str]:
    """From callgrind's output: the instructions spent in each pass, and in all under ""."""
    costs: Counter[str] = Counter()
    caller = callee = ""
    lines = iter(path.read_text().splitlines())
    for line in lines:
        key, _, value = line.partition("=")
        if key == "fn":
            caller = value
        elif key == "cfn":
            callee = value
        elif key == "calls" and caller in RUNNERS and callee in names:
            costs[names[callee]] += int(next(lines).split()[-1])
        elif line.startswith("summary:"):
            costs[""] = int(line.split()[1])
    return costs


def compile_shares(session: Session, program: Program) -> dict[str, float]:
    profile = session.folder / "profile"
    callgrind = ["valgrind", "--tool=callgrind", "--compress-strings=no"]
    names = pass_names()
    costs: Counter[str] = Counter()
    for command in commands(session, session.phial_with(), program):
        run([*callgrind, f"--callgrind-out-file={profile}", *command])
        costs += read_profile(profile, names)
    if not costs["promote"]:
        raise Failure(f"the profile shows no call of a pass from {' or '.join(RUNNERS)}")
    return {name: costs[name] / costs[""] for name in names.values()}


def measure_without(session: Session, name: str, known: dict[bytes, Figures]) -> list[Figures]:
    """For each program. Most passes leave some alone, so `known` has the executables seen."""
    figures = []
    with tempfile.TemporaryDirectory(dir=session.folder) as folder:
        phial = session.phial_with(f"--disable={name}")
        trial = replace(session, phial=phial, folder=Path(folder))
        for program in trial.programs():
            built = trial.built_by_phial(program)
            key = hashlib.sha256((built / "program").read_bytes()).digest()
            if key not in known:
                count = session.count(HOST, workload(program, built, quick=True))
                known[key] = count, text_size(built)
            figures.append(known[key])
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("phial", type=Path, help="a release build, without link-time optimisation")
    parser.add_argument("passes", nargs="*", help="by default, all")
    Choice.add_options(parser)
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory(prefix="phial-passes-") as folder:
        phial = Backend(args.phial.resolve(), options=("-O2",))
        session = Session(phial, None, Choice.from_options(args), [HOST], 1, Path(folder))
        shares = [compile_shares(session, program) for program in session.programs()]
        known: dict[bytes, Figures] = {}
        with_all = measure_without(session, "", known)

        titles = "% of compiling", "% more run", "% at most", "% more text"
        table = Table("Passes", *(Column(title, 1, Summary.NONE) for title in titles))
        for name in args.passes or shares[0]:
            pairs = list(zip(measure_without(session, name, known), with_all, strict=True))
            counts, sizes = ([ours[i] / base[i] for ours, base in pairs] for i in range(2))
            ratios = geometric_mean(counts), max(counts), geometric_mean(sizes)
            share = fmean(each[name] for each in shares)
            table.add(name, 100 * share, *(100 * (ratio - 1) for ratio in ratios))


if __name__ == "__main__":
    try:
        main()
    except (Failure, Unavailable) as failure:
        sys.exit(f"error: {failure}")
