"""Breaks what is too long or too wide for a page into parts that fit.

Widths are in ems of LaTeX's usual font, which is wider than those that publishers choose.
"""

from collections.abc import Callable, Iterable
from typing import TypeVar

from colldate_bench.report.table import Table

Block = TypeVar("Block")

COLUMN_GAP = 0.8
_USUAL_TEXT = 12.0
_NARROWEST_TEXT = 6.5
_NARROWEST_FIGURES = 5.5  # A heading wraps above its figures, but not word by word.
_TEXT_SHARE = 0.5  # Of the room, where the table must be broken.
_ROUNDING = 0.05

# Each is the width of its widest sign.
_SIGN_WIDTHS = {
    " .,:;'’!il[]": 0.3,
    "()-fjrst": 0.4,
    "0123456789†/*_“”–acegoz": 0.5,
    "bdhknpquvxy": 0.56,
    "%mw": 0.84,
    "MW—": 1.03,
}
_WIDTH_OF_SIGN = {sign: width for signs, width in _SIGN_WIDTHS.items() for sign in signs}
_OTHER_SIGN = 0.79
_STAND_IN = 4.6  # pdfLaTeX prints a letter of another script as its code, such as [U+901A].


def runs_that_fit(blocks: Iterable[Block], size_of: Callable[[Block], float], room: float) -> list[tuple[Block, ...]]:
    """The blocks in their order. One that is larger than the room has a run to itself."""
    runs: list[tuple[Block, ...]] = []
    used = 0.0
    for block in blocks:
        size = size_of(block)
        if not runs or used + size > room:
            runs.append(())
            used = 0.0
        runs[-1] += (block,)
        used += size
    return runs


def _sign_width(sign: str) -> float:
    is_latin = sign <= "ſ" or sign == "−"
    return _WIDTH_OF_SIGN.get(sign, _OTHER_SIGN if is_latin else _STAND_IN)


def width_of(text: str) -> float:
    return sum(map(_sign_width, text))


def _text_widths(table: Table, room: float) -> list[float]:
    """Short columns get what they need, and the long ones share the rest of the room."""
    needs = {}
    for column in range(table.text_columns):
        needs[column] = max(width_of(line[column]) for line in (table.header, *table.rows))
    widths: dict[int, float] = {}
    for column in sorted(needs, key=needs.__getitem__):
        share = room / (len(needs) - len(widths)) - COLUMN_GAP
        widths[column] = min(needs[column], max(share, _STAND_IN))
        room -= widths[column] + COLUMN_GAP
    return [widths[column] for column in needs]


def _figures_width(table: Table, column: int) -> float:
    heading = min(width_of(table.header[column]), _NARROWEST_FIGURES)
    # A minus is set as wide as a plus.
    return max([heading, *(width_of(row[column].replace("-", "+")) for row in table.rows)])


def column_widths(table: Table, room: float) -> list[float]:
    """Text wraps within its column's width, and figures never do."""
    figures = [_figures_width(table, column) for column in range(table.text_columns, len(table.header))]
    text_room = room - sum(figures) - COLUMN_GAP * len(figures) - _ROUNDING
    # Text is squeezed only where that keeps the table in one piece.
    if text_room < _NARROWEST_TEXT * table.text_columns:
        text_room = min(room * _TEXT_SHARE, _USUAL_TEXT * table.text_columns)
    return [*_text_widths(table, text_room), *figures]


def narrow_parts(table: Table, room: float) -> list[Table]:
    """The table, or several that each repeat its text columns beside some of its figures."""
    widths = [width + COLUMN_GAP for width in column_widths(table, room)]
    texts = range(table.text_columns)
    figures = range(table.text_columns, len(table.header))
    runs = runs_that_fit(figures, widths.__getitem__, room - sum(widths[: table.text_columns]))
    parts: list[Table] = []
    for run in runs or [()]:
        columns = [*texts, *run]
        header = [table.header[column] for column in columns]
        rows = [[row[column] for column in columns] for row in table.rows]
        title = f"{table.title} (continued)" if parts and table.title else table.title
        parts.append(table._replace(title=title, header=header, rows=rows))
    return parts
