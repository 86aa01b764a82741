"""Reads dates as logs write them, and writes another day back in the same form."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

import dateutil.parser

from colldate_builder.english import MONTHS, ordinal

DateOrder = Literal["dmy", "mdy"] | None

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_WEEKDAY = rf"(?:(?P<weekday>{'|'.join(f'{name}|{name[:3]}' for name in WEEKDAYS)}),? )?"
_MONTH = rf"(?P<name>{'|'.join(f'{name}|{name[:3]}' for name in MONTHS)}|Sept)\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?P<th>st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)"
_CLOCK = (
    r"(?:(?:T|,? (?:at )?)(?P<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[AP]M)?"
    r" ?(?:Z|[A-Z]{2,4})?(?:[+-]\d\d(?::?\d\d)?)?)(?:\[[\w/]+\])?)?"
)
_FORMS = [
    re.compile(rf"\s*{form}\s*", re.IGNORECASE)
    for form in (
        rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_CLOCK}",
        r"(?:D:)?(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)(?:T?(?P<clock>\d{6}(?:Z|[+-][\d']+)?))?",
        rf"{_WEEKDAY}{_MONTH} {_DAY},? {_YEAR}{_CLOCK}",
        rf"{_WEEKDAY}{_DAY}\.?[ /-]{_MONTH},?[ /-]{_YEAR}{_CLOCK}",
        rf"{_WEEKDAY}{_MONTH}  ?{_DAY} \d\d:\d\d:\d\d (?:[A-Z]{{3}} )?{_YEAR}",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}{_CLOCK}",  # Nobody writes the month first with full stops.
    )
]
_EITHER_WAY = {
    order: re.compile(rf"\s*(?P<{first}>\d\d?)[-/](?P<{second}>\d\d?)[-/]{_YEAR}{_CLOCK}\s*", re.IGNORECASE)
    for order, first, second in (("dmy", "day", "month"), ("mdy", "month", "day"))
}
_ISO = re.compile(r"[12]\d\d\d-\d\d-\d\d(?:T\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)?", re.ASCII)
_EPOCH = re.compile(r"\s*(\d{9,19})(?:\.\d+)?\s*")
_EPOCH_START = datetime(1970, 1, 1, tzinfo=UTC)
_LOCAL_EPOCH_START = datetime(1970, 1, 1)
_SPREADSHEET_DAY = re.compile(r"\s*([3-6]\d{4})(?:\.\d+)?\s*")
_SPREADSHEET_EPOCH = 25_569  # A spreadsheet's number for 1 January 1970.
# Where a name has several meanings, it has the one of e-mail headers, or else the commonest. Others count as UTC.
_ZONE_HOURS = {
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "HST": -10},
    **{"BST": 1, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "IST": 5.5, "BRT": -3},
    **{"SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "UTC": 0, "GMT": 0},
}

MONTH_NAME = rf"(?:{'|'.join(f'{name}|{name[:3]}' for name in MONTHS)}|Sept)\b\.?"
DAY_NUMBER = r"\d\d?(?:st|nd|rd|th)?"
# Stricter than the forms above, since in running text a date must not swallow the word or number after it.
DATE_IN_TEXT = re.compile(
    rf"(?<![\w./-])(?:(?:{'|'.join(f'{name}|{name[:3]}' for name in WEEKDAYS)}),? (?!\d+[-/.]\d))?"
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    rf"|{MONTH_NAME} {DAY_NUMBER},? \d{{4}}|{DAY_NUMBER}\.? {MONTH_NAME},? \d{{4}}"
    rf"|\d\d?[-/]{MONTH_NAME}[-/]\d\d(?:\d\d)?)(?!\d)"
    r"(?:(?:T|,? (?:at )?)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M\b)?"
    rf"(?: ?(?-i:Z|{'|'.join(_ZONE_HOURS)})\b)?(?: ?[+-]\d\d:?\d\d)?)?",
    re.IGNORECASE,
)


class AmbiguousDate(ValueError):
    pass


class Stamp(NamedTuple):
    """`day` is the day as written, which is what a model reads; an epoch's is in UTC. `moment` orders stamps."""

    value: object
    day: date
    moment: float
    form: re.Pattern[str]

    @property
    def order(self) -> DateOrder:
        """How its slashes were read."""
        return "mdy" if self.form is _EITHER_WAY["mdy"] else "dmy"

    def on(self, day: date) -> object:
        """The same value on another day: its form, time of day and zone stay."""
        text = str(self.value)
        found = self.form.fullmatch(text)
        assert found
        if self.form in (_EPOCH, _SPREADSHEET_DAY):
            ticks_a_day = 86_400 * _ticks_a_second(found[1]) if self.form is _EPOCH else 1
            parts = {1: str(int(found[1]) + (day - self.day).days * ticks_a_day)}
        else:
            parts = {self.form.groupindex[name]: new for name, new in _written_like(found, day).items()}
        for group in sorted(parts, key=found.start, reverse=True):
            text = text[: found.start(group)] + parts[group] + text[found.end(group) :]
        return type(self.value)(text) if isinstance(self.value, int | float) else text

    def in_place_of(self, other: "Stamp") -> object:
        """This date as the other's field would hold it."""
        same_kind = self.form is other.form and type(self.value) is type(other.value)
        same_layout = re.sub(r"\d", "0", str(self.value)) == re.sub(r"\d", "0", str(other.value))
        if same_kind and same_layout:
            return self.value
        return other.on(self.day)


def _ticks_a_second(digits: str) -> int:
    return int(1000 ** ((len(digits) - 9) // 3))


def _cased_like(model: str, word: str) -> str:
    if model.isupper():
        return word.upper()
    return word.lower() if model.islower() else word


def _has_short_month(found: re.Match[str]) -> bool:
    name = found["name"].title()
    if name != "May":
        return name not in MONTHS
    # "May" is both. Forms with dashes or a short weekday are those that abbreviate.
    follows_a_dash = found.string[: found.start("name")].endswith(("-", "/"))
    return follows_a_dash or len(found["weekday"] or "") == 3


def _written_like(found: re.Match[str], day: date) -> dict[str, str]:
    """The parts of a date that was found, by their groups' names, as they would be written for another day."""
    old = {name: text for name, text in found.groupdict().items() if text}
    numbers = [old.get("month", ""), old["day"]]
    has_zero = any(number.startswith("0") for number in numbers)
    is_header_date = "weekday" in old and "clock" in old and len(old["day"]) == 2
    is_padded = has_zero or is_header_date or all(len(number) == 2 for number in numbers)
    width = 2 if is_padded else 1
    new = {
        "year": str(day.year)[-len(old["year"]) :],
        "month": f"{day.month:0{width}}",
        "day": f"{day.day:0{width}}",
        "th": ordinal(day.day)[-2:],
    }
    if "name" in old:
        month = MONTHS[day.month - 1]
        new["name"] = _cased_like(old["name"], month[:3] if _has_short_month(found) else month)
    if "weekday" in old:
        weekday = WEEKDAYS[day.weekday()]
        new["weekday"] = _cased_like(old["weekday"], weekday[:3] if len(old["weekday"]) == 3 else weekday)
    return {name: text for name, text in new.items() if name in old}


def month_number(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3].title()) + 1


def _stamp(value: object, found: re.Match[str]) -> Stamp:
    parts = found.groupdict()
    month = int(parts["month"]) if "month" in parts else month_number(parts["name"])
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year = datetime.strptime(parts["year"], "%y").year
    if not 1000 <= year <= 9000:
        raise ValueError("the year is out of range")
    day = date(year, month, int(parts["day"]))
    return Stamp(value, day, _moment(found, day), found.re)


def _moment(found: re.Match[str], day: date) -> float:
    """Seconds since 1970. A time without a zone counts as UTC."""
    try:
        moment = datetime.fromisoformat(found[0])
    except ValueError:
        midnight = datetime(day.year, day.month, day.day)
        clock = found.groupdict().get("clock")
        moment = midnight
        if clock:
            clock = clock if ":" in clock[:3] else f"{day:%Y%m%d}T{clock}"
            # dateutil would read GMT+2 as two hours behind.
            moment = dateutil.parser.parse(
                re.sub(r"'|(?:GMT|UTC)(?=[+-])", "", clock.upper()), default=midnight, tzinfos=_offset
            )
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _offset(zone: str | None, seconds: int | None) -> int:
    if seconds is not None:
        return seconds
    return round(3600 * _ZONE_HOURS.get(zone or "", 0))


@lru_cache(maxsize=4096, typed=True)
def read_date(value: object, order: DateOrder = None) -> Stamp:
    """Raises `ValueError` with the reason; `AmbiguousDate` if the day and the month could be either way round."""
    if isinstance(value, float) and 1e16 <= value < 1e19:  # Nanoseconds, which would print with an exponent.
        value = int(value)
    text = str(value)
    if _ISO.fullmatch(text):  # The commonest form, read in a fifth of the time.
        moment = datetime.fromisoformat(text)
        since_1970 = moment - (_EPOCH_START if moment.tzinfo else _LOCAL_EPOCH_START)
        return Stamp(value, moment.date(), since_1970.total_seconds(), _FORMS[0])
    if found := next(filter(None, (form.fullmatch(text) for form in _FORMS)), None):
        return _stamp(value, found)
    if found := _EPOCH.fullmatch(text) or _SPREADSHEET_DAY.fullmatch(text):
        number = float(text)
        seconds = number / _ticks_a_second(found[1]) if found.re is _EPOCH else (number - _SPREADSHEET_EPOCH) * 86_400
        return Stamp(value, (_EPOCH_START + timedelta(seconds=seconds)).date(), seconds, found.re)
    if not (found := _EITHER_WAY[order or "dmy"].fullmatch(text)):
        raise ValueError("it is in no form that we know; write it as 2025-07-16")
    first, second = int(found["day"]), int(found["month"])
    if order is None and first != second and max(first, second) <= 12:
        raise AmbiguousDate("the day and month could be either way round; give --date-order dmy or mdy")
    return _stamp(value, found) if order or second <= 12 else read_date(value, "mdy")


def days_meant(written: str) -> set[date]:
    """Each day that a date in running text could mean: none, one, or two where the order is unclear."""
    days = set()
    for order in ("dmy", "mdy"):
        with suppress(ValueError):
            days.add(read_date(written, order).day)
    return days
