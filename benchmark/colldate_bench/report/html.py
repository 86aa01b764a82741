"""The HTML environment that the report, the audit and the leaderboard share. Everything is escaped by default."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import jinja2

from colldate_bench.report import wording
from colldate_bench.report.figures.canvas import inline_svg, svg_address
from colldate_bench.report.table import interval, p_value
from colldate_bench.scoring.statistics import Effect, tidy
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
        steps = round((self.high - self.low) / self.step)
        return [tidy(self.low + taken * self.step) for taken in range(steps + 1)]


def axis_for(effects: Sequence[Effect], least: float = 10) -> Axis:
    """An axis of about four steps that holds every interval. `least` is the span to plan for."""
    ends = [0.0]
    for effect in effects:
        ends += effect.ci
    span = max(max(ends) - min(ends), least)
    step = _round_step(span / 4)
    low = math.floor(min(ends) / step) * step
    high = math.ceil(max(ends) / step) * step
    if low == high:
        return Axis(-step, step, step)
    return Axis(low, high, step)


def _round_step(at_least: float) -> float:
    power = 10.0 ** math.floor(math.log10(at_least))
    steps = [power * factor for factor in (1, 2, 2.5, 5, 10)]
    return min(step for step in steps if step >= at_least)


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
    pages.globals |= {"axis_for": axis_for, "version": __version__, "wording": wording}
    pages.globals |= {"inline_svg": inline_svg, "svg_address": svg_address}
    pages.filters |= {"interval": interval, "p_value": p_value}
    return pages
