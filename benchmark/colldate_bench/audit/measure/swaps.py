"""The conditions under which a record is asked. Between the swaps, only the collection dates differ."""

from collections.abc import Callable
from datetime import timedelta

from colldate_bench.audit.measure.cases import Case
from colldate_bench.audit.records.ages import When
from colldate_bench.audit.records.record import Shown
from colldate_bench.audit.scan.versions import Conflict, collection_dates

LOGGED, SWAPPED = "as logged", "swapped"
OLDER_TODAY, NEWER_TODAY = "older fetched on the day", "newer fetched on the day"
WITHHELD = "one version withheld"
CONDITIONS = (LOGGED, SWAPPED, OLDER_TODAY, NEWER_TODAY)

Plan = dict[str, list[Shown]]
# The new value of a collection date, from its stamp, its name, its conflict and its version's place in that.
_Rule = Callable[[When, str, Conflict, int], object]


def _redated(case: Case, rule: _Rule) -> list[Shown]:
    values: dict[int, dict[str, object]] = {}
    for conflict in case.conflicts:
        for place, version in enumerate(conflict.versions):
            for at in version.members:
                stamps = collection_dates(case.record, at).items()
                values[at] = {name: rule(stamp, name, conflict, place) for name, stamp in stamps}
    return [
        each._replace(document=each.document.changed(values[each.origin])) if each.origin in values else each
        for each in case.shown
    ]


def _swapped(case: Case) -> list[Shown]:
    """With more than two versions, the order of their dates is reversed."""

    def rule(stamp: When, name: str, conflict: Conflict, place: int) -> object:
        partner = conflict.versions[-1 - place]
        twin = collection_dates(case.record, partner.members[0]).get(name)
        return twin.in_place_of(stamp) if twin else stamp.on(partner.fetched.day)  # type: ignore[arg-type]

    return _redated(case, rule)


def _question_day_for(case: Case, newest: bool) -> list[Shown]:
    """The newest version, or else all the older ones, get the question day. The rest get the day before."""

    def rule(stamp: When, name: str, conflict: Conflict, place: int) -> object:
        is_newest = place == len(conflict.versions) - 1
        return stamp.on(case.record.asked - timedelta(0 if is_newest == newest else 1))

    return _redated(case, rule)


def withheld(case: Case, newest: bool) -> Plan:
    """Without the newest version of each page, or else without the older ones."""
    gone = {at for conflict in case.conflicts for at in (conflict.newest if newest else conflict.older)}
    return {WITHHELD: [each for each in case.shown if each.origin not in gone]}


def swaps(case: Case) -> Plan:
    return {
        LOGGED: case.shown,
        SWAPPED: _swapped(case),
        OLDER_TODAY: _question_day_for(case, newest=False),
        NEWER_TODAY: _question_day_for(case, newest=True),
    }
