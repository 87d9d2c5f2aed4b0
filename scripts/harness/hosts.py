"""Building phial itself for another system."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from harness.inputs import ROOT
from harness.process import Command, run
from harness.windows import TRIPLE

BUILD_SECONDS = 3000.0


@dataclass(frozen=True)
class Host:
    system: str  # as CMake calls it
    folders: tuple[str, ...]  # of the sources: see cmake/hosts.cmake
    compiler: tuple[str, ...]
    cxx_compiler: str | None = None

    def build(self, folder: Path, flags: str, targets: Command = ("all",)) -> None:
        """Builds the project of tests/hosts."""
        settings = {
            "CMAKE_SYSTEM_NAME": self.system,
            "CMAKE_C_COMPILER": ";".join(self.compiler),
            "CMAKE_C_FLAGS": flags,
            "PHIAL_SYSTEMS": ";".join(self.folders),
            "WITH_CXX": "ON" if self.cxx_compiler else "OFF",
        }
        if self.cxx_compiler:
            settings["CMAKE_CXX_COMPILER"] = self.cxx_compiler
        if "ziglang" in self.compiler and self.system != "Darwin":
            settings["CMAKE_EXE_LINKER_FLAGS"] = "-lunwind"  # a system's own compiler adds one
        if self.system == "Darwin":  # binutils do not know Mach-O
            for tool in "ar", "ranlib", "install-name-tool":
                settings[f"CMAKE_{tool.upper().replace('-', '_')}"] = llvm_tool(tool)
        definitions = [f"-D{name}={value}" for name, value in settings.items()]
        run(["cmake", "-S", ROOT / "tests/hosts", "-B", folder, *definitions], None, BUILD_SECONDS)
        jobs = os.environ.get("JOBS") or str(os.cpu_count())
        run(["cmake", "--build", folder, "-j", jobs, "--target", *targets], None, BUILD_SECONDS)


def llvm_tool(name: str) -> str:
    return str(Path(run(["llvm-config", "--bindir"]).strip()) / f"llvm-{name}")


def zig(target: str) -> tuple[str, ...]:
    """From the Python package ziglang. It has each system's headers, and lists of its symbols."""
    return (sys.executable, "-m", "ziglang", "cc", "-target", target)


HOSTS = {
    "mingw": Host("Windows", ("windows",), (f"{TRIPLE}-gcc",), f"{TRIPLE}-g++"),
    "ucrt": Host("Windows", ("windows",), zig("x86_64-windows-gnu")),
    "macos-arm64": Host("Darwin", ("posix", "apple"), zig("aarch64-macos")),
    "macos-x86_64": Host("Darwin", ("posix", "apple"), zig("x86_64-macos")),
    "freebsd": Host("FreeBSD", ("posix",), zig("x86_64-freebsd")),
    "netbsd": Host("NetBSD", ("posix",), zig("x86_64-netbsd")),
    "openbsd": Host("OpenBSD", ("posix",), zig("x86_64-openbsd")),
    "posix": Host("Linux", ("posix",), ("cc",), "c++"),  # the BSDs' files, where they can be run
}
