"""Reads each fact of the catalogue from one infobox, with the dates that the page gives for it."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from colldate_builder.facts.catalogue import Fact, Family
from colldate_builder.facts.dates import Span, term_start, written_date
from colldate_builder.facts.figures import read_amount, read_number, read_rank, read_version
from colldate_builder.facts.names import read_entity
from colldate_builder.facts.places import Place, filled_slots, find_places
from colldate_builder.facts.values import Value, ValueType
from colldate_builder.funnel import Dropped
from colldate_builder.wikitext.infobox import Infobox
from colldate_builder.wikitext.rendering import plain_text

READERS: dict[ValueType, Callable[[Sequence[str]], Value]] = {
    "entity": read_entity,
    "number": read_number,
    "amount": read_amount,
    "rank": read_rank,
    "version": read_version,
}


class Reading(NamedTuple):
    """A fact's value in one revision, or why it has none. `fields` are those that the excerpt must show."""

    value: Value | None
    fields: tuple[str, ...] = ()
    since: Span | None = None
    as_of: Span | None = None
    reason: str = ""
    detail: str = ""


@lru_cache(maxsize=4096)
def _value(fact: Fact, lines: tuple[str, ...]) -> Value:
    return READERS[fact.type](lines)


def _read(infobox: Infobox, fact: Fact, places: list[Place]) -> Reading:
    values = [_value(fact, place.lines) for place in places]
    if len({value.answer for value in values}) > 1:
        raise Dropped("several_values")
    value, place = values[0], places[0]

    fields = place.fields
    as_of = None
    if fact.type in ("number", "amount") and not fact.grows:
        as_of = written_date(value.note)
    if date_key := infobox.first_filled(fact.as_of):
        fields += (date_key,)
        as_of = as_of or written_date(plain_text(infobox.value(date_key)))

    since = place.since
    if not since and fact.type == "entity":
        since = term_start(value.note)
    return Reading(value, fields, since, as_of)


def read_facts(infobox: Infobox, family: Family, day: date) -> dict[str, Reading]:
    """The facts that the infobox states, by predicate, for a question on `day`."""
    readings = {}
    slots = filled_slots(infobox, family)
    for predicate, fact in family.facts.items():
        try:
            places = find_places(infobox, family, fact, slots, day)
            if places:
                readings[predicate] = _read(infobox, fact, places)
        except Dropped as dropped:
            readings[predicate] = Reading(None, reason=dropped.reason, detail=dropped.detail)
    return readings
