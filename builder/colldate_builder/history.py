"""A page's history, as the dump reader and the wiki reader both deliver it."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import date, datetime, timedelta
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from colldate_builder.catalogue import Catalogue
from colldate_builder.funnel import Dropped, Funnel
from colldate_builder.infobox import Infobox, find_infobox
from colldate_builder.item import question_date
from colldate_builder.timeline import Snapshot


class SavedText(NamedTuple):
    """`text` is empty where the wiki hides it or the dump lacks it: unknown, not a removed fact."""

    revision_id: int | None
    timestamp: str
    acquired: str
    text: str


class Page(NamedTuple):
    """`article_base` is the address that a title is appended to, if the source gave one."""

    page_id: int
    title: str
    article_base: str | None
    revisions: Iterable[SavedText]

    def url(self, snapshot: Snapshot) -> str | None:
        if not self.article_base:
            return None
        page = self.article_base + quote(self.title.replace(" ", "_"), safe="/:(),")
        page += "&" if "?" in page else "?"
        if snapshot.revision_id:
            return f"{page}oldid={snapshot.revision_id}"
        return f"{page}action=history&limit=1&offset={snapshot.saved + timedelta(seconds=1):%Y%m%d%H%M%S}"


class Window(NamedTuple):
    """The revisions saved from `since` to `until`, both days included, and the one that stood when it began."""

    since: date | None
    until: date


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
