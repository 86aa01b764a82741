"""Joins what a command asks with what its folder already holds, so that it pays only for what it names."""

import logging
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from colldate_bench.engines.address import check_same_server
from colldate_bench.engines.protocol import Reply
from colldate_bench.engines.setup import differences
from colldate_bench.runs.folder import RUN, read_spec
from colldate_bench.runs.plan import Plan, PlanLine, make_plan
from colldate_bench.runs.reply_log import finished, has_paid_work
from colldate_bench.runs.spec import RunSpec
from colldate_builder.dataset import Dataset
from colldate_builder.errors import InputError, option

_logger = logging.getLogger(__name__)


def plan_of(spec: RunSpec, dataset: Dataset) -> Plan:
    return make_plan(dataset.splits, spec.studies, spec.tasks, spec.setup, spec.repeat, spec.shard, spec.protocol)


def spec_to_resume(folder: Path) -> RunSpec | None:
    """None where the folder holds nothing that a new command would have to keep."""
    return read_spec(folder) if (folder / RUN).is_file() and has_paid_work(folder) else None


def _check_same_run(stored: RunSpec, asked: RunSpec, folder: Path, same_model: bool) -> None:
    setup = replace(asked.setup, server=stored.setup.server)
    identity = replace(asked.identity, setup=setup)
    conflicts = [conflict.removeprefix("setup ") for conflict in differences(stored.identity, identity)]
    if stored.shard != asked.shard:
        conflicts.append(f"shard {stored.shard}, not {asked.shard}")
    if not conflicts:
        check_same_server(folder, stored.setup, stored.observed, asked.setup, same_model=same_model, is_resumed=True)
        return
    listed = "; ".join(conflicts)
    advice = f"Give another {option('out')}"
    if listed.startswith("weights") and "files-" not in listed:
        advice += f", or go on with the old weights by {option('revision')}"
    raise InputError(f"{folder} holds a run with {listed}. {advice}.")


def _unanswered(spec: RunSpec, dataset: Dataset, replies: Mapping[str, Reply]) -> list[PlanLine]:
    # The stored plan may be older than the settings, or damaged, so it is made again.
    entries = plan_of(spec, dataset).entries
    return [entry for entry in entries if not finished(replies.get(entry.key))]


def _without_tasks(spec: RunSpec, places: set[tuple[str, str]]) -> RunSpec:
    for study, split in sorted(places):
        _logger.info("leaving out the unfinished %s on %s. Its replies are kept for when you ask for it.", study, split)
    kept = [task for task in spec.tasks if (task.study, task.split) not in places]
    return replace(spec, tasks=tuple(kept))


def joined_with_stored(
    asked: RunSpec, folder: Path, dataset: Dataset, replies: Mapping[str, Reply], same_model: bool
) -> RunSpec:
    """A folder keeps the studies and splits that it finished, and gains the new ones. A new limit replaces the old."""
    stored = spec_to_resume(folder)
    if stored is None:
        return asked
    # The protocol is not the user's choice: a folder goes on under the one that it began with.
    asked = asked.under_protocol(stored.protocol)
    _check_same_run(stored, asked, folder, same_model)
    tasks = {(task.study, task.split): task for task in stored.tasks + asked.tasks}
    spec = replace(
        stored,
        setup=replace(stored.setup, server=asked.setup.server),
        studies=stored.studies | asked.studies,
        tasks=tuple(tasks.values()),
        repeat=asked.repeat or stored.repeat,
        closed_book_hits=asked.closed_book_hits or stored.closed_book_hits,
    )
    # Finishing what this command does not name could cost hours or money.
    unnamed = tasks.keys() - {(task.study, task.split) for task in asked.tasks}
    if unnamed:
        unanswered = _unanswered(spec, dataset, replies)
        unfinished = {(entry.study, entry.split) for entry in unanswered if not entry.repeat_of}
        spec = _without_tasks(spec, unnamed & unfinished)
    if spec.repeat and not asked.repeat:
        unanswered = _unanswered(spec, dataset, replies)
        if any(entry.repeat_of for entry in unanswered):
            repeat = option("repeat")
            _logger.info("leaving out the earlier %s, which would need new requests. Give it again to keep it.", repeat)
            spec = replace(spec, repeat=0)
    return spec
