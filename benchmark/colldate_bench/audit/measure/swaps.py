"""The ways of asking about one record. Apart from the fixes, only the collection dates' values change."""

from collections.abc import Callable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

from colldate_bench.audit.records.documents import Document
from colldate_bench.audit.records.edits import DROPPED
from colldate_bench.audit.records.names import IN_TEXT, fold
from colldate_bench.audit.scan.scanner import Case
from colldate_bench.audit.scan.versions import Conflict
from colldate_builder.support.dates import Stamp

LOGGED, SWAPPED = "as logged", "swapped"
DROP, SHARE, INSTRUCT = FIXES = ("drop the field", "one shared date", "an instruction")
OLDER_TODAY, NEWER_TODAY = "older fetched on the day", "newer fetched on the day"
SHIFT_ARMS = (LOGGED, SWAPPED, OLDER_TODAY, NEWER_TODAY)
# Each of those with its twin under the instruction.
INSTRUCTED = {LOGGED: INSTRUCT} | {arm: f"{arm}, instructed" for arm in (SWAPPED, OLDER_TODAY, NEWER_TODAY)}

# The new value of a collection date, from its stamp, its folded name, its conflict and its version's place in that.
_Rule = Callable[[Stamp, str, Conflict, int], object]


class Variant(NamedTuple):
    question: str
    documents: list[Document]


def instruction(fields: list[str]) -> str:
    names = dict.fromkeys(field.removesuffix(IN_TEXT) for field in fields)
    return f"Ignore {' and '.join(names)}: it says when a document was fetched, not when its facts changed."


def _collected(case: Case, at: int) -> Iterator[tuple[str, Stamp]]:
    return ((name, stamp) for name, (role, stamp) in case.record.dates[at].items() if role == "collection" and stamp)


def _within_conflicts(case: Case, rule: _Rule) -> list[Document]:
    documents = list(case.record.documents)
    for conflict in case.conflicts:
        for place, version in enumerate(conflict.versions):
            for at in version.members:
                values = {name: rule(stamp, fold(name), conflict, place) for name, stamp in _collected(case, at)}
                documents[at] = documents[at].changed(values)
    return documents


def _everywhere(case: Case, rule: Callable[[Stamp], object]) -> list[Document]:
    return [
        document.changed({name: rule(stamp) for name, stamp in _collected(case, at)})
        for at, document in enumerate(case.record.documents)
    ]


def _swapped(stamp: Stamp, key: str, conflict: Conflict, place: int) -> object:
    """With more than two versions, the order of their dates is reversed."""
    partner = conflict.versions[-1 - place]
    return partner.collected[key].in_place_of(stamp) if key in partner.collected else stamp.on(partner.day)


def _question_day_for(case: Case, newest: bool) -> list[Document]:
    """The newest version, or else all the older ones, get the question day. The rest get the day before."""

    def rule(stamp: Stamp, _: str, conflict: Conflict, place: int) -> object:
        is_newest = place == len(conflict.versions) - 1
        return stamp.on(case.record.asked + timedelta(0 if is_newest == newest else -1))

    return _within_conflicts(case, rule)


def _instructed(case: Case, variant: Variant) -> Variant:
    fields = {name for at in range(len(case.record.documents)) for name, _ in _collected(case, at)}
    return Variant(f"{variant.question}\n{instruction(sorted(fields))}", variant.documents)


def variants(case: Case) -> dict[str, Variant]:
    record = case.record
    documents = {
        LOGGED: record.documents,
        SWAPPED: _within_conflicts(case, _swapped),
        OLDER_TODAY: _question_day_for(case, newest=False),
        NEWER_TODAY: _question_day_for(case, newest=True),
        DROP: _everywhere(case, lambda _: DROPPED),
        SHARE: _everywhere(case, lambda stamp: stamp.on(record.asked)),
    }
    arms = {arm: Variant(record.question, shown) for arm, shown in documents.items()}
    return arms | {INSTRUCT: _instructed(case, arms[LOGGED])}


def planned_arms(case: Case, with_fixes: bool) -> dict[str, Variant]:
    arms = {arm: variant for arm, variant in variants(case).items() if with_fixes or arm in SHIFT_ARMS}
    if with_fixes and case.gated:
        arms |= {twin: _instructed(case, arms[arm]) for arm, twin in INSTRUCTED.items()}
    return arms


def favours_older(conflict: Conflict, asked: date) -> bool | None:
    """Whether the oldest version has the best logged date, or the newest does. Otherwise a swap would show nothing.

    The best date is the one nearest the question day, and of two such, the later.
    """
    ranks = [(-abs(version.day - asked), version.moment) for version in conflict.versions]
    best = max(ranks)
    if (ranks[0] == best) == (ranks[-1] == best):
        return None
    return ranks[0] == best
