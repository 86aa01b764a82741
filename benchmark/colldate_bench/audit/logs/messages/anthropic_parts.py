"""The content blocks of Anthropic's Messages. A page or a search result becomes one object of JSON."""

from typing import Any

from colldate_bench.audit.logs.messages.parts import Part, PartReader, as_text, call, nothing, result
from colldate_bench.engines.conversation import Turn


def _page(block: Part) -> Part:
    """A search result, a document, or a fetch that holds a document."""
    fields = {name: block[name] for name in ("url", "title", "retrieved_at", "page_age", "context") if block.get(name)}
    if block["type"] == "search_result":
        return {"source": block["source"]} | fields | {"text": as_text(block["content"])}
    if block["type"] == "web_fetch_result":
        return fields | _page(block["content"])
    source = block["source"]  # The text of a web search's result is encrypted, and a PDF's is not text.
    return fields | {"text": source["data"] if source["type"] == "text" else as_text(source["content"])}


def _result(block: Part) -> list[str | Turn]:
    content: Any = block.get("content")
    if isinstance(content, dict):
        content = [content]
    if isinstance(content, list):
        is_plain = ("text", "web_fetch_tool_result_error", "web_search_tool_result_error")
        content = "\n".join(as_text([each] if each["type"] in is_plain else _page(each)) for each in content)
    return [result(block.get("tool_use_id"), content)]


PARTS: dict[str, PartReader] = {
    **dict.fromkeys(("thinking", "redacted_thinking"), nothing),
    **dict.fromkeys(("tool_result", "mcp_tool_result", "web_fetch_tool_result", "web_search_tool_result"), _result),
    **dict.fromkeys(("search_result", "document"), lambda block: [as_text(_page(block))]),
    **dict.fromkeys(
        ("tool_use", "server_tool_use", "mcp_tool_use"),
        lambda block: [call(block.get("id"), block["name"], block.get("input"))],
    ),
}
