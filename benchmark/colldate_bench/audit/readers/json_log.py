"""Streams the records of a JSON or JSON Lines log, each with the line that it starts on."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from colldate_builder.errors import InputError

LARGEST_RECORD = 32_000_000  # characters
DEEPEST_NESTING = 64

_CHUNK = 1 << 20
_SPACE = re.compile(r"[\s\ufeff]*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_WRAPPER = re.compile(r'\{\s*"(?:records|data|items|logs?|entries|rows)"\s*:\s*(?=\[)', re.IGNORECASE)


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs) and (clash := next((key for key, value in pairs if found[key] != value), None)):
        raise ValueError(f"the key {clash!r} is given twice, with different values")
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_no_repeats)


def too_deep(value: object, room: int = DEEPEST_NESTING) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return not room or any(too_deep(part, room - 1) for part in inner if isinstance(part, dict | list))


def whole_characters(value: Any) -> Any:
    """A logger can cut a character in half. Half of one cannot be stored, so it becomes a question mark."""
    if isinstance(value, dict):
        return {whole_characters(name): whole_characters(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(whole_characters, value))
    return value.encode(errors="replace").decode() if type(value) is str else value


class _Stream:
    """A window on the file, since a JSON array may be one line of any length."""

    def __init__(self, file: TextIO, name: str) -> None:
        self._file, self._name = file, name
        self._text, self._at = "", 0
        self.line = 1

    def _read_more(self) -> bool:
        more = self._file.read(max(_CHUNK, len(self._text) - self._at))
        self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _advance(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def error(self, problem: str) -> InputError:
        return InputError(f"{self._name}, line {self.line}: {problem}.")

    def take(self, pattern: re.Pattern[str] | str) -> bool:
        found = re.compile(pattern).match(self._text, self._at) if self.has_more() else None
        if found:
            self._advance(found.end())
        return bool(found)

    def has_more(self) -> bool:
        while True:
            space = _SPACE.match(self._text, self._at)
            self._advance(space.end() if space else self._at)
            if self._at < len(self._text) or not self._read_more():
                return self._at < len(self._text)

    def value(self) -> tuple[int, Any]:
        self.has_more()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                if too_deep(value):
                    raise RecursionError
            except RecursionError:
                raise self.error(f"this record is nested more than {DEEPEST_NESTING} levels deep") from None
            except json.JSONDecodeError as error:
                # Unless a line ends after the fault, the window may only have cut the record short.
                cut_short = "\n" not in self._text[error.pos :].rstrip()
                size, line = len(self._text) - self._at, self.line + self._text.count("\n", self._at, error.pos)
                if cut_short and size > LARGEST_RECORD:
                    break
                if not (cut_short and self._read_more()):
                    where = "" if line == self.line else f" on line {line}"
                    raise self.error(
                        f"this record is not valid JSON ({error.msg.removesuffix(' at')}{where})"
                    ) from None
            except ValueError as error:
                raise self.error(str(error)) from None
            else:
                if end - self._at > LARGEST_RECORD:
                    break
                if _SURROGATE.search(self._text, self._at, end):
                    value = whole_characters(value)
                line = self.line
                self._advance(end)
                return line, value
        raise self.error(f"this record is longer than {LARGEST_RECORD:,} characters")


def json_records(file: TextIO, name: str) -> Iterator[tuple[int, Any]]:
    """Records one after another, or in an array, which may be an object's only member."""
    stream = _Stream(file, name)
    while stream.has_more():
        wrapped = stream.take(_WRAPPER)
        if not stream.take(r"\["):
            yield stream.value()
            stream.take(",")
            continue
        while not stream.take(r"\]"):
            yield stream.value()
            if not stream.take(r",|(?=\])"):
                raise stream.error("the array needs a comma or its closing bracket here")
        while wrapped and stream.take(","):  # Members after the records, such as a count.
            stream.value(), stream.take(":"), stream.value()
        if wrapped and not stream.take(r"\}"):
            raise stream.error("the object around the records is not closed")
