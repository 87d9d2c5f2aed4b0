"""Random programs in the language of examples/dynamic, and an interpreter for them.

A program is a dictionary from a function's name to its parameters and body. A pair is a tuple,
and nil is None.
"""

import operator
import random

LIMIT = 1 << 62
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
ROUNDS = 1100  # enough to be hot


class Failure(Exception):
    """An error at run time: its message, and the function in which it arose."""


def shown(value):
    if not isinstance(value, tuple):
        return "nil" if value is None else str(value)
    items = []
    while isinstance(value, tuple):
        items.append(shown(value[0]))
        value = value[1]
    return f"({' '.join(items)}{'' if value is None else f' . {value}'})"


def text_of(program):
    """Each function is one line."""

    def text(e):
        return f"({' '.join(map(text, e))})" if isinstance(e, list) else shown(e)

    return "".join(
        text(["define", [name, *params], body]) + "\n" for name, (params, body) in program.items()
    )


class Interpreter:
    def __init__(self, program):
        self.program, self.output = program, ""

    def primitive(self, function, head, x, y=None):
        if head == "print":
            self.output += shown(x) + "\n"
            return x
        if head == "cons":
            return (x, y)
        if head in ("car", "cdr"):
            if not isinstance(x, tuple):
                raise Failure("not a pair", function)
            return x[head == "cdr"]
        if head == "=":
            return 1 if x is y or (isinstance(x, int) and x == y) else None
        if not (isinstance(x, int) and isinstance(y, int)):
            raise Failure("not an integer", function)
        if head == "<":
            return 1 if x < y else None
        result = ARITHMETIC[head](x, y)
        if not -LIMIT <= result < LIMIT:
            raise Failure("integer overflow", function)
        return result

    def evaluate(self, function, e, variables):
        while isinstance(e, list):
            head, *rest = e
            if head == "if":
                e = rest[2 if self.evaluate(function, rest[0], variables) is None else 1]
            elif head == "let":
                variables = variables | {rest[0]: self.evaluate(function, rest[1], variables)}
                e = rest[2]
            else:
                values = [self.evaluate(function, operand, variables) for operand in rest]
                if head not in self.program:
                    return self.primitive(function, head, *values)
                function, (params, e) = head, self.program[head]
                variables = dict(zip(params, values, strict=True))
        return variables[e] if isinstance(e, str) else e


class Generator:
    """A name's first letter is its type: `i` for an integer, `p` for a pair of one and anything."""

    def __init__(self, seed):
        self.random, self.program = random.Random(seed), {}
        self.wrong_types = 0.05 * (seed % 2)  # their share of the expressions

    def expression(self, kind, names, depth):
        choice = self.random.choice
        if self.random.random() < self.wrong_types:
            kind = "i" if kind == "p" else "p"

        def sub(kind=kind, names=names):
            return self.expression(kind, names, depth - 1)

        if depth <= 0:
            variables = [name for name in names if name[0] == kind]
            constant = self.random.randint(-9, 9)
            return choice([*variables * 3, constant if kind == "i" else ["cons", constant, None]])
        form = choice(["if", "let", "call", "plain", "plain", "leaf"])
        callees = [name for name in self.program if name[0] == kind]
        if form == "leaf":
            return self.expression(kind, names, 0)
        if form == "if":
            tests = [["<", "i", "i"], ["=", "i", "i"], ["=", "p", "p"], ["cdr", "p"]]
            head, *kinds = choice(tests)
            return ["if", [head, *map(sub, kinds)], sub(), sub()]
        if form == "let":
            name = choice("ip") + choice("abc")
            return ["let", name, sub(name[0]), sub(kind, [*names, name])]
        if form == "call" and callees:
            return self.call(choice(callees), names, depth - 1)
        if kind == "p":
            return ["cons", sub("i"), sub(choice("ip"))]
        head = choice(["car", "car", "+", "-", "*"])
        return [head, sub("p")] if head == "car" else [head, sub(), sub()]

    def call(self, callee, names, depth):
        params, _ = self.program[callee]
        return [callee, *(self.expression(param[0], names, depth) for param in params)]

    def generate(self):
        for number in range(4):
            params = [self.random.choice("ip") + c for c in "uvwxyz"[: self.random.randint(0, 6)]]
            kind = self.random.choice("ip")
            self.program[f"{kind}{number}"] = params, self.expression(kind, params, 3)
        results = None
        for name in self.program:
            results = ["cons", self.call(name, ["in", "pl"], 1), results]
        again = ["loop", ["+", "in", 1], ["let", "pr", ["print", results], ["cons", "in", "in"]]]
        self.program["loop"] = ["in", "pl"], ["if", ["<", "in", ROUNDS], again, "pl"]
        self.program["main"] = [], ["loop", 0, ["cons", 0, None]]
        return self.program
