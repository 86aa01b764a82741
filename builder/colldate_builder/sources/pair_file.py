"""Reads a user's table of pairs: CSV, JSON Lines, JSON, Parquet or an Excel workbook, as people really save them."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rapidfuzz import process

from colldate_builder.errors import InputError, first_line
from colldate_builder.support.files import read_text

REQUIRED = (
    "title",
    "question",
    "older_text",
    "newer_text",
    "older_timestamp",
    "newer_timestamp",
    "earlier_answer",
    "later_answer",
)
OPTIONAL = ("predicate", "url", "older_url", "newer_url", "earlier_aliases", "later_aliases", "cue")
LARGEST_FILE = 200 << 20

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # Rows; a title or notes may stand above the header.
_JSON_START = re.compile(r"\s*(?:(?:#|//|```).*\n\s*)*(?:\{|\[\s*[{\]])")  # After any comments or a code fence.
_ALIKE = 85  # rapidfuzz ratio at which an unknown column looks like a misspelt one.


class Row(NamedTuple):
    """`place` is where a person finds it, such as "line 7". A row that could not be read has a `problem`."""

    place: str
    cells: dict[str, object]
    problem: str = ""


class PairFile(NamedTuple):
    rows: list[Row]
    unused_columns: list[str]


def _letters(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name)).casefold()


_COLUMNS = {_letters(column): column for column in REQUIRED + OPTIONAL}


def _column(name: object) -> str | None:
    """Our name for a column in any case and spacing."""
    return _COLUMNS.get(_letters(name))


def is_blank(cell: object) -> bool:
    if isinstance(cell, float):
        return cell != cell  # pandas writes NaN for an empty cell.
    return cell is None or not str(cell).strip()


def _check_names(path: Path, names: Sequence[object]) -> list[str]:
    """Returns the names that are no column of ours."""
    known = [column for column in map(_column, names) if column]
    unknown = [str(name).strip() for name in names if not _column(name) and not is_blank(name)]
    missing = []
    for column in REQUIRED:
        if column in known:
            continue
        near = process.extractOne(column, unknown, processor=_letters, score_cutoff=_ALIKE)
        missing.append(f"{column} (is it {near[0]!r}?)" if near else column)
    if missing:
        raise InputError(f"{path} has no column for {', '.join(missing)}. It needs: {', '.join(REQUIRED)}.")
    return unknown


def _repeated_column(names: Iterable[object]) -> str | None:
    known = [column for column in map(_column, names) if column]
    return next((column for column in known if known.count(column) > 1), None)


def _row(place: str, named_cells: Iterable[tuple[object, object]]) -> Row:
    cells = {}
    for name, cell in named_cells:
        column = _column(name)
        if column and not is_blank(cell):
            cells[column] = cell
    return Row(place, cells)


Grid = Iterator[tuple[str, Sequence[object]]]  # Each row's place and cells.


def _header_score(cells: Sequence[object]) -> int:
    return len({_column(cell) for cell in cells}.intersection(REQUIRED))


def _best_score(grid: Grid) -> int:
    return max((_header_score(cells) for _, cells in islice(grid, _HEADER_WITHIN)), default=0)


def _from_grid(path: Path, grid: Grid) -> PairFile:
    lines = list(grid)
    scores = [_header_score(cells) for _, cells in lines[:_HEADER_WITHIN]]
    start = scores.index(max(scores)) if scores else 0
    header = lines[start][1] if lines else ()
    unused = _check_names(path, header)
    if repeated := _repeated_column(header):
        raise InputError(f"{path} has two columns for {repeated}. Remove or rename one.")
    rows = []
    for place, cells in lines[start + 1 :]:
        is_header_again = _header_score(cells) == len(REQUIRED)
        if is_header_again or all(map(is_blank, cells)):
            continue
        row = _row(place, zip(header, cells, strict=False))
        if not all(map(is_blank, cells[len(header) :])):
            row = row._replace(
                problem="it has more cells than the header; put quotes around text that holds the separator"
            )
        rows.append(row)
    return PairFile(rows, unused)


def _csv_grid(path: Path, text: str, delimiter: str) -> Grid:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield f"line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Is a quote left open?") from None


def _from_csv(path: Path, text: str) -> PairFile:
    head = text[: csv.field_size_limit()]
    delimiter = max(_DELIMITERS, key=lambda delimiter: _best_score(_csv_grid(path, head, delimiter)))
    return _from_grid(path, _csv_grid(path, text, delimiter))


def _from_workbook(path: Path) -> PairFile:
    import openpyxl

    def grid(rows: Iterable[Sequence[object]]) -> Grid:
        return ((f"row {number}", cells) for number, cells in enumerate(rows, 1))

    try:
        workbook = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), data_only=True)
    except (zipfile.BadZipFile, KeyError, OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{path} is no Excel workbook ({first_line(error)}). Save it as .xlsx or CSV.") from None
    sheets = sorted(workbook.worksheets, key=lambda sheet: -_best_score(grid(sheet.values)))
    if len(sheets) > 1 and _best_score(grid(sheets[1].values)) == len(REQUIRED):
        raise InputError(f"{path} has pairs on sheets {sheets[0].title!r} and {sheets[1].title!r}. Keep them on one.")
    return _from_grid(path, grid(sheets[0].values))


def _from_objects(path: Path, objects: Iterable[tuple[str, object]]) -> PairFile:
    """An object is a row's keys and values, or the error that reading it gave."""
    rows = []
    names: dict[object, None] = {}
    for place, found in objects:
        if isinstance(found, Exception):
            rows.append(Row(place, {}, f"it is not JSON: {found}"))
        elif not isinstance(found, Mapping):
            rows.append(Row(place, {}, "it is not a JSON object"))
        elif repeated := _repeated_column(found):
            rows.append(Row(place, {}, f"it has two keys for {repeated}"))
        else:
            names |= dict.fromkeys(found)
            rows.append(_row(place, found.items()))
    if rows and not names:
        raise InputError(f"{path}, {rows[0].place}: {rows[0].problem or 'it is empty'}. Write one object a line.")
    return PairFile(rows, _check_names(path, list(names)))


def _numbered(objects: Iterable[object]) -> Iterator[tuple[str, object]]:
    return ((f"row {number}", found) for number, found in enumerate(objects, 1))


def _parse_json(text: str) -> object:
    try:
        # Numbers stay as they were typed, so that the version 3.10 is not 3.1.
        return json.loads(text, parse_float=str, parse_int=str)
    except (ValueError, RecursionError) as error:
        return error


def _from_json(path: Path, text: str) -> PairFile:
    whole = _parse_json(text)
    if isinstance(whole, Exception) and not text.lstrip().startswith("["):
        lines = enumerate(text.split("\n"), 1)
        return _from_objects(path, ((f"line {number}", _parse_json(line)) for number, line in lines if line.strip()))
    return _from_objects(path, _numbered(whole if isinstance(whole, list) else [whole]))


def _from_parquet(path: Path) -> PairFile:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        objects = pq.ParquetFile(path).read().to_pylist()
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path} is not a whole Parquet file: {first_line(error)}") from None
    return _from_objects(path, _numbered(objects))


def read_pair_file(path: Path) -> PairFile:
    """The format is told by the content, whatever the file is called."""
    with path.open("rb") as file:
        start = file.read(4)
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path} is over {LARGEST_FILE >> 20} MiB. Import a part of it.")
    if start == b"PAR1":
        return _from_parquet(path)
    if start == b"PK\x03\x04":
        return _from_workbook(path)
    text = read_text(path)
    if not text.strip():
        raise InputError(f"{path} is empty.")
    if _JSON_START.match(text):
        return _from_json(path, text)
    return _from_csv(path, text)
