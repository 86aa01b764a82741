"""Puts a page's revisions in order of time, and finds each one's infobox."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta

import msgspec

from colldate_builder.facts.catalogue import Catalogue
from colldate_builder.funnel import Dropped, Funnel
from colldate_builder.item import question_date
from colldate_builder.pairs.timeline import Snapshot
from colldate_builder.sources.page import Page, SavedText, Window
from colldate_builder.wikitext.infobox import Infobox, find_infobox

_INFOBOX = msgspec.msgpack.Decoder(Infobox)
# The window opens with the revision that stood on its first day.
_IN_WINDOW = """
    SELECT timestamp, id, acquired, infobox FROM revision
    WHERE timestamp < :end
      AND timestamp >= (SELECT coalesce(max(timestamp), '') FROM revision WHERE timestamp < :start)
    ORDER BY timestamp, rowid
"""


def _infobox_of(revision: SavedText, catalogue: Catalogue) -> Infobox | None:
    if not revision.text:
        raise Dropped("hidden_or_empty_text")
    return find_infobox(revision.text, catalogue.by_template)


def snapshots(page: Page, catalogue: Catalogue, window: Window, funnel: Funnel) -> Iterator[Snapshot]:
    """The page's infoboxes by timestamp. Dumps are not always in that order, so they are sorted on disk."""
    with closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE revision (timestamp, id, acquired, infobox)")
        for revision in page.revisions:
            funnel.seen["revision"] += 1
            try:
                infobox = _infobox_of(revision, catalogue)
            except Dropped as dropped:
                funnel.drop("revision", dropped.reason, page.title, detail=revision.timestamp)
                continue
            if infobox:
                packed = msgspec.msgpack.encode(infobox)
                row = (revision.timestamp, revision.revision_id, revision.acquired, packed)
                database.execute("INSERT INTO revision VALUES (?, ?, ?, ?)", row)

        bounds = {"start": str(window.since or ""), "end": str(window.until + timedelta(days=1))}
        for timestamp, revision_id, acquired, packed in database.execute(_IN_WINDOW, bounds):
            yield Snapshot(
                revision_id=revision_id,
                timestamp=timestamp,
                acquired=acquired,
                saved=datetime.fromisoformat(timestamp.removesuffix("Z")),
                question_date=question_date(timestamp),
                infobox=_INFOBOX.decode(packed),
            )
