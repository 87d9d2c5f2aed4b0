#!/usr/bin/env python3
"""Measure phial beside QBE, gcc and other JITs. docs/performance.md gives the method.

Options after -- go to phial:

    bench/run.py build/phial compile run --qbe ../qbe/qbe -p lua,zlib -- --allocator=best
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))

import compiler
import explain
import generated
import heap
import jit
import profiles
import vector_loops
from harness.process import Failure, Unavailable, parse_with_options, some_of
from harness.toolchain import TARGETS, Backend
from session import Choice, Session, command_path

STANDARD = {
    "compile": compiler.compile_speed,
    "object": compiler.object_speed,
    "interfaces": compiler.interfaces,
    "memory": compiler.memory,
    "threads": compiler.threads,
    "scaling": compiler.scaling,
    "jit": compiler.latency,
    "builder": jit.builder,
    "kernels": jit.kernels,
    "heap": heap.heap,
    "allocators": compiler.allocators,
    "explain": explain.explain,
    "run": generated.run_time,
    "loops": vector_loops.run_time,
    "loop-count": vector_loops.count,
    "profile": profiles.speed_up,
    "size": generated.code_size,
    "cross-count": generated.cross_count,
}
FIGURES = STANDARD | {
    "compile-count": compiler.compile_count,
    "stress-count": compiler.stress_count,
    "run-count": generated.run_count,
    "profile-count": profiles.count,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="figures:\n" + "\n".join(f"  {n:14} {f.__doc__}" for n, f in FIGURES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("phial", type=command_path, help="the compiler to measure")
    add("figures", nargs="*", type=some_of(FIGURES), help="by default, all but the last four")
    add("--qbe", type=command_path, help="the qbe command, built with -O2")
    add("--ir", type=Path, help="the folder of dstogov/ir, with libir.a built with -O2")
    add("--mir", type=Path, help="the folder of MIR, with libmir.a built with -O2")
    add("--cranelift", type=Path, help="a folder in which cargo may build Cranelift")
    Choice.add_options(parser)
    add("-t", "--targets", type=some_of(TARGETS), default=list(TARGETS), help="joined by commas")
    add("-r", "--runs", type=int, default=5, help="of each timed command; the median counts")
    args, options = parse_with_options(parser)
    with tempfile.TemporaryDirectory(prefix="phial-bench-") as folder:
        session = Session(
            phial=Backend(args.phial, options=options),
            qbe_path=args.qbe,
            choice=Choice.from_options(args),
            targets=[TARGETS[name] for name in args.targets],
            runs=args.runs,
            folder=Path(folder),
            peer_paths={name: path.resolve() for name in jit.PEERS if (path := vars(args)[name])},
        )
        for name in [name for group in args.figures for name in group] or STANDARD:
            try:
                FIGURES[name](session)
            except Unavailable as reason:
                print(f"\nskipped {name}: {reason}")


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"error: {failure}")
