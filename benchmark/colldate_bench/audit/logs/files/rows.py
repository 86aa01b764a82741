"""Turns the rows of any table into records. A row is a whole record, or one document of a record."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any

from colldate_bench.audit.logs.formats.table import format_of
from colldate_bench.audit.logs.reading import BadRecord, Skip
from colldate_bench.audit.logs.spool import Spool
from colldate_bench.audit.records.names import PROMPTS, RECORD_IDS, REPLIES, fold, kind_of_field, names_for
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.packed import listed
from colldate_builder.errors import InputError


def _has_column(keys: Sequence[str], part: str, options: LogOptions) -> bool:
    path = getattr(options, part) or ""
    names = {*names_for(part, options), fold(path.split(".")[0].split("[")[0])}
    return any(key in names for key in keys if key)


def is_header(cells: Sequence[str], place: str, options: LogOptions) -> bool:
    keys = [fold(cell) for cell in cells if cell]
    has_content = _has_column(keys, "text_key", options) or _has_column(keys, "documents_key", options)
    names_a_record = has_content and _has_column(keys, "question_key", options)
    if not names_a_record and not format_of(dict.fromkeys(cells, "")):
        return False
    if twice := next((key for key in keys if key and keys.count(key) > 1), None):
        raise InputError(f"{place}: the column {twice!r} is there twice.")
    return True


def filled_cells(row: dict[str, Any], options: LogOptions) -> dict[str, Any]:
    """Without empty cells, but for the text, which a document may lack."""
    texts = names_for("text_key", options)
    return {name: cell for name, cell in row.items() if cell not in ("", None) or fold(name) in texts}


def _with_objects(row: dict[str, Any]) -> dict[str, Any]:
    """The row with the objects and lists of objects that its cells spell out, in JSON or as Python prints them."""
    return {
        column: listed(cell) if isinstance(cell, str) and cell.startswith(("{", "[{")) else cell
        for column, cell in row.items()
    }


def _as_document(row: dict[str, Any], options: LogOptions) -> dict[str, Any] | None:
    """The row with its text under a usual name, or None if it is a whole record."""
    names = {fold(column): column for column in row}
    lists = [names[name] for name in names_for("documents_key", options) if name in names and name != "sources"]
    if any(isinstance(listed(row[column]), list | dict) for column in lists):
        return None
    if any(name in names for name in names_for("text_key", options)):
        return row
    has_fetch_column = any(kind_of_field(column, options)[:2] == ("collection", True) for column in row)
    if lists and has_fetch_column:  # One passage under `context`, with its dates beside it.
        return {("text" if column == lists[0] else column): cell for column, cell in row.items()}
    return None


def _record_of(rows: list[tuple[int, dict[str, Any]]], columns: set[str], name: str) -> dict[str, Any]:
    """Takes the record's own columns out of its rows."""
    fields: dict[str, Any] = {}
    for line, row in rows:
        for column in [column for column in row if fold(column) in columns]:
            if fields.setdefault(column, row[column]) != row.pop(column):
                raise BadRecord(name, line, f"it differs from line {rows[0][0]}'s", f", field {column!r}")
    return fields


def table_records(
    rows: Iterable[tuple[int, dict[str, Any]]], name: str, options: LogOptions, skip: Skip
) -> Iterator[tuple[list[int], dict[str, Any]]]:
    """Each record with the lines of its documents. Its rows need not be neighbours."""
    identifying = {*RECORD_IDS, *names_for("question_key", options), *names_for("question_date_key", options)}
    of_the_record = identifying | {*names_for("answer_key", options), *PROMPTS, *REPLIES}
    with closing(Spool()) as spool:
        record = ""
        for line, row in rows:
            whole = _with_objects(row)
            is_a_tools_row = any(isinstance(cell, dict) for cell in whole.values()) and format_of(whole)
            document = None if is_a_tools_row else _as_document(row, options)
            if document is None:
                yield [line], whole
                continue
            # A row that names no question continues the one above, as under a spreadsheet's merged cells.
            identity = sorted((fold(column), str(cell)) for column, cell in row.items() if fold(column) in identifying)
            if identity:
                record = json.dumps(identity)
            spool.add(record, line, document)
        for group in spool.groups():
            try:
                fields = _record_of(group, of_the_record, name)
            except BadRecord as problem:
                skip(problem)
                continue
            fields[options.documents_key or "documents"] = [row for _, row in group]
            yield [line for line, _ in group], fields
