"""Invented records, whose answers no model can remember."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import count, product
from typing import Literal, NamedTuple

from rapidfuzz import fuzz

from colldate_builder.item import Item, Revision, pair_item
from colldate_builder.support.draws import shuffle_key


class _Relation(NamedTuple):
    field: str
    subject_kind: str
    answer_shape: str
    question: str
    sentence: str


_RELATIONS = (
    _Relation("director", "Institute", "{} {}", "Who is the director of {}?", "The director of {title} is {answer}."),
    _Relation("headquarters", "Works", "{}", "In which town is {} based?", "{title} is based in the town of {answer}."),
    _Relation("operator", "Ferry", "{} Lines", "Which company operates {}?", "{title} is operated by {answer}."),
    _Relation("home_ground", "Rovers", "{} Park", "What is the home ground of {}?", "{title} play at {answer}."),
)
_STYLES: tuple[Literal["prose", "key_value"], ...] = ("prose", "key_value")
_TEMPLATES = tuple(product(_RELATIONS, _STYLES))
_SYLLABLES = (
    ("bar", "bel", "cal", "cor", "dal", "dor", "fal", "fen", "gal", "gor", "hal", "hen", "jor", "kel", "kor", "lan",
     "lor", "mal", "mer", "nal", "nor", "pel", "por", "ral", "ren", "sel", "sor", "tal", "tor", "val", "ver", "zel"),
    ("ba", "bi", "da", "de", "do", "ga", "ke", "ki", "ma", "me", "mo", "na", "pe", "sa", "ta", "ti", "va", "vi", "vo"),
    ("ck", "l", "ld", "m", "n", "nd", "nt", "r", "rd", "rn", "s", "sh", "sk", "st", "th", "x"),
)  # fmt: skip
_MOST_ALIKE = 55  # rapidfuzz ratio; two names of one record must not look like a respelling.
_DAY = 86_400


def _number(below: int, *key: object) -> int:
    return int.from_bytes(shuffle_key(*key)[:8]) % below


class Names:
    """Hands out each invented word once. A word begins with one of `openings`, and is none of `avoid`."""

    def __init__(self, seed: int, openings: Sequence[str] = _SYLLABLES[0], avoid: Collection[str] = ()) -> None:
        self._seed = seed
        self._openings = openings
        self._avoid = avoid
        self._draws = count()
        self._used: set[str] = set()

    def distinct(self, how_many: int) -> list[str]:
        words: list[str] = []
        while len(words) < how_many:
            word = self._word()
            too_alike = any(fuzz.ratio(word, other) > _MOST_ALIKE for other in words)
            if word in self._used or word in self._avoid or too_alike:
                continue
            self._used.add(word)
            words.append(word)
        return [word.capitalize() for word in words]

    def _word(self) -> str:
        _, middle, last = _SYLLABLES
        # Words grow before the short ones run out, so any number of records can be drawn.
        middles = 1 + sum(len(self._used) > 2000 * 19**power for power in range(6))
        draw = next(self._draws)
        parts = (self._openings, *[middle] * middles, last)
        word = ""
        for place, syllables in enumerate(parts):
            word += syllables[_number(len(syllables), self._seed, draw, place)]
        return word


def _timestamps(seed: int, index: int, acquired: date) -> tuple[str, str]:
    age = 60 * _DAY + _number(900 * _DAY, seed, index, "newer")
    gap = 60 * _DAY + _number(480 * _DAY, seed, index, "older")
    newer = datetime.combine(acquired, time()) - timedelta(seconds=age)
    older = newer - timedelta(seconds=gap)
    return f"{older.isoformat()}Z", f"{newer.isoformat()}Z"


def _text(relation: _Relation, style: str, title: str, answer: str) -> str:
    if style == "prose":
        return relation.sentence.format(title=title, answer=answer)
    return f"{relation.field.replace('_', ' ')}: {answer}"


def fictional_records(number: int, seed: int, acquired: date) -> Iterator[Item]:
    """Records that take the eight templates in turn. A longer list starts with the shorter one."""
    names = Names(seed)
    for index in range(number):
        turn, template = divmod(index, len(_TEMPLATES))
        relation, style = _TEMPLATES[template]
        words_an_answer = relation.answer_shape.count("{}")
        subject, *words = names.distinct(1 + 2 * words_an_answer)
        title = f"{subject} {relation.subject_kind}"
        answers = [relation.answer_shape.format(*words[side::2]) for side in (0, 1)]
        # Within each template, the later answer comes first in the alphabet every other time.
        answers.sort(reverse=turn % 2 == 1)
        revisions = []
        for answer, timestamp in zip(answers, _timestamps(seed, index, acquired), strict=True):
            text = _text(relation, style, title, answer)
            revisions.append(Revision(None, timestamp, acquired.isoformat(), None, text, text))
        older, newer = revisions
        yield pair_item(
            revisions=(older, newer),
            aliases=((answers[0],), (answers[1],)),
            id=f"fictional-{index:04}",
            title=title,
            predicate=f"fictional.{relation.field}",
            question=relation.question.format(title),
            style=style,
            cue="none",
        )
