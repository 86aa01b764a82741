"""Which fields of a document are dates, and the role of each."""

import re
from collections.abc import Callable
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from colldate_bench.audit.records.ages import When, days_old, read_age
from colldate_bench.audit.records.documents import Document
from colldate_bench.audit.records.names import FieldKind, Role, kind_of_field
from colldate_bench.audit.records.options import LogOptions
from colldate_builder.support.dates import AmbiguousDate, Stamp, read_date

_EMPTY = {"", "none", "null", "nan", "nat", "n/a", "na", "unknown", "-"}
_MAY_BE_A_DATE = re.compile(r"(?!http).{0,20}\d.{3,50}|(?i:today|yesterday|just now|an? \w+ ago)")
_SMALLEST_EPOCH = 1e6
_MOST_DAYS = 9999


class DateField(NamedTuple):
    """`stamp` is None only for an ambiguous date in a field that the audit does not use."""

    role: Role
    stamp: When | None


# Is told a field's name and role, and why its value is no date.
Unreadable = Callable[[str, Role, ValueError], None]


def is_empty(value: object) -> bool:
    return not isinstance(value, dict | list) and str(value).strip().lower() in _EMPTY


def stamp_of(value: object, options: LogOptions) -> Stamp:
    """Raises `ValueError`, or its kind `AmbiguousDate`, with the value and the reason."""
    try:
        return read_date(value if isinstance(value, (str, int, float)) else str(value), options.date_order)
    except ValueError as error:
        kind = AmbiguousDate if isinstance(error, AmbiguousDate) else ValueError
        # Nothing tells what an object holds, and it may be private.
        shown = "an object" if isinstance(value, dict | list) else repr(str(value)[:60])
        raise kind(f"cannot read {shown} as a date: {error}") from None


def _may_be_a_date(value: object, kind: FieldKind) -> bool:
    if not isinstance(value, (str, int, float, date)):
        return False
    text = str(value)
    if text.replace(".", "", 1).isdecimal():
        return kind.counts_days or (kind.takes_epochs and float(text) > _SMALLEST_EPOCH)
    return bool(_MAY_BE_A_DATE.fullmatch(text))


def _when(value: object, kind: FieldKind, options: LogOptions, today: date) -> When:
    if kind.counts_days and str(value).isdecimal() and int(str(value)) <= _MOST_DAYS:
        return days_old(value, int(str(value)), today)
    try:
        return stamp_of(value, options)
    except ValueError:
        if isinstance(value, str) and (age := read_age(value, today)):
            return age
        raise


def _mark_copies(document: Document, fields: dict[str, DateField]) -> None:
    """A header's bare date is a copy of the collection date if it is that day, and no other field's."""
    roles: dict[date, set[Role]] = {}
    for role, stamp in fields.values():
        if stamp and role != "unclear":
            roles.setdefault(stamp.day, set()).add(role)
    for name, (role, stamp) in fields.items():
        if name in document.header and role == "unclear" and stamp and roles.get(stamp.day) == {"collection"}:
            fields[name] = DateField("collection", stamp)


@lru_cache(maxsize=256)
def _candidates(names: tuple[str, ...], options: LogOptions) -> list[tuple[str, Role, FieldKind]]:
    kinds = {name: kind_of_field(str(name), options) for name in names}
    return [(name, kind.role, kind) for name, kind in kinds.items() if kind.role]


def date_fields(document: Document, options: LogOptions, today: date, unreadable: Unreadable) -> dict[str, DateField]:
    """An age is counted back from `today`."""
    values = document.fields
    fields = {}
    for name, role, kind in _candidates(tuple(values), options):
        value = values[name]
        if not kind.certain and not _may_be_a_date(value, kind):
            continue
        try:
            fields[name] = DateField(role, _when(value, kind, options, today))
        except AmbiguousDate as error:
            if role == "unclear":
                fields[name] = DateField(role, None)
            else:
                unreadable(name, role, error)
        except ValueError as error:
            holds_fields = any(keys[0] == name for keys in document.paths.values())
            if kind.certain and not is_empty(value) and not holds_fields:
                unreadable(name, role, error)
    if document.header:
        _mark_copies(document, fields)
    return fields
