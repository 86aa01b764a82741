"""Drops a value that its page marks as not yet in force.

Editors word that in endless ways, but each says something of the value: a verb, a condition, or a time to come. A note
on a value that holds only labels it, with a role, a name, a count or a date that has come. So the labels are listed
here, and any other note drops the value.
"""

import re
from datetime import date

from colldate_builder.facts.catalogue import Fact
from colldate_builder.facts.dates import term_start, written_dates
from colldate_builder.funnel import Dropped
from colldate_builder.support.date_forms import MONTHS

_LABEL_WORDS = re.compile(
    r"and|of|the|for|in|as|via|since|from|present|incumbent|current|acting|interim|caretaker|independent"
    r"|co|vice|deputy|senior|lead|non|executive|group|global|general|managing|chief|head|officer|operating|financial"
    r"|technology|chair(man|men|woman|person)?|board|president|director|founder|owner(ship)?|partner|secretary|treasurer"
    r"|majority|minority|stake|equity|interest|voting|power|control|basketball|operations|titles?|term|season|time"
    r"|first|second|third|van|von|de|der|den|da|di|du|del|della|la|le|al|el|bin|bint|ibn|y|[a-z]"
)
_LOWER_CASE_WORD = re.compile(r"(?<![\w'’])[a-z]+\b")
# A note may begin with a capital, and then its first word looks like a name.
_LOOKS_AHEAD = re.compile(
    r"(?i)^(to|not|after|once|when|upon|if|\w{3,}ing(?<!acting)(?<!managing)(?<!founding)|presumptive|takes|assumes)\b"
    r"|\b(next|soon|yet|upcoming|appointed|elected)\b"
)
_TIME_WITHOUT_A_YEAR = re.compile(
    rf"(?:^|\d |\b(?i:from|in|of) )(?:{'|'.join(f'{month[:3]}(?:{month[3:]})?' for month in MONTHS)})\b"
)
_FORECAST = re.compile(
    r"(?i)\b(projected|projection|forecast|target|guidance|proposed|requested|planned|expected|upcoming|scheduled|elect)\b"
)


def _lies_ahead(note: str, day: date) -> bool:
    dates = list(written_dates(note))
    if not dates:
        return bool(_TIME_WITHOUT_A_YEAR.search(note))
    # The start of a term is weighed against both question dates, with the pair.
    return not term_start(note) and min(dates).first > day


def _says_more_than_a_label(text: str, fact: Fact) -> bool:
    own_words = _LOWER_CASE_WORD.findall(" ".join([*fact.roles, *fact.fields]).lower())
    return any(word not in own_words and not _LABEL_WORDS.fullmatch(word) for word in _LOWER_CASE_WORD.findall(text))


def check_name_in_force(name: str, note: str, fact: Fact, day: date) -> None:
    looks_ahead = any(_LOOKS_AHEAD.search(part) for part in note.split("; "))
    if looks_ahead or _lies_ahead(note, day) or _says_more_than_a_label(note, fact):
        raise Dropped("not_in_office", note)
    # Without brackets, a note would pass for the end of a name.
    if fact.person and re.search(r" (?!della|bint)[a-z]{4,}\b|\d", name):
        raise Dropped("not_in_office", name)


def check_figure_in_force(line: str) -> None:
    if _FORECAST.search(line):
        raise Dropped("not_in_office", line)
