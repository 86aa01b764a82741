"""The page on which a visitor swaps the dates, and the replies that the models gave to it."""

from typing import NamedTuple

from colldate_bench.runs.entry import edition_data
from colldate_bench.studies.builtin import NEWER, OLDER, STUDIES
from colldate_bench.studies.prompts import sources_of
from colldate_builder.item import FICTIONAL, Item
from colldate_builder.prompt import Source
from colldate_leaderboard.listing import Listing, ReplyPair
from colldate_leaderboard.standings import Board

_MOST_MODELS = 8


class Demo(NamedTuple):
    """`sources` are in the prompt's order, each as it is under newer matches and under older matches."""

    split: str
    item: Item
    sources: list[tuple[Source, Source]]
    replies: list[tuple[Listing, ReplyPair]]
    models_left_out: int


def _interest(pairs: tuple[ReplyPair, ...]) -> tuple[int, int]:
    """How many replies go from right to outdated, and how many change at all."""
    selections = [(pair.newer_matches.selected, pair.older_matches.selected) for pair in pairs]
    return selections.count(("later", "earlier")), sum(before != after for before, after in selections)


def demo_of(board: Board) -> Demo | None:
    """Of the split's shortest pages, the one that shows the most. The split is the first with real pages."""
    sections = [section for section in board.sections if section.plain]
    if not sections:
        return None
    section = min(sections, key=lambda section: section.split == FICTIONAL)
    rows = section.plain[:_MOST_MODELS]
    pairs = max(zip(*(row.detail.replies for row in rows), strict=True), key=_interest)
    item = next(item for item in edition_data(board.edition).splits[section.split] if item.id == pairs[0].item_id)
    conditions = STUDIES["swap"].conditions
    as_fetched = sources_of(item, conditions[NEWER], pairs[0].newer_first)
    swapped = sources_of(item, conditions[OLDER], pairs[0].newer_first)
    return Demo(
        section.split,
        item,
        sources=list(zip(as_fetched, swapped, strict=True)),
        replies=[(row.listing, pair) for row, pair in zip(rows, pairs, strict=True)],
        models_left_out=len(section.plain) - len(rows),
    )
