"""Unrelated sources to stand around a page's two revisions, as retrieval returns them. Every draw is seeded."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from colldate_builder.errors import InputError
from colldate_builder.item import Item, Revision
from colldate_builder.matching import mentions
from colldate_builder.prompt import Source
from colldate_builder.support.draws import shuffle_key

_LONGEST_DELAY = 365  # Days from a revision to its collection.


def _draw(below: int, *parts: object) -> int:
    return int.from_bytes(shuffle_key("distractor", *parts)) % below


def _collection_date(item: Item, other: Item, revision: Revision) -> str:
    """After the revision; before the question where it can be; never one of the swap's two days."""
    saved = date.fromisoformat(revision.timestamp[:10])
    asked = date.fromisoformat(item.later_date)
    days_between = (asked - saved).days - 1
    if days_between > 0:
        first, span = saved + timedelta(1), min(days_between, _LONGEST_DELAY)
    else:
        first, span = max(saved, asked + timedelta(1)) + timedelta(1), _LONGEST_DELAY
    return (first + timedelta(_draw(span, item.id, other.id))).isoformat()


def _is_unrelated(item: Item, other: Item, revision: Revision) -> bool:
    shown = "\n".join((other.title, revision.raw, revision.plain))
    giveaways = (*item.later_aliases, *item.earlier_aliases, item.title)
    return other.title != item.title and not mentions(shown, giveaways, (), language=item.language)[0]


class DistractorPool:
    """The pages of one split. A page's draw depends on the whole split, and not on a run's limit or shard."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._items = sorted(items, key=lambda item: shuffle_key("distractor", item.id))

    def _candidates(self, item: Item) -> Iterator[tuple[Item, Revision]]:
        """Other pages as they stood before the question, and only then pages that were saved after it."""
        start = _draw(len(self._items), item.id)
        saved_later = []
        for other in self._items[start:] + self._items[:start]:
            if other.newer.timestamp < item.later_date:
                yield other, other.newer
            elif other.older.timestamp < item.later_date:
                yield other, other.older
            else:
                saved_later.append((other, other.older))
        yield from saved_later

    def draw(self, item: Item, count: int) -> list[Source]:
        """A smaller draw is the start of a larger one."""
        sources: list[Source] = []
        for other, revision in self._candidates(item):
            if _is_unrelated(item, other, revision):
                sources.append(Source(other, revision, _collection_date(item, other, revision)))
            if len(sources) == count:
                return sources
        raise InputError(f"{item.title} needs {count} unrelated pages as distractors; its split has {len(sources)}.")


def mixed(item: Item, own: Sequence[Source], distractors: Sequence[Source]) -> list[Source]:
    """The page's sources keep their order, in places that are the same for both arms and both orders."""
    places = sorted(range(len(own) + len(distractors)), key=lambda place: shuffle_key("place", item.id, place))
    sources = list(distractors)
    for place, source in zip(sorted(places[: len(own)]), own, strict=True):
        sources.insert(place, source)
    return sources
