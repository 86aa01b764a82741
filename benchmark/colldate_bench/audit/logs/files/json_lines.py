"""Reads JSON Lines, and hands any other JSON to `json_stream`. Each record comes with its line."""

from collections.abc import Iterator
from typing import Any, TextIO

from colldate_bench.audit.logs.files.json_stream import BLANK, fault_of, next_value, opens_with_a_list, streamed_records
from colldate_bench.audit.logs.reading import LARGEST_RECORD, TOO_LONG, BadRecord, Skip
from colldate_builder.errors import InputError

_CHUNK = 1 << 20
_OPENING = 1 << 16


def _values_on(line: str) -> list[Any]:
    """Raises `ValueError` with what is wrong."""
    values = []
    while line:
        value, end = next_value(line, 0)
        values += value if isinstance(value, list) else [value]
        line = line[end:].lstrip(BLANK + ",")
    return values


def _has_a_record_a_line(opening: str) -> bool:
    first, _, rest = opening.lstrip(BLANK).partition("\n")
    if opens_with_a_list(first) or first.rstrip().endswith(("[", "{")) or "\n{\n " in opening:
        return False
    if not rest.strip() or rest.lstrip("\r\n").startswith("{"):
        return True
    try:
        _values_on(first.strip())
    except ValueError:
        return not first.startswith("{")  # A comment, or the end of a line that was cut off.
    return True


def _line_records(file: TextIO, name: str, skip: Skip) -> Iterator[tuple[int, Any]]:
    lines = iter(lambda: file.readline(LARGEST_RECORD + 1), "")
    for number, line in enumerate(lines, 1):
        if len(line) > LARGEST_RECORD:
            raise InputError(f"{name}, line {number}: {TOO_LONG}.")
        try:
            values = _values_on(line.strip(BLANK))
        except ValueError as error:
            skip(BadRecord(name, number, fault_of(error)))
            continue
        for value in values:
            yield number, value


def json_records(file: TextIO, name: str, skip: Skip) -> Iterator[tuple[int, Any]]:
    """Records one after another, or in an array, which may be an object's first member.

    A bad line of JSON Lines goes to `skip`. In any other JSON, nothing after a fault can be trusted.
    """
    opening = file.read(_OPENING)
    file.seek(0)
    if _has_a_record_a_line(opening):
        return _line_records(file, name, skip)
    return streamed_records(file, name, _CHUNK)
