"""The source's variables, as gdb prints them: in a program written by hand, and in random ones."""

import json
import random
import re
import shutil
from collections import defaultdict
from pathlib import Path

from debugging import at_level, debug
from harness.process import Failure, Unavailable, attempt, run
from objects import object_of

HERE = Path(__file__).parent
LEVELS = ("-O0", "-O1", "-O2")


def verify(backend, program):
    tool = shutil.which("llvm-dwarfdump")
    if not tool:
        raise Unavailable("llvm-dwarfdump is not installed")
    result = attempt([tool, "--verify", "--quiet", program])
    if result.returncode:
        raise Failure(attempt([tool, "--verify", program]).stdout)
    readelf = attempt([backend.target.tool("readelf"), "--debug-dump=info,loc,Ranges", program])
    if readelf.returncode or readelf.stderr:
        raise Failure(readelf.stderr)


def link(backend, folder, text, *others):
    program = folder / "program"
    path = object_of(backend, folder, text)
    backend.target.link(["-no-pie", *others, path, "-lm"], program)
    program.with_suffix(".socket").unlink(missing_ok=True)
    return program


# ---- By hand ------------------------------------------------------------------------------------

ODD_NAME = r"a\"; .byte 1 # $x :y }\n"

# Each command, what it prints, and whether an optimised program may say <optimized out> instead.
SESSION = [
    ("print total", "0", False),
    ("print *node", "{key = 7, next = 0x.* <second>}", False),
    ("print node->next->key", "35", False),
    ("continue", None, False),
    ("print total", "7", False),
    ("print node->key", "35", False),
    ("up", None, False),
    ("print ratio", "2.5", False),
    ("print half", "0.25", False),
    ("print letter", "113 'q'", False),
    ("print done", "true", False),
    ("print shade", "green", False),
    ("print pair", "{x = 1, y = -3}", False),
    ("print squares", "{0, 1, 4}", False),
    ("print greeting", '0x.* "hello"', False),
    ("print i", "11", False),
    ("print count", "1", True),
    ("print first", "{key = 7, next = 0x.* <second>}", False),
    ("print bits", "{word = 1065353216, real = 1}", False),
    ("print sizeof(size)", "8", False),
    ("delete 1", None, False),
    ("continue", None, False),
    ("print x", "42", False),
    ("up", None, False),
    ("print i", "1", True),
    ("print sum", "42", False),
]


def gdb_prints_variables(backend, folder):
    """Its second stop is in a call that -O2 inlines. There are two variables named `i`."""
    text = (HERE / "programs" / "variables.ssa").read_text()
    for level in LEVELS if backend.target.native else ("-O0", "-O2"):
        program = link(at_level(backend, level), folder, text)
        verify(backend, program)
        steps = [step for step, _, _ in SESSION]
        said = debug(backend, program, ["break list.c:5", "break list.c:11"], steps)
        printed = re.findall(r"^\$\d+ = (.*)", said, re.MULTILINE)
        wanted = [
            f"{value}|<optimized out>" if may_go and level != "-O0" else value
            for _, value, may_go in SESSION
            if value
        ]
        if len(printed) != len(wanted) or not all(map(re.fullmatch, wanted, printed)):
            raise Failure(f"at {level}, gdb should print {wanted}:\n{said}")


SUM_OF_ARRAY = """dbgfile "sum.c"
dbgtype :int = signed "int" 4
export data $terms = { w 1 2 3 4 5 6 7 8, z 224 }
export function w $main(w %count) {
@start
	dbgvar %sum, :int "sum"
	dbgloc 1
	%sum =w copy 0
	%p =l copy $terms
	%size =l extuw %count
	%size =l mul %size, 256
	%end =l add %p, %size
@add
	dbgloc 2
	%term =w loadw %p
	%sum =w add %sum, %term
	%p =l add %p, 4
	%more =w cultl %p, %end
	jnz %more, @add, @done
@done
	dbgloc 3
	call $getpid()
	dbgloc 4
	%status =w sub %sum, 36
	ret %status
}
"""


def a_sum_outlives_its_vector_loop(backend, folder):
    program = link(at_level(backend, "-O2"), folder, SUM_OF_ARRAY)
    said = debug(backend, program, ["break sum.c:3"], ["print sum"])
    if "$1 = 36" not in said:
        raise Failure(f"gdb should print 36:\n{said}")


NEIGHBOURS = """dbgfile "pair.c"
dbgtype :long = signed "long" 8
dbgtype :pair = array :long 2
export function w $main(w %count) {
@start
	dbgvar at %first, :pair "pair"
	dbgloc 1
	%first =l alloc8 16
	%second =l add %first, 8
	storel 1, %first
	storel 2, %second
@again
	dbgloc 2
	%count =w sub %count, 1
	dbgloc 3
	storel 0, %first
	dbgloc 4
	storel 0, %second
	dbgloc 5
	jnz %count, @again, @done
@done
	ret 0
}
"""


def stores_keep_their_lines(backend, folder):
    """Line 2 could wait until the end of the loop, and one instruction could do lines 3 and 4."""
    program = link(at_level(backend, "-O0"), folder, NEIGHBOURS)
    said = debug(backend, program, ["break 2", "break 4"], ["print pair", "continue", "print pair"])
    wanted = ["{1, 2}", "{0, 2}"]
    if re.findall(r"^\$\d+ = (.*)", said, re.MULTILINE) != wanted:
        raise Failure(f"gdb should print {wanted}:\n{said}")


def names_stay_text(backend, folder):
    program = link(
        backend,
        folder,
        f'dbgfile "a.c"\ndbgtype :t = signed "{ODD_NAME}" 4\n'
        f'data $"a;b" = {{ w 1 }}\ndbgvar $"a;b", :t "{ODD_NAME}"\n'
        f'export function w $main(w %n) {{\n@start\ndbgparam %n, :t "{ODD_NAME}"\n'
        'dbgloc 1\nstorew %n, $"a;b"\nret 0\n}\n',
    )
    verify(backend, program)
    said = run([backend.target.tool("readelf"), "--debug-dump=info", program])
    if len(re.findall(r'DW_AT_name +: a"; \.byte 1 # \$x :y }', said)) != 3:
        raise Failure(f"the names have changed:\n{said}")


# ---- Random programs ----------------------------------------------------------------------------

TYPES = """dbgfile "random.c"
dbgtype :w = unsigned "w" 4
dbgtype :l = unsigned "l" 8
dbgtype :s = float "s" 4
dbgtype :d = float "d" 8
dbgtype :b = unsigned "b" 1
""" + "".join(f"dbgtype :w{count} = array :w {count}\n" for count in range(1, 9))
MOST_SINGLES = 12  # variables of a function that are assigned once
FUNCTION = re.compile(r"^([^\n]*\bfunction [^\n]*\{\n)(.*?)^\}", re.MULTILINE | re.DOTALL)
ASSIGNMENT = re.compile(r"^\t%(\S+) =(\S+) (.*)", re.MULTILINE)
ENDS = re.compile(r"\t(jmp|jnz|ret|hlt|switch|tail|goto|invoke)\b|.*@")
COPIES = re.compile(r"\tblit |\$mem")
NO_SPECULATION = "--disable=hoist,if-convert"


def declarations(head, body, chance):
    """A name starts with v for a temporary, m for a slot, and e for one that a callee may write."""
    types = defaultdict(list)
    for kind, name in re.findall(r"([:\w]+) %([\w.]+)", head):
        types[name] += [kind] * 2
    slots = {}
    for name, kind, rest in ASSIGNMENT.findall(body):
        types[name].append(kind)
        if size := re.fullmatch(r"alloc\d+ ([1-9]\d*)", rest):
            slots[name] = int(size[1])
    singles = [name for name, kinds in types.items() if len(kinds) == 1 and name not in slots]
    left_out = set(chance.sample(singles, max(len(singles) - MOST_SINGLES, 0)))
    for number, (name, kinds) in enumerate(types.items()):
        if name in slots and len(kinds) == 1:
            uses = re.findall(rf"^.*%{re.escape(name)}(?![\w.]).*", body, re.MULTILINE)
            is_private = all(re.search(rf"alloc|(load\w*|store\w .*,) %{name}$", u) for u in uses)
            kind = f"w{min(slots[name] // 4, 8)}" if slots[name] >= 4 else "b"
            yield f'\tdbgvar at %{name}, :{kind} "{"m" if is_private else "e"}{number}"\n'
        elif name not in left_out:
            is_word = {"w", "sb", "ub", "sh", "uh"} & set(kinds)
            kind = "w" if is_word else kinds[0] if kinds[0] in ("s", "d") else "l"
            yield f'\tdbgvar %{name}, :{kind} "v{number}"\n'


class Described:
    """A program in which each instruction has its own line, and many temporaries have names."""

    def __init__(self, text, seed):
        self.text = re.sub(r"^\t?dbg.*\n", "", text, flags=re.MULTILINE)
        self.seed = seed
        self.instructions = {}  # by line

    def write(self, *, named=True, lines=None):
        """With `lines`, only those are given: before their instructions, and after them too."""
        chance = random.Random(self.seed)
        self.instructions = {}

        def rewrite(function):
            label, *rest = function[2].splitlines(keepends=True)
            out = [function[1], label]
            out += declarations(function[1], function[2], chance) if named else []
            for text in rest:
                line = len(self.instructions) + 1
                self.instructions[line] = text
                is_given = text[0] == "\t" and " phi " not in text
                row = f"\tdbgloc {line}\n" if is_given and (lines is None or line in lines) else ""
                out += [row, text, row if lines is not None and not ENDS.match(text) else ""]
            self.instructions[len(self.instructions) + 1] = "@"
            return "".join(out) + "}"

        return TYPES + FUNCTION.sub(rewrite, self.text)


def agrees(shown, truth):
    """Both are bytes in hexadecimal, with ? for what is not known."""
    return all(x == y or "?" in (x, y) for x, y in zip(shown, truth, strict=False))


def is_true(seen, visits):
    return any(all(agrees(text, at[name]) for name, text in seen.items()) for at in visits)


def find_truth(described, lines, oracle, folder):
    """By line, the variables at each visit."""
    source = folder / "truth.ssa"
    text = described.write(lines=lines)
    source.write_text(text)
    visits = defaultdict(list)
    for row in set(re.findall(r"^@(.*)", run([oracle.tool, "watch", source]), re.MULTILINE)):
        line, *values = row.split()
        visits[int(line)].append(dict(value.split("=") for value in values))
    return visits


def stop_at_random(backend, program, seed, count):
    listing = run([backend.target.tool("objdump"), "-d", "--no-show-raw-insn", program])
    functions = re.findall(r"^\w+ <p\d+\.f\d+>:\n(.*?)\n\n", listing + "\n", re.M | re.S)
    addresses = [int(at, 16) for at in re.findall(r"^ +(\w+):", "\n".join(functions), re.M)]
    chosen = program.with_suffix(".stops")
    sample = random.Random(seed).sample(addresses, min(count, len(addresses)))
    chosen.write_text(" ".join(map(str, sample)))
    script = [f"source {HERE / 'variables_gdb.py'}", f"python watch({str(chosen)!r})"]
    said = debug(backend, program, ["tbreak main"], script)
    if "exited normally" not in said or "Error" in said or "Exception" in said:
        raise Failure(f"gdb failed:\n{said[-2000:]}")
    return [json.loads(row) for row in re.findall(r"^@(.*)", said, re.MULTILINE)]


def check_values(oracle, seed, level, count, backend, folder):
    """At each stop, all that gdb shows of a frame must be so at one visit of its line. Memory
    that a copy or a callee is in the middle of changing is left out."""
    described = Described(oracle.ask("print", [seed]), seed)
    backend = at_level(backend, level)
    program = link(backend, folder, described.write())
    verify(backend, program)
    stops = stop_at_random(backend, program, seed, count)
    visits = find_truth(described, {line for _, _, line, _ in stops}, oracle, folder)
    shown = 0
    for address, depth, line, variables in stops:
        instruction = described.instructions.get(line, "")
        changing = "em" if COPIES.search(instruction) else "e" if depth else ""
        seen = {name: text for name, text in variables.items() if name[0] not in changing}
        known = {name: text for name, text in seen.items() if text.strip("?")}
        shown += len(known)
        # The last line of a block is also given to a shared return, and to the next block's phis.
        is_shared = level == "-O0" and described.instructions.get(line + 1, "@")[0] == "@"
        if not known or not visits[line] or is_shared:
            continue
        for name in seen.keys() - known.keys() if level == "-O0" else ():
            if all(at[name].strip("?") for at in visits[line]):
                raise Failure(f"at {address:#x} in line {line}, {name} is missing")
        if is_true(known, visits[line]):
            continue
        may_run_early = level != "-O0" and NO_SPECULATION not in backend.options
        if not (may_run_early and is_true_earlier(described, line, known, oracle, folder)):
            raise Failure(
                f"at {address:#x}, frame {depth}, line {line}: {instruction}"
                f"gdb shows {known}, but they are as in\n{visits[line][:3]}"
            )
    if stops and not shown:
        raise Failure("gdb shows no value at all")


def is_true_earlier(described, line, known, oracle, folder):
    """An instruction that is moved above a branch may run when its line does not."""
    texts = described.instructions
    branches = {at for at, text in texts.items() if text.startswith(("\tjnz", "\tjmp"))}
    visits = find_truth(described, branches, oracle, folder)
    names = find_truth(described, {line}, oracle, folder)[line][0].keys()
    return is_true(known, [at for some in visits.values() for at in some if at.keys() == names])


def check_same_code(oracle, seeds, backend, folder):
    described = Described(oracle.ask("print", seeds), seeds[0])
    for level in LEVELS[1:]:
        codes = []
        for named in (False, True):
            path = object_of(at_level(backend, level), folder, described.write(named=named))
            listing = run([backend.target.tool("objdump"), "-r", "-s", "-j.text", path])
            codes.append(re.sub(r"\.L\S+", "", listing))
        if codes[0] != codes[1]:
            raise Failure(f"at {level}, variables change the code")


CHECKS = [
    gdb_prints_variables,
    a_sum_outlives_its_vector_loop,
    stores_keep_their_lines,
    names_stay_text,
]
