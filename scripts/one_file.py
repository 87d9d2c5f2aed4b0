#!/usr/bin/env python3
"""Join the register allocator into phial_regalloc.c and phial_regalloc.h."""

import argparse
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NAME = "phial_regalloc"
HEADERS = ["regalloc.h", "regalloc_text.h", "machines.h"]
FOLDERS = ["base", "graph", "regalloc"]
INCLUDE = re.compile(r'#include (?:"([^"]+)"|<(phial/[^>]+)>)')
SOURCE_START = f"""#include "{NAME}.h"

/* The headers joined in below have inline functions that only the back end calls. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunused-function"
#endif

/* MSVC's /sdl takes the negation of an unsigned number for an error. */
#ifdef _MSC_VER
#pragma warning(disable : 4146)
#endif"""


def find_header(name: str, includer: Path) -> Path:
    for folder in (includer.parent, ROOT / "src", ROOT / "include"):
        if (folder / name).is_file():
            return (folder / name).resolve()
    raise SystemExit(f"{includer}: error: there is no header {name}")


def expand(path: Path, seen: set[Path]) -> Iterator[str]:
    """The lines of a file, with each of the project's headers in place of its first #include."""
    if path in seen:
        return
    seen.add(path)
    yield f"\n/* ==== {path.relative_to(ROOT).as_posix()} ==== */\n"
    for line in path.read_text(encoding="utf-8").splitlines():
        if included := INCLUDE.match(line):
            yield from expand(find_header(included[1] or included[2], path), seen)
        else:
            yield line


def write(output: Path, first_lines: list[str], paths: Iterable[Path], seen: set[Path]) -> None:
    licence = (ROOT / "LICENSE").read_text(encoding="utf-8").splitlines()
    lines = [
        "/* phial's register allocator, joined by scripts/one_file.py. Edit the sources instead.",
        *(f" * {line}".rstrip() for line in ["", *licence]),
        " */",
        *first_lines,
        *(line for path in paths for line in expand(path, seen)),
    ]
    output.write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the two files")
    folder: Path = parser.parse_args().folder
    headers = [ROOT / "include/phial" / name for name in HEADERS]
    sources = [path for name in FOLDERS for path in sorted((ROOT / "src" / name).rglob("*.c"))]
    seen: set[Path] = set()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        write(folder / f"{NAME}.h", [], headers, seen)
        write(folder / f"{NAME}.c", SOURCE_START.splitlines(), sources, seen)
    except OSError as error:
        raise SystemExit(f"{parser.prog}: error: {error}") from None


if __name__ == "__main__":
    main()
