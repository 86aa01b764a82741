"""Finds dates in running text."""

import re

from colldate_builder.support.date_forms import MONTHS, WEEKDAYS, ZONE_HOURS

MONTH_NAME = rf"(?:{'|'.join(f'{name}|{name[:3]}' for name in MONTHS)}|Sept)\b\.?"
DAY_NUMBER = r"\d\d?(?:st|nd|rd|th)?"
# Stricter than `read_date`, since in running text a date must not swallow the word or number after it.
DATE_IN_TEXT = re.compile(
    rf"(?<![\w./-])(?:(?:{'|'.join(f'{name}|{name[:3]}' for name in WEEKDAYS)}),? (?!\d+[-/.]\d))?"
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    rf"|{MONTH_NAME} {DAY_NUMBER},? \d{{4}}|{DAY_NUMBER}\.? {MONTH_NAME},? \d{{4}}"
    rf"|\d\d?[-/]{MONTH_NAME}[-/]\d\d(?:\d\d)?)(?!\d)"
    r"(?:(?:T|,? (?:at )?)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M\b)?"
    rf"(?: ?(?-i:Z|{'|'.join(ZONE_HOURS)})\b)?(?: ?[+-]\d\d:?\d\d)?)?",
    re.IGNORECASE,
)
TODAY = re.compile(
    r"(?:today(?:'s date)?|(?:current|question) (?:date|time)|date and time|the date)(?: is|:)? *"
    rf"(?P<day>{DATE_IN_TEXT.pattern})",
    re.IGNORECASE,
)
