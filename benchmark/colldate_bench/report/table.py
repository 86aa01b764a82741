"""A table of plain cells, and how a figure is written in one."""

from collections.abc import Sequence
from typing import NamedTuple

from colldate_bench.scoring.statistics import Effect


class Table(NamedTuple):
    """The first `text_columns` hold text, which may come from a page or a model. The others hold our own figures."""

    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1


def interval(effect: Effect, digits: int = 1) -> str:
    low, high = effect.ci
    return f"{effect.estimate:+z.{digits}f} [{low:+z.{digits}f}, {high:+z.{digits}f}]"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"
