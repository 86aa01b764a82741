"""Streams the records of JSON that is not one record a line: an array, or indented objects."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from colldate_bench.audit.logs.reading import LARGEST_RECORD, LIST_NAMES, TOO_DEEP, TOO_LONG, unique_keys
from colldate_bench.audit.records.packed import checked_json
from colldate_builder.errors import InputError

BLANK = " \t\r\n\ufeff"

_LIST = re.compile(rf'\[|\{{\s*"(?:{"|".join(LIST_NAMES)})"\s*:\s*\[', re.IGNORECASE)
_NEXT = re.compile(f"[^{BLANK},]")
_LONGEST_OPENING = 256
_DECODER = json.JSONDecoder(object_pairs_hook=unique_keys)


def opens_with_a_list(text: str) -> bool:
    return bool(_LIST.match(text))


def next_value(text: str, start: int) -> tuple[Any, int]:
    """The JSON value at `start`, and where it ends. Raises `ValueError`."""
    try:
        value, end = _DECODER.raw_decode(text, start)
        return checked_json(value, text[start:end]), end
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def fault_of(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"this record is not valid JSON ({error.msg.removesuffix(' at')})"
    return str(error)


class _Window:
    """The part of a file that is being read. `line` is that of the position `at`."""

    def __init__(self, file: TextIO, size: int) -> None:
        self._file, self._size = file, size
        self.text, self.at, self.line = "", 0, 1

    def _widen(self) -> bool:
        """False at the end of the file. Doubling keeps the work in step with a record's length."""
        rest = self.text[self.at :]
        if len(rest) > LARGEST_RECORD:
            raise ValueError(TOO_LONG)
        more = self._file.read(max(self._size, len(rest)))
        self.text, self.at = rest + more, 0
        return bool(more)

    def move_to(self, position: int) -> None:
        self.line += self.text.count("\n", self.at, position)
        self.at = position

    def next_sign(self) -> str:
        """Moves past white space and commas. Empty at the end of the file."""
        while True:
            found = _NEXT.search(self.text, self.at)
            self.move_to(found.start() if found else len(self.text))
            if len(self.text) - self.at >= _LONGEST_OPENING or not self._widen():
                return self.text[self.at : self.at + 1]

    def value(self) -> Any:
        while True:
            try:
                value, end = next_value(self.text, self.at)
            except json.JSONDecodeError as error:
                may_be_cut = error.msg.startswith("Unterminated") or len(self.text) - error.pos < _LONGEST_OPENING
                if not may_be_cut or not self._widen():
                    raise
            else:
                self.move_to(end)
                return value


def _listed(window: _Window) -> Iterator[tuple[int, Any]]:
    while (sign := window.next_sign()) != "]":
        if not sign:
            raise ValueError("the array needs its closing bracket here")
        yield window.line, window.value()
    window.move_to(window.at + 1)


def streamed_records(file: TextIO, name: str, window_size: int) -> Iterator[tuple[int, Any]]:
    window = _Window(file, window_size)
    try:
        while window.next_sign():
            opening = _LIST.match(window.text, window.at)
            if opening is None:
                yield window.line, window.value()
                continue
            window.move_to(opening.end())
            yield from _listed(window)
            if opening[0] != "[":
                # Later members, such as a count, hold no records. They are read as an object of their own.
                window.next_sign()
                window.text, window.at = "{" + window.text[window.at :], 0
                window.value()
    except UnicodeError:
        raise
    except ValueError as error:
        raise InputError(f"{name}, line {window.line}: {fault_of(error)}.") from None
