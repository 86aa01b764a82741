"""A page's history, as the dump reader and the wiki reader both deliver it."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from colldate_builder.errors import InputError
from colldate_builder.item import question_date


def moment_of(timestamp: str) -> datetime:
    return datetime.fromisoformat(timestamp.removesuffix("Z"))


class Saved(msgspec.Struct, frozen=True):
    """A revision of a wiki page, a record or a document. `saved` is in UTC, without a time zone."""

    saved: datetime

    @property
    def timestamp(self) -> str:
        return f"{self.saved.isoformat()}Z"

    @property
    def question_date(self) -> date:
        return question_date(self.timestamp)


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

    def url(self, revision_id: int | None, saved: datetime) -> str | None:
        if not self.article_base:
            return None
        page = self.article_base + quote(self.title.replace(" ", "_"), safe="/:(),")
        page += "&" if "?" in page else "?"
        if revision_id:
            return f"{page}oldid={revision_id}"
        # Without an id, a history of one entry that ends just after the revision leads to it.
        just_after = saved + timedelta(seconds=1)
        return f"{page}action=history&limit=1&offset={just_after:%Y%m%d%H%M%S}"


class Window(NamedTuple):
    """The revisions saved from `since` to `until`, both days included, and the one that stood when it began."""

    since: date | None
    until: date

    def opens_after(self, moment: datetime) -> bool:
        return self.since is not None and moment.date() < self.since


def checked_window(since: date | None, until: date | None, last_day: date) -> Window:
    until = min(until or last_day, last_day)
    if since and since > until:
        raise InputError(f"--since {since} is after the last day, {until}.")
    return Window(since, until)
