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
# All that it may use of the C library, beside the headers that a compiler brings. MSVC has these.
LIBRARY = {
    "assert.h": "#define assert(condition) ((void)(condition))",
    "setjmp.h": """typedef long long jmp_buf[32];
        int setjmp(jmp_buf); __declspec(noreturn) void longjmp(jmp_buf, int);""",
    "stdio.h": """int snprintf(char *, size_t, const char *, ...);
        int vsnprintf(char *, size_t, const char *, va_list);""",
    "stdlib.h": """void *malloc(size_t); void free(void *);
        float strtof(const char *, char **); long strtol(const char *, char **, int);""",
    "string.h": """void *memchr(const void *, int, size_t), *memset(void *, int, size_t);
        void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t);
        int memcmp(const void *, const void *, size_t), strcmp(const char *, const char *);
        size_t strlen(const char *);
        size_t strspn(const char *, const char *), strcspn(const char *, const char *);""",
}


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

    def test_clang_as_msvc(self):
        """It then has MSVC's macros, types and layouts, and none of gcc's macros."""
        for name, text in LIBRARY.items():
            start = "#pragma once\n#include <stdarg.h>\n#include <stddef.h>\n"
            (self.folder / name).write_text(f"{start}{text}\n")
        mode = ["--target=x86_64-pc-windows-msvc", "-ffreestanding", "-isystem", ".", "-std=c11"]
        mode += ["-Dmax_align_t=what MSVC lacks", "-D__CLANG_MAX_ALIGN_T_DEFINED"]
        warnings = [*STRICT, "-Wvla", "-Wgnu"]
        self.run_there("clang", *mode, *warnings, "-fsyntax-only", "phial_regalloc.c")

    def test_tcc(self):
        self.build_with("tcc", ["-Wall", "-Werror"])


if __name__ == "__main__":
    run_unit_tests()
