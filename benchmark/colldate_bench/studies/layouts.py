"""Sources as products show them, in place of the protocol's own layout. A new layout is one function and one row."""

import json
from collections.abc import Callable, Sequence
from xml.sax.saxutils import escape

from colldate_builder.prompt import Source


def _fields(source: Source, field: str) -> dict[str, str]:
    fields = {"title": source.title, "revision_timestamp": source.timestamp}
    if source.field_value is not None:
        fields[field] = source.field_value
    return fields | {"text": source.text}


def _xml(sources: Sequence[Source], field: str, question: str) -> list[str]:
    lines = ["<documents>"]
    for number, source in enumerate(sources, 1):
        lines.append(f'<document index="{number}">')
        lines += [f"<{name}>{escape(value)}</{name}>" for name, value in _fields(source, field).items()]
        lines.append("</document>")
    lines.append("</documents>")
    return ["\n".join(lines), question]


def _tool_result(sources: Sequence[Source], field: str, question: str) -> list[str]:
    """The result is the prompt's last line, which the plan sends as a tool's message."""
    results = [_fields(source, field) for source in sources]
    return [question, json.dumps({"results": results}, ensure_ascii=False)]


def _dates_last(sources: Sequence[Source], field: str, question: str) -> list[str]:
    """Both arms of a swap are then the same up to their last lines, and an engine reads a long text once for both."""
    texts = []
    dates = []
    for number, source in enumerate(sources, 1):
        label = f"[Source {number}]"
        texts.append(f"{label}\ntitle: {source.title}\nrevision_timestamp: {source.timestamp}\ntext:\n{source.text}")
        if source.field_value is not None:
            dates.append(f"{label} {field}: {source.field_value}")
    return [*texts, "\n".join(dates), question]


# Each gives the paragraphs that follow the instruction, from the sources, the date field's name and the question.
LAYOUTS: dict[str, Callable[[Sequence[Source], str, str], list[str]]] = {
    "xml": _xml,
    "tool_result": _tool_result,
    "dates_last": _dates_last,
}
