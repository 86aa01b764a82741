"""Checks a dataset against the protocol's rules, and its excerpts against a wiki. It changes nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import NamedTuple

from colldate_builder.cohorts import english_twin
from colldate_builder.dataset.conversations import training_problems
from colldate_builder.dataset.editions import UNOFFICIAL, edition_of
from colldate_builder.dataset.loading import Dataset, hash_problems
from colldate_builder.dataset.store import prompt_problems
from colldate_builder.funnel import Dropped
from colldate_builder.item import (
    DISJOINT,
    ENGLISH,
    FICTIONAL,
    FIXED_SUBSET_PAGES,
    PAIRED,
    Item,
    Revision,
    question_date,
)
from colldate_builder.matching import normalise
from colldate_builder.pairs.excerpts import Excerpt, check_excerpt, same_fields
from colldate_builder.sources.wiki import read_leads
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


def _answer_problems(item: Item) -> Iterator[str]:
    earlier = {normalise(alias, item.language) for alias in item.earlier_aliases}
    later = {normalise(alias, item.language) for alias in item.later_aliases}
    if item.earlier_answer not in item.earlier_aliases or item.later_answer not in item.later_aliases:
        yield "an answer is missing from its aliases"
    if "" in earlier | later:
        yield "an alias normalises to nothing"
    if shared := earlier & later:
        yield f"both answers have the alias {min(shared)!r}"


def _excerpt_problems(item: Item) -> Iterator[str]:
    sides = (
        ("older", item.older, item.earlier_aliases, item.later_aliases),
        ("newer", item.newer, item.later_aliases, item.earlier_aliases),
    )
    for name, revision, own, other in sides:
        excerpt = Excerpt(revision.raw, revision.plain)
        try:
            check_excerpt(excerpt, own, other, item.language)
            if item.style == "infobox" and not same_fields(_fields(revision), excerpt):
                yield f"{name} excerpt: the two displays are not the same whole fields, free of references and comments"
        except Dropped as dropped:
            yield f"{name} excerpt: {dropped.reason.replace('_', ' ')}"


def item_problems(item: Item) -> Iterator[str]:
    try:
        yield from _date_problems(item)
    except ValueError:
        yield "a date is not in ISO form"
    yield from _answer_problems(item)
    if not item.question.strip():
        yield "the question is empty"
    yield from _excerpt_problems(item)


def _repeated(values: Iterable[object]) -> dict[object, int]:
    return {value: count for value, count in Counter(values).items() if count > 1}


def _suits_split(item: Item, split: str) -> bool:
    return (
        (item.display == "raw") == (split == PAIRED)
        and (item.date_style == "english") == (split == ENGLISH)
        and item.fictional == (split == FICTIONAL)
    )


def _split_problems(split: str, items: Sequence[Item]) -> Iterator[str]:
    for column in ("id", "title"):
        for value, count in _repeated(getattr(item, column) for item in items).items():
            yield f"{split}: {value} occurs {count} times"
    for item in items:
        if not _suits_split(item, split):
            yield f"{split}: {item.title}: its display, date style or style belongs to another split"
        for problem in item_problems(item):
            yield f"{split}: {item.title}: {problem}"


def _wiki_items(dataset: Dataset) -> list[Item]:
    cohorts = dataset.splits.get(PAIRED, []) + dataset.splits.get(DISJOINT, [])
    return [item for item in cohorts if item.style == "infobox"]


def _cohort_problems(dataset: Dataset) -> Iterator[str]:
    for page, count in _repeated(item.page_id for item in _wiki_items(dataset)).items():
        yield f"page {page} has {count} items in the two cohorts"
    disjoint = dataset.splits.get(DISJOINT, [])
    fixed = [item for item in disjoint if item.fixed_subset]
    if len(fixed) != min(len(disjoint), FIXED_SUBSET_PAGES):
        yield f"the fixed subset has {len(fixed)} pages"
    twins = {english_twin(item) for item in fixed}
    if twins != set(dataset.splits.get(ENGLISH, [])):
        yield f"{ENGLISH} is not the fixed subset of {DISJOINT}"


def dataset_problems(dataset: Dataset) -> Iterator[str]:
    manifest = dataset.manifest
    yield from hash_problems(dataset)
    yield from prompt_problems(dataset)
    yield from training_problems(dataset)
    if manifest.edition not in (UNOFFICIAL, edition_of(manifest.hash)):
        yield f"it calls itself edition {manifest.edition}, but has another hash"
    for split, items in dataset.splits.items():
        yield from _split_problems(split, items)
    yield from _cohort_problems(dataset)


class WikiCheck(NamedTuple):
    """`recovered_id` is the id that the wiki gives a revision for which the dataset has none."""

    title: str
    timestamp: str
    recovered_id: int | None = None
    problem: str = ""


def _holds_excerpt(text: str, revision: Revision) -> bool:
    try:
        wanted = set(_fields(revision))
        return any(wanted.issubset(infobox.fields.values()) for infobox in infoboxes(text))
    except Dropped:
        return False


def _compare(wiki: WikiClient, title: str, revision: Revision) -> WikiCheck:
    second = revision.timestamp
    leads = read_leads(wiki, titles=title, redirects="1", rvstart=second, rvend=second, rvlimit="10")
    shown = [lead for lead in leads if lead.text]
    for lead in shown:
        if _holds_excerpt(lead.text, revision):
            recovered_id = lead.revision_id if revision.revision_id is None else None
            return WikiCheck(title, second, recovered_id)
    problem = "the excerpt is not in it" if shown else "the wiki lacks or hides it"
    return WikiCheck(title, second, problem=problem)


def compare_with_wiki(dataset: Dataset, wiki: WikiClient) -> Iterator[WikiCheck]:
    """Finds each revision by title and timestamp, which also works on a mirror that renumbered them."""
    for item in _wiki_items(dataset):
        yield _compare(wiki, item.title, item.older)
        yield _compare(wiki, item.title, item.newer)
