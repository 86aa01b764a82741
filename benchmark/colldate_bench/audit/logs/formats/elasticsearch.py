"""Elasticsearch and OpenSearch results. They hold no question, unless one was logged beside them."""

from collections.abc import Iterator
from typing import Any

from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.record import NO_QUESTION


def recognises(row: dict[str, Any]) -> bool:
    hits = row.get("hits")
    if isinstance(hits, dict):
        return "hits" in hits
    return isinstance(hits, list) and bool(hits) and isinstance(hits[0], dict) and "_source" in hits[0]


def read(row: dict[str, Any], options: LogOptions) -> Iterator[dict[str, Any]]:
    yield {"input_text": NO_QUESTION} | row  # The least likely name, so that any logged question wins.
