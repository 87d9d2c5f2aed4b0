"""The commands and code in memory on one host, in a build of this folder's project.

check.py BUILD               on the host itself
check.py mingw REFERENCE     builds for Windows, runs that under wine, and compares it with Linux's
check.py BUILD REFERENCE     the same, with a build that is there already
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from harness.hosts import HOSTS
from harness.inputs import ROOT, SHARED
from harness.process import TIMEOUT_SECONDS
from harness.verdict import run_unit_tests
from harness.windows import WINDOWS_TARGETS

BUILD = sys.argv.pop(1)
REFERENCE = Path(sys.argv.pop(1)).resolve() if sys.argv[1:] and sys.argv[1][0] != "-" else None
RUNS = int(os.environ.get("PHIAL_TEST_RUNS", "5"))  # of ten random programs each
PRIMES = ROOT / "examples/primes.ssa"
TARGETS = ["amd64_sysv", "arm64", "rv64", "amd64_apple", "arm64_apple", "amd64_win"]
# Libraries differ on these: ties, the least and the most, hexadecimal digits, and signs.
FLOATS = """
data $d = { d d_9007199254740993.00000000000000000000001, d d_2.4703282292062328e-324,
    d d_1.7976931348623158e308, d d_1e999, d d_0x1.fffffffffffff8p0, d d_0x.8p-1073, d d_-inf,
    d d_nan, d d_-nan, s s_1.00000005960464477539062500001, s s_1e-45, s s_0x1.000001p0, s s_-nan }
"""
# Those that need Linux's C library, or its threads.
LEFT_OUT = {*WINDOWS_TARGETS["amd64_win"].inapplicable, "polled-load", "threads"}
ECHO = """
export function w $main(w %argc, l %argv) {
@start
    %at =l add %argv, 8
    %first =l loadl %at
    call $puts(l %first)
    %root =d call $cbrt(d d_27.5)
    %whole =w dtosi %root
    %status =w add %whole, %argc
    ret %status
}
"""


def without_long(il):
    """The programs give 64 bits to %ld and to labs(), which take 32 on Windows."""

    def widen(string):
        return re.sub(rb"(%[-+ #.0-9]*)l([diouxX])", rb"\1ll\2", string[0])

    return re.sub(rb'b "[^"\n]*"', widen, il).replace(b"$labs(", b"$llabs(")


class Host(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.build = Path(BUILD).resolve()
        cls.launcher = []
        if REFERENCE:
            WINDOWS_TARGETS["amd64_win"].require()
            cls.launcher = ["env", "LC_ALL=C.UTF-8", *WINDOWS_TARGETS["amd64_win"].launcher()]
        if BUILD in HOSTS:
            cls.build = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
            HOSTS[BUILD].build(cls.build, "-O0", ["phial-commands", "loading", "throwing"])
        cls.suffix = ".exe" if (cls.build / "phial.exe").exists() else ""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, command, status=0, given=b""):
        done = subprocess.run(
            command,
            cwd=self.folder,
            input=given,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        self.assertEqual(done.returncode, status, (command, done.stderr))
        return done.stderr if status == 1 else done.stdout

    def program(self, name, *arguments, **expected):
        path = self.build / (name + self.suffix)
        return self.start([*self.launcher, path, *arguments], **expected)

    def phial(self, *arguments, **expected):
        return self.program("phial", *arguments, **expected)

    def test_code_in_memory(self):
        self.program("loading")

    def test_exceptions_in_memory(self):
        self.program("throwing")

    def test_run(self):
        shutil.copy(PRIMES, self.folder)
        self.assertEqual(self.phial("--run", PRIMES.name).split()[-3:], [b"41", b"43", b"47"])
        printed = self.phial("--run", "-", "--", "a b", status=5, given=ECHO.encode())
        self.assertEqual(printed, b"a b\r\n" if self.suffix else b"a b\n")

    def assert_programs_print(self, output_of):
        folders = ROOT / "tests/e2e/programs", SHARED / "cases"  # the second may be missing
        paths = [path for folder in folders for path in sorted(folder.glob("*.ssa"))]
        self.assertGreater(len(paths), len(LEFT_OUT))
        for path in (path for path in paths if path.stem not in LEFT_OUT):
            with self.subTest(program=path.stem):
                (self.folder / "p.ssa").write_bytes(without_long(path.read_bytes()))
                expected = path.with_suffix(".out").read_bytes()
                self.assertEqual(output_of("p.ssa").splitlines(), expected.splitlines())

    def test_programs_in_memory(self):
        self.assert_programs_print(lambda name: self.phial("--run", name))

    def test_a_run_leaves_a_profile(self):
        shutil.copy(PRIMES, self.folder)
        self.phial("--run", "--profile-generate", PRIMES.name)
        (profile,) = set(os.listdir(self.folder)) - {PRIMES.name}
        self.assertIn(b"main", self.phial(f"--profile-use={profile}", PRIMES.name))

    def test_the_default_target_is_the_hosts(self):
        name = self.phial("-t", "?").decode().strip()
        self.assertEqual(name == "amd64_win", self.suffix == ".exe")
        self.assertEqual(name.endswith("_apple"), sys.platform == "darwin")
        given = PRIMES.read_bytes()
        self.assertEqual(self.phial(given=given), self.phial("-t", name, given=given))

    def test_streams_are_binary(self):
        given = b'export data $d = { b "a\x1ab", b 10, b 13, b 10 }\r\n'
        self.phial("-c", "-o", "file.o", given=given)
        self.assertIn(b"a\x1ab\n\r\n", (self.folder / "file.o").read_bytes())
        self.assertEqual(self.phial("-c", given=given), (self.folder / "file.o").read_bytes())

    def test_a_path_may_be_any_unicode_and_long(self):
        folder = Path("данные 漢字 🧪", *["long" * 20] * 4)
        (self.folder / folder).mkdir(parents=True)
        shutil.copy(PRIMES, self.folder / folder / "π.ssa")
        for _ in "new", "replaced":
            self.phial("-o", folder / "ω.s", folder / "π.ssa")
            self.assertEqual(sorted(os.listdir(self.folder / folder)), ["π.ssa", "ω.s"])
        self.assertIn(b"main", (self.folder / folder / "ω.s").read_bytes())
        self.assertIn("'λ🧪.ssa': No such file".encode(), self.phial("λ🧪.ssa", status=1))

    def test_a_failure_loses_no_file(self):
        (self.folder / "old.s").write_bytes(b"old")
        (self.folder / "bad.ssa").write_bytes(PRIMES.read_bytes() + b"function $f(")
        self.assertIn(b"bad.ssa:", self.phial("-o", "old.s", "bad.ssa", status=1))
        self.assertIn(b"also an input", self.phial("-o", "./old.s", "old.s", status=1))
        self.assertIn(b"two outputs", self.phial("-o", "x", "--explain=./x", "bad.ssa", status=1))
        self.assertEqual((self.folder / "old.s").read_bytes(), b"old")
        self.assertEqual(sorted(os.listdir(self.folder)), ["bad.ssa", "old.s"])


class Native(Host):
    def link_and_run(self, name, options, output):
        self.phial(*options, "-o", output, name)
        self.start([os.environ.get("CC", "cc"), "-o", "p.exe", output, "-lm"])
        return self.start([self.folder / "p.exe"])

    def test_programs_as_assembly(self):
        self.assert_programs_print(lambda name: self.link_and_run(name, [], "p.s"))

    def test_programs_as_objects(self):
        self.assert_programs_print(lambda name: self.link_and_run(name, ["-c"], "p.o"))

    def test_the_shared_library(self):
        self.assertEqual(self.program("with-shared").split(), [b"42"])


class BesideLinux(Host):
    def assert_same_bytes(self, name, *arguments):
        with self.subTest(arguments=arguments):
            expected = self.start([REFERENCE.with_name(name), *arguments])
            self.assertTrue(self.program(name, *arguments) == expected, "the outputs differ")

    def generate(self, what, seed):
        return self.start([REFERENCE.parent / "tests/oracle.programs", what, str(seed), "10"])

    def test_random_programs_in_memory(self):
        for seed in range(1, 10 * RUNS, 10):
            with self.subTest(seed=seed):
                printed = self.phial("--run", "-", given=without_long(self.generate("print", seed)))
                self.assertEqual(printed.splitlines(), self.generate("expect", seed).splitlines())

    def test_the_same_bytes(self):
        (self.folder / "floats.ssa").write_text(FLOATS)
        self.assert_same_bytes("phial", "-t", "arm64", "floats.ssa")
        for seed, target in enumerate(TARGETS, 1):
            (self.folder / "random.ssa").write_bytes(self.generate("print", seed))
            for options in ["-O2", "-j3"], ["-c", "-O0"], ["-c", "--allocator=best"]:
                self.assert_same_bytes(
                    "phial", "--debug-dir=.", "-t", target, *options, "random.ssa"
                )

    def test_the_same_allocations(self):
        for path in sorted((ROOT / "tests/formats").rglob("*.ra"))[:4]:
            shutil.copy(path, self.folder)
            self.assert_same_bytes("phial-alloc", path.name)


def load_tests(loader, *_):
    return loader.loadTestsFromTestCase(BesideLinux if REFERENCE else Native)


run_unit_tests()
