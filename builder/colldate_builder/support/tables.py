"""The one reader of rows in CSV and Excel, as people save them. It holds one row in memory at a time."""

import csv
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import BinaryIO, NamedTuple, TextIO

from colldate_builder.errors import InputError, first_line

LONGEST_LINE = 32_000_000  # Characters.
_HEADER_WITHIN = 50  # Rows; a title or notes may stand above the header.
_DELIMITERS = ",;\t|"

# Given a row's cells and its place, such as "log.csv, line 3". It may refuse a header with an `InputError`.
IsHeader = Callable[[Sequence[str], str], bool]


class NoHeader(Exception):
    """No row near the top passed for a header. The caller knows which columns to ask for."""


class TableRow(NamedTuple):
    """A row's text under the header's names, empty cells included. A row that does not fit has a `problem`.

    `line` is where it starts: a line of a text, or a row of a `sheet`.
    """

    line: int
    cells: dict[str, str]
    problem: str = ""
    sheet: str = ""


class _CsvHeader(NamedTuple):
    names: list[str]
    delimiter: str
    last_line: int


def _holds_data(cells: list[str], names: list[str]) -> bool:
    """Files that were joined repeat their header."""
    return any(cells) and [cell.lstrip("\ufeff") for cell in cells] != names


def _named(names: list[str], cells: list[str]) -> dict[str, str]:
    padded = cells + [""] * (len(names) - len(cells))
    return {name: cell for name, cell in zip(names, padded, strict=False) if name}


def _lines(file: TextIO, name: str) -> Iterator[str]:
    number = 0
    while line := file.readline(LONGEST_LINE + 1):
        number += 1
        if len(line) > LONGEST_LINE:
            raise InputError(f"{name}, line {number}: a line is longer than {LONGEST_LINE:,} characters.")
        yield line


def _csv_header(head: list[str], name: str, is_header: IsHeader) -> _CsvHeader:
    """The delimiter is the one under which some line is a header."""
    for start in range(len(head)):
        for delimiter in _DELIMITERS:
            reader = csv.reader(head[start:], delimiter=delimiter, skipinitialspace=True)
            names = [cell.strip() for cell in next(reader, [])]
            if is_header(names, f"{name}, line {start + 1}"):
                return _CsvHeader(names, delimiter, start + reader.line_num)
    raise NoHeader


def csv_rows(file: TextIO, name: str, is_header: IsHeader) -> Iterator[TableRow]:
    """The rows below the header, whatever the delimiter. `name` stands for the file in messages."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    lines = _lines(file, name)
    head = list(islice(lines, _HEADER_WITHIN))
    line = 1
    try:
        names, delimiter, header_line = _csv_header(head, name, is_header)
        # Unless it is strict, the reader lets one open quote swallow all the rows below.
        reader = csv.reader(chain(head[header_line:], lines), delimiter=delimiter, skipinitialspace=True, strict=True)
        line = header_line + 1
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells[len(names) :]):
                problem = f"this row has more cells than the header's {len(names)}; quote text that holds {delimiter!r}"
                yield TableRow(line, _named(names, cells), problem)
            elif _holds_data(cells, names):
                yield TableRow(line, _named(names, cells))
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {line}: {error}. A quote in this row is left open, or ends before its cell does. "
            'Inside a quoted cell, write a quote twice: "".'
        ) from None


def cell_text(cell: object) -> str:
    """A typed cell as a person would have written it."""
    if cell is None:
        return ""
    if isinstance(cell, datetime):
        return cell.isoformat().removesuffix("T00:00:00")
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).replace("_x000D_", "").strip()  # How Excel stores a carriage return.


def _sheets(file: BinaryIO) -> Iterator[tuple[str, Iterator[tuple[int, list[str]]]]]:
    """Each sheet's title, and its numbered rows."""
    import openpyxl  # Slow to load, and most tables are text.

    for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
        # The size that a sheet states may be wrong, and one far cell would make every row as wide as that.
        sheet.reset_dimensions()
        rows = (list(map(cell_text, row)) for row in sheet.iter_rows(values_only=True))
        yield sheet.title, enumerate(rows, 1)


def workbook_rows(file: BinaryIO, name: str, is_header: IsHeader) -> Iterator[TableRow]:
    """The rows of every sheet that has a header. Notes beside the table are left out."""
    has_a_table = False
    try:
        for title, rows in _sheets(file):
            head = islice(rows, _HEADER_WITHIN)
            names = next((cells for number, cells in head if is_header(cells, f"{name}, row {number}")), None)
            if names is None:
                continue
            has_a_table = True
            for number, cells in rows:
                if _holds_data(cells[: len(names)], names):
                    yield TableRow(number, _named(names, cells), sheet=title)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, SyntaxError, OSError) as error:
        raise InputError(
            f"{name} is a zip archive, but no xlsx workbook that opens ({first_line(error)}). Save it as .xlsx or CSV."
        ) from None
    if not has_a_table:
        raise NoHeader
