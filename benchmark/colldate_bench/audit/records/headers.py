"""Finds what a chunk's own text says of it: "Source: ...", "Fetched: ...", "[crawled 2025-03-13]"."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import chain
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from colldate_bench.audit.records.ages import AGE
from colldate_bench.audit.records.names import IN_TEXT, fold, kind_of
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.text_dates import DATE_OR_EPOCH

# Characters. Further in, a date is more likely a fact of the document than a fact about it.
HEAD, FOOT = 1000, 300
SOURCE = f"Source{IN_TEXT}"

_FIRST_LINES = 200
_TO_SHAPE = bytes.maketrans(f"123456789/=>{ascii_uppercase}".encode(), f"000000000-::{ascii_lowercase}".encode())
_SOURCE_WORDS = ("source", "url", "uri", "link", "file", "path")
_PART_OF_A_DATE = re.compile(r"[0-9](?:[0-9]{3}|[-/]\w+[-/][0-9])")
_LONGEST_DATE = 70
_LABEL = re.compile(r"""(?P<words>(?:[^\W\d][\w.-]* ){0,3}[^\W\d][\w.-]*)["'*]* *(?P<sign>[:=>])?[ \t*"']*$""")
_SOURCE = re.compile(
    r"""(?:^(?: *-)?|[\[(|,;{<]|<\w+ )[ *"']*(?:source(?:[ _]?ur[li])?|ur[li]|link|file[ _]?(?:path|name)|path)"""
    r"""["'*]* *[:=>][ *"']*(?P<value>(?:[^\n|\]"'<>;][^\s|\]"'<>;,]*+)+?)"""
    r"""(?=, | \(|[ \t]*(?:[\n|\]"'<>;]|$)|(?<=\S) +\w[\w ]*[:=])""",
    re.IGNORECASE | re.MULTILINE,
)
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


def _in_header(text: str, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
    if len(text) <= HEAD + FOOT:
        return pattern.finditer(text)
    # A little further than the head, so that no match within it is cut short.
    in_head = (found for found in pattern.finditer(text, 0, HEAD + FOOT) if found.start() < HEAD)
    return chain(in_head, pattern.finditer(text, len(text) - FOOT))


def _dates_in_header(text: str, last_digits: int) -> Iterator[re.Match[str]]:
    """The slow pattern is tried only around the digits that any date has, and on their line."""
    position = 0
    searched = text[: last_digits + _LONGEST_DATE // 2] if last_digits < HEAD else text
    for part in _in_header(searched, _PART_OF_A_DATE):
        digits = part.start()
        if digits < position:
            continue
        line_start = text.rfind("\n", 0, digits) + 1
        start = max(position, line_start, digits - _LONGEST_DATE // 2)
        end = part.end() + _LONGEST_DATE
        line_end = text.find("\n", digits, end)
        found = DATE_OR_EPOCH.search(text, start, end if line_end < 0 else line_end)
        if found and found.start() <= digits:
            position = found.end()
            yield found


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


def _labelled(text: str, found: re.Match[str], options: LogOptions) -> tuple[str, Written] | None:
    start, end = found.span()
    line_start = text.rfind("\n", 0, start) + 1
    before = text[max(line_start, start - 80) : start]
    label = _label_in(before, options)
    if label is None:
        is_set_apart = found.re is not AGE and not before.strip("[( #*") and text[end : end + 1] in "])\n:"
        return ("Date", Written(before[-1:], found[0])) if is_set_apart else None
    if not label.name:
        return None
    # Without a colon it must stand apart: "Samples were collected on 3 May 2025" is a sentence.
    if not label.has_sign and label.lead and not label.lead.endswith("["):
        is_in_a_header = start < _FIRST_LINES or _SOURCE.match(text, line_start)
        if not (is_in_a_header and label.lead.endswith(_OPENERS)):
            return None
    return label.name, Written(label.written, found[0])


def _address_beside(text: str, found: re.Match[str]) -> str | None:
    """An address without a label is the source if it opens a text together with a date, as a link in a title does."""
    line_end = text.find("\n", found.end())
    if found.start() >= _FIRST_LINES or line_end < 0:
        return None
    address = BARE_ADDRESS.search(text, 0, min(line_end, HEAD))
    return address[0] if address and address.start() < _FIRST_LINES else None


def header_of(text: str, options: LogOptions) -> dict[str, Written]:
    """The source and the dates at the head or the foot of a text, by field name."""
    header: dict[str, Written] = {}
    edges = text if len(text) <= HEAD + FOOT else text[:HEAD] + text[-FOOT:]
    # Most texts have no header, and searching for words shows that many times faster than a pattern does.
    shape = edges.encode("ascii", "replace").translate(_TO_SHAPE).decode()
    may_name_a_source = ":" in shape and any(map(shape.__contains__, _SOURCE_WORDS))
    if may_name_a_source and (source := next(_in_header(text, _SOURCE), None)):
        header[SOURCE] = Written(text[source.start() : source.start("value")], source["value"])
    dates: list[re.Match[str]] = []
    if "0000" in shape or ("-" in shape and "0-" in shape):
        dates += _dates_in_header(text, max(shape.rfind("0000"), shape.rfind("0-")))
    if " ago" in shape or " old" in shape or "today" in shape or "yesterday" in shape or "just now" in shape:
        dates += _in_header(text, AGE)
    for found in dates:
        if labelled := _labelled(text, found, options):
            name, written = labelled
            if header.setdefault(name + IN_TEXT, written) != written:
                header[f"{name}, {len(header)}.{name}{IN_TEXT}"] = written
            if SOURCE not in header and (address := _address_beside(text, found)):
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
