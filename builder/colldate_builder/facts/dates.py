"""The dates that a page gives for its own facts: terms of office, and the year of a figure."""

import re
from calendar import monthrange
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from colldate_builder.english import MONTHS

_YEAR = re.compile(r"(?<![\d,.])((?:19|20)\d\d)(?![\d,]\d)|\bFY ?(\d\d)\b")
_MONTH = re.compile(rf"(?i)(?:\b(\d\d?) )?\b({'|'.join(name[:3] for name in MONTHS)})[a-z]*\.?(?: (\d\d?)\b)?")
_ISO = re.compile(r"\b\d{4}-\d\d-\d\d\b")


class Span(NamedTuple):
    """The days that a written date may mean: "2021" is any day of that year."""

    first: date
    last: date


@lru_cache(maxsize=4096)
def written_date(text: str) -> Span | None:
    if not (found := _YEAR.search(text)):
        return None
    year = int(found[1] or f"20{found[2]}")
    try:
        if iso := _ISO.search(text):
            return Span(*[date.fromisoformat(iso[0])] * 2)
        if not (named := _MONTH.search(text)):
            return Span(date(year, 1, 1), date(year, 12, 31))
        month = [name[:3] for name in MONTHS].index(named[2].title()) + 1
        day = int(named[1] or named[3] or 0)
        return Span(date(year, month, day or 1), date(year, month, day or monthrange(year, month)[1]))
    except ValueError:
        return None


def term_start(note: str) -> Span | None:
    """From a note such as "since March 2021" or "2019–present"."""
    found = re.search(r"(?i)\b(?:since|from)\b(.*)|(\d{4})\s*[–-]\s*(?:present)?$", note)
    return written_date(found[1] or found[2] or "") if found else None


def congress_turns_over(after: date, until: date) -> bool:
    """A new US Congress sits on 3 January of each odd year."""
    return any(after < date(year, 1, 3) <= until for year in range(after.year | 1, until.year + 1, 2))


def between_congresses(day: date) -> bool:
    """From the election to the new term, pages show the old seat or the new one as their editors please."""
    return day.month >= 11 if day.year % 2 == 0 else day < date(day.year, 1, 3)
