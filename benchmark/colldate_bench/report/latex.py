"""Tables as LaTeX. Replies and wiki text stay text."""

import re
import textwrap
from collections.abc import Sequence

from colldate_bench.report.table import Table
from colldate_builder.support.text import one_line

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
_PLAIN_RULES = (r"\hline", r"\hline", r"\hline")
_BOOKTABS_RULES = (r"\toprule", r"\midrule", r"\bottomrule")
HEADER_LETTERS = 18


def latex_text(text: str) -> str:
    return one_line(text).translate(_ESCAPES)


def _header_cell(text: str, side: str) -> str:
    lines = textwrap.wrap(one_line(text), HEADER_LETTERS)
    if len(lines) < 2:
        return latex_text(text)
    stacked = r" \\ ".join(map(latex_text, lines))
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"


def _row(cells: Sequence[str], text_columns: int) -> str:
    figures = [_MINUS.sub("−", cell) for cell in cells[text_columns:]]
    return " & ".join(map(latex_text, [*cells[:text_columns], *figures])) + r" \\"


def tabular(table: Table, booktabs: bool = False) -> str:
    """Without `booktabs`, it needs no package."""
    top, middle, bottom = _BOOKTABS_RULES if booktabs else _PLAIN_RULES
    width = len(table.header)
    sides = "l" * table.text_columns + "r" * (width - table.text_columns)
    header = " & ".join(map(_header_cell, table.header, sides)) + r" \\"
    lines = [rf"\begin{{tabular}}{{{sides}}}", top, header, middle]
    lines += [_row(row, table.text_columns) for row in table.rows]
    lines.append(bottom)
    if table.warning:
        lines.append(rf"\multicolumn{{{width}}}{{l}}{{{latex_text(table.warning)}}} \\")
    lines.append(r"\end{tabular}")
    return "\n".join(lines) + "\n"
