"""What every reader shares: the limits, and the account of what was recognised and skipped."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec

from colldate_bench.audit.records.packed import DEEPEST_NESTING
from colldate_bench.audit.records.privacy import without_signatures
from colldate_builder.errors import InputError

LARGEST_RECORD = 32_000_000  # characters
TOO_LONG = f"this record is longer than {LARGEST_RECORD:,} characters"
TOO_DEEP = f"this record is nested more than {DEEPEST_NESTING} levels deep"
# The names under which an export lists its records.
LIST_NAMES = ("records", "data", "items", "log", "logs", "entries", "rows", "runs", "traces")
NOT_UNDERSTOOD = "colldate.not_understood"  # Under this key, a format names the parts of a record that it passed over.
_PROBLEMS_LISTED = 50

# A record as plain data, with its line, or in a table with the line of each of its documents.
Rows = Iterator[tuple[Sequence[int], Any]]


class BadRecord(InputError):
    """A fault that spoils one record, and leaves the rest of the log readable."""

    def __init__(self, name: str, line: int, problem: str, place: str = "") -> None:
        super().__init__(f"{name}, line {line}{place}: {problem}.")
        self.line = line
        self.reason = f"{place}: {problem}".lstrip(",: ")


class Problem(msgspec.Struct, frozen=True):
    line: int
    reason: str


class Reading(msgspec.Struct):
    """How a log was read. `problems` lists the first of the skipped records and dates.

    `not_understood` counts, by name, the parts of conversations that could not be read.
    """

    strict: bool = False
    formats: list[str] = []
    keys: dict[str, str] = {}
    skipped: int = 0
    skipped_dates: int = 0
    undated: int = 0
    problems: list[Problem] = []
    not_understood: dict[str, int] = {}

    def recognise(self, name: str) -> None:
        if name not in self.formats:
            self.formats.append(name)

    def miss(self, name: str) -> None:
        if name not in self.not_understood and len(self.not_understood) >= _PROBLEMS_LISTED:
            name = "other parts"
        self.not_understood[name] = self.not_understood.get(name, 0) + 1

    def _note(self, problem: BadRecord) -> None:
        if self.strict:
            raise problem
        if len(self.problems) < _PROBLEMS_LISTED:
            self.problems.append(Problem(problem.line, without_signatures(problem.reason)))

    def skip(self, problem: BadRecord) -> None:
        self._note(problem)
        self.skipped += 1

    def skip_date(self, problem: BadRecord) -> None:
        self._note(problem)
        self.skipped_dates += 1


Skip = Callable[[BadRecord], None]


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object. Parsers keep the last of two values without a word, which would be a guess."""
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] != value:
                raise ValueError(f"the key {key!r} is given twice, with different values")
    return found
