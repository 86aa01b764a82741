"""What the readers of a message's parts share."""

import json
from collections.abc import Callable
from typing import Any

from colldate_bench.engines.conversation import ToolCall, Turn

Part = dict[str, Any]
# Gives text, which belongs to the message around it, or whole turns.
PartReader = Callable[[Part], list[str | Turn]]


def as_text(value: Any) -> str:
    """A tool's result or arguments as the model reads them: text blocks joined, and any other value as JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and value and all(isinstance(block, dict) and "type" in block for block in value):
        return "\n".join(block["text"] if block["type"].endswith("text") else as_text(block) for block in value)
    return "" if value is None else json.dumps(value, ensure_ascii=False, default=str)


def call(call_id: Any, name: Any, arguments: Any) -> Turn:
    return Turn("assistant", "", (ToolCall(str(call_id or ""), str(name), as_text(arguments) or "{}"),))


def result(call_id: Any, value: Any) -> Turn:
    return Turn("tool", as_text(value), call_id=str(call_id or ""))


def text(part: Part) -> list[str | Turn]:
    return [str(part.get("text") or part.get("content") or "")]


def nothing(part: Part) -> list[str | Turn]:
    """For thinking, which no model is sent again."""
    return []
