"""Streams the records of JSON that is not one record a line: an array, or indented objects."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, TextIO

import ijson

from colldate_bench.audit.logs.reading import LARGEST_RECORD, TOO_DEEP, TOO_LONG, unique_keys
from colldate_bench.audit.records.packed import DEEPEST_NESTING
from colldate_builder.errors import InputError, first_line

# The names under which an export lists its records.
LIST_NAMES = ("records", "data", "items", "log", "logs", "entries", "rows", "runs", "traces")

_LIST = re.compile(rf'\[|\{{\s*"(?:{"|".join(LIST_NAMES)})"\s*:\s*\[', re.IGNORECASE)
# Python's json module writes two things that are not JSON: NaN, and half a character.
_PYTHONISM = re.compile(
    r'(?P<fine>\\\\|\\"|\\u[dD][89abAB]..\\u[dD][c-fC-F]..)'
    r"|(?P<half>\\u[dD][89a-fA-F]..)"
    r'|(?P<before>":\s*|^\s*)(?:NaN|-?Infinity)(?=\s*(?:[,}\]]|$))'
)


def opens_with_a_list(text: str) -> bool:
    return bool(_LIST.match(text))


def _as_json(found: re.Match[str]) -> str:
    if found["fine"]:
        return found["fine"]
    if found["half"]:
        return r"\ufffd"
    return found["before"] + "null"


class _Records:
    """Builds records from the parser's events. `ijson.items` would know no lines, and no limit on depth."""

    def __init__(self) -> None:
        self.finished: list[tuple[int, Any]] = []
        self.open: list[list[Any]] = []  # Values so far; for an object, keys and values in turn.
        self.list_depth: int | None = None
        self.start_line = 1

    def _lists_records(self) -> bool:
        if not self.open:
            return True
        is_first_member = len(self.open) == 1 and len(self.open[0]) == 1
        return is_first_member and self.list_depth is None and str(self.open[0][0]).lower() in LIST_NAMES

    def _starts_record(self) -> bool:
        return len(self.open) == (self.list_depth or 0)

    def take(self, event: str, value: Any, line: int) -> None:
        if self._starts_record():
            self.start_line = line
        if event in ("start_map", "start_array"):
            if event == "start_array" and self._lists_records():
                self.list_depth = len(self.open) + 1
            self.open.append([])
            if len(self.open) > DEEPEST_NESTING + (self.list_depth or 0):
                raise ValueError(TOO_DEEP)
            return
        if event in ("end_map", "end_array"):
            value = self.open.pop()
            if self.list_depth and not self.open:  # Only what stood around the records is left.
                self.list_depth = None
                return
            if event == "end_map":
                value = unique_keys(list(zip(value[::2], value[1::2], strict=True)))
            elif len(self.open) + 1 == self.list_depth:
                self.list_depth = DEEPEST_NESTING  # Later members, such as a count, hold no records.
        elif isinstance(value, Decimal):
            value = float(value)
        if self._starts_record():
            self.finished.append((self.start_line, value))
        else:
            self.open[-1].append(value)


def _pieces(file: TextIO, size: int) -> Iterator[str]:
    """Lines. A long one is cut after a comma, which splits no escape and no number."""
    held = ""
    while more := file.readline(size):
        held += more
        cut = len(held) if more.endswith("\n") or len(held) > LARGEST_RECORD else held.rfind(",") + 1
        if cut:
            yield held[:cut]
            held = held[cut:]
    if held:
        yield held


def streamed_records(file: TextIO, name: str, piece_size: int) -> Iterator[tuple[int, Any]]:
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    records = _Records()
    line, length = 1, 0
    try:
        for piece in _pieces(file, piece_size):
            length += len(piece)
            if length > LARGEST_RECORD:
                raise ValueError(TOO_LONG)
            parser.send(_PYTHONISM.sub(_as_json, piece.removeprefix("\ufeff")).encode())
            for event, value in events:
                records.take(event, value, line)
            events.clear()
            if records.finished:
                yield from records.finished
                records.finished, length = [], 0
            line += piece.endswith("\n")
        if records.list_depth and len(records.open) == records.list_depth:
            raise InputError(f"{name}, line {line}: the array needs its closing bracket here.")
        parser.close()
    except UnicodeError:
        raise
    except ijson.JSONError as error:
        raise InputError(f"{name}, line {line}: this record is not valid JSON ({first_line(error)})") from None
    except ValueError as error:
        raise InputError(f"{name}, line {records.start_line}: {error}.") from None
