"""Turns a page's history into at most one item for each fact that changed."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from functools import partial
from itertools import pairwise, product

import msgspec

from colldate_builder.facts.catalogue import Catalogue, Fact
from colldate_builder.facts.readings import Reading, read_facts
from colldate_builder.facts.values import aliases
from colldate_builder.funnel import Dropped, Funnel
from colldate_builder.item import Item, Revision
from colldate_builder.matching import normalise
from colldate_builder.pairs.excerpts import cut_excerpt
from colldate_builder.pairs.filters import check_dates, check_values
from colldate_builder.pairs.snapshots import snapshots
from colldate_builder.pairs.timeline import ABSENT, Stay, Timeline, Witness
from colldate_builder.sources.page import Page, Window

_WITNESSES_TRIED = 4


class Candidate(msgspec.Struct, frozen=True):
    """`targets` are the pages that the earlier and the later answer link to, where a wiki can give more aliases."""

    item: Item
    targets: tuple[str, str]


def unshared(earlier: tuple[str, ...], later: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    shared = set(map(normalise, earlier)) & set(map(normalise, later))
    if not earlier or not later or {normalise(earlier[0]), normalise(later[0])} & shared:
        raise Dropped("shared_alias")
    first, second = (tuple(alias for alias in names if normalise(alias) not in shared) for names in (earlier, later))
    return first, second


def _candidate(page: Page, predicate: str, fact: Fact, older: Witness, newer: Witness) -> Candidate:
    before, after = older.reading.value, newer.reading.value
    assert before and after
    earlier, later = unshared(aliases(before, fact.noun), aliases(after, fact.noun))
    revisions = []
    for (snapshot, reading), own, other in ((older, earlier, later), (newer, later, earlier)):
        excerpt = cut_excerpt(snapshot.infobox, reading.fields, own, other)
        revisions.append(
            Revision(snapshot.revision_id, snapshot.timestamp, snapshot.acquired, page.url(snapshot), *excerpt)
        )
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
        older=revisions[0],
        newer=revisions[1],
        value_type=fact.type,
    )
    return Candidate(item, (before.target, after.target) if fact.type == "entity" else ("", ""))


def _pair(page: Page, predicate: str, fact: Fact, earlier: Stay, later: Stay) -> Candidate:
    """The revisions nearest the change that pass every rule. The nearest pair's failure names the drop."""
    failures = []
    for older, newer in product(earlier.witnesses[::-1][:_WITNESSES_TRIED], later.witnesses[:_WITNESSES_TRIED]):
        check_values(older.reading, newer.reading, fact)
        try:
            check_dates(older, newer, later, fact)
            return _candidate(page, predicate, fact, older, newer)
        except Dropped as dropped:
            failures.append(dropped)
    raise failures[0] if failures else Dropped("changed_before_question_date")


def _timelines(page: Page, catalogue: Catalogue, window: Window, funnel: Funnel) -> dict[str, Timeline]:
    def drop_value(predicate: str, reason: str, detail: str) -> None:
        funnel.drop("value", reason, page.title, predicate, detail)

    timelines: dict[str, Timeline] = {}
    readings: dict[str, Reading] = {}
    last_read = None
    for snapshot in snapshots(page, catalogue, window, funnel):
        if last_read != (snapshot.infobox, snapshot.question_date):
            last_read, readings = (snapshot.infobox, snapshot.question_date), {}
            for family in catalogue.by_template[snapshot.infobox.template]:
                readings |= read_facts(snapshot.infobox, family, snapshot.question_date)
        for predicate in readings:
            if predicate not in timelines:
                timelines[predicate] = Timeline(partial(drop_value, predicate))
        for predicate, timeline in timelines.items():
            timeline.add(snapshot, readings.get(predicate, ABSENT))
    return timelines


def candidates(page: Page, catalogue: Catalogue, window: Window, funnel: Funnel) -> Iterator[Candidate]:
    """For each fact, the latest change that passes every rule."""
    funnel.seen["page"] += 1
    timelines = _timelines(page, catalogue, window, funnel)
    any_found = False
    for predicate, timeline in timelines.items():
        stays = timeline.lasting_values(datetime.combine(window.until + timedelta(1), time()))
        funnel.seen["value"] += timeline.values_seen
        found = False
        for earlier, later in reversed(list(pairwise(stays))):
            funnel.seen["pair"] += 1
            try:
                if found:
                    raise Dropped("later_change_taken")
                yield _pair(page, predicate, catalogue.facts[predicate], earlier, later)
                found = any_found = True
            except Dropped as dropped:
                answers = " -> ".join(stay.reading.value.answer for stay in (earlier, later) if stay.reading.value)
                funnel.drop("pair", dropped.reason, page.title, predicate, answers)
    if not any_found:
        funnel.drop("page", "no_usable_change" if timelines else "no_catalogued_fact", page.title)
