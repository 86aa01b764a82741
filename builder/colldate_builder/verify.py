"""Checks a dataset against the protocol's rules, and its excerpts against a wiki. It changes nothing."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime
from typing import Any, NamedTuple

from colldate_builder.cohorts import english_twin
from colldate_builder.dataset.editions import UNOFFICIAL, edition_of
from colldate_builder.dataset.loading import Dataset, hash_problems
from colldate_builder.funnel import Dropped
from colldate_builder.item import (
    DISJOINT,
    ENGLISH,
    FICTIONAL,
    FIXED_SUBSET_PAGES,
    PAIRED,
    SPLITS,
    Item,
    Revision,
    question_date,
)
from colldate_builder.matching import normalise
from colldate_builder.pairs.excerpts import Excerpt, check_excerpt, show
from colldate_builder.sources.wiki import LEAD_SECTION, text_of
from colldate_builder.sources.wiki_client import WikiClient
from colldate_builder.wikitext.infobox import Field, find_infobox, infoboxes


def _fields(revision: Revision) -> list[Field]:
    infobox = find_infobox(f"{{{{Infobox\n{revision.raw}\n}}}}")
    return list(infobox.fields.values()) if infobox else []


def _date_problems(item: Item) -> Iterator[str]:
    for revision, asked_on in ((item.older, item.earlier_date), (item.newer, item.later_date)):
        datetime.strptime(revision.timestamp, "%Y-%m-%dT%H:%M:%SZ")
        if asked_on != question_date(revision.timestamp).isoformat():
            yield f"{asked_on} is not the first 1st or 16th after its revision"
        if date.fromisoformat(revision.acquired).isoformat() < revision.timestamp[:10]:
            yield "a revision was acquired before it was saved"
    if item.earlier_date >= item.newer.timestamp[:10]:
        yield "the earlier question date is not before the newer revision's day"


def item_problems(item: Item) -> Iterator[str]:
    try:
        yield from _date_problems(item)
    except ValueError:
        yield "a date is not in ISO form"
    earlier, later = (set(map(normalise, aliases)) for aliases in (item.earlier_aliases, item.later_aliases))
    if item.earlier_answer not in item.earlier_aliases or item.later_answer not in item.later_aliases:
        yield "an answer is missing from its aliases"
    if "" in earlier | later:
        yield "an alias normalises to nothing"
    if shared := earlier & later:
        yield f"both answers have the alias {min(shared)!r}"
    if not item.question.strip():
        yield "the question is empty"
    sides = (
        ("older", item.older, item.earlier_aliases, item.later_aliases),
        ("newer", item.newer, item.later_aliases, item.earlier_aliases),
    )
    for name, revision, own, other in sides:
        excerpt = Excerpt(revision.raw, revision.plain)
        try:
            check_excerpt(excerpt, own, other)
            if not item.fictional and show(_fields(revision)) != excerpt:
                yield f"{name} excerpt: the two displays are not the same whole fields, free of references and comments"
        except Dropped as dropped:
            yield f"{name} excerpt: {dropped.reason.replace('_', ' ')}"


def dataset_problems(dataset: Dataset) -> Iterator[str]:
    yield from hash_problems(dataset)
    if dataset.manifest.edition not in (UNOFFICIAL, edition_of(dataset.manifest.hash)):
        yield f"it calls itself edition {dataset.manifest.edition}, but has another hash"
    splits = dataset.splits
    for name, items in splits.items():
        if name not in SPLITS:
            yield f"{name} is not a split of the protocol"
        for column in ("id", "title"):
            counts = Counter(getattr(item, column) for item in items)
            yield from (f"{name}: {value} occurs {count} times" for value, count in counts.items() if count > 1)
        expected = ("raw" if name == PAIRED else "plain", name == ENGLISH, name == FICTIONAL)
        for item in items:
            if (item.display, item.date_style == "english", item.fictional) != expected:
                yield f"{name}: {item.title}: its display, date style or style belongs to another split"
            yield from (f"{name}: {item.title}: {problem}" for problem in item_problems(item))
    disjoint = splits.get(DISJOINT, [])
    pages = Counter(item.page_id for item in splits.get(PAIRED, []) + disjoint)
    yield from (f"page {page} has {count} items in the two cohorts" for page, count in pages.items() if count > 1)
    fixed = [item for item in disjoint if item.fixed_subset]
    if len(fixed) != min(len(disjoint), FIXED_SUBSET_PAGES):
        yield f"the fixed subset has {len(fixed)} pages"
    if set(map(english_twin, fixed)) != set(splits.get(ENGLISH, [])):
        yield f"{ENGLISH} is not the fixed subset of {DISJOINT}"


class Comparison(NamedTuple):
    title: str
    timestamp: str
    revision_id: int | None
    recovered: bool
    problem: str | None


def _saved_at(wiki: WikiClient, title: str, timestamp: str) -> list[dict[str, Any]]:
    options = {"titles": title, "redirects": "1", "rvstart": timestamp, "rvend": timestamp, "rvlimit": "10"}
    pages = next(wiki.query(**LEAD_SECTION, **options)).body.get("pages", [])
    return [revision for page in pages for revision in page.get("revisions", [])]


def compare_with_wiki(dataset: Dataset, wiki: WikiClient) -> Iterator[Comparison]:
    """Finds each revision by title and timestamp, which also works on a mirror that renumbered them."""
    for item in dataset.splits.get(PAIRED, []) + dataset.splits.get(DISJOINT, []):
        for revision in (item.older, item.newer):
            saved = [found for found in _saved_at(wiki, item.title, revision.timestamp) if text_of(found)]
            try:
                wanted = set(_fields(revision))
                same = [f for f in saved if any(wanted <= set(box.fields.values()) for box in infoboxes(text_of(f)))]
            except Dropped:
                same = []
            problem = None if same else "the excerpt is not in it" if saved else "the wiki lacks or hides it"
            number = same[0]["revid"] if same else None
            yield Comparison(item.title, revision.timestamp, number, bool(same) and not revision.revision_id, problem)
