"""Replies worth reading: those that the swap flipped, and those that only just missed."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from rapidfuzz import fuzz

from colldate_bench.plan import Entry
from colldate_bench.prompts import render
from colldate_bench.reply_log import finished
from colldate_bench.run_folder import Run
from colldate_bench.studies import NEWER, OLDER
from colldate_bench.thinking import final_answer
from colldate_builder.item import Item
from colldate_builder.matching import match, normalise

_PIECE = re.compile(r"\w[\w:+./-]*|\W+")
_NEAR = 85  # rapidfuzz ratio


class Arm(NamedTuple):
    """One prompt, in pieces that are marked where they differ from the other arm's, and its answer."""

    label: str
    pieces: list[tuple[str, bool]]
    answer: str


class Flip(NamedTuple):
    split: str
    item: Item
    newer_first: bool
    newer_matches: str
    older_matches: str


def marked(text: str, other: str) -> list[tuple[str, bool]]:
    ours, theirs = _PIECE.findall(text), _PIECE.findall(other)
    if len(ours) == len(theirs):
        return [(piece, piece != rival) for piece, rival in zip(ours, theirs, strict=True)]
    steps = SequenceMatcher(None, ours, theirs).get_opcodes()
    return [("".join(ours[start:stop]), kind != "equal") for kind, start, stop, _, _ in steps]


def arms_of(flip: Flip, run: Run) -> tuple[Arm, Arm]:
    conditions = run.spec.studies["swap"].conditions
    newer, older = (render(flip.item, conditions[name], flip.newer_first) for name in (NEWER, OLDER))
    return Arm(NEWER, marked(newer, older), flip.newer_matches), Arm(OLDER, marked(older, newer), flip.older_matches)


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
