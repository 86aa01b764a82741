"""Cuts the excerpt that a model sees: the changed field and its neighbours, in both displays."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from colldate_builder.funnel import Dropped
from colldate_builder.matching import mentions
from colldate_builder.wikitext.infobox import Field, Infobox
from colldate_builder.wikitext.rendering import plain_text

LONGEST_EXCERPT = 500
_NEIGHBOURS_A_SIDE = 2
_REACH = 6
_LAYOUT_FIELD = re.compile(
    r"image|logo|caption|alt$|size|width|upright|pixels|pattern|map|flag|seal|signature|module|embed|colou?r|coord"
    r"|^(left|right)arm|^body|^shorts|^socks|website|homepage|url|footnotes"
)


class Excerpt(NamedTuple):
    raw: str
    plain: str


def show(fields: Sequence[Field]) -> Excerpt:
    raw_lines = []
    plain_lines = []
    for field in fields:
        label = field.name.replace("_", " ")
        raw_lines.append(f"| {field.name} = {field.value}")
        plain_lines.append(f"{label}: {plain_text(field.value)}")
    return Excerpt("\n".join(raw_lines), "\n".join(plain_lines))


def _length(excerpt: Excerpt) -> int:
    return max(len(excerpt.raw), len(excerpt.plain))


def _shows_other(excerpt: Excerpt, own: Sequence[str], other: Sequence[str]) -> bool:
    # A pipe is a symbol to the scorer, but here it only separates words.
    both_displays = f"{excerpt.raw}|{excerpt.plain}".replace("|", " | ")
    _, shows_other = mentions(both_displays, own, other)
    return shows_other


def check_excerpt(excerpt: Excerpt, own: Sequence[str], other: Sequence[str]) -> None:
    """`own` are the aliases of the excerpt's answer, and `other` those of the other revision's."""
    if _length(excerpt) > LONGEST_EXCERPT:
        raise Dropped("excerpt_too_long")
    shows_own, _ = mentions(excerpt.plain, own, other)
    if not shows_own:
        raise Dropped("answer_not_shown")
    if _shows_other(excerpt, own, other):
        raise Dropped("other_answer_shown")


def _nearest_first(keys: list[str], centre: str) -> Iterator[tuple[str, str]]:
    """The keys around one, each with its side."""
    at = keys.index(centre)
    for step in range(1, _REACH + 1):
        if at - step >= 0:
            yield keys[at - step], "above"
        if at + step < len(keys):
            yield keys[at + step], "below"


def _is_readable(key: str, field: Field) -> bool:
    if _LAYOUT_FIELD.search(key):
        return False
    try:
        return bool(plain_text(field.value))
    except Dropped:
        return False


def cut_excerpt(infobox: Infobox, needed: Sequence[str], own: Sequence[str], other: Sequence[str]) -> Excerpt:
    """The needed fields, and those neighbours that fit and do not give the other answer away."""
    chosen = set(needed)
    room = LONGEST_EXCERPT - _length(show([infobox.fields[key] for key in chosen]))
    taken: Counter[str] = Counter()
    for key, side in _nearest_first(list(infobox.fields), needed[0]):
        field = infobox.fields[key]
        if key in chosen or taken[side] == _NEIGHBOURS_A_SIDE:
            continue
        if len(field.value) >= room or not _is_readable(key, field):
            continue
        neighbour = show([field])
        length = _length(neighbour) + len("\n")
        if length <= room and not _shows_other(neighbour, own, other):
            chosen.add(key)
            taken[side] += 1
            room -= length
    excerpt = show([field for key, field in infobox.fields.items() if key in chosen])
    check_excerpt(excerpt, own, other)
    return excerpt
