"""Pages in, splits out."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import date
from pathlib import Path

import msgspec

from colldate_builder.cohorts import CandidateStore, assign_splits
from colldate_builder.facts.catalogue import DATA, Catalogue
from colldate_builder.fictional import fictional_records
from colldate_builder.funnel import Funnel, Pair
from colldate_builder.item import FICTIONAL, Item
from colldate_builder.pairs.candidates import Candidate, candidates_in
from colldate_builder.pairs.snapshots import SnapshotStore
from colldate_builder.sources.page import Page, Window
from colldate_builder.support.files import read_toml

SHIPPED_EXCLUSIONS = DATA / "exclusions.toml"

logger = logging.getLogger(__name__)


class Exclusion(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Names one pair by its answers, so that a later change of the same fact is still found."""

    title: str
    predicate: str
    earlier: str
    later: str
    reason: str

    @property
    def pair(self) -> Pair:
        return self.title, self.predicate, self.earlier, self.later


class _ExclusionFile(msgspec.Struct, forbid_unknown_fields=True):
    exclude: tuple[Exclusion, ...] = ()


def read_exclusions(paths: Iterable[Path]) -> tuple[Exclusion, ...]:
    exclusions: list[Exclusion] = []
    for path in paths:
        exclusions += read_toml(path, _ExclusionFile).exclude
    return tuple(exclusions)


class Recipe(msgspec.Struct, frozen=True):
    main_pages: int = 595
    disjoint_pages: int = 596
    fictional: int = 128
    seed: int = 0
    exclusions: tuple[Exclusion, ...] = ()


def not_excluded(found: Iterable[Candidate], exclusions: Iterable[Exclusion], funnel: Funnel) -> Iterator[Candidate]:
    reasons = {exclusion.pair: exclusion.reason for exclusion in exclusions}
    for candidate in found:
        item = candidate.item
        pair = (item.title, item.predicate, item.earlier_answer, item.later_answer)
        if pair in reasons:
            funnel.excluded.add(pair)
            funnel.drop("pair", "excluded", item.title, item.predicate, reasons[pair])
        else:
            yield candidate


def warn_of_unused(exclusions: Iterable[Exclusion], funnel: Funnel) -> None:
    for exclusion in exclusions:
        if exclusion.pair not in funnel.excluded:
            logger.warning("no pair matches your exclusion of %r, %s, from %r to %r.", *exclusion.pair)


def draw_splits(found: Iterable[Candidate], acquired: date, recipe: Recipe, funnel: Funnel) -> dict[str, list[Item]]:
    """The four splits, less any that is empty: `datasets` cannot load a split without rows."""
    with closing(CandidateStore(recipe.seed)) as store:
        for candidate in found:
            store.add(candidate)
        items = store.draw(recipe.main_pages + recipe.disjoint_pages, funnel)
    splits = assign_splits(items, recipe.main_pages, recipe.disjoint_pages, recipe.seed)
    splits[FICTIONAL] = list(fictional_records(recipe.fictional, recipe.seed, acquired))
    return {name: items for name, items in splits.items() if items}


def joined_candidates(
    pages: Iterable[Page], catalogue: Catalogue, window: Window, funnel: Funnel
) -> Iterator[Candidate]:
    """Any later piece of a page may revert a change, so all pages are read before any is judged."""
    with closing(SnapshotStore(catalogue, funnel)) as store:
        for piece in pages:
            store.add(piece)
        for page in store.pages():
            yield from candidates_in(page, store.snapshots(page, window), catalogue, window, funnel)


def build_splits(
    pages: Iterable[Page],
    catalogue: Catalogue,
    window: Window,
    acquired: date,
    recipe: Recipe,
    funnel: Funnel,
) -> dict[str, list[Item]]:
    """The splits that these pages give. A page may come in several pieces, which are joined on its id."""
    found = joined_candidates(pages, catalogue, window, funnel)
    kept = not_excluded(found, recipe.exclusions, funnel)
    return draw_splits(kept, acquired, recipe, funnel)
