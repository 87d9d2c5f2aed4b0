"""Apple's targets: clang compiles and assembles, lld links, and the loader in tests/apple runs.

If PHIAL_LD64 names a folder that has Apple's linker as ARCH-apple-darwin*-ld, that links instead.
"""

import atexit
import functools
import os
import platform
import shutil
import tempfile
import threading
from pathlib import Path
from typing import ClassVar

from harness.process import Command, Unavailable, run
from harness.target import Target

LOADER_SOURCES = Path(__file__).resolve().parents[2] / "tests" / "apple"
MACOS = "11.0"
LOADER_LOCK = threading.Lock()


@functools.cache
def linker(arch: str) -> Command:
    """Before version 15, lld does not read __eh_frame."""
    if folder := os.environ.get("PHIAL_LD64"):
        for ld64 in Path(folder).glob(f"{arch}-apple-darwin*-ld"):
            return [ld64, "-Z", LOADER_SOURCES / "libSystem.tbd"]
        raise Unavailable(f"{folder} has no linker for {arch}")
    for version in range(30, 14, -1):
        if path := shutil.which(f"ld64.lld-{version}"):
            return [path, "--threads=1"]
    raise Unavailable("ld64.lld of version 15 or later is not installed")


@functools.cache
def built_loader(linux: Target) -> Command:
    folder = Path(tempfile.mkdtemp(prefix="phial-loader-"))
    atexit.register(shutil.rmtree, folder)
    options = ["-O1", "-rdynamic", "-shared-libgcc", "-Wl,--no-as-needed"]
    return linux.link([*options, *sorted(LOADER_SOURCES.glob("*.c"))], folder / "loader")


class Apple(Target):
    system: ClassVar[str] = "apple"
    inapplicable: ClassVar[dict[str, str]] = {
        "thread-local data in a shared section": "such data always goes in the system's sections",
    }

    @property
    def linux(self) -> Target:
        """What the loader is built for."""
        return Target("arm64" if self.machine == "aarch64" else "amd64_sysv", self.machine)

    @property
    def arch(self) -> str:
        return "arm64" if self.machine == "aarch64" else self.machine

    @property
    def corpus_kind(self) -> str:
        return self.linux.name

    def tool(self, name: str) -> str:
        return f"llvm-{name}"

    def launcher(self) -> list[str]:
        with LOADER_LOCK:
            return [str(word) for word in built_loader(self.linux)]

    def require(self) -> None:
        self.linux.require()
        linker(self.arch)
        for tool in "clang", "llvm-mc", "dsymutil":
            if not shutil.which(tool):
                raise Unavailable(f"{tool} is not installed")

    def assemble(self, source: Path, output: Path) -> Path:
        triple = f"-triple={self.arch}-apple-macos{MACOS}"
        processor = ["-mcpu=apple-m1"] * (self.arch == "arm64")
        run(
            [
                "llvm-mc",
                triple,
                *processor,
                "--fatal-warnings",
                "-filetype=obj",
                "-o",
                output,
                source,
            ]
        )
        return output

    def header_options(self) -> list[str]:
        """The headers are glibc's, as the functions are."""
        if self.machine == platform.machine():
            folders = [f"/usr/include/{self.machine}-linux-gnu", "/usr/include"]
        else:
            folders = [f"/usr/{self.machine}-linux-gnu/include"]
        return ["-nostdlibinc", "-U__nonnull", *(f"-idirafter{folder}" for folder in folders)]

    def compile_c(self, source: Path, output: Path, options: Command = ()) -> Path:
        """A rule that says nothing keeps each call frame in DWARF, which the loader reads."""
        target = [f"--target={self.arch}-apple-macos{MACOS}", "-fno-stack-protector"]
        text = run(["clang", *target, *self.header_options(), "-w", *options, "-S", "-o-", source])
        assembly = output.with_suffix(".c.s")
        start, kept = "\t.cfi_startproc\n", "x19" if self.arch == "arm64" else "%rbx"
        assembly.write_text(text.replace(start, f"{start}\t.cfi_same_value {kept}\n"))
        return self.assemble(assembly, output)

    def object_of(self, source: Path, folder: Path, options: Command) -> Path:
        output = folder / f"{source.name}.o"
        if source.suffix == ".s":
            return self.assemble(source, output)
        return self.compile_c(source, output, options) if source.suffix in (".c", ".cc") else source

    def link(self, inputs: Command, executable: Path) -> Command:
        """Of the options, those after -Wl, go to the linker, and the others to clang."""
        options = [word for word in inputs if isinstance(word, str)]
        for_linker = [w for o in options if o.startswith("-Wl,") for w in o.split(",")[1:]]
        for_clang = [option for option in options if not option.startswith(("-Wl,", "-l"))]
        files = [each for each in inputs if isinstance(each, Path)]
        objects = [self.object_of(each, executable.parent, for_clang) for each in files]
        system = ["-arch", self.arch, "-platform_version", "macos", MACOS, MACOS]
        binding = ["-undefined", "dynamic_lookup", "-no_fixup_chains", "-no_adhoc_codesign"]
        strictly = [*linker(self.arch), "-fatal_warnings"]
        run([*strictly, *system, *binding, *for_linker, "-o", executable, *objects])
        return [*self.launcher(), executable]


APPLE_TARGETS = {
    target.name: target
    for target in (
        Apple("amd64_apple", "x86_64", uses_llvm=True),
        Apple("arm64_apple", "aarch64", uses_llvm=True),
    )
}
