"""Turns a page's history into at most one item for each fact that changed."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from functools import partial
from itertools import pairwise, product

import msgspec

from colldate_builder.facts.aliases import aliases
from colldate_builder.facts.catalogue import Catalogue, Fact
from colldate_builder.facts.readings import Reading, read_facts
from colldate_builder.funnel import Dropped, Funnel
from colldate_builder.item import Item, Revision
from colldate_builder.matching import normalise
from colldate_builder.pairs.excerpts import cut_excerpt
from colldate_builder.pairs.filters import check_dates, check_values
from colldate_builder.pairs.snapshots import snapshots
from colldate_builder.pairs.timeline import ABSENT, Period, Snapshot, Timeline, Witness
from colldate_builder.sources.page import Page, Window

_REVISIONS_TRIED = 4  # On each side of a change.


class Candidate(msgspec.Struct, frozen=True):
    """`targets` are the pages that the earlier and the later answer link to, where a wiki can give more aliases."""

    item: Item
    targets: tuple[str, str]


def unshared(earlier: tuple[str, ...], later: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Both lists of aliases, less those that they share. An answer itself must not be shared."""
    if not earlier or not later:
        raise Dropped("shared_alias")
    shared = set(map(normalise, earlier)) & set(map(normalise, later))
    if normalise(earlier[0]) in shared or normalise(later[0]) in shared:
        raise Dropped("shared_alias")
    only_earlier = tuple(alias for alias in earlier if normalise(alias) not in shared)
    only_later = tuple(alias for alias in later if normalise(alias) not in shared)
    return only_earlier, only_later


def _revision(page: Page, witness: Witness[Snapshot], own: tuple[str, ...], other: tuple[str, ...]) -> Revision:
    snapshot = witness.snapshot
    excerpt = cut_excerpt(snapshot.infobox, witness.reading.fields, own, other)
    return Revision(
        revision_id=snapshot.revision_id,
        timestamp=snapshot.timestamp,
        acquired=snapshot.acquired,
        url=page.url(snapshot),
        raw=excerpt.raw,
        plain=excerpt.plain,
    )


def _candidate(page: Page, predicate: str, fact: Fact, older: Witness[Snapshot], newer: Witness[Snapshot]) -> Candidate:
    before, after = older.reading.value, newer.reading.value
    assert before and after
    earlier, later = unshared(aliases(before, fact.noun), aliases(after, fact.noun))
    item = Item(
        id=f"page-{page.page_id}",
        title=page.title,
        page_id=page.page_id,
        predicate=predicate,
        question=fact.question.replace("{title}", page.title),
        earlier_date=older.snapshot.question_date.isoformat(),
        later_date=newer.snapshot.question_date.isoformat(),
        earlier_answer=earlier[0],
        later_answer=later[0],
        earlier_aliases=earlier,
        later_aliases=later,
        older=_revision(page, older, earlier, later),
        newer=_revision(page, newer, later, earlier),
        value_type=fact.type,
    )
    if fact.type == "entity":
        return Candidate(item, (before.target, after.target))
    return Candidate(item, ("", ""))


def _nearest_pair(
    page: Page, predicate: str, fact: Fact, earlier: Period[Snapshot], later: Period[Snapshot]
) -> Candidate:
    """The revisions nearest the change that pass every rule. The nearest pair's failure names the drop."""
    last_before = earlier.witnesses[::-1][:_REVISIONS_TRIED]
    first_after = later.witnesses[:_REVISIONS_TRIED]
    failures = []
    for older, newer in product(last_before, first_after):
        check_values(older.reading, newer.reading, fact)
        try:
            check_dates(older, newer, later, fact)
            return _candidate(page, predicate, fact, older, newer)
        except Dropped as dropped:
            failures.append(dropped)
    if failures:
        raise failures[0]
    raise Dropped("changed_before_question_date")


def _read_snapshot(snapshot: Snapshot, catalogue: Catalogue) -> dict[str, Reading]:
    readings: dict[str, Reading] = {}
    for family in catalogue.by_template[snapshot.infobox.template]:
        readings |= read_facts(snapshot.infobox, family, snapshot.question_date)
    return readings


def _timelines(page: Page, catalogue: Catalogue, window: Window, funnel: Funnel) -> dict[str, Timeline[Snapshot]]:
    def drop_value(predicate: str, reason: str, detail: str) -> None:
        funnel.drop("value", reason, page.title, predicate, detail)

    timelines: dict[str, Timeline[Snapshot]] = {}
    readings: dict[str, Reading] = {}
    last_read = None
    for snapshot in snapshots(page, catalogue, window, funnel):
        # Most edits leave the infobox alone.
        to_read = (snapshot.infobox, snapshot.question_date)
        if to_read != last_read:
            readings = _read_snapshot(snapshot, catalogue)
            last_read = to_read
        for predicate in readings:
            if predicate not in timelines:
                timelines[predicate] = Timeline(partial(drop_value, predicate))
        for predicate, timeline in timelines.items():
            timeline.add(snapshot, readings.get(predicate, ABSENT))
    return timelines


def _latest_change(
    page: Page, predicate: str, fact: Fact, periods: list[Period[Snapshot]], funnel: Funnel
) -> Candidate | None:
    """Every other change is counted in the funnel."""
    chosen = None
    for earlier, later in reversed(list(pairwise(periods))):
        funnel.seen["pair"] += 1
        try:
            if chosen:
                raise Dropped("later_change_taken")
            chosen = _nearest_pair(page, predicate, fact, earlier, later)
        except Dropped as dropped:
            before, after = earlier.reading.value, later.reading.value
            assert before and after
            funnel.drop("pair", dropped.reason, page.title, predicate, f"{before.answer} -> {after.answer}")
    return chosen


def candidates(page: Page, catalogue: Catalogue, window: Window, funnel: Funnel) -> Iterator[Candidate]:
    """For each fact, the latest change that passes every rule."""
    funnel.seen["page"] += 1
    timelines = _timelines(page, catalogue, window, funnel)
    if not timelines:
        funnel.drop("page", "no_catalogued_fact", page.title)
        return
    known_until = datetime.combine(window.until + timedelta(days=1), time())
    any_found = False
    for predicate, timeline in timelines.items():
        periods = timeline.lasting_values(known_until)
        funnel.seen["value"] += timeline.values_seen
        candidate = _latest_change(page, predicate, catalogue.facts[predicate], periods, funnel)
        if candidate:
            any_found = True
            yield candidate
    if not any_found:
        funnel.drop("page", "no_usable_change", page.title)
