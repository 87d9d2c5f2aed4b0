"""The phial command as its users meet it: options, messages, and the safety of the output file.

Usage: command.py PHIAL
"""

import json
import os
import re
import resource
import signal
import stat
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from harness.verdict import run_unit_tests

PHIAL = str(Path(sys.argv.pop(1)).resolve())
ROOT = Path(__file__).resolve().parents[2]

GOOD = b"export function w $answer(w %x) {\n@start\n\t%y =w add %x, 42\n\tret %y\n}\n"
BAD = GOOD.replace(b"add", b"plus")
PROGRAM = rb"""
data $format = { b "%d %s %g\012", b 0 }
data $bye = { b "bye", b 0 }
function $farewell() {
@start
	call $puts(l $bye)
	ret
}
export function w $main(w %argc, l %argv) {
@start
	call $atexit(l $farewell)
	%at =l add %argv, 16
	%word =l loadl %at
	%n =d swtof %argc
	%power =d call $pow(d %n, d d_2)
	call $printf(l $format, ..., w %argc, l %word, d %power)
	%status =w call $answer(w %argc)
	ret %status
}
"""


def many(count):
    return b"".join(GOOD.replace(b"answer", b"f%d" % i) for i in range(count))


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "good.ssa").write_bytes(GOOD)
        (self.folder / "bad.ssa").write_bytes(BAD)
        self.out = self.folder / "out.s"
        self.assembly = self.phial("good.ssa").stdout

    def phial(self, *args, status=0, **how):
        how.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run(
            [PHIAL, *args], cwd=self.folder, stderr=subprocess.PIPE, timeout=60, check=False, **how
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def refused(self, cause, *args, **how):
        self.assertIn(cause, self.phial(*args, status=1, **how).stderr.decode())

    def others(self):
        return sorted({path.name for path in self.folder.iterdir()} - {"good.ssa", "bad.ssa"})


class Options(Case):
    def test_level_0_allocates_locally_unless_asked(self):
        for option, allocator in [
            ("-j1", "local"),
            ("--allocator=scan", "scan"),
            ("--regs=4", "scan"),
            ("--allocator=local", "local"),
        ]:
            stats = self.phial("-O0", option, "--stats=json", "good.ssa").stderr.decode()
            self.assertIn(f'"allocator": "{allocator}"', stats)

    def test_the_selection_is_dumped_with_the_registers_that_it_is_allocated(self):
        for option in "-j1", "--regs=4":
            dump = self.phial(option, "--dump=select,allocate", "good.ssa").stderr.decode()
            orders = [line for line in dump.splitlines() if line.split()[:1] == ["order"]]
            self.assertEqual(len(orders), 4)
            self.assertEqual(orders[:2], orders[2:])

    def test_input_comes_from_files_or_a_pipe(self):
        self.assertIn(b"answer:", self.assembly)
        for args in [(), ("-",), ("-", "-o", "-"), ("-O1", "-j", "3", "--check"), ("/dev/stdin",)]:
            self.assertEqual(self.phial(*args, input=GOOD).stdout, self.assembly)
        self.assertEqual(self.phial("--", "good.ssa").stdout, self.assembly)
        both = self.phial("good.ssa", "-", input=many(3000)).stdout
        self.assertTrue(b"answer:" in both and b"f2999:" in both)
        self.assertNotIn(b"answer", self.phial(input=b"").stdout)

    def test_information(self):
        usage = self.phial("-h").stdout.decode()
        self.assertLessEqual(max(map(len, usage.splitlines())), 80)
        options = r"--[a-z][-a-z]+"
        for page in "command.md", "man/phial.1":
            text = (ROOT / "docs" / page).read_text().replace("\\-", "-")
            self.assertLessEqual(set(re.findall(options, usage)), set(re.findall(options, text)))
        self.assertRegex(self.phial("--version").stdout, rb"^phial \d+\.\d+\.\d+\n$")
        self.assertEqual(self.phial("-tamd64_sysv", "-t", "?").stdout, b"amd64_sysv\n")

    def test_mistakes_are_named(self):
        for cause, *args in [
            ("usage:", "-x"),
            ("usage:", "-o"),
            ("'arm64_win'", "-t", "arm64_win"),
            ("'3'", "--regs=3"),
            ("'0'", "-j0"),
            ("'2x'", "-j2x"),
            ("'3'", "-O3"),
            ("'none'", "--assume=all,none", "good.ssa"),
            ("'fast'", "--assume=libc,fast", "good.ssa"),
            ("'select'", "--disable=inline,select", "good.ssa"),
            ("'linear'", "--allocator=linear"),
            ("'xml'", "--stats=xml"),
            ("'nothing'", "--dump=nothing", "good.ssa"),
            ("--run", "--run", "-c"),
            ("--run", "--perf-map"),
            ("$main", "--run", "good.ssa"),
            ("'absent.ssa': No such file", "absent.ssa"),
            ("Is a directory", "."),
            ("binary file", "/dev/zero"),
        ]:
            with self.subTest(args):
                self.refused(cause, *args)

    def test_levels_promises_and_frame_pointers(self):
        text = b"export function w $f(w %x) {\n@start\n%y =w call $abs(w %x)\n"
        text += b"%z =w call $g(w %y)\n%r =w add %z, 1\nret %r\n}\n"
        for promised, framed, *args in [
            (False, True),
            (True, False, "-O2"),
            (False, True, "-O2", "-O1"),
            (False, False, "--assume=none", "-O2"),
            (True, True, "--assume=libc"),
            (False, True, "--assume=libc", "--assume=in-bounds"),
            (False, False, "--omit-frame-pointer", "-O1"),
            (False, False, "--omit-frame-pointer", "-O2", "-O1"),
            (True, True, "--assume=in-bounds, libc"),
            (True, True, "-O2", "--keep-frame-pointer"),
            (True, False, "--keep-frame-pointer", "-O2"),
            (False, False, "-O2", "--disable=inline", "--disable=simplify"),
        ]:
            with self.subTest(args):
                output = self.phial("-tamd64_sysv", *args, input=text).stdout
                self.assertEqual(b"abs" not in output, promised)
                self.assertEqual(b"%rsp, %rbp" in output, framed)

    def test_a_dump_takes_the_place_of_the_output(self):
        done = self.phial("-dPAMNCFGKILSR", "good.ssa")
        self.assertEqual(done.stdout, b"")
        for step in [b"parse", b"abi", b"promote", b"select", b"allocate"]:
            self.assertIn(b"# After " + step, done.stderr)

    def test_statistics_are_json_whatever_the_names(self):
        text = GOOD.replace(b"$answer", b'$"a\\"\\\\ \xc3\xa9\xff"')
        stats = json.loads(self.phial("--stats=json", "--allocator=stack", input=text).stderr)
        (function,) = stats["functions"]
        self.assertEqual((function["name"], function["allocator"]), ('a"\\ \xe9\xff', "stack"))
        self.assertIn("allocate", [step["name"] for step in stats["passes"]])
        self.assertRegex(self.phial("--stats", "good.ssa").stderr, rb"scan +answer\n")

    def test_run(self):
        done = self.phial("--run", "-", "good.ssa", "--", "-a", "--b", input=PROGRAM, status=45)
        self.assertEqual(done.stdout, b"3 --b 9\nbye\n")


class Input(Case):
    def test_other_encodings_are_named(self):
        for encoding in ["utf-16", "utf-16-be", "utf-16-le", "utf-32", "utf-32-be"]:
            self.refused(encoding[:6].upper(), input=GOOD.decode().encode(encoding))
        self.refused("binary ELF", input=self.phial("-c", "good.ssa").stdout)

    def test_a_huge_file_is_refused_unread(self):
        os.truncate(self.folder / "good.ssa", 1 << 31)
        self.refused("limit of 1 GiB", "good.ssa")

    def test_a_huge_function_is_refused_unparsed(self):
        done = self.phial(input=GOOD.replace(b"\tret", b"nop\n" * (1 << 24) + b"ret"), status=1)
        self.assertRegex(done.stderr, rb"^-:16777219:1: error: \$answer has more than the limit")

    def test_huge_counts_cost_nothing(self):
        text = b"export data $d = { z 1000000000000 }\n" + GOOD.replace(
            b"\tret", b"\tblit $d, $e, 2000000000\n\tret"
        )
        for args in [(), ("-c",), ("-O0",)]:
            self.assertLess(len(self.phial(*args, input=text).stdout), 4096)


class Output(Case):
    def test_a_new_file_follows_the_umask(self):
        self.phial("good.ssa", "-o", "out.s", umask=0o027)
        self.assertEqual(self.out.read_bytes(), self.assembly)
        self.assertEqual(stat.S_IMODE(self.out.stat().st_mode), 0o640)
        self.assertEqual(self.others(), ["out.s"])

    def test_an_old_file_keeps_its_permissions(self):
        self.out.write_bytes(b"old" * 1000)
        self.out.chmod(0o604)
        self.phial("-o", "out.s", "good.ssa")
        self.assertEqual(self.out.read_bytes(), self.assembly)
        self.assertEqual(stat.S_IMODE(self.out.stat().st_mode), 0o604)
        self.assertEqual(self.others(), ["out.s"])

    def test_links_are_followed(self):
        (self.folder / "sub").mkdir()
        (self.folder / "sub/second").symlink_to("../out.s")
        (self.folder / "first").symlink_to(self.folder / "sub/second")
        for _ in ["dangling", "existing"]:
            self.phial("-o", "first", "good.ssa")
            self.assertTrue((self.folder / "first").is_symlink())
            self.assertEqual(self.out.read_bytes(), self.assembly)
        (self.folder / "loop").symlink_to("loop")
        self.refused("cannot write to 'loop'", "-o", "loop", "good.ssa")

    def test_what_is_not_a_regular_file_is_written_in_place(self):
        os.mkfifo(self.out)
        with open(os.open(self.out, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
            self.phial("-o", "out.s", "good.ssa")
            self.assertEqual(pipe.read(), self.assembly)
        self.assertTrue(self.out.is_fifo())
        with open(self.folder / "redirected", "w+b") as stream:
            self.phial("-o", "/dev/stdout", "good.ssa", stdout=stream)
            self.assertEqual(stream.read(), self.assembly)

    def test_a_failed_write_is_an_error(self):
        with open("/dev/full", "wb") as full:
            self.refused("No space left", "good.ssa", stdout=full)
            self.refused("No space left", "--help", stdout=full)
        self.refused("'absent/out.s'", "-o", "absent/out.s", "good.ssa")
        self.refused("Is a directory", "-o", ".", "good.ssa")

    def test_an_input_is_never_overwritten(self):
        self.refused("also an input", "-o", "./good.ssa", "good.ssa")
        with open(self.folder / "good.ssa", "ab") as same:
            self.refused("also an input", "good.ssa", stdout=same)
        self.assertEqual((self.folder / "good.ssa").read_bytes(), GOOD)

    def test_a_failure_leaves_things_as_they_were(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        for before in [[], ["out.s"]]:
            if before:
                self.out.write_bytes(b"old")
            self.refused("bad.ssa:3:8: error:", "-o", "out.s", "bad.ssa")
            self.refused("'plus'", "-O0", "-o", "out.s", input=many(3000) + BAD)
            self.refused(
                "too large", "-j2", "-oout.s", input=many(3000), preexec_fn=limit_file_size
            )
            self.assertEqual(self.others(), before)
        self.assertEqual(self.out.read_bytes(), b"old")

    def test_so_does_an_interrupt(self):
        self.out.write_bytes(b"old")
        (self.folder / "good.ssa").write_bytes(many(100000))
        for number in [signal.SIGINT, signal.SIGTERM]:
            with subprocess.Popen(
                [PHIAL, "--check", "-o", "out.s", "good.ssa"],
                cwd=self.folder,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            ) as process:
                while self.others() == ["out.s"] and process.poll() is None:
                    time.sleep(0.001)
                process.send_signal(number)
            self.assertEqual(process.returncode, -number)
            self.assertEqual(self.others(), ["out.s"])
            self.assertEqual(self.out.read_bytes(), b"old")


if __name__ == "__main__":
    run_unit_tests()
