"""A fix as Python that can be pasted after retrieval, in the terms of the log's framework."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

from colldate_bench.audit.measure.cases import Case
from colldate_bench.audit.measure.fixes import HIDE, REVISION_LABEL, SHOW_REVISION, names_a_page, revision_field
from colldate_bench.audit.records.ages import AGE
from colldate_bench.audit.records.documents import Document
from colldate_bench.audit.records.headers import BARE_ADDRESS, SOURCE
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.packed import DEEPEST_NESTING, unpacked
from colldate_bench.audit.records.sources import source_of
from colldate_bench.audit.scan.versions import collection_dates

_Path = tuple[str | int, ...]


class _Objects(NamedTuple):
    """A framework's usual name for the retrieved list, and where each of its objects keeps its parts."""

    retrieved: str
    metadata: str
    text: str


_FRAMEWORKS = {
    "llamaindex": _Objects("nodes", "document.node.metadata", "document.node.text"),
    "langchain": _Objects("documents", "document.metadata", "document.page_content"),
    "haystack": _Objects("documents", "document.meta", "document.content"),
}
_WHERE = "# Straight after retrieval, before anything ranks or shows the documents."
_AGE = r"(?i:today|yesterday|just now|\w+ ?\w+ (?:ago|old))"


def _paths(holder: Any, value: object, path: _Path = ()) -> Iterator[_Path]:
    """The keys that lead to each copy of a value."""
    inside = unpacked(holder)
    if holder == value:
        yield path
    elif isinstance(inside, dict | list) and len(path) < DEEPEST_NESTING:
        for key, inner in inside.items() if isinstance(inside, dict) else enumerate(inside):
            yield from _paths(inner, value, (*path, key))


def _subscripted(root: str, path: _Path) -> str:
    return root + "".join(f"[{key!r}]" for key in path)


def _text(document: Document) -> str:
    if known := _FRAMEWORKS.get(document.framework):
        return known.text
    return _subscripted("document", next(_paths(document.logged, document.text), ()))


def _holder_and_key(document: Document, name: str) -> tuple[str, str | int]:
    """An expression for the dict that holds a field, which is empty for a document that lacks that dict."""
    known = _FRAMEWORKS.get(document.framework)
    holder, logged = (known.metadata, document.metadata) if known else ("document", document.logged)
    own_key = document.keys_of(name)[-1]
    paths = _paths(logged, document.fields[name])
    *outer, key = next((path for path in paths if path[-1:] == (own_key,)), (name,))
    return holder + "".join(f".get({step!r}, {{}})" if isinstance(step, str) else f"[{step}]" for step in outer), key


def _pattern(document: Document, name: str) -> str:
    """Matches a labelled value of the header, as its group, whatever the date or the address."""
    label, value = document.header[name]
    if AGE.fullmatch(value):
        shape = _AGE
    elif name == SOURCE:
        shape = r"""[^\s|\]"'<>;,]+""" if label else BARE_ADDRESS.pattern
    else:
        pieces = re.findall(r"\d+|[A-Za-z]+|.", value)
        shape = "".join(
            r"\d+" if piece.isdigit() else "[A-Za-z]+" if piece.isalpha() else re.escape(piece) for piece in pieces
        )
    return f"{re.escape(label.lstrip('[('))}({shape})"


def _value(document: Document, name: str) -> str:
    """An expression that is None for a document without the field."""
    if name in document.header:
        return f"next(iter(re.findall({_pattern(document, name)!r}, {_text(document)})), None)"
    holder, key = _holder_and_key(document, name)
    return f"{holder}.get({key!r})"


def _with_imports(lines: list[str]) -> str:
    code = "\n".join(lines)
    imports = {
        "copy.deepcopy(": "import copy",
        "re.findall(": "import re",
        "re.sub(": "import re",
        "urlsplit(": "from urllib.parse import parse_qs, urlsplit",
        "dateutil.": "import dateutil.parser",
    }
    needed = dict.fromkeys(line for use, line in imports.items() if use in code)
    return "\n".join([_WHERE, *needed, "", code])


def _for_each(function: str, steps: Sequence[str], retrieved: str) -> list[str]:
    return [
        f"def {function}(document):",
        "    document = copy.deepcopy(document)  # The index may hold the very same object.",
        *(f"    {step}" for step in dict.fromkeys(steps)),
        "    return document",
        "",
        f"{retrieved} = [{function}(document) for document in {retrieved}]",
    ]


def _hiding(cases: Sequence[Case]) -> Iterator[str]:
    for case in cases:
        for at, document in enumerate(case.record.documents):
            for name in collection_dates(case.record, at):
                if name in document.header:
                    pattern = _pattern(document, name)
                    is_a_tag = document.header[name].label.endswith(">")
                    pattern = rf"<{pattern}</\w+>" if is_a_tag else pattern + r"""["']?[,;]?[ \t]*"""
                    yield f"{_text(document)} = re.sub({pattern!r}, '', {_text(document)})"
                else:
                    holder, key = _holder_and_key(document, name)
                    yield f"{holder}.pop({key!r}, None)"


def _showing(cases: Sequence[Case]) -> list[str]:
    dated = ((case.record, at) for case in cases for at in case.conflicts[0].members)
    document, name = next((record.documents[at], name) for record, at in dated if (name := revision_field(record, at)))
    text = _text(document)
    return [f"if revision := {_value(document, name)}:", f'    {text} = f"{REVISION_LABEL}{{revision}}\\n" + {text}']


def _page_of(document: Document, name: str, addresses: dict[str, set[str]]) -> list[str]:
    """`addresses` has the spellings of each page's address. They are taken apart only if they differ."""
    if all(len(spellings) == 1 for spellings in addresses.values()):
        return [f"return {_value(document, name)}"]
    kept = sorted({parameter for page in addresses for parameter in parse_qs(page.partition("?")[2])})
    parameters = f", [parse_qs(url.query).get(name) for name in {kept!r}]" if kept else ""
    return [
        f"url = urlsplit({_value(document, name)} or '')",
        f"return url.hostname and (url.hostname.removeprefix('www.'), url.path.rstrip('/'){parameters})",
    ]


def _keeping_newest(cases: Sequence[Case], options: LogOptions, retrieved: str) -> list[str]:
    pages = [
        (case.record, each) for case in cases for each in case.conflicts if names_a_page(case.record, each, options)
    ]
    record, conflict = pages[0]
    at = conflict.members[0]
    document, source = record.documents[at], source_of(record.documents[at], options)
    assert source and conflict.ordered_by
    addresses: dict[str, set[str]] = {}
    for each, its_conflict in pages:
        spellings = {str(each.documents[member].fields.get(source[0])) for member in its_conflict.members}
        if urlsplit(min(spellings)).hostname:
            addresses.setdefault(its_conflict.source, set()).update(spellings)
    order = r"[int(number) for number in re.findall(r'\d+', str(revision))]"
    field = record.dates[at].get(conflict.ordered_by)
    if field and field.stamp and not re.fullmatch(r"\d{4}[-/.]\d.*|[\d.]{9,}|\d{5,8}", str(field.stamp.value)):
        order = f"dateutil.parser.parse(revision, dayfirst={field.stamp.order == 'dmy'}, ignoretz=True)"
    return [
        "def page_of(document):",
        *(f"    {line}" for line in _page_of(document, source[0], addresses)),
        "",
        "def revision_of(document):",
        f"    revision = {_value(document, conflict.ordered_by)}",
        f"    return revision and {order}",
        "",
        "def is_outdated(document, retrieved):",
        "    if not page_of(document) or not revision_of(document):",
        "        return False",
        "    versions = [other for other in retrieved if page_of(other) == page_of(document) and revision_of(other)]",
        "    return revision_of(document) < max(map(revision_of, versions))",
        "",
        f"{retrieved} = [document for document in {retrieved} if not is_outdated(document, {retrieved})]",
    ]


def code_change(fix: str, cases: Sequence[Case], options: LogOptions) -> str:
    """It does to the retrieved documents what the fix did when it was measured on these cases."""
    example = cases[0].record.documents[cases[0].conflicts[0].members[0]]
    retrieved = _FRAMEWORKS[example.framework].retrieved if example.framework in _FRAMEWORKS else "documents"
    if fix == HIDE:
        lines = _for_each("without_fetch_date", list(_hiding(cases)), retrieved)
        lines.append("# Whatever reads the date further on, such as a line of your prompt, must go too.")
    elif fix == SHOW_REVISION:
        lines = _for_each("with_revision_date", _showing(cases), retrieved)
    else:
        lines = _keeping_newest(cases, options, retrieved)
    return _with_imports(lines)
