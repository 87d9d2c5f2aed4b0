"""Random IL programs and their interpreter, through the tool built from tests/oracle."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from harness.process import Failure, expect_output, run

SECONDS_PER_BATCH = 20
MOST_REPORTS = 3


@dataclass(frozen=True)
class Oracle:
    tool: Path

    @staticmethod
    def find(given, phial):
        tool = given or phial.parent / "tests" / "oracle.programs"
        if not tool.exists():
            raise Failure(f"{tool} does not exist; build it, or name it with --oracle")
        return Oracle(tool.resolve())

    def ask(self, question, seeds):
        return run([self.tool, question, str(seeds[0]), str(len(seeds))])

    def failures(self, seeds, backend, folder):
        """Run the programs as one; if that fails, halve the range to find which of them do."""
        source = folder / f"seed-{seeds[0]}.ssa"
        source.write_text(self.ask("print", seeds))
        expected = self.ask("expect", seeds)
        try:
            expect_output(backend.build([source], folder), expected, timeout=SECONDS_PER_BATCH)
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
