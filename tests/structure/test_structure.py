"""The rules that hold the library's layers apart, and the docs together.

Usage: test_structure.py BUILD
"""

import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))

from harness.process import run  # noqa: E402
from harness.verdict import run_unit_tests  # noqa: E402

BUILD = Path(sys.argv.pop(1))
ALLOCATOR = ["base", "graph", "regalloc"]
BACK_END = ["explain", "ir", "il", "build", "opt", "obj", "mach", "target", "driver"]
LAYERS = ["base", "host", "graph", "regalloc", *BACK_END]
OBJ = [
    "obj",
    *(f"obj/{name}" for name in ["binary", "dwarf", "asm", "elf", "macho", "coff", "memory"]),
    "obj/memory/windows",
]
# C11's headers, less <threads.h> and <signal.h>: what those do is the host's business too.
ISO_C = (
    r"(assert|complex|w?ctype|errno|fenv|float|inttypes|iso646|limits|locale|(tg)?math|setjmp|time"
    r"|std(align|arg|atomic|bool|def|int|io|lib|noreturn)|string|[uw]char)\.h"
)
# Macros that ask the C library for more than ISO C, or that tell which system this is.
SYSTEM_MACROS = r"\b(_[A-Z_]+_SOURCE|_WIN32|__(linux|APPLE|\w+BSD|x86_64|aarch64)__|__riscv)\b"
PRINTS_OR_EXITS = r"_*(v?[fd]?printf(_chk)?|f?puts|f?putc|putchar|fwrite|write|perror|exit|abort)"


def includes(*folders):
    """Each file of C in the folders, with each header that it names in quotes."""
    for folder in folders:
        for path in (ROOT / folder).rglob("*.[ch]"):
            for header in re.findall(r'^\s*#\s*include\s+"(.*)"', path.read_text(), re.MULTILINE):
                yield path, header


def ties_to_the_system(path):
    """The headers and macros in a file of C that ISO C does not have."""
    text = path.read_text()
    headers = re.findall(r"^\s*#\s*include\s+<(?!phial/)(.*)>", text, re.MULTILINE)
    foreign = [header for header in headers if not re.fullmatch(ISO_C, header)]
    return foreign + [match[0] for match in re.finditer(SYSTEM_MACROS, text)]


def symbols(*options):
    return set(run(["nm", "--format=just-symbols", *options]).split())


class Structure(unittest.TestCase):
    def test_a_folder_includes_only_those_above_it(self):
        for path, header in includes("src"):
            beside = (path.parent / header).resolve()
            own = path.relative_to(ROOT / "src").parts
            other = (
                beside.relative_to(ROOT / "src").parts if beside.exists() else Path(header).parts
            )
            with self.subTest(path=path, header=header):
                self.assertLessEqual(LAYERS.index(other[0]), LAYERS.index(own[0]))
                if own[0] == other[0] == "target" and len(own) > 2 and len(other) > 2:
                    self.assertEqual(own[1], other[1])

    def test_the_back_end_uses_only_the_allocators_public_headers(self):
        for path, header in includes("src"):
            if path.relative_to(ROOT / "src").parts[0] not in ("regalloc", "explain"):
                self.assertNotIn("regalloc", Path(header).parts, path)
        for path, header in includes("src/explain"):
            if path.suffix == ".h":
                self.assertNotIn("regalloc", Path(header).parts, path)

    def test_the_folders_of_obj_include_only_those_above_them(self):
        for path, header in includes("src/obj"):
            if header.startswith("obj/"):
                own, other = path.relative_to(ROOT / "src").parent, Path(header).parent
                with self.subTest(path=path, header=header):
                    self.assertLessEqual(OBJ.index(str(other)), OBJ.index(str(own)))

    def test_clients_include_only_public_headers(self):
        for path, header in includes("cmd", "examples", "include"):
            with self.subTest(path=path, header=header):
                found = (path.parent / header).resolve()
                self.assertTrue(found.exists() and not found.is_relative_to(ROOT / "src"))

    def assert_only_one_folder_knows_the_system(self, top, folder):
        ties = {path: ties_to_the_system(path) for path in (ROOT / top).rglob("*.[ch]")}
        tied = {path: names for path, names in ties.items() if names}
        self.assertTrue(tied)
        for path, names in tied.items():
            with self.subTest(path=path):
                self.assertTrue(path.is_relative_to(ROOT / top / folder), names)

    def test_only_host_knows_the_system(self):
        self.assert_only_one_folder_knows_the_system("src", "host")

    def test_the_commands_keep_their_system_calls_together(self):
        self.assert_only_one_folder_knows_the_system("cmd", "system")

    def test_the_allocator_builds_alone(self):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for layer in ALLOCATOR:
                shutil.copytree(ROOT / "src" / layer, folder / layer)
            flags = ["-std=c11", "-shared", "-fPIC", "-Wl,--no-undefined", "-I", ROOT / "include"]
            run(["cc", *flags, "-I.", *folder.rglob("*.c")], cwd=folder)

    def test_no_global_is_writable(self):
        sections = run(["size", "-A", BUILD / "libphial.a"])
        writable = r"^\.(t?data|t?bss)(?!\.rel\.ro)\S*\s+[1-9]"
        for member in sections.split("\n\n\n"):
            if not member.startswith("debugger.c.o "):  # gdb's JIT interface is a global
                self.assertIsNone(re.search(writable, member, re.MULTILINE), member)

    def test_the_library_never_prints_or_exits(self):
        used = symbols("--undefined-only", BUILD / "libphial.a")
        self.assertEqual([name for name in used if re.fullmatch(PRINTS_OR_EXITS, name)], [])

    def test_every_external_name_has_a_prefix(self):
        names = symbols("--extern-only", "--defined-only", BUILD / "libphial.a")
        self.assertEqual([name for name in names if not name.startswith(("ph_", "phial_"))], [])

    def test_the_shared_library_exports_just_the_public_functions(self):
        headers = "".join(path.read_text() for path in (ROOT / "include/phial").iterdir())
        declared = set(re.findall(r"^PHIAL_API[^(;]*?(\w+)\s*[(;\[]", headers, re.MULTILINE))
        self.assertEqual(symbols("--dynamic", "--defined-only", BUILD / "libphial.so"), declared)


class Docs(unittest.TestCase):
    def links(self, page):
        """Each file of the project that the page links to, with the heading or ""."""
        prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
        for path, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
            yield (page.parent / path).resolve() if path else page, heading

    def test_every_link_leads_somewhere(self):
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
            for path, heading in self.links(page):
                with self.subTest(page=page.name, path=path, heading=heading):
                    self.assertTrue(path.exists())
                    if heading:
                        titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
                        anchors = [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles]
                        self.assertIn(heading, anchors)

    def test_the_readme_lists_every_page(self):
        listed = {path for path, _ in self.links(ROOT / "README.md")}
        self.assertEqual(set(ROOT.glob("docs/*.md")) - listed, set())


run_unit_tests()
