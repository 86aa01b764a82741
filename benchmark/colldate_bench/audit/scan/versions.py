"""Finds the documents of a record that are different versions of one source."""

import re
from datetime import date
from typing import NamedTuple

from colldate_bench.audit.records.ages import When
from colldate_bench.audit.records.date_fields import DateField
from colldate_bench.audit.records.names import VERSION_NUMBERS, fold
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.record import Record
from colldate_bench.audit.records.sources import is_vague, resemble, source_of

_VERSION_NUMBER = re.compile(r"v?(\d{1,18}(?:\.\d{1,18})*)")
_Sign = tuple[float, ...]


class Version(NamedTuple):
    """The documents, by index, that are chunks of one fetch, their text, and the first date of that fetch."""

    members: list[int]
    text: str
    fetched: When


class Conflict(NamedTuple):
    """Versions from the oldest. `ordered_by` is the field that says so, or None if only the collection date does."""

    source: str
    versions: list[Version]
    ordered_by: str | None

    @property
    def members(self) -> list[int]:
        return self.older + self.newest

    @property
    def older(self) -> list[int]:
        return [at for version in self.versions[:-1] for at in version.members]

    @property
    def newest(self) -> list[int]:
        return self.versions[-1].members

    def at_risk(self, asked: date) -> bool:
        *older, newest = [abs(version.fetched.day - asked) for version in self.versions]
        return self.ordered_by is not None and min(older) < newest

    def favours_older(self, asked: date) -> bool | None:
        """Whether the oldest version has the best logged date, or the newest does. Otherwise a swap shows nothing.

        The best date is the one nearest the question day, and of two such, the later.
        """
        ranks = [(-abs(version.fetched.day - asked), version.fetched.moment) for version in self.versions]
        best = max(ranks)
        if (ranks[0] == best) == (ranks[-1] == best):
            return None
        return ranks[0] == best


def collection_dates(record: Record, at: int) -> dict[str, When]:
    return {name: stamp for name, (role, stamp) in record.dates[at].items() if stamp and role == "collection"}


def fetch_of(dates: dict[str, DateField]) -> When | None:
    for role, stamp in dates.values():
        if role == "collection":
            return stamp
    return None


def _sign(record: Record, at: int, name: str) -> _Sign | None:
    if field := record.dates[at].get(name):
        return (field.stamp.moment,) if field.stamp else None
    number = _VERSION_NUMBER.fullmatch(str(record.documents[at].metadata.get(name)))
    return tuple(map(int, number[1].split("."))) if number else None


def _order(record: Record, members: list[int]) -> tuple[str, list[_Sign]] | None:
    """The first field that all the documents have and that tells them apart, with its value for each."""
    dates = record.dates[members[0]]
    names = [name for role in ("revision", "publication") for name in dates if dates[name].role == role]
    names += [name for name in record.documents[members[0]].metadata if fold(str(name)) in VERSION_NUMBERS]
    for name in names:
        signs = [sign for at in members if (sign := _sign(record, at, name))]
        if len(signs) == len(members) and len(set(signs)) > 1:
            return name, signs
    return None


def conflict_among(record: Record, source: str, members: list[int]) -> Conflict | None:
    """None if the documents are of one version, or all have one text."""
    fetches = {at: fetch for at in members if (fetch := fetch_of(record.dates[at]))}
    # Without another sign, chunks fetched on one day are taken for one version.
    ordered_by, ranks = _order(record, members) or (None, [(fetches[at].day.toordinal(),) for at in members])
    chunks: dict[_Sign, list[int]] = {}
    for rank, at in sorted(zip(ranks, members, strict=True)):
        chunks.setdefault(rank, []).append(at)
    versions, texts = [], set()
    for group in chunks.values():
        bodies = [record.documents[at].body.strip() for at in group]
        versions.append(Version(group, "\n".join(bodies), fetches[group[0]]))
        texts.add(frozenset(bodies))
    return Conflict(source, versions, ordered_by) if len(texts) > 1 else None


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


def conflicts(record: Record, options: LogOptions) -> list[Conflict]:
    """Only documents with a collection date take part."""
    by_source: dict[str, list[int]] = {}
    field_of = {}
    for at, document in enumerate(record.documents):
        if fetch_of(record.dates[at]) and (source := source_of(document, options)):
            field_of[source[1]] = source[0]
            by_source.setdefault(source[1], []).append(at)
    found = []
    for name, members in by_source.items():
        if len(members) > 1:
            groups = _alike(record, members) if is_vague(field_of[name], name, options) else [members]
            found += [conflict for group in groups if (conflict := conflict_among(record, name, group))]
    return found


def with_copies(record: Record) -> Record:
    """A date of unclear role is a collection date too if it has the day of the fetch, on fetches of different days."""
    days: dict[str, set[tuple[date, date]]] = {}
    for dates in record.dates:
        for name, (role, stamp) in dates.items():
            if role == "unclear" and stamp and (fetch := fetch_of(dates)):
                days.setdefault(name, set()).add((stamp.day, fetch.day))
    copies = {name for name, pairs in days.items() if len(pairs) > 1 and all(own == fetch for own, fetch in pairs)}
    marked = [
        {name: field._replace(role="collection") if name in copies else field for name, field in dates.items()}
        for dates in record.dates
    ]
    return record._replace(dates=marked)
