"""Reads CSV, with any usual delimiter and a title above the header."""

import csv
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple, TextIO

from colldate_bench.audit.keys import LogOptions
from colldate_bench.audit.readers.rows import LARGEST_RECORD, BadRecord, Skip, stop
from colldate_bench.audit.readers.table import LINES_ABOVE_THE_HEADER, NO_HEADER, is_header, named_cells, table_records
from colldate_builder.errors import InputError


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
    for number, line in enumerate(islice(lines, LINES_ABOVE_THE_HEADER), 1):
        for delimiter in ",;\t|":
            row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            cells = [cell.strip() for cell in row]
            if is_header(cells, f"{name}, line {number}", options):
                return _Header(cells, delimiter, number)
    raise InputError(f"{name} is not JSON, and {NO_HEADER}")


def _rows(file: TextIO, name: str, options: LogOptions, skip: Skip) -> Iterator[tuple[int, dict[str, str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_RECORD))
    lines, line = _lines(file), 1
    try:
        header = _find_header(lines, name, options)
        width = len(header.names)
        reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
        line = header.line + 1
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells[width:]):
                skip(BadRecord(name, line, f"this row has more cells than the header's {width} (is a quote missing?)"))
            elif any(cells) and cells != header.names:
                yield line, named_cells(header.names, cells, options)
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: {error}") from None


def csv_records(
    file: TextIO, name: str, options: LogOptions, skip: Skip = stop
) -> Iterator[tuple[list[int], dict[str, Any]]]:
    return table_records(_rows(file, name, options, skip), name, options, skip)
