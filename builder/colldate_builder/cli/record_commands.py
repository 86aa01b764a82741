"""What `colldate-build git` and `import` do."""

import logging
from argparse import Namespace
from contextlib import closing

from colldate_builder.cli.output import print_funnel, write_splits
from colldate_builder.cohorts import assign_splits
from colldate_builder.dataset.destination import check_replaceable
from colldate_builder.errors import ColldateError, InputError
from colldate_builder.funnel import Funnel
from colldate_builder.item import DISJOINT, ENGLISH, PAIRED, Item, Splits, today
from colldate_builder.pairs.exclusions import read_exclusions, warn_of_unused
from colldate_builder.records.building import history_items
from colldate_builder.records.drawing import draw_items
from colldate_builder.records.own_pairs import Refusal, import_rows
from colldate_builder.records.recipe import read_recipe
from colldate_builder.sources.page import checked_window
from colldate_builder.sources.pair_file import read_pair_file
from colldate_builder.support.languages import language_tag
from colldate_builder.support.text import printable

_log = logging.getLogger(__name__)


def _split_names(split: str) -> list[str]:
    return [DISJOINT, ENGLISH] if split == DISJOINT else [split]


def _as_splits(items: list[Item], split: str) -> Splits:
    """The paper's two cohorts come with their display, and the second with its fixed subset and English dates."""
    if split not in (PAIRED, DISJOINT):
        return {split: items}
    main_pages = len(items) if split == PAIRED else 0
    cohorts = assign_splits(items, main_pages, len(items) - main_pages, seed=0)
    return {name: cohorts[name] for name in _split_names(split)}


def git(arguments: Namespace) -> None:
    check_replaceable(arguments.out, _split_names(arguments.split))
    recipe = read_recipe(arguments.recipe)
    exclusions = read_exclusions(arguments.exclusions)
    acquired = arguments.acquired or today()
    window = checked_window(arguments.since, arguments.until, acquired)

    with closing(Funnel()) as funnel:
        found = history_items(arguments.clone, arguments.commit, recipe, window, acquired, funnel)
        items = draw_items(found, exclusions, arguments.pages, arguments.seed, funnel)
    print_funnel(funnel)
    warn_of_unused(exclusions, funnel)
    if not items:
        raise ColldateError(f"No record gave a usable change, so {arguments.out} was left as it is.")
    credits = [recipe.credit] if recipe.credit else []
    write_splits(arguments.out, _as_splits(items, arguments.split), funnel, credits)


def _list_refusals(refusals: list[Refusal]) -> None:
    for refusal in refusals:
        title = f" ({refusal.title[:80]})" if refusal.title else ""
        print(printable(f"Left out {refusal.place}{title}: {refusal.reason[:300]}."))


def import_pairs(arguments: Namespace) -> None:
    check_replaceable(arguments.out, _split_names(arguments.split))
    language = language_tag(arguments.language) if arguments.language else None
    rows, unused_columns = read_pair_file(arguments.file)
    if unused_columns:
        _log.info("these columns are not used: %s", ", ".join(unused_columns))
    items, refusals = import_rows(rows, arguments.acquired or today(), arguments.date_order, language)
    _list_refusals(refusals)
    summary = f"{len(refusals)} of {len(rows)} rows break the protocol"
    if not items or (refusals and arguments.strict):
        problem = summary if rows else "it has no rows"
        raise InputError(f"{arguments.file}: {problem}, so {arguments.out} was left as it is.")

    with closing(Funnel()) as funnel:
        funnel.seen["pair"] = len(rows)
        for refusal in refusals:
            funnel.drop("pair", refusal.rule, refusal.title, detail=f"{refusal.place}: {refusal.reason}")
    write_splits(arguments.out, _as_splits(items, arguments.split), funnel)
    if refusals:
        _log.warning("%s and were left out.", summary)
