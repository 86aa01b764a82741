"""Cuts an infobox out of a page and into fields.

A full parse of each revision would take most of a build, and one stray `''` can make it lose the infobox,
so this only counts brackets. `rendering` parses the few values that matter.
"""

import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from colldate_builder.funnel import Dropped

# As on the wiki, a comment that is never closed runs to the end of the page.
_COMMENT = r"<!--.*?(?:-->|\Z)"
_HEADING = re.compile(r"\n=[^\n]*=[ \t]*(?=\n)")
_TEMPLATE = re.compile(rf"{_COMMENT}|\{{\{{\s*([^|{{}}<\n]{{1,80}})|{_HEADING.pattern}", re.DOTALL)
_OPAQUE_TAGS = ("ref", "nowiki", "math", "gallery")
_TOKEN = re.compile(
    rf"\{{\{{|\}}\}}|\[\[|\]\]|\||{_COMMENT}|<(?P<tag>(?i:{'|'.join(_OPAQUE_TAGS)}))\b[^<>]*>",
    re.DOTALL,
)
_CLOSING_TAGS = {tag: re.compile(rf"</{tag}\s*>", re.IGNORECASE) for tag in _OPAQUE_TAGS}
_NOTE = re.compile(
    r"\{\{\s*(?:efn(?:-\w+)?|sfn\w*|refn|r|rp|ref|ref label|ref_label|note|notetag|#tag:ref|cn|fact|citation needed"
    r"|update inline|update after|needs update|better source(?: needed)?|cite \w+)\s*[|}]",
    re.IGNORECASE,
)
_BRACES = re.compile(r"\{\{|\}\}")
_OPENS_A_LINE = re.compile(r"^[ \t]*\{\{(?!\s*as of)", re.MULTILINE | re.IGNORECASE)
_LONGEST_INFOBOX = 200_000


class Field(NamedTuple):
    name: str
    value: str

    @property
    def label(self) -> str:
        """For a field whose real label is not known."""
        return self.name.replace("_", " ")


class Infobox(NamedTuple):
    """`fields` holds the filled fields in page order, under their `field_key`, without references or comments."""

    template: str
    fields: dict[str, Field]

    def value(self, key: str) -> str:
        if key not in self.fields:
            return ""
        return self.fields[key].value

    def first_filled(self, keys: Iterable[str]) -> str | None:
        return next((key for key in keys if key in self.fields), None)


@lru_cache(maxsize=4096)
def template_key(name: str) -> str:
    words = name.replace("_", " ").lower().split()
    return " ".join(words).removeprefix("template:").strip()


@lru_cache(maxsize=8192)
def field_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.lower())


def _end_of_template(text: str, start: int) -> int:
    """An unclosed template runs to the end of the text."""
    depth = 0
    for braces in _BRACES.finditer(text, start):
        depth += 1 if braces[0] == "{{" else -1
        if depth == 0:
            return braces.end()
    return len(text)


def _without_notes(value: str) -> str:
    pieces = []
    start = 0
    while note := _NOTE.search(value, start):
        pieces.append(value[start : note.start()])
        start = _end_of_template(value, note.start())
    pieces.append(value[start:])
    return "".join(pieces).strip()


def _tokens(text: str, start: int) -> Iterator[tuple[str, int, int]]:
    """Each bracket, pipe, comment and opaque tag, with its start and end. A tag ends with its closing tag."""
    limit = start + _LONGEST_INFOBOX
    never_closed = set()  # Searching again for each of many unclosed tags would take quadratic time.
    while token := _TOKEN.search(text, start, limit):
        mark = token[0]
        start = token.end()
        if token["tag"] and not mark[:-1].rstrip().endswith("/"):
            tag = token["tag"].lower()
            closing = None if tag in never_closed else _CLOSING_TAGS[tag].search(text, start, limit)
            if not closing:
                never_closed.add(tag)
                continue
            start = closing.end()
        yield mark, token.start(), start


def _is_unseen(mark: str) -> bool:
    return mark[:4].lower() in ("<!--", "<ref")


def _parameters(text: str, start: int) -> list[str]:
    """Of the template that opens at `start`, without comments and references."""
    parts: list[str] = []  # The template's name, then its parameters.
    pieces: list[str] = []  # Of the current part, between its comments and references.
    open_templates = open_links = 0
    for mark, token_start, token_end in _tokens(text, start):
        if mark == "[[":
            open_links += 1
        elif mark == "]]":
            open_links = max(0, open_links - 1)
        elif mark == "{{":
            open_templates += 1
        elif mark == "}}":
            open_templates -= 1

        ends_template = open_templates == 0
        ends_part = ends_template or (mark == "|" and open_templates == 1 and open_links == 0)
        if ends_part or _is_unseen(mark):
            pieces.append(text[start:token_start])
            start = token_end
        if ends_part:
            parts.append("".join(pieces))
            pieces = []
        if ends_template:
            return parts[1:]
    raise Dropped("unclosed_infobox")


def _fields(text: str, start: int) -> dict[str, Field]:
    fields = {}
    for parameter in _parameters(text, start):
        name, _, value = parameter.partition("=")
        value = _without_notes(value)
        if value:
            fields[field_key(name)] = Field(name.strip(), value)
    return fields


def infoboxes(text: str, templates: Container[str] | None = None) -> Iterator[Infobox]:
    """The given templates before the first heading; by default, every template there."""
    for found in _TEMPLATE.finditer(text):
        is_heading = found[0].startswith("\n")
        if is_heading:
            return
        name = template_key(found[1] or "")
        if name and (templates is None or name in templates):
            yield Infobox(name, _fields(text, found.start()))


def lead_section(text: str) -> str:
    heading = _HEADING.search(text)
    return text[: heading.start()] if heading else text


def running_text(wikitext: str) -> str:
    """Without references, comments and notes, nor the templates that open a line, such as an infobox."""
    pieces = []
    start = 0
    for mark, token_start, token_end in _tokens(wikitext, 0):
        if _is_unseen(mark):
            pieces.append(wikitext[start:token_start])
            start = token_end
    text = _without_notes("".join([*pieces, wikitext[start:]]))
    while box := _OPENS_A_LINE.search(text):
        text = text[: box.start()] + text[_end_of_template(text, box.start()) :]
    return text


def embedded_infoboxes(infobox: Infobox, templates: Container[str]) -> Iterator[Infobox]:
    """Those of the given templates that stand in one of the infobox's fields."""
    for field in infobox.fields.values():
        if "nfobox" not in field.value:
            continue
        with suppress(Dropped):
            if embedded := find_infobox(field.value, templates):
                yield embedded


def find_infobox(text: str, templates: Container[str] | None = None) -> Infobox | None:
    return next(infoboxes(text, templates), None)
