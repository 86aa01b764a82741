"""One view of a retrieved document, whether it is a plain object or as a framework or a search engine saved it.

Everything is read as plain JSON; nothing that a file names is ever imported or instantiated.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from colldate_bench.audit.records.edits import DROPPED, Edit, edited
from colldate_bench.audit.records.headers import Written, header_of, rewritten
from colldate_bench.audit.records.names import fold, names_for
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.packed import decoded, listed, unpacked
from colldate_bench.audit.records.paths import value_at
from colldate_builder.errors import option

Framework = Literal["plain", "llamaindex", "langchain", "haystack"]

_WRAPPERS = ("node", "__data__", "kwargs", "payload", "document", "_source")
_PACKED_NODES = ("_node_content", "__data__")
_METADATA = ("metadata", "meta", "extrainfo", "documentmetadata")
_PLUMBING = {"id", "score", "embedding", "sparseembedding", "blob", "vector", "documentscore"}
_LISTS = ("documents", "hits", "nodes", "output", "results")
_DEEPEST_FIELD = 4


class Document(NamedTuple):
    """A document's `fields` are its `metadata`, the values nested in that, and those in its text's `header`.

    `paths` holds the keys that lead to each nested field. `hidden` is None unless the framework says which keys
    it keeps from the model.
    """

    text: str
    metadata: dict[str, Any]
    hidden: frozenset[str] | None
    framework: Framework
    logged: Any
    paths: dict[str, tuple[str, ...]]
    header: dict[str, Written]
    fields: dict[str, Any]

    @property
    def body(self) -> str:
        """The text without its header's source and dates."""
        return rewritten(self.text, dict.fromkeys(self.header.values())) if self.header else self.text

    def keys_of(self, name: str) -> tuple[str, ...]:
        return (name,) if name in self.metadata else self.paths.get(name, (name,))

    def excludes(self, name: str) -> bool:
        return bool(self.hidden) and fold(self.keys_of(name)[0]) in (self.hidden or ())

    def changed(self, values: Mapping[str, object], text: str | None = None) -> "Document":
        """A copy with new values for fields, or without those that are `DROPPED`, in the logged shape too."""
        in_text, edits = {}, []
        for name, value in values.items():
            if name in self.header:
                in_text[self.header[name]] = None if value is DROPPED else str(value)
            else:
                edits.append(Edit(self.keys_of(name), self.fields[name], value))
        text = rewritten(self.text if text is None else text, in_text)
        text_edits = [Edit((), self.text, text)] if text != self.text else []
        kept = {name: value for name, value in (self.fields | dict(values)).items() if value is not DROPPED}
        metadata = edited(self.metadata, edits)
        nested = {name: kept[name] for name in self.paths if name in kept}
        header = {name: Written(old.label, str(kept[name])) for name, old in self.header.items() if name in kept}
        logged = edited(self.logged, edits + text_edits)
        fields = _with_header(metadata | nested, header)
        return self._replace(text=text, metadata=metadata, logged=logged, header=header, fields=fields)


def _with_header(fields: dict[str, Any], header: dict[str, Written]) -> dict[str, Any]:
    for name, written in header.items():
        fields[name] = written.value
    return fields


def document_list(value: Any) -> list[Any] | None:
    """The documents of a list, a LlamaIndex docstore, a saved Haystack store or a search result."""
    value = listed(value)
    if isinstance(value, dict):
        if isinstance(store := value.get("docstore/data"), dict):
            return list(store.values())
        value = next((value[key] for key in _LISTS if key in value), None)
    return value if isinstance(value, list) else None


class _Layout(NamedTuple):
    """What the keys of a document say. The documents of a log mostly share one."""

    wrappers: list[str]
    packed_nodes: list[str]
    texts: list[str]
    resource: str | None
    exclusions: str | None
    framework: Framework
    metadata: list[str]
    own_fields: list[str]


@lru_cache(maxsize=256)
def _layout(keys: tuple[str, ...], options: LogOptions) -> _Layout:
    by_name = {fold(str(key)): key for key in keys}
    texts = [by_name[name] for name in names_for("text_key", options) if name in by_name]
    metadata = [by_name[name] for name in _METADATA if name in by_name]
    framework: Framework = "plain"
    skipped = {*metadata, *texts[:1]}
    if "pagecontent" in by_name:
        framework = "langchain"
        skipped.add("type")
    elif "content" in by_name and by_name.keys() & {"blob", "sparseembedding", "meta"}:
        framework = "haystack"
    return _Layout(
        wrappers=[key for key in keys if str(key).lower() in _WRAPPERS],
        packed_nodes=[key for key in _PACKED_NODES if key in keys],
        texts=texts,
        resource=by_name.get("textresource"),
        exclusions=by_name.get("excludedllmmetadatakeys"),
        framework=framework,
        metadata=metadata,
        own_fields=[key for key in keys if key not in skipped and fold(str(key)) not in _PLUMBING],
    )


def _inner_text(value: Any) -> Any:
    return value.get("text", value) if isinstance(value, dict) else value


def has_text(body: dict[str, Any], options: LogOptions) -> bool:
    """Whether an object has the keys of a document, or of a wrapper around one."""
    layout = _layout(tuple(body), options)
    for key in layout.texts:
        if isinstance(_inner_text(body[key]), str):
            return True
    wraps_one = any(isinstance(body[key], dict) and has_text(body[key], options) for key in layout.wrappers)
    return wraps_one or bool(layout.packed_nodes)


def _unwrapped(body: dict[str, Any], options: LogOptions) -> tuple[dict[str, Any], _Layout]:
    for _ in _WRAPPERS:
        layout = _layout(tuple(body), options)
        wrapped = [body[key] for key in layout.wrappers if isinstance(body[key], dict)] if layout.wrappers else None
        if wrapped:
            body = wrapped[0]
        elif layout.packed_nodes and isinstance(node := decoded(body[layout.packed_nodes[0]]), dict):
            # A vector store may keep the text beside the node.
            body = node | {"text": node.get("text") or body.get("text")}
        else:
            return body, layout
    raise ValueError("the document is wrapped too many times")


def _text_of(whole: dict[str, Any], body: dict[str, Any], layout: _Layout, options: LogOptions) -> str:
    if layout.texts and (text := body[layout.texts[0]]) and isinstance(text, str):
        return text
    candidates = [body[key] for key in layout.texts]
    if layout.resource:
        candidates.append(body[layout.resource])
    if options.text_key and not layout.texts:
        candidates += filter(None, (value_at(holder, options.text_key) for holder in (whole, body)))
    has_no_text = False
    for candidate in candidates:
        text = _inner_text(candidate)
        if text is None or text == "":
            has_no_text = True  # An image, say.
        elif isinstance(text, str | int | float):
            return str(text)
    if has_no_text:
        return ""
    raise ValueError(f"the document has no text; name its key with {option('text_key')}")


def _gather_nested(value: Any, keys: tuple[str, ...], paths: dict[str, Any], nested: dict[str, Any]) -> None:
    value = unpacked(value)
    if isinstance(value, list):
        if value and isinstance(value[0], dict):
            _gather_nested(value[0], keys, paths, nested)
    elif isinstance(value, dict):
        for key, inner in value.items() if len(keys) < _DEEPEST_FIELD else ():
            _gather_nested(inner, (*keys, key), paths, nested)
    elif len(keys) > 1:
        name = ".".join(map(str, keys))
        paths[name], nested[name] = keys, value


def read_document(logged: Any, options: LogOptions) -> Document:
    """Raises `ValueError` with what is wrong."""
    whole = unpacked(logged)
    if isinstance(whole, list) and len(whole) == 2 and isinstance(whole[1], int | float):  # With its score.
        whole = decoded(whole[0])
    if isinstance(whole, str):
        header = header_of(whole, options)
        return Document(whole, {}, None, "plain", logged, {}, header, _with_header({}, header))
    if not isinstance(whole, dict):
        raise ValueError("a document must be an object or a string")
    body, layout = _unwrapped(whole, options)
    text = _text_of(whole, body, layout, options)
    exclusions = body[layout.exclusions] if layout.exclusions else None
    is_node = isinstance(exclusions, list)
    metadata = {} if is_node else {key: body[key] for key in layout.own_fields}
    for key in layout.metadata:
        if isinstance(more := unpacked(body[key]), dict):
            metadata |= more
    if options.text_key and not layout.texts:
        # A text that a path names lies among the metadata, and a prompt must not show it twice.
        metadata = edited(metadata, [Edit((), text, DROPPED)])

    paths: dict[str, tuple[str, ...]] = {}
    fields = metadata.copy()
    for key, value in metadata.items():
        if not isinstance(value, str) or value.startswith(("{", "[")):
            _gather_nested(value, (key,), paths, fields)

    hidden, framework = None, layout.framework
    if isinstance(exclusions, list):
        # LlamaIndex compares the names exactly, so a misspelt exclusion hides nothing.
        hidden, framework = frozenset(fold(key) for key in metadata if key in exclusions), "llamaindex"
    header = header_of(text, options)
    return Document(text, metadata, hidden, framework, logged, paths, header, _with_header(fields, header))
