"""The Windows target: mingw's tools or LLVM's build a program, and wine runs it."""

import atexit
import functools
import os
import platform
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import ClassVar

from harness.process import Command, Unavailable, run
from harness.target import Target

TRIPLE = "x86_64-w64-mingw32"
GCC = f"{TRIPLE}-gcc-posix"
PRINTF = Path(__file__).resolve().parents[2] / "tests" / "windows" / "printf.c"
# Where Debian puts them.
WINE, SERVER = Path("/usr/lib/wine/wine64"), Path("/usr/lib/wine/wineserver64")
WINE_LIBRARIES = Path("/usr/lib/x86_64-linux-gnu/wine/x86_64-windows")
IDLE_SECONDS = 20
LOCK = threading.Lock()


def close_prefix(prefix: Path) -> None:
    for option in "--kill", "--wait":
        subprocess.run([SERVER, option], env={**os.environ, "WINEPREFIX": str(prefix)}, check=False)
    shutil.rmtree(prefix)


@functools.cache
def open_prefix() -> Path:
    """A private one, which has only wine's own libraries: wineboot would copy 700 MB."""
    prefix = Path(tempfile.mkdtemp(prefix="phial-wine-"))
    atexit.register(close_prefix, prefix)
    (prefix / "drive_c" / "windows").mkdir(parents=True)
    (prefix / "drive_c" / "windows" / "system32").symlink_to(WINE_LIBRARIES)
    (prefix / "dosdevices").mkdir()
    (prefix / "dosdevices" / "c:").symlink_to(prefix / "drive_c")
    (prefix / "dosdevices" / "z:").symlink_to("/")
    # Even if this process is killed, the server ends once it is idle.
    start: Command = ["env", f"WINEPREFIX={prefix}", SERVER, f"--persistent={IDLE_SECONDS}"]
    subprocess.run(start, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    run([GCC, "-O1", "-c", "-o", prefix / "printf.o", PRINTF])
    return prefix


def wine_prefix() -> Path:
    with LOCK:
        return open_prefix()


@functools.cache
def gcc_folder() -> Path:
    return Path(run([GCC, "-print-libgcc-file-name"]).strip()).parent


class Windows(Target):
    system: ClassVar[str] = "windows"
    inapplicable: ClassVar[dict[str, str]] = {
        name: f"it needs Linux's {what}"
        for name, what in {
            "aggregate-at-page-end": "mmap",
            "clean-ups": "pthread_exit, which unwinds",
            "a_thread_that_ends_runs_clean_ups": "pthread_exit, which unwinds",
            "fiber-changes-thread": "swapcontext",
            "library-addresses": "variable stdout",
            "square-root": "__errno_location",
            "trap-order": "sigsetjmp",
        }.items()
    }

    def __str__(self) -> str:
        return self.name + "+llvm" * self.uses_llvm

    def tool(self, name: str) -> str:
        return f"{TRIPLE}-{name}{'-posix' * (name in ('gcc', 'g++'))}"

    def launcher(self) -> list[str]:
        """Of two programs that start at once, one would wait five minutes for wineboot."""
        alone = ["flock", "--close", str(wine_prefix())]
        settings = ["WINEDEBUG=-all", "WINEDLLOVERRIDES=wineboot.exe,winedbg.exe="]
        return ["env", f"WINEPREFIX={wine_prefix()}", *settings, *alone, str(WINE)]

    def require(self) -> None:
        if platform.machine() != self.machine:
            raise Unavailable("wine needs an x86-64 host")
        for tool in self.tool("g++"), str(WINE), "clang", "lld-link", "llvm-readobj":
            if not shutil.which(tool):
                raise Unavailable(f"{tool} is not installed")

    def compiler(self) -> list[str]:
        """C's own printf is then mingw's, and only the IL's is that of tests/windows."""
        llvm = ["clang", f"--target={TRIPLE}", "-fuse-ld=lld", f"-L{gcc_folder()}"]
        return [*(llvm if self.uses_llvm else [self.tool("gcc")]), "-D__USE_MINGW_ANSI_STDIO"]

    def assemble(self, source: Path, output: Path) -> Path:
        if not self.uses_llvm:
            return super().assemble(source, output)
        run(["clang", f"--target={TRIPLE}", "-Wa,--fatal-warnings", "-c", "-o", output, source])
        return output

    def compile_c(self, source: Path, output: Path, options: Command = ()) -> Path:
        run([*self.compiler(), "-w", *options, "-c", "-o", output, source])
        return output

    def link(self, inputs: Command, executable: Path) -> Command:
        executable = executable if executable.suffix else executable.with_suffix(".exe")
        strictly = ["-w"] if self.uses_llvm else ["-w", "-Wa,--fatal-warnings"]
        libraries: Command = [wine_prefix() / "printf.o", "-static", "-pthread"]
        run(
            [
                *self.compiler(),
                *strictly,
                "-Wl,--stack,8388608",
                "-o",
                executable,
                *inputs,
                *libraries,
            ]
        )
        return [*self.launcher(), executable]


WINDOWS_TARGETS = {
    str(target): target
    for target in (Windows("amd64_win", "x86_64"), Windows("amd64_win", "x86_64", uses_llvm=True))
}
