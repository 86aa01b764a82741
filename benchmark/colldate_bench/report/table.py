"""A table of plain cells, and how a figure is written in one."""

from collections.abc import Sequence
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


class Number(str):
    """A cell that reads as its text, and keeps its unrounded value and interval for CSV."""

    value: float
    ci: tuple[float, float] | None

    def __new__(cls, text: str, value: float = 0, ci: tuple[float, float] | None = None) -> Self:
        cell = super().__new__(cls, text)
        cell.value = value
        cell.ci = ci
        return cell


def signed_interval(estimate: float, ci: tuple[float, float] | None, digits: int = 1) -> str:
    if ci is None:
        return f"{estimate:+z.{digits}f}"
    low, high = ci
    return f"{estimate:+z.{digits}f} [{low:+z.{digits}f}, {high:+z.{digits}f}]"


def shown_ci(effect: Effect, fewest_pages: int = 2) -> tuple[float, float] | None:
    """One page has no spread to resample, so it never has an interval."""
    return effect.ci if effect.pages >= fewest_pages else None


def interval(effect: Effect, digits: int = 1) -> str:
    return signed_interval(effect.estimate, shown_ci(effect), digits)


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def effect_cell(effect: Effect, digits: int = 1, fewest_pages: int = 2) -> Number:
    ci = shown_ci(effect, fewest_pages)
    return Number(signed_interval(effect.estimate, ci, digits), effect.estimate, ci)


def level_cell(level: float) -> Number:
    return Number(f"{level:z.1f}", level)


def p_cell(p: float) -> Number:
    return Number(p_value(p), p)


def count_cell(count: int) -> Number:
    return Number(str(count), count)
