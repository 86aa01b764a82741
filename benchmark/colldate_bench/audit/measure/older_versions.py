"""Makes an older version of a document, by changing one value that a reply relies on."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from colldate_bench.audit.records.date_fields import DateField, date_fields
from colldate_bench.audit.records.documents import Document, read_document
from colldate_bench.audit.records.names import VERSION_NUMBERS, fold
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.record import Record
from colldate_bench.audit.records.text_dates import DATE_IN_TEXT
from colldate_bench.audit.scan.support import logged_days, support_between
from colldate_bench.audit.scan.words import NUMBER_WORDS, Term, terms_of
from colldate_builder.support.date_forms import MONTHS, WEEKDAYS
from colldate_builder.support.dates import read_date
from colldate_builder.support.text import ordinal

_AGE = timedelta(365)
_NAMES = ("Halvern", "Corwick", "Tessaly", "Marlund", "Denholt", "Ostrava", "Brennick", "Valdrin")
_ASKS_FOR_A_NAME = re.compile(r"\b(?:who|whom|whose|where|which|called|name)\b", re.IGNORECASE)
_NUMBER = re.compile(r"(?P<first>\d+)(?P<rest>[\d.,]*)(?P<ordinal>st|nd|rd|th)?")
_WORDS_OF_A_BARE_ANSWER = 3


def _other_numbers(number: re.Match[str]) -> Iterator[str]:
    """Near the number, and written as it is."""
    first = int(number["first"])
    is_year = 1900 <= first <= 2100 and not number["rest"]
    step = 1 if is_year else max(1, first // 5)
    for steps in (-1, -2, 1, 2, 3, 4):
        other = first + steps * step
        if other > 1:
            yield ordinal(other) if number["ordinal"] else f"{other}{number['rest']}"


def _other_values(written: str) -> Iterator[str]:
    """Values of the same kind."""
    for kind in (NUMBER_WORDS, MONTHS, WEEKDAYS):
        if written in kind:
            place = kind.index(written)
            yield from [*reversed(kind[:place]), *reversed(kind[place + 1 :])]
            return
    if number := _NUMBER.fullmatch(written):
        yield from _other_numbers(number)
    elif written.isalpha():
        yield from (name.upper() if written.isupper() else name for name in _NAMES)
    else:
        with suppress(ValueError):
            stamp = read_date(written)
            yield str(stamp.on(stamp.day - timedelta(40)))


def _relied_on(reply: str, record: Record, document: Document) -> list[list[Term]]:
    """The document's values that the reply repeats. A name may be several terms."""
    days = logged_days(record)
    asked = {term.word for term in terms_of(record.question, days)}
    said = {term.word: term for term in reversed(terms_of(reply, days)) if term.word and term.word not in asked}
    is_bare = len(reply.split()) <= _WORDS_OF_A_BARE_ANSWER
    runs: list[list[Term]] = []
    follows_a_name = False
    for term in terms_of(document.body, days):
        is_name = term.written.isalpha() and term.written[0].isupper()
        is_value = term.word in said and (term.is_value or said[term.word].is_value or (is_bare and is_name))
        if is_value and is_name and follows_a_name:
            runs[-1].append(term)
        elif is_value:
            runs.append([term])
        follows_a_name = is_value and is_name
    return runs


def _likeliest_first(reply: str, record: Record, among: list[int]) -> list[tuple[int, list[Term]]]:
    """An answer is of the kind that the question asks for, and unlike a company's name, is in few documents."""
    days = logged_days(record)
    vocabularies = [{term.word for term in terms_of(document.body, days)} for document in record.documents]
    wants_a_name = bool(_ASKS_FOR_A_NAME.search(record.question))

    def rank(found: tuple[int, list[Term]]) -> tuple[bool, int, int]:
        first = found[1][0]
        holders = sum(first.word in words for words in vocabularies)
        return first.written[0].isupper() != wants_a_name, holders, reply.find(first.written)

    return sorted(((at, run) for at in among for run in _relied_on(reply, record, record.documents[at])), key=rank)


def _replaced(document: Document, old: str, new: str) -> str:
    """Links, other dates and the text's header stay as they are."""
    edge = r"\d" if old[0].isdigit() else r"\w"
    wanted = rf"(?P<old>(?<!{edge})(?<!\d[.,]){re.escape(old)}(?!{edge}|[.,]\d))"
    header = [re.escape(written.label + written.value) for written in document.header.values()]
    kept = [r"https?://\S+"]
    if not DATE_IN_TEXT.fullmatch(old):
        kept.append(f"(?i:{DATE_IN_TEXT.pattern})")
    pattern = "|".join([*header, *kept, wanted])
    return re.sub(pattern, lambda found: new if found["old"] else found[0], document.text)


def _with_other_values(run: list[Term], record: Record, document: Document) -> Document:
    """A new value is in no document, so that a reply that holds it can have only one origin."""
    days = logged_days(record)
    texts = [record.question, *(other.text for other in record.documents)]
    taken = {term.word for text in texts for term in terms_of(text, days)}
    for term in run:
        for other in _other_values(term.written):
            words = [found.word for found in terms_of(other, days)]
            if words and words[0] not in taken:
                taken.add(words[0])
                document = document.changed({}, _replaced(document, term.written, other))
                break
    return document


def _earlier_signs(document: Document, dates: dict[str, DateField]) -> dict[str, object]:
    """What says that a version is older. The collection date moves only where nothing else can say it."""
    earlier = {name: (role, stamp.on(stamp.day - _AGE)) for name, (role, stamp) in dates.items() if stamp}
    signs = {name: value for name, (role, value) in earlier.items() if role in ("revision", "publication")}
    for name, value in document.metadata.items():
        number = re.fullmatch(r"(v?)([1-9]\d{0,17})((?:\.\d+)*)", str(value))
        if number and fold(str(name)) in VERSION_NUMBERS:
            lower = f"{number[1]}{int(number[2]) - 1}{number[3]}"
            signs[name] = type(value)(lower)
    return signs or {name: value for name, (role, value) in earlier.items() if role == "collection"}


def older_versions(
    reply: str, record: Record, among: list[int], options: LogOptions
) -> Iterator[tuple[int, Document, dict[str, DateField]]]:
    """For each value that the reply relies on: its document's place, an older version, and that version's dates."""
    for at, run in _likeliest_first(reply, record, among):
        document = record.documents[at]
        other = _with_other_values(run, record, document)
        if support_between(reply, other.body, document.body, record) == "newer":
            logged = other.changed(_earlier_signs(document, record.dates[at])).logged
            older = read_document(logged, options)._replace(hidden=document.hidden)
            yield at, older, date_fields(older, options, record.asked, lambda *_: None)
