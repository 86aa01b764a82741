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
_QUOTE_MARKUP = re.compile("''+")
_CLOSING_BREAK = re.compile(r"(?i)</\s*br\s*>")
# Small print sets a year apart from the figure before it, as a space would.
_SMALL_PRINT_AFTER_FIGURE = re.compile(r"(?i)(?<=\d)(?=(?:<small>|<sub>|\{\{small(?:er)?\|)\d)")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f]")
_SIGN = re.compile(r"(?:^|(?<=[$€£¥]))[–−-] ?(?=[A-Z]{0,3}[$€£¥]?\d)")
_LONGEST_VALUE = 6000


def _template(node: Any) -> str:
    name = template_key(str(node.name))
    renderer = renderer_of(name)
    arguments = {}
    for parameter in node.params:
        arguments[str(parameter.name).strip()] = _nodes(parameter.value).strip()
    try:
        return renderer(arguments)
    except (LookupError, ValueError, ArithmeticError):
        raise Dropped("broken_markup", name) from None


def _wikilink(node: Any) -> str:
    target = str(node.title).strip()
    if _UNSEEN_LINK.match(target):
        return ""
    label = LINK.sub(r"\2", _nodes(node.text or node.title))
    if not label:
        return ""
    return link(target, " ".join(label.split()))


def _external_link(node: Any) -> str:
    if node.title:
        return _nodes(node.title)
    if node.brackets:  # Shown as a footnote number.
        return ""
    return str(node.url)


def _character(entity: Any) -> str:
    character = str(entity.normalize())
    # Half of a surrogate pair is no text, and a private character could pass for one of our markers.
    if unicodedata.category(character) in ("Cs", "Co"):
        raise Dropped("broken_markup", str(entity))
    return character


def _tag(node: Any) -> str:
    tag = str(node.tag).lower()
    if tag == "ref":
        return ""
    if tag not in _INLINE_TAGS | _LINE_TAGS:
        raise Dropped("unknown_markup", tag)
    inner = _nodes(node.contents) if node.contents else ""
    if tag == "sup" and inner[:1].isdigit():  # A footnote mark or a power must not join the number before it.
        return f"^{inner}"
    if tag in _LINE_TAGS:
        return f"\n{inner}\n"
    return inner


def _node(node: Any) -> str:
    if isinstance(node, nodes.Text):
        return str(node.value)
    if isinstance(node, nodes.Template):
        return _template(node)
    if isinstance(node, nodes.Wikilink):
        return _wikilink(node)
    if isinstance(node, nodes.HTMLEntity):
        return _character(node)
    if isinstance(node, nodes.ExternalLink):
        return _external_link(node)
    if isinstance(node, nodes.Comment):
        return ""
    if isinstance(node, nodes.Tag):
        return _tag(node)
    raise Dropped("unknown_markup", type(node).__name__)


def _nodes(wikicode: Any) -> str:
    return "".join(map(_node, wikicode.nodes))


def _simple_link(found: re.Match[str]) -> str:
    target, label = found.groups()
    return link(target.strip(), label or target)


def _without_markup(wikitext: str) -> str:
    text = _QUOTE_MARKUP.sub("", _CLOSING_BREAK.sub("<br>", wikitext))
    text = _SMALL_PRINT_AFTER_FIGURE.sub(" ", text)
    # Most values are words and plain links, which the slow parser need not see.
    simple = _SIMPLE_LINK.sub(_simple_link, text)
    if not _NEEDS_PARSER.search(simple):
        return simple
    return _nodes(mwparserfromhell.parse(text, skip_style_tags=True))


def _lines(text: str) -> tuple[str, ...]:
    lines: list[str] = []
    for written in text.split("\n"):
        line = " ".join(written.lstrip("* ").split())
        if not line:
            continue
        # A note in brackets belongs to the line above, and so does whatever follows a bare label.
        if lines and (line.startswith("(") or lines[-1].endswith(":")):
            lines[-1] += f" {line}"
        else:
            lines.append(line)
    return tuple(lines)


def _render(wikitext: str) -> tuple[str, ...]:
    if len(wikitext) > _LONGEST_VALUE:
        raise Dropped("value_too_long")
    text = _without_markup(wikitext)
    if _LEFTOVER_MARKUP.search(text):
        raise Dropped("broken_markup", wikitext)
    text = _LINK_TRAIL.sub(rf"\1{LINK_END}", text)
    text = unicodedata.normalize("NFC", text)
    return _lines(_INVISIBLE.sub("", text))


@lru_cache(maxsize=8192)
def _render_once(wikitext: str) -> tuple[str, ...] | Dropped:
    """A cache keeps no exceptions, so a failure is returned."""
    try:
        return _render(wikitext)
    except Dropped as dropped:
        return Dropped(dropped.reason, dropped.detail)  # A copy, which holds on to no frames.


def render_lines(wikitext: str) -> tuple[str, ...]:
    """Raises `Dropped` on markup whose appearance we do not know. A value that did not change is not parsed again."""
    rendered = _render_once(wikitext)
    if isinstance(rendered, Dropped):
        raise Dropped(rendered.reason, rendered.detail)
    return rendered


def visible(line: str) -> str:
    """A rendered line without its markers."""
    text = LINK.sub(r"\2", line).replace(RED, "")
    return " ".join(text.split())


@lru_cache(maxsize=4096)
def plain_text(wikitext: str) -> str:
    """A dash that signs an amount is written as a minus, the only sign that scoring keeps."""
    text = "; ".join(map(visible, render_lines(wikitext)))
    return _SIGN.sub("−", text)


def readable_text(wikitext: str) -> str:
    """The plain text, or none where the markup's appearance is unknown."""
    try:
        return plain_text(wikitext)
    except Dropped:
        return ""
