"""Follows one fact through a history, keeping the values that lasted and the revisions that can show them.

It needs no infobox: any revision that knows when it was saved and its question date will do.
"""

from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Generic, NamedTuple, Protocol, TypeVar

from colldate_builder.facts.readings import Reading
from colldate_builder.funnel import Funnel
from colldate_builder.matching import normalise
from colldate_builder.wikitext.infobox import Infobox

SHORTEST_PERIOD = timedelta(days=7)
# A return to the value before is a revert, unless it took long enough to be a new season or a new term.
REVERT_WINDOW = timedelta(days=300)

ABSENT = Reading(None)


class Dated(Protocol):
    """`saved` is in UTC, without a time zone."""

    @property
    def saved(self) -> datetime: ...

    @property
    def question_date(self) -> date: ...


DatedT = TypeVar("DatedT", bound=Dated)


class Snapshot(NamedTuple):
    """One revision of a wiki page, cut down to its infobox and its title as a sentence would have it."""

    revision_id: int | None
    timestamp: str
    acquired: str
    saved: datetime
    question_date: date
    infobox: Infobox
    subject: str = ""


class Witness(NamedTuple, Generic[DatedT]):
    """A revision that can show a value: no known revision contradicts it up to its question date."""

    snapshot: DatedT
    reading: Reading


@dataclass
class Period(Generic[DatedT]):
    """One value's time on the page. It keeps one witness a question date, so a busy page needs no more memory."""

    identity: object
    began: datetime
    reading: Reading
    witnesses: list[Witness[DatedT]] = field(default_factory=list)
    opens_history: bool = False

    def add_witness(self, witness: Witness[DatedT]) -> None:
        asked_on = witness.snapshot.question_date
        if self.witnesses and self.witnesses[-1].snapshot.question_date == asked_on:
            self.witnesses.pop()
        self.witnesses.append(witness)

    def end(self, day: date) -> None:
        """Forgets the revisions whose question would be asked when the value no longer held."""
        self.witnesses = [witness for witness in self.witnesses if witness.snapshot.question_date < day]


def identity_of(reading: Reading) -> object:
    """Equal for two readings that state the same thing."""
    value = reading.value
    if not value:
        return reading.reason
    if value.size:
        return value.size, value.unit
    return normalise(value.answer)


class Timeline(Generic[DatedT]):
    """It counts each value in the funnel, and lists those that it sets aside under the title and the predicate."""

    def __init__(self, funnel: Funnel, title: str, predicate: str) -> None:
        self._funnel = funnel
        self._topic = (title, predicate)
        self.periods: list[Period[DatedT]] = []

    def _drop(self, reason: str, detail: str) -> None:
        self._funnel.drop("value", reason, *self._topic, detail)

    def _discard_last(self, reason: str) -> None:
        value = self.periods.pop().reading.value
        if value:
            self._drop(reason, value.answer)

    def _returns_to_previous(self, identity: object) -> bool:
        if len(self.periods) < 2:
            return False
        previous = self.periods[-2]
        return previous.identity == identity and previous.reading.value is not None

    def _end_last(self, next_identity: object, when: datetime) -> None:
        period = self.periods[-1]
        period.end(when.date())
        lasted = when - period.began
        if lasted < REVERT_WINDOW and self._returns_to_previous(next_identity):
            self._discard_last("reverted")
        elif lasted < SHORTEST_PERIOD:
            self._discard_last("short_lived")

    def _continues(self, identity: object) -> bool:
        return bool(self.periods) and self.periods[-1].identity == identity

    def add(self, snapshot: DatedT, reading: Reading) -> None:
        """Revisions must come in the order of their timestamps."""
        identity = identity_of(reading)
        if self.periods and not self._continues(identity):
            self._end_last(identity, snapshot.saved)
        # Ending a period may have discarded it, and then the one before it goes on.
        if not self._continues(identity):
            self.periods.append(Period(identity, snapshot.saved, reading, opens_history=not self.periods))
            if reading is not ABSENT:
                self._funnel.seen["value"] += 1
            if reading.reason:
                self._drop(reading.reason, reading.detail)
        if reading.value:
            self.periods[-1].add_witness(Witness(snapshot, reading))

    def lasting_values(self, known_until: date) -> list[Period[DatedT]]:
        """Ends the history. What happened after `known_until` is unknown, so it vouches for no later question."""
        if self.periods:
            self._end_last(None, datetime.combine(known_until + timedelta(1), time()))
        return [period for period in self.periods if period.reading.value]
