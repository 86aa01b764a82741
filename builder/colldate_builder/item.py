"""The one record that every split, study and report shares."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any, Literal

import msgspec

from colldate_builder.support.draws import shuffle_key
from colldate_builder.support.iterables import in_turn

PAIRED, DISJOINT, ENGLISH, FICTIONAL = SPLITS = (
    "paired_revision",
    "disjoint_cohort",
    "english_date",
    "fictional_record",
)
# Ours, and no splits of the paper: they run only when they are named.
OPEN_RECORD, PROSE_RECORD, OPEN_RECORD_2 = "open_record", "prose_record", "open_record_2"
FIXED_SUBSET_PAGES = 128

Display = Literal["raw", "plain"]
Cue = Literal["date", "value", "none"]


class Revision(msgspec.Struct, frozen=True):
    revision_id: int | None
    timestamp: str
    acquired: str
    url: str | None
    raw: str
    plain: str


class Item(msgspec.Struct, frozen=True):
    """One page and one fact. Dates are ISO strings; each alias list starts with its answer.

    `cue` says whether the excerpts tell by themselves which is newer. It is None in a dataset of format 1.
    `language` is a tag such as `de` or `de-LI`. Numbers and words in a reply are read as that language writes them.
    """

    id: str
    title: str
    page_id: int | None
    predicate: str
    question: str
    earlier_date: str
    later_date: str
    earlier_answer: str
    later_answer: str
    earlier_aliases: tuple[str, ...]
    later_aliases: tuple[str, ...]
    older: Revision
    newer: Revision
    value_type: str = "entity"
    style: Literal["infobox", "prose", "key_value", "record", "sentence", "text"] = "infobox"
    display: Display = "plain"
    date_style: Literal["iso", "english"] = "iso"
    fixed_subset: bool = False
    cue: Cue | None = None
    language: str = "en"

    @property
    def fictional(self) -> bool:
        return self.style in ("prose", "key_value")


Splits = Mapping[str, Sequence[Item]]


def today() -> date:
    """In UTC, as every date of an item is."""
    return datetime.now(UTC).date()


def question_date(timestamp: str) -> date:
    """The first 1st or 16th of a month after a revision's UTC day."""
    day = date.fromisoformat(timestamp[:10])
    if day.day < 16:
        return day.replace(day=16)
    if day.month == 12:
        return date(day.year + 1, 1, 1)
    return date(day.year, day.month + 1, 1)


def pair_item(
    revisions: tuple[Revision, Revision],
    aliases: tuple[tuple[str, ...], tuple[str, ...]],
    page_id: int | None = None,
    **columns: Any,
) -> Item:
    """An item whose question dates follow from its revisions, and whose answers are the first of their aliases."""
    older, newer = revisions
    earlier, later = aliases
    return Item(
        page_id=page_id,
        earlier_date=question_date(older.timestamp).isoformat(),
        later_date=question_date(newer.timestamp).isoformat(),
        earlier_answer=earlier[0],
        later_answer=later[0],
        earlier_aliases=earlier,
        later_aliases=later,
        older=older,
        newer=newer,
        **columns,
    )


def spread(items: Iterable[Item], seed: int = 0) -> list[Item]:
    """A fixed order whose every prefix spreads over predicates."""
    groups: dict[tuple[str, str], list[Item]] = defaultdict(list)
    for item in sorted(items, key=lambda item: shuffle_key(seed, item.title)):
        groups[item.predicate, item.style].append(item)
    names = sorted(groups, key=lambda name: shuffle_key(seed, *name))
    return list(in_turn(groups[name] for name in names))
