"""Exact match and mention. The rules belong to the protocol version: changing one changes scores."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import regex

_WORD = r"\p{L}\p{M}\p{N}"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_CURRENCY = r"(?:[a-z]{0,3}\p{Sc}|(?:usd|eur|gbp|chf|jpy|cny|rmb|inr|cad|aud|sek|nok|dkk|krw) ?)"
_APOSTROPHE = "['’‘ʼ]"
_POSSESSIVE_MARK = "\x01"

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

    @property
    def later_only(self) -> bool:
        return self.later_mention and not self.earlier_mention

    @property
    def earlier_only(self) -> bool:
        return self.earlier_mention and not self.later_mention


def _fold(text: str) -> str:
    folded = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold()
    return unicodedata.normalize("NFKC", folded).replace("−", "-")


def _without_punctuation(text: str) -> str:
    return " ".join(_PUNCTUATION.sub(lambda found: found["kept"] or ("" if found["dropped"] else " "), text).split())


@lru_cache(maxsize=1 << 16)
def normalise(text: str) -> str:
    return _without_punctuation(_ARTICLE.sub("", _fold(text)))


def _words(normalised: str) -> list[str]:
    # The sign joins its number, so that "$2.6 billion" is not found inside "-US$2.6 billion".
    return _TOKEN.findall(_SIGN_BEFORE_CURRENCY.sub(r"\1-", normalised))


@lru_cache(maxsize=1 << 14)
def _alias_words(aliases: tuple[str, ...]) -> set[tuple[str, ...]]:
    return {tuple(_words(normalise(alias))) for alias in aliases} - {()}


@lru_cache(maxsize=1024)
def _readings(text: str) -> list[tuple[str, str]]:
    """Each word with and without its possessive: "McDonald's" is a name, and "Renn's" is Renn."""
    words = _words(_without_punctuation(_POSSESSIVE.sub(_POSSESSIVE_MARK, _fold(text))))
    return [(word.replace(_POSSESSIVE_MARK, "s"), word.replace(_POSSESSIVE_MARK, "")) for word in words]


def _spans(readings: Sequence[tuple[str, str]], aliases: Iterable[str]) -> list[range]:
    present = set(chain.from_iterable(readings))
    return [
        range(start, start + len(words))
        for words in filter(present.issuperset, _alias_words(tuple(aliases)))
        for start in range(len(readings) - len(words) + 1)
        if words[0] in readings[start] and all(word in readings[start + at] for at, word in enumerate(words))
    ]


def mentions(text: str, aliases: Iterable[str], rivals: Iterable[str]) -> tuple[bool, bool]:
    """Whether the text names each of two answers. Of two overlapping matches the longer wins."""
    readings = _readings(text)

    def length(span: range) -> int:
        return sum(len(readings[at][0]) + 1 for at in span)

    def survives(span: range, others: list[range]) -> bool:
        return not any(o.start < span.stop and span.start < o.stop and length(o) > length(span) for o in others)

    ours, theirs = _spans(readings, aliases), _spans(readings, rivals)
    return any(survives(span, theirs) for span in ours), any(survives(span, ours) for span in theirs)


def exact_match(reply: str, aliases: Iterable[str]) -> bool:
    answer = normalise(reply)
    return bool(answer) and any(answer == normalise(alias) for alias in aliases)


def match(reply: str, later_aliases: Sequence[str], earlier_aliases: Sequence[str]) -> Match:
    return _match(reply, tuple(later_aliases), tuple(earlier_aliases))


@lru_cache(maxsize=1 << 14)  # A page gets the same few answers under every condition, and from every model.
def _match(reply: str, later_aliases: tuple[str, ...], earlier_aliases: tuple[str, ...]) -> Match:
    return Match(
        exact_match(reply, later_aliases),
        exact_match(reply, earlier_aliases),
        *mentions(reply, later_aliases, earlier_aliases),
    )
