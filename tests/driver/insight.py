"""What the command tells of a program: profiles, warnings, dumps and annotations.

Usage: insight.py PHIAL
"""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "scripts"), str(ROOT / "bench")]

import allocator_text  # noqa: E402
from harness import inputs  # noqa: E402
from harness.process import attempt, run  # noqa: E402
from harness.toolchain import FORMS, HOST, TARGETS, Backend  # noqa: E402
from harness.verdict import run_unit_tests  # noqa: E402

PHIAL = Path(sys.argv.pop(1)).resolve()

# Both units have a local $step, and this one has local names that the runtime needs from libc.
MAIN = """
data $fopen = { w 0 }
function w $step(w %x) {
@start
	%y =w add %x, 1
	ret %y
}
function $malloc() {
@start
	call $step(w 0)
	ret
}
section ".fini_array" data $ends = { l $malloc }
export function w $main() {
@start
	storew 1, $fopen
	%a =w call $step(w 1)
	%b =w call $work(w 1000)
	call $exit(w 0)
	ret 1
}
"""
WORK = """
function w $step(w %x) {
@start
	%y =w add %x, 1
	ret %y
}
export function w $work(w %n) {
@start
	%i =w copy 0
@loop
	%i =w call $step(w %i)
	%more =w csltw %i, %n
	jnz %more, @loop, @end
@end
	ret %i
}
"""
THREADS = """
function l $thread(l %unused) {
@start
	call $work(w 2000000)
	ret 0
}
export function w $main() {
@start
	%id =l alloc8 8
	call $pthread_create(l %id, l 0, l $thread, l 0)
	call $thread(l 0)
	%other =l loadl %id
	call $pthread_join(l %other, l 0)
	ret 0
}
"""


def looped(body, turns=1000):
    """A program that runs `body` with %i from 0, and may jump to @next."""
    return f"""export data $sink = {{ w 0 }}
export function w $main() {{
@start
	%i =w copy 0
@loop
{body}
@next
	%i =w add %i, 1
	%more =w csltw %i, {turns}
	jnz %more, @loop, @end
@end
	ret 0
}}
"""


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.profile = self.folder / "phial.profile"
        self.use = f"--profile-use={self.profile}"
        os.environ.pop("PHIAL_PROFILE", None)

    def write(self, **texts):
        for name, text in texts.items():
            (self.folder / f"{name}.ssa").write_text(text)
        return [self.folder / f"{name}.ssa" for name in texts]

    def phial(self, *args, status=0):
        done = attempt([PHIAL, "--check", *args], self.folder)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def build(self, sources, target=HOST, form="obj"):
        target.require()
        backend = Backend(PHIAL, target, form, ("--check", "--profile-generate"))
        return backend.build(sources, self.folder)

    def executed(self, source, *options):
        stats = json.loads(self.phial(self.use, "--stats=json", *options, source).stderr)
        return {function["name"]: function["executed"] for function in stats["functions"]}

    def calls(self, source, level="-O0"):
        return {name: counts["calls"] for name, counts in self.executed(source, level).items()}


class Recording(Case):
    def test_units_add_to_one_file_on_every_target_and_in_every_form(self):
        main, work = self.write(main=MAIN, work=WORK)
        for target in TARGETS.values():
            for form in FORMS if target.native else FORMS[:2]:
                with self.subTest(target=target.name, form=form):
                    self.profile.unlink(missing_ok=True)
                    run(self.build([main, work], target, form), self.folder)
                    self.assertEqual(self.calls(main), {"step": 2, "malloc": 1, "main": 1})
                    self.assertEqual(self.calls(work), {"step": 1000, "work": 1})

    def test_processes_at_the_same_time_add_up(self):
        main, work = self.write(main=MAIN, work=WORK)
        command = self.build([main, work])
        processes = [subprocess.Popen(command, cwd=self.folder) for _ in range(20)]
        self.assertEqual([process.wait(60) for process in processes], [0] * 20)
        self.assertEqual(self.calls(work), {"step": 20000, "work": 20})

    def test_threads_lose_no_count(self):
        main, work = self.write(main=THREADS, work=WORK)
        run(self.build([main, work]), self.folder)
        self.assertEqual(self.calls(work), {"step": 4000000, "work": 2})

    def test_the_environment_names_the_file(self):
        sources = self.write(main=MAIN, work=WORK)
        for form in "obj", "run":
            command = self.build(sources, form=form)
            for value, written in (form, form), ("", "phial.profile"):
                self.profile.unlink(missing_ok=True)
                run(["env", f"PHIAL_PROFILE={value}", *command], self.folder)
                self.assertTrue((self.folder / written).exists())
                self.assertEqual(self.profile.exists(), not value)
            done = attempt(["env", "PHIAL_PROFILE=no/file", *command], self.folder)
            self.assertEqual(done.returncode, 0)
            self.assertIn("no/file: No such file", done.stderr)


class Using(Case):
    def train(self, text):
        (source,) = self.write(program=text)
        self.profile.unlink(missing_ok=True)
        self.phial("--profile-generate", "--run", source)
        return source

    def compiled(self, source):
        """For x86-64: without the profile, and with it."""
        return [self.phial("-tamd64_sysv", *use, source).stdout for use in ([], [self.use])]

    def test_messages_name_the_cause(self):
        source = self.train(looped(""))
        other, more = self.write(other=WORK, more=looped("") + WORK)
        done = self.phial(self.use, other)
        self.assertRegex(done.stderr, r"\A[^\n]*warning: .* is of another program[^\n]*\n\Z")
        self.assertEqual(done.stdout, self.phial(other).stdout)
        self.assertIn("has no counts for $work", self.phial(self.use, more).stderr)
        for cause, options in {
            "cannot read 'absent'": ["--profile-use=absent"],
            "is not a profile": [f"--profile-use={source}"],
            "/dev/zero: error: this is not a profile": ["--profile-use=/dev/zero"],
            "generated and used at once": [self.use, "--profile-generate"],
            "is also an input": [self.use, "-o", self.profile],
        }.items():
            self.assertIn(cause, self.phial(*options, source, status=1).stderr)

    def test_new_names_and_comments_leave_a_profile_fresh(self):
        self.train(looped(""))
        (renamed,) = self.write(renamed="# new\n" + looped("").replace("%i", "%count"))
        self.assertEqual(self.phial(self.use, renamed).stderr, "")

    def test_executed_edits_are_those_in_the_code_times_their_counts(self):
        rarely = "%r =w urem %i, 8\njnz %r, @next, @rare\n@rare\nstorew %i, $sink"
        source = self.train(looped(rarely))
        options = "-O0", "--allocator=stack"
        runs = {"@start": 1, "@loop": 1000, "@rare": 125, "@next": 1000, "@end": 1}
        expected, count = {"move": 0, "store": 0, "reload": 0}, 0
        for comment in re.findall(
            r"/\* (.*) \*/", self.phial("--annotate", *options, source).stdout
        ):
            first = comment.split()[0]
            count = 999 if comment == "on an edge from @next" else runs.get(first, count)
            if first in expected:
                expected[first] += count
        executed = self.executed(source, *options)["main"]
        self.assertEqual({kind: executed[kind + "s"] for kind in expected}, expected)
        self.assertGreater(expected["reload"], 2000)
        self.assertIn("executed in", self.phial(self.use, "--stats", source).stderr)

    def test_only_the_hot_call_is_inlined(self):
        steps = "".join(f"%x =w mul %x, {n}\ncall $srand(w %x)\n" for n in range(3, 23, 2))
        callee = f"export function $big(w %x) {{\n@start\n{steps}ret\n}}\n"
        body = "call $big(w %i)\njnz %i, @next, @once\n@once\ncall $big(w 7)"
        source = self.train(callee + looped(body))
        self.assertEqual([text.count("call big") for text in self.compiled(source)], [2, 1])
        self.assertEqual(self.calls(source, "-O1")["big"], 1)

    def test_a_branch_that_goes_one_way_stays_a_branch(self):
        for mask, selects in (1, [True, True]), (255, [True, False]):
            body = f"%r =w and %i, {mask}\n%v =w loadw $sink\njnz %r, @keep, @set\n"
            body += "@set\n%v =w xor %v, %i\n@keep\nstorew %v, $sink"
            texts = self.compiled(self.train(looped(body)))
            self.assertEqual(["cmov" in text for text in texts], selects)

    def test_what_never_ran_comes_last(self):
        body = "%c =w csltw %i, 5000\njnz %c, @usual, @never\n@never\ncall $puts(l $sink)\n"
        body += "jmp @next\n@usual\ncall $rand()"
        text = self.compiled(self.train(looped(body)))[1]
        self.assertLess(text.index("call rand"), text.index("\tret"))
        self.assertLess(text.index("\tret"), text.index("call puts"))

    def test_the_commonest_case_is_tested_before_the_table(self):
        body = "%k =w loadw $sink\n"
        for n in range(70, 80):
            body += f"%c =w ceqw %k, {n}\njnz %c, @case{n}, @not{n}\n"
            body += f"@case{n}\ncall $srand(w {n * n})\njmp @next\n@not{n}\n"
        texts = self.compiled(self.train(looped(body).replace("{ w 0 }", "{ w 77 }")))
        self.assertEqual([bool(re.search(r"cmpl \$77,", text)) for text in texts], [False, True])
        self.assertTrue(all("jmp *" in text for text in texts))

    def test_a_short_hot_loop_is_unrolled(self):
        """Its values go round in a ring, so each pass must read the one before it at once."""
        text = """export function w $main(w %argc) {
@start
@loop
	%a =w phi @start 1, @loop %b
	%b =w phi @start 2, @loop %c
	%c =w phi @start 3, @loop %a
	%hash =w phi @start %argc, @loop %next
	%left =w phi @start 1001, @loop %fewer
	%scaled =w mul %hash, 1000003
	%next =w add %scaled, %a
	%fewer =w sub %left, 1
	jnz %fewer, @loop, @end
@end
	call $printf(l $format, ..., w %next)
	ret 0
}
data $format = { b "%u", b 0 }
"""
        source, expected = self.train(text), 1
        for turn in range(1001):
            expected = (expected * 1000003 + turn % 3 + 1) % 2**32
        self.assertEqual([text.count("$1000003") for text in self.compiled(source)], [1, 4])
        self.assertEqual(self.phial(self.use, "--run", source).stdout, str(expected))

    def test_real_programs(self):
        # Under --run, what the program itself leaks would be blamed on phial.
        env = ["env", f"PHIAL_PROFILE={self.profile}", "ASAN_OPTIONS=detect_leaks=0"]
        for program in inputs.corpus():
            if program.name not in ("lua", "bzip2"):
                continue
            units = program.unpack(HOST.name, Path(tempfile.mkdtemp(dir=self.folder)))
            for option in "--profile-generate", self.use:
                command = Backend(PHIAL, form="run", options=("--check", option)).build(units, ROOT)
                program.check([*env, *command], quick=True)
            one, two = (self.phial(self.use, f"-j{n}", *units) for n in (1, 2))
            self.assertEqual((one.stdout, one.stderr), (two.stdout, ""))


class Warnings(Case):
    def warnings(self, body):
        (source,) = self.write(f=f"export function w $f(w %c, l %p) {{\n@start\n{body}\n}}\n")
        first, second = (self.phial(level, source).stderr for level in ("-O0", "-O1"))
        self.assertEqual(first, second)
        return re.findall(r"f\.ssa:(\d+):\d+: warning: (.*)", first)

    def test_reads_that_no_path_assigns(self):
        slot, unassigned = "%s =l alloc8 8\n", "is read here, but no path assigns it"
        for body, line, message in [
            (slot + "%v =w loadw %s\nstorew 1, %s\nret %v", 4, f"the slot %s {unassigned}"),
            (slot + "%v =l loadl %s\nstorel %v, %p\nret 0", 4, f"the slot %s {unassigned}"),
            ("%v =w add %x, 1\n%x =w copy 1\nret %v", 3, f"%x {unassigned}"),
            ("jnz %c, @a, @b\n@a\n%x =w copy 1\nret 0\n@b\nret %x", 8, f"%x {unassigned}"),
            (
                slot + "@loop\n%v =w loadw %s\njnz %v, @loop, @end\n@end\n%w =w loadw %s\nret %w",
                5,
                f"the slot %s {unassigned}",
            ),
            (
                slot + "storew 1, %s\n%t =l add %s, 4\n%v =w loadw %t\nret %v",
                6,
                "the slot %s is read at offset 4, but no path assigns those bytes",
            ),
        ]:
            with self.subTest(body):
                self.assertEqual(self.warnings(body), [(str(line), message)])

    def test_what_is_not_a_mistake(self):
        for body in [
            "jnz %c, @set, @read\n@set\nstorew 1, %s\n@read\n%v =w loadw %s\nret %v",
            "@loop\n%v =w loadw %s\nstorew %c, %s\njnz %v, @loop, @end\n@end\nret 0",
            "call $fill(l %s)\n%v =w loadw %s\nret %v",
            "blit %p, %s, 8\n%v =w loadw %s\nret %v",
            "%unused =w loadw %s\nret 0",
            "%v =w loadw %s\n%m =w and %v, -8\n%n =w or 5, %m\nstorew %n, %s\nret 0",
            "storew 1, %s\n%t =l add %s, 4\n%v =w loadw %t\nstorew %v, %p\nret 0",
        ]:
            with self.subTest(body):
                self.assertEqual(self.warnings("%s =l alloc8 8\n" + body), [])

    def test_a_flood_is_cut_short(self):
        body = "".join(f"%s{n} =l alloc4 4\n%v =w loadw %s{n}\nstorew %v, %p\n" for n in range(70))
        self.assertEqual(len(self.warnings(body + "ret 0")), 50)
        self.assertIn("20 more are not shown", self.phial("f.ssa").stderr)

    def test_real_programs_get_none(self):
        for program in inputs.corpus():
            units = program.unpack(HOST.name, Path(tempfile.mkdtemp(dir=self.folder)))
            done = attempt([PHIAL, "-O0", "-c", "-o", os.devnull, *units])
            self.assertEqual((done.returncode, done.stderr), (0, ""))


class Dumps(Case):
    def test_the_search_for_the_optimum_reads_and_prices_them_as_the_library_does(self):
        source = ROOT / "tests/e2e/programs/control.ssa"
        for options in [], ["--regs=4"]:
            selected, allocated, stats = (
                attempt([PHIAL, "-t", "amd64_sysv", *options, option, source]).stderr
                for option in ("--dump=select", "--dump=allocate", "--stats=json")
            )
            costs = {each["name"]: each["cost"] for each in json.loads(stats)["functions"]}
            priced = 0
            texts = map(allocator_text.split_functions, (selected, allocated))
            for text, result in zip(*texts, strict=True):
                with contextlib.suppress(allocator_text.Unsupported):
                    price = allocator_text.price(allocator_text.parse(text), result)
                    self.assertEqual(price.total(), costs[re.findall(r"\nfunction (.*)", text)[0]])
                    priced += 1
            self.assertGreater(priced, len(costs) / 2)


class Annotations(Case):
    def test_they_change_no_instruction(self):
        sources = sorted((ROOT / "tests/e2e/programs").glob("*.ssa"))
        for target in TARGETS:
            for options in [], ["-O0"], ["--regs=4"], ["--allocator=color"]:
                for source in sources:
                    with self.subTest(target=target, options=options, source=source.name):
                        plain = run([PHIAL, "-t", target, *options, source])
                        text = run([PHIAL, "-t", target, *options, "--annotate", source])
                        self.assertIn(" live in: ", text)
                        text = re.sub(r"(?m)^\t/\*.*\*/\n| +/\*.*\*/$", "", text)
                        self.assertEqual(text, plain)

    def test_they_assemble_to_the_same_bytes(self):
        for target in TARGETS.values():
            with self.subTest(target.name):
                self.build(self.write(main=looped("")), target)  # skips without the tools
                objects = set()
                for options in [], ["--annotate"]:
                    source = ROOT / "tests/e2e/programs/calls.ssa"
                    self.phial("-t", target.name, "--regs=4", *options, "-o", "out.s", source)
                    run([target.tool("as"), "-o", "out.o", "out.s"], self.folder)
                    objects.add((self.folder / "out.o").read_bytes())
                self.assertEqual(len(objects), 1)

    def test_they_tell_where_values_are_and_why_they_move(self):
        body = "%r =w call $g()\njnz %r, @after, @stop\n@after\n%sum =w add %r, %kept\nret %sum"
        body += "\n@stop\nhlt"
        (source,) = self.write(f=f"export function w $f(w %kept) {{\n@start\n{body}\n}}\n")
        text = self.phial("-tamd64_sysv", "-O0", "--annotate", source).stdout
        self.assertRegex(
            text, r"mov.*/\* (move|store) %kept from rdi to .*: a call or clobber takes"
        )
        self.assertRegex(text, r"call g +/\* defines %r in rax")
        self.assertRegex(text, r"@start live out: %r in rax")
        self.assertRegex(text, r"@after live in: %r in rax")
        self.assertRegex(text, r"defines %sum in rax; ends .*%r in rax")

    def test_only_assembly_has_them(self):
        (source,) = self.write(f=WORK)
        for form in ["-c", "-o", "f.o"], ["--run"]:
            self.assertIn("only assembly", self.phial("--annotate", *form, source, status=1).stderr)


run_unit_tests()
