"""Small helpers for text, above all to make text from outside safe to store and to show."""

import re

# All but the line feed and the tab, and the marks that reverse the direction of what follows.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def mend(text: str) -> str:
    """Text that UTF-8 can hold. Two halves of one character are joined, and a lone half becomes U+FFFD."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def printable(text: str) -> str:
    """Text that a terminal shows and does not obey."""
    return _CONTROL.sub(" ", mend(text))


def one_line(text: str, width: int | None = None) -> str:
    """Printable text without line breaks, cut to at most `width` characters."""
    line = " ".join(printable(text).split())
    if width is not None and len(line) > width:
        return line[: width - 3] + "..."
    return line


def ordinal(number: int) -> str:
    if 10 <= number % 100 <= 20:
        return f"{number}th"
    ending = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
