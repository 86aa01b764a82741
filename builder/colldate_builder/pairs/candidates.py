"""Turns a page's history into at most one item for each fact that changed."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from colldate_builder.facts.aliases import aliases
from colldate_builder.facts.catalogue import Catalogue, Fact, Family
from colldate_builder.facts.readings import Reading, read_page_facts
from colldate_builder.funnel import Dropped, Funnel
from colldate_builder.item import Item, Revision, pair_item
from colldate_builder.matching import normalise
from colldate_builder.pairs.cues import cue_of
from colldate_builder.pairs.excerpts import cut_excerpt
from colldate_builder.pairs.filters import check_dates, check_values, corrected_figures, forged_edits
from colldate_builder.pairs.questions import question_about
from colldate_builder.pairs.rows import rows_of
from colldate_builder.pairs.short_names import with_short_names
from colldate_builder.pairs.snapshots import Snapshot, joined_histories
from colldate_builder.pairs.timeline import ABSENT, Period, Timeline, Witness, first_pair
from colldate_builder.sources.page import Page, Window

_SAFE_DISTANCE = timedelta(days=60)


class Candidate(NamedTuple):
    """`targets` are the pages that the earlier and the later answer link to, where a wiki can give more aliases."""

    item: Item
    targets: tuple[str, str] = ("", "")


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


class _Topic(NamedTuple):
    """One fact of one page. A value that appeared at one of the times in `forged` or `corrected` is no answer."""

    page: Page
    family: Family
    predicate: str
    forged: set[datetime]
    corrected: set[datetime]

    @property
    def fact(self) -> Fact:
        return self.family.facts[self.predicate]


def _revision(topic: _Topic, witness: Witness[Snapshot], own: tuple[str, ...], other: tuple[str, ...]) -> Revision:
    snapshot, reading = witness
    infobox = reading.infobox or snapshot.infobox
    rows = rows_of(infobox, topic.family, topic.fact, reading.fields)
    excerpt = cut_excerpt(infobox, reading.fields, own, other, rows)
    return Revision(
        revision_id=snapshot.revision_id,
        timestamp=snapshot.timestamp,
        acquired=snapshot.acquired,
        url=topic.page.url(snapshot.revision_id, snapshot.saved),
        raw=excerpt.raw,
        plain=excerpt.plain,
    )


def _candidate(
    topic: _Topic, later_stay: Period[Snapshot], older: Witness[Snapshot], newer: Witness[Snapshot]
) -> Candidate:
    page, fact = topic.page, topic.fact
    check_values(older.reading, newer.reading, fact)
    check_dates(older, newer, later_stay, fact)
    before, after = older.reading.stated, newer.reading.stated
    earlier, later = unshared(aliases(before, fact.noun), aliases(after, fact.noun))
    older_revision = _revision(topic, older, earlier, later)
    newer_revision = _revision(topic, newer, later, earlier)
    item = pair_item(
        revisions=(older_revision, newer_revision),
        aliases=(earlier, later),
        id=f"page-{page.page_id}",
        title=page.title,
        page_id=page.page_id,
        predicate=topic.predicate,
        question=question_about(newer.snapshot.subject, fact.question),
        value_type=fact.type,
        cue=cue_of(older_revision.plain, newer_revision.plain, fact.ordered, older.snapshot.saved.year),
    )
    if fact.person:
        item = with_short_names(item)
    if fact.type == "entity":
        return Candidate(item, (before.target, after.target))
    return Candidate(item)


def _safest_first(nearest_first: list[Witness[Snapshot]], far_end_is_safe: bool = True) -> list[Witness[Snapshot]]:
    """Pages lag behind the world and run ahead of it, so the revision next to a change is only the second choice."""
    nearest, *others = nearest_first
    inner = others if far_end_is_safe else others[:-1]
    safest = nearest
    for witness in inner:
        safest = witness
        if abs(witness.snapshot.saved - nearest.snapshot.saved) >= _SAFE_DISTANCE:
            break
    rest = [witness for witness in nearest_first if witness is not safest]
    return [safest, *rest]


def _best_pair(topic: _Topic, earlier: Period[Snapshot], later: Period[Snapshot]) -> Candidate:
    if topic.fact.type == "amount" and later.began in topic.forged:
        raise Dropped("forged_accounts")
    if later.began in topic.corrected:
        raise Dropped("corrected_later")
    if not earlier.witnesses or not later.witnesses:
        raise Dropped("changed_before_question_date")
    # A revision further off may lack the link or the year that shows the change to be none.
    check_values(earlier.witnesses[-1].reading, later.witnesses[0].reading, topic.fact)
    may_begin_early = topic.fact.announced and not earlier.opens_history
    before = _safest_first(earlier.witnesses[::-1], far_end_is_safe=not may_begin_early)
    # An appointment is announced ahead of time, but a figure is at its best when it is new.
    after = _safest_first(later.witnesses) if topic.fact.type == "entity" else later.witnesses
    return first_pair(before, after, partial(_candidate, topic, later))


def _timelines(
    page: Page, history: Iterable[Snapshot], catalogue: Catalogue, window: Window, funnel: Funnel
) -> dict[str, Timeline[Snapshot]]:
    timelines: dict[str, Timeline[Snapshot]] = {}
    readings: dict[str, Reading] = {}
    last_read = None
    for snapshot in history:
        # Most edits leave the infobox alone.
        to_read = (snapshot.infobox, snapshot.question_date)
        if to_read != last_read:
            readings = read_page_facts(snapshot.infobox, catalogue, snapshot.question_date)
            last_read = to_read
        for predicate in readings:
            if predicate not in timelines:
                timelines[predicate] = Timeline(page.title, predicate, window, funnel)
        for predicate, timeline in timelines.items():
            timeline.add(snapshot, readings.get(predicate, ABSENT))
    for timeline in timelines.values():
        timeline.end()
    return timelines


def _latest_changes(
    page: Page, timelines: dict[str, Timeline[Snapshot]], catalogue: Catalogue
) -> Iterator[Candidate | None]:
    forged = forged_edits(timeline.periods for timeline in timelines.values())
    for predicate, timeline in timelines.items():
        topic = _Topic(page, catalogue.family_of(predicate), predicate, forged, corrected_figures(timeline.periods))
        yield timeline.latest_change(partial(_best_pair, topic))


def joined_candidates(
    pages: Iterable[Page], catalogue: Catalogue, window: Window, funnel: Funnel
) -> Iterator[Candidate]:
    """For each fact, the latest change that passes every rule. The pieces of a page are joined on its id."""
    for page, history in joined_histories(pages, catalogue, window, funnel):
        if timelines := _timelines(page, history, catalogue, window, funnel):
            yield from funnel.changes_of_page(page.title, _latest_changes(page, timelines, catalogue))
        else:
            funnel.drop_page("no_catalogued_fact", page.title)
