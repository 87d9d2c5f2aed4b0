"""Checks of the assembly and ELF writers, against as, readelf, both linkers and gdb."""

import re
import shutil
from dataclasses import replace

from harness.process import Failure, Inapplicable, Unavailable, attempt, expect_output, run

DATA = r"""
export data $numbers = { b -60 255, h 65537, w -1, l -2, s s_1.5, d d_-0, z 3, z 0, z 200, b 1 }
data $text = align 1 { b "tab\t quote\" slash\\ \0011 \x4142 é ; # /* */", b 0 }
data $.Lprivate = align 128 { l $numbers + 8, l $text + -1, l $elsewhere }
export data $pointers = { l $.Lprivate + 8, l $zeros }
export data $empty = { }
data $zeros = align 32 { z 1000 }
common data $merged = align 16 { z 24 }
export thread data $counter = align 4 { w 7 }
export thread data $scratch = { z 64 }
export section ".tbss" "awT" data $by_section = { w 0 }
export section ".bss.x" data $in_bss = { w 0, b "\0" }
export section ".data.x" data $in_data = { w 0 }
export section ".database" data $not_data = { w 1 }
export section ".rodata.x" data $constant = { w 2 }
export section ".data.y" "a" data $still_writable = { w 3 }
export section ".init_array" data $first = { l $elsewhere }
export section ".fini_array.00101" data $last = { l $elsewhere }
export section ".note.x" data $note = { w 0 0 0 }
export section "odd, \"name\"" "awR" data $kept = { w 4 }
"""

CODE = r"""
dbgfile "one.c"
function d $scale(d %x, w %n) {
@start
    dbgloc 3, 5
    %slot =l alloc16 4000
    call $observe(l %slot)
    dbgloc 400
    %y =d mul %x, d_1.1
    jnz %n, @more, @done
@more
    dbgloc 2, 1
    %y =d call $scale(d %y, w 0)
    call $observe(l $scale)
@done
    ret %y
}
dbgfile "dir/two \"2\".c"
export section ".text.entry" "ax" function d $entry(d %x, l %size) {
@start
    dbgloc 7
    %room =l alloc8 %size
    call $observe(l %room)
    dbgloc 8
    %y =d call $scale(d %x, w 1)
    %z =d add %y, d_0.3
    ret %z
}
"""


def object_of(backend, folder, text, name="unit"):
    """Compile IL to an object file, through as if the form is assembly."""
    if backend.form == "run":
        raise Inapplicable("it needs a file")
    source = folder / f"{name}.ssa"
    source.write_text(text)
    [output] = backend.compile([source], folder)
    if backend.form == "obj":
        return output
    return backend.target.assemble(output, folder / f"{name}.as.o")


def both_objects(backend, folder, text):
    if backend.form != "obj":
        raise Inapplicable("it runs with the form obj")
    return [object_of(replace(backend, form=form), folder, text) for form in ("asm", "obj")]


def expect_same(what, assembled, direct):
    if not direct or assembled != direct:
        raise Failure(f"{what} differ:\nas:    {assembled}\nphial: {direct}")


def readelf(*arguments):
    result = attempt(["readelf", "--wide", *arguments])
    if result.returncode or result.stderr:
        raise Failure(f"readelf complains: {result.stderr}")
    return result.stdout


def sections(path):
    """Each section that has contents of the user's: its name, type, size, flags and alignment."""
    row = r"\] (.+?) +(\w+) +0{16} \w+ (\w+) (\w\w) +(\w*) +\d+ +\d+ +(\d+)\n"
    return sorted(
        found
        for found in re.findall(row, readelf("--sections", path))
        if int(found[2], 16) and not re.match("RELA|SYMTAB|STRTAB|RISCV", found[1])
    )


def symbols(path):
    """Each named symbol: its name, value, size, type and binding."""
    rows = re.findall(r"\d+: (\w+) +(\w+) (\w+) +(\w+) +DEFAULT +\w+ (.+)", readelf("-s", path))
    return sorted((r[4], *r[:4]) for r in rows if r[2] != "SECTION" and r[4][0] != "$")


def data_agrees_with_as(backend, folder):
    paths = both_objects(backend, folder, DATA)
    expect_same("sections", *map(sections, paths))
    # For RISC-V, as keeps the private names that relocations use.
    public = [row for row in symbols(paths[0]) if not row[0].startswith(".L")]
    expect_same("symbols", public, symbols(paths[1]))
    images = []
    for path in paths:
        linked = path.with_suffix(".linked")
        run([backend.target.tool("ld"), "-e0", "--defsym=elsewhere=0x1234", "-o", linked, path])
        images.append([readelf("-x", n, linked) for n in (".data", ".tdata", ".init_array")])
    expect_same("contents", *images)


def frames_and_lines(path):
    """Unwind rules and source lines in order, without addresses, which depend on the encoder."""
    frames = readelf("--debug-dump=frames-interp", path)
    rules = [row.split() for row in re.findall(r"^[0-9a-f]{16} (.*)", frames, re.MULTILINE)]
    lines = readelf("--debug-dump=decodedline", path)
    return rules, re.findall(r"(\S+\.c) +(\d+) ", lines)


def debug_data_agrees_with_as(backend, folder):
    assembled, direct = (frames_and_lines(path) for path in both_objects(backend, folder, CODE))
    expect_same("unwind rules", assembled[0], direct[0])
    expect_same("source lines", *([line for _, line in rows] for rows in (assembled[1], direct[1])))


PLAIN_NAMES = [
    "rax",
    "x0",
    "sp",
    "a0",
    "zero",
    ".",
    ".L_3_1",
    ".L1_4_0",
    ".Lbb1",
    ".sizeof.x",
    "a$b",
]
ODD_NAMES = ["%rax", "a,b", "f@plt", "a;b", "a#b", r"a\"b", r"a\\b", "a b", "1f", "a/*b", "é", "(x"]
NAMES = PLAIN_NAMES + [f'"{name}"' for name in ODD_NAMES]


def names_stay_text(backend, folder):
    check_names(NAMES, backend, folder)


def check_names(names, backend, folder):
    """Each name is defined in one unit and used in another, and again as a local one."""

    def definitions(linkage):
        return "".join(
            f"{linkage} function w ${name}() {{\n@start\n ret {number}\n}}\n"
            for number, name in enumerate(names)
        )

    main = "export data $table = { " + ", ".join(f"l ${name}" for name in names) + " }\n"
    main += "export function w $main() {\n@start\n"
    for number, name in enumerate(names):
        main += f" %n =w call ${name}()\n %at =l add $table, {8 * number}\n %f =l loadl %at\n"
        main += f" %m =w call %f()\n %same =w ceql %f, ${name}\n"
        main += " call $printf(l $.data, ..., w %n, w %m, w %same)\n"
    main += ' ret 0\n}\ndata $.data = { b "%d %d %d\\n", b 0 }\n'
    expected = "".join(f"{number} {number} 1\n" for number in range(len(names)))
    for units in ([main, definitions("export")], [main + definitions("")]):
        objects = [object_of(backend, folder, text, f"u{i}") for i, text in enumerate(units)]
        if re.search(r"^ +w ", run([backend.target.tool("nm"), objects[0]]), re.MULTILINE):
            raise Failure("a reference became weak")
        expect_output(backend.link(objects, folder), expected)


LIBRARY = r"""
export data $total = { w 40 }
export thread data $mine = { w 5 }
data $.Lstep = { w 2 }
export function w $bump() {
@start
    %step =w loadw $.Lstep
    %old =w loadw extern $total
    %new =w add %old, %step
    storew %new, extern $total
    %own =w loadw extern thread $mine
    ret %own
}
"""

CLIENT = r"""
data $format = { b "%d %d %d %d %g\n", b 0 }
thread data $local = { w 9 }
data $.Lstarted = { w 0 }
section ".init_array" data $.Linit = { l $start }
section ".text.start" function $start() {
@start
    storew 1, $.Lstarted
    ret
}
export section ".text.unused" function $unused() {
@start
    call $defined_nowhere(d d_1.1)
    ret
}
export function w $main() {
@start
    %own =w call $bump()
    %total =w loadw $total
    %local =w loadw thread $local
    %started =w loadw $.Lstarted
    storel $printf, $printer
    %print =l loadl $printer
    call %print(l $format, ..., w %own, w %total, w %local, w %started, d d_1.1)
    ret 0
}
export data $printer = { l 0 }
"""


def check_linker(linker, backend, folder):
    program = shutil.which(f"ld.{linker}" if linker == "lld" else backend.target.tool("ld"))
    if not program:
        raise Unavailable(f"{linker} is not installed")
    (folder / "ld").symlink_to(program)
    options = [f"-B{folder}", "-Wl,--fatal-warnings,--gc-sections,-z,text"]
    library = object_of(backend, folder, LIBRARY, "library")
    client = object_of(backend, folder, CLIENT, "client")
    shared = folder / "library.so"
    if linker == "lld" and backend.target.name == "rv64":
        # Before version 15, lld refuses RISC-V's C library. So it links all but the start-up code.
        command = [*options, "-shared", "-nostdlib", "-Wl,--defsym=defined_nowhere=0", client]
        run([backend.target.tool("gcc"), "-o", shared, *command, library])
        expect_output(backend.link([shared], folder), "5 42 9 1 1.1\n")
        return
    backend.target.link([*options, "-shared", library], shared)
    for inputs in (["-pie", shared], ["-no-pie", shared], ["-static", library]):
        command = backend.link([*options, client, *inputs], folder)
        expect_output(command, "5 42 9 1 1.1\n")
        if re.search(r"GNU_STACK.* RWE ", readelf("--segments", folder / "program")):
            raise Failure("the stack is executable")


def links_with_gnu_ld(backend, folder):
    check_linker("bfd", backend, folder)


def links_with_lld(backend, folder):
    check_linker("lld", backend, folder)


def many_sections(backend, folder):
    if backend.form != "obj" or not backend.target.native:
        raise Inapplicable("it runs on the host's objects")
    count = 66000
    text = "".join(f'section ".data.{i}" data $d{i} = {{ l $d{i + 1} }}\n' for i in range(count))
    text += f'export section ".data.end" data $d{count} = {{ l 0 }}\n'
    text += """export section ".text.main" function w $main() {
        @start
            %at =l copy $d0
            %n =w copy -1
        @loop
            %at =l loadl %at
            %n =w add %n, 1
            %more =w cnel %at, 0
            jnz %more, @loop, @end
        @end
            call $printf(l $format, ..., w %n)
            ret 0
        }
        data $format = { b "%d", b 0 }
    """
    path = object_of(backend, folder, text)
    expect_output(backend.link([path], folder), str(count))


def huge_zeros_take_no_room(backend, folder):
    path = object_of(backend, folder, f"export data $huge = {{ z {1 << 39} }}\n")
    if path.stat().st_size > 4096 or int(sections(path)[0][2], 16) != 1 << 39:
        raise Failure(f"wrong size: {sections(path)}")


def mistakes_are_refused(backend, folder):
    source = folder / "unit.ssa"
    for text, cause in [
        ('section ".bss.x" data $x = { w 1 }', "only zeros"),
        ('section ".bss" function $x() {\n@start\n ret\n}', "only zeros"),
        ('section "s" "aq" data $x = { w 1 }', "section flag"),
        ('thread section ".data" data $x = { w 1 }', "thread-local"),
    ]:
        source.write_text(f"export {text}\n")
        result = attempt(backend.command(source, folder / "output"))
        if result.returncode != 1 or not re.search(rf":1:\d+: error: .*{cause}", result.stderr):
            raise Failure(f"{text}\ngave {result.returncode}: {result.stderr}")


def gdb_steps_and_unwinds(backend, folder):
    if not backend.target.native:
        raise Inapplicable("it runs on the host")
    if not shutil.which("gdb"):
        raise Unavailable("gdb is not installed")
    driver = folder / "driver.c"
    driver.write_text(
        "double entry(double, long);\nvoid observe(void *p) {}\nint main() { entry(1, 99); }\n"
    )
    path = object_of(replace(backend, options=("-O0",)), folder, CODE)
    command = backend.link([driver, path], folder)
    steps = ["break one.c:400", "run", "backtrace", "next", "backtrace"]
    result = attempt(["gdb", "-nx", "-batch", *(f"-ex={step}" for step in steps), *command])
    if "ptrace" in result.stderr:
        raise Unavailable("gdb may not trace programs here")
    frames = re.findall(r"^#\d .*?(\w+) \(\)(?: at .*:(\d+))?", result.stdout, re.MULTILINE)
    callers = [("entry", "8"), ("main", "")]
    if frames != [("scale", "400"), *callers, ("scale", "2"), *callers]:
        raise Failure(f"wrong backtraces:\n{result.stdout}{result.stderr}")


WALKER = r"""
#include <stdio.h>
#include <unwind.h>
long level0(long);
static _Unwind_Reason_Code count(struct _Unwind_Context *context, void *depth) {
    return ++*(int *)depth, _URC_NO_REASON;
}
static int depth(void) {
    int depth = 0;
    _Unwind_Backtrace(count, &depth);
    return depth;
}
long innermost(long x) { return depth(); }
int main(void) { printf("%ld", level0(1) - innermost(1)); }
"""


def every_frame_unwinds(backend, folder):
    """Each level has another kind of frame, and an early exit that needs none."""
    kinds = [(n, "0", 0) for n in (8, 300, 5000, 70000)]
    kinds += [(8, "%x", 0), (70000, "%x", 12), (8, "0", 12), (8, "0", 9000)]
    units = []  # one for each, so that none is inlined
    for level, (size, dynamic, extra) in enumerate(kinds):
        callee = f"level{level + 1}" if level + 1 < len(kinds) else "innermost"
        text = f"""export function l $level{level}(l %x) {{
            @start
                %slot =l alloc8 {size}
                jnz %x, @work, @early
            @early
                ret 0
            @work
                %room =l {"copy %slot" if dynamic == "0" else "alloc8 %x"}
                %f =d sltof %x
                %depth =l call ${callee}(l %x, l %slot, l %room{", l 0" * extra})
                %one =l dtosi %f
                %depth =l mul %depth, %one
                ret %depth
            }}
        """
        units.append(text)
    walker = folder / "walker.c"
    walker.write_text(WALKER)
    paths = [object_of(backend, folder, text, f"unit{i}") for i, text in enumerate(units)]
    inputs = ["-fasynchronous-unwind-tables", walker, *paths]
    expect_output(backend.link(inputs, folder), str(len(kinds)))


PARTLY_LINKED = """
dbgfile "part.c"
function l $local(l %x) {
@start
    dbgloc 4
    %depth =l call $depth()
    %y =l add %x, %depth
    ret %y
}
export data $table = { l $local }
export function l $pick(w %n) {
@start
    dbgloc 9
"""
PARTLY_LINKED += "".join(
    f" %is =w ceqw %n, {n}\n jnz %is, @case{n}, @not{n}\n"
    f"@case{n}\n %x =l call $case_{n % 2}(l {n * n})\n ret %x\n@not{n}\n"
    for n in range(8)
)
PARTLY_LINKED += " ret 0\n}\n"

NEIGHBOUR = r"""
#include <stdio.h>
#include <unwind.h>
extern long (*table[])(long), pick(int);
long case_0(long x) { return x; }
long case_1(long x) { return -x; }
static _Unwind_Reason_Code count(struct _Unwind_Context *context, void *n) {
    return ++*(long *)n, _URC_NO_REASON;
}
long depth(void) {
    long n = 0;
    _Unwind_Backtrace(count, &n);
    return n;
}
int main(void) {
    long here = depth();
    printf("%ld %ld %ld", table[0](40) - here, pick(5), pick(6));
}
"""


def survives_partial_links(backend, folder):
    """After `ld -r`, calls before our code shrink on RISC-V, and frames follow ours at once."""
    source, other, both = folder / "other.c", folder / "other.o", folder / "both.o"
    source.write_text(NEIGHBOUR)
    run([backend.target.tool("gcc"), "-fasynchronous-unwind-tables", "-c", "-o", other, source])
    ours = object_of(backend, folder, PARTLY_LINKED)
    links = [[backend.target.tool("ld"), other, ours]]
    if shutil.which("ld.lld") and backend.target.name != "rv64":
        links.append(["ld.lld", ours, other])
    for link in links:
        run([*link, "-r", "-o", both])
        expect_output(backend.link(["-static", both], folder), "41 -25 36")
        [start] = [row[1] for row in symbols(folder / "program") if row[0] == "local"]
        line = run([backend.target.tool("addr2line"), "-s", "-e", folder / "program", start])
        if line != "part.c:4\n":
            raise Failure(f"$local starts at {line}")


def frames_end_aligned(backend, folder):
    for count in range(1, 4):
        text = "".join(f"export function $f{i}() {{\n@start\n ret\n}}\n" for i in range(count))
        path = object_of(backend, folder, text)
        [size] = [int(row[2], 16) for row in sections(path) if row[0] == ".eh_frame"]
        if size % 8:
            raise Failure(f".eh_frame has {size} bytes")


MIXED = """
export section ".text" data $first = align 4 { w 1 2 3 4 }
export function $f() {
@start
    ret
}
export section ".text" data $odd = align 1 { b 5 }
export section ".text" data $even = align 2 { h 6 }
export function $g() {
@start
    ret
}
export section ".table" "ax" data $alone = { l 7 }
"""


def data_among_code_is_marked(backend, folder):
    path = object_of(backend, folder, MIXED)
    rows = re.findall(r"\d+: (\w+) .* (\d+) (\S+)\n", readelf("-s", path))
    places = {name: (section, int(value, 16)) for value, section, name in rows}
    marks = sorted((s, int(value, 16), name[1]) for value, s, name in rows if name[0] == "$")
    kinds = "".join(
        [kind for section, at, kind in marks if (section, at) <= places[name]][-1]
        for name in ("first", "f", "odd", "even", "g", "alone")
        if marks
    )
    if kinds != ("" if backend.target.name == "amd64_sysv" else "dxddxd") or places["even"][1] % 2:
        raise Failure(f"wrong marks or places: {marks} {places}")


def control_flow_features_are_claimed(backend, folder):
    features = {"amd64_sysv": ["IBT, SHSTK"], "arm64": ["BTI"], "rv64": []}[backend.target.name]
    paths = [object_of(backend, folder, text, f"u{i}") for i, text in enumerate([CODE, LIBRARY])]
    for linker in filter(shutil.which, [backend.target.tool("ld"), "ld.lld"]):
        run([linker, "--fatal-warnings", "-shared", "-o", folder / "both.so", *paths])
        for path in (paths[0], folder / "both.so"):
            notes = readelf("--notes", path)
            if re.findall(r"feature: (.*)", notes) != features:
                raise Failure(f"wrong properties with {linker}: {notes}")


CHECKS = [
    survives_partial_links,
    frames_end_aligned,
    data_among_code_is_marked,
    control_flow_features_are_claimed,
    every_frame_unwinds,
    data_agrees_with_as,
    debug_data_agrees_with_as,
    names_stay_text,
    links_with_gnu_ld,
    links_with_lld,
    many_sections,
    huge_zeros_take_no_room,
    mistakes_are_refused,
    gdb_steps_and_unwinds,
]
