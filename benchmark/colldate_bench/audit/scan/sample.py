"""A fixed draw from a stream of records, in bounded memory."""

import heapq

from colldate_bench.audit.records.record import Record
from colldate_builder.support.draws import shuffle_key


class Sample:
    """A record that repeats another is drawn once: it would get the same replies, which are no new evidence."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._kept: dict[tuple[bytes, str], Record] = {}

    def _trim(self) -> None:
        self._kept = {key: self._kept[key] for key in heapq.nsmallest(self.size, self._kept)}

    def offer(self, record: Record) -> None:
        if not self.size:
            return
        days = [field.stamp and field.stamp.day for dates in record.dates for field in dates.values()]
        content = repr((days, [document.text for document in record.documents]))
        self._kept.setdefault((shuffle_key(record.question, record.asked), content), record)
        if len(self._kept) > 2 * self.size:
            self._trim()

    def drawn(self) -> list[Record]:
        """In the order of the log."""
        self._trim()
        return sorted(self._kept.values(), key=lambda record: record.line)
