"""Reads the times in a user's table. It never guesses whether 03/04/2024 is in March."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time

from dateutil import parser

_DAY_AND_MONTH = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_UNIX_TIME = re.compile(r"(\d{9,10})(?:\d{3}|\.\d+)?")
_OFFSET_FROM_UTC = re.compile(r"\b(?:GMT|UTC) ?(?=[+-]\d)")
_SHORT_NUMBER = re.compile(r"\d{1,7}(?:[.,]\d+)?")
_EXAMPLE = "2024-03-05 or 2024-03-05T14:30:00Z"
# Parsed with each of two defaults, a text that lacks its day, month or year gives two results.
_DEFAULTS = (datetime(2001, 1, 1), datetime(2002, 3, 3))


def day_comes_first(cells: Iterable[object]) -> bool | None:
    """What a file's own dates show, such as 25/03/2024. None if none shows it, or if they disagree."""
    shown = set()
    for cell in cells:
        found = _DAY_AND_MONTH.match(str(cell).strip())
        if not found:
            continue
        if int(found[1]) > 12 or found[2] == ".":
            shown.add(True)
        if int(found[3]) > 12:
            shown.add(False)
    return shown.pop() if len(shown) == 1 else None


def _with_iso_day(text: str, day_first: bool | None) -> str:
    found = _DAY_AND_MONTH.match(text)
    if not found:
        return text
    first, separator, second, year = found.groups()
    if separator == "-" and len(year) == 2:
        raise ValueError(f"could begin or end with its year; write it as {_EXAMPLE}")
    if day_first is None and int(first) != int(second):
        raise ValueError("could give the day or the month first; say which with --date-order")
    day, month = (first, second) if day_first else (second, first)
    if len(year) == 2:
        year = str(datetime.strptime(year, "%y").year)
    if int(month) > 12:
        raise ValueError(f"has no month {month} if the {'day' if day_first else 'month'} comes first")
    return f"{year}-{month:0>2}-{day:0>2}{text[found.end() :]}"


def _known_zone(name: str | None, offset: int | None) -> int | None:
    """dateutil would ignore a name that it does not know, and many names stand for several zones."""
    if name and offset is None:
        raise LookupError(name)
    return offset


def _parse(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    # dateutil reads GMT+2 as POSIX does, two hours behind.
    text = _OFFSET_FROM_UTC.sub("", text)
    try:
        first, second = (parser.parse(text, default=default, tzinfos=_known_zone) for default in _DEFAULTS)
    except LookupError as error:
        raise ValueError(f"names the zone {error}; write its offset, such as -08:00") from None
    except (ValueError, OverflowError):
        raise ValueError(f"is not a date such as {_EXAMPLE}") from None
    if first != second:
        raise ValueError("lacks its day, month or year")
    return first


def _moment(cell: object, day_first: bool | None) -> datetime:
    if isinstance(cell, datetime):
        return cell
    if isinstance(cell, date):
        return datetime.combine(cell, time())
    text = " ".join(str(cell).split())
    if unix_time := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(unix_time[1]), UTC)
    if _SHORT_NUMBER.fullmatch(text):
        raise ValueError(f"is a number; format the column as dates, such as {_EXAMPLE}")
    return _parse(_with_iso_day(text, day_first))


def timestamp_of(cell: object, day_first: bool | None) -> str:
    """In the protocol's form; a time without a zone is UTC. A ValueError ends the sentence "The cell ..."."""
    moment = _moment(cell, day_first)
    if not 1000 <= moment.year <= 9000:
        raise ValueError(f"is not a date such as {_EXAMPLE}")
    if moment.tzinfo:
        moment = moment.astimezone(UTC)
    return f"{moment:%Y-%m-%dT%H:%M:%S}Z"
