"""Pages in, splits out."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import date
from pathlib import Path

import msgspec

from colldate_builder.cohorts import CandidateStore, assign_splits
from colldate_builder.facts.catalogue import DATA, Catalogue
from colldate_builder.fictional import fictional_records
from colldate_builder.funnel import Funnel, Pair
from colldate_builder.item import FICTIONAL, Item
from colldate_builder.pairs.candidates import Candidate, candidates
from colldate_builder.sources.page import Page, Window
from colldate_builder.support.files import read_toml

SHIPPED_EXCLUSIONS = DATA / "exclusions.toml"

Stage = Callable[[Iterable[Candidate]], Iterable[Candidate]]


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


def _not_excluded(found: Iterable[Candidate], exclusions: Iterable[Exclusion], funnel: Funnel) -> Iterator[Candidate]:
    reasons = {exclusion.pair: exclusion.reason for exclusion in exclusions}
    for candidate in found:
        item = candidate.item
        pair = (item.title, item.predicate, item.earlier_answer, item.later_answer)
        if pair in reasons:
            funnel.excluded.add(pair)
            funnel.drop("pair", "excluded", item.title, item.predicate, reasons[pair])
        else:
            yield candidate


def build_splits(
    pages: Iterable[Page],
    catalogue: Catalogue,
    window: Window,
    acquired: date,
    recipe: Recipe,
    funnel: Funnel,
    add_aliases: Stage = lambda found: found,
) -> dict[str, list[Item]]:
    """The four splits, less any that is empty: `datasets` cannot load a split without rows."""

    def all_candidates(store: CandidateStore) -> Iterator[Candidate]:
        for page in pages:
            if store.is_new(page.page_id):
                yield from candidates(page, catalogue, window, funnel)
            else:
                funnel.drop_page("repeated_page", page.title)

    with closing(CandidateStore(recipe.seed)) as store:
        kept = _not_excluded(all_candidates(store), recipe.exclusions, funnel)
        for candidate in add_aliases(kept):
            store.add(candidate)
        items = store.draw(recipe.main_pages + recipe.disjoint_pages, funnel)
    splits = assign_splits(items, recipe.main_pages, recipe.disjoint_pages, recipe.seed)
    splits[FICTIONAL] = list(fictional_records(recipe.fictional, recipe.seed, acquired))
    return {name: items for name, items in splits.items() if items}
