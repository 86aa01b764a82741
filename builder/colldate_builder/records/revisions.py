"""Follows each record through a history, across moved and renamed files, and keeps what its recipe reads."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime
from functools import lru_cache
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import msgspec

from colldate_builder.funnel import Dropped, Funnel
from colldate_builder.pairs.timeline import SavedT
from colldate_builder.records.documents import read_document
from colldate_builder.records.expressions import Finder
from colldate_builder.records.recipe import Entry, RecordKind, RecordRecipe
from colldate_builder.sources.git import Change
from colldate_builder.sources.page import Saved, Window
from colldate_builder.support.terminal import with_progress

_RECORD_CACHE = 1 << 12
_ENTRY_CACHE = 1 << 15


class Content(msgspec.Struct, frozen=True, array_like=True):
    """What a recipe reads from one file. `entries` are by fact."""

    fields: dict[str, str | None]
    entries: dict[str, tuple[Entry, ...]]


class RecordRevision(Saved, frozen=True):
    """`content` is None where the record was deleted, or stood in two files at once."""

    commit: str
    path: str
    content: Content | None


class RecordId(NamedTuple):
    kind: str
    id: str


# The packed content of each record of a file, or None for one that stands in it twice.
_File = dict[RecordId, bytes | None]


class _Reader:
    def __init__(self, recipe: RecordRecipe) -> None:
        self._recipe = recipe
        self._finder = Finder(recipe.tables)
        # Most commits leave most records of a file, and most of a record's facts, as they were.
        self._records = lru_cache(_RECORD_CACHE)(self._read_record)
        self._entries = lru_cache(_ENTRY_CACHE)(self._read_entries)

    def _read_entries(self, kind: str, name: str, packed: bytes) -> tuple[Entry, ...]:
        fact = self._recipe.records[kind].facts[name]
        found = msgspec.msgpack.decode(packed)
        entries = []
        for place in found if isinstance(found, list) else [found]:
            texts = [self._finder.text(getattr(fact, key), place) for key in Entry.__struct_fields__]
            if any(texts):
                entries.append(Entry(*texts))
        return tuple(entries)

    def _read_record(self, kind_name: str, packed: bytes) -> tuple[str | None, bytes]:
        """A record's id, if its kind says where that is, and its packed content."""
        kind = self._recipe.records[kind_name]
        document = msgspec.msgpack.decode(packed)
        record_id = self._finder.text(kind.id, document)
        fields = {}
        for name, expression in kind.fields.items():
            # Later expressions can use a field by its name.
            document[name] = fields[name] = self._finder.text(expression, document)
        entries = {}
        for name, fact in kind.facts.items():
            found = self._finder.find(fact.at, document)
            if found:
                entries[name] = self._entries(kind_name, name, msgspec.msgpack.encode(found))
        return record_id, msgspec.msgpack.encode(Content(fields, entries))

    def _parts(self, kind: RecordKind, content: bytes) -> list[bytes]:
        """What the file holds for each of its records, packed."""
        document = read_document(content, kind.format)
        parts = self._finder.find(kind.each, document) if kind.each else [document]
        if not isinstance(parts, list) or not all(isinstance(part, dict) for part in parts):
            raise Dropped("expression_failed", "`each` gives no list of records")
        if kind.keys:
            parts = [{key: part.get(key) for key in kind.keys} for part in parts]
        try:
            return [msgspec.msgpack.encode(part) for part in parts]
        except UnicodeError:
            raise Dropped("unreadable_file", "it holds half a character") from None

    def read(self, path: str, content: bytes) -> _File:
        kind_name = self._recipe.kind_of(path)
        kind = self._recipe.records[kind_name]
        records: _File = {}
        for part in self._parts(kind, content):
            record_id, packed = self._records(kind_name, part)
            if not kind.id:
                record_id = PurePosixPath(path).stem
            if record_id:
                record = RecordId(kind_name, record_id)
                records[record] = None if record in records else packed
        if not records:
            raise Dropped("no_id")
        return records


class _Tree:
    """The records as they stand after each commit."""

    def __init__(self, recipe: RecordRecipe, funnel: Funnel) -> None:
        self._reader = _Reader(recipe)
        self._funnel = funnel
        self._files: dict[str, _File] = {}
        self._paths: dict[RecordId, set[str]] = defaultdict(set)
        self.contents: dict[RecordId, bytes | None] = {}

    def _apply(self, change: Change) -> list[RecordId]:
        """Returns the records that it touches."""
        after: _File = {}
        if change.blob:
            self._funnel.seen["revision"] += 1
            try:
                after = self._reader.read(change.path, change.read())
            except Dropped as dropped:
                # What the file held is unknown, which is not the same as a removed fact.
                detail = f"{change.commit.id[:10]} {dropped.detail}".strip()
                self._funnel.drop("revision", dropped.reason, change.path, detail=detail)
                return []
        before = self._files.get(change.path, {})
        self._files[change.path] = after
        for record in before:
            self._paths[record].remove(change.path)
        for record in after:
            self._paths[record].add(change.path)
        return [*before, *after]

    def commit(self, changes: Iterable[Change]) -> Iterator[tuple[RecordId, str, bytes | None]]:
        """The records whose content the commit changes, each with its path and packed content. A move is no change."""
        touched: set[RecordId] = set()
        for change in changes:
            touched.update(self._apply(change))
        for record in sorted(touched):
            paths = sorted(self._paths[record])
            packed = None
            if len(paths) == 1:
                packed = self._files[paths[0]][record]
            elif paths:
                self._funnel.drop("revision", "id_in_several_files", paths[0], detail=paths[1])
            if packed != self.contents.get(record):
                self.contents[record] = packed
                yield record, "".join(paths[:1]), packed


def in_order_of_time(name: str, revisions: Iterable[SavedT], window: Window, funnel: Funnel) -> list[SavedT]:
    """Up to the window's end. Where time runs backwards, one of the clocks was wrong, so both sides are left out."""
    kept: list[SavedT] = []
    for revision in revisions:
        doubtful = []
        while kept and kept[-1].saved > revision.saved:
            doubtful.append(kept.pop())
        if not doubtful:
            kept.append(revision)
            continue
        for left_out in (*doubtful, revision):
            funnel.drop("revision", "time_runs_backwards", name, detail=left_out.saved.isoformat())
    return [revision for revision in kept if revision.saved.date() <= window.until]


def _unpacked(rows: Iterable[Any]) -> Iterator[RecordRevision]:
    for _, _, commit, saved, path, packed in rows:
        content = msgspec.msgpack.decode(packed, type=Content) if packed else None
        yield RecordRevision(datetime.fromisoformat(saved), commit, path, content)


def record_histories(
    changes: Iterable[Change], recipe: RecordRecipe, funnel: Funnel
) -> Iterator[tuple[RecordId, Iterator[RecordRevision]]]:
    """Each record's revisions, in the order of their commits.

    They wait on disk until the whole history is read, since any later commit may undo a change.
    """
    tree = _Tree(recipe, funnel)
    with closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE revision (kind, id, commit_id, saved, path, content)")
        for commit, changed in groupby(changes, lambda change: change.commit):
            for record, path, packed in tree.commit(changed):
                row = (*record, commit.id, commit.saved.isoformat(), path, packed)
                database.execute("INSERT INTO revision VALUES (?, ?, ?, ?, ?, ?)", row)
        rows = database.execute("SELECT * FROM revision ORDER BY kind, id, rowid")
        by_record = groupby(rows, lambda row: RecordId(*row[:2]))
        for record, own_rows in with_progress("Records", by_record, len(tree.contents)):
            yield record, _unpacked(own_rows)
