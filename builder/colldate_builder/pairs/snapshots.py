"""Finds each revision's infobox, joins the pieces of a page, and puts its revisions in order of time."""

import sqlite3
from collections.abc import Iterator
from datetime import datetime, timedelta

import msgspec

from colldate_builder.facts.catalogue import Catalogue
from colldate_builder.funnel import Dropped, Funnel
from colldate_builder.item import question_date
from colldate_builder.pairs.questions import subject_of
from colldate_builder.pairs.timeline import Snapshot
from colldate_builder.sources.page import Page, SavedText, Window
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


class SnapshotStore:
    """Holds infoboxes on disk, since a page's revisions may come in any order, in any number of pieces and files."""

    def __init__(self, catalogue: Catalogue, funnel: Funnel) -> None:
        self._catalogue = catalogue
        self._funnel = funnel
        self._database = sqlite3.connect("")
        self._database.executescript(_TABLES)
        self._last_infobox: Infobox | None = None
        self._last_row: int | None = None

    def close(self) -> None:
        self._database.close()

    def _row_of(self, infobox: Infobox) -> int | None:
        """Most edits leave the infobox alone, and then it is stored once."""
        if infobox != self._last_infobox:
            packed = msgspec.msgpack.encode(infobox)
            self._last_row = self._database.execute("INSERT INTO infobox VALUES (?)", (packed,)).lastrowid
            self._last_infobox = infobox
        return self._last_row

    def _add_revision(self, page: Page, revision: SavedText) -> None:
        if not revision.text:
            raise Dropped("hidden_or_empty_text")
        infobox = find_infobox(revision.text, self._catalogue.by_template)
        if not infobox:
            return
        subject = subject_of(page.title, lead_section(revision.text))
        saved = (revision.timestamp, revision.revision_id, revision.acquired)
        row = (page.page_id, *saved, subject, self._row_of(infobox))
        self._database.execute("INSERT INTO revision VALUES (?, ?, ?, ?, ?, ?)", row)

    def add(self, page: Page) -> None:
        last_saved = ""
        for revision in page.revisions:
            self._funnel.seen["revision"] += 1
            last_saved = max(last_saved, revision.timestamp)
            try:
                self._add_revision(page, revision)
            except Dropped as dropped:
                self._funnel.drop("revision", dropped.reason, page.title, detail=revision.timestamp)
        self._database.execute(_ADD_PAGE, (page.page_id, page.title, page.article_base, last_saved))

    def pages(self) -> Iterator[Page]:
        """Each page once, without its revisions, in the order of their first pieces."""
        rows = self._database.execute("SELECT id, title, article_base FROM page ORDER BY rowid")
        for page_id, title, article_base in rows:
            yield Page(page_id, title, article_base, ())

    def snapshots(self, page: Page, window: Window) -> Iterator[Snapshot]:
        bounds = {
            "page": page.page_id,
            "start": str(window.since or ""),
            "end": str(window.until + timedelta(days=1)),
        }
        for timestamp, revision_id, acquired, subject, packed in self._database.execute(_IN_WINDOW, bounds):
            yield Snapshot(
                revision_id=revision_id,
                timestamp=timestamp,
                acquired=acquired,
                saved=datetime.fromisoformat(timestamp.removesuffix("Z")),
                question_date=question_date(timestamp),
                infobox=_INFOBOX.decode(packed),
                subject=subject,
            )
