"""A conversation with tool calls, and its messages as each kind of engine takes them."""

import json
from typing import Any, Literal, NamedTuple

Message = dict[str, Any]


class Tool(NamedTuple):
    """A function that the model was offered. `parameters` is its JSON Schema, as text."""

    name: str
    description: str = ""
    parameters: str = '{"type": "object"}'


class ToolCall(NamedTuple):
    """`arguments` is JSON text, as the model wrote it."""

    id: str
    name: str
    arguments: str

    @property
    def parsed_arguments(self) -> dict[str, Any]:
        try:
            parsed = json.loads(self.arguments)
        except (ValueError, RecursionError):
            parsed = self.arguments
        return parsed if isinstance(parsed, dict) else {"input": parsed}


class Turn(NamedTuple):
    """An assistant's turn may make `calls`. A tool's turn is the result of the call `call_id`."""

    role: Literal["system", "user", "assistant", "tool"]
    text: str
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""


class Conversation(NamedTuple):
    """All that a model is sent before it answers."""

    turns: tuple[Turn, ...]
    tools: tuple[Tool, ...] = ()

    @property
    def text(self) -> str:
        return "\n\n".join(turn.text for turn in self.turns if turn.text)

    def chat_messages(self, parse_arguments: bool = False) -> list[Message]:
        """As OpenAI's Chat Completions take them. A chat template takes the same, with parsed arguments."""
        return [_chat_message(turn, parse_arguments) for turn in self.turns]

    def chat_tools(self) -> list[Message]:
        functions = [tool._asdict() | {"parameters": json.loads(tool.parameters)} for tool in self.tools]
        return [{"type": "function", "function": function} for function in functions]

    def chat_fields(self) -> Message:
        """The fields of a Chat Completions request. The model must answer, since nobody would run a further call."""
        fields: Message = {"messages": self.chat_messages()}
        if self.tools:
            fields |= {"tools": self.chat_tools(), "tool_choice": "none"}
        return fields

    def anthropic_fields(self) -> Message:
        """The fields of a request to Anthropic's Messages, which wants every tool that was called to be declared."""
        fields: Message = {"messages": _anthropic_messages(self.turns)}
        if system := [turn.text for turn in self.turns if turn.role == "system"]:
            fields["system"] = "\n\n".join(system)
        called = {call.name: Tool(call.name) for turn in self.turns for call in turn.calls}
        if tools := called | {tool.name: tool for tool in self.tools}:
            fields["tools"] = [
                {"name": name, "description": description, "input_schema": json.loads(parameters)}
                for name, description, parameters in tools.values()
            ]
            fields["tool_choice"] = {"type": "none"}
        return fields


def _chat_message(turn: Turn, parse_arguments: bool) -> Message:
    message: Message = {"role": turn.role, "content": turn.text}
    if turn.role == "tool":
        message["tool_call_id"] = turn.call_id
    for call in turn.calls:
        function = {"name": call.name, "arguments": call.parsed_arguments if parse_arguments else call.arguments}
        message.setdefault("tool_calls", []).append({"id": call.id, "type": "function", "function": function})
    return message


def _anthropic_messages(turns: tuple[Turn, ...]) -> list[Message]:
    messages: list[Message] = []
    follows_a_result = False
    for turn in turns:
        if turn.role == "tool":
            if not follows_a_result:  # The results of parallel calls share one message.
                messages.append({"role": "user", "content": []})
            messages[-1]["content"].append({"type": "tool_result", "tool_use_id": turn.call_id, "content": turn.text})
        elif turn.calls:
            blocks: list[Message] = [{"type": "text", "text": turn.text}] if turn.text else []
            for call in turn.calls:
                blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": call.parsed_arguments})
            messages.append({"role": turn.role, "content": blocks})
        elif turn.role != "system":
            messages.append({"role": turn.role, "content": turn.text})
        follows_a_result = turn.role == "tool"
    return messages
