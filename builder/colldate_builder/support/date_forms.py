"""The forms in which people and programs write a date, and how to write another day in the same form."""

import re
from datetime import date
from typing import Literal

from colldate_builder.support.text import ordinal

Order = Literal["dmy", "mdy", "ymd"]

MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
ZONE_HOURS = {
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "HST": -10},
    **{"BST": 1, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "IST": 5.5, "BRT": -3},
    **{"SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "UTC": 0, "GMT": 0},
}
# Each of these stands for several zones. Above, it has the meaning of e-mail headers, or else the commonest.
SHARED_ZONE_NAMES = ("CST", "CDT", "BST", "IST")

_GAP = r"\s{1,2}"  # Spreadsheets and phones write no-break spaces, and C's `asctime` pads a day with a second space.
_WEEKDAY = rf"(?:(?P<weekday>{'|'.join(f'{name}|{name[:3]}' for name in WEEKDAYS)}),?{_GAP})?"
_MONTH_NAME = rf"(?P<name>{'|'.join(f'{name}|{name[:3]}' for name in MONTHS)}|Sept)\.?"
_MONTH = r"(?P<month>\d\d?)"
_DAY = r"(?P<day>\d\d?)"
_NTH_DAY = rf"{_DAY}(?P<th>st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_WHOLE_YEAR = r"(?P<year>\d{4})"
_SHORT_YEAR = r"(?P<year>\d\d)"
_MARK = r"(?:[-/]|\.\s?)"
_WORD_MARK = rf"(?:[-/]|{_GAP})"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[AP]\.?M\.?)?|\d\d?\s?[AP]\.?M\.?"
_ZONE = r"(?:\s?(?P<zone>Z|[A-Z]{2,4}))?(?:\s?(?P<offset>[+-]\d\d?(?::?\d\d)?))?"
_CLOCK = rf"(?:(?:T|,?{_GAP}(?:at{_GAP})?)(?P<clock>{_TIME}){_ZONE}(?:\[[\w/]+\])?)?"


def _form(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\s*{pattern}\s*", re.IGNORECASE)


YEAR_FIRST = _form(rf"{_WHOLE_YEAR}{_MARK}{_MONTH}{_MARK}{_DAY}\.?{_CLOCK}")
CLEAR_FORMS = (
    YEAR_FIRST,
    _form(
        r"(?:D:)?(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)"
        r"(?:T?(?P<clock>\d{4}(?:\d\d)?)(?:Z|(?P<offset>[+-][\d']+))?)?"
    ),
    _form(rf"{_WEEKDAY}{_MONTH_NAME}{_WORD_MARK}{_NTH_DAY}(?:,|,?{_WORD_MARK}){_YEAR}{_CLOCK}"),
    _form(rf"{_WEEKDAY}{_NTH_DAY}\.?(?:\sof)?{_WORD_MARK}?{_MONTH_NAME},?{_WORD_MARK}?{_YEAR}{_CLOCK}"),
    _form(rf"{_WEEKDAY}{_MONTH_NAME}{_GAP}{_DAY} (?P<clock>\d\d:\d\d:\d\d){_ZONE} {_YEAR}"),
    _form(rf"{_WHOLE_YEAR}{_WORD_MARK}{_MONTH_NAME}{_WORD_MARK}{_NTH_DAY}{_CLOCK}"),
    _form(rf"{_WHOLE_YEAR}[年년]\s?{_MONTH}[月월]\s?{_DAY}[日일]{_CLOCK}"),
)
# Three numbers, of which the first is no whole year. One text may fit all of these.
UNCLEAR_FORMS: dict[Order, re.Pattern[str]] = {
    "dmy": _form(rf"{_WEEKDAY}{_DAY}(?P<mark>{_MARK}){_MONTH}{_MARK}{_YEAR}{_CLOCK}"),
    "mdy": _form(rf"{_WEEKDAY}{_MONTH}(?P<mark>{_MARK}){_DAY}{_MARK}{_YEAR}{_CLOCK}"),
    "ymd": _form(rf"{_WEEKDAY}{_SHORT_YEAR}(?P<mark>{_MARK}){_MONTH}{_MARK}{_DAY}{_CLOCK}"),
}


def month_number(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3].title()) + 1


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
    weekday = found.groupdict().get("weekday") or ""
    return follows_a_dash or len(weekday) == 3


def written_like(found: re.Match[str], day: date) -> dict[str, str]:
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
