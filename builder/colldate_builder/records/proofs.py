"""The record's own evidence that a change happened in the world, and between the two question dates."""

from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from colldate_builder.facts.dates import Span
from colldate_builder.funnel import Dropped
from colldate_builder.matching import normalise
from colldate_builder.records.recipe import Entry, Proof, RecordFact
from colldate_builder.records.statements import span_of


class Evidence(NamedTuple):
    """`newer_entries` are all that the newer revision gives for the fact, ended ones included."""

    fact: RecordFact
    earlier: Entry
    later: Entry
    earlier_day: date
    later_day: date
    newer_entries: tuple[Entry, ...]


def _between_questions(days: Span | None, evidence: Evidence) -> Span:
    if days is None:
        raise Dropped("no_proof")
    if days.first <= evidence.earlier_day or days.last > evidence.later_day:
        raise Dropped("term_dates")
    return days


def _began(evidence: Evidence) -> None:
    start = _between_questions(span_of(evidence.later.since), evidence)
    longest_lag = evidence.fact.longest_lag_days
    # A record that was this slow to note a change may be out of date again.
    if longest_lag is not None and (evidence.later_day - start.last).days > longest_lag:
        raise Dropped("noted_late")


def _ended(evidence: Evidence) -> None:
    ends = [span_of(entry.until) for entry in evidence.newer_entries if entry.value == evidence.earlier.value]
    _between_questions(max(filter(None, ends), default=None), evidence)


def _later_period(evidence: Evidence) -> None:
    earlier, later = span_of(evidence.earlier.as_of), span_of(evidence.later.as_of)
    if not earlier or not later:
        raise Dropped("no_proof")
    if later.first <= earlier.last:
        raise Dropped("same_period")


def _another_identity(evidence: Evidence) -> None:
    earlier, later = evidence.earlier.identity, evidence.later.identity
    if not earlier or not later:
        raise Dropped("no_proof")
    if earlier.casefold() == later.casefold():
        raise Dropped("same_identity")


def _step(entry: Entry, fact: RecordFact) -> int:
    for step, values in enumerate(fact.order):
        if normalise(entry.value or "") in map(normalise, values):
            return step
    raise Dropped("no_proof")


def _moved_forward(evidence: Evidence) -> None:
    if _step(evidence.later, evidence.fact) <= _step(evidence.earlier, evidence.fact):
        raise Dropped("went_backwards")


_PROOFS: dict[Proof, Callable[[Evidence], None]] = {
    "since": _began,
    "until": _ended,
    "as_of": _later_period,
    "identity": _another_identity,
    "order": _moved_forward,
}


def _check_age(evidence: Evidence) -> None:
    """For a value that can end unrecorded: an ambassador leaves long before the next one comes."""
    longest_age = evidence.fact.longest_age_days
    if longest_age is None:
        return
    start = span_of(evidence.earlier.since or evidence.earlier.as_of)
    if not start or (evidence.earlier_day - start.last).days > longest_age:
        raise Dropped("may_be_stale")


def check_proof(evidence: Evidence) -> None:
    if evidence.fact.proof != "none":
        _PROOFS[evidence.fact.proof](evidence)
    _check_age(evidence)
