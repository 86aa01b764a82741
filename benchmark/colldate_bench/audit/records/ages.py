"""A date that is written as an age, such as "3 days ago", which names a day only beside the question's date."""

import re
from datetime import date, timedelta
from typing import NamedTuple

from colldate_builder.support.date_writing import age
from colldate_builder.support.dates import DateOrder, Stamp, read_date

_DAYS_IN = {"mo": 30, "y": 365, "w": 7, "d": 1, "h": 1 / 24, "m": 1 / 1440, "s": 1 / 86_400}
_UNIT = (
    r"s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:(?:ee)?ks?)?|mo(?:nths?)?|y(?:(?:ea)?rs?)?"
)
AGE = re.compile(
    rf"\b(?:today|just now|(?P<yesterday>yesterday)"
    rf"|(?P<count>\d{{1,3}}|an?\b|one) ?(?P<unit>{_UNIT})(?:\(s\))? (?:ago|old))\b",
    re.IGNORECASE,
)
_FIRST_DAY = date(1970, 1, 1)


class Age(NamedTuple):
    """Stands wherever a `Stamp` does. `slack` is by how many days it may be off: "2 weeks ago" is no exact day."""

    value: object
    day: date
    moment: float
    today: date
    slack: int = 0
    form: re.Pattern[str] = AGE
    order: DateOrder = None

    def on(self, day: date) -> object:
        if day == self.day:
            return self.value
        if str(self.value).isdecimal():  # A count of days.
            return type(self.value)((self.today - day).days)  # type: ignore[call-arg]
        written = age(day, self.today)
        if str(self.value).endswith("old"):
            return written.replace("ago", "old").replace("today", "0 days old")
        return written.capitalize() if str(self.value)[0].isupper() else written

    def in_place_of(self, other: "Stamp | Age") -> object:
        is_alike = isinstance(other, Age) and str(self.value).isdecimal() == str(other.value).isdecimal()
        return self.value if is_alike else other.on(self.day)


When = Stamp | Age


def days_old(value: object, days: float, today: date, slack: int = 0) -> Age:
    seconds = ((today - _FIRST_DAY).days - days) * 86_400
    return Age(value, today - timedelta(int(days)), seconds, today, slack)


def read_age(text: str, today: date) -> Age | None:
    found = AGE.fullmatch(text.strip())
    if found is None:
        return None
    if not found["unit"]:
        return days_old(text, 1 if found["yesterday"] else 0, today)
    unit = next(days for letters, days in _DAYS_IN.items() if found["unit"].lower().startswith(letters))
    count = int(found["count"]) if found["count"].isdecimal() else 1
    # Hours may reach over midnight. Whole days are exact.
    slack = 0 if unit == 1 else max(1, int(unit))
    return days_old(text, count * unit, today, slack)


def day_of(value: object, like: When) -> date:
    """The day that a field holds, once `like.on` or `in_place_of` has given it this value."""
    if not isinstance(like, Age):
        return read_date(value, like.order).day
    if found := read_age(str(value), like.today):
        return found.day
    # What is left is a count of days, or a day that is still to come.
    count = int(re.findall(r"-?\d+", str(value))[0])
    return like.today + timedelta(count if str(value).lower().startswith("in") else -count)
