"""Replies worth reading: those that the swap flipped, and those that only just missed."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from rapidfuzz import fuzz

from colldate_bench.runs.folder import Run
from colldate_bench.runs.plan import PlanLine
from colldate_bench.runs.reply_log import finished
from colldate_bench.scoring.grouping import grouped
from colldate_bench.scoring.scores import ScoreTable, answer_to, selected_on
from colldate_bench.scoring.selection import Selected
from colldate_bench.studies.builtin import NEWER, OLDER
from colldate_builder.item import Item
from colldate_builder.matching import normalise

_NEAR = 85  # rapidfuzz ratio
_REDIRECTED = ("later", "earlier")


class Flip(NamedTuple):
    """`selections` are those under newer matches, and under older matches."""

    split: str
    item: Item
    newer_first: bool
    newer_matches: str
    older_matches: str
    selections: tuple[Selected, Selected]

    @property
    def is_redirected(self) -> bool:
        """Whether the swap turned the right answer into the outdated one."""
        return self.selections == _REDIRECTED


class _SwapReplies:
    """The finished replies to the swap's two arms. What `tables` have scored is not scored again."""

    def __init__(self, run: Run, tables: Sequence[ScoreTable]) -> None:
        self._run = run
        self._scored = {table.split: table.selections for table in tables if table.study.name == "swap"}

    def __iter__(self) -> Iterator[PlanLine]:
        for entry in self._run.entries:
            is_an_arm = entry.study == "swap" and entry.condition in (NEWER, OLDER) and not entry.repeat_of
            if is_an_arm and finished(self._run.replies.get(entry.key)):
                yield entry

    def item(self, entry: PlanLine) -> Item:
        return self._run.items[entry.split, entry.item]

    def answer(self, entry: PlanLine) -> str:
        return answer_to(self._run, entry.key)

    def selected(self, entry: PlanLine) -> Selected:
        scored = self._scored.get(entry.split, {})
        return scored.get(entry.key) or selected_on(self.item(entry), self.answer(entry), self._run.spec.protocol)


def _flip_of_page(replies: _SwapReplies, entries: list[PlanLine]) -> Flip | None:
    arms = {(entry.seed, entry.newer_first, entry.condition): entry for entry in entries}
    changed = []
    for seed, newer_first, condition in sorted(arms):
        older = arms.get((seed, newer_first, OLDER))
        if condition != NEWER or older is None:
            continue
        newer = arms[seed, newer_first, NEWER]
        selections = (replies.selected(newer), replies.selected(older))
        if selections[0] != selections[1]:
            changed.append((selections == _REDIRECTED, newer, older, selections))
    if not changed:
        return None
    _, newer, older, selections = max(changed, key=itemgetter(0))
    answers = replies.answer(newer), replies.answer(older)
    return Flip(newer.split, replies.item(newer), newer.newer_first, *answers, selections)


def _each_flip(run: Run, tables: Sequence[ScoreTable]) -> Iterator[Flip]:
    replies = _SwapReplies(run, tables)
    pages = grouped(replies, lambda entry: (entry.split, entry.item))
    for page in sorted(pages):
        if flip := _flip_of_page(replies, pages[page]):
            yield flip


def flips(run: Run, tables: Sequence[ScoreTable] = ()) -> list[Flip]:
    """For each page, a pair of prompts whose replies select differently: a redirected pair, if it has one."""
    return list(_each_flip(run, tables))


def example_flip(run: Run) -> Flip | None:
    """The first flip that is redirected, or else the first of all."""
    first = None
    for flip in _each_flip(run, ()):
        if flip.is_redirected:
            return flip
        first = first or flip
    return first


def near_misses(run: Run, tables: Sequence[ScoreTable] = ()) -> Iterator[tuple[Item, str]]:
    """Replies that select nothing, yet look like the right answer. They may show a missing alias; they never score."""
    replies = _SwapReplies(run, tables)
    seen = set()
    for entry in replies:
        item = replies.item(entry)
        if item.value_type != "entity" or replies.selected(entry) != "neither":
            continue
        answer = replies.answer(entry)
        if (item.title, answer) in seen:
            continue
        seen.add((item.title, answer))
        likeness = max(fuzz.ratio(normalise(answer), normalise(alias)) for alias in item.later_aliases)
        if likeness >= _NEAR:
            yield item, answer
