"""Follows one fact through a history, keeping the values that lasted and the revisions that can show them.

It needs no infobox: any revision that knows when it was saved and its question date will do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from itertools import pairwise, product
from typing import Generic, NamedTuple, TypeVar

from colldate_builder.facts.readings import Reading
from colldate_builder.funnel import Dropped, Funnel
from colldate_builder.matching import normalise
from colldate_builder.sources.page import Saved, Window

SHORTEST_PERIOD = timedelta(days=7)
# A return to the value before is a revert, unless it took long enough to be a new season or a new term.
REVERT_WINDOW = timedelta(days=300)

ABSENT = Reading(None)
_WITNESSES_TRIED = 4  # On each side of a change.

T = TypeVar("T")
SavedT = TypeVar("SavedT", bound=Saved)


class Witness(NamedTuple, Generic[SavedT]):
    """A revision that can show a value: no known revision contradicts it up to its question date."""

    snapshot: SavedT
    reading: Reading


@dataclass
class Period(Generic[SavedT]):
    """One value's time on the page. It keeps one witness a question date, so a busy page needs no more memory."""

    identity: object
    began: datetime
    reading: Reading
    witnesses: list[Witness[SavedT]] = field(default_factory=list)
    opens_history: bool = False

    def add_witness(self, witness: Witness[SavedT]) -> None:
        asked_on = witness.snapshot.question_date
        if self.witnesses and self.witnesses[-1].snapshot.question_date == asked_on:
            self.witnesses.pop()
        self.witnesses.append(witness)

    def end(self, day: date) -> None:
        """Forgets the revisions whose question would be asked when the value no longer held."""
        self.witnesses = [witness for witness in self.witnesses if witness.snapshot.question_date < day]

    def check_begins_in(self, window: Window) -> None:
        if window.opens_after(self.began):
            raise Dropped("before_the_window")


def first_pair(
    olders: Sequence[Witness[SavedT]],
    newers: Sequence[Witness[SavedT]],
    pair_of: Callable[[Witness[SavedT], Witness[SavedT]], T],
) -> T:
    """The pair of the first two revisions that pass every rule. Where none do, the first failure names the drop."""
    failures = []
    for older, newer in product(olders[:_WITNESSES_TRIED], newers[:_WITNESSES_TRIED]):
        try:
            return pair_of(older, newer)
        except Dropped as dropped:
            failures.append(dropped)
    raise failures[0] if failures else Dropped("changed_before_question_date")


def identity_of(reading: Reading) -> object:
    """Equal for two readings that state the same thing."""
    value = reading.value
    if not value:
        return reading.reason
    if value.size:
        return value.size, value.unit
    return normalise(value.answer)


class Timeline(Generic[SavedT]):
    """It counts each value in the funnel, and lists those that it sets aside under the title and the predicate."""

    def __init__(self, title: str, predicate: str, window: Window, funnel: Funnel) -> None:
        self._window = window
        self._funnel = funnel
        self._topic = (title, predicate)
        self.periods: list[Period[SavedT]] = []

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

    def add(self, snapshot: SavedT, reading: Reading) -> None:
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

    def end(self) -> None:
        """Leaves only the periods with a value. What came after the window is unknown, so no later question counts."""
        if self.periods:
            self._end_last(None, datetime.combine(self._window.until + timedelta(1), time()))
        self.periods = [period for period in self.periods if period.reading.value]

    def latest_change(self, pair_of: Callable[[Period[SavedT], Period[SavedT]], T]) -> T | None:
        """Of an ended timeline, the last change that `pair_of` does not drop. The others are counted in the funnel."""
        chosen: T | None = None
        for earlier, later in reversed(list(pairwise(self.periods))):
            answers = f"{earlier.reading.stated.answer} -> {later.reading.stated.answer}"
            with self._funnel.judging("pair", *self._topic, answers):
                if chosen is not None:
                    raise Dropped("later_change_taken")
                later.check_begins_in(self._window)
                chosen = pair_of(earlier, later)
        return chosen
