"""Finds dates in running text."""

import re

from colldate_builder.support.date_forms import MONTHS, WEEKDAYS, ZONE_HOURS

MONTH_NAME = rf"(?:{'|'.join(f'{name}|{name[:3]}' for name in MONTHS)}|Sept)\b\.?"
DAY_NUMBER = r"\d\d?(?:st|nd|rd|th)?"
# Whatever opens with a digit, a month or a weekday. Most words fail this many times faster than a list of names.
_OPENS_A_DATE = r"(?=\d|[adfjmnostw][a-z]{2,8}+[.,]? (?:[a-z]{3,9}+\.? )?\d)"
# Stricter than `read_date`, since in running text a date must not swallow the word or number after it.
DATE_IN_TEXT = re.compile(
    rf"(?<![\w./-]){_OPENS_A_DATE}"
    rf"(?:(?:{'|'.join(f'{name}|{name[:3]}' for name in WEEKDAYS)}),? (?!\d+[-/.]\d))?"
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    rf"|{MONTH_NAME} {DAY_NUMBER},? \d{{4}}|{DAY_NUMBER}\.? {MONTH_NAME},? \d{{4}}"
    rf"|\d\d?[-/]{MONTH_NAME}[-/]\d\d(?:\d\d)?)(?!\d)"
    r"(?:(?:T|,? (?:at )?)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M\b)?"
    rf"(?: ?(?-i:Z|{'|'.join(ZONE_HOURS)})\b)?(?: ?[+-]\d\d:?\d\d)?)?",
    re.IGNORECASE,
)
DATE_OR_EPOCH = re.compile(rf"{DATE_IN_TEXT.pattern}|\b1\d{{9}}(?:\d{{3}})?(?:\.\d+)?\b", re.IGNORECASE)
TODAYS_NAMES = (
    *("today's date", "today", "current date", "current time"),
    *("question date", "question time", "date and time", "the date"),
)
TODAY = re.compile(rf"(?:{'|'.join(TODAYS_NAMES)})(?: is|:)? *(?P<day>{DATE_IN_TEXT.pattern})", re.IGNORECASE)
