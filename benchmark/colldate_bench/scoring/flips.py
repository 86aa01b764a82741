"""Replies worth reading: those that the swap flipped, and those that only just missed."""

from collections.abc import Iterator, Sequence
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
        return self.selections == ("later", "earlier")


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


def _each_flip(run: Run, tables: Sequence[ScoreTable]) -> Iterator[Flip]:
    """Every pair of prompts whose replies select differently, in the order of their pages."""
    replies = _SwapReplies(run, tables)
    pairs = grouped(replies, lambda entry: (entry.split, entry.item, entry.seed, entry.newer_first))
    for place in sorted(pairs):
        arms = {entry.condition: entry for entry in pairs[place]}
        if len(arms) < 2:
            continue
        newer, older = arms[NEWER], arms[OLDER]
        selections = (replies.selected(newer), replies.selected(older))
        if selections[0] != selections[1]:
            answers = replies.answer(newer), replies.answer(older)
            yield Flip(newer.split, replies.item(newer), newer.newer_first, *answers, selections)


def flips(run: Run, tables: Sequence[ScoreTable] = ()) -> list[Flip]:
    """For each page, a pair of prompts whose replies select differently: a redirected pair, if it has one."""
    by_page = grouped(_each_flip(run, tables), lambda flip: (flip.split, flip.item.id))
    return [max(found, key=lambda flip: flip.is_redirected) for found in by_page.values()]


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
