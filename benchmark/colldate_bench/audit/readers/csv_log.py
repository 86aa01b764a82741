"""Reads a table with one document a row into the records that a JSON log would hold."""

import csv
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from typing import Any, NamedTuple, TextIO

from colldate_bench.audit.keys import PROMPTS, RECORD_IDS, LogOptions, fold, names_for
from colldate_bench.audit.readers.rows import LARGEST_RECORD
from colldate_builder.errors import InputError

_LINES_ABOVE_THE_HEADER = 30


class _Header(NamedTuple):
    names: list[str]
    delimiter: str
    line: int


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(LARGEST_RECORD + 1):
        if len(line) > LARGEST_RECORD:
            raise csv.Error(f"a line is longer than {LARGEST_RECORD:,} characters")
        yield line


def _find_header(lines: Iterator[str], name: str, options: LogOptions) -> _Header:
    for number, line in zip(range(1, _LINES_ABOVE_THE_HEADER + 1), lines, strict=False):
        for delimiter in ",;\t|":
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
            keys = [fold(cell) for cell in cells if cell]
            if all(set(keys) & set(names_for(what, options)) for what in ("question_key", "text_key")):
                if twice := next((key for key in keys if keys.count(key) > 1), None):
                    raise InputError(f"{name}, line {number}: the column {twice!r} is there twice.")
                return _Header(cells, delimiter, number)
    raise InputError(
        f"{name} is not JSON, and has no header with a question and a text column. "
        "Name them with --question-key and --text-key."
    )


def _rows(file: TextIO, name: str, options: LogOptions) -> Iterator[tuple[int, dict[str, str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_RECORD))
    lines, line, texts = _lines(file), 1, names_for("text_key", options)
    try:
        header = _find_header(lines, name, options)
        reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
        line = header.line + 1
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells[len(header.names) :]):
                raise csv.Error(f"this row has more cells than the header's {len(header.names)}; is a quote missing?")
            if any(cells) and cells != header.names:
                named = zip(header.names, cells, strict=False)
                yield line, {column: cell for column, cell in named if column and (cell or fold(column) in texts)}
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: {error}") from None


def csv_records(file: TextIO, name: str, options: LogOptions) -> Iterator[tuple[list[int], dict[str, Any]]]:
    """Each record with the lines of its documents. Its rows need not be neighbours, so they are gathered on disk."""
    identifying = {*RECORD_IDS, *names_for("question_key", options), *names_for("question_date_key", options)}
    of_the_record = identifying | {*names_for("answer_key", options), *PROMPTS}
    with closing(sqlite3.connect("")) as spool:
        spool.execute("CREATE TABLE row (record, line, cells)")
        record = None
        for line, row in _rows(file, name, options):
            # A row that names no question continues the one above, as under a spreadsheet's merged cells.
            if identity := sorted((fold(column), cell) for column, cell in row.items() if fold(column) in identifying):
                record = json.dumps(identity)
            spool.execute("INSERT INTO row VALUES (?, ?, ?)", (record, line, json.dumps(row)))
        query = "SELECT min(line) OVER (PARTITION BY record) AS first, line, cells FROM row ORDER BY first, line"
        for _, group in groupby(spool.execute(query), key=lambda found: found[0]):
            rows = {line: json.loads(cells) for _, line, cells in group}
            fields: dict[str, Any] = {}
            for line, row in rows.items():
                for column in [column for column in row if fold(column) in of_the_record]:
                    if fields.setdefault(column, row[column]) != row.pop(column):
                        raise InputError(f"{name}, line {line}, field {column!r}: it differs from line {min(rows)}'s.")
            yield list(rows), fields | {options.documents_key or "documents": list(rows.values())}
