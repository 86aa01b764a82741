"""Reads a Markdown document into sections, and a block of it into the paragraphs that a reader sees."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import pairwise

from markdown_it import MarkdownIt

_PARSER = MarkdownIt().enable("table")
# These begin with a line break, which is found far faster than the start of a line.
_CODE = re.compile(r"\n *(```+|~~~+).*?(?:\n *\1|\Z)", re.DOTALL)
_HEADING = re.compile(r"\n#{1,6}[ \t]+(.*)")
_TITLE = re.compile(r"\A\s*#[ \t].*")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_PLAIN_LINE = re.compile(r"(?:- )?(?!\d+[.)]\s)([\w(§][^\n*_`<\[&\\]*)")
_RAISED_DIGITS = re.compile(r"<sup>(\d+)</sup>")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_FOOTNOTE = re.compile(r"\[\^[^\]]*\]")


@lru_cache(maxsize=1 << 14)
def paragraphs(block: str) -> tuple[str, ...]:
    """Without tables, code, images, footnotes and the addresses of links."""
    if block.startswith(("|", "[^")):
        return ()
    block = _FOOTNOTE.sub("", block)
    block = _RAISED_DIGITS.sub(lambda raised: raised[1].translate(_SUPERSCRIPTS), block)
    # The parser is slow, and most blocks are one plain line.
    if plain := _PLAIN_LINE.fullmatch(block):
        return (" ".join(plain[1].split()),)
    found = []
    for opening, token in pairwise(_PARSER.parse(block)):
        if opening.type != "paragraph_open":
            continue
        text = ""
        for part in token.children or ():
            if part.type in ("text", "code_inline"):
                text += part.content
            elif part.type in ("softbreak", "hardbreak") or part.content.startswith("<br"):
                text += " "
        found.append(" ".join(text.split()))
    return tuple(found)


@lru_cache(maxsize=1 << 14)
def _plain_heading(markup: str) -> str:
    # The word in front keeps "1. Scope" from being read as a list.
    (text, *_) = paragraphs(f"heading {markup.rstrip('# ')}")
    return text.removeprefix("heading").strip()


@lru_cache(maxsize=1 << 12)
def _blocks(body: str) -> tuple[str, ...]:
    """Cached, so that a section is in memory once however many revisions have it."""
    return tuple(block.strip("\n") for block in _BLANK_LINE.split(body))


def _shown(text: str) -> str:
    return _COMMENT.sub("", _CODE.sub("\n", f"\n{text}"))


def sections(text: str) -> dict[str, tuple[str, ...]]:
    """The blocks under each heading. Parsing every revision whole would take hours, so this only cuts the text."""
    # A top heading that opens the document is its title, and no section's.
    opening, *parts = _HEADING.split(_TITLE.sub("", _shown(text)))
    bodies = defaultdict(list, {"": [opening]})
    above = ""
    for markup, body in zip(parts[::2], parts[1::2], strict=True):
        heading = _plain_heading(markup)
        if body.strip():
            # An article's number and its name can be two headings in a row.
            bodies[f"{above} {heading}".strip()].append(body)
        above = "" if body.strip() else heading
    return {heading: _blocks("\n\n".join(texts)) for heading, texts in bodies.items()}


def first_heading(text: str) -> str | None:
    found = _HEADING.search(_shown(text))
    return _plain_heading(found[1]) if found else None
