"""The only place that joins the stages: it plans a run, opens or resumes its folder, asks, scores and writes."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from colldate_bench.engines.backends import LOCAL_ENGINES
from colldate_bench.engines.protocol import PromptTooLong, Reply
from colldate_bench.engines.registry import Model
from colldate_bench.engines.setup import Setup
from colldate_bench.report.run_page import write_report
from colldate_bench.runs.asking import ask
from colldate_bench.runs.folder import RUN_FOLDER, Run, read_run, write_plan, write_spec
from colldate_bench.runs.merge import join_shards, write_merged
from colldate_bench.runs.page_order import pages_of
from colldate_bench.runs.plan import Plan, Shard, Task, split_names
from colldate_bench.runs.reply_log import ReplyLog
from colldate_bench.runs.resume import joined_with_stored, plan_of, spec_to_resume
from colldate_bench.runs.reuse import reusable
from colldate_bench.runs.spec import DatasetId, RunSpec
from colldate_bench.scoring.results import Results, summarise
from colldate_bench.scoring.scores import score_run
from colldate_bench.studies.choosing import ALL, choose_studies
from colldate_bench.studies.prompts import PROTOCOL
from colldate_bench.studies.records import COHORTS, Study, selects
from colldate_builder import __version__
from colldate_builder.dataset import Dataset, load_edition
from colldate_builder.dataset.editions import UNOFFICIAL, edition_of
from colldate_builder.errors import InputError, option, unknown
from colldate_builder.item import SPLITS, Cue
from colldate_builder.support.folders import claimed

_logger = logging.getLogger(__name__)


class Selection(NamedTuple):
    """What to ask. `studies` holds names, "all", or declarations."""

    studies: Sequence[str | Study] = ("swap",)
    splits: Sequence[str] = ()
    limit: int | None = None
    repeat: int = 0
    shard: Shard | None = None
    subset_from: Path | None = None
    since: date | None = None
    cue: Cue | None = None


def _obstacle(study: Study, setup: Setup) -> str | None:
    """Why the study cannot run under this setup."""
    gives_likelihoods = setup.engine in (*LOCAL_ENGINES, "custom") and not setup.decoding.thinking
    if study.needs_likelihood and not gives_likelihoods:
        return f"needs a local engine, such as {option('engine', 'transformers')}, with thinking off"
    if study.has_own_wording and setup.prompt is not None:
        return f"varies our wording, and so cannot run under {option('prompt')}"
    return None


def _runnable_studies(selection: Selection, setup: Setup) -> Iterator[Study]:
    for study in choose_studies(selection.studies).values():
        obstacle = _obstacle(study, setup)
        is_named = study.name in selection.studies or study in selection.studies
        if obstacle is None:
            yield study
        elif is_named:
            raise InputError(f"The {study.name} study {obstacle}.")
        else:
            _logger.info("skipping %s, which %s.", study.name, obstacle)


def _wanted_splits(study: Study, selection: Selection, dataset: Dataset) -> list[str]:
    is_users_dataset = edition_of(dataset.manifest.hash) == UNOFFICIAL
    if selection.splits:
        names = selection.splits
    elif is_users_dataset and study.splits == SPLITS:
        names = [ALL]
    else:
        names = study.splits
    splits: list[str] = []
    for name in names:
        splits += list(dataset.splits) if name == ALL else [name]
    return list(dict.fromkeys(splits))


def _splits_of(study: Study, selection: Selection, dataset: Dataset) -> Iterator[str]:
    available = split_names(dataset.splits)
    wanted = _wanted_splits(study, selection, dataset)
    for split in wanted:
        # A study's usual split may be missing from a user's dataset. Any other missing name is a mistake.
        may_be_missing = split in COHORTS and split not in selection.splits
        if split in available:
            yield split
        elif not may_be_missing:
            raise unknown("split", split, (*available, ALL))
    if not set(wanted) & set(available):
        missing = " or ".join(wanted)
        _logger.info("skipping %s: the dataset has no %s. Choose one with %s.", study.name, missing, option("split"))


def _tasks(studies: Sequence[Study], selection: Selection, dataset: Dataset) -> tuple[Task, ...]:
    """Those that have a page to ask."""
    since = selection.since.isoformat() if selection.since else None
    tasks = []
    gaps = []
    for study in studies:
        for split in _splits_of(study, selection, dataset):
            pages = [item for item in pages_of(dataset.splits, split) if selects(study.pages, item)]
            task = Task(study.name, split, selection.limit, since, selection.cue, len(pages))
            if task.takes(study, pages):
                tasks.append(task)
            else:
                gaps.append(f"{split} has no page for {study.name} {task.filters}".strip())
    if not tasks:
        why = "; ".join(gaps) or f"the dataset has {', '.join(dataset.splits)}"
        raise InputError(f"Nothing to ask: {why}.")
    for gap in gaps:
        _logger.info("%s.", gap)
    return tuple(tasks)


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
    tasks = _tasks(studies, selection, dataset)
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


def dataset_to_resume(folder: Path, default: Dataset) -> Dataset:
    """Where no dataset is named, a folder goes on with the edition that it began with."""
    if (spec := spec_to_resume(folder)) is None:
        return default
    stored = edition_of(spec.dataset.hash)
    latest = edition_of(default.manifest.hash)
    if stored in (latest, UNOFFICIAL):
        return default
    _logger.info(
        "%s goes on with edition %s. For edition %s, give another %s, and this folder as %s.",
        folder,
        stored,
        latest,
        option("out"),
        option("reuse"),
    )
    return load_edition(stored)


def name_the_page(error: PromptTooLong, plan: Plan) -> InputError:
    return InputError(f"{plan.page_of(error.key)}: {error}")


def results_of(run: Run) -> Results:
    return summarise(run, list(score_run(run)))


class Experiment(NamedTuple):
    """What a command asks of a model. `reuse` names the runs and entries whose replies it may take over."""

    asked: RunSpec
    dataset: Dataset
    model: Model
    reuse: Sequence[Path]

    def plan(self, folder: Path, saved: Mapping[str, Reply]) -> tuple[RunSpec, Plan, dict[str, Reply]]:
        """The run that the folder would then hold, its plan, and the reused replies. It writes nothing."""
        spec = joined_with_stored(self.asked, folder, self.dataset, saved, self.model.has_moved)
        plan = plan_of(spec, self.dataset)
        reused = reusable(self.reuse, spec, plan.requests, saved, self.model.has_moved)
        return replace(spec, observed=reused.observed), plan, reused.replies

    def run(self, folder: Path, report: bool = True) -> Results:
        """Without `report`, the folder gets neither results.json nor report.html."""
        with claimed(folder, RUN_FOLDER):
            log = ReplyLog(folder)
            spec, plan, reused = self.plan(folder, log.replies)
            run = Run(spec, plan.items, plan.entries, log.replies)
            write_plan(folder, run)
            if self.reuse:
                _logger.info("reusing %s of %s replies.", f"{len(reused):,}", f"{len(plan.requests):,}")
                with log:
                    for reply in reused.values():
                        log.append(reply)
            save_spec = partial(write_spec, folder, spec)
            try:
                ask(plan.requests.values(), log, self.model.open, spec.observed, save_spec, plan.page_of)
            except PromptTooLong as error:
                raise name_the_page(error, plan) from None
            return write_report(folder, run) if report else results_of(run)


def merge_shards(folders: Sequence[Path], out: Path, same_model: bool) -> Results:
    merged = join_shards(folders, same_model)
    with claimed(out, RUN_FOLDER):
        write_merged(out, merged)
        return write_report(out, merged)
