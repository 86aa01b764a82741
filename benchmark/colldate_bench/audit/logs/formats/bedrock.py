"""The results of Amazon Bedrock's Retrieve. They hold no question, unless one was logged beside them."""

from collections.abc import Iterator
from typing import Any

from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.record import NO_QUESTION


def recognises(row: dict[str, Any]) -> bool:
    return "retrievalResults" in row


def read(row: dict[str, Any], options: LogOptions) -> Iterator[dict[str, Any]]:
    question = (row.get("retrievalQuery") or {}).get("text", NO_QUESTION)
    # Under the least likely name, so that any question that was logged beside the results wins.
    yield {"input_text": question, "documents": row["retrievalResults"]} | row
