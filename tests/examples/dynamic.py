"""examples/dynamic as its users meet it, and the tutorial's listings.

Usage: dynamic.py DYNAMIC

PHIAL_TEST_RUNS and PHIAL_TEST_SEED choose the random programs.
"""

import os
import re
import shlex
import sys
import tempfile
import unittest
from pathlib import Path

from lisp import LIMIT, Failure, Generator, Interpreter, text_of

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))

from harness.process import attempt  # noqa: E402
from harness.verdict import run_unit_tests  # noqa: E402

DYNAMIC = Path(sys.argv.pop(1)).resolve()
FOLDER = ROOT / "examples/dynamic"
TOUR = (FOLDER / "tour.lisp").read_text()
TOUR_RESULTS = ["75025", str(sum(n * n for n in range(3001))), "(1 4 9 16 25)"]


class Case(unittest.TestCase):
    def attempt(self, text, *options):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "p").write_text(text)
            done = attempt([DYNAMIC, *options, "p"], cwd=folder)
        return done.returncode, done.stdout, done.stderr

    def traced(self, text, *options):
        """The lines that the program prints, and the trace."""
        status, output, errors = self.attempt(text, "--trace", *options)
        self.assertEqual((status, errors), (0, ""))  # a stale profile would be a warning
        return [line for line in output.splitlines() if line[0] != ";"], output

    def assert_fails(self, text, line, message):
        self.assertEqual(self.attempt(text), (1, "", f"p:{line}: error: {message}\n"), text)


def collected(trace):
    return tuple(map(int, re.search(r"(\d+) collections moved (\d+) pairs", trace).groups()))


class Tour(Case):
    def test_only_what_is_called_is_compiled_and_only_once(self):
        results, trace = self.traced(TOUR)
        self.assertEqual(results, TOUR_RESULTS)
        compiled = re.findall(r"; compiling (\w+)", trace)
        self.assertEqual(compiled, ["main", "fib", "squares", "square", "sum"])

    def test_hot_code_takes_over_from_calls_in_progress(self):
        _, trace = self.traced(TOUR)
        recompiled = re.findall(r"; recompiling (\w+), with (\d+) inlined", trace)
        self.assertEqual(recompiled, [("fib", "0"), ("squares", "1"), ("sum", "0")])
        for name, _ in recompiled:
            self.assertIn(f"; cold calls of {name}: 1000\n", trace)

    def test_collections_move_live_pairs(self):
        # The first space fills with 5 pairs that main holds, and 1,019 that squares does.
        self.assertEqual(collected(self.traced(TOUR)[1]), (2, 1024))

    def test_a_collection_at_every_allocation_changes_no_result(self):
        results, trace = self.traced(TOUR, "--stress")
        self.assertEqual(results, TOUR_RESULTS)
        self.assertEqual(collected(trace), (3005, sum(range(3005))))


class Collector(Case):
    def test_garbage_is_not_moved(self):
        churn = "(define (f n) (if (= n 0) 0 (do (cons n n) (f (- n 1)))))"
        _, trace = self.traced(churn + "(define (main) (f 5000))", "--stress")
        self.assertEqual(collected(trace), (5000, 0))

    def test_frames_of_both_tiers_keep_their_pairs(self):
        text = """(define (tree n) (if (= n 0) 1 (cons (tree (- n 1)) (tree (- n 1)))))
            (define (leaves t) (if (= t 1) 1 (+ (leaves (car t)) (leaves (cdr t)))))
            (define (main)
              (let t (tree 11) (let u (cons t t)
                (print (cons (leaves u) (= (car u) (cdr u)))))))"""
        for options in [], ["--stress"]:
            results, trace = self.traced(text, *options)
            self.assertEqual(results, ["(4096 . 1)"])
            self.assertIn("recompiling tree", trace)


class Errors(Case):
    def test_overflow_is_caught_exactly_in_both_tiers(self):
        most, least = LIMIT - 1, -LIMIT
        for op, x, fits, result, overflows in [
            ("+", most - 1, 1, most, 2),
            ("+", least + 1, -1, least, -2),
            ("-", least + 1, 1, least, 2),
            ("-", 0, -most, most, least),
            ("*", 1 << 31, -(1 << 31), least, 1 << 31),
            ("*", least, 1, least, -1),
        ]:
            for warm_up in 0, 2000:
                text = f"""(define (f x y)\n({op} x y))
                    (define (warm n) (if (< 0 n) (do (f n n) (warm (- n 1))) 0))
                    (define (main) (do (warm {warm_up}) (print (f {x} Y))))"""
                self.assertEqual(self.traced(text.replace("Y", str(fits)))[0], [str(result)])
                self.assert_fails(text.replace("Y", str(overflows)), 2, "integer overflow")

    def test_types_are_checked(self):
        for body in "(+ 1 nil)", "(* (cons 1 2) 3)", "(< nil 1)":
            self.assert_fails(f"(define (main)\n{body})", 2, "not an integer")
        for body in "(car 4)", "(cdr nil)", "(let n (+ x 1) (do (cons n n) (car n)))":
            self.assert_fails(f"(define (main) (f 1)) (define (f x)\n{body})", 2, "not a pair")

    def test_only_tail_calls_go_on_without_limit(self):
        text = "(define (f n) (if (= n 0) 7 {})) (define (main) (print (f 10000000)))"
        self.assertEqual(self.traced(text.format("(f (- n 1))"))[0], ["7"])
        self.assert_fails(text.format("(+ 0 (f (- n 1)))"), 1, "stack overflow")

    def test_names_mean_nothing_to_phial(self):
        for name in "exit", "abs", "memcpy", "setjmp", "_end", ".L1", 'a"b', "phial.profile":
            text = f"""(define ({name} n) (if (< 0 n) (cons n ({name} (- n 1))) nil))
                (define (main) (let p (cons 1 2) (print (+ (car ({name} 2000)) (cdr p)))))"""
            with self.subTest(name):
                self.assertEqual(self.traced(text)[0], ["2002"])

    def test_mistakes_in_the_text_are_found_before_anything_runs(self):
        for text, message in [
            ("(define (f) x)", "no such variable"),
            ("(define (f) (do (let x 1 x) x))", "no such variable"),
            ("(define (f) (g))", "no such function"),
            ("(define (f) (main 1))", "the function has another number of parameters elsewhere"),
            ("(define (main) 1)", "the function is defined twice"),
            ("(define (car) 1)", "that name is built in"),
            ("(define (f) (+ 1))", "wrong number of operands"),
            ("(define (f) (f 1 2 3 4 5 6 7))", "too many operands"),
            ("(define (f a b c d e f g) 1)", "too many parameters"),
            (f"(define (f) {LIMIT})", "the number is too large"),
            ("(define (f) " + "(let x 1 " * 300, "expressions nest too deeply"),
            ("(define (f) " + "x" * 40, "a word is too long"),
            ("(define (f) \0)", "a character is not printable ASCII"),
            ("(define (f) (+ 1", "expected an expression"),
            ("(define (f) 1 2)", "expected `)`"),
            ("(print 1)", "expected `(define (`"),
        ]:
            self.assert_fails("(define (main) (print 1)) ; (\n" + text, 2, message)
        self.assert_fails("", 1, "there is no function `main`")


class RandomPrograms(Case):
    def test_they_do_what_the_interpreter_does(self):
        first = int(os.environ.get("PHIAL_TEST_SEED", "0"))
        for seed in range(first, first + int(os.environ.get("PHIAL_TEST_RUNS", "10"))):
            program = Generator(seed).generate()
            interpreter, error = Interpreter(program), ""
            try:
                interpreter.evaluate("main", ["main"], {})
            except Failure as failure:
                message, function = failure.args
                error = f"p:{1 + list(program).index(function)}: error: {message}\n"
            for options in [], ["--stress"]:
                found = self.attempt(text_of(program), *options)
                self.assertEqual(found, (int(bool(error)), interpreter.output, error), seed)


class Tutorial(Case):
    def blocks(self, language):
        page = (ROOT / "docs/jit-tutorial.md").read_text()
        found = re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
        self.assertTrue(found)
        return found

    def test_each_listing_is_in_the_source(self):
        def unindented(text):
            return "\n" + re.sub(r"(?m)^ +", "", text)

        sources = "".join(unindented(path.read_text()) for path in FOLDER.glob("*.[ch]"))
        for listing in self.blocks("c"):
            self.assertTrue(unindented(listing) in sources, listing)
        self.assertEqual(self.blocks("lisp"), [TOUR])

    def test_each_command_prints_what_is_shown(self):
        for block in self.blocks("console"):
            command, _, listing = block.partition("\n")
            prompt, program, *arguments = shlex.split(command)
            self.assertEqual((prompt, program), ("$", "build/examples/dynamic"))
            self.assertEqual(attempt([DYNAMIC, *arguments], cwd=ROOT).stdout, listing)


run_unit_tests()
