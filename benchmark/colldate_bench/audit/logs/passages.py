"""Splits a text that holds several documents, each with a header such as "Source: ..." or "Fetched: ..."."""

import re

from colldate_bench.audit.records.headers import header_of
from colldate_bench.audit.records.options import LogOptions

_PARAGRAPH = re.compile(r"\S.*?(?=\n[ \t]*\n|\Z)", re.DOTALL)
_LINE = re.compile(r"[^\n]+")


def _starts(text: str, options: LogOptions) -> list[int]:
    """A document starts where a header's field comes again: at its paragraph, or failing that at its line."""
    starts: list[int] = []
    seen: set[str] = set()
    for paragraph in _PARAGRAPH.finditer(text):
        has_header = False
        for line in _LINE.finditer(text, paragraph.start(), paragraph.end()):
            names = header_of(line[0], options).keys()
            if names and (not starts or names & seen):
                starts.append(line.start() if has_header else paragraph.start())
                seen = set()
            has_header = has_header or bool(names)
            seen |= names
    return starts


def split_passages(text: str, options: LogOptions) -> list[str]:
    """What comes before the first header is no document. A text without headers is one."""
    starts = _starts(text, options) or [0]
    ends = [*starts[1:], len(text)]
    return [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]
