"""A run on disk: what was asked, the items, the plan and the replies. Everything else derives from these."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import msgspec

from colldate_bench.engines.batch_journal import BATCHES
from colldate_bench.engines.protocol import Reply
from colldate_bench.runs.damage import plan_problems
from colldate_bench.runs.plan import PlanLine
from colldate_bench.runs.reply_log import RESPONSES, as_lines, finished, read_replies, read_rows
from colldate_bench.runs.spec import RUN_FORMAT, RunSpec
from colldate_bench.studies.prompts import check_protocol
from colldate_builder.errors import InputError
from colldate_builder.item import Item
from colldate_builder.support.files import pretty_json, read_stored, write_atomically
from colldate_builder.support.folders import FolderKind

RUN = "run.json"
ITEMS = "items.jsonl"
PLAN = "plan.jsonl"
RESULTS = "results.json"
REPORT = "report.html"
RUN_FOLDER = FolderKind(
    "run", RUN, ("protocol", "setup", "dataset"), (ITEMS, PLAN, RESPONSES, RESULTS, REPORT, BATCHES)
)

ITEMS_FORMAT = 1


class _ItemRow(msgspec.Struct):
    split: str
    item: Item
    format: int = ITEMS_FORMAT


class Run(NamedTuple):
    spec: RunSpec
    items: dict[tuple[str, str], Item]
    entries: list[PlanLine]
    replies: dict[str, Reply]

    @property
    def missing(self) -> set[str]:
        return {entry.key for entry in self.entries if not finished(self.replies.get(entry.key))}


def read_spec(folder: Path) -> RunSpec:
    if not (folder / RUN).is_file():
        raise InputError(f"{folder} is not a run folder: it has no {RUN}.")
    spec = read_stored(folder / RUN, RunSpec, RUN_FORMAT)
    check_protocol(spec.protocol, folder / RUN)
    return spec


def write_spec(folder: Path, spec: RunSpec) -> None:
    write_atomically(folder / RUN, pretty_json(spec))


def write_plan(folder: Path, run: Run) -> None:
    """run.json goes first: it marks the folder as a run, and the same command rewrites the rest from it."""
    write_spec(folder, run.spec)
    rows = [_ItemRow(split, item) for (split, _), item in run.items.items()]
    write_atomically(folder / ITEMS, as_lines(rows))
    write_atomically(folder / PLAN, as_lines(run.entries))


def read_run(folder: Path, shorten: Callable[[Reply], Reply] | None = None) -> Run:
    spec = read_spec(folder)
    items = {(row.split, row.item.id): row.item for row in read_rows(folder / ITEMS, _ItemRow)}
    entries = list(read_rows(folder / PLAN, PlanLine))
    if problem := next(plan_problems(spec, items, entries), None):
        raise InputError(
            f"{folder}: {PLAN} does not fit {ITEMS} and {RUN}: {problem}. "
            "Run the command that made it again; its replies are kept."
        )
    return Run(spec, items, entries, read_replies(folder, shorten))
