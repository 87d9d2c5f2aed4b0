"""Figures about the page that --explain writes."""

import statistics
import time
from pathlib import Path

from compiler import largest_unit
from harness.browser import start_browser
from report import Column, Summary, Table, ratio
from session import Session

# Sorts the functions by size. Then opens the largest, each until it has been painted.
OPEN_LARGEST = """(async () => {
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const sort = document.getElementById("sort");
  sort.value = "insts";
  sort.dispatchEvent(new Event("change"));
  const times = [];
  for (let i = 0; i < Math.min(3, document.querySelectorAll(".function").length); i++) {
    await painted();
    const start = performance.now();
    document.querySelectorAll(".function")[i].click();
    await painted();
    times.push([document.getElementById("name").textContent, performance.now() - start]);
  }
  return times;
})()"""


def opening(session: Session, page: Path) -> None:
    times: dict[str, list[float]] = {}
    with start_browser() as browser:
        for _ in range(session.runs):
            start = time.perf_counter()
            browser.open(page)
            times.setdefault("the page itself", []).append(1e3 * (time.perf_counter() - start))
            for name, milliseconds in browser.evaluate(OPEN_LARGEST):
                times.setdefault(name, []).append(milliseconds)
    table = Table("Opening the largest functions in Chromium", Column("wall ms", 0, Summary.NONE))
    for name, each in times.items():
        table.add(name, statistics.median(each))


def explain(session: Session) -> None:
    """CPU time of --explain on the largest unit, and the time to open its functions"""
    unit, page = largest_unit(session), session.folder / "page.html"
    backends = session.phial_with(), session.phial_with(f"--explain={page}")
    trials = (session.trial([each.command(unit, session.folder / "output.s")]) for each in backends)
    plain, drawn = (1e3 * usage.cpu for usage in session.alternate(*trials))
    columns = Column("plain ms", 1), Column("--explain ms", 1), ratio("ratio"), Column("page MB", 1)
    table = Table("Writing the page", *columns)
    table.add(unit.name, plain, drawn, drawn / plain, page.stat().st_size / 1e6)
    opening(session, page)
