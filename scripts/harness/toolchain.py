"""The targets' tool chains, and the way from IL to a running program."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.apple import APPLE_TARGETS
from harness.process import Command, Inapplicable, run
from harness.target import Target
from harness.windows import WINDOWS_TARGETS

# Those of Linux, which every test can use.
TARGETS = {
    target.name: target
    for target in (
        Target("amd64_sysv", "x86_64"),
        Target("arm64", "aarch64"),
        Target("rv64", "riscv64"),
    )
}
# With those of other systems, which tests/e2e takes by name.
EVERY_TARGET = TARGETS | APPLE_TARGETS | WINDOWS_TARGETS
HOST = next((target for target in TARGETS.values() if target.native), TARGETS["amd64_sysv"])
FORMS = ("asm", "obj", "run")


@dataclass(frozen=True)
class Backend:
    """A compiler of QBE IL with its settings. In the form "asm", qbe serves too."""

    path: Path
    target: Target = HOST
    form: str = "asm"
    options: tuple[str, ...] = ()
    environment: tuple[str, ...] = ()  # of the programs that it builds, as NAME=VALUE

    def __str__(self) -> str:
        return " ".join([str(self.target), self.form, *self.options])

    def output(self, source: Path, folder: Path) -> Path:
        return folder / (source.stem + (".o" if self.form == "obj" else ".s"))

    def command(self, source: Path, output: Path) -> Command:
        form = ["-c"] if self.form == "obj" else []
        return [self.path, "-t", self.target.name, *form, *self.options, "-o", output, source]

    def compile(self, sources: Sequence[Path], folder: Path) -> list[Path]:
        """Compile each source into `folder`, and return the outputs."""
        outputs = [self.output(source, folder) for source in sources]
        for source, output in zip(sources, outputs, strict=True):
            run(self.command(source, output))
        return outputs

    def in_environment(self, command: Command) -> Command:
        return ["env", *self.environment, *command] if self.environment else command

    def link(self, inputs: Command, folder: Path) -> Command:
        """Link a program in `folder`, and return the command that runs it."""
        return self.in_environment(self.target.link(inputs, folder / "program"))

    def build(self, sources: Sequence[Path], folder: Path, linked: Command = ()) -> Command:
        """The command that runs the program in `sources`; its arguments may be appended.

        `linked` are further inputs and options for the linker, which --run cannot take.
        """
        if self.form == "run":
            if linked:
                raise Inapplicable("it needs a linker")
            return self.in_environment([self.path, *self.options, "--run", *sources, "--"])
        return self.link([*self.compile(sources, folder), *linked], folder)
