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
        self._database.execute("CREATE TABLE row (name, line, content)")

    def close(self) -> None:
        self._database.close()

    def add(self, group: str, line: int, row: object) -> None:
        self._database.execute("INSERT INTO row VALUES (?, ?, ?)", (group, line, pickle.dumps(row)))

    def groups(self) -> Iterator[list[tuple[int, Any]]]:
        """Each group's rows with their lines, in the order in which they were added."""
        query = "SELECT min(rowid) OVER (PARTITION BY name) AS first, line, content FROM row ORDER BY first, rowid"
        for _, group in groupby(self._database.execute(query), key=lambda found: found[0]):
            yield [(line, pickle.loads(content)) for _, line, content in group]
