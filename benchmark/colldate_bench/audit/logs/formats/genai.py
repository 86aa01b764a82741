"""OpenTelemetry's own convention for a generative span's attributes."""

from typing import Any

from colldate_bench.audit.logs.traces import Meaning
from colldate_bench.audit.records.packed import decoded

_AROUND_CALLS = ("invoke_agent", "invoke_workflow")


def meaning(attributes: dict[str, Any]) -> Meaning | None:
    operation = attributes.get("gen_ai.operation.name")
    query = attributes.get("gen_ai.retrieval.query.text")
    documents = attributes.get("gen_ai.retrieval.documents")
    if query or documents:
        return "retriever", query, documents
    if operation == "execute_tool" or "gen_ai.tool.call.result" in attributes:
        return "tool", attributes.get("gen_ai.tool.call.arguments"), attributes.get("gen_ai.tool.call.result")
    messages = attributes.get("gen_ai.input.messages")
    if not messages:
        return None
    output = attributes.get("gen_ai.output.messages")
    if operation in _AROUND_CALLS:
        return "other", messages, output
    system, tools = attributes.get("gen_ai.system_instructions"), decoded(attributes.get("gen_ai.tool.definitions"))
    return "model", {"system": system, "messages": messages, "tools": tools}, output
