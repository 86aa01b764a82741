"""What `colldate-build edition` does: it draws the latest edition again from its sources."""

from argparse import Namespace
from collections.abc import Iterator
from datetime import date
from itertools import chain
from pathlib import Path

import msgspec

from colldate_builder.build import SHIPPED_EXCLUSIONS, Exclusion, Recipe, build_splits, not_excluded, read_exclusions
from colldate_builder.cli.output import build_with_funnel, write_splits
from colldate_builder.dataset.destination import check_replaceable
from colldate_builder.dataset.editions import editions, latest_edition
from colldate_builder.dataset.loading import MANIFEST, content_hash
from colldate_builder.errors import ColldateError
from colldate_builder.facts.catalogue import DATA, Catalogue
from colldate_builder.funnel import Funnel
from colldate_builder.item import PROSE_RECORD, SPLITS, Item, Splits
from colldate_builder.pairs.candidates import Candidate
from colldate_builder.records.building import record_candidates
from colldate_builder.records.drawing import draw_items
from colldate_builder.records.leads import lead_candidates
from colldate_builder.records.recipe import ProseRule, read_recipe
from colldate_builder.sources.dump import read_dumps
from colldate_builder.sources.git import find_commit
from colldate_builder.sources.page import Page, Window
from colldate_builder.support.files import read_toml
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


class _Plan(msgspec.Struct, forbid_unknown_fields=True):
    """`exclude` lists pairs of records and sentences; those of infoboxes are in the shipped exclusions."""

    acquired: date
    draws: tuple[_Draw, ...]
    leads: ProseRule
    exclude: tuple[Exclusion, ...] = ()

    @property
    def histories(self) -> dict[str, _History]:
        return {name: history for draw in self.draws for name, history in draw.histories.items()}


def _pages(sample: Path, plan: _Plan) -> Iterator[Page]:
    with progress("Reading", sample.stat().st_size, counted=False) as advance:
        yield from read_dumps([sample], plan.acquired.isoformat(), advance)


def _paper_splits(sample: Path, plan: _Plan, funnel: Funnel) -> dict[str, list[Item]]:
    recipe = Recipe(exclusions=read_exclusions([SHIPPED_EXCLUSIONS]))
    return build_splits(_pages(sample, plan), Catalogue(), Window(None, plan.acquired), plan.acquired, recipe, funnel)


def _lead_items(sample: Path, plan: _Plan, funnel: Funnel) -> list[Item]:
    found = lead_candidates(_pages(sample, plan), plan.leads, Window(None, plan.acquired), plan.acquired, funnel)
    return draw_items(not_excluded(found, plan.exclude, funnel), None, 0, funnel)


def _drawn_items(clones: Path, draw: _Draw, plan: _Plan, funnel: Funnel) -> list[Item]:
    def candidates() -> Iterator[Candidate]:
        for name, history in draw.histories.items():
            window = Window(None, history.until)
            yield from record_candidates(
                clones / name, history.commit, read_recipe(name), window, plan.acquired, funnel
            )

    return draw_items(not_excluded(candidates(), plan.exclude, funnel), draw.pages, 0, funnel)


def edition(arguments: Namespace) -> None:
    plan = read_toml(PLAN, _Plan)
    check_replaceable(arguments.out, [*SPLITS, PROSE_RECORD, *(draw.split for draw in plan.draws)])
    for name, history in plan.histories.items():  # A missing clone should not show only after minutes of work.
        find_commit(arguments.clones / name, history.commit)

    def make_splits(funnel: Funnel) -> Splits:
        splits = _paper_splits(arguments.sample, plan, funnel)
        for draw in plan.draws:
            splits.setdefault(draw.split, []).extend(_drawn_items(arguments.clones, draw, plan, funnel))
        splits.setdefault(PROSE_RECORD, []).extend(_lead_items(arguments.sample, plan, funnel))
        return {name: items for name, items in splits.items() if items}

    splits, _, funnel_files = build_with_funnel(make_splits)
    credits = [read_recipe(name).credit for name in plan.histories]
    training = checked_training(chain(*splits.values()))
    write_splits(arguments.out, splits, funnel_files, credits, training.rows)
    latest = latest_edition()
    if content_hash(splits) != editions()[latest].hash:
        raise ColldateError(f"{arguments.out} is not edition {latest}. Compare the splits' hashes in {MANIFEST}.")
