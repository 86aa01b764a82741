"""Turns a question and its documents into a prompt: by a plain default, or by the user's template in a sandbox."""

import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

import jinja2
import jinja2.meta
import jinja2.nodes
from jinja2.exceptions import SecurityError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from colldate_bench.audit.records.documents import Document
from colldate_bench.audit.records.names import fold
from colldate_builder.errors import InputError, first_line
from colldate_builder.support.files import read_text

LONGEST_PROMPT = 32_000_000
_QUESTION = ("question", "query", "query_str", "input")
_DOCUMENTS = ("documents", "docs", "context", "context_str")
_VARIABLES = (*_QUESTION, "question_date", *_DOCUMENTS)
_DEFAULT = (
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


def _variables(question: str, asked: date, documents: Sequence[Document], named: set[str]) -> dict[str, Any]:
    """A field that the framework hides is still given to a template that asks for it by name."""
    views, blocks = [], []
    for number, document in enumerate(documents, 1):
        hidden = (document.hidden or frozenset()) - named
        shown = {name: value for name, value in document.metadata.items() if fold(name) not in hidden}
        texts = dict.fromkeys(("text", "content", "page_content"), document.text)
        views.append(shown | texts | {"metadata": shown, "meta": shown})
        lines = [f"{name}: {value}" for name, value in shown.items() if value is not None]
        blocks.append("\n".join([f"[Document {number}]", *lines, "text:", document.text]))
    context = "\n\n".join(blocks)
    lists = {"documents": views, "docs": views, "context": context, "context_str": context}
    return dict.fromkeys(_QUESTION, question) | {"question_date": asked.isoformat()} | lists


class PromptTemplate:
    """Jinja, as Haystack writes it, or `{context}` and `{question}`, as LangChain and LlamaIndex do."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        source = self.source = read_text(path) if path else _DEFAULT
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

    def shows_text(self, question: str, asked: date, documents: Sequence[Document]) -> bool:
        others = [document._replace(text=f"Not {document.text}") for document in documents]
        return self.render(question, asked, documents) != self.render(question, asked, others)

    def render(self, question: str, asked: date, documents: Sequence[Document]) -> str:
        pieces, length = [], 0
        try:
            for piece in self._template.generate(_variables(question, asked, documents, self._named)):
                pieces.append(piece)
                if (length := length + len(piece)) > LONGEST_PROMPT:
                    raise SecurityError(f"the prompt is longer than {LONGEST_PROMPT:,} characters")
        except Exception as error:  # A template can raise anything.
            raise InputError(f"The template {self.path} failed: {first_line(error)}") from None
        return "".join(pieces)
