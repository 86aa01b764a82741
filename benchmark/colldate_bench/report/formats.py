"""Tables as Markdown, CSV and LaTeX. Replies and wiki text stay text in each."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from colldate_bench.report.table import Table
from colldate_builder.support.files import file_name, write_atomically

_LATEX_ESCAPES = str.maketrans(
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
        # At the start of a row, these would be read as arguments of the line break before it.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
    }
)
# Markup, and what GitHub turns into a link or a mention.
_MARKDOWN_SIGN = re.compile(r"[\\`*_\[\]<>|&~$!@]|:(?=//)|(?<=www)\.")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_FORMULA_STARTS = ("=", "+", "-", "@")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def _one_line(text: str) -> str:
    words = _CONTROL.sub(" ", text).split()
    return " ".join(words)


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SIGN.sub(r"\\\g<0>", _one_line(text))


def _markdown_row(cells: Sequence[str], text_columns: int) -> str:
    texts = [_markdown_text(cell) for cell in cells[:text_columns]]
    figures = cells[text_columns:]
    return "| " + " | ".join([*texts, *figures]) + " |"


def as_markdown(table: Table) -> str:
    figure_columns = len(table.header) - table.text_columns
    rule = "|---" * table.text_columns + "|--:" * figure_columns + "|"
    lines = [_markdown_row(table.header, table.text_columns), rule]
    lines += [_markdown_row(row, table.text_columns) for row in table.rows]
    return "\n".join(lines) + "\n"


def inert_cell(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe leads."""
    if not isinstance(cell, str) or _PLAIN_NUMBER.fullmatch(cell):
        return cell
    if cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    for row in rows:
        writer.writerow(inert_cell(cell) for cell in row)
    return text.getvalue()


def as_csv(table: Table) -> str:
    return csv_text([table.header, *table.rows])


def _latex_row(cells: Iterable[str]) -> str:
    escaped = [_one_line(cell).translate(_LATEX_ESCAPES) for cell in cells]
    return " & ".join(escaped) + r" \\"


def as_latex(table: Table) -> str:
    figure_columns = len(table.header) - table.text_columns
    alignment = "l" * table.text_columns + "r" * figure_columns
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", _latex_row(table.header), r"\hline"]
    lines += [_latex_row(row) for row in table.rows]
    lines += [r"\hline", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


# A format's name, its file suffix, and what writes it.
FORMATS: dict[str, tuple[str, Callable[[Table], str]]] = {
    "markdown": ("md", as_markdown),
    "csv": ("csv", as_csv),
    "latex": ("tex", as_latex),
}


def export_tables(tables: Iterable[Table], formats: Iterable[str], folder: Path) -> Iterator[Path]:
    """Writes each table in each format, and yields the paths."""
    writers = [FORMATS[name] for name in formats]
    taken: set[str] = set()
    for table in tables:
        stem = file_name(table.name)
        while stem in taken:  # The names differ only in case or punctuation.
            stem += "_"
        taken.add(stem)
        for suffix, convert in writers:
            path = folder / f"{stem}.{suffix}"
            write_atomically(path, convert(table))
            yield path
