"""Tables as Markdown, CSV and LaTeX. Replies and wiki text stay text in each."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from colldate_bench.report.table import Table
from colldate_builder.support.files import write_atomically

_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "−": "$-$"},
}
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def _one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", text).split())


def as_markdown(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        escaped = (
            re.sub(r"[\\`*_\[\]<>|&~$!@]|:(?=//)|(?<=www)\.", r"\\\g<0>", _one_line(cell))
            if at < table.text_columns
            else cell
            for at, cell in enumerate(cells)
        )
        return f"| {' | '.join(escaped)} |\n"

    rule = "".join("|---" if at < table.text_columns else "|--:" for at in range(len(table.header)))
    return "".join([line(table.header), f"{rule}|\n", *map(line, table.rows)])


def inert_cell(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe leads."""
    formula = (
        isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) and not _PLAIN_NUMBER.fullmatch(cell)
    )
    return f"'{cell}" if formula else cell


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(inert_cell, row) for row in rows)
    return text.getvalue()


def as_latex(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return " & ".join("".join(_LATEX.get(sign, sign) for sign in _one_line(cell)) for cell in cells) + " \\\\\n"

    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    body = "".join(map(line, table.rows))
    return f"\\begin{{tabular}}{{{columns}}}\n\\hline\n{line(table.header)}\\hline\n{body}\\hline\n\\end{{tabular}}\n"


FORMATS: dict[str, tuple[str, Callable[[Table], str]]] = {
    "markdown": ("md", as_markdown),
    "csv": ("csv", lambda table: csv_text([table.header, *table.rows])),
    "latex": ("tex", as_latex),
}


def export_tables(tables: Iterable[Table], formats: Iterable[str], folder: Path) -> Iterator[Path]:
    for table in tables:
        for suffix, convert in (FORMATS[name] for name in formats):
            path = folder / f"{file_name(table.name)}.{suffix}"
            write_atomically(path, convert(table))
            yield path


def file_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]+", "-", name).strip("-.").lower()
