"""Langfuse: traces with their observations, observations one a row, and its attributes on an OpenTelemetry span."""

from collections.abc import Iterator
from typing import Any

from colldate_bench.audit.logs.traces import Meaning, Span, span_kind
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.packed import decoded, unquoted


def recognises(row: dict[str, Any]) -> bool:
    """Its API writes `traceId`, and its exports to storage `trace_id`."""
    names_its_trace = ("traceId" in row and "startTime" in row) or ("trace_id" in row and "start_time" in row)
    return "observations" in row or (names_its_trace and "type" in row and "attributes" not in row)


def _span(observation: dict[str, Any], trace: str | None) -> Span:
    kind = span_kind(observation.get("type"))
    output = observation.get("output")
    # Before Langfuse had a type for retrieval, its integrations logged it as a plain span.
    is_named_so = "retriev" in str(observation.get("name")).lower()
    if kind == "other" and is_named_so and isinstance(unquoted(output), list):
        kind = "retriever"
    return Span(
        trace=trace,
        id=observation.get("id"),
        parent=observation.get("parentObservationId") or observation.get("parent_observation_id"),
        kind=kind,
        start=observation.get("startTime") or observation.get("start_time"),
        input=observation.get("input"),
        output=output,
    )


def read(row: dict[str, Any], options: LogOptions) -> Iterator[Span]:
    if "observations" not in row:
        yield _span(row, row.get("traceId") or row.get("trace_id"))
        return
    trace = row.get("trace", row)
    yield Span(None, None, None, "other", trace.get("timestamp"), trace.get("input"), trace.get("output"))
    for observation in decoded(row["observations"]):
        yield _span(observation, None)


def meaning(attributes: dict[str, Any]) -> Meaning | None:
    kind, given, output = (attributes.get(f"langfuse.observation.{part}") for part in ("type", "input", "output"))
    return (span_kind(kind), given, output) if kind else None
