"""Results as Markdown tables, printed row by row as they are measured."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from statistics import geometric_mean, median

NAME_WIDTH = 15
LEAST_WIDTH = 8


class Summary(Enum):
    TOTAL = auto()
    # These two are ratios, which get a geometric mean, a median and the worst.
    HIGH_IS_GOOD = auto()
    LOW_IS_GOOD = auto()
    NONE = auto()


SUMMARY_ROWS: dict[str, dict[Summary, Callable[[list[float]], float]]] = {
    "total": {Summary.TOTAL: sum},
    "geomean": {Summary.HIGH_IS_GOOD: geometric_mean, Summary.LOW_IS_GOOD: geometric_mean},
    "median": {Summary.HIGH_IS_GOOD: median, Summary.LOW_IS_GOOD: median},
    "worst": {Summary.HIGH_IS_GOOD: min, Summary.LOW_IS_GOOD: max},
}


@dataclass(frozen=True)
class Column:
    title: str
    decimals: int = 2
    summary: Summary = Summary.TOTAL

    @property
    def width(self) -> int:
        return max(LEAST_WIDTH, len(self.title))


def speedup(title: str) -> Column:
    return Column(title, 2, Summary.HIGH_IS_GOOD)


def ratio(title: str) -> Column:
    return Column(title, 3, Summary.LOW_IS_GOOD)


class Table:
    def __init__(self, title: str, *columns: Column) -> None:
        self.columns = columns
        self.rows: list[tuple[float | None, ...]] = []
        print(f"\n### {title}\n")
        self.line("", [column.title for column in columns])
        self.line("-" * NAME_WIDTH, [":".rjust(column.width, "-") for column in columns])

    def line(self, name: str, cells: list[str]) -> None:
        padded = [cell.rjust(c.width) for cell, c in zip(cells, self.columns, strict=True)]
        print("|", " | ".join([name.ljust(NAME_WIDTH), *padded]), "|", flush=True)

    def show(self, name: str, values: list[float | None]) -> None:
        pairs = zip(values, self.columns, strict=True)
        self.line(name, ["" if v is None else f"{v:,.{c.decimals}f}" for v, c in pairs])

    def add(self, name: str, *values: float | None) -> None:
        self.rows.append(values)
        self.show(name, list(values))

    def summarise(self) -> None:
        known = [[v for v in cells if v is not None] for cells in zip(*self.rows, strict=True)]
        for name, functions in SUMMARY_ROWS.items():
            values = [
                functions[column.summary](cells)
                if column.summary in functions and len(cells) > 1
                else None
                for column, cells in zip(self.columns, known, strict=False)
            ]
            if any(values):
                self.show(name, values)
