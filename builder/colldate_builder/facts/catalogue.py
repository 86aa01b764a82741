"""Which facts count, and how to ask about them. The facts themselves are data: see data/predicates.toml."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from colldate_builder.errors import InputError
from colldate_builder.facts.values import ValueType
from colldate_builder.support.files import DATA, read_toml
from colldate_builder.wikitext.infobox import field_key, template_key

T = TypeVar("T")


def check_pattern(pattern: str) -> None:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None


class Fact(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """docs/wikipedia.md explains each key."""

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
    since: tuple[str, ...] = ()
    needs_start: bool = False
    yearly: bool = False
    fractional: bool = False
    tiers: bool = False
    needs_link: bool = False
    announced: bool = False

    def __post_init__(self) -> None:
        if "{title}" not in self.question:
            raise ValueError("a question must contain {title}")
        if not self.fields and not self.roles:
            raise ValueError("a fact needs fields or roles")
        check_pattern(self.line)
        check_pattern(self.office)

    @property
    def is_figure(self) -> bool:
        return self.type in ("number", "amount")

    @property
    def ordered(self) -> bool:
        """Whether the later of two values is always the greater."""
        return self.grows or self.type == "version"


class Family(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Templates that describe one kind of thing. A slot is a title field and its value field; `#` is their number."""

    templates: tuple[str, ...] = ()
    role_lists: tuple[str, ...] = ()
    slots: tuple[tuple[str, str], ...] = ()
    facts: dict[str, Fact] = {}
    labels: dict[str, str] = {}


class _ShippedLabels(msgspec.Struct):
    named: list[str]
    renamed: dict[str, str]
    families: dict[str, dict[str, str]]


def _keys(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(field_key, names)))


def _extended(family: Family, more: Family, name: str) -> Family:
    """Both families' entries, with field names as keys and facts under their predicates."""
    facts = dict(family.facts)
    for key, fact in more.facts.items():
        field_keys = {"fields": _keys(fact.fields), "as_of": _keys(fact.as_of), "since": _keys(fact.since)}
        facts[f"{name}.{key}"] = msgspec.structs.replace(fact, **field_keys)
    labels = {field_key(field): label for field, label in more.labels.items()}
    slots = tuple((field_key(title), field_key(value)) for title, value in more.slots)
    return Family(
        templates=family.templates + more.templates,
        role_lists=_keys(family.role_lists + more.role_lists),
        slots=family.slots + slots,
        facts=facts,
        labels=family.labels | labels,
    )


def _converted(table: object, shape: type[T], heading: str, path: Path) -> T:
    try:
        return msgspec.convert(table, shape)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: [{heading}]: {error}") from None


def _family(table: object, name: str, path: Path) -> Family:
    # Each fact goes first, since msgspec's error for a whole family does not say which one is wrong.
    if isinstance(table, dict) and isinstance(table.get("facts"), dict):
        for key, fact in table["facts"].items():
            _converted(fact, Fact, f"{name}.facts.{key}", path)
    return _converted(table, Family, name, path)


class Catalogue:
    """The shipped predicates, extended by a user's files. Facts are keyed by predicate, such as `company.revenue`."""

    def __init__(self, extra_files: Iterable[Path] = ()) -> None:
        self.families: dict[str, Family] = {}
        self._add_file(DATA / "predicates.toml")
        self._add_shipped_labels()
        for path in extra_files:
            self._add_file(path)
        self.by_template: dict[str, list[Family]] = {}
        for family in self.families.values():
            for template in dict.fromkeys(map(template_key, family.templates)):
                self.by_template.setdefault(template, []).append(family)

    def family_of(self, predicate: str) -> Family:
        return next(family for family in self.families.values() if predicate in family.facts)

    def _add_shipped_labels(self) -> None:
        shipped = read_toml(DATA / "labels.toml", _ShippedLabels)
        common = {label: label for label in shipped.named} | shipped.renamed
        for name, family in self.families.items():
            labels = common | shipped.families.get(name, {})
            self.families[name] = _extended(family, Family(labels=labels), name)

    def _add_file(self, path: Path) -> None:
        for name, table in read_toml(path, dict[str, object]).items():
            known = self.families.get(name, Family())
            family = _extended(known, _family(table, name, path), name)
            if not family.templates:
                raise InputError(f'{path}: [{name}] needs templates, such as ["Infobox {name}"].')
            self.families[name] = family
