"""Langfuse traces with their observations, or observations one a row."""

from collections.abc import Iterator
from typing import Any

from colldate_bench.audit.logs.traces import Span, span_kind
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.packed import decoded, unquoted


def recognises(row: dict[str, Any]) -> bool:
    return "observations" in row or ("traceId" in row and "type" in row and "startTime" in row)


def _span(observation: dict[str, Any], trace: str | None) -> Span:
    kind = span_kind(observation.get("type"))
    # Before Langfuse had a type for retrieval, its integrations logged it as a plain span.
    is_named_so = "retriev" in str(observation.get("name")).lower()
    output = unquoted(observation.get("output"))
    if kind == "other" and is_named_so and isinstance(output, list):
        kind = "retriever"
    return Span(
        trace=observation.get("traceId") or trace,
        id=observation.get("id"),
        parent=observation.get("parentObservationId"),
        kind=kind,
        start=observation.get("startTime"),
        input=unquoted(observation.get("input")),
        output=output,
    )


def read(row: dict[str, Any], options: LogOptions) -> Iterator[Span]:
    if "observations" not in row:
        yield _span(row, None)
        return
    trace = row.get("trace", row)
    yield Span(trace.get("id"), None, None, "other", trace.get("timestamp"), unquoted(trace.get("input")), None)
    for observation in decoded(row["observations"]):
        yield _span(observation, trace.get("id"))
