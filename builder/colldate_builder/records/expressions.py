"""The two small languages of a recipe: JMESPath to find values, and `{name}` templates to write text."""

import html
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions, signature

from colldate_builder.errors import first_line
from colldate_builder.facts.catalogue import check_pattern
from colldate_builder.funnel import Dropped
from colldate_builder.support.text import mend

Tables = Mapping[str, Mapping[str, str]]

_HOLE = re.compile(r"\{([^{}]*)\}")
_TAG = re.compile(r"<[^<>]*>")
_compiled = cache(jmespath.compile)


def _as_text(value: object) -> str | None:
    """A found value on one line. Lists, mappings and blanks are no text."""
    if not isinstance(value, str | int | float):
        return None
    return " ".join(mend(str(value)).split()) or None


class _RecipeFunctions(Functions):
    """What recipes may call beside JMESPath's own functions. Each gives null for a value of another type."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    @signature({"types": []}, {"types": ["string"]})
    def _func_extract(self, text: object, pattern: str) -> str | None:
        found = re.search(pattern, text) if isinstance(text, str) else None
        if not found:
            return None
        return found[1 if found.re.groups else 0]

    @signature({"types": []}, {"types": ["string"]})
    def _func_matches(self, text: object, pattern: str) -> list[dict[str, str | None]] | None:
        return [found.groupdict() for found in re.finditer(pattern, text)] if isinstance(text, str) else None

    @signature({"types": []})
    def _func_entries(self, mapping: object) -> list[dict[str, object]] | None:
        return [{"key": key, "value": value} for key, value in mapping.items()] if isinstance(mapping, dict) else None

    @signature({"types": []}, {"types": ["string"]})
    def _func_lookup(self, text: object, table: str) -> str | None:
        return self._tables[table].get(text) if isinstance(text, str) else None

    @signature({"types": []})
    def _func_plain(self, text: object) -> str | None:
        if not isinstance(text, str):
            return None
        return _as_text(html.unescape(_TAG.sub(" ", text)))


def _calls(node: Any) -> Iterator[Any]:
    if not isinstance(node, dict):
        return
    if node["type"] == "function_expression":
        yield node
    for child in node["children"]:
        yield from _calls(child)


def _check_call(call: Any, tables: Tables) -> None:
    name, arguments = call["value"], call["children"]
    known = _RecipeFunctions.FUNCTION_TABLE
    if name not in known:
        raise ValueError(f"there is no function {name}(). Choose from: {', '.join(sorted(known))}")
    if name not in ("extract", "matches", "lookup"):
        return
    if len(arguments) != 2 or arguments[1]["type"] != "literal":
        raise ValueError(f"{name}() takes a value, and then a text in single quotes")
    literal = str(arguments[1]["value"])
    if name != "lookup":
        check_pattern(literal)
    elif literal not in tables:
        raise ValueError(f"the recipe has no [tables.{literal}]")


def check_expression(expression: str, tables: Tables) -> None:
    """Raises ValueError for what would fail on every record. An empty expression is allowed."""
    if not expression:
        return
    try:
        for call in _calls(_compiled(expression).parsed):
            _check_call(call, tables)
    except JMESPathError as error:
        raise ValueError(f"{expression!r} is not JMESPath: {first_line(error).rstrip(':')}") from None


class Finder:
    """Evaluates a recipe's expressions. An empty expression finds nothing."""

    def __init__(self, tables: Tables) -> None:
        self._options = jmespath.Options(custom_functions=_RecipeFunctions(tables))

    def find(self, expression: str, data: object) -> Any:
        if not expression:
            return None
        try:
            return _compiled(expression).search(data, self._options)
        except (JMESPathError, TypeError) as error:
            raise Dropped("expression_failed", first_line(error)) from None

    def text(self, expression: str, data: object) -> str | None:
        return _as_text(self.find(expression, data))


def holes(template: str) -> list[str]:
    return _HOLE.findall(template)


def fill(template: str, values: Mapping[str, str | None]) -> str | None:
    """None where the record lacks one of the template's values."""
    if any(values.get(name) is None for name in holes(template)):
        return None
    return _HOLE.sub(lambda hole: values[hole[1]] or "", template)
