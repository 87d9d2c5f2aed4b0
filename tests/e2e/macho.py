"""Checks of Apple's targets alone: conventions, atoms, unwind tables and debug maps."""

import random
import re
import shutil
from dataclasses import replace
from pathlib import Path

import attributes
import collectors
import debugging
import frames
import landings
import objects
import variables
from harness.process import Failure, Inapplicable, Unavailable, attempt, expect_output, run
from objects import both_objects, expect_same, object_of

PROGRAMS = Path(__file__).parent / "programs"


def written(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


def expect_equal(what, found, expected):
    if found != expected:
        raise Failure(f"{what}: {found!r}, not {expected!r}")


# ---- The convention -----------------------------------------------------------------------------

NARROW = {"sb": 8, "ub": 8, "sh": 16, "uh": 16, "w": 32, "s": 32, "l": 64}


def stack_bytes(types):
    """What follows eight of each class, as arm64 packs it."""
    end = 0
    for size in (NARROW[each] // 8 for each in types):
        end = -(-end // size) * size + size
    return end


def tail_calling(seed):
    """$f passes its stack parameters on in another order and at other sizes. Returns IL that calls
    it, and the digest of the arguments that should arrive."""
    choose = random.Random(seed)
    own = choose.choices(list(NARROW), k=choose.randint(2, 9))
    passed = choose.choices(list(NARROW), k=choose.randint(2, len(own)))
    while stack_bytes(passed) > stack_bytes(own):
        passed.pop()
    values = [choose.randrange(1, 128) for _ in own]
    sources = [choose.randrange(len(own)) for _ in passed]

    def listed(types, names, filler):
        ahead = [f"{each} {filler(each, i)}" for each in "ld" for i in range(8)]
        return ", ".join([*ahead, *map(" ".join, zip(types, names, strict=True))])

    def parameters(types):
        return listed(types, [f"%p{i}" for i in range(len(types))], lambda t, i: f"%{t}{i}")

    def as_longs(types):
        operations = {"l": "copy", "s": "stosi", "w": "extsw"}
        return "".join(
            f"%v{i} =l {operations.get(t, f'ext{t}')} %p{i}\n" for i, t in enumerate(types)
        )

    il = f"noinline export function l $g{seed}({parameters(passed)}) {{\n@start\n{as_longs(passed)}"
    il += "%sum =l copy 0\n"
    il += "".join(f"%sum =l mul %sum, 128\n%sum =l add %sum, %v{i}\n" for i in range(len(passed)))
    il += "ret %sum\n}\n"
    il += f"noinline export function l $f{seed}({parameters(own)}) {{\n@start\n{as_longs(own)}"
    for i, (each, source) in enumerate(zip(passed, sources, strict=True)):
        il += f"%a{i} ={'s sltof' if each == 's' else 'l copy'} %v{source}\n"
    arguments = listed(passed, [f"%a{i}" for i in range(len(passed))], lambda t, i: f"%{t}{i}")
    il += f"tail $g{seed}({arguments})\n}}\n"
    given = [f"s_{n}" if each == "s" else str(n) for each, n in zip(own, values, strict=True)]
    call = f"%r =l call $f{seed}({listed(own, given, lambda _t, _i: 0)})\n"
    digest = sum(values[source] << 7 * i for i, source in enumerate(reversed(sources)))
    return il, call + "call $printf(l $format, ..., l %r)\n", f"{digest} "


def tail_calls_repack_the_stack(backend, folder):
    functions, calls, digests = zip(*map(tail_calling, range(60)), strict=True)
    il = "".join(functions) + 'data $format = { b "%ld ", b 0 }\n'
    il += f"export function w $main() {{\n@start\n{''.join(calls)}ret 0\n}}\n"
    for variant in frames.variants(backend, "-O0", "-O2"):
        expect_output(variant.build([written(folder, "tail.ssa", il)], folder), "".join(digests))


ALIGNED_IL = """type :pair = align 16 { d 2 }
data $pair = align 16 { d d_2 d_3 }
export function w $main() {\n@start\ncall $show(w 0, ..., l 1, :pair $pair, l 4)\nret 0\n}
"""
ALIGNED_C = """#include <stdarg.h>
#include <stdio.h>
struct pair { _Alignas(16) double a; double b; };
void show(int unused, ...) {
    va_list list;
    va_start(list, unused);
    long first = va_arg(list, long);
    struct pair pair = va_arg(list, struct pair);
    printf("%ld %g %g %ld", first, pair.a, pair.b, va_arg(list, long));
}
"""


def va_arg_finds_aligned_floats(backend, folder):
    """The random signatures leave these out, since on arm64 clang's own callers misplace them."""
    source = written(folder, "aligned.ssa", ALIGNED_IL)
    expect_output(
        backend.build([source], folder, [written(folder, "show.c", ALIGNED_C)]), "1 2 3 4"
    )


def reserved_registers_are_left_alone(backend, folder):
    """x18 is the system's, and x29 always leads to a frame record."""
    if backend.target.machine != "aarch64":
        raise Inapplicable("it is for arm64")
    crowded = replace(backend, options=(*backend.options, "--omit-frame-pointer"))
    code = run(["llvm-objdump", "-d", object_of(crowded, folder, frames.crashing_leaf(40))])
    used = set(re.findall(r"\b[wx](\d+)\b", code))
    expect_equal("of x17, x18, x28 and x29", used & {"17", "18", "28", "29"}, {"17", "28"})


CHAIN_C = """#include <stdio.h>
long f0(long);
static void **outermost;
long crash(long x) {
    int count = 0;
    for (void **record = __builtin_frame_address(0); record != outermost; record = *record)
        count++;
    return printf("%d", count);
}
int main(void) { outermost = __builtin_frame_address(0); f0(1); }
"""


def frame_records_make_a_chain(backend, folder):
    """The system's backtraces follow it. On arm64, no option leaves a record out."""
    il, names = frames.chain_of(frames.SHAPES, "")
    linked = [written(folder, "chain.c", CHAIN_C)]
    omitting = " --omit-frame-pointer" * (backend.target.machine == "aarch64")
    [variant] = frames.variants(backend, frames.APART + omitting)
    command = variant.build([written(folder, "chain.ssa", il)], folder, linked)
    expect_output(command, str(len(names) + 1))


THREADS_IL = """
export thread data $ours = { l 5, l 6 }
thread common data $shared = { z 8 }
thread data $.Lhidden = align 32 { z 8 }
export function d $mix(l %a, d %x) {
@start
    %y =d mul %x, %x
    %b =l mul %a, 3
    %at =l add thread $ours, 8
    %u =l loadl %at
    %v =l loadl extern thread $theirs
    %w =l loadl thread $.Lhidden
    storel %a, thread $.Lhidden
    storel %b, thread $shared
    %sum =l add %u, %v
    %sum =l add %sum, %w
    %sum =l add %sum, %b
    %z =d sltof %sum
    %z =d add %z, %y
    ret %z
}
"""
THREADS_C = """#include <pthread.h>
#include <stdio.h>
extern __thread long ours[2], shared;
__thread long theirs = 100;
double mix(long, double);
static void *show(void *unused) {
    printf("%g ", mix(1, 0.5));
    ours[1] = 1000, theirs = 0;
    printf("%g ", mix(2, 0));
    printf("%ld ", shared);
    return unused;
}
int main(void) { pthread_t t; show(0); pthread_create(&t, 0, show, 0); pthread_join(t, 0); }
"""


def descriptors_are_shared_with_c(backend, folder):
    sources = [written(folder, "threads.ssa", THREADS_IL)]
    sources.append(written(folder, "more.ssa", "thread common data $shared = { z 8 }\n"))
    command = backend.build(sources, folder, [written(folder, "driver.c", THREADS_C)])
    expect_output(command, 2 * "109.25 1007 6 ")


def floats_outlive_a_descriptor(backend, folder):
    """The address is found where the paths join, with more floats live than the routine keeps."""
    numbers = range(26)
    il = f"export data $in = {{ d {' '.join(f'd_{n}' for n in numbers)} }}\n"
    il += 'thread data $sum = { d d_1000 }\ndata $format = { b "%g", b 0 }\n'
    il += "export function w $main(w %argc) {\n@start\n"
    il += "".join(f"%at =l add $in, {8 * n}\n%x{n} =d loadd %at\n" for n in numbers)
    il += "%has_more =w sub %argc, 1\njnz %has_more, @rare weight 0, @join\n"
    il += "@rare\ncall $getpid()\n@join\n%sum =d loadd thread $sum\n"
    il += "".join(f"%sum =d add %sum, %x{n}\n" for n in numbers)
    il += "call $printf(l $format, ..., d %sum)\nret 0\n}\n"
    command = backend.build([written(folder, "floats.ssa", il)], folder)
    expect_output(command, str(1000 + sum(numbers)))


# ---- Symbols and atoms --------------------------------------------------------------------------

SYMBOLS = r"""
export function $plain() {
@start
    call $"_stat$INODE64"(l $"a b", l $.Lprivate, l $"q\"uote", l $optional)
    call $_under(l $section$start$__DATA$hooks)
    ret
}
weak declare $optional
data $"a b" = { w 1 }
data $.Lprivate = { w 2 }
data $"q\"uote" = { w 3 }
hidden data $inside = { z 4 }
weak data $soft = { w 4 }
common data $merged = align 16 { z 24 }
export readonly data $numbers = { w 5 }
export readonly data $table = { l $numbers }
export section "hooks" "R" data $hook = { l $plain }
export section "__OWN,__part" data $own = { w 6 }
export section "__OWN" "__part,regular,no_dead_strip" data $by_qbe = { w 6 }
export section "__TEXT,__cstring,cstring_literals" data $text = { b "a", b 0, b "b", b 0 }
export section "__TEXT,__cold" "regular,pure_instructions" data $code = { w 0 }
export thread data $each = { w 7 }
"""
LISTED = """(__DATA,__data) non-external _a b
(__DATA,__data) non-external l.Lprivate
(__DATA,__bss) private external _inside
(__DATA,__data) weak external _soft
(common) (alignment 2^4) external _merged
(__TEXT,__const) external _numbers
(__DATA,__const) external _table
(__DATA,hooks) external [no dead strip] _hook
(__OWN,__part) external _own
(__OWN,__part) external [no dead strip] _by_qbe
(__TEXT,__const) external _text
(__TEXT,__cold) external _code
(__DATA,__thread_vars) external _each
(__TEXT,__text) external _plain
(undefined) external _stat$INODE64
(undefined) external __under
(undefined) external __tlv_bootstrap
(undefined) external section$start$__DATA$hooks
(undefined) weak external _optional"""


def symbols_have_their_names_and_kinds(backend, folder):
    listing = run(["llvm-nm", "-m", object_of(backend, folder, SYMBOLS)])
    lines = [line[17:] for line in listing.splitlines()]
    found = {line for line in lines if not re.search(r' (ltmp|l_|lL_|_q")\w+$', line)}
    expect_equal("the symbols differ by", found ^ set(LISTED.splitlines()), set())


REFUSED = {
    'export section "__DATA,__seventeen_chars" data $a = { w 1 }': "cannot name",
    'export section "a,b,symbol_stubs" data $a = { w 1 }': "type or attribute is none of",
    'export section "a+b" data $a = { w 1 }': "cannot name",
    'export section "__DATA" "__thread_data" data $a = { w 1 }': "kept for the compiler",
    'export section ".ctors" data $a = { l $b }': "does not run",
    'export section "x\\n.byte 1" data $a = { w 1 }': "cannot name",
    'export section "__DWARF,__debug_info" data $a = { w 1 }': "kept for the compiler",
    'export section "__DATA,__thread_vars" data $a = { w 1 }': "kept for the compiler",
    'export section "__DATA,__data" function $a() {\n@start\nret\n}': "not in __TEXT",
    'export section ".bss" data $a = { w 1 }': "only zeros",
    "export data $a = align 65536 { w 1 }": "aligned to more",
    "export data $a = { w $a }": "too small",
}


def what_the_format_cannot_hold_is_refused(backend, folder):
    for text, cause in REFUSED.items():
        result = attempt(backend.command(written(folder, "bad.ssa", f"{text}\n"), folder / "out"))
        if result.returncode != 1 or not re.search(rf":1:\d+: error: .*{cause}", result.stderr):
            raise Failure(f"{text} is not refused for {cause!r}\n{result.stderr}")


def names_stay_text(backend, folder):
    """An object file takes even the names that assembly cannot."""
    names = [
        "rax",
        "x0",
        "sp",
        ".",
        ".L_3_1",
        "L_3_1",
        "l_0",
        "ltmp0",
        "_",
        "a$b",
        '"%rax"',
        '"a,b"',
    ]
    names += [
        '"f@PAGE"',
        '"f@GOTPCREL"',
        '"a;b"',
        '"a#b"',
        '"a b"',
        '"1f"',
        '"a/*b"',
        '"é"',
        '"(x"',
    ]
    names += [r'"a\"b"', r'"a\\b"'] * (backend.form == "obj")
    objects.check_names(names, backend, folder)


def forms_link_to_the_same_program(backend, folder):
    """But for the code, in which an assembler may choose other encodings."""
    data = re.sub(r'.*"(\.note|odd).*\n', "", objects.DATA)
    found = []
    for path in both_objects(backend, folder, objects.CODE + data):
        library = path.with_suffix(".dylib")
        backend.target.link(["-Wl,-dylib", path], library)
        sections = re.findall(
            r"\d+ (\S+) +(\w+) \w+ (DATA|BSS)", run(["llvm-objdump", "-h", library])
        )
        frames = run(["llvm-dwarfdump", "--eh-frame", library])
        lines = run(["llvm-dwarfdump", "--debug-line", path])
        found.append(
            {
                "sections": sorted(each for each in sections if each[0] != "__eh_frame"),
                "exports": run(["llvm-nm", "-gUj", library]),
                "unwind rules": re.findall(
                    r"CFA=.*", re.sub(r"[:,] \w+=same", "", frames).replace(",", ":")
                ),
                "source lines": re.findall(
                    r"^0x\w{16} +(\d+) +(\d+) .*is_stmt$", lines, re.MULTILINE
                ),
            }
        )
    for what in found[0]:
        expect_same(what, found[0][what], found[1][what])


ROUTINES = {
    '".init_array"': "d",
    '".fini_array.00100"': "i",
    '"__DATA" "__mod_init_func,mod_init_funcs"': "e",
    '".init_array.1000"': "c",
    '"__DATA,__mod_term_func"': "g",
    '".fini_array.200" "aw"': "h",
    '".init_array.00200"': "b",
    '".preinit_array"': "a",
}


def routines_run_by_their_priorities(backend, folder):
    il = f"export function w $main() {{\n@start\ncall $putchar(w {ord('f')})\nret 0\n}}\n"
    for section, letter in ROUTINES.items():
        il += f"function ${letter}() {{\n@start\ncall $putchar(w {ord(letter)})\nret\n}}\n"
        il += f"section {section} data $run_{letter} = {{ l ${letter} }}\n"
    source = written(folder, "routines.ssa", il)
    expect_output(backend.build([source], folder, ["-Wl,-dead_strip"]), "abcdefghi")


UNUSED = """
export function d $unused(w %n) {\n@start\nret d_1.2345\n}
export data $unused_data = { l $unused }
export data $unused_empty = { }
export section "hooks" "R" data $unused_but_kept = { w 1 }
"""


def reversed_order(folder, paths):
    names = run(["llvm-nm", "--defined-only", "--numeric-sort", "-j", *paths]).splitlines()
    return f"-Wl,-order_file,{written(folder, 'order', chr(10).join(reversed(names)))}"


def atoms_can_be_moved_and_dropped(backend, folder):
    """With jump tables, blocks' addresses, constants and exception tables among them."""
    for name in "switch_cases", "indirect_jumps", "clean-ups":
        path = object_of(backend, folder, (PROGRAMS / f"{name}.ssa").read_text() + UNUSED)
        options = ["-Wl,-dead_strip", reversed_order(folder, [path])]
        command = backend.target.link([path, *options], folder / "program")
        expect_output(command, (PROGRAMS / f"{name}.out").read_text())
        kept = re.findall(r"_unused\w*", run(["llvm-nm", folder / "program"]))
        expect_equal("what is unused but there", kept, ["_unused_but_kept"])


def stack_maps_survive_reordering(backend, folder):
    """With a weak symbol, functions may move and each has a table. Without, none may."""
    run_time = collectors.run_time(backend, folder)
    for more in "", "weak declare $anything\n":
        texts = {"first": more + collectors.FIRST, "second": more + collectors.SECOND}
        paths = [object_of(backend, folder, text, name) for name, text in texts.items()]
        options = ["-Wl,-dead_strip", reversed_order(folder, paths)]
        command = backend.target.link([*paths, run_time, *options], folder / "program")
        expect_output(command, collectors.expected_sum())


WEAK = """
weak function w $"by table"(w %x) {
@start
    switchw %x, @d, 0 @a, 1 @b, 2 @c, 3 @a, 4 @e, 5 @c, 6 @b, 7 @e, 8 @d, 9 @a
@a
    call $putchar(w 97)
@b
    call $putchar(w 98)
@c
    call $putchar(w 99)
@e
    call $putchar(w 101)
@d
    ret 0
}
data $blocks = { l $by_address@one }
weak function w $by_address(l %p) {
@start
    ijmp %p
@one
    ret 49
@two
    ret 50
}
weak function r $with_map(r %p) {
@start
    safepoint call $getpid()
    ret %p
}
export function w $main() {
@start
    call $"by table"(w 5)
    %one =l loadl $blocks
    %c =w call $by_address(l %one)
    call $putchar(w %c)
    %c =w call $by_address(l $by_address@two)
    call $putchar(w %c)
    ret 0
}
"""
OVERRIDING = 'export function w $"by table"(w %x) {\n@start\ncall $putchar(w 33)\nret 0\n}\n'


def nothing_points_into_what_overrides(backend, folder):
    """Only calls name a weak function. Tables, blocks and stack maps name its local body."""
    path = object_of(backend, folder, WEAK)
    sections = [f"--section={each}" for each in ("__text", "__const", "__data", "__phial_maps")]
    relocations = run(["llvm-objdump", "-r", *sections, path])
    naming = re.findall(r"_RELOC_([A-Z]+)\w* +_(?:by|with)", relocations)
    expect_equal("the relocations that name them", set(naming), {"BRANCH"})
    expect_unwinding(backend.target.link([path], folder / "program"), "ce12")
    paths = [path, object_of(backend, folder, OVERRIDING, "strong"), "-Wl,-dead_strip"]
    expect_output(backend.target.link(paths, folder / "program"), "!12")


def a_library_exports_what_is_not_hidden(backend, folder):
    library = folder / "library.dylib"
    backend.target.link(["-Wl,-dylib", object_of(backend, folder, attributes.HIDDEN)], library)
    expect_equal("exported", run(["llvm-nm", "-gUj", library]).split(), ["_outer"])


# ---- Unwinding ----------------------------------------------------------------------------------


def expect_unwinding(command, expected):
    """LLVM's tools must read the tables, and the loader then tries them at each instruction."""
    for tool in ["llvm-objdump", "--unwind-info"], ["llvm-dwarfdump", "--eh-frame"]:
        result = attempt([*tool, command[-1]])
        if result.returncode or result.stderr:
            raise Failure(f"{tool[0]} refuses the tables\n{result.stderr}")
    result = attempt(["env", "PHIAL_STEP=1", *command])
    if not re.fullmatch(r"[1-9]\d+ steps\n", result.stderr) or result.stdout != expected:
        raise Failure(f"exit status {result.returncode}\n{result.stderr}")


def every_frame_unwinds_at_each_instruction(backend, folder):
    names = [f"f{i}" for i in range(len(frames.SHAPES))]
    il = (
        frames.ZEROS + frames.crashing_leaf(40) + THREADS_IL.replace("extern thread $theirs", "%at")
    )
    il += "export function l $leaf(l %x) {\n@start\nret %x\n}\n"
    shapes = [shape._replace(align=min(shape.align, 256)) for shape in frames.SHAPES]
    il += "".join(shape.function(name, "leaf") for name, shape in zip(names, shapes, strict=True))
    calls = "".join(f"call ${name}(l 0)\ncall ${name}(l 1)\n" for name in names)
    il += f"export function w $main() {{\n@start\n{calls}call $mix(l 1, d 0)\nret 0\n}}\n"
    for variant in frames.variants(backend, "--disable=inline", "-O2 --disable=inline"):
        expect_unwinding(variant.build([written(folder, "frames.ssa", il)], folder), "")


def the_loader_notices_a_wrong_rule(backend, folder):
    """Only the last instruction is then described wrongly."""
    if backend.form != "asm":
        raise Inapplicable("it edits assembly")
    il = "export function w $main() {\n@start\ncall $getpid()\nret 0\n}\n"
    [path] = backend.compile([written(folder, "main.ssa", il)], folder)
    kept = "x19" if backend.target.machine == "aarch64" else "%rbx"
    path.write_text(path.read_text().replace("\tret\n", f"\t.cfi_offset {kept},-8\n\tret\n"))
    result = attempt(["env", "PHIAL_STEP=1", *backend.target.link([path], folder / "program")])
    if "gives the wrong state" not in result.stderr:
        raise Failure(f"exit status {result.returncode}\n{result.stderr}")


def check_random_unwinding(oracle, seeds, backend, folder):
    source = written(folder, "random.ssa", oracle.ask("print", seeds))
    expect_unwinding(backend.build([source], folder), oracle.ask("expect", seeds))


def cxx_throws_and_catches(backend, folder):
    """The run time is GCC's, so the headers are the host's."""
    if not shutil.which("g++"):
        raise Unavailable("g++ is not installed")
    search = attempt(["g++", "-xc++", "-E", "-v", "-"]).stderr
    headers = [f"-isystem{each}" for each in re.findall(r"^ (/\S+/c\+\+/\S+)$", search, re.M)]
    source = written(folder, "both.ssa", landings.CLEANING + landings.CATCHING)
    linked = ["-nostdinc++", *headers, written(folder, "host.cc", landings.CXX), "-Wl,-dead_strip"]
    expect_output(backend.build([source], folder, linked), landings.CXX_OUTPUT)


# ---- Debugging ----------------------------------------------------------------------------------


def gathered_debug_info(backend, folder, inputs):
    """The linker leaves it in the objects, from which dsymutil takes it."""
    program, gathered = folder / "program", folder / "program.dwarf"
    backend.target.link([*inputs, "-Wl,-dead_strip"], program)
    result = attempt(["dsymutil", "--flat", "-o", gathered, program])
    if result.returncode or result.stderr or result.stdout:
        raise Failure(f"dsymutil: {result.stderr}{result.stdout}")
    for path in inputs[0], gathered:
        run(["llvm-dwarfdump", "--verify", path])
    return gathered


def lines_and_inlined_calls_survive_linking(backend, folder):
    path = object_of(debugging.at_level(backend, "-O2"), folder, debugging.INLINED)
    gathered = gathered_debug_info(
        backend, folder, [path, written(folder, "a.c", debugging.DRIVER)]
    )
    code = run(["llvm-objdump", "-d", folder / "program"])
    calls = re.findall(r"^ *(\w+):.*<_note>$", code, re.MULTILINE)
    found = [debugging.frames_at(backend, gathered, int(address, 16)) for address in calls]
    expect_equal("the frames of the calls", found, 3 * ["noted:lib.c:6 entry:main.c:21"])


def locations_in(path):
    """Each variable's name, and the expressions that give its places."""
    text = run(["llvm-dwarfdump", "--debug-info", path])
    entries = re.findall(r"DW_TAG_(?:variable|formal_parameter)\n(.*?)\n\n", text, re.DOTALL)
    return [
        (re.search(r'"(.*?)"', entry)[1], set(re.findall(r"DW_OP_[a-z]+", entry)))
        for entry in entries
    ]


def check_variables(oracle, seed, backend, folder):
    described = variables.Described(oracle.ask("print", [seed]), seed).write()
    path = object_of(debugging.at_level(backend, "-O0"), folder, described)
    kept = locations_in(gathered_debug_info(backend, folder, [path]))
    stated = locations_in(path)
    if sum(bool(places) for _, places in kept) < 10 or any(each not in stated for each in kept):
        raise Failure("the variables of the program are not those of its object")


CHECKS = [
    tail_calls_repack_the_stack,
    va_arg_finds_aligned_floats,
    reserved_registers_are_left_alone,
    frame_records_make_a_chain,
    descriptors_are_shared_with_c,
    floats_outlive_a_descriptor,
    symbols_have_their_names_and_kinds,
    names_stay_text,
    forms_link_to_the_same_program,
    routines_run_by_their_priorities,
    what_the_format_cannot_hold_is_refused,
    attributes.a_weak_symbol_gives_way_or_is_null,
    nothing_points_into_what_overrides,
    a_library_exports_what_is_not_hidden,
    atoms_can_be_moved_and_dropped,
    stack_maps_survive_reordering,
    every_frame_unwinds_at_each_instruction,
    the_loader_notices_a_wrong_rule,
    cxx_throws_and_catches,
    lines_and_inlined_calls_survive_linking,
]
