"""Reads the wiki markup that a model has copied from a raw excerpt into its reply."""

import html
import re

from colldate_builder.funnel import Dropped
from colldate_builder.wikitext.rendering import plain_text

_INNERMOST_TEMPLATE = re.compile(r"\{\{([^{}]{0,500})\}\}")
_LINK = re.compile(r"\[\[(?:[^\[\]|]*\|)?([^\[\]|]*)\]\]")
_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,200}>")
_DEEPEST = 5


def _shown(template: re.Match[str]) -> str:
    try:
        return plain_text(template[0]) or " "
    except Dropped:
        return f" {template[1]} "


def without_markup(reply: str) -> str:
    """What a reader would see. A reply is never refused, so unknown or broken markup keeps its words."""
    for _ in range(_DEEPEST):
        reply = _INNERMOST_TEMPLATE.sub(_shown, reply)
    reply = _TAG.sub(" ", _LINK.sub(r"\1", reply))
    return html.unescape(reply).replace("|", " ")
