"""DeepEval datasets and test runs."""

from collections.abc import Iterator
from typing import Any

from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.packed import listed

_CONTEXTS = ("retrieval_context", "retrievalContext")


def recognises(row: dict[str, Any]) -> bool:
    return "testRunData" in row or "testCases" in row or ("input" in row and not row.keys().isdisjoint(_CONTEXTS))


def read(row: dict[str, Any], options: LogOptions) -> Iterator[dict[str, Any]]:
    run = row.get("testRunData", row)
    for case in run.get("testCases", [run]):
        # `context` holds the ideal passages, and not those that were retrieved.
        record = {key: value for key, value in case.items() if key != "context"}
        for key in record.keys() & _CONTEXTS:
            if isinstance(listed(record[key]), str):
                record[key] = record[key].split("|")  # As its CSV and JSON Lines files join them.
        yield record
