"""Checks of source lines and inlined calls, as debuggers and crash reporters read them."""

import re
import shutil
import subprocess
import time
from dataclasses import replace
from pathlib import Path

from harness.process import Failure, Inapplicable, Unavailable, attempt, run
from objects import object_of, readelf

INLINED = """
dbgfile "lib.c"
function w $square(w %x) {
@start
    dbgloc 2, 7
    %y =w mul %x, %x
    ret %y
}
function w $noted(w %x) {
@start
    dbgloc 5
    %y =w call $square(w %x)
    dbgloc 6
    call $note(w %y)
    ret %y
}
function w $goes_on(w %x) {
@start
    dbgloc 9
    %y =w mul %x, 37
    %y =w xor %y, 185
    ret %y
}
dbgfile "main.c"
export section ".text.dropped" function w $dropped(w %x) {
@start
    dbgloc 12
    %y =w call $noted(w %x)
    %y =w add %y, %x
    ret %y
}
export section ".text.entry" function w $entry(w %x) {
@start
    dbgloc 20
    %i =w copy 0
@unrolled
    dbgloc 21, 3
    %x =w call $noted(w %x)
    dbgloc 22
    %i =w add %i, 1
    %more =w csltw %i, 3
    jnz %more, @unrolled, @rotated
@rotated
    dbgloc 23
    %more =w call $goes_on(w %x)
    dbgloc 24
    jnz %more, @body, @end
@body
    dbgloc 25
    %x =w add %x, 2
    jmp @rotated
@end
    dbgloc 26
    ret %x
}
"""

DRIVER = "int entry(int);\nvoid note(int x) {}\nint main() { return entry(1) != 5; }\n"


def at_level(backend, *options):
    return replace(backend, options=(*backend.options, *options))


def link_inlined(backend, folder):
    driver = folder / "driver.c"
    driver.write_text(DRIVER)
    path = object_of(at_level(backend, "-O2"), folder, INLINED)
    readelf("--debug-dump=info,Ranges,aranges,decodedline", path)
    backend.target.link(["-static", "-Wl,--gc-sections", driver, path], folder / "program")
    return folder / "program"


def instructions(backend, path, function):
    """The address and the text of each."""
    listing = run(
        [backend.target.tool("objdump"), f"--disassemble={function}", "--no-show-raw-insn", path]
    )
    return [(int(at, 16), text) for at, text in re.findall(r"^ +(\w+):\t(.*)", listing, re.M)]


def frames_at(backend, path, address):
    """Each frame's function, file and line, from the innermost."""
    found = run([backend.target.tool("addr2line"), "-fips", "-e", path, hex(address)])
    return " ".join(":".join(frame) for frame in re.findall(r"(\w+) at (\S+):(\d+)", found))


def inlined_calls_have_frames(backend, folder):
    program = link_inlined(backend, folder)
    code = instructions(backend, program, "entry")
    notes = [frames_at(backend, program, at) for at, text in code if "<note>" in text]
    if notes != 3 * ["noted:lib.c:6 entry:main.c:21"]:
        raise Failure(f"wrong frames at the calls: {notes}")
    products = [frames_at(backend, program, at) for at, text in code if "mul" in text]
    if products[:3] != 3 * ["square:lib.c:2 noted:lib.c:5 entry:main.c:21"]:
        raise Failure(f"wrong frames at the products: {products}")


def debug(backend, program, before, after):
    """What gdb prints for some commands before the program starts, and some once it has stopped."""
    native = backend.target.native
    debugger = shutil.which("gdb" if native else "gdb-multiarch")
    if not debugger:
        raise Unavailable("it needs a gdb for the target")
    socket = program.with_suffix(".socket")
    start = ["run"] if native else [f"target remote {socket}", "continue"]
    command = [debugger, "-nx", "-batch", *(f"-ex={step}" for step in before + start + after)]
    if native:
        result = attempt([*command, program])
    else:
        emulate = [*backend.target.launcher(), "-g", socket, program]
        with subprocess.Popen(emulate, stderr=subprocess.DEVNULL) as emulator:
            while not socket.exists() and emulator.poll() is None:
                time.sleep(0.01)
            result = attempt([*command, program])
            emulator.kill()
    if "ptrace" in result.stderr:
        raise Unavailable("gdb may not trace programs here")
    return result.stdout + result.stderr


def gdb_stops_in_every_copy(backend, folder):
    """The first loop is unrolled. The second is rotated, and its test runs three times."""
    program = link_inlined(backend, folder)
    said = debug(backend, program, ["break square", "break goes_on"], ["backtrace", "continue"] * 6)
    frames = re.findall(r"^#\d .*?(\w+) \(\)(?: at (\S+))?", said, re.MULTILINE)
    square = [("square", "lib.c:2"), ("noted", "lib.c:5"), ("entry", "main.c:21"), ("main", "")]
    goes_on = [("goes_on", "lib.c:9"), ("entry", "main.c:23"), ("main", "")]
    if frames != 3 * square + 3 * goes_on or "exited normally" not in said:
        raise Failure(f"wrong stops:\n{said}")


def lines_never_change_code(backend, folder):
    def code(text):
        path = object_of(at_level(backend, "-O2"), folder, text)
        return [re.sub("<.*", "", text) for _, text in instructions(backend, path, "entry")]

    bare = re.sub(r".*dbg(loc|file).*\n", "", INLINED)
    everywhere = re.sub(r"\n(?=    )", "\n    dbgloc 77\n    dbgloc 78\n", INLINED)
    if not code(bare) or not code(bare) == code(INLINED) == code(everywhere):
        raise Failure(f"the code differs:\n{code(bare)}\n{code(everywhere)}")


FAULTS = """
dbgfile "<unknown>"
dbgfile "faults.c"
export function w $faults(l %p, w %n) {
@start
    dbgloc 3, 1
    dbgloc 3, 4
    %x =w loadw %p
    dbgloc 4, 1
    %y =w add %n, %x
    dbgloc 5, 1
    dbgloc 5, 8
    jnz %y, @passed, @failed
@failed
    dbgloc 5, 20
    call $fail(l %p, w 5)
    hlt
@passed
    dbgloc 6, 1
    dbgloc 6, 2
    call $first(w %y)
    jnz %n, @out, @last
@last
    call $second(w 1)
@out
    dbgloc 7, 1
    ret %y
}
"""


def line_rows(path):
    """Each row's address, line and column, and whether DW_LNS_copy made it."""
    rows, address, line, column = [], 0, 1, 0
    for step in readelf("--debug-dump=rawline", path).splitlines():
        if found := re.search(r"(?:Address|PC) (?:by .*?)?to (\w+)", step):
            address = int(found[1], 16)
        if found := re.search(r"Line by \S+ to (\d+)", step):
            line = int(found[1])
        if found := re.search(r"column to (\d+)", step):
            column = int(found[1])
        if "Special opcode" in step or "Copy" in step:
            rows.append((address, line, column, "Copy" in step))
    return rows


def faults_and_calls_keep_their_place(backend, folder):
    """A folded load, a cold block, and a block with no `dbgloc` of its own."""
    path, program = object_of(backend, folder, FAULTS), folder / "program"
    stubs = [f"--defsym={name}=faults" for name in ("fail", "first", "second")]
    run([backend.target.tool("ld"), "-efaults", *stubs, "-o", program, path])
    rows, code = line_rows(program), instructions(backend, program, "faults")

    def places(pattern, only_copies=False):
        return sorted(
            [row[1:3] for row in rows if row[0] <= at and (row[3] or not only_copies)][-1]
            for at, text in code
            if re.match(pattern, text)
        )

    call = r"(call|bl|jalr?)\s"
    found = places(r".*\(%rdi\)|ldr\s+w|lw\s"), places(call), places(call, only_copies=True)
    # What Hare's crash reporter prints with QBE. For RISC-V, as makes every row a copy.
    reported = (5, 20) if (backend.target.name, backend.form) == ("rv64", "asm") else (5, 8)
    if found != ([(3, 4)], [(5, 20), (6, 2), (6, 2)], [reported, (6, 2), (6, 2)]):
        raise Failure(f"wrong places: {found}")
    if not re.search(r"Version: +2\n", readelf("--debug-dump=aranges", program)):
        raise Failure("there is no index of addresses")


def weightless_code_is_not_multiplied(backend, folder):
    """Functions that hold only lines, or only counters: doubled at each level, and in a chain."""
    if not backend.target.native or backend.form != "obj":
        raise Inapplicable("it runs on the host's objects")

    def function(i, callee, copies):
        body = f" dbgloc {i + 1}\n %x =l call ${callee}(l %x)\n" * copies
        return f"function l $f{i}(l %x) {{\n@start\n dbgloc 1\n{body} ret %x\n}}\n"

    doubled = [function(i, f"f{i + 1}", 2 * (i < 40)) for i in range(41)]
    chain = [function(i, f"f{i + 1}", 1) for i in range(3000)]
    source, output = folder / "unit.ssa", folder / "unit.o"
    for functions in (doubled, chain):
        source.write_text('dbgfile "a.c"\nexport ' + "".join(functions))
        for options in (["-O1"], ["-O2"], ["-O2", "--profile-generate"]):
            run(at_level(backend, *options).command(source, output), timeout=20)
            if output.stat().st_size > 10 * source.stat().st_size + 100_000:
                raise Failure(f"{output.stat().st_size} bytes with {options}")


UNUSED = """
dbgfile "unused.c"
data $scale = { w 3 }
function w $scaled(w %x) {
@start
    dbgloc 1
    %scale =w loadw $scale
    %y =w mul %x, %scale
    ret %y
}
export function w $main() {
@start
    dbgloc 2
    ret 0
}
"""


def unused_functions_can_be_called(backend, folder):
    path = object_of(at_level(backend, "-O0"), folder, UNUSED)
    backend.target.link(["-static", path], folder / "program")
    said = debug(backend, folder / "program", ["break main"], ["print (int)scaled(14)"])
    if "= 42" not in said:
        raise Failure(f"wrong answer:\n{said}")


def folder_is_named(backend, folder):
    def named(*options):
        path = object_of(at_level(backend, *options), folder, UNUSED)
        return re.findall(
            r"DW_AT_comp_dir *: (?:\(\w+\) )?(.*)", readelf("--debug-dump=info", path)
        )

    current = [Path(name).resolve() for name in named()]
    given = named('--debug-dir=/a "b"'), named("--debug-dir=")
    if current != [Path.cwd()] or given != (['/a "b"'], []):
        raise Failure(f"wrong folders: {current} {given}")


CHECKS = [
    unused_functions_can_be_called,
    folder_is_named,
    inlined_calls_have_frames,
    gdb_stops_in_every_copy,
    lines_never_change_code,
    faults_and_calls_keep_their_place,
    weightless_code_is_not_multiplied,
]
