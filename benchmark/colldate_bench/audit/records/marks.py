"""Finds where the head and the foot of a text name a source, a date or an age.

Every chunk of a log passes through here, and the patterns are slow. So they run only up to the last hint that a plain
search finds, and only once for lines that differ in their digits alone.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase

from colldate_bench.audit.records.ages import AGE
from colldate_bench.audit.records.text_dates import DATE_OR_EPOCH

SOURCE_MARK, DATE_MARK, AGE_MARK = range(3)
# Its kind, where it starts, where its value starts, and where it ends. Only a source starts with its label.
Mark = tuple[int, int, int, int]

LABELLED_SOURCE = re.compile(
    r"""(?:^(?: *-)?|[\[(|,;{<]|<\w+ )[ *"']*(?:source(?:[ _]?ur[li])?|ur[li]|link|file[ _]?(?:path|name)|path)"""
    r"""["'*]* *[:=>][ *"']*(?P<value>(?:[^\n|\]"'<>;][^\s|\]"'<>;,]*+)+?)"""
    r"""(?=, | \(|[ \t]*(?:[\n|\]"'<>;]|$)|(?<=\S) +\w[\w ]*[:=])""",
    re.IGNORECASE | re.MULTILINE,
)

# Characters. Further in, a date is more likely a fact of the document than a fact about it.
HEAD, _FOOT = 1000, 300
_MARGIN = 300  # Read beyond each, so that no mark within it is cut short.
_TO_SHAPE = bytes.maketrans(f"123456789/=>{ascii_uppercase}".encode(), f"000000000-::{ascii_lowercase}".encode())
_TO_ONES = bytes.maketrans(b"023456789", b"111111111")
_SOURCE_HINTS = ("source", "url", "uri", "link", "file", "path")
_DATE_HINTS = ("0000", "0-")
_AGE_HINTS = (" ago", " old", "today", "yesterday", "just now")
_HINTS = (":", *_DATE_HINTS, *_AGE_HINTS)
_PART_OF_A_DATE = re.compile(r"1(?:111|[-/]\w+[-/]1)")
_LONGEST_DATE = 70


def _shape(text: str) -> str:
    """As long as the text, in ASCII and lower case, with one digit, one dash and one colon for all their kind."""
    return text.encode("ascii", "replace").translate(_TO_SHAPE).decode()


def last_hint(text: str, hints: tuple[str, ...]) -> int:
    """Where the last of the hints starts in the text's shape, or -1."""
    return max(map(_shape(text).rfind, hints))


def _dates_on(line: str) -> Iterator[re.Match[str]]:
    """The pattern is tried only around the digits that any date has."""
    position = 0
    for part in _PART_OF_A_DATE.finditer(line):
        digits = part.start()
        if digits < position:
            continue
        start = max(position, digits - _LONGEST_DATE // 2)
        found = DATE_OR_EPOCH.search(line, start, part.end() + _LONGEST_DATE)
        if found and found.start() <= digits:
            position = found.end()
            yield found


@lru_cache(maxsize=256)
def _marks_on(with_ones: bytes) -> list[Mark]:
    """Of a line whose digits are all ones."""
    line = with_ones.decode()
    holds = _shape(line).__contains__
    marks = [(DATE_MARK, found.start(), *found.span()) for found in _dates_on(line)]
    if holds(":") and any(map(holds, _SOURCE_HINTS)):
        marks += [(SOURCE_MARK, found.start(), *found.span("value")) for found in LABELLED_SOURCE.finditer(line)]
    if any(map(holds, _AGE_HINTS)):
        marks += [(AGE_MARK, found.start(), *found.span()) for found in AGE.finditer(line)]
    return marks


def _marks_in_part(part: str, offset: int) -> list[Mark]:
    hint = last_hint(part, _HINTS)
    if hint < 0:
        return []
    line_end = part.find("\n", hint)
    marks = []
    for line in (part if line_end < 0 else part[:line_end]).split("\n"):
        for kind, start, value_start, end in _marks_on(line.encode(errors="replace").translate(_TO_ONES)):
            marks.append((kind, offset + start, offset + value_start, offset + end))
        offset += len(line) + 1
    marks.sort()
    return marks


def marks_in(text: str) -> list[Mark]:
    """The sources, then the dates, then the ages, each in the text's order."""
    foot = len(text) - _FOOT
    if foot <= HEAD:
        return _marks_in_part(text, 0)
    near_head = _marks_in_part(text[: HEAD + _MARGIN], 0)
    near_foot = _marks_in_part(text[foot - _MARGIN :], foot - _MARGIN)
    marks = [(kind, start, value, end) for kind, start, value, end in near_head if start < HEAD]
    marks += [(kind, start, value, end) for kind, start, value, end in near_foot if start >= HEAD and end > foot]
    return sorted(marks)
