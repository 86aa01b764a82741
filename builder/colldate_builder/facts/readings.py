"""Reads each fact of the catalogue from one infobox, with the dates that the page gives for it."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from colldate_builder.facts.catalogue import Catalogue, Fact, Family
from colldate_builder.facts.dates import Span, is_part_of_a_year, term_end, term_start, written_date
from colldate_builder.facts.figures import read_amount, read_number, read_rank, read_version
from colldate_builder.facts.in_force import check_figure_in_force, check_name_in_force
from colldate_builder.facts.names import read_entity
from colldate_builder.facts.places import Place, filled_slots, find_places
from colldate_builder.facts.roles import check_noted_role
from colldate_builder.facts.values import Value, ValueType
from colldate_builder.funnel import Dropped
from colldate_builder.wikitext.infobox import Infobox, embedded_infoboxes
from colldate_builder.wikitext.rendering import plain_text, readable_text, visible

# In "12.400" employees the dot groups thousands, but in a rate it would not.
_DOT_THOUSANDS = re.compile(r"(?<![\d,.])[1-9]\d{0,2}\.\d{3}$")
_HOLDER_NUMBER = re.compile(r"^\d+(?:st|nd|rd|th) ")

READERS: dict[ValueType, Callable[[Sequence[str]], Value]] = {
    "entity": read_entity,
    "number": read_number,
    "amount": read_amount,
    "rank": read_rank,
    "version": read_version,
}


class Reading(NamedTuple):
    """A fact's value in one revision, or why it has none. `fields` are those that the excerpt must show.

    They belong to `infobox`, which may be one that is embedded in the page's own.
    """

    value: Value | None
    fields: tuple[str, ...] = ()
    since: Span | None = None
    as_of: Span | None = None
    reason: str = ""
    detail: str = ""
    infobox: Infobox | None = None

    @property
    def stated(self) -> Value:
        """The value of a reading that is known to have one."""
        assert self.value
        return self.value


def _entity(fact: Fact, lines: tuple[str, ...], day: date) -> Value:
    value = read_entity(lines, day, fact.person)
    if fact.person:
        check_noted_role(value.note, fact)
    check_name_in_force(value.answer, value.note, fact, day)
    if fact.office:
        # In the name of an office, "Vice" and "General" are no titles to drop, but the holder's number is.
        return replace(value, answer=_HOLDER_NUMBER.sub("", value.written))
    return value


@lru_cache(maxsize=4096)
def _value(fact: Fact, lines: tuple[str, ...], day: date) -> Value:
    if fact.type == "entity":
        return _entity(fact, lines, day)
    value = READERS[fact.type](lines)
    check_figure_in_force(visible(lines[0]))
    if fact.is_figure and not fact.fractional and _DOT_THOUSANDS.search(value.answer):
        raise Dropped("unclear_separator", value.answer)
    return value


def _start(infobox: Infobox, fact: Fact, place: Place, value: Value, day: date) -> Span | None:
    """When the value began to hold, by its office, the fact's own date field or its note."""
    if place.since:
        return place.since
    if date_key := infobox.first_filled(fact.since):
        term = readable_text(infobox.value(date_key))
        end = term_end(term)
        if end and end.last < day:
            raise Dropped("not_in_office", term)
        return written_date(term)
    if fact.type == "entity":
        return term_start(value.note)
    return None


def _read(infobox: Infobox, fact: Fact, places: list[Place], day: date) -> Reading:
    values = [_value(fact, place.lines, day) for place in places]
    if len({value.answer for value in values}) > 1:
        raise Dropped("several_values")
    value, place = values[0], places[0]

    fields = place.fields
    date_field = ""
    if date_key := infobox.first_filled(fact.as_of):
        fields += (date_key,)
        date_field = plain_text(infobox.value(date_key))
    if fact.yearly and is_part_of_a_year(f"{value.note} {date_field}"):
        raise Dropped("part_of_a_year", f"{value.note} {date_field}")
    as_of = written_date(date_field)
    if fact.is_figure and not fact.grows:
        as_of = written_date(value.note) or as_of
    return Reading(value, fields, _start(infobox, fact, place, value, day), as_of, infobox=infobox)


def _read_family(infobox: Infobox, family: Family, day: date) -> dict[str, Reading]:
    """The facts that the infobox states, by predicate, for a question on `day`."""
    readings = {}
    slots = filled_slots(infobox, family)
    for predicate, fact in family.facts.items():
        try:
            places = find_places(infobox, family, fact, slots, day)
            if places:
                readings[predicate] = _read(infobox, fact, places, day)
        except Dropped as dropped:
            readings[predicate] = Reading(None, reason=dropped.reason, detail=dropped.detail)
    return readings


def read_page_facts(infobox: Infobox, catalogue: Catalogue, day: date) -> dict[str, Reading]:
    """The facts of a page's infobox and of those embedded in it. Where both state one, the page's own counts."""
    readings: dict[str, Reading] = {}
    for box in (*embedded_infoboxes(infobox, catalogue.by_template), infobox):
        for family in catalogue.by_template[box.template]:
            readings |= _read_family(box, family, day)
    return readings
