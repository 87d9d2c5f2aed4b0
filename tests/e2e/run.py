#!/usr/bin/env python3
"""Compile IL programs with phial, run them, and compare their output.

Options after -- go to phial:

    tests/e2e/run.py build/phial corpus lua zlib -t arm64 -f obj -- --check --regs=4
"""

import argparse
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from harness.process import Failure, Inapplicable, Unavailable, parse_with_options, some_of
from harness.toolchain import EVERY_TARGET, FORMS, HOST, TARGETS, Backend
from harness.verdict import exit_status
from suites import SUITES, Check

LABELS = {"failed": "FAIL", "skipped": "skip", "inapplicable": "n/a"}

# What --matrix runs: -O0 and the default, and each allocator with all registers and with few.
MATRIX = [
    (),
    ("--check", "-O0"),
    ("--check",),
    ("--check", "--regs=4"),
    ("--check", "--regs=4", "-O0"),
    *(
        ("--check", f"--allocator={allocator}", *registers)
        for allocator in ("color", "stack", "best", "local")
        for registers in ((), ("--regs=5",))
    ),
    ("--check", "--regs=5"),
]

# What --cpus runs.
CPUS = ("baseline", "no-vectors")
X86_LEVELS = ("x86-64-v2", "x86-64-v3")


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="suites:\n" + "\n".join(f"  {n:11} {s.__doc__}" for n, s in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("phial", type=Path, help="the compiler to test")
    add("suites", type=some_of(SUITES), help="one suite, or several joined by commas")
    add("names", nargs="*", help="run only the programs whose names contain one of these")
    targets = some_of(TARGETS, EVERY_TARGET)
    add("-t", "--targets", type=targets, default=[HOST.name], help="joined by commas; all: Linux's")
    add("-f", "--forms", type=some_of(FORMS), default=["asm"], help="asm, obj, run or all")
    add("-c", "--cpus", action="store_true", help="try each --cpu that the target has")
    add("-m", "--matrix", action="store_true", help="try -O0, each allocator and --regs")
    add("-p", "--profiled", action="store_true", help="record a profile, then compile with it")
    add("-j", "--jobs", type=int, default=1, help="checks to run at once")
    add("-k", "--keep", action="store_true", help="keep the files of each failure")
    add("-n", "--count", type=int, help="random programs or signatures; the size of a shape")
    add("-s", "--seed", type=int, default=1, help="the first seed")
    add("--full", action="store_true", help="run the corpus's full workloads")
    add("--oracle", type=Path, help="tests/oracle.programs, if not in phial's build folder")
    add("--peer", type=Path, help="QBE's source folder for qbe; cproc-qbe for csmith")
    args, options = parse_with_options(parser)
    args.options = options
    args.phial = args.phial.resolve()
    return args


def backends(args):
    for target in (EVERY_TARGET[name] for name in args.targets):
        levels = X86_LEVELS if target.name.startswith("amd64") else ()
        cpus = [(f"--cpu={cpu}",) for cpu in (*CPUS, *levels)] if args.cpus else [()]
        for form in args.forms:
            if form != "run" or target.native:
                for cpu, options in product(cpus, MATRIX if args.matrix else [()]):
                    yield Backend(args.phial, target, form, cpu + options + args.options)


def run_profiled(check, backend, folder):
    profile = folder / "profile"
    recording = (*backend.options, "--profile-generate")
    check.run(
        replace(backend, options=recording, environment=(f"PHIAL_PROFILE={profile}",)), folder
    )
    check.run(replace(backend, options=(*backend.options, f"--profile-use={profile}")), folder)


def perform(check: Check, backend: Backend, args):
    """Run one check in a folder of its own; return the outcome and the reason for it."""
    folder = Path(tempfile.mkdtemp(prefix="phial-test-"))
    outcome, reason = "passed", ""
    try:
        backend.target.admit(check.name)
        backend.target.require()
        if args.profiled:
            run_profiled(check, backend, folder)
        else:
            check.run(backend, folder)
    except Inapplicable as cause:
        outcome, reason = "inapplicable", str(cause)
    except Unavailable as cause:
        outcome, reason = "skipped", str(cause)
    except Failure as cause:
        outcome, reason = "failed", str(cause)
    if args.keep and outcome == "failed":
        return outcome, f"{reason}\nfiles kept in {folder}"
    shutil.rmtree(folder)
    return outcome, reason


def main():
    args = parse_arguments()
    reasons = {"passed": [], "failed": [], "skipped": [], "inapplicable": []}

    def record(what, outcome, reason):
        reasons[outcome].append(reason)
        if outcome != "passed":
            print(f"{LABELS[outcome]} {what}: {reason}", flush=True)

    checks = []
    for suite in args.suites:
        try:
            checks += SUITES[suite](args)
        except Unavailable as cause:
            record(suite, "skipped", str(cause))
    checks = [c for c in checks if not args.names or any(n in c.name for n in args.names)]
    work = [(check, backend) for backend in backends(args) for check in checks]
    with ThreadPoolExecutor(args.jobs) as pool:
        results = pool.map(lambda job: perform(*job, args), work)
        for (check, backend), result in zip(work, results, strict=True):
            record(f"{check.name} [{backend}]", *result)
    print(", ".join(f"{len(found)} {outcome}" for outcome, found in reasons.items()))
    nothing_to_run = not reasons["passed"] and not reasons["skipped"]
    return exit_status(bool(reasons["failed"]) or nothing_to_run, reasons["skipped"])


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(f"error: {failure}")
