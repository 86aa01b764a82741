"""Reads a record's file into lists, mappings and text. Numbers stay text: `3.10` is not 3.1, nor `07` 7."""

import json
import re
from collections.abc import Callable
from email.parser import HeaderParser
from typing import Any, Literal

import yaml

from colldate_builder.errors import first_line
from colldate_builder.funnel import Dropped

FileFormat = Literal["yaml", "json", "front_matter", "headers", "text"]

_DEEPEST = 100
_MOST_REPEATED = 100_000  # Characters that aliases may stand for; a few nested ones can stand for gigabytes.
_MERGE = "<<"
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)^---", re.DOTALL | re.MULTILINE)
_EMPTY_LINE = re.compile(rb"\n\r?\n")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class _YamlReader:
    """Builds values from the parser's events, which is twice as fast as `yaml.load` and bounds a hostile file."""

    def __init__(self, text: str) -> None:
        self._next_event: Callable[[], Any] = _LOADER(text).get_event
        self._anchors: dict[str, object] = {}
        self._repeated = 0

    def document(self) -> object:
        self._next_event()  # The start of the stream.
        if isinstance(self._next_event(), yaml.StreamEndEvent):
            return None
        return self._value(self._next_event(), 0)

    def _alias(self, anchor: str) -> object:
        value = self._anchors.get(anchor)
        self._repeated += len(repr(value))
        if self._repeated > _MOST_REPEATED:
            raise ValueError("its aliases repeat too much")
        return value

    def _value(self, event: Any, depth: int) -> object:
        kind = type(event)
        value: Any
        if kind is yaml.ScalarEvent:
            is_null = event.value in _NULLS and not event.style
            value = None if is_null else event.value
        elif kind is yaml.AliasEvent:
            return self._alias(event.anchor)
        elif depth > _DEEPEST:
            raise ValueError("it is nested too deeply")
        elif kind is yaml.SequenceStartEvent:
            value = []
            while type(inner := self._next_event()) is not yaml.SequenceEndEvent:
                value.append(self._value(inner, depth + 1))
        else:
            value = {}
            while type(inner := self._next_event()) is not yaml.MappingEndEvent:
                key = str(self._value(inner, depth + 1))
                value[key] = self._value(self._next_event(), depth + 1)
            if isinstance(value.get(_MERGE), dict):
                value = value.pop(_MERGE) | value
        if event.anchor:
            self._anchors[event.anchor] = value
        return value


def _yaml(text: str) -> object:
    return _YamlReader(text).document()


def _json(text: str) -> object:
    return json.loads(text, parse_int=str, parse_float=str, parse_constant=str)


def _front_matter(text: str) -> object:
    found = _FRONT_MATTER.match(text)
    if not found:
        raise ValueError("it has no front matter between two lines of ---")
    return _yaml(found[1])


def _headers(text: str) -> object:
    return dict(HeaderParser().parsestr(text).items())


_READERS: dict[FileFormat, Callable[[str], object]] = {
    "yaml": _yaml,
    "json": _json,
    "front_matter": _front_matter,
    "headers": _headers,
    "text": lambda text: {"text": text},
}


def read_document(content: bytes, format: FileFormat) -> dict[str, Any]:
    if format == "headers":  # The body is not read, so it may be in any encoding.
        content = _EMPTY_LINE.split(content, maxsplit=1)[0]
    try:
        document = _READERS[format](content.decode("utf-8-sig"))
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise Dropped("unreadable_file", first_line(error)) from None
    if not isinstance(document, dict):
        raise Dropped("unreadable_file", "it holds no keys and values")
    return document


def read_markdown(content: bytes) -> tuple[dict[str, Any], str]:
    """A document's front matter, which it need not have, and the text after it."""
    try:
        text = re.sub(r"\r\n?", "\n", content.decode("utf-8-sig"))
    except UnicodeError as error:
        raise Dropped("unreadable_file", first_line(error)) from None
    front_matter = _FRONT_MATTER.match(text)
    if not front_matter:
        return {}, text
    return read_document(front_matter[1].encode(), "yaml"), text[front_matter.end() :]
