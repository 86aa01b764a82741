"""Finds what a chunk's own text says of it: "Source: ...", "Fetched: ...", "[crawled 2025-03-13]"."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from colldate_bench.audit.records.ages import AGE
from colldate_bench.audit.records.names import IN_TEXT, fold, kind_of
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.text_dates import DATE_IN_TEXT

# Characters. Further in, a date is more likely a fact of the document than a fact about it.
HEAD, FOOT = 1000, 300
SOURCE = f"Source{IN_TEXT}"

_FIRST_LINES = 200
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789/=", b"000000000-:")
_SOURCE_WORDS = (b"source", b"url", b"uri", b"link", b"file", b"path")
_AGE_WORDS = (b" ago", b" old", b"today", b"yesterday", b"just now")
_PART_OF_A_DATE = re.compile(r"[0-9](?:[0-9]{3}|[-/]\w+[-/][0-9])")
_LONGEST_DATE = 70
_DATE = re.compile(rf"{DATE_IN_TEXT.pattern}|\b1\d{{9}}(?:\d{{3}})?(?:\.\d+)?\b", re.IGNORECASE)
_LABEL = re.compile(r"""(?P<words>(?:[^\W\d][\w.-]* ){0,3}[^\W\d][\w.-]*)["'*]* *(?P<sign>[:=>])?[ \t*"']*$""")
_SOURCE = re.compile(
    r"""(?:^|[\[(|,;{<]|<\w+ )[ *"']*(?:source(?:[ _]?ur[li])?|ur[li]|link|file[ _]?(?:path|name)|path)"""
    r"""["'*]* *[:=][ *"']*(?P<value>[^\n|\]"'>;]+?)(?=, | \(|[ \t]*(?:[\n|\]"'>;]|$)|(?<=\S) +\w[\w ]*[:=])""",
    re.IGNORECASE | re.MULTILINE,
)
_OPENERS = ("[", "(", "|", ",", ";", "-", "–", "—", "#", "*", ".")


class Written(NamedTuple):
    """A value in a text, after its label as it is written there."""

    label: str
    value: str


def _in_header(text: str, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
    if len(text) <= HEAD + FOOT:
        yield from pattern.finditer(text)
        return
    # A little further than the head, so that no match within it is cut short.
    yield from (found for found in pattern.finditer(text, 0, HEAD + FOOT) if found.start() < HEAD)
    yield from pattern.finditer(text, len(text) - FOOT)


def _dates_in_header(text: str) -> Iterator[re.Match[str]]:
    """The slow pattern is tried only around the digits that any date has."""
    position = 0
    for part in _in_header(text, _PART_OF_A_DATE):
        start = max(position, part.start() - _LONGEST_DATE // 2)
        found = _DATE.search(text, start, part.end() + _LONGEST_DATE) if start <= part.start() else None
        if found and found.start() <= part.start():
            position = found.end()
            yield found


def _telling_label(words: list[str], options: LogOptions) -> str | None:
    """The fewest last words that name a kind of date."""
    for count in range(1, len(words) + 1):
        key = fold("".join(words[-count:]))
        role, certain, is_date_like, _ = kind_of(key, options)
        if role is None:
            return None
        # In a text, a release date or an effective date is what the document is about.
        is_fact = "release" in key or "effective" in key
        if role != "unclear" and (certain or is_date_like) and not is_fact:
            if count < len(words) and words[-count - 1].lower() in ("last", "date"):
                count += 1
            return " ".join(words[-count:])
    return None


def _labelled(text: str, found: re.Match[str], options: LogOptions) -> tuple[str, Written] | None:
    line_start = text.rfind("\n", 0, found.start()) + 1
    before = text[max(line_start, found.start() - 80) : found.start()]
    label = _LABEL.search(before)
    if label is None:
        is_set_apart = (
            found.re is not AGE and not before.strip("[( #*") and text[found.end() : found.end() + 1] in "])\n:"
        )
        return ("Date", Written(before[-1:], found[0])) if is_set_apart else None
    words = label["words"].split()
    name = _telling_label(words, options)
    if name is None and label["sign"] and fold(label["words"]) in ("date", "timestamp", "asof"):
        name = label["words"]
    if name is None:
        return None
    start = label.end("words") - len(name)
    lead = before[:start].rstrip()
    is_in_a_header = found.start() < _FIRST_LINES or bool(_SOURCE.match(text, line_start))
    # Without a colon it must stand apart: "Samples were collected on 3 May 2025" is a sentence.
    stands_apart = not lead or lead.endswith("[") or (lead.endswith(_OPENERS) and is_in_a_header)
    if not label["sign"] and not stands_apart:
        return None
    return name, Written(before[start:], found[0])


def header_of(text: str, options: LogOptions) -> dict[str, Written]:
    """The source and the dates at the head or the foot of a text, by field name."""
    header: dict[str, Written] = {}
    edges = text if len(text) <= HEAD + FOOT else text[:HEAD] + text[-FOOT:]
    # Most texts have no header, and searching bytes shows that many times faster than a pattern does.
    shape = edges.encode(errors="replace").translate(_DIGITS_AS_ZERO)
    shape = shape.lower()
    may_name_a_source = b":" in shape and any(map(shape.__contains__, _SOURCE_WORDS))
    if may_name_a_source and (source := next(_in_header(text, _SOURCE), None)):
        header[SOURCE] = Written(text[source.start() : source.start("value")], source["value"])
    dates = list(_dates_in_header(text)) if b"0000" in shape or b"0-" in shape else []
    if any(map(shape.__contains__, _AGE_WORDS)):
        dates += _in_header(text, AGE)
    for found in dates:
        if labelled := _labelled(text, found, options):
            name, written = labelled
            if header.setdefault(name + IN_TEXT, written) != written:
                header[f"{name}, {len(header)}.{name}{IN_TEXT}"] = written
    return header


def removal_pattern(written: str) -> str:
    """Matches a label and its value, given as a pattern, with the brackets or the line that hold nothing else."""
    in_brackets = rf"[\[(]{written}[\])] ?"
    whole_line = rf"^[ \t*#>-]*{written}[.*]*[ \t]*(?:\n|\Z)"
    return f"{in_brackets}|{whole_line}|{written}[,;]? ?"


def rewritten(text: str, values: Mapping[Written, str | None]) -> str:
    """The text with new values, and without the labelled values that map to None."""
    new = {old.label + old.value: old.label + value for old, value in values.items() if value is not None}
    for old, value in values.items():
        if value is None:
            label = old.label.lstrip("[(")
            text = re.sub(removal_pattern(re.escape(label + old.value)), "", text, flags=re.MULTILINE)
    if not new:
        return text
    # In one pass, since one date's new value may be another's old one.
    longest_first = sorted(new, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, longest_first)), lambda found: new[found[0]], text)
