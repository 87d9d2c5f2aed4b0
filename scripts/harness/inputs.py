"""The inputs kept beside the checkout, in ../shared or $PHIAL_SHARED: cases, corpus and shapes."""

import lzma
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from harness.process import Command, Inapplicable, Unavailable, expect_output, run

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("PHIAL_SHARED", ROOT.parent / "shared")).resolve()
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "phial"
NO_SHARED = f"the shared inputs are not in {SHARED}"


def shared(name: str) -> Path:
    if not any((SHARED / part).exists() for part in ("cases", "corpus", "shapes.py")):
        raise Unavailable(NO_SHARED)
    path = SHARED / name
    if not path.exists():
        raise Unavailable(f"{path} does not exist")
    return path


@dataclass(frozen=True)
class Program:
    """A program of the corpus, or one laid out like it. It runs from its own folder."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    def packed(self, kind: str) -> list[Path]:
        """The compressed units of one kind: a target's name, or "c"."""
        return sorted((self.folder / kind).glob("*.xz"))

    def unpack(self, kind: str, folder: Path) -> list[Path]:
        units = {folder / packed.stem: packed for packed in self.packed(kind)}
        if not units:
            raise Inapplicable(f"the corpus has no {kind} version")
        for unit, packed in units.items():
            unit.write_bytes(lzma.decompress(packed.read_bytes()))
        return list(units)

    def check(self, command: Command, quick: bool) -> None:
        """Run a workload and compare its output."""
        expected = self.folder / ("expected.quick" if quick else "expected")
        arguments = ["quick"] if quick else []
        expect_output([*command, *arguments], expected.read_text(), self.folder)


def corpus() -> list[Program]:
    return [Program(path.parent) for path in sorted(shared("corpus").glob("*/expected"))]


def count_instructions(text: str) -> int:
    """Instructions, and the items of a long table, are the indented lines."""
    return text.count("\n\t")


def shapes_script(*arguments: str) -> str:
    return run([sys.executable, shared("shapes.py"), *arguments])


@dataclass(frozen=True)
class Shape:
    """A family of programs whose form stresses a back end, at any size."""

    name: str

    def write(self, instructions: int, path: Path) -> str:
        """Write the program with about that many instructions, and return its output."""
        small, large = (count_instructions(shapes_script(self.name, str(n))) for n in (100, 200))
        n = str(max(1, 100 + round((instructions - small) * 100 / (large - small))))
        path.write_text(shapes_script(self.name, n))
        return shapes_script(self.name, n, "--expected")


def shapes() -> list[Shape]:
    return [Shape(name) for name in shapes_script("--list").split()]
