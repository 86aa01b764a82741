"""Finds where an infobox states a fact: in a field, a list with roles, a titled slot or an office."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from colldate_builder.facts.catalogue import Fact, Family
from colldate_builder.facts.dates import Span, written_date
from colldate_builder.facts.roles import list_entries, names_role, shares_role
from colldate_builder.facts.values import split_notes, with_notes
from colldate_builder.funnel import Dropped
from colldate_builder.wikitext.infobox import Infobox
from colldate_builder.wikitext.rendering import plain_text, readable_text, render_lines, visible

_SLOT_NUMBERS = ("", *map(str, range(15)))
_SEAT_FIELDS = ("state", "statehouse", "statesenate", "stateassembly", "assembly", "parliament")
_OFFICE_FIELDS = ("office", *_SEAT_FIELDS)


class Place(NamedTuple):
    """The rendered lines that hold a value, and the keys of the fields that a reader needs to see it."""

    lines: tuple[str, ...]
    fields: tuple[str, ...]
    since: Span | None = None


def filled_slots(infobox: Infobox, family: Family) -> dict[str, str]:
    """The key of each titled value field, with its title field's."""
    slots = {}
    for title_pattern, value_pattern in family.slots:
        numbers = _SLOT_NUMBERS if "#" in title_pattern else ("",)
        for number in numbers:
            title_key = title_pattern.replace("#", number)
            value_key = value_pattern.replace("#", number)
            if title_key in infobox.fields and value_key in infobox.fields:
                slots[value_key] = title_key
    return slots


def split_number(key: str) -> tuple[str, str]:
    """`district2` is the field `district` of office 2."""
    name = key.rstrip("0123456789")
    return name, key.removeprefix(name)


def _describe_office(infobox: Infobox, field: str, number: str) -> str:
    """The text that a fact's `office` pattern is matched against."""
    lines = []
    for name in (*_OFFICE_FIELDS, field):
        if name + number in infobox.fields:
            lines.append(f"{name}={infobox.value(name + number)}")
    return "\n".join(lines)


def _term(infobox: Infobox, number: str) -> tuple[Span | None, Span | None]:
    began, _, ended = plain_text(infobox.value(f"term{number}")).partition("–")
    start = plain_text(infobox.value(f"termstart{number}")) or began
    end = plain_text(infobox.value(f"termend{number}")) or ended
    return written_date(start), written_date(end)


def _is_held(start: Span | None, end: Span | None, day: date) -> bool:
    not_begun = start and start.first > day
    is_over = end and end.first <= day
    return not not_begun and not is_over


def _check_no_seat_besides(infobox: Infobox, day: date) -> None:
    """A member who also chairs a committee holds two offices, though only one stands in an `office` field."""
    for key in infobox.fields:
        field, number = split_number(key)
        is_seat = field in _SEAT_FIELDS and f"office{number}" not in infobox.fields
        if is_seat and _is_held(*_term(infobox, number), day):
            raise Dropped("several_values", key)


def _in_offices(infobox: Infobox, fact: Fact, day: date) -> Iterator[Place]:
    """The offices of the wanted kind that are held on a day, whatever their slot's number."""
    for key in infobox.fields:
        field, number = split_number(key)
        if field not in fact.fields:
            continue
        if not re.search(fact.office, _describe_office(infobox, field, number), re.IGNORECASE):
            continue
        start, end = _term(infobox, number)
        if not _is_held(start, end, day):
            continue
        if field == "office":
            _check_no_seat_besides(infobox, day)
        yield Place(render_lines(infobox.value(key)), (key,), start)


def _picked_lines(lines: tuple[str, ...], pattern: str) -> tuple[str, ...]:
    matches = [re.search(pattern, visible(line), re.IGNORECASE) for line in lines]
    return tuple(found[1] for found in matches if found)


def _in_field(infobox: Infobox, fact: Fact, slots: dict[str, str]) -> Iterator[Place]:
    """Only the first of the field's synonyms counts."""
    for key in fact.fields:
        has_own_title = fact.roles and key in slots
        if key not in infobox.fields or has_own_title:
            continue
        lines = render_lines(infobox.value(key))
        if not fact.line:
            yield Place(lines, (key,))
        elif picked := _picked_lines(lines, fact.line):
            yield Place(picked, (key,))
        return


def _in_slots(infobox: Infobox, fact: Fact, slots: dict[str, str]) -> Iterator[Place]:
    for value_key, title_key in slots.items():
        title, notes = split_notes(readable_text(infobox.value(title_key)))
        if shares_role(title, fact):
            raise Dropped("several_values", title)
        if names_role(title, fact):
            # A note on the title, such as "(elect)" or a term, is about its holder.
            lines = render_lines(infobox.value(value_key))
            noted_lines = tuple(with_notes(line, notes) for line in lines)
            yield Place(noted_lines, (value_key, title_key))


def _in_lists(infobox: Infobox, family: Family, fact: Fact) -> Iterator[Place]:
    for key in family.role_lists:
        for entry in list_entries(infobox.value(key)):
            if names_role(entry.title, fact):
                yield Place((entry.name,), (key,))


def find_places(infobox: Infobox, family: Family, fact: Fact, slots: dict[str, str], day: date) -> list[Place]:
    if fact.office:
        return list(_in_offices(infobox, fact, day))
    places = list(_in_field(infobox, fact, slots))
    if fact.roles:
        places += _in_slots(infobox, fact, slots)
        places += _in_lists(infobox, family, fact)
    return places
