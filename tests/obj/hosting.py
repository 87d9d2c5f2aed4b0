"""Loaded code among its host's tools: C++'s unwinders, gdb, and each target's calling convention.

Usage: hosting.py PHIAL LIBRARY DEBUGGED
"""

import shutil
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.insert(0, str(ROOT / "scripts"))

from harness.process import Unavailable, run  # noqa: E402
from harness.toolchain import TARGETS, Backend  # noqa: E402
from harness.verdict import run_unit_tests  # noqa: E402

PHIAL, LIBRARY, DEBUGGED = (Path(sys.argv.pop(1)).resolve() for _ in range(3))

ENV = """
export function l $give_env(env %e) {
@start
	ret %e
}
export function l $pass_env(l %gate, l %e) {
@start
	%r =l call %gate(env %e)
	ret %r
}
"""


def require(tool: str) -> None:
    if not shutil.which(tool):
        raise Unavailable(f"{tool} is not installed")


class Hosting(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_exceptions_and_cancellation_pass_through(self) -> None:
        require("g++")
        client, program = self.folder / "client.o", self.folder / "program"
        run(["g++", "-O1", "-I", ROOT / "include", "-c", "-o", client, HERE / "throwing.cc"])
        for flags in [], ["-static"]:
            with self.subTest(flags=flags):
                link = ["g++", *flags, "-Wl,--fatal-warnings", "-pthread"]
                run([*link, "-o", program, client, LIBRARY])
                run([program])

    def test_gdb_shows_names_lines_and_variables(self) -> None:
        require("gdb")
        commands = [
            *("set breakpoint pending on", "break inner.lang:11", "break stop_here", "run"),
            *("continue", "backtrace", "info line gone", "info address outer", "continue"),
        ]
        words = [word for command in commands for word in ("-ex", command)]
        shown = run(["gdb", "-nx", "-batch", *words, DEBUGGED])
        self.assertRegex(shown, r"Breakpoint 1, inner \(x=2\) at inner.lang:11")
        self.assertRegex(
            shown, r"#1 .* inner \(x=2\) at inner.lang:11\n#2 .* outer \(x=1\) at outer.lang:11"
        )
        self.assertRegex(shown, r"#3 .* main ")
        self.assertIn('Symbol "outer" is a function', shown)
        self.assertNotIn("gone.lang", shown)
        self.assertIn("exited normally", shown)

    def test_a_gate_keeps_every_argument(self) -> None:
        (self.folder / "env.ssa").write_text(ENV)
        sources = [HERE / "tool_gates.c", ROOT / "src/host/gates.c"]
        for target in TARGETS.values():
            with self.subTest(target=target.name):
                target.require()
                env = Backend(PHIAL, target, "obj").compile([self.folder / "env.ssa"], self.folder)
                headers = f"-I{ROOT / 'include'}", f"-I{ROOT / 'src'}"
                run(target.link([*headers, *sources, *env], self.folder / "gates"))


run_unit_tests()
