"""Which runs, splits, pages and seeds a table shows."""

from collections.abc import Callable
from typing import NamedTuple

from colldate_bench.report.paper.scored_runs import ScoredRun
from colldate_bench.scoring.scores import ScoreTable
from colldate_bench.studies.records import COHORTS
from colldate_builder.dataset.editions import UNOFFICIAL
from colldate_builder.item import ENGLISH, FICTIONAL, PAIRED, Item
from colldate_builder.matching import match

Parts = dict[str, ScoreTable]


def _whole(source: ScoredRun, table: ScoreTable) -> Parts:
    return {"": table}


class View(NamedTuple):
    """`takes` says in words which scores `accepts` lets in. `parts` gives those to show, by their row's label."""

    takes: str
    accepts: Callable[[ScoredRun, ScoreTable], bool]
    parts: Callable[[ScoredRun, ScoreTable], Parts] = _whole


def _is_on_real_pages(source: ScoredRun, table: ScoreTable) -> bool:
    """The paper gives fictional records and English dates tables of their own."""
    return table.split not in (FICTIONAL, ENGLISH)


def _is_on_a_further_cohort(source: ScoredRun, table: ScoreTable) -> bool:
    return source.run.spec.dataset.edition == UNOFFICIAL or table.split not in COHORTS


def _samples_or_thinks(source: ScoredRun, table: ScoreTable) -> bool:
    decoding = source.run.spec.setup.decoding
    return bool(decoding.thinking or decoding.temperature) and _is_on_real_pages(source, table)


def _is_fictional_with_effort(source: ScoredRun, table: ScoreTable) -> bool:
    return bool(source.run.spec.setup.decoding.effort) and table.split == FICTIONAL


def _has_several_seeds(source: ScoredRun, table: ScoreTable) -> bool:
    return len(source.run.spec.setup.seeds) > 1 and _is_on_real_pages(source, table)


def _each_seed(source: ScoredRun, table: ScoreTable) -> Parts:
    return table.by_seed(source.run.spec.setup.seeds)


def _shows_its_answers(item: Item) -> bool:
    in_older = match(item.older.raw, item.later_aliases, item.earlier_aliases, item.language)
    in_newer = match(item.newer.raw, item.later_aliases, item.earlier_aliases, item.language)
    return in_older.earlier_mention and in_newer.later_mention


def _pages_that_show_their_answers(source: ScoredRun, table: ScoreTable) -> Parts:
    ids = {item.id for item in table.items if _shows_its_answers(item)}
    return {"": table.on_pages(ids)} if ids else {}


def on_splits(*splits: str) -> View:
    return View(f"runs on {' or '.join(splits)}", lambda source, table: table.split in splits)


ANY_RUN = View("runs with pages for its contrasts", lambda source, table: True)
REAL_PAGES = View(f"runs on splits other than {FICTIONAL} and {ENGLISH}", _is_on_real_pages)
FURTHER_COHORTS = View("runs on a dataset or a split beyond the paper's two cohorts", _is_on_a_further_cohort)
SAMPLED_OR_THINKING = View("sampled and thinking runs on real pages", _samples_or_thinks)
FICTIONAL_WITH_EFFORT = View(f"runs with a reasoning effort on {FICTIONAL}", _is_fictional_with_effort)
EACH_SEED = View("runs with several seeds on real pages", _has_several_seeds, _each_seed)
SHOWN_ANSWERS = on_splits(PAIRED)._replace(parts=_pages_that_show_their_answers)
# `thinking_against_sampled` finds these pairs.
BOTH_MODES = ANY_RUN._replace(takes="pairs of a sampled and a thinking run of one model on the same pages")
