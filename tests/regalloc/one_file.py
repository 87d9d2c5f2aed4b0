"""The one-file allocator builds alone, with each compiler, and runs the examples."""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from harness.verdict import run_unit_tests

ROOT = Path(__file__).resolve().parents[2]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
CPP_PROGRAM = """
#include "phial_regalloc.h"
int main()
{
    phial_ra_free(phial_ra_new(nullptr));
    phial_ra_reader_free(phial_ra_reader_new("", "", 0, nullptr));
    return phial_ra_find_machine("x86-64") ? 0 : 1;
}
"""


class OneFile(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.run_there(sys.executable, ROOT / "scripts/one_file.py", ".")

    def run_there(self, *command):
        if not shutil.which(command[0]):
            self.skipTest(f"{command[0]} is not installed")
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual((done.returncode, done.stderr), (0, ""), command)
        return done.stdout

    def run_example(self, compiler, name):
        source = (ROOT / "examples" / f"{name}.c").read_text()
        (self.folder / "main.c").write_text(re.sub(r"<phial/\w+\.h>", '"phial_regalloc.h"', source))
        # tcc 0.9.27 cannot initialise an array from calls that return structures, as examples do.
        self.run_there("cc" if compiler == "tcc" else compiler, "-c", "main.c")
        self.run_there(compiler, "main.o", "phial_regalloc.o", "-o", name)
        return self.run_there(self.folder / name)

    def build_with(self, compiler, flags, cpp_compiler=None):
        self.run_there(compiler, "-std=c11", *flags, "-c", "phial_regalloc.c")
        self.assertIn("ret %sum:rax[rax]", self.run_example(compiler, "first"))
        self.assertEqual(
            self.run_example(compiler, "language").split(),
            ["2", "3", "6", "7", "9", "18", "25", "27", "54", "73", "97", "118"],
        )
        swap = self.run_example(compiler, "lower_phis").partition("rcx, rax:\n")[2]
        registers = {"rax": "a", "rcx": "b"}
        for to, source in re.findall(r"(\w+) = (\w+)", swap):
            registers[to] = registers[source]
        self.assertEqual((registers["rax"], registers["rcx"]), ("b", "a"))
        if cpp_compiler:
            (self.folder / "main.cpp").write_text(CPP_PROGRAM)
            self.run_there(cpp_compiler, "-std=c++11", *flags, "main.cpp", "phial_regalloc.o")
            self.run_there(self.folder / "a.out")

    def test_gcc(self):
        self.build_with("gcc", STRICT, "g++")

    def test_clang(self):
        self.build_with("clang", STRICT, "clang++")

    def test_tcc(self):
        self.build_with("tcc", ["-Wall", "-Werror"])


if __name__ == "__main__":
    run_unit_tests()
