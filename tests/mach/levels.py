"""Each level of x86-64 runs on an emulated processor that has no more, and `native` finds it.

Usage: levels.py PHIAL LANES, where LANES is the program mach.amd64_lanes
"""

import shutil
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from harness.process import Unavailable, attempt, run
from harness.toolchain import HOST
from harness.verdict import run_unit_tests

PHIAL = Path(sys.argv.pop(1)).resolve()
LANES = Path(sys.argv.pop(1)).resolve()

LEVELS = ["baseline", "x86-64-v2", "x86-64-v3"]
# The level of each of qemu's processors. Without xsave, the system cannot keep the %ymm registers.
PROCESSORS = {
    "qemu64,-pni": "baseline",
    "Nehalem,-popcnt": "baseline",
    "Nehalem": "x86-64-v2",
    "Haswell,-xsave": "x86-64-v2",
    "Haswell,-bmi2": "x86-64-v2",
    "Haswell": "x86-64-v3",
}

PROGRAM = r"""
data $format = { b "%d %d %d %d %g\n", b 0 }
export function w $main(w %argc) {
@start
	%x =w mul %argc, 88
	%ones =w popcnt %x
	%leading =w clz %x
	%shifted =w shl %x, %argc
	%less =w sub %x, 1
	%cleared =w and %x, %less
	%d =d swtof %x
	%q =d div %d, d_-7
	%floor =d floor %q
	call $printf(l $format, ..., w %ones, w %leading, w %shifted, w %cleared, d %floor)
	ret 0
}
"""


def emulated(processor):
    if HOST.name != "amd64_sysv" or not shutil.which("qemu-x86_64"):
        raise Unavailable("this needs an x86-64 host with qemu-x86_64")
    return ["qemu-x86_64", "-cpu", processor]


class Levels(unittest.TestCase):
    def test_a_processor_runs_its_own_level_and_refuses_the_next(self):
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder) / "program.ssa"
            source.write_text(PROGRAM)
            for processor, level in PROCESSORS.items():
                phial = [*emulated(processor), PHIAL, source]
                with self.subTest(processor=processor):
                    self.assertEqual(run([*phial, "--run"]), "3 25 176 80 -13\n")
                    wanted = run([PHIAL, source, f"--cpu={level}"])
                    self.assertEqual(run([*phial, "--cpu=native"]), wanted)
                    for higher in LEVELS[LEVELS.index(level) + 1 :][:1]:
                        refusal = attempt([*phial, "--run", f"--cpu={higher}"]).stderr
                        self.assertIn(f"cannot run code for the cpu '{higher}'", refusal)

    def test_vectors_use_nothing_above_their_level(self):
        for processor in ("qemu64,-pni", "Nehalem"):
            with self.subTest(processor=processor):
                level = PROCESSORS[processor]
                self.assertIn(f"OK ] {level}", run([*emulated(processor), LANES, level]))


if __name__ == "__main__":
    run_unit_tests()
