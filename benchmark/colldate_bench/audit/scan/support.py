"""Which version of a source a reply supports, by the words and numbers that only that version holds.

A reply's wording changes from call to call, so a changed string proves nothing. No gold answer is needed.
"""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import lru_cache
from itertools import groupby
from typing import Literal

from colldate_bench.audit.records.record import Record
from colldate_bench.audit.scan.versions import Conflict
from colldate_bench.audit.scan.words import Days, Term, terms_of

Support = Literal["older", "newer", "both", "neither"]

# A long reply meets a few of a long page's words by chance, so a side wins with over twice the other's mentions.
_LEAD = 2


def logged_days(record: Record) -> Days:
    """Each day that an arm may show beside a document or the question. A reply that cites one has said nothing."""
    days = {record.asked - timedelta(1), record.asked, record.asked + timedelta(1)}
    for fields in record.dates:
        for role, stamp in fields.values():
            if stamp:
                days.add(stamp.day)
            if stamp and role == "collection":
                days.add(stamp.day + timedelta(1))
    return frozenset(days)


@lru_cache(maxsize=2048)
def _telling_terms(older: str, newer: str, question: str, days: Days) -> tuple[set[Term], set[Term]]:
    older_terms = terms_of(older, days)
    newer_terms = terms_of(newer, days)
    shared = {term.word for term in older_terms} & {term.word for term in newer_terms}
    shared |= {term.word for term in terms_of(question, days)}
    only_older = {term for term in older_terms if term.word and term.word not in shared}
    only_newer = {term for term in newer_terms if term.word and term.word not in shared}
    return only_older, only_newer


def _mentions(reply: Sequence[Term], telling: set[Term], values: bool) -> int:
    """A run of telling words, such as a long name, is one mention."""
    words = {term.word for term in telling if term.is_value == values}
    return sum(is_telling for is_telling, _ in groupby(term.word in words for term in reply))


def _phrases(text: str, days: Days) -> set[tuple[str, ...]]:
    words = [term.written.casefold() for term in terms_of(text, days)]
    return set(zip(words, words[1:], words[2:], strict=False))


def _evidence(reply: str, older: str, newer: str, question: str, days: Days) -> Iterator[tuple[int, int]]:
    """The reply's mentions of each version: by values, by other words, and by phrases of three words."""
    only_older, only_newer = _telling_terms(older, newer, question, days)
    said = terms_of(reply, days)
    for values in (True, False):
        yield _mentions(said, only_older, values), _mentions(said, only_newer, values)
    # Only where a version differs by grammar alone, as by a "not". Elsewhere a phrase would be chance.
    if not only_older or not only_newer:
        quoted = _phrases(reply, days) - _phrases(question, days)
        older_phrases, newer_phrases = _phrases(older, days), _phrases(newer, days)
        yield len(quoted & (older_phrases - newer_phrases)), len(quoted & (newer_phrases - older_phrases))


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
    *older, newest = ("\n".join(record.documents[at].body for at in version.members) for version in conflict.versions)
    return support_between(reply, "\n".join(older), newest, record)


def support_of(reply: str, conflicts: Sequence[Conflict], record: Record) -> Support:
    """Where several sources have versions, a reply is as stale as its stalest part."""
    found = {support_in(reply, conflict, record) for conflict in conflicts}
    worst_first: tuple[Support, ...] = ("older", "both", "newer")
    return next((support for support in worst_first if support in found), "neither")
