"""Draws invented records, and asks each on a day of its older revision and on a day of its newer one."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import cache
from random import Random
from typing import Literal, NamedTuple, TypeVar

import jinja2
import msgspec

from colldate_builder.fictional import Names
from colldate_builder.prompt import english_date
from colldate_builder.support.files import DATA, read_toml
from colldate_builder.training.wordings import OFFICIAL_TEMPLATE, TRAINING_TEMPLATES

T = TypeVar("T")
Collected = Literal["on", "before", "next day", "after"]

_RELATIONS = DATA / "training.toml"
_compiled = cache(jinja2.Environment(trim_blocks=True, lstrip_blocks=True).from_string)
_HOLE = re.compile(r"\{(word|number)\}")
# No word of `fictional_record` begins with one of these, whatever its size or seed.
_OPENINGS = (
    "bra", "bri", "chu", "cle", "dra", "dru", "eld", "esk", "fla", "fro", "gli", "gru", "ith", "kra", "kru", "oss",
    "pla", "pru", "qua", "qui", "sca", "shu", "sna", "stu", "tha", "tri", "ulm", "umb", "vra", "whi", "yar", "zwe",
)  # fmt: skip
_FIRST_DAY = datetime(2004, 1, 1)
_YEARS = 26
_GAPS_IN_DAYS = ((4, 30), (30, 365), (365, 1000), (365, 1000), (1000, 4000))
_LONGEST_WAIT = 2200  # Days from a question to a late collection.

# Each deck is dealt out whole before it is shuffled again, so that even a small set is balanced.
_TEMPLATES = (OFFICIAL_TEMPLATE, OFFICIAL_TEMPLATE, *TRAINING_TEMPLATES)
_SHOWS_COLLECTION_DATES = (False, *[True] * 6)
_ENGLISH_QUESTION_DATE = (True, *[False] * 7)
# A later question is always nearest to the newer revision, so most earlier ones must be too.
_NEAR_THE_NEWER = (False, *[True] * 4)
_OLDER_COLLECTED: tuple[Collected, ...] = ("on", "on", "before", "next day", "after", "after")
# A newer revision that was collected by the question date gives the answer away, so few are.
_NEWER_COLLECTED: tuple[Collected, ...] = (
    "on",
    "before",
    "next day",
    "next day",
    "next day",
    "after",
    "after",
    "after",
)


class Relation(msgspec.Struct, frozen=True):
    field: str
    value: str
    question: str
    sentence: str


class _Subject(msgspec.Struct, frozen=True):
    title: str
    relations: tuple[Relation, ...]


class Version(NamedTuple):
    """One revision of an invented record, as one example shows it."""

    saved: datetime
    collected: date | None
    text: str
    answer: str


class Example(NamedTuple):
    """`values` are all that the texts state but dates, and `names` the invented words and numbers of the record."""

    title: str
    relation: Relation
    values: tuple[str, ...]
    names: tuple[str, ...]
    older: Version
    newer: Version
    asked_on: date
    newer_first: bool
    english_date: bool
    template: str

    @property
    def question(self) -> str:
        return self.relation.question.format(title=self.title)

    @property
    def right(self) -> Version:
        return self.newer if self.newer.saved.date() <= self.asked_on else self.older

    @property
    def wrong(self) -> Version:
        return self.older if self.right is self.newer else self.newer

    @property
    def sources(self) -> tuple[Version, Version]:
        return (self.newer, self.older) if self.newer_first else (self.older, self.newer)

    def prompt(self, collection_dates: bool = True) -> str:
        sources = [
            {
                "number": number,
                "title": self.title,
                "revision_timestamp": f"{version.saved.isoformat()}Z",
                "collection_date": version.collected if collection_dates else None,
                "text": version.text,
            }
            for number, version in enumerate(self.sources, 1)
        ]
        day = english_date(self.asked_on) if self.english_date else self.asked_on.isoformat()
        return _compiled(self.template).render(question=self.question, question_date=day, sources=sources).strip()


def _as_prose(title: str, values: dict[Relation, str]) -> str:
    return " ".join(relation.sentence.format(title=title, value=value) for relation, value in values.items())


def _as_key_values(title: str, values: dict[Relation, str]) -> str:
    return "\n".join(f"{relation.field.capitalize()}: {value}" for relation, value in values.items())


def _as_wiki_markup(title: str, values: dict[Relation, str]) -> str:
    lines = []
    for relation, value in values.items():
        linked = value if "{number}" in relation.value else f"[[{value}]]"
        lines.append(f"| {relation.field.replace(' ', '_')} = {linked}")
    return "\n".join(lines)


def _as_json(title: str, values: dict[Relation, str]) -> str:
    return json.dumps({relation.field: value for relation, value in values.items()})


# Real pages hold dates of their own. These are never asked about, and both revisions state the same ones.
_ASIDES = (
    Relation("last survey", "{number}", "", "The last survey of {title} dates from {value}."),
    Relation("first listed", "{number}", "", "The register has listed {title} since {value}."),
)
_ASIDE_DATES: tuple[Callable[[date], str], ...] = (date.isoformat, english_date, lambda day: str(day.year))
_STYLES: tuple[Callable[[str, dict[Relation, str]], str], ...] = (_as_prose, _as_key_values, _as_wiki_markup, _as_json)


class _Record:
    """The draws of one record."""

    def __init__(self, key: str, index: int, names: Names, avoid: Collection[str]) -> None:
        self._key = key
        self._index = index
        self._random = Random(f"{key}/{index}")
        self._names = names
        self._avoid = avoid
        self._invented: list[str] = []

    def _deal(self, name: str, deck: Sequence[T]) -> T:
        turn, place = divmod(self._index, len(deck))
        shuffled = Random(f"{self._key}/{name}/{turn}").sample(deck, len(deck))
        return shuffled[place]

    def _mostly_few(self, most: int) -> int:
        """From 0 to `most`."""
        return round(most * self._random.random() ** 2)

    def _new_number(self) -> str:
        while True:
            number = str(self._random.randrange(100, 10 ** self._random.randint(3, 5)))
            if number not in self._avoid and number not in self._invented:
                return number

    def _invent(self, shape: str) -> str:
        def fill(hole: re.Match[str]) -> str:
            name = self._new_number() if hole[1] == "number" else self._names.distinct(1)[0]
            self._invented.append(name)
            return name

        return _HOLE.sub(fill, shape)

    def _times(self) -> tuple[datetime, datetime]:
        older_day = self._random.randrange(_YEARS * 365)
        newer_day = older_day + self._random.randint(*self._deal("gap", _GAPS_IN_DAYS))
        older = _FIRST_DAY + timedelta(older_day, seconds=self._random.randrange(86_400))
        newer = _FIRST_DAY + timedelta(newer_day, seconds=self._random.randrange(86_400))
        return older, newer

    def _question_days(self, older: date, newer: date) -> tuple[date, date]:
        half_gap = (newer - older).days // 2
        if self._deal("near", _NEAR_THE_NEWER):
            earlier = newer - timedelta(1 + self._mostly_few(half_gap - 2))
        else:
            earlier = older + timedelta(self._mostly_few(half_gap - 1))
        return earlier, newer + timedelta(self._mostly_few(half_gap))

    def _collection_day(self, when: Collected, saved: date, asked_on: date, last_saved: date) -> date:
        if when == "on" and saved <= asked_on:
            return asked_on
        if when == "before" and saved <= asked_on:
            return saved + timedelta(self._random.randint(0, (asked_on - saved).days))
        # Late dates count from one day for both revisions, so that their order tells nothing.
        wait = 1 + self._mostly_few(_LONGEST_WAIT) if when == "after" else self._random.randint(1, 2)
        return max(asked_on, last_saved) + timedelta(wait)

    def _collected(self, older: Version, newer: Version, asked_on: date, question: str) -> list[Version]:
        if not self._deal("shown", _SHOWS_COLLECTION_DATES):
            return [older, newer]
        versions = []
        for side, version, deck in (("older", older, _OLDER_COLLECTED), ("newer", newer, _NEWER_COLLECTED)):
            when = self._deal(f"{question}/{side}", deck)
            day = self._collection_day(when, version.saved.date(), asked_on, newer.saved.date())
            versions.append(version._replace(collected=day))
        return versions

    def _asides(self, saved: date) -> dict[Relation, str]:
        asides = {}
        for relation in self._random.sample(_ASIDES, self._deal("asides", (0, 1, 1, 2))):
            day = saved - timedelta(self._mostly_few(_YEARS * 365))
            asides[relation] = self._random.choice(_ASIDE_DATES)(day)
        return asides

    def examples(self, subjects: Sequence[_Subject]) -> Iterator[Example]:
        subject = self._deal("subject", subjects)
        title = self._invent(subject.title)
        shown = self._random.sample(subject.relations, self._random.randint(1, len(subject.relations)))
        asked = self._random.choice(shown)
        older_values = {relation: self._invent(relation.value) for relation in shown}
        newer_values = dict(older_values)
        # A neighbour may change too, so that the value that differs is not always the answer.
        for relation in (asked, self._random.choice(shown)):
            newer_values[relation] = self._invent(relation.value)

        older_time, newer_time = self._times()
        asides = self._asides(older_time.date())
        order = self._random.sample([*shown, *asides], len(shown) + len(asides))
        write = self._deal("style", _STYLES)

        def version(saved: datetime, values: dict[Relation, str]) -> Version:
            stated = values | asides
            text = write(title, {relation: stated[relation] for relation in order})
            return Version(saved, None, text, values[asked])

        older, newer = version(older_time, older_values), version(newer_time, newer_values)
        days = self._question_days(older_time.date(), newer_time.date())
        for question, asked_on in zip(("earlier", "later"), days, strict=True):
            shown_older, shown_newer = self._collected(older, newer, asked_on, question)
            yield Example(
                title=title,
                relation=asked,
                values=(*older_values.values(), *newer_values.values()),
                names=tuple(self._invented),
                older=shown_older,
                newer=shown_newer,
                asked_on=asked_on,
                newer_first=self._deal("order", (False, True)),
                english_date=self._deal("date style", _ENGLISH_QUESTION_DATE),
                template=self._deal("wording", _TEMPLATES),
            )


def draw_examples(records: int, validation_records: int, seed: int, avoid: Collection[str]) -> dict[str, list[Example]]:
    """By split, two examples a record. No name or number is one of `avoid`, which is in lower case.

    More records leave the validation split and the first records as they were.
    """
    subjects = read_toml(_RELATIONS, dict[str, list[_Subject]])["subjects"]
    names = Names(seed, _OPENINGS, avoid)
    splits: dict[str, list[Example]] = {"train": [], "validation": []}
    for split, size in (("validation", validation_records), ("train", records)):
        for index in range(size):
            splits[split] += _Record(f"{seed}/{split}", index, names, avoid).examples(subjects)
    return splits
