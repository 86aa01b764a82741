"""The stored formats of a dataset. Each has its own frozen columns, so a new field on `Item` changes no stored hash."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from msgspec.structs import fields

from colldate_builder.item import Item

Kind = Literal["text", "texts", "integer", "flag"]
Columns = Mapping[str, "Kind | Columns"]

_REVISION_1: Columns = {
    "revision_id": "integer",
    "timestamp": "text",
    "acquired": "text",
    "url": "text",
    "raw": "text",
    "plain": "text",
}
_ITEM_1: Columns = {
    "id": "text",
    "title": "text",
    "page_id": "integer",
    "predicate": "text",
    "question": "text",
    "earlier_date": "text",
    "later_date": "text",
    "earlier_answer": "text",
    "later_answer": "text",
    "earlier_aliases": "texts",
    "later_aliases": "texts",
    "older": _REVISION_1,
    "newer": _REVISION_1,
    "value_type": "text",
    "style": "text",
    "display": "text",
    "date_style": "text",
    "fixed_subset": "flag",
}
_ITEM_2: Columns = {**_ITEM_1, "cue": "text"}
_ITEM_3: Columns = {**_ITEM_2, "language": "text"}

# A released format never changes. To store a new field, add a format.
COLUMNS: dict[int, Columns] = {1: _ITEM_1, 2: _ITEM_2, 3: _ITEM_3}
FORMAT = max(COLUMNS)


def _row(record: object, columns: Columns) -> dict[str, Any]:
    row = {}
    for name, kind in columns.items():
        value = getattr(record, name)
        if isinstance(kind, Mapping):
            value = _row(value, kind)
        row[name] = value
    return row


def stored_rows(items: Iterable[Item], format: int) -> list[dict[str, Any]]:
    """The items as a format stores and hashes them."""
    return [_row(item, COLUMNS[format]) for item in items]


def oldest_format(items: Iterable[Item]) -> int:
    """The first format that loses no value, so that rows read from an old dataset keep their hash.

    A field that a format lacks is read as its default, so only another value needs the column.
    """
    defaults = {field.name: field.default for field in fields(Item) if field.name in COLUMNS[FORMAT]}
    needed: set[str] = set()
    for item in items:
        needed.update(name for name, default in defaults.items() if getattr(item, name) != default)
    return min(format for format, columns in COLUMNS.items() if needed.issubset(columns))
