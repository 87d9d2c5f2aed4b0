"""What examples/arm32 compiles runs under qemu, with every allocator, while its objects move.

Usage: arm32_example.py EXAMPLE
"""

import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))

from harness.process import attempt, run  # noqa: E402
from harness.verdict import run_unit_tests  # noqa: E402

EXAMPLE = Path(sys.argv.pop(1))
SOURCES = ROOT / "examples/arm32"
CLANG = ["clang", "--target=armv7a-linux-gnueabi"]
NUM_TREES, DEPTH, TURNS = 6, 3, 100


def mix(x, y):
    return (x * 6364136223846793005 + y) % 2**64


def grow(depth, seed):
    return (seed, *(grow(depth - 1, mix(seed, n)) for n in (1, 2))) if depth else None


def hash_of(tree):
    return mix(mix(hash_of(tree[1]), tree[0]), hash_of(tree[2])) if tree else 1


def expected_sums():
    """The program of main.c."""
    sums = list(range(NUM_TREES))
    trees = [grow(DEPTH, seed) for seed in sums]
    for i in list(range(NUM_TREES)) * TURNS:
        fresh = sums[(i + 1) % NUM_TREES], grow(DEPTH, sums[i]), trees[i][1]
        sums[i], trees[i] = mix(sums[i], hash_of(trees[i])), fresh
    return sums


class Arm32(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        for tool in ("clang", "ld.lld", "qemu-arm"):
            if not shutil.which(tool):
                raise unittest.SkipTest(f"{tool} is not installed")
        runtime = SOURCES / "start.s", SOURCES / "runtime.c"
        run([*CLANG, "-O1", "-ffreestanding", "-c", *runtime], cls.folder)

    def link(self, assembly):
        (self.folder / "program.s").write_text(assembly)
        inputs = "program.s", "start.o", "runtime.o"
        run([*CLANG, "-nostdlib", "-static", "-fuse-ld=lld", *inputs, "-o", "program"], self.folder)
        return ["qemu-arm", self.folder / "program"]

    def test_every_allocator(self):
        for allocator in ("scan", "color", "stack", "best", "local"):
            with self.subTest(allocator):
                lines = run(self.link(run([EXAMPLE, allocator])), timeout=60).split()
                *sums, collections, in_registers, interior = (int(line, 16) for line in lines)
                self.assertEqual(sums, expected_sums())
                self.assertGreater(collections, 100)
                self.assertGreater(interior, 100)
                self.assertEqual(in_registers > 0, allocator != "stack")

    def test_the_sums_depend_on_the_maps(self):
        emptied = re.sub(r"(\.word 1b, 2b), \d+", r"\1, 0", run([EXAMPLE, "scan"]))
        lines = attempt(self.link(emptied), self.folder, timeout=60).stdout.split()
        self.assertNotEqual([int(line, 16) for line in lines[:NUM_TREES]], expected_sums())


run_unit_tests()
