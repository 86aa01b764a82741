"""Reads the name of a person or a thing from a field's rendered lines."""

import re
from collections.abc import Sequence
from datetime import date

from colldate_builder.facts.dates import term_end, written_date
from colldate_builder.facts.values import Value, only_line, split_notes
from colldate_builder.funnel import Dropped
from colldate_builder.wikitext.rendering import LINK, visible

_MOST_WORDS = 8
_NOT_IN_OFFICE = re.compile(
    r"(?i)\b(elect|designate|designated|nominee|nominated|incoming|outgoing|former|suspended|effective|until"
    r"|disputed|contested|emeritus|on leave|starting|starts|on loan|de facto|de jure|pending|proposed|planned"
    r"|announced|expected|future|joins?|joining|will|to be|subject to)\b"
)
_NOT_YET = re.compile(r"(?i)\b(elect|designate|incoming|nominee)\b")
_FROM = re.compile(r"(?i)\bfrom\b(.*)")
_SEASON = re.compile(r"\b\d{4}[–/-]\d\d\b(?!-)")
_TITLES = re.compile(
    r"^(?:(?:Sir|Dame|Dr|Prof|Professor|Mr|Mrs|Ms|Hon|The Honou?rable|Rev|Lt|Lieutenant|Gen|General"
    r"|Général|Adm|Admiral|Vice|Rear|Major|Maj|Col|Colonel|Capt|Captain|Judge|Justice|Ambassador"
    r"|Sheikh)\.? )+(?=\S+ \S)"
)
# These begin or end the names of things too, so only a person loses them.
_PERSONAL_TITLES = re.compile(
    r"^(?:(?:Acting|Interim|Caretaker|President|Chancellor|Mayor|Governor|Senator|Councill?or|Cllr|Bishop"
    r"|Archbishop|Father|Fr|The|Rt|Right|Most|Very|Reverend|Revd|Rev|Hon|Honou?rable|Sir|Dame|Dr|Prof"
    r"|Professor|Brigadier|Brig|Commodore)\.? )+(?=\S+ \S)"
)
_LETTERS = re.compile(
    r"(?:,? (?:[CDGKMO]BE|[GK]CB|CB|[GK]?CMG|[GKL]?C?VO|CH|OM|A[CKMO]|O?NZM|CNZM|[OC]C|[QKSP]C|DL|JP|TD|DSO"
    r"|M(?:P|EP|SP|LA|LC|S|D|BA)|Ph\.?D\.?|Ed\.?D\.?|SJ|OP|F(?:R[A-Z]{1,4}|BA|AA|REng|MedSci|AcSS|TSE)))+$"
)
_NICKNAME = re.compile(r"(?<=\S) [\"“]([^\"”]+)[\"”](?= \S)")
_SERVICE = re.compile(
    r", (?:(?:United States|U\.S\.|Royal|French) [\w ]*(?:Army|Navy|Force)"
    r"|US[AN]F?|USMC|M\.?D\.?|Ph\.?D\.?)$"
)
_SEPARATOR = re.compile(r" and |[&/;:,+]| · | – |\d%")
_NAME_SUFFIX = re.compile(r",? (Jr|Sr|Inc|Ltd|LLC|L\.?P)\.?$")
_LETTER = re.compile(r"[^\W\d_]")
_ABOUT_SOMETHING_ELSE = re.compile(r"#|^:|^List of|\bseason\b")


def _page_title(target: str) -> str:
    """The page about the linked thing, or nothing where the link leads to a list, a section or a season."""
    title = target.replace("_", " ")
    if _ABOUT_SOMETHING_ELSE.search(title):
        return ""
    return title[:1].upper() + title[1:]


def _bare_name(written: str, person: bool) -> str:
    """Without titles, and for a person without a nickname or letters."""
    if not person:
        return _TITLES.sub("", written)
    name = _NICKNAME.sub("", written)
    without_letters = _LETTERS.sub("", name)
    if " " in without_letters:
        name = without_letters
    return _TITLES.sub("", _PERSONAL_TITLES.sub("", name))


def _name_and_target(line: str, written: str, person: bool) -> tuple[str, str]:
    bare = _bare_name(written, person)
    links = LINK.findall(line)
    for target, label in links:
        if person and _bare_name(label.strip(), person) == bare:
            return bare, target
        if label.strip() not in (written, bare):
            continue
        # A linked name is one thing, whatever it contains; "General Motors Company" keeps its first word.
        page_omits_title = bare in target and written not in target
        if page_omits_title:
            return bare, target
        return label.strip(), target
    links_in_name = [label for _, label in links if label.strip() in bare]
    if len(links_in_name) > 1 or _SEPARATOR.search(_NAME_SUFFIX.sub("", bare)):
        raise Dropped("several_values", written)
    return bare, ""


def _check_in_office(written: str, note: str, day: date | None) -> None:
    if _NOT_YET.search(written):
        raise Dropped("not_in_office", written)
    if _NOT_IN_OFFICE.search(note):
        raise Dropped("not_in_office", note)
    # "From 1 July", with no year, is how editors announce what is to come.
    start = _FROM.search(note)
    if start and not written_date(start[1]):
        raise Dropped("not_in_office", note)
    end = term_end(note)
    if end and (day is None or end.last < day):
        raise Dropped("not_in_office", note)


def read_entity(lines: Sequence[str], day: date | None = None, person: bool = False) -> Value:
    """A term that has an end counts only if it covers `day`."""
    line, notes = split_notes(only_line(lines))
    note = "; ".join(notes)
    if not person:
        # Beside a champion, "2022–23" is the season that it won, and no term.
        note = _SEASON.sub("", note)
    written = _SERVICE.sub("", visible(line))
    _check_in_office(written, note, day)
    name, target = _name_and_target(line, written, person)
    if not _LETTER.search(name) or len(name.split()) > _MOST_WORDS:
        raise Dropped("not_a_name", name)
    return Value("entity", name, target=_page_title(target), note=note, written=written)
