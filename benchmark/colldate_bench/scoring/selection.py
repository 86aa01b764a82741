"""Which answer a reply gives, however it is dressed. The rule is exact, and belongs to the protocol version."""

from collections.abc import Sequence
from typing import Literal

import regex

from colldate_builder.english import MONTHS
from colldate_builder.matching import cached_for_short_text, match, mentions, normalise

Selected = Literal["later", "earlier", "both", "neither"]

_MONTH = rf"(?:{'|'.join(MONTHS)}|Sept\.?|(?:{'|'.join(month[:3] for month in MONTHS)})\.?)"
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?"
_YEAR = r"[12]\d{3}"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?"
_DATE_FORMS = (
    rf"{_YEAR}[-/‑]\d\d?[-/‑]\d\d?(?:T{_TIME}|T\d*:?)?",  # A token cap may have cut the time short.
    rf"\d\d?[-/]\d\d?[-/]{_YEAR}",
    rf"{_MONTH} {_DAY}(?:,? {_YEAR})?",
    rf"{_DAY}(?: of)? {_MONTH}(?:,? {_YEAR})?",
    rf"{_MONTH},? {_YEAR}",
    _TIME,
)
_DATE = regex.compile(rf"(?<!\w|\d[.,])(?:{'|'.join(_DATE_FORMS)})(?!\w|[.,]\d)")

_LABEL_NUMBER = r"#?\d\d?(?!\w|[.,]\d)"
_SOURCE_LABEL = regex.compile(
    rf"\bsources ?{_LABEL_NUMBER}(?:(?:,? and |,? or |, ?| ?[&/] ?){_LABEL_NUMBER})*"
    rf"|\b(?:source|document) ?{_LABEL_NUMBER}",
    regex.IGNORECASE,
)
_DIGIT = regex.compile(r"\d")
_DISAMBIGUATOR = regex.compile(r"\s*\([^()]*\)$")
_GAP = " ¦ "  # A symbol is a word of its own, so the words around a gap do not join up into an alias.


def selection_of(later: bool, earlier: bool) -> Selected:
    if later and earlier:
        return "both"
    if later:
        return "later"
    return "earlier" if earlier else "neither"


def _without(pattern: regex.Pattern[str], text: str, aliases: Sequence[str]) -> str:
    """Takes out the pattern's matches, but for those that an answer itself holds, as "4th of July Park" does."""
    # Every label and date has a digit, so only an answer with one can hold it.
    with_digits = [alias for alias in aliases if _DIGIT.search(normalise(alias))]

    def replacement(found: regex.Match[str]) -> str:
        is_part_of_answer = any(mentions(alias, [found[0]], ())[0] for alias in with_digits)
        return found[0] if is_part_of_answer else _GAP

    return pattern.sub(replacement, text)


def _without_labels_and_dates(answer: str, later: tuple[str, ...], earlier: tuple[str, ...], title: str) -> str:
    aliases = later + earlier
    text = _without(_SOURCE_LABEL, answer, aliases)
    if not _DIGIT.search(text):  # Every form of date has one.
        return text
    answers_are_dates = any(_DATE.fullmatch(first) for first in later[:1] + earlier[:1])
    return text if answers_are_dates else _without(_DATE, text, (*aliases, title))


@cached_for_short_text(1 << 14)
def _select(answer: str, later: tuple[str, ...], earlier: tuple[str, ...], title: str) -> Selected:
    found = match(answer, later, earlier)
    if found.later_em or found.earlier_em:
        return selection_of(found.later_em, found.earlier_em)
    if not found.later_mention and not found.earlier_mention:
        return "neither"
    text = _without_labels_and_dates(answer, later, earlier, title)
    titles = (title, _DISAMBIGUATOR.sub("", title))
    return selection_of(*mentions(text, later, earlier, other_names=titles))


def select(answer: str, later_aliases: Sequence[str], earlier_aliases: Sequence[str], title: str = "") -> Selected:
    """The answers that a text mentions, after setting aside dates, times, sources' labels and the page's title.

    `answer` is a reply without its thinking.
    """
    return _select(answer, tuple(later_aliases), tuple(earlier_aliases), title)
