"""Reads CSV, and every sheet of a workbook that has a log's header. A sheet's row number stands for its line."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from colldate_bench.audit.logs.files.rows import filled_cells, is_header, table_records
from colldate_bench.audit.logs.reading import BadRecord, Rows, Skip
from colldate_bench.audit.records.options import LogOptions
from colldate_builder.errors import InputError, option
from colldate_builder.support.tables import IsHeader, NoHeader, TableRow, csv_rows, workbook_rows

_RowReader = Callable[[Any, str, IsHeader], Iterator[TableRow]]


def _records(read_rows: _RowReader, file: Any, name: str, options: LogOptions, skip: Skip) -> Rows:
    def sound_rows() -> Iterator[tuple[int, dict[str, Any]]]:
        for row in read_rows(file, name, partial(is_header, options=options)):
            if row.problem:
                skip(BadRecord(name, row.line, row.problem))
            else:
                yield row.line, filled_cells(row.cells, options)

    try:
        yield from table_records(sound_rows(), name, options, skip)
    except NoHeader:
        raise InputError(
            f"{name} is not JSON, and has no header with a question and a column of text or documents. "
            f"Name them with {option('question_key')}, and {option('text_key')} or {option('documents_key')}."
        ) from None


csv_records = partial(_records, csv_rows)
xlsx_records = partial(_records, workbook_rows)
