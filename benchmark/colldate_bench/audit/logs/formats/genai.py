"""OpenTelemetry's own convention for a generative span's attributes."""

from typing import Any

from colldate_bench.audit.logs.traces import Kind
from colldate_bench.audit.records.packed import decoded


def meaning(attributes: dict[str, Any]) -> tuple[Kind, Any, Any]:
    query = attributes.get("gen_ai.retrieval.query.text")
    documents = attributes.get("gen_ai.retrieval.documents")
    if query or documents:
        return "retriever", query, decoded(documents)
    if messages := attributes.get("gen_ai.input.messages"):
        return "model", [attributes.get("gen_ai.system_instructions"), messages], None
    return "other", None, None
