"""A target's tool chain. This one is Linux's; another system's is a subclass."""

import platform
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from harness.process import Command, Inapplicable, Unavailable, run


@dataclass(frozen=True)
class Target:
    name: str  # as -t takes it
    machine: str  # as GNU triples and qemu spell it
    uses_llvm: bool = False  # to compile C, to assemble and to link

    system: ClassVar[str] = "linux"
    # By a check's name: why it has no meaning on this system.
    inapplicable: ClassVar[dict[str, str]] = {}

    def __str__(self) -> str:
        return self.name

    @property
    def native(self) -> bool:
        """Whether it is this machine's own, so that --run and the host's tools serve."""
        return self.system == "linux" and self.machine == platform.machine()

    @property
    def corpus_kind(self) -> str:
        """The target for which the corpus's IL was made."""
        return self.name

    def tool(self, name: str) -> str:
        """The GNU tool `name` (gcc, as, size) for this target."""
        return name if self.native else f"{self.machine}-linux-gnu-{name}"

    def launcher(self) -> list[str]:
        """What goes before an executable's name to run it on this machine."""
        if self.native:
            return []
        return [f"qemu-{self.machine}", "-L", f"/usr/{self.machine}-linux-gnu"]

    def require(self) -> None:
        for tool in [self.tool("gcc"), *self.launcher()[:1]]:
            if not shutil.which(tool):
                raise Unavailable(f"{tool} is not installed")

    def admit(self, check: str) -> None:
        if check in self.inapplicable:
            raise Inapplicable(self.inapplicable[check])

    def need_linux(self, what: str) -> None:
        if self.system != "linux":
            raise Inapplicable(f"it needs Linux's {what}")

    def assemble(self, source: Path, output: Path) -> Path:
        run([self.tool("as"), "--fatal-warnings", "-o", output, source])
        return output

    def compile_c(self, source: Path, output: Path, options: Command = ()) -> Path:
        run([self.tool("gcc"), *options, "-c", "-o", output, source])
        return output

    def link(self, inputs: Command, executable: Path) -> Command:
        """Link sources or objects, and return the command that runs the result."""
        run([self.tool("gcc"), "-w", "-o", executable, *inputs, "-lm", "-pthread"])
        return [*self.launcher(), executable]
