"""Finds a value inside a record: by the path that a flag gives, or by its usual name."""

from collections.abc import Iterator, Sequence
from typing import Any

import jmespath

from colldate_bench.audit.records.names import fold
from colldate_bench.audit.records.packed import decoded

_DEEPEST_SEARCH = 3


def _walk(value: Any, steps: Sequence[str]) -> Any:
    """Unlike JMESPath, this ignores case, enters JSON inside a string, and takes keys that hold dots."""
    if not steps:
        return value
    value = decoded(value)
    if isinstance(value, list) and steps[0].isdecimal() and int(steps[0]) < len(value):
        return _walk(value[int(steps[0])], steps[1:])
    if not isinstance(value, dict):
        return None
    keys = {fold(str(key)): key for key in value}
    for taken in range(len(steps), 0, -1):
        key = keys.get(fold("".join(steps[:taken])))
        if key is not None and (found := _walk(value[key], steps[taken:])) is not None:
            return found
    return None


def value_at(record: dict[str, Any], path: str) -> Any:
    """The value at `a.b.c`, or at a JMESPath such as `steps[-1].hits`. None if there is none."""
    found = _walk(record, path.split("."))
    if found is None and "[" in path:
        try:
            return jmespath.search(path, record)
        except jmespath.exceptions.JMESPathError:
            return None
    return found


def nested_values(
    record: dict[str, Any], names: Sequence[str], room: int = _DEEPEST_SEARCH
) -> Iterator[tuple[str, Any]]:
    """The path and value of each key below the top that has one of the folded names. Lists are not entered."""
    for key, value in record.items():
        inner = decoded(value)
        if not isinstance(inner, dict) or not room:
            continue
        for name in inner:
            if fold(str(name)) in names:
                yield f"{key}.{name}", inner[name]
        for path, found in nested_values(inner, names, room - 1):
            yield f"{key}.{path}", found
