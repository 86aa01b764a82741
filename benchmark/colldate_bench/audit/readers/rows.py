"""What every reader shares: the limits, and how a bad record is reported."""

from collections.abc import Callable
from typing import Any

from colldate_builder.errors import InputError

LARGEST_RECORD = 32_000_000  # characters
DEEPEST_NESTING = 64
TOO_LONG = f"this record is longer than {LARGEST_RECORD:,} characters"
TOO_DEEP = f"this record is nested more than {DEEPEST_NESTING} levels deep"


class BadRecord(InputError):
    """A fault that spoils one record, and leaves the rest of the log readable."""

    def __init__(self, name: str, line: int, problem: str, place: str = "") -> None:
        super().__init__(f"{name}, line {line}{place}: {problem}.")
        self.line = line
        self.reason = f"{place}: {problem}".lstrip(",: ")


Skip = Callable[[BadRecord], None]


def stop(problem: BadRecord) -> None:
    raise problem


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object. Parsers keep the last of two values without a word, which would be a guess."""
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] != value:
                raise ValueError(f"the key {key!r} is given twice, with different values")
    return found
