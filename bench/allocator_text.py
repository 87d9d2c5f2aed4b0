"""Reads the part of the allocator's text format that the back end's dumps use, with its flow."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

NAME = r'(?:"[^"]*"|[\w.$+-]+)'
OPERAND = re.compile(rf"(?:(def|early|late) )?%({NAME})(?::(\w+)(?:\((\d+)\))?)?")
EDGE = re.compile(rf"@({NAME})(?:\(([^)]*)\))?")
EDIT = re.compile(r"( +)\+ (\w+) ")
DEEPEST_LOOP = 3
MEMORY_COST = 2
SAVE_COST = 4


class Unsupported(Exception):
    """The function has something that the model leaves out."""


@dataclass
class RegisterClass:
    name: str
    order: list[str] = field(default_factory=list)
    callee_saved: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Operand:
    value: str
    role: str  # use, def or early
    constraint: str  # reg, any, fixed or tied
    reg: str = ""
    tied_to: int = 0


@dataclass
class Instruction:
    text: str
    operands: list[Operand]
    clobbers: list[str]
    commutes: bool

    @property
    def uses(self) -> set[str]:
        return {operand.value for operand in self.operands if operand.role == "use"}

    @property
    def defs(self) -> set[str]:
        return {operand.value for operand in self.operands if operand.role != "use"}


@dataclass
class Edge:
    target: str
    args: list[str]  # "" where any value will do


@dataclass
class Block:
    params: list[str]
    insts: list[Instruction] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    preds: list[str] = field(default_factory=list)
    live_in: set[str] = field(default_factory=set)  # without the parameters
    live_out: set[str] = field(default_factory=set)  # with the edges' arguments
    weight: int = 1


@dataclass
class Function:
    classes: list[RegisterClass] = field(default_factory=list)
    class_of: dict[str, str] = field(default_factory=dict)
    recomputable: set[str] = field(default_factory=set)
    blocks: dict[str, Block] = field(default_factory=dict)  # the entry first


def split_functions(text: str) -> Iterator[str]:
    """Each function of a dump, with its machine."""
    for part in re.split(r"^(?=phial-alloc )", re.sub(r"^#.*\n", "", text, flags=re.M), flags=re.M):
        if "\nfunction " in part:
            yield part.strip() + "\n"


def names(text: str) -> list[str]:
    return [word.strip().removeprefix("%").replace("undef", "") for word in text.split(",") if word]


def parse_operand(match: re.Match[str], role: str) -> Operand:
    marked, value, constraint, number = match.groups()
    if marked == "late" or (number and constraint != "tied") or constraint == "memory":
        raise Unsupported(match[0])
    role = marked or role
    if constraint == "tied":
        return Operand(value, role, "tied", tied_to=int(number))
    if constraint in (None, "any"):
        return Operand(value, role, constraint or "reg")
    return Operand(value, role, "fixed", constraint)


def parse_instruction(text: str, clobber_sets: dict[str, list[str]]) -> Instruction:
    defs, _, rest = text.rpartition(" = ")
    if rest.startswith("copy ") or "!copy" in rest:
        raise Unsupported("a copy")
    operands = [parse_operand(match, "def") for match in OPERAND.finditer(defs)]
    operands += [parse_operand(match, "use") for match in OPERAND.finditer(rest)]
    clobbers = re.search(r"!clobbers\((\w+)\)", rest)
    return Instruction(
        text, operands, clobber_sets[clobbers[1]] if clobbers else [], "!commutes" in rest
    )


def parse_values(function: Function, words: list[str]) -> None:
    for word in words:
        value, *traits = word.removeprefix("%").split(":")
        for trait in traits:
            if trait == "recompute":
                function.recomputable.add(value)
            elif trait in (each.name for each in function.classes):
                function.class_of[value] = trait
            else:
                raise Unsupported(word)


def parse(text: str) -> Function:
    """`text` is one of split_functions()."""
    function = Function()
    head, _, body = text.partition("\n@")
    clobber_sets: dict[str, list[str]] = {}
    for keyword, *words in filter(None, map(str.split, head.splitlines())):
        if keyword == "class":
            function.classes.append(RegisterClass(words[0]))
        elif keyword in ("order", "callee_saved"):
            setattr(function.classes[-1], keyword, words)
        elif keyword == "values":
            parse_values(function, words)
        elif keyword == "clobbers":
            clobber_sets[words[0]] = words[2:]
        elif keyword == "function" and words[1:]:
            raise Unsupported(words[1])
    for part in body.split("\n@"):
        label, *lines = part.splitlines()
        ((name, params),) = EDGE.findall("@" + label)
        block = function.blocks[name] = Block(names(params))
        for line in lines:
            inst, _, edges = line.strip().partition("->")
            if inst:
                block.insts.append(parse_instruction(inst.strip(), clobber_sets))
            block.edges += [Edge(target, names(args)) for target, args in EDGE.findall(edges)]
    for name, block in function.blocks.items():
        for edge in block.edges:
            function.blocks[edge.target].preds.append(name)
    find_liveness(function.blocks)
    weigh_loops(function.blocks)
    return function


def find_liveness(blocks: dict[str, Block]) -> None:
    """A constant is live from the entry on, since it may be made anywhere before its uses."""
    changed = True
    while changed:
        changed = False
        for block in reversed(blocks.values()):
            for edge in block.edges:
                block.live_out |= blocks[edge.target].live_in | set(filter(None, edge.args))
            live = block.live_out
            for inst in reversed(block.insts):
                live = live - inst.defs | inst.uses
            changed |= live - set(block.params) != block.live_in
            block.live_in = live - set(block.params)


def weigh_loops(blocks: dict[str, Block]) -> None:
    """The back end's blocks are in reverse postorder, so an edge backwards closes a loop."""
    rank = {name: i for i, name in enumerate(blocks)}
    for header, block in blocks.items():
        pending = [pred for pred in block.preds if rank[pred] >= rank[header]]
        loop = {header} if pending else set()
        while pending:
            name = pending.pop()
            if rank[name] < rank[header]:
                raise Unsupported("an irreducible loop")
            if name not in loop:
                loop.add(name)
                pending += blocks[name].preds
        for name in loop:
            blocks[name].weight = min(10 * blocks[name].weight, 10**DEEPEST_LOOP)


def price(function: Function, result: str) -> Counter[str]:
    """The cost of each kind of thing in `result`, which is the function as it was allocated."""
    blocks = function.blocks
    costs: Counter[str] = Counter()
    block_weight = edge_weight = 1
    for line in result.splitlines():
        if label := EDGE.match(line):
            block_weight = blocks[label[1]].weight
        elif edit := EDIT.match(line):
            weight = edge_weight if len(edit[1]) > len("  ") else block_weight
            costs[edit[2]] += weight * (MEMORY_COST if edit[2] in ("store", "reload") else 1)
        elif line.startswith("    result "):
            costs["save"] += SAVE_COST * len(line.partition(" saved ")[2].split())
        else:
            costs["memory operand"] += MEMORY_COST * block_weight * line.count("[slot(")
            for target, _ in EDGE.findall(line):
                edge_weight = min(block_weight, blocks[target].weight)
    return costs
