"""The page that --explain writes, in two headless browsers, and the option in both commands.

Usage: page.py PHIAL PHIAL_ALLOC GENERATE
"""

# ruff: noqa: RUF001 - the page writes frequencies with a multiplication sign
import os
import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.insert(0, str(ROOT / "scripts"))

from harness.browser import start_browser, start_firefox  # noqa: E402
from harness.process import attempt, run  # noqa: E402
from harness.verdict import run_unit_tests  # noqa: E402

PHIAL, ALLOC, GENERATE = (Path(sys.argv.pop(1)).resolve() for _ in range(3))
SAMPLE = HERE / "sample.ra"
PRIMES = ROOT / "examples/primes.ssa"
PROGRAMS = sorted((ROOT / "tests/e2e/programs").glob("*.ssa"))
TARGETS = ["amd64_sysv", "arm64", "rv64"]
START = "phial-alloc 1\nmachine x86-64\n"


def parse_amount(text):
    """A number as the page shows it, such as 1,200 or 3.56M."""
    powers = {",": "", "M": "e6", "B": "e9", "T": "e12"}
    return float(text.translate(str.maketrans(powers)))


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.page = self.folder / "page.html"

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def draw(self, *command):
        run([command[0], f"--explain={self.page}", *command[1:]])
        return self.page.read_bytes()

    def random_functions(self, count):
        return self.write("random.ra", run([GENERATE, "1", str(count)]))


class Commands(Case):
    def refuse(self, message, *command):
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        done = attempt(command)
        self.assertEqual(done.returncode, 1)
        self.assertIn(message, done.stderr)
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)

    def test_the_code_is_unchanged(self):
        for target in TARGETS:
            for program in PROGRAMS:
                command = [PHIAL, "-t", target, program]
                self.assertEqual(run([*command, f"--explain={self.page}"]), run(command))

    def test_the_page_is_the_same_for_any_threads_and_output(self):
        body = "export function w $f{0}(w %a) {{\n@s\n%b =w add %a, {0}\nret %b\n}}\n"
        main = "export function w $main() {\n@s\nret 0\n}\n"
        source = self.write("many.ssa", main + "".join(map(body.format, range(300))))
        page = self.draw(PHIAL, "-j1", source)
        self.assertEqual(page.count(b'class="summary"'), 301)
        for options in (["-j2"], ["-j7"], ["-c", "-o", os.devnull], ["--run"], ["--annotate"]):
            self.assertEqual(self.draw(PHIAL, *options, source), page, options)

    def test_a_failure_leaves_the_old_files(self):
        self.page.write_text("old")
        option, output = f"--explain={self.page}", self.write("old.s", "old")
        bad_il = self.write("bad.ssa", PRIMES.read_text() + "export function $f() {\n@s\nx\n}\n")
        bad_result = self.write("bad.ra", SAMPLE.read_text().replace("reload r0", "reload r1"))
        self.refuse("bad.ssa:", PHIAL, option, "-o", output, bad_il)
        self.refuse("bad.ra:", ALLOC, option, "--check", bad_result)
        self.refuse("No space left", PHIAL, option, "-o", "/dev/full", PRIMES)
        self.refuse("No space left", PHIAL, "--explain=/dev/full", "-o", output, PRIMES)
        self.refuse("No space left", ALLOC, "--explain=/dev/full", SAMPLE)

    def test_paths_that_make_no_sense(self):
        for command, source in (PHIAL, PRIMES), (ALLOC, SAMPLE):
            copy = self.write("input", source.read_text())
            self.refuse("is also an input", command, f"--explain={copy}", copy)
            self.refuse("needs the name of a file", command, "--explain=-", copy)
            self.refuse("cannot write to", command, f"--explain={self.folder}/no/page", copy)
        alias = f"{self.folder}/./{self.page.name}"
        self.refuse("cannot both go to", PHIAL, f"--explain={self.page}", "-o", alias, PRIMES)


@unittest.skipUnless(shutil.which("node"), "node is not installed")
class Model(Case):
    def check(self, command, *options):
        expected = self.draw(*command).count(b'class="summary"')
        self.assertGreater(expected, 0)
        self.assertEqual(int(run(["node", HERE / "model.js", *options, self.page])), expected)

    def test_random_functions(self):
        source = self.random_functions(300)
        for allocator in ("scan", "color", "stack"):
            self.check([ALLOC, "--summary", f"--allocator={allocator}", source])

    def test_compiled_programs(self):
        for name in ("control", "calls", "floats"):
            self.check([PHIAL, "--regs=4", ROOT / f"tests/e2e/programs/{name}.ssa"], "--strict")


class InAnyBrowser:
    """The tests that a Case with a `browser` takes."""

    def setUp(self):
        super().setUp()
        self.browser.errors.clear()

    def tearDown(self):
        self.assertEqual(self.browser.errors, [])

    def show(self, *command, fragment=""):
        self.draw(*(command or (ALLOC, "--check", SAMPLE)))
        self.browser.open(self.page, fragment)

    def expect(self, selector, *texts):
        self.assertEqual(self.browser.texts(selector), list(texts))

    def test_functions_are_sorted_and_filtered(self):
        self.show()
        self.expect(".function .name", "swap_loop", "crowded_loop", "identity")
        self.expect(".function .amount", "34", "4", "0")
        self.expect("#name", "swap_loop")
        self.browser.type("#filter", "LOOP")
        self.expect(".function .name", "swap_loop", "crowded_loop")
        self.browser.press("ArrowDown")
        self.expect("#name", "crowded_loop")
        self.browser.type("#filter", "loop ident")
        self.expect(".function")
        self.browser.type("#filter", "ident")
        self.browser.click(".function")
        self.expect("#listing .row .code", "@0×1", "r0 = entry", "ret r0")

    def test_a_value_is_highlighted_everywhere(self):
        self.show()
        self.expect(".selected")
        self.browser.click("#listing .chip", "%kept")
        self.expect("#listing .chip.selected", *["%kept"] * 4)
        self.expect(".range.selected title", "%kept in r0", "%kept in r2", "%kept in slot 0")
        self.expect("#graph .selected .name", "@entry", "@loop", "@exit")
        self.assertEqual(len(self.browser.texts(".arrow.selected, #overview .extent")), 3)
        self.browser.click("#graph .block", "@loop")
        self.expect("aside .chip.selected", "%kept", "%kept")

        self.browser.click(".range", "%x in r0")
        self.expect("aside h3 .chip", "%x")
        self.expect("#graph .selected .name", "@loop")
        self.assertEqual(set(self.browser.texts(".chip.related")), {"%a"})
        self.browser.press("Escape")
        self.expect(".selected, .related")
        self.expect("#classes .group", "%a%x", "%b%y")

    def test_the_graph_has_loops_and_frequencies(self):
        self.show()
        self.expect("#graph .frequency", "×1", "×10", "×1")
        self.expect("#graph .loop title", "A loop, of depth 1")
        self.expect("#graph .edge.back title", "@loop → @loop, ×10, 3 edits")

    def test_maps_and_parallel_copies(self):
        self.show()
        self.browser.click("#graph .block", "@entry")
        self.expect("aside .maps td", "r0", "", "%a", "r1", "", "%b", "slot 0", "", "%kept")
        self.browser.click("#graph .copy")
        moves = self.browser.texts("#copy .transfer")
        self.assertEqual(sorted(moves), ["r0 ← r1%x = %y", "r1 ← r0%y = %x"])

    def test_reasons(self):
        self.show()
        self.expect(
            "#listing .why",
            "in memory across the call #3",
            "it breaks a cycle of moves",
            "becomes the phi %x",
            "becomes the phi %y",
            "#4 reads it",
        )
        self.browser.click(".row.reload .code")
        self.expect("aside .item .why", "in memory across the call #3")
        self.browser.click(".function", "crowded")
        self.expect(".gauge .count", "3", "4", "1")
        self.expect(".row.store .why", "in memory at #2: 4 live, for 3 registers")

    def test_the_allocator_says_where_a_register_was_lost(self):
        text = """phial-alloc 1
            machine toy
            class int
            registers r0 r1
            function f
            clobbers first = r0
            clobbers all = r0 r1
            %a:r1 = entry
            harmless !call !clobbers(first)
            guilty !call !clobbers(all)
            ret %a
        """
        self.show(ALLOC, self.write("calls.ra", text))
        self.browser.click(".row.reload .code")
        self.expect("#losses p, #fillers .why", *["the call #2 takes r1"] * 2)

    def test_a_phis_slot_is_filled_by_its_inputs(self):
        text = """function f
            result frame 8 align 8
            %a[rax], %b[rcx] = entry -> @left, @right
            @left:
            + store slot(0) <- rax of %a for phi
            jump -> @join(%a)
            @right:
            + store slot(0) <- rcx of %b for phi
            jump -> @join(%b)
            @join(%x):
            + reload rax <- slot(0) of %x for operand
            ret %x[rax]
        """
        self.show(ALLOC, "--check", self.write("phi.ra", START + text))
        self.browser.click(".row.reload .code")
        self.expect("#fillers .line .chip", "%a", "%b")

    def test_names_stay_text(self):
        name = r"</script><!--<script>document.title=1</script><img src=x>&amp;\"\\é\xff\x01"
        shown = name.replace(r"\"\\", '"\\').replace(r"\xff\x01", "\ufffd\ufffd")
        text = f'function "{name}"\n@"{name}":\n%"{name}":rdi = entry\n"{name}" %"{name}":rax\n'
        source = self.write(os.fsdecode(b'<b>"&\xfe.ra'), START + text)
        self.assertTrue(self.draw(ALLOC, source).partition(b'class="about"')[2].isascii())
        self.show(ALLOC, source, fragment="#function=0&value=0")
        self.expect("#name, .function .name", shown, shown)
        self.expect("#title", f'{self.folder}/<b>"&\ufffd.ra')
        self.expect("aside h3 .chip", f"%{shown}")
        self.expect(".row.heading b", f"@{shown}")
        self.assertIn(f"{shown} rax", self.browser.texts("#listing .code"))
        self.expect("img")

    def test_no_functions(self):
        self.show(PHIAL, self.write("empty.ssa", ""))
        self.expect("#functions.empty .function")
        self.browser.click("#zoom-in")
        self.browser.press("Escape")
        self.assertIn("empty.ssa", self.browser.texts("#title")[0])

    def test_back_returns_to_the_last_selection(self):
        self.show()
        self.browser.click("#listing .chip", "%kept")
        self.browser.click(".row.reload .code")
        self.browser.click(".function", "crowded")
        for steps, title in (-1, "reload%kept"), (-1, "%keptint"), (-1, "This function"):
            self.browser.go(steps)
            self.expect("#name, aside h3", "swap_loop", title)
        self.browser.go(3)
        self.expect("#name", "crowded_loop")

    def tab_to(self, selector):
        for _ in range(20):
            self.browser.strike("Tab")
            if self.browser.evaluate(f"document.activeElement.matches({selector!r})"):
                return
        self.fail(f"Tab does not reach {selector}")

    def test_the_keyboard_reaches_everything(self):
        others = "".join(f"function f{i}\n%v[r0] = entry\nret %v[r0]\n" for i in range(60))
        others = others.replace("\n%v", "\nresult frame 0 align 1\n%v")
        self.show(ALLOC, "--check", self.write("many.ra", SAMPLE.read_text() + others))
        self.tab_to("#functions")
        self.browser.press("ArrowDown")
        self.expect("#name", "crowded_loop")
        self.browser.press("ArrowUp")
        self.tab_to("#listing")
        self.browser.press("End", "ArrowUp")
        self.expect("aside h3", "reload%kept")
        self.browser.press("Enter")
        self.tab_to(".link:has(.tag.store)")
        self.browser.press("Enter")
        self.expect("aside:focus h3", "store%kept")
        self.browser.evaluate("document.getElementById('listing').focus()")
        self.browser.press("End", *["ArrowUp"] * 7)
        self.expect("aside h3", "@loop → @loop")
        self.browser.press("ArrowUp")
        self.expect("aside h3", "#2in @loop")

    def test_rankings_are_one_click_away(self):
        self.show()
        self.browser.click("#counts button", "hottest")
        self.expect("aside .item .link", "@loop", "@entry", "@exit")
        for kind, count in ("move", 3), ("store", 1), ("reload", 1), ("recompute", 0):
            self.browser.click(f"#counts .{kind}")
            self.expect("aside .item .tag", *[kind] * count)

    def test_uses_include_phis(self):
        self.show()
        self.browser.click("#listing .chip", "%a")
        self.expect("#phi-uses .line", "%x on @entry → @loop")

    def test_nothing_is_cut_off_in_a_small_window(self):
        self.addCleanup(self.browser.resize, 1440, 900)
        self.draw(PHIAL, "--regs=4", PRIMES)
        cut_off = """Array.from(document.querySelectorAll("html, header, aside, .bar, .row > span"))
            .filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.textContent.slice(0, 80))"""
        for width in (1280, 640):
            self.browser.resize(width, 720)
            self.browser.open(self.page)
            self.assertEqual(self.browser.evaluate(cut_off), [], width)


class InFirefox(InAnyBrowser, Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(start_firefox())


class InChromium(InAnyBrowser, Case):
    """Also takes the long tests, which one browser is enough for."""

    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(start_browser())

    def tearDown(self):
        super().tearDown()
        urls = {url.partition("#")[0] for url in self.browser.requests}
        self.browser.requests.clear()
        self.assertLessEqual(urls, {self.page.resolve().as_uri()})

    def test_real_code_and_names(self):
        for target, call in zip(TARGETS, ["call printf", "bl printf", "call printf"], strict=True):
            self.show(PHIAL, "-t", target, "-O0", PRIMES)
            self.browser.type("#filter", "main")
            self.browser.press("Enter")
            code = "\n".join(self.browser.texts("#listing .code"))
            self.assertIn(call, code.replace("\t", " "))
            self.assertRegex(code, r"(?m)^\w+ .*@(print|next)$")
            self.assertIn("@loop", self.browser.texts("#graph .name"))
            self.assertIn("%found", self.browser.texts("#listing .chip"))

    def test_only_what_is_in_view_is_drawn(self):
        steps = "".join(f"@b{i}:\n%v{i + 1} = step %v{i} -> @b{i + 1}\n" for i in range(5000))
        text = f"function long\n%v0 = entry -> @b0\n{steps}@b5000:\nret %v5000\n"
        self.show(ALLOC, "--summary", self.write("long.ra", START + text))
        self.browser.type("#find", "%v4321")
        self.browser.press("Enter")
        self.expect("#listing .chip.selected", "%v4321", "%v4321")
        self.expect("#graph .selected .name", "@b4321")
        self.assertLess(len(self.browser.texts("body *")), 2000)
        self.browser.open(self.page, self.browser.evaluate("location.hash"))
        self.expect("aside h3 .chip", "%v4321")

    def test_everything_in_random_functions_can_be_selected(self):
        self.show(ALLOC, "--summary", self.random_functions(6))
        totals = self.browser.evaluate((HERE / "tour.js").read_text())
        self.assertEqual(len(totals), 6)
        for title, parts in totals:
            total = parse_amount(title.split(": ")[-1])
            self.assertAlmostEqual(sum(map(parse_amount, parts)), total, delta=0.05 * total + 0.01)

    def test_light_and_dark(self):
        def is_dark():
            colour = self.browser.evaluate("getComputedStyle(document.body).backgroundColor")
            return int(re.search(r"\d+", colour)[0]) < 128

        self.show()
        for scheme in ("dark", "light"):
            self.browser.prefer(scheme)
            self.assertEqual(is_dark(), scheme == "dark")
        self.browser.click("#theme")
        self.assertTrue(is_dark())


run_unit_tests()
