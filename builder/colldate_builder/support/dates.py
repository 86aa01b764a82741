"""The one reader of dates that a user or a log wrote. It never guesses whether 03/04/2025 is in March."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple

import dateutil.parser

from colldate_builder.errors import option
from colldate_builder.support.date_forms import (
    CLEAR_FORMS,
    SHARED_ZONE_NAMES,
    UNCLEAR_FORMS,
    YEAR_FIRST,
    ZONE_HOURS,
    Order,
    month_number,
    written_like,
)

DateOrder = Order | None

_ISO = re.compile(r"[12]\d\d\d-\d\d-\d\d(?:T\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)?", re.ASCII)
_EPOCH = re.compile(r"\s*(\d{9,19})(?:\.\d+)?\s*")
_EPOCH_START = datetime(1970, 1, 1, tzinfo=UTC)
_ZONELESS_EPOCH_START = _EPOCH_START.replace(tzinfo=None)
_SPREADSHEET_DAY = re.compile(r"\s*([3-6]\d{4})(?:\.\d+)?\s*")
_SPREADSHEET_EPOCH = 25_569  # A spreadsheet's number for 1 January 1970.
_SECONDS_A_DAY = 86_400
_FIRST_PART = {"dmy": "day", "mdy": "month", "ymd": "year"}


class AmbiguousDate(ValueError):
    """The text is a date in more than one order of its numbers."""


class Stamp(NamedTuple):
    """A date as it was written.

    `day` is the written day, which is what a model reads; an epoch's is in UTC. `moment` is in seconds since 1970,
    and a time without a zone counts as UTC. `unclear_zone` is a zone's name whose offset `moment` had to assume.
    """

    value: object
    day: date
    moment: float
    form: re.Pattern[str]
    unclear_zone: str = ""

    @property
    def order(self) -> Order:
        """How its three numbers were read. Day first, where its form leaves no doubt."""
        return next((order for order, form in UNCLEAR_FORMS.items() if form is self.form), "dmy")

    def on(self, day: date) -> object:
        """The same value on another day: its form, time of day and zone stay."""
        text = str(self.value)
        found = self.form.fullmatch(text)
        assert found
        if self.form in (_EPOCH, _SPREADSHEET_DAY):
            ticks_a_day = _SECONDS_A_DAY * _ticks_a_second(found[1]) if self.form is _EPOCH else 1
            parts = {1: str(int(found[1]) + (day - self.day).days * ticks_a_day)}
        else:
            parts = {self.form.groupindex[name]: new for name, new in written_like(found, day).items()}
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


def _day_of(found: re.Match[str]) -> date:
    parts = found.groupdict()
    month = int(parts["month"]) if "month" in parts else month_number(parts["name"])
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year = datetime.strptime(f"{year:02}", "%y").year
    if not 1000 <= year <= 9000:
        raise ValueError("the year is out of range")
    return date(year, month, int(parts["day"]))


def _time_of(clock: str | None) -> time:
    if not clock:
        return time()
    if clock.isdecimal():
        return time.fromisoformat(clock)
    try:
        return dateutil.parser.parse(clock.replace(",", ".")).time()
    except ValueError:
        raise ValueError(f"{clock} is no time of day") from None


def _offset_hours(offset: str) -> float:
    """Of +2, +02:00, +0200, or +02'00' as a PDF has it."""
    digits = re.sub(r"\D", "", offset)
    hours, minutes = (digits, "0") if len(digits) <= 2 else (digits[:-2], digits[-2:])
    size = int(hours) + int(minutes) / 60
    if size >= 24:
        raise ValueError(f"{offset} is no offset from UTC")
    return -size if offset.startswith("-") else size


def _stamp(value: object, found: re.Match[str]) -> Stamp:
    parts = found.groupdict()
    day = _day_of(found)
    zone = (parts.get("zone") or "Z").upper()
    is_unclear = zone in SHARED_ZONE_NAMES or zone not in (*ZONE_HOURS, "Z")
    hours = _offset_hours(parts["offset"]) if parts["offset"] else ZONE_HOURS.get(zone, 0)
    moment = datetime.combine(day, _time_of(parts["clock"]), UTC).timestamp() - 3600 * hours
    return Stamp(value, day, moment, found.re, zone if is_unclear and not parts["offset"] else "")


def _readings(text: str, order: DateOrder = None) -> dict[Order, re.Match[str]]:
    """Each order in which three numbers make a real day."""
    readings = {}
    for each, form in UNCLEAR_FORMS.items():
        found = form.fullmatch(text)
        # Nobody puts the month first with full stops, unless they say so.
        if not found or (each == "mdy" != order and "." in found["mark"]):
            continue
        with suppress(ValueError):
            _day_of(found)
            readings[each] = found
    return readings


def _in_order(text: str, order: DateOrder) -> re.Match[str]:
    readings = _readings(text, order)
    if not readings:
        raise ValueError("it is no date in a form that we know; write it as 2025-07-16")
    if order in readings:
        return readings[order]
    fitting = UNCLEAR_FORMS[order].fullmatch(text) if order else None
    if order and fitting and "." not in fitting["mark"]:
        raise ValueError(f"it is no date if the {_FIRST_PART[order]} comes first")
    if len({_day_of(found) for found in readings.values()}) > 1:
        parts = " or the ".join(_FIRST_PART[each] for each in readings)
        choices = " or ".join(option("date_order", each) for each in readings)
        raise AmbiguousDate(f"it could be read either way round, with the {parts} first; give {choices}")
    return next(iter(readings.values()))


@lru_cache(maxsize=4096, typed=True)
def read_date(value: object, order: DateOrder = None) -> Stamp:
    """Read a text, a number or a date. A `ValueError` gives the reason; an `AmbiguousDate` lacks only `order`."""
    if isinstance(value, float) and 1e16 <= value < 1e19:  # Nanoseconds, which would print with an exponent.
        value = int(value)
    text = str(value)
    if _ISO.fullmatch(text):  # The commonest form, read in a fraction of the time.
        moment = datetime.fromisoformat(text)
        since_1970 = moment - (_EPOCH_START if moment.tzinfo else _ZONELESS_EPOCH_START)
        return Stamp(value, moment.date(), since_1970.total_seconds(), YEAR_FIRST)
    for form in CLEAR_FORMS:
        if found := form.fullmatch(text):
            return _stamp(value, found)
    if found := _EPOCH.fullmatch(text):
        seconds = float(text) / _ticks_a_second(found[1])
    elif found := _SPREADSHEET_DAY.fullmatch(text):
        seconds = round((float(text) - _SPREADSHEET_EPOCH) * _SECONDS_A_DAY)
    else:
        return _stamp(value, _in_order(text, order))
    return Stamp(value, (_EPOCH_START + timedelta(seconds=seconds)).date(), seconds, found.re)


def days_meant(text: str) -> set[date]:
    """Each day that a text could mean: none, one, or several where its order is unclear."""
    try:
        return {read_date(text).day}
    except ValueError:
        return {_day_of(found) for found in _readings(text).values()}


def order_shown(values: Iterable[object]) -> DateOrder:
    """The one order that fits all of a file's dates, as 25/03/2024 shows for 03/04/2024. None if there is no such."""
    possible = set(UNCLEAR_FORMS)
    for value in values:
        if readings := _readings(str(value)):
            possible.intersection_update(readings)
    return possible.pop() if len(possible) == 1 else None
