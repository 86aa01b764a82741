"""The offset grid: accuracy under each pairing of the two revisions' collection dates."""

from typing import TYPE_CHECKING, NamedTuple

from colldate_bench.report.figures.canvas import LINE_HEIGHT, SOFT, TALLEST, WIDTH, parts_of, wrapped
from colldate_bench.scoring.results import Results
from colldate_bench.studies.builtin import GRID_OFFSETS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_METRICS = {"later_em": "Exact match", "selected": "Selection"}
_CONTROLS = {"question-matched": "question-matched", "omit": "dates omitted"}
_HEADING_LETTERS = 50
_DARK_FROM = 62  # Percent. A darker cell takes white figures.

# In inches.
_SQUARE_WIDTH = 1.2
_SQUARE_HEIGHT = 0.62
_LEFT = 0.48
_BETWEEN = 0.44
_ABOVE = 0.2
_BELOW = 0.66


class Square(NamedTuple):
    """One metric in percent: a row for each offset of the older revision, and the controls."""

    metric: str
    cells: tuple[tuple[float, ...], ...]
    controls: tuple[tuple[str, float], ...]


class GridPanel(NamedTuple):
    heading: str
    squares: tuple[Square, ...]

    @property
    def heading_lines(self) -> list[str]:
        return wrapped(self.heading, _HEADING_LETTERS)

    def height(self) -> float:
        return len(self.heading_lines) * LINE_HEIGHT + _ABOVE + _SQUARE_HEIGHT + _BELOW


def grid_panel(heading: str, results: Results, split: str) -> GridPanel:
    metrics = {
        level.condition: level.metrics for level in results.levels if (level.study, level.split) == ("grid", split)
    }
    squares = []
    for metric, label in _METRICS.items():
        rows = []
        for older in GRID_OFFSETS:
            rows.append(tuple(metrics[f"({older},{newer})"][metric] for newer in GRID_OFFSETS))
        controls = tuple((words, metrics[name][metric]) for name, words in _CONTROLS.items())
        squares.append(Square(label, tuple(rows), controls))
    return GridPanel(heading, tuple(squares))


def _draw_square(axes: "Axes", square: Square) -> None:
    from matplotlib import colormaps
    from matplotlib.patches import Rectangle

    size = len(GRID_OFFSETS)
    axes.set(xlim=(0, size), ylim=(size, 0))
    axes.set_axis_off()
    for row, values in enumerate(square.cells):
        for column, value in enumerate(values):
            shade = colormaps["Blues"](0.05 + value * 0.009)  # Lightness alone carries the value.
            axes.add_artist(Rectangle((column + 0.02, row + 0.04), 0.96, 0.92, facecolor=shade))
            colour = "white" if value >= _DARK_FROM else "black"
            axes.text(column + 0.5, row + 0.55, f"{value:.1f}", ha="center", va="center", color=colour)
    for place, offset in enumerate(GRID_OFFSETS):
        axes.text(-0.08, place + 0.55, f"+{offset}", ha="right", va="center", color=SOFT)
        axes.text(place + 0.5, size + 0.15, f"+{offset}", ha="center", va="top", color=SOFT)
    axes.text(size / 2, -0.2, f"{square.metric} (%)", ha="center")
    axes.text(-0.72, size / 2, "Older, days", rotation=90, ha="center", va="center")
    axes.text(size / 2, size + 0.75, "Newer, days", ha="center", va="top")
    controls = "\n".join(f"{words}: {value:.1f}" for words, value in square.controls)
    axes.text(size / 2, size + 1.45, controls, ha="center", va="top", color=SOFT, size=6.5)


class Grid(NamedTuple):
    name: str
    panels: tuple[GridPanel, ...]
    title: str = "Right answers by each revision's collection date"
    caption: str = (
        "Collection dates are in days after the question date, and darker is better. "
        "If the dates played no part, all nine cells would be alike. "
        "Question-matched gives each revision the question date of its own answer."
    )

    def describe(self) -> str:
        sentences = []
        for panel in self.panels:
            for square in panel.squares:
                sentences.append(f"{panel.heading}, {square.metric.lower()}.")
                for older, values in zip(GRID_OFFSETS, square.cells, strict=True):
                    for newer, value in zip(GRID_OFFSETS, values, strict=True):
                        sentences.append(f"Older +{older}, newer +{newer}: {value:.1f}.")
        return " ".join(sentences)

    def in_parts(self) -> list["Grid"]:
        parts = parts_of(self.panels, GridPanel.height, TALLEST)
        return [self._replace(name=self.name + ending, panels=panels) for ending, panels in parts.items()]

    def draw(self, figure: "Figure") -> None:
        height = sum(panel.height() for panel in self.panels)
        figure.set_size_inches(WIDTH, height)
        top = height
        for panel in self.panels:
            figure.text(0.01, (top - 0.03) / height, "\n".join(panel.heading_lines), va="top", weight="bold")
            top -= panel.height()
            for place, square in enumerate(panel.squares):
                left = _LEFT + place * (_SQUARE_WIDTH + _BETWEEN)
                box = (left / WIDTH, (top + _BELOW) / height, _SQUARE_WIDTH / WIDTH, _SQUARE_HEIGHT / height)
                _draw_square(figure.add_axes(box), square)
