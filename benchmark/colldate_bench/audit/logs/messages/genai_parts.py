"""The parts of a message in OpenTelemetry's convention, whose tool call is LangChain's too."""

from colldate_bench.audit.logs.messages.parts import PartReader, call, result

PARTS: dict[str, PartReader] = {
    "tool_call": lambda part: [call(part.get("id"), part["name"], part.get("arguments", part.get("args")))],
    "tool_call_response": lambda part: [result(part.get("id"), part.get("response", part.get("result")))],
}
