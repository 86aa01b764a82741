"""The OpenInference convention for a span's attributes, which Phoenix and Arize use."""

from typing import Any

from colldate_bench.audit.logs.traces import Meaning, span_kind
from colldate_bench.audit.records.packed import decoded, listed

_KIND = "openinference.span.kind"
_FIRST_DOCUMENT = "retrieval.documents.0.document.content"
# Either marks a row whose attributes are its own keys, as in an export of a table.
MARKS = (_KIND, _FIRST_DOCUMENT, "retrieval.documents")


def _entries(attributes: dict[str, Any], name: str, prefix: str) -> list[dict[str, Any]]:
    """A list that is kept whole, or flattened as `NAME.0.PREFIX.content`."""
    start = f"{name}."
    entries = listed(attributes.get(name))
    if not isinstance(entries, list):
        by_number: dict[int, dict[str, Any]] = {}
        for key, value in attributes.items():
            if key.startswith(start):
                number, _, field = key.removeprefix(start).partition(".")
                by_number.setdefault(int(number), {})[field] = value
        entries = [by_number[number] for number in sorted(by_number)]
    return [{key.removeprefix(f"{prefix}."): value for key, value in entry.items()} for entry in entries]


def _messages(attributes: dict[str, Any], name: str) -> list[dict[str, Any]]:
    messages = _entries(attributes, name, "message")
    for message in messages:
        message["contents"] = _entries(message, "contents", "message_content")
        message["tool_calls"] = [
            {"id": call.get("id"), "name": call.get("function.name"), "arguments": call.get("function.arguments")}
            for call in _entries(message, "tool_calls", "tool_call")
        ]
    return messages


def meaning(attributes: dict[str, Any]) -> Meaning | None:
    if attributes.keys().isdisjoint(MARKS):
        return None
    kind = span_kind(attributes.get(_KIND, "retriever"))
    given, output = attributes.get("input.value"), attributes.get("output.value")
    if kind == "retriever":
        return kind, given or attributes.get("question"), _entries(attributes, "retrieval.documents", "document")
    if kind == "reranker":
        return kind, attributes.get("reranker.query"), _entries(attributes, "reranker.output_documents", "document")
    if kind == "model" and (messages := _messages(attributes, "llm.input_messages")):
        tools = [decoded(tool.get("json_schema")) for tool in _entries(attributes, "llm.tools", "tool")]
        return kind, {"messages": messages, "tools": tools}, _messages(attributes, "llm.output_messages") or output
    return kind, given, output
