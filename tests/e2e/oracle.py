"""Random IL programs and their interpreter, through the tool built from tests/oracle."""

import re
from dataclasses import dataclass, replace
from functools import cache
from itertools import cycle, islice
from pathlib import Path

from harness.process import Failure, Inapplicable, attempt, expect_output, run

SECONDS_PER_BATCH = 20
MOST_REPORTS = 3

# A step of a program's checksum, and calls that may stand for it.
CHECKSUM_STEP = re.compile(r"\t(%\w+) =l mul (%\w+), 1000003\n")
OVERRIDDEN_STEPS = (
    "\t{0} =l call $identity(l {1})\n",
    "\t{0} =l call $constant(l {1})\n",
    "\t{0} =l call $halts(l {1})\n",
    "\tstorel {1}, $cell\n\tcall $idle(l $cell)\n\t{0} =l loadl $cell\n",
)

# What a library says that those functions do, and what the program that overrides them does.
DECOYS = """
data $cell = { l 0 }
export function l $identity(l %x) {\n@start\n\tret %x\n}
export function l $constant(l %x) {\n@start\n\tret 7\n}
export function l $halts(l %x) {\n@start\n\thlt\n}
export function $idle(l %at) {\n@start\n\tret\n}
"""
OVERRIDES = "".join(
    f"export function l ${name}(l %x) {{\n@start\n\t%y =l mul %x, 1000003\n\tret %y\n}}\n"
    for name in ("identity", "constant", "halts")
) + (
    "export function $idle(l %at) {\n@start\n"
    "\t%x =l loadl %at\n\t%y =l mul %x, 1000003\n\tstorel %y, %at\n\tret\n}\n"
)


def as_library(programs):
    """The programs with their checksums left to DECOYS, and nothing else that a linker may bind."""
    programs = re.sub(r"^export (?!function l \$p\d+\()", "", programs, flags=re.MULTILINE)
    programs = re.sub(r"(extern )?thread ", "", programs)
    steps = cycle(OVERRIDDEN_STEPS)
    return DECOYS + CHECKSUM_STEP.sub(lambda step: next(steps).format(*step.groups()), programs)


@dataclass(frozen=True)
class Oracle:
    tool: Path
    kind: tuple[str, ...] = ()  # of the programs, as the tool takes it
    linked: tuple[Path, ...] = ()  # their run time

    @staticmethod
    def find(given, phial):
        tool = given or phial.parent / "tests" / "oracle.programs"
        if not tool.exists():
            raise Failure(f"{tool} does not exist; build it, or name it with --oracle")
        return Oracle(tool.resolve())

    def ask(self, question, seeds):
        return run([self.tool, *self.kind, question, str(seeds[0]), str(len(seeds))])

    def failures(self, seeds, backend, folder):
        """Run the programs as one; if that fails, halve the range to find which of them do."""
        source = folder / f"seed-{seeds[0]}.ssa"
        source.write_text(self.ask("print", seeds))
        expected = expected_output(self, seeds)
        try:
            command = backend.build([source], folder, self.linked)
            expect_output(command, expected, timeout=SECONDS_PER_BATCH)
        except Failure as failure:
            halves = [seeds[: len(seeds) // 2], seeds[len(seeds) // 2 :]] if len(seeds) > 1 else []
            is_explained = False
            for half in halves:
                for report in self.failures(half, backend, folder):
                    is_explained = True
                    yield report
            if not is_explained:
                yield f"seed {seeds[0]}{' and the next' * bool(halves)}: {failure}"

    def check(self, seeds, backend, folder):
        reports = list(islice(self.failures(seeds, backend, folder), MOST_REPORTS))
        if reports:
            raise Failure("\n".join(["reduce.py shrinks and prints these:", *reports]))

    def overridden_command(self, seeds, backend, folder):
        """Link the programs as a shared library, with a $main that overrides its decoys."""
        programs, start, main = self.ask("print", seeds).partition("data $line =")
        sources = {"library.ssa": as_library(programs), "main.ssa": OVERRIDES + start + main}
        for name, text in sources.items():
            (folder / name).write_text(text)
        library = folder / "library.so"
        backend.target.link(
            ["-shared", *backend.compile([folder / "library.ssa"], folder)], library
        )
        return backend.build([folder / "main.ssa"], folder, [library])

    def check_overridden(self, seeds, backend, folder):
        """Overrides take effect; and the check can tell, because with the promise they do not."""
        if backend.form == "run":
            raise Inapplicable("it needs a linker")
        expected = self.ask("expect", seeds)
        for promises, is_right in (("none", True), ("no-interposition", False)):
            promising = replace(backend, options=(*backend.options, f"--assume={promises}"))
            command = self.overridden_command(seeds, promising, folder)
            if is_right:
                expect_output(command, expected, timeout=SECONDS_PER_BATCH)
            elif "-O0" not in backend.options and attempt(command).stdout == expected:
                raise Failure("the overrides take effect even with no-interposition")


@cache
def expected_output(oracle, seeds):
    """It is the same for every back end."""
    return oracle.ask("expect", seeds)
