"""A forest plot: estimates with their intervals, a row each, on one axis."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from colldate_bench.report.figures.canvas import (
    ACCENT,
    INK,
    LINE,
    LINE_HEIGHT,
    SECOND,
    SOFT,
    TALLEST,
    WIDTH,
    parts_of,
    wrapped,
)
from colldate_bench.report.table import negated_ci
from colldate_bench.scoring.grouping import grouped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# In inches, but for the counts of letters.
_LETTER = 0.056
_LABEL_LETTERS = 25
_FULL_LETTERS = 54
_EDGE = 0.04
_NUMBERS = 0.42
_LEGEND = 0.2
_TICKS = 0.22
_POINT_HEIGHT = 0.105
_ROW_GAP = 0.05
_AROUND_THE_ROWS = _LEGEND + _TICKS + 3 * LINE_HEIGHT


class Series(NamedTuple):
    """A way of scoring. Shape and lightness both tell two apart, so that neither needs colour."""

    label: str
    marker: str
    colour: str


SELECTION = Series("Selection", "o", ACCENT)
EXACT_MATCH = Series("Exact match", "s", SECOND)
LIKELIHOOD = Series("Likelihood", "D", INK)
OTHER_METRIC = Series("The study's own metric", "^", SOFT)


class Point(NamedTuple):
    """It is `starred` if it differs from zero after Holm's correction."""

    series: Series
    estimate: float
    ci: tuple[float, float] | None
    starred: bool = False

    def negated(self) -> "Point":
        return self._replace(estimate=-self.estimate, ci=negated_ci(self.ci))


class ForestRow(NamedTuple):
    label: str
    points: tuple[Point, ...]


class Group(NamedTuple):
    heading: str
    rows: tuple[ForestRow, ...]


class _Placement(NamedTuple):
    """Where things go, in inches down from the top of the axes. `bands` are each group's rows."""

    headings: list[tuple[float, str]]
    labels: list[tuple[float, str]]
    points: list[tuple[float, Point]]
    bands: list[tuple[float, float]]


def _lay_out(groups: tuple[Group, ...]) -> _Placement:
    layout = _Placement([], [], [], [])
    depth = 0.0
    for group in groups:
        if group.heading:
            lines = wrapped(group.heading, _FULL_LETTERS - 4)
            layout.headings.append((depth + _ROW_GAP, "\n".join(lines)))
            depth += len(lines) * LINE_HEIGHT + _ROW_GAP
        top = depth
        for row in group.rows:
            lines = wrapped(row.label, _LABEL_LETTERS)
            height = max(len(lines) * LINE_HEIGHT, len(row.points) * _POINT_HEIGHT) + _ROW_GAP
            middle = depth + height / 2
            layout.labels.append((middle, "\n".join(lines)))
            first = middle - (len(row.points) - 1) * _POINT_HEIGHT / 2
            for place, point in enumerate(row.points):
                layout.points.append((first + place * _POINT_HEIGHT, point))
            depth += height
        layout.bands.append((top, depth))
    return layout


def _height_of(group: Group) -> float:
    _, bottom = _lay_out((group,)).bands[-1]
    return bottom


def _label_width(layout: _Placement) -> float:
    lines = "\n".join(label for _, label in layout.labels).split("\n")
    letters = max(len(line) if line.isascii() else 2 * len(line) for line in lines)
    return min(letters, _LABEL_LETTERS) * _LETTER + 0.16


def _draw_series(axes: "Axes", series: Series, points: list[tuple[float, Point]]) -> None:
    gap = float("nan")  # One broken line is far quicker to draw than a line an interval.
    ends, depths = [], []
    for depth, point in points:
        if point.ci is not None:
            ends += [*point.ci, gap]
            depths += [depth, depth, gap]
    axes.plot(ends, depths, color=series.colour, linewidth=1.1, solid_capstyle="butt")
    axes.plot(
        [point.estimate for _, point in points],
        [depth for depth, _ in points],
        linestyle="",
        marker=series.marker,
        markersize=3.6,
        color=series.colour,
        label=series.label,
        clip_on=False,
    )


class Forest(NamedTuple):
    """`digits` is 1 for points, and 2 for nats. The axis holds `span`, so that a chart's parts share one scale."""

    name: str
    title: str
    caption: str
    axis_label: str
    groups: tuple[Group, ...]
    digits: int = 1
    footnote: str = ""
    span: tuple[float, ...] = ()

    def _number(self, value: float) -> str:
        return f"{value:+z.{self.digits}f}"

    def _sentences(self) -> Iterator[str]:
        for group in self.groups:
            if group.heading:
                yield f"{group.heading}."
            for row in group.rows:
                for point in row.points:
                    text = f"{row.label}, {point.series.label.lower()}: {self._number(point.estimate)}"
                    if point.ci is not None:
                        text += f", from {self._number(point.ci[0])} to {self._number(point.ci[1])}"
                    yield f"{text}, starred." if point.starred else f"{text}."

    def negated(self, axis_label: str) -> "Forest":
        """The same chart with the other sign."""
        groups = []
        for group in self.groups:
            rows = (ForestRow(label, tuple(map(Point.negated, points))) for label, points in group.rows)
            groups.append(Group(group.heading, tuple(rows)))
        return self._replace(groups=tuple(groups), axis_label=axis_label)

    def describe(self) -> str:
        return " ".join(self._sentences())

    def _extremes(self) -> tuple[float, float]:
        values = [0.0, *self.span]
        for _, point in _lay_out(self.groups).points:
            values += [point.estimate, *(point.ci or ())]
        return min(values), max(values)

    def in_parts(self) -> list["Forest"]:
        """Itself, or several charts where one would be too tall for a page."""
        parts = parts_of(self.groups, _height_of, TALLEST - _AROUND_THE_ROWS)
        whole = self._replace(span=self._extremes())
        return [whole._replace(name=self.name + ending, groups=groups) for ending, groups in parts.items()]

    def _limits(self) -> tuple[float, float]:
        """They hold zero and every interval, and never blow a trifle up to the full width."""
        least = 5 / 100 ** (self.digits - 1)
        low, high = self._extremes()
        if high - low < 2 * least:
            low, high = min(low, -least), max(high, least)
        margin = (high - low) * 0.05
        return low - margin, high + margin

    def _draw_scale(self, axes: "Axes", layout: _Placement) -> None:
        low, high = self._limits()
        axes.set_xlim(low, high)
        axes.set_ylim(layout.bands[-1][1], 0)
        axes.yaxis.set_visible(False)
        axes.patch.set_visible(False)
        axes.spines[["left", "right", "top"]].set_visible(False)
        axes.locator_params(axis="x", nbins=4, steps=[1, 2, 2.5, 5, 10])
        axes.tick_params(length=2, width=0.6, pad=2)
        for tick in axes.get_xticks():
            if not low <= tick <= high:
                continue
            # The lines break at each heading, which may reach across them.
            depths = []
            for band in layout.bands:
                depths += [*band, float("nan")]
            colour = SOFT if abs(tick) < 1e-9 else LINE
            axes.plot([tick] * len(depths), depths, color=colour, linewidth=0.6, zorder=1)

    def _draw_texts(self, figure: "Figure", layout: _Placement, top: float) -> None:
        def write(across: float, depth: float, text: str, **style: object) -> None:
            place = (across / WIDTH, (top - depth) / figure.get_figheight())
            figure.text(*place, text, style)

        for depth, heading in layout.headings:
            write(_EDGE, depth, heading, va="top", weight="bold")
        for depth, label in layout.labels:
            write(_EDGE + 0.04, depth, label, va="center")
        for depth, point in layout.points:
            number = self._number(point.estimate).replace("-", "−")
            if point.starred:
                number = f"*{number}"
            write(WIDTH - _EDGE, depth, number, va="center_baseline", ha="right", size=6.5)

    def draw(self, figure: "Figure") -> None:
        layout = _lay_out(self.groups)
        axis_label = wrapped(self.axis_label, _FULL_LETTERS)
        if self.footnote:
            axis_label += wrapped(self.footnote, _FULL_LETTERS)
        bottom = _TICKS + len(axis_label) * LINE_HEIGHT
        depth = layout.bands[-1][1]
        height = bottom + depth + _LEGEND
        left = _label_width(layout)
        figure.set_size_inches(WIDTH, height)
        box = (left / WIDTH, bottom / height, (WIDTH - left - _NUMBERS) / WIDTH, depth / height)
        axes = figure.add_axes(box)
        self._draw_scale(axes, layout)
        by_series = grouped(layout.points, lambda placed: placed[1].series)
        for series, points in by_series.items():
            _draw_series(axes, series, points)
        self._draw_texts(figure, layout, top=bottom + depth)
        figure.text(1 - _EDGE / WIDTH, _EDGE / height, "\n".join(axis_label), ha="right", va="bottom")
        figure.legend(
            loc="upper right",
            ncols=len(by_series),
            frameon=False,
            borderaxespad=0,
            handletextpad=0,
            columnspacing=0.8,
        )
