"""Speeds up the scan of a long log: a record that is like an earlier one in all that matters is only counted.

Nothing is judged here. A record's `outline` holds its keys and how its sources, texts and dates compare, and the
scanner judges one record of each outline. Whatever is unusual has no outline, and is read in full.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from colldate_bench.audit.date_fields import may_be_a_date
from colldate_bench.audit.dates import AmbiguousDate, Stamp, read_date
from colldate_bench.audit.documents import read_document
from colldate_bench.audit.headers import header_of
from colldate_bench.audit.keys import VERSION_NUMBERS, FieldKind, LogOptions, fold, kind_of_field, names_for
from colldate_bench.audit.readers.rows import NO_QUESTION
from colldate_bench.audit.records import Record, usual_keys
from colldate_bench.audit.sources import canonical, is_vague, naming_fields

_MOST_OUTLINES = 256
_SCALARS = (str, int, float, bool, type(None))


class _Unusual(ValueError):
    pass


class _Layout(NamedTuple):
    """Of a document whose fields are at its top or under `metadata`."""

    text: str
    source: str | None
    fields: list[tuple[str, FieldKind]]
    has_a_version_number: bool


@dataclass
class _Group:
    example: Record
    others: int = 0


# A document's layout, its text, and its dates by name.
_Page = tuple[_Layout, str, dict[str, Stamp]]


def _comparison(first: _Page, second: _Page, asked: date) -> Hashable:
    """All that the scan compares in two documents of one source."""
    layout, text, dates = first
    other_layout, other_text, other_dates = second
    if layout is not other_layout or layout.has_a_version_number or dates.keys() != other_dates.keys():
        raise _Unusual
    orders = [text.strip() == other_text.strip()]
    for name, (_, day, moment, _) in dates.items():
        _, other_day, other_moment, _ = other_dates[name]
        distance, other_distance = abs(day - asked), abs(other_day - asked)
        orders += (moment < other_moment, moment == other_moment, day < other_day, day == other_day)
        orders += (distance < other_distance, distance == other_distance)
    return tuple(orders)


class Skimmer:
    def __init__(self, options: LogOptions) -> None:
        self._options = options
        self._layouts: dict[Hashable, _Layout | None] = {}
        self._groups: dict[Hashable, _Group] = {}
        self._latest: Hashable = None

    def _layout(self, logged: dict[str, Any], fields: dict[str, Any]) -> _Layout | None:
        options = self._options
        document = read_document(logged, options)
        by_name = {fold(str(key)): key for key in logged}
        text = next((by_name[name] for name in names_for("text_key", options) if name in by_name), None)
        is_flat = all(isinstance(value, _SCALARS) for key, value in fields.items() if key != "metadata")
        is_plain = document.hidden is None and not document.nested and document.metadata.keys() <= fields.keys()
        if text is None or not is_flat or not is_plain or by_name.keys() & {"meta", "extrainfo", "nodecontent", "data"}:
            return None
        names = tuple(document.metadata)
        kinds = [(name, kind_of_field(str(name), options)) for name in names]
        source = next(iter(naming_fields(names, options)), None)
        if source is None and options.group_by:
            return None
        return _Layout(text, source, kinds, any(fold(str(name)) in VERSION_NUMBERS for name in names))

    def _dates(self, layout: _Layout, fields: dict[str, Any]) -> dict[str, Stamp]:
        dates = {}
        for name, kind in layout.fields:
            value = fields[name]
            if kind.certain:
                dates[name] = read_date(str(value), self._options.date_order)
            elif isinstance(value, str) and value.startswith("http"):
                continue
            elif not isinstance(value, _SCALARS) or str(value).lstrip().startswith(("{", "[")):
                raise _Unusual
            elif kind.role and may_be_a_date(value, kind):
                self._read_if_a_date(name, value, dates)
        return dates

    def _read_if_a_date(self, name: str, value: object, dates: dict[str, Stamp]) -> None:
        try:
            dates[name] = read_date(value, self._options.date_order)
        except AmbiguousDate:
            raise
        except ValueError:
            return

    def _documents(self, documents: list[Any], asked: date) -> list[Hashable]:
        outlines: list[Hashable] = []
        by_source: dict[str, tuple[int, _Page] | None] = {}
        for at, logged in enumerate(documents):
            metadata = logged.get("metadata")
            fields = logged if metadata is None else logged | metadata
            keys = (*logged, None, *metadata) if metadata else tuple(logged)
            layout = self._layouts.get(keys)
            if layout is None and keys not in self._layouts and len(self._layouts) < _MOST_OUTLINES:
                layout = self._layouts[keys] = self._layout(logged, fields)
            if layout is None or not (text := logged[layout.text]) or header_of(text, self._options):
                raise _Unusual
            dates = self._dates(layout, fields)
            outlines += (keys, *dates)
            if layout.source is None:
                continue
            source = str(fields[layout.source] or "").strip()
            if not source or is_vague(layout.source, source, self._options):
                raise _Unusual
            source = canonical(source)
            if source not in by_source:
                by_source[source] = (at, (layout, text, dates))
            elif earlier := by_source[source]:
                outlines += (earlier[0], _comparison(earlier[1], (layout, text, dates), asked))
                by_source[source] = None
            else:
                raise _Unusual  # A third document of one source.
        return outlines

    def _outline(self, raw: dict[str, Any]) -> Hashable:
        keys = tuple(raw)
        parts = usual_keys(keys, self._options)
        question = raw[parts["question_key"][0]]
        documents = raw[parts["documents_key"][0]]
        if parts["prompt"] or not question.strip() or question == NO_QUESTION or not isinstance(documents, list):
            raise _Unusual
        asked = read_date(raw[parts["question_date_key"][0]], self._options.date_order).day
        if self._options.answer_key and not parts["answer_key"]:
            raise _Unusual
        for key in parts["answer_key"]:
            if not raw[key].strip() or raw[key].startswith("["):
                raise _Unusual
        return keys, *self._documents(documents, asked)

    def counts(self, raw: Any) -> bool:
        """Counts the record if it is like one that was remembered. Otherwise it must be read."""
        try:
            self._latest = outline = self._outline(raw)
        except (ValueError, LookupError, TypeError, AttributeError):  # Any part of another type is unusual.
            self._latest = None
            return False
        group = self._groups.get(outline)
        if group is not None:
            group.others += 1
        return group is not None

    def remember(self, record: Record) -> None:
        """The record that was last refused by `counts` will stand for those that are like it."""
        if self._latest is not None and len(self._groups) < _MOST_OUTLINES:
            self._groups[self._latest] = _Group(record)

    def counted(self) -> list[tuple[Record, int]]:
        return [(group.example, group.others) for group in self._groups.values() if group.others]
