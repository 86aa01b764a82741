"""Tells a change in the world from a correction, a rewording or an edit made at the wrong time."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from itertools import pairwise, product

from rapidfuzz import fuzz

from colldate_builder.english import accent_free
from colldate_builder.facts.catalogue import Fact
from colldate_builder.facts.dates import Span, between_congresses, congress_turns_over
from colldate_builder.facts.readings import Reading
from colldate_builder.facts.values import Value
from colldate_builder.funnel import Dropped
from colldate_builder.matching import normalise
from colldate_builder.pairs.timeline import Period, SavedT, Witness
from colldate_builder.sources.page import Saved

_RESPELLING = 85  # rapidfuzz ratio
GREATEST_FACTOR = 100  # A greater jump is a slip of units: millions for billions.
_GREATEST_UPDATE = Decimal("0.1")  # Within this share, a new figure for the same date only refines the old.
_TIER = re.compile(r"\b(\d|[a-d]|i{1,3}|one|two|three|four|first|second|third|fourth)\b")
_FILLER = re.compile(r"\b(jr|sr|ii|iii|iv|inc|ltd|llc|plc|corp|corporation|company|group|holdings?|fc|the)\b")


def _words(name: str) -> list[str]:
    simplified = normalise(accent_free(name))
    return _FILLER.sub("", simplified).split() or [name]


def _wordings(value: Value) -> list[list[str]]:
    return [_words(name) for name in (value.answer, value.target) if name]


def _abbreviates(short: str, long: str) -> bool:
    initials = "".join(word[0] for word in long.split() if word[0].isupper())
    return len(initials) > 1 and initials in short.replace(".", "").split()


def _tier(league: Value) -> list[str]:
    return _TIER.findall(league.answer.lower())


def _check_names(earlier: Value, later: Value, fact: Fact) -> None:
    if earlier.target and earlier.target == later.target:
        raise Dropped("same_link_target")
    if fact.needs_link and not earlier.target:
        raise Dropped("not_linked")
    both_linked = earlier.target and later.target
    if fact.tiers and both_linked and _tier(earlier) != _tier(later):
        return
    for first, second in product(_wordings(earlier), _wordings(later)):
        if fuzz.token_sort_ratio(" ".join(first), " ".join(second)) >= _RESPELLING:
            raise Dropped("respelling")
        if set(first) <= set(second) or set(second) <= set(first):
            raise Dropped("contained")
    if _abbreviates(earlier.answer, later.answer) or _abbreviates(later.answer, earlier.answer):
        raise Dropped("abbreviation")
    # Bob Lane and Robert Lane. This also loses a son who succeeds his father, which is the cheaper mistake.
    earlier_surname = _words(earlier.answer)[-1]
    later_surname = _words(later.answer)[-1]
    if fact.person and fuzz.ratio(earlier_surname, later_surname) >= _RESPELLING:
        raise Dropped("respelling")


def _check_comparable(earlier: Value, later: Value, fact: Fact) -> None:
    if earlier.unit != later.unit:
        raise Dropped("different_unit")
    if earlier.size == later.size:
        raise Dropped("same_value")
    if fact.ordered and later.size < earlier.size:
        raise Dropped("went_backwards")


def _rounds_to(exact: Decimal, rough: Decimal) -> bool:
    significant = rough.normalize()
    digits = max(len(significant.as_tuple().digits), 2)
    last_place = Decimal(1).scaleb(significant.adjusted() - digits + 1)
    return abs(exact - rough) <= last_place / 2


def _check_step(earlier: Decimal, later: Decimal, fact: Fact, both_dated: bool) -> None:
    small, large = sorted((abs(earlier), abs(later)))
    if small == large:
        raise Dropped("sign_corrected")
    both_positive = earlier > 0 and later > 0
    if both_positive and not fact.grows and large > GREATEST_FACTOR * small:
        raise Dropped("implausible_jump")
    if both_dated:
        return
    rounded = _rounds_to(earlier, later) or _rounds_to(later, earlier)
    too_small = abs(later - earlier) < large * Decimal(fact.least_change)
    if rounded or too_small:
        raise Dropped("refinement")


def check_values(older: Reading, newer: Reading, fact: Fact) -> None:
    """Raises `Dropped` unless the two values are different things, and the second no correction of the first."""
    earlier, later = older.stated, newer.stated
    if fact.type == "entity":
        _check_names(earlier, later, fact)
    else:
        _check_comparable(earlier, later, fact)
    if older.as_of and newer.as_of and newer.as_of.first <= older.as_of.last:
        raise Dropped("same_period")
    if fact.is_figure:
        both_dated = bool(older.as_of and newer.as_of)
        _check_step(earlier.size[0], later.size[0], fact, both_dated)


def _is_last_years_loss(older: Reading, newer: Reading) -> bool:
    if newer.stated.type != "amount" or not (older.as_of and newer.as_of):
        return False
    is_new_year = newer.as_of.first > older.as_of.last
    return is_new_year and newer.stated.size[0] == -older.stated.size[0]


def forged_edits(facts: Iterable[Sequence[Period[SavedT]]]) -> set[datetime]:
    """When last year's loss was passed off as this year's profit. No other sum of such an edit can be trusted."""
    times = set()
    for periods in facts:
        for earlier, later in pairwise(periods):
            if _is_last_years_loss(earlier.reading, later.reading):
                times.add(later.began)
    return times


def _corrects(older: Reading, newer: Reading) -> bool:
    if newer.stated.type != "amount" or newer.stated.unit != older.stated.unit:
        return False
    is_no_newer = bool(older.as_of and newer.as_of and newer.as_of.first <= older.as_of.last)
    first, second = older.stated.size[0], newer.stated.size[0]
    return is_no_newer and abs(second - first) > abs(second) * _GREATEST_UPDATE


def corrected_figures(periods: Sequence[Period[SavedT]]) -> set[datetime]:
    """When each sum appeared that the page later replaced with a far different one of no later date."""
    return {earlier.began for earlier, later in pairwise(periods) if _corrects(earlier.reading, later.reading)}


def _check_congress(older: Saved, newer: Saved, starts: list[Span]) -> None:
    for snapshot in (older, newer):
        seat_may_have_changed = congress_turns_over(snapshot.saved.date(), snapshot.question_date)
        if seat_may_have_changed:
            raise Dropped("term_dates")
    gives_the_day = any(start.first == start.last for start in starts)
    if gives_the_day:
        return
    edited_early = between_congresses(newer.saved.date())
    if edited_early or not congress_turns_over(older.question_date, newer.question_date):
        raise Dropped("term_dates")


def check_dates(older: Witness[SavedT], newer: Witness[SavedT], later_stay: Period[SavedT], fact: Fact) -> None:
    """The page's own dates must put the change after the earlier question and no later than the later one.

    `later_stay` is the later value's period: any of its revisions may say when that value began.
    """
    earlier_day = older.snapshot.question_date
    later_day = newer.snapshot.question_date
    if earlier_day >= newer.snapshot.saved.date():
        raise Dropped("too_close")
    earlier_start = older.reading.since
    if earlier_start and earlier_start.first > earlier_day:
        raise Dropped("term_dates")

    starts = [witness.reading.since for witness in later_stay.witnesses if witness.reading.since]
    if fact.office and earlier_start:
        # A start that the older revision gave too dates the whole career, not the new value.
        starts = [start for start in starts if start.first > earlier_start.last]
    both_dated = (earlier_start and starts) or (older.reading.as_of and newer.reading.as_of)
    if fact.needs_start and not both_dated:
        raise Dropped("undated_change")
    for start in starts:
        if start.last <= earlier_day or start.first > later_day:
            raise Dropped("term_dates")
    if fact.turnover:
        _check_congress(older.snapshot, newer.snapshot, starts)
