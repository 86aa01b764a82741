"""Which fields of a document are dates, and the role of each."""

import re
from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from colldate_bench.audit.records.documents import Document
from colldate_bench.audit.records.names import FieldKind, Role, kind_of_field
from colldate_bench.audit.records.options import LogOptions
from colldate_builder.support.dates import AmbiguousDate, Stamp, read_date

_EMPTY = {"", "none", "null", "nan", "nat", "n/a", "na", "unknown", "-"}
_MAY_BE_A_DATE = re.compile(r"(?!http).{0,20}\d.{3,50}")
_SMALLEST_EPOCH = 1e6


class DateField(NamedTuple):
    """`stamp` is None only for an ambiguous date in a field that the audit does not use."""

    role: Role
    stamp: Stamp | None


# Is told a field's name and role, and why its value is no date.
Unreadable = Callable[[str, Role, ValueError], None]


def is_empty(value: object) -> bool:
    return not isinstance(value, dict | list) and str(value).strip().lower() in _EMPTY


def stamp_of(value: object, options: LogOptions) -> Stamp:
    """Raises `ValueError`, or its kind `AmbiguousDate`, with the value and the reason."""
    try:
        return read_date(value if isinstance(value, str | int | float) else str(value), options.date_order)
    except ValueError as error:
        kind = AmbiguousDate if isinstance(error, AmbiguousDate) else ValueError
        raise kind(f"cannot read {str(value)[:60]!r} as a date: {error}") from None


def may_be_a_date(value: object, kind: FieldKind) -> bool:
    if not isinstance(value, str | int | float | date):
        return False
    text = str(value)
    if text.replace(".", "", 1).isdecimal():
        return kind.takes_epochs and float(text) > _SMALLEST_EPOCH
    return bool(_MAY_BE_A_DATE.fullmatch(text))


def _mark_copies(document: Document, fields: dict[str, DateField]) -> None:
    """A header's bare date is a copy of the collection date if it is that day, and no other field's."""
    roles: dict[date, set[Role]] = {}
    for role, stamp in fields.values():
        if stamp and role != "unclear":
            roles.setdefault(stamp.day, set()).add(role)
    for name, (role, stamp) in fields.items():
        if name in document.header and role == "unclear" and stamp and roles.get(stamp.day) == {"collection"}:
            fields[name] = DateField("collection", stamp)


def date_fields(document: Document, options: LogOptions, unreadable: Unreadable) -> dict[str, DateField]:
    fields = {}
    for name, value in document.fields.items():
        kind = kind_of_field(str(name), options)
        if kind.role is None or not (kind.certain or may_be_a_date(value, kind)):
            continue
        try:
            fields[name] = DateField(kind.role, stamp_of(value, options))
        except AmbiguousDate as error:
            if kind.role == "unclear":
                fields[name] = DateField(kind.role, None)
            else:
                unreadable(name, kind.role, error)
        except ValueError as error:
            holds_fields = any(keys[0] == name for keys in document.paths.values())
            if kind.certain and not is_empty(value) and not holds_fields:
                unreadable(name, kind.role, error)
    if document.header:
        _mark_copies(document, fields)
    return fields
