"""The selection penalty and the robust score of a model's checkpoints, against the training step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from colldate_bench.report.figures.canvas import ACCENT, LINE, SECOND, WIDTH, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Interval = tuple[float, float]

_HEIGHT = 3.2  # Inches.
_TITLE_WIDTH = 52


class CurvePoint(NamedTuple):
    step: int
    penalty: float
    penalty_ci: Interval
    robust_score: float
    robust_ci: Interval


def _draw_line(axes: "Axes", steps: Sequence[int], points: Sequence[tuple[float, Interval]], colour: str) -> None:
    values, intervals = zip(*points, strict=True)
    axes.axhline(0, color=LINE, linewidth=0.6)
    axes.vlines(steps, *zip(*intervals, strict=True), color=colour, linewidth=0.8, alpha=0.6)
    axes.plot(steps, values, color=colour, linewidth=1, marker="o", markersize=3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_facecolor("none")


@dataclass(frozen=True)
class TrainingCurve:
    name: str
    subject: str
    steps: tuple[CurvePoint, ...]
    title: str = "The swap over the course of training"
    caption: str = (
        "Above, the right answers that the swap costs; unlike in the paper's tables, a loss is positive. Below, the "
        "share of pages that are right under every pair of dates. Bars are 95% intervals."
    )

    def describe(self) -> str:
        figures = (f"step {at.step}, penalty {at.penalty:.1f}, robust score {at.robust_score:.1f}" for at in self.steps)
        return f"{self.subject}: {'; '.join(figures)}."

    def draw(self, figure: "Figure") -> None:
        figure.set_size_inches(WIDTH, _HEIGHT)
        figure.set_layout_engine("constrained")
        above, below = figure.subplots(2, sharex=True)
        steps = [at.step for at in self.steps]
        _draw_line(above, steps, [(at.penalty, at.penalty_ci) for at in self.steps], SECOND)
        _draw_line(below, steps, [(at.robust_score, at.robust_ci) for at in self.steps], ACCENT)
        above.set_title("\n".join(wrapped(self.subject, _TITLE_WIDTH)), loc="left", fontsize="medium")
        above.set_ylabel("Selection penalty (points)")
        below.set(ylabel="Robust score", ylim=(-4, 104), xlabel="Training step")
        below.locator_params(axis="x", integer=True, nbins=6)
