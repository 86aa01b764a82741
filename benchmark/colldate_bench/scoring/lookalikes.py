"""What only looks like an answer in a reply: dates, times, the labels of sources and the numbers of sections."""

from functools import cache
from typing import NamedTuple

import regex

from colldate_builder.support.date_forms import MONTHS
from colldate_builder.support.languages import Notation, notation_of

_MONTH = rf"(?:{'|'.join(MONTHS)}|Sept\.?|(?:{'|'.join(month[:3] for month in MONTHS)})\.?)"
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?"
_YEAR = r"[12]\d{3}"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?"
_DATE_FORMS = (
    rf"{_YEAR}[-/‑]\d\d?[-/‑]\d\d?(?:T{_TIME}|T\d*:?)?",  # A token cap may have cut the time short.
    rf"\d\d?[-/]\d\d?[-/]{_YEAR}",
    rf"{_MONTH} {_DAY}(?:,? {_YEAR})?",
    rf"{_DAY}(?: of)? {_MONTH}(?:,? {_YEAR})?",
    rf"{_MONTH},? {_YEAR}",
    _TIME,
)

_LABEL_NUMBER = r"#?\d\d?(?!\w|[.,]\d)"
_SOURCE_LABEL = (
    rf"\bsources ?{_LABEL_NUMBER}(?:(?:,? and |,? or |, ?| ?[&/] ?){_LABEL_NUMBER})*"
    rf"|\b(?:source|document) ?{_LABEL_NUMBER}"
)
# By language, the words for a source and for the parts of a statute, with their endings.
_LABEL_WORDS = {
    "cs": r"zdroj\p{L}*|pramen\p{L}*|dokument\p{L}*|odst\p{L}*|čl|článk\p{L}+|článek|paragraf\p{L}*",
    "de": r"quellen?|dokument\p{L}*|art|artikels?|abs|absatz\p{L}*|ziff|ziffer|paragra(?:f|ph)\p{L}*",
    "es": r"fuentes?|documentos?|art|artículos?",
    "et": r"allik\p{L}+|dokumen\p{L}+|lg|lõi[gk]e\p{L}*|paragrahv\p{L}*",
    "fr": r"art|articles?",
    "ja": r"ソース|出典|情報源",
    "ko": r"출처|소스|자료|문서",
    "zh": r"来源|來源|资料|資料",
}
_SECTION_NUMBER = r"(?:č\.\s?)?\d{1,4}[a-z]?(?![\p{Latin}\d]|[.,]\d|\s\d{3}(?!\d))"


class Lookalikes(NamedTuple):
    label: regex.Pattern[str]
    date: regex.Pattern[str]


def _whole(forms: str, word: str = r"\w") -> str:
    return rf"(?<!{word}|\d[.,])(?:{forms})(?!{word}|[.,]\d)"


def _any_of(names: tuple[str, ...]) -> str:
    return f"(?i:{'|'.join(map(regex.escape, names))})"


def _date_forms(notation: Notation) -> tuple[str, ...]:
    """Beside the English ones, which a model may use in any language."""
    month = rf"{_any_of(notation.months)}\p{{L}}{{0,2}}"  # With the ending of a case.
    # A short name may be a word, as "pro" is in Czech, so it counts only between a day and a year.
    any_month = rf"(?:{month}|{_any_of(notation.short_months)}\.?)"
    gap = r"\s(?:de\s)?"
    return (
        rf"{_DAY}\.\s?(?:1[0-2]|0?[1-9])\.\s?{_YEAR}",
        rf"{_YEAR}\.\s?\d\d?\.\s?\d\d?",
        rf"{_DAY}(?:\.|er)?{gap}{any_month},?{gap}{_YEAR}",
        rf"{_DAY}(?:\.|er)?{gap}{month}",
        rf"{month}{gap}{_YEAR}",
    )


@cache
def lookalikes_in(language: str) -> Lookalikes:
    label = _SOURCE_LABEL
    date = _whole("|".join(_DATE_FORMS))
    if notation := notation_of(language):
        label += rf"|§(?:-\p{{L}}+)?\s?{_SECTION_NUMBER}"
        if words := _LABEL_WORDS.get(language.partition("-")[0]):
            label += rf"|(?<!\p{{Latin}})(?:{words})\.?\s?{_SECTION_NUMBER}"
        date = _whole("|".join((*_date_forms(notation), *_DATE_FORMS)), word=r"[\p{Latin}\d]")
        date += rf"|(?<!\d)(?:{_YEAR}[年년]\s?\d\d?[月월](?:\s?\d\d?[日일])?|\d\d?[月월]\s?\d\d?[日일])"
    return Lookalikes(regex.compile(label, regex.IGNORECASE), regex.compile(date))
