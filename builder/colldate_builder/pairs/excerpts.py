"""Cuts the excerpt that a model sees: the changed field and its neighbours, in both displays."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from colldate_builder.funnel import Dropped
from colldate_builder.matching import mentions
from colldate_builder.pairs.rows import InfoboxRow, row_text, shown_value
from colldate_builder.support.languages import ENGLISH
from colldate_builder.wikitext.infobox import Field, Infobox
from colldate_builder.wikitext.rendering import plain_text, readable_text

LONGEST_EXCERPT = 500
NEIGHBOURS_A_SIDE = 2
_REACH = 6
_LAYOUT_FIELD = re.compile(
    r"image|logo|caption|alt$|size|width|upright|pixels|pattern|map|flag|seal|signature|module|embed|colou?r|coord"
    r"|^(left|right)arm|^body|^shorts|^socks|website|homepage|url|footnotes"
)


class Excerpt(NamedTuple):
    raw: str
    plain: str


def _as_markup(fields: Sequence[Field]) -> str:
    return "\n".join(f"| {field.name} = {field.value}" for field in fields)


def _length(excerpt: Excerpt) -> int:
    return max(len(excerpt.raw), len(excerpt.plain))


def _shows_other(excerpt: Excerpt, own: Sequence[str], other: Sequence[str], language: str = ENGLISH) -> bool:
    # A pipe is a symbol to the scorer, but here it only separates words.
    both_displays = f"{excerpt.raw}|{excerpt.plain}".replace("|", " | ")
    _, shows_other = mentions(both_displays, own, other, language=language)
    return shows_other


def check_excerpt(excerpt: Excerpt, own: Sequence[str], other: Sequence[str], language: str = ENGLISH) -> None:
    """`own` are the aliases of the excerpt's answer, and `other` those of the other revision's."""
    if _length(excerpt) > LONGEST_EXCERPT:
        raise Dropped("excerpt_too_long")
    shows_own, _ = mentions(excerpt.plain, own, other, language=language)
    if not shows_own:
        raise Dropped("answer_not_shown")
    if _shows_other(excerpt, own, other, language):
        raise Dropped("other_answer_shown")


def check_question(
    title: str, question: str, earlier: Sequence[str], later: Sequence[str], language: str = ENGLISH
) -> None:
    if any(mentions(f"{title}\n{question}", earlier, later, language=language)):
        raise Dropped("answer_in_question")


def same_fields(fields: Sequence[Field], excerpt: Excerpt) -> bool:
    """Whether both displays show these whole fields and no others, under whatever labels."""
    under_own_names = "\n".join(f"{field.label}: {plain_text(field.value)}" for field in fields)
    if excerpt.raw != _as_markup(fields):
        return False
    if excerpt.plain == under_own_names:
        return True
    values = [shown_value(field.value) for field in fields]
    dated_values = [f"{value} ({day})" for value, day in permutations(values, 2)]
    line_endings = tuple(f": {value}" for value in values + dated_values)
    shows_all = all(value in excerpt.plain for value in values)
    shows_no_more = all(line.endswith(line_endings) for line in excerpt.plain.split("\n"))
    return shows_all and shows_no_more


def _show_rows(infobox: Infobox, rows: Sequence[InfoboxRow]) -> Excerpt:
    keys = set().union(*(row.keys for row in rows))
    fields = [field for key, field in infobox.fields.items() if key in keys]
    plain_lines = [row_text(infobox, row) for row in rows]
    return Excerpt(_as_markup(fields), "\n".join(plain_lines))


def _nearest_first(rows: Sequence[InfoboxRow], centre: InfoboxRow) -> Iterator[tuple[InfoboxRow, str]]:
    """The rows around one, each with its side."""
    at = rows.index(centre)
    for step in range(1, _REACH + 1):
        if at - step >= 0:
            yield rows[at - step], "above"
        if at + step < len(rows):
            yield rows[at + step], "below"


def _is_readable(key: str, field: Field) -> bool:
    if len(field.value) > LONGEST_EXCERPT or _LAYOUT_FIELD.search(key):
        return False
    return bool(readable_text(field.value))


def cut_excerpt(
    infobox: Infobox,
    needed: Sequence[str],
    own: Sequence[str],
    other: Sequence[str],
    rows: Sequence[InfoboxRow],
) -> Excerpt:
    """The needed fields, and those neighbours that fit and do not give the other answer away."""
    chosen = [row for row in rows if row.key in needed]
    centre = next((row for row in chosen if row.key == needed[0]), None)
    if not centre:
        raise Dropped("answer_not_shown")
    room = LONGEST_EXCERPT - _length(_show_rows(infobox, chosen))
    taken: Counter[str] = Counter()
    for row, side in _nearest_first(rows, centre):
        # Two rows with one label would leave the reader to guess which is meant.
        repeats_a_label = any(row.label == shown.label for shown in chosen)
        if repeats_a_label or taken[side] == NEIGHBOURS_A_SIDE:
            continue
        if not all(_is_readable(key, infobox.fields[key]) for key in row.keys):
            continue
        neighbour = _show_rows(infobox, [row])
        length = _length(neighbour) + len("\n")
        if length <= room and not _shows_other(neighbour, own, other):
            chosen.append(row)
            taken[side] += 1
            room -= length
    excerpt = _show_rows(infobox, [row for row in rows if row in chosen])
    check_excerpt(excerpt, own, other)
    return excerpt
