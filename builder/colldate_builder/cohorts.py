"""Chooses one item a page and assigns the pages to the splits."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice

import msgspec
from msgspec.structs import replace

from colldate_builder.funnel import Funnel
from colldate_builder.item import DISJOINT, ENGLISH, FIXED_SUBSET_PAGES, PAIRED, Item, spread
from colldate_builder.pairs.cues import shows_later_date
from colldate_builder.support.draws import shuffle_key
from colldate_builder.support.iterables import in_turn

_TABLES = """
    CREATE TABLE candidate (predicate, shuffle_key, page_id, title, record);
    CREATE INDEX draw ON candidate (predicate, shuffle_key);
"""
_RAREST_FIRST = "SELECT predicate FROM candidate GROUP BY predicate ORDER BY count(*), predicate"
_SHUFFLED = "SELECT page_id, record FROM candidate WHERE predicate = ? ORDER BY shuffle_key"


def _choose(database: sqlite3.Connection, pages: int | None) -> dict[int, Item]:
    """Predicates take a page each in turn, the rarest first, so that common ones do not use up their pages."""
    chosen: dict[int, Item] = {}

    def not_yet_chosen(predicate: str) -> Iterator[tuple[int, bytes]]:
        for page_id, record in database.execute(_SHUFFLED, (predicate,)):
            if page_id not in chosen:
                yield page_id, record

    queues = [not_yet_chosen(predicate) for (predicate,) in database.execute(_RAREST_FIRST)]
    for page_id, record in islice(in_turn(queues), pages):
        chosen[page_id] = msgspec.json.decode(record, type=Item)
    return chosen


def draw_pages(found: Iterable[Item], pages: int | None, seed: int, funnel: Funnel) -> list[Item]:
    """One item for each of at most `pages` pages. They wait on disk, so that memory does not grow with the input."""
    with closing(sqlite3.connect("")) as database:
        database.executescript(_TABLES)
        for item in found:
            row = (item.predicate, shuffle_key(seed, item.title), item.page_id, item.title, msgspec.json.encode(item))
            database.execute("INSERT INTO candidate VALUES (?, ?, ?, ?, ?)", row)
        chosen = _choose(database, pages)
        for predicate, page_id, title in database.execute("SELECT predicate, page_id, title FROM candidate"):
            if page_id not in chosen:
                funnel.drop("pair", "cohorts_full", title, predicate)
            elif chosen[page_id].predicate != predicate:
                funnel.drop("pair", "one_item_a_page", title, predicate)
    return list(chosen.values())


def _in_markup(item: Item) -> Item:
    """Markup can show a year that its reader never sees, as in the target of a link."""
    older_year = int(item.older.timestamp[:4])
    if item.cue and shows_later_date(item.older.raw, item.newer.raw, older_year):
        return replace(item, display="raw", cue="date")
    return replace(item, display="raw")


def assign_splits(items: list[Item], main_pages: int, disjoint_pages: int, seed: int) -> dict[str, list[Item]]:
    """Within each predicate, the two cohorts take pages in turn, in proportion to their sizes."""
    main: list[Item] = []
    disjoint: list[Item] = []
    for item in sorted(items, key=lambda item: item.predicate):
        main_is_behind = len(main) * disjoint_pages <= len(disjoint) * main_pages
        if main_is_behind and len(main) < main_pages:
            main.append(_in_markup(item))
        else:
            disjoint.append(item)
    fixed_ids = {item.id for item in spread(disjoint, seed)[:FIXED_SUBSET_PAGES]}
    disjoint = [replace(item, fixed_subset=item.id in fixed_ids) for item in disjoint]
    english = [english_twin(item) for item in disjoint if item.fixed_subset]
    return {PAIRED: main, DISJOINT: disjoint, ENGLISH: english}


def english_twin(item: Item) -> Item:
    return replace(item, id=f"{item.id}-english", date_style="english")
