"""Reads a request or a reply into turns, whichever maker's messages it holds and however they are wrapped."""

import json
from typing import Any, Literal

from colldate_bench.audit.logs.messages import anthropic_parts, genai_parts, openai_parts, parts
from colldate_bench.audit.records.packed import DEEPEST_NESTING, decoded, unquoted
from colldate_bench.engines.conversation import Conversation, Tool, Turn

PARTS = {"text": parts.text, **openai_parts.PARTS, **anthropic_parts.PARTS, **genai_parts.PARTS}

_Role = Literal["system", "user", "assistant", "tool"]
_ROLES: dict[str, _Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_SYSTEM_KEYS = ("system", "instructions")
_CONTENT_KEYS = ("content", "parts", "contents", "blocks", "text")
# Where each kind of request or reply keeps its messages, from the outside in.
_WRAPPER_KEYS = (
    *("messages", "prompts", "prompt", "choices", "generations", "message", "kwargs", "data", "body"),
    *("answer", "response", "output", "result", "input", *_CONTENT_KEYS, "raw"),
)


def _tools(declared: Any) -> tuple[Tool, ...]:
    """A provider's own tools, such as its web search, have no schema and are left out."""
    tools = []
    for each in declared if isinstance(declared, list) else ():
        function = each.get("function", each) if isinstance(each, dict) else {}
        if (schema := function.get("parameters") or function.get("input_schema")) and "name" in function:
            tools.append(Tool(str(function["name"]), str(function.get("description") or ""), json.dumps(schema)))
    return tuple(tools)


class Transcript:
    """`left_out` names each part that could not be read."""

    def __init__(self, request: Any = None) -> None:
        self.turns: list[Turn] = []
        self.tools: tuple[Tool, ...] = ()
        self.left_out: list[str] = []
        self.read(request, "user")

    def read(self, value: Any, role: _Role, room: int = DEEPEST_NESTING) -> None:
        """Adds the turns of a request or a reply. Text that names no role gets `role`."""
        if isinstance(value, str):
            self._read_text(value, role, room)
        elif isinstance(value, list) and room:
            is_a_pair = len(value) == 2 and isinstance(value[0], str) and value[0] in _ROLES
            for entry in [{"role": value[0], "content": value[1]}] if is_a_pair else value:
                self.read(entry, role, room - 1)
        elif isinstance(value, dict) and room:
            self._read_object(value, role, room - 1)

    def _read_text(self, text: str, role: _Role, room: int) -> None:
        before = len(self.turns)
        if (messages := decoded(text)) is not text and any(key in text for key in ('"role"', '"type"', '"prompts"')):
            self.read(messages, role, room - 1)
        if text and len(self.turns) == before:
            self.turns.append(Turn(role, text))

    def _read_object(self, value: dict[str, Any], role: _Role, room: int) -> None:
        kind = str(value.get("type"))
        if kind == "constructor" and isinstance(value.get("kwargs"), dict):  # LangChain's class says the role.
            named = str(value.get("id", [""])[-1]).lower().removesuffix("message")
            self.read({"type": named} | value["kwargs"], role, room)
        elif own_role := _ROLES.get(str(value.get("role") or kind).lower()):
            self._read_message(value["data"] if isinstance(value.get("data"), dict) else value, own_role)
        elif kind in PARTS or kind.endswith("_call"):
            self._read_parts([value], role)
        else:
            if value.get("previous_response_id"):
                self.left_out.append("turns that the provider keeps (previous_response_id)")
            self.tools = self.tools or _tools(value.get("tools"))
            for key in _SYSTEM_KEYS:
                self.read(value.get(key), "system", room)
            self.read(next((value[key] for key in _WRAPPER_KEYS if value.get(key)), None), role, room)

    def _read_message(self, message: dict[str, Any], role: _Role) -> None:
        content = next((message[key] for key in _CONTENT_KEYS if message.get(key)), "")
        if role == "tool" and "parts" not in message:
            self._add(parts.result(message.get("tool_call_id"), content))
        elif isinstance(content, list):
            self._read_parts(content, role)
        elif content:
            self.turns.append(Turn(role, parts.as_text(content)))
        for each in message.get("tool_calls") or ():
            self._read_parts([each | {"type": "function" if "function" in each else "tool_call"}], role)

    def _read_parts(self, content: list[Any], role: _Role) -> None:
        follows_text = False
        for part in content:
            if isinstance(part, str):
                part = {"text": part}
            kind = str(
                part.get("type") or part.get("block_type") or ("text" if "text" in part else next(iter(part), ""))
            )
            try:
                pieces = PARTS[kind](part)
            except (LookupError, TypeError, AttributeError):
                self.left_out.append(f"a part of the type {kind[:40]}")
                continue
            for piece in pieces:
                if isinstance(piece, Turn):
                    self._add(piece)
                elif follows_text:
                    self.turns[-1] = Turn(role, f"{self.turns[-1].text}\n{piece}")
                else:
                    self.turns.append(Turn(role, piece))
                follows_text = isinstance(piece, str)

    def _add(self, turn: Turn) -> None:
        """A call joins the assistant's turn before it. Servers refuse calls and results without ids."""
        last = self.turns[-1] if self.turns else None
        if turn.role == "tool" and not turn.call_id:
            answered = {each.call_id for each in self.turns}
            waiting = [call.id for each in self.turns for call in each.calls if call.id not in answered]
            turn = turn._replace(call_id=waiting[0] if waiting else "")
        elif turn.calls and not turn.calls[0].id:
            count = sum(len(each.calls) for each in self.turns)
            turn = turn._replace(calls=(turn.calls[0]._replace(id=f"call{count:05}"),))
        if not turn.calls or last is None or last.role != "assistant":
            self.turns.append(turn)
        elif all(call.id != turn.calls[0].id for call in last.calls):  # LangChain may log a call twice.
            self.turns[-1] = last._replace(calls=last.calls + turn.calls)

    def parted(self) -> tuple[Conversation | None, str | None]:
        """What the model was sent, and its last reply, if that is there."""
        end = len(self.turns)
        while end and self.turns[end - 1].role == "assistant":
            end -= 1
        sent = Conversation(tuple(self.turns[:end]), self.tools) if end else None
        has_answered = end < len(self.turns) and not self.turns[-1].calls
        return sent, self.turns[-1].text if has_answered else None


def reply_in(value: Any) -> str | None:
    """The text of a model's or a pipeline's output."""
    transcript = Transcript()
    transcript.read(unquoted(value), "assistant")
    return transcript.parted()[1]
