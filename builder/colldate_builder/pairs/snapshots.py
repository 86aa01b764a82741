"""Finds each revision's infobox, joins the pieces of a page, and puts its revisions in order of time."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import timedelta

import msgspec

from colldate_builder.facts.catalogue import Catalogue
from colldate_builder.funnel import Dropped, Funnel
from colldate_builder.pairs.questions import subject_of
from colldate_builder.sources.page import Page, Saved, Window, moment_of
from colldate_builder.wikitext.infobox import Infobox, find_infobox, lead_section

_INFOBOX = msgspec.msgpack.Decoder(Infobox)
_TABLES = """
    CREATE TABLE page (id UNIQUE, title, article_base, last_saved);
    CREATE TABLE infobox (packed);
    CREATE TABLE revision (page_id, timestamp, id, acquired, subject, infobox_row);
    CREATE INDEX history ON revision (page_id, timestamp);
"""
# A page that was moved goes by the title that came with its latest revision.
_ADD_PAGE = """
    INSERT INTO page VALUES (?, ?, ?, ?)
    ON CONFLICT (id) DO UPDATE SET title = excluded.title, last_saved = excluded.last_saved
    WHERE excluded.last_saved > last_saved
"""
# The window opens with the revision that stood on its first day.
_IN_WINDOW = """
    SELECT timestamp, id, acquired, subject, packed
    FROM revision JOIN infobox ON infobox.rowid = infobox_row
    WHERE page_id = :page AND timestamp < :end AND timestamp >= (
        SELECT coalesce(max(timestamp), '') FROM revision WHERE page_id = :page AND timestamp < :start
    )
    ORDER BY timestamp, revision.rowid
"""


class Snapshot(Saved, frozen=True):
    """One revision of a wiki page, cut down to its infobox and its title as a sentence would have it."""

    revision_id: int | None
    acquired: str
    subject: str
    infobox: Infobox


def _store(database: sqlite3.Connection, piece: Page, catalogue: Catalogue, funnel: Funnel) -> None:
    last_saved = ""
    last_infobox = None
    infobox_row = None
    for revision_id, timestamp, acquired, text in piece.revisions:
        last_saved = max(last_saved, timestamp)
        with funnel.judging("revision", piece.title, detail=timestamp):
            if not text:
                raise Dropped("hidden_or_empty_text")
            infobox = find_infobox(text, catalogue.by_template)
            if not infobox:
                continue
            # Most edits leave the infobox alone, and then it is stored once.
            if infobox != last_infobox:
                packed = msgspec.msgpack.encode(infobox)
                infobox_row = database.execute("INSERT INTO infobox VALUES (?)", (packed,)).lastrowid
                last_infobox = infobox
            subject = subject_of(piece.title, lead_section(text))
            row = (piece.page_id, timestamp, revision_id, acquired, subject, infobox_row)
            database.execute("INSERT INTO revision VALUES (?, ?, ?, ?, ?, ?)", row)
    database.execute(_ADD_PAGE, (piece.page_id, piece.title, piece.article_base, last_saved))


def _snapshots(database: sqlite3.Connection, page_id: int, window: Window) -> Iterator[Snapshot]:
    bounds = {"page": page_id, "start": str(window.since or ""), "end": str(window.until + timedelta(days=1))}
    for timestamp, revision_id, acquired, subject, packed in database.execute(_IN_WINDOW, bounds):
        yield Snapshot(moment_of(timestamp), revision_id, acquired, subject, _INFOBOX.decode(packed))


def joined_histories(
    pieces: Iterable[Page], catalogue: Catalogue, window: Window, funnel: Funnel
) -> Iterator[tuple[Page, Iterator[Snapshot]]]:
    """Each page once, in the order of their first pieces, with its snapshots in place of its revisions.

    Any later piece of a page may revert a change, so the infoboxes wait on disk until all pieces are read.
    """
    with closing(sqlite3.connect("")) as database:
        database.executescript(_TABLES)
        for piece in pieces:
            _store(database, piece, catalogue, funnel)
        for page_id, title, article_base in database.execute("SELECT id, title, article_base FROM page ORDER BY rowid"):
            yield Page(page_id, title, article_base, ()), _snapshots(database, page_id, window)
