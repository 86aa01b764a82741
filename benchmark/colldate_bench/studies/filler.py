"""Invented text to stand around a fact, as the rest of a page does. It states no fact, name, number or date."""

from functools import cache, lru_cache
from itertools import product

from colldate_builder.item import Item
from colldate_builder.matching import mentions
from colldate_builder.support.draws import shuffle_key

_SUBJECTS = (
    "The opening section",
    "A note on spelling",
    "The list of further reading",
    "An appendix for newcomers",
    "The glossary",
    "A short overview",
    "The index of related topics",
    "A guide for translators",
    "The closing section",
    "A page of common questions",
)
_PURPOSES = (
    "explains how the material is arranged",
    "describes the terms that are used throughout",
    "points to longer treatments of the subject",
    "sets out how corrections may be suggested",
    "shows how quotations should be credited",
    "says where printed copies can be found",
    "gathers the remarks that readers send most often",
    "outlines what the illustrations are meant to show",
)
_ENDINGS = (
    "and it can be read without the rest",
    "though it leaves the details to other pages",
    "in language that needs no special training",
    "with a few examples where they help",
    "so that a reader can find the way quickly",
    "and it is kept short on purpose",
)
_SENTENCES_A_PARAGRAPH = 5


@cache
def _sentences() -> list[str]:
    parts = sorted(product(_SUBJECTS, _PURPOSES, _ENDINGS), key=lambda parts: shuffle_key("filler", *parts))
    return [f"{subject} {purpose}, {ending}." for subject, purpose, ending in parts]


@lru_cache(maxsize=4)
def _paragraphs(item: Item, words: int) -> list[str]:
    aliases = (*item.later_aliases, *item.earlier_aliases)
    chosen: list[str] = []
    length = 0
    for sentence in _sentences():
        if length >= words:
            break
        if not mentions(sentence, aliases, ())[0]:  # An answer may be an everyday word.
            chosen.append(sentence)
            length += len(sentence.split())
    starts = range(0, len(chosen), _SENTENCES_A_PARAGRAPH)
    return [" ".join(chosen[start : start + _SENTENCES_A_PARAGRAPH]) for start in starts]


def surrounded(text: str, item: Item, words: int) -> str:
    """The text in the middle of about that many words, which are the same for both revisions."""
    paragraphs = _paragraphs(item, words)
    middle = len(paragraphs) // 2
    return "\n\n".join([*paragraphs[:middle], text, *paragraphs[middle:]])
