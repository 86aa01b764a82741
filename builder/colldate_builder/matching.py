"""Exact match and mention. The rules belong to the protocol version: changing one changes scores.

Each function takes the language of its text. The rule is written for English, and `Notation` brings others to it.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, wraps
from itertools import chain
from operator import contains
from typing import Any, NamedTuple, TypeVar, cast

import regex

from colldate_builder.support.languages import ENGLISH, notation_of, without_particles

_WORD = r"\p{L}\p{M}\p{N}"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_CURRENCY = r"(?:[a-z]{0,3}\p{Sc}|(?:usd|eur|gbp|chf|jpy|cny|rmb|inr|cad|aud|sek|nok|dkk|krw) ?)"
_APOSTROPHE = "['’‘ʼ]"
_POSSESSIVE_MARK = "\x01"
_LONGEST_CACHED = 300  # Characters.

_INVISIBLE = regex.compile(rf"[\p{{Cf}}{_POSSESSIVE_MARK}]")
_ARTICLE = regex.compile(r"^[\p{P}\s`]*(?:an?|the)\s+(?=.*[^\p{P}\s`])", regex.DOTALL)
_POSSESSIVE = regex.compile(rf"(?<=[{_WORD}.]){_APOSTROPHE}s(?![{_WORD}])")
_PUNCTUATION = regex.compile(
    rf"(?P<kept>(?<![\p{{L}}\p{{M}}.])\.(?=\d)|[%#]|(?<![{_WORD}%-])-(?={_CURRENCY}?\.?\d))"
    rf"|(?P<dropped>{_APOSTROPHE}|\.|(?<=\d),(?=\d))"
    r"|[\p{P}`]"
)
_SIGN_BEFORE_CURRENCY = regex.compile(rf"-({_CURRENCY})")
_LETTER = rf"[[{_WORD}{_POSSESSIVE_MARK}]--[{_UNSPACED}]]"
_TOKEN = regex.compile(rf"-?\.?{_LETTER}+(?:\.{_LETTER}+)*|\S", regex.V1)


class Match(NamedTuple):
    later_em: bool
    earlier_em: bool
    later_mention: bool
    earlier_mention: bool


_OfText = TypeVar("_OfText", bound=Callable[..., Any])


def cached_for_short_text(size: int) -> Callable[[_OfText], _OfText]:
    """Caches a function whose first argument is a text. Short replies recur; long ones only fill the memory."""

    def decorate(function: _OfText) -> _OfText:
        cached = lru_cache(maxsize=size)(function)

        @wraps(function)
        def call(text: str, *others: object, **named: object) -> object:
            if len(text) > _LONGEST_CACHED:
                return function(text, *others, **named)
            return cached(text, *others, **named)

        return cast(_OfText, call)

    return decorate


def _fold(text: str, language: str) -> str:
    if text.isascii():
        folded = text.replace(_POSSESSIVE_MARK, "").lower()
    else:
        folded = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold()
        folded = unicodedata.normalize("NFKC", folded).replace("−", "-")
    notation = notation_of(language)
    return notation.as_english(folded) if notation else folded


def _in_place_of(punctuation: regex.Match[str]) -> str:
    if punctuation["kept"]:
        return punctuation["kept"]
    return "" if punctuation["dropped"] else " "


def _is_plain(text: str) -> bool:
    """Whether it holds ASCII letters, digits and spaces alone. Most answers do, and then need no slow pattern."""
    return text.isascii() and text.replace(" ", "").isalnum()


def _without_punctuation(text: str) -> str:
    bare = text.replace(", ", " ").replace(". ", " ").removesuffix(".")
    if not _is_plain(bare):
        bare = _PUNCTUATION.sub(_in_place_of, text)
    return " ".join(bare.split())


@cached_for_short_text(1 << 16)
def normalise(text: str, language: str = ENGLISH) -> str:
    return _without_punctuation(_ARTICLE.sub("", _fold(text, language)))


def _words(normalised: str, language: str) -> list[str]:
    if _is_plain(normalised):
        return normalised.split()
    # The sign joins its number, so that "$2.6 billion" is not found inside "-US$2.6 billion".
    words = _TOKEN.findall(_SIGN_BEFORE_CURRENCY.sub(r"\1-", normalised))
    if notation_of(language) is None:
        return words
    return list(chain.from_iterable(map(without_particles, words)))


@lru_cache(maxsize=1 << 14)
def _alias_words(aliases: tuple[str, ...], language: str) -> set[tuple[str, ...]]:
    return {tuple(_words(normalise(alias, language), language)) for alias in aliases} - {()}


_Readings = Sequence[tuple[str, str]]


@cached_for_short_text(1024)
def _readings(text: str, language: str) -> _Readings:
    """Each word with and without its possessive: "McDonald's" is a name, and "Renn's" is Renn."""
    marked = _POSSESSIVE.sub(_POSSESSIVE_MARK, _fold(text, language))
    words = _words(_without_punctuation(marked), language)
    return [(word.replace(_POSSESSIVE_MARK, "s"), word.replace(_POSSESSIVE_MARK, "")) for word in words]


def _spans(readings: _Readings, present: set[str], aliases: Iterable[str], language: str) -> list[range]:
    """The places of the words of each occurrence of an alias. `present` has every word of the readings."""
    spans = []
    for words in filter(present.issuperset, _alias_words(tuple(aliases), language)):
        first = words[0]
        for start in range(len(readings) - len(words) + 1):
            if first in readings[start] and all(map(contains, readings[start : start + len(words)], words)):
                spans.append(range(start, start + len(words)))
    return spans


def _any_survives(spans: list[range], rivals: list[range], readings: _Readings) -> bool:
    """Whether some span is overlapped by no longer rival."""
    if not spans or not rivals:
        return bool(spans)

    def length(span: range) -> int:
        return sum(len(readings[place][0]) + 1 for place in span)

    longest_rival: dict[int, int] = defaultdict(int)
    for rival in rivals:
        for place in rival:
            longest_rival[place] = max(longest_rival[place], length(rival))
    return any(max(longest_rival[place] for place in span) <= length(span) for span in spans)


def mentions(
    text: str, aliases: Iterable[str], rivals: Iterable[str], other_names: Iterable[str] = (), language: str = ENGLISH
) -> tuple[bool, bool]:
    """Whether the text names each of two answers. Of two overlapping matches the longer wins.

    `other_names` are no answer, and win in the same way over an answer that is only a part of them.
    """
    readings = _readings(text, language)
    present = set(chain.from_iterable(readings))
    ours = _spans(readings, present, aliases, language)
    theirs = _spans(readings, present, rivals, language)
    others = _spans(readings, present, other_names, language) if other_names else []
    return _any_survives(ours, theirs + others, readings), _any_survives(theirs, ours + others, readings)


def exact_match(reply: str, aliases: Iterable[str], language: str = ENGLISH) -> bool:
    answer = normalise(reply, language)
    return bool(answer) and any(answer == normalise(alias, language) for alias in aliases)


def match(reply: str, later_aliases: Sequence[str], earlier_aliases: Sequence[str], language: str = ENGLISH) -> Match:
    return _match(reply, tuple(later_aliases), tuple(earlier_aliases), language)


@cached_for_short_text(1 << 14)  # A page gets the same few answers under every condition, and from every model.
def _match(reply: str, later_aliases: tuple[str, ...], earlier_aliases: tuple[str, ...], language: str) -> Match:
    return Match(
        exact_match(reply, later_aliases, language),
        exact_match(reply, earlier_aliases, language),
        *mentions(reply, later_aliases, earlier_aliases, language=language),
    )
