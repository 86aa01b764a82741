"""Groups rows on disk, so that memory stays flat however far apart a group's rows lie."""

import pickle
import sqlite3
from collections.abc import Iterator
from itertools import groupby
from typing import Any


class Spool:
    def __init__(self) -> None:
        # A private file, deleted on closing. An abandoned reader is closed by whichever thread collects it.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("CREATE TABLE run (name, content)")
        # A group's rows mostly follow each other, and are then stored as one.
        self._group = ""
        self._run: list[tuple[int, object]] = []

    def close(self) -> None:
        self._database.close()

    def _store_run(self) -> None:
        if self._run:
            self._database.execute("INSERT INTO run VALUES (?, ?)", (self._group, pickle.dumps(self._run)))
        self._run = []

    def add(self, group: str, line: int, row: object) -> None:
        if group != self._group:
            self._store_run()
            self._group = group
        self._run.append((line, row))

    def groups(self) -> Iterator[list[tuple[int, Any]]]:
        """Each group's rows with their lines, in the order in which they were added."""
        self._store_run()
        self._database.execute("CREATE INDEX by_name ON run (name)")
        query = """
            SELECT first, content FROM (SELECT name, min(rowid) AS first FROM run GROUP BY name ORDER BY first)
            CROSS JOIN run USING (name) ORDER BY first, run.rowid
        """
        for _, runs in groupby(self._database.execute(query), key=lambda found: found[0]):
            yield [row for _, content in runs for row in pickle.loads(content)]
