"""Reads who holds which role, from titles such as "Chair and CEO" and from lists of people."""

import re
from functools import lru_cache
from typing import NamedTuple

from colldate_builder.facts.catalogue import Fact
from colldate_builder.facts.values import split_notes, with_notes
from colldate_builder.funnel import Dropped
from colldate_builder.matching import normalise
from colldate_builder.wikitext.rendering import LINK, render_lines, visible

_ROLE_SEPARATOR = re.compile(r"\s+and\s+|\s*[&,/;]\s*")
_STAND_IN = re.compile(r"\b(acting|interim|caretaker)\b ?")
# A role next to anything else is a division's: "President, Global Affairs" is not the president.
_COMPANION_ROLE = re.compile(
    r"((co|vice|executive|non executive|group|managing|deputy|senior|lead|independent|global) ?)*"
    r"(founder|chair(man|woman|person)?( of the board)?|president|director|owner|secretary|treasurer"
    r"|partner|c[a-z]{1,2}o|[es]?vp|md|chief \w+( officer)?)"
    r"|(since|from) .*|\d{4}( present)?"
)
_POST = re.compile(r"\b(?:c[efot]o|chief \w+|chair(?=man|woman|person|\b)|president|director|manager|coach|owner)")
_ROLE_THEN_NAME = re.compile(r"(?P<role>[^:]+): (?P<name>.+)")
_NAME_THEN_ROLE = re.compile(r"(?P<name>.+?)(?:,(?! (?:Jr|Sr)\b)| [–—-]) (?P<role>.+)")


class ListedPerson(NamedTuple):
    """One person of a list. `name` is a rendered line, with its links and notes."""

    title: str
    name: str


@lru_cache(maxsize=4096)
def _roles_in(title: str) -> frozenset[str]:
    parts = _ROLE_SEPARATOR.split(title)
    roles = {_STAND_IN.sub("", normalise(part)).strip() for part in parts}
    return frozenset(roles - {""})


def _is_shared(role: str, wanted: frozenset[str]) -> bool:
    """As "co-CEO" and "co-chairs" are."""
    return role.startswith("co") and role[2:].strip().removesuffix("s") in wanted


def names_role(title: str, fact: Fact) -> bool:
    """Whether someone with this title holds the fact's role, alone and for the whole organisation."""
    wanted = _roles_in(",".join(fact.roles))
    roles = _roles_in(title)
    if any(_is_shared(role, wanted) for role in roles):
        raise Dropped("several_values", title)
    if not roles & wanted:
        return False
    return all(_COMPANION_ROLE.fullmatch(role) for role in roles - wanted)


def shares_role(title: str, fact: Fact) -> bool:
    """A "Deputy Secretary for Management" is a deputy secretary too, so the question would fit two people."""
    role, has_portfolio, _ = title.partition(" for ")
    return bool(has_portfolio) and bool(_roles_in(role) & _roles_in(",".join(fact.roles)))


def check_noted_role(note: str, fact: Fact) -> None:
    """Editors put "Ana Voss (CEO)" under president when the infobox has no row for her real post."""
    posts = _POST.findall(note.lower())
    asked_about = " ".join([fact.question, *fact.roles]).lower()
    if posts and not any(post in asked_about for post in posts):
        raise Dropped("other_role", note)


def _entry(line: str) -> ListedPerson | None:
    bare, notes = split_notes(line)
    # Punctuation inside a link must not split the entry, so the search runs on a masked copy.
    masked = LINK.sub(lambda link: "x" * len(link[0]), bare)
    parts = _ROLE_THEN_NAME.fullmatch(masked) or _NAME_THEN_ROLE.fullmatch(masked)
    if parts:
        title = bare[parts.start("role") : parts.end("role")]
        name = bare[parts.start("name") : parts.end("name")]
        return ListedPerson(visible(title), with_notes(name, notes))
    if notes:
        return ListedPerson(", ".join(notes), line)
    return None


@lru_cache(maxsize=1024)
def list_entries(wikitext: str) -> tuple[ListedPerson, ...]:
    """The entries of a list that give a role: `Name (role)`, `Name, role` or `Role: Name`."""
    entries = map(_entry, render_lines(wikitext))
    return tuple(entry for entry in entries if entry)
