"""The words, numbers and dates of a text, in a form in which a reply and a document can be compared."""

import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from itertools import pairwise

import msgspec
import regex
from rapidfuzz.distance import Levenshtein

from colldate_bench.audit.records.text_dates import DATE_IN_TEXT, DAY_NUMBER, MONTH_NAME
from colldate_builder.matching import normalise
from colldate_builder.support.date_forms import month_number
from colldate_builder.support.dates import days_meant

Days = frozenset[date]

_UNITS = "one two three four five six seven eight nine".split()  # noqa: SIM905
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
# From two to ninety-nine. "One" is mostly a pronoun.
NUMBER_WORDS = (*_UNITS[1:], *_TEENS, *(ten + unit for ten in _TENS for unit in ("", *(f"-{unit}" for unit in _UNITS))))
_NUMBERS = {word: str(number) for number, word in enumerate(NUMBER_WORDS, 2)}

_PARTIAL_DATE = rf"\b(?:{MONTH_NAME},? \d{{4}}|{MONTH_NAME} {DAY_NUMBER}|{DAY_NUMBER}(?: of)? {MONTH_NAME})(?!\w)"
_CITATION = (
    r"(?i:\b(?:source|document|doc|passage|context|chunk|result)s? ?#?\d\d?\b(?![.,]\d)|\[\d\d?\]|\b\d+ days? ago)"
)
# Each of these but a link has a digit within its first words. Asking that first spares most of a text the slow rest.
_NEAR_A_DIGIT = r"(?=\[|http|\b(?:[A-Za-z]{3,9}+[.,]? ?){0,2}+#?\d)"
_SET_APART = re.compile(
    rf"{_NEAR_A_DIGIT}(?:(?P<date>(?i:{DATE_IN_TEXT.pattern}))|(?P<part>{_PARTIAL_DATE})|{_CITATION}|https?://\S+)"
)
_BETWEEN_SENTENCES = re.compile(r"\. (?<=[a-z]\. )(?=[A-Z])")  # No date or citation reaches over it.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_NUMBER_IN_WORDS = rf"(?i:(?:{'|'.join(_TENS)})-(?:{'|'.join(_UNITS)})\b)"
_END_OR_NUMBER = rf"[.!?](?=\s)|\n|\d+(?:[.,]\d+)*(?:(?:st|nd|rd|th)\b)?|{_NUMBER_IN_WORDS}"
_TOKEN = regex.compile(rf"{_END_OR_NUMBER}|[{_UNSPACED}]|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+", regex.V1)
# The same for a text in Latin letters, in a fraction of the time.
_LATIN = "A-Za-zÀ-ÖØ-öø-ɏ"
_LATIN_TOKEN = re.compile(f" ?+([{_LATIN}]++(?!-)|{_END_OR_NUMBER}|[{_LATIN}]+)")
_OTHER_SCRIPT = re.compile(f"[^\\x00-\\x7f{_LATIN}£€–—‘’“”]")
# English grammar, and what a model says about its sources whatever they hold.
_COMMON = frozenset(
    """
    a about according after all also an and answer any are as at available based be because been before being between
    both but by can cannot context could current currently d data date dated did do document documents does don each
    fetched find following for from given had has have he her here his how however i if in information into is it its
    just know last latest ll m may me mention mentioned modified more most must my new newer no not note now of old
    older on one only or other our out over page per please provided question re recent retrieved s say says she should
    since so some sorry source sources state stated states such t tell than that the their them then there these they
    this those to today unable under up updated us ve version was we were what when where which while who will with
    would yes you your
    """.split()  # noqa: SIM905
)


class Term(msgspec.Struct, frozen=True, gc=False):
    """A value is a number, a date or a name. `word` is empty for what tells nothing; `written` is the text's own."""

    word: str
    is_value: bool
    written: str


FULL_STOP = Term("", False, ".")
_FULL_STOPS = frozenset({*".!?\n"})


@lru_cache(maxsize=1 << 14)
def _term(written: str, starts_a_sentence: bool) -> Term:
    if written in _FULL_STOPS:
        return FULL_STOP
    word = normalise(written)
    if number := _NUMBERS.get(written.lower()):
        return Term(number, True, written)
    if written[0].isdigit():
        return Term(re.sub(r"\.0+$", "", word), True, written)
    if word in _COMMON and written != "May":
        return Term("", False, written)
    return Term(word, written[0].isupper() and not starts_a_sentence, written)


def _words(text: str) -> list[Term]:
    token = _TOKEN if not text.isascii() and _OTHER_SCRIPT.search(text) else _LATIN_TOKEN
    written = token.findall(text)
    starts_a_sentence = [True, *map(_FULL_STOPS.__contains__, written)]
    return list(map(_term, written, starts_a_sentence))


def _date_terms(written: str, days: Days) -> Iterator[Term]:
    """One term for the day, so that "14 March" is no mention of 14."""
    meant = days_meant(written)
    if meant and not meant & days:
        day = min(meant)
        yield Term(f"{day.month}/{day.day}", True, written)
        yield Term(str(day.year), True, str(day.year))


def _partial_date_terms(written: str, days: Days) -> Iterator[Term]:
    month = month_number(re.findall(MONTH_NAME, written)[0])
    number = int(re.findall(r"\d+", written)[0])
    if any(day.month == month and number in (day.day, day.year) for day in days):
        return
    if number > 31:
        yield from _words(written)
    else:
        yield Term(f"{month}/{number}", True, written)


@lru_cache(maxsize=256)
def terms_of(text: str, days: Days) -> list[Term]:
    """Without links, citations such as "Document 2", and any of the `days`, however it is written."""
    text = text.replace("\N{NON-BREAKING HYPHEN}", "-")
    terms: list[Term] = []
    start = 0
    for found in _SET_APART.finditer(text):
        terms += _words(text[start : found.start()])
        start = found.end()
        if found["date"]:
            terms += _date_terms(found[0], days)
        elif found["part"]:
            terms += _partial_date_terms(found[0], days)
    terms += _words(text[start:])
    return terms


def _sentences(text: str) -> list[str]:
    edges = [0, *(found.end() for found in _BETWEEN_SENTENCES.finditer(text)), len(text)]
    return [text[start:end] for start, end in pairwise(edges)]


@lru_cache(maxsize=64)
def terms_of_versions(older: str, newer: str, days: Days) -> tuple[list[Term], list[Term]]:
    """The terms of each. Versions share most of their sentences, and the cache has those for the second."""
    older_sentences, newer_sentences = _sentences(older), _sentences(newer)
    older_terms: list[Term] = []
    newer_terms: list[Term] = []
    for run in Levenshtein.opcodes(older_sentences, newer_sentences):
        older_terms += terms_of("".join(older_sentences[run.src_start : run.src_end]), days)
        newer_terms += terms_of("".join(newer_sentences[run.dest_start : run.dest_end]), days)
    return older_terms, newer_terms
