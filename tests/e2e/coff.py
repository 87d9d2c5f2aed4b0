"""Checks of what Windows' linkers and its loader make of COFF."""

import re
from dataclasses import replace

import attributes
import collectors
import debugging
import macho
import objects
import variables
from harness.process import Failure, attempt, expect_output, run
from macho import expect_equal, written
from objects import object_of


def expect_with_c(backend, folder, il, c, expected, *linked):
    inputs = [written(folder, "driver.c", c), object_of(backend, folder, il), *linked]
    expect_output(backend.link(inputs, folder), expected)


# ---- Libraries and threads ----------------------------------------------------------------------

LIBRARY = """
export data $total = { w 30, w 40 }
thread data $own = { w 5 }
export function w $bump() {
@start
    %own =w loadw thread $own
    %at =l add $total, 4
    %old =w loadw %at
    %new =w add %old, %own
    storew %new, %at
    ret %own
}
section ".drectve" "yn" data $.Lexports = { b " -export:bump -export:total,data" }
"""
CLIENT = """
data $format = { b "%d %d %d %d %d", b 0 }
export data $pointer = { l $total + 4 }
thread data $own = { w 9 }
export function w $main() {
@start
    %bumped =w call $bump()
    %first =w loadw $total
    %at =l loadl $pointer
    %second =w loadw %at
    %at =l loadl $__imp_total
    %same =w ceql %at, extern $total
    %own =w loadw thread $own
    call $printf(l $format, ..., w %bumped, w %first, w %second, w %same, w %own)
    ret 0
}
"""


def a_library_s_data_is_imported(backend, folder):
    """From further away than 32 bits reach. Each module has thread-local data of its own."""
    imports = folder / "library.dll.a"
    options = ["-shared", f"-Wl,--image-base=0x7000000000,--out-implib={imports}"]
    path = object_of(backend, folder, LIBRARY, "library")
    backend.target.link([*options, path], folder / "library.dll")
    inputs = [object_of(backend, folder, CLIENT), imports]
    expect_output(backend.link(inputs, folder), "5 30 45 1 9")


BARE = """
data $text = { b "bare" }
data $count = { w 3 }
common data $written = { z 4 }
weak function w $more() {\n@start\nret 1\n}
export function $start() {
@start
    %room =l alloc8 10000
    %get =l loadl $__imp_GetStdHandle
    %file =l call %get(w -11)
    %count =w volatile loadw $count
    %more =w call $more()
    %count =w add %count, %more
    blit $text, %room, 4
    call $WriteFile(l %file, l %room, w %count, l $written, l 0)
    call $ExitProcess(w 0)
    hlt
}
"""


def links_by_microsoft_s_rules(backend, folder):
    """With none of mingw's extensions, and no library but the system's."""
    kernel32 = run([backend.target.tool("gcc"), "-print-file-name=libkernel32.a"]).strip()
    program = folder / "bare.exe"
    options = ["/wx", "/entry:start", "/subsystem:console", f"/out:{program}"]
    run(["lld-link", *options, object_of(backend, folder, BARE), kernel32])
    expect_output([*backend.target.launcher(), program], "bare")


COUNTER = """
export thread data $counter = align 16 { l 0, l 7 }
thread data $zeros = { z 5000 }
export function l $count_around(l %action) {
@start
    %at =l add thread $counter, 8
    %before =l loadl %at
    %next =l add %before, 1
    storel %next, %at
    %last =l add thread $zeros, 4999
    %zero =l loadub %last
    storeb 1, %last
    call %action()
    %at =l add thread $counter, 8
    %after =l loadl %at
    %digits =l mul %before, 100
    %digits =l add %digits, %after
    %zero =l mul %zero, 10000
    %digits =l add %digits, %zero
    ret %digits
}
"""
FIBERS = r"""
#include <stdio.h>
#include <windows.h>
long long count_around(void (*)(void));
static void *home, *fiber;
static void stay(void) {}
static void leave(void) { SwitchToFiber(home); }
static void wander(void *unused) { printf("%lld ", count_around(leave)), leave(); }
static DWORD host(void *unused) {
    home = ConvertThreadToFiber(NULL);
    SwitchToFiber(fiber);
    return 0;
}
int main(void) {
    printf("%lld ", count_around(stay));
    fiber = CreateFiber(0, wander, NULL);
    host(NULL);
    WaitForSingleObject(CreateThread(NULL, 0, host, NULL, 0, NULL), INFINITE);
#ifdef __clang__ /* gcc only emulates it */
    extern _Thread_local long long counter[2];
    if (counter[1] != 9) puts("C sees another");
#endif
}
"""


def each_thread_has_its_own_data(backend, folder):
    """A fiber that goes to another thread sees that one's."""
    expect_with_c(backend, folder, COUNTER, FIBERS, "708 10807 ")


# ---- Sections and symbols -----------------------------------------------------------------------

ROUTINES = [
    ".preinit_array",
    ".init_array.00101",
    ".init_array.2000",
    ".init_array",
    None,
    ".fini_array",
    ".fini_array.2000",
    ".fini_array.00101",
]


def routines_run_in_elf_s_order(backend, folder):
    il = 'data $format = { b "%d", b 0 }\n'
    for i, section in sorted(enumerate(ROUTINES), key=lambda routine: routine[0] * 3 % 8):
        name = f"$r{i}" if section else "$main"
        body = f"call $printf(l $format, ..., w {i})\nret 0"
        il += f"export function w {name}() {{\n@start\n{body}\n}}\n"
        il += f'section "{section}" data $entry{i} = {{ l {name} }}\n' * bool(section)
    path = object_of(backend, folder, il)
    expect_output(backend.link([path, "-Wl,--gc-sections"], folder), "01234567")


KINDS = r"""
export data $written = align 4096 { w 1 }
export data $zeros = align 64 { z 100000 }
export readonly data $constant = { l $written }
export section ".rodata" data $as_in_elf = { w 2 }
export section "open" "d" data $changing = { w 5 }
export section "shut" "dr" data $fixed = { w 6 }
export section "a rather long name" data $named = { w 3 }
export section ".text$late" function w $code() {
@start
    ret 4
}
common data $merged = align 256 { z 8 }
"""
INSPECTOR = r"""
#include <stdio.h>
#include <windows.h>
extern char written[], zeros[], constant[], as_in_elf[], named[], code[], merged[];
extern char changing[], fixed[];
static void show(const char *volatile at, int align) {
    MEMORY_BASIC_INFORMATION page;
    VirtualQuery(at, &page, sizeof page);
    DWORD rights = page.Protect;
    putchar(rights == PAGE_READONLY ? 'r' : rights == PAGE_EXECUTE_READ ? 'x' : 'w');
    if ((uintptr_t)at % align) putchar('!');
}
int main(void) {
    show(written, 4096), show(zeros, 64), show(constant, 8), show(as_in_elf, 8), show(named, 8);
    show(code, 1), show(merged, 256), show(changing, 8), show(fixed, 8);
}
"""


def definitions_have_their_rights_and_alignment(backend, folder):
    expect_with_c(backend, folder, KINDS, INSPECTOR, "wwrrwxwwr")
    if object_of(backend, folder, KINDS).stat().st_size > 20000:
        raise Failure("zeros take room in the file")


def common_data_is_aligned_by_its_size(backend, folder):
    """Microsoft's linker reads no option for that."""
    names = [f"c{i}" for i in range(8)] + ['"a b"'] * (backend.form == "obj")
    il = "".join(
        f"common data $gap{i} = align 1 {{ z 1 }}\ncommon data ${name} = align 16 {{ z 1 }}\n"
        for i, name in enumerate(names)
    )
    il += f"export data $all = {{ {''.join(f'l ${name}, ' for name in names)} l 0 }}\n"
    c = """#include <stdio.h>
        extern size_t all[];
        int main(void) { int n = 0; while (all[n] && all[n] % 16 == 0) n++; printf("%d", n); }"""
    expect_with_c(backend, folder, il, c, str(len(names)))
    path = object_of(backend, folder, il)
    if not re.search(r"^0*10 C c0$", run(["llvm-nm", path]), re.MULTILINE):
        raise Failure("the size is less than the alignment")


def weak_definitions_of_several_units_merge(backend, folder):
    def unit(number):
        return f"""weak function $before() {{\n@start\nret\n}}
            weak function w $shared() {{\n@start\nret {number}\n}}
            weak data $earlier = {{ w 50 }}
            weak data $value = {{ w {number} }}
            export function w $ask{number}() {{\n@start\n%a =w call $shared()\n%b =w loadw $value
                %a =w add %a, %b\nret %a\n}}\n"""

    c = '#include <stdio.h>\nint ask1(), ask2();\nint main() { printf("%d %d", ask1(), ask2()); }'
    expect_with_c(backend, folder, unit(1), c, "2 2", object_of(backend, folder, unit(2), "other"))


def a_weak_reference_finds_an_earlier_weak_definition(backend, folder):
    defining = "export data $own = { w 0 }\nweak function w $hook() {\n@start\nret 7\n}\n"
    using = "weak declare $hook\nexport data $pointer = { l $hook }\n"
    c = '#include <stdio.h>\nextern int (*pointer)(); int main() { printf("%d", pointer()); }'
    expect_with_c(backend, folder, defining, c, "7", object_of(backend, folder, using, "other"))


def an_offset_counts_from_a_weak_symbol(backend, folder):
    il = """weak data $before = { l 4 }
        weak data $shared = { l 5, l 6 }
        export data $inner = { l $shared + 8, l $shared + 5000000008 }\n"""
    c = """#include <stdio.h>
        extern char *inner[];
        int main(void) { printf("%d %d", *inner[0], inner[1] - inner[0] == 5000000000); }"""
    expect_with_c(backend, folder, il, c, "6 1")


def names_stay_text(backend, folder):
    """Assembly has no global name that starts with %, and LLVM refuses some with a dot."""
    left_out = ('"%', ".")[: 1 + backend.target.uses_llvm] if backend.form == "asm" else ()
    names = [name for name in objects.NAMES if not name.startswith(left_out)]
    objects.check_names(names, backend, folder)


def a_section_has_any_number_of_relocations(backend, folder):
    count = 70000
    il = f"export data $table = {{ {''.join(f'l $target + {i}, ' for i in range(count))} }}\n"
    c = f"""#include <stdio.h>
        char target[{count}]; extern char *table[];
        int main(void) {{ int n = 0; while (n < {count} && table[n] == target + n) n++;
                         printf("%d", n); }}"""
    expect_with_c(backend, folder, il, c, str(count))


def what_the_format_cannot_hold_is_refused(backend, folder):
    for text, cause in [
        ("data $x = align 16384 { w 1 }", "align"),
        ("thread common data $x = { z 4 }", "common"),
        ("weak thread data $x = { w 1 }", "weak"),
        ('weak section ".tls$x" data $x = { w 1 }', "weak"),
        (r'common data $"a\" -export:\"b" = { z 4 }', "quote"),
        ('section "s" "q" data $x = { w 1 }', "section flag"),
        *[('data $"%rax" = { w 1 }', "register")] * (backend.form == "asm"),
        *[('common data $"a b" = { z 4 }', "quotes")] * (backend.form == "asm"),
    ]:
        source = written(folder, "unit.ssa", f"export {text}\n")
        result = attempt(backend.command(source, folder / "output"))
        if result.returncode != 1 or not re.search(rf":1:\d+: error: .*{cause}", result.stderr):
            raise Failure(f"{text}\ngave {result.returncode}: {result.stderr}")


def stack_maps_survive_linking(backend, folder):
    inputs = [
        object_of(backend, folder, collectors.FIRST, "first"),
        object_of(backend, folder, collectors.SECOND, "second"),
        collectors.run_time(backend, folder),
    ]
    for options in [], ["-Wl,--gc-sections"]:
        command = backend.link([*inputs, *options], folder)
        expect_output(command, collectors.expected_sum())


# ---- Debugging and profiles ---------------------------------------------------------------------


def linked_for_debugging(backend, folder, level, il, *others):
    path = object_of(debugging.at_level(backend, level), folder, il)
    program = backend.link([path, *others], folder)[-1]
    run(["llvm-dwarfdump", "--verify", path])
    return program


def lines_and_inlined_calls_survive_linking(backend, folder):
    driver = written(folder, "driver.c", debugging.DRIVER)
    program = linked_for_debugging(backend, folder, "-O2", debugging.INLINED, driver)
    code = run(["llvm-objdump", "--disassemble-symbols=entry", program])
    calls = re.findall(r"^ *(\w+):.*<note>$", code, re.MULTILINE)
    said = run(["llvm-addr2line", "-fips", "-e", program, *calls])
    found = " ".join(":".join(frame) for frame in re.findall(r"(\w+) at (\S+):(\d+)", said))
    expect_equal("the frames", found, " ".join(3 * ["noted:lib.c:6 entry:main.c:21"]))


def check_variables(oracle, seed, backend, folder):
    """They have the places that they have in the object, wherever the linker puts the tables."""
    described = variables.Described(oracle.ask("print", [seed]), seed).write()
    program = linked_for_debugging(backend, folder, "-O1", described)
    path = object_of(debugging.at_level(backend, "-O1"), folder, described)
    stated, kept = (macho.locations_in(each) for each in (path, program))
    if sum(bool(places) for _, places in stated) < 10 or any(each not in kept for each in stated):
        raise Failure("the variables of the program are not those of its object")


WANDERER = r"""
#include <direct.h>
int counted(int);
__attribute__((destructor)) static void last(void) { counted(0); }
int main(void) { return _chdir("..") + counted(0); }
"""
COUNTED = "export function w $counted(w %x) {\n@start\nret %x\n}\n"


def a_profile_goes_where_it_is_told(backend, folder):
    """Each run adds to it, after its destructors, whatever the folder is called or becomes."""
    source, start = written(folder, "counted.ssa", COUNTED), folder / "папка"
    start.mkdir()
    recording = debugging.at_level(backend, "--profile-generate")
    command = recording.build([source], folder, [written(folder, "driver.c", WANDERER)])

    def record(path):
        return attempt(["env", "LC_ALL=C.UTF-8", f"PHIAL_PROFILE={path}", *command], cwd=start)

    profile = start / "phial.profile"
    for path in "", "phial.profile", "Z:" + str(profile).replace("/", "\\"):
        expect_equal("the complaints", record(path).stderr, "")
    using = replace(backend, options=(f"--profile-use={profile}", "--stats=json"))
    stats = attempt(using.command(source, folder / "output"))
    expect_equal(
        "the calls", set(re.findall(r'"calls": (\d+)', stats.stdout + stats.stderr)), {"6"}
    )
    failed = record("missing/file")
    if failed.returncode or not failed.stderr.endswith("file: the profile cannot be written\n"):
        raise Failure(f"exit status {failed.returncode}: {failed.stderr}")


CHECKS = [
    a_library_s_data_is_imported,
    links_by_microsoft_s_rules,
    each_thread_has_its_own_data,
    routines_run_in_elf_s_order,
    definitions_have_their_rights_and_alignment,
    common_data_is_aligned_by_its_size,
    attributes.a_weak_symbol_gives_way_or_is_null,
    weak_definitions_of_several_units_merge,
    a_weak_reference_finds_an_earlier_weak_definition,
    an_offset_counts_from_a_weak_symbol,
    names_stay_text,
    a_section_has_any_number_of_relocations,
    what_the_format_cannot_hold_is_refused,
    stack_maps_survive_linking,
    lines_and_inlined_calls_survive_linking,
    a_profile_goes_where_it_is_told,
]
