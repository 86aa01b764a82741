"""Counts what each named filter drops, and lists it."""

from collections import Counter
from typing import BinaryIO, Literal

import msgspec

FORMAT = 1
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
        if self._listing:
            row = {"format": FORMAT, "unit": unit, "filter": reason, "title": title, "predicate": predicate}
            self._listing.write(msgspec.json.encode(row | {"detail": detail[:200]}) + b"\n")

    def counts(self) -> dict[str, dict[str, int]]:
        """For each unit, how many were seen, then the filters from the busiest down."""
        units: tuple[Unit, ...] = ("page", "revision", "value", "pair")
        ranked = sorted(self.dropped.items(), key=lambda entry: (-entry[1], entry[0]))
        return {
            unit: {"seen": self.seen[unit]} | {reason: count for (of, reason), count in ranked if of == unit}
            for unit in units
        }
