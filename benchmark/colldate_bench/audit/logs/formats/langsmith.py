"""LangSmith runs, one a row or nested under `child_runs`."""

from collections.abc import Iterator
from typing import Any

from colldate_bench.audit.logs.traces import Span, span_kind
from colldate_bench.audit.records.options import LogOptions


def recognises(row: dict[str, Any]) -> bool:
    return "run_type" in row and ("inputs" in row or "outputs" in row)


def read(row: dict[str, Any], options: LogOptions) -> Iterator[Span]:
    trace = row.get("trace_id") or row.get("parent_run_id") or row.get("id")
    yield Span(
        trace=trace,
        id=row.get("id"),
        parent=row.get("parent_run_id"),
        kind=span_kind(row["run_type"]),
        start=row.get("start_time"),
        input=row.get("inputs"),
        output=row.get("outputs"),
    )
    for child in row.get("child_runs") or ():
        yield from read(child | {"trace_id": trace, "parent_run_id": row.get("id")}, options)
