"""Lays an infobox out as the labelled rows that its reader sees."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from colldate_builder.facts.catalogue import Fact, Family
from colldate_builder.facts.places import filled_slots, split_number
from colldate_builder.wikitext.infobox import Infobox
from colldate_builder.wikitext.rendering import plain_text, readable_text

_OFFICE_DETAILS = {
    *("office", "state", "statehouse", "statesenate", "stateassembly", "district", "constituency"),
    *("term", "termstart", "termend", "predecessor", "preceded"),
}


class InfoboxRow(NamedTuple):
    """`key` is the field that holds the value. `title_key` holds a slot's label, and `date_key` a figure's date."""

    label: str
    key: str
    title_key: str = ""
    date_key: str = ""

    @property
    def keys(self) -> set[str]:
        return {self.key, self.title_key, self.date_key} - {""}


def shown_value(wikitext: str) -> str:
    """Some fields hold the brackets of their row's layout, as in "(7)" titles."""
    text = plain_text(wikitext)
    bracketed = re.fullmatch(r"\(([^()]+)\)", text)
    return bracketed[1] if bracketed else text


def row_text(infobox: Infobox, row: InfoboxRow) -> str:
    text = f"{row.label}: {shown_value(infobox.value(row.key))}"
    if row.date_key:
        text += f" ({shown_value(infobox.value(row.date_key))})"
    return text


def _office_rows(infobox: Infobox, family: Family, office_key: str) -> Iterator[InfoboxRow]:
    """Labels carry no numbers, so the details of any other office would read as this one's."""
    own_name, own_number = split_number(office_key)
    for key, field in infobox.fields.items():
        name, number = split_number(key)
        is_detail = number == own_number and (name in _OFFICE_DETAILS or name == own_name)
        if is_detail or key == "name":
            yield InfoboxRow(family.labels.get(name, field.name), key)


def _date_keys(infobox: Infobox, family: Family) -> dict[str, str]:
    """The field that dates each figure, by the figure's field."""
    date_keys: dict[str, str] = {}
    for fact in family.facts.values():
        if date_key := infobox.first_filled(fact.as_of):
            date_keys |= dict.fromkeys(fact.fields, date_key)
    return date_keys


def rows_of(infobox: Infobox, family: Family, fact: Fact, needed: tuple[str, ...]) -> list[InfoboxRow]:
    """The rows that an excerpt of this fact may show, in the page's order."""
    if fact.office:
        return list(_office_rows(infobox, family, needed[0]))
    slots = filled_slots(infobox, family)
    date_keys = _date_keys(infobox, family)
    value_key, *other_keys = needed
    if date_key := infobox.first_filled(fact.as_of):
        date_keys[value_key] = date_key
    shown_in_other_rows = {*slots.values(), *date_keys.values(), *other_keys}
    rows: list[InfoboxRow] = []
    for key, field in infobox.fields.items():
        if key in slots:
            if label := readable_text(infobox.value(slots[key])).removesuffix(":"):
                rows.append(InfoboxRow(label, key, slots[key]))
        elif key in shown_in_other_rows:
            continue
        elif key in family.labels:
            rows.append(InfoboxRow(family.labels[key], key))
        elif key == value_key or not family.labels:
            rows.append(InfoboxRow(field.label, key))
    return [row._replace(date_key=date_keys.get(row.key, "")) for row in rows]
