"""From the candidates of one or more histories to one split: one item a record, spread over the facts."""

import sys
from collections.abc import Iterable
from contextlib import closing

from msgspec.structs import replace

from colldate_builder.cohorts import CandidateStore
from colldate_builder.funnel import Funnel
from colldate_builder.item import Item
from colldate_builder.pairs.candidates import Candidate
from colldate_builder.support.draws import shuffle_key


def _page_number(title: str) -> int:
    """Stands in for a wiki's page id during the draw. Two records of one title are one page to a reader."""
    return int.from_bytes(shuffle_key(title.casefold())[:7])


def draw_items(found: Iterable[Candidate], pages: int | None, seed: int, funnel: Funnel) -> list[Item]:
    seen = set()
    changes = set()
    page_of_record: dict[str, int] = {}
    with closing(CandidateStore(seed)) as store:
        for candidate in found:
            item = candidate.item
            # A renamed record's facts can have changed under different titles.
            page = page_of_record.setdefault(item.id, _page_number(item.title))
            if (page, item.predicate) in seen:
                funnel.drop("pair", "repeated_title", item.title, item.predicate)
                continue
            # Documents that were written from one model change in step.
            change = (item.question, item.earlier_answer, item.later_answer)
            if item.style == "sentence" and change in changes:
                funnel.drop("pair", "repeated_change", item.title, item.predicate)
                continue
            seen.add((page, item.predicate))
            changes.add(change)
            store.add(replace(candidate, item=replace(item, page_id=page)))
        drawn = store.draw(pages or sys.maxsize, funnel)
    drawn.sort(key=lambda item: (item.predicate, item.title))
    return [replace(item, page_id=None) for item in drawn]
