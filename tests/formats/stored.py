"""A file in each format that users keep still opens, and means what it did when it was written.

The samples are never regenerated to make a test pass: a change that breaks one needs a new version
of its format, or an entry in the changelog. See docs/compatibility.md.

Usage: stored.py PHIAL PHIAL_ALLOC
"""

import json
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "scripts"))

from harness.process import attempt, run  # noqa: E402

PHIAL, PHIAL_ALLOC = (Path(sys.argv.pop(1)).resolve() for _ in range(2))
IL, PROFILE, TEXT = (HERE / f"sample.{suffix}" for suffix in ("ssa", "profile", "ra"))


class Stored(unittest.TestCase):
    def test_il(self):
        expected = sum(i * (i + 1) for i in range(1, 201))
        self.assertEqual(run([PHIAL, "--run", IL]), f"{expected}\n")

    def test_profile(self):
        done = attempt([PHIAL, "-O0", f"--profile-use={PROFILE}", "--stats=json", IL])
        functions = json.loads(done.stderr)["functions"]
        calls = {function["name"]: function["executed"]["calls"] for function in functions}
        self.assertEqual(calls, {"product": 200, "main": 1})

    def test_allocator_text(self):
        self.assertEqual(
            run([PHIAL_ALLOC, "--check", "--summary", TEXT]),
            "functions 2, instructions 9, cost 41 "
            "(moves 1, stores 1, reloads 0, recomputations 1, memory operands 1)\n",
        )

    def test_a_later_version_is_refused_by_its_number(self):
        with tempfile.NamedTemporaryFile() as file:
            for command, sample, now, later in [
                ([PHIAL, IL, "--profile-use"], PROFILE, b"\r\n\x01", b"\r\n\x02"),
                ([PHIAL_ALLOC], TEXT, b"phial-alloc 1", b"phial-alloc 2"),
            ]:
                Path(file.name).write_bytes(sample.read_bytes().replace(now, later, 1))
                done = attempt([*command, file.name])
                self.assertEqual(done.returncode, 1)
                self.assertRegex(done.stderr, r"version 2 of the format, .* reads version 1")


if __name__ == "__main__":
    unittest.main()
