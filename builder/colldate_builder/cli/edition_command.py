"""What `colldate-build edition` does: it draws the latest edition again from its sources."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from datetime import date
from itertools import chain
from pathlib import Path

import msgspec

from colldate_builder.build import Recipe, build_splits
from colldate_builder.cli.output import print_funnel, write_splits
from colldate_builder.dataset.destination import check_replaceable
from colldate_builder.dataset.editions import editions, latest_edition
from colldate_builder.dataset.loading import MANIFEST
from colldate_builder.errors import ColldateError
from colldate_builder.facts.catalogue import Catalogue
from colldate_builder.funnel import Funnel
from colldate_builder.item import PROSE_RECORD, SPLITS, Item, Splits
from colldate_builder.pairs.exclusions import SHIPPED_EXCLUSIONS, ExclusionFile, read_exclusions
from colldate_builder.records.building import history_items
from colldate_builder.records.drawing import draw_items
from colldate_builder.records.leads import lead_document
from colldate_builder.records.prose import Document
from colldate_builder.records.recipe import ProseRule, read_recipe
from colldate_builder.sources.dump import read_dumps
from colldate_builder.sources.git import find_commit
from colldate_builder.sources.page import Page, Window
from colldate_builder.support.files import DATA, read_toml
from colldate_builder.support.terminal import progress
from colldate_builder.training.configurations import checked_training

PLAN = DATA / "edition_plan.toml"


class _History(msgspec.Struct, forbid_unknown_fields=True):
    commit: str
    until: date


class _Draw(msgspec.Struct, forbid_unknown_fields=True):
    split: str
    histories: dict[str, _History]
    pages: int | None = None


class _Plan(ExclusionFile):
    """`exclude` lists pairs of records and sentences; those of infoboxes are in the shipped exclusions."""

    acquired: date
    draws: tuple[_Draw, ...]
    leads: ProseRule

    @property
    def histories(self) -> dict[str, _History]:
        return {name: history for draw in self.draws for name, history in draw.histories.items()}


def _pages(sample: Path, plan: _Plan, leads: list[Document], funnel: Funnel) -> Iterator[Page]:
    """Adds each page's lead to `leads` on the way, so that the sample is read once."""
    with progress("Reading", sample.stat().st_size, counted=False) as advance:
        for streamed in read_dumps([sample], plan.acquired.isoformat(), advance):
            page = streamed._replace(revisions=list(streamed.revisions))
            leads.append(lead_document(page, plan.leads, funnel))
            yield page


def _items_of(draw: _Draw, clones: Path, acquired: date, funnel: Funnel) -> Iterator[Item]:
    for name, history in draw.histories.items():
        window = Window(None, history.until)
        yield from history_items(clones / name, history.commit, read_recipe(name), window, acquired, funnel)


def _splits(sample: Path, clones: Path, plan: _Plan, funnel: Funnel) -> Splits:
    window = Window(None, plan.acquired)
    recipe = Recipe(exclusions=read_exclusions([SHIPPED_EXCLUSIONS]))
    leads: list[Document] = []
    splits = build_splits(_pages(sample, plan, leads, funnel), Catalogue(), window, plan.acquired, recipe, funnel)
    for draw in plan.draws:
        found = _items_of(draw, clones, plan.acquired, funnel)
        splits.setdefault(draw.split, []).extend(draw_items(found, plan.exclusions, draw.pages, 0, funnel))
    sentences = (item for lead in leads for item in lead.items(window, plan.acquired))
    splits.setdefault(PROSE_RECORD, []).extend(draw_items(sentences, plan.exclusions, None, 0, funnel))
    return {name: items for name, items in splits.items() if items}


def edition(arguments: Namespace) -> None:
    plan = read_toml(PLAN, _Plan)
    check_replaceable(arguments.out, [*SPLITS, PROSE_RECORD, *(draw.split for draw in plan.draws)])
    for name, history in plan.histories.items():  # A missing clone should not show only after minutes of work.
        find_commit(arguments.clones / name, history.commit)

    with closing(Funnel()) as funnel:
        splits = _splits(arguments.sample, arguments.clones, plan, funnel)
    print_funnel(funnel)
    credits = [read_recipe(name).credit for name in plan.histories]
    training = checked_training(chain(*splits.values()))
    manifest = write_splits(arguments.out, splits, funnel, credits, training.rows)
    latest = latest_edition()
    if manifest.hash != editions()[latest].hash:
        raise ColldateError(f"{arguments.out} is not edition {latest}. Compare the splits' hashes in {MANIFEST}.")
