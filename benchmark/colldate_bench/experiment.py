"""The only place that joins the stages: it plans a run, opens or resumes its folder, asks, scores and writes."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from colldate_bench.engines.backends import LOCAL_ENGINES
from colldate_bench.engines.protocol import Engine, PromptTooLong
from colldate_bench.engines.setup import Setup
from colldate_bench.report.run_page import write_report
from colldate_bench.runs.asking import ask
from colldate_bench.runs.folder import RUN, Run, read_run, write_plan, write_spec
from colldate_bench.runs.merge import join_shards, write_merged
from colldate_bench.runs.plan import Plan, Shard, Task, pages_of
from colldate_bench.runs.reply_log import ReplyLog, locked
from colldate_bench.runs.resume import joined_with_stored, plan_of
from colldate_bench.runs.spec import DatasetId, RunSpec
from colldate_bench.scoring.results import Results, summarise
from colldate_bench.scoring.scores import score_run
from colldate_bench.studies.choosing import choose_studies
from colldate_bench.studies.prompts import PROTOCOL
from colldate_bench.studies.records import COHORTS, Study
from colldate_builder import __version__
from colldate_builder.dataset import Dataset
from colldate_builder.dataset.editions import edition_of
from colldate_builder.errors import InputError, unknown

_logger = logging.getLogger(__name__)


class Selection(NamedTuple):
    """What to ask. `studies` holds names, "all", or declarations."""

    studies: Sequence[str | Study] = ("swap",)
    splits: Sequence[str] = ()
    limit: int | None = None
    repeat: int = 0
    shard: Shard | None = None
    subset_from: Path | None = None


def _runnable_studies(selection: Selection, setup: Setup) -> Iterator[Study]:
    gives_likelihoods = setup.engine in (*LOCAL_ENGINES, "custom") and not setup.decoding.thinking
    for study in choose_studies(selection.studies).values():
        is_named = study.name in selection.studies or study in selection.studies
        if gives_likelihoods or not study.needs_likelihood:
            yield study
        elif is_named:
            raise InputError(f"The {study.name} study needs --engine vllm or transformers, with thinking off.")
        else:
            _logger.info("skipping %s, which needs a local engine with thinking off.", study.name)


def _tasks(studies: Sequence[Study], selection: Selection, dataset: Dataset) -> Iterator[Task]:
    available = [split for split in COHORTS if pages_of(dataset.splits, split)]
    for split in selection.splits:
        if split not in available:
            raise unknown("split", split, available)
    for study in studies:
        wanted = dict.fromkeys(selection.splits or study.splits)
        splits = [split for split in wanted if split in available]
        if not splits:
            _logger.info(
                "skipping %s: the dataset has no %s. Choose one with --split.", study.name, " or ".join(wanted)
            )
        for split in splits:
            yield Task(study.name, split, selection.limit)


def _closed_book_hits(folder: Path | None, dataset: DatasetId) -> dict[str, dict[str, bool]]:
    if folder is None:
        return {}
    run = read_run(folder)
    tables = [table for table in score_run(run) if table.study.name == "closed-book"]
    if not tables or run.missing or run.spec.dataset.hash != dataset.hash:
        raise InputError(
            f"--subset-from needs a finished closed-book run on the same dataset, and {folder} is not one."
        )
    return {table.split: table.closed_book_hits() for table in tables}


def new_spec(dataset: Dataset, selection: Selection, setup: Setup) -> RunSpec:
    studies = list(_runnable_studies(selection, setup))
    tasks = tuple(_tasks(studies, selection, dataset))
    if not tasks:
        raise InputError(f"Nothing to ask. The dataset has: {', '.join(dataset.splits)}.")
    source = DatasetId(edition_of(dataset.manifest.hash), dataset.manifest.hash)
    return RunSpec(
        PROTOCOL,
        setup,
        source,
        colldate=__version__,
        studies={study.name: study for study in studies},
        tasks=tasks,
        repeat=selection.repeat,
        shard=selection.shard,
        closed_book_hits=_closed_book_hits(selection.subset_from, source),
    )


def name_the_page(error: PromptTooLong, plan: Plan) -> InputError:
    entry = next(entry for entry in plan.entries if entry.key == error.key)
    title = plan.items[entry.split, entry.item].title
    return InputError(f"{title} ({entry.split}, {entry.condition}): {error}")


def score(run: Run) -> Results:
    return summarise(run, list(score_run(run)))


def run_experiment(
    asked: RunSpec, dataset: Dataset, folder: Path, open_engine: Callable[[], Engine], *, report: bool = True
) -> Results:
    """Without `report`, the folder gets neither results.json nor report.html."""
    with locked(folder, RUN):
        log = ReplyLog(folder)
        # A start that got no reply, say under a mistyped model, must not claim the folder.
        spec = joined_with_stored(asked, folder, dataset, log.replies) if log.replies else asked
        plan = plan_of(spec, dataset)
        run = Run(spec, plan.items, plan.entries, log.replies)
        write_plan(folder, run)
        try:
            ask(plan.requests.values(), log, open_engine, spec.observed, lambda: write_spec(folder, spec))
        except PromptTooLong as error:
            raise name_the_page(error, plan) from None
        return write_report(folder, run) if report else score(run)


def merge_shards(folders: Sequence[Path], out: Path) -> Results:
    merged = join_shards(folders)
    with locked(out, RUN):
        write_merged(out, merged)
        return write_report(out, merged)
