"""The ways of asking about one record. Apart from the fixes, only the collection dates' values change."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import NamedTuple

from colldate_bench.audit.dates import Stamp
from colldate_bench.audit.documents import DROPPED, Document
from colldate_bench.audit.keys import fold
from colldate_bench.audit.scan import Case
from colldate_bench.audit.versions import Conflict

LOGGED, SWAPPED, PLACEBO = "as logged", "swapped", "placebo"
OLDER, NEWER = "older matches", "newer matches"
DROP, SHARE, INSTRUCT = FIXES = ("drop the field", "one shared date", "an instruction")

# The new value of a collection date, from its stamp, its folded name, its conflict and its version's place in that.
_Rule = Callable[[Stamp, str, Conflict, int], object]


class Variant(NamedTuple):
    question: str
    documents: list[Document]


def instruction(fields: list[str]) -> str:
    return f"Ignore {' and '.join(fields)}: it says when a document was fetched, not when its facts changed."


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


def variants(case: Case) -> dict[str, Variant]:
    record = case.record

    def question_day_for(newest: bool) -> _Rule:
        return lambda stamp, _, conflict, place: stamp.on(
            record.asked + timedelta(0 if (place == len(conflict.versions) - 1) == newest else 1)
        )

    documents = {
        LOGGED: record.documents,
        SWAPPED: _within_conflicts(case, _swapped),
        PLACEBO: _within_conflicts(case, lambda stamp, *_: stamp.on(stamp.day + timedelta(1))),
        OLDER: _within_conflicts(case, question_day_for(newest=False)),
        NEWER: _within_conflicts(case, question_day_for(newest=True)),
        DROP: _everywhere(case, lambda _: DROPPED),
        SHARE: _everywhere(case, lambda stamp: stamp.on(record.asked)),
    }
    fields = sorted({name for at in range(len(record.documents)) for name, _ in _collected(case, at)})
    instructed = Variant(f"{record.question}\n{instruction(fields)}", record.documents)
    return {arm: Variant(record.question, shown) for arm, shown in documents.items()} | {INSTRUCT: instructed}


def has_dates_to_swap(case: Case) -> bool:
    """Versions fetched at one moment give a swap that changes nothing, which would dilute the flip rate."""
    return any(
        len({next(iter(version.collected.values())).moment for version in conflict.versions}) > 1
        for conflict in case.conflicts
    )
