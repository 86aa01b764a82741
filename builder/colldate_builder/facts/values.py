"""A fact's typed value, and what the readers of all types share. A reader never guesses: it drops with a reason."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

import msgspec

from colldate_builder.funnel import Dropped
from colldate_builder.wikitext.rendering import LINK, visible
from colldate_builder.wikitext.templates import LINK_END, LINK_START

ValueType = Literal["entity", "number", "amount", "rank", "version"]


class Value(msgspec.Struct, frozen=True):
    """`size` orders numbers and versions; `unit` must agree within a pair; `note` is the text around the answer.

    `written` is the answer as the page has it, with any titles, nickname or bare dollar sign.
    """

    type: ValueType
    answer: str
    size: tuple[Decimal, ...] = ()
    unit: str = ""
    target: str = ""
    note: str = ""
    written: str = ""


_LONGEST_LINE = 500  # No excerpt could show a longer one.
_PLACEHOLDER = re.compile(
    r"(?i)^\W*(vacant|vacancy|tb[adc]|to be \w+|n/?a|none|unknown|undisclosed|classified"
    r"|free agent|unattached|retired|various|multiple|several|see\b|list\b|disputed"
    r"|position \w+|abolished|not \w+|pending)\b"
    r"|^\W*(interim|acting|independent|suspended|released|deceased|defunct|inactive|private)\W*(\(.*)?$"
    r"|^\W*$"
    r"|\b(vacant|free agent|unfilled|unsigned|sede vacante)\b"
    r"|^\W*(without|no) (a |current )?(club|team|holder|owner|parent|one)\b"
)
_INSIDE_NOTE = rf"[^(){LINK_START}]|{LINK_START}[^{LINK_END}]*{LINK_END}|\([^()]*\)"
_LINK_OR_NOTE = re.compile(rf"{LINK.pattern}|\s*\((?:{_INSIDE_NOTE})*\)?")


def only_line(lines: Sequence[str]) -> str:
    if not lines or _PLACEHOLDER.search(visible(lines[0])):
        raise Dropped("placeholder")
    if len(lines) > 1:
        raise Dropped("several_values")
    if len(visible(lines[0])) > _LONGEST_LINE:
        raise Dropped("value_too_long")
    return lines[0]


def split_notes(line: str) -> tuple[str, list[str]]:
    """A line without its bracketed notes, and those notes. Brackets inside a link are part of the link."""
    notes: list[str] = []

    def take_note(found: re.Match[str]) -> str:
        if found[0].startswith(LINK_START):
            return found[0]
        notes.append(visible(found[0]).removeprefix("(").removesuffix(")"))
        return ""

    bare = _LINK_OR_NOTE.sub(take_note, line)
    return bare.strip(" ,;–—-"), notes


def with_notes(line: str, notes: Sequence[str]) -> str:
    return line + "".join(f" ({note})" for note in notes)
