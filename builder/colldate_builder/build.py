"""Pages in, splits out."""

from collections.abc import Iterable
from datetime import date

import msgspec

from colldate_builder.cohorts import assign_splits, draw_pages
from colldate_builder.facts.catalogue import Catalogue
from colldate_builder.fictional import fictional_records
from colldate_builder.funnel import Funnel
from colldate_builder.item import FICTIONAL, Item
from colldate_builder.pairs.candidates import joined_candidates
from colldate_builder.pairs.exclusions import Exclusions, is_allowed
from colldate_builder.sources.page import Page, Window


class Recipe(msgspec.Struct, frozen=True):
    main_pages: int = 595
    disjoint_pages: int = 596
    fictional: int = 128
    seed: int = 0
    exclusions: Exclusions = {}


def draw_splits(found: Iterable[Item], acquired: date, recipe: Recipe, funnel: Funnel) -> dict[str, list[Item]]:
    """The four splits, less any that is empty: `datasets` cannot load a split without rows."""
    items = draw_pages(found, recipe.main_pages + recipe.disjoint_pages, recipe.seed, funnel)
    splits = assign_splits(items, recipe.main_pages, recipe.disjoint_pages, recipe.seed)
    splits[FICTIONAL] = list(fictional_records(recipe.fictional, recipe.seed, acquired))
    return {name: items for name, items in splits.items() if items}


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
    kept = (item for item, _ in found if is_allowed(item, recipe.exclusions, funnel))
    return draw_splits(kept, acquired, recipe, funnel)
