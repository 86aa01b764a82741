"""Tables as LaTeX that needs no package and fits the text of a plain article. Replies and wiki text stay text."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from colldate_bench.report.fitting import COLUMN_GAP, column_widths, narrow_parts, runs_that_fit, width_of
from colldate_bench.report.table import Table
from colldate_builder.support.text import one_line

TEXT_WIDTH = 38.5  # In ems of the small type: the narrowest text of the article class, at any of its sizes.
MOST_LINES = 36  # A tabular cannot break across pages, and this many leave room for a caption.
SMALL_TYPE = rf"\footnotesize\setlength{{\tabcolsep}}{{{COLUMN_GAP / 2}em}}"

_ESCAPES = str.maketrans(
    {
        "&": r"\&",
        "%": r"\%",
        "$": r"\$",
        "#": r"\#",
        "_": r"\_",
        "{": r"\{",
        "}": r"\}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "−": "$-$",
        "†": r"\dag{}",
        # At the start of a row, these would be read as arguments of the line break before it.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
    }
)
_MINUS = re.compile(r"(?<![\w-])-(?=\d)")
_WORD_PART = re.compile(r".+?(?:[_./-]|$)")
_PLAIN_RULES = (r"\hline", r"\hline", r"\hline")
_BOOKTABS_RULES = (r"\toprule", r"\midrule", r"\bottomrule")
_LINE_FILLED = 0.75  # How much of a wrapped line its words fill.
_MOST_CELL_LINES = 20


class Typeset(NamedTuple):
    """LaTeX, and about how many lines it takes on the page."""

    latex: str
    lines: int


def latex_text(text: str) -> str:
    return one_line(text).translate(_ESCAPES)


def stand_ins(latex: str) -> str:
    """pdfLaTeX stops at a letter that it has no font for. After these lines, such a letter prints as its code."""
    lines = []
    for sign in sorted(set(latex)):
        if not sign.isascii():
            name = rf"u8:\detokenize{{{sign}}}\endcsname"
            lines.append(rf"\ifcsname {name}\else\expandafter\def\csname {name}{{{{[U+{ord(sign):04X}]}}}}\fi" + "\n")
    return "".join(lines)


def _breakable(word: str, width: float) -> str:
    """A word that is wider than its column may break after a joining sign, and else wherever it must."""
    if width_of(word) <= width:
        return latex_text(word)
    pieces = []
    for part in _WORD_PART.findall(word):
        pieces += ["".join(run) for run in runs_that_fit(part, width_of, width)]
    return r"\allowbreak{}".join(map(latex_text, pieces))


def _cell(text: str, width: float, is_figure: bool, is_heading: bool) -> Typeset:
    text = one_line(text)
    if is_figure and not is_heading:
        return Typeset(latex_text(_MINUS.sub("−", text)), 1)
    if width_of(text) <= width:
        return Typeset(latex_text(text), 1)
    shown, *rest = runs_that_fit(text, width_of, width * _LINE_FILLED * _MOST_CELL_LINES)
    if rest:
        text = "".join(shown) + "..."
    words = " ".join(_breakable(word, width) for word in text.split())
    side = r"\raggedleft" if is_figure else r"\raggedright"
    box = rf"\parbox[{'b' if is_heading else 't'}]{{{width:.2f}em}}{{{side}\strut {words}\strut}}"
    return Typeset(box, math.ceil(width_of(text) / (width * _LINE_FILLED)))


def _row(cells: Sequence[str], widths: Sequence[float], text_columns: int, is_heading: bool = False) -> Typeset:
    typeset = []
    for column, (text, width) in enumerate(zip(cells, widths, strict=True)):
        typeset.append(_cell(text, width, column >= text_columns, is_heading))
    return Typeset(" & ".join(cell.latex for cell in typeset) + r" \\", max(cell.lines for cell in typeset))


def tabulars(table: Table, booktabs: bool = False) -> Iterator[Typeset]:
    """One `tabular` for `SMALL_TYPE`, or several where the table is too wide or too long for a page."""
    top, middle, bottom = _BOOKTABS_RULES if booktabs else _PLAIN_RULES
    for part in narrow_parts(table, TEXT_WIDTH):
        widths = column_widths(part, TEXT_WIDTH)
        sides = "l" * part.text_columns + "r" * (len(widths) - part.text_columns)
        header = _row(part.header, widths, part.text_columns, is_heading=True)
        rows = [_row(row, widths, part.text_columns) for row in part.rows]
        for run in runs_that_fit(rows, lambda row: row.lines, MOST_LINES - header.lines) or [()]:
            lines = [rf"\begin{{tabular}}{{{sides}}}", top, header.latex, middle]
            lines += [row.latex for row in run]
            lines += [bottom, r"\end{tabular}"]
            yield Typeset("\n".join(lines), header.lines + sum(row.lines for row in run))


def as_latex(table: Table) -> str:
    """The notes become comments, for a caption."""
    blocks = [tabular.latex for tabular in tabulars(table)]
    if table.warning:
        blocks.append(latex_text(table.warning))
    body = "".join(f"\\noindent\n{block}\\par\\medskip\n" for block in blocks)
    comments = "".join(f"% {one_line(note)}\n" for note in table.notes)
    return f"{comments}{stand_ins(body)}{{{SMALL_TYPE}\n{body}}}\n"
