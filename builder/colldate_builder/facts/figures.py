"""Reads a number, an amount, a rank or a version from a field's rendered lines."""

import re
from collections.abc import Sequence
from decimal import Decimal

from colldate_builder import english
from colldate_builder.facts.values import Value, only_line, split_notes
from colldate_builder.funnel import Dropped
from colldate_builder.matching import normalise
from colldate_builder.support.date_forms import MONTHS
from colldate_builder.wikitext.rendering import LINK, visible
from colldate_builder.wikitext.templates import RED

_CURRENCY_BY_SYMBOL = {symbol.strip(): code for code, (symbols, _) in english.CURRENCIES.items() for symbol in symbols}
_CURRENCY_BY_WORD = {word: code for code, (_, words) in english.CURRENCIES.items() for word in words}
_POWERS = english.SCALES | english.INDIAN_SCALES | english.SHORT_SCALES

_FIGURE = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+"
QUANTITY = rf"(?P<figure>{_FIGURE})(?: ?(?P<scale>(?i:{'|'.join(_POWERS)}))\b)?"
_ROUGHLY = r"(?i:(?:c\.|ca\.|circa|approx\.?|approximately|about|around|over|more than|nearly|est\.?|[~≈>+]) ?)?"
_SYMBOL = "|".join(map(re.escape, _CURRENCY_BY_SYMBOL))
_WORD = "|".join(_CURRENCY_BY_WORD)
_REST = r"\+?(?P<rest>| .*|\(.*)"

_NUMBER = re.compile(rf"{_ROUGHLY}(?P<answer>(?P<sign>[−-])?{QUANTITY}(?P<percent> ?%)?){_REST}")
_AMOUNT = re.compile(
    rf"{_ROUGHLY}(?P<answer>(?P<sign>[−–-])? ?(?P<symbol>{_SYMBOL})? ?(?P<inner_sign>[−–-])?"
    rf"{QUANTITY}(?: (?P<word>{_WORD})\b)?){_REST}"
)
_DATE_NOTE = re.compile(rf"(?i)\b(as of|in|fy|{'|'.join(MONTHS)})\b|\bfy\d+|\b(19|20)\d\d\b|[,.]")
_SECOND_FIGURE = re.compile(r"\d|^(to|[–-])$")
_CHANGE_ON_THE_YEAR = re.compile(r"[+−–-]? ?\d+(?:\.\d+)? ?%")
_DOLLARS = {
    "australian": "AUD", "canadian": "CAD", "hong kong": "HKD", "new zealand": "NZD",
    "singapore": "SGD", "new taiwan": "TWD", "united states": "USD", "us": "USD", "u.s.": "USD",
    "brazilian": "BRL", "mexican": "MXN",
}  # fmt: skip
_CURRENCY_PAGE = re.compile(r"(?i)(.+) (?:dollars?|peso|real)")
_QUALIFIER = re.compile(
    r"(?i)\b(monthly|daily|weekly|paid|paying|full-time|part-time|fte|shipped|quarter|q[1-4]|h[12])\b"
)
_LOSS = re.compile(r"(?i)\bloss\b")
_ORDINAL = re.compile(r"(?<![\w.,])(\d+)(?:st|nd|rd|th)\b")
_BARE_RANK = re.compile(r"^(?:No\. ?|#)?(\d+)$")
_VERSION = re.compile(
    r"(?P<answer>(?:(?P<product>[A-Za-z][A-Za-z ]*?) )?v?(?P<digits>\d+(?:\.\d+)*)(?:[-.]?[A-Za-z][\w.]*)?)"
    r"(?P<rest>|,? .*)"
)


def _size(found: re.Match[str], negative: bool) -> tuple[Decimal]:
    size = Decimal(found["figure"].replace(",", ""))
    if found["scale"]:
        size = size.scaleb(_POWERS[found["scale"].lower()])
    if negative:
        size = -size
    return (size,)


def _unit(rest: str) -> str:
    """The words after a figure and those that qualify it, so that daily users are not compared with monthly ones."""
    without_notes, _ = split_notes(rest)
    without_change = _CHANGE_ON_THE_YEAR.sub("", without_notes)
    words = _DATE_NOTE.sub("", without_change).lower().split()
    if any(_SECOND_FIGURE.search(word) for word in words):
        raise Dropped("several_values", rest)
    qualifiers = _QUALIFIER.findall(rest.lower())
    return " ".join(sorted({*words, *qualifiers}))


def read_number(lines: Sequence[str]) -> Value:
    text = visible(only_line(lines))
    found = _NUMBER.fullmatch(text)
    if not found:
        raise Dropped("not_a_number", text)
    unit = "%" if found["percent"] else _unit(found["rest"])
    size = _size(found, negative=bool(found["sign"]))
    return Value("number", found["answer"], size, unit, note=found["rest"])


def _currency_of_dollar_sign(line: str, rest: str) -> str:
    """A bare "$" is the US dollar, unless its link or a code beside the figure names another currency."""
    for target, label in LINK.findall(line):
        if label.strip() != "$":
            continue
        if target in english.CURRENCIES:
            return str(target)
        if page := _CURRENCY_PAGE.fullmatch(target.replace("_", " ")):
            if page[1].lower() not in _DOLLARS:
                raise Dropped("not_an_amount", target)
            return _DOLLARS[page[1].lower()]
    for code in re.findall(r"\b[A-Z]{3}\b", rest):
        if code in _DOLLARS.values():
            return str(code)
    return "USD"


def read_amount(lines: Sequence[str]) -> Value:
    line = only_line(lines)
    text = visible(line)
    found = _AMOUNT.fullmatch(text)
    if not found:
        raise Dropped("not_an_amount", text)
    currency = _CURRENCY_BY_WORD.get(found["word"]) or _CURRENCY_BY_SYMBOL.get(found["symbol"])
    if not currency:
        raise Dropped("not_an_amount", text)

    negative = bool(found["sign"] or found["inner_sign"])
    looks_like_a_loss = RED in line or _LOSS.search(found["rest"])
    if looks_like_a_loss and not negative:
        raise Dropped("unclear_sign", text)
    written = re.sub("[–-] ?|− ", "−", found["answer"].strip())
    answer = re.sub(r"(?<=[$€£¥₹₩₽]) ", "", written)
    if found["symbol"] == "$" and not found["word"]:
        currency = _currency_of_dollar_sign(line, found["rest"])
        if currency != "USD":
            symbols, _ = english.CURRENCIES[currency]
            answer = answer.replace("$", symbols[0])
    unit = f"{currency} {_unit(found['rest'])}"
    return Value("amount", answer, _size(found, negative), unit, note=found["rest"], written=written)


def read_rank(lines: Sequence[str]) -> Value:
    bare, notes = split_notes(only_line(lines))
    text = visible(bare)
    ranks = list(_ORDINAL.finditer(text)) or list(_BARE_RANK.finditer(text))
    if not ranks:
        raise Dropped("not_a_rank", text)
    if len(ranks) > 1:
        raise Dropped("several_values", text)
    (rank,) = ranks
    answer, number = rank[0], rank[1]
    size = (Decimal(number),)
    note = "; ".join(notes)

    targets = [target for target, _ in LINK.findall(bare) if _ORDINAL.search(target)]
    if any(_ORDINAL.findall(target) != [number] for target in targets):
        raise Dropped("link_disagrees", text)
    if targets:
        return Value("rank", answer, size, target=targets[0], note=note)
    # What stands before the rank names its league, and ranks in two leagues do not compare.
    league = normalise(text[: rank.start()])
    return Value("rank", answer, size, unit=league, note=note)


def read_version(lines: Sequence[str]) -> Value:
    text = visible(only_line(lines))
    found = _VERSION.fullmatch(text)
    if not found or found["product"] in MONTHS:
        raise Dropped("not_a_version", text)
    significant_digits = re.sub(r"(\.0+)+$", "", found["digits"])
    size = tuple(map(Decimal, significant_digits.split(".")))
    product = found["product"] or ""
    return Value("version", found["answer"], size, unit=product.lower())
