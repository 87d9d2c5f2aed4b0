#!/usr/bin/env python3
"""How far `scan` and `best` are from the cheapest allocation, on small functions of the corpus.

It needs OR-Tools (pip install ortools). optimum_model.py has the model, and docs/performance.md the
method. Solutions are kept in ~/.cache/phial, so trying a changed allocator takes seconds.
"""

import argparse
import hashlib
import json
import re
import sys
import tempfile
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))

import allocator_text
import optimum_model
from harness import inputs
from harness.process import Failure, Unavailable, attempt, run
from optimum_model import Solution
from report import Column, Table

ALLOCATORS = ("scan", "best", "color", "local", "stack")  # none may beat the model
REPORTED = ALLOCATORS[:2]
SIZES = range(10, 51)  # instructions
SETS = ("tuning", "reporting")
FEW_REGISTERS = 4
KINDS = ("move", "recompute", "store", "reload", "memory operand", "save")


@dataclass
class Case:
    name: str
    text: str
    optimum: Solution
    results: dict[str, str]  # by allocator, as phial-alloc prints them

    def cost(self, allocator: str) -> int:
        return round(float(re.findall(r"^# .*?: cost (\S+)", self.results[allocator], re.M)[0]))

    @property
    def is_proved(self) -> bool:
        return self.optimum.bound == self.optimum.cost


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def name_of(text: str) -> str:
    return str(re.findall(r"^function (\S+)", text, re.M)[0])


def dump_corpus(phial: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        dumps = []
        for program in inputs.corpus():
            for unit in program.unpack("amd64_sysv", Path(folder)):
                done = attempt([phial, "-t", "amd64_sysv", "--dump=select", unit])
                if done.returncode != 0:
                    raise Failure(done.stderr[-1000:])
                dumps.append(done.stderr)
        return "".join(dumps)


def choose(dump: str, which: str, count: int) -> list[str]:
    """A name's hash gives its set and its turn, so the choice outlasts changes to the compiler."""
    by_hash = {digest(name_of(text)): text for text in allocator_text.split_functions(dump)}
    chosen: list[str] = []
    for key, text in sorted(by_hash.items()):
        if len(chosen) == count or SETS[int(key, 16) % 2] != which:
            continue
        try:
            blocks = allocator_text.parse(text).blocks.values()
        except allocator_text.Unsupported:
            continue
        if sum(len(block.insts) for block in blocks) in SIZES:
            chosen.append(re.sub(r" frequency \S+| !frequency\(.*?\)", "", text))
    return chosen


def with_few_registers(text: str) -> str:
    """As --regs does."""
    return re.sub(rf"^( +order( \w+){{{FEW_REGISTERS}}}).*", r"\1", text, flags=re.M)


def solve(text: str, limit: float) -> Solution:
    sources = (Path(str(module.__file__)).read_text() for module in (allocator_text, optimum_model))
    path = inputs.CACHE / "optimum" / digest(f"{limit}{text}{''.join(sources)}")
    if not path.exists():
        solution = optimum_model.solve(allocator_text.parse(text), limit)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(solution)))
    return Solution(**json.loads(path.read_text()))


def make_cases(phial_alloc: Path, texts: list[str], limit: float) -> list[Case]:
    cases = [Case(name_of(text), text, solve(text, limit), {}) for text in texts]
    with tempfile.NamedTemporaryFile("w") as file:
        file.write("".join(texts))
        file.flush()
        for allocator in ALLOCATORS:
            output = run([phial_alloc, f"--allocator={allocator}", file.name])
            results = re.split(r"^(?=function )", output, flags=re.M)[1:]
            for case, result in zip(cases, results, strict=True):
                case.results[allocator] = result
                if case.cost(allocator) < case.optimum.bound:
                    raise Failure(f"the model is wrong: {allocator} beats it on\n{case.text}")
    return cases


def costs_by_kind(case: Case, allocator: str) -> Counter[str]:
    """Prices a result as the model does, which must come to what the library says."""
    costs = allocator_text.price(allocator_text.parse(case.text), case.results[allocator])
    if costs.total() != case.cost(allocator):
        raise Failure(f"the model's prices are not the library's on\n{case.results[allocator]}")
    return costs


def report_distance(groups: dict[str, list[Case]]) -> None:
    """The ratios to the optimum are over the proved cases, and those to the bound over all."""
    columns = [Column(title, 0) for title in ("functions", "proved", "their optimum")]
    for name in REPORTED:
        columns += [Column(name, 3), Column("% at it", 0), Column("all, of the bound", 3)]
    table = Table("Total cost, of the optimum", *columns)
    for title, cases in groups.items():
        proved = [case for case in cases if case.is_proved]
        optimum, bound = (sum(case.optimum.bound for case in each) for each in (proved, cases))
        row: list[float] = [len(cases), len(proved), optimum]
        for name in REPORTED:
            row += [
                sum(case.cost(name) for case in proved) / optimum,
                100 * sum(case.cost(name) == case.optimum.bound for case in proved) / len(proved),
                sum(case.cost(name) for case in cases) / bound,
            ]
        table.add(title, *row)


def report_kinds(groups: dict[str, list[Case]]) -> None:
    table = Table("What scan pays more than the optimum", *(Column(kind, 0) for kind in KINDS))
    for title, cases in groups.items():
        excess: Counter[str] = Counter()
        for case in (case for case in cases if case.is_proved):
            excess.update(costs_by_kind(case, "scan"))
            for kind, cost, _ in case.optimum.edits:
                excess[kind] -= cost
                if kind == "reload":  # the model has the other half as a move
                    excess.update(reload=-cost, move=cost)
        table.add(title, *(excess[kind] for kind in KINDS))


def show_losses(cases: list[Case]) -> None:
    for case in cases:
        if case.is_proved and case.cost("scan") > case.optimum.bound:
            print(f"\n{case.results['scan'].strip()}\n# optimum: cost {case.optimum.bound}")
            for kind, cost, what in case.optimum.edits:
                print(f"#   {cost} {kind} {what}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds phial and phial-alloc")
    parser.add_argument("--dump", type=Path, help="functions from --dump=select, not the corpus's")
    parser.add_argument("--set", choices=SETS, default="reporting")
    parser.add_argument("--count", type=int, default=200, help="of functions")
    parser.add_argument("--limit", type=float, default=1, help="on each problem, in about seconds")
    parser.add_argument("--losses", action="store_true", help="print scan's, beside the optimum")
    args = parser.parse_args()
    if args.losses and args.set != "tuning":
        parser.error("study only the losses of --set=tuning")
    dump = args.dump.read_text() if args.dump else dump_corpus(args.build / "phial")
    texts = choose(dump, args.set, args.count)
    machines = {"all registers": texts, "few registers": list(map(with_few_registers, texts))}
    phial_alloc = args.build / "phial-alloc"
    groups = {name: make_cases(phial_alloc, each, args.limit) for name, each in machines.items()}
    if args.losses:
        show_losses([case for cases in groups.values() for case in cases])
    report_distance(groups)
    report_kinds(groups)


if __name__ == "__main__":
    try:
        main()
    except (Failure, Unavailable) as error:
        sys.exit(f"optimum.py: {error}")
