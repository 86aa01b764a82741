"""Finds the documents of a record that are different versions of one source."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from typing import NamedTuple

from colldate_bench.audit.dates import Stamp
from colldate_bench.audit.documents import Document
from colldate_bench.audit.keys import VERSION_NUMBERS, LogOptions, fold, names_for
from colldate_bench.audit.records import Record


class Version(NamedTuple):
    """The documents, by index, that are chunks of one fetch, and that fetch's collection dates by folded name."""

    members: list[int]
    collected: dict[str, Stamp]

    @property
    def day(self) -> date:
        return next(iter(self.collected.values())).day


class Conflict(NamedTuple):
    """Versions from the oldest. `ordered_by` is the field that says so, or None if only the collection date does."""

    source: str
    versions: list[Version]
    ordered_by: str | None

    def at_risk(self, asked: date) -> bool:
        *older, newest = (abs(version.day - asked) for version in self.versions)
        return self.ordered_by is not None and min(older) < newest


def source_of(document: Document, options: LogOptions) -> tuple[str, str] | None:
    """The key that names the document's source, and its value without what URLs vary in."""
    keys = {fold(name): name for name, value in document.metadata.items() if value not in (None, "")}
    name = next((keys[key] for key in names_for("group_by", options) if key in keys), None)
    if name is None:
        logged_id = document.logged.get("id") if isinstance(document.logged, dict) else None
        return ("id", str(logged_id)) if options.group_by == "id" and logged_id is not None else None
    value = str(document.metadata[name]).strip()
    url = re.fullmatch(r"(?i)https?://(?:www\.)?([^/#?]+)([^#]*?)/?(?:#.*)?", value)
    return name, url[1].lower() + url[2] if url else value


def _recency_signs(record: Record, at: int) -> Iterator[tuple[str, tuple[float, ...]]]:
    for wanted in ("revision", "publication"):
        for name, (role, stamp) in record.dates[at].items():
            if role == wanted and stamp:
                yield fold(name), (stamp.moment,)
    for name, value in record.documents[at].metadata.items():
        if fold(name) in VERSION_NUMBERS and (number := re.fullmatch(r"v?(\d{1,18}(?:\.\d{1,18})*)", str(value))):
            yield fold(name), tuple(map(int, number[1].split(".")))


def _conflict(
    record: Record, source: str, members: list[int], reaches_prompt: Callable[[str], bool]
) -> Conflict | None:
    signs = [dict(_recency_signs(record, at)) for at in members]
    shared = [key for key in signs[0] if all(key in others for others in signs)]
    telling = [key for key in shared if len({sign[key] for sign in signs}) > 1]
    ordered_by = max(telling, key=reaches_prompt, default=None)
    versions: dict[tuple[float, ...], Version] = {}
    for at, sign in zip(members, signs, strict=True):
        collected = {
            fold(name): stamp for name, (role, stamp) in record.dates[at].items() if role == "collection" and stamp
        }
        # Without another sign, chunks fetched on one day are taken for one version.
        rank = sign[ordered_by] if ordered_by else (Version([], collected).day.toordinal(),)
        versions.setdefault(rank, Version([], collected)).members.append(at)
    texts = {frozenset(record.documents[at].text.strip() for at in version.members) for version in versions.values()}
    return Conflict(source, [versions[rank] for rank in sorted(versions)], ordered_by) if len(texts) > 1 else None


def conflicts(record: Record, options: LogOptions, reaches_prompt: Callable[[str], bool]) -> list[Conflict]:
    """Only documents with a collection date take part. Of several signs of recency, one that the model sees wins."""
    by_source: dict[str, list[int]] = {}
    for at, document in enumerate(record.documents):
        collected = any(field.role == "collection" for field in record.dates[at].values())
        if collected and (source := source_of(document, options)):
            by_source.setdefault(source[1], []).append(at)
    found = (
        _conflict(record, source, members, reaches_prompt) for source, members in by_source.items() if len(members) > 1
    )
    return [conflict for conflict in found if conflict]
