"""Which answer a reply gives, however it is dressed. The rule is exact, and belongs to the protocol version."""

from collections.abc import Sequence
from typing import Literal

import regex

from colldate_bench.scoring.lookalikes import lookalikes_in
from colldate_bench.studies.prompts import PROTOCOL
from colldate_builder.matching import cached_for_short_text, match, mentions, normalise
from colldate_builder.support.languages import ENGLISH

Selected = Literal["later", "earlier", "both", "neither"]

_MARKUP = regex.compile(r"\{\{|\[\[|\||&#?\w+;|</?[a-zA-Z]")
_DIGIT = regex.compile(r"\d")
_DISAMBIGUATOR = regex.compile(r"\s*\([^()]*\)$")
_GAP = " ¦ "  # A symbol is a word of its own, so the words around a gap do not join up into an alias.


def selection_of(later: bool, earlier: bool) -> Selected:
    if later and earlier:
        return "both"
    if later:
        return "later"
    return "earlier" if earlier else "neither"


def _without(pattern: regex.Pattern[str], text: str, aliases: Sequence[str], language: str) -> str:
    """Takes out the pattern's matches, but for those that an answer itself holds, as "4th of July Park" does."""
    # Every label and date has a digit, so only an answer with one can hold it.
    with_digits = [alias for alias in aliases if _DIGIT.search(normalise(alias, language))]

    def replacement(found: regex.Match[str]) -> str:
        # Matching ignores punctuation, so the answer 30 would seem to hold "§ 30".
        holders = [alias for alias in with_digits if "§" in alias or "§" not in found[0]]
        is_part_of_answer = any(mentions(alias, [found[0]], (), language=language)[0] for alias in holders)
        return found[0] if is_part_of_answer else _GAP

    return pattern.sub(replacement, text)


def _without_lookalikes(
    answer: str, later: tuple[str, ...], earlier: tuple[str, ...], title: str, language: str
) -> str:
    aliases = later + earlier
    label, date = lookalikes_in(language)
    text = _without(label, answer, aliases, language)
    if not _DIGIT.search(text):  # Every form of date has one.
        return text
    answers_are_dates = any(date.fullmatch(first) for first in later[:1] + earlier[:1])
    return text if answers_are_dates else _without(date, text, (*aliases, title), language)


@cached_for_short_text(1 << 14)
def _select(answer: str, later: tuple[str, ...], earlier: tuple[str, ...], title: str, language: str) -> Selected:
    found = match(answer, later, earlier, language)
    if found.later_em or found.earlier_em:
        return selection_of(found.later_em, found.earlier_em)
    if not found.later_mention and not found.earlier_mention:
        return "neither"
    text = _without_lookalikes(answer, later, earlier, title, language)
    titles = (title, _DISAMBIGUATOR.sub("", title))
    return selection_of(*mentions(text, later, earlier, titles, language))


def select(
    answer: str,
    later_aliases: Sequence[str],
    earlier_aliases: Sequence[str],
    title: str = "",
    language: str = ENGLISH,
    protocol: int = PROTOCOL,
) -> Selected:
    """The answers that a text mentions, after setting aside dates, times, sources' labels and the page's title.

    `answer` is a reply without its thinking. Since protocol 2, wiki markup counts as what it shows.
    """
    page = (tuple(later_aliases), tuple(earlier_aliases), title, language)
    if protocol > 1 and _MARKUP.search(answer):
        from colldate_builder.wikitext.copied import without_markup  # Late, since few replies need its parser.

        selected = _select(without_markup(answer), *page)
        if selected != "neither":  # Otherwise the answer may still stand in the markup, as a link's target.
            return selected
    return _select(answer, *page)
