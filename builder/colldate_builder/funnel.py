"""Counts what each named filter drops, and lists it."""

from collections import Counter
from typing import BinaryIO, Literal, get_args

import msgspec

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
    def __init__(self, listing: BinaryIO | None = None) -> None:
        self._listing = listing
        self.seen: Counter[Unit] = Counter()
        self.dropped: Counter[tuple[Unit, str]] = Counter()
        self.excluded: set[Pair] = set()

    def drop(self, unit: Unit, reason: str, title: str, predicate: str | None = None, detail: str = "") -> None:
        self.dropped[unit, reason] += 1
        if not self._listing:
            return
        row = {
            "format": FORMAT,
            "unit": unit,
            "filter": reason,
            "title": title,
            "predicate": predicate,
            "detail": detail[:_LONGEST_DETAIL],
        }
        self._listing.write(msgspec.json.encode(row) + b"\n")

    def drop_page(self, reason: str, title: str, detail: str = "") -> None:
        """Counts and drops a page whose history is never read."""
        self.seen["page"] += 1
        self.drop("page", reason, title, detail=detail)

    def counts(self) -> dict[str, dict[str, int]]:
        """For each unit, how many were seen, then the filters from the busiest down."""
        counts: dict[str, dict[str, int]] = {unit: {"seen": self.seen[unit]} for unit in get_args(Unit)}
        busiest_first = sorted(self.dropped, key=lambda key: (-self.dropped[key], key))
        for unit, reason in busiest_first:
            counts[unit][reason] = self.dropped[unit, reason]
        return counts
