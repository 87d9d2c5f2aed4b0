#!/usr/bin/env python3
"""Build and link phial for other systems, with warnings as errors.

It needs the Python package ziglang, and Debian's mingw and llvm.
"""

import argparse
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.hosts import HOSTS, Host
from harness.inputs import ROOT
from harness.process import Command, Failure, run, some_of

SYSTEMS = {folder for host in HOSTS.values() for folder in host.folders} | {"linux"}
STRICT = "-std=c11 -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes"


def compile_own_files(host: Host) -> None:
    """Those outside src/host and cmd/system are ISO C, and the same everywhere."""
    others = SYSTEMS - set(host.folders)
    sources = [
        path
        for folder in ("src/host", "cmd/system")
        for path in sorted((ROOT / folder).rglob("*.c"))
        if path.parent.name not in others
    ]
    flags: Command = [*STRICT.split(), "-Werror", "-g0", f"-I{ROOT}/include", f"-I{ROOT}/src"]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        commands = [
            [*host.compiler, *flags, "-c", "-o", f"{folder}/{number}.o", source]
            for number, source in enumerate(sources)
        ]
        list(pool.map(run, commands))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hosts", type=some_of(HOSTS), help=f"{', '.join(HOSTS)}; or all")
    parser.add_argument("--into", type=Path, default=ROOT / "build-hosts", help="a folder")
    parser.add_argument("--flags", default="-O2", help="for the compiler")
    parser.add_argument("--quick", action="store_true", help="compile just the system's own files")
    args = parser.parse_args()
    for name in args.hosts:
        if args.quick:
            compile_own_files(HOSTS[name])
        else:
            HOSTS[name].build(args.into / name, args.flags)
        print(f"{name}: {'compiles' if args.quick else args.into / name}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        raise SystemExit(f"error: {failure}") from None
