"""Equal spellings of names, numbers, amounts and ordinals."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal

from colldate_builder.matching import normalise
from colldate_builder.support.languages import ENGLISH
from colldate_builder.support.text import ordinal

SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
INDIAN_SCALES = {"lakh crore": 12, "lakh": 5, "crore": 7}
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
    "NZD": (("NZ$", "NZD "), ("NZD", "New Zealand dollars")),
    "SGD": (("S$", "SG$", "SGD "), ("SGD", "Singapore dollars")),
    "BRL": (("R$", "BRL "), ("BRL", "reais")),
    "MXN": (("MX$", "Mex$", "MXN "), ("MXN", "Mexican pesos")),
    "RUB": (("₽", "RUB "), ("RUB", "rubles", "roubles")),
    "PLN": (("PLN ",), ("PLN", "zł")),
    "ZAR": (("ZAR ",), ("ZAR", "rand")),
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
_IRREGULAR = {
    "one": "first", "two": "second", "three": "third", "five": "fifth",
    "eight": "eighth", "nine": "ninth", "twelve": "twelfth",
}  # fmt: skip
_STROKED = str.maketrans("øØłŁđĐðı", "oOlLdDdi") | {ord("ß"): "ss", ord("æ"): "ae"}


def _in_words(number: int) -> str:
    """Of a number below 100."""
    if number < 20:
        return _SMALL[number]
    tens, units = divmod(number, 10)
    if units == 0:
        return _TENS[tens - 2]
    return f"{_TENS[tens - 2]}-{_SMALL[units]}"


def _ordinal_word(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word.endswith("y"):
        return f"{word[:-1]}ieth"
    return f"{word}th"


def ordinal_spellings(number: int) -> Iterator[str]:
    yield ordinal(number)
    if 0 < number < 100:
        tens, dash, last_word = _in_words(number).rpartition("-")
        yield tens + dash + _ordinal_word(last_word)


def _scaled_spellings(size: Decimal, scale: str) -> Iterator[str]:
    power = SCALES[scale]
    scaled = size.scaleb(-power).normalize()
    reads_well = Decimal("0.1") <= scaled < 1_000_000 and len(scaled.as_tuple().digits) <= 6
    if not reads_well:
        return
    yield f"{scaled:,f} {scale}"
    if 1 <= scaled < 1000:
        for short_scale, short_power in SHORT_SCALES.items():
            if short_power == power:
                yield f"{scaled:f}{short_scale}"


def number_spellings(size: Decimal) -> Iterator[str]:
    """Of a number without its sign."""
    yield f"{size.normalize():,f}"
    if size < 100 and size == int(size):
        yield _in_words(int(size))
    for scale in ("million", "billion", "trillion"):
        yield from _scaled_spellings(size, scale)


def amount_spellings(figures: Iterable[str], currency: str, negative: bool) -> Iterator[str]:
    symbols, words = CURRENCIES[currency]
    sign = "−" if negative else ""
    for figure in figures:
        if figure[0].isalpha():
            continue
        for symbol in symbols[:3]:
            yield f"{sign}{symbol}{figure}"
            yield f"{symbol}{sign}{figure}"
        has_short_scale = " " not in figure and not figure[-1].isdigit()
        if has_short_scale:
            continue
        for word in (*words, *symbols[:2]):
            yield f"{sign}{figure} {word.strip()}"
        yield f"{symbols[0].strip()} {sign}{figure}"


def accent_free(name: str) -> str:
    """Only Latin letters lose their marks: in other scripts a mark is part of the word."""
    decomposed = unicodedata.normalize("NFD", name)
    bare = re.sub("(?<=[A-Za-z])[\u0300-\u036f]+", "", decomposed)
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


def without_qualifier(title: str) -> str:
    """A page's title without the brackets that tell it from its namesakes."""
    return re.sub(r"\s*\([^()]*\)$", "", title)


def name_spellings(names: Iterable[str]) -> Iterator[str]:
    for name in names:
        bare = without_qualifier(name)
        spaced_initials = re.sub(r"\b([A-Z]\.)(?=[A-Z]\.)", r"\1 ", bare)
        tight_initials = re.sub(r"\b([A-Z]\.) (?=[A-Z]\.)", r"\1", bare)
        for form in (name, bare, spaced_initials, tight_initials):
            yield form
            yield accent_free(form)


def distinct(aliases: Iterable[str], language: str = ENGLISH) -> tuple[str, ...]:
    """The first of each set of spellings that scoring cannot tell apart."""
    kept: dict[str, str] = {}
    for alias in aliases:
        kept.setdefault(normalise(alias, language), alias)
    return tuple(alias for form, alias in kept.items() if form)
