"""No files of the library call each other in a circle, so each can be read after those it uses.

Usage: test_circles.py BUILD
"""

import re
import sys
import unittest
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))

from harness.process import run  # noqa: E402
from harness.verdict import run_unit_tests  # noqa: E402

OBJECTS = Path(sys.argv.pop(1)) / "CMakeFiles/phial-objects.dir"


def callees(sources):
    """For each file, the others whose functions it names. Other hosts' files are not built."""
    sources = [source for source in sources if (OBJECTS / f"{source}.o").exists()]
    listing = run(["nm", "-APg", *(f"{source}.o" for source in sources)], cwd=OBJECTS)
    rows = re.findall(r"^(.*)\.o: (\S+) (\w)", listing, re.MULTILINE)
    homes = {name: source for source, name, kind in rows if kind == "T"}
    graph = {source: set() for source in sources}
    for source, name, kind in rows:
        if kind == "U" and name in homes:
            graph[source].add(homes[name])
    return graph


class Circles(unittest.TestCase):
    def test_no_files_call_each_other(self):
        graph = callees([str(path.relative_to(ROOT)) for path in ROOT.glob("src/**/*.c")])
        self.assertIn("src/base/fault.c", graph["src/base/arena.c"])
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            self.fail(" calls ".join(reversed(error.args[1])))

    def test_the_code_generator_does_not_know_the_optimiser(self):
        """The driver runs both, and the layers' order alone would let one include the other."""
        for path in [*ROOT.glob("src/mach/**/*.[ch]"), *ROOT.glob("src/target/**/*.[ch]")]:
            self.assertNotIn('#include "opt/', path.read_text(), path)


run_unit_tests()
