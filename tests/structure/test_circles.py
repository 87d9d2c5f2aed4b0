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
# A target's frame code and its last expansions still call each other.
UNCHECKED = ROOT / "src/target"


def callees(sources):
    """For each file, the others whose functions it names."""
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
        paths = [path for path in ROOT.glob("src/**/*.c") if not path.is_relative_to(UNCHECKED)]
        graph = callees([str(path.relative_to(ROOT)) for path in paths])
        self.assertIn("src/base/fault.c", graph["src/base/arena.c"])
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            self.fail(" calls ".join(reversed(error.args[1])))


run_unit_tests()
