"""Reads every sheet of a workbook that has a log's header. A row's number stands for its line."""

import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from typing import Any, BinaryIO

from colldate_bench.audit.keys import LogOptions
from colldate_bench.audit.readers.rows import Rows, Skip
from colldate_bench.audit.readers.table import LINES_ABOVE_THE_HEADER, NO_HEADER, is_header, named_cells, table_records
from colldate_builder.errors import InputError, first_line


def _as_text(cell: object) -> str:
    if isinstance(cell, datetime):
        return cell.isoformat().removesuffix("T00:00:00")
    return "" if cell is None else str(cell).strip()


def _rows(file: BinaryIO, name: str, options: LogOptions) -> Iterator[tuple[int, dict[str, Any]]]:
    import openpyxl  # Slow to load, and most logs are text.

    has_a_log = False
    try:
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            header = None
            for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
                cells = [_as_text(cell) for cell in row]
                if header:
                    if any(cells) and cells != header:
                        yield number, named_cells(header, cells, options)
                elif is_header(cells, f"{name}, row {number}", options):
                    header, has_a_log = cells, True
                elif number == LINES_ABOVE_THE_HEADER:
                    break
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, SyntaxError, OSError) as error:
        raise InputError(f"{name} is a zip archive, but no xlsx workbook that opens: {first_line(error)}") from None
    if not has_a_log:
        raise InputError(f"{name} {NO_HEADER}")


def xlsx_records(file: BinaryIO, name: str, options: LogOptions, skip: Skip) -> Rows:
    return table_records(_rows(file, name, options), name, options, skip)
