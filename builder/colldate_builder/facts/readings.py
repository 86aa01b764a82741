"""Finds each fact of the catalogue in one infobox: in a field, a list with roles, a titled slot or an office."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from colldate_builder.facts.catalogue import Fact, Family
from colldate_builder.facts.dates import Span, term_start, written_date
from colldate_builder.facts.values import READERS, Value, split_notes
from colldate_builder.funnel import Dropped
from colldate_builder.matching import normalise
from colldate_builder.wikitext.infobox import Infobox
from colldate_builder.wikitext.rendering import LINK, plain_text, render_lines, visible


class Reading(NamedTuple):
    """A fact's value in one revision, or why it has none. `fields` are those that the evidence must show."""

    value: Value | None
    fields: tuple[str, ...] = ()
    since: Span | None = None
    as_of: Span | None = None
    reason: str = ""
    detail: str = ""


class _Place(NamedTuple):
    lines: Sequence[str]
    fields: tuple[str, ...]
    since: Span | None = None


_ROLE_SEPARATOR = re.compile(r"\s+and\s+|\s*[&,/;]\s*")
_STAND_IN = re.compile(r"\b(acting|interim|caretaker)\b ?")
# A role next to anything else is a division's: "President, Global Affairs" is not the president.
_COMPANION_ROLE = re.compile(
    r"((co|vice|executive|non executive|group|managing|deputy|senior|lead|independent|global) ?)*"
    r"(founder|chair(man|woman|person)?( of the board)?|president|director|owner|secretary|treasurer|partner"
    r"|c[a-z]{1,2}o|[es]?vp|md|chief \w+( officer)?)|(since|from) .*|\d{4}( present)?"
)
_ROLE_IN_LINE = re.compile(r"(?P<role>[^:]+): (?P<name>.+)|(?P<first>.+?)(?:,(?! (?:Jr|Sr)\b)| [–—-]) (?P<last>.+)")
_OFFICE_FIELDS = ("office", "state", "statehouse", "statesenate", "stateassembly", "assembly", "parliament")


@lru_cache(maxsize=4096)
def _roles(title: str) -> frozenset[str]:
    return frozenset(filter(None, (_STAND_IN.sub("", normalise(p)).strip() for p in _ROLE_SEPARATOR.split(title))))


def _holds(title: str, fact: Fact) -> bool:
    wanted, roles = _roles(",".join(fact.roles)), _roles(title)
    if any(role.startswith("co") and role[2:].strip().removesuffix("s") in wanted for role in roles):
        raise Dropped("several_values", title)
    return bool(roles & wanted) and all(role in wanted or _COMPANION_ROLE.fullmatch(role) for role in roles)


@lru_cache(maxsize=1024)
def _entries(wikitext: str) -> tuple[tuple[str, str], ...]:
    """Each entry of a list as (role, name): `Name (role)`, `Name, role` or `Role: Name`."""
    entries = []
    for line in render_lines(wikitext):
        bare, notes = split_notes(line)
        # Punctuation inside a link must not split the entry, so the search runs on a masked copy.
        parts = _ROLE_IN_LINE.fullmatch(LINK.sub(lambda link: "x" * len(link[0]), bare))
        if parts:
            role, name = (
                bare[slice(*parts.span(group))] for group in (("role", "name") if parts["role"] else ("last", "first"))
            )
            entries.append((visible(role), name + "".join(f" ({note})" for note in notes)))
        elif notes:
            entries.append((", ".join(notes), line))
    return tuple(entries)


def _slots(infobox: Infobox, family: Family) -> dict[str, str]:
    """The key of each titled value field, with its title field's."""
    return {
        value.replace("#", number): title.replace("#", number)
        for title, value in family.slots
        for number in (("", *map(str, range(15))) if "#" in title else ("",))
        if title.replace("#", number) in infobox.fields and value.replace("#", number) in infobox.fields
    }


def _offices(infobox: Infobox, fact: Fact, day: date) -> Iterator[_Place]:
    """The offices of the wanted kind that are held on a day, whatever their slot's number."""
    for key, field in infobox.fields.items():
        if not key.startswith(fact.fields) or (name := key.rstrip("0123456789")) not in fact.fields:
            continue
        slot = key[len(name) :]
        described = [base for base in (*_OFFICE_FIELDS, name) if base + slot in infobox.fields]
        if not re.search(fact.office, "\n".join(f"{base}={infobox.value(base + slot)}" for base in described), re.I):
            continue
        began, _, ended = plain_text(infobox.value(f"term{slot}")).partition("–")
        start = written_date(plain_text(infobox.value(f"termstart{slot}")) or began)
        end = written_date(plain_text(infobox.value(f"termend{slot}")) or ended)
        if not (start and start.first > day) and not (end and end.first <= day):
            yield _Place(render_lines(field.value), (key,), start)


def _places(infobox: Infobox, family: Family, fact: Fact, slots: dict[str, str], day: date) -> Iterator[_Place]:
    if fact.office:
        yield from _offices(infobox, fact, day)
        return
    for key in fact.fields:
        if key in infobox.fields and not (fact.roles and key in slots):
            lines = render_lines(infobox.value(key))
            if fact.line:
                lines = tuple(found[1] for line in lines if (found := re.search(fact.line, visible(line), re.I)))
            if lines or not fact.line:
                yield _Place(lines, (key,))
            break
    if fact.roles:
        for key, title in slots.items():
            try:
                role = split_notes(plain_text(infobox.value(title)))[0]
            except Dropped:
                continue
            if _holds(role, fact):
                yield _Place(render_lines(infobox.value(key)), (title, key))
        for key in family.role_lists:
            yield from (_Place([name], (key,)) for role, name in _entries(infobox.value(key)) if _holds(role, fact))


@lru_cache(maxsize=4096)
def _value(fact: Fact, lines: tuple[str, ...]) -> Value:
    return READERS[fact.type](lines)


def _read(infobox: Infobox, fact: Fact, places: list[_Place]) -> Reading:
    values = [_value(fact, tuple(place.lines)) for place in places]
    if len({value.answer for value in values}) > 1:
        raise Dropped("several_values")
    value, place = values[0], places[0]
    dated = tuple(key for key in fact.as_of if key in infobox.fields)[:1]
    as_of = written_date(value.note) if fact.type in ("number", "amount") and not fact.grows else None
    as_of = as_of or next((written_date(plain_text(infobox.value(key))) for key in dated), None)
    since = place.since or (term_start(value.note) if fact.type == "entity" else None)
    return Reading(value, place.fields + dated, since, as_of)


def read_facts(infobox: Infobox, family: Family, day: date) -> dict[str, Reading]:
    """The facts that the infobox states, by predicate, for a question on `day`."""
    readings = {}
    slots = _slots(infobox, family)
    for predicate, fact in family.facts.items():
        try:
            if places := list(_places(infobox, family, fact, slots, day)):
                readings[predicate] = _read(infobox, fact, places)
        except Dropped as dropped:
            readings[predicate] = Reading(None, reason=dropped.reason, detail=dropped.detail)
    return readings
