"""Tables as Markdown, CSV and LaTeX. Replies and wiki text stay text in each."""

import base64
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from colldate_bench.report.latex import as_latex
from colldate_bench.report.table import Number, Table
from colldate_builder.support.files import file_name
from colldate_builder.support.folders import replace_files, written_files
from colldate_builder.support.locks import locked
from colldate_builder.support.text import one_line

# Markup, and what GitHub turns into a link or a mention.
_MARKDOWN_SIGN = re.compile(r"[\\`*_\[\]<>|&~$!@]|:(?=//)|(?<=www)\.")
_FORMULA_STARTS = ("=", "+", "-", "@")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def markdown_text(text: str) -> str:
    return _MARKDOWN_SIGN.sub(r"\\\g<0>", one_line(text))


def _markdown_row(cells: Sequence[str], text_columns: int) -> str:
    texts = [markdown_text(cell) for cell in cells[:text_columns]]
    figures = cells[text_columns:]
    return "| " + " | ".join([*texts, *figures]) + " |"


def as_markdown(table: Table) -> str:
    width = len(table.header)
    rule = "|---" * table.text_columns + "|--:" * (width - table.text_columns) + "|"
    lines = [_markdown_row(table.header, width), rule]
    lines += [_markdown_row(row, table.text_columns) for row in table.rows]
    for note in filter(None, (table.warning, *table.notes)):
        lines += ["", markdown_text(note)]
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


def _csv_columns(name: str, cells: Sequence[str]) -> Iterator[list[object]]:
    """One column of a table, headed by its name. Intervals add a column for each end."""
    yield [name, *(cell.value if isinstance(cell, Number) else cell for cell in cells)]
    intervals = [cell.ci if isinstance(cell, Number) else None for cell in cells]
    if any(intervals):
        for end, word in enumerate(("low", "high")):
            yield [f"{name}, {word}", *(ci[end] if ci else None for ci in intervals)]


def as_csv(table: Table) -> str:
    """A row for each record, with numbers as numbers."""
    if table.columns_are:
        columns = [[table.columns_are, *table.header[1:]], *table.rows]
    else:
        columns = list(zip(table.header, *table.rows, strict=True))
    written: list[list[object]] = []
    for name, *cells in columns:
        written += _csv_columns(name.strip(), cells)
    if table.warning:
        records = len(written[0]) - 1
        written.append(["Warning", *[table.warning] * records])
    return csv_text(zip(*written, strict=True))


# A format's name, its file suffix, and what writes it.
FORMATS: dict[str, tuple[str, Callable[[Table], str]]] = {
    "markdown": ("md", as_markdown),
    "csv": ("csv", as_csv),
    "latex": ("tex", as_latex),
}


def saved_forms(table: Table) -> Iterator[tuple[str, str]]:
    """For a page's links: the name of the table's file in each format, and its content as an address."""
    for suffix, convert in FORMATS.values():
        content = base64.b64encode(convert(table).encode()).decode()
        yield f"{file_name(table.name)}.{suffix}", f"data:application/octet-stream;base64,{content}"


def export_tables(tables: Iterable[Table], formats: Iterable[str], folder: Path) -> list[Path]:
    """Writes each table in each format, and in those of the last export, so that no file tells of an older run."""
    earlier = written_files(folder) or [path.name for path in folder.glob("*.*")]
    suffixes = {FORMATS[name][0] for name in formats} | {name.rpartition(".")[2] for name in earlier}
    writers = [(suffix, convert) for suffix, convert in FORMATS.values() if suffix in suffixes]
    stems: list[str] = []
    files: dict[str, str] = {}
    for table in tables:
        stem = file_name(table.name)
        while stem in stems:  # The names differ only in case or punctuation.
            stem += "_"
        stems.append(stem)
        files |= {f"{stem}.{suffix}": convert(table) for suffix, convert in writers}
    our_names = [f"{stem}.{suffix}" for stem in stems for suffix, _ in FORMATS.values()]
    with locked(folder):
        replace_files(folder, files, presumed_ours=our_names)
    return [folder / name for name in files]
