"""OpenTelemetry spans as exporters write them: one a row, or in OTLP's envelope. Conventions give them meaning."""

from collections.abc import Iterator
from typing import Any

from colldate_bench.audit.logs.formats import genai, langfuse, openinference
from colldate_bench.audit.logs.traces import Meaning, Span
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.packed import decoded

CONVENTIONS = (openinference.meaning, langfuse.meaning, genai.meaning)

_PREFIX = "attributes."
_MARKS = ("resourceSpans", *openinference.MARKS, *(_PREFIX + mark for mark in openinference.MARKS))


def recognises(row: dict[str, Any]) -> bool:
    if not row.keys().isdisjoint(_MARKS):
        return True
    return "attributes" in row and "name" in row and ("start_time" in row or "startTimeUnixNano" in row)


def _otlp_value(value: dict[str, Any]) -> Any:
    if "arrayValue" in value:
        return [_otlp_value(inner) for inner in value["arrayValue"].get("values", ())]
    if "kvlistValue" in value:
        return _otlp_attributes(value["kvlistValue"].get("values", ()))
    return next(iter(value.values()), None)


def _otlp_attributes(pairs: list[dict[str, Any]]) -> dict[str, Any]:
    return {pair["key"]: _otlp_value(pair["value"]) for pair in pairs}


def _attributes(span: dict[str, Any]) -> dict[str, Any]:
    if "attributes" not in span:  # A table has a column for each.
        return {key.removeprefix(_PREFIX): value for key, value in span.items()}
    given = decoded(span["attributes"])
    return _otlp_attributes(given) if isinstance(given, list) else given


def _meaning(attributes: dict[str, Any]) -> Meaning:
    for convention in CONVENTIONS:
        if meaning := convention(attributes):
            return meaning
    return "other", None, None


def _span(span: dict[str, Any]) -> Span:
    context = span.get("context") or {}
    trace = span.get("traceId") or span.get("trace_id") or span.get("context.trace_id") or context.get("trace_id")
    own = span.get("spanId") or span.get("span_id") or span.get("context.span_id") or context.get("span_id")
    parent = span.get("parentSpanId") or span.get("parent_id") or span.get("parent_span_id")
    start = span.get("startTimeUnixNano") or span.get("start_time") or span.get("timestamp")
    kind, given, output = _meaning(_attributes(span))
    return Span(trace, own, parent, kind, start, given, output)


def read(row: dict[str, Any], options: LogOptions) -> Iterator[Span]:
    if "resourceSpans" not in row:
        yield _span(row)
        return
    for resource in row["resourceSpans"]:
        for scope in resource.get("scopeSpans", ()):
            yield from map(_span, scope.get("spans", ()))
