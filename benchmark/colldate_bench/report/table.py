"""A table of plain cells, and how a figure is written in one."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, Self

from colldate_bench.scoring.statistics import Effect

# Resampling fewer pages gives an interval that is far too narrow, often a single point.
FEWEST_IN_A_GROUP = 10


class Table(NamedTuple):
    """The first `text_columns` hold text, which may come from a page or a model.

    The others hold our own figures. `notes` explain the table's terms. Where each column is one
    record and each row a measure, `columns_are` says what the records are, and CSV gives each a row.
    A `warning` goes with the table into every export.
    """

    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    notes: Sequence[str] = ()
    columns_are: str | None = None
    warning: str = ""

    def transposed(self) -> "Table":
        """With a column for each record, which its first cell names."""
        names, *measures = zip(self.header, *self.rows, strict=True)
        return self._replace(header=["", *names[1:]], rows=measures, columns_are=self.header[0])


def table_of(
    name: str, title: str, records: Collection[Mapping[str, str]], text_columns: int = 1, notes: Sequence[str] = ()
) -> Table:
    """A record gives a row's cells by their headings. Where it lacks one that others have, the cell is empty."""
    header = list(dict.fromkeys(chain.from_iterable(records)))
    rows = [[record.get(heading, "") for heading in header] for record in records]
    return Table(name, title, header, rows, text_columns, notes)


class Number(str):
    """A cell that reads as its text, and keeps its unrounded value and interval for CSV."""

    value: float
    ci: tuple[float, float] | None

    def __new__(cls, text: str, value: float = 0, ci: tuple[float, float] | None = None) -> Self:
        cell = super().__new__(cls, text)
        cell.value = value
        cell.ci = ci
        return cell


def signed_cell(estimate: float, ci: tuple[float, float] | None = None, digits: int = 1) -> Number:
    text = f"{estimate:+z.{digits}f}"
    if ci:
        low, high = ci
        text += f" [{low:+z.{digits}f}, {high:+z.{digits}f}]"
    return Number(text, estimate, ci)


def shown_ci(effect: Effect, fewest_pages: int = 2) -> tuple[float, float] | None:
    """One page has no spread to resample, so it never has an interval."""
    return effect.ci if effect.pages >= fewest_pages else None


def negated_ci(ci: tuple[float, float] | None) -> tuple[float, float] | None:
    return (-ci[1], -ci[0]) if ci else None


def interval(effect: Effect, digits: int = 1, fewest_pages: int = 2) -> Number:
    return signed_cell(effect.estimate, shown_ci(effect, fewest_pages), digits)


def p_value(p: float) -> Number:
    return Number("<0.001" if p < 0.001 else f"{p:.3f}", p)


def level_cell(level: float) -> Number:
    return Number(f"{level:z.1f}", level)


def count_cell(count: int) -> Number:
    return Number(str(count), count)
