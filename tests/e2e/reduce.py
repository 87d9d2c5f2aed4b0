#!/usr/bin/env python3
"""Shrink an IL program on which phial fails, and print it.

The program stays well defined, by the interpreter's judgement, and keeps failing in the same way:
with wrong output, or with the same message. Options after -- go to phial:

    tests/e2e/reduce.py build/phial 1234 -f run -- --regs=4 > small.ssa

With --traces it takes a failure of oracle.traces instead, which must keep its kind of mismatch.
"""

import argparse
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from harness.process import Failure, attempt, expect_output, parse_with_options, run
from harness.toolchain import EVERY_TARGET, FORMS, HOST, Backend
from oracle import Oracle

SECONDS_PER_RUN = 3
NAME = r"[\w.$]+"
ROOTS = ("$main", "$entry", "$watched")
JUMPS = ("\tjmp", "\tjnz", "\tret", "\thlt")


def split_blocks(body):
    """A function's blocks by label, each ending in an explicit jump."""
    blocks = {}
    for line in body:
        if line.startswith("@"):
            last = next(reversed(blocks.values()), None)
            if last is not None and not (last and last[-1].startswith(JUMPS)):
                last.append(f"\tjmp {line}")
            blocks[line] = []
        elif blocks:
            last = next(reversed(blocks.values()))
            if not (last and last[-1].startswith(JUMPS)):
                last.append(line)
    return blocks


def find_predecessors(blocks):
    """The predecessors of each block that can be reached."""
    reached = list(blocks)[:1]
    predecessors = {label: [] for label in reached}
    for label in reached:
        for target in dict.fromkeys(re.findall(f"@{NAME}", "".join(blocks[label][-1:]))):
            if target not in predecessors and target in blocks:
                reached.append(target)
            predecessors.setdefault(target, []).append(label)
    return predecessors


def repair_function(header, body):
    """Make a function valid again after lines have gone: its blocks, phis and temporaries."""
    blocks = split_blocks(body)
    predecessors = find_predecessors(blocks)
    lines = []
    for label in filter(predecessors.__contains__, blocks):
        lines.append(label)
        for line in blocks[label]:
            result, phi, rest = line.partition(" phi ")
            if phi:
                inputs = dict(pair.split(maxsplit=1) for pair in rest.split(","))
                rest = ", ".join(f"{p} {inputs.get(p, 0)}" for p in predecessors[label])
            lines.append(result + phi + rest)
    text = "\n".join(lines)
    assigned = {*re.findall(f"%{NAME}", header), *re.findall(f"(%{NAME}) =", text)}
    text = re.sub(f"%{NAME}", lambda name: name[0] if name[0] in assigned else "1", text)
    return f"{header}\n{text}\n}}\n"


def repair(lines):
    """Also drops the definitions that no root needs."""
    definitions = {}
    for text in re.findall(r"^[^\n]*\{\n(?:[\t@].*\n)*\}|^.+", "\n".join(lines), re.MULTILINE):
        header, *body = text.split("\n")
        name = re.search(f"[$]{NAME}", header) or re.search(f":{NAME}", header)
        if name:
            definitions[name[0]] = repair_function(header, body[:-1]) if body else header + "\n"
    needed = list(ROOTS)
    for name in needed:
        mentions = re.findall(f"[$:]{NAME}", definitions.get(name, ""))
        needed += [other for other in dict.fromkeys(mentions) if other not in needed]
    text = "".join(text for name, text in definitions.items() if name in needed)
    return ['dbgfile "reduced"'] * ("\tdbgloc" in text) + text.splitlines()


def simpler_forms(line):
    """What one instruction might be replaced by."""
    if line.startswith("\tjnz"):
        return [f"\tjmp {target}" for target in re.findall(f"@{NAME}", line)]
    result = re.match(rf"\t%{NAME} =[bhwlsd]\d* (?!copy|phi|alloc)", line)
    operands = re.findall(f"%{NAME}", line)[1:3] if result else []
    return [f"{result[0]}copy {operand}" for operand in operands]


def bypass(lines, at):
    """The program without the copy or the empty block at `at`, if that is what is there."""
    match = re.fullmatch(rf"\t(%{NAME}) =\w+ copy (\S+)", lines[at])
    length = 1
    if not match:
        match = re.fullmatch(rf"(@{NAME})\n\tjmp (\S+)", "\n".join(lines[at : at + 2]))
        length = 2
    if not match:
        return None
    start = max(i for i in range(at) if lines[i].endswith("{"))
    end = lines.index("}", at)
    body = "\n".join(lines[start + 1 : at] + lines[at + length : end])
    body = re.sub(rf"{re.escape(match[1])}(?![\w.$]| =)", match[2], body)
    return lines[: start + 1] + body.split("\n") + lines[end:]


def without_details(message):
    return re.sub(rf"[%@$]{NAME}|\d+", "", message)


def wrong_result(backend, oracle, source):
    """How phial fails on the program; None if it does not, or the program is not defined."""
    expected = attempt([oracle.tool, "interpret", source])
    if expected.returncode != 0:
        return None
    try:
        command = backend.build([source], source.parent)
        expect_output(command, expected.stdout, timeout=SECONDS_PER_RUN)
    except Failure as failure:
        cause, _, details = str(failure).partition("\n")
        cause = cause.partition(":")[0]
        message = details.partition("\n")[0] if cause != "wrong output" else ""
        return without_details(f"{cause} {message}")
    return None


def wrong_trace(tool, options, source):
    """The same for a traced program.

    A load may go once its uses have, so one counts as missing only if -O0 keeps it.
    """
    try:
        report = attempt([tool, "check", source, *options], timeout=SECONDS_PER_RUN).stdout
    except Failure:
        return "no end"
    if not report or "not well defined" in report:
        return None
    is_in_doubt = "missing load" in report and "-O0" not in options
    if is_in_doubt and "missing load" in attempt([tool, "check", source, *options, "-O0"]).stdout:
        return None
    return without_details(report.split(": ")[2].strip())


class Reducer:
    def __init__(self, judge, folder, text):
        self.judge, self.folder = judge, folder
        self.lines = text.splitlines()
        self.wanted = self.symptom(self.lines)
        self.seen = set()

    def symptom(self, lines):
        source = self.folder / "program.ssa"
        source.write_text("\n".join(lines) + "\n")
        return self.judge(source)

    def try_lines(self, lines):
        lines = repair(lines)
        key = hash(tuple(lines))
        if key in self.seen:
            return False
        self.seen.add(key)
        if lines == self.lines or self.symptom(lines) != self.wanted:
            return False
        self.lines = lines
        return True

    def delete_runs(self, length):
        """Delete instructions, `length` at a time, from the end."""
        end = len(self.lines)
        while end > 0:
            start = max(0, end - length)
            kept = [
                line
                for line in self.lines[start:end]
                if not line.startswith("\t")
                or line.startswith(JUMPS)
                or " alloc" in line * (length > 1)
            ]
            self.try_lines(self.lines[:start] + kept + self.lines[end:])
            end = min(start, len(self.lines))

    def simplify(self, prefix):
        at = 0
        while at < len(self.lines):
            lines = self.lines
            if lines[at].startswith(prefix):
                forms = [[*lines[:at], form, *lines[at + 1 :]] for form in simpler_forms(lines[at])]
                any(self.try_lines(form) for form in [*forms, bypass(lines, at)] if form)
            at += 1

    def reduce(self):
        size = None
        while size is None or len(self.lines) < size:
            size = len(self.lines)
            for length in (256, 64):
                self.delete_runs(length)
            self.simplify("\tjnz")
            for length in (16, 4, 1):
                self.delete_runs(length)
            self.simplify("")
        return "\n".join(self.lines)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("phial", type=Path)
    parser.add_argument("program", help="a seed, or a file that is laid out as the seeds are")
    parser.add_argument("-t", "--target", choices=EVERY_TARGET, default=HOST.name)
    parser.add_argument("-f", "--form", choices=FORMS, default="asm", help="run is the fastest")
    parser.add_argument("--oracle", type=Path, help="tests/oracle.programs, if not beside phial")
    parser.add_argument("--kind", choices=("vectors", "loops", "groups"), help="of the seed")
    parser.add_argument("--traces", action="store_true", help="judge by oracle.traces, in process")
    args, options = parse_with_options(parser)
    backend = Backend(args.phial.resolve(), EVERY_TARGET[args.target], args.form, options)
    oracle = Oracle.find(args.oracle, backend.path)
    if args.traces:
        tool = oracle.tool.with_name("oracle.traces")
        judge, printer = (
            partial(wrong_trace, tool, options),
            [tool, "print", args.program, *options],
        )
    else:
        judge, printer = (
            partial(wrong_result, backend, oracle),
            [oracle.tool, *[args.kind] * bool(args.kind), "print", args.program],
        )
    text = run(printer) if args.program.isdigit() else Path(args.program).read_text()
    with tempfile.TemporaryDirectory() as folder:
        reducer = Reducer(judge, Path(folder), text)
        if reducer.wanted is None:
            raise Failure("phial does not fail on this program, or it is not well defined")
        print(f"# [{backend}] {reducer.wanted}\n{reducer.reduce()}")


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"error: {failure}")
