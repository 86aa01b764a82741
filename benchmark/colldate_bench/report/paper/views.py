"""Which runs, splits, pages and seeds a table shows."""

import dataclasses

from colldate_bench.report.paper.sources import Source, on_pages
from colldate_bench.scoring.scores import ScoreTable
from colldate_bench.studies.records import COHORTS
from colldate_builder.dataset.editions import UNOFFICIAL
from colldate_builder.item import ENGLISH, FICTIONAL, PAIRED, Item
from colldate_builder.matching import match

Shown = list[tuple[str, ScoreTable]]


def _only_if(wanted: bool, table: ScoreTable) -> Shown:
    return [("", table)] if wanted else []


def real_pages(source: Source, table: ScoreTable) -> Shown:
    """The paper gives fictional records and English dates tables of their own."""
    return _only_if(table.split not in (FICTIONAL, ENGLISH), table)


def fictional_records(source: Source, table: ScoreTable) -> Shown:
    return _only_if(table.split == FICTIONAL, table)


def english_dates(source: Source, table: ScoreTable) -> Shown:
    return _only_if(table.split == ENGLISH, table)


def further_cohorts(source: Source, table: ScoreTable) -> Shown:
    own_dataset = source.run.spec.dataset.edition == UNOFFICIAL
    return _only_if(own_dataset or table.split not in COHORTS, table)


def sampled_or_thinking(source: Source, table: ScoreTable) -> Shown:
    decoding = source.run.spec.setup.decoding
    if decoding.thinking or decoding.temperature:
        return real_pages(source, table)
    return []


def fictional_with_effort(source: Source, table: ScoreTable) -> Shown:
    if source.run.spec.setup.decoding.effort:
        return fictional_records(source, table)
    return []


def each_seed(source: Source, table: ScoreTable) -> Shown:
    seeds = source.run.spec.setup.seeds
    if len(seeds) < 2 or not real_pages(source, table):
        return []
    shown = []
    for at, seed in enumerate(seeds):
        scores = {condition: values[:, [at]] for condition, values in table.scores.items()}
        shown.append((str(seed), dataclasses.replace(table, scores=scores)))
    return shown


def _shows_its_answers(item: Item) -> bool:
    in_older = match(item.older.raw, item.later_aliases, item.earlier_aliases)
    in_newer = match(item.newer.raw, item.later_aliases, item.earlier_aliases)
    return in_older.earlier_mention and in_newer.later_mention


def pages_that_show_their_answers(source: Source, table: ScoreTable) -> Shown:
    if table.split != PAIRED:
        return []
    ids = {item.id for item in table.items if _shows_its_answers(item)}
    return _only_if(bool(ids), on_pages(table, ids))
