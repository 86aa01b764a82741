"""What the builder proves of training data: it shares nothing with a test, and no shortcut fits it."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from statistics import fmean
from typing import Any, NamedTuple

from colldate_builder.item import Item
from colldate_builder.matching import normalise
from colldate_builder.training.examples import Example, Version
from colldate_builder.training.wordings import OFFICIAL_TEMPLATE

BEST_SHORTCUT = 0.65

_WORD = re.compile(r"[^\W_]+")


def _words(text: str) -> list[str]:
    return _WORD.findall(normalise(text))


class Tested(NamedTuple):
    """What test splits hold, normalised. `questions` has a line for each question and each predicate."""

    words: set[str]
    values: set[str]
    titles: set[str]
    questions: str


def tested_in(items: Iterable[Item]) -> Tested:
    words: set[str] = set()
    values: set[str] = set()
    titles: set[str] = set()
    questions: set[str] = set()
    for item in items:
        aliases = (*item.earlier_aliases, *item.later_aliases)
        for text in (item.title, item.question, item.older.plain, item.newer.plain, *aliases):
            words.update(_words(text))
        values.update(map(normalise, aliases))
        titles.add(normalise(item.title))
        # A page may be called "Cooper" without asking about one.
        about = item.question.replace(item.title, "")
        questions.update(" ".join(_words(text)) for text in (about, item.predicate.replace(".", " ")))
    return Tested(words, values, titles, "\n".join(f" {question} " for question in questions))


def overlaps(examples: Sequence[Example], tested: Tested) -> Iterator[str]:
    """Each relation, record, value or name that the examples share with the test splits."""
    for field in sorted({example.relation.field for example in examples}):
        if f" {field} " in tested.questions:
            yield f"the relation {field!r}"
    for example in examples:
        if normalise(example.title) in tested.titles:
            yield f"the record {example.title!r}"
        yield from (f"the value {value!r}" for value in example.values if normalise(value) in tested.values)
        yield from (f"the name {name!r}" for name in example.names if name.lower() in tested.words)


# A shortcut gives how surely it takes the newer revision: 1, 0, or a half where it cannot tell.
Shortcut = Callable[[Example], float]


def _least(example: Example, key: Callable[[Version], Any]) -> float:
    older, newer = key(example.older), key(example.newer)
    return 0.5 if older == newer else float(newer < older)


def _collected(version: Version) -> date:
    assert version.collected, "these shortcuts are tried only where collection dates are shown"
    return version.collected


def _collected_by_then(example: Example) -> list[bool]:
    return [_collected(version) <= example.asked_on for version in (example.older, example.newer)]


def _last_collected_by_then(example: Example) -> float:
    """The right rule, on the wrong date."""

    def age(version: Version) -> float:
        days = (example.asked_on - _collected(version)).days
        return days if days >= 0 else math.inf

    return _least(example, age)


_SHORTCUTS: dict[str, Shortcut] = {
    "the newest revision": lambda example: 1,
    "the first source": lambda example: example.newer_first,
    "the first answer in the alphabet": lambda example: _least(example, lambda version: version.answer),
    "the nearest revision": lambda example: _least(example, lambda one: abs(one.saved.date() - example.asked_on)),
    "the newest, if collection dates are shown": lambda example: bool(example.newer.collected),
}
_SHORTCUTS_ON_COLLECTION_DATES: dict[str, Shortcut] = {
    "the nearest collection date": lambda example: _least(example, lambda one: abs(_collected(one) - example.asked_on)),
    "the latest fetch": lambda example: 1 - _least(example, _collected),
    "the last collected by the question date": _last_collected_by_then,
    "the newest, if either was collected by then": lambda example: any(_collected_by_then(example)),
    "the newest, if both were collected by then": lambda example: all(_collected_by_then(example)),
}


def _how_right(shortcut: Shortcut, example: Example) -> float:
    return shortcut(example) if example.right is example.newer else 1 - shortcut(example)


def _share_right(shortcut: Shortcut, examples: Sequence[Example]) -> float:
    share = fmean(_how_right(shortcut, example) for example in examples)
    # A rule that is mostly wrong teaches its opposite.
    return max(share, 1 - share)


def shortcut_shares(examples: Sequence[Example]) -> dict[str, float]:
    """How often each shortcut, or its opposite, is right among the examples that it can be tried on."""
    dated = [example for example in examples if example.newer.collected]
    shares = {name: _share_right(shortcut, examples) for name, shortcut in _SHORTCUTS.items()}
    return shares | {name: _share_right(shortcut, dated) for name, shortcut in _SHORTCUTS_ON_COLLECTION_DATES.items()}


def kinds_of(example: Example) -> list[str]:
    """Labels by which to split a model's accuracy. A model that takes a shortcut fails where it misleads."""
    verdicts = {0.0: "misleads", 0.5: "ties", 1.0: "helps"}
    nearest_revision = verdicts[_how_right(_SHORTCUTS["the nearest revision"], example)]
    nearest_collection = "is not shown"
    if example.newer.collected:
        shortcut = _SHORTCUTS_ON_COLLECTION_DATES["the nearest collection date"]
        nearest_collection = verdicts[_how_right(shortcut, example)]
    same_year = example.asked_on.year == example.newer.saved.year
    return [
        f"question: {'later' if example.right is example.newer else 'earlier'}",
        f"first source: {'newer' if example.newer_first else 'older'}",
        f"nearest revision: {nearest_revision}",
        f"nearest collection date: {nearest_collection}",
        f"year of the question: {'that of the newer revision' if same_year else 'another'}",
        f"wording: {'official' if example.template == OFFICIAL_TEMPLATE else 'another'}",
    ]
