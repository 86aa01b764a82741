"""Keeps a log's metadata and signed addresses out of our own prompt, the stored replies and the report."""

import re
from collections.abc import Iterator
from typing import Any

from colldate_bench.audit.records.packed import DEEPEST_NESTING, unpacked
from colldate_bench.audit.records.record import Record
from colldate_bench.engines.secrets import HIDDEN, is_secret

_SHORTEST_PRIVATE = 6  # Characters. A shorter value would match a reply's words by chance.
# Any parameter may be a signature, so the whole query goes.
_LOGIN_OR_QUERY = re.compile(r"""(?<=://)[^/\s@]+@|(?<=[^\s?])[?#][\w%.~-]+=[^\s"'<>]*[^\s"'<>.,;)\]]""")
_NAMED_SECRET = re.compile(
    r"""(?i:(?:token|secret|passw(?:or)?d|api[ _-]?key|authorization|cookie)["']? ?[:=] ?["']?(?:bearer |basic )?)"""
    r"""(?P<value>[^\s"',;]{6,})"""
)


def without_signatures(text: str) -> str:
    """The text, with no login and no query in any of its addresses."""
    return _LOGIN_OR_QUERY.sub("", text)


def _values(value: Any, name: str = "", room: int = DEEPEST_NESTING) -> Iterator[tuple[str, str]]:
    value = unpacked(value)
    if isinstance(value, dict) and room:
        for key, inner in value.items():
            yield from _values(inner, name if is_secret(name) else str(key), room - 1)
    elif isinstance(value, list) and room:
        for inner in value:
            yield from _values(inner, name, room - 1)
    elif isinstance(value, str | int):
        yield name, str(value).strip()


class Privacy:
    """What one record's metadata holds beside its dates, its addresses, and the words of its texts."""

    def __init__(self, record: Record) -> None:
        dates = {str(field.stamp.value) for fields in record.dates for field in fields.values() if field.stamp}
        needed = "\n".join([record.question, *dates, *(document.text for document in record.documents)])
        private = set()
        for document in record.documents:
            for name, value in _values(document.metadata):
                is_a_word = value.isalpha() and value.islower()
                is_an_address = value.startswith(("http://", "https://"))
                if is_secret(name) or not (is_a_word or is_an_address or value in needed):
                    private |= {value, value.removeprefix("Bearer ")}
                # A reply may quote a signature without its address.
                private.update(re.findall(r"[?&][\w-]+=([^&\s]{16,})", value))
        # The longest go first, so that one which holds another leaves no remainder.
        self._values = sorted((value for value in private if len(value) >= _SHORTEST_PRIVATE), key=len, reverse=True)

    def hide(self, text: str) -> str:
        text = without_signatures(text)
        for value in self._values:
            text = text.replace(value, HIDDEN)
        return _NAMED_SECRET.sub(lambda found: found[0].removesuffix(found["value"]) + HIDDEN, text)
