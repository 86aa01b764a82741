"""Finds the figures in a paragraph's sentences, each as a gap in the words around it."""

import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from functools import cache
from typing import NamedTuple

import regex

from colldate_builder.matching import normalise
from colldate_builder.records.recipe import ProseRule

GAP = "____"

_FEWEST_WORDS = 6  # A shorter sentence, such as an item of a list, does not say what its figure is.
_WORD = regex.compile(r"\p{L}{2,}|[\p{Han}\p{Hiragana}\p{Katakana}]")
# A full stop after a short word or a digit may end an abbreviation or an ordinal, so it ends no sentence.
_SENTENCE_END = regex.compile(r"(?<=(?:\p{L}\p{Ll}{3}|[)%\"”]|\d{4})[.!?])\s+(?=\p{Lu})|(?<=[。！？])")
_NUMBER = r"(?<![\w.,/:–−-])(?<!\d )(?:\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*)(?![.,/:–-]?\d)"


class Gap(NamedTuple):
    """One figure of a sentence. `amount` is the figure with its unit, and `place` the sentence's among `sentences`."""

    frame: str
    figure: str
    amount: str
    size: Decimal
    sentences: tuple[str, ...]
    place: int


@cache
def _figure_pattern(rule: ProseRule) -> re.Pattern[str]:
    never = "(?!)"
    before = "|".join(rule.units_before) or never
    after = "|".join(rule.units) or never
    # The unit that follows is optional only where one stands in front.
    return re.compile(rf"(?P<unit>(?:{before}) ?)?(?P<figure>{_NUMBER})(?: ?(?:{after})(?!\w)|(?(unit)|{never}))")


def _size(figure: str, rule: ProseRule) -> Decimal | None:
    """As scoring reads it in the rule's language. A date or a version has none."""
    try:
        return Decimal(normalise(figure, rule.language))
    except InvalidOperation:
        return None


def gaps_in(paragraph: str, rule: ProseRule) -> Iterator[Gap]:
    if not _figure_pattern(rule).search(paragraph):
        return
    sentences = tuple(filter(None, _SENTENCE_END.split(paragraph)))
    for place, sentence in enumerate(sentences):
        if len(_WORD.findall(sentence)) < _FEWEST_WORDS or (rule.skip and re.search(rule.skip, sentence)):
            continue
        for found in _figure_pattern(rule).finditer(sentence):
            size = _size(found["figure"], rule)
            if size is not None:
                frame = sentence[: found.start("figure")] + GAP + sentence[found.end("figure") :]
                yield Gap(frame, found["figure"], found[0], size, sentences, place)


def without_figures(text: str, rule: ProseRule) -> str:
    """So that a fee of 2000 crowns is not taken for a year."""
    return _figure_pattern(rule).sub(GAP, text)
