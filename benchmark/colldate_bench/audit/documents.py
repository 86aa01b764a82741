"""One view of a retrieved document, whether it is a plain object or as LlamaIndex, LangChain or Haystack saved it.

Everything is read as plain JSON; nothing that a file names is ever imported or instantiated.
"""

import copy
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from colldate_bench.audit.keys import LogOptions, fold, names_for
from colldate_bench.audit.readers.json_log import too_deep

Framework = Literal["plain", "llamaindex", "langchain", "haystack"]
DROPPED = object()

_WRAPPERS = ("node", "__data__", "kwargs", "payload", "document")
_METADATA = ("metadata", "meta", "extrainfo")
_PLUMBING = {"id", "score", "embedding", "sparseembedding", "blob", "vector"}


class Document(NamedTuple):
    """`hidden` is None unless the framework says which keys it keeps from the model."""

    text: str
    metadata: dict[str, Any]
    hidden: frozenset[str] | None
    framework: Framework
    logged: Any
    paths: dict[str, tuple[str, ...]]

    def changed(self, values: Mapping[str, object]) -> "Document":
        """A copy with new metadata values, or without those that are `DROPPED`, in the logged shape too."""
        logged = copy.deepcopy(self.logged) if values else self.logged
        for name, value in values.items():
            holder = logged
            for step in self.paths[name]:
                holder = holder[step]
            if value is DROPPED:
                del holder[name]
            else:
                holder[name] = value
        metadata = {name: value for name, value in (self.metadata | dict(values)).items() if value is not DROPPED}
        return self._replace(metadata=metadata, logged=logged)


def decoded(value: Any) -> Any:
    """Frameworks often log JSON inside a string."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            inner = json.loads(value)
            return value if too_deep(inner) else inner
    return value


def document_list(value: Any) -> list[Any] | None:
    """The documents of a list, a LlamaIndex docstore or a saved Haystack store."""
    value = decoded(value)
    if isinstance(value, dict):
        value = (
            list(store.values()) if isinstance(store := value.get("docstore/data"), dict) else value.get("documents")
        )
    return value if isinstance(value, list) else None


def _unwrapped(logged: dict[str, Any]) -> tuple[dict[str, Any], tuple[str, ...]]:
    inner, path = logged, []
    while step := next((key for key in inner if key.lower() in _WRAPPERS and isinstance(inner[key], dict)), None):
        inner = inner[step]
        path.append(step)
    return inner, tuple(path)


def read_document(logged: Any, options: LogOptions) -> Document:
    """Raises `ValueError` with what is wrong."""
    logged = decoded(logged)
    if isinstance(logged, list) and len(logged) == 2 and isinstance(logged[1], int | float):  # With its score.
        logged = decoded(logged[0])
    if isinstance(logged, str):
        return Document(logged, {}, None, "plain", logged, {})
    if not isinstance(logged, dict):
        raise ValueError("a document must be an object or a string")
    body, path = _unwrapped(logged)
    if packed := next((body[key] for key in ("_node_content", "__data__") if key in body), None):
        node = decoded(packed)  # A vector store may keep the text beside the node.
        return read_document(
            node | {"text": node.get("text") or body.get("text")} if isinstance(node, dict) else None, options
        )
    keys = {fold(key): key for key in body}
    text_keys = [keys[name] for name in names_for("text_key", options) if name in keys]
    resource = body.get(keys.get("textresource", ""))
    found = [*(body[key] for key in text_keys), resource.get("text") if isinstance(resource, dict) else None]
    texts = [str(text) for text in found if isinstance(text, str | int | float)]
    texts = texts or ["" for key in text_keys if body[key] is None]  # An image, say.
    if not texts:
        raise ValueError("the document has no text; name its key with --text-key")
    excluded = body.get(keys.get("excludedllmmetadatakeys", ""))
    framework: Framework = "plain"
    if isinstance(excluded, list):
        framework = "llamaindex"
    elif "pagecontent" in keys:
        framework = "langchain"
    elif "content" in keys and keys.keys() & {"blob", "sparseembedding", "meta"}:
        framework = "haystack"
    nested = [keys[name] for name in _METADATA if name in keys]
    metadata, paths = {}, {}
    if framework != "llamaindex":
        skipped = {*nested, *text_keys[:1], *(["type"] if framework == "langchain" else [])}
        metadata = {key: value for key, value in body.items() if key not in skipped and fold(key) not in _PLUMBING}
        paths = dict.fromkeys(metadata, path)
    for key in nested:
        if isinstance(body[key], str) and isinstance(inner := decoded(body[key]), dict):
            body[key] = inner
        if isinstance(body[key], dict):
            metadata |= body[key]
            paths |= dict.fromkeys(body[key], (*path, key))
    hidden = frozenset(fold(str(key)) for key in excluded) if isinstance(excluded, list) else None
    return Document(texts[0] or texts[-1], metadata, hidden, framework, logged, paths)
