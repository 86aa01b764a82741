"""The `prompts` configuration: each prompt of the `swap` study as a row, so that any harness can ask it."""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from typing import Any

from colldate_builder.dataset.formats import Columns
from colldate_builder.item import Item
from colldate_builder.prompt import Source, compose

PROMPT_COLUMNS: Columns = {
    "id": "text",
    "item": "text",
    "title": "text",
    "predicate": "text",
    "cue": "text",
    "condition": "text",
    "newer_first": "flag",
    "question_date": "text",
    "prompt": "text",
    "answer": "text",
    "aliases": "texts",
    "other_aliases": "texts",
    "language": "text",
}
_ADDED_BY_PROTOCOL_2 = ("older matches, earlier question", "newer matches, earlier question")


def _conditions(item: Item) -> Iterator[tuple[str, list[Source], str]]:
    """Each with its sources, oldest first, and its question date. A test holds them to the benchmark's own."""
    day = item.later_date
    next_day = (date.fromisoformat(day) + timedelta(1)).isoformat()

    def sources(older_value: str | None, newer_value: str | None) -> list[Source]:
        return [Source(item, item.older, older_value), Source(item, item.newer, newer_value)]

    yield "older matches", sources(day, next_day), day
    yield "newer matches", sources(next_day, day), day
    yield "definition only", sources(None, None), day
    yield "newer only", [Source(item, item.newer, None)], day
    yield "definition only, earlier question", sources(None, None), item.earlier_date
    yield "older matches, earlier question", sources(day, next_day), item.earlier_date
    yield "newer matches, earlier question", sources(next_day, day), item.earlier_date


def _rows_of(item: Item) -> Iterator[dict[str, Any]]:
    for condition, sources, day in _conditions(item):
        answer, aliases, other_aliases = item.later_answer, item.later_aliases, item.earlier_aliases
        if day != item.later_date:
            answer, aliases, other_aliases = item.earlier_answer, other_aliases, aliases
        orders = [sources, sources[::-1]] if len(sources) > 1 else [sources]
        for order, shown in enumerate(orders):
            yield {
                "id": f"{item.id}/{condition}/{order}",
                "item": item.id,
                "title": item.title,
                "predicate": item.predicate,
                "cue": item.cue,
                "condition": condition,
                "newer_first": order == 1,
                "question_date": day,
                "prompt": compose(item, shown, day),
                "answer": answer,
                "aliases": list(aliases),
                "other_aliases": list(other_aliases),
                "language": item.language,
            }


def prompt_rows(items: Iterable[Item]) -> list[dict[str, Any]]:
    """Thirteen rows a page."""
    return [row for item in items for row in _rows_of(item)]


def are_prompts_of(stored: list[dict[str, Any]], items: Iterable[Item]) -> bool:
    """A dataset that was written under protocol 1 has nine rows a page, and no language."""
    rows = prompt_rows(items)
    if stored == rows:
        return True
    for row in rows:
        del row["language"]
    return stored == [row for row in rows if row["condition"] not in _ADDED_BY_PROTOCOL_2]
