"""Which runs, splits, pages and seeds a table shows."""

from collections.abc import Callable
from typing import NamedTuple

from colldate_bench.report.paper.scored_runs import ScoredTask
from colldate_bench.scoring.scores import ScoreTable
from colldate_bench.studies.records import COHORTS
from colldate_builder.dataset.editions import UNOFFICIAL
from colldate_builder.item import ENGLISH, FICTIONAL, PAIRED, Item
from colldate_builder.matching import match

Parts = dict[str, ScoreTable]


class View(NamedTuple):
    """`takes` says in words which tasks `accepts` lets in.

    Where only parts of a task's scores are shown, `parts` gives them by their row's label.
    """

    takes: str
    accepts: Callable[[ScoredTask], bool]
    parts: Callable[[ScoredTask], Parts] | None = None


def _is_on_real_pages(task: ScoredTask) -> bool:
    """The paper gives fictional records and English dates tables of their own."""
    return task.table.split not in (FICTIONAL, ENGLISH)


def _samples_or_thinks(task: ScoredTask) -> bool:
    decoding = task.source.setup.decoding
    return bool(decoding.thinking or decoding.temperature) and _is_on_real_pages(task)


def _shows_its_answers(item: Item) -> bool:
    in_older = match(item.older.raw, item.later_aliases, item.earlier_aliases, item.language)
    in_newer = match(item.newer.raw, item.later_aliases, item.earlier_aliases, item.language)
    return in_older.earlier_mention and in_newer.later_mention


def _pages_that_show_their_answers(task: ScoredTask) -> Parts:
    ids = {item.id for item in task.table.items if _shows_its_answers(item)}
    return {"": task.table.on_pages(ids)} if ids else {}


def on_splits(*splits: str) -> View:
    return View(f"runs on {' or '.join(splits)}", lambda task: task.table.split in splits)


ANY_RUN = View("runs with pages for its contrasts", lambda task: True)
REAL_PAGES = View(f"runs on splits other than {FICTIONAL} and {ENGLISH}", _is_on_real_pages)
FURTHER_COHORTS = View(
    "runs on a dataset or a split beyond the paper's two cohorts",
    lambda task: task.source.run.spec.dataset.edition == UNOFFICIAL or task.table.split not in COHORTS,
)
SAMPLED_OR_THINKING = View("sampled and thinking runs on real pages", _samples_or_thinks)
FICTIONAL_WITH_EFFORT = View(
    f"runs with a reasoning effort on {FICTIONAL}",
    lambda task: bool(task.source.setup.decoding.effort) and task.table.split == FICTIONAL,
)
EACH_SEED = View(
    "runs with several seeds on real pages",
    lambda task: len(task.source.setup.seeds) > 1 and _is_on_real_pages(task),
    parts=lambda task: task.table.by_seed(task.source.setup.seeds),
)
SHOWN_ANSWERS = on_splits(PAIRED)._replace(parts=_pages_that_show_their_answers)
# `thinking_against_sampled` finds these pairs.
BOTH_MODES = ANY_RUN._replace(takes="pairs of a sampled and a thinking run of one model on the same pages")
