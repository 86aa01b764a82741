"""Changes every copy of a value in a logged document, and leaves its shape as it was."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from colldate_bench.audit.records.packed import DEEPEST_NESTING, unpacked

DROPPED = object()


class Edit(NamedTuple):
    """Applies wherever `old` lies under keys that end with `keys`."""

    keys: tuple[str, ...]
    old: object
    new: object

    def applies(self, keys: tuple[str, ...], value: object) -> bool:
        return keys[len(keys) - len(self.keys) :] == self.keys and value == self.old


def edited(value: Any, edits: Sequence[Edit], keys: tuple[str, ...] = ()) -> Any:
    """A copy with the edits made, inside JSON strings too."""
    if not edits or len(keys) > DEEPEST_NESTING:
        return value
    if isinstance(value, dict):
        members = {key: edited(inner, edits, (*keys, key)) for key, inner in value.items()}
        return {key: inner for key, inner in members.items() if inner is not DROPPED}
    if isinstance(value, list):
        if value and isinstance(value[0], float):  # An embedding.
            return value
        entries = (edited(inner, edits, keys) for inner in value)
        return [inner for inner in entries if inner is not DROPPED]
    for edit in edits:
        if edit.applies(keys, value):
            return edit.new
    packed = unpacked(value)
    if packed is value:
        return value
    changed = edited(packed, edits, keys)
    if changed == packed:
        return value
    return repr(changed) if value.startswith("{'") else json.dumps(changed, ensure_ascii=False)
