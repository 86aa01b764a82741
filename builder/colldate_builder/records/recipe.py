"""A recipe says, as data, what a repository's records are and which of their facts count. See docs/records.md."""

import fnmatch
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from colldate_builder.errors import InputError
from colldate_builder.facts.catalogue import check_pattern
from colldate_builder.facts.values import ValueType
from colldate_builder.records.documents import FileFormat
from colldate_builder.records.expressions import Tables, check_expression, fill, holes
from colldate_builder.support.checks import NonNegative, Positive
from colldate_builder.support.files import DATA, read_toml
from colldate_builder.support.languages import language_tag

Proof = Literal["since", "until", "as_of", "identity", "order", "none"]
Direction = Literal["any", "mostly_up", "up"]

_SHIPPED = DATA / "recipes"


class Entry(msgspec.Struct, frozen=True, array_like=True):
    """One statement of a fact, such as one of a legislator's roles."""

    value: str | None = None
    since: str | None = None
    until: str | None = None
    as_of: str | None = None
    identity: str | None = None
    alias: str | None = None


class RecordFact(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`at` finds the fact's entries in a record, and an expression of the same name reads each field of an `Entry`."""

    question: str
    value: str
    proof: Proof
    at: str = "@"
    type: ValueType = "entity"
    person: bool = False
    since: str = ""
    until: str = ""
    as_of: str = ""
    identity: str = ""
    order: tuple[tuple[str, ...], ...] = ()
    mostly_one_way: bool = False
    most_an_answer: Positive | None = None
    shortest_days: NonNegative = 0
    longest_lag_days: NonNegative | None = None
    longest_age_days: NonNegative | None = None
    label: str = ""
    unit: str = ""
    line: str = "{label}: {value}"
    noun: str = ""
    alias: str = ""
    aliases: dict[str, tuple[str, ...]] = {}


class RecordKind(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Files of one shape. A file is one record, unless `each` finds a list of them in it.

    Without an `id`, a record is known by its file's name, less the folder and the ending.
    """

    files: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    format: FileFormat
    title: str
    facts: dict[str, RecordFact]
    each: str = ""
    id: str = ""
    keys: tuple[str, ...] = ()
    fields: dict[str, str] = {}
    context: tuple[str, ...] = ()


class ProseRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Which numbers in sentences are figures: those beside a unit. The units and `skip` are regular expressions."""

    question: str
    language: str = "en"
    units: tuple[str, ...] = ()
    units_before: tuple[str, ...] = ()
    skip: str = ""
    direction: Direction = "any"
    most_a_document: Positive = 20


class Documents(ProseRule, frozen=True):
    """Markdown files. `title` and `day` are expressions on the front matter, the first `heading` and the `path`."""

    files: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    title: str = "title || heading || path"
    day: str = ""


@cache
def file_pattern(globs: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(glob) for glob in globs))


class RecordRecipe(msgspec.Struct, frozen=True):
    records: dict[str, RecordKind]
    url: str
    credit: str
    tables: Tables
    documents: Documents | None

    @property
    def files(self) -> tuple[str, ...]:
        if self.documents:
            return self.documents.files
        return tuple(pattern for kind in self.records.values() for pattern in kind.files)

    def url_of(self, commit: str, path: str) -> str | None:
        return fill(self.url, {"commit": commit, "path": quote(path)})

    def kind_of(self, path: str) -> str:
        """Of a path that matches the recipe's files."""
        return next(name for name, kind in self.records.items() if file_pattern(kind.files).match(path))


class _RecipeFile(msgspec.Struct, forbid_unknown_fields=True):
    records: dict[str, dict[str, Any]] = {}
    documents: dict[str, Any] | None = None
    url: str = "{commit}:{path}"
    credit: str = ""
    tables: dict[str, dict[str, str]] = {}


def _choices(problem: str) -> str:
    """msgspec names a bad value, but not the good ones."""
    for key, choices in (("format", FileFormat), ("proof", Proof), ("type", ValueType), ("direction", Direction)):
        if problem.endswith(f"`$.{key}`"):
            return f". Choose from: {', '.join(get_args(choices))}"
    return ""


@contextmanager
def _blaming(path: Path, place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {place}: {error}{_choices(str(error))}") from None


def _check_template(template: str, names: Collection[str]) -> None:
    if not template.strip():
        raise ValueError("a title, question or line is empty")
    for hole in holes(template):
        if hole not in names:
            raise ValueError(f"{template!r} uses {{{hole}}}. Choose from: {', '.join(names) or 'no fields yet'}")


def _check_fact(fact: RecordFact, fields: Collection[str], tables: Tables) -> None:
    for key in ("at", *Entry.__struct_fields__):
        check_expression(getattr(fact, key), tables)
    if fact.proof != "none" and not getattr(fact, fact.proof):
        raise ValueError(f'proof = "{fact.proof}" needs the key `{fact.proof}`')
    if fact.longest_age_days is not None and not (fact.since or fact.as_of):
        raise ValueError("longest_age_days needs the key `since` or `as_of`")
    _check_template(fact.question, [*fields, "title", "label"])
    _check_template(fact.line, [*fields, "title", "label", "value", "since", "as_of"])
    if "value" not in holes(fact.line):
        raise ValueError("`line` must show {value}")


def _with_group(fact_table: dict[str, Any], groups: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """A group holds the keys that several facts share."""
    if "group" not in fact_table:
        return fact_table
    group = str(fact_table.pop("group"))
    if group not in groups:
        raise ValueError(f"there is no group {group!r}. Choose from: {', '.join(groups) or 'none yet'}")
    return groups[group] | fact_table


def _read_kind(path: Path, name: str, table: dict[str, Any], tables: Tables) -> RecordKind:
    with _blaming(path, f"[records.{name}]"):
        groups = msgspec.convert(table.pop("groups", {}), dict[str, dict[str, Any]])
        fact_tables = msgspec.convert(table.pop("facts", {}), dict[str, dict[str, Any]])
        kind = msgspec.convert(table | {"facts": {}}, RecordKind)
        if not fact_tables:
            raise ValueError(f"it needs a fact, such as [records.{name}.facts.status]")
        if kind.each and not kind.id:
            raise ValueError("`each` needs the key `id`, to tell a file's records apart")
        for expression in (kind.each, kind.id, *kind.fields.values()):
            check_expression(expression, tables)
        for template in (kind.title, *kind.context):
            _check_template(template, kind.fields)
    for key, fact_table in fact_tables.items():
        with _blaming(path, f"[records.{name}.facts.{key}]"):
            keys = {"label": key.replace("_", " ")} | _with_group(fact_table, groups)
            fact = msgspec.convert(keys, RecordFact)
            _check_fact(fact, kind.fields, tables)
        kind.facts[key] = fact
    return kind


def _read_documents(path: Path, table: dict[str, Any], tables: Tables) -> Documents:
    with _blaming(path, "[documents]"):
        documents = msgspec.convert(table, Documents)
        if not documents.units and not documents.units_before:
            raise ValueError('it needs `units` or `units_before`, such as units = ["days", "%"]')
        for pattern in (*documents.units, *documents.units_before, documents.skip):
            check_pattern(f"(?:{pattern})")
        for expression in (documents.title, documents.day):
            check_expression(expression, tables)
        _check_template(documents.question, ("title", "sentence"))
        if "sentence" not in holes(documents.question):
            raise ValueError("`question` must show {sentence}")
        return replace(documents, language=language_tag(documents.language))


def read_recipe(name_or_file: str) -> RecordRecipe:
    shipped = {path.stem: path for path in sorted(_SHIPPED.glob("*.toml"))}
    path = shipped.get(name_or_file, Path(name_or_file))
    if not path.is_file():
        raise InputError(f"There is no recipe {name_or_file}. Give a file, or one of: {', '.join(shipped)}.")
    file = read_toml(path, _RecipeFile)
    with _blaming(path, "url"):
        _check_template(file.url, ("commit", "path"))
        if "commit" not in holes(file.url):
            raise ValueError("it must name the {commit}")
    if bool(file.records) == (file.documents is not None):
        raise InputError(f"{path}: a recipe needs either [records.KIND] or [documents], and not both.")
    documents = None if file.documents is None else _read_documents(path, file.documents, file.tables)
    kinds = {name: _read_kind(path, name, table, file.tables) for name, table in file.records.items()}
    return RecordRecipe(kinds, file.url, file.credit.strip(), file.tables, documents)
