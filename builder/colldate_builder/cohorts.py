"""Chooses one item a page and deals the pages to the splits."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from colldate_builder.funnel import Funnel
from colldate_builder.item import DISJOINT, ENGLISH, FIXED_SUBSET_PAGES, PAIRED, Item, spread
from colldate_builder.pairs.candidates import Candidate
from colldate_builder.support.draws import shuffle_key


class Pool:
    """Candidates wait on disk, so that memory does not grow with the input."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._db = sqlite3.connect("")
        self._db.executescript(
            "CREATE TABLE candidate (predicate, lot, page_id, title, record);"
            "CREATE INDEX draw ON candidate (predicate, lot);"
            "CREATE TABLE page (id INTEGER PRIMARY KEY);"
        )

    def close(self) -> None:
        self._db.close()

    def is_new(self, page_id: int) -> bool:
        return self._db.execute("INSERT OR IGNORE INTO page VALUES (?)", (page_id,)).rowcount == 1

    def add(self, candidate: Candidate) -> None:
        item = candidate.item
        row = (
            item.predicate,
            shuffle_key(self._seed, item.title),
            item.page_id,
            item.title,
            msgspec.json.encode(candidate),
        )
        self._db.execute("INSERT INTO candidate VALUES (?, ?, ?, ?, ?)", row)

    def draw(self, pages: int, funnel: Funnel) -> list[Item]:
        """Predicates take a page each in turn, the rarest first, so that common ones do not use up their pages."""
        rarest_first = self._db.execute("SELECT predicate FROM candidate GROUP BY 1 ORDER BY count(*), 1").fetchall()
        queues: list[Iterator[tuple[int, bytes]]] = [
            self._db.execute("SELECT page_id, record FROM candidate WHERE predicate = ? ORDER BY lot", predicate)
            for predicate in rarest_first
        ]
        chosen: dict[int, Item] = {}
        while queues and len(chosen) < pages:
            queue = queues.pop(0)
            for page_id, record in queue:
                if page_id not in chosen:
                    chosen[page_id] = msgspec.json.decode(record, type=Candidate).item
                    queues.append(queue)
                    break
        for predicate, page_id, title in self._db.execute("SELECT predicate, page_id, title FROM candidate"):
            if page_id not in chosen:
                funnel.drop("pair", "cohorts_full", title, predicate)
            elif chosen[page_id].predicate != predicate:
                funnel.drop("pair", "one_item_a_page", title, predicate)
        return list(chosen.values())


def assign_splits(items: list[Item], main_pages: int, disjoint_pages: int, seed: int) -> dict[str, list[Item]]:
    """Within each predicate, the two cohorts take pages in turn, in proportion to their sizes."""
    by_predicate: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        by_predicate[item.predicate].append(item)
    main: list[Item] = []
    disjoint: list[Item] = []
    for item in (item for predicate in sorted(by_predicate) for item in by_predicate[predicate]):
        mains_turn = len(main) < main_pages and len(main) * disjoint_pages <= len(disjoint) * main_pages
        (main if mains_turn else disjoint).append(item)
    fixed = {item.id for item in spread(disjoint, seed)[:FIXED_SUBSET_PAGES]}
    disjoint = [replace(item, fixed_subset=item.id in fixed) for item in disjoint]
    return {
        PAIRED: [replace(item, display="raw") for item in main],
        DISJOINT: disjoint,
        ENGLISH: [english_twin(item) for item in disjoint if item.fixed_subset],
    }


def english_twin(item: Item) -> Item:
    return replace(item, id=f"{item.id}-english", date_style="english")
