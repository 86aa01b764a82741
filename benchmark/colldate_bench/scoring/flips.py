"""Replies worth reading: those that the swap flipped, and those that only just missed."""

from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz import fuzz

from colldate_bench.engines.thinking import final_answer
from colldate_bench.runs.folder import Run
from colldate_bench.runs.plan import Entry
from colldate_bench.runs.reply_log import finished
from colldate_bench.studies.builtin import NEWER, OLDER
from colldate_builder.item import Item
from colldate_builder.matching import match, normalise

_NEAR = 85  # rapidfuzz ratio


class Flip(NamedTuple):
    split: str
    item: Item
    newer_first: bool
    newer_matches: str
    older_matches: str


def _swap_answers(run: Run) -> Iterator[tuple[Entry, str]]:
    for entry in run.entries:
        if entry.study == "swap" and entry.condition in (NEWER, OLDER) and not entry.repeat_of:
            reply = run.replies.get(entry.key)
            if reply and finished(reply):
                yield entry, final_answer(reply, run.spec.setup.decoding.thinking)


def flips(run: Run) -> list[Flip]:
    """For each page, the first pair of prompts whose two answers score differently."""
    pairs: dict[tuple[str, str, int, bool], dict[str, str]] = {}
    for entry, answer in _swap_answers(run):
        pairs.setdefault((entry.split, entry.item, entry.seed, entry.newer_first), {})[entry.condition] = answer
    found: dict[tuple[str, str], Flip] = {}
    for (split, page, _, newer_first), answers in sorted(pairs.items()):
        if (split, page) not in found and len(set(answers.values())) == 2:
            item = run.items[split, page]
            if len({match(answer, item.later_aliases, item.earlier_aliases) for answer in answers.values()}) == 2:
                found[split, page] = Flip(split, item, newer_first, answers[NEWER], answers[OLDER])
    return list(found.values())


def near_misses(run: Run) -> Iterator[tuple[Item, str]]:
    """Wrong answers that look like the right one. They may show a missing alias; they never score."""
    seen = set()
    for entry, answer in _swap_answers(run):
        item = run.items[entry.split, entry.item]
        if item.value_type == "entity" and (item.title, answer) not in seen:
            seen.add((item.title, answer))
            if _NEAR <= max(fuzz.ratio(normalise(answer), normalise(alias)) for alias in item.later_aliases) < 100:
                yield item, answer
