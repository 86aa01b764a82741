"""The tools whose logs have a shape of their own, a row each. Any other row is taken for a plain record."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from colldate_bench.audit.logs.formats import (
    bedrock,
    conversations,
    deepeval,
    elasticsearch,
    langfuse,
    langsmith,
    mlflow,
    ragas,
    spans,
)
from colldate_bench.audit.logs.reading import LIST_NAMES, BadRecord, Reading, Rows
from colldate_bench.audit.logs.spool import Spool
from colldate_bench.audit.logs.traces import Span, trace_records
from colldate_bench.audit.records.names import fold, names_for
from colldate_bench.audit.records.options import LogOptions

_MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError)


class LogFormat(NamedTuple):
    """`read` gives a row's plain records, or its spans, which become records once their traces are whole."""

    name: str
    recognises: Callable[[dict[str, Any]], bool]
    read: Callable[[dict[str, Any], LogOptions], Iterable[dict[str, Any] | Span]]


FORMATS = (
    LogFormat("LangSmith runs", langsmith.recognises, langsmith.read),
    LogFormat("Langfuse traces", langfuse.recognises, langfuse.read),
    LogFormat("MLflow traces", mlflow.recognises, mlflow.read),
    LogFormat("OpenTelemetry or OpenInference spans", spans.recognises, spans.read),
    LogFormat("Ragas set", ragas.recognises, ragas.read),
    LogFormat("DeepEval set", deepeval.recognises, deepeval.read),
    LogFormat("Elasticsearch results", elasticsearch.recognises, elasticsearch.read),
    LogFormat("Bedrock results", bedrock.recognises, bedrock.read),
    LogFormat("conversations", conversations.recognises, conversations.read),
)


def _is_plain(row: Any) -> bool:
    return isinstance(row, dict) and "documents" in row and ("question" in row or "query" in row)


def format_of(row: dict[str, Any]) -> LogFormat | None:
    if _is_plain(row):
        return None
    for known in FORMATS:
        if known.recognises(row):
            return known
    return None


def _unlisted(row: Any, options: LogOptions) -> list[Any]:
    """The records of an export such as `{"count": 2, "data": [...]}`, or else the row alone."""
    if not isinstance(row, dict) or row.keys().isdisjoint(LIST_NAMES) or options.documents_key:
        return [row]
    if any(fold(str(key)) in names_for("question_key", options) for key in row):
        return [row]
    return next((row[name] for name in LIST_NAMES if isinstance(row.get(name), list)), [row])


def _parts(row: Any, name: str, line: int, options: LogOptions, reading: Reading) -> list[Any]:
    # Whoever names the documents' key has said how to read the row.
    known = format_of(row) if isinstance(row, dict) and not options.documents_key else None
    if known is None:
        return [row]
    reading.recognise(known.name)
    try:
        return list(known.read(row, options))
    except _MISSHAPEN:
        reading.skip(BadRecord(name, line, f"this record lacks a part that belongs in {known.name}"))
        return []


def _traced_rows(trace: Sequence[tuple[int, Span]], name: str, options: LogOptions, reading: Reading) -> Rows:
    """`trace` has each span with its line."""
    try:
        records = list(trace_records([span for _, span in trace], options))
    except _MISSHAPEN:
        reading.skip(BadRecord(name, trace[0][0], "a span of this trace holds messages in a form that we do not know"))
        return
    if not records:
        reading.skip(BadRecord(name, trace[0][0], "this trace holds no retrieval"))
    for place, record in records:
        yield [trace[place][0]], record


def plain_rows(rows: Rows, name: str, options: LogOptions, reading: Reading) -> Rows:
    """Spans that name their trace wait on disk, since the rest of it may come at any later line."""
    with closing(Spool()) as spool:
        for lines, outer in rows:
            if _is_plain(outer):
                yield lines, outer
                continue
            for row in _unlisted(outer, options):
                whole_trace = []
                for part in _parts(row, name, lines[0], options, reading):
                    if not isinstance(part, Span):
                        yield lines, part
                    elif part.trace:
                        spool.add(str(part.trace), lines[0], tuple(part))
                    else:
                        whole_trace.append((lines[0], part))
                if whole_trace:
                    yield from _traced_rows(whole_trace, name, options, reading)
        for trace in spool.groups():
            yield from _traced_rows([(line, Span._make(span)) for line, span in trace], name, options, reading)
