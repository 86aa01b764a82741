"""What `colldate-build edition` does: it draws the latest edition again from its sources."""

from argparse import Namespace
from collections.abc import Iterator
from datetime import date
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
from colldate_builder.item import OPEN_RECORD, SPLITS, Splits
from colldate_builder.pairs.candidates import Candidate
from colldate_builder.records.building import record_candidates
from colldate_builder.records.drawing import draw_items
from colldate_builder.records.recipe import read_recipe
from colldate_builder.sources.dump import read_dumps
from colldate_builder.sources.git import find_commit
from colldate_builder.sources.page import Window
from colldate_builder.support.files import read_toml
from colldate_builder.support.terminal import progress

PLAN = DATA / "edition_plan.toml"


class _History(msgspec.Struct, forbid_unknown_fields=True):
    commit: str
    until: date


class _Plan(msgspec.Struct, forbid_unknown_fields=True):
    """`exclude` lists pairs of records; those of Wikipedia are in the shipped exclusions."""

    acquired: date
    record_pages: int
    histories: dict[str, _History]
    exclude: tuple[Exclusion, ...] = ()


def _paper_splits(sample: Path, acquired: date, funnel: Funnel) -> Splits:
    recipe = Recipe(exclusions=read_exclusions([SHIPPED_EXCLUSIONS]))
    with progress("Reading", sample.stat().st_size, counted=False) as advance:
        pages = read_dumps([sample], acquired.isoformat(), advance)
        return build_splits(pages, Catalogue(), Window(None, acquired), acquired, recipe, funnel)


def _record_candidates(clones: Path, plan: _Plan, funnel: Funnel) -> Iterator[Candidate]:
    for name, history in plan.histories.items():
        window = Window(None, history.until)
        yield from record_candidates(clones / name, history.commit, read_recipe(name), window, plan.acquired, funnel)


def edition(arguments: Namespace) -> None:
    check_replaceable(arguments.out, [*SPLITS, OPEN_RECORD])
    plan = read_toml(PLAN, _Plan)
    for name, history in plan.histories.items():  # A missing clone should not show only after minutes of work.
        find_commit(arguments.clones / name, history.commit)

    def make_splits(funnel: Funnel) -> Splits:
        splits = _paper_splits(arguments.sample, plan.acquired, funnel)
        found = not_excluded(_record_candidates(arguments.clones, plan, funnel), plan.exclude, funnel)
        return {**splits, OPEN_RECORD: draw_items(found, plan.record_pages, 0, funnel)}

    splits, _, funnel_files = build_with_funnel(make_splits)
    write_splits(arguments.out, splits, funnel_files, [read_recipe(name).credit for name in plan.histories])
    latest = latest_edition()
    if content_hash(splits) != editions()[latest].hash:
        raise ColldateError(f"{arguments.out} is not edition {latest}. Compare the splits' hashes in {MANIFEST}.")
