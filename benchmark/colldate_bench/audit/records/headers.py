"""Finds what a chunk's own text says of it: "Source: ...", "Fetched: ...", "[crawled 2025-03-13]"."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from colldate_bench.audit.records.marks import DATE_MARK, HEAD, LABELLED_SOURCE, SOURCE_MARK, marks_in
from colldate_bench.audit.records.names import IN_TEXT, fold, kind_of
from colldate_bench.audit.records.options import LogOptions

SOURCE = f"Source{IN_TEXT}"

_FIRST_LINES = 200
_LONGEST_LABEL = 80
_NO_EPOCH = re.compile(r"(?!1)\d{10}")  # A mark does not tell a telephone number from an epoch.
_LABEL = re.compile(r"""(?P<words>(?:[^\W\d][\w.-]* ){0,3}[^\W\d][\w.-]*)["'*]* *(?P<sign>[:=>])?[ \t*"']*$""")
BARE_ADDRESS = re.compile(r"""https?://[^\s|\])"'<>;,]+""")
_OPENERS = ("[", "(", "|", ",", ";", "-", "–", "—", "#", "*", ".")
# Marks a dropped date, until the brackets or the line that held nothing else are gone too. No record's text holds it.
_GONE = "\ud800"
_LEFT_BY_A_DATE = re.compile(
    rf"[\[(]{_GONE}[\])] ?|<{_GONE}</\w+>\n?|^[ \t*#>-]*{_GONE}[.*]*[ \t]*(?:\n|\Z)|{_GONE}[,;]? ?", re.MULTILINE
)


class Written(NamedTuple):
    """A value in a text, after its label as it is written there."""

    label: str
    value: str


class _Label(NamedTuple):
    """`name` is empty if it names no kind of date. `lead` stands before it on its line. Its sign is a colon, say."""

    name: str
    written: str
    lead: str
    has_sign: bool


def _telling_label(words: list[str], options: LogOptions) -> str:
    """The fewest last words that name a kind of date. Empty if none do."""
    for count in range(1, len(words) + 1):
        key = fold("".join(words[-count:]))
        role, certain, is_date_like, _ = kind_of(key, options)
        if role is None:
            return ""
        # In a text, a release date or an effective date is what the document is about.
        is_fact = "release" in key or "effective" in key
        if role != "unclear" and (certain or is_date_like) and not is_fact:
            if count < len(words) and words[-count - 1].lower() in ("last", "date"):
                count += 1
            return " ".join(words[-count:])
    return ""


@lru_cache(maxsize=1024)  # The chunks of a log have the same few labels.
def _label_in(before: str, options: LogOptions) -> _Label | None:
    """The label that ends a text. None if no word does."""
    label = _LABEL.search(before)
    if label is None:
        return None
    name = _telling_label(label["words"].split(), options)
    if not name and label["sign"] and fold(label["words"]) in ("date", "timestamp", "asof"):
        name = label["words"]
    start = label.end("words") - len(name)
    return _Label(name, before[start:], before[:start].rstrip(), bool(label["sign"]))


def _labelled(text: str, kind: int, start: int, end: int, options: LogOptions) -> tuple[str, Written] | None:
    """The name of the date or age between `start` and `end`. None if it is no part of a header."""
    value = text[start:end]
    if _NO_EPOCH.match(value):
        return None
    line_start = text.rfind("\n", 0, start) + 1
    before = text[line_start:start][-_LONGEST_LABEL:]
    label = _label_in(before, options)
    if label is None:
        is_set_apart = kind == DATE_MARK and not before.strip("[( #*") and text[end : end + 1] in "])\n:"
        return ("Date", Written(before[-1:], value)) if is_set_apart else None
    if not label.name:
        return None
    # Without a colon it must stand apart: "Samples were collected on 3 May 2025" is a sentence.
    if not label.has_sign and label.lead and not label.lead.endswith("["):
        is_in_a_header = start < _FIRST_LINES or LABELLED_SOURCE.match(text, line_start)
        if not (is_in_a_header and label.lead.endswith(_OPENERS)):
            return None
    return label.name, Written(label.written, value)


def _address_beside(text: str, start: int) -> str | None:
    """An address without a label is the source if it opens a text together with a date, as a link in a title does."""
    line_end = text.find("\n", start)
    if start >= _FIRST_LINES or line_end < 0:
        return None
    address = BARE_ADDRESS.search(text, 0, min(line_end, HEAD))
    return address[0] if address and address.start() < _FIRST_LINES else None


def header_of(text: str, options: LogOptions) -> dict[str, Written]:
    """The source and the dates at the head or the foot of a text, by field name."""
    header: dict[str, Written] = {}
    for kind, start, value_start, end in marks_in(text):
        if kind == SOURCE_MARK:
            header.setdefault(SOURCE, Written(text[start:value_start], text[value_start:end]))
        elif labelled := _labelled(text, kind, start, end, options):
            name, written = labelled
            if header.setdefault(name + IN_TEXT, written) != written:
                header[f"{name}, {len(header)}.{name}{IN_TEXT}"] = written
            if SOURCE not in header and (address := _address_beside(text, start)):
                header[SOURCE] = Written("", address)
    return header


def _without(text: str, old: Written) -> str:
    marked = text.replace(old.label.lstrip("[(") + old.value, _GONE)
    # The pattern is slow, and most of a text lies after its header's last line.
    rest = marked.rpartition(_GONE)[2].partition("\n")[2]
    return _LEFT_BY_A_DATE.sub("", marked.removesuffix(rest)) + rest


def rewritten(text: str, values: Mapping[Written, str | None]) -> str:
    """The text with new values, and without the labelled values that map to None."""
    new = {old.label + old.value: old.label + value for old, value in values.items() if value is not None}
    for old, value in values.items():
        if value is None:
            text = _without(text, old)
    if not new:
        return text
    # In one pass, since one date's new value may be another's old one.
    longest_first = sorted(new, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, longest_first)), lambda found: new[found[0]], text)
