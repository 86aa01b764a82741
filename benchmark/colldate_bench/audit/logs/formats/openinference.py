"""The OpenInference convention for a span's attributes, which Phoenix and Arize use."""

from typing import Any

from colldate_bench.audit.logs.traces import Kind, span_kind
from colldate_bench.audit.records.packed import decoded, listed


def _entries(attributes: dict[str, Any], name: str, prefix: str) -> list[dict[str, Any]]:
    """A list that is kept whole, or flattened as `NAME.0.PREFIX.content`."""
    entries = listed(attributes.get(name))
    if not isinstance(entries, list):
        by_number: dict[int, dict[str, Any]] = {}
        for key, value in attributes.items():
            if key.startswith(f"{name}."):
                number, _, field = key.removeprefix(f"{name}.").partition(".")
                by_number.setdefault(int(number), {})[field] = value
        entries = [by_number[number] for number in sorted(by_number)]
    return [{key.removeprefix(f"{prefix}."): value for key, value in entry.items()} for entry in entries]


def meaning(attributes: dict[str, Any]) -> tuple[Kind, Any, Any]:
    kind = span_kind(attributes["openinference.span.kind"])
    given = decoded(attributes.get("input.value"))
    if kind == "retriever":
        return kind, given, _entries(attributes, "retrieval.documents", "document")
    if kind == "reranker":
        return kind, attributes.get("reranker.query"), _entries(attributes, "reranker.output_documents", "document")
    messages = _entries(attributes, "llm.input_messages", "message")
    has_plain_messages = bool(messages) and all("content" in message for message in messages)
    return kind, messages if has_plain_messages else given, None
