"""The shorter names that a person goes by, as aliases wherever they can mean nobody else."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from colldate_builder.english import accent_free, distinct, name_spellings, without_qualifier
from colldate_builder.item import Item
from colldate_builder.matching import normalise
from colldate_builder.support.date_forms import MONTHS

_SUFFIX = re.compile(r",? (?:Jr|Sr|II|III|IV)\.?$")
_INITIALS = re.compile(r"(?:[A-Z]\.)+|[A-Z]{1,2}")
_SHORTEST_SURNAME = 3
# A reply may use these words without meaning anyone.
_REPLY_WORDS = {
    *map(normalise, MONTHS),
    *("source", "page", "date", "day", "title", "text", "question", "answer", "revision", "collection"),
    *("unknown", "none", "new", "old", "first", "last", "best", "will", "can", "field", "head", "chief"),
}


def _surname(words: list[str]) -> str:
    """With its particles, as in "van der Sar"."""
    for at, word in enumerate(words[1:], start=1):
        if word.islower():
            return " ".join(words[at:])
    return words[-1]


def _short_forms(full_name: str) -> Iterator[str]:
    name = _SUFFIX.sub("", without_qualifier(full_name))
    words = name.split()
    if len(words) < 2:
        return
    yield name
    surname = _surname(words)
    given_names = name.removesuffix(surname).split()
    spelled_out = [word for word in given_names if not _INITIALS.fullmatch(word)]
    if spelled_out:
        yield " ".join([*spelled_out, surname])
        yield f"{spelled_out[0]} {surname}"
    else:
        letters = re.findall("[A-Z]", " ".join(given_names))
        dotted = [f"{letter}." for letter in letters]
        yield " ".join([*dotted, surname])
    # Spanish names drop the second surname: Xavier Espot Zamora is Xavier Espot.
    if len(spelled_out) == 2 and len(words) == 3:
        yield " ".join(spelled_out)
    if len(surname) >= _SHORTEST_SURNAME and normalise(surname) not in _REPLY_WORDS:
        yield surname


def _padded(text: str) -> str:
    """The text's words with a space on each side of each, so that `in` finds whole words."""
    words = re.findall(r"\w+", normalise(accent_free(re.sub(r"['’]s\b", "", text))))
    return f" {' '.join(words)} "


def _without_names(text: str, names: Sequence[str]) -> str:
    rest = _padded(text)
    for name in sorted(map(_padded, names), key=len, reverse=True):
        rest = re.sub(f"{re.escape(name.rstrip())}(?= )", " |", rest)
    return rest


def _widened(own: Sequence[str], rival: Sequence[str], shown: str) -> tuple[str, ...]:
    # What is left when this person's own names are taken out is about other people and things.
    about_others = _without_names(shown, own) + _padded(" | ".join(rival))
    about_others += _padded(" | ".join(form for name in rival for form in _short_forms(name)))
    forms = [form for name in own for form in _short_forms(name)]
    safe_forms = [form for form in forms if _padded(form) not in about_others]
    return distinct([*own, *name_spellings(safe_forms)])


def with_short_names(item: Item) -> Item:
    """For an item whose answers are people: adds each name without its middle names or suffix, and the surname."""
    texts = (item.title, item.question, item.older.raw, item.older.plain, item.newer.raw, item.newer.plain)
    shown = "\n".join(texts)
    return replace(
        item,
        earlier_aliases=_widened(item.earlier_aliases, item.later_aliases, shown),
        later_aliases=_widened(item.later_aliases, item.earlier_aliases, shown),
    )
