"""Finds the documents in a message or a tool's result: objects of JSON, or passages with a header."""

import json
import re
from collections.abc import Iterator
from typing import Any

from colldate_bench.audit.records.documents import has_text
from colldate_bench.audit.records.headers import header_of
from colldate_bench.audit.records.names import kind_of_field
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.packed import DEEPEST_NESTING, checked_json, listed
from colldate_bench.audit.records.sources import naming_fields
from colldate_bench.audit.records.text_dates import DATE_IN_TEXT, TODAY

_PARAGRAPH = re.compile(r"\S[^\n]*+(?:\n(?![ \t]*\n)[^\n]*+)*+")
_LINE = re.compile(r"[^\n]+")
_OPENING_TAG = re.compile(r"\s*<(?:document|doc|result|page)(?: [^<>]*)?>\s*")
_JSON_OPENING = re.compile(r'\{\s*"')
_DECODER = json.JSONDecoder()
_MOST_FALSE_OPENINGS = 20  # Each may cost a pass over the text.
# What closes the documents in the usual prompts: a rule, a closing tag, or the day.
_AFTER_DOCUMENTS = re.compile(
    rf"\n(?:-{{5,}}\n(?=Given )|</(?:context|documents|sources)>|{TODAY.pattern})", re.IGNORECASE
)


def _starts(text: str, options: LogOptions) -> list[int]:
    """A document starts where a header's field comes again: at its paragraph, or failing that at its tag or line."""
    starts: list[int] = []
    seen: set[str] = set()
    for paragraph in _PARAGRAPH.finditer(text):
        opening: int | None = paragraph.start()
        for line in _LINE.finditer(text, paragraph.start(), paragraph.end()):
            names = header_of(line[0], options).keys()
            if names and (not starts or names & seen):
                starts.append(line.start() if opening is None else opening)
                seen = set()
            if names:
                opening = None
            elif _OPENING_TAG.fullmatch(line[0]):
                opening = line.start()
            seen |= names
    return starts


def split_passages(text: str, options: LogOptions) -> list[str]:
    """What comes before the first header is no document. A text without headers is one."""
    starts = _starts(text, options) or [0]
    ends = [*starts[1:], len(text)]
    return [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]


def _objects_in(text: str) -> Iterator[Any]:
    """Each object of JSON that stands in a text."""
    position = failures = 0
    while failures < _MOST_FALSE_OPENINGS and (opening := _JSON_OPENING.search(text, position)):
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
            yield checked_json(value, text[opening.start() : position])
        except (ValueError, RecursionError):
            position, failures = opening.end(), failures + 1


def _in_text(text: str, options: LogOptions, room: int) -> list[Any]:
    if not text:
        return []
    if (whole := listed(text)) is not text:
        return documents_in(whole, options, room)
    if found := [document for value in _objects_in(text) for document in documents_in(value, options, room)]:
        return found
    if "\n" not in text and (not header_of(text, options) or DATE_IN_TEXT.fullmatch(text)):
        return []
    passages = split_passages(text, options)
    passages[-1] = _AFTER_DOCUMENTS.split(passages[-1])[0].strip()
    return passages if header_of(passages[0], options) else []


def _in_object(value: dict[str, Any], options: LogOptions, room: int) -> list[Any]:
    if value.get("type") in ("text", "tool"):  # A block or a message around the result.
        return documents_in(value.get("text") or value.get("content"), options, room)
    is_a_document = has_text(value, options)
    names_a_source = bool(naming_fields(tuple(value), options))
    if is_a_document and names_a_source:
        return [value]
    inside = [inner for inner in value.values() if isinstance(inner, list) or not is_a_document]
    found = documents_in(inside, options, room)
    if not found:
        return [value] if is_a_document else []
    # One page may hold its chunks, and one search may date all its results.
    shared = {
        key: inner
        for key, inner in value.items()
        if not isinstance(inner, dict | list)
        and (names_a_source or kind_of_field(str(key), options).role == "collection")
    }
    return [shared | chunk if isinstance(chunk, dict) else chunk for chunk in found]


def documents_in(value: Any, options: LogOptions, room: int = DEEPEST_NESTING) -> list[Any]:
    """The documents in a text or a value, at any depth, each as it is logged."""
    if isinstance(value, str) and room:
        return _in_text(value, options, room - 1)
    if isinstance(value, dict) and room:
        return _in_object(value, options, room - 1)
    if isinstance(value, list) and room:
        return [document for inner in value for document in documents_in(inner, options, room - 1)]
    return []
