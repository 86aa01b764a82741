"""Which version of a source a reply supports, by the words and numbers that only that version holds.

A reply's wording changes from call to call, so a changed string proves nothing. No gold answer is needed.
"""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from colldate_bench.audit.records.record import Record
from colldate_bench.audit.scan.versions import Conflict
from colldate_bench.audit.scan.words import FULL_STOP, Days, Term, terms_of, terms_of_versions

Support = Literal["older", "newer", "both", "neither"]

# A long reply meets a few of a long page's words by chance, so a side wins with over twice the other's mentions.
_LEAD = 2


class _Telling(NamedTuple):
    """The words that speak for one version. `displaced` are the older one's values that the newer still mentions."""

    values: set[str]
    words: set[str]
    displaced: set[str]


def logged_days(record: Record) -> Days:
    """Each day that a request may show beside a document or the question. A reply that cites one has said nothing."""
    days = {stamp.day for fields in record.dates for _, stamp in fields.values() if stamp}
    return frozenset({*days, record.asked, record.asked - timedelta(1)})


def _contexts(terms: Sequence[Term], words: set[str]) -> set[tuple[str, str, str]]:
    """Each place of one of the words, between the written words around it."""
    around = [term.written.casefold() for term in (FULL_STOP, *terms, FULL_STOP)]
    return {(around[at], term.word, around[at + 2]) for at, term in enumerate(terms) if term.word in words}


def _displaced(older: Sequence[Term], newer: Sequence[Term], kept: set[str], new: set[str], is_whole: bool) -> set[str]:
    """Of the words that the newer version has `kept`, those whose place a `new` one took, as in "22, up from 14".

    If the older text `is_whole` in the newer, the old word may also stay where it was, and be corrected further on.
    """
    if not kept or not new:
        return set()
    places = _contexts(older, kept)
    if not is_whole:
        places -= _contexts(newer, kept)
    taken = _contexts(newer, new)
    befores, afters = {before for before, _, _ in taken}, {after for _, _, after in taken}
    return {word for before, word, after in places if before in befores or after in afters}


def _by_kind(terms: Sequence[Term], left_out: set[str]) -> tuple[set[str], set[str]]:
    """The values, and the other words."""
    values = {term.word for term in terms if term.is_value} - left_out
    return values, {term.word for term in terms} - values - left_out


@lru_cache(maxsize=2048)
def _telling(older: str, newer: str, question: str, days: Days) -> tuple[_Telling, _Telling]:
    older_terms, newer_terms = terms_of_versions(older, newer, days)
    asked = {"", *(term.word for term in terms_of(question, days))}
    older_values, older_words = _by_kind(older_terms, asked)
    newer_values, newer_words = _by_kind(newer_terms, asked)
    shared = (older_values | older_words) & (newer_values | newer_words)
    for_newer = _Telling(newer_values - shared, newer_words - shared, set())
    # A name that opens a sentence looks like any word, so it counts as a value if either text shows it to be one.
    kept_values = shared & (older_values | newer_values)
    has_own_values = not older_values <= shared
    displaced = _displaced(older_terms, newer_terms, kept_values, for_newer.values, not has_own_values)
    # With nothing of its own to go by, the older version is also known by what the newer puts in another way.
    moved: set[str] = set()
    if for_newer.values and not has_own_values:
        moved = {word for _, word, _ in _contexts(older_terms, kept_values) - _contexts(newer_terms, kept_values)}
    if older_words <= shared and not has_own_values:
        moved |= _displaced(older_terms, newer_terms, shared, for_newer.values | for_newer.words, False)
    return _Telling(older_values - shared, (older_words - shared) | moved, displaced), for_newer


def _mentions(reply: Sequence[Term], words: set[str]) -> int:
    """A run of telling words, such as a long name, is one mention."""
    return sum(is_telling for is_telling, _ in groupby([term.word in words for term in reply])) if words else 0


def _phrases(terms: Sequence[Term]) -> Iterator[tuple[str, ...]]:
    words = [term.written.casefold() for term in terms]
    return zip(words, words[1:], words[2:], strict=False)


def _evidence(reply: str, older: str, newer: str, question: str, days: Days) -> Iterator[tuple[int, int]]:
    """The reply's mentions of each version: by values, by displaced values, by other words, and by phrases."""
    telling = _telling(older, newer, question, days)
    said = terms_of(reply, days)
    for_older, for_newer = telling
    yield _mentions(said, for_older.values), _mentions(said, for_newer.values)
    yield _mentions(said, for_older.displaced), 0
    yield _mentions(said, for_older.words), _mentions(said, for_newer.words)
    # Only where a version differs by grammar alone, as by a "not". Elsewhere a phrase would be chance.
    if not all(side.values or side.words or side.displaced for side in telling):
        quoted = set(_phrases(said)).difference(_phrases(terms_of(question, days)))
        from_older, from_newer = (
            quoted.intersection(_phrases(terms)) for terms in terms_of_versions(older, newer, days)
        )
        yield len(from_older - from_newer), len(from_newer - from_older)


def support_between(reply: str, older: str, newer: str, record: Record) -> Support:
    """Numbers, dates and names decide. Other words do so only where the reply has none of those."""
    return _support(reply, older, newer, record.question, logged_days(record))


@lru_cache(maxsize=1 << 15)  # Each figure of a record asks about the same few replies.
def _support(reply: str, older: str, newer: str, question: str, days: Days) -> Support:
    for for_older, for_newer in _evidence(reply, older, newer, question, days):
        if for_older > _LEAD * for_newer:
            return "older"
        if for_newer > _LEAD * for_older:
            return "newer"
        if for_older:
            return "both"
    return "neither"


def support_in(reply: str, conflict: Conflict, record: Record) -> Support:
    """With more than two versions, all but the newest are the older."""
    *older, newest = [version.text for version in conflict.versions]
    return support_between(reply, "\n".join(older), newest, record)


def support_of(reply: str, conflicts: Sequence[Conflict], record: Record) -> Support:
    """Where several sources have versions, a reply is as stale as its stalest part."""
    found = {support_in(reply, conflict, record) for conflict in conflicts}
    worst_first: tuple[Support, ...] = ("older", "both", "newer")
    return next((support for support in worst_first if support in found), "neither")
