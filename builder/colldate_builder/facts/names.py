"""Reads the name of a person or a thing from a field's rendered lines."""

import re
from collections.abc import Sequence

from colldate_builder.facts.values import Value, only_line, split_notes
from colldate_builder.funnel import Dropped
from colldate_builder.wikitext.rendering import LINK, visible

_MOST_WORDS = 8
_NOT_IN_OFFICE = re.compile(
    r"(?i)\b(elect|designate|nominee|incoming|outgoing|former|suspended|effective|until|disputed"
    r"|emeritus|on leave|starting|on loan|de facto|de jure)\b|\b\d{4}\s*[–-]\s*\d{2,4}\b"
)
_TITLES = re.compile(
    r"^(?:(?:Sir|Dame|Dr|Prof|Professor|Mr|Mrs|Ms|Hon|The Honou?rable|Rev|Lt|Lieutenant|Gen|General"
    r"|Général|Adm|Admiral|Vice|Rear|Major|Maj|Col|Colonel|Capt|Captain|Judge|Justice|Ambassador"
    r"|Sheikh)\.? )+(?=\S+ \S)"
)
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


def _name_and_target(line: str) -> tuple[str, str]:
    written = _SERVICE.sub("", visible(line))
    untitled = _TITLES.sub("", written)
    links = LINK.findall(line)
    for target, label in links:
        if label.strip() not in (written, untitled):
            continue
        # A linked name is one thing, whatever it contains; "General Motors Company" keeps its first word.
        page_omits_title = untitled in target and written not in target
        if page_omits_title:
            return untitled, target
        return label.strip(), target
    if len(links) > 1 or _SEPARATOR.search(_NAME_SUFFIX.sub("", untitled)):
        raise Dropped("several_values", written)
    return untitled, ""


def read_entity(lines: Sequence[str]) -> Value:
    bare, notes = split_notes(only_line(lines))
    note = "; ".join(notes)
    if _NOT_IN_OFFICE.search(note):
        raise Dropped("not_in_office", note)
    name, target = _name_and_target(bare)
    if not _LETTER.search(name) or len(name.split()) > _MOST_WORDS:
        raise Dropped("not_a_name", name)
    return Value("entity", name, target=_page_title(target), note=note)
