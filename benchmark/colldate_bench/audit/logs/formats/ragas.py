"""Ragas sets. Their keys are among the usual ones; in older sets, `answer` is what the model said."""

from collections.abc import Iterator
from typing import Any

from colldate_bench.audit.records.options import LogOptions


def recognises(row: dict[str, Any]) -> bool:
    is_older_set = "contexts" in row and "ground_truth" in row
    return is_older_set or ("user_input" in row and "retrieved_contexts" in row)


def read(row: dict[str, Any], options: LogOptions) -> Iterator[dict[str, Any]]:
    renamed = {} if options.answer_key == "answer" else {"answer": "response"}
    yield {renamed.get(key, key): value for key, value in row.items()}
