"""Tells a change in the world from a correction, a rewording or an edit made at the wrong time."""

import re
from decimal import Decimal
from itertools import permutations

from rapidfuzz import fuzz

from colldate_builder.english import accent_free
from colldate_builder.facts.catalogue import Fact
from colldate_builder.facts.dates import between_congresses, congress_turns_over
from colldate_builder.facts.readings import Reading
from colldate_builder.facts.values import Value
from colldate_builder.funnel import Dropped
from colldate_builder.matching import normalise
from colldate_builder.pairs.timeline import Stay, Witness

_RESPELLING = 85  # rapidfuzz ratio
_GREATEST_FACTOR = 100  # A greater jump is a slip of units: millions for billions.
_FILLER = re.compile(r"\b(jr|sr|ii|iii|iv|inc|ltd|llc|plc|corp|corporation|company|group|holdings?|fc|the)\b")


def _words(name: str) -> list[str]:
    return _FILLER.sub("", normalise(accent_free(name))).split() or [name]


def _check_names(earlier: Value, later: Value, fact: Fact) -> None:
    if earlier.target and earlier.target == later.target:
        raise Dropped("same_link_target")
    for first in map(_words, filter(None, (earlier.answer, earlier.target))):
        for second in map(_words, filter(None, (later.answer, later.target))):
            if fuzz.token_sort_ratio(" ".join(first), " ".join(second)) >= _RESPELLING:
                raise Dropped("respelling")
            if set(first) <= set(second) or set(second) <= set(first):
                raise Dropped("contained")
    for short, long in permutations((earlier.answer, later.answer)):
        initials = "".join(word[0] for word in long.split() if word[0].isupper())
        if len(initials) > 1 and initials in short.replace(".", "").split():
            raise Dropped("abbreviation")
    # Bob Lane and Robert Lane. This also loses a son who succeeds his father, which is the cheaper mistake.
    if fact.person and fuzz.ratio(_words(earlier.answer)[-1], _words(later.answer)[-1]) >= _RESPELLING:
        raise Dropped("respelling")


def _rounds_to(exact: Decimal, rough: Decimal) -> bool:
    digits = rough.normalize()
    last_place = Decimal(1).scaleb(digits.adjusted() - max(len(digits.as_tuple().digits), 2) + 1)
    return abs(exact - rough) <= last_place / 2


def check_values(older: Reading, newer: Reading, fact: Fact) -> None:
    earlier, later = older.value, newer.value
    assert earlier and later
    if fact.type == "entity":
        _check_names(earlier, later, fact)
    elif earlier.unit != later.unit:
        raise Dropped("different_unit")
    elif earlier.size == later.size:
        raise Dropped("same_value")
    elif (fact.grows or fact.type == "version") and later.size < earlier.size:
        raise Dropped("went_backwards")
    if older.as_of and newer.as_of and newer.as_of.first <= older.as_of.last:
        raise Dropped("same_period")
    if fact.type in ("number", "amount"):
        first, second = earlier.size[0], later.size[0]
        small, large = sorted((abs(first), abs(second)))
        if small == large:
            raise Dropped("sign_corrected")
        if first > 0 and second > 0 and large > _GREATEST_FACTOR * small and not fact.grows:
            raise Dropped("implausible_jump")
        rounded = _rounds_to(first, second) or _rounds_to(second, first)
        if not (older.as_of and newer.as_of) and (rounded or abs(second - first) < large * Decimal(fact.least_change)):
            raise Dropped("refinement")


def check_dates(older: Witness, newer: Witness, later_stay: Stay, fact: Fact) -> None:
    """The page's own dates must put the change after the earlier question and no later than the later one."""
    t0, t1 = older.snapshot.question_date, newer.snapshot.question_date
    if t0 >= newer.snapshot.saved.date():
        raise Dropped("too_close")
    if older.reading.since and older.reading.since.first > t0:
        raise Dropped("term_dates")
    starts = [witness.reading.since for witness in later_stay.witnesses if witness.reading.since]
    # A start that the older revision gave too dates the whole career, not the new value.
    if fact.office:
        starts = [start for start in starts if not (older.reading.since and start.first <= older.reading.since.last)]
    if any(start.last <= t0 or start.first > t1 for start in starts):
        raise Dropped("term_dates")
    seat_may_have_changed = (
        congress_turns_over(w.snapshot.saved.date(), w.snapshot.question_date) for w in (older, newer)
    )
    if fact.turnover and any(seat_may_have_changed):
        raise Dropped("term_dates")
    if fact.turnover and not any(start.first == start.last for start in starts):
        undated_early_edit = between_congresses(newer.snapshot.saved.date())
        if undated_early_edit or not congress_turns_over(t0, t1):
            raise Dropped("term_dates")
