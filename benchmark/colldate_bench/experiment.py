"""Carries out a run: plans it, opens or resumes its folder, asks, and writes the results."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from colldate_bench.engines.protocol import Engine, PromptTooLong
from colldate_bench.engines.settings import LOCAL_ENGINES
from colldate_bench.engines.setup import Setup, differences
from colldate_bench.report.run_page import write_report
from colldate_bench.runs.asking import ask
from colldate_bench.runs.folder import RUN, Run, read_run, read_spec, write_plan, write_spec
from colldate_bench.runs.merge import join_shards, write_merged
from colldate_bench.runs.plan import Plan, Shard, Task, make_plan, pages_of
from colldate_bench.runs.reply_log import ReplyLog, locked
from colldate_bench.runs.spec import DatasetId, RunSpec
from colldate_bench.scoring.results import Results
from colldate_bench.scoring.scores import score_run
from colldate_bench.studies.builtin import STUDIES
from colldate_bench.studies.prompts import PROTOCOL
from colldate_bench.studies.records import COHORTS, Study
from colldate_builder import __version__
from colldate_builder.dataset.editions import edition_of
from colldate_builder.dataset.loading import Dataset
from colldate_builder.errors import InputError, unknown
from colldate_builder.support.command import notify


class Selection(NamedTuple):
    """What to ask. `studies` holds names, "all", or declarations."""

    studies: Sequence[str | Study] = ("swap",)
    splits: Sequence[str] = ()
    limit: int | None = None
    repeat: int = 0
    shard: Shard | None = None
    subset_from: Path | None = None


def _studies(selection: Selection, setup: Setup) -> Iterator[Study]:
    can_score = setup.engine in (*LOCAL_ENGINES, "custom") and not setup.decoding.thinking
    for wanted in selection.studies:
        if isinstance(wanted, str) and wanted not in (*STUDIES, "all"):
            raise unknown("study", wanted, (*STUDIES, "all"))
        for study in STUDIES.values() if wanted == "all" else [STUDIES[wanted] if isinstance(wanted, str) else wanted]:
            if can_score or not study.needs_likelihood:
                yield study
            elif wanted == "all":
                notify(f"note: skipping {study.name}, which needs a local engine with thinking off.")
            else:
                raise InputError(f"The {study.name} study needs --engine vllm or transformers, with thinking off.")


def _closed_book_hits(folder: Path, dataset: DatasetId) -> dict[str, dict[str, bool]]:
    run = read_run(folder)
    hits = {table.split: table.closed_book_hits() for table in score_run(run) if table.study.name == "closed-book"}
    if not hits or run.missing or run.spec.dataset.hash != dataset.hash:
        raise InputError(
            f"--subset-from needs a finished closed-book run on the same dataset, and {folder} is not one."
        )
    return hits


def new_spec(dataset: Dataset, selection: Selection, setup: Setup) -> RunSpec:
    available = [split for split in COHORTS if pages_of(dataset.splits, split)]
    for split in selection.splits:
        if split not in available:
            raise unknown("split", split, available)
    studies = {study.name: study for study in _studies(selection, setup)}
    tasks = []
    for study in studies.values():
        splits = [split for split in dict.fromkeys(selection.splits or study.splits) if split in available]
        tasks += [Task(study.name, split, selection.limit) for split in splits]
        if not splits:
            notify(
                f"note: skipping {study.name}: the dataset has no {' or '.join(study.splits)}. Choose one with --split."
            )
    if not tasks:
        raise InputError(f"Nothing to ask. The dataset has: {', '.join(available)}.")
    source = DatasetId(edition_of(dataset.manifest.hash), dataset.manifest.hash)
    return RunSpec(
        PROTOCOL,
        setup,
        source,
        colldate=__version__,
        studies=studies,
        tasks=tuple(tasks),
        repeat=selection.repeat,
        shard=selection.shard,
        closed_book_hits=_closed_book_hits(selection.subset_from, source) if selection.subset_from else {},
    )


def _unfinished(folder: Path) -> set[tuple[str, str]]:
    run = read_run(folder)
    missing = run.missing
    return {(entry.study, entry.split) for entry in run.entries if entry.key in missing}


def joined_with_stored(asked: RunSpec, folder: Path) -> RunSpec:
    """A folder keeps the studies and splits that it finished, and gains the new ones. A new limit replaces the old."""
    if not (folder / RUN).exists():
        return asked
    stored = read_spec(folder)
    conflicts = list(differences(stored.identity, asked.identity))
    if stored.shard != asked.shard:
        conflicts.append(f"shard {stored.shard}, not {asked.shard}")
    if conflicts:
        listed = "; ".join(conflict.removeprefix("setup ") for conflict in conflicts)
        pin = (
            ", or go on with the old weights by --revision"
            if listed.startswith("weights") and "files-" not in listed
            else ""
        )
        raise InputError(f"{folder} holds a run with {listed}. Give another --out{pin}.")
    tasks = {(task.study, task.split): task for task in stored.tasks + asked.tasks}
    # Finishing what this command does not name could cost hours or money.
    unnamed = tasks.keys() - {(task.study, task.split) for task in asked.tasks}
    for study, split in sorted(unnamed and unnamed & _unfinished(folder)):
        notify(f"note: leaving out the unfinished {study} on {split}. Its replies are kept for when you ask for it.")
        del tasks[study, split]
    return replace(
        stored,
        studies=stored.studies | asked.studies,
        tasks=tuple(tasks.values()),
        repeat=asked.repeat or stored.repeat,
        closed_book_hits=asked.closed_book_hits or stored.closed_book_hits,
    )


def plan_of(spec: RunSpec, dataset: Dataset) -> Plan:
    return make_plan(dataset.splits, spec.studies, spec.tasks, spec.setup, spec.repeat, spec.shard)


def name_the_page(error: PromptTooLong, plan: Plan) -> InputError:
    entry = next(entry for entry in plan.entries if entry.key == error.key)
    return InputError(f"{plan.items[entry.split, entry.item].title} ({entry.split}, {entry.condition}): {error}")


def run_experiment(asked: RunSpec, dataset: Dataset, folder: Path, open_engine: Callable[[], Engine]) -> Results:
    with locked(folder, RUN):
        log = ReplyLog(folder)
        # A start that got no reply, say under a mistyped model, must not claim the folder.
        spec = joined_with_stored(asked, folder) if log.replies else asked
        plan = plan_of(spec, dataset)
        run = Run(spec, plan.items, plan.entries, log.replies)
        write_plan(folder, run)
        try:
            ask(plan.requests.values(), log, open_engine, spec.observed, lambda: write_spec(folder, spec))
        except PromptTooLong as error:
            raise name_the_page(error, plan) from None
        return write_report(folder, run)


def merge_shards(folders: Sequence[Path], out: Path) -> Results:
    merged = join_shards(folders)
    with locked(out, RUN):
        write_merged(out, merged)
        return write_report(out, merged)
