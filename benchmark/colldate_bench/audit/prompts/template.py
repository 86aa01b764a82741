"""Turns a question and its documents into a prompt: by a stand-in of ours, or by the user's template in a sandbox."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import jinja2.meta
import jinja2.nodes
from jinja2.exceptions import SecurityError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from colldate_bench.audit.records.date_fields import DateField
from colldate_bench.audit.records.documents import Document
from colldate_bench.audit.records.names import VERSION_NUMBERS, fold
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.privacy import without_signatures
from colldate_bench.audit.records.record import Record, Shown, as_logged
from colldate_bench.audit.records.sources import source_of
from colldate_builder.errors import InputError, first_line
from colldate_builder.support.files import read_text

LONGEST_PROMPT = 32_000_000
# The first of each is the benchmark's name. The others are what the templates of the frameworks already use.
_QUESTION = ("question", "query", "query_str", "input")
_DOCUMENTS = ("sources", "documents", "docs", "context", "context_str")
_VARIABLES = (*_QUESTION, "question_date", *_DOCUMENTS)
_DATE_NAMES = {"collection": "collection_date", "revision": "revision_timestamp"}
_STAND_IN = (
    "Use the documents to answer the question as of the question date. "
    "Reply with the answer alone, in as few words as possible.\n\n"
    "{{ context }}\n\nQuestion date: {{ question_date }}\nQuestion: {{ question }}"
)


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        repeated = operator == "*" and any(isinstance(side, int) and side > 10_000 for side in (left, right))
        if operator == "**" or (repeated and not all(isinstance(side, int | float) for side in (left, right))):
            raise SecurityError(f"{operator} could build a value of any size")
        return super().call_binop(context, operator, left, right)

    def unsafe_undefined(self, obj: Any, attribute: str) -> jinja2.Undefined:
        raise SecurityError(f"templates may not use {attribute!r}")


def _block(number: int, document: Document, dates: dict[str, DateField], options: LogOptions) -> str:
    """Where we write a document out, nothing says that the pipeline sends its metadata. So only the needed is shown."""
    source = source_of(document, options)
    lines = [f"[Document {number}]"]
    for name, value in document.fields.items():
        is_needed = name in dates or fold(str(name)) in VERSION_NUMBERS or (source and name == source[0])
        if is_needed and value is not None and name not in document.header and not document.excludes(name):
            lines.append(f"{name}: {without_signatures(str(value))}")
    return "\n".join([*lines, "text:", document.text])


def _view(number: int, document: Document, dates: dict[str, DateField], named: set[str]) -> dict[str, Any]:
    """A field that the framework hides is still given to a template that asks for it by name."""
    hidden = (document.hidden or frozenset()) - named
    metadata = {name: value for name, value in document.metadata.items() if fold(str(name)) not in hidden}
    view: dict[str, Any] = {"number": number} if "number" in named else {}
    for name, field in dates.items():
        alias = _DATE_NAMES.get(field.role)
        if alias and fold(alias) in named and name in document.fields:
            view.setdefault(alias, document.fields[name])
    texts = dict.fromkeys(("text", "content", "page_content"), document.text)
    return view | metadata | texts | {"metadata": metadata, "meta": metadata}


class PromptTemplate:
    """Jinja, as Haystack writes it, or `{context}` and `{question}`, as LangChain and LlamaIndex do."""

    def __init__(self, options: LogOptions, path: Path | None = None, source: str | None = None) -> None:
        """`source` stands for what the file holds. With neither, this is the stand-in."""
        self.path = path
        self._options = options
        source = self.source = source or (read_text(path) if path else _STAND_IN)
        self.is_jinja = "{%" in source or bool(re.search(rf"\{{\{{-?\s*({'|'.join(_VARIABLES)})\b", source))
        if not self.is_jinja:
            source = re.sub(r"\{\{|\}\}|\{(\w+)\}", lambda m: f"{{{{ {m[1] or repr(m[0][0])} }}}}", source)
        # A dropped field must render as nothing, so missing attributes are allowed; unknown variables are not.
        sandbox = _Sandbox(undefined=jinja2.ChainableUndefined)
        try:
            tree = sandbox.parse(source)
            used = jinja2.meta.find_undeclared_variables(tree)
            self._template = sandbox.from_string(source)
        except jinja2.TemplateSyntaxError as error:
            raise InputError(f"{path}, line {error.lineno}: {error.message}") from None
        self._named = {fold(node.attr) for node in tree.find_all(jinja2.nodes.Getattr)}
        self._named |= {fold(str(node.value)) for node in tree.find_all(jinja2.nodes.Const)}
        if stray := used - set(_VARIABLES):
            raise InputError(f"{path} uses {min(stray)!r}. A template may use: {', '.join(_VARIABLES)}.")
        if not used & set(_QUESTION) or not used & set(_DOCUMENTS):
            raise InputError(f"{path} must show the question, and the documents or the context.")

    def shows_text(self, record: Record) -> bool:
        shown = as_logged(record)
        others = [each._replace(document=each.document._replace(text=f"Not {each.document.text}")) for each in shown]
        return self.render(record, shown) != self.render(record, others)

    def _variables(self, record: Record, shown: Sequence[Shown]) -> dict[str, Any]:
        numbered = [(number, each.document, record.dates[each.origin]) for number, each in enumerate(shown, 1)]
        views = [_view(*entry, self._named) for entry in numbered]
        context = "\n\n".join(_block(*entry, self._options) for entry in numbered)
        lists = {name: context if name.startswith("context") else views for name in _DOCUMENTS}
        return dict.fromkeys(_QUESTION, record.question) | {"question_date": record.asked.isoformat()} | lists

    def render(self, record: Record, shown: Sequence[Shown]) -> str:
        pieces, length = [], 0
        try:
            for piece in self._template.generate(self._variables(record, shown)):
                pieces.append(piece)
                if (length := length + len(piece)) > LONGEST_PROMPT:
                    raise SecurityError(f"the prompt is longer than {LONGEST_PROMPT:,} characters")
        except Exception as error:  # A template can raise anything.
            raise InputError(f"The template {self.path} failed: {first_line(error)}") from None
        return "".join(pieces)
