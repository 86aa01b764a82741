"""The parts of OpenAI's Chat Completions, and the items of its Responses."""

from colldate_bench.audit.logs.messages.parts import Part, PartReader, call, nothing, result, text
from colldate_bench.engines.conversation import Turn


def _file_search(item: Part) -> list[str | Turn]:
    """Its results are logged only where the request asked to include them."""
    return [
        call(item.get("id"), "file_search", {"queries": item.get("queries")}),
        result(item.get("id"), item["results"]),
    ]


PARTS: dict[str, PartReader] = {
    "input_text": text,
    "output_text": text,
    "refusal": lambda part: [part["refusal"]],
    "reasoning": nothing,
    "function": lambda part: [call(part.get("id"), part["function"]["name"], part["function"].get("arguments"))],
    "function_call": lambda item: [call(item.get("call_id"), item["name"], item.get("arguments"))],
    "function_call_output": lambda item: [result(item.get("call_id"), item["output"])],
    "mcp_call": lambda item: [
        call(item["id"], item["name"], item.get("arguments")),
        result(item["id"], item["output"]),
    ],
    "file_search_call": _file_search,
}
