"""What a test does not run shows as skipped, and fails in CI unless only ../shared is missing.

Usage: test_verdicts.py PHIAL
"""

import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))

from harness.process import attempt  # noqa: E402
from harness.toolchain import HOST, TARGETS  # noqa: E402
from harness.verdict import EXIT_SKIPPED, run_unit_tests  # noqa: E402

PHIAL = Path(sys.argv.pop(1)).resolve()
SCRIPT = """
import unittest
from harness import inputs, process, verdict
class Tests(unittest.TestCase):
    def test_one(self): {}
    def test_other(self): {}
verdict.run_unit_tests()
"""


class Verdicts(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def expect(self, arguments, statuses, says, *settings):
        """`statuses` are for outside CI, and for within it."""
        settings = (f"PYTHONPATH={ROOT}/scripts", f"PHIAL_SHARED={self.folder}/shared", *settings)
        for ci, status in zip(("", "true"), statuses, strict=True):
            done = attempt(["env", f"CI={ci}", *settings, sys.executable, *arguments])
            self.assertEqual(done.returncode, status, done.stdout + done.stderr)
            self.assertIn(says, done.stdout + done.stderr)

    def test_end_to_end_suites(self):
        run = [ROOT / "tests/e2e/run.py", PHIAL]
        other = next(target for target in TARGETS.values() if target != HOST)
        (self.folder / "gcc").symlink_to(PHIAL)  # only looked for, since nothing is linked
        both = [*run, "refusals", "two", "-t", f"{HOST.name},{other.name}"]
        self.expect(both, (EXIT_SKIPPED, 1), "is not installed", f"PATH={self.folder}")
        self.expect(
            [*run, "refusals,corpus", "two"], (EXIT_SKIPPED, EXIT_SKIPPED), "0 failed, 1 skipped"
        )
        self.expect([*run, "refusals", "no such name"], (1, 1), "0 passed")
        (self.folder / "shared/cases").mkdir(parents=True)
        self.expect([*run, "refusals,corpus", "two"], (EXIT_SKIPPED, 1), "corpus does not exist")

    def test_scripts(self):
        lack = "raise process.Unavailable('no tool')"
        for bodies, statuses, says in [
            (("pass", "pass"), (0, 0), "OK"),
            (("pass", lack), (EXIT_SKIPPED, 1), "skipped: no tool"),
            (("self.fail()", lack), (1, 1), "FAILED"),
            (("pass", "inputs.corpus()"), (EXIT_SKIPPED, EXIT_SKIPPED), "shared"),
        ]:
            self.expect(["-c", SCRIPT.format(*bodies)], statuses, says)

    def test_programs(self):
        skip = "echo '[  SKIPPED ] some_test'"
        for command, statuses, says in [
            ("echo fine", (0, 0), "fine"),
            (skip, (EXIT_SKIPPED, 1), "skipped: some_test"),
            (f"{skip}; exit 1", (1, 1), "status 1"),
            (f"exit {EXIT_SKIPPED}", (EXIT_SKIPPED, 1), "skipped"),
        ]:
            self.expect([ROOT / "tests/judge.py", "sh", "-c", command], statuses, says)

    def test_no_script_ends_in_unittests_own_way(self):
        for script in (ROOT / "tests").rglob("*.py"):
            self.assertNotRegex(script.read_text(), r"unittest[.]main[(]", script)


run_unit_tests()
