"""What one revision of a record says about a fact on a given day, and the excerpt that shows it."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from colldate_builder.facts.dates import Span, written_date
from colldate_builder.facts.readings import READERS, Reading
from colldate_builder.facts.values import Value, ValueType
from colldate_builder.funnel import Dropped
from colldate_builder.matching import mentions
from colldate_builder.pairs.excerpts import LONGEST_EXCERPT, NEIGHBOURS_A_SIDE, Excerpt, check_excerpt
from colldate_builder.pairs.timeline import ABSENT
from colldate_builder.records.expressions import fill
from colldate_builder.records.recipe import Entry, RecordFact, RecordKind
from colldate_builder.records.revisions import Content


class Statement(NamedTuple):
    """`entry` is the one that holds on the day, if the reading has a value."""

    reading: Reading
    entry: Entry | None = None


def span_of(text: str | None) -> Span | None:
    return written_date(text) if text else None


def holds_on(entry: Entry, day: date) -> bool:
    since, until = span_of(entry.since), span_of(entry.until)
    if since and since.first > day:
        return False
    return not until or until.last >= day


def _current(entries: Sequence[Entry], day: date) -> list[Entry]:
    """The entries that hold on a day. Of figures for several years, the latest stands."""
    holding = [entry for entry in dict.fromkeys(entries) if holds_on(entry, day)]
    periods = [span_of(entry.as_of) for entry in holding]
    latest = max(filter(None, periods), default=None)
    return [entry for entry, period in zip(holding, periods, strict=True) if period == latest]


@lru_cache(maxsize=1 << 14)
def _read_value(type: ValueType, text: str) -> Value:
    return READERS[type]([text])


def _value(fact: RecordFact, text: str) -> Value:
    """A name that the recipe lists is a value, even one that stands for a gap on a wiki: Pending, Independent."""
    if fact.type == "entity" and text.casefold() in map(str.casefold, chain(fact.aliases, *fact.order)):
        return Value(fact.type, text, written=text)
    value = _read_value(fact.type, text)
    if fact.type == "entity" and not fact.person:
        # Only a person has titles to lose: Gen Digital is no general.
        return replace(value, answer=value.written)
    return value


def statement(content: Content | None, name: str, fact: RecordFact, day: date) -> Statement:
    current = _current(content.entries.get(name, ()), day) if content else []
    texts = list(dict.fromkeys(entry.value for entry in current))
    if len(texts) > 1:
        return Statement(Reading(None, reason="several_values", detail="; ".join(map(str, texts))))
    if not texts or texts[0] is None:
        return Statement(ABSENT)
    entry = current[0]
    try:
        value = _value(fact, texts[0])
    except Dropped as dropped:
        return Statement(Reading(None, reason=dropped.reason, detail=texts[0]))
    return Statement(Reading(value, since=span_of(entry.since), as_of=span_of(entry.as_of)), entry)


def template_values(content: Content, kind: RecordKind) -> dict[str, str | None]:
    return content.fields | {"title": fill(kind.title, content.fields)}


def _line(content: Content, kind: RecordKind, name: str, day: date) -> str | None:
    fact = kind.facts[name]
    reading, entry = statement(content, name, fact, day)
    if not reading.value or not entry:
        return None
    value = f"{reading.value.answer} {fact.unit}".strip()
    own = {"label": fact.label, "value": value, "since": entry.since, "as_of": entry.as_of}
    return fill(fact.line, template_values(content, kind) | own)


def write_excerpt(
    content: Content, kind: RecordKind, name: str, day: date, own: Sequence[str], other: Sequence[str]
) -> str:
    """The record's context, then the fact between its neighbours in the recipe. No line shows the other answer."""
    fact_line = _line(content, kind, name, day)
    if fact_line is None:
        raise Dropped("answer_not_shown")
    room = LONGEST_EXCERPT - len(fact_line)

    def fitting(lines: Iterator[str | None]) -> Iterator[str]:
        nonlocal room
        for line in filter(None, lines):
            _, shows_other = mentions(line, own, other)
            if len(line) < room and not shows_other:
                room -= len(line) + 1
                yield line

    def neighbours(names: Sequence[str]) -> list[str]:
        lines = (_line(content, kind, neighbour, day) for neighbour in names)
        return list(islice(fitting(lines), NEIGHBOURS_A_SIDE))

    names = list(kind.facts)
    place = names.index(name)
    context = list(fitting(fill(line, content.fields) for line in kind.context))
    before = neighbours(names[:place][::-1])[::-1]
    after = neighbours(names[place + 1 :])
    text = "\n".join([*context, *before, fact_line, *after])
    check_excerpt(Excerpt(text, text), own, other)
    return text
