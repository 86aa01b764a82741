"""Replies worth reading: those that the swap flipped, and those that only just missed."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz import fuzz

from colldate_bench.engines.thinking import final_answer
from colldate_bench.runs.folder import Run
from colldate_bench.runs.plan import Entry
from colldate_bench.runs.reply_log import finished
from colldate_bench.scoring.selection import Selected, select
from colldate_bench.studies.builtin import NEWER, OLDER
from colldate_builder.item import Item
from colldate_builder.matching import normalise

_NEAR = 85  # rapidfuzz ratio


def _selected(answer: str, item: Item) -> Selected:
    return select(answer, item.later_aliases, item.earlier_aliases, item.title)


class Flip(NamedTuple):
    split: str
    item: Item
    newer_first: bool
    newer_matches: str
    older_matches: str

    @property
    def selections(self) -> tuple[Selected, Selected]:
        """Under newer matches, and under older matches."""
        return _selected(self.newer_matches, self.item), _selected(self.older_matches, self.item)

    @property
    def is_redirected(self) -> bool:
        """Whether the swap turned the right answer into the outdated one."""
        return self.selections == ("later", "earlier")


def _swap_answers(run: Run) -> Iterator[tuple[Entry, str]]:
    for entry in run.entries:
        if entry.study != "swap" or entry.condition not in (NEWER, OLDER) or entry.repeat_of:
            continue
        reply = run.replies.get(entry.key)
        if reply and finished(reply):
            yield entry, final_answer(reply, run.spec.setup.decoding.thinking)


def _changed_pairs(run: Run) -> Iterator[Flip]:
    pairs: dict[tuple[str, str, int, bool], dict[str, str]] = defaultdict(dict)
    for entry, answer in _swap_answers(run):
        pairs[entry.split, entry.item, entry.seed, entry.newer_first][entry.condition] = answer
    for (split, page, _, newer_first), answers in sorted(pairs.items()):
        if len(set(answers.values())) < 2:
            continue
        flip = Flip(split, run.items[split, page], newer_first, answers[NEWER], answers[OLDER])
        if len(set(flip.selections)) == 2:
            yield flip


def flips(run: Run) -> list[Flip]:
    """For each page, a pair of prompts whose replies select differently: a redirected pair, if it has one."""
    found: dict[tuple[str, str], Flip] = {}
    for flip in _changed_pairs(run):
        first = found.setdefault((flip.split, flip.item.id), flip)
        if flip.is_redirected and not first.is_redirected:
            found[flip.split, flip.item.id] = flip
    return list(found.values())


def near_misses(run: Run) -> Iterator[tuple[Item, str]]:
    """Replies that select nothing, yet look like the right answer. They may show a missing alias; they never score."""
    seen = set()
    for entry, answer in _swap_answers(run):
        item = run.items[entry.split, entry.item]
        if item.value_type != "entity" or (item.title, answer) in seen:
            continue
        seen.add((item.title, answer))
        if _selected(answer, item) != "neither":
            continue
        likeness = max(fuzz.ratio(normalise(answer), normalise(alias)) for alias in item.later_aliases)
        if likeness >= _NEAR:
            yield item, answer
