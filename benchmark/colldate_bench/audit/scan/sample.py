"""A fixed draw from a stream of records, in bounded memory."""

import heapq
from typing import Generic, TypeVar

from colldate_bench.audit.records.record import Record
from colldate_builder.support.draws import shuffle_key

_Drawn = TypeVar("_Drawn")


class Sample(Generic[_Drawn]):
    """A record that repeats another is drawn once: it would get the same replies, which are no new evidence."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._kept: dict[tuple[bytes, str], tuple[int, _Drawn]] = {}

    def _trim(self) -> None:
        self._kept = {key: self._kept[key] for key in heapq.nsmallest(self._size, self._kept)}

    def offer(self, record: Record, value: _Drawn) -> None:
        if not self._size:
            return
        content = repr([(document.text, document.metadata) for document in record.documents])
        self._kept.setdefault((shuffle_key(record.question, record.asked), content), (record.line, value))
        if len(self._kept) > 2 * self._size:
            self._trim()

    def drawn(self) -> list[_Drawn]:
        """In the order of the log."""
        self._trim()
        return [value for _, value in sorted(self._kept.values(), key=lambda entry: entry[0])]
