"""The spellings that count as an answer."""

import re
from collections.abc import Callable, Iterator

from colldate_builder import english
from colldate_builder.facts.figures import QUANTITY
from colldate_builder.facts.values import Value, ValueType


def _name_spellings(value: Value, noun: str) -> Iterator[str]:
    yield from english.name_spellings([value.answer])
    if value.target:
        yield from english.name_spellings([value.target])
    if nicknamed := re.search(r'["“]([^"”]+)["”]( .+)', value.written):
        yield "".join(nicknamed.groups())


def _version_spellings(value: Value, noun: str) -> Iterator[str]:
    version = value.answer.split()[-1].removeprefix("v")
    yield version
    yield f"v{version}"
    yield f"version {version}"
    if version.isdigit():
        yield f"{version}.0"
        yield f"{value.answer}.0"


def _rank_spellings(value: Value, noun: str) -> Iterator[str]:
    number = int(value.size[0])
    # "congressional district" gives "8th congressional district" and "8th district".
    short_noun = noun.rpartition(" ")[2]
    for ordinal in english.ordinal_spellings(number):
        yield ordinal
        if noun:
            yield f"{ordinal} {noun}"
            yield f"{ordinal} {short_noun}"
    yield str(number)
    yield f"{short_noun or 'No.'} {number}"
    if value.target:
        place = value.target.removesuffix(f" {noun}")
        yield value.target
        yield place
        if noun:
            yield f"{place} {short_noun}"


def _unsigned_figures(value: Value) -> list[str]:
    figures = list(english.number_spellings(abs(value.size[0])))
    if as_written := re.search(QUANTITY, value.answer):
        figures.insert(0, as_written[0])
    return figures


def _amount_spellings(value: Value, noun: str) -> Iterator[str]:
    currency = value.unit.split()[0]
    # The sign alone does not say which it is, so a reply may spell out either.
    currencies = (currency, "JPY", "CNY") if currency == "¥" else (currency,)
    for code in currencies:
        yield from english.amount_spellings(_unsigned_figures(value), code, negative=value.size[0] < 0)


def _number_spellings(value: Value, noun: str) -> Iterator[str]:
    size = value.size[0]
    figures = _unsigned_figures(value)
    if size < 0:
        figures = [f"−{figure}" for figure in figures if figure[0].isdigit()]
    if value.unit == "%":
        for figure in figures:
            if figure[-1].isdigit():
                yield f"{figure}%"
                yield f"{figure} percent"
        return
    yield from figures
    if noun:
        yield f"{figures[0]} {noun}"
    if 0 < size < 1:
        yield f"{size:f}".removeprefix("0")


_SPELLINGS: dict[ValueType, Callable[[Value, str], Iterator[str]]] = {
    "entity": _name_spellings,
    "number": _number_spellings,
    "amount": _amount_spellings,
    "rank": _rank_spellings,
    "version": _version_spellings,
}


def aliases(value: Value, noun: str = "") -> tuple[str, ...]:
    """Every spelling that counts as this answer, the answer first. `noun` is what a number counts."""
    spellings = _SPELLINGS[value.type](value, noun)
    return english.distinct([value.answer, *spellings, value.written])
