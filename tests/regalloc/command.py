"""The phial-alloc command as its users meet it, the docs' samples, and the ready machines' ABIs.

Usage: command.py PHIAL_ALLOC
"""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from harness.verdict import run_unit_tests

COMMAND = str(Path(sys.argv.pop(1)).resolve())
DOCS = Path(__file__).resolve().parents[2] / "docs"
START = "phial-alloc 1\nmachine x86-64\n"
MOVE = "function move\n%a:rdi = entry\nret %a:rax\n"
IMPOSSIBLE = "function impossible\n%a, %b = entry\n  ret %a:rax, %b:rax\n"


class Case(unittest.TestCase):
    def alloc(self, *args, text="", status=0):
        done = subprocess.run(
            [COMMAND, *args], input=text, capture_output=True, text=True, check=False, timeout=60
        )
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertEqual(bool(done.stderr), status != 0, done.stderr)
        return done.stderr if status else done.stdout


class Command(Case):
    def test_prints_the_result_and_its_cost(self):
        printed = self.alloc("--ranges", text=START + MOVE)
        self.assertIn("+ move rax <- rdi of %a", printed)
        self.assertIn("# %a rax 1\n", printed)
        self.assertIn("# scan: cost 1 (moves 1, stores 0,", printed)
        self.assertIn("# stack: ", self.alloc("--allocator", "stack", text=START + MOVE))

    def test_checks_its_own_output(self):
        printed = self.alloc(text=START + MOVE)
        self.assertEqual(self.alloc("--check", text=printed), printed.replace("scan", "checked"))
        damaged = printed.replace("move rax", "move rcx")
        message = self.alloc("--check", text=damaged, status=1)
        self.assertRegex(message, r"^<stdin>:10:5: error: instruction 1 reads %a from rax, but")
        self.assertIn("there is no result", self.alloc("--check", text=START + MOVE, status=1))

    def test_totals(self):
        self.assertEqual(
            self.alloc("--summary", text=START + MOVE + START + MOVE + MOVE),
            "functions 3, instructions 6, cost 3 "
            "(moves 3, stores 0, reloads 0, recomputations 0, memory operands 0)\n",
        )

    def test_no_totals_are_given_of_what_could_not_be_read(self):
        done = subprocess.run([COMMAND, "--summary"], input=b"?", capture_output=True, check=False)
        self.assertEqual((done.returncode, done.stdout), (1, b""))

    def test_goes_on_after_a_function_fails(self):
        message = self.alloc(text=START + IMPOSSIBLE + MOVE + IMPOSSIBLE, status=1)
        self.assertEqual(re.findall(r"<stdin>:(\d+:\d+): error", message), ["5:3", "11:3"])
        self.assertIn(
            "function move", self.alloc("--function=move", text=START + IMPOSSIBLE + MOVE)
        )

    def test_refuses_bad_arguments(self):
        for argument, cause in [
            ("--fast", "unknown option '--fast'"),
            ("--allocator=best2", "stack, best or local, not 'best2'"),
            ("--allocator", "--allocator needs a value"),
            ("--function=g", "there is no function 'g'"),
            ("--machine=vax", "there is no machine 'vax'; there are x86-64"),
            (str(DOCS / "missing.ra"), "No such file"),
            (str(DOCS), "Is a directory"),
            (COMMAND, "a binary ELF file"),
            ("/dev/zero", "a binary file"),
        ]:
            self.assertIn(cause, self.alloc(argument, text=START + MOVE, status=1))

    def test_a_huge_file_is_refused_unread(self):
        with tempfile.NamedTemporaryFile() as file:
            file.truncate(1 << 31)
            self.assertIn("limit of 1 GiB", self.alloc(file.name, status=1))

    def test_an_input_is_never_overwritten(self):
        with tempfile.NamedTemporaryFile("w+") as file:
            print(START + MOVE, file=file, flush=True)
            self.assertIn("also an input", self.alloc("--explain", file.name, file.name, status=1))
            self.assertTrue(Path(file.name).read_text().startswith(START))

    def test_a_failed_write_is_an_error(self):
        with Path("/dev/full").open("w") as full:
            done = subprocess.run(
                [COMMAND, "--version"], stdout=full, stderr=subprocess.PIPE, check=False
            )
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"cannot write to standard output", done.stderr)

    def test_the_manual_lists_every_option(self):
        manual = (DOCS / "man/phial-alloc.1").read_text().replace("\\-", "-")
        options = r"--[a-z]+"
        self.assertEqual(
            set(re.findall(options, self.alloc("--help"))), set(re.findall(options, manual))
        )
        self.assertRegex(self.alloc("--version"), r"^phial-alloc \d+\.\d+\.\d+\n$")

    def test_the_docs_samples_work(self):
        samples = [
            sample
            for page in DOCS.glob("*.md")
            for sample in re.findall(r"```\n(phial-alloc 1\n.*?)```", page.read_text(), re.DOTALL)
        ]
        self.assertGreaterEqual(len(samples), 4)
        for sample in samples:
            self.alloc(*(["--check"] if "[" in sample else []), text=sample)

    def test_the_tutorial_shows_what_is_printed(self):
        blocks = (DOCS / "tutorial.md").read_text().split("## 1.")[1].split("```\n")
        self.assertIn(blocks[3], self.alloc(text=blocks[1]))


@unittest.skipUnless(shutil.which("clang"), "clang is not installed")
class Machines(Case):
    def describe(self, machine):
        """The registers that are allocated; and of those, the ones that survive calls, and the
        ones that are callee-saved."""
        text = self.alloc(f"--machine={machine}")
        self.alloc(text=text)
        allocated, clobbered, saved = (
            set(" ".join(re.findall(rf"^ +{line} (.*)", text, re.MULTILINE)).split())
            for line in ["order", "clobbers 0 =", "callee_saved"]
        )
        return allocated, allocated - clobbered, allocated & saved

    def shortest(self, bodies, *flags):
        """The names of the bodies that clang compiles to the fewest instructions."""
        source = "".join(f"void with_{name}(void) {{ {body} }}\n" for name, body in bodies.items())
        clang = ["clang", *flags, "-O2", "-fomit-frame-pointer", "-S", "-o-", "-xc", "-"]
        assembly = subprocess.run(clang, input=source, capture_output=True, text=True, check=True)
        functions = re.findall(
            r"^with_(\w+):(.*?)\.size", assembly.stdout, re.MULTILINE | re.DOTALL
        )
        lengths = {name: len(re.findall(r"\n\t[a-z]", code)) for name, code in functions}
        return {name for name, length in lengths.items() if length == min(lengths.values())}

    def compare(self, machine, *flags):
        """A function that destroys a register is longer if it must save it."""
        allocated, surviving, saved = self.describe(machine)
        bodies = {reg: f'__asm__ volatile("" ::: "{reg}");' for reg in allocated}
        self.assertEqual(surviving, allocated - self.shortest(bodies, *flags))
        self.assertEqual(saved, surviving)

    def test_x86_64(self):
        self.compare("x86-64", "--target=x86_64-linux-gnu")

    def test_aarch64(self):
        self.compare("aarch64", "--target=aarch64-linux-gnu")

    def test_riscv64(self):
        self.compare("riscv64", "--target=riscv64-linux-gnu", "-march=rv64gc", "-mabi=lp64d")

    def test_x86_32(self):
        self.compare("x86-32", "--target=i686-linux-gnu", "-msse2")

    def test_ppc32(self):
        self.compare("ppc32", "--target=powerpc-linux-gnu")

    def test_arm32_and_windows(self):
        """Their clobbers and saves are stated in the first two classes."""
        arm = ["--target=armv7a-linux-gnueabihf", "-mfpu=neon"]
        windows = ["--target=x86_64-windows-elf"]
        for machine, names, flags in [
            ("arm32", r"[rd]\d+", arm),
            ("x86-64-windows", r"r\w+|xmm\d+", windows),
        ]:
            allocated, surviving, saved = (
                {reg for reg in regs if re.fullmatch(names, reg)} for regs in self.describe(machine)
            )
            bodies = {reg: f'__asm__ volatile("" ::: "{reg}");' for reg in allocated}
            self.assertEqual(surviving, allocated - self.shortest(bodies, *flags))
            self.assertEqual(saved, surviving)

    def test_sparc32(self):
        """Windows save nothing, but a register that calls destroy takes moves to keep."""
        allocated, surviving, saved = self.describe("sparc32")
        bodies = {}
        for reg in allocated:
            kind, letter = ("double", "f") if reg.startswith("f") else ("int", "r")
            bodies[reg] = (
                f'void call(void); register {kind} x __asm__("{reg}");'
                f'__asm__ volatile("" : "={letter}"(x)); call();'
                f'__asm__ volatile("" :: "{letter}"(x));'
            )
        self.assertEqual(surviving, self.shortest(bodies, "--target=sparc-linux-gnu"))
        self.assertEqual(saved, set())


if __name__ == "__main__":
    run_unit_tests()
