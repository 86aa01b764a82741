"""Follows one fact through a page's history, keeping the values that lasted and the revisions that can show them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import NamedTuple

from colldate_builder.facts.readings import Reading
from colldate_builder.matching import normalise
from colldate_builder.wikitext.infobox import Infobox

SHORTEST_STAY = timedelta(days=7)
# A return to the value before is a revert, unless it took long enough to be a new season or a new term.
REVERT_WINDOW = timedelta(days=300)

ABSENT = Reading(None)


class Snapshot(NamedTuple):
    revision_id: int | None
    timestamp: str
    acquired: str
    saved: datetime
    question_date: date
    infobox: Infobox


class Witness(NamedTuple):
    """A revision whose value no known revision contradicts up to its question date."""

    snapshot: Snapshot
    reading: Reading


@dataclass
class Stay:
    """One value's time on the page. It keeps one witness a question date, so a busy page needs no more memory."""

    identity: object
    began: datetime
    reading: Reading
    witnesses: list[Witness] = field(default_factory=list)


def _identity(reading: Reading) -> object:
    if not (value := reading.value):
        return reading.reason
    return (value.size, value.unit) if value.size else normalise(value.answer)


class Timeline:
    def __init__(self, drop: Callable[[str, str], None]) -> None:
        self._drop = drop
        self.stays: list[Stay] = []
        self.values_seen = 0

    def _discard(self, reason: str) -> None:
        if value := self.stays.pop().reading.value:
            self._drop(reason, value.answer)

    def _close(self, successor: object, when: datetime) -> None:
        stay = self.stays[-1]
        stay.witnesses = [witness for witness in stay.witnesses if witness.snapshot.question_date < when.date()]
        returns = len(self.stays) > 1 and self.stays[-2].identity == successor and self.stays[-2].reading.value
        if returns and when - stay.began < REVERT_WINDOW:
            self._discard("reverted")
        elif when - stay.began < SHORTEST_STAY:
            self._discard("short_lived")

    def add(self, snapshot: Snapshot, reading: Reading) -> None:
        """Revisions must come in the order of their timestamps."""
        identity = _identity(reading)
        if self.stays and self.stays[-1].identity != identity:
            self._close(identity, snapshot.saved)
        if not self.stays or self.stays[-1].identity != identity:
            self.stays.append(Stay(identity, snapshot.saved, reading))
            self.values_seen += reading is not ABSENT
            if reading.reason:
                self._drop(reading.reason, reading.detail)
        if reading.value:
            witnesses = self.stays[-1].witnesses
            if witnesses and witnesses[-1].snapshot.question_date == snapshot.question_date:
                witnesses.pop()
            witnesses.append(Witness(snapshot, reading))

    def lasting_values(self, known_until: datetime) -> list[Stay]:
        """Ends the history. What happened after `known_until` is unknown, so it vouches for no later question."""
        if self.stays:
            self._close(None, known_until)
        return [stay for stay in self.stays if stay.reading.value]
