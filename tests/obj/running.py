"""A program under --run finds what it would find if its files were compiled apart and linked.

Usage: running.py PHIAL
"""

import os
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from harness.process import attempt, run
from harness.toolchain import HOST, TARGETS, Backend
from harness.verdict import run_unit_tests

PHIAL = Path(sys.argv.pop(1)).resolve()

SHOW = r"""
data $number = { b "%ld\n", b 0 }
function $show(l %n) {
@start
	call $printf(l $number, ..., l %n)
	ret
}
"""


def function(name, *lines, parameters="", linkage=""):
    body = "".join(f"\t{line}\n" for line in lines)
    return f"{linkage} function w ${name}({parameters}) {{\n@start\n{body}}}\n"


def main(*lines):
    parameters = "w %argc, l %argv, l %envp"
    return SHOW + function("main", *lines, "ret 0", parameters=parameters, linkage="export")


def shown(*expressions):
    """Lines that print each of these words."""
    return [
        line
        for expression in expressions
        for line in (f"%w =w {expression}", "%l =l extsw %w", "call $show(l %l)")
    ]


def constructor(*lines, section=".init_array", name="early"):
    parameters = "w %argc, l %argv, l %envp" * (section != ".fini_array")
    listed = f'section "{section}" data ${name}.entry = {{ l ${name} }}\n'
    return listed + function(name, *lines, "ret 0", parameters=parameters)


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        os.environ.pop("PHIAL_PROFILE", None)

    def write(self, *texts):
        sources = [self.folder / f"unit{i}.ssa" for i in range(len(texts))]
        for source, text in zip(sources, texts, strict=True):
            source.write_text(text)
        return sources

    def expect(self, texts, lines, arguments=(), options=(), forms=("obj", "run")):
        sources = self.write(*texts)
        for form in forms:
            for level in "-O0", "-O2":
                with self.subTest(form=form, level=level):
                    backend = Backend(PHIAL, HOST, form, (level, *options))
                    command = [*backend.build(sources, self.folder), *arguments]
                    self.assertEqual(run(command, self.folder).split(), list(map(str, lines)))


class Start(Case):
    def test_getopt_has_not_been_used(self):
        state = shown("loadw $optind", "loadw $opterr", "loadw $optopt")
        state += ["%value =l loadl $optarg", "call $show(l %value)"]
        scan = "call $getopt(w %argc, l %argv, l $letters)"
        for letters, found in ("x", ord("x")), ("+x", -1), ("-x", 1):
            text = f'data $letters = {{ b "{letters}", b 0 }}\n' + main(*state, *shown(scan))
            self.expect([text], [1, 1, ord("?"), 0, found], ["file", "-x"], ["-j1"])

    def test_nothing_shows_of_the_commands_own_work(self):
        """The unset slot draws a warning, and the division is inexact."""
        work = function(
            "work",
            "%slot =l alloc4 4",
            "%unset =w loadw %slot",
            "%third =d div d_1e-310, d_3",
            "%n =w dtosi %third",
            "%n =w add %n, %unset",
            "ret %n",
            linkage="export",
        )
        early = constructor(
            "%errno =l call $__errno_location()",
            "%stderr =l loadl $stderr",
            "%stdout =l loadl $stdout",
            "%orientation =w call $fwide(l %stdout, w 0)",
            *shown("loadw %errno", "copy %orientation", "call $fwide(l %stderr, w 0)"),
            *shown("call $fetestexcept(w -1)", "call $dlerror()", "call $dup(w 0)"),
            *shown("call $signal(w 15, l 0)", "call $signal(w 25, l 0)"),
        )
        options = [f"--explain={self.folder / 'page.html'}", "--stats"]
        self.expect([work + early + main()], [0, 0, 0, 0, 0, 3, 0, 0], options=options)

    def test_constructors_get_the_arguments_and_the_environment_follows_them(self):
        lines = [
            "%name =l loadl %argv",
            "%known =l loadl $program_invocation_name",
            "%short =l loadl $program_invocation_short_name",
            "%slash =l call $strrchr(l %name, w 47)",
            "%last =l add %slash, 1",
            "%environ =l loadl $environ",
            "%after =l add %argv, 32",
            *shown("copy %argc", "ceql %name, %known", "ceql %short, %last"),
            *shown("ceql %envp, %environ", "ceql %envp, %after"),
        ]
        self.expect([constructor(*lines) + main(*lines)], [3, 1, 1, 1, 1] * 2, ["a", "b"])

    def test_exit_in_a_constructor_runs_handlers_and_then_destructors(self):
        handler = function("handler", "call $show(l 1)", "ret 0")
        early = constructor("call $atexit(l $handler)", "call $exit(w 0)")
        late = constructor("call $show(l 2)", section=".fini_array", name="late")
        self.expect([handler + early + late + main("call $show(l 0)")], [1, 2])

    def test_nothing_runs_without_main(self):
        (source,) = self.write(SHOW + constructor("call $show(l 1)"))
        done = attempt([PHIAL, "--run", source])
        self.assertEqual((done.returncode, done.stdout), (1, ""))

    def test_thread_local_data_outlives_pthread_exit(self):
        handler = function("handler", *shown("loadw thread $mine"), "ret 0")
        body = main("storew 7, thread $mine", "call $atexit(l $handler)", "call $pthread_exit(l 0)")
        self.expect(["thread data $mine = { w 0 }\n" + handler + body], [7])


class Linking(Case):
    def test_a_section_has_bounds(self):
        first = 'section "rows" "aw" data $a = { w 1, w 2 }\ndata $stop = { l $__stop_rows }\n'
        second = 'section "rows" "aw" data $b = { w 3 }\n'
        body = main(
            "%stop =l loadl $stop",
            "%last =l sub %stop, 4",
            *shown("sub %stop, $__start_rows", "loadw $__start_rows", "loadw %last"),
        )
        self.expect([first + body, second], [12, 1, 3])

    def test_a_missing_section_has_none(self):
        (source,) = self.write(main("call $show(l $__start_rows)"))
        done = attempt([PHIAL, "--run", source])
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn("$__start_rows", done.stderr)

    def test_code_data_and_zeros_lie_between_their_bounds(self):
        text = 'section ".rodata" data $fixed = { l 1 }\ndata $set = { l 1 }\n'
        text += "data $zeros = { z 8 }\n"
        text += function("apart", "ret 0", linkage='section "apart" "ax"')
        below = ["apart _etext", "main etext", "set _edata", "zeros _end", "zeros end"]
        not_above = ["_etext fixed", "__data_start set", "edata __bss_start", "__bss_start zeros"]
        tests = ["cultl ${}, ${}".format(*pair.split()) for pair in below]
        tests += ["culel ${}, ${}".format(*pair.split()) for pair in not_above]
        self.expect([text + main(*shown(*tests))], [1] * len(tests))

    def test_a_handler_can_name_the_executable(self):
        body = main("call $__cxa_atexit(l $show, l 2, l $__dso_handle)", "call $show(l 1)")
        self.expect([body], [1, 2])

    def test_old_and_new_lists_of_routines_run_in_one_order(self):
        def listing(*entries):
            return "".join(
                f'section "{section}" "aw" data $entry{n} = {{ l $say{n} }}\n'
                + function(f"say{n}", f"call $printf(l $number, ..., l {n})", "ret 0")
                for section, n in entries
            )

        first = listing((".ctors", 6), (".init_array", 7), (".ctors", 5), (".ctors.65235", 4))
        first += listing((".init_array.00200", 3), (".dtors", 13), (".dtors", 14))
        second = listing((".init_array", 8), (".ctors", 9), (".ctors.65335", 2))
        second += listing((".preinit_array", 1), (".fini_array", 12), (".dtors", 11))
        second += listing((".dtors.65335", 16), (".fini_array.00300", 15))
        self.expect([first + main("call $show(l 10)"), second + SHOW], range(1, 17))

    def test_the_library_uses_the_programs_variables(self):
        text = 'export data $optind = { w 2 }\ndata $letters = { b "xy", b 0 }\n'
        body = main(*shown("call $getopt(w %argc, l %argv, l $letters)", "loadw $optind"))
        self.expect([text + body], [ord("y"), 3], ["-x", "-y"])

    def test_a_variable_that_the_library_has_set_is_refused(self):
        (source,) = self.write("export data $__environ = { l 0 }\n" + main("call $show(l 1)"))
        done = attempt([PHIAL, "--run", source])
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn("cannot export $__environ", done.stderr)


class LocalNames(Case):
    OWNER = (
        function("toupper", "ret 1", parameters="w %c")
        + function("memset", "ret 2", parameters="l %to, w %byte, l %size")
        + "data $opterr = { w 30 }\nthread data $optind = { w 400 }\n"
        + function(
            "own",
            "%a =w call $toupper(w 97)",
            "%b =w call $memset(l 0, w 0, l 0)",
            "%c =w loadw $opterr",
            "%d =w loadw thread $optind",
            *(f"%a =w add %a, %{term}" for term in "bcd"),
            "ret %a",
            linkage="export",
        )
    )

    def test_they_do_not_capture_another_files_use_of_the_library(self):
        user = "data $bytes = { z 4 }\ndata $pointer = { l $opterr }\n" + main(
            "call $memset(l $bytes, w 5, l 1)",
            "%opterr =l loadl $pointer",
            *shown("call $own()", "call $toupper(w 97)", "loadw $bytes"),
            *shown("loadw %opterr", "loadw $optind"),
        )
        for texts in [self.OWNER, user], [user, self.OWNER]:
            self.expect(texts, [433, ord("A"), 5, 1, 1])

    def test_they_serve_another_file_if_the_library_cannot(self):
        helper = "thread data $shared = { w 6 }\n" + function("helper", "ret 5")
        user = main(*shown("call $helper()", "loadw thread $shared"))
        self.expect([helper, user], [5, 6], forms=["run"])

    def test_one_output_shares_them_as_qbe_does(self):
        owner = function("getenv", "ret 9", parameters="l %name")
        sources = self.write(owner, main(*shown("call $getenv(l 0)")))
        for output, *options in ["all.s"], ["all.o", "-c"], ["all.o", "-c", "--profile-generate"]:
            run([PHIAL, *options, "-o", output, *sources], self.folder)
            command = HOST.link([self.folder / output], self.folder / "program")
            self.assertEqual(run(command, self.folder), "9\n")


class Profiles(Case):
    LEAVE = 'data $inner = { b "inner", b 0 }\n' + constructor(
        "call $chdir(l $inner)", section=".init_array.00101"
    )

    def expect_profile(self, text, target, form, setting, written):
        (self.folder / "inner").mkdir(exist_ok=True)
        written.unlink(missing_ok=True)
        (source,) = self.write(text)
        target.require()
        backend = Backend(
            PHIAL, target, form, ("--profile-generate",), (f"PHIAL_PROFILE={setting}",)
        )
        run(backend.build([source], self.folder), self.folder)
        self.assertEqual(list((self.folder / "inner").iterdir()), [])
        done = attempt([PHIAL, f"--profile-use={written}", source])
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_a_path_starts_where_the_program_did(self):
        absolute = self.folder / "absolute"
        for form in "asm", "obj", "run":
            for setting, name in ("", "phial.profile"), ("./mine", "mine"), (absolute, absolute):
                with self.subTest(form=form, setting=setting):
                    self.expect_profile(
                        self.LEAVE + main(), HOST, form, setting, self.folder / name
                    )

    def test_the_programs_own_functions_are_not_called(self):
        names = [
            "getcwd",
            "getenv",
            "fopen",
            "setbuf",
            "fwrite",
            "fclose",
            "perror",
            "open",
            "write",
            "memcpy",
        ]
        own = "".join(function(name, "hlt", linkage="export") for name in names)
        for target in TARGETS.values():
            with self.subTest(target=target.name):
                text = own + self.LEAVE + main()
                self.expect_profile(text, target, "obj", "mine", self.folder / "mine")


run_unit_tests()
