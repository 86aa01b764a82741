"""The HTML environment that the report, the audit and the leaderboard share. Everything is escaped by default."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import jinja2

from colldate_bench.report.table import interval, p_value
from colldate_bench.scoring.statistics import Effect
from colldate_builder import __version__


class Axis(NamedTuple):
    """A symmetric or one-sided scale on round numbers, which always holds zero."""

    low: float
    high: float
    step: float

    def place(self, value: float) -> float:
        """In percent of the axis."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    @property
    def ticks(self) -> list[float]:
        return [
            round(self.low + at * self.step, 9) + 0.0 for at in range(round((self.high - self.low) / self.step) + 1)
        ]


def axis_for(effects: Sequence[Effect], least: float = 10) -> Axis:
    ends = [0.0, *(end for effect in effects for end in effect.ci)]
    rough = max(max(ends) - min(ends), least) / 4
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10) if power * factor >= rough)
    low, high = math.floor(min(ends) / step) * step, math.ceil(max(ends) / step) * step
    return Axis(low, high, step) if low < high else Axis(-step, step, step)


@cache
def environment(*packages: str) -> jinja2.Environment:
    loaders = [jinja2.PackageLoader(package) for package in (*packages, "colldate_bench")]
    pages = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.globals |= {"axis_for": axis_for, "version": __version__}
    pages.filters |= {"interval": interval, "p_value": p_value}
    return pages
