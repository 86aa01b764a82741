"""Cuts an infobox out of a page and into fields.

A full parse of each revision would take most of a build, and one stray `''` can make it lose the infobox,
so this only counts brackets. `rendering` parses the few values that matter.
"""

import re
from collections.abc import Container, Iterator
from functools import lru_cache
from typing import NamedTuple

from colldate_builder.funnel import Dropped

_TEMPLATE = re.compile(r"<!--.*?-->|\{\{\s*([^|{}<\n]{1,80})|\n=[^\n]*=[ \t]*(?=\n)", re.DOTALL)
_TOKEN = re.compile(
    r"\{\{|\}\}|\[\[|\]\]|\||<!--.*?-->|<(?i:ref)\b[^<>]*?/\s*>|<((?i:ref|nowiki|math|gallery))\b[^<>]*>.*?</(?i:\1)\s*>",
    re.DOTALL,
)
_NOTE = re.compile(
    r"\{\{\s*(?:efn(?:-\w+)?|sfn\w*|refn|r|rp|ref|ref label|ref_label|note|notetag|#tag:ref|cn|fact|citation needed"
    r"|update inline|update after|needs update|better source(?: needed)?|cite \w+)\s*[|}]",
    re.IGNORECASE,
)
_BRACES = re.compile(r"\{\{|\}\}")
_LONGEST_INFOBOX = 200_000


class Field(NamedTuple):
    name: str
    value: str


class Infobox(NamedTuple):
    """`fields` holds the filled fields in page order, under their `field_key`, without references or comments."""

    template: str
    fields: dict[str, Field]

    def value(self, key: str) -> str:
        return self.fields[key].value if key in self.fields else ""


@lru_cache(maxsize=4096)
def template_key(name: str) -> str:
    return " ".join(name.replace("_", " ").lower().split()).removeprefix("template:").strip()


@lru_cache(maxsize=8192)
def field_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.lower())


def _without_notes(value: str) -> str:
    while "{{" in value and (note := _NOTE.search(value)):
        depth = 0
        for braces in _BRACES.finditer(value, note.start()):
            depth += 1 if braces[0] == "{{" else -1
            if not depth:
                break
        value = value[: note.start()] + (value[braces.end() :] if not depth else "")
    return value.strip()


def _parameters(text: str, start: int) -> list[str]:
    parameters: list[str] = []
    pieces: list[str] = []
    templates = links = 0
    for token in _TOKEN.finditer(text, start, start + _LONGEST_INFOBOX):
        mark = token[0]
        if mark == "|":
            if templates == 1 and not links:
                parameters.append("".join([*pieces, text[start : token.start()]]))
                pieces, start = [], token.end()
        elif mark == "[[":
            links += 1
        elif mark == "]]":
            links = max(0, links - 1)
        elif mark == "{{":
            templates += 1
        elif mark == "}}":
            templates -= 1
            if not templates:
                return [*parameters, "".join([*pieces, text[start : token.start()]])][1:]
        elif mark[:4].lower() in ("<!--", "<ref"):
            pieces.append(text[start : token.start()])
            start = token.end()
    raise Dropped("unclosed_infobox")


def infoboxes(text: str, templates: Container[str] | None = None) -> Iterator[Infobox]:
    """The given templates before the first heading; by default, every template there."""
    for found in _TEMPLATE.finditer(text):
        if found[0][0] == "\n":
            return
        name = template_key(found[1] or "")
        if name and (templates is None or name in templates):
            fields = {}
            for parameter in _parameters(text, found.start()):
                field, _, value = parameter.partition("=")
                if value := _without_notes(value):
                    fields[field_key(field)] = Field(field.strip(), value)
            yield Infobox(name, fields)


def find_infobox(text: str, templates: Container[str] | None = None) -> Infobox | None:
    return next(infoboxes(text, templates), None)
