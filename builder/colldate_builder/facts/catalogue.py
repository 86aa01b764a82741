"""Which facts count, and how to ask about them. The facts themselves are data: see data/predicates.toml."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec

from colldate_builder.errors import InputError
from colldate_builder.facts.values import ValueType
from colldate_builder.support.files import read_toml
from colldate_builder.wikitext.infobox import field_key, template_key

DATA = Path(__file__).parents[1] / "data"


class Fact(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """docs/building.md explains each key."""

    question: str
    type: ValueType = "entity"
    fields: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    person: bool = False
    noun: str = ""
    as_of: tuple[str, ...] = ()
    grows: bool = False
    least_change: float = 0.0
    line: str = ""
    office: str = ""
    turnover: Literal["us_congress"] | None = None

    def __post_init__(self) -> None:
        if "{title}" not in self.question:
            raise ValueError("a question must contain {title}")
        if not self.fields and not self.roles:
            raise ValueError("a fact needs fields or roles")
        for pattern in (self.line, self.office):
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None


class Family(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Templates that describe one kind of thing. A slot is a title field and its value field; `#` is their number."""

    templates: tuple[str, ...] = ()
    role_lists: tuple[str, ...] = ()
    slots: tuple[tuple[str, str], ...] = ()
    facts: dict[str, Fact] = {}


def _keys(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(field_key, names)))


def _extended(family: Family, more: Family, name: str) -> Family:
    facts = {
        f"{name}.{key}": msgspec.structs.replace(fact, fields=_keys(fact.fields), as_of=_keys(fact.as_of))
        for key, fact in more.facts.items()
    }
    return Family(
        family.templates + more.templates,
        _keys(family.role_lists + more.role_lists),
        family.slots + tuple((field_key(title), field_key(value)) for title, value in more.slots),
        family.facts | facts,
    )


def _family(table: object, name: str, path: Path) -> Family:
    place, facts = name, table.get("facts") if isinstance(table, dict) else None
    try:
        # Each fact goes first, since msgspec's error for a whole family does not say which one is wrong.
        for key, fact in facts.items() if isinstance(facts, dict) else ():
            place = f"{name}.facts.{key}"
            msgspec.convert(fact, Fact)
        place = name
        return msgspec.convert(table, Family)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: [{place}]: {error}") from None


class Catalogue:
    """The shipped predicates, extended by a user's files. Facts are keyed by predicate, such as `company.revenue`."""

    def __init__(self, extra_files: Iterable[Path] = ()) -> None:
        self.families: dict[str, Family] = {}
        for path in (DATA / "predicates.toml", *extra_files):
            for name, table in read_toml(path, dict[str, object]).items():
                more = _family(table, name, path)
                self.families[name] = _extended(self.families.get(name, Family()), more, name)
                if not self.families[name].templates:
                    raise InputError(f'{path}: [{name}] needs templates, such as ["Infobox {name}"].')
        self.by_template: dict[str, list[Family]] = {}
        for family in self.families.values():
            for template in dict.fromkeys(map(template_key, family.templates)):
                self.by_template.setdefault(template, []).append(family)
        self.facts = {name: fact for family in self.families.values() for name, fact in family.facts.items()}
