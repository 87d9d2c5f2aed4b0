"""That the listings in docs/walkthrough.md are what the commands print.

Usage: walkthrough.py PHIAL
"""

import re
import shlex
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))

from harness.process import attempt  # noqa: E402
from harness.toolchain import TARGETS  # noqa: E402
from harness.verdict import run_unit_tests  # noqa: E402

PHIAL = Path(sys.argv.pop(1)).resolve()
PAGE = (ROOT / "docs/walkthrough.md").read_text()
TARGET = TARGETS["amd64_sysv"]


def sessions():
    """Each command in the page's `console` blocks, as words, with the listing below it."""
    for block in re.findall(r"^```console\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL):
        for session in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, listing = session.partition("\n")
            yield shlex.split(command), listing


def squeezed(text):
    """The lines that are not blank, each with single spaces and its line end."""
    return [" ".join(line.split()) + "\n" for line in text.splitlines() if line.strip()]


def abridges(listing, output):
    """Whether the two agree, if a line of `...` in the listing stands for one line or more."""
    parts = [r"(.*\n)+" if line == "...\n" else re.escape(line) for line in squeezed(listing)]
    return re.fullmatch("".join(parts), "".join(squeezed(output))) is not None


class Walkthrough(unittest.TestCase):
    def output_of(self, program, arguments, folder):
        if program == "objdump":
            TARGET.require()
        path = {"phial": PHIAL, "objdump": TARGET.tool("objdump")}[program]
        result = attempt([path, *arguments], cwd=folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout + result.stderr

    def test_every_listing_is_what_its_command_prints(self):
        ((_, name), source), *rest = sessions()
        self.assertEqual(1 + len(rest), PAGE.count("\n$ "))
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, name).write_text(source)
            for (program, *arguments), listing in rest:
                with self.subTest(program=program, arguments=arguments):
                    output = self.output_of(program, arguments, Path(folder))
                    self.assertTrue(abridges(listing, output), f"it now prints:\n{output}")

    def test_only_dots_may_leave_lines_out(self):
        self.assertTrue(abridges("a\n...\nd\n", "a\nb\nc\nd\n"))
        self.assertFalse(abridges("a\n...\nd\n", "a\nb\nc\nd\ne\n"))
        self.assertFalse(abridges("a\nd\n", "a\nb\nd\n"))


run_unit_tests()
