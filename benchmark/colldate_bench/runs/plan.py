"""Lists every request of a run before any is sent."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from colldate_bench.engines.protocol import FORMAT, Decoding, Request, new_request
from colldate_bench.engines.setup import Setup
from colldate_bench.studies.builtin import for_split
from colldate_bench.studies.prompts import render
from colldate_bench.studies.records import FIXED_SUBSET, Study, selects
from colldate_builder.item import DISJOINT, Item, Splits, spread
from colldate_builder.support.draws import shuffle_key


class Task(msgspec.Struct, frozen=True):
    study: str
    split: str
    limit: int | None = None


class Shard(msgspec.Struct, frozen=True):
    """Number `index`, from 1, of `count`."""

    index: int
    count: int

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"

    def holds(self, item: Item) -> bool:
        return int.from_bytes(shuffle_key("shard", item.title)) % self.count == self.index - 1


class Entry(msgspec.Struct, frozen=True, gc=False):
    """One line of plan.jsonl: where the reply to the request `key` counts."""

    study: str
    split: str
    item: str
    condition: str
    newer_first: bool
    labeling: int
    seed: int
    key: str
    repeat_of: str | None = None
    format: int = FORMAT


class Plan(NamedTuple):
    """`items` is keyed by split and id. `requests` holds each distinct request once, a page's requests together."""

    items: dict[tuple[str, str], Item]
    entries: list[Entry]
    requests: dict[str, Request]


def pages_of(splits: Splits, split: str) -> list[Item]:
    """In the order that `--limit` takes them. The fixed subset leads, so that small runs share their pages."""
    items = splits.get(DISJOINT if split == FIXED_SUBSET else split, ())
    fixed = spread(item for item in items if item.fixed_subset)
    return fixed if split == FIXED_SUBSET else fixed + spread(item for item in items if not item.fixed_subset)


def _ask_about(item: Item, study: Study, split: str, setup: Setup) -> Iterator[tuple[Entry, Request]]:
    for name, condition in study.conditions.items():
        for newer_first, labeling in product(condition.orders, condition.labelings):
            prompt = render(item, condition, newer_first, labeling)
            for seed in setup.seeds:
                if condition.task == "likelihood":  # Nothing is generated, so decoding and seeds play no part.
                    answer = (item.later_answer, item.earlier_answer)[labeling]
                    request = new_request(prompt, setup.clock, Decoding(), continuation=answer)
                else:
                    request = new_request(prompt, setup.clock, setup.decoding, seed)
                yield Entry(study.name, split, item.id, name, newer_first, labeling, seed, request.key), request


def _repeats(asked: Iterable[tuple[Entry, Request]], number: int) -> Iterator[tuple[Entry, Request]]:
    generating = {request.key: (entry, request) for entry, request in asked if request.continuation is None}
    for key in sorted(generating)[:number]:  # Keys are hashes, so the lowest are a fair sample.
        entry, first = generating[key]
        again = new_request(first.prompt, first.clock, first.decoding, first.seed, repeat=1)
        yield replace(entry, key=again.key, repeat_of=key), again


def make_plan(
    splits: Splits,
    studies: Mapping[str, Study],
    tasks: Sequence[Task],
    setup: Setup,
    repeat: int = 0,
    shard: Shard | None = None,
) -> Plan:
    items: dict[tuple[str, str], Item] = {}
    by_page: dict[str, list[tuple[Entry, Request]]] = {}
    for task in tasks:
        study = for_split(studies[task.study], task.split)
        for item in [item for item in pages_of(splits, task.split) if selects(study.pages, item)][: task.limit]:
            items[task.split, item.id] = item
            by_page.setdefault(item.title, []).extend(_ask_about(item, study, task.split, setup))
    asked = [pair for pairs in by_page.values() for pair in pairs]
    asked += list(_repeats(asked, repeat)) if repeat else []
    if shard:
        items = {place: item for place, item in items.items() if shard.holds(item)}
        asked = [(entry, request) for entry, request in asked if (entry.split, entry.item) in items]
    return Plan(items, [entry for entry, _ in asked], {request.key: request for _, request in asked})
