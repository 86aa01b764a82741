"""The dates that a page gives for its own facts: terms of office, and the year of a figure."""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from colldate_builder.support.date_forms import MONTHS, month_number

_OPEN_TERM = re.compile(r"(?i)\b(?:since|from)\b(?P<since>.*)|(?P<start>[^;]*\d{4})\s*[–-]\s*(?:present)?$")
_CLOSED_TERM = re.compile(r"\b(?P<start>\d{4})\s*[–-]\s*(?P<end>(?:[\w ,]{0,15} )?\d{4}|\d\d)\b(?!-)")

_MONTH_NAME = "|".join([*MONTHS, "Sept", *(name[:3] for name in MONTHS)])
_DATE = re.compile(
    rf"""
    (?<![\d$€£¥₹])(?<!\d[,.])
    (?:
        (?P<iso>(?:19|20)\d\d-\d\d-\d\d)
      | (?:
            (?:\b(?P<day_before>\d\d?)(?:st|nd|rd|th)?\ )?
            \b(?P<month>{_MONTH_NAME})\.?
            (?:\ (?P<day_after>\d\d?)(?:st|nd|rd|th)?)?(?:,\ *|\ +)
        )?
        (?P<year>(?:19|20)\d\d)
      | \bFY\ ?(?P<fiscal_year>\d\d)
    )
    (?!\d|[,.]\d)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MONTH_RANGE = re.compile(rf"(?i)\b({_MONTH_NAME})\b[\d ,.]*(?:[–—-]|to)[\d ]*({_MONTH_NAME})\b")
_PART_OF_YEAR = re.compile(
    r"(?i)\b(q[1-4]|[1-4]q|h[12]|ytd|year to date|quarter|half|(?:[1-9]|three|six|nine)[ -]months?)\b"
)


class Span(NamedTuple):
    """The days that a written date may mean: "2021" is any day of that year."""

    first: date
    last: date


def _span(found: re.Match[str]) -> Span:
    """Raises ValueError for a day that the calendar lacks."""
    if found["iso"]:
        only_day = date.fromisoformat(found["iso"])
        return Span(only_day, only_day)
    year = int(found["year"] or f"20{found['fiscal_year']}")
    if not found["month"]:
        return Span(date(year, 1, 1), date(year, 12, 31))
    month = month_number(found["month"])
    day = int(found["day_before"] or found["day_after"] or 0)
    _, days_in_month = monthrange(year, month)
    first, last = (day, day) if day else (1, days_in_month)
    return Span(date(year, month, first), date(year, month, last))


def written_dates(text: str) -> Iterator[Span]:
    """Every year, month and day of the calendar that a text writes out, in the text's order."""
    for found in _DATE.finditer(text):
        try:
            yield _span(found)
        except ValueError:
            continue


@lru_cache(maxsize=4096)
def written_date(text: str) -> Span | None:
    """The first date of a text."""
    return next(written_dates(text), None)


def term_start(note: str) -> Span | None:
    """From a note such as "since March 2021", "2019–present" or "2020–2024"."""
    if closed := _CLOSED_TERM.search(note):
        return written_date(note[: closed.end("start")].rpartition(";")[2])
    if running := _OPEN_TERM.search(note):
        return written_date(running["since"] or running["start"] or "")
    return None


def term_end(note: str) -> Span | None:
    """From a note such as "2020–2024" or "2016–20"."""
    closed = _CLOSED_TERM.search(note)
    if not closed:
        return None
    end = closed["end"]
    if len(end) == 2:
        century = closed["start"][:2]
        end = century + end
    # A year before 1900 is no date that we read, but its term is surely over.
    return written_date(end) or Span(date.min, date.min)


def is_part_of_a_year(text: str) -> bool:
    """Whether the note on a figure names a quarter, a half or a run of under twelve months."""
    if _PART_OF_YEAR.search(text):
        return True
    months = _MONTH_RANGE.search(text)
    if not months:
        return False
    first, last = map(month_number, months.groups())
    return (last - first) % 12 != 11


def congress_turns_over(after: date, until: date) -> bool:
    """A new US Congress sits on 3 January of each odd year."""
    odd_years = [year for year in range(after.year, until.year + 1) if year % 2]
    return any(after < date(year, 1, 3) <= until for year in odd_years)


def between_congresses(day: date) -> bool:
    """From the election to the new term, pages show the old seat or the new one as their editors please."""
    is_election_year = day.year % 2 == 0
    if is_election_year:
        return day.month >= 11
    return day < date(day.year, 1, 3)
