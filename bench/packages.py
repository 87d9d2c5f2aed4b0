"""The programs beside the corpus: fetched from Debian's sources, and laid out as the corpus is."""

import hashlib
import lzma
import re
import shlex
import shutil
import sys
import tempfile
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.inputs import CACHE, Program
from harness.process import Command, Unavailable, run
from harness.toolchain import HOST

DRIVERS = Path(__file__).resolve().parent / "programs"
SETS = ("tuning", "held-out")
RELEASE = "bookworm"

# Each library takes its portable path, in the C that cproc knows. gcc compiles the same text.
HIDDEN = ("__GNUC__", "__SIZEOF_INT128__", "__SSE__", "__SSE2__")
PORTABLE = (
    *("-std=gnu11", "-DNDEBUG", "-Dvolatile=", "-D__extension__="),
    *("-D__attribute__(x)=", "-D__has_builtin(x)=0"),
    *(f"-U{name}" for name in HIDDEN),
    *(f"-D_Float{bits}=float{bits}_type" for bits in ("32", "32x", "64", "64x")),
)
EDITS = {r"\blong double\b": "double", r"(\de[-+]\d+)L\b": r"\1", r"(?m)^\s*#pragma.*": ""}


@dataclass(frozen=True)
class Package:
    """A row of programs.toml."""

    name: str
    units: Sequence[str]
    flags: str = ""
    copies: dict[str, str] = field(default_factory=dict)
    edits: dict[str, str] = field(default_factory=dict)

    @property
    def drivers(self) -> list[Path]:
        return [DRIVERS / "driver.c", DRIVERS / f"{self.name}.c"]


def packages(set_name: str) -> list[Package]:
    rows = tomllib.loads((DRIVERS / "programs.toml").read_text())
    table = [Package(name, **row) for name, row in rows.items()]
    return table[SETS.index(set_name) :: len(SETS)]


def private_apt() -> Command:
    """apt-get with a state of its own, which has the sources of this machine's Debian mirror."""
    if not shutil.which("apt-get"):
        raise Unavailable("apt-get is not installed")
    state = CACHE / "apt"
    places = {
        "Etc::SourceList": state / "sources.list",
        "Etc::SourceParts": state / "sources.list.d",
        "State::Lists": state / "lists",
        "Cache": state,
    }
    apt = ["apt-get", "-qq", *(f"-oDir::{key}={path}" for key, path in places.items())]
    if not any(state.glob("lists/*Sources*")):
        query = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
        mirrors = run([*query, f"Release: {RELEASE}", "Component: main"]).split()
        if not mirrors:
            raise Unavailable(f"apt has no source for Debian {RELEASE}")
        for folder in ("sources.list.d", "lists/partial"):
            (state / folder).mkdir(parents=True, exist_ok=True)
        (state / "sources.list").write_text(f"deb-src {mirrors[0]} {RELEASE} main\n")
        run([*apt, "update"])
    return apt


def unpack(package: Package, folder: Path) -> None:
    """Only the upstream archive, which Debian's updates leave as it is."""
    archives, pattern = CACHE / "archives", f"{package.name}_*.orig.tar.*z*"
    archives.mkdir(parents=True, exist_ok=True)
    if not any(archives.glob(pattern)):
        run([*private_apt(), "source", "--only-source", "--tar-only", package.name], archives)
    run(["tar", "-xf", min(archives.glob(pattern)), "--strip-components=1"], folder)
    for copy, template in package.copies.items():
        shutil.copyfile(folder / template, folder / copy)


def preprocess(package: Package, source: Path) -> dict[str, str]:
    """The text of each unit, by a name that is unique."""
    units = sorted(p.relative_to(source) for each in package.units for p in source.glob(each))
    includes = sorted({f"-I{unit.parent}" for unit in units})
    command = ["gcc", "-E", "-P", "-w", *PORTABLE, *includes, *shlex.split(package.flags)]
    named = {"-".join(unit.with_suffix("").parts): unit for unit in units}
    named |= dict(zip(("driver", "workload"), package.drivers, strict=True))
    texts = {name: run([*command, unit], source) for name, unit in named.items()}
    for pattern, replacement in (EDITS | package.edits).items():
        texts = {name: re.sub(pattern, replacement, text) for name, text in texts.items()}
    return texts


def translate(package: Package, cproc: Path, program: Program) -> None:
    def pack(kind: str, name: str, text: str) -> None:
        (program.folder / kind).mkdir(parents=True, exist_ok=True)
        (program.folder / kind / f"{name}.xz").write_bytes(lzma.compress(text.encode(), preset=0))

    with tempfile.TemporaryDirectory(prefix="phial-source-") as folder:
        source = Path(folder)
        unpack(package, source)
        for name, text in preprocess(package, source).items():
            (source / f"{name}.i").write_text(text)
            pack("c", f"{name}.i", text)
            pack(HOST.name, f"{name}.ssa", run([cproc, f"{name}.i"], source))


def prepare(package: Package, cproc: Path, build_by_gcc: Callable[[Program], Path]) -> Program:
    """The program, which is kept for as long as its recipe, its driver and cproc stay the same."""
    digest = hashlib.sha256(repr((package, PORTABLE, EDITS)).encode())
    for path in (cproc, *package.drivers, *sorted(DRIVERS.glob("*.h"))):
        digest.update(path.read_bytes())
    program = Program(CACHE / "programs" / digest.hexdigest()[:16] / package.name)
    if not (program.folder / "expected").exists():
        print(f"preparing {package.name}", file=sys.stderr)
        translate(package, cproc, program)
        baseline = build_by_gcc(program) / "program"
        (program.folder / "expected.quick").write_text(run([baseline, "quick"]))
        (program.folder / "expected").write_text(run([baseline]))
    return program
