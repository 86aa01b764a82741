"""Lists every request of a run before any is sent."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from colldate_bench.engines.conversation import Conversation, Tool, ToolCall, Turn
from colldate_bench.engines.protocol import (
    PROTOCOL_1_CAP,
    Decoding,
    Request,
    conversation_request,
    new_request,
    variant_of,
)
from colldate_bench.engines.setup import Setup
from colldate_bench.runs.page_order import pages_of
from colldate_bench.studies.builtin import for_split
from colldate_bench.studies.distractors import DistractorPool
from colldate_bench.studies.prompts import PROTOCOL, Renderer, renderer
from colldate_bench.studies.records import FIXED_SUBSET, Condition, Study, selects
from colldate_builder.item import Cue, Item, Splits
from colldate_builder.support.draws import shuffle_key

PLAN_FORMAT = 1

_SEARCH = Tool("search", "Finds pages.", '{"type": "object", "properties": {"query": {"type": "string"}}}')
_CALL_ID = "call00001"  # Mistral takes nine letters and digits, and no other id.


class Task(msgspec.Struct, frozen=True, omit_defaults=True):
    """One study on one split. `since` and `cue` filter its pages, and `limit` then takes the first of them.

    `split_pages` is how many the study has there without either. Runs of protocol 1 did not record it.
    """

    study: str
    split: str
    limit: int | None = None
    since: str | None = None
    cue: Cue | None = None
    split_pages: int | None = None

    def _admits(self, item: Item) -> bool:
        is_recent = self.since is None or item.newer.timestamp[:10] >= self.since
        return is_recent and self.cue in (None, item.cue)

    def takes(self, study: Study, pages: Iterable[Item]) -> list[Item]:
        """Those of a split's pages that it asks about."""
        return [item for item in pages if selects(study.pages, item) and self._admits(item)][: self.limit]

    @property
    def filters(self) -> str:
        """In words, as in "changed since 2025-01-01 with the cue none". Empty where there are none."""
        since = self.since and f"changed since {self.since}"
        cue = self.cue and f"with the cue {self.cue}"
        return " ".join(filter(None, (since, cue)))


class Shard(msgspec.Struct, frozen=True):
    """Number `index`, from 1, of `count`."""

    index: int
    count: int

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"

    def holds(self, item: Item) -> bool:
        draw = int.from_bytes(shuffle_key("shard", item.title))
        return draw % self.count == self.index - 1


class PlanLine(msgspec.Struct, frozen=True, gc=False):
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
    format: int = PLAN_FORMAT


class Plan(NamedTuple):
    """`items` is keyed by split and id. `requests` holds each distinct request once, a page's requests together."""

    items: dict[tuple[str, str], Item]
    entries: list[PlanLine]
    requests: dict[str, Request]

    def page_of(self, key: str) -> str:
        """How a message names a request."""
        entry = next(entry for entry in self.entries if entry.key == key)
        return f"{self.items[entry.split, entry.item].title} ({entry.split}, {entry.condition})"


_Prompt = tuple[PlanLine, Request]


def split_names(splits: Splits) -> list[str]:
    """Those that have pages, the fixed subset among them."""
    return [name for name in (*splits, FIXED_SUBSET) if pages_of(splits, name)]


def _after_a_search(prompt: str, item: Item, system: str | None) -> Conversation:
    """The prompt's last line comes as the result of a search that the model has made."""
    question, _, result = prompt.rpartition("\n\n")
    call = ToolCall(_CALL_ID, _SEARCH.name, json.dumps({"query": item.title}, ensure_ascii=False))
    turns = [Turn("user", question), Turn("assistant", "", (call,)), Turn("tool", result, call_id=call.id)]
    if system is not None:
        turns.insert(0, Turn("system", system))
    return Conversation(tuple(turns), (_SEARCH,))


def _request(prompt: str, item: Item, condition: Condition, labeling: int, seed: int, setup: Setup) -> Request:
    if condition.wording.layout == "tool_result":
        return conversation_request(_after_a_search(prompt, item, setup.system), setup.clock, setup.decoding, seed)
    if condition.task != "likelihood":
        return new_request(prompt, setup.clock, setup.decoding, seed, system=setup.system)
    # Nothing is generated, so decoding and seeds play no part. The cap only keeps the keys of stored replies.
    unused = Decoding(max_tokens=PROTOCOL_1_CAP)
    answer = (item.later_answer, item.earlier_answer)[labeling]
    return new_request(prompt, setup.clock, unused, continuation=answer, system=setup.system)


def _prompts_of_page(
    item: Item, study: Study, split: str, setup: Setup, render: Renderer, pool: DistractorPool
) -> Iterator[_Prompt]:
    for name, condition in study.conditions.items():
        distractors = pool.draw(item, condition.distractors) if condition.distractors else ()
        for newer_first, labeling in condition.arrangements:
            prompt = render(item, condition, newer_first, labeling, distractors)
            for seed in setup.seeds:
                request = _request(prompt, item, condition, labeling, seed, setup)
                entry = PlanLine(study.name, split, item.id, name, newer_first, labeling, seed, request.key)
                yield entry, request


def _repeats(prompts: Iterable[_Prompt], number: int) -> Iterator[_Prompt]:
    generating = {request.key: (entry, request) for entry, request in prompts if request.continuation is None}
    for key in sorted(generating)[:number]:  # Keys are hashes, so the lowest are a fair sample.
        entry, first = generating[key]
        again = variant_of(first, first.decoding, repeat=1)
        yield replace(entry, key=again.key, repeat_of=key), again


def make_plan(
    splits: Splits,
    studies: Mapping[str, Study],
    tasks: Sequence[Task],
    setup: Setup,
    repeat: int = 0,
    shard: Shard | None = None,
    protocol: int = PROTOCOL,
) -> Plan:
    render = renderer(protocol, setup.prompt)
    items: dict[tuple[str, str], Item] = {}
    by_page: dict[str, list[_Prompt]] = defaultdict(list)
    for task in tasks:
        study = for_split(studies[task.study], task.split)
        pages = pages_of(splits, task.split, protocol)
        pool = DistractorPool(pages)
        for item in task.takes(study, pages):
            items[task.split, item.id] = item
            by_page[item.title] += _prompts_of_page(item, study, task.split, setup, render, pool)
    prompts = list(chain.from_iterable(by_page.values()))
    if repeat:
        prompts += list(_repeats(prompts, repeat))
    if shard:
        items = {place: item for place, item in items.items() if shard.holds(item)}
        prompts = [(entry, request) for entry, request in prompts if (entry.split, entry.item) in items]
    entries = [entry for entry, _ in prompts]
    requests = {request.key: request for _, request in prompts}
    return Plan(items, entries, requests)
