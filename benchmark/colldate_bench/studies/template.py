"""A user's prompt template, in place of our wording.

It is Jinja with all but text, `if` and one loop taken away: the leaderboard renders strangers' templates, so none may
compute, and its output stays in step with its length.
"""

from collections.abc import Sequence
from functools import lru_cache

import jinja2
from jinja2 import nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from colldate_builder.errors import InputError
from colldate_builder.prompt import Source

LONGEST_TEMPLATE = 8000  # Characters.
_MOST_COPIES = 3

_NAMES = ("question", "question_date", "sources")
_SOURCE_FIELDS = ("number", "title", "revision_timestamp", "collection_date", "text")
_LOOP_FIELDS = ("index", "first", "last")
_FILTERS = ("length", "lower", "trim", "upper")
_PLAIN_NODES = (
    nodes.Output, nodes.TemplateData, nodes.Const, nodes.If, nodes.CondExpr,
    nodes.Not, nodes.And, nodes.Or, nodes.Compare, nodes.Operand,
)  # fmt: skip
_HELP = (
    "A template may use {{ question }}, {{ question_date }}, {% if %}, and {% for source in sources %} with "
    f"source.{', .'.join(_SOURCE_FIELDS)}."
)
_JINJA = ImmutableSandboxedEnvironment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)


class _NoDate(str):
    """Stands in where a control shows no collection date: false in a test, and a word in the text."""

    def __bool__(self) -> bool:
        return False


def _refuse(node: nodes.Node, problem: str) -> InputError:
    return InputError(f"The prompt template, line {node.lineno}: {problem}. {_HELP}")


def _check_field(node: nodes.Getattr, source_name: str | None) -> None:
    owner = node.node.name if isinstance(node.node, nodes.Name) else ""
    fields = {source_name: _SOURCE_FIELDS, "loop": _LOOP_FIELDS} if source_name else {}
    if node.attr not in fields.get(owner, ()):
        raise _refuse(node, f"there is no {owner}.{node.attr} here")


def _check_loop(node: nodes.For, source_name: str | None) -> None:
    is_over_sources = isinstance(node.iter, nodes.Name) and node.iter.name == "sources"
    if source_name or node.recursive or not is_over_sources or not isinstance(node.target, nodes.Name):
        raise _refuse(node, "a loop must go over sources, and not lie in another")
    for child in node.iter_child_nodes(exclude=("target", "iter")):
        _check(child, node.target.name)


def _check(node: nodes.Node, source_name: str | None = None) -> None:
    """`source_name` is the loop's variable, inside the loop."""
    if isinstance(node, nodes.For):
        _check_loop(node, source_name)
    elif isinstance(node, nodes.Getattr):
        _check_field(node, source_name)
    elif isinstance(node, nodes.Name):
        if node.name not in _NAMES:
            raise _refuse(node, f"there is no {node.name!r} to show")
    elif isinstance(node, _PLAIN_NODES) or (isinstance(node, nodes.Filter) and node.name in _FILTERS):
        for child in node.iter_child_nodes():
            _check(child, source_name)
    else:
        raise _refuse(node, "that is more than a template may do")


@lru_cache(maxsize=8)
def _compiled(text: str) -> jinja2.Template:
    if len(text) > LONGEST_TEMPLATE:
        raise InputError(f"The prompt template is longer than {LONGEST_TEMPLATE:,} characters.")
    try:
        for node in _JINJA.parse(text).body:
            _check(node)
        return _JINJA.from_string(text)
    except jinja2.TemplateSyntaxError as error:
        raise InputError(f"The prompt template, line {error.lineno}: {error.message}") from None
    except (RecursionError, SyntaxError):
        raise InputError("The prompt template is nested too deeply.") from None


def checked_template(text: str) -> str:
    """Without what editors add unasked, so that the same template is the same run wherever it was saved."""
    text = "\n".join(line.rstrip() for line in text.strip().splitlines())
    if not text:
        raise InputError(f"The prompt template is empty. {_HELP}")
    _compiled(text)
    return text


def _fields(number: int, source: Source) -> dict[str, object]:
    collected = _NoDate("unknown") if source.field_value is None else source.field_value
    return dict(zip(_SOURCE_FIELDS, (number, source.title, source.timestamp, collected, source.text), strict=True))


def fill(text: str, question: str, question_date: str, sources: Sequence[Source]) -> str:
    """Every prompt is checked, since an `if` could hide a source under some dates alone."""
    shown = [_fields(number, source) for number, source in enumerate(sources, 1)]
    try:
        prompt = _compiled(text).render(question=question, question_date=question_date, sources=shown)
    except (jinja2.TemplateError, TypeError) as error:
        raise InputError(f"The prompt template cannot be filled: {error}.") from None
    content = len(question) + sum(len(str(value)) for fields in shown for value in fields.values())
    if len(prompt) > len(text) * max(len(sources), 1) + _MOST_COPIES * content:
        raise InputError(f"The prompt template shows the sources or the question more than {_MOST_COPIES} times.")
    if question not in prompt:
        raise InputError(f"The prompt template hides the question. {_HELP}")
    if question_date not in prompt:
        raise InputError(f"The prompt template hides the question's date. {_HELP}")
    if any(source.text.strip() not in prompt for source in sources):
        raise InputError(f"The prompt template hides a source's text. {_HELP}")
    return prompt
