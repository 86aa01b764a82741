"""Renders a field's wikitext as the lines that a reader sees, keeping each link's target in markers."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

import mwparserfromhell
from mwparserfromhell import nodes

from colldate_builder.funnel import Dropped
from colldate_builder.wikitext.infobox import template_key
from colldate_builder.wikitext.templates import LINK_END, LINK_PIPE, LINK_START, RED, link, renderer_of

LINK = re.compile(f"{LINK_START}([^{LINK_PIPE}]*){LINK_PIPE}([^{LINK_END}]*){LINK_END}")

_INLINE_TAGS = {"small", "big", "span", "b", "i", "u", "em", "strong", "abbr", "font", "nowiki", "sub", "sup", "wbr"}
_LINE_TAGS = {"br", "hr", "li", "ul", "ol", "p", "div", "dd", "dt", "center"}
_UNSEEN_LINK = re.compile(r"\s*(file|image|category)\s*:", re.IGNORECASE)
_LEFTOVER_MARKUP = re.compile(r"\{\{|\}\}|\[\[|\]\]|\{\||</?[a-zA-Z!]")
_SIMPLE_LINK = re.compile(r"\[\[([^\[\]{}<>|:&\n]+)(?:\|([^\[\]{}<>|&\n]+))?\]\]")
_LINK_TRAIL = re.compile(f"{LINK_END}([a-z]+)")
_NEEDS_PARSER = re.compile(r"[\[{<&]|^[*#:;]", re.MULTILINE)
_LONGEST_VALUE = 6000


def _template(node: Any) -> str:
    name = template_key(str(node.name))
    renderer = renderer_of(name)
    arguments = {str(parameter.name).strip(): _nodes(parameter.value).strip() for parameter in node.params}
    try:
        return renderer(arguments)
    except (LookupError, ValueError):
        raise Dropped("broken_markup", name) from None


def _node(node: Any) -> str:
    if isinstance(node, nodes.Text):
        return str(node.value)
    if isinstance(node, nodes.Template):
        return _template(node)
    if isinstance(node, nodes.Wikilink):
        target = str(node.title).strip()
        label = LINK.sub(r"\2", _nodes(node.text or node.title)) if not _UNSEEN_LINK.match(target) else ""
        return link(target, " ".join(label.split())) if label else ""
    if isinstance(node, nodes.HTMLEntity):
        return str(node.normalize())
    if isinstance(node, nodes.ExternalLink):
        return _nodes(node.title) if node.title else "" if node.brackets else str(node.url)
    if isinstance(node, nodes.Comment):
        return ""
    tag = str(node.tag).lower() if isinstance(node, nodes.Tag) else type(node).__name__
    if tag == "ref":
        return ""
    if tag not in _INLINE_TAGS | _LINE_TAGS:
        raise Dropped("unknown_markup", tag)
    inner = _nodes(node.contents) if node.contents else ""
    if tag == "sup" and inner[:1].isdigit():  # A footnote mark or a power must not join the number before it.
        return f"^{inner}"
    return f"\n{inner}\n" if tag in _LINE_TAGS else inner


def _nodes(wikicode: Any) -> str:
    return "".join(map(_node, wikicode.nodes))


def _render(wikitext: str) -> tuple[str, ...]:
    if len(wikitext) > _LONGEST_VALUE:
        raise Dropped("value_too_long")
    text = re.sub("''+", "", re.sub(r"(?i)</\s*br\s*>", "<br>", wikitext))
    simple = _SIMPLE_LINK.sub(lambda found: link(found[1].strip(), found[2] or found[1]), text)
    text = _nodes(mwparserfromhell.parse(text, skip_style_tags=True)) if _NEEDS_PARSER.search(simple) else simple
    if _LEFTOVER_MARKUP.search(text):
        raise Dropped("broken_markup", wikitext)
    text = unicodedata.normalize("NFC", _LINK_TRAIL.sub(rf"\1{LINK_END}", text))
    lines = (" ".join(line.lstrip("* ").split()) for line in re.sub("[\u00ad\u200b\u200e\u200f]", "", text).split("\n"))
    joined: list[str] = []
    for line in filter(None, lines):
        # A note in brackets belongs to the line above, and so does whatever follows a bare label.
        if joined and (line.startswith("(") or joined[-1].endswith(":")):
            joined[-1] += f" {line}"
        else:
            joined.append(line)
    return tuple(joined)


@lru_cache(maxsize=8192)
def _render_once(wikitext: str) -> tuple[str, ...] | list[str]:
    try:
        return _render(wikitext)
    except Dropped as dropped:
        return [dropped.reason, dropped.detail]


def render_lines(wikitext: str) -> tuple[str, ...]:
    """Raises `Dropped` on markup whose appearance we do not know. A value that did not change is not parsed again."""
    rendered = _render_once(wikitext)
    if isinstance(rendered, list):
        raise Dropped(*rendered)
    return rendered


def visible(line: str) -> str:
    return " ".join(LINK.sub(r"\2", line).replace(RED, "").split())


@lru_cache(maxsize=4096)
def plain_text(wikitext: str) -> str:
    """A dash that signs an amount is written as a minus, the only sign that scoring keeps."""
    text = "; ".join(map(visible, render_lines(wikitext)))
    return re.sub(r"(?:^|(?<=[$€£¥]))[–−-] ?(?=[A-Z]{0,3}[$€£¥]?\d)", "−", text)
