"""Finds the documents of a record that are different versions of one source."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from typing import NamedTuple

from colldate_bench.audit.records.names import VERSION_NUMBERS, fold
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.record import Record
from colldate_bench.audit.records.sources import is_vague, resemble, source_of
from colldate_builder.support.dates import Stamp


class Version(NamedTuple):
    """The documents, by index, that are chunks of one fetch, and that fetch's collection dates by folded name."""

    members: list[int]
    collected: dict[str, Stamp]

    @property
    def day(self) -> date:
        return next(iter(self.collected.values())).day

    @property
    def moment(self) -> float:
        return next(iter(self.collected.values())).moment


class Conflict(NamedTuple):
    """Versions from the oldest. `ordered_by` is the field that says so, or None if only the collection date does."""

    source: str
    versions: list[Version]
    ordered_by: str | None

    def at_risk(self, asked: date) -> bool:
        *older, newest = (abs(version.day - asked) for version in self.versions)
        return self.ordered_by is not None and min(older) < newest


def _recency_signs(record: Record, at: int) -> Iterator[tuple[str, tuple[float, ...]]]:
    for wanted in ("revision", "publication"):
        for name, (role, stamp) in record.dates[at].items():
            if role == wanted and stamp:
                yield fold(name), (stamp.moment,)
    for name, value in record.documents[at].metadata.items():
        if fold(name) in VERSION_NUMBERS and (number := re.fullmatch(r"v?(\d{1,18}(?:\.\d{1,18})*)", str(value))):
            yield fold(name), tuple(map(int, number[1].split(".")))


def collection_dates(record: Record, at: int) -> dict[str, Stamp]:
    return {fold(name): stamp for name, (role, stamp) in record.dates[at].items() if stamp and role == "collection"}


def conflict_among(
    record: Record, source: str, members: list[int], reaches_prompt: Callable[[str], bool]
) -> Conflict | None:
    """None if the documents are of one version, or all have one text."""
    signs = [dict(_recency_signs(record, at)) for at in members]
    shared = [key for key in signs[0] if all(key in others for others in signs)]
    telling = [key for key in shared if len({sign[key] for sign in signs}) > 1]
    ordered_by = max(telling, key=reaches_prompt, default=None)
    versions: dict[tuple[float, ...], Version] = {}
    for at, sign in zip(members, signs, strict=True):
        version = Version([], collection_dates(record, at))
        # Without another sign, chunks fetched on one day are taken for one version.
        rank = sign[ordered_by] if ordered_by else (version.day.toordinal(),)
        versions.setdefault(rank, version).members.append(at)
    texts = {frozenset(record.documents[at].body.strip() for at in version.members) for version in versions.values()}
    return Conflict(source, [versions[rank] for rank in sorted(versions)], ordered_by) if len(texts) > 1 else None


def _alike(record: Record, members: list[int]) -> list[list[int]]:
    groups: list[list[int]] = []
    for at in members:
        text = record.documents[at].body
        group = next((group for group in groups if resemble(record.documents[group[0]].body, text)), None)
        if group:
            group.append(at)
        else:
            groups.append([at])
    return groups


def conflicts(record: Record, options: LogOptions, reaches_prompt: Callable[[str], bool]) -> list[Conflict]:
    """Only documents with a collection date take part. Of several signs of recency, one that the model sees wins."""
    by_source: dict[str, list[int]] = {}
    for at, document in enumerate(record.documents):
        if collection_dates(record, at) and (source := source_of(document, options)):
            by_source.setdefault(source[1], []).append(at)
    found = []
    for name, members in by_source.items():
        if len(members) < 2:
            continue
        source = source_of(record.documents[members[0]], options)
        groups = _alike(record, members) if source and is_vague(*source, options) else [members]
        found += [conflict_among(record, name, group, reaches_prompt) for group in groups]
    return [conflict for conflict in found if conflict]
