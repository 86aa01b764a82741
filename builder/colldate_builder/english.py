"""Equal spellings of names, numbers, amounts and ordinals."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal

from colldate_builder.matching import normalise

MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
SHORT_SCALES = {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9, "tn": 12}
# For each currency: what may stand before the figure, and after it.
CURRENCIES = {
    "USD": (("US$", "$", "USD ", "US $", "USD$"), ("USD", "dollars", "US dollars")),
    "EUR": (("€", "EUR "), ("EUR", "euros", "euro")),
    "GBP": (("£", "GBP ", "GB£"), ("GBP", "pounds")),
    "JPY": (("JP¥", "JPY "), ("JPY", "yen")),
    "CNY": (("CN¥", "CNY ", "RMB "), ("CNY", "yuan")),
    "¥": (("¥",), ()),  # Yen or yuan: the sign alone does not say.
    "INR": (("₹", "INR "), ("INR", "rupees")),
    "KRW": (("₩", "KRW "), ("KRW", "won")),
    "CAD": (("CA$", "C$", "CAD "), ("CAD", "Canadian dollars")),
    "AUD": (("A$", "AU$", "AUD "), ("AUD", "Australian dollars")),
    "HKD": (("HK$", "HKD "), ("HKD",)),
    "TWD": (("NT$", "TWD "), ("TWD",)),
    "CHF": (("CHF ",), ("CHF", "Swiss francs")),
    "SEK": (("SEK ",), ("SEK",)),
    "NOK": (("NOK ",), ("NOK",)),
    "DKK": (("DKK ",), ("DKK",)),
}

_SMALL = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve",
    "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
)  # fmt: skip
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_IRREGULAR = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth"}
_STROKED = str.maketrans("øØłŁđĐðı", "oOlLdDdi") | {ord("ß"): "ss", ord("æ"): "ae"}


def ordinal(number: int) -> str:
    return f"{number}{'th' if 10 <= number % 100 <= 20 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def _in_words(number: int) -> str:
    if number < 20:
        return _SMALL[number]
    return _TENS[number // 10 - 2] + (f"-{_SMALL[number % 10]}" if number % 10 else "")


def ordinal_spellings(number: int) -> Iterator[str]:
    yield ordinal(number)
    if 0 < number < 100:
        head, dash, last = _in_words(number).rpartition("-")
        yield head + dash + _IRREGULAR.get(last, re.sub("ve$", "f", re.sub("y$", "ie", last)) + "th")


def number_spellings(size: Decimal) -> Iterator[str]:
    """Of a number without its sign."""
    yield f"{size.normalize():,f}"
    if size < 100 and size == int(size):
        yield _in_words(int(size))
    for name, power in SCALES.items():
        scaled = size.scaleb(-power).normalize()
        if power > 3 and Decimal("0.1") <= scaled < 1_000_000 and len(scaled.as_tuple().digits) <= 6:
            yield f"{scaled:,f} {name}"
            if 1 <= scaled < 1000:
                yield from (f"{scaled:f}{short}" for short, its in SHORT_SCALES.items() if its == power)


def amount_spellings(figures: Iterable[str], currency: str, negative: bool) -> Iterator[str]:
    before, after = CURRENCIES[currency]
    sign = "−" if negative else ""
    for figure in figures:
        if figure[0].isalpha():
            continue
        for symbol in before[:3]:
            yield f"{sign}{symbol}{figure}"
            yield f"{symbol}{sign}{figure}"
        if " " in figure or figure[-1].isdigit():
            yield from (f"{sign}{figure} {word}" for word in after)
            yield f"{before[0].strip()} {sign}{figure}"


def accent_free(name: str) -> str:
    """Only Latin letters lose their marks: in other scripts a mark is part of the word."""
    bare = re.sub("(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", name))
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


def name_spellings(names: Iterable[str]) -> Iterator[str]:
    for name in names:
        bare = re.sub(r"\s*\([^()]*\)$", "", name)
        spaced, tight = re.sub(r"\b([A-Z]\.)(?=[A-Z]\.)", r"\1 ", bare), re.sub(r"\b([A-Z]\.) (?=[A-Z]\.)", r"\1", bare)
        for form in (name, bare, spaced, tight):
            yield form
            yield accent_free(form)


def distinct(aliases: Iterable[str]) -> tuple[str, ...]:
    """The first of each set of spellings that scoring cannot tell apart."""
    kept: dict[str, str] = {}
    for alias in aliases:
        kept.setdefault(normalise(alias), alias)
    return tuple(alias for form, alias in kept.items() if form)
