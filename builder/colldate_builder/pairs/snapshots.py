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
from colldate_builder.sources.page import Page, Window
from colldate_builder.wikitext.infobox import Infobox, find_infobox

_INFOBOX = msgspec.msgpack.Decoder(Infobox)


def snapshots(page: Page, catalogue: Catalogue, window: Window, funnel: Funnel) -> Iterator[Snapshot]:
    """The page's infoboxes by timestamp. Dumps are not always in that order, so they are sorted on disk."""
    with closing(sqlite3.connect("")) as spool:
        spool.execute("CREATE TABLE revision (timestamp, id, acquired, infobox)")
        for revision in page.revisions:
            funnel.seen["revision"] += 1
            try:
                if not revision.text:
                    raise Dropped("hidden_or_empty_text")
                if infobox := find_infobox(revision.text, catalogue.by_template):
                    row = (revision.timestamp, revision.revision_id, revision.acquired, msgspec.msgpack.encode(infobox))
                    spool.execute("INSERT INTO revision VALUES (?, ?, ?, ?)", row)
            except Dropped as dropped:
                funnel.drop("revision", dropped.reason, page.title, detail=revision.timestamp)
        rows = spool.execute(
            "SELECT * FROM revision WHERE timestamp < ? AND timestamp >= "
            "(SELECT coalesce(max(timestamp), '') FROM revision WHERE timestamp < ?) ORDER BY timestamp, rowid",
            (str(window.until + timedelta(1)), str(window.since or "")),
        )
        for timestamp, revision_id, acquired, packed in rows:
            saved = datetime.fromisoformat(timestamp.removesuffix("Z"))
            yield Snapshot(revision_id, timestamp, acquired, saved, question_date(timestamp), _INFOBOX.decode(packed))
