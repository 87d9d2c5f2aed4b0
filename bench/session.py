"""What every figure needs: the contenders, built programs, and ways to measure a command."""

import argparse
import hashlib
import shutil
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import packages
from harness import inputs
from harness.inputs import CACHE, Program
from harness.process import Command, Failure, Unavailable, run, some_of
from harness.target import Target
from harness.toolchain import HOST, Backend

HERE = Path(__file__).resolve().parent


class Usage(NamedTuple):
    cpu: float  # seconds
    wall: float
    memory: float  # the peak, in MB


Trial = Callable[[], Usage]


def command_path(text: str) -> Path:
    found = shutil.which(text)
    if not found:
        raise argparse.ArgumentTypeError(f"{text} is not a command")
    return Path(found).resolve()


@dataclass(frozen=True)
class Folder(Program):
    """The user's own units of IL, which can only be compiled. They serve for any target."""

    def packed(self, kind: str) -> list[Path]:
        return sorted(self.folder.glob("*.ssa"))

    def unpack(self, kind: str, folder: Path) -> list[Path]:
        return [Path(shutil.copy(unit, folder)) for unit in self.packed(kind)]


def folder_of_il(text: str) -> Folder:
    folder = Folder(Path(text).resolve())
    if not folder.packed(HOST.name):
        raise argparse.ArgumentTypeError(f"{text} has no .ssa file")
    return folder


@dataclass(frozen=True)
class Choice:
    """What to measure."""

    sets: Sequence[str]
    names: Sequence[str]  # of programs or shapes; all, if empty
    cproc: Path | None
    folders: Sequence[Folder] = ()

    @staticmethod
    def add_options(parser: argparse.ArgumentParser) -> None:
        add, sets = parser.add_argument, ("corpus", *packages.SETS)
        add("--set", type=some_of(sets), help=f"some of {','.join(sets)}")
        add("--il", type=folder_of_il, nargs="+", default=[], help="folders of .ssa files")
        add("--cproc", type=command_path, help="cproc-qbe, which all sets but the corpus need")
        add("-p", "--programs", default="", help="programs, shapes or kernels, joined by commas")

    @staticmethod
    def from_options(args: argparse.Namespace) -> "Choice":
        sets = args.set or ([] if args.il else ["corpus"])
        names = [name for name in args.programs.split(",") if name]
        return Choice(sets, names, args.cproc, args.il)


@dataclass
class Session:
    phial: Backend
    qbe_path: Path | None
    choice: Choice
    targets: Sequence[Target]
    runs: int
    folder: Path
    peer_paths: Mapping[str, Path] = field(default_factory=dict)  # of the other JIT compilers

    def qbe(self, target: Target = HOST) -> Backend:
        if not self.qbe_path:
            raise Unavailable("no path to qbe was given")
        return Backend(self.qbe_path, target)

    def phial_with(self, *options: str, target: Target = HOST, form: str = "asm") -> Backend:
        """On one thread, unless the options say otherwise."""
        options = ("-j1", *self.phial.options, *options)
        return replace(self.phial, target=target, form=form, options=options)

    @property
    def library(self) -> Command:
        """What gcc needs to build a client of the library that lies beside the command."""
        return ["-I", inputs.ROOT / "include", self.phial.path.parent / "libphial.a", "-pthread"]

    def wants(self, name: str) -> bool:
        return not self.choice.names or name in self.choice.names

    def programs(self, target: Target = HOST) -> list[Program]:
        programs = [p for set_name in self.choice.sets for p in self.programs_in(set_name)]
        programs += [folder for folder in self.choice.folders if self.wants(folder.name)]
        return [program for program in programs if program.packed(target.name)]

    def programs_for_qbe(self, target: Target = HOST) -> list[Program]:
        """Those that QBE compiles. Each of the others is named."""
        qbe, accepted = self.qbe(target), []
        for program in self.programs(target):
            try:
                qbe.compile(self.units(program, target.name), self.subfolder("output"))
                accepted.append(program)
            except Failure as failure:
                print(f"\nQBE refuses {program.name}: {str(failure).splitlines()[-1]}")
        return accepted

    def programs_in(self, set_name: str) -> list[Program]:
        if set_name == "corpus":
            return [program for program in inputs.corpus() if self.wants(program.name)]
        if not self.choice.cproc:
            raise Unavailable("no path to cproc-qbe was given")
        wanted = (package for package in packages.packages(set_name) if self.wants(package.name))
        return [packages.prepare(each, self.choice.cproc, self.built_by_gcc) for each in wanted]

    def subfolder(self, *parts: str) -> Path:
        folder = self.folder.joinpath(*parts)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def units(self, program: Program, kind: str = HOST.name) -> list[Path]:
        folder = self.subfolder(program.name, kind)
        return sorted(folder.iterdir()) or program.unpack(kind, folder)

    def built_by_phial(self, program: Program, target: Target = HOST, level: str = "") -> Path:
        """A folder with the program's objects and the executable `program`."""
        if isinstance(program, Folder):
            raise Unavailable(f"{program.folder} has no workload")
        folder = self.subfolder(program.name, f"phial-{target.name}{level}")
        if not (folder / "program").exists():
            backend = self.phial_with(*level.split(), target=target, form="obj")
            link(target, backend.compile(self.units(program, target.name), folder), folder)
        return folder

    def built_by_qbe(self, program: Program, target: Target = HOST) -> Path:
        def build(folder: Path) -> None:
            scratch = self.subfolder(program.name, "qbe")
            texts = qbe.compile(self.units(program, target.name), scratch)
            for text in texts:
                run(assemble(target, text, folder))
            # QBE takes the address of a library's function as only a fixed executable can, and
            # keeps unused functions, whose callees a program need not define.
            lenient = "-no-pie", "-Wl,--unresolved-symbols=ignore-in-object-files"
            link(target, [*sorted(folder.glob("*.o")), *lenient], folder)

        qbe = self.qbe(target)
        return cached(program, f"qbe-{target.name}", qbe.path.read_bytes(), target.name, build)

    def built_by_gcc(self, program: Program) -> Path:
        def build(folder: Path) -> None:
            run(["gcc", "-O2", "-w", "-c", *self.units(program, "c")], cwd=folder)
            link(HOST, sorted(folder.glob("*.o")), folder)

        return cached(program, "gcc", run(["gcc", "--version"]).encode(), "c", build)

    def built(self, name: str, *arguments: str | Path) -> Path:
        """A program that gcc makes of the arguments."""
        run(["gcc", "-O2", "-o", self.folder / name, *arguments])
        return self.folder / name

    def helper(self, name: str, *arguments: str | Path) -> Path:
        """One of the C programs in this folder, built."""
        return self.built(name, HERE / f"{name}.c", *arguments)

    @cached_property
    def launcher(self) -> Path:
        return self.helper("measure")

    @cached_property
    def counter(self) -> Path:
        return self.helper("counter", "-shared", "-fPIC")

    def measure(self, action: Callable[[Command], object]) -> Usage:
        """`action` runs one command, with the words that it is given put first."""
        action([self.launcher, self.folder / "usage"])
        cpu, wall, kibibytes = map(float, (self.folder / "usage").read_text().split())
        return Usage(cpu, wall, kibibytes * 1024 / 1e6)

    def count(self, target: Target, action: Callable[[Command], object]) -> int:
        """Like measure(), for the instructions that the command executes."""
        # With ERMS, the C library would copy by an instruction that counts once for each byte.
        model = ["-cpu", "max,-erms"] * (target.machine == "x86_64")
        plugin = f"{self.counter},out={self.folder / 'count'}"
        action([f"qemu-{target.machine}", *model, "-plugin", plugin])
        return int((self.folder / "count").read_text())

    def trial(self, commands: Iterable[Command]) -> Trial:
        """Running the commands one after another."""
        actions = [prefixed(command) for command in commands]

        def attempt() -> Usage:
            cpu, wall, memory = zip(*map(self.measure, actions), strict=True)
            return Usage(sum(cpu), sum(wall), max(memory))

        return attempt

    def alternate(self, *trials: Trial) -> list[Usage]:
        """The median usage of each trial, from runs that take turns."""
        rounds = [[trial() for trial in trials] for _ in range(self.runs)]
        return [
            Usage(*map(statistics.median, zip(*usages, strict=True)))
            for usages in zip(*rounds, strict=True)
        ]


def prefixed(command: Command) -> Callable[[Command], object]:
    return lambda prefix: run([*prefix, *command])


def assemble(target: Target, text: Path, folder: Path) -> Command:
    return [target.tool("as"), "-o", folder / f"{text.stem}.o", text]


def link(target: Target, objects: Command, folder: Path) -> None:
    """Cross programs are static, so that no dynamic linking is counted."""
    target.link([*objects, *["-static"] * (not target.native)], folder / "program")


def cached(
    program: Program, name: str, compiler: bytes, kind: str, build: Callable[[Path], None]
) -> Path:
    """A peer's build, which is kept for as long as the compiler and the sources stay the same."""
    digest = hashlib.sha256(compiler)
    for path in program.packed(kind):
        digest.update(path.read_bytes())
    folder = CACHE / f"{program.name}-{name}-{digest.hexdigest()[:16]}"
    if not (folder / "program").exists():
        folder.mkdir(parents=True, exist_ok=True)
        build(folder)
    return folder
