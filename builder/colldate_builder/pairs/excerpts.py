"""Cuts the excerpt that a model sees: the changed field and its neighbours, in both displays."""

import re
from collections.abc import Sequence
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
    return Excerpt(
        "\n".join(f"| {field.name} = {field.value}" for field in fields),
        "\n".join(f"{field.name.replace('_', ' ')}: {plain_text(field.value)}" for field in fields),
    )


def _shows_other(excerpt: Excerpt, own: Sequence[str], other: Sequence[str]) -> bool:
    # A pipe is a symbol to the scorer, but here it only separates words.
    return mentions("|".join(excerpt).replace("|", " | "), own, other)[1]


def check_excerpt(excerpt: Excerpt, own: Sequence[str], other: Sequence[str]) -> None:
    if max(map(len, excerpt)) > LONGEST_EXCERPT:
        raise Dropped("excerpt_too_long")
    if not mentions(excerpt.plain, own, other)[0]:
        raise Dropped("answer_not_shown")
    if _shows_other(excerpt, own, other):
        raise Dropped("other_answer_shown")


def cut_excerpt(infobox: Infobox, needed: Sequence[str], own: Sequence[str], other: Sequence[str]) -> Excerpt:
    fields, keys = infobox.fields, list(infobox.fields)
    chosen = set(needed)
    room = LONGEST_EXCERPT - max(map(len, show([fields[key] for key in chosen])))
    centre = keys.index(needed[0])
    taken = {-1: 0, 1: 0}
    for at, side in ((centre + side * step, side) for step in range(1, _REACH + 1) for side in taken):
        if not 0 <= at < len(keys) or keys[at] in chosen or taken[side] == _NEIGHBOURS_A_SIDE:
            continue
        field = fields[keys[at]]
        try:
            if len(field.value) >= room or _LAYOUT_FIELD.search(keys[at]) or not plain_text(field.value):
                continue
        except Dropped:
            continue
        neighbour = show([field])
        length = 1 + max(map(len, neighbour))
        if length <= room and not _shows_other(neighbour, own, other):
            chosen.add(keys[at])
            taken[side] += 1
            room -= length
    excerpt = show([field for key, field in fields.items() if key in chosen])
    check_excerpt(excerpt, own, other)
    return excerpt
