"""The forms in which products write the day of a fetch. A form with a time of day takes noon in UTC."""

from datetime import UTC, date, datetime
from email.utils import format_datetime


def _noon(day: date) -> datetime:
    return datetime(day.year, day.month, day.day, 12, tzinfo=UTC)


def iso_time(day: date) -> str:
    return f"{_noon(day):%Y-%m-%dT%H:%M:%SZ}"


def http_date(day: date) -> str:
    return format_datetime(_noon(day), usegmt=True)


def unix_time(day: date) -> str:
    return str(int(_noon(day).timestamp()))


def age(day: date, today: date) -> str:
    """Such as "today", "1 day ago" or "3 days ago". A day that is still to come is "in 3 days"."""
    days = (today - day).days
    if days == 0:
        return "today"
    span = "1 day" if abs(days) == 1 else f"{abs(days)} days"
    return f"{span} ago" if days > 0 else f"in {span}"
