"""Counts what each named filter drops, and lists it."""

import gzip
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, TypeVar, get_args

import msgspec

T = TypeVar("T")

FORMAT = 1
_LONGEST_DETAIL = 200

Unit = Literal["page", "revision", "value", "pair"]
Pair = tuple[str, str, str, str]  # Title, predicate, earlier answer and later answer.


class Dropped(Exception):
    """A filter's verdict. `reason` is the filter's name."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason}: {detail}" if detail else reason)
        self.reason, self.detail = reason, detail


class Funnel:
    """`listing` has a line of JSON for each drop, gzipped since it grows with the input. It is whole after `close`."""

    def __init__(self) -> None:
        self.listing = io.BytesIO()
        self._lines = gzip.GzipFile("", "wb", fileobj=self.listing, mtime=0)
        self.seen: Counter[Unit] = Counter()
        self.dropped: Counter[tuple[Unit, str]] = Counter()
        self.excluded: set[Pair] = set()

    def close(self) -> None:
        self._lines.close()

    def drop(self, unit: Unit, reason: str, title: str, predicate: str | None = None, detail: str = "") -> None:
        self.dropped[unit, reason] += 1
        row = {
            "format": FORMAT,
            "unit": unit,
            "filter": reason,
            "title": title,
            "predicate": predicate,
            "detail": detail[:_LONGEST_DETAIL],
        }
        self._lines.write(msgspec.json.encode(row) + b"\n")

    def drop_page(self, reason: str, title: str, detail: str = "") -> None:
        """Counts and drops a page in which no change is looked for."""
        self.seen["page"] += 1
        self.drop("page", reason, title, detail=detail)

    @contextmanager
    def judging(self, unit: Unit, title: str, predicate: str | None = None, detail: str = "") -> Iterator[None]:
        """Counts a unit, and drops it if the block raises `Dropped`."""
        self.seen[unit] += 1
        try:
            yield
        except Dropped as dropped:
            self.drop(unit, dropped.reason, title, predicate, detail)

    def changes_of_page(self, title: str, changes: Iterable[T | None]) -> Iterator[T]:
        """Counts a page and passes on its changes. It drops a page that has none."""
        self.seen["page"] += 1
        any_found = False
        for change in filter(None, changes):
            any_found = True
            yield change
        if not any_found:
            self.drop("page", "no_usable_change", title)

    def counts(self) -> dict[str, dict[str, int]]:
        """For each unit, how many were seen, then the filters from the busiest down."""
        counts: dict[str, dict[str, int]] = {unit: {"seen": self.seen[unit]} for unit in get_args(Unit)}
        busiest_first = sorted(self.dropped, key=lambda key: (-self.dropped[key], key))
        for unit, reason in busiest_first:
            counts[unit][reason] = self.dropped[unit, reason]
        return counts
