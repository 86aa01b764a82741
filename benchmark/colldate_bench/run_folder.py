"""A run on disk: what was asked, the items, the plan and the replies. Everything else derives from these."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from colldate_bench.exchange import FORMAT, Reply
from colldate_bench.model_setup import Observed, Setup
from colldate_bench.plan import Entry, Shard, Task
from colldate_bench.reply_log import as_lines, finished, read_replies, read_rows
from colldate_bench.study import Study
from colldate_builder.errors import InputError
from colldate_builder.files import pretty_json, read_stored, write_atomically
from colldate_builder.item import Item

RUN, ITEMS, PLAN, RESULTS, REPORT = "run.json", "items.jsonl", "plan.jsonl", "results.json", "report.html"


class DatasetId(msgspec.Struct, frozen=True):
    edition: str
    hash: str


class Identity(msgspec.Struct, frozen=True):
    """What must agree before two sets of replies may share a folder."""

    protocol: int
    setup: Setup
    dataset: DatasetId


class RunSpec(Identity, frozen=True, kw_only=True):
    """run.json. `closed_book_hits` holds, by split and id, the closed-book results taken from another run."""

    format: int = FORMAT
    colldate: str
    studies: dict[str, Study]
    tasks: tuple[Task, ...]
    repeat: int = 0
    shard: Shard | None = None
    closed_book_hits: dict[str, dict[str, bool]] = {}
    observed: Observed = msgspec.field(default_factory=Observed)

    @property
    def identity(self) -> Identity:
        return Identity(self.protocol, self.setup, self.dataset)


class _ItemRow(msgspec.Struct):
    split: str
    item: Item
    format: int = FORMAT


class Run(NamedTuple):
    spec: RunSpec
    items: dict[tuple[str, str], Item]
    entries: list[Entry]
    replies: dict[str, Reply]

    @property
    def missing(self) -> set[str]:
        return {entry.key for entry in self.entries if not finished(self.replies.get(entry.key))}


def read_spec(folder: Path) -> RunSpec:
    if not (folder / RUN).is_file():
        raise InputError(f"{folder} is not a run folder: it has no {RUN}.")
    return read_stored(folder / RUN, RunSpec, FORMAT)


def write_spec(folder: Path, spec: RunSpec) -> None:
    write_atomically(folder / RUN, pretty_json(spec))


def write_plan(folder: Path, run: Run) -> None:
    """run.json goes first: it marks the folder as a run, and the same command rewrites the rest from it."""
    write_spec(folder, run.spec)
    write_atomically(folder / ITEMS, as_lines(_ItemRow(split, item) for (split, _), item in run.items.items()))
    write_atomically(folder / PLAN, as_lines(run.entries))


def read_run(folder: Path) -> Run:
    spec = read_spec(folder)
    items = {(row.split, row.item.id): row.item for row in read_rows(folder / ITEMS, _ItemRow)}
    entries = list(read_rows(folder / PLAN, Entry))
    if any((entry.split, entry.item) not in items or entry.study not in spec.studies for entry in entries):
        raise InputError(f"{folder}: {PLAN} does not fit {ITEMS} and {RUN}. Run the command that made it again.")
    return Run(spec, items, entries, read_replies(folder))
