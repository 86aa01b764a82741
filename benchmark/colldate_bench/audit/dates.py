"""Reads dates as logs write them, and writes another day back in the same form."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

import dateutil.parser

from colldate_builder.english import MONTHS, ordinal

DateOrder = Literal["dmy", "mdy"] | None

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_WEEKDAY = rf"(?:(?P<weekday>{'|'.join(f'{name}|{name[:3]}' for name in _WEEKDAYS)}),? )?"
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
_EPOCH = re.compile(r"\s*(\d{9,19})(?:\.\d+)?\s*")
_EPOCH_START = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_DAY = re.compile(r"\s*([3-6]\d{4})(?:\.\d+)?\s*")
_SPREADSHEET_EPOCH = 25_569  # A spreadsheet's number for 1 January 1970.


class AmbiguousDate(ValueError):
    pass


class Stamp(NamedTuple):
    """`day` is the day as written, which is what a model reads; an epoch's is in UTC. `moment` orders stamps."""

    value: object
    day: date
    moment: float
    form: re.Pattern[str]

    def on(self, day: date) -> object:
        """The same value on another day: its form, time of day and zone stay."""
        text = str(self.value)
        found = self.form.fullmatch(text)
        assert found
        if self.form in (_EPOCH, _SPREADSHEET_DAY):
            ticks_a_day = 86_400 * _ticks_a_second(found[1]) if self.form is _EPOCH else 1
            parts = {1: str(int(found[1]) + (day - self.day).days * ticks_a_day)}
        else:
            parts = {self.form.groupindex[name]: new for name, new in _written_like(found.groupdict(), day).items()}
        for group in sorted(parts, key=found.start, reverse=True):
            text = text[: found.start(group)] + parts[group] + text[found.end(group) :]
        return type(self.value)(text) if isinstance(self.value, int | float) else text

    def in_place_of(self, other: "Stamp") -> object:
        """This date as the other's field would hold it."""
        alike = self.form is other.form and type(self.value) is type(other.value)
        return (
            self.value
            if alike and re.sub(r"\d", "0", str(self.value)) == re.sub(r"\d", "0", str(other.value))
            else other.on(self.day)
        )


def _ticks_a_second(digits: str) -> int:
    return int(1000 ** ((len(digits) - 9) // 3))


def _written_like(old: dict[str, str | None], day: date) -> dict[str, str]:
    def spelled(name: str, model: str, full_names: tuple[str, ...]) -> str:
        name = name if model.title() in full_names else name[:3]
        return name.upper() if model.isupper() else name.lower() if model.islower() else name

    numbers = [old.get(name) or "" for name in ("month", "day")]
    padded = any(number.startswith("0") for number in numbers) or all(len(number) == 2 for number in numbers)
    width = 2 if padded or (old.get("weekday") and old.get("clock") and len(numbers[1]) == 2) else 1
    new = {
        "year": str(day.year)[-len(old["year"] or "") :],
        "month": f"{day.month:0{width}}",
        "day": f"{day.day:0{width}}",
    }
    new["th"] = ordinal(day.day)[-2:]
    new["name"] = spelled(MONTHS[day.month - 1], old.get("name") or "", MONTHS)
    new["weekday"] = spelled(_WEEKDAYS[day.weekday()], old.get("weekday") or "", _WEEKDAYS)
    return {name: text for name, text in new.items() if old.get(name)}


def _stamp(value: object, found: re.Match[str]) -> Stamp:
    parts = {name: text for name, text in found.groupdict().items() if text}
    month = (
        int(parts["month"]) if "month" in parts else [name[:3] for name in MONTHS].index(parts["name"][:3].title()) + 1
    )
    year = int(parts["year"]) if len(parts["year"]) == 4 else datetime.strptime(parts["year"], "%y").year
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
    return seconds or 0


@lru_cache(maxsize=4096, typed=True)
def read_date(value: object, order: DateOrder = None) -> Stamp:
    """Raises `ValueError` with the reason; `AmbiguousDate` if the day and the month could be either way round."""
    text = str(value)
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
