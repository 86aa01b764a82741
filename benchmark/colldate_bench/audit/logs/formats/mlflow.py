"""MLflow traces, as `Trace.to_json` writes them."""

from collections.abc import Iterator
from typing import Any

from colldate_bench.audit.logs.traces import Span, span_kind
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.packed import decoded


def recognises(row: dict[str, Any]) -> bool:
    data = row.get("data")
    is_a_header = data == ""
    return "info" in row and (is_a_header or (isinstance(data, dict) and "spans" in data))


def read(row: dict[str, Any], options: LogOptions) -> Iterator[Span]:
    for span in row["data"]["spans"]:
        attributes = decoded(span["attributes"])
        yield Span(
            trace=None,
            id=span.get("span_id"),
            parent=span.get("parent_span_id") or span.get("parent_id"),
            kind=span_kind(attributes.get("mlflow.spanType")),
            start=span.get("start_time_unix_nano") or span.get("start_time"),
            input=attributes.get("mlflow.spanInputs"),
            output=attributes.get("mlflow.spanOutputs"),
        )
