"""Reads a user's table of pairs: CSV, JSON Lines, JSON, Parquet or an Excel workbook, as people really save them."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from rapidfuzz import process

from colldate_builder.errors import InputError, first_line
from colldate_builder.support.files import read_text
from colldate_builder.support.tables import IsHeader, NoHeader, TableRow, csv_rows, workbook_rows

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
OPTIONAL = ("predicate", "url", "older_url", "newer_url", "earlier_aliases", "later_aliases", "cue", "language")
LARGEST_FILE = 200 << 20

_JSON_START = re.compile(r"\s*(?:\{|\[\s*[{\]])")
_COMMENT_OR_FENCE = re.compile(r"^[ \t]*(?:#|//|```).*", re.MULTILINE)  # No line of JSON starts so.
_ALIKE = 85  # rapidfuzz ratio at which an unknown column looks like a misspelt one.


_File = TypeVar("_File")


class PairRow(NamedTuple):
    """`place` is where a person finds it, such as "line 7". A row that could not be read has a `problem`."""

    place: str
    cells: dict[str, object]
    problem: str = ""


class PairFile(NamedTuple):
    rows: list[PairRow]
    unused_columns: list[str]


def _letters(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name)).casefold()


_COLUMNS = {_letters(column): column for column in REQUIRED + OPTIONAL}


@lru_cache(maxsize=1024)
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


def _row(place: str, named_cells: Mapping[Any, object], problem: str = "") -> PairRow:
    cells = {}
    for name, cell in named_cells.items():
        column = _column(name)
        if not column:
            continue
        may_be_list = column.endswith("_aliases") and isinstance(cell, list)
        parts = cast(list[object], cell) if may_be_list else [cell]
        if any(isinstance(part, list | dict | bytes) for part in parts):
            problem = f"{column} must be {'a list of texts' if may_be_list else 'one text'}"
        elif not is_blank(cell):
            cells[column] = cell
    return PairRow(place, cells, problem)


def _required_among(names: Sequence[str]) -> int:
    return len({_column(name) for name in names}.intersection(REQUIRED))


def _from_table(path: Path, file: _File, read: Callable[[_File, str, IsHeader], Iterator[TableRow]]) -> PairFile:
    likeliest_header: Sequence[str] = ()
    unused: dict[str, None] = {}

    def is_header(cells: Sequence[str], place: str) -> bool:
        nonlocal likeliest_header
        likeliest_header = max(likeliest_header, cells, key=_required_among)
        if _required_among(cells) < len(REQUIRED):
            return False
        if repeated := _repeated_column(cells):
            raise InputError(f"{place} has two columns for {repeated}. Remove or rename one.")
        unused.update(dict.fromkeys(_check_names(path, cells)))
        return True

    rows = []
    try:
        for row in read(file, str(path), is_header):
            place = f"row {row.line} of {row.sheet}" if row.sheet else f"line {row.line}"
            rows.append(_row(place, row.cells, row.problem))
    except NoHeader:
        _check_names(path, likeliest_header)  # It says which columns are missing.
    return PairFile(rows, list(unused))


def _from_objects(path: Path, objects: Iterable[tuple[str, object]]) -> PairFile:
    """An object is a row's keys and values, or the error that reading it gave."""
    rows = []
    names: dict[object, None] = {}
    for place, found in objects:
        if isinstance(found, Exception):
            rows.append(PairRow(place, {}, f"it is not JSON: {found}"))
        elif not isinstance(found, Mapping):
            rows.append(PairRow(place, {}, "it is not a JSON object"))
        elif repeated := _repeated_column(found):
            rows.append(PairRow(place, {}, f"it has two keys for {repeated}"))
        else:
            names |= dict.fromkeys(found)
            rows.append(_row(place, found))
    if rows and not names:
        raise InputError(f"{path}, {rows[0].place}: {rows[0].problem or 'it is empty'}. Write one object a line.")
    return PairFile(rows, _check_names(path, list(names)))


def _numbered(objects: Iterable[object]) -> Iterator[tuple[str, object]]:
    return ((f"row {number}", found) for number, found in enumerate(objects, 1))


def _parse_json(text: str) -> object:
    try:
        # Numbers stay as they were typed, so that the version 3.10 is not 3.1.
        return json.loads(text, parse_float=str, parse_int=str)
    except ValueError as error:
        return error
    except RecursionError:
        return ValueError("it is nested too deeply")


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
        with path.open("rb") as workbook:
            return _from_table(path, workbook, workbook_rows)
    text = read_text(path)
    if not text.strip():
        raise InputError(f"{path} is empty.")
    uncommented = _COMMENT_OR_FENCE.sub("", text)
    if _JSON_START.match(uncommented):
        return _from_json(path, uncommented)
    return _from_table(path, io.StringIO(text), csv_rows)
