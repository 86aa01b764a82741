"""What the tracers share: a trace is a tree of spans, and each retrieval in it becomes a record."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from colldate_bench.audit.records.names import fold, names_for
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.packed import prompt_text, texts_of
from colldate_bench.audit.records.record import CALL_BREAK

Kind = Literal["retriever", "reranker", "model", "other"]

_KINDS: dict[str, Kind] = {
    "retriever": "retriever",
    "reranker": "reranker",
    "llm": "model",
    "chatmodel": "model",
    "generation": "model",
}


class Span(NamedTuple):
    trace: str | None
    id: str | None
    parent: str | None
    kind: Kind
    start: Any
    input: Any
    output: Any


def span_kind(name: object) -> Kind:
    return _KINDS.get(fold(str(name)), "other")


def _question_in(given: Any) -> str | None:
    if isinstance(given, dict):
        by_name = {fold(key): value for key, value in given.items()}
        for name in (*names_for("question_key", LogOptions()), "strorquerybundle", "kwargs", "args"):
            if question := _question_in(by_name.get(name)):
                return question
        texts = [value for value in given.values() if isinstance(value, str)]
        if len(texts) == 1:
            return texts[0]
    texts = texts_of(given)
    return texts[-1] if texts else None


def _retrievals(spans: Sequence[Span]) -> list[Span]:
    """The lists of documents that go on to the model: a reranker's, or else those of the outermost retrievers."""
    if reranked := [span for span in spans if span.kind == "reranker" and span.output]:
        return reranked
    retrievers = [span for span in spans if span.kind == "retriever"]
    ids = {span.id for span in retrievers if span.id}
    return [span for span in retrievers if span.parent not in ids]


def trace_records(spans: Sequence[Span]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record, with the place of its span. Its prompt is all that the trace's models were sent."""
    prompt = CALL_BREAK.join(prompt_text(span.input) for span in spans if span.kind == "model")
    root = next((span for span in spans if not span.parent), spans[0])
    for span in _retrievals(spans):
        record = {
            "question": _question_in(span.input) or _question_in(root.input),
            "timestamp": span.start or root.start,
            "documents": span.output,
            "inputs": span.input,
            "prompt": prompt,
        }
        yield spans.index(span), record
