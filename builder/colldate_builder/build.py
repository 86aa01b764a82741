"""Pages in, splits out."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import date
from pathlib import Path

import msgspec

from colldate_builder.cohorts import Pool, assign_splits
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
    return tuple(exclusion for path in paths for exclusion in read_toml(path, _ExclusionFile).exclude)


class Recipe(msgspec.Struct, frozen=True):
    main_pages: int = 595
    disjoint_pages: int = 596
    fictional: int = 128
    seed: int = 0
    exclusions: tuple[Exclusion, ...] = ()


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
    excluded = {exclusion.pair: exclusion.reason for exclusion in recipe.exclusions}

    def found(pool: Pool) -> Iterator[Candidate]:
        for page in pages:
            if not pool.is_new(page.page_id):
                funnel.seen["page"] += 1
                funnel.drop("page", "repeated_page", page.title)
                continue
            for candidate in candidates(page, catalogue, window, funnel):
                item = candidate.item
                key = (item.title, item.predicate, item.earlier_answer, item.later_answer)
                if key in excluded:
                    funnel.excluded.add(key)
                    funnel.drop("pair", "excluded", item.title, item.predicate, excluded[key])
                else:
                    yield candidate

    with closing(Pool(recipe.seed)) as pool:
        for candidate in add_aliases(found(pool)):
            pool.add(candidate)
        items = pool.draw(recipe.main_pages + recipe.disjoint_pages, funnel)
    splits = assign_splits(items, recipe.main_pages, recipe.disjoint_pages, recipe.seed)
    splits[FICTIONAL] = list(fictional_records(recipe.fictional, recipe.seed, acquired))
    return {name: items for name, items in splits.items() if items}
