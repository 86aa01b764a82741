"""Values that logs keep inside strings: as JSON, or as Python prints them."""

import ast
import json
import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from colldate_builder.support.text import mend

DEEPEST_NESTING = 64

_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_PYTHON_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_LIST_OF_STRINGS = re.compile(rf"\[(?:\s*+(?:{_PYTHON_STRING})\s*+,?)++\s*\]")


def too_deep(value: object, room: int = DEEPEST_NESTING) -> bool:
    if not room:
        return True
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return False
    return any(too_deep(part, room - 1) for part in value if isinstance(part, dict | list))


def whole_characters(value: Any) -> Any:
    """A record with all its text mended, since a logger can cut a character in half."""
    if isinstance(value, dict):
        return {whole_characters(name): whole_characters(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [whole_characters(inner) for inner in value]
    if type(value) is str:
        return mend(value)
    return value


def checked_json(value: Any, text: str) -> Any:
    """A value that was parsed from `text`, with its characters mended. Raises `RecursionError` if it is too deep."""
    if text.count("{") + text.count("[") >= DEEPEST_NESTING and too_deep(value):
        raise RecursionError
    return whole_characters(value) if _ESCAPED_SURROGATE.search(text) else value


def decoded(value: Any) -> Any:
    """Frameworks often log JSON inside a string."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return checked_json(json.loads(value), value)
        except (ValueError, RecursionError):
            return value
    return value


def unquoted(value: Any) -> Any:
    """For tracers that store every value as JSON, strings too."""
    if isinstance(value, str) and value.startswith('"'):
        with suppress(ValueError):
            value = whole_characters(json.loads(value))
    return decoded(value)


def _literal(node: ast.expr) -> Any:
    """Nothing is run. A printed object, as in `Document(page_content='...')`, gives its keywords."""
    if isinstance(node, ast.Call) and not node.args:
        return {keyword.arg: _literal(keyword.value) for keyword in node.keywords}
    if isinstance(node, ast.Call) and ast.unparse(node.func) in ("datetime.date", "datetime.datetime"):
        return datetime(*map(ast.literal_eval, node.args)).isoformat().removesuffix("T00:00:00")
    if isinstance(node, ast.Dict):
        return {_literal(key): _literal(value) for key, value in zip(node.keys, node.values, strict=True) if key}
    if isinstance(node, ast.List | ast.Tuple):
        return [_literal(element) for element in node.elts]
    return ast.literal_eval(node)


def listed(value: Any) -> Any:
    """Also a list or a dict as Python prints it, which is what pandas puts into a cell."""
    value = decoded(value)
    if not isinstance(value, str) or not value.startswith(("[", "{'")):
        return value
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        # NumPy prints no commas, and Python would join such strings into one.
        if _LIST_OF_STRINGS.fullmatch(value):
            return whole_characters([ast.literal_eval(string) for string in re.findall(_PYTHON_STRING, value)])
        return whole_characters(_literal(ast.parse(value, mode="eval").body))
    return value


def unpacked(value: Any) -> Any:
    """JSON, or a dict as Python prints it. Any other string is text, even if it reads as a Python list."""
    if not isinstance(value, str):
        return value
    return listed(value) if value.startswith("{'") else decoded(value)
