"""A file in each format that users keep still opens, and means what it did when it was written.

The samples are never regenerated to make a test pass: a change that breaks one needs a new version
of its format, or an entry in the changelog. See docs/compatibility.md.

The folder 0.1 holds what release 0.1 wrote and read, and its examples. EXAMPLES is where those have
been built against today's library.

Usage: stored.py PHIAL PHIAL_ALLOC EXAMPLES
"""

import json
import re
import struct
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "scripts"))

import scattered  # noqa: E402

from harness.process import attempt, run  # noqa: E402
from harness.verdict import run_unit_tests  # noqa: E402

PHIAL, PHIAL_ALLOC, EXAMPLES = (Path(sys.argv.pop(1)).resolve() for _ in range(3))
RELEASED = HERE / "0.1"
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
                ([PHIAL, IL, "--profile-use"], PROFILE, b"\r\n\x01", b"\r\n\x09"),
                ([PHIAL_ALLOC], TEXT, b"phial-alloc 1", b"phial-alloc 9"),
            ]:
                Path(file.name).write_bytes(sample.read_bytes().replace(now, later, 1))
                done = attempt([*command, file.name])
                self.assertEqual(done.returncode, 1)
                self.assertRegex(done.stderr, r"version 9 of the format, .* reads .*version [12]")


def read_profile(path):
    """Each function's counts by its name, unit and fingerprint, read as docs/profiles.md says."""
    data, functions = path.read_bytes(), {}
    while data:
        count, size = struct.unpack_from("<IQ", data, 12)
        at, entries = 24, []
        for _ in range(count):
            unit, fingerprint, counters, length = struct.unpack_from("<QQII", data, at)
            entries.append(((data[at + 24 : at + 24 + length], unit, fingerprint), counters))
            at += 24 + length
        numbers = iter(re.findall(rb"[\x80-\xff]*[\x00-\x7f]", data[at : size - 8]))
        for key, counters in entries:
            functions[key] = [
                sum((byte & 127) << 7 * i for i, byte in enumerate(next(numbers)))
                for _ in range(counters)
            ]
        data = data[size:]
    return functions


class ReleasedProfiles(unittest.TestCase):
    UNITS = RELEASED / "every.ssa", RELEASED / "other.ssa"

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.scattered = self.folder / "scattered.ssa"
        self.scattered.write_text(scattered.program())

    def calls(self, profile, source, *options):
        """How often each function was called. The statistics must come with no warning."""
        use = f"--profile-use={RELEASED / profile}"
        done = attempt([PHIAL, "--check", use, "--stats=json", *options, source])
        self.assertTrue(done.stderr.startswith("{"), done.stderr[:2000])
        functions = json.loads(done.stderr)["functions"]
        return {function["name"]: function["executed"]["calls"] for function in functions}

    def test_they_give_their_counts(self):
        every, other = self.UNITS
        names = re.findall(r'^function [^$]*\$"?([^"(]+)', every.read_text(), re.MULTILINE)
        expected = dict.fromkeys(names, 2)
        expected |= {"main": 1, "same_w": 4, "same_d": 4, "with_env": 4, "a name, quoted": 6}
        self.assertEqual(self.calls("every.profile", every, "-O0"), expected)
        self.assertEqual(self.calls("every.profile", other, "-O0"), {"constant": 6, "other": 2})
        self.assertEqual(self.calls("scattered.profile", self.scattered, "-O0"), {"main": 1})

    def test_they_serve_every_level_and_target(self):
        for target in "amd64_sysv", "arm64", "rv64":
            for level in "-O1", "-O2":
                with self.subTest(target=target, level=level):
                    calls = self.calls("every.profile", self.UNITS[0], level, "-t", target)
                    self.assertEqual(calls["main"], 1)

    def test_each_count_belongs_to_the_same_block_as_before(self):
        for name, sources in ("every.profile", self.UNITS), ("scattered.profile", [self.scattered]):
            with self.subTest(name):
                now = self.folder / name
                run(["env", f"PHIAL_PROFILE={now}", PHIAL, "--profile-generate", "--run", *sources])
                self.assertEqual(read_profile(now), read_profile(RELEASED / name))


def without_comments(text):
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def without_results(text):
    """The words that describe the machines and functions, however edges are grouped in lines."""
    lines = [line for line in without_comments(text) if line.split()[0] not in ("+", "result")]
    return re.sub(r"\[[^]]*\]|->|,", " ", "\n".join(lines)).split()


class ReleasedAllocatorText(unittest.TestCase):
    def test_results_are_read_as_they_were_and_pass_the_checker(self):
        for source, written in [
            ("every.allocated.ra", "every.allocated.ra"),
            ("results.ra", "results.checked.ra"),
        ]:
            with self.subTest(source):
                now = run([PHIAL_ALLOC, "--check", RELEASED / source])
                then = (RELEASED / written).read_text()
                self.assertEqual(without_comments(now), without_comments(then))

    def test_functions_are_read_as_they_were_and_can_be_allocated(self):
        then = without_results((RELEASED / "every.allocated.ra").read_text())
        for allocator in "scan", "color", "stack", "best", "local":
            with self.subTest(allocator):
                now = run([PHIAL_ALLOC, f"--allocator={allocator}", RELEASED / "every.ra"])
                self.assertEqual(without_results(now), then)


class ReleasedExamples(unittest.TestCase):
    def test_those_that_compute(self):
        for name in "jit", "language":
            expected = (RELEASED / "examples" / f"{name}.out").read_text()
            self.assertEqual(run([EXAMPLES / name]), expected)

    def test_first_prints_a_right_allocation(self):
        with tempfile.NamedTemporaryFile("w") as file:
            print(run([EXAMPLES / "first"]), file=file, flush=True)
            summary = run([PHIAL_ALLOC, "--check", "--summary", file.name])
        self.assertIn("functions 1, instructions 4,", summary)

    def test_lower_phis_prints_two_swaps(self):
        parts = run([EXAMPLES / "lower_phis"]).split("\n\n")
        for part, (a, b) in zip(parts, [("x0", "x1"), ("rax", "rcx")], strict=True):
            holds = {a: a, b: b}
            for to, source in re.findall(r"^ +(\w+) = (\w+)$", part, re.MULTILINE):
                holds[to] = holds[source]
            self.assertEqual((holds[a], holds[b]), (b, a))


if __name__ == "__main__":
    run_unit_tests()
