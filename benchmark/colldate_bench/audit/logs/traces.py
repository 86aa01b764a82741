"""What the tracers share: a trace is a tree of spans, of which some retrieve documents and some ask a model."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from colldate_bench.audit.logs.exchanges import exchange_of, tool_documents
from colldate_bench.audit.logs.messages.transcript import Transcript, reply_in
from colldate_bench.audit.logs.reading import NOT_UNDERSTOOD
from colldate_bench.audit.records.documents import document_list
from colldate_bench.audit.records.names import fold, names_for
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.packed import unquoted

Kind = Literal["retriever", "reranker", "tool", "model", "other"]

_KINDS: dict[str, Kind] = {
    "retriever": "retriever",
    "reranker": "reranker",
    "tool": "tool",
    **dict.fromkeys(("llm", "chatmodel", "generation"), "model"),
}
_QUESTION_KEYS = (*names_for("question_key", LogOptions()), "strorquerybundle", "kwargs", "args")


class Span(NamedTuple):
    """`input` and `output` may be JSON in a string. `trace` is None where one row holds the whole trace."""

    trace: str | None
    id: str | None
    parent: str | None
    kind: Kind
    start: Any
    input: Any
    output: Any


# What a convention makes of a span's attributes: its kind, input and output.
Meaning = tuple[Kind, Any, Any]


def span_kind(name: object) -> Kind:
    return _KINDS.get(fold(str(name)), "other")


def _question_in(given: Any) -> str | None:
    given = unquoted(given)
    if isinstance(given, str):
        return given
    if isinstance(given, dict):
        by_name = {fold(key): value for key, value in given.items()}
        for name in _QUESTION_KEYS:
            if name in by_name and (question := _question_in(by_name[name])):
                return question
        texts = [value for value in given.values() if isinstance(value, str)]
        if len(texts) == 1 and "messages" not in given:
            return texts[0]
    asked = [turn.text for turn in Transcript(given).turns if turn.role == "user"]
    return asked[-1] if asked else None


def _retrievals(spans: Sequence[Span]) -> list[Span]:
    """The lists of documents that go on to the model: a reranker's, or else those of the outermost retrievers."""
    if reranked := [span for span in spans if span.kind == "reranker" and span.output]:
        return reranked
    retrievers = [span for span in spans if span.kind == "retriever"]
    ids = {span.id for span in retrievers if span.id}
    return [span for span in retrievers if span.parent not in ids]


def _answering_call(spans: Sequence[Span]) -> tuple[Transcript, Span | None]:
    """The call that was sent the most. Others rewrite a query, or are an agent's earlier steps."""
    calls = [(Transcript(unquoted(span.input)), span) for span in spans if span.kind == "model"]
    return max(calls, key=lambda call: sum(len(turn.text) for turn in call[0].turns), default=(Transcript(), None))


def _agents_record(spans: Sequence[Span], sent: Transcript, options: LogOptions) -> dict[str, Any]:
    """All the results of all calls. A retriever inside a tool knows more of its documents than the tool shows."""
    record = exchange_of(sent, options)
    retrievals = _retrievals(spans)
    documents = [document for span in retrievals for document in document_list(unquoted(span.output)) or ()]
    retrieving = {span.parent for span in retrievals}
    unread = []
    for span in spans:
        if span.kind == "tool" and span.id not in retrieving and not (retrievals and record["documents"]):
            found = tool_documents(unquoted(span.output), span.input, options)
            documents += found
            unread += [] if found else ["a tool's span with no documents"]
    return record | {"documents": documents, NOT_UNDERSTOOD: tuple(unread)} if documents or unread else record


def trace_records(spans: Sequence[Span], options: LogOptions) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record, with the place of its span. An agent's trace is one record, and any other has one a retrieval."""
    root = next((span for span in spans if not span.parent), spans[0])
    sent, call = _answering_call(spans)
    is_whole_run = root.kind == "other"
    reply = (reply_in(root.output) if is_whole_run else None) or (reply_in(call.output) if call else None)
    retrievals = _retrievals(spans)
    if not retrievals or any(span.kind == "tool" for span in spans):
        record = _agents_record(spans, sent, options)
        question = (_question_in(root.input) if is_whole_run else None) or record["question"]
        if record["documents"] or record[NOT_UNDERSTOOD]:
            question = question or _question_in(root.input)
            yield 0, record | {"question": question, "timestamp": root.start, "response": reply}
        return
    for span in retrievals:
        given = unquoted(span.input)
        record = {
            "question": _question_in(given) or _question_in(root.input),
            "timestamp": span.start or root.start,
            "documents": unquoted(span.output),
            "inputs": given,
            "prompt": sent,
            "response": reply,
        }
        yield spans.index(span), record
