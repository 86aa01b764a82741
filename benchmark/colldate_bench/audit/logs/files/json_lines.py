"""Reads JSON Lines, and hands any other JSON to `json_stream`. Each record comes with its line."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from colldate_bench.audit.logs.files.json_stream import opens_with_a_list, streamed_records
from colldate_bench.audit.logs.reading import (
    LARGEST_RECORD,
    TOO_DEEP,
    TOO_LONG,
    BadRecord,
    Skip,
    stop,
    unique_keys,
)
from colldate_bench.audit.records.packed import DEEPEST_NESTING, too_deep, whole_characters
from colldate_builder.errors import InputError

_CHUNK = 1 << 20
_OPENING = 1 << 16
_BLANK = " \t\r\n\ufeff"
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_DECODER = json.JSONDecoder(object_pairs_hook=unique_keys)


def _values_on(line: str) -> list[Any]:
    """Raises `ValueError` with what is wrong."""
    values = []
    while line:
        try:
            value, end = _DECODER.raw_decode(line)
        except RecursionError:
            raise ValueError(TOO_DEEP) from None
        except json.JSONDecodeError as error:
            raise ValueError(f"this record is not valid JSON ({error.msg.removesuffix(' at')})") from None
        brackets = line.count("{", 0, end) + line.count("[", 0, end)
        if brackets >= DEEPEST_NESTING and too_deep(value):
            raise ValueError(TOO_DEEP)
        if "\\" in line and _ESCAPED_SURROGATE.search(line, 0, end):
            value = whole_characters(value)
        values += value if isinstance(value, list) else [value]
        line = line[end:].lstrip(_BLANK + ",")
    return values


def _has_a_record_a_line(opening: str) -> bool:
    first, _, rest = opening.lstrip(_BLANK).partition("\n")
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
            values = _values_on(line.strip(_BLANK))
        except ValueError as error:
            skip(BadRecord(name, number, str(error)))
            continue
        for value in values:
            yield number, value


def json_records(file: TextIO, name: str, skip: Skip = stop) -> Iterator[tuple[int, Any]]:
    """Records one after another, or in an array, which may be an object's first member.

    A bad line of JSON Lines goes to `skip`. In any other JSON, nothing after a fault can be trusted.
    """
    opening = file.read(_OPENING)
    file.seek(0)
    if _has_a_record_a_line(opening):
        return _line_records(file, name, skip)
    return streamed_records(file, name, _CHUNK)
