"""From the candidates of one or more histories to one split: one item a record, spread over the facts."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from colldate_builder.cohorts import draw_pages
from colldate_builder.funnel import Funnel
from colldate_builder.item import Item
from colldate_builder.pairs.exclusions import Exclusions, is_allowed
from colldate_builder.support.draws import shuffle_key


def _page_number(title: str) -> int:
    """Stands in for a wiki's page id during the draw. Two records of one title are one page to a reader."""
    return int.from_bytes(shuffle_key(title.casefold())[:7])


def _as_pages(found: Iterable[Item], funnel: Funnel) -> Iterator[Item]:
    """Each item with the number of its page, less those that repeat an item of another record or document."""
    seen = set()
    changes = set()
    page_of_record: dict[str, int] = {}
    for item in found:
        # A renamed record's facts can have changed under different titles.
        page = page_of_record.setdefault(item.id, _page_number(item.title))
        change = (item.question, item.earlier_answer, item.later_answer)
        if (page, item.predicate) in seen:
            funnel.drop("pair", "repeated_title", item.title, item.predicate)
        elif item.style == "sentence" and change in changes:
            # Documents that were written from one model change in step.
            funnel.drop("pair", "repeated_change", item.title, item.predicate)
        else:
            seen.add((page, item.predicate))
            changes.add(change)
            yield replace(item, page_id=page)


def draw_items(
    found: Iterable[Item], exclusions: Exclusions, pages: int | None, seed: int, funnel: Funnel
) -> list[Item]:
    allowed = (item for item in found if is_allowed(item, exclusions, funnel))
    drawn = draw_pages(_as_pages(allowed, funnel), pages, seed, funnel)
    drawn.sort(key=lambda item: (item.predicate, item.title))
    return [replace(item, page_id=None) for item in drawn]
